"""Optimizers, and schedules for their learning rates."""

from typing import Any

from jtorch._core.lazy import submodule as _submodule
from jtorch.optim import lr_scheduler as lr_scheduler
from jtorch.optim._classic import ASGD as ASGD
from jtorch.optim._classic import Adadelta as Adadelta
from jtorch.optim._classic import Adagrad as Adagrad
from jtorch.optim._classic import RMSprop as RMSprop
from jtorch.optim._classic import Rprop as Rprop
from jtorch.optim._matrix import Adafactor as Adafactor
from jtorch.optim._matrix import Muon as Muon
from jtorch.optim.adam import Adam as Adam
from jtorch.optim.adam import Adamax as Adamax
from jtorch.optim.adam import AdamW as AdamW
from jtorch.optim.adam import NAdam as NAdam
from jtorch.optim.adam import RAdam as RAdam
from jtorch.optim.adam import SparseAdam as SparseAdam
from jtorch.optim.lbfgs import LBFGS as LBFGS
from jtorch.optim.optimizer import Optimizer as Optimizer
from jtorch.optim.sgd import SGD as SGD


def __getattr__(name: str) -> Any:
    return _submodule(__name__, name)

"""Optimizers, and schedules for their learning rates."""

from typing import Any

from jtorch._core.lazy import submodule as _submodule
from jtorch._core.naming import publish as _publish
from jtorch.optim import lr_scheduler as lr_scheduler
from jtorch.optim._matrix import Adafactor as Adafactor
from jtorch.optim._matrix import Muon as Muon
from jtorch.optim.adadelta import Adadelta as Adadelta
from jtorch.optim.adagrad import Adagrad as Adagrad
from jtorch.optim.adam import Adam as Adam
from jtorch.optim.adamax import Adamax as Adamax
from jtorch.optim.adamw import AdamW as AdamW
from jtorch.optim.asgd import ASGD as ASGD
from jtorch.optim.lbfgs import LBFGS as LBFGS
from jtorch.optim.nadam import NAdam as NAdam
from jtorch.optim.optimizer import Optimizer as Optimizer
from jtorch.optim.radam import RAdam as RAdam
from jtorch.optim.rmsprop import RMSprop as RMSprop
from jtorch.optim.rprop import Rprop as Rprop
from jtorch.optim.sgd import SGD as SGD
from jtorch.optim.sparse_adam import SparseAdam as SparseAdam


def __getattr__(name: str) -> Any:
    return _submodule(__name__, name)


_publish(__name__)

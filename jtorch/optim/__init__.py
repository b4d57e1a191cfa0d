"""Optimizers, and schedules for their learning rates."""

from typing import TYPE_CHECKING, Any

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

if TYPE_CHECKING:
    from jtorch.optim import adadelta as adadelta
    from jtorch.optim import adagrad as adagrad
    from jtorch.optim import adam as adam
    from jtorch.optim import adamax as adamax
    from jtorch.optim import adamw as adamw
    from jtorch.optim import asgd as asgd
    from jtorch.optim import lbfgs as lbfgs
    from jtorch.optim import nadam as nadam
    from jtorch.optim import optimizer as optimizer
    from jtorch.optim import radam as radam
    from jtorch.optim import rmsprop as rmsprop
    from jtorch.optim import rprop as rprop
    from jtorch.optim import sgd as sgd
    from jtorch.optim import sparse_adam as sparse_adam
    from jtorch.optim import swa_utils as swa_utils
else:

    def __getattr__(name: str) -> Any:
        return _submodule(__name__, name)


_publish(__name__)

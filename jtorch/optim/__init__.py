"""Optimizers, and schedules for their learning rates."""

from jtorch.optim._classic import ASGD as ASGD
from jtorch.optim._classic import Adadelta as Adadelta
from jtorch.optim._classic import Adagrad as Adagrad
from jtorch.optim._classic import RMSprop as RMSprop
from jtorch.optim._classic import Rprop as Rprop
from jtorch.optim.adam import Adam as Adam
from jtorch.optim.adam import Adamax as Adamax
from jtorch.optim.adam import AdamW as AdamW
from jtorch.optim.adam import NAdam as NAdam
from jtorch.optim.adam import RAdam as RAdam
from jtorch.optim.adam import SparseAdam as SparseAdam
from jtorch.optim.optimizer import Optimizer as Optimizer
from jtorch.optim.sgd import SGD as SGD

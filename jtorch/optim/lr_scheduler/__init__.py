"""Schedules for learning rates."""

from jtorch._core.naming import publish as _publish
from jtorch.optim.lr_scheduler._base import EPOCH_DEPRECATION_WARNING as EPOCH_DEPRECATION_WARNING
from jtorch.optim.lr_scheduler._base import LRScheduler as LRScheduler
from jtorch.optim.lr_scheduler._combined import ChainedScheduler as ChainedScheduler
from jtorch.optim.lr_scheduler._combined import SequentialLR as SequentialLR
from jtorch.optim.lr_scheduler._cycles import (
    CosineAnnealingWarmRestarts as CosineAnnealingWarmRestarts,
)
from jtorch.optim.lr_scheduler._cycles import CyclicLR as CyclicLR
from jtorch.optim.lr_scheduler._cycles import OneCycleLR as OneCycleLR
from jtorch.optim.lr_scheduler._decay import ConstantLR as ConstantLR
from jtorch.optim.lr_scheduler._decay import CosineAnnealingLR as CosineAnnealingLR
from jtorch.optim.lr_scheduler._decay import ExponentialLR as ExponentialLR
from jtorch.optim.lr_scheduler._decay import LambdaLR as LambdaLR
from jtorch.optim.lr_scheduler._decay import LinearLR as LinearLR
from jtorch.optim.lr_scheduler._decay import MultiplicativeLR as MultiplicativeLR
from jtorch.optim.lr_scheduler._decay import MultiStepLR as MultiStepLR
from jtorch.optim.lr_scheduler._decay import PolynomialLR as PolynomialLR
from jtorch.optim.lr_scheduler._decay import StepLR as StepLR
from jtorch.optim.lr_scheduler._plateau import ReduceLROnPlateau as ReduceLROnPlateau

_LRScheduler = LRScheduler

_publish(__name__)

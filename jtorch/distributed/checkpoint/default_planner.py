"""The planners, under PyTorch's path."""

from jtorch.distributed.checkpoint._arguments import DefaultLoadPlanner as DefaultLoadPlanner
from jtorch.distributed.checkpoint._arguments import DefaultSavePlanner as DefaultSavePlanner

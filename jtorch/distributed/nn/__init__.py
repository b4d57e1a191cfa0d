"""Collectives that return new tensors and have gradients."""

from jtorch.distributed.nn.functional import *

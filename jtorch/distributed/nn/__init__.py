"""Collectives that return new tensors and have gradients."""

from typing import TYPE_CHECKING

from jtorch.distributed.nn.functional import *

if TYPE_CHECKING:  # Pyright does not see the submodules that an import binds.
    from jtorch.distributed.nn import functional as functional

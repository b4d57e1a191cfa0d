"""Functions that PyTorch has deprecated, and that old scripts still call."""

import math
import warnings
from typing import Any

import numpy as np

from jtorch._core.settings import get_default_dtype
from jtorch._ops.creation.factory_options import factory, target
from jtorch._tensor import Tensor

__all__ = ["range"]


@factory
def range(start: float, end: float, step: float = 1, **options: Any) -> Tensor:
    """Like `arange`, but `end` is included, and the default dtype is always floating."""
    warnings.warn("torch.range is deprecated. Use arange, which excludes end.", stacklevel=2)
    start, end, step = float(start), float(end), float(step)
    if not step or not math.isfinite(steps := (end - start) / step) or steps < 0:
        raise RuntimeError(f"unsupported range: {start} -> {end} by {step}")
    return target(get_default_dtype(), **options).counting(np.arange(int(steps + 1)) * step + start)

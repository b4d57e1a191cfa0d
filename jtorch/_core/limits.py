"""The range and precision of each dtype."""

import math
from typing import Any

import ml_dtypes
import numpy as np

from jtorch._core import dtypes
from jtorch._core.settings import get_default_dtype


class _Limits:
    _printed: tuple[str, ...]
    dtype: str

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Limits) and self.dtype == other.dtype

    def __hash__(self) -> int:
        return hash(self.dtype)

    def __repr__(self) -> str:
        numbers = "".join(f"{name}={getattr(self, name):g}, " for name in self._printed)
        return f"{type(self).__name__}({numbers}dtype={self.dtype})"


class finfo(_Limits):
    """The limits of a floating dtype, or of a complex one's parts, as Python numbers."""

    __module__ = "jtorch"
    _printed = ("resolution", "min", "max", "eps", "smallest_normal", "tiny")

    def __init__(self, type: Any = None) -> None:
        element = get_default_dtype() if type is None else dtypes.as_dtype(type).to_real()
        if not element.is_inexact:
            raise TypeError(
                f"torch.finfo() requires a floating point input type. Use torch.iinfo to handle "
                f"'{element}'"
            )
        limits = ml_dtypes.finfo(element.numpy)
        self.dtype, self.bits = element.name, 8 * element.itemsize
        self.min, self.max, self.eps = float(limits.min), float(limits.max), float(limits.eps)
        self.tiny = self.smallest_normal = float(limits.smallest_normal)
        self.resolution = 10.0 ** -int(limits.nmant * math.log10(2))


class iinfo(_Limits):
    """The limits of an integer dtype, as Python numbers."""

    __module__ = "jtorch"
    _printed = ("min", "max")

    def __init__(self, type: Any) -> None:
        element = dtypes.as_dtype(type)
        if element.kind != "i":
            raise TypeError(
                f"torch.iinfo() requires an integer input type. Use torch.finfo to handle "
                f"'{element}'"
            )
        limits = np.iinfo(element.numpy)
        self.dtype, self.bits = element.name, limits.bits
        self.min, self.max = limits.min, limits.max

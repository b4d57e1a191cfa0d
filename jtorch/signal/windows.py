"""Windows of `M` samples, which are symmetric unless `sym` is False."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from jtorch._core import dtypes
from jtorch._ops.signal import window_functions
from jtorch._tensor import Tensor

__all__ = [
    "bartlett", "blackman", "cosine", "exponential", "gaussian", "general_cosine",
    "general_hamming", "hamming", "hann", "kaiser", "nuttall",
]  # fmt: skip


def _window(
    M: int, sym: bool, profile: window_functions.Profile, options: dict[str, Any]
) -> Tensor:
    if M < 0:
        raise ValueError(f"a window requires non-negative window length, got M={M}")
    if options.get("dtype") not in (None, dtypes.float32, dtypes.float64):
        raise ValueError(f"a window expects float32 or float64 dtypes, got: {options['dtype']}")
    if options.get("layout") not in (None, Tensor.layout):
        raise ValueError(f"a window is implemented for strided tensors only: {options['layout']}")
    return window_functions.taper(M, sym, profile, options)


def _half_width(M: int, sym: bool) -> float:
    return (M - 1 if sym else M) / 2


def general_cosine(M: int, *, a: Iterable[float], sym: bool = True, **options: Any) -> Tensor:
    """Return a sum of harmonics with weights `a`."""
    if not (weights := list(a)):
        raise ValueError("Coefficients cannot be empty")
    return _window(M, sym, window_functions.cosine_sum(weights), options)


def general_hamming(M: int, *, alpha: float = 0.54, sym: bool = True, **options: Any) -> Tensor:
    """Return a cosine that peaks at one, raised by `alpha`."""
    return general_cosine(M, a=(alpha, 1 - alpha), sym=sym, **options)


def hamming(M: int, *, sym: bool = True, **options: Any) -> Tensor:
    """Return Hamming's raised cosine."""
    return general_hamming(M, sym=sym, **options)


def hann(M: int, *, sym: bool = True, **options: Any) -> Tensor:
    """Return a raised cosine that falls to zero."""
    return general_hamming(M, alpha=0.5, sym=sym, **options)


def blackman(M: int, *, sym: bool = True, **options: Any) -> Tensor:
    """Return Blackman's sum of three cosines."""
    return general_cosine(M, a=(0.42, 0.5, 0.08), sym=sym, **options)


def nuttall(M: int, *, sym: bool = True, **options: Any) -> Tensor:
    """Return Nuttall's sum of four cosines."""
    return general_cosine(M, a=(0.3635819, 0.4891775, 0.1365995, 0.0106411), sym=sym, **options)


def bartlett(M: int, *, sym: bool = True, **options: Any) -> Tensor:
    """Return a triangle."""
    return _window(M, sym, window_functions.triangle, options)


def cosine(M: int, *, sym: bool = True, **options: Any) -> Tensor:
    """Return one arch of a cosine, sampled at the middles of equal steps."""
    half = _half_width(M, sym)
    return _window(M, sym, lambda at: np.cos(math.pi * at * half / (2 * half + 1)), options)


def kaiser(M: int, *, beta: float = 12.0, sym: bool = True, **options: Any) -> Tensor:
    """Return Kaiser's window, which a larger `beta` narrows."""
    if beta < 0:
        raise ValueError(f"beta must be non-negative, got: {beta} instead.")
    return _window(M, sym, window_functions.bessel(beta), options)


def gaussian(M: int, *, std: float = 1.0, sym: bool = True, **options: Any) -> Tensor:
    """Return a bell curve whose standard deviation is `std` samples."""
    if std <= 0:
        raise ValueError(f"Standard deviation must be positive, got: {std} instead.")
    return _window(M, sym, lambda at: np.exp(-((at * _half_width(M, sym) / std) ** 2) / 2), options)


def exponential(
    M: int, *, center: float | None = None, tau: float = 1.0, sym: bool = True, **options: Any
) -> Tensor:
    """Return a peak at sample `center` that decays by a factor of e every `tau` samples."""
    if tau <= 0:
        raise ValueError(f"Tau must be positive, got: {tau} instead.")
    if sym and center is not None:
        raise ValueError("Center must be None for symmetric windows")
    half = _half_width(M, sym)
    shift = 0 if center is None else half - center
    window = _window(M, sym, lambda at: np.exp(-abs(at * half + shift) / tau), options)
    if M == 1 and center is not None:
        window.detach().fill_(math.exp(-abs(center) / tau))
    return window

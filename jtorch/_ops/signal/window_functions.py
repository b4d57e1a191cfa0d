"""Window functions, which taper the frames of a signal."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jtorch._core.settings import get_default_dtype
from jtorch._ops.creation.factory_options import factory, target
from jtorch._tensor import Tensor

__all__ = ["bartlett_window", "blackman_window", "hamming_window", "hann_window", "kaiser_window"]

Profile = Callable[[np.ndarray], np.ndarray]


def taper(length: int, symmetric: bool, profile: Profile, options: dict[str, Any]) -> Tensor:
    """Sample a profile, which maps positions from -1 to 1 to heights.

    A window that is not symmetric stops one sample short of the end, so that it tiles.
    """
    wanted = target(get_default_dtype(), **options)
    if length < 0:
        raise RuntimeError(f"a window requires non-negative window_length, got {length}")
    if not wanted.dtype.is_floating_point:
        raise RuntimeError(f"a window expects floating point dtypes, got {wanted.dtype}")
    if length < 2:
        return wanted.holding(np.ones(length))
    return wanted.holding(profile(np.linspace(-1, 1, length, endpoint=symmetric)))


def cosine_sum(weights: Sequence[float]) -> Profile:
    """Return the profile that is a weighted sum of harmonics."""
    return lambda at: np.cos(math.pi * np.outer(at, range(len(weights)))) @ np.array(weights)


def triangle(at: np.ndarray) -> np.ndarray:
    """Return the heights of Bartlett's window."""
    return 1 - abs(at)


def bessel(beta: float) -> Profile:
    """Return the profile of Kaiser's window."""
    return lambda at: np.i0(beta * np.sqrt(1 - at * at)) / np.i0(beta)


@factory
def hann_window(window_length: int, periodic: bool = True, **options: Any) -> Tensor:
    """Return a raised cosine that falls to zero."""
    return hamming_window(window_length, periodic, 0.5, 0.5, **options)


@factory
def hamming_window(
    window_length: int,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    **options: Any,
) -> Tensor:
    """Return a cosine of amplitude `beta`, raised by `alpha`."""
    return taper(window_length, not periodic, cosine_sum((alpha, beta)), options)


@factory
def blackman_window(window_length: int, periodic: bool = True, **options: Any) -> Tensor:
    """Return Blackman's sum of three cosines."""
    return taper(window_length, not periodic, cosine_sum((0.42, 0.5, 0.08)), options)


@factory
def bartlett_window(window_length: int, periodic: bool = True, **options: Any) -> Tensor:
    """Return a triangle."""
    return taper(window_length, not periodic, triangle, options)


@factory
def kaiser_window(
    window_length: int, periodic: bool = True, beta: float = 12.0, **options: Any
) -> Tensor:
    """Return Kaiser's window, which a larger `beta` narrows."""
    return taper(window_length, not periodic, bessel(beta), options)

"""Resizing by interpolation, one axis after another."""

import functools
import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from jtorch._core.size import Shape
from jtorch._ops.nn.layer_helpers import NUMBERS, Sizes, along
from jtorch._ops.nn.pooling import adaptive_average, pooled_order
from jtorch._tensor import Tensor, op
from jtorch._tensor.dispatch.layout_rules import Statics, Strided, each_result, like_images

__all__ = ["interpolate", "upsample", "upsample_bilinear", "upsample_nearest"]

Scales = float | Sequence[float]
# For each output position, the inputs that it blends and their weights.
Taps = tuple[np.ndarray, np.ndarray]

_BLENDED_RANKS = {"linear": 1, "bilinear": 2, "bicubic": 2, "lanczos": 2, "trilinear": 3}
_OTHER_MODES = ("nearest", "nearest-exact", "area")


def cubic(distance: Any, sharpness: float = -0.75) -> Any:
    """Return Keys's cubic kernel at distances from 0 to 2, in a NumPy or a JAX array."""
    near = ((sharpness + 2) * distance - (sharpness + 3)) * distance * distance + 1
    far = sharpness * (((distance - 5) * distance + 8) * distance - 4)
    return near * (distance <= 1) + far * (distance > 1)


# The radius and the shape of each filter that antialiases.
_FILTERS: dict[str, tuple[int, Callable[..., Any]]] = {
    "bilinear": (1, lambda distance: 1 - distance),
    "bicubic": (2, functools.partial(cubic, sharpness=-0.5)),
    "lanczos": (3, lambda distance: np.sinc(distance) * np.sinc(distance / 3)),
}


def _point_taps(mode: str, length: int, size: int, step: Any, aligns: bool) -> Taps:
    order = np.arange(size, dtype=step.dtype)
    source = order * step if aligns else (order + 0.5) * step - 0.5
    if mode == "bicubic":
        index = np.floor(source)[:, None] + np.arange(-1, 3)
        return index, cubic(abs(source[:, None] - index))
    source = np.maximum(source, 0)
    index = np.floor(source)[:, None] + np.arange(2)
    return index, 1 - abs(source[:, None] - index)


def _filter_taps(mode: str, length: int, size: int, step: Any, aligns: bool) -> Taps:
    radius, shape = _FILTERS[mode]
    stretch = max(step, 1)
    centres = (np.arange(size)[:, None] + 0.5) * step
    first = np.maximum(np.floor(centres - radius * stretch + 0.5), 0)
    index = first + np.arange(min(math.ceil(2 * radius * stretch), length))
    distance = abs(index + 0.5 - centres) / stretch
    weights = np.where((distance < radius) & (index < length), shape(distance), 0)
    return index, weights / weights.sum(1, keepdims=True)


def _nearest(x: Array, axis: int, size: int, step: Any, offset: float) -> Array:
    length = x.shape[axis]
    if (size, step) not in ((length, 1), (2 * length, 0.5)):  # These two need no rounding.
        source = (np.arange(size, dtype=step.dtype) + offset) * step
        index = np.minimum(source.astype("float32").astype("int64"), length - 1)
        if size % length or not np.array_equal(index, np.arange(size) // (size // length)):
            return jnp.take(x, index, axis, mode="clip")
    # A broadcast, whose gradient is a sum and not a scatter.
    before, after = x.shape[:axis], x.shape[axis + 1 :]
    copies = jnp.expand_dims(x, axis + 1)
    copies = jnp.broadcast_to(copies, (*before, length, size // length, *after))
    return copies.reshape(*before, size, *after)


def _resize_axis(
    x: Array, axis: int, size: int, scale: float | None, mode: str, aligns: bool, antialias: bool
) -> Array:
    length = x.shape[axis]
    # Positions are rounded as PyTorch rounds them, or a pixel here and there would differ.
    is_byte = x.dtype == "uint8" and "nearest" not in mode
    real = np.float64 if is_byte or x.dtype == "float64" else np.float32
    if aligns:
        step = real(length - 1) / real(size - 1) if size > 1 else real(0)
    else:
        step = real(1 / scale) if scale else real(length) / real(size)
    if "nearest" in mode:
        return _nearest(x, axis, size, step, 0.5 * (mode == "nearest-exact"))
    if size == length and (antialias or mode != "bicubic"):
        return x
    index, weights = (_filter_taps if antialias else _point_taps)(mode, length, size, step, aligns)
    index = index.clip(0, length - 1).astype("int32")
    if not is_byte:
        return _blend(x, axis, index, weights)
    weights, bits = _fixed_point(index, weights)
    total = _blend(x.astype("int32"), axis, index, weights) + (1 << (bits - 1))
    return (total >> bits).clip(0, 255).astype(x.dtype)


def _blend(x: Array, axis: int, index: np.ndarray, weights: np.ndarray) -> Array:
    terms = [
        jnp.take(x, taken, axis, mode="clip") * along(weight.astype(x.dtype), axis, x.ndim)
        for taken, weight in zip(index.T, weights.T)
    ]
    return functools.reduce(jnp.add, terms)


def _fixed_point(index: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, int]:
    """Return weights as 16-bit integers, and their fraction's bits, so bytes round as PyTorch's."""
    weights = weights.copy()
    for tap in reversed(range(1, index.shape[1])):  # Taps on one edge pixel are rounded as one.
        repeats = index[:, tap] == index[:, tap - 1]
        weights[repeats, tap - 1] += weights[repeats, tap]
        weights[repeats, tap] = 0
    bits = max(bits for bits in range(23) if weights.max() * 2**bits + 0.5 < 2**15)
    return np.trunc(weights * 2**bits + np.copysign(0.5, weights)), bits


def _one_for_each(name: str, value: Any, space: Sequence[int]) -> tuple[Any, ...]:
    values = value if isinstance(value, tuple) else (value,) * len(space)
    if len(values) != len(space):
        raise ValueError(
            "Input and output must have the same number of spatial dimensions, but got input with "
            f"spatial dimensions of {list(space)} and {name} of {value}"
        )
    return values


def _targets(
    space: Sequence[int], size: Any, scale: Any, recompute: bool | None
) -> tuple[Any, Any]:
    """Return the output's size along each axis, and the scale to use if not the sizes' ratio."""
    if (size is None) == (scale is None):
        raise ValueError("exactly one of size or scale_factor should be defined")
    if size is None:
        scales = _one_for_each("scale_factor", scale, space)
        sizes = tuple(math.floor(length * each) for length, each in zip(space, scales))
        return sizes, [None] * len(space) if recompute else scales
    if recompute:
        raise ValueError("recompute_scale_factor is not meaningful with an explicit size.")
    sizes = _one_for_each("size", size, space)
    if not all(isinstance(each, int) for each in sizes):
        raise TypeError(f"expected size to be an int or a tuple of ints, but got {size}")
    return sizes, [None] * len(space)


def _check_mode(mode: str, rank: int, align_corners: bool | None, antialias: bool) -> None:
    if mode in _OTHER_MODES and align_corners is not None:
        raise ValueError(f"align_corners can only be set with the modes {list(_BLENDED_RANKS)}")
    if antialias and (mode not in _FILTERS or rank != 2):
        raise ValueError(f"Anti-alias option is restricted to {list(_FILTERS)}, and a 4-D input")
    if rank not in (1, 2, 3) or (mode not in _OTHER_MODES and _BLENDED_RANKS.get(mode) != rank):
        raise NotImplementedError(
            f"interpolate: Got {rank + 2}D input, which mode {mode!r} does not support. Use "
            f"linear for 3D, bilinear or bicubic for 4D, trilinear for 5D, or {_OTHER_MODES}."
        )
    if mode == "lanczos" and (align_corners or not antialias):
        raise ValueError("Lanczos mode requires antialias=True, and does not align corners")


def _resized_order(
    shape: Shape, operands: Sequence[Strided], statics: Statics
) -> Sequence[int] | None:
    return (pooled_order if statics["mode"] == "area" else like_images)(shape, operands, statics)


@op(dtypes=NUMBERS, autocast="cuda_float32", layout=each_result(_resized_order))
def interpolate(
    input: Array,
    size: Sizes | None = None,
    scale_factor: Scales | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Array:
    """Resize the dimensions after the batch and the channels, to `size` or by `scale_factor`."""
    space = [*map(int, input.shape[2:])]
    sizes, scales = _targets(space, size, scale_factor, recompute_scale_factor)
    _check_mode(mode, len(space), align_corners, antialias)
    is_integer = jnp.issubdtype(input.dtype, jnp.integer)
    if is_integer and (input.dtype != "uint8" or mode in ("area", "linear", "trilinear")):
        raise NotImplementedError(f"interpolate: {mode} is not implemented for {input.dtype}")
    if mode == "area":
        return adaptive_average("interpolate", input, len(space), sizes)
    if min(*space, *sizes) <= 0:
        raise RuntimeError(
            f"Input and output sizes should be greater than 0, but got {space} and {list(sizes)}"
        )
    x = jnp.moveaxis(input, 1, -1)
    for axis in reversed(range(len(space))):
        x = _resize_axis(
            x, axis + 1, sizes[axis], scales[axis], mode, bool(align_corners), antialias
        )
    return jnp.moveaxis(x, -1, 1)


def _deprecated(name: str) -> None:
    warnings.warn(f"`nn.functional.{name}` is deprecated. Use `interpolate`.", stacklevel=3)


def upsample(
    input: Tensor,
    size: Sizes | None = None,
    scale_factor: Scales | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
) -> Tensor:
    """Deprecated: use `interpolate`."""
    _deprecated("upsample")
    return interpolate(input, size, scale_factor, mode, align_corners)


def upsample_nearest(
    input: Tensor, size: Sizes | None = None, scale_factor: Scales | None = None
) -> Tensor:
    """Deprecated: use `interpolate`."""
    _deprecated("upsample_nearest")
    return interpolate(input, size, scale_factor)


def upsample_bilinear(
    input: Tensor, size: Sizes | None = None, scale_factor: Scales | None = None
) -> Tensor:
    """Deprecated: use `interpolate` with `mode="bilinear"` and `align_corners=True`."""
    _deprecated("upsample_bilinear")
    return interpolate(input, size, scale_factor, "bilinear", True)

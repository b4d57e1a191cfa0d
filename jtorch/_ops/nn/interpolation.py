"""Resizing by interpolation, one axis after another.

NumPy works out which inputs each output blends, and the op takes that as operands. One trace, and
one padded program, then serve every size.
"""

import functools
import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jtorch._core import dtypes
from jtorch._ops.nn.layer_helpers import NUMBERS, Sizes, along
from jtorch._ops.nn.pooling import adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d
from jtorch._tensor import Exact, Tensor, from_host, op
from jtorch._tensor.dispatch.layout_rules import each_result, like_images

__all__ = ["interpolate", "upsample", "upsample_bilinear", "upsample_nearest"]

Scales = float | Sequence[float]
# For each output position, the inputs that it blends and their weights.
Taps = tuple[np.ndarray, np.ndarray]

_BLENDED_RANKS = {"linear": 1, "bilinear": 2, "bicubic": 2, "lanczos": 2, "trilinear": 3}
_OTHER_MODES = ("nearest", "nearest-exact", "area")
_BY_AREA = adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d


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


class _Axis(NamedTuple):
    """How one axis is resized: by repeating each element, or else by taps."""

    repeats: int = 0
    positions: Sequence[Tensor] = ()  # For each tap, the input that each output reads.
    weights: Sequence[Tensor] = ()  # Likewise. The nearest element needs none.
    bits: int = 0  # Of the fraction, if the weights are in fixed point.


@functools.lru_cache(256)
def _plan_axis(
    length: int, size: int, scale: Any, mode: str, aligns: bool, antialias: bool, *kind: Any
) -> _Axis:
    dtype, where = kind
    # Positions are rounded as PyTorch rounds them, or a pixel here and there would differ.
    is_byte = dtype is dtypes.uint8 and "nearest" not in mode
    real: Any = np.float64 if is_byte or dtype is dtypes.float64 else np.float32
    if aligns:
        step = real(length - 1) / real(size - 1) if size > 1 else real(0)
    else:
        step = real(1 / scale) if scale else real(length) / real(size)
    if "nearest" in mode:
        source = (np.arange(size, dtype=real) + 0.5 * (mode == "nearest-exact")) * step
        index = np.minimum(source.astype("float32").astype("int32"), length - 1)
        is_exact = (size, step) in ((length, 1), (2 * length, 0.5))  # These need no rounding.
        if is_exact or np.array_equal(index, np.arange(length).repeat(size // length)):
            return _Axis(size // length)
        return _Axis(0, [from_host(index, where)])
    if size == length and (antialias or mode != "bicubic"):
        return _Axis(1)
    index, weights = (_filter_taps if antialias else _point_taps)(mode, length, size, step, aligns)
    index = index.clip(0, length - 1).astype("int32")
    weights, bits = _fixed_point(index, weights) if is_byte else (weights, 0)
    columns = ([from_host(tap.copy(), where) for tap in x.T] for x in (index, weights.astype(real)))
    return _Axis(0, next(columns), next(columns), bits)


def _repeat(x: Array, axis: int, repeats: int) -> Array:
    """A broadcast, whose gradient is a sum and not a scatter."""
    before, (length, *after) = x.shape[:axis], x.shape[axis:]
    copies = jnp.broadcast_to(jnp.expand_dims(x, axis + 1), (*before, length, repeats, *after))
    return copies.reshape(*before, length * repeats, *after)


def _blend(x: Array, axis: int, taps: Sequence[tuple[Array, Array]], bits: int) -> Array:
    wide = x.astype("int32") if x.dtype == "uint8" else x
    terms = [
        jnp.take(wide, index, axis, mode="clip") * along(weight.astype(wide.dtype), axis, x.ndim)
        for index, weight in taps
    ]
    total = functools.reduce(jnp.add, terms)
    return total if wide is x else ((total + (1 << bits - 1)) >> bits).clip(0, 255).astype(x.dtype)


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
    def plain(item: Any) -> Any:
        return item.tolist() if hasattr(item, "tolist") else item

    value = plain(value)
    values = tuple(map(plain, value if isinstance(value, Sequence) else [value] * len(space)))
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


@op(dtypes=NUMBERS, autocast="cuda_float32", layout=each_result(like_images))
def _interpolate(
    input: Array, positions: Sequence[Exact], weights: Sequence[Exact], axes: tuple[Any, ...]
) -> Array:
    """Resize each axis, from the last, given its repeats, its number of taps and their bits."""
    x, indices, factors = jnp.moveaxis(input, 1, -1), iter(positions), iter(weights)
    for axis, (repeats, count, bits) in zip(range(len(axes), 0, -1), axes):
        if repeats:
            x = _repeat(x, axis, repeats)
        elif weights:
            x = _blend(x, axis, [(next(indices), next(factors)) for _ in range(count)], bits)
        else:
            x = jnp.take(x, next(indices), axis, mode="clip")
    return jnp.moveaxis(x, -1, 1)


def interpolate(
    input: Tensor,
    size: Sizes | None = None,
    scale_factor: Scales | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    """Resize the dimensions after the batch and the channels, to `size` or by `scale_factor`."""
    space, dtype = input.shape[2:], input.dtype
    sizes, scales = _targets(space, size, scale_factor, recompute_scale_factor)
    _check_mode(mode, len(space), align_corners, antialias)
    if dtype.kind == "i" and (dtype is not dtypes.uint8 or mode in ("area", "linear", "trilinear")):
        raise NotImplementedError(f"interpolate: {mode} is not implemented for {dtype.name}")
    if mode == "area":
        return _BY_AREA[len(space) - 1](input, sizes)
    if min(*space, *sizes) <= 0:
        raise RuntimeError(
            "Input and output sizes should be greater than 0, but got "
            f"{list(space)} and {list(sizes)}"
        )
    options = mode, bool(align_corners), antialias, dtype, input.device
    axes = [_plan_axis(*each, *options) for each in zip(space, sizes, scales)][::-1]
    return _interpolate(
        input,
        [tap for each in axes for tap in each.positions],
        [tap for each in axes for tap in each.weights],
        tuple([(each.repeats, len(each.positions), each.bits) for each in axes]),
    )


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

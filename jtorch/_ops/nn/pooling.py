"""Maximum, average and power pooling, of fixed or adaptive windows."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from jtorch._core.geometry import channels_last_order, looks_channels_last
from jtorch._core.size import Shape
from jtorch._ops.nn.layer_helpers import FLOATS, NUMBERS, Sizes, along, per_axis
from jtorch._ops.nn.pooling_windows import (
    Adaptive,
    Sliding,
    Windows,
    first_maximum,
    greater,
    label_of_maximum,
    total,
)
from jtorch._tensor import Dtypes, op, real_shapes
from jtorch._tensor.dispatch.layout_rules import (
    Layout,
    Statics,
    Strided,
    each_result,
    like_images,
    with_unit_dim,
)

__all__ = [
    "adaptive_avg_pool1d",
    "adaptive_avg_pool2d",
    "adaptive_avg_pool3d",
    "adaptive_max_pool1d",
    "adaptive_max_pool1d_with_indices",
    "adaptive_max_pool2d",
    "adaptive_max_pool2d_with_indices",
    "adaptive_max_pool3d",
    "adaptive_max_pool3d_with_indices",
    "avg_pool1d",
    "avg_pool2d",
    "avg_pool3d",
    "lp_pool1d",
    "lp_pool2d",
    "lp_pool3d",
    "max_pool1d",
    "max_pool1d_with_indices",
    "max_pool2d",
    "max_pool2d_with_indices",
    "max_pool3d",
    "max_pool3d_with_indices",
]  # fmt: skip

Function = Callable[..., Any]


def check_input(name: str, x: Array, rank: int) -> None:
    """Raise unless `x` is `([batch,] channels, *space)`, with only the batch possibly empty."""
    if x.ndim not in (rank + 1, rank + 2) or 0 in x.shape[-rank - 1 :]:
        raise RuntimeError(
            f"{name}: Expected {rank + 1}D or {rank + 2}D (batch mode) tensor with optional 0 dim "
            f"batch size for input, but got: {list(x.shape)}"
        )


def _sliding(
    name: str, x: Array, rank: int, size: Any, stride: Any, padding: Any, gaps: Any, ceil_mode: bool
) -> list[Sliding]:
    options = zip(
        per_axis(name, "kernel_size", size, rank, 1),
        per_axis(name, "stride", size if stride in (None, ()) else stride, rank, 1),
        per_axis(name, "padding", padding, rank),
        per_axis(name, "dilation", gaps, rank, 1),
    )
    windows = [Sliding(*each, ceil_mode) for each in options]
    check_input(name, x, rank)
    if any(each.padding > each.size // 2 for each in windows):
        raise RuntimeError(
            f"{name}: pad should be at most half of effective kernel size, but got pad={padding} "
            f"and kernel_size={size}"
        )
    counts = [each.count(length) for each, length in zip(windows, x.shape[-rank:])]
    if any(count < 1 for count in counts):
        raise RuntimeError(
            f"{name}: Given input size: {list(x.shape)}. Calculated output size: {counts}. "
            "Output size is too small"
        )
    return windows


def _adaptive(name: str, x: Array, rank: int, output_size: Any) -> list[Adaptive]:
    if isinstance(output_size, tuple):
        if rank > 1 and x.ndim <= len(output_size):
            raise ValueError(f"{name}: Input dimension should be at least {len(output_size) + 1}")
        if len(output_size) != rank:
            raise RuntimeError(f"{name}: output_size must be {rank}, but got {list(output_size)}")
        kept = zip(output_size, x.shape[-rank:])
        output_size = tuple(int(length) if size is None else size for size, length in kept)
    if x.ndim not in (rank + 1, rank + 2) or 0 in x.shape[-rank:]:
        check_input(name, x, rank)
    return [Adaptive(size) for size in per_axis(name, "output_size", output_size, rank)]


def _channels_last(x: Array, windows: Sequence[Windows]) -> tuple[Array, list[tuple[int, Any]]]:
    """Return `x` laid out as convolutions want it, and each spatial axis, from the last."""
    first = x.ndim - len(windows) - 1
    return jnp.moveaxis(x, first, -1), list(enumerate(windows, first))[::-1]


def _maximum(input: Array, windows: Sequence[Windows], return_indices: bool) -> Any:
    x, axes = _channels_last(input, windows)
    first = axes[-1][0]
    lowest = jnp.iinfo(x.dtype).min if jnp.issubdtype(x.dtype, jnp.integer) else -jnp.inf
    space = x.shape[first:-1]
    labels = jnp.broadcast_to(lax.iota("int64", math.prod(space)).reshape(*space, 1), x.shape)
    for axis, each in axes:
        if isinstance(each, Sliding) and each.overlap_heavily(x.shape[axis]):
            count = 1 + return_indices
            x, *rest = each.fold([x, labels][:count], axis, [lowest, 2**62][:count], greater)
            labels = rest[0] if rest else labels
            continue
        cut = each.cut(x, axis, lowest)
        x = first_maximum(cut, axis + 1)
        if return_indices:
            labels = label_of_maximum(cut, x, each.cut(labels, axis, 2**62), axis + 1)
    result = jnp.moveaxis(x, -1, first)
    return (result, jnp.moveaxis(labels, -1, first)) if return_indices else result


def _average(
    input: Array, windows: Sequence[Windows], with_padding: bool = True, divisor: int | None = None
) -> Array:
    if divisor == 0:
        raise RuntimeError("divisor must be not zero")
    x, axes = _channels_last(input, windows)
    counts = jnp.asarray(divisor or 1, x.dtype)
    for axis, each in axes:
        if divisor is None:
            sizes = jnp.asarray(each.sizes(x.shape[axis], with_padding), x.dtype)
            counts = counts * (along(sizes, axis, x.ndim) if sizes.ndim else sizes)
        if isinstance(each, Sliding) and each.overlap_heavily(x.shape[axis]):
            x = each.fold(x, axis, 0, jnp.add)
        else:
            x = total(each.cut(x, axis, 0), axis + 1)
    return jnp.moveaxis(lax.div(x, jnp.broadcast_to(counts, x.shape)), -1, axes[-1][0])


def _pooled_order(
    shape: Shape, operands: Sequence[Strided], statics: Statics
) -> Sequence[int] | None:
    """Keep images and sequences channels-last, as averaging does. Volumes become contiguous."""
    pooled = with_unit_dim(operands[0], 2) if len(shape) == 3 else operands[0]
    return (
        channels_last_order(len(shape)) if len(shape) < 5 and looks_channels_last(*pooled) else None
    )


def _layout(name: str, rank: int) -> Layout:
    def order(shape: Shape, operands: Sequence[Strided], statics: Statics) -> Sequence[int] | None:
        if len(shape) != rank + 2 or (name == "max_pool1d" and not statics["return_indices"]):
            return None
        return (like_images if name.startswith("max_pool3d") else _pooled_order)(
            shape, operands, statics
        )

    return each_result(order)


def _declare(source: Function, name: str, rank: int, dtypes: Dtypes, **options: Any) -> Function:
    source.__name__ = source.__qualname__ = name
    autocast: Any = "cpu_float32" if rank == 3 and "lp" not in name else None
    return op(dtypes=dtypes, autocast=autocast, layout=_layout(name, rank), **options)(source)


def _max_pool(rank: int, always_indices: bool = False) -> Function:
    name = f"max_pool{rank}d"

    def source(
        input: Array,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Any:
        """Return each window's maximum and, if asked, its flat position in its channel."""
        windows = _sliding(name, input, rank, kernel_size, stride, padding, dilation, ceil_mode)
        return _maximum(input, windows, return_indices or always_indices)

    return _declare(source, name + "_with_indices" * always_indices, rank, NUMBERS, widen=False)


def _adaptive_max_pool(rank: int, always_indices: bool = False) -> Function:
    name = f"adaptive_max_pool{rank}d"

    def source(input: Array, output_size: Any, return_indices: bool = False) -> Any:
        """Shrink to `output_size` by maxima and, if asked, give their flat positions."""
        windows = _adaptive(name, input, rank, output_size)
        check_input(name, input, rank)
        return _maximum(input, windows, return_indices or always_indices)

    return _declare(source, name + "_with_indices" * always_indices, rank, FLOATS, widen=False)


def _avg_pool(rank: int) -> Function:
    name = f"avg_pool{rank}d"

    def source(
        input: Array,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Array:
        """Return each window's mean, or its sum over `divisor_override`."""
        windows = _sliding(name, input, rank, kernel_size, stride, padding, 1, ceil_mode)
        return _average(input, windows, count_include_pad, divisor_override)

    return _declare(source, name, rank, NUMBERS)


def _adaptive_avg_pool(rank: int) -> Function:
    name = f"adaptive_avg_pool{rank}d"

    def source(input: Array, output_size: Any) -> Array:
        """Resize to `output_size` by averaging. A size of None keeps the input's."""
        windows = _adaptive(name, input, rank, output_size)
        for at, length in enumerate(real[0][-rank:] if (real := real_shapes()) else ()):
            if isinstance(length, Array):
                if isinstance(output_size, tuple) and output_size[at] is None:
                    raise NotImplementedError("A size that is kept cannot be padded.")
                windows[at] = windows[at]._replace(real_length=length)
        return _average(input, windows)

    return _declare(source, name, rank, FLOATS, takes_padding=lambda varies: True)


def _lp_pool(rank: int) -> Function:
    name = f"lp_pool{rank}d"

    def source(
        input: Array,
        norm_type: float,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        ceil_mode: bool = False,
    ) -> Array:
        """Return `sum(window ** norm_type) ** (1 / norm_type)` for each window."""
        windows = _sliding(name, input, rank, kernel_size, stride, 0, 1, ceil_mode)
        if norm_type == 0:
            raise ValueError(f"{name}: norm_type must be a non-zero value")
        if math.isinf(norm_type):
            sign = math.copysign(1, norm_type)
            return sign * _maximum(sign * jnp.abs(input), windows, False)
        power = int(norm_type) if norm_type == int(norm_type) else norm_type
        sums = _average(input**power, windows) * math.prod(each.size for each in windows)
        return jnp.where(sums == 0, 0, jnp.where(sums == 0, 1, sums) ** (1 / norm_type))

    return _declare(source, name, rank, FLOATS)


_RANKS = (1, 2, 3)
max_pool1d, max_pool2d, max_pool3d = map(_max_pool, _RANKS)
avg_pool1d, avg_pool2d, avg_pool3d = map(_avg_pool, _RANKS)
lp_pool1d, lp_pool2d, lp_pool3d = map(_lp_pool, _RANKS)
adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d = map(_adaptive_max_pool, _RANKS)
adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d = map(_adaptive_avg_pool, _RANKS)
max_pool1d_with_indices = _max_pool(1, always_indices=True)
max_pool2d_with_indices = _max_pool(2, always_indices=True)
max_pool3d_with_indices = _max_pool(3, always_indices=True)
adaptive_max_pool1d_with_indices = _adaptive_max_pool(1, always_indices=True)
adaptive_max_pool2d_with_indices = _adaptive_max_pool(2, always_indices=True)
adaptive_max_pool3d_with_indices = _adaptive_max_pool(3, always_indices=True)

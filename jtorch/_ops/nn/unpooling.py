"""Pooling that works through flat positions: fractional maxima, and undoing a maximum."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from jtorch._ops.nn.layer_helpers import FLOATS, Sizes, per_axis
from jtorch._ops.nn.pooling import check_input
from jtorch._ops.nn.pooling_windows import first_maximum, label_of_maximum
from jtorch._ops.numerics import derivative
from jtorch._ops.random.basic_samplers import rand
from jtorch._tensor import SAME_REAL_FLOATING, Exact, Tensor, check_indices, op
from jtorch._tensor.dispatch.layout_rules import each_result, like_images

__all__ = [
    "fractional_max_pool2d", "fractional_max_pool2d_with_indices", "fractional_max_pool3d",
    "fractional_max_pool3d_with_indices", "max_unpool1d", "max_unpool2d", "max_unpool3d",
]  # fmt: skip


def _window_starts(sample: Array, length: int, size: int, count: int) -> Array:
    """Return `count` starts for each channel, unevenly spaced as its sample decides."""
    step = (length - size) / max(count - 1, 1)
    order = lax.iota(sample.dtype, count)
    starts = jnp.floor((order + sample[:, None]) * step) - jnp.floor(sample[:, None] * step)
    return jnp.where(order == count - 1, length - size, starts).astype("int64")


@op(dtypes=SAME_REAL_FLOATING, autocast="cpu_float32", symbolic=False)
def _fractional_max_pool(
    input: Array, samples: Array, rank: int, kernel_size: Sizes, output_size: Any, ratio: Any
) -> tuple[Array, Array]:
    name, lead, space = f"fractional_max_pool{rank}d", input.shape[:-rank], input.shape[-rank:]
    check_input(name, input, rank)
    if output_size is None:
        ratios = ratio if isinstance(ratio, tuple) else (ratio,) * rank
        output_size = tuple(int(length * each) for length, each in zip(space, ratios))
    sizes = per_axis(name, "kernel_size", kernel_size, rank, 1)
    counts = per_axis(name, "output_size", output_size, rank)
    if any(count + size - 1 > length for count, size, length in zip(counts, sizes, space)):
        raise RuntimeError(
            f"{name}: pool size {list(sizes)} too large relative to input size {list(space)} and "
            f"output size {list(counts)}"
        )
    batch = math.prod(lead[:-1])
    if samples.shape[1:] != (lead[-1], rank) or samples.shape[0] < batch:
        raise RuntimeError(
            f"{name}: Expect _random_samples of size {[batch, lead[-1], rank]}, but got "
            f"{list(samples.shape)}"
        )
    planes = math.prod(lead)
    samples = samples[:batch].reshape(planes, rank)
    samples = samples[:, ::-1] if rank == 2 else samples  # In two dimensions the width is first.
    places = jnp.zeros((), "int64")
    for axis, (length, size, count) in enumerate(zip(space, sizes, counts)):
        taps = _window_starts(samples[:, axis], length, size, count)[..., None] + jnp.arange(size)
        shape = [planes] + [1] * (2 * rank)
        shape[1 + axis], shape[1 + rank + axis] = count, size
        places = places * length + taps.reshape(shape)
    places = places.reshape(planes, math.prod(counts), math.prod(sizes))
    flat = input.reshape(planes, 1, math.prod(space))
    windows = jnp.take_along_axis(flat, places, 2, mode="clip")
    peaks = first_maximum(windows, 2)
    indices = label_of_maximum(windows, peaks, places, 2)
    return peaks.reshape(lead + counts), indices.reshape(lead + counts)


def _fractional(rank: int, always_indices: bool = False) -> Callable[..., Any]:
    def pool(
        input: Tensor,
        kernel_size: Sizes,
        output_size: Sizes | None = None,
        output_ratio: float | Sequence[float] | None = None,
        return_indices: bool = False,
        _random_samples: Tensor | None = None,
    ) -> Any:
        """Shrink to `output_size`, or by `output_ratio`, with maxima of randomly placed windows."""
        if output_size is None and output_ratio is None:
            raise ValueError(f"{pool.__name__} requires either an output_size or an output_ratio")
        samples = _random_samples
        if samples is None:
            shape = (1, 1, *input.shape[:-rank])[-2:]
            samples = rand(*shape, rank, dtype=input.dtype, device=input.device)
        both = _fractional_max_pool(input, samples, rank, kernel_size, output_size, output_ratio)
        return both if return_indices or always_indices else both[0]

    pool.__name__ = f"fractional_max_pool{rank}d" + "_with_indices" * always_indices
    pool.__qualname__ = pool.__name__
    return pool


def _unpooled_size(name: str, space: Sequence[int], output_size: Any, *options: Any) -> Any:
    strides = options[1]
    usual = [(n - 1) * step + size - 2 * cut for n, size, step, cut in zip(space, *options)]
    if output_size is None:
        return usual
    if len(output_size) not in (len(space), len(space) + 2):
        raise ValueError(
            f"{name}: output_size should be a sequence containing {len(space)} or "
            f"{len(space) + 2} elements, but it has a length of {len(output_size)}"
        )
    asked = output_size[-len(space) :]
    if any(abs(size - expected) >= step for size, expected, step in zip(asked, usual, strides)):
        raise ValueError(
            f"{name}: invalid output_size {list(asked)}: it must be within a stride of {usual}"
        )
    return asked


def _unpooled_order(shape: Any, operands: Any, statics: Any) -> Sequence[int] | None:
    return like_images(shape, operands, statics) if len(shape) == 4 else None


@op(dtypes=FLOATS, widen=False, autocast="cpu_float32", layout=each_result(_unpooled_order))
def _max_unpool(
    input: Array,
    indices: Exact,
    rank: int,
    kernel_size: Sizes,
    stride: Sizes,
    padding: Sizes,
    output_size: Any,
) -> Array:
    name, lead = f"max_unpool{rank}d", input.shape[:-rank]
    check_input(name, input, rank)
    if indices.dtype != "int64" or indices.shape != input.shape:
        raise RuntimeError(
            f"{name}: Expected int64 indices of the input's shape {list(input.shape)}, but got "
            f"{indices.dtype} indices of shape {list(indices.shape)}"
        )
    space = _unpooled_size(
        name,
        input.shape[-rank:],
        output_size,
        per_axis(name, "kernel_size", kernel_size, rank, 1),
        per_axis(name, "stride", stride, rank, 1),
        per_axis(name, "padding", padding, rank),
    )
    area, flat = math.prod(space), (math.prod(lead), math.prod(input.shape[-rank:]))
    places = indices.reshape(flat) + lax.broadcasted_iota("int64", flat, 0) * area
    values, empty = input.reshape(flat), jnp.zeros(flat[0] * area, input.dtype)
    # Overlapping windows repeat a position: it is written once, but each copy gets the gradient.
    written = empty.at[places].set(lax.stop_gradient(values), mode="drop")
    return _with_gradient_of(written, empty.at[places].add(values, mode="drop")).reshape(
        *lead, *space
    )


@derivative(lambda tangent, *_: tangent, lambda tangent, *_: tangent)
def _with_gradient_of(constant: Array, other: Array) -> Array:
    return constant


def _unpool(rank: int) -> Callable[..., Tensor]:
    def unpool(
        input: Tensor,
        indices: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        output_size: Sequence[int] | None = None,
    ) -> Tensor:
        """Put pooled maxima back at their `indices`, among zeros."""
        stride = kernel_size if stride is None else stride
        result = _max_unpool(input, indices, rank, kernel_size, stride, padding, output_size)
        space = result.shape[-rank:]

        def invalid(index: Any) -> Exception:
            return RuntimeError(f"Found an invalid max index: {index}, for a size of {list(space)}")

        check_indices(indices, 0, space.numel(), invalid)
        return result

    unpool.__name__ = unpool.__qualname__ = f"max_unpool{rank}d"
    return unpool


fractional_max_pool2d, fractional_max_pool3d = map(_fractional, (2, 3))
fractional_max_pool2d_with_indices = _fractional(2, always_indices=True)
fractional_max_pool3d_with_indices = _fractional(3, always_indices=True)
max_unpool1d, max_unpool2d, max_unpool3d = map(_unpool, (1, 2, 3))

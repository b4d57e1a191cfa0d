"""Sliding a kernel over channels-last arrays, in the forms that XLA runs quickly.

On the CPU, XLA has fast kernels only for dense convolutions of rank 1 or 2 that neither spread nor
enlarge their input. Gradients of the others take up to 300 times longer, so they are rewritten.
"""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtorch._core.settings import settings
from jtorch._engine.xla_backend.passes.convolutions import by_phases
from jtorch._ops.nn.layer_helpers import accumulator
from jtorch._ops.nn.linear import affine

# The largest window that is written out element by element.
_UNROLLED_TAPS = 64
# An input no longer than this along any axis is cut into patches.
_TINY_LENGTH = 4


class Geometry(NamedTuple):
    """How a kernel of shape `(*window, in / groups, out)` moves over `(batch, *space, in)`."""

    stride: Sequence[int]
    padding: Sequence[tuple[int, int]]
    dilation: Sequence[int]
    groups: int


def spans_of(window: Sequence[int], dilation: Sequence[int]) -> list[int]:
    """Return how far a dilated window reaches along each axis."""
    return [(int(size) - 1) * gap + 1 for size, gap in zip(window, dilation)]


def native(x: Array, kernel: Array, geometry: Geometry, spacing: Any = None) -> Array:
    """Correlate by XLA's own convolution. `spacing` first spreads the input out."""
    space = "XYZ"[: kernel.ndim - 2]
    return lax.conv_general_dilated(
        x,
        kernel,
        geometry.stride,
        geometry.padding,
        spacing,
        geometry.dilation,
        (f"N{space}C", f"{space}IO", f"N{space}C"),
        geometry.groups,
        precision=lax.Precision.DEFAULT if settings().convolution_tf32 else lax.Precision.HIGHEST,
    )


def _pad(x: Array, widths: Sequence[tuple[int, int]]) -> Array:
    edges = [(0, 0, 0), *((*width, 0) for width in widths), (0, 0, 0)]
    return lax.pad(x, jnp.zeros((), x.dtype), edges)


def on_cpu(x: Array, kernel: Array, geometry: Geometry) -> Array:
    """Correlate by shifted products, a matrix product, or dense convolutions of rank 1 or 2."""
    window, groups = [*map(int, kernel.shape[:-2])], geometry.groups
    spans, can_unroll = spans_of(window, geometry.dilation), math.prod(window) <= _UNROLLED_TAPS
    if groups > 1 and kernel.shape[-2] == 1 and can_unroll:
        return _depthwise(x, kernel, geometry)
    if groups > 1:
        pairs = zip(jnp.split(x, groups, -1), jnp.split(kernel, groups, -1))
        return jnp.concatenate([on_cpu(*pair, geometry._replace(groups=1)) for pair in pairs], -1)
    if max(window) == 1 or (can_unroll and all(size <= _TINY_LENGTH for size in x.shape[1:-1])):
        # The patches take the weight's layout, which spares it and its gradient a transpose.
        patches = jnp.stack([*_taps(x, window, geometry)], -1)
        weight = jnp.moveaxis(kernel, (-1, -2), (0, 1))
        rows = patches.reshape(*patches.shape[:-2], math.prod(weight.shape[1:]))
        return affine(rows, weight.reshape(weight.shape[0], rows.shape[-1]), None)
    if len(window) == 3 and window[0] <= _UNROLLED_TAPS:
        return _by_planes(x, kernel, geometry)
    if any(sum(width) >= span for width, span in zip(geometry.padding, spans)):
        # The barrier keeps XLA from folding the padding back in.
        x = lax.optimization_barrier(_pad(x, geometry.padding))
        geometry = geometry._replace(padding=[(0, 0)] * len(window))
    return native(x, kernel, geometry)


def _taps(x: Array, window: Sequence[int], geometry: Geometry) -> Iterator[Array]:
    """Yield, for each element of the window, the inputs that it meets."""
    x = lax.optimization_barrier(_pad(x, geometry.padding))
    room = [size - span + 1 for size, span in zip(x.shape[1:], spans_of(window, geometry.dilation))]
    for tap in itertools.product(*map(range, window)):
        starts = [index * gap for index, gap in zip(tap, geometry.dilation)]
        ends = [start + length for start, length in zip(starts, room)]
        yield lax.slice(
            x, (0, *starts, 0), (x.shape[0], *ends, x.shape[-1]), (1, *geometry.stride, 1)
        )


def _depthwise(x: Array, kernel: Array, geometry: Geometry) -> Array:
    copies, wide = int(kernel.shape[-1]) // geometry.groups, accumulator(x)
    source = (x if copies == 1 else jnp.repeat(x, copies, -1)).astype(wide)
    return _by_channel(source, kernel.astype(wide), geometry).astype(x.dtype)


def _weighted_taps(x: Array, kernel: Array, geometry: Geometry) -> Array:
    window = [*map(int, kernel.shape[:-2])]
    weights = jnp.unstack(kernel.reshape(math.prod(window), kernel.shape[-1]))
    return functools.reduce(jnp.add, map(jnp.multiply, _taps(x, window, geometry), weights))


_by_channel = jax.custom_jvp(_weighted_taps, nondiff_argnums=(2,))


@_by_channel.defjvp
def _by_channel_jvp(geometry: Geometry, primals: Any, tangents: Any) -> tuple[Array, Array]:
    """Transposing the taps would pad each of them. Transposing this gives taps again."""
    (x, kernel), (dx, dkernel) = primals, tangents
    result, rank = _by_channel(x, kernel, geometry), kernel.ndim - 2
    spans = spans_of(kernel.shape[:-2], geometry.dilation)
    axes = zip(x.shape[1:], result.shape[1:], spans, geometry.stride, geometry.padding)
    edges = [
        (span - 1 - low, size + low - (count - 1) * step - 1, step - 1)
        for size, count, span, step, (low, _) in axes
    ]

    def adjoint(dy: Array) -> Array:
        spread = lax.pad(dy, jnp.zeros((), dy.dtype), [(0, 0, 0), *edges, (0, 0, 0)])
        dense = geometry._replace(stride=[1] * rank, padding=[(0, 0)] * rank)
        return _weighted_taps(spread, jnp.flip(kernel, range(rank)), dense)

    (by_input,) = jax.linear_transpose(adjoint, result)(dx)
    return result, by_input + _weighted_taps(x, dkernel, geometry)


def _by_planes(x: Array, kernel: Array, geometry: Geometry) -> Array:
    """Correlate a volume as a batch of images, whose channels hold the neighbouring planes."""
    stride, padding, dilation, _ = geometry
    depthways = Geometry((stride[0], 1, 1), (padding[0], (0, 0), (0, 0)), (dilation[0], 1, 1), 1)
    depth, height, width, taken, made = kernel.shape
    planes = jnp.concatenate([*_taps(x, (int(depth), 1, 1), depthways)], -1)
    images = on_cpu(
        planes.reshape(math.prod(planes.shape[:2]), *planes.shape[2:]),
        jnp.moveaxis(kernel, 0, 2).reshape(height, width, depth * taken, made),
        Geometry(stride[1:], padding[1:], dilation[1:], 1),
    )
    return images.reshape(*planes.shape[:2], *images.shape[1:])


def transposed(x: Array, kernel: Array, geometry: Geometry, is_on_cpu: bool) -> Array:
    """Add a copy of the kernel at every stride. The geometry's padding is cut off the result."""
    rank, spans = kernel.ndim - 2, spans_of(kernel.shape[:-2], geometry.dilation)
    widths = [(n - 1 - low, n - 1 - high) for n, (low, high) in zip(spans, geometry.padding)]
    kernel, adjoint = jnp.flip(kernel, range(rank)), geometry._replace(stride=[1] * rank)
    if not is_on_cpu:
        return native(x, kernel, adjoint._replace(padding=widths), geometry.stride)
    # Along an axis of length one any step will do, and the kernel's own leaves a single tap.
    steps = [span if n == 1 else step for n, step, span in zip(x.shape[1:], geometry.stride, spans)]
    if max(steps) == 1:
        return on_cpu(x, kernel, adjoint._replace(padding=widths))

    def correlate(x: Array, kernel: Array, padding: Any) -> Array:
        return on_cpu(x, kernel, adjoint._replace(padding=padding, dilation=[1] * rank))

    gaps = [(0, 0, gap - 1) for gap in (*geometry.dilation, 1, 1)]
    kernel = lax.pad(kernel, jnp.zeros((), x.dtype), gaps)
    return by_phases(x, kernel, steps, widths, geometry.groups, correlate)

"""Convolutions of one group whose input is not spread, as products or as XLA's own of rank 2.

XLA's CPU backend has two kernels for those. From JAX 0.12 it prefers its library's, which is fast
on only some shapes, so arrays are extended with zeros to suit it.
"""

import math
from collections.abc import Iterator

import jax.numpy as jnp
from jax import Array, lax

from jtorch._engine.convolution_forms import Axes, Axis
from jtorch._engine.platform.jax_compat import CONVOLVES_BY_LIBRARY, fence

# The largest window that is written out element by element.
UNROLLED_TAPS = 64
# The library refuses convolutions with no more channels than this.
_NARROW = 16


def correlate(x: Array, kernel: Array, axes: Axes) -> Array:
    """Correlate one group of images that are not spread."""
    if suits_patches(len(x), kernel.shape[-1], axes):
        return by_patches(x, kernel, axes)
    if len(axes) == 1:
        return correlate(x[:, None], kernel[None], (Axis(1, 1, 1), *axes))[:, 0]
    if len(axes) > 2 and axes[0].window <= UNROLLED_TAPS:
        kernel = jnp.moveaxis(kernel, 0, -4).reshape(*kernel.shape[1:-3], -1, *kernel.shape[-2:])
        images = correlate(_planes(x, axes), kernel, axes[1:])
        return images.reshape(len(x), -1, *images.shape[1:])
    if not CONVOLVES_BY_LIBRARY:
        return _native(x, kernel, axes)
    # The library refuses a result larger than the input.
    for dim, axis in enumerate(wider := _with_padding(axes), 1):
        if axis.count > axis.length:
            x = lax.optimization_barrier(_extended(x, dim, axis.count))
    wider = tuple(axis._replace(length=length) for axis, length in zip(wider, x.shape[1:]))
    return _native(x, kernel, wider)[:, *[slice(axis.count) for axis in axes]]


def kernel_gradient(x: Array, dy: Array, axes: Axes) -> Array:
    """Return the gradient of the kernel of `correlate`."""
    window, inputs, outputs = [axis.window for axis in axes], x.shape[-1], dy.shape[-1]
    if suits_patches(len(x), outputs, axes):
        weight = lax.dot_general(
            dy.reshape(-1, outputs), _patches(x, axes), (((0,), (0,)), ((), ()))
        )
        return jnp.moveaxis(weight.reshape(outputs, 1, inputs, *window), (0, 1, 2), (-1, -2, -3))
    if len(axes) > 2 and axes[0].window <= UNROLLED_TAPS:
        kernel = kernel_gradient(_planes(x, axes), dy.reshape(-1, *dy.shape[2:]), axes[1:])
        return jnp.moveaxis(kernel.reshape(*window[1:], -1, inputs, 1, outputs), -4, 0)
    if len(axes) == 2 and CONVOLVES_BY_LIBRARY:
        x, axes = _for_faster_kernel(x, axes, min(inputs, outputs))
    # The batch is what is summed over, and `dy` is the window.
    dy = jnp.moveaxis(_extended(dy, len(axes), axes[-1].count), 0, -3)
    swapped = [Axis(a.length, a.count, a.window, a.dilation, a.stride, 1, a.low) for a in axes]
    return jnp.moveaxis(_native(x.swapaxes(0, -1), dy, tuple(swapped)), 0, -3)


def _for_faster_kernel(x: Array, axes: Axes, channels: int) -> tuple[Array, Axes]:
    """Return axes for a kernel's gradient with a few more outputs, whose gradients are zeros."""
    first, last = axes
    # The library is slow at a window as large as an image. It refuses one wider than the input.
    more = last.length + 1 - last.count
    if 0 < more <= last.count // 8 and 2 * len(x) >= _NARROW < channels:
        height = -(-first.count * (last.length + 1) // last.length)
        if height > first.length:
            x, first = fence(_extended(x, 1, height)), first._replace(length=height)
        return x, (first, last._replace(count=last.count + more))
    return x, _with_padding(axes)


def _with_padding(axes: Axes) -> Axes:
    """Add an output if need be. Without any padding, the library copies all the patches at once."""
    *others, last = axes
    is_padded = any(axis.low > 0 or axis.high > 0 for axis in axes)
    return axes if is_padded or last.window == 1 else (*others, last._replace(count=last.count + 1))


def _native(x: Array, kernel: Array, axes: Axes) -> Array:
    # XLA would swap a kernel with a smaller input, and then run a naive loop.
    if count_taps(axes) > math.prod(axis.length for axis in axes) or any(a.low < 0 for a in axes):
        # The barrier keeps it from folding the padding back in.
        x, axes = lax.optimization_barrier(padded(x, axes)), unpadded(axes)
    *_, inputs, _, outputs = kernel.shape
    if len(axes) == 2 and x.dtype == "float32" and CONVOLVES_BY_LIBRARY:
        if max(inputs, outputs) <= _NARROW and (2 * inputs < _NARROW or 8 * kernel.size < x.size):
            kernel = lax.optimization_barrier(_extended(kernel, 4, _NARROW + 1))
        # For few outputs, the library is up to ten times slower at an odd number of inputs.
        if inputs % 2 and kernel.shape[-1] <= 2 * _NARROW:
            x, kernel = _extended(x, 4, inputs + 1), _extended(kernel, 2, inputs + 1)
    space = "XYZUVW"[: len(axes)]
    result = lax.conv_general_dilated(
        x[..., 0, :],
        kernel[..., 0, :],
        [axis.stride for axis in axes],
        [(axis.low, max(axis.high, 0)) for axis in axes],
        rhs_dilation=[axis.dilation for axis in axes],
        dimension_numbers=(f"N{space}C", f"{space}IO", f"N{space}C"),
    )
    return result[:, *[slice(axis.count) for axis in axes], None, :outputs]


def suits_patches(batch: int, outputs: int, axes: Axes) -> bool:
    """Return whether there is less to copy in the patches than in the kernel."""
    copied = math.prod(axis.window for axis in axes if axis.count > 1)
    pixels = batch * math.prod(axis.count for axis in axes)
    return copied == 1 or (copied <= UNROLLED_TAPS and pixels <= outputs)


def _patches(x: Array, axes: Axes) -> Array:
    """Return a row for each output, in a weight's own order. That spares the weight a copy."""
    x = padded(x, axes)
    for dim, axis in enumerate(axes, 1):
        if axis.count == 1:
            x = jnp.expand_dims(lax.slice_in_dim(x, 0, None, axis.dilation, dim), dim)
            x = jnp.moveaxis(x, dim + 1, -1)
        else:
            x = jnp.stack([*slices(x, dim, axis)], -1)
    return x.reshape(math.prod(x.shape[: len(axes) + 1]), -1)


def by_patches(x: Array, kernel: Array, axes: Axes) -> Array:
    """Correlate by one matrix product."""
    weight = jnp.moveaxis(kernel, (-1, -3), (0, 1)).reshape(kernel.shape[-1], -1)
    result = lax.dot_general(_patches(x, axes), weight, (((1,), (1,)), ((), ())))
    return result.reshape(len(x), *[axis.count for axis in axes], 1, -1)


def _planes(x: Array, axes: Axes) -> Array:
    """Return a volume as a batch of images, whose channels hold the neighbouring planes."""
    x = lax.optimization_barrier(padded(x, axes[:1]))
    planes = jnp.concatenate([*slices(x, 1, axes[0])], -1)
    return planes.reshape(-1, *planes.shape[2:])


def padded(x: Array, axes: Axes) -> Array:
    """Spread and pad the leading axes of images, or crop them, to what the windows reach."""
    edges = [(0, 0, 0), *[(axis.low, axis.high, axis.spacing - 1) for axis in axes]]
    return lax.pad(x, jnp.zeros((), x.dtype), edges + [(0, 0, 0)] * (x.ndim - len(edges)))


def unpadded(axes: Axes) -> Axes:
    """Return the axes that slide over what `padded` gives."""
    return tuple(axis._replace(length=axis.extent, spacing=1, low=0) for axis in axes)


def _extended(x: Array, dim: int, length: int) -> Array:
    return jnp.pad(x, [(0, (length - size) * (at == dim)) for at, size in enumerate(x.shape)])


def slices(x: Array, dim: int, axis: Axis) -> Iterator[Array]:
    """Yield, for each tap along one axis of padded images, the inputs that it meets."""
    for start in range(0, axis.span, axis.dilation):
        yield lax.slice_in_dim(x, start, start + axis.extent - axis.span + 1, axis.stride, dim)


def count_taps(axes: Axes) -> int:
    """Return the size of the window."""
    return math.prod(axis.window for axis in axes)

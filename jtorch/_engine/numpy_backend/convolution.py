"""Convolutions: matrix products with patches or, for depthwise ones, sums over the taps."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from jtorch._core.size import Shape
from jtorch._engine import convolution_forms as forms
from jtorch._engine.convolution_forms import Axes
from jtorch._engine.flat_jaxpr import Equation
from jtorch._engine.numpy_backend import image_blocks
from jtorch._engine.numpy_backend.rules import helper, invocation, is_narrow, rule, source

# The fewest pixels in an image for which it pays to multiply each image by itself.
_LEAST_IMAGE = 128
# The most elements of the lines that one product with shifts may have to copy.
_MOST_LINES = 1 << 19
# The most elements of a depthwise kernel that is repeated along a line.
_MOST_TILED = 1 << 21


def _work(equation: Equation) -> tuple[Any, Any]:
    (lhs, rhs), (result,) = equation.inputs, equation.outputs
    specs = equation.params["dimension_numbers"]
    depth, size = math.prod(rhs.shape[dim] for dim in specs[1][1:]), math.prod(result.shape)
    # XLA spares some copies of the images. For a kernel's gradient it has to transpose them.
    copied = 0 if forms.kernel_position(specs) == 2 else math.prod(lhs.shape) + size
    return copied, 2 * depth * size


@rule("conv_general_dilated", primitives=20, work=_work)
def _convolution(equation: Equation, lhs: str, rhs: str) -> str | None:
    (result,) = equation.outputs
    if any(0 in each.shape for each in (*equation.inputs, result)):
        return f"np.zeros{source((result.shape, result.dtype))}"
    if len(result.shape) == 2:
        return None
    params = forms.parameters(equation.params)
    return invocation(convolve, (lhs, rhs), result.shape, result.dtype, params)


@helper
def convolve(lhs: Any, rhs: Any, shape: Shape, dtype: Any, params: Any) -> Any:
    """Return the primitive's result. Images come out channels-last, and kernels row-major."""
    form = forms.form_of((lhs.shape, rhs.shape, shape), params)
    wide = np.float32 if is_narrow(np.dtype(dtype)) else dtype
    operands = lhs.astype(wide, copy=False), rhs.astype(wide, copy=False)
    result = form.compute(*operands, _correlate, _kernel_gradient)
    return result.astype(dtype, "C" if form.kernel_at == 2 else "K", copy=False)


def _correlate(x: Any, kernel: Any, axes: Axes) -> Any:
    *_, inputs, groups, outputs = kernel.shape
    result = np.empty((len(x), *[axis.count for axis in axes], groups, outputs), x.dtype)
    is_depthwise = inputs == outputs == 1
    x, out = _by_group(x, is_depthwise), _by_group(result, is_depthwise)
    if out.size * inputs >= 2 * x.size * outputs or any(axis.spacing > 1 for axis in axes):
        _scatter(x, forms.flipped(kernel, len(axes)), forms.adjoint(axes), out)
    elif is_depthwise:
        _weigh_taps(x, kernel, axes, out)
    else:
        _multiply_patches(x, kernel, axes, out)
    return result


def _kernel_gradient(x: Any, dy: Any, axes: Axes) -> Any:
    (groups, inputs), outputs = x.shape[-2:], dy.shape[-1]
    is_depthwise, window = inputs == outputs == 1, [axis.window for axis in axes]
    x, dy = _by_group(x, is_depthwise), _by_group(dy, is_depthwise)
    if is_depthwise:
        return _tap_products(x, dy, axes).reshape(*window, 1, groups, 1)
    shifts = _can_shift(x, axes)
    total: Any = None
    for block, patches in image_blocks.patches(x, axes, shifts):
        rows = _rows(dy[:, *block]).reshape(*patches.shape[1:-1], outputs)
        # A large kernel is made with its outputs first, as weights lie.
        for part in np.moveaxis(patches.mT @ rows if shifts else (rows.mT @ patches).mT, 2, 0):
            total = part if total is None else np.add(total, part, out=total)
    return np.moveaxis(total, 1, 2).reshape(*window, inputs, groups, outputs)


def _by_group(images: Any, is_depthwise: bool) -> Any:
    """Put the groups first or, if each has one channel, treat them as the channels of one."""
    *middle, groups, channels = range(images.ndim)
    first, last = (channels, groups) if is_depthwise else (groups, channels)
    return images.transpose(first, *middle, last)


def _rows(images: Any) -> Any:
    """Return images as `(groups, pixels, channels)`, in a layout that BLAS takes."""
    rows = images.reshape(len(images), -1, images.shape[-1])
    return rows if rows.itemsize in rows.strides[1:] and min(rows.strides[1:]) > 0 else rows.copy()


def _can_shift(x: Any, axes: Axes) -> bool:
    """Return whether the taps along the first axis are better shifted than copied."""
    first, *others = axes
    line = math.prod([axis.count for axis in others])
    copied = len(x) * x.shape[-1] * line * math.prod([axis.window for axis in others])
    is_large = first.count * line >= _LEAST_IMAGE and first.window > 1 == first.stride
    return is_large and (not others or 5 * first.span * copied <= _MOST_LINES)


def _multiply_patches(x: Any, kernel: Any, axes: Axes, out: Any) -> None:
    *window, inputs, groups, outputs = kernel.shape
    # Each shift costs a sum of the outputs.
    shifts = _can_shift(x, axes) and 2 * inputs * math.prod(window[1:]) >= outputs
    taps, rank = window[0] if shifts else 1, len(axes)
    if shifts or abs(kernel.strides[-1]) <= abs(kernel.strides[-3]):
        matrices = kernel.transpose(rank + 1, *range(rank + 1), -1).copy()
    else:  # A large kernel is read nearly in order.
        matrices = kernel.transpose(rank + 1, -1, *range(rank + 1)).reshape(groups, outputs, -1).mT
    matrices = matrices.reshape(groups, taps, 1, -1, outputs).swapaxes(0, 1)
    for block, patches in image_blocks.patches(x, axes, shifts):
        part = out[:, *block].reshape(*patches.shape[1:-1], outputs)
        total = np.matmul(patches[0], matrices[0], out=part if groups == 1 else None)
        for tap in range(1, taps):
            total += patches[tap] @ matrices[tap]
        if groups > 1:
            image_blocks.copy(part, total)


def _scatter(x: Any, kernel: Any, axes: Axes, out: Any) -> None:
    """Add each pixel's product with the kernel to its window of `out`. `axes` slide over that."""
    (groups, batch, *counts, inputs), outputs, last = x.shape, out.shape[-1], axes[-1]
    # Taps along the last axis whose targets cannot overlap make one product, and one long sum.
    run = last.window if last.count == 1 else max(last.stride // last.dilation, 1)
    leads = itertools.product(*[range(axis.window) for axis in axes[:-1]])
    taps = [(*lead, slice(at, at + run)) for lead in leads for at in range(0, last.window, run)]
    if is_depthwise := kernel.shape[-1] == kernel.shape[-3] == 1:
        factors = [kernel[*tap, 0, :, 0].copy() for tap in taps]
    else:
        factors = [kernel[tap].transpose(2, 1, 0, 3).copy() for tap in taps]
        factors = [factor.reshape(groups, inputs, -1) for factor in factors]
    pixels = image_blocks.pixels_per_block(groups * (inputs + 2 * run * outputs))
    blocks, (parts, places) = image_blocks.blocks(counts, pixels), image_blocks.placement(axes)
    if any(axis.low < 0 or axis.high < 0 or axis.spacing > 1 for axis in axes):
        out[...] = 0
    extents = [axis.extent for axis in axes]
    for cut in image_blocks.cuts(batch, pixels // math.prod(counts)):
        padded = np.zeros((groups, cut.stop - cut.start, *extents, outputs), x.dtype)
        windows = image_blocks.windows(padded, axes)
        for block in blocks:
            rows = x[:, cut, *block, None] if is_depthwise else _rows(x[:, cut, *block])
            for tap, factor in zip(taps, factors):
                target = windows[:, :, *block, *tap]
                target += rows * factor if is_depthwise else (rows @ factor).reshape(target.shape)
        image_blocks.copy(out[:, cut, *parts], padded[:, :, *places])


def _joins_pixels(x: Any, axes: Axes) -> bool:
    """Return whether a line of pixels is taken as one row, which needs a kernel as wide."""
    kernel = math.prod([axis.window for axis in axes]) * axes[-1].count * x.shape[-1]
    return axes[-1].stride == 1 and bool(kernel <= _MOST_TILED)


def _depthwise_windows(x: Any, axes: Axes) -> Iterator[tuple[slice, Any]]:
    """Yield the windows of a few samples as `(*lines, *window, row)`, a row being contiguous."""

    def view(padded: Any) -> Any:
        windows = image_blocks.windows(padded, axes)
        if not _joins_pixels(x, axes):
            return windows
        windows = np.moveaxis(windows, len(axes) + 1, -2)
        return windows.reshape(*windows.shape[:-2], -1)

    samples = image_blocks.BLOCK_ELEMENTS // x[:, 0].size
    return ((cut, seen[0]) for cut, seen in image_blocks.padded_views(x, axes, samples, view))


def _subscripts(x: Any, axes: Axes) -> tuple[str, str]:
    """Return the letters for the lines and the taps of such windows."""
    return "nopqrstu"[: len(axes) + (not _joins_pixels(x, axes))], "abcdefg"[: len(axes)]


def _weigh_taps(x: Any, kernel: Any, axes: Axes, out: Any) -> None:
    """Fill `out` with a depthwise correlation."""
    lines, taps = _subscripts(x, axes)
    weights = np.tile(kernel[..., 0, :, 0].copy(), axes[-1].count if _joins_pixels(x, axes) else 1)
    for cut, windows in _depthwise_windows(x, axes):
        part = out[0, cut].reshape(*windows.shape[: len(lines)], -1)
        np.einsum(f"{lines}{taps}x,{taps}x->{lines}x", windows, weights, out=part)


def _tap_products(x: Any, dy: Any, axes: Axes) -> Any:
    """Return the gradient of a depthwise kernel, as `(*window, channels)`."""
    lines, taps = _subscripts(x, axes)
    total: Any = 0
    for cut, windows in _depthwise_windows(x, axes):
        part = np.ascontiguousarray(dy[0, cut]).reshape(*windows.shape[: len(lines)], -1)
        total += np.einsum(f"{lines}{taps}x,{lines}x->{taps}x", windows, part)
    return total.reshape(*total.shape[:-1], -1, x.shape[-1]).sum(-2, x.dtype)

"""Reduces any `conv_general_dilated` to one of two problems, for which backends have algorithms.

A convolution relates two batches of images, `(batch, *space, groups, channels)`, and a kernel,
`(*window, inputs, groups, outputs)`. The primitive also stands for its own gradients, so the kernel
may be either operand or the result. The arrays here may be NumPy's or JAX's.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from jtorch._core.size import Shape


class Axis(NamedTuple):
    """Along one axis, output `m` takes input `i` by tap `k` of the kernel where

    `stride * m + dilation * k == spacing * i + low`.
    """

    length: int  # Of the input.
    window: int
    count: int  # type: ignore[assignment]  # Of outputs.
    stride: int = 1
    dilation: int = 1
    spacing: int = 1
    low: int = 0

    @property
    def span(self) -> int:
        """How far one window reaches."""
        return (self.window - 1) * self.dilation + 1

    @property
    def extent(self) -> int:
        """How far all the windows reach."""
        return (self.count - 1) * self.stride + self.span

    @property
    def high(self) -> int:
        """The padding after the input, which is negative if some of that is never read."""
        return self.extent - self.low - (self.length - 1) * self.spacing - 1

    def useful_taps(self) -> range:
        """Return the taps without those at either end that meet only padding. One always stays."""
        first = max(-(((self.count - 1) * self.stride - self.low) // self.dilation), 0)
        last = min(((self.length - 1) * self.spacing + self.low) // self.dilation, self.window - 1)
        return range(first, last + 1) or range(1)


Axes = tuple[Axis, ...]
# Takes the input, then the kernel or the output's gradient, then the axes.
Algorithm = Callable[[Any, Any, Axes], Any]


# For each place of the kernel, the arrays whose two other axes the primitive lists in reverse.
_TRANSPOSED = (0, 2), (1,), (0, 1)


class _Layout(NamedTuple):
    """How an array of the primitive's maps to images or a kernel."""

    split: Shape  # Its shape, once the groups have an axis of their own.
    order: Shape

    def enter(self, array: Any) -> Any:
        return array.reshape(self.split).transpose(self.order)

    def leave(self, array: Any, shape: Shape) -> Any:
        return array.transpose(np.argsort(self.order).tolist()).reshape(shape)


class Form(NamedTuple):
    """One use of the primitive."""

    kernel_at: int  # 0 or 1 for an operand, and 2 for the result.
    layouts: Sequence[_Layout]
    axes: Axes
    # The taps that `axes` leave out, before and after the others.
    trimmed: Sequence[tuple[int, int]]
    shape: Shape

    def compute(self, lhs: Any, rhs: Any, correlate: Algorithm, kernel_gradient: Algorithm) -> Any:
        """Return the primitive's result by a backend's two algorithms."""
        x, other = self.layouts[0].enter(lhs), self.layouts[1].enter(rhs)
        if self.kernel_at == 2:
            result = _by_lighter_windows(kernel_gradient, x, other, self.axes)
            if any(map(any, self.trimmed)):
                result = result.__array_namespace__().pad(result, [*self.trimmed, *[(0, 0)] * 3])
            return self.layouts[2].leave(result, self.shape)
        x, kernel = (x, other) if self.kernel_at else (other, x)
        taps = [slice(at, at + axis.window) for (at, _), axis in zip(self.trimmed, self.axes)]
        result = correlate(x, kernel[*taps], self.axes)
        result = result if self.kernel_at else flipped(result, len(self.axes), 1)
        return self.layouts[2].leave(result, self.shape)


def parameters(params: dict[str, Any]) -> tuple[Any, ...]:
    """Return what `form_of` needs of an equation's parameters."""
    names = "dimension_numbers", "window_strides", "rhs_dilation", "lhs_dilation", "padding"
    return *map(params.get, names), params["feature_group_count"], params["batch_group_count"]


def kernel_position(specs: Sequence[Shape]) -> int:
    """Return which array is the kernel, from the dimension numbers. The images are laid out alike.

    Any choice would give the right result, but slowly.
    """
    lhs, rhs, out = (spec[2:] for spec in specs)
    return 2 if lhs == rhs != out else 0 if rhs == out != lhs else 1


@functools.lru_cache(1024)
def form_of(shapes: tuple[Shape, Shape, Shape], params: tuple[Any, ...]) -> Form:
    """Return the form for the shapes of the operands and the result, none of which is empty."""
    specs, strides, dilations, spacings, padding, feature_groups, batch_groups = params
    kernel_at, (lhs, rhs, out) = kernel_position(specs), (spec[2:] for spec in specs)
    axes, trimmed = [], []
    for dims, t, d, a, (low, _) in zip(zip(lhs, rhs, out), strides, dilations, spacings, padding):
        i, k, m = (shape[dim] for shape, dim in zip(shapes, dims))
        if kernel_at == 0:  # The operands trade places, which flips the result.
            axis = Axis(k, i, m, t, a, d, t * (m - 1) - low)
        else:
            axis = Axis(i, k, m, t, d, a, low) if kernel_at == 1 else Axis(i, m, k, d, t, a, low)
        taps = axis.useful_taps()
        trimmed.append((taps.start, axis.window - taps.stop))
        axes.append(_simplest(axis, taps))
    layouts = [
        _layout(shapes[at], specs[at], at, kernel_at, feature_groups, batch_groups)
        for at in range(3)
    ]
    return Form(kernel_at, layouts, tuple(axes), trimmed, shapes[2])


def _layout(shape: Shape, spec: Shape, at: int, kernel_at: int, *counts: int) -> _Layout:
    """Return the layout of the array `at`, given the counts of feature and batch groups."""
    groups, grouped = math.prod(counts), spec[(counts[1] == 1, 0, 1)[at]]
    split = (*shape[:grouped], groups, shape[grouped] // groups, *shape[grouped + 1 :])
    first, second, *space = (dim + (dim >= grouped) for dim in spec)
    if at in _TRANSPOSED[kernel_at]:
        first, second = second, first
    order = (*space, first) if at == kernel_at else (first, *space)
    return _Layout(split, (*order, grouped, second))


def _simplest(axis: Axis, taps: range) -> Axis:
    """Keep only some taps, and make 1 of each step that is never taken."""
    sizes = axis.count, len(taps), axis.length
    stride, dilation, spacing = (step if n > 1 else 1 for step, n in zip(axis[3:6], sizes))
    low = axis.low - axis.dilation * taps.start
    return Axis(axis.length, len(taps), axis.count, stride, dilation, spacing, low)


def flipped(array: Any, rank: int, first: int = 0) -> Any:
    """Return an array with `rank` axes reversed, from `first` on."""
    return array.__array_namespace__().flip(array, tuple(range(first, first + rank)))


def adjoint(axes: Axes) -> Axes:
    """Return the axes on which inputs and outputs trade places, and the kernel is flipped."""
    return tuple(
        Axis(a.count, a.window, a.length, a.spacing, a.dilation, a.stride, a.span - 1 - a.low)
        for a in axes
    )


def _by_lighter_windows(kernel_gradient: Algorithm, x: Any, dy: Any, axes: Axes) -> Any:
    """Return a kernel's gradient. The windows slide over `dy` if `x` is spread or much larger."""
    is_spread = any(axis.spacing > 1 for axis in axes)
    if any(axis.stride > 1 for axis in axes) or not (is_spread or 2 * x.size > 3 * dy.size):
        return kernel_gradient(x, dy, axes)
    return flipped(kernel_gradient(dy, x, adjoint(axes)), len(axes)).swapaxes(-1, -3)

"""Convolutions in the forms that XLA's CPU backend runs quickly.

It has fast kernels only for dense ones of rank 2 that neither spread nor enlarge their input. The
others take up to 300 times longer. Arrays are laid out as in `convolution_forms`.
"""

import functools
import itertools
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtorch._core.size import Shape
from jtorch._engine import convolution_forms as forms
from jtorch._engine.convolution_forms import Axes, Axis
from jtorch._engine.flat_jaxpr import Equation
from jtorch._engine.numpy_backend.rules import is_narrow
from jtorch._engine.platform.jax_compat import fence
from jtorch._engine.xla_backend.passes import dense_convolutions as dense
from jtorch._engine.xla_backend.passes.dense_convolutions import (
    UNROLLED_TAPS,
    padded,
    slices,
    unpadded,
)
from jtorch._engine.xla_backend.passes.editing import Lowering, lowers

# The most channels in a group for which a sum over the taps beats a loop over the groups.
_FEW_INPUTS = 4


@lowers("conv_general_dilated")
def lower(equation: Equation) -> Lowering | None:
    """Lower a convolution, or a gradient of one, to products and dense convolutions."""
    shapes = tuple(each.shape for each in (*equation.inputs, *equation.outputs))
    sizes = [*itertools.chain(*shapes)]
    if len(shapes[0]) == 2 or not all(isinstance(size, int) and size for size in sizes):
        return None
    return _lowering(shapes, forms.parameters(equation.params), equation.outputs[0].dtype)


@functools.lru_cache(256)
def _lowering(shapes: tuple[Shape, Shape, Shape], params: Any, dtype: Any) -> Lowering:
    form = forms.form_of(shapes, params)
    outputs, inputs, *_ = params[0][1]
    correlate = functools.partial(_correlate, inputs_lead=inputs < outputs)
    wide = "float32" if is_narrow(dtype) else dtype

    @jax.jit  # Like layers are then traced once.
    def convolution(lhs: Array, rhs: Array) -> Array:
        result = form.compute(lhs.astype(wide), rhs.astype(wide), correlate, _kernel_gradient)
        return result.astype(dtype)

    return convolution


def _correlate(x: Array, kernel: Array, axes: Axes, inputs_lead: bool = False) -> Array:
    """Pick an algorithm. `inputs_lead` tells how the kernel lies in memory."""
    *_, inputs, groups, outputs = kernel.shape
    depth, adjoint = inputs * dense.count_taps(axes), forms.adjoint(axes)
    if groups == 1 < depth and inputs_lead and dense.suits_patches(len(x), inputs, adjoint):
        kernel = forms.flipped(kernel, len(axes)).swapaxes(-1, -3)
        result = jax.ShapeDtypeStruct((len(x), *[a.count for a in axes], 1, outputs), x.dtype)
        (spread,) = jax.linear_transpose(lambda y: dense.by_patches(y, kernel, adjoint), result)(x)
        return fence(spread)
    if any(axis.spacing > 1 for axis in axes):
        return _by_phases(x, kernel, axes)
    if depth == 1 or (groups > 1 and inputs <= _FEW_INPUTS and depth <= UNROLLED_TAPS):
        return _unrolled(x, kernel, axes)
    return _by_groups(dense.correlate, x, kernel, axes)


def _kernel_gradient(x: Array, dy: Array, axes: Axes) -> Array:
    (groups, inputs), outputs = x.shape[-2:], dy.shape[-1]
    if any(axis.spacing > 1 for axis in axes):
        x, axes = fence(padded(x, axes)), unpadded(axes)
    if inputs == 1 < groups:
        return _depthwise_gradient(x, dy, axes)
    # Narrow groups are joined, which is faster although the products across them are thrown away.
    joined = next(n for n in range(groups, 0, -1) if groups % n == 0 and (n - 1) * outputs < 32)
    x, dy = (each.reshape(*each.shape[:-2], groups // joined, -1) for each in (x, dy))
    whole = _by_groups(dense.kernel_gradient, x, dy, axes)
    if joined == 1:
        return whole
    window = whole.shape[:-3]
    blocks = jnp.diagonal(whole.reshape(*window, joined, inputs, -1, joined, outputs), 0, -5, -2)
    return blocks.swapaxes(-1, -2).reshape(*window, inputs, groups, outputs)


def _by_groups(algorithm: forms.Algorithm, x: Array, other: Array, axes: Axes) -> Array:
    """Loop over the groups, so that the program is no longer for many than for one."""
    if x.shape[-2] == 1:
        return algorithm(x, other, axes)
    operands = [jnp.moveaxis(each, -2, 0)[..., None, :] for each in (x, other)]
    results = lax.map(lambda pair: algorithm(pair[0], pair[1], axes), operands)
    return jnp.moveaxis(results[..., 0, :], 0, -2)


def _by_phases(x: Array, kernel: Array, axes: Axes) -> Array:
    """Correlate spread images without the products by the zeros between their elements.

    Each position of the result modulo the spacing gets channels of its own.
    """
    if any(axis.spacing > 1 < axis.stride * axis.dilation for axis in axes):
        return _correlate(fence(padded(x, axes)), kernel, unpadded(axes))
    coarse, shifts, edges = zip(*map(_cheapest_phases, axes))
    rank, steps, (inputs, groups, outputs) = len(axes), [a.spacing for a in axes], kernel.shape[-3:]
    kernel = jnp.pad(kernel, [*edges, *[(0, 0)] * 3])
    kernel = kernel.reshape(*itertools.chain(*zip([a.window for a in coarse], steps)), -1, outputs)
    phases = range(1, 2 * rank, 2)
    kernel = jnp.flip(kernel, phases).transpose(*range(0, 2 * rank + 1, 2), *phases, -1)
    result = _correlate(x, kernel.reshape(*kernel.shape[:rank], inputs, groups, -1), coarse)
    woven = [dim for first in range(1, rank + 1) for dim in (first, first + rank + 1)]
    result = result.reshape(*result.shape[:-1], *steps, outputs).transpose(0, *woven, rank + 1, -1)
    result = result.reshape(len(x), *[a.count * n for a, n in zip(coarse, steps)], groups, outputs)
    return result[:, *[slice(shift, shift + axis.count) for shift, axis in zip(shifts, axes)]]


def _cheapest_phases(axis: Axis) -> tuple[Axis, int, tuple[int, int]]:
    """Return an axis over the unspread input, how early its result starts, and a kernel's edges."""
    if (step := axis.spacing) == 1:
        return axis, 0, (0, 0)
    choices = []
    for shift in range(step):
        # The result at `step * q + r - shift` sums x[q + t] * kernel[step * t - r + low] over t.
        low = axis.low + shift
        first, last = -(low // step), (axis.window - 2 + step - low) // step
        taps, before = last - first + 1, step - 1 - step * first - low
        coarse = Axis(axis.length, taps, -(-(axis.count + shift) // step), low=-first)
        choices.append((coarse, shift, (before, taps * step - before - axis.window)))
    return min(choices, key=lambda choice: choice[0].window * choice[0].count)


def _unrolled(x: Array, kernel: Array, axes: Axes) -> Array:
    """Add up one product for each tap and input. The groups go innermost, where the vectors are."""
    taps = [fence(padded(x, axes).swapaxes(-1, -2))]
    for dim, axis in enumerate((*axes, Axis(x.shape[-1], x.shape[-1], 1)), 1):
        taps = [part for each in taps for part in slices(each, dim, axis)]
    weights = jnp.unstack(fence(kernel.reshape(len(taps), *kernel.shape[-2:]).swapaxes(-1, -2)))
    return fence(functools.reduce(jnp.add, map(jnp.multiply, taps, weights))).swapaxes(-1, -2)


def _depthwise_gradient(x: Array, dy: Array, axes: Axes) -> Array:
    """Loop over the taps. Unrolled, each would be a fusion of its own to compile."""
    x, dy = fence(padded(x, axes).swapaxes(-1, -2)), dy.swapaxes(-1, -2)
    window = [axis.window for axis in axes]
    sizes = len(x), *[axis.extent - axis.span + 1 for axis in axes], *x.shape[-2:]

    def column_sums(tap: Array) -> Array:
        starts: list[Array] = []
        for axis in reversed(axes):
            size = jnp.int32(axis.window)
            starts, tap = [lax.rem(tap, size) * axis.dilation, *starts], lax.div(tap, size)
        zero = jnp.int32(0)
        met = lax.dynamic_slice(x, (zero, *starts, zero, zero), sizes, allow_negative_indices=False)
        return (lax.slice(met, [0] * x.ndim, sizes, (1, *[a.stride for a in axes], 1, 1)) * dy).sum(
            1, x.dtype
        )

    sums = lax.map(column_sums, lax.iota("int32", dense.count_taps(axes)))
    sums = sums.reshape(*window, 1, -1, *dy.shape[-2:]).sum(-3, x.dtype)
    return sums.swapaxes(-1, -2)

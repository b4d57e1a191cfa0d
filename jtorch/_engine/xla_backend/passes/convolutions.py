"""Convolutions over a dilated input, without the multiplications by the zeros between elements."""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtorch._engine.flat_jaxpr import Equation
from jtorch._engine.xla_backend.passes.editing import Lowering, lowers

Padding = Sequence[tuple[Any, Any]]


@lowers("conv_general_dilated")
def split_into_phases(equation: Equation) -> Lowering | None:
    """Lower a plain transposed convolution, or a strided one's gradient, to a dense one."""
    params = equation.params
    others = (*params["window_strides"], *params["rhs_dilation"])
    groups = params["feature_group_count"] * params["batch_group_count"]
    is_dilated = max(params["lhs_dilation"], default=1) > 1 and max(others) == groups == 1
    is_empty = any(0 in each.shape for each in (*equation.inputs, *equation.outputs))
    return functools.partial(_dilated, params=params) if is_dilated and not is_empty else None


def _dilated(x: Array, kernel: Array, params: dict[str, Any]) -> Array:
    (batch, features, *space), (outputs, inputs, *window), order = params["dimension_numbers"]
    names = "XYZUVW"[: len(space)]

    def correlate(x: Array, kernel: Array, padding: Padding) -> Array:
        return lax.conv_general_dilated(
            x,
            kernel,
            (1,) * len(names),
            padding,
            dimension_numbers=(f"N{names}C", f"{names}IO", f"N{names}C"),
            precision=params["precision"],
            preferred_element_type=params["preferred_element_type"],
        )

    x, kernel = x.transpose(batch, *space, features), kernel.transpose(*window, inputs, outputs)
    result = by_phases(x, kernel, params["lhs_dilation"], params["padding"], 1, correlate)
    return result.transpose(np.argsort([order[0], *order[2:], order[1]]))


def by_phases(
    x: Array,
    kernel: Array,
    steps: Sequence[int],
    padding: Padding,
    groups: int,
    correlate: Callable[[Array, Array, Padding], Array],
) -> Array:
    """Correlate a channels-last array whose elements stand `steps` apart, and are then padded.

    Each position of the result modulo the steps gets channels of its own in one dense convolution.
    """
    *window, depth, width = kernel.shape
    lengths, edges, dense_padding, taps = [], [], [], []
    for size, span, step, (low, high) in zip(x.shape[1:], map(int, window), steps, padding):
        lengths.append((size - 1) * step + low + high - span + 2)
        # The result at `step * q + r` is the sum over t of x[q + t] * kernel[step * t - r + low].
        first, last = -(low // step), (span - 2 + step - low) // step
        before = step - 1 - step * first - low
        taps.append(last - first + 1)
        edges.append((before, taps[-1] * step - before - span))
        dense_padding.append((-first, (low + high - span + 1) // step + last))
    rank, share = len(steps), width // groups
    kernel = jnp.pad(kernel, [*edges, (0, 0), (0, 0)])
    kernel = kernel.reshape(*itertools.chain(*zip(taps, steps)), depth, groups, share)
    phases = range(1, 2 * rank, 2)
    kernel = jnp.flip(kernel, phases).transpose(*range(0, 2 * rank + 1, 2), -2, *phases, -1)
    result = correlate(x, kernel.reshape(*taps, depth, math.prod(steps) * width), dense_padding)
    batch, *counts, _ = result.shape
    woven = [axis for dim in range(1, rank + 1) for axis in (dim, dim + rank + 1)]
    result = result.reshape(batch, *counts, groups, *steps, share).transpose(
        0, *woven, rank + 1, -1
    )
    result = result.reshape(batch, *map(operator.mul, counts, steps), width)
    return lax.slice(result, (0,) * result.ndim, (batch, *lengths, width))

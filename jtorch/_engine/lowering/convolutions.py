"""Convolutions over a dilated input, without the multiplications by the zeros between elements."""

import math
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax


def is_spread_out(params: dict[str, Any]) -> bool:
    """Return whether this is a plain transposed convolution, or a strided one's gradient."""
    others = (*params["window_strides"], *params["rhs_dilation"])
    groups = params["feature_group_count"] * params["batch_group_count"]
    return max(params["lhs_dilation"], default=1) > 1 and max(others) == groups == 1


def by_phases(x: Array, kernel: Array, shape: tuple[int, ...], params: dict[str, Any]) -> Array:
    """Compute each phase of the result's grid as more channels of a dense convolution."""
    (batch, features, *space), (outputs, inputs, *window), order = params["dimension_numbers"]
    x, kernel = x.transpose(batch, *space, features), kernel.transpose(*window, inputs, outputs)
    rank, steps = len(space), params["lhs_dilation"]
    lengths = [shape[dim] for dim in order[2:]]
    counts = [-(-length // step) for length, step in zip(lengths, steps)]
    edges, padding, taps = [], [], []
    for dim, (step, (low, _)) in enumerate(zip(steps, params["padding"])):
        # The result at `step * q + r` is the sum over t of x[q + t] * kernel[step * t - r + low].
        first, last = -(low // step), (kernel.shape[dim] - 2 + step - low) // step
        before = step - 1 - step * first - low
        taps.append(last - first + 1)
        edges.append((before, taps[-1] * step - before - kernel.shape[dim]))
        padding.append((-first, counts[dim] + last - x.shape[1 + dim]))
    depth, width = kernel.shape[-2:]
    kernel = jnp.pad(kernel, [*edges, (0, 0), (0, 0)])
    kernel = kernel.reshape(*np.ravel([*zip(taps, steps)]), depth, width)
    phases = range(1, 2 * rank, 2)
    kernel = jnp.flip(kernel, phases).transpose(*range(0, 2 * rank + 1, 2), *phases, -1)
    names = "XYZUVW"[:rank]
    result = lax.conv_general_dilated(
        x,
        kernel.reshape(*taps, depth, math.prod(steps) * width),
        (1,) * rank,
        padding,
        dimension_numbers=(f"N{names}C", f"{names}IO", f"N{names}C"),
        precision=params["precision"],
        preferred_element_type=params["preferred_element_type"],
    ).reshape(len(x), *counts, *steps, width)
    woven = np.ravel([(1 + dim, 1 + rank + dim) for dim in range(rank)])
    result = result.transpose(0, *woven, -1).reshape(len(x), *np.multiply(counts, steps), width)
    result = result[:, *map(slice, lengths)]
    return result.transpose(np.argsort([order[0], *order[2:], order[1]]))

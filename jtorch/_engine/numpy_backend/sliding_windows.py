"""Primitives that slide a window over an array."""

import itertools
import math
from typing import Any

import numpy as np

from jtorch._engine.flat_jaxpr import Equation
from jtorch._engine.numpy_backend.rules import helper, invocation, is_narrow, rule
from jtorch._engine.numpy_backend.shaping import pad

_UFUNCS = {
    "reduce_window_sum": "add",
    "reduce_window_max": "maximum",
    "reduce_window_min": "minimum",
}
# Up to this size, one pass for each place in the window beats a reduction over short rows.
_SMALL_WINDOW = 64


def patches(x: Any, window: Any, strides: Any, dilation: Any) -> Any:
    """Return a view indexed first by the window's position, then by the place within it."""
    counts = [
        max((size - (width - 1) * gap - 1) // stride + 1, 0)
        for size, width, stride, gap in zip(x.shape, window, strides, dilation)
    ]
    steps = [
        step * times for factors in (strides, dilation) for step, times in zip(x.strides, factors)
    ]
    return np.lib.stride_tricks.as_strided(x, (*counts, *window), steps)


def identity(name: str, dtype: np.dtype) -> Any:
    """Return the identity element of `add`, `maximum` or `minimum`."""
    if name == "add":
        return 0
    if dtype.kind in "iu":
        return np.iinfo(dtype).min if name == "maximum" else np.iinfo(dtype).max
    return name == "minimum" if dtype.kind == "b" else np.inf * (1 if name == "minimum" else -1)


@rule(*_UFUNCS, weight=2)
def _reduce_window(equation: Equation, x: str) -> str:
    names = ("window_dimensions", "window_strides", "padding", "base_dilation", "window_dilation")
    return invocation(pool, (x,), _UFUNCS[equation.name], *map(equation.params.get, names))


@helper
def pool(
    x: Any, name: str, window: Any, strides: Any, padding: Any, spacing: Any, dilation: Any
) -> Any:
    edges = [(*pair, gap - 1) for pair, gap in zip(padding, spacing)]
    view = patches(pad(x, identity(name, x.dtype), edges), window, strides, dilation)
    combine, wide = getattr(np, name), np.float32 if is_narrow(x.dtype) else x.dtype
    if math.prod(window) > _SMALL_WINDOW:
        return combine.reduce(view, tuple(range(x.ndim, view.ndim)), wide).astype(x.dtype)
    first, *others = (view[..., *place] for place in itertools.product(*map(range, window)))
    result = first.astype(wide)
    for other in others:
        combine(result, other, out=result)
    return result.astype(x.dtype, copy=False)


@rule("select_and_scatter_add", weight=0)
def _select_and_scatter_add(equation: Equation, grad: str, x: str) -> str:
    name = "maximum" if equation.params["select_prim"].name == "ge" else "minimum"
    params = map(equation.params.get, ("window_dimensions", "window_strides", "padding"))
    return invocation(unpool, (grad, x), name, *params)


@helper
def unpool(grad: Any, x: Any, name: str, window: Any, strides: Any, padding: Any) -> Any:
    """Add each gradient at the first extreme of its window."""
    ones = [1] * x.ndim
    best = pool(x, name, window, strides, padding, ones, ones)
    x = pad(x, identity(name, x.dtype), [(*pair, 0) for pair in padding])
    result, unplaced = np.zeros_like(x), np.ones_like(best, bool)
    values, targets = patches(x, window, strides, ones), patches(result, window, strides, ones)
    for place in itertools.product(*map(range, window)):
        candidates = values[..., *place]
        chosen = unplaced & ((candidates == best) | (candidates != candidates))
        targets[..., *place] += np.where(chosen, grad, grad.dtype.type(0))
        unplaced ^= chosen
    return result[tuple(slice(low, size - high) for size, (low, high) in zip(x.shape, padding))]

"""Reductions in the shapes that XLA's own CPU loops vectorise, for when its library is off."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtorch._engine.flat_jaxpr import Equation
from jtorch._engine.platform import jax_compat
from jtorch._engine.xla_backend.passes.editing import Lowering, lowers

COMBINERS = {
    "reduce_sum": (lax.add, 0),
    "reduce_max": (lax.max, -np.inf),
    "reduce_min": (lax.min, np.inf),
}
# The longest row to add in one go, since rounding errors grow with it.
_ROW = 1024
_WINDOW = 32


@lowers(*COMBINERS)
def in_stages(equation: Equation) -> Lowering | None:
    """Lower a reduction of floats to stages that each run along rows or across them."""
    (x,) = equation.inputs
    if not (jax_compat.REDUCES_IN_LOOPS and jnp.issubdtype(x.dtype, jnp.inexact) and all(x.shape)):
        return None
    return functools.partial(_reduce, equation.name, equation.params["axes"])


def _reduce(name: str, axes: Sequence[int], x: Array) -> Array:
    """Reduce a floating array, one run of neighbouring axes at a time, innermost first."""
    combine, identity = COMBINERS[name]
    left = sorted(axes)
    while left:
        stop = left[-1] + 1
        start = left.pop()
        while left and left[-1] == start - 1:
            start = left.pop()
        outer, inner = x.shape[:start], x.shape[stop:]
        block = x.reshape(math.prod(outer), math.prod(x.shape[start:stop]), math.prod(inner))
        along = _along_rows if block.shape[2] == 1 else _across_rows
        x = along(block, combine, np.array(identity, x.dtype)).reshape(*outer, *inner)
    return x


def _along_rows(block: Array, combine: Callable[..., Any], identity: Any) -> Array:
    rows = block[..., 0]
    while combine is lax.add and rows.shape[1] > _ROW:
        count = rows.shape[1]
        width = next((n for n in range(_ROW, _ROW // 16, -1) if count % n == 0), _ROW)
        parts = jnp.pad(rows, ((0, 0), (0, -count % width))).reshape(len(rows), -1, width)
        rows = lax.optimization_barrier(parts.sum(2))  # Or XLA would merge the stages again.
    return lax.reduce(rows, identity, combine, (1,))


def _across_rows(block: Array, combine: Callable[..., Any], identity: Any) -> Array:
    # A plain reduction would walk down one column at a time. A window takes whole rows.
    while block.shape[1] > _WINDOW:
        window, padding = (1, _WINDOW, 1), ((0, 0), (0, -block.shape[1] % _WINDOW), (0, 0))
        block = lax.reduce_window(block, identity, combine, window, window, padding)
    return lax.reduce(block, identity, combine, (1,))

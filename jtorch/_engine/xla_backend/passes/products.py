"""Batches of matrix products that XLA's CPU backend runs slowly: outer ones and tiny ones."""

import functools
import math
from typing import Any

from jax import Array, lax

from jtorch._engine.flat_jaxpr import Equation
from jtorch._engine.platform import jax_compat
from jtorch._engine.xla_backend.passes.editing import Lowering, lowers

_MAX_SIDE = 7
_MIN_BATCH = 64
_MIN_OUTER_SIZE = 1 << 16


@lowers("dot_general")
def lower_batches(equation: Equation) -> Lowering | None:
    """Keep outer products out of other fusions, and unroll tiny ones."""
    if _is_outer(equation):
        return lambda *arrays: jax_compat.fence(equation.bind(*map(jax_compat.fence, arrays)))
    if _is_tiny(equation):
        return functools.partial(_unrolled, equation.params["dimension_numbers"])
    return None


def _is_outer(equation: Equation) -> bool:
    """Return whether a `dot_general` is a large batch of outer products, like samples' gradients.

    XLA makes that a multiplication, and loses its vectors by fusing it with reshapes and operands.
    """
    (contracted, _), (batch, _) = equation.params["dimension_numbers"]
    depth = math.prod(equation.inputs[0].shape[dim] for dim in contracted)
    return bool(batch) and depth == 1 and math.prod(equation.outputs[0].shape) >= _MIN_OUTER_SIZE


def _is_tiny(equation: Equation) -> bool:
    """Return whether a `dot_general` multiplies many real matrices of a few rows and columns."""
    (contracted, _), (batch, _) = equation.params["dimension_numbers"]
    arrays = [*equation.inputs, *equation.outputs]
    if len(contracted) != 1 or any(len(each.shape) != len(batch) + 2 for each in arrays):
        return False
    left, _, result = arrays
    sides = left.shape[contracted[0]], *result.shape[-2:]
    return (
        {each.dtype.name for each in arrays} in ({"float32"}, {"float64"})
        and math.prod(result.shape[:-2]) >= _MIN_BATCH
        and all(1 < side <= _MAX_SIDE for side in sides)
    )


def _unrolled(dimension_numbers: Any, left: Array, right: Array) -> Array:
    """Return such a product as a sum of outer products."""

    def depth_first(x: Array, contracted: Any, batch: Any) -> Array:
        (free,) = set(range(x.ndim)) - {*contracted, *batch}
        return lax.transpose(x, (*contracted, *batch, free))

    columns, rows = map(depth_first, (left, right), *dimension_numbers)
    terms = [column[..., None] * row[..., None, :] for column, row in zip(columns, rows)]
    return jax_compat.fence(functools.reduce(lax.add, terms))

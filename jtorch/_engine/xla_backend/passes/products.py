"""Matrix products that XLA's CPU backend runs slowly: outer, tiny, one-row and bfloat16 ones."""

import functools
import math
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from jtorch._core.size import Shape
from jtorch._engine.flat_jaxpr import Equation
from jtorch._engine.platform import jax_compat
from jtorch._engine.xla_backend.passes.editing import Lowering, lowers

_MAX_SIDE = 7
_MIN_BATCH = 64
_MIN_OUTER_SIZE = 1 << 16
_MIN_MATRIX_SIZE = 1 << 15


@lowers("dot_general")
def lower(equation: Equation) -> Lowering | None:
    """Keep outer products out of other fusions, unroll tiny ones, and help the rest to a kernel."""
    if _is_outer(equation):
        return lambda *arrays: jax_compat.fence(equation.bind(*map(jax_compat.fence, arrays)))
    if _is_tiny(equation):
        return functools.partial(_unrolled, equation.params["dimension_numbers"])
    dtypes = {each.dtype.name for each in (*equation.inputs, *equation.outputs)}
    numbers = equation.params["dimension_numbers"]
    if dtypes == {jax_compat.SLOW_FOR_ONE_ROW} and _has_one_row(equation):
        (_, (axis,)), _ = numbers
        return _by_row_sums if axis == 1 else _as_two_rows
    return functools.partial(_accumulated, numbers) if dtypes == {"bfloat16"} else None


def _accumulated(dimension_numbers: Any, left: Array, right: Array) -> Array:
    """Only a float32 result gets the CPU's own instructions for bfloat16 products."""
    multiply = functools.partial(lax.dot_general, preferred_element_type="float32")
    if not jax_compat.NEEDS_PLAIN_BFLOAT16_PRODUCTS:
        return multiply(left, right, dimension_numbers).astype(left.dtype)
    (left_summed, right_summed), (left_batch, right_batch) = dimension_numbers
    rows, batch, row_shape = _as_matrices(left, left_summed, left_batch, True)
    is_by_rows = right.ndim - 1 in right_summed  # A weight is then used as it lies.
    matrices, _, column_shape = _as_matrices(right, right_summed, right_batch, is_by_rows)
    last, lead = rows.ndim - 1, tuple(range(rows.ndim - 2))
    numbers = ((last,), (last if is_by_rows else last - 1,)), (lead, lead)
    product = jax_compat.fence(multiply(jax_compat.fence(rows), matrices, numbers))
    return product.astype(left.dtype).reshape((*batch, *row_shape, *column_shape))


def _as_matrices(x: Array, summed: Any, batch: Any, sums_last: bool) -> tuple[Array, Shape, Shape]:
    """Return an operand as a matrix or a batch of them, with its batch's and free axes' shapes."""
    free = [axis for axis in range(x.ndim) if axis not in (*summed, *batch)]
    groups = [batch] * bool(batch) + ([free, summed] if sums_last else [summed, free])
    moved = x.transpose([axis for group in groups for axis in group])
    merged = moved.reshape([math.prod(x.shape[axis] for axis in group) for group in groups])
    return merged, tuple(x.shape[axis] for axis in batch), tuple(x.shape[axis] for axis in free)


def _has_one_row(equation: Equation) -> bool:
    """Return whether a `dot_general` multiplies one row by a large matrix, as decoding does."""
    (contracted, _), (batch, _) = equation.params["dimension_numbers"]
    row, matrix = (each.shape for each in equation.inputs)
    is_row = tuple(contracted) == (len(row) - 1,) and math.prod(row[:-1]) == 1 and not batch
    return is_row and len(matrix) == 2 and math.prod(matrix) >= _MIN_MATRIX_SIZE


def _by_row_sums(row: Array, matrix: Array) -> Array:
    """Return `row @ matrix.T` in one pass over the matrix, which a product would first copy."""
    terms = matrix.astype("float32") * jax_compat.fence(row.astype("float32").reshape(1, -1))
    return terms.sum(1).astype(row.dtype).reshape(*row.shape[:-1], -1)


def _as_two_rows(row: Array, matrix: Array) -> Array:
    """Return `row @ matrix` by the kernel for matrices."""
    rows = jax_compat.fence(jnp.broadcast_to(row.reshape(1, -1), (2, row.size)))
    product = jax_compat.fence(_accumulated((((1,), (0,)), ((), ())), rows, matrix))
    return product[0].reshape(*row.shape[:-1], -1)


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

"""Matrix products."""

import math
from typing import Any

import numpy as np
from ml_dtypes import bfloat16

from jtorch._engine.flat_jaxpr import Equation, Variable
from jtorch._engine.numpy_backend.precision import HALF_WORD, narrowed, widened
from jtorch._engine.numpy_backend.rules import (
    applied,
    by_size,
    helper,
    is_narrow,
    is_one,
    rule,
    source,
)
from jtorch._engine.numpy_backend.shaping import transposed

# The elements of a weight to widen at once, and the most rows for which that is the main cost.
_WIDENED_BLOCK, _FEW_ROWS = 1 << 17, 128
_SMALL_PRODUCT = 1 << 17
_HIGH_HALF = np.array(0xFFFF0000, np.uint32)


def _dot_work(equation: Equation) -> tuple[Any, Any]:
    (contracted, _), _ = equation.params["dimension_numbers"]
    depth = math.prod(equation.inputs[0].shape[dim] for dim in contracted)
    converted = sum(math.prod(each.shape) for each in equation.inputs if is_narrow(each.dtype))
    size = math.prod(equation.outputs[0].shape)
    if equation.inputs[1].dtype == bfloat16:  # XLA gains more on the products than on widening.
        converted = converted // 6 + depth * size // 80
    return 2 * converted + (size if depth == 1 else 0), 2 * depth * size


def _free_axes(equation: Equation) -> list[list[int]]:
    pairs = zip(equation.inputs, *equation.params["dimension_numbers"])
    return [
        [dim for dim in range(len(x.shape)) if dim not in (*inner, *batch)]
        for x, inner, batch in pairs
    ]


def _batch_axes(equation: Equation) -> int:
    (inner, _), batches = equation.params["dimension_numbers"]
    is_plain = all(len(axes) == 1 for axes in (inner, *_free_axes(equation)))
    leading = tuple(range(len(batches[0])))
    return len(leading) if is_plain and all(tuple(each) == leading for each in batches) else 0


@rule("dot_general", weight=0, work=_dot_work, takes_out=True, parallel_axes=_batch_axes)
def _dot(equation: Equation, x: str, y: str, out: str | None) -> str:
    (x_inner, y_inner), (x_batch, y_batch) = equation.params["dimension_numbers"]
    (left, right), (result,) = equation.inputs, equation.outputs
    x_free, y_free = _free_axes(equation)
    x = _as_matrices(x, left, x_batch, x_free, x_inner)
    y = _as_matrices(y, right, y_batch, y_inner, y_free)
    if left.dtype == right.dtype == result.dtype == bfloat16 and not x_batch:
        product = f"bfloat16_product({x}, {y})"
    elif is_narrow(result.dtype):
        product = f"(widened({x}) @ widened({y})).astype({source(result.dtype)})"
    elif result.dtype == np.float32 and is_narrow(left.dtype):
        product = f"(widened({x}) @ widened({y}))"
    elif not left.dtype == right.dtype == result.dtype:
        product = f"({x}.astype({source(result.dtype)}) @ {y}.astype({source(result.dtype)}))"
    elif all(is_one(left.shape[dim]) for dim in x_inner):
        # NumPy's matmul leaves BLAS for a slow loop when there is nothing to add up.
        product = f"({x} * {y})"
    elif x_batch:
        product = applied("matmul_", (x, y), out)
    else:
        # `dot` starts sooner, but clears its result first and copies a strided operand.
        sizes = [*result.shape, *(left.shape[dim] for dim in x_inner)]
        product = by_size(sizes, _SMALL_PRODUCT, f"{x}.dot({y})", f"({x} @ {y})")
    if len(x_free) == len(y_free) == 1:
        return product
    return f"{product}.reshape({source(result.shape)})"


@helper
def bfloat16_product(x: Any, y: Any) -> Any:
    """Multiply in float32. A large weight is widened in blocks that stay in the cache."""
    x, weight, depth = widened(x), y.T, len(y)
    if len(x) > _FEW_ROWS or y.size < _WIDENED_BLOCK or depth % 2 or not weight.flags.c_contiguous:
        return narrowed(x @ widened(y))
    # A bfloat16 is the high half of a float32, so a shift and a mask widen a pair of them.
    pairs, even, odd = weight.view(np.uint32), x.T[0::2].copy(), x.T[1::2].copy()
    result = np.empty((len(weight), len(x)), np.float32)
    step = max(1, _WIDENED_BLOCK // depth)
    for start in range(0, len(weight), step):
        block, part = pairs[start : start + step], result[start : start + step]
        wide = block << HALF_WORD
        wide.view(np.float32).dot(even, part)
        wide = np.bitwise_and(block, _HIGH_HALF, wide)
        part += wide.view(np.float32).dot(odd)
    return narrowed(np.ascontiguousarray(result.T))


def _as_matrices(name: str, operand: Variable, batch: Any, rows: Any, columns: Any) -> str:
    name = transposed(name, [*batch, *rows, *columns])
    if len(rows) == len(columns) == 1:
        return name
    groups = [*([dim] for dim in batch), rows, columns]
    shape = [math.prod(operand.shape[dim] for dim in group) for group in groups]
    return f"{name}.reshape({source(shape)})"

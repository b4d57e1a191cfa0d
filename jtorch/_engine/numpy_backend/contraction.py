"""Matrix products."""

import math
from typing import Any

import numpy as np
from ml_dtypes import bfloat16

from jtorch._engine.flat_jaxpr import Equation, Variable
from jtorch._engine.numpy_backend.rules import helper, is_narrow, rule, source

# The elements of a weight to widen at once, and the most rows for which that is the main cost.
_WIDENED_BLOCK, _FEW_ROWS = 1 << 17, 32
_SHIFT, _HIGH_HALF = np.uint32(16), np.uint32(0xFFFF0000)


def _dot_work(equation: Equation) -> tuple[Any, Any]:
    (contracted, _), _ = equation.params["dimension_numbers"]
    depth = math.prod(equation.inputs[0].shape[dim] for dim in contracted)
    widened = sum(math.prod(each.shape) for each in equation.inputs if is_narrow(each.dtype))
    size = math.prod(equation.outputs[0].shape)
    if equation.inputs[1].dtype == bfloat16:  # XLA gains on the products, not on the widening.
        widened = depth * size // 80
    return 2 * widened + (size if depth == 1 else 0), 2 * depth * size


@rule("dot_general", weight=0, work=_dot_work)
def _dot(equation: Equation, x: str, y: str) -> str:
    (x_inner, y_inner), (x_batch, y_batch) = equation.params["dimension_numbers"]
    (left, right), (result,) = equation.inputs, equation.outputs
    x_free = [dim for dim in range(len(left.shape)) if dim not in (*x_inner, *x_batch)]
    y_free = [dim for dim in range(len(right.shape)) if dim not in (*y_inner, *y_batch)]
    x = _as_matrices(x, left, x_batch, x_free, x_inner)
    y = _as_matrices(y, right, y_batch, y_inner, y_free)
    if left.dtype == right.dtype == result.dtype == bfloat16 and not x_batch:
        product = f"bfloat16_product({x}, {y})"
    elif is_narrow(result.dtype):
        product = (
            f"({x}.astype(np.float32) @ {y}.astype(np.float32)).astype({source(result.dtype)})"
        )
    elif left.dtype == right.dtype == result.dtype:
        # NumPy's matmul leaves BLAS for a slow loop when there is nothing to add up.
        is_outer = all(left.shape[dim] == 1 for dim in x_inner)
        product = f"({x} {'*' if is_outer else '@'} {y})"
    else:
        product = f"({x}.astype({source(result.dtype)}) @ {y}.astype({source(result.dtype)}))"
    if len(x_free) == len(y_free) == 1:
        return product
    return f"{product}.reshape({source(result.shape)})"


@helper
def bfloat16_product(x: Any, y: Any) -> Any:
    """Multiply in float32. A large weight is widened in blocks that stay in the cache."""
    x, weight, depth = x.astype(np.float32), y.T, len(y)
    if len(x) > _FEW_ROWS or y.size < _WIDENED_BLOCK or depth % 2 or not weight.flags.c_contiguous:
        return (x @ y.astype(np.float32)).astype(bfloat16)
    # A bfloat16 is the high half of a float32, so a shift and a mask widen a pair of them.
    pairs, even, odd = weight.view(np.uint32), x.T[0::2].copy(), x.T[1::2].copy()
    result = np.empty((len(weight), len(x)), np.float32)
    step = max(1, _WIDENED_BLOCK // depth)
    for start in range(0, len(weight), step):
        block, part = pairs[start : start + step], result[start : start + step]
        wide = block << _SHIFT
        np.matmul(wide.view(np.float32), even, out=part)
        part += np.bitwise_and(block, _HIGH_HALF, out=wide).view(np.float32) @ odd
    return result.T.astype(bfloat16, order="C")


def _as_matrices(name: str, operand: Variable, batch: Any, rows: Any, columns: Any) -> str:
    order = [*batch, *rows, *columns]
    if order != sorted(order):
        name = f"{name}.transpose({source(order)})"
    if len(rows) == len(columns) == 1:
        return name
    groups = [*([dim] for dim in batch), rows, columns]
    shape = [math.prod(operand.shape[dim] for dim in group) for group in groups]
    return f"{name}.reshape({source(shape)})"

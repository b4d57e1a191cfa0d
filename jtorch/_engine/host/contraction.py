"""Matrix products."""

import math
from typing import Any

from jtorch._engine.host.graph import Equation, Variable
from jtorch._engine.host.rules import rule, source


def _dot_flops(equation: Equation) -> Any:
    (contracted, _), _ = equation.params["dimension_numbers"]
    depth = math.prod(equation.inputs[0].shape[dim] for dim in contracted)
    return 2 * depth * math.prod(equation.outputs[0].shape)


@rule("dot_general", weight=0, flops=_dot_flops)
def _dot(equation: Equation, x: str, y: str) -> str:
    (x_inner, y_inner), (x_batch, y_batch) = equation.params["dimension_numbers"]
    (left, right), (result,) = equation.inputs, equation.outputs
    x_free = [dim for dim in range(len(left.shape)) if dim not in (*x_inner, *x_batch)]
    y_free = [dim for dim in range(len(right.shape)) if dim not in (*y_inner, *y_batch)]
    x = _as_matrices(x, left, x_batch, x_free, x_inner)
    y = _as_matrices(y, right, y_batch, y_inner, y_free)
    if result.dtype.name in ("float16", "bfloat16"):
        product = (
            f"({x}.astype(np.float32) @ {y}.astype(np.float32)).astype({source(result.dtype)})"
        )
    elif left.dtype == right.dtype == result.dtype:
        product = f"({x} @ {y})"
    else:
        product = f"({x}.astype({source(result.dtype)}) @ {y}.astype({source(result.dtype)}))"
    if len(x_free) == len(y_free) == 1:
        return product
    return f"{product}.reshape({source(result.shape)})"


def _as_matrices(name: str, operand: Variable, batch: Any, rows: Any, columns: Any) -> str:
    order = [*batch, *rows, *columns]
    if order != sorted(order):
        name = f"{name}.transpose({source(order)})"
    if len(rows) == len(columns) == 1:
        return name
    groups = [*([dim] for dim in batch), rows, columns]
    shape = [math.prod(operand.shape[dim] for dim in group) for group in groups]
    return f"{name}.reshape({source(shape)})"

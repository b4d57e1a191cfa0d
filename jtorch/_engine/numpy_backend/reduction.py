"""Primitives that combine elements along axes."""

import math
from typing import Any

import numpy as np

from jtorch._engine.flat_jaxpr import Equation
from jtorch._engine.numpy_backend.rules import helper, invocation, is_narrow, rule, source
from jtorch._engine.numpy_backend.sliding_windows import identity

_UFUNCS = {
    "reduce_sum": "add",
    "reduce_prod": "multiply",
    "reduce_max": "maximum",
    "reduce_min": "minimum",
    "reduce_and": "bitwise_and",
    "reduce_or": "bitwise_or",
    "reduce_xor": "bitwise_xor",
}
_RUNNING = {
    "cumsum": "add",
    "cumprod": "multiply",
    "cummax": "maximum",
    "cummin": "minimum",
    "cumlogsumexp": "logaddexp",
}
# The most terms to add one after another. Rounding errors grow with the length of such a run.
_BLOCK = 512
# Along a row, BLAS keeps at least eight such runs side by side.
_ROW = 8 * _BLOCK


@rule("reduce_prod", weight=3)
@rule(*_UFUNCS)
def _reduce(equation: Equation, x: str) -> str:
    dtype, axes = equation.outputs[0].dtype, equation.params["axes"]
    if 0 in equation.inputs[0].shape and equation.name in ("reduce_max", "reduce_min"):
        fill = identity(_UFUNCS[equation.name], dtype)
        return f"np.full{source((equation.outputs[0].shape, fill, dtype))}"
    call = f"np.{_UFUNCS[equation.name]}.reduce({x}, {source(axes)}"
    if is_narrow(dtype):
        return f"{call}, np.float32).astype({source(dtype)})"
    if equation.name == "reduce_sum" and dtype.kind in "fc":
        return invocation(total, (x,), sorted(axes))
    return f"{call}, {source(dtype)})"


@helper
def total(x: Any, axes: tuple[int, ...]) -> Any:
    """Sum floats. NumPy is slow over short rows, and accurate only along contiguous ones."""
    if x.size <= 4 * _BLOCK or not axes:
        return np.add.reduce(x, axes)
    kept = [dim for dim in range(x.ndim) if dim not in axes]
    shape = [x.shape[dim] for dim in kept]
    count = x.size // math.prod(shape)
    innermost = min(range(x.ndim), key=lambda dim: (x.shape[dim] == 1, abs(x.strides[dim])))
    if innermost in axes:
        is_short = kept and count <= _ROW
        width = count if is_short else math.gcd(count, _ROW)
        suits_blas = is_short or (width >= 64 and x.size > 16 * _ROW)
        if not suits_blas or not x.flags.c_contiguous or axes[0] != len(kept):
            return np.add.reduce(x, axes)
        sums = x.reshape(-1, width) @ np.ones(width, x.dtype)
        return sums.reshape(shape) if is_short else np.add.reduce(sums.reshape(*shape, -1), -1)
    rows = x.transpose(*axes, *kept).reshape(count, -1)
    whole = count - count % _BLOCK
    result = np.ones(count - whole, x.dtype) @ rows[whole:]
    if whole:
        blocks = np.ones(_BLOCK, x.dtype) @ rows[:whole].reshape(-1, _BLOCK, rows.shape[1])
        result += total(blocks, (0,))
    return result.reshape(shape)


@rule(*_RUNNING, weight=10)
def _running(equation: Equation, x: str) -> str:
    params, dtype = equation.params, equation.outputs[0].dtype
    wide = np.dtype("float64") if "float" in dtype.name else dtype  # A long run would drift.
    flip = f"np.flip({{}}, {params['axis']})" if params["reverse"] else "{}"
    arguments = f"{flip.format(x)}, {params['axis']}, {source(wide)}"
    running = f"np.{_RUNNING[equation.name]}.accumulate({arguments})"
    return f"{flip.format(running)}.astype({source(dtype)}, copy=False)"


@rule("argmax", "argmin")
def _position(equation: Equation, x: str) -> str:
    (axis,) = equation.params["axes"]
    return f"{x}.{equation.name}({axis}).astype({source(equation.outputs[0].dtype)})"

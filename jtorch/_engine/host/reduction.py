"""Primitives that combine elements along axes."""

from jtorch._engine.host.graph import Equation
from jtorch._engine.host.rules import rule, source

_UFUNCS = {
    "reduce_sum": "add",
    "reduce_prod": "multiply",
    "reduce_max": "maximum",
    "reduce_min": "minimum",
    "reduce_and": "bitwise_and",
    "reduce_or": "bitwise_or",
}


@rule(*_UFUNCS)
def _reduce(equation: Equation, x: str) -> str | None:
    dtype, axes = equation.outputs[0].dtype, equation.params["axes"]
    if 0 in equation.inputs[0].shape and equation.name in ("reduce_max", "reduce_min"):
        return None
    call = f"np.{_UFUNCS[equation.name]}.reduce({x}, {source(axes)}"
    if dtype.name in ("float16", "bfloat16"):
        return f"{call}, np.float32).astype({source(dtype)})"
    return f"{call}, {source(dtype)})"


@rule("argmax", "argmin")
def _position(equation: Equation, x: str) -> str:
    (axis,) = equation.params["axes"]
    return f"{x}.{equation.name}({axis}).astype({source(equation.outputs[0].dtype)})"

"""Primitives that rearrange elements."""

from jtorch._engine.host.graph import Equation
from jtorch._engine.host.rules import rule, source


@rule("broadcast_in_dim", weight=0)
def _broadcast(equation: Equation, x: str) -> None:
    """Only the weight counts: the code generator puts broadcasts off by itself."""


@rule("reshape", "squeeze", weight=0)
def _reshape(equation: Equation, x: str) -> str:
    if equation.name == "reshape" and equation.params["dimensions"] is not None:
        x = f"{x}.transpose({source(equation.params['dimensions'])})"
    return f"{x}.reshape({source(equation.outputs[0].shape)})"


@rule("transpose", weight=0)
def _transpose(equation: Equation, x: str) -> str:
    return f"{x}.transpose({source(equation.params['permutation'])})"


@rule("slice", weight=0)
def _slice(equation: Equation, x: str) -> str:
    starts, limits = equation.params["start_indices"], equation.params["limit_indices"]
    bounds = zip(starts, limits, equation.params["strides"] or [1] * len(starts))
    return f"{x}[{''.join(':'.join(map(source, each)) + ', ' for each in bounds)}...]"


@rule("rev", weight=0)
def _reverse(equation: Equation, x: str) -> str:
    return f"np.flip({x}, {source(equation.params['dimensions'])})"


@rule("concatenate")
def _concatenate(equation: Equation, *parts: str) -> str:
    return f"np.concatenate(({', '.join(parts)},), {equation.params['dimension']})"


@rule("stack")
def _stack(equation: Equation, *parts: str) -> str:
    return f"np.stack(({', '.join(parts)},), {equation.params['axis']})"


@rule("split", weight=0)
def _split(equation: Equation, x: str) -> str:
    lead, start, parts = ":, " * equation.params["axis"], 0, []
    for size in equation.params["sizes"]:
        parts.append(f"{x}[{lead}{source(start)}:{source(start + size)}]")
        start += size
    return ", ".join(parts)


@rule("iota")
def _iota(equation: Equation) -> str:
    shape, dim = equation.outputs[0].shape, equation.params["dimension"]
    line = f"np.arange({source(shape[dim])}).astype({source(equation.outputs[0].dtype)})"
    if len(shape) == 1:
        return line
    return f"broadcast({line}[:{', None' * (len(shape) - dim - 1)}], {source(shape)})"

"""Primitives that rearrange elements."""

from typing import Any

import numpy as np

from jtorch._engine.flat_jaxpr import Equation
from jtorch._engine.numpy_backend.rules import helper, invocation, rule, source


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


@rule("unstack", weight=0)
def _unstack(equation: Equation, x: str) -> str:
    lead = ":, " * equation.params["axis"]
    return ", ".join(f"{x}[{lead}{index}]" for index in range(len(equation.outputs)))


@rule("tile")
def _tile(equation: Equation, x: str) -> str:
    return f"np.tile({x}, {source(equation.params['reps'])})"


@rule("empty", "empty2")
def _empty(equation: Equation) -> str:
    return f"np.zeros({source(equation.outputs[0].shape)}, {source(equation.outputs[0].dtype)})"


@rule("bitcast_convert_type", weight=0)
def _bitcast(equation: Equation, x: str) -> str:
    (result,) = equation.outputs
    return f"np.ravel({x}).view({source(result.dtype)}).reshape({source(result.shape)})"


@rule("pad")
def _pad(equation: Equation, x: str, fill: str) -> str:
    return invocation(pad, (x, fill), equation.params["padding_config"])


@helper
def pad(x: Any, fill: Any, edges: Any) -> Any:
    """Put `fill` before, after and between the elements. A negative edge crops."""
    if not any(map(any, edges)):
        return x
    shape, inside, kept = [], [], []
    for size, (low, high, between) in zip(x.shape, edges):
        start, length = max(low, 0), max(size + (size - 1) * between, 0)
        shape.append(start + length + max(high, 0))
        inside.append(slice(start, start + length, between + 1))
        kept.append(slice(start - low, start + length + high))
    result = np.full(shape, fill, x.dtype)
    result[tuple(inside)] = x
    return result[tuple(kept)]

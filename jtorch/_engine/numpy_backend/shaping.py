"""Primitives that rearrange elements."""

import math
from typing import Any

import numpy as np

from jtorch._engine.flat_jaxpr import Equation
from jtorch._engine.numpy_backend.rules import (
    applied,
    helper,
    invocation,
    is_one,
    rule,
    source,
    without_ones,
)


@rule("broadcast", weight=0)
def _broadcast(equation: Equation, x: str) -> str:
    return invocation(broadcast, (x,), equation.outputs[0].shape)


@helper
def broadcast(array: Any, shape: Any) -> Any:
    """Return a read-only view of `array` repeated to `shape`. Small ones are cheaper to copy."""
    if math.prod(shape) > 4096:
        return np.broadcast_to(array, shape)
    result = np.empty(shape, array.dtype)
    result[...] = array
    return result


def _only_moves_ones(equation: Equation) -> bool:
    before, after = equation.inputs[0].shape, equation.outputs[0].shape
    return not equation.params.get("dimensions") and without_ones(before) == without_ones(after)


def _axes_left_alone(equation: Equation) -> int:
    pairs = zip(equation.inputs[0].shape, equation.outputs[0].shape)
    same = [is_one(before) == is_one(after) for before, after in pairs]
    return [*same, False].index(False) if _only_moves_ones(equation) else 0


@rule("reshape", weight=0, parallel_axes=_axes_left_alone)
def _reshape(equation: Equation, x: str) -> str:
    before, after = [*equation.inputs[0].shape], [*equation.outputs[0].shape]
    if order := equation.params.get("dimensions"):
        x = f"{x}.transpose({source(order)})"
    if not _only_moves_ones(equation):
        return f"{x}.reshape({source(after)})"
    index = []
    while before or after:
        drops, adds = (bool(shape) and is_one(shape[0]) for shape in (before, after))
        index.append(":" if drops == adds else "0" if drops else "None")
        before, after = before[index[-1] != "None" :], after[index[-1] != "0" :]
    return f"{x}[{', '.join(index).rstrip(':, ') or '()'}]"


def _axes_in_place(equation: Equation) -> int:
    return next(at for at, dim in enumerate(equation.params["permutation"]) if at != dim)


@rule("transpose", weight=0, parallel_axes=_axes_in_place)
def _transpose(equation: Equation, x: str) -> str:
    return transposed(x, equation.params["permutation"])


def transposed(x: str, order: Any) -> str:
    """Return source for a named array with its axes in some order."""
    *lead, rank = range(len(order) + 1)
    if list(order) == lead:
        return x
    if list(order) == [*lead[:-2], rank - 1, rank - 2]:
        return f"{x}.T" if rank == 2 else f"{x}.mT"
    return f"{x}.transpose({source(order)})"


@rule("slice", weight=0)
def _slice(equation: Equation, x: str) -> str:
    starts, limits = equation.params["start_indices"], equation.params["limit_indices"]
    bounds = zip(starts, limits, equation.params["strides"] or [1] * len(starts))
    return f"{x}[{''.join(':'.join(map(source, each)) + ', ' for each in bounds)}...]"


@rule("rev", weight=0)
def _reverse(equation: Equation, x: str) -> str:
    return f"np.flip({x}, {source(equation.params['dimensions'])})"


@rule("concatenate", takes_out=True, parallel_axes=lambda equation: equation.params["dimension"])
def _concatenate(equation: Equation, *parts: str, out: str | None) -> str:
    arguments = f"({', '.join(parts)},)", str(equation.params["dimension"])
    return applied("np.concatenate", arguments, out)


@rule("stack", allocates=True)
def _stack(equation: Equation, *parts: str) -> str:
    axis = equation.params["axis"]
    widened = "".join(f"{part}[{':, ' * axis}None], " for part in parts)
    return f"np.concatenate(({widened}), {axis})"


@rule("split", weight=0, parallel_axes=lambda equation: equation.params["axis"])
def _split(equation: Equation, x: str) -> str:
    lead, start, parts = ":, " * equation.params["axis"], 0, []
    for size in equation.params["sizes"]:
        parts.append(f"{x}[{lead}{source(start)}:{source(start + size)}]")
        start += size
    return ", ".join(parts)


@rule("iota", allocates=True)
def _iota(equation: Equation) -> str:
    (length,), dtype = equation.outputs[0].shape, equation.outputs[0].dtype
    if dtype.kind in "iu" and dtype.itemsize >= 4:
        return f"np.arange({source(length)}, dtype={source(dtype)})"
    return f"np.arange({source(length)}).astype({source(dtype)})"


@rule("unstack", weight=0)
def _unstack(equation: Equation, x: str) -> str:
    lead = ":, " * equation.params["axis"]
    return ", ".join(f"{x}[{lead}{index}]" for index in range(len(equation.outputs)))


@rule("tile")
def _tile(equation: Equation, x: str) -> str:
    return f"np.tile({x}, {source(equation.params['reps'])})"


@rule("empty", "empty2", allocates=True)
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

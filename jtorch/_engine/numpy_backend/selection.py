"""Primitives that choose each element from among their inputs."""

from typing import Any

import numpy as np

from jtorch._engine.flat_jaxpr import Equation, Variable
from jtorch._engine.numpy_backend.rules import applied, by_size, helper, rule, source

# From this many elements, `np.where` loses more to mispredicted branches than it saves in calls.
_LEAST_BRANCHLESS = 768
# From this many, filling an array with a scalar costs less than NumPy's loop for a scalar loses.
_LEAST_FILLED = 4096
_INTEGERS = {size: np.dtype(f"i{size}") for size in (1, 2, 4, 8)}


def is_zero(x: Variable) -> bool:
    """Return whether a variable is a constant scalar with no bit set."""
    return x.constant is not None and not x.shape and not any(x.constant.tobytes())


@rule("select_n", elementwise=True, allocates=True, takes_out=True, weight=3)
def _select(equation: Equation, which: str, *cases: str, out: str | None) -> str:
    (mask, *choices), (result,) = equation.inputs, equation.outputs
    if mask.dtype != bool:
        return f"np.choose({which}, ({', '.join(cases)},))"
    no, yes = cases[0], cases[-1]
    if not result.shape:
        return f"({yes} if {which} else {no})"
    plain = f"np.where({which}, {yes}, {no})"
    if result.dtype.itemsize not in _INTEGERS or not mask.shape:
        return plain
    if is_zero(choices[0]) or is_zero(choices[-1]):
        arguments = (which, yes) if is_zero(choices[0]) else (f"~{which}", no)
        return by_size(result.shape, _LEAST_BRANCHLESS, plain, applied("kept", arguments, out))
    branchless = applied("chosen", (which, yes, no), out)
    return by_size(result.shape, _LEAST_BRANCHLESS, plain, branchless)


@helper
def kept(mask: Any, x: Any, out: Any = None) -> Any:
    """Return `np.where(mask, x, 0)`, by multiplying the bits."""
    bits = _INTEGERS[x.itemsize]
    if out is None:
        return (x.view(bits) * mask).view(x.dtype)
    np.multiply(x.view(bits), mask, out.view(bits))
    return out


@helper
def chosen(mask: Any, yes: Any, no: Any, out: Any = None) -> Any:
    """Return `np.where(mask, yes, no)`, by flipping the bits in which they differ."""
    bits = _INTEGERS[yes.itemsize]
    start = no.view(bits)
    flips = (yes.view(bits) ^ start) * mask
    if out is None:
        return np.bitwise_xor(flips, start, flips).view(yes.dtype)
    np.bitwise_xor(flips, start, out.view(bits))
    return out


@rule("one_hot", takes_out=True, parallel_axes=lambda equation: len(equation.inputs[0].shape) - 1)
def _one_hot(equation: Equation, places: str, values: str, out: str | None) -> str:
    return applied("one_hot", (places, values, source(equation.outputs[0].shape[-1])), out)


@helper
def one_hot(places: Any, values: Any, width: int, out: Any = None) -> Any:
    """Return rows of zeros, each with its value at its place, if that is in the row."""
    if places.size * width < _LEAST_FILLED:
        return np.where(places == np.arange(width), values, values.dtype.type(0))
    result = np.empty((*places.shape[:-1], width), values.dtype) if out is None else out
    result[...] = 0
    rows = np.nonzero((places >= 0) & (places < width))
    result[(*rows[:-1], places[rows])] = values[rows] if values.ndim else values
    return result


@rule("max", "min", elementwise=True, takes_out=True)
def _extreme(equation: Equation, x: str, y: str, out: str | None) -> str:
    ufunc, (left, right) = f"{equation.name}imum_", equation.inputs
    plain = applied(ufunc, (x, y), out)
    if bool(left.shape) == bool(right.shape):
        return plain
    filled = applied("against_scalar", (ufunc, x, y), out)
    return by_size(equation.outputs[0].shape, _LEAST_FILLED, plain, filled)


@helper
def against_scalar(ufunc: np.ufunc, x: Any, y: Any, out: Any = None) -> Any:
    """Apply `np.maximum` or `np.minimum`, whose vector code needs two arrays."""
    array, scalar = (x, y) if x.ndim else (y, x)
    filled = np.empty_like(array) if out is None or out is array else out
    filled[...] = scalar
    operands = (x, filled) if x.ndim else (filled, y)
    return ufunc(*operands, out=filled if out is None else out)


@rule("clamp", elementwise=True, takes_out=True, weight=2)
def _clamp(equation: Equation, low: str, x: str, high: str, out: str | None) -> str:
    plain = applied("minimum_", (f"maximum_({x}, {low})", high), out)
    if equation.inputs[0].shape or equation.inputs[2].shape:
        return plain
    clipped = applied("clipped", (x, low, high), out)
    return by_size(equation.outputs[0].shape, _LEAST_FILLED, plain, clipped)


@helper
def clipped(x: Any, low: Any, high: Any, out: Any = None) -> Any:
    """Limit an array by two scalars. At a bound of zero, `clip` would choose the other sign."""
    if low and high and x.dtype.kind == "f":
        return x.clip(low, high, out)
    return against_scalar(np.minimum, against_scalar(np.maximum, x, low), high, out)

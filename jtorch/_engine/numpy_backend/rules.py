"""How a primitive's NumPy translation is declared."""

import enum
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from jtorch._engine.flat_jaxpr import Equation

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Rule(NamedTuple):
    """A primitive's translation."""

    # Takes the equation and its inputs' names. Returns a Python expression, which is a sequence
    # if there are several results, or None if this use of the primitive is not covered.
    emit: Callable[..., str | None]
    # Whether it works element by element, so that its inputs need not be broadcast first.
    elementwise: bool
    # The time that XLA saves on each element, as a multiple of an addition's. A view is free, and
    # a primitive that XLA runs more slowly than NumPy does has a negative weight.
    weight: float
    # Takes the equation. Returns the further elements that it moves, and the operations inside its
    # matrix products.
    work: Callable[[Equation], tuple[Any, Any]] | None
    # Whether the result is the first input, changed in place. The expression then gives a C
    # function that makes the change.
    in_place: bool
    # The parameters that hold jaxprs. `emit` gets a function for each, before the inputs.
    bodies: tuple[str, ...]


RULES: dict[str, Rule] = {}
# What emitted expressions can name.
NAMESPACE: dict[str, Any] = {
    "np": np,
    "partial": functools.partial,
    "floordiv": operator.floordiv,
    "mod": operator.mod,
}


def rule(
    *names: str,
    elementwise: bool = False,
    weight: float = 1.0,
    work: Callable[[Equation], tuple[Any, Any]] | None = None,
    in_place: bool = False,
    bodies: tuple[str, ...] = (),
) -> Callable[[_Function], _Function]:
    """Declare the decorated function as the translation of the named primitives."""

    def register(emit: _Function) -> _Function:
        RULES.update(dict.fromkeys(names, Rule(emit, elementwise, weight, work, in_place, bodies)))
        return emit

    return register


def helper(function: _Function) -> _Function:
    """Let emitted expressions call the decorated function by its name."""
    NAMESPACE[function.__name__] = function
    return function


def source(value: Any) -> str:
    """Return Python source for a primitive's parameter, which may hold symbolic sizes."""
    if isinstance(value, tuple | list):
        return "(" + "".join(f"{source(item)}, " for item in value) + ")"
    if isinstance(value, np.dtype):
        NAMESPACE[value.name + "_"] = value.type
        return value.name + "_"
    if isinstance(value, np.generic):
        return source(value.item())
    if isinstance(value, float):
        return f"float('{value}')"
    if isinstance(value, enum.Enum):
        return repr(value.name)
    if value is None or isinstance(value, str | int):
        return repr(value)
    return f"({value})".replace("^", "**")


def invocation(function: Callable[..., Any], arrays: Sequence[str], *parameters: Any) -> str:
    """Return source that calls a helper on some named arrays, then on parameters."""
    return f"{function.__name__}({', '.join([*arrays, *map(source, parameters)])})"


def is_narrow(dtype: np.dtype) -> bool:
    """Return whether NumPy must widen a floating dtype to compute with it quickly or accurately."""
    return dtype.itemsize < 4 and "float" in dtype.name

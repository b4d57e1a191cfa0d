"""How a primitive's NumPy translation is declared."""

import enum
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from jtorch._engine.host.graph import Equation

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Rule(NamedTuple):
    """A primitive's translation."""

    # Takes the equation and its inputs' names. Returns a Python expression, which is a sequence
    # if there are several results, or None if this use of the primitive is not covered.
    emit: Callable[..., str | None]
    # Whether it works element by element, so that its inputs need not be broadcast first.
    elementwise: bool
    # The time for each element, as a multiple of an addition's. A view is free.
    weight: float
    # Takes the equation and returns the operations inside its matrix products.
    flops: Callable[[Equation], Any] | None


RULES: dict[str, Rule] = {}
# What emitted expressions can name.
NAMESPACE: dict[str, Any] = {"np": np, "floordiv": int.__floordiv__, "mod": int.__mod__}


def rule(
    *names: str,
    elementwise: bool = False,
    weight: float = 1.0,
    flops: Callable[[Equation], Any] | None = None,
) -> Callable[[_Function], _Function]:
    """Declare the decorated function as the translation of the named primitives."""

    def register(emit: _Function) -> _Function:
        RULES.update(dict.fromkeys(names, Rule(emit, elementwise, weight, flops)))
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
    if isinstance(value, enum.Enum):
        return repr(value.name)
    if value is None or isinstance(value, str | int):
        return repr(value)
    return f"({value})".replace("^", "**")

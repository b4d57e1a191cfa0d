"""Python's operators. Each calls its op directly, past any wrapper that handles options."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jtorch._ops.elementwise import arithmetic, comparison, division, logic, powers
from jtorch._ops.linalg import products
from jtorch._tensor import Tensor

_Binary = Callable[[Any, Any], Any]

_OPERANDS = (float, int, Tensor, complex, np.ndarray, np.generic)

_BINARY: dict[str, _Binary] = {
    "add": arithmetic.add,
    "sub": arithmetic.sub,
    "mul": arithmetic.mul,
    "div": division._div,
    "truediv": division._div,
    "floordiv": division.floor_divide,
    "mod": division.remainder,
    "pow": powers.pow.__wrapped__,  # type: ignore[attr-defined]
    "and": logic.bitwise_and,
    "or": logic.bitwise_or,
    "xor": logic.bitwise_xor,
    "lshift": logic.bitwise_left_shift,
    "rshift": logic.bitwise_right_shift,
}
_UNARY = {
    "neg": arithmetic.neg,
    "pos": arithmetic.positive,
    "abs": arithmetic.abs,
    "invert": logic.bitwise_not,
}


def _forward(function: _Binary) -> _Binary:
    return lambda self, other: (
        function(self, other)
        if other.__class__ is Tensor or isinstance(other, _OPERANDS)
        else NotImplemented
    )


def _reflected(function: _Binary) -> _Binary:
    return lambda self, other: (
        function(other, self) if isinstance(other, _OPERANDS) else NotImplemented
    )


def _in_place(function: _Binary) -> _Binary:
    return lambda self, other: (
        self._update(function(self, other))
        if other.__class__ is Tensor or isinstance(other, _OPERANDS)
        else NotImplemented
    )


def _attach(name: str, operator: _Binary) -> None:
    operator.__name__, operator.__qualname__ = f"__{name}__", f"Tensor.__{name}__"
    operator.__annotations__ = {"return": Tensor}
    setattr(Tensor, operator.__name__, operator)


def attach_operators() -> None:
    """Give Tensor its operators."""
    for name, function in {**_BINARY, "matmul": products.matmul}.items():
        _attach(name, _forward(function))
        _attach(f"r{name}", _reflected(function))
    for name, function in _BINARY.items():
        _attach(f"i{name}", _in_place(function))
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        _attach(name, _forward(getattr(comparison, name)))
    for name, unary in _UNARY.items():
        setattr(Tensor, f"__{name}__", unary)

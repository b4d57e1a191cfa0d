"""Python's operators, each of which is a method under another name."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jtorch._tensor import Tensor

_OPERANDS = (Tensor, int, float, complex, np.ndarray, np.generic)

_ARITHMETIC = {
    "add": "add",
    "sub": "sub",
    "mul": "mul",
    "truediv": "div",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "pow": "pow",
    "matmul": "matmul",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
    "lshift": "bitwise_left_shift",
    "rshift": "bitwise_right_shift",
}
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_UNARY = {"neg": "neg", "pos": "positive", "abs": "abs", "invert": "bitwise_not"}


def _forward(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, other: (
        function(self, other) if isinstance(other, _OPERANDS) else NotImplemented
    )


def _reflected(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, other: (
        function(other, self) if isinstance(other, _OPERANDS) else NotImplemented
    )


def attach_operators() -> None:
    """Give Tensor its operators, once the methods behind them are declared."""
    methods = vars(Tensor)
    for operator, name in _ARITHMETIC.items():
        if name in methods:
            setattr(Tensor, f"__{operator}__", _forward(methods[name]))
            setattr(Tensor, f"__r{operator}__", _reflected(methods[name]))
        if f"{name}_" in methods:
            setattr(Tensor, f"__i{operator}__", _forward(methods[f"{name}_"]))
    for name in _COMPARISONS:
        if name in methods:
            setattr(Tensor, f"__{name}__", _forward(methods[name]))
    for operator, name in _UNARY.items():
        if name in methods:
            setattr(Tensor, f"__{operator}__", methods[name])

"""Comparisons, and tests for special values."""

import math
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from jtorch._core import promotion
from jtorch._core.dtypes import dtype
from jtorch._core.size import Size, as_shape, broadcast_shape
from jtorch._ops.numerics import is_inexact
from jtorch._tensor import (
    BINARY,
    ELEMENTWISE,
    REAL,
    SAME,
    Operand,
    Tensor,
    alias,
    composite,
    method,
    op,
)

__all__ = [
    "allclose", "broadcast_shapes", "eq", "equal", "ge", "greater", "greater_equal", "gt",
    "isclose", "isfinite", "isinf", "isnan", "isneginf", "isposinf", "isreal", "le", "less",
    "less_equal", "lt", "ne", "not_equal", "result_type",
]  # fmt: skip

_equality = op(method=True, inplace=True, widen=False, layout=BINARY)
_order = op(dtypes=REAL, method=True, inplace=True, widen=False, layout=BINARY)
_test = op(method=True, widen=False, layout=ELEMENTWISE)
_real_test = op(dtypes=REAL, method=True, widen=False, layout=ELEMENTWISE)


@_equality
def eq(input: Array, other: Operand) -> Array:
    """Return where `input == other`."""
    return input == other


@_equality
def ne(input: Array, other: Operand) -> Array:
    """Return where `input != other`."""
    return input != other


@_order
def lt(input: Array, other: Operand) -> Array:
    """Return where `input < other`."""
    return input < other


@_order
def le(input: Array, other: Operand) -> Array:
    """Return where `input <= other`."""
    return input <= other


@_order
def gt(input: Array, other: Operand) -> Array:
    """Return where `input > other`."""
    return input > other


@_order
def ge(input: Array, other: Operand) -> Array:
    """Return where `input >= other`."""
    return input >= other


@_test
def isnan(input: Array) -> Array:
    """Return where `input` is NaN."""
    return input != input


@_test
def isinf(input: Array) -> Array:
    """Return where `input` is infinite."""
    return jnp.isinf(input)


@_test
def isfinite(input: Array) -> Array:
    """Return where `input` is neither infinite nor NaN."""
    return jnp.isfinite(input)


@_real_test
def isposinf(input: Array) -> Array:
    """Return where `input` is positive infinity."""
    return input == math.inf


@_real_test
def isneginf(input: Array) -> Array:
    """Return where `input` is negative infinity."""
    return input == -math.inf


@_test
def isreal(input: Array) -> Array:
    """Return where the imaginary part is zero."""
    return input.imag == 0


@op(dtypes=SAME, method=True, layout=ELEMENTWISE)
def isclose(
    input: Array, other: Array, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> Array:
    """Return where `abs(input - other) <= atol + rtol * abs(other)`."""
    for name, tolerance in (("rtol", rtol), ("atol", atol)):
        if tolerance < 0:
            raise RuntimeError(f"{name} must be greater than or equal to zero, but got {tolerance}")
    close = input == other
    if equal_nan:
        close |= (input != input) & (other != other)
    if not (rtol or atol):
        return close
    if not is_inexact(input):
        input, other = (each.astype(promotion.number_dtype(float).numpy) for each in (input, other))
    error = jnp.abs(input - other)
    return close | (lax.is_finite(error) & (error <= atol + rtol * jnp.abs(other)))


@composite(method=True)
def allclose(
    input: Tensor, other: Tensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> bool:
    """Return whether `isclose` holds everywhere."""
    return bool(isclose(input, other, rtol, atol, equal_nan).all())


@composite(method=True)
def equal(input: Tensor, other: Tensor) -> bool:
    """Return whether two tensors have the same shape and the same values.

    NaN equals nothing. `eq` compares element by element, and `allclose` allows for rounding.

    Example:
        >>> x = torch.tensor([1, 2])
        >>> torch.equal(x, x.clone()), torch.equal(x, x.unsqueeze(0))
        (True, False)
    """
    if not (isinstance(input, Tensor) and isinstance(other, Tensor)):
        found = f"{type(input).__name__} and {type(other).__name__}"
        raise TypeError(f"equal(): both arguments must be Tensor, not {found}")
    return input.shape == other.shape and bool(eq(input, other).all())


@method
def __contains__(self: Tensor, element: Any) -> bool:
    if not isinstance(element, Tensor | int | float | complex) and not hasattr(element, "dtype"):
        raise RuntimeError(
            f"Tensor.__contains__ only supports Tensor or scalar, not {type(element).__name__}"
        )
    return bool(eq(self, element).any())


def result_type(tensor: Any, other: Any) -> dtype:
    """Return the dtype that arithmetic on two tensors or numbers would have."""

    def ranked(each: Any) -> tuple[int, dtype]:
        if isinstance(each, Tensor):
            return promotion.DIMENSIONED if each.ndim else promotion.ZERO_DIM, each.dtype
        number = each.item() if hasattr(each, "item") else each
        if type(number) not in (bool, int, float, complex):
            raise TypeError(f"result_type(): expected a Tensor or a number, not {each!r}")
        return promotion.NUMBER, promotion.number_dtype(type(number))

    return promotion.common_dtype([ranked(tensor), ranked(other)])


def broadcast_shapes(*shapes: Any) -> Size:
    """Return the shape that tensors of the given shapes broadcast to."""
    listed = [as_shape((shape,)) for shape in shapes]
    if any(size < 0 for shape in listed for size in shape):
        raise RuntimeError(f"Trying to create tensor with negative dimension: {listed}")
    return Size(broadcast_shape(*listed))


greater, greater_equal = alias(gt, "greater"), alias(ge, "greater_equal")
less, less_equal = alias(lt, "less"), alias(le, "less_equal")
not_equal = alias(ne, "not_equal")

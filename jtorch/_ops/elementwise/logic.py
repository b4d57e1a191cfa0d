"""Logical and bitwise ops."""

from jax import Array

from jtorch._ops.arguments import refuse_two_numbers
from jtorch._tensor import ELEMENTWISE, INTEGRAL, Dtypes, Exact, Operand, op

__all__ = [
    "bitwise_and", "bitwise_left_shift", "bitwise_not", "bitwise_or", "bitwise_right_shift",
    "bitwise_xor", "logical_and", "logical_not", "logical_or", "logical_xor",
]  # fmt: skip

_logical = op(method=True, inplace=True, layout=ELEMENTWISE)
_bitwise = op(
    dtypes=INTEGRAL, method=True, inplace=True, check=refuse_two_numbers, layout=ELEMENTWISE
)
_shift = op(
    dtypes=Dtypes("i"), method=True, inplace=True, check=refuse_two_numbers, layout=ELEMENTWISE
)


@_logical
def logical_not(input: Exact) -> Array:
    """Return where `input` is zero."""
    return ~input.astype(bool)


@_logical
def logical_and(input: Exact, other: Exact) -> Array:
    """Return where both operands are nonzero."""
    return input.astype(bool) & other.astype(bool)


@_logical
def logical_or(input: Exact, other: Exact) -> Array:
    """Return where either operand is nonzero."""
    return input.astype(bool) | other.astype(bool)


@_logical
def logical_xor(input: Exact, other: Exact) -> Array:
    """Return where exactly one operand is nonzero."""
    return input.astype(bool) ^ other.astype(bool)


@op(dtypes=INTEGRAL, method=True, inplace=True, layout=ELEMENTWISE)
def bitwise_not(input: Array) -> Array:
    """Return `~input`."""
    return ~input


@_bitwise
def bitwise_and(input: Operand, other: Operand) -> Array:
    """Return `input & other`."""
    return input & other


@_bitwise
def bitwise_or(input: Operand, other: Operand) -> Array:
    """Return `input | other`."""
    return input | other


@_bitwise
def bitwise_xor(input: Operand, other: Operand) -> Array:
    """Return `input ^ other`."""
    return input ^ other


@_shift
def bitwise_left_shift(input: Operand, other: Operand) -> Array:
    """Return `input << other`."""
    return input << other


@_shift
def bitwise_right_shift(input: Operand, other: Operand) -> Array:
    """Return `input >> other`."""
    return input >> other

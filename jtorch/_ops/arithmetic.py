"""Elementwise arithmetic."""

from jax import Array

from jtorch._tensor import NUMERIC, Operand, Scalar, op

__all__ = ["add", "mul", "neg", "sub"]


@op(method=True, inplace=True)
def add(input: Operand, other: Operand, *, alpha: Scalar | None = None) -> Array:
    """Return `input + alpha * other`."""
    return input + (other if alpha is None else other * alpha)


@op(dtypes=NUMERIC, method=True, inplace=True)
def sub(input: Operand, other: Operand, *, alpha: Scalar | None = None) -> Array:
    """Return `input - alpha * other`."""
    return input - (other if alpha is None else other * alpha)


@op(method=True, inplace=True)
def mul(input: Operand, other: Operand) -> Array:
    """Return `input * other`."""
    return input * other


@op(dtypes=NUMERIC, method=True, inplace=True, widen=False)
def neg(input: Array) -> Array:
    """Return `-input`."""
    return -input

"""Elementwise arithmetic."""

from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from jtorch._core import dtypes
from jtorch._core.promotion import can_cast
from jtorch._ops.numerics import derivative, direction, is_inexact, magnitude, quotient
from jtorch._tensor import (
    BINARY,
    ELEMENTWISE,
    FLOATING,
    NUMERIC,
    REAL,
    REAL_FLOATING,
    Dtypes,
    Operand,
    Scalar,
    Tensor,
    alias,
    composite,
    op,
)

__all__ = [
    "abs", "absolute", "add", "addcdiv", "addcmul", "copysign", "hypot", "lerp", "mul",
    "multiply", "neg", "negative", "positive", "reciprocal",
    "rsub", "sgn", "sign", "signbit", "sub", "subtract",
]  # fmt: skip


def _scaled(array: Array, factor: Array | None) -> Array:
    if factor is None:
        return array
    given, wanted = map(dtypes.from_numpy_dtype, (factor.dtype, array.dtype))
    if given.is_inexact and not can_cast(given, wanted):
        kind = "complex" if given.is_complex else "floating point"
        raise RuntimeError(f"For {wanted.name} tensors, the factor must not be a {kind} number.")
    return array * factor.astype(array.dtype)


def _refuse_booleans(input: Any, other: Any) -> None:
    for each in (input, other):
        if each._spec.dtype is dtypes.bool_ if isinstance(each, Tensor) else each.__class__ is bool:
            raise RuntimeError(
                "Subtraction, the `-` operator, with a bool tensor is not supported. To invert a "
                "mask, use the `~` operator; to compare two, use `^`."
            )


@op(method=True, inplace=True, layout=BINARY)
def add(input: Operand, other: Operand, *, alpha: Scalar | None = None) -> Array:
    """Return `input + alpha * other`.

    The operands broadcast to one shape, and are promoted to one dtype.

    Args:
        other: A tensor or a number.
        alpha: A factor for `other`, by default 1.

    Example:
        >>> torch.tensor([1, 2]).add(torch.tensor([[1], [2]]), alpha=10)
        tensor([[11, 12],
                [21, 22]])
    """
    return input + _scaled(other, alpha)


@op(dtypes=NUMERIC, method=True, inplace=True, check=_refuse_booleans, layout=BINARY)
def sub(input: Operand, other: Operand, *, alpha: Scalar | None = None) -> Array:
    """Return `input - alpha * other`."""
    return input - _scaled(other, alpha)


@composite(out=True)
def rsub(input: Tensor, other: Tensor | complex, alpha: Tensor | complex | None = None) -> Tensor:
    """Return `other - alpha * input`."""
    if not isinstance(input, Tensor):
        raise TypeError(f"rsub(): argument 'input' must be Tensor, not {type(input).__name__}")
    return sub(other, input, alpha=alpha)


@op(method=True, inplace=True, layout=BINARY)
def mul(input: Operand, other: Operand) -> Array:
    """Return `input * other`."""
    return input * other


@op(dtypes=NUMERIC, method=True, inplace=True, widen=False, layout=ELEMENTWISE)
def neg(input: Array) -> Array:
    """Return `-input`."""
    return -input


@composite(method=True)
def positive(input: Tensor) -> Tensor:
    """Return `input` itself."""
    if input.dtype is dtypes.bool_:
        raise RuntimeError("The `+` operator, on a bool tensor is not supported.")
    return input


@op(dtypes=NUMERIC, method=True, inplace=True, widen=False, layout=ELEMENTWISE)
def abs(input: Array) -> Array:
    """Return the absolute values.

    A complex tensor gives its magnitudes, which are real. The gradient at zero is zero.

    Example:
        >>> torch.tensor([-2, 0, 3]).abs()
        tensor([2, 0, 3])
    """
    return magnitude(input)


@op(dtypes=REAL, method=True, inplace=True, widen=False, layout=ELEMENTWISE)
def sign(input: Array) -> Array:
    """Return -1, 0 or 1 for negative, zero or positive elements."""
    return direction(input)


@op(method=True, inplace=True, widen=False, layout=ELEMENTWISE)
def sgn(input: Array) -> Array:
    """Return `input / abs(input)`, or 0 at 0. This is `sign` extended to complex numbers."""
    return direction(input)


@op(dtypes=REAL, method=True, layout=ELEMENTWISE)
def signbit(input: Array) -> Array:
    """Return whether each element's sign bit is set, as that of `-0.0` is."""
    return jnp.signbit(input)


@op(dtypes=REAL_FLOATING, method=True, inplace=True, layout=ELEMENTWISE)
def copysign(input: Array, other: Operand) -> Array:
    """Return the magnitudes of `input` with the signs of `other`."""
    size = magnitude(input)
    return jnp.where(jnp.signbit(lax.stop_gradient(other)), -size, size)


@op(dtypes=FLOATING, method=True, inplace=True, autocast="cuda_float32", layout=ELEMENTWISE)
def reciprocal(input: Array) -> Array:
    """Return `1 / input`."""
    return quotient(jnp.ones((), input.dtype), input)


@op(dtypes=Dtypes("f"), method=True, inplace=True, layout=ELEMENTWISE)
def hypot(input: Array, other: Array) -> Array:
    """Return `sqrt(input ** 2 + other ** 2)`, with no overflow on the way."""
    return _hypot(input, other)


@derivative(lambda t, result, x, y: t * (x / result), lambda t, result, x, y: t * (y / result))
def _hypot(x: Array, y: Array) -> Array:
    return jnp.hypot(x, y)


@op(dtypes=NUMERIC, method=True, inplace=True, layout=ELEMENTWISE)
def addcmul(input: Array, tensor1: Array, tensor2: Array, *, value: Scalar | None = None) -> Array:
    """Return `input + value * tensor1 * tensor2`."""
    return input + (tensor1 if value is None else tensor1 * value.astype(input.dtype)) * tensor2


@op(method=True, inplace=True, layout=ELEMENTWISE)
def addcdiv(input: Array, tensor1: Array, tensor2: Array, *, value: Scalar | None = None) -> Array:
    """Return `input + value * tensor1 / tensor2`."""
    if not is_inexact(input):
        raise RuntimeError(
            "Integer division with addcdiv is not supported. Convert the tensors to floating "
            "point, or use div() with a rounding_mode."
        )
    return input + quotient(_scaled(tensor1, value), tensor2)


@op(dtypes=Dtypes("fc"), method=True, inplace=True, layout=ELEMENTWISE)
def lerp(input: Array, end: Array, weight: Operand) -> Array:
    """Return `input + weight * (end - input)`."""
    return _lerp(input, end, weight)


@derivative(
    lambda t, _, start, end, weight: t * (1 - weight),
    lambda t, _, start, end, weight: t * weight,
    lambda t, _, start, end, weight: t * (end - start),
)
def _lerp(start: Array, end: Array, weight: Array) -> Array:
    # Measuring from the nearer end makes weights of 0 and 1 exact.
    is_near_start = jnp.abs(weight) < 0.5
    step = jnp.where(is_near_start, weight, weight - 1)
    return jnp.where(is_near_start, start, end) + step * (end - start)


absolute = alias(abs, "absolute")
multiply = alias(mul, "multiply")
negative = alias(neg, "negative")
subtract = alias(sub, "subtract")

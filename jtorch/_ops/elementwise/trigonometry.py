"""Circular and hyperbolic functions."""

import math

import jax.numpy as jnp
from jax import Array, lax

from jtorch._ops.numerics import derivative
from jtorch._tensor import ELEMENTWISE, FLOATING, REAL_FLOATING, alias, op

__all__ = [
    "acos", "acosh", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh",
    "asin", "asinh", "atan", "atan2", "atanh", "cos", "cosh", "deg2rad", "rad2deg", "sin", "sinc",
    "sinh", "tan", "tanh",
]  # fmt: skip

_floating = op(dtypes=FLOATING, method=True, inplace=True, layout=ELEMENTWISE)
_precise = op(
    dtypes=FLOATING, method=True, inplace=True, autocast="cuda_float32", layout=ELEMENTWISE
)
_real = op(dtypes=REAL_FLOATING, method=True, inplace=True, layout=ELEMENTWISE)


@_floating
def sin(input: Array) -> Array:
    """Return the sines of angles in radians. Integers give floats.

    Example:
        >>> torch.sin(torch.tensor([0.0, torch.pi / 6, torch.pi / 2]))
        tensor([0.0000, 0.5000, 1.0000])
    """
    return lax.sin(input)


@_floating
def cos(input: Array) -> Array:
    """Return the cosines of angles in radians. Integers give floats.

    Example:
        >>> torch.cos(torch.tensor([0.0, torch.pi / 3, torch.pi]))
        tensor([ 1.0000,  0.5000, -1.0000])
    """
    return lax.cos(input)


@_precise
def tan(input: Array) -> Array:
    """Return the tangents."""
    return lax.tan(input)


@_precise
def asin(input: Array) -> Array:
    """Return the inverse sines."""
    return lax.asin(input)


@_precise
def acos(input: Array) -> Array:
    """Return the inverse cosines."""
    return lax.acos(input)


@_floating
def atan(input: Array) -> Array:
    """Return the inverse tangents."""
    return lax.atan(input)


@_precise
def sinh(input: Array) -> Array:
    """Return the hyperbolic sines."""
    return lax.sinh(input)


@_precise
def cosh(input: Array) -> Array:
    """Return the hyperbolic cosines."""
    return lax.cosh(input)


@_floating
def tanh(input: Array) -> Array:
    """Return the hyperbolic tangents.

    Each is `(exp(x) - exp(-x)) / (exp(x) + exp(-x))`, which lies between -1 and 1.

    Example:
        >>> torch.tanh(torch.tensor([-1.0, 0.0, 20.0]))
        tensor([-0.7616,  0.0000,  1.0000])
    """
    return _tanh(input)


@derivative(lambda t, result, x: t * (1 - result * result))
def _tanh(x: Array) -> Array:
    return lax.tanh(x)


@_floating
def asinh(input: Array) -> Array:
    """Return the inverse hyperbolic sines."""
    return lax.asinh(input)


@_floating
def acosh(input: Array) -> Array:
    """Return the inverse hyperbolic cosines."""
    return lax.acosh(input)


@_floating
def atanh(input: Array) -> Array:
    """Return the inverse hyperbolic tangents."""
    return lax.atanh(input)


@_real
def atan2(input: Array, other: Array) -> Array:
    """Return the angle of each point `(other, input)`, between -pi and pi."""
    return _atan2(input, other)


def _squared_radius(y: Array, x: Array) -> Array:
    """Return it as a divisor, which makes the gradient at the origin 0."""
    squared = y * y + x * x
    return jnp.where(squared == 0, math.inf, squared)


@derivative(
    lambda t, _, y, x: t * (x / _squared_radius(y, x)),
    lambda t, _, y, x: t * (-y / _squared_radius(y, x)),
)
def _atan2(y: Array, x: Array) -> Array:
    return jnp.arctan2(y, x)


@_floating
def sinc(input: Array) -> Array:
    """Return `sin(pi * input) / (pi * input)`, or 1 at 0."""
    return jnp.sinc(input)


@_real
def deg2rad(input: Array) -> Array:
    """Convert degrees to radians."""
    return input * (math.pi / 180)


@_real
def rad2deg(input: Array) -> Array:
    """Convert radians to degrees."""
    return input * (180 / math.pi)


arccos, arccosh = alias(acos, "arccos"), alias(acosh, "arccosh")
arcsin, arcsinh = alias(asin, "arcsin"), alias(asinh, "arcsinh")
arctan, arctanh = alias(atan, "arctan"), alias(atanh, "arctanh")
arctan2 = alias(atan2, "arctan2")

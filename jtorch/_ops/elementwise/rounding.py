"""Rounding."""

import jax.numpy as jnp
from jax import Array, lax

from jtorch._ops.numerics import derivative, is_inexact, quotient
from jtorch._tensor import ELEMENTWISE, Dtypes, alias, op

__all__ = ["ceil", "fix", "floor", "frac", "nextafter", "round", "trunc"]

_rounding = op(dtypes=Dtypes("if"), method=True, inplace=True, layout=ELEMENTWISE)


@_rounding
def floor(input: Array) -> Array:
    """Round down."""
    return jnp.floor(input)


@_rounding
def ceil(input: Array) -> Array:
    """Round up."""
    return jnp.ceil(input)


@_rounding
def trunc(input: Array) -> Array:
    """Round towards zero."""
    return jnp.trunc(input)


@_rounding
def round(input: Array, *, decimals: int = 0) -> Array:
    """Round to `decimals` places, with halves going to the even neighbour."""
    if not decimals:
        return jnp.round(input)
    if not is_inexact(input):
        raise NotImplementedError(f"round with decimals is not implemented for {input.dtype}")
    scale = jnp.asarray(10.0 ** abs(decimals), input.dtype)
    if decimals > 0:
        return quotient(jnp.round(input * scale), scale)
    return jnp.round(quotient(input, scale)) * scale


@op(dtypes=Dtypes("f"), method=True, inplace=True, layout=ELEMENTWISE)
def frac(input: Array) -> Array:
    """Return the fractional parts, with the signs of `input`."""
    return input - jnp.trunc(input)


@op(dtypes=Dtypes("f"), method=True, inplace=True, widen=False, layout=ELEMENTWISE)
def nextafter(input: Array, other: Array) -> Array:
    """Return the floating-point neighbours of `input` in the direction of `other`."""
    return _nextafter(input, lax.stop_gradient(other))


@derivative(lambda t, _, x, y: jnp.where(x == y, 0, t))
def _nextafter(x: Array, y: Array) -> Array:
    return jnp.nextafter(x, y)


fix = alias(trunc, "fix")

"""Division, remainders and common divisors."""

from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from jtorch._ops.arguments import refuse_two_numbers
from jtorch._ops.elementwise.comparison import ne
from jtorch._ops.numerics import derivative, is_inexact, quotient
from jtorch._tensor import (
    BINARY,
    ELEMENTWISE,
    FLOATING,
    Dtypes,
    Operand,
    Tensor,
    alias,
    composite,
    op,
    require,
)

__all__ = ["div", "divide", "floor_divide", "fmod", "gcd", "lcm", "remainder", "true_divide"]


def _division_by_zero() -> RuntimeError:
    return RuntimeError("ZeroDivisionError: an integer tensor was divided by zero")


def _check_divisor(result: Tensor, other: Any) -> None:
    if result._spec.dtype.is_inexact or not result._spec.numel:
        return
    if isinstance(other, Tensor):
        require(ne(other, 0), _division_by_zero)
    elif not (other.all() if hasattr(other, "all") else other):
        raise _division_by_zero()


def _check_remainder(result: Tensor, input: Any, other: Any) -> None:
    refuse_two_numbers(input, other)
    _check_divisor(result, other)


_whole_division = op(
    dtypes=Dtypes("if"), method=True, inplace=True, check=_check_divisor, layout=BINARY
)
_on_integers = op(dtypes=Dtypes("i"), method=True, inplace=True, layout=ELEMENTWISE)


@composite(method=True, inplace=True, out=True)
def div(
    input: Tensor | complex, other: Tensor | complex, *, rounding_mode: str | None = None
) -> Tensor:
    """Return `input / other`, rounded to a whole number if the mode is "floor" or "trunc"."""
    if rounding_mode is None:
        return _div(input, other)
    if rounding_mode not in ("floor", "trunc"):
        raise RuntimeError(
            "div expected rounding_mode to be one of None, 'trunc', or 'floor' but found "
            f"{rounding_mode!r}"
        )
    return (floor_divide if rounding_mode == "floor" else _trunc_divide)(input, other)


@op(dtypes=FLOATING, layout=BINARY)
def _div(input: Operand, other: Operand) -> Array:
    return quotient(input, other)


@op(dtypes=Dtypes("if"), widen=False, check=_check_divisor, layout=BINARY)
def _trunc_divide(input: Operand, other: Operand) -> Array:
    if is_inexact(input):
        return jnp.trunc(lax.stop_gradient(quotient(input, other)))
    return lax.div(*jnp.broadcast_arrays(input, other))


@_whole_division
def floor_divide(input: Operand, other: Operand) -> Array:
    """Return `input / other` rounded down, as Python's `//` does."""
    return _floor_divide(input, other)


def _floor_divide(x: Array, y: Array) -> Array:
    if not is_inexact(x):
        return jnp.floor_divide(x, y)
    # Flooring `x / y` would be one too high where the quotient rounds up to a whole number.
    x, y = lax.stop_gradient((x, y))
    rest = jnp.fmod(x, y)
    whole = jnp.round(quotient(x - rest, y)) - _overshoots(rest, y).astype(x.dtype)
    plain = quotient(x, y)
    return jnp.where(y == 0, plain, jnp.where(whole == 0, plain * 0, whole))


def _overshoots(rest: Array, divisor: Array) -> Array:
    return (rest != 0) & ((rest < 0) != (divisor < 0))


@op(dtypes=Dtypes("if"), method=True, inplace=True, check=_check_remainder, layout=BINARY)
def remainder(input: Operand, other: Operand) -> Array:
    """Return the remainder with the sign of `other`, as Python's `%` does."""
    return _remainder(input, other)


@derivative(lambda t, *_: t, lambda t, _, x, y: -t * _floor_divide(x, y))
def _remainder(x: Array, y: Array) -> Array:
    rest = jnp.fmod(x, y)
    return jnp.where(_overshoots(rest, y), rest + y, rest)


@_whole_division
def fmod(input: Array, other: Operand) -> Array:
    """Return the remainder with the sign of `input`."""
    return jnp.fmod(input, other)


@_on_integers
def gcd(input: Array, other: Array) -> Array:
    """Return the greatest common divisors."""
    return jnp.gcd(input, other)


@_on_integers
def lcm(input: Array, other: Array) -> Array:
    """Return the least common multiples."""
    return jnp.abs(jnp.lcm(input, other))


divide = alias(div, "divide")
true_divide = alias(div, "true_divide")

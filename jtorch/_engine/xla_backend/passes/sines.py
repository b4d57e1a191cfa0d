"""Sines and cosines of float32 in plain arithmetic, for where XLA calls the C library for each."""

import functools
import math
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from jtorch._engine.flat_jaxpr import Equation
from jtorch._engine.platform import jax_compat
from jtorch._engine.xla_backend.passes.editing import Lowering, lowers

_MIN_SIZE = 4096

# The first 196 bits of 1 / pi, in parts whose products with a float32 are exact in float64.
_BITS, _PART = 196, 28
_INVERSE_PI = 0x517CC1B727220A94FE13ABE8FA9A6EE06DB14ACC9E21C820F
_PARTS = [
    math.ldexp(_INVERSE_PI >> shift & (2**_PART - 1), shift - _BITS)
    for shift in range(_BITS - _PART, -1, -_PART)
]
_TAYLOR = [(-1) ** n * math.pi ** (2 * n + 1) / math.factorial(2 * n + 1) for n in range(7)]


@lowers("sin", "cos")
def as_polynomials(equation: Equation) -> Lowering | None:
    """Lower the sines of a large array to vector arithmetic."""
    (angles,) = equation.inputs
    suits = angles.dtype == "float32" and math.prod(angles.shape) >= _MIN_SIZE
    is_faster = suits and jax_compat.CALLS_FOR_EACH_ANGLE
    return functools.partial(_sine, equation.name) if is_faster else None


def _nearest(x: Array) -> Array:
    return lax.round(x, lax.RoundingMethod.TO_NEAREST_EVEN)


def _sine(name: str, x: Array) -> Array:
    """Return `sin` or `cos`, to the last bit or so, however large the angle."""
    wide = x.astype("float64")
    products = (wide * part for part in _PARTS)
    half_turns: Any = sum(each - 2 * _nearest(each / 2) for each in products)
    whole = _nearest(half_turns + 0.5 if name == "cos" else half_turns)
    rest = half_turns - (whole - 0.5 if name == "cos" else whole)
    series: Array = jnp.full_like(rest, _TAYLOR[-1])
    for coefficient in _TAYLOR[-2::-1]:
        series = series * (rest * rest) + coefficient
    result = (jnp.where(whole == 2 * _nearest(whole / 2), rest, -rest) * series).astype(x.dtype)
    return jax_compat.fence(jnp.where(x == 0, x, result) if name == "sin" else result)

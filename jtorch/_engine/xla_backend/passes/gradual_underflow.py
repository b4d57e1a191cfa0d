"""Primitives that keep subnormal numbers, made of ones that would flush them to zero.

Copies and bit operations keep them. So an operand is scaled up into the normal range through its
bits, and a result is scaled down again in the same way.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtorch._engine.platform import jax_compat
from jtorch._engine.xla_backend.passes.editing import COMPARISONS, Lowering

# Enough to make the least subnormal of any dtype normal, with bits to spare for rounding.
_SHIFT = 64
_SCALE = 2.0**_SHIFT

# These give `s * f(x)` for `s * x`.
HOMOGENEOUS = {"add", "add_any", "clamp", "cumsum", "max", "min", "rem", "sub"}
HOMOGENEOUS |= {"reduce_max", "reduce_min", "reduce_sum"}
# These give `x` for a tiny `x`.
LINEAR_AT_ZERO = {"asin", "asinh", "atan", "atanh", "expm1", "log1p", "sin", "sinh", "tan", "tanh"}
# These jump at zero.
STEPS = {"ceil", "floor", "sign"}


def _bits(x: Any) -> Array:
    return lax.bitcast_convert_type(x, f"int{8 * x.dtype.itemsize}")


def _sign_bit(x: Array) -> Array:
    return (bits := _bits(x)) & np.iinfo(bits.dtype).min


def _is_tiny(x: Array, dtype: Any = None) -> Array:
    return abs(x) < float(jnp.finfo(dtype or x.dtype).tiny)


def _scaled_up(x: Array) -> Array:
    """Return `x * _SCALE`."""
    if not jax_compat.FLUSHES_SUBNORMALS:
        return x * _SCALE
    # Setting an exponent adds the implicit leading bit, which is then subtracted.
    lead = np.array(float(jnp.finfo(x.dtype).tiny) * _SCALE, x.dtype)
    size = abs(lax.bitcast_convert_type(_bits(x) | lead.view(f"i{lead.itemsize}"), x.dtype)) - lead
    scaled = lax.bitcast_convert_type(_bits(size) | _sign_bit(x), x.dtype)
    return jnp.where(_is_tiny(x), scaled, x * _SCALE)


def _scaled_down(y: Array, dtype: Any) -> Array:
    """Return `y / _SCALE` in a dtype that is no wider, rounded once."""
    plain = (y * (1 / _SCALE)).astype(dtype)
    if not jax_compat.FLUSHES_SUBNORMALS and dtype != jnp.bfloat16:
        return plain
    # The last bit of this stands for the least subnormal, so adding to it rounds to a multiple.
    info = jnp.finfo(dtype)
    lead = np.array(2.0 ** (info.minexp - info.nmant + _SHIFT + jnp.finfo(y.dtype).nmant), y.dtype)
    size = (_bits(abs(y) + lead) - lead.view(f"i{lead.itemsize}")).astype(f"int{info.bits}")
    sign = (_sign_bit(y) >> 8 * y.dtype.itemsize - info.bits).astype(size.dtype)
    is_subnormal = abs(y) < float(info.tiny) * _SCALE
    return jnp.where(is_subnormal, lax.bitcast_convert_type(size | sign, dtype), plain)


def _normalized(x: Array) -> Array:
    return jnp.where(_is_tiny(x), _scaled_up(x), x)


def _wide(x: Array) -> Array:
    return x.astype("float64")


def _homogeneous(primitive: Lowering, *arrays: Array) -> Array:
    scaled = primitive(*map(_scaled_up, arrays))
    return jnp.where(lax.is_finite(scaled), _scaled_down(scaled, scaled.dtype), primitive(*arrays))


def _compare(primitive: Lowering, x: Array, y: Array) -> Array:
    def rank(z: Array) -> Array:
        bits = _bits(z)
        return jnp.where(bits < 0, np.iinfo(bits.dtype).min - bits, bits)

    return jnp.where(x == y, primitive(rank(x), rank(y)), primitive(x, y))


def _multiply(_: Any, x: Array, y: Array) -> Array:
    x_is_less = abs(x) < abs(y)
    less, greater = jnp.where(x_is_less, x, y), jnp.where(x_is_less, y, x)
    scaled, plain = _wide(_scaled_up(less)) * _wide(greater), x * y
    return jnp.where(_is_tiny(less) | _is_tiny(plain), _scaled_down(scaled, x.dtype), plain)


def _square(_: Any, x: Array) -> Array:
    scaled, plain = _wide(x * _SCALE) * _wide(x), x * x
    return jnp.where(_is_tiny(plain), _scaled_down(scaled, x.dtype), plain)


def _integer_power(_: Any, x: Array, y: int) -> Array:
    power = functools.reduce(functools.partial(_multiply, None), [x] * abs(y))
    return power if y > 0 else _divide(None, jnp.ones_like(x), power)


def _divide_by_subnormal(_: Any, x: Array, y: Array) -> Array:
    is_small = abs(y) < 1 / _SCALE  # If scaling `x` then overflows, so does the quotient.
    return jnp.where(is_small, _scaled_up(x), x) / jnp.where(is_small, _scaled_up(y), y)


def _divide(_: Any, x: Array, y: Array) -> Array:
    scaled, plain = _wide(_scaled_up(x)) / _wide(y), _divide_by_subnormal(None, x, y)
    underflows = _is_tiny(plain) & (abs(y) >= 1 / _SCALE) & lax.is_finite(y)
    return jnp.where(underflows, _scaled_down(scaled, x.dtype), plain)


def _root(_: Any, x: Array) -> Array:
    root = lax.sqrt(_normalized(x))
    return jnp.where(_is_tiny(x), root * _SCALE**-0.5, root)


def _logarithm(primitive: Lowering, x: Array) -> Array:
    found = primitive(_normalized(x))
    return jnp.where(_is_tiny(x), found - math.log(_SCALE), found)


def _exponential(primitive: Lowering, x: Array) -> Array:
    is_low = x < math.log(2 * float(jnp.finfo(x.dtype).tiny))
    found = primitive(jnp.where(is_low, x * 0.5, x))
    return jnp.where(is_low, _scaled_down(found * _SCALE * found, x.dtype), found)


def _power_of_subnormal(primitive: Lowering, x: Array, y: Array) -> Array:
    is_tiny = _is_tiny(x)
    found = primitive(jnp.where(is_tiny, jnp.copysign(_root(None, abs(x)), x), x), y)
    return jnp.where(is_tiny, found * abs(found), found)


def _power(primitive: Lowering, x: Array, y: Array) -> Array:
    plain = _power_of_subnormal(primitive, x, y)
    size = _square(None, primitive(_root(None, abs(x)), y))
    return jnp.where(_is_tiny(plain), jnp.copysign(size, plain), plain)


def _convert(x: Array, dtype: Any) -> Array:
    if x.dtype == jnp.bfloat16:
        x = lax.bitcast_convert_type(_bits(x).astype("int32") << 16, "float32")
    if dtype == x.dtype:
        return x
    if dtype == np.bool_:
        return _normalized(x) != 0
    if dtype == np.float64:
        return jnp.where(_is_tiny(x), _wide(_scaled_up(x)) * (1 / _SCALE), _wide(x))
    return jnp.where(_is_tiny(x, dtype), _scaled_down(_scaled_up(x), dtype), x.astype(dtype))


# Each takes the plain primitive, then its operands.
EMULATIONS: dict[str, Callable[..., Array]] = {
    **dict.fromkeys(HOMOGENEOUS, _homogeneous),
    **dict.fromkeys(COMPARISONS, _compare),
    **dict.fromkeys(LINEAR_AT_ZERO, lambda plain, x: jnp.where(_is_tiny(x), x, plain(x))),
    **dict.fromkeys(STEPS, lambda plain, x: plain(_normalized(x))),
    "mul": _multiply,
    "square": _square,
    "integer_pow": _integer_power,
    "div": _divide,
    "sqrt": _root,
    "rsqrt": lambda _, x: 1 / _root(None, x),
    "log": _logarithm,
    "exp": _exponential,
    "logistic": lambda _, x: _divide(None, jnp.ones_like(x), 1 + lax.exp(-x)),
    "pow": _power,
}
# These take half the work, and may flush their own results.
ROUGH_EMULATIONS = EMULATIONS | {"div": _divide_by_subnormal, "pow": _power_of_subnormal}


def emulate(
    rule: Callable[..., Array] | None, plain: Lowering, dtype: Any, *arrays: Array
) -> Array:
    """Apply a rule in at least single precision, and return its result in `dtype`."""
    arrays = tuple(
        _convert(x, np.dtype("float32")) if x.dtype == jnp.bfloat16 else x for x in arrays
    )
    result = rule(plain, *arrays) if rule else arrays[0]
    return result if result.dtype == dtype else _convert(result, dtype)

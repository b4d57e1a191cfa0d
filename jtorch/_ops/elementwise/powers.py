"""Powers, roots, exponentials and logarithms."""

import functools
import math
from typing import Any, overload

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtorch import return_types
from jtorch._core import dtypes
from jtorch._ops.arguments import refuse_two_numbers
from jtorch._ops.numerics import derivative, is_inexact, is_known_to_exceed, quotient
from jtorch._tensor import (
    ELEMENTWISE,
    FLOATING,
    REAL_FLOATING,
    Dtypes,
    Exact,
    Operand,
    Tensor,
    composite,
    method,
    op,
    update,
)

__all__ = [
    "exp", "exp2", "expm1", "float_power", "frexp", "ldexp", "log", "log1p", "log2", "log10",
    "logaddexp", "logaddexp2", "logit", "pow", "rsqrt", "sigmoid", "sqrt", "square", "xlogy",
]  # fmt: skip

# These become products and roots. Any other stays a run-time argument, so that an exponent which
# changes at every step compiles nothing.
_STATIC_EXPONENTS = frozenset([*range(-4, 9), 0.5, -0.5])

_floating = op(dtypes=FLOATING, method=True, inplace=True, layout=ELEMENTWISE)
_precise = op(
    dtypes=FLOATING, method=True, inplace=True, autocast="cuda_float32", layout=ELEMENTWISE
)


@overload
def pow(input: Tensor, exponent: Tensor | complex) -> Tensor: ...
@overload
def pow(input: complex, exponent: Tensor) -> Tensor: ...
@composite(method=True, inplace=True, out=True)
def pow(input: Any, exponent: Any) -> Tensor:
    """Return `input` raised to `exponent`. Either may be a number.

    The operands broadcast to one shape. A negative base with a fractional exponent gives NaN.

    Args:
        exponent: A tensor or a number. For an integer tensor, it cannot be a negative `int`.

    Example:
        >>> x = torch.tensor([1, 2, 3])
        >>> x.pow(2), torch.pow(2, x)
        (tensor([1, 4, 9]), tensor([2, 4, 8]))
    """
    if isinstance(exponent, np.generic):
        exponent = exponent.item()
    kind = exponent.__class__
    if (kind is int or kind is float) and isinstance(input, Tensor):
        dtype = input._spec.dtype
        if kind is int and exponent < 0 and not dtype.is_inexact:
            raise RuntimeError("Integers to negative integer powers are not allowed.")
        if exponent in _STATIC_EXPONENTS if dtype.is_inexact else kind is int:
            return _pow(input, exponent)
    refuse_two_numbers(input, exponent)
    return _pow_(input, exponent)


@op(autocast="cuda_float32", layout=ELEMENTWISE)
def _pow(input: Array, exponent: float) -> Array:
    if exponent in (0.5, -0.5):
        return lax.sqrt(input) if exponent > 0 else _rsqrt(input)
    if exponent == 2 and input.dtype != bool:
        return lax.square(input)
    return lax.integer_pow(input.astype("int64") if input.dtype == bool else input, int(exponent))


@op(autocast="cuda_float32", layout=ELEMENTWISE)
def _pow_(input: Operand, exponent: Operand) -> Array:
    if input.dtype == bool:
        return input | ~exponent
    return _power(input, exponent) if is_inexact(input) else _integer_power(input, exponent)


def _by_base(t: Array, _: Array, base: Array, exponent: Array) -> Array:
    return t * jnp.where(exponent == 0, 0, exponent * _power(base, exponent - 1))


def _by_exponent(t: Array, result: Array, base: Array, exponent: Array) -> Array:
    is_flat = (base == 0) & (exponent.real >= 0) & (exponent.imag == 0)
    return t * (result * jnp.log(jnp.where(is_flat, 1, base)))


@derivative(_by_base, _by_exponent)
def _power(base: Array, exponent: Array) -> Array:
    return lax.pow(*jnp.broadcast_arrays(base, exponent))


def _integer_power(base: Array, exponent: Array) -> Array:
    """Square and multiply. Six bits of exponent cover every result that fits in 64 bits."""
    result, square = jnp.ones_like(base), base
    for bit in range(6):
        result = jnp.where(exponent & (1 << bit) != 0, result * square, result)
        square = square * square
    vanishes = jnp.where(exponent < 0, jnp.abs(base) != 1, (exponent >= 64) & (base & 1 == 0))
    return jnp.where(vanishes, 0, result)


@composite(method=True, out=True)
def float_power(input: Tensor | complex, exponent: Tensor | complex) -> Tensor:
    """Return `input` raised to `exponent`, in double precision."""

    def widened(each: Any) -> Any:
        if not isinstance(each, Tensor):
            return each
        return each.to(dtypes.complex128 if each.is_complex() else dtypes.float64)

    return pow(widened(input), widened(exponent))


@method
def float_power_(self: Tensor, exponent: Tensor | complex) -> Tensor:
    """Apply `float_power` in place, and return this tensor."""

    def power() -> Tensor:
        result = float_power(self, exponent)
        if result.dtype is not self.dtype:
            raise RuntimeError(
                f"the base given to float_power_ has dtype {self.dtype.title} but the operation's "
                f"result requires dtype {result.dtype.title}"
            )
        return result

    return update(self, power)


@composite(method=True, inplace=True, out=True)
def square(input: Tensor) -> Tensor:
    """Return `input ** 2`."""
    return _pow(input, 2)


@_floating
def sqrt(input: Array) -> Array:
    """Return the square roots.

    A negative element gives NaN, and the gradient at zero is infinite. Integers give floats.

    Example:
        >>> torch.sqrt(torch.tensor([4.0, 2.0, -1.0]))
        tensor([2.0000, 1.4142,    nan])
    """
    return lax.sqrt(input)


@_precise
def rsqrt(input: Array) -> Array:
    """Return `1 / sqrt(input)`."""
    return _rsqrt(input)


@derivative(lambda t, result, x: t * (-0.5 * result**3))
def _rsqrt(x: Array) -> Array:
    return lax.rsqrt(x)


@_precise
def exp(input: Array) -> Array:
    """Return `e ** input`.

    Integers give floats. In float32 it overflows to infinity from about 88.7.

    Example:
        >>> torch.exp(torch.tensor([0.0, 1.0]))
        tensor([1.0000, 2.7183])
    """
    return lax.exp(input)


@_floating
def exp2(input: Array) -> Array:
    """Return `2 ** input`."""
    return _exp2(input)


@derivative(lambda t, result, x: t * (result * math.log(2)))
def _exp2(x: Array) -> Array:
    # XLA's own goes through `exp`, and misses the exact powers of two. Its `pow` is slow.
    if x.dtype != "float32" or not is_known_to_exceed(x.size, 4096):
        return _power(jnp.full((), 2, x.dtype), x)
    x = jnp.clip(x, -250, 250)
    whole = jnp.round(x)
    exponent = whole.astype("int32")
    low, high = (
        lax.bitcast_convert_type((half + 127) << 23, "float32")
        for half in (exponent >> 1, exponent - (exponent >> 1))
    )
    return lax.exp((x - whole) * math.log(2)) * low * high


@_precise
def expm1(input: Array) -> Array:
    """Return `exp(input) - 1`, accurately near 0."""
    return lax.expm1(input)


@_precise
def log(input: Array) -> Array:
    """Return the natural logarithms.

    Zero gives `-inf`, and a negative element NaN. Integers give floats. For `log(1 + x)` with a
    small `x`, `log1p` is more accurate.

    Example:
        >>> torch.log(torch.tensor([1.0, 2.0, 0.0]))
        tensor([0.0000, 0.6931,   -inf])
    """
    return lax.log(input)


@_precise
def log1p(input: Array) -> Array:
    """Return `log(1 + input)`, accurately near 0."""
    return lax.log1p(input)


@_precise
def log2(input: Array) -> Array:
    """Return the logarithms to base 2."""
    return _logarithm(input, 2)


@_precise
def log10(input: Array) -> Array:
    """Return the logarithms to base 10."""
    return _logarithm(input, 10)


@functools.partial(jax.custom_jvp, nondiff_argnums=(1,))
def _logarithm(x: Array, base: int) -> Array:
    factor = jnp.full((), base, x.dtype)
    result = quotient(lax.log(x), lax.log(factor))
    if jnp.iscomplexobj(x):
        return result
    # Callers floor the result, so a whole power of the base must give a whole number.
    nearest = jnp.round(result)
    power = _exp2(nearest) if base == 2 else _power(factor, nearest)
    return jnp.where(power == x, nearest, result)


@_logarithm.defjvp
def _logarithm_jvp(base: int, primals: Any, tangents: Any) -> tuple[Array, Array]:
    return _logarithm(primals[0], base), tangents[0] / (primals[0] * math.log(base))


@op(dtypes=Dtypes("fc"), method=True, layout=ELEMENTWISE)
def logaddexp(input: Array, other: Array) -> Array:
    """Return `log(exp(input) + exp(other))`, with no overflow on the way."""
    return log_sum(input, other)


def _share(lead: Array) -> Array:
    """Return `1 / (1 + exp(-lead))`. Dividing by a complex infinity would give NaN."""
    if not jnp.iscomplexobj(lead):
        return lax.logistic(lead)
    is_ahead = lead.real > 0
    small = lax.exp(jnp.where(is_ahead, -lead, lead))
    return jnp.where(is_ahead, 1, small) / (1 + small)


@derivative(lambda t, _, x, y: t * _share(x - y), lambda t, _, x, y: t * _share(y - x))
def log_sum(x: Array, y: Array) -> Array:
    """Return `logaddexp` of two arrays."""
    if not jnp.iscomplexobj(x):
        return jnp.logaddexp(x, y)
    # PyTorch keeps the branch of the greater operand, where JAX takes the principal one.
    high, low = jnp.where(x.real > y.real, x, y), jnp.where(x.real > y.real, y, x)
    return high + jnp.where(low.real == -math.inf, 0, lax.log1p(lax.exp(low - high)))


@op(dtypes=Dtypes("f"), method=True, layout=ELEMENTWISE)
def logaddexp2(input: Array, other: Array) -> Array:
    """Return `log2(2 ** input + 2 ** other)`, with no overflow on the way."""
    return _logaddexp2(input, other)


@derivative(
    lambda t, _, x, y: t / (1 + jnp.exp2(y - x)), lambda t, _, x, y: t / (1 + jnp.exp2(x - y))
)
def _logaddexp2(x: Array, y: Array) -> Array:
    return jnp.logaddexp2(x, y)


@_floating
def sigmoid(input: Array) -> Array:
    """Return `1 / (1 + exp(-input))`.

    It turns logits into probabilities, element by element. `logit` is its inverse.

    Example:
        >>> torch.sigmoid(torch.tensor([-2.0, 0.0, 2.0]))
        tensor([0.1192, 0.5000, 0.8808])
    """
    return lax.logistic(input)


@op(dtypes=REAL_FLOATING, method=True, inplace=True, layout=ELEMENTWISE)
def logit(input: Array, eps: float | None = None) -> Array:
    """Return `log(input / (1 - input))`, after clamping `input` to `[eps, 1 - eps]`."""
    if eps is not None and eps >= 0:
        input = jnp.where(input < eps, eps, jnp.where(input > 1 - eps, 1 - eps, input))
    return _logit(input)


@derivative(lambda t, _, x: t / jnp.where((x < 0) | (x > 1), math.nan, x * (1 - x)))
def _logit(x: Array) -> Array:
    return lax.log(x / (1 - x))


@op(dtypes=REAL_FLOATING, method=True, inplace=True, check=refuse_two_numbers, layout=ELEMENTWISE)
def xlogy(input: Operand, other: Operand) -> Array:
    """Return `input * log(other)`, or 0 where `input` is 0."""
    return _xlogy(input, other)


@derivative(
    lambda t, _, x, y: t * jnp.where((x == 0) & (y <= 0), 0, lax.log(y)),
    lambda t, _, x, y: t * (x / y),
)
def _xlogy(x: Array, y: Array) -> Array:
    return jnp.where((x == 0) & (y == y), 0, x * lax.log(y))


@_floating
def ldexp(input: Array, other: Array) -> Array:
    """Return `input * 2 ** other`."""
    # In two steps, because the power may be out of range where the product is not.
    two, half = jnp.full((), 2, input.dtype), jnp.trunc(jnp.clip(other.real, -2e3, 2e3) / 2)
    half = lax.stop_gradient(half).astype(input.dtype)
    return input * _power(two, half) * _power(two, other - half)


@op(method=True, layout=ELEMENTWISE)
def frexp(input: Exact) -> "return_types.frexp":
    """Return mantissas in (-1, 1) and exponents such that `input == mantissa * 2 ** exponent`."""
    if not jnp.issubdtype(input.dtype, jnp.floating):
        raise RuntimeError(f"frexp() only supports floating-point dtypes, not {input.dtype}")
    return return_types.frexp._make((_mantissa(input), jnp.frexp(lax.stop_gradient(input))[1]))


@derivative(lambda t, _, x: t / _power(jnp.full((), 2, x.dtype), jnp.frexp(x)[1].astype(x.dtype)))
def _mantissa(x: Array) -> Array:
    return jnp.frexp(x)[0]

"""The special functions that are also top-level functions and methods."""

import math

import jax.numpy as jnp
from jax import Array, lax

from jtorch._ops.numerics import derivative
from jtorch._tensor import ELEMENTWISE, REAL_FLOATING, Dtypes, Tensor, composite, op

__all__ = [
    "digamma", "erf", "erfc", "erfinv", "i0", "igamma", "igammac", "lgamma", "mvlgamma",
    "polygamma",
]  # fmt: skip

_real = op(dtypes=REAL_FLOATING, method=True, inplace=True, layout=ELEMENTWISE)
_incomplete = op(dtypes=Dtypes("f"), method=True, inplace=True, layout=ELEMENTWISE)


@_real
def erf(input: Array) -> Array:
    """Return the error function."""
    return lax.erf(input)


@_real
def erfc(input: Array) -> Array:
    """Return `1 - erf(input)`, accurately for large inputs."""
    return lax.erfc(input)


@op(dtypes=REAL_FLOATING, method=True, inplace=True, autocast="cuda_float32", layout=ELEMENTWISE)
def erfinv(input: Array) -> Array:
    """Return the inverse of the error function."""
    return lax.erf_inv(input)


@_real
def lgamma(input: Array) -> Array:
    """Return the logarithm of the gamma function's absolute value."""
    return _lgamma(input)


def _lgamma_tangent(t: Array, _: Array, x: Array) -> Array:
    return t * _digamma(x)


@derivative(_lgamma_tangent)
def _lgamma(x: Array) -> Array:
    return jnp.where(x == -math.inf, math.inf, lax.lgamma(x))


@_real
def digamma(input: Array) -> Array:
    """Return the derivative of `lgamma`."""
    return _digamma(input)


def _digamma_tangent(t: Array, _: Array, x: Array) -> Array:
    return t * hurwitz_zeta(jnp.full((), 2, x.dtype), x)


@derivative(_digamma_tangent)
def _digamma(x: Array) -> Array:
    return jnp.where(x == 0, -1 / x, jnp.where(x == math.inf, x, lax.digamma(x)))


@composite(out=True)
def polygamma(n: int, input: Tensor) -> Tensor:
    """Return the `n`th derivative of `digamma`."""
    return _polygamma(input, n)


@op(dtypes=REAL_FLOATING, method=True, inplace=True, layout=ELEMENTWISE)
def _polygamma(input: Array, n: int) -> Array:
    """Return the `n`th derivative of `digamma`."""
    if n < 0:
        raise RuntimeError(f"polygamma(n, x) does not support negative n, but n is {n}")
    if n == 0:
        return _digamma(input)
    scale = (-1) ** (n + 1) * (math.gamma(n + 1) if n <= 170 else math.inf)
    return scale * hurwitz_zeta(jnp.full((), n + 1, input.dtype), input)


def _zeta_by_exponent(*_: Array) -> Array:
    raise NotImplementedError("the derivative of zeta for its first argument is not implemented")


def _zeta_by_offset(t: Array, _: Array, s: Array, q: Array) -> Array:
    return t * (-s * hurwitz_zeta(s + 1, q))


@derivative(_zeta_by_exponent, _zeta_by_offset)
def hurwitz_zeta(s: Array, q: Array) -> Array:
    """Return the sum over `k >= 0` of `(k + q) ** -s`."""
    s, q = jnp.broadcast_arrays(s, q)
    # XLA's series is wrong for negative `q`. The terms below zero mirror a run of positive ones.
    fraction = q - jnp.floor(q)
    sign = jnp.where(s == jnp.floor(s), 1 - 2 * (s % 2), math.nan)
    direct = lax.zeta(s, jnp.where(q < 0, fraction, q))
    whole_line = direct + sign * lax.zeta(s, 1 - fraction)
    result = jnp.where(q < 0, whole_line - sign * lax.zeta(s, 1 - jnp.minimum(q, 0)), direct)
    is_pole = (s == 1) | ((q <= 0) & (q == jnp.floor(q)))
    return jnp.where(
        s < 1, math.nan, jnp.where(is_pole, math.inf, jnp.where(q == math.inf, 0, result))
    )


@op(dtypes=Dtypes("if", to_float=True), method=True, inplace=True)
def mvlgamma(input: Array, p: int) -> Array:
    """Return the logarithm of the multivariate gamma function of dimension `p`."""
    if p < 1:
        raise RuntimeError(f"mvlgamma: p has to be greater than or equal to 1, but is {p}")
    terms = _lgamma(input[..., None] - jnp.arange(p, dtype=input.dtype) * 0.5)
    return terms.sum(-1) + p * (p - 1) / 4 * math.log(math.pi)


@_incomplete
def igamma(input: Array, other: Array) -> Array:
    """Return the regularised lower incomplete gamma function."""
    return _incomplete_gamma(input, other, is_upper=False)


@_incomplete
def igammac(input: Array, other: Array) -> Array:
    """Return the regularised upper incomplete gamma function."""
    return _incomplete_gamma(input, other, is_upper=True)


def _incomplete_gamma(a: Array, x: Array, is_upper: bool) -> Array:
    dtype = a.dtype
    # XLA's series cancels badly in float32, and takes about `sqrt(a)` terms.
    a, x = jnp.broadcast_arrays(a.astype("float64"), x.astype("float64"))
    is_large = (a > 1e6) & (x >= 0)
    series = (lax.igammac if is_upper else lax.igamma)(jnp.where(is_large, 1, a), x)
    result = jnp.where(is_large, _temme(jnp.where(is_large, a, 1), x, is_upper), series)
    return jnp.where((a == 0) & (x > 0), 1 - is_upper, result).astype(dtype)


def _temme(a: Array, x: Array, is_upper: bool) -> Array:
    """Return the first terms of Temme's expansion of an incomplete gamma function for large `a`."""
    excess = jnp.clip(x / a - 1, -0.05, 0.05)  # Any further out, the result is 0 or 1.
    eta = excess * jnp.sqrt(sum(2 * (-excess) ** k / (k + 2) for k in range(10)))
    z, sign = eta * jnp.sqrt(a / 2), 1 if is_upper else -1
    correction = jnp.exp(-z * z) / jnp.sqrt(math.tau * a) * (eta / 12 - 1 / 3 - 2 * eta**2 / 135)
    return 0.5 * lax.erfc(sign * z) + sign * correction


@_real
def i0(input: Array) -> Array:
    """Return the modified Bessel function of the first kind, of order 0."""
    return bessel_i0(input)


def _bessel_i0_tangent(t: Array, _: Array, x: Array) -> Array:
    return t * bessel_i1(x)


@derivative(_bessel_i0_tangent)
def bessel_i0(x: Array) -> Array:
    """Return `i0` of an array."""
    return lax.bessel_i0e(x) * jnp.exp(jnp.abs(x))


def _bessel_i1_tangent(t: Array, result: Array, x: Array) -> Array:
    return t * jnp.where(x == 0, 0.5, bessel_i0(x) - result / jnp.where(x == 0, 1, x))


@derivative(_bessel_i1_tangent)
def bessel_i1(x: Array) -> Array:
    """Return `special.i1` of an array."""
    return lax.bessel_i1e(x) * jnp.exp(jnp.abs(x))

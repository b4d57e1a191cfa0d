"""Special functions."""

import importlib
import math
from collections.abc import Callable

import jax.numpy as jnp
import jax.scipy.special
import numpy as np
from jax import Array, lax

from jtorch._core.dtypes import DTypeLike
from jtorch._core.settings import get_default_dtype
from jtorch._ops.arguments import refuse_two_numbers
from jtorch._ops.creation.factories import empty_like
from jtorch._ops.elementwise.powers import exp2, expm1, log1p, logit, xlogy
from jtorch._ops.elementwise.powers import sigmoid as expit
from jtorch._ops.elementwise.rounding import round
from jtorch._ops.elementwise.transcendental import (
    bessel_i0,
    bessel_i1,
    digamma,
    erf,
    erfc,
    erfinv,
    hurwitz_zeta,
    i0,
    polygamma,
)
from jtorch._ops.elementwise.transcendental import digamma as psi
from jtorch._ops.elementwise.transcendental import igamma as gammainc
from jtorch._ops.elementwise.transcendental import igammac as gammaincc
from jtorch._ops.elementwise.transcendental import lgamma as gammaln
from jtorch._ops.elementwise.transcendental import mvlgamma as multigammaln
from jtorch._ops.elementwise.trigonometry import sinc
from jtorch._ops.numerics import derivative
from jtorch._ops.reduction.sums import logsumexp
from jtorch._tensor import ELEMENTWISE, REAL_FLOATING, Operand, Tensor, composite, from_host, op

__all__ = [
    "airy_ai", "bessel_j0", "bessel_j1", "bessel_y0", "bessel_y1", "chebyshev_polynomial_t",
    "chebyshev_polynomial_u", "chebyshev_polynomial_v", "chebyshev_polynomial_w", "digamma", "entr",
    "erf", "erfc", "erfcx", "erfinv", "exp2", "expit", "expm1", "gammainc", "gammaincc", "gammaln",
    "hermite_polynomial_h", "hermite_polynomial_he", "i0", "i0e", "i1", "i1e",
    "laguerre_polynomial_l", "legendre_polynomial_p", "log1p", "log_ndtr", "log_softmax", "logit",
    "logsumexp", "modified_bessel_i0", "modified_bessel_i1", "modified_bessel_k0",
    "modified_bessel_k1", "multigammaln", "ndtr", "ndtri", "polygamma", "psi", "round",
    "scaled_modified_bessel_k0", "scaled_modified_bessel_k1", "shifted_chebyshev_polynomial_t",
    "shifted_chebyshev_polynomial_u", "shifted_chebyshev_polynomial_v",
    "shifted_chebyshev_polynomial_w", "sinc", "softmax", "spherical_bessel_j0", "xlog1py", "xlogy",
    "zeta",
]  # fmt: skip

_SQRT_HALF = math.sqrt(0.5)
_SQRT_PI = math.sqrt(math.pi)
_SQRT_TAU = math.sqrt(math.tau)

_real = op(dtypes=REAL_FLOATING, layout=ELEMENTWISE)
_binary = op(dtypes=REAL_FLOATING, check=refuse_two_numbers, layout=ELEMENTWISE)
_without_gradient = op(dtypes=REAL_FLOATING, differentiable=False, layout=ELEMENTWISE)
_orthogonal = op(
    layout=ELEMENTWISE,
    dtypes=REAL_FLOATING,
    differentiable=False,
    check=lambda x, n: refuse_two_numbers(x, n),
)


def softmax(input: Tensor, dim: int, dtype: DTypeLike | None = None) -> Tensor:
    """Return `exp(input)`, scaled to sum to 1 along `dim`."""
    return input.softmax(dim, dtype=dtype)


def log_softmax(input: Tensor, dim: int, *, dtype: DTypeLike | None = None) -> Tensor:
    """Return the logarithm of `softmax`, with no underflow on the way."""
    return input.log_softmax(dim, dtype=dtype)


@_real
def entr(input: Array) -> Array:
    """Return `-input * log(input)`: 0 at 0, and minus infinity below it."""
    return _entr(input)


@derivative(lambda t, _, x: t * -(1 + lax.log(x)))
def _entr(x: Array) -> Array:
    return jnp.where(x < 0, -math.inf, jnp.where(x == 0, 0, -x * lax.log(x)))


@_binary
def xlog1py(input: Operand, other: Operand) -> Array:
    """Return `input * log1p(other)`, or 0 where `input` is 0."""
    return _xlog1py(input, other)


@derivative(
    lambda t, _, x, y: t * jnp.where((x == 0) & (y <= -1), 0, lax.log1p(y)),
    lambda t, _, x, y: t * (x / (1 + y)),
)
def _xlog1py(x: Array, y: Array) -> Array:
    return jnp.where((x == 0) & (y == y), 0, x * lax.log1p(y))


@_real
def erfcx(input: Array) -> Array:
    """Return `exp(input ** 2) * erfc(input)`, with no overflow on the way."""
    return _erfcx(input)


@derivative(lambda t, result, x: t * (2 * x * result - 2 / _SQRT_PI))
def _erfcx(x: Array) -> Array:
    # The product is accurate for small inputs, and Laplace's continued fraction for the rest.
    start, depth = (3, 10) if x.dtype == "float32" else (6, 16)
    fraction = x
    for level in range(depth, 0, -1):
        fraction = x + level / 2 / fraction
    return jnp.where(x < start, jnp.exp(x * x) * lax.erfc(x), 1 / (_SQRT_PI * fraction))


@_real
def ndtr(input: Array) -> Array:
    """Return the standard normal distribution function."""
    return 0.5 * lax.erfc(input * -_SQRT_HALF)


@_real
def log_ndtr(input: Array) -> Array:
    """Return `log(ndtr(input))`, accurately in both tails."""
    return _log_ndtr(input)


@derivative(lambda t, _, x: t * (2 / _SQRT_TAU / _erfcx(x * -_SQRT_HALF)))
def _log_ndtr(x: Array) -> Array:
    z = x * _SQRT_HALF
    return jnp.where(x < -1, jnp.log(0.5 * _erfcx(-z)) - z * z, jnp.log1p(-0.5 * lax.erfc(z)))


@_real
def ndtri(input: Array) -> Array:
    """Return the inverse of `ndtr`."""
    return _ndtri(input)


@derivative(lambda t, result, p: t * (_SQRT_TAU * jnp.exp(0.5 * result * result)))
def _ndtri(p: Array) -> Array:
    return jnp.where((p >= 0) & (p <= 1), jax.scipy.special.ndtri(p), math.nan)


@_binary
def zeta(input: Operand, other: Operand) -> Array:
    """Return the Hurwitz zeta function: the sum over `k >= 0` of `(k + other) ** -input`."""
    return hurwitz_zeta(input, other)


@_real
def i0e(input: Array) -> Array:
    """Return `exp(-abs(input)) * i0(input)`."""
    return lax.bessel_i0e(input)


@_real
def i1(input: Array) -> Array:
    """Return the modified Bessel function of the first kind, of order 1."""
    return bessel_i1(input)


@_real
def i1e(input: Array) -> Array:
    """Return `exp(-abs(input)) * i1(input)`."""
    return lax.bessel_i1e(input)


@_without_gradient
def modified_bessel_i0(input: Array) -> Array:
    """Return `i0(input)`, with no gradient."""
    return bessel_i0(input)


@_without_gradient
def modified_bessel_i1(input: Array) -> Array:
    """Return `i1(input)`, with no gradient."""
    return bessel_i1(input)


@_without_gradient
def spherical_bessel_j0(input: Array) -> Array:
    """Return `sin(input) / input`, or its limit."""
    return jnp.where(input == 0, 1, jnp.where(jnp.isinf(input), 0, jnp.sin(input) / input))


def _from_scipy(name: str, theirs: str, description: str) -> Callable[..., Tensor]:
    """Return a function that XLA lacks. SciPy computes it on the host, with no gradient."""

    def function(input: Tensor) -> Tensor:
        if input.is_complex():
            raise NotImplementedError(f"\"{name}\" not implemented for '{input.dtype.title}'")
        dtype = input.dtype if input.is_floating_point() else get_default_dtype()
        if input.is_meta:
            return input.detach().to(dtype, copy=True)
        compute = getattr(importlib.import_module("scipy.special"), theirs)
        with np.errstate(all="ignore"):
            values = compute(input._host().astype(np.float64))
            values = np.array(values[0] if compute.nout > 1 else values, dtype.numpy)
        result = from_host(values, input.device)
        return result if input.is_contiguous() else empty_like(input, dtype=dtype).copy_(result)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"Return {description}, with no gradient."
    return composite(out=True)(function)


airy_ai = _from_scipy("airy_ai", "airy", "the Airy function Ai")
bessel_j0 = _from_scipy("bessel_j0", "j0", "the Bessel function J0")
bessel_j1 = _from_scipy("bessel_j1", "j1", "the Bessel function J1")
bessel_y0 = _from_scipy("bessel_y0", "y0", "the Bessel function Y0")
bessel_y1 = _from_scipy("bessel_y1", "y1", "the Bessel function Y1")
modified_bessel_k0 = _from_scipy("modified_bessel_k0", "k0", "the modified Bessel function K0")
modified_bessel_k1 = _from_scipy("modified_bessel_k1", "k1", "the modified Bessel function K1")
scaled_modified_bessel_k0 = _from_scipy("scaled_modified_bessel_k0", "k0e", "`exp(x) * K0(x)`")
scaled_modified_bessel_k1 = _from_scipy("scaled_modified_bessel_k1", "k1e", "`exp(x) * K1(x)`")


def _polynomial(n: Array, linear: Array, step: Callable[[Array, Array, Array], Array]) -> Array:
    """Return the members of degree `n` of a family that starts with 1 and `linear`.

    `step` takes a degree, that member and the one before it, and returns the next one.
    """
    n, linear = jnp.broadcast_arrays(jnp.trunc(n), linear)

    def advance(degree: Array, pair: tuple[Array, Array]) -> tuple[Array, Array]:
        before, latest = pair
        return latest, jnp.where(degree < n, step(degree.astype(n.dtype), latest, before), latest)

    highest = jnp.max(jnp.where(jnp.isfinite(n), n, 0), initial=0).astype("int64")
    _, result = lax.fori_loop(1, highest, advance, (jnp.ones_like(linear), linear))
    return jnp.where(n == 0, 1, jnp.where(jnp.isfinite(n) & (n > 0), result, 0))


def _chebyshev(x: Array, n: Array, linear: Array) -> Array:
    return _polynomial(n, linear, lambda _, latest, before: 2 * x * latest - before)


@_orthogonal
def chebyshev_polynomial_t(x: Operand, n: Operand) -> Array:
    """Return the Chebyshev polynomial of the first kind."""
    return _chebyshev(x, n, x)


@_orthogonal
def chebyshev_polynomial_u(x: Operand, n: Operand) -> Array:
    """Return the Chebyshev polynomial of the second kind."""
    return _chebyshev(x, n, 2 * x)


@_orthogonal
def chebyshev_polynomial_v(x: Operand, n: Operand) -> Array:
    """Return the Chebyshev polynomial of the third kind."""
    return _chebyshev(x, n, 2 * x - 1)


@_orthogonal
def chebyshev_polynomial_w(x: Operand, n: Operand) -> Array:
    """Return the Chebyshev polynomial of the fourth kind."""
    return _chebyshev(x, n, 2 * x + 1)


@_orthogonal
def shifted_chebyshev_polynomial_t(x: Operand, n: Operand) -> Array:
    """Return `chebyshev_polynomial_t(2 * x - 1, n)`."""
    return _chebyshev(2 * x - 1, n, 2 * x - 1)


@_orthogonal
def shifted_chebyshev_polynomial_u(x: Operand, n: Operand) -> Array:
    """Return `chebyshev_polynomial_u(2 * x - 1, n)`."""
    return _chebyshev(2 * x - 1, n, 4 * x - 2)


@_orthogonal
def shifted_chebyshev_polynomial_v(x: Operand, n: Operand) -> Array:
    """Return `chebyshev_polynomial_v(2 * x - 1, n)`."""
    return _chebyshev(2 * x - 1, n, 4 * x - 3)


@_orthogonal
def shifted_chebyshev_polynomial_w(x: Operand, n: Operand) -> Array:
    """Return `chebyshev_polynomial_w(2 * x - 1, n)`."""
    return _chebyshev(2 * x - 1, n, 4 * x - 1)


@_orthogonal
def hermite_polynomial_h(x: Operand, n: Operand) -> Array:
    """Return the physicists' Hermite polynomial."""
    return _polynomial(n, 2 * x, lambda k, latest, before: 2 * (x * latest - k * before))


@_orthogonal
def hermite_polynomial_he(x: Operand, n: Operand) -> Array:
    """Return the probabilists' Hermite polynomial."""
    return _polynomial(n, x, lambda k, latest, before: x * latest - k * before)


@_orthogonal
def laguerre_polynomial_l(x: Operand, n: Operand) -> Array:
    """Return the Laguerre polynomial."""
    return _polynomial(
        n, 1 - x, lambda k, latest, before: ((2 * k + 1 - x) * latest - k * before) / (k + 1)
    )


@_orthogonal
def legendre_polynomial_p(x: Operand, n: Operand) -> Array:
    """Return the Legendre polynomial."""
    return _polynomial(
        n, x, lambda k, latest, before: ((2 * k + 1) * x * latest - k * before) / (k + 1)
    )

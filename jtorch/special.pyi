"""Written by tools/generate.py from the declarations. Do not edit."""
# mypy: disable-error-code="misc, overload-overlap, override"

from collections.abc import Sequence
from typing import overload

from jtorch._core.dtypes import DTypeLike
from jtorch._tensor.tensor import Tensor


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
]

def airy_ai(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the Airy function Ai, with no gradient."""
def bessel_j0(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the Bessel function J0, with no gradient."""
def bessel_j1(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the Bessel function J1, with no gradient."""
def bessel_y0(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the Bessel function Y0, with no gradient."""
def bessel_y1(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the Bessel function Y1, with no gradient."""
def chebyshev_polynomial_t(
    x: Tensor | complex, n: Tensor | complex, *, out: Tensor | None = None,
) -> Tensor:
    """Return the Chebyshev polynomial of the first kind."""
def chebyshev_polynomial_u(
    x: Tensor | complex, n: Tensor | complex, *, out: Tensor | None = None,
) -> Tensor:
    """Return the Chebyshev polynomial of the second kind."""
def chebyshev_polynomial_v(
    x: Tensor | complex, n: Tensor | complex, *, out: Tensor | None = None,
) -> Tensor:
    """Return the Chebyshev polynomial of the third kind."""
def chebyshev_polynomial_w(
    x: Tensor | complex, n: Tensor | complex, *, out: Tensor | None = None,
) -> Tensor:
    """Return the Chebyshev polynomial of the fourth kind."""
def digamma(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the derivative of `lgamma`."""
def entr(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `-input * log(input)`: 0 at 0, and minus infinity below it."""
def erf(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the error function."""
def erfc(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `1 - erf(input)`, accurately for large inputs."""
def erfcx(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `exp(input ** 2) * erfc(input)`, with no overflow on the way."""
def erfinv(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse of the error function."""
def exp2(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `2 ** input`."""
def expit(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `1 / (1 + exp(-input))`.

    It turns logits into probabilities, element by element. `logit` is its inverse.

    Example:
        >>> torch.sigmoid(torch.tensor([-2.0, 0.0, 2.0]))
        tensor([0.1192, 0.5000, 0.8808])
    """
def expm1(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `exp(input) - 1`, accurately near 0."""
def gammainc(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the regularised lower incomplete gamma function."""
def gammaincc(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the regularised upper incomplete gamma function."""
def gammaln(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the logarithm of the gamma function's absolute value."""
def hermite_polynomial_h(
    x: Tensor | complex, n: Tensor | complex, *, out: Tensor | None = None,
) -> Tensor:
    """Return the physicists' Hermite polynomial."""
def hermite_polynomial_he(
    x: Tensor | complex, n: Tensor | complex, *, out: Tensor | None = None,
) -> Tensor:
    """Return the probabilists' Hermite polynomial."""
def i0(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the modified Bessel function of the first kind, of order 0."""
def i0e(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `exp(-abs(input)) * i0(input)`."""
def i1(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the modified Bessel function of the first kind, of order 1."""
def i1e(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `exp(-abs(input)) * i1(input)`."""
def laguerre_polynomial_l(
    x: Tensor | complex, n: Tensor | complex, *, out: Tensor | None = None,
) -> Tensor:
    """Return the Laguerre polynomial."""
def legendre_polynomial_p(
    x: Tensor | complex, n: Tensor | complex, *, out: Tensor | None = None,
) -> Tensor:
    """Return the Legendre polynomial."""
def log1p(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `log(1 + input)`, accurately near 0."""
def log_ndtr(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `log(ndtr(input))`, accurately in both tails."""
@overload
def log_softmax(input: Tensor, dim: int, *, dtype: DTypeLike | None = None) -> Tensor:
    """Return the logarithm of `softmax`, with no underflow on the way."""
@overload
def log_softmax(input: Tensor, *, axis: int, dtype: DTypeLike | None = None) -> Tensor: ...
def logit(input: Tensor, eps: float | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return `log(input / (1 - input))`, after clamping `input` to `[eps, 1 - eps]`."""
@overload
def logsumexp(
    input: Tensor, dim: int | Sequence[int] | None, keepdim: bool = False, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return `log(sum(exp(input)))` over `dim`, with no overflow on the way."""
@overload
def logsumexp(
    input: Tensor, dim: int | Sequence[int] | None, *, keepdims: bool, out: Tensor | None = None,
) -> Tensor: ...
@overload
def logsumexp(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdim: bool = False,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def logsumexp(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdims: bool, out: Tensor | None = None,
) -> Tensor: ...
def modified_bessel_i0(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `i0(input)`, with no gradient."""
def modified_bessel_i1(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `i1(input)`, with no gradient."""
def modified_bessel_k0(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the modified Bessel function K0, with no gradient."""
def modified_bessel_k1(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the modified Bessel function K1, with no gradient."""
def multigammaln(input: Tensor, p: int, *, out: Tensor | None = None) -> Tensor:
    """Return the logarithm of the multivariate gamma function of dimension `p`."""
def ndtr(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the standard normal distribution function."""
def ndtri(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse of `ndtr`."""
def polygamma(n: int, input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the `n`th derivative of `digamma`."""
def psi(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the derivative of `lgamma`."""
def round(input: Tensor, *, decimals: int = 0, out: Tensor | None = None) -> Tensor:
    """Round to `decimals` places, with halves going to the even neighbour."""
def scaled_modified_bessel_k0(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `exp(x) * K0(x)`, with no gradient."""
def scaled_modified_bessel_k1(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `exp(x) * K1(x)`, with no gradient."""
def shifted_chebyshev_polynomial_t(
    x: Tensor | complex, n: Tensor | complex, *, out: Tensor | None = None,
) -> Tensor:
    """Return `chebyshev_polynomial_t(2 * x - 1, n)`."""
def shifted_chebyshev_polynomial_u(
    x: Tensor | complex, n: Tensor | complex, *, out: Tensor | None = None,
) -> Tensor:
    """Return `chebyshev_polynomial_u(2 * x - 1, n)`."""
def shifted_chebyshev_polynomial_v(
    x: Tensor | complex, n: Tensor | complex, *, out: Tensor | None = None,
) -> Tensor:
    """Return `chebyshev_polynomial_v(2 * x - 1, n)`."""
def shifted_chebyshev_polynomial_w(
    x: Tensor | complex, n: Tensor | complex, *, out: Tensor | None = None,
) -> Tensor:
    """Return `chebyshev_polynomial_w(2 * x - 1, n)`."""
def sinc(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `sin(pi * input) / (pi * input)`, or 1 at 0."""
@overload
def softmax(input: Tensor, dim: int, dtype: DTypeLike | None = None) -> Tensor:
    """Return `exp(input)`, scaled to sum to 1 along `dim`."""
@overload
def softmax(input: Tensor, *, axis: int, dtype: DTypeLike | None = None) -> Tensor: ...
def spherical_bessel_j0(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `sin(input) / input`, or its limit."""
def xlog1py(
    input: Tensor | complex, other: Tensor | complex, *, out: Tensor | None = None,
) -> Tensor:
    """Return `input * log1p(other)`, or 0 where `input` is 0."""
def xlogy(input: Tensor | complex, other: Tensor | complex, *, out: Tensor | None = None) -> Tensor:
    """Return `input * log(other)`, or 0 where `input` is 0."""
def zeta(input: Tensor | complex, other: Tensor | complex, *, out: Tensor | None = None) -> Tensor:
    """Return the Hurwitz zeta function: the sum over `k >= 0` of `(k + other) ** -input`."""

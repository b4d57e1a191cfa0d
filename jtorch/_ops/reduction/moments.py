"""Variances, covariances and correlations."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jtorch._ops.numerics import (
    Axes,
    Dims,
    average,
    axes_of,
    count_of,
    quotient,
    root,
    squared_magnitude,
)
from jtorch._tensor import FLOATING, Dtypes, Exact, Tensor, composite, op, require

__all__ = ["corrcoef", "cov", "std", "std_mean", "var", "var_mean"]

_inexact = op(dtypes=Dtypes("fc"))


def _options(dim: Any, unbiased: bool | None, correction: float | None) -> tuple[Dims, float]:
    """Return the dimensions and the correction, from any of the overloads."""
    if isinstance(dim, bool):
        dim, unbiased = None, dim
    if correction is None:
        return dim, int(unbiased is None or unbiased)
    if unbiased is not None:
        raise TypeError("pass either unbiased or correction, not both")
    return dim, correction


@composite(method=True, out=True)
def var(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Tensor:
    """Return the variance over `dim`, dividing by the count less `correction` (by default 1)."""
    return _var(input, *_options(dim, unbiased, correction), keepdim, False)


@composite(method=True, out=True)
def std(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Tensor:
    """Return the standard deviation over `dim`, or of all elements.

    For `n` elements `x`, it is `sqrt(sum((x - mean(x)) ** 2) / (n - correction))`.

    Args:
        dim: One dimension or several, which the result lacks.
        unbiased: Another way to give a correction of 1 (True) or 0 (False).
        keepdim: Keep the dimensions with size one.
        correction: By default 1, where NumPy's is 0.

    Example:
        >>> x = torch.tensor([1.0, 3.0])
        >>> x.std(), x.std(correction=0)
        (tensor(1.4142), tensor(1.))
    """
    return _std(input, *_options(dim, unbiased, correction), keepdim, False)


@composite()
def var_mean(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> tuple[Tensor, Tensor]:
    """Return `var` and `mean`."""
    return _var(input, *_options(dim, unbiased, correction), keepdim, True)


@composite()
def std_mean(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> tuple[Tensor, Tensor]:
    """Return `std` and `mean`."""
    return _std(input, *_options(dim, unbiased, correction), keepdim, True)


@_inexact
def _var(input: Array, dim: Dims, correction: float, keepdim: bool, with_mean: bool) -> Any:
    axes = axes_of(input, dim)
    variance = _variance(input, axes, correction, keepdim)
    return (variance, average(input, axes, keepdim)) if with_mean else variance


@_inexact
def _std(input: Array, dim: Dims, correction: float, keepdim: bool, with_mean: bool) -> Any:
    axes = axes_of(input, dim)
    # A deviation may fit in a dtype whose range its square is far outside.
    wide = input.astype(jnp.promote_types(input.dtype, "float64"))
    deviation = root(_variance(wide, axes, correction, keepdim)).astype(input.real.dtype)
    return (deviation, average(input, axes, keepdim)) if with_mean else deviation


def _variance(x: Array, axes: Axes, correction: float, keepdim: bool) -> Array:
    freedom = jnp.maximum(count_of(x, axes) - correction, 0)
    return quotient(_squared_deviations(x, axes, keepdim), freedom)


def _centred(x: Array, axes: Axes) -> Array:
    if 0 in x.shape:
        return x
    # Measuring from the first element leaves a constant exactly 0, which its rounded mean does not.
    first = x[tuple(slice(0, 1) if axis in axes else slice(None) for axis in range(x.ndim))]
    shifted = x - jax.lax.stop_gradient(first)
    return shifted - average(shifted, axes, True)


@functools.partial(jax.custom_jvp, nondiff_argnums=(1, 2))
def _squared_deviations(x: Array, axes: Axes, keepdim: bool) -> Array:
    return jnp.sum(squared_magnitude(_centred(x, axes)), axes, keepdims=keepdim)


@_squared_deviations.defjvp
def _squared_deviations_jvp(axes: Axes, keepdim: bool, arguments: Any, tangents: Any) -> Any:
    # The deviations sum to zero, so the mean's own tangent drops out.
    shares = jnp.real(tangents[0] * jnp.conj(_centred(arguments[0], axes)))
    result = _squared_deviations(arguments[0], axes, keepdim)
    return result, 2 * jnp.sum(shares, axes, keepdims=keepdim)


def _check_weights(fweights: Tensor | None, aweights: Tensor | None) -> None:
    if fweights is not None and fweights.dtype.kind != "i":
        raise RuntimeError(f"cov(): expected fweights to have integral dtype, not {fweights.dtype}")
    if aweights is not None and not aweights.is_floating_point():
        raise RuntimeError(f"cov(): expected aweights to be floating point, not {aweights.dtype}")
    given = [weights for weights in (fweights, aweights) if weights is not None and len(weights)]
    for weights in given:
        require(weights >= 0, lambda: RuntimeError("cov(): weights cannot be negative"))
    if given:
        require(
            (given[0] * given[-1]).any(),
            lambda: RuntimeError("cov(): weights sum to zero, can't be normalized"),
        )


@op(dtypes=Dtypes("ifc", to_float=True), method=True, check=_check_weights)
def cov(
    input: Array,
    *,
    correction: int = 1,
    fweights: Exact | None = None,
    aweights: Array | None = None,
) -> Array:
    """Return the covariances of the rows, with optional frequency and importance weights."""
    return _covariance("cov", input, correction, fweights, aweights)


def _covariance(name: str, input: Array, correction: int, counts: Any, importance: Any) -> Array:
    if input.ndim > 2:
        raise RuntimeError(f"{name}(): expected two or fewer dimensions, but got {input.ndim}")
    rows = jnp.atleast_2d(input)
    weights = jnp.ones(rows.shape[1], jnp.finfo(input.dtype).dtype)
    for label, given in (("fweights", counts), ("aweights", importance)):
        if given is None:
            continue
        if given.ndim > 1 or given.size != weights.size:
            raise RuntimeError(
                f"cov(): expected {label} to hold one number for each of the "
                f"{weights.size} observations, but got the shape {list(given.shape)}"
            )
        weights *= given.real.astype(weights.dtype)
    total = weights.sum()
    lost = 1 if importance is None else (weights * importance.real).sum() / total
    centred = rows - quotient((rows * weights).sum(1, keepdims=True), total)
    products = centred @ (centred * weights).T.conj()
    return quotient(products, jnp.maximum(total - correction * lost, 0)).squeeze()


@op(dtypes=FLOATING, method=True)
def corrcoef(input: Array) -> Array:
    """Return the Pearson correlations of the rows."""
    covariance = _covariance("corrcoef", input, 1, None, None)
    if not covariance.ndim:
        return covariance / covariance
    deviation = jnp.sqrt(jnp.diagonal(covariance).real)
    result = quotient(quotient(covariance, deviation[:, None]), deviation)

    def bounded(part: Array) -> Array:
        return jnp.where(jnp.abs(part) > 1, jnp.sign(part), part)

    if jnp.iscomplexobj(result):
        return jax.lax.complex(bounded(result.real), bounded(result.imag))
    return bounded(result)

"""Vector norms."""

import math
from typing import Any

import jax.numpy as jnp
from jax import Array

from jtorch._core import dtypes
from jtorch._core.dtypes import DTypeLike
from jtorch._core.promotion import promote_types
from jtorch._core.size import wrap_dim
from jtorch._ops.numerics import Axes, Dims, axes_of, magnitude, root, squared_magnitude
from jtorch._tensor import Dtypes, Scalar, Tensor, composite, op

__all__ = ["dist", "frobenius_norm", "norm", "nuclear_norm", "renorm"]

_INEXACT = Dtypes("fc")


def p_norm(x: Array, p: float, axes: Axes, keepdim: bool = False) -> Array:
    """Return the `p`-norm of an array over some axes. Zeros get no gradient."""
    if p == 2:
        return root(jnp.sum(squared_magnitude(x), axes, keepdims=keepdim))
    if p == 0:
        return jnp.sum(x != 0, axes, keepdims=keepdim).astype(x.real.dtype)
    if (p < 0 or p == math.inf) and any(x.shape[axis] == 0 for axis in axes):
        raise RuntimeError(
            f"cannot compute the {p} norm on an empty dimension, because the operation does not "
            "have an identity"
        )
    if math.isinf(p):
        return (jnp.max if p > 0 else jnp.min)(magnitude(x), axes, keepdims=keepdim)
    sizes = magnitude(x)
    wide = sizes.astype("float64") if abs(p) > 4 else sizes  # High powers underflow at 1e-4.
    return _power(jnp.sum(_power(wide, p), axes, keepdims=keepdim), 1 / p).astype(sizes.dtype)


def _power(x: Array, p: float) -> Array:
    if p == 1:
        return x
    powered = jnp.where(x == 0, 1, x) ** (int(p) if p == int(p) else p)
    return jnp.where(x == 0, 0 if p > 0 else math.inf, powered)


@composite(out=True)
def vector_norm(
    x: Tensor,
    ord: float = 2,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """Return the `ord`-norm over `dim`, or of all elements."""
    if not x._spec.dtype.is_inexact:
        raise RuntimeError(
            "linalg.vector_norm: Expected a floating point or complex tensor as input. Got "
            f"{x.dtype.title}"
        )
    if dtype is not None:
        dtype = dtypes.as_dtype(dtype)
        if dtype.kind != x.dtype.kind or promote_types(x.dtype, dtype) is not dtype:
            raise RuntimeError(
                f"linalg.vector_norm: the dtype of the input ({x.dtype}) should be convertible "
                f"without narrowing to the specified dtype ({dtype}), and both real or both complex"
            )
    return _linalg_vector_norm(x, ord, dim, keepdim, dtype)


@op(dtypes=_INEXACT, autocast="cuda_float32")
def _linalg_vector_norm(x: Array, ord: float, dim: Dims, keepdim: bool, dtype: Any) -> Array:
    if not isinstance(ord, int | float):
        raise (RuntimeError if isinstance(ord, complex) else TypeError)(
            f"linalg.vector_norm: Expected a real number as the order of norm, not {ord!r}"
        )
    return p_norm(x, ord, axes_of(x, dim), keepdim)


@composite(method=True)
def norm(
    input: Tensor,
    p: float | str | None = "fro",
    dim: Dims = None,
    keepdim: bool = False,
    out: Tensor | None = None,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """Return the `p`-norm over `dim`, or of all elements. "nuc" is the nuclear norm of matrices.

    For elements `x`, it is `sum(abs(x) ** p) ** (1 / p)`. They must be floating or complex.

    Args:
        p: The order. `"fro"` means 2, `inf` gives the greatest magnitude, and 0 counts the
            elements that are not zero.
        dim: One dimension or several, which the result lacks.
        keepdim: Keep them with size one.
        dtype: A wider dtype to compute in.

    Example:
        >>> x = torch.tensor([[3.0, -4.0], [0.0, 1.0]])
        >>> x.norm(dim=1), x.norm(p=1)
        (tensor([5., 1.]), tensor(8.))
    """
    if p == "nuc":
        return nuclear_norm(input, dim, keepdim, dtype=dtype, out=out)
    if isinstance(p, str) and p != "fro":
        raise RuntimeError(f"norm: p must be a number, 'fro' or 'nuc', not {p!r}")
    order = 2 if p is None or isinstance(p, str) else p
    return vector_norm(input, order, dim, keepdim, dtype=dtype, out=out)


@op(dtypes=_INEXACT)
def nuclear_norm(
    input: Array, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None
) -> Array:
    """Return the sum of the singular values of the matrices in two dimensions."""
    axes = axes_of(input, dim)
    if len(axes) != 2:
        raise RuntimeError(f"norm: the nuclear norm needs exactly 2 dimensions, not {len(axes)}")
    result = jnp.linalg.svdvals(jnp.moveaxis(input, axes, (-2, -1))).sum(-1)
    return jnp.expand_dims(result, axes) if keepdim else result


@composite(out=True)
def frobenius_norm(input: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    """Return the 2-norm over `dim`."""
    return vector_norm(input, 2, dim, keepdim)


@op(dtypes=_INEXACT, method=True, autocast="cuda_float32")
def dist(input: Array, other: Array, p: float = 2) -> Array:
    """Return the `p`-norm of `input - other`."""
    difference = input - other
    return p_norm(difference, p, axes_of(difference, None))


def _check_limit(maxnorm: float) -> None:
    if maxnorm < 0:
        raise RuntimeError(f"renorm: expected maxnorm to be >= 0 but got {maxnorm}")


@op(dtypes=_INEXACT, method=True, inplace=True, autocast="cuda_float32", check=_check_limit)
def renorm(input: Array, p: float, dim: int, maxnorm: Scalar) -> Array:
    """Scale down each slice along `dim` whose `p`-norm exceeds `maxnorm`."""
    if p <= 0:
        raise RuntimeError(f"renorm: non-positive-norm not supported, but p is {p}")
    if input.ndim < 2:
        raise RuntimeError(f"renorm: input needs at least 2 dimensions, got {input.ndim}")
    kept = wrap_dim(dim, input.ndim)
    norms = p_norm(input, p, tuple(axis for axis in range(input.ndim) if axis != kept), True)
    return input * jnp.where(norms > maxnorm, maxnorm / (norms + 1e-7), 1)

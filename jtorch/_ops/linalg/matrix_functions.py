"""Powers, exponentials, norms and products of matrices."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from jtorch._core.dtypes import DTypeLike
from jtorch._core.size import as_shape, wrap_dim
from jtorch._ops.linalg.matrix_helpers import (
    check_inexact,
    check_matrix,
    check_square,
    identity_like,
    matrix_op,
)
from jtorch._ops.linalg.products import SAME_NUMERIC
from jtorch._ops.linalg.solving import inv, inv_ex
from jtorch._ops.linalg.spectral import svdvals
from jtorch._ops.reduction.norms import vector_norm
from jtorch._tensor import (
    NUMERIC,
    SAME_FLOATING,
    Exact,
    Tensor,
    composite,
    is_placeholder,
    op,
    require,
)

_MATRIX_ORDERS = ("fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf)
# The terms of the exponential's series that reach rounding error when the norm is at most 1.
_TAYLOR_TERMS = {32: 10, 64: 18}
# Under `vmap` or a JAX transform the norms cannot be read, so this many squarings are allowed for.
_TRACED_HALVINGS = 24


@op(dtypes=SAME_NUMERIC, widen=False)
def _matrix_power(A: Array, n: int) -> Array:
    check_square("linalg.matrix_power", A)
    return jnp.linalg.matrix_power(A, n) if n else identity_like(A)


@composite(out=True)
def matrix_power(A: Tensor, n: int) -> Tensor:
    """Return a square matrix multiplied by itself `n` times, or its inverse if `n` is negative."""
    return inv(A) if n == -1 else _matrix_power(inv(A) if n < 0 else A, abs(n))


@op()
def _halvings(A: Array) -> Array:
    """Return how often each matrix must be halved for its norm to be under 1."""
    norms = jnp.abs(A).astype("float64").sum(-2).max(-1)
    return jnp.where(jnp.isfinite(norms) & (norms >= 1), jnp.floor(jnp.log2(norms)) + 1, 0)


@matrix_op
def _matrix_exp(A: Array, halvings: Exact, most: int) -> Array:
    halvings = halvings[..., None, None]
    small, result = A * jnp.exp2(-halvings).astype(A.dtype), identity_like(A)
    for term in range(_TAYLOR_TERMS[jnp.finfo(A.dtype).bits], 0, -1):
        result = identity_like(A) + small @ result / term
    for done in range(most):
        # A finished matrix is left out of the square, which might overflow.
        pending = jnp.where(done < halvings, result, 0)
        result = jnp.where(done < halvings, pending @ pending, result)
    return result


def matrix_exp(A: Tensor) -> Tensor:
    """Return the exponential of a square matrix, by scaling and squaring."""
    check_square("linalg.matrix_exp", A)
    check_inexact("linalg.matrix_exp", A)
    if A.is_meta or not A.numel():
        return A.clone()
    halvings = _halvings(A.detach())
    if not is_placeholder(A):
        return _matrix_exp(A, halvings, int(halvings._host().max()))
    error = RuntimeError(f"linalg.matrix_exp: a traced norm must be under 2**{_TRACED_HALVINGS}")
    require(halvings <= _TRACED_HALVINGS, lambda: error)
    return _matrix_exp(A, halvings, _TRACED_HALVINGS)


@op(dtypes=SAME_NUMERIC, widen=False, autocast="cuda_lower", symbolic=False)
def multi_dot(tensors: Sequence[Array]) -> Array:
    """Multiply matrices in the cheapest order. The first and the last may be vectors."""
    shapes = [list(each.shape) for each in tensors]
    if len(tensors) < 2:
        raise RuntimeError(f"multi_dot(): expected at least 2 tensors but got {len(tensors)}")
    ranks = [len(shape) for shape in shapes]
    if {ranks[0], ranks[-1]} - {1, 2} or set(ranks[1:-1]) - {2}:
        raise RuntimeError(f"multi_dot(): tensors must be 2D, or 1D at the ends, but got {shapes}")
    if any(left[-1] != right[0] for left, right in itertools.pairwise(shapes)):
        raise RuntimeError(f"multi_dot(): tensors with shapes {shapes} cannot be multiplied")
    return jnp.linalg.multi_dot(tensors)


@op(dtypes=SAME_FLOATING, autocast="lower")
def vecdot(x: Array, y: Array, *, dim: int = -1) -> Array:
    """Return the dot products along `dim`, conjugating `x`. The two broadcast."""
    product = x.conj() * y
    dim = wrap_dim(dim, product.ndim)
    return product.sum(dim) if product.ndim else product


@op(dtypes=NUMERIC)
def vander(x: Array, *, N: int | None = None) -> Array:
    """Return the powers 0 to `N - 1` of each element, along a new last dimension."""
    x = jnp.atleast_1d(x).astype("int64" if x.dtype.kind in "iu" else x.dtype)
    count = x.shape[-1] if N is None else N
    if count < 1:
        raise RuntimeError(f"linalg.vander: N must be at least 1, but got {count}")
    return jnp.stack([lax.integer_pow(x, power) for power in range(count)], -1)


def diagonal(A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Return a view of the diagonals, by default of the last two dimensions."""
    return A.diagonal(offset, dim1, dim2)


@composite(out=True)
def matrix_norm(
    A: Tensor,
    ord: Any = "fro",
    dim: int | Sequence[int] = (-2, -1),
    keepdim: bool = False,
    *,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """Return a norm of the matrices in two dimensions: "fro", "nuc", or 1, 2, inf or a negative."""
    check_matrix("linalg.matrix_norm", A)
    check_inexact("linalg.matrix_norm", A)
    dims = tuple(wrap_dim(each, A.ndim) for each in as_shape((dim,)))
    if len(dims) != 2 or dims[0] == dims[1]:
        raise RuntimeError(
            f"linalg.matrix_norm: dim must be a 2-tuple of different dims. Got {dim}"
        )
    if ord not in _MATRIX_ORDERS:
        raise RuntimeError(f"linalg.matrix_norm: Order {ord} not supported.")
    if ord == "fro":
        return vector_norm(A, 2, dims, keepdim, dtype=dtype)
    matrices = A.movedim(dims, (-2, -1))
    if ord in ("nuc", 2, -2):
        values = svdvals(matrices if dtype is None else matrices.to(dtype))
    else:
        values = vector_norm(matrices, 1, -2 if abs(ord) == 1 else -1, dtype=dtype)
    if ord == "nuc" or (ord > 0 and not values.shape[-1]):
        result = values.sum(-1)
    else:
        result = values.amax(-1) if ord > 0 else values.amin(-1)
    return result.unsqueeze(min(dims)).unsqueeze(max(dims)) if keepdim else result


@composite(out=True)
def norm(
    A: Tensor,
    ord: float | str | None = None,
    dim: int | Sequence[int] | None = None,
    keepdim: bool = False,
    *,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """Return a vector norm over one dimension or a matrix norm over two.

    Without `ord` and `dim`, return the 2-norm of all elements.
    """
    count = A.ndim if dim is None else len(as_shape((dim,)))
    if count not in (1, 2) and (ord is not None or dim is not None):
        raise RuntimeError(
            f"linalg.norm: the norm must be over 1 or 2 dimensions, not {count}. Pass dim, or use "
            "linalg.vector_norm."
        )
    if isinstance(ord, str) or (ord is not None and count == 2):
        return matrix_norm(A, ord, (0, 1) if dim is None else dim, keepdim, dtype=dtype)
    return vector_norm(A, 2 if ord is None else ord, dim, keepdim, dtype=dtype)


@composite(out=True)
def cond(A: Tensor, p: float | str | None = None) -> Tensor:
    """Return the condition number under a matrix norm, by default the spectral one."""
    if p not in (None, *_MATRIX_ORDERS):
        raise RuntimeError(f"linalg.cond got an invalid norm type: {p}")
    if p not in (None, 2, -2):
        check_square("linalg.cond", A)
        inverse, info = inv_ex(A)
        return (matrix_norm(A, p) * matrix_norm(inverse, p)).masked_fill(info > 0, math.inf)
    values = svdvals(A)
    if not values.shape[-1]:
        return values.sum(-1)
    return values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]

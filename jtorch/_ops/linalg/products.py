"""Products of vectors and matrices."""

import math
from typing import Any

import jax.numpy as jnp
from jax import Array

from jtorch._core.size import broadcast_shape, wrap_dim
from jtorch._tensor import LIKE_INPUT, Dtypes, Scalar, Tensor, alias, composite, method, op, update

__all__ = [
    "addbmm", "addmm", "addmv", "addr", "baddbmm", "bmm", "cross", "dot", "ger", "kron", "matmul",
    "mm", "mv", "outer", "vdot",
]  # fmt: skip

SAME_NUMERIC = Dtypes("ifc", mixes=False)

_product = op(dtypes=SAME_NUMERIC, method=True, widen=False, autocast="lower")
_accumulation = op(dtypes=SAME_NUMERIC, method=True, inplace=True, widen=False, autocast="lower")


def _by(*sizes: Any) -> str:
    return "x".join(map(str, sizes))


def _check_rank(name: str, rank: int, **arrays: Array) -> None:
    for argument, array in arrays.items():
        if array.ndim != rank:
            kind = {1: "a vector", 2: "a matrix"}.get(rank, f"a {rank}D tensor")
            raise RuntimeError(f"{name}: {argument} must be {kind}, but got a {array.ndim}D tensor")


def _multiply(left: Array, right: Array, out_dtype: Any = None) -> Array:
    """Return the matrix product of arrays that have at least one dimension."""
    depth = right.shape[-2 if right.ndim > 1 else 0]
    if left.shape[-1] != depth:
        if left.ndim == right.ndim == 1:
            raise RuntimeError(
                f"inconsistent tensor size, expected tensor [{left.size}] and src [{depth}] to "
                "have the same number of elements"
            )
        if right.ndim == 1:
            raise RuntimeError(f"size mismatch, got mat ({_by(*left.shape)}) and vec ({depth})")
        if right.ndim > 2:
            raise RuntimeError(
                f"Expected size for first two dimensions of batch2 tensor to match batch1, but "
                f"{_by(*left.shape)} and {_by(*right.shape)} cannot be multiplied"
            )
        rows = math.prod(left.shape[:-1])
        raise RuntimeError(
            "mat1 and mat2 shapes cannot be multiplied "
            f"({_by(rows, left.shape[-1])} and {_by(*right.shape)})"
        )
    broadcast_shape(left.shape[:-2], right.shape[:-2])
    wanted = left.dtype if out_dtype is None else out_dtype.numpy
    return jnp.matmul(left, right, preferred_element_type=wanted)


def _check_batches(name: str, batch1: Array, batch2: Array) -> None:
    _check_rank(name, 3, batch1=batch1, batch2=batch2)
    if (batch1.shape[0], batch1.shape[2]) != batch2.shape[:2]:
        raise RuntimeError(
            f"{name}: Expected size for first two dimensions of batch2 tensor to be: "
            f"[{batch1.shape[0]}, {batch1.shape[2]}] but got: {list(batch2.shape[:2])}."
        )


def _scaled(array: Array, factor: Any) -> Array:
    if factor is None:
        return array
    return array * (factor if array.dtype.kind not in "biu" else factor.astype(array.dtype))


def _accumulate(name: str, input: Array, product: Array, beta: Any, alpha: Any) -> Array:
    """Return `beta * input + alpha * product`. A zero `beta` hides even a NaN in `input`."""
    if broadcast_shape(input.shape, product.shape) != product.shape:
        raise RuntimeError(
            f"{name}: an input of shape {list(input.shape)} cannot be expanded to the product's "
            f"shape {list(product.shape)}"
        )
    if beta is not None:
        input = jnp.where(beta == 0, jnp.zeros((), input.dtype), _scaled(input, beta))
    return input + _scaled(product, alpha)


@_product
def matmul(input: Array, other: Array) -> Array:
    """Return the matrix product. Leading dimensions broadcast, and vectors count as matrices.

    This is the operator `@`. Shapes `(..., n, k)` and `(..., k, m)` give `(..., n, m)`. A vector
    is a row on the left and a column on the right, and the result lacks that dimension, so two
    vectors give their dot product.

    Args:
        other: The right factor, which must have the dtype of `input`.

    Example:
        >>> torch.matmul(torch.tensor([[1.0, 2.0], [3.0, 4.0]]), torch.tensor([1.0, 10.0]))
        tensor([21., 43.])
        >>> (torch.ones(8, 2, 3) @ torch.ones(3, 5)).shape
        torch.Size([8, 2, 5])
    """
    if not input.ndim or not other.ndim:
        raise RuntimeError(
            "both arguments to matmul need to be at least 1D, but they are "
            f"{input.ndim}D and {other.ndim}D"
        )
    return _multiply(input, other)


@_product
def mm(input: Array, mat2: Array, out_dtype: Any = None) -> Array:
    """Return the product of two matrices."""
    _check_rank("mm", 2, self=input, mat2=mat2)
    return _multiply(input, mat2, out_dtype)


@_product
def bmm(input: Array, mat2: Array, out_dtype: Any = None) -> Array:
    """Return the products of two equally long batches of matrices."""
    _check_batches("bmm", input, mat2)
    return _multiply(input, mat2, out_dtype)


@op(dtypes=SAME_NUMERIC, method=True, widen=False, autocast="cuda_lower")
def mv(input: Array, vec: Array) -> Array:
    """Return the product of a matrix and a vector."""
    _check_rank("mv", 2, input=input)
    _check_rank("mv", 1, vec=vec)
    return _multiply(input, vec)


def _dot(left: Array, right: Array) -> Array:
    if left.ndim != 1 or right.ndim != 1:
        raise RuntimeError(f"1D tensors expected, but got {left.ndim}D and {right.ndim}D tensors")
    return _multiply(left, right)


@op(dtypes=SAME_NUMERIC, method=True, widen=False)
def dot(input: Array, tensor: Array) -> Array:
    """Return the sum of the products of two vectors' elements."""
    return _dot(input, tensor)


@op(dtypes=SAME_NUMERIC, method=True, widen=False)
def vdot(input: Array, other: Array) -> Array:
    """Return the dot product of the conjugate of `input` with `other`."""
    return _dot(input.conj(), other)


@op(method=True, widen=False)
def outer(input: Array, vec2: Array) -> Array:
    """Return the matrix of every product of an element of each vector."""
    _check_rank("outer", 1, input=input, vec2=vec2)
    return input[:, None] * vec2


@_accumulation
def addmm(
    input: Array,
    mat1: Array,
    mat2: Array,
    *,
    beta: Scalar | None = None,
    alpha: Scalar | None = None,
) -> Array:
    """Return `beta * input + alpha * (mat1 @ mat2)`."""
    _check_rank("addmm", 2, mat1=mat1, mat2=mat2)
    return _accumulate("addmm", input, _multiply(mat1, mat2), beta, alpha)


@op(dtypes=SAME_NUMERIC, method=True, inplace=True, widen=False, autocast="cuda_lower")
def addmv(
    input: Array, mat: Array, vec: Array, *, beta: Scalar | None = None, alpha: Scalar | None = None
) -> Array:
    """Return `beta * input + alpha * (mat @ vec)`."""
    _check_rank("addmv", 2, mat=mat)
    _check_rank("addmv", 1, vec=vec)
    return _accumulate("addmv", input, _multiply(mat, vec), beta, alpha)


@op(method=True, inplace=True, autocast="cuda_lower", layout=LIKE_INPUT)
def addr(
    input: Array,
    vec1: Array,
    vec2: Array,
    *,
    beta: Scalar | None = None,
    alpha: Scalar | None = None,
) -> Array:
    """Return `beta * input + alpha * outer(vec1, vec2)`."""
    _check_rank("addr", 1, vec1=vec1, vec2=vec2)
    return _accumulate("addr", input, vec1[:, None] * vec2, beta, alpha)


@_accumulation
def baddbmm(
    input: Array,
    batch1: Array,
    batch2: Array,
    *,
    beta: Scalar | None = None,
    alpha: Scalar | None = None,
) -> Array:
    """Return `beta * input + alpha * bmm(batch1, batch2)`."""
    _check_batches("baddbmm", batch1, batch2)
    return _accumulate("baddbmm", input, _multiply(batch1, batch2), beta, alpha)


@_product
def addbmm(
    input: Array,
    batch1: Array,
    batch2: Array,
    *,
    beta: Scalar | None = None,
    alpha: Scalar | None = None,
) -> Array:
    """Return `beta * input + alpha * bmm(batch1, batch2).sum(0)`."""
    _check_batches("addbmm", batch1, batch2)
    product = jnp.tensordot(batch1, batch2, ((0, 2), (0, 1)), preferred_element_type=input.dtype)
    return _accumulate("addbmm", input, product, beta, alpha)


@method
def addbmm_(self: Tensor, batch1: Tensor, batch2: Tensor, **factors: Any) -> Tensor:
    """Apply `addbmm` in place. Unlike other in-place ops, it grows the tensor to fit."""
    if batch1.ndim == batch2.ndim == 3 and self.shape != (batch1.shape[1], batch2.shape[2]):
        grown = addbmm(self, batch1, batch2, **factors)
        return update(self.resize_(grown.shape), lambda: grown)
    return update(self, lambda: addbmm(self, batch1, batch2, **factors))


@op(method=True, widen=False)
def kron(input: Array, other: Array) -> Array:
    """Return the Kronecker product: a copy of `other` scaled by each element of `input`."""
    rank = max(input.ndim, other.ndim)
    outer, inner = ((1,) * (rank - each.ndim) + each.shape for each in (input, other))
    left = input.reshape([size for each in outer for size in (each, 1)])
    right = other.reshape([size for each in inner for size in (1, each)])
    return (left * right).reshape([blocks * size for blocks, size in zip(outer, inner)])


@op(dtypes=SAME_NUMERIC, symbolic=False)
def linalg_cross(input: Array, other: Array, *, dim: int = -1) -> Array:
    """Return the cross products of the 3-vectors along `dim`. Other dimensions broadcast."""
    if input.ndim != other.ndim:
        raise RuntimeError("linalg.cross: inputs must have the same number of dimensions.")
    at = wrap_dim(dim, input.ndim)
    if not input.ndim or not input.shape[at] == other.shape[at] == 3:
        raise RuntimeError(
            f"linalg.cross: inputs dimension {dim} must have length 3. Got shapes "
            f"{list(input.shape)} and {list(other.shape)}"
        )
    return jnp.cross(input, other, axis=at)


@composite(method=True, out=True)
def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    """Return the cross products along `dim`, which defaults to the first of size 3."""
    if dim is None and 3 not in input.shape:
        raise RuntimeError(f"cross: no dimension of size 3 in input of shape {list(input.shape)}")
    return linalg_cross(input, other, dim=input.shape.index(3) if dim is None else dim)


ger = alias(outer, "ger")

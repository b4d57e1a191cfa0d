"""Functions of sparse tensors, in which unspecified entries take no part."""

from typing import Any

from jtorch._core.layouts import sparse_coo
from jtorch._ops.creation.legacy_types import legacy_types
from jtorch._ops.sparse import products as _products
from jtorch._ops.sparse.construction import legacy_sparse
from jtorch._ops.sparse.forms import normalized
from jtorch._tensor import Tensor
from jtorch._tensor import overridable as _overridable

(
    BFloat16Tensor, BoolTensor, ByteTensor, CharTensor, DoubleTensor,
    FloatTensor, HalfTensor, IntTensor, LongTensor, ShortTensor,
) = legacy_types(__name__, "cpu", sparse_coo, legacy_sparse)  # fmt: skip


@_overridable
def mm(mat1: Tensor, mat2: Tensor, reduce: str | None = None) -> Tensor:
    """Return a matrix product, which is sparse if both factors are.

    For a CSR `mat1`, `reduce` may combine each row's terms by "sum", "mean", "amax" or "amin".
    """
    if reduce is None:
        return _products.matrix_product(mat1, mat2)
    return _products.reduced_product(mat1, mat2, reduce)


@_overridable
def addmm(mat: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    """Return `beta * mat + alpha * (mat1 @ mat2)`, for a sparse `mat1`."""
    return _products.scaled_sum(mat, _products.matrix_product(mat1, mat2), beta, alpha)


@_overridable
def sampled_addmm(
    input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Any = 1, alpha: Any = 1
) -> Tensor:
    """Return `beta * input + alpha * (mat1 @ mat2)` at the entries of the CSR matrix `input`."""
    return _products.sampled_product(input, mat1, mat2, beta, alpha)


@_overridable
def sum(input: Tensor, dim: Any = None, dtype: Any = None) -> Tensor:
    """Return the sum over `dim`, which is dense if no sparse dimension is left."""
    total = _sparse("sum", input).sum(dim, dtype=dtype)
    return total if total.sparse_dim() else total.to_dense()


@_overridable
def softmax(input: Tensor, dim: int, *, dtype: Any = None) -> Tensor:
    """Return the softmax along `dim`, in which unspecified entries count as minus infinity."""
    return normalized(_sparse("softmax", input), dim, dtype, logarithm=False)


@_overridable
def log_softmax(input: Tensor, dim: int, *, dtype: Any = None) -> Tensor:
    """Return the logarithm of `softmax`."""
    return normalized(_sparse("log_softmax", input), dim, dtype, logarithm=True)


def _sparse(name: str, input: Tensor) -> Tensor:
    if not input.is_sparse:
        raise NotImplementedError(f"sparse.{name} needs a COO tensor, not {input.layout}.")
    return input

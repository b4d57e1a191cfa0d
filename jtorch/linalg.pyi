"""Written by tools/generate.py from the declarations. Do not edit."""
# mypy: disable-error-code="misc, overload-overlap, override"

from collections.abc import Sequence
from typing import Any, overload

import jtorch
from jtorch._core.dtypes import DTypeLike
from jtorch._tensor.tensor import Tensor

from jtorch._ops.linalg.matrix_helpers import LinAlgError as LinAlgError

__all__ = [
    "LinAlgError", "cholesky", "cholesky_ex", "cond", "cross", "det", "diagonal", "eig", "eigh",
    "eigvals", "eigvalsh", "householder_product", "inv", "inv_ex", "ldl_factor", "ldl_factor_ex",
    "ldl_solve", "linalg_cross", "lstsq", "lu", "lu_factor", "lu_factor_ex", "lu_solve", "matmul",
    "matrix_exp", "matrix_norm", "matrix_power", "matrix_rank", "multi_dot", "norm", "pinv", "qr",
    "slogdet", "solve", "solve_ex", "solve_triangular", "svd", "svdvals", "tensorinv",
    "tensorsolve", "vander", "vecdot", "vector_norm",
]

def cholesky(A: Tensor, *, upper: bool = False, out: Tensor | None = None) -> Tensor:
    """Return the triangular `L` with `A = L @ L.mH`, or with `upper` its conjugate transpose."""
def cholesky_ex(
    A: Tensor, *, upper: bool = False, check_errors: bool = False,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.linalg_cholesky_ex:
    """Return the Cholesky factor, and the order of the first minor that is not positive, or 0."""
def cond(A: Tensor, p: float | str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return the condition number under a matrix norm, by default the spectral one."""
@overload
def cross(input: Tensor, other: Tensor, *, dim: int = -1, out: Tensor | None = None) -> Tensor:
    """Return the cross products of the 3-vectors along `dim`. Other dimensions broadcast."""
@overload
def cross(input: Tensor, other: Tensor, *, axis: int, out: Tensor | None = None) -> Tensor: ...
def det(A: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the determinant of a square matrix."""
def diagonal(A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Return a view of the diagonals, by default of the last two dimensions."""
def eig(
    A: Tensor, *, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.linalg_eig:
    """Return the complex eigenvalues and the eigenvectors of a square matrix, in no set order."""
def eigh(
    A: Tensor, UPLO: str = "L", *, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.linalg_eigh:
    """Return the ascending eigenvalues and the eigenvectors of a Hermitian matrix.

    Only its lower ("L") or upper ("U") triangle is read.
    """
def eigvals(A: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the complex eigenvalues of a square matrix, in no set order."""
def eigvalsh(A: Tensor, UPLO: str = "L", *, out: Tensor | None = None) -> Tensor:
    """Return the ascending eigenvalues of a Hermitian matrix."""
def householder_product(input: Tensor, tau: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the first columns of the product of the reflections that `geqrf` packed."""
def inv(A: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse of a square matrix."""
def inv_ex(
    A: Tensor, *, check_errors: bool = False, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.linalg_inv_ex:
    """Like `inv`, and also return the position of the first zero pivot, or 0."""
def ldl_factor(
    A: Tensor, *, hermitian: bool = False, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.linalg_ldl_factor:
    """Return LAPACK's packed `L D L^T` form of a symmetric matrix. It has no gradient."""
def ldl_factor_ex(
    A: Tensor, *, hermitian: bool = False, check_errors: bool = False,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.linalg_ldl_factor_ex:
    """Like `ldl_factor`, and also return the position of the first zero in `D`, or 0."""
def ldl_solve(
    LD: Tensor, pivots: Tensor, B: Tensor, *, hermitian: bool = False, out: Tensor | None = None,
) -> Tensor:
    """Solve `A @ X = B`, given `ldl_factor(A)`. It has no gradient."""
@overload
def linalg_cross(
    input: Tensor, other: Tensor, *, dim: int = -1, out: Tensor | None = None,
) -> Tensor:
    """Return the cross products of the 3-vectors along `dim`. Other dimensions broadcast."""
@overload
def linalg_cross(
    input: Tensor, other: Tensor, *, axis: int, out: Tensor | None = None,
) -> Tensor: ...
def lstsq(
    A: Tensor, B: Tensor, rcond: float | None = None, *, driver: str | None = None,
) -> jtorch.return_types.linalg_lstsq:
    """Return the shortest `X` that minimises `norm(A @ X - B)`.

    `driver` only chooses which of the residuals, rank and singular values come with it.
    """
def lu(
    A: Tensor, *, pivot: bool = True, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.linalg_lu:
    """Return a permutation and two triangular matrices with `A = P @ L @ U`."""
def lu_factor(
    A: Tensor, *, pivot: bool = True, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.linalg_lu_factor:
    """Return both LU factors in one matrix, and the rows swapped, counted from 1."""
def lu_factor_ex(
    A: Tensor, *, pivot: bool = True, check_errors: bool = False,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.linalg_lu_factor_ex:
    """Like `lu_factor`, and also return the position of the first zero pivot, or 0."""
def lu_solve(
    LU: Tensor, pivots: Tensor, B: Tensor, *, left: bool = True, adjoint: bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """Solve a system, or that of the conjugate transpose, given `lu_factor(A)`."""
def matmul(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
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
def matrix_exp(A: Tensor) -> Tensor:
    """Return the exponential of a square matrix, by scaling and squaring."""
@overload
def matrix_norm(
    A: Tensor, ord: Any = "fro", dim: int | Sequence[int] = (-2, -1), keepdim: bool = False, *,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return a norm of the matrices in two dimensions: "fro", "nuc", or 1, 2, inf or a negative."""
@overload
def matrix_norm(
    A: Tensor, ord: Any = "fro", dim: int | Sequence[int] = (-2, -1), *, keepdims: bool,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def matrix_norm(
    A: Tensor, ord: Any = "fro", *, axis: int | Sequence[int], keepdim: bool = False,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def matrix_norm(
    A: Tensor, ord: Any = "fro", *, axis: int | Sequence[int], keepdims: bool,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
def matrix_power(A: Tensor, n: int, *, out: Tensor | None = None) -> Tensor:
    """Return a square matrix multiplied by itself `n` times, or its inverse if `n` is negative."""
def matrix_rank(
    A: Tensor, tol: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None,
    out: Tensor | None = None,
) -> Tensor:
    """Count the singular values above both `atol` and `rtol` times the largest."""
def multi_dot(tensors: Sequence[Tensor], *, out: Tensor | None = None) -> Tensor:
    """Multiply matrices in the cheapest order. The first and the last may be vectors."""
@overload
def norm(
    A: Tensor, ord: float | str | None = None, dim: int | Sequence[int] | None = None,
    keepdim: bool = False, *, dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return a vector norm over one dimension or a matrix norm over two.

    Without `ord` and `dim`, return the 2-norm of all elements.
    """
@overload
def norm(
    A: Tensor, ord: float | str | None = None, dim: int | Sequence[int] | None = None, *,
    keepdims: bool, dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def norm(
    A: Tensor, ord: float | str | None = None, *, axis: int | Sequence[int] | None,
    keepdim: bool = False, dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def norm(
    A: Tensor, ord: float | str | None = None, *, axis: int | Sequence[int] | None, keepdims: bool,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
def pinv(
    A: Tensor, rcond: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None,
    out: Tensor | None = None,
) -> Tensor:
    """Return the pseudoinverse. Singular values that `matrix_rank` would not count are dropped."""
def qr(
    A: Tensor, mode: str = "reduced", *, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.linalg_qr:
    """Return an orthonormal `Q` and an upper triangular `R` with `A = Q @ R`.

    `mode` is "reduced", "complete" for a square `Q`, or "r" for an empty one.
    """
def slogdet(
    A: Tensor, *, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.linalg_slogdet:
    """Return the determinant's sign, and the logarithm of its magnitude."""
def solve(A: Tensor, B: Tensor, *, left: bool = True, out: Tensor | None = None) -> Tensor:
    """Return the `X` with `A @ X = B`, or with `X @ A = B` if not `left`."""
def solve_ex(
    A: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.linalg_solve_ex:
    """Like `solve`, and also return the position of the first zero pivot, or 0."""
def solve_triangular(
    A: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """Solve a system whose matrix is triangular. The other triangle is never read."""
def svd(
    A: Tensor, full_matrices: bool = True, *, driver: str | None = None,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.linalg_svd:
    """Return orthonormal `U` and `Vh` and descending `S` with `A = U @ diag(S) @ Vh`."""
def svdvals(A: Tensor, *, driver: str | None = None, out: Tensor | None = None) -> Tensor:
    """Return the singular values, in descending order."""
def tensorinv(A: Tensor, ind: int = 2, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse under a `tensordot` over `ind` dimensions."""
def tensorsolve(
    A: Tensor, B: Tensor, dims: Sequence[int] | None = None, *, out: Tensor | None = None,
) -> Tensor:
    """Return the `X` with `tensordot(A, X, X.ndim) = B`, after moving `dims` of `A` to its end."""
def vander(x: Tensor, *, N: int | None = None, out: Tensor | None = None) -> Tensor:
    """Return the powers 0 to `N - 1` of each element, along a new last dimension."""
@overload
def vecdot(x: Tensor, y: Tensor, *, dim: int = -1, out: Tensor | None = None) -> Tensor:
    """Return the dot products along `dim`, conjugating `x`. The two broadcast."""
@overload
def vecdot(x: Tensor, y: Tensor, *, axis: int, out: Tensor | None = None) -> Tensor: ...
@overload
def vector_norm(
    x: Tensor, ord: float = 2, dim: int | Sequence[int] | None = None, keepdim: bool = False, *,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return the `ord`-norm over `dim`, or of all elements."""
@overload
def vector_norm(
    x: Tensor, ord: float = 2, dim: int | Sequence[int] | None = None, *, keepdims: bool,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def vector_norm(
    x: Tensor, ord: float = 2, *, axis: int | Sequence[int] | None, keepdim: bool = False,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def vector_norm(
    x: Tensor, ord: float = 2, *, axis: int | Sequence[int] | None, keepdims: bool,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...

"""Square linear systems, inverses and determinants."""

import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtorch import return_types
from jtorch._core.size import Shape, wrap_dims
from jtorch._ops.indexing.gathering import take_along
from jtorch._ops.linalg.matrix_helpers import (
    adjoint,
    check_info,
    check_square,
    check_system,
    diagonal_of,
    factoring_op,
    holds_vectors,
    identity_like,
    matrix_op,
    same_batch,
    substitute,
)
from jtorch._ops.linalg.triangular import check_pivots, first_zero, row_order
from jtorch._tensor import SAME_FLOATING, Exact, Tensor, composite, op
from jtorch._tensor.dispatch.layout_rules import Statics, Strided, column_major_order, each_result


def _rows_in_order(matrices: Array, order: Array) -> Array:
    return take_along(
        matrices, matrices.ndim - 2, jnp.broadcast_to(order[..., None], matrices.shape)
    )


def _solve_factored(factor: Array, order: Array, B: Array) -> Array:
    B = _rows_in_order(same_batch(factor, B)[1], order)
    return substitute(factor, substitute(factor, B, lower=True, unit_diagonal=True), lower=False)


@jax.custom_jvp
def solve_arrays(A: Array, B: Array) -> Array:
    """Return the `X` with `A @ X = B`."""
    factor, _, order = lax.linalg.lu(A)
    return _solve_factored(factor, order, B)


@solve_arrays.defjvp
def _solve_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    # Cheaper than differentiating the factorisation.
    factor, _, order = lax.linalg.lu(primals[0])
    X = _solve_factored(factor, order, primals[1])
    return X, _solve_factored(factor, order, tangents[1] - tangents[0] @ X)


def _zero_pivot(A: Array) -> Array:
    return first_zero(lax.linalg.lu(lax.stop_gradient(A))[0])


def _solved_order(
    shape: Shape, operands: Sequence[Strided], statics: Statics
) -> Sequence[int] | None:
    # The codes of failure have fewer dimensions than the matrix.
    is_solution = len(shape) >= len(operands[0][0])
    return column_major_order(len(shape)) if is_solution and statics["left"] else None


_solving_op = op(
    dtypes=SAME_FLOATING, autocast="float32", layout=each_result(_solved_order, always=True)
)


@_solving_op
def _linalg_solve(A: Array, B: Array, left: bool) -> tuple[Array, Array]:
    check_system("linalg.solve", A, B, left)
    if left:
        return solve_arrays(A, B), _zero_pivot(A)
    return solve_arrays(A.mT, B.mT).mT, _zero_pivot(A.mT)


@composite(out=True)
def solve_ex(
    A: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False
) -> "return_types.linalg_solve_ex":
    """Like `solve`, and also return the position of the first zero pivot, or 0."""
    vectors = holds_vectors(A, B)
    if vectors and not left:
        raise RuntimeError("linalg.solve: Vector right-hand sides are not supported for left=False")
    X, info = _linalg_solve(A, B.unsqueeze(-1) if vectors else B, left)
    if check_errors:
        message = "The solver failed because the input matrix is singular."
        check_info("torch.linalg.solve", info, lambda _: message)
    return return_types.linalg_solve_ex(X.squeeze(-1) if vectors else X, info)


@composite(out=True)
def solve(A: Tensor, B: Tensor, *, left: bool = True) -> Tensor:
    """Return the `X` with `A @ X = B`, or with `X @ A = B` if not `left`."""
    return solve_ex(A, B, left=left, check_errors=True).result


@factoring_op(0)
def _linalg_inv(A: Array) -> tuple[Array, Array]:
    check_square("linalg.inv", A)
    return _inverse(A), _zero_pivot(A)


@jax.custom_jvp
def _inverse(A: Array) -> Array:
    return solve_arrays(A, identity_like(A))


@_inverse.defjvp
def _inverse_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    X = _inverse(primals[0])
    return X, -X @ tangents[0] @ X


def _not_invertible(at: int) -> str:
    return (
        f"The diagonal element {at} is zero, the inversion could not be completed because the "
        "input matrix is singular."
    )


@composite(out=True)
def inv_ex(A: Tensor, *, check_errors: bool = False) -> "return_types.linalg_inv_ex":
    """Like `inv`, and also return the position of the first zero pivot, or 0."""
    result = return_types.linalg_inv_ex(*_linalg_inv(A))
    if check_errors:
        check_info("linalg.inv", result.info, _not_invertible)
    return result


@composite(out=True)
def inv(A: Tensor) -> Tensor:
    """Return the inverse of a square matrix."""
    return inv_ex(A, check_errors=True).inverse


@_solving_op
def _linalg_lu_solve(LU: Array, pivots: Exact, B: Array, left: bool, of_adjoint: bool) -> Array:
    check_system("linalg.lu_solve", LU, B, left)
    order, X = row_order(pivots, LU.shape[-1]), B if left else adjoint(B)
    if of_adjoint == left:
        X = substitute(adjoint(LU), X, lower=True)
        X = substitute(adjoint(LU), X, lower=False, unit_diagonal=True)
        X = _rows_in_order(X, jnp.argsort(order))
    else:
        X = _solve_factored(LU, order, X)
    return X if left else adjoint(X)


@composite(out=True)
def lu_solve(
    LU: Tensor, pivots: Tensor, B: Tensor, *, left: bool = True, adjoint: bool = False
) -> Tensor:
    """Solve a system, or that of the conjugate transpose, given `lu_factor(A)`."""
    check_pivots("linalg.lu_solve", LU, pivots)
    return _linalg_lu_solve(LU, pivots, B, left, adjoint)


@factoring_op(0)
def solve_triangular(
    A: Array, B: Array, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Array:
    """Solve a system whose matrix is triangular. The other triangle is never read."""
    check_system("linalg.solve_triangular", A, B, left)
    return lax.linalg.triangular_solve(
        *same_batch(A, B), left_side=left, lower=not upper, unit_diagonal=unitriangular
    )


def _solve_by_halves(lower: Array, B: Array) -> Array:
    return substitute(adjoint(lower), substitute(lower, B, lower=True), lower=False)


_solve_cholesky = jax.custom_jvp(_solve_by_halves)


@_solve_cholesky.defjvp
def _solve_cholesky_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    # As in PyTorch, the gradient is that of `L @ L.mH`, and so fills both triangles.
    (lower, B), (lower_dot, B_dot) = primals, tangents
    X, half = _solve_cholesky(lower, B), lower_dot @ adjoint(lower)
    return X, _solve_by_halves(lower, B_dot - (half + adjoint(half)) @ X)


@factoring_op(0)
def cholesky_solve(input: Array, input2: Array, upper: bool = False) -> Array:
    """Solve `A @ X = input`, given the Cholesky factor `input2` of `A`."""
    check_system("cholesky_solve", input2, input)
    return _solve_cholesky(adjoint(input2) if upper else input2, input)


@factoring_op(0)
def cholesky_inverse(input: Array, upper: bool = False) -> Array:
    """Return the inverse of a matrix, given its Cholesky factor."""
    check_square("cholesky_inverse", input)
    return _solve_cholesky(adjoint(input) if upper else input, identity_like(input))


def _pivots_and_parity(A: Array) -> tuple[Array, Array]:
    """Return the diagonal of `U`, and the sign that LU's row swaps give the determinant."""
    factor, pivots, _ = lax.linalg.lu(A)
    swaps = (pivots != lax.iota("int32", A.shape[-1])).sum(-1)
    return diagonal_of(factor), (1 - 2 * (swaps & 1)).astype(A.dtype)


@jax.custom_jvp
def _determinant(A: Array) -> Array:
    diagonal, parity = _pivots_and_parity(A)
    return parity * diagonal.prod(-1)


@_determinant.defjvp
def _determinant_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    """The adjugate is `det(A) * inv(A)`. Nudging zero pivots keeps that true of singular ones."""
    (A,), (A_dot,) = primals, tangents
    factor, _, order = lax.linalg.lu(A)
    scale = lax.stop_gradient(abs(factor).max((-2, -1), keepdims=True, initial=0))
    nudge = jnp.finfo(A.dtype).eps * jnp.where(scale == 0, 1, scale)
    factor = factor + jnp.where(factor == 0, nudge, 0) * identity_like(A)
    nudged = _pivots_and_parity(lax.stop_gradient(A))[1] * diagonal_of(factor).prod(-1)
    adjugate = nudged[..., None, None] * _solve_factored(factor, order, identity_like(A))
    return _determinant(A), (adjugate.mT * A_dot).sum((-2, -1))


@matrix_op
def det(A: Array) -> Array:
    """Return the determinant of a square matrix."""
    check_square("linalg.det", A)
    return _determinant(A)


def _sign_and_log(A: Array) -> tuple[Array, Array]:
    check_square("linalg.slogdet", A)
    diagonal, parity = _pivots_and_parity(A)
    size = abs(diagonal)
    signs = diagonal / jnp.where(size == 0, 1, size) if A.dtype.kind == "c" else jnp.sign(diagonal)
    return parity * signs.prod(-1), jnp.log(size).sum(-1)


@matrix_op
def slogdet(A: Array) -> "return_types.linalg_slogdet":
    """Return the determinant's sign, and the logarithm of its magnitude."""
    return return_types.linalg_slogdet._make(_sign_and_log(A))


@matrix_op
def logdet(input: Array) -> Array:
    """Return the logarithm of the determinant, which is NaN if that is negative."""
    sign, log = _sign_and_log(input)
    return log + jnp.log(sign) if input.dtype.kind == "c" else jnp.where(sign < 0, jnp.nan, log)


@composite(out=True)
def tensorinv(A: Tensor, ind: int = 2) -> Tensor:
    """Return the inverse under a `tensordot` over `ind` dimensions."""
    rows, columns = math.prod(A.shape[:ind]), math.prod(A.shape[ind:])
    if ind <= 0 or rows != columns:
        raise RuntimeError(
            "linalg.tensorinv: Expected ind > 0 and prod(self.shape[ind:]) == "
            f"prod(self.shape[:ind]), but got ind={ind} for shape {list(A.shape)}"
        )
    return inv(A.reshape(rows, columns)).reshape(A.shape[ind:] + A.shape[:ind])


@composite(out=True)
def tensorsolve(A: Tensor, B: Tensor, dims: Sequence[int] | None = None) -> Tensor:
    """Return the `X` with `tensordot(A, X, X.ndim) = B`, after moving `dims` of `A` to its end."""
    if dims:
        A = A.movedim(wrap_dims(dims, A.ndim), tuple(range(-len(dims), 0)))
    shape, size = A.shape[B.ndim :], B.numel()
    if shape.numel() != size or A.numel() != size * size:
        raise RuntimeError(
            "linalg.tensorsolve: Expected prod(self.shape[other.ndim:]) == "
            f"prod(self.shape[:other.ndim]), but got shapes {list(A.shape)} and {list(B.shape)}"
        )
    return solve(A.reshape(size, size), B.reshape(size)).reshape(shape)

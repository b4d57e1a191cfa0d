"""Factorisations into triangular matrices: Cholesky, LU and LDL."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtorch import return_types
from jtorch._core import dtypes
from jtorch._engine.platform.jax_compat import min_dim
from jtorch._ops.linalg.matrix_helpers import (
    adjoint,
    check_inexact,
    check_info,
    check_matrix,
    check_square,
    check_system,
    diagonal_of,
    factoring_op,
    hermitian_from_lower,
    identity_like,
    lower_triangle,
    matrix_op,
    stored_by_columns,
    substitute,
    upper_triangle,
)
from jtorch._ops.no_derivative import without_derivative
from jtorch._tensor import Exact, Tensor, check_indices, composite, from_host, is_placeholder


def _routine(name: str, matrices: np.ndarray) -> Any:
    from scipy.linalg import get_lapack_funcs

    return get_lapack_funcs(name, (matrices,))


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def _lower_root(upper: bool, A: Array) -> Array:
    hermitian = hermitian_from_lower(adjoint(A) if upper else A)
    return lax.linalg.cholesky(hermitian, symmetrize_input=False)


@_lower_root.defjvp
def _lower_root_jvp(upper: bool, primals: Any, tangents: Any) -> tuple[Array, Array]:
    # Both triangles of the tangent count equally, which makes the gradient symmetric.
    L = _lower_root(upper, *primals)
    change = substitute(L, adjoint(substitute(L, adjoint(tangents[0]), lower=True)), lower=True)
    return L, L @ (lower_triangle(change) + lower_triangle(adjoint(change), -1)) / 2


@factoring_op(0)
def _linalg_cholesky(A: Array, upper: bool) -> tuple[Array, Array]:
    check_square("linalg.cholesky", A)
    factor = _lower_root(upper, A)
    failed = jnp.isnan(factor).any((-2, -1))
    return adjoint(factor) if upper else factor, failed.astype("int32")


def _not_positive_definite(order: int) -> str:
    return (
        "The factorization could not be completed because the input is not positive-definite "
        f"(the leading minor of order {order} is not positive-definite)."
    )


def _failing_orders(A: Tensor, failed: np.ndarray, upper: bool) -> Tensor:
    """XLA only says that a factorisation failed. LAPACK says where."""
    matrices, orders = A._host(), failed.copy()
    for at in map(tuple, np.argwhere(failed)):
        factor, order = _routine("potrf", matrices)(matrices[at], lower=not upper)
        orders[at] = order or np.isnan(factor.diagonal()).argmax() + 1
    return from_host(orders, A.device)


@composite(out=True)
def cholesky_ex(
    A: Tensor, *, upper: bool = False, check_errors: bool = False
) -> "return_types.linalg_cholesky_ex":
    """Return the Cholesky factor, and the order of the first minor that is not positive, or 0."""
    factor, info = _linalg_cholesky(A, upper)
    if is_placeholder(info):  # LAPACK cannot be asked, so every failure has the code 1.
        if check_errors:
            check_info("linalg.cholesky", info, _not_positive_definite)
    elif not A.is_meta and info._host().any():
        info = _failing_orders(A, info._host(), upper)
        if check_errors:
            check_info("linalg.cholesky", info, _not_positive_definite)
    return return_types.linalg_cholesky_ex(factor, info)


@composite(out=True)
def cholesky(A: Tensor, *, upper: bool = False) -> Tensor:
    """Return the triangular `L` with `A = L @ L.mH`, or with `upper` its conjugate transpose."""
    return cholesky_ex(A, upper=upper, check_errors=True).L


def first_zero(factor: Array) -> Array:
    """Return the position, from 1, of the first zero on each diagonal, or 0 if there is none."""
    is_zero = diagonal_of(lax.stop_gradient(factor)) == 0
    count = is_zero.shape[-1]
    first = jnp.where(is_zero, lax.iota("int32", count), count).min(-1, initial=2**31 - 1)
    return jnp.where(first < count, first + 1, 0).astype("int32")


def _check_pivoting(name: str, pivot: bool) -> None:
    if not pivot:
        raise NotImplementedError(f"{name}: LU without pivoting is not implemented")


def _zero_pivot(at: int) -> str:
    return f"U[{at},{at}] is zero and using it on lu_solve would result in a division by zero."


@factoring_op(0)
def _linalg_lu_factor(A: Array) -> tuple[Array, Array, Array]:
    check_matrix("linalg.lu_factor", A)
    factor, pivots, _ = lax.linalg.lu(A)
    return factor, pivots + 1, first_zero(factor)


@composite(out=True)
def lu_factor_ex(
    A: Tensor, *, pivot: bool = True, check_errors: bool = False
) -> "return_types.linalg_lu_factor_ex":
    """Like `lu_factor`, and also return the position of the first zero pivot, or 0."""
    _check_pivoting("linalg.lu_factor", pivot)
    result = return_types.linalg_lu_factor_ex(*_linalg_lu_factor(A))
    if check_errors:
        check_info("linalg.lu_factor", result.info, _zero_pivot)
    return result


@composite(out=True)
def lu_factor(A: Tensor, *, pivot: bool = True) -> "return_types.linalg_lu_factor":
    """Return both LU factors in one matrix, and the rows swapped, counted from 1."""
    return return_types.linalg_lu_factor(*lu_factor_ex(A, pivot=pivot, check_errors=True)[:2])


def check_pivots(name: str, factor: Tensor, pivots: Tensor) -> None:
    """Raise unless `pivots` could have come with an LU factorisation."""
    check_matrix(name, factor)
    shape, rows = (*factor.shape[:-2], min(factor.shape[-2:])), factor.shape[-2]
    if pivots.dtype is not dtypes.int32 or pivots.shape != shape:
        raise RuntimeError(
            f"{name}: pivots must be torch.int32 of shape {list(shape)}, as lu_factor gives them, "
            f"but got {pivots.dtype} of shape {list(pivots.shape)}"
        )
    check_indices(
        pivots, 1, rows + 1, lambda bad: RuntimeError(f"{name}: pivot {bad} is not in 1..{rows}")
    )


def row_order(pivots: Array, rows: int) -> Array:
    """Return the order in which LU's swaps leave the rows."""
    return lax.linalg.lu_pivots_to_permutation(pivots - 1, int(rows))


@matrix_op
def _lu_unpack(factor: Array) -> tuple[Array, Array]:
    size = min_dim(*factor.shape[-2:])
    tall = factor[..., :size]
    return lower_triangle(tall, -1) + identity_like(tall), upper_triangle(factor[..., :size, :])


@matrix_op
def _lu_permutation(factor: Array, pivots: Exact) -> Array:
    rows = factor.shape[-2]
    matches = lax.iota("int32", rows)[:, None] == row_order(pivots, rows)[..., None, :]
    return matches.astype(factor.dtype)


@composite(out=True)
def lu_unpack(
    LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True
) -> "return_types.lu_unpack":
    """Return the `P`, `L` and `U` that `lu_factor` packed. Those not asked for are empty."""
    check_matrix("lu_unpack", LU_data)
    P, L, U = (from_host(np.empty(0, LU_data.dtype.numpy), LU_data.device) for _ in range(3))
    if unpack_pivots:
        check_pivots("lu_unpack", LU_data, LU_pivots)
        P = _lu_permutation(LU_data.detach(), LU_pivots)
    if unpack_data:
        L, U = _lu_unpack(LU_data)
    return return_types.lu_unpack(P, L, U)


@composite(out=True)
def lu(A: Tensor, *, pivot: bool = True) -> "return_types.linalg_lu":
    """Return a permutation and two triangular matrices with `A = P @ L @ U`."""
    factor, pivots, _ = lu_factor_ex(A, pivot=pivot)
    return return_types.linalg_lu(_lu_permutation(factor.detach(), pivots), *_lu_unpack(factor))


def _ldl_name(A: Tensor, hermitian: bool) -> str:
    return "he" if hermitian and A.is_complex() else "sy"


@composite(out=True)
def ldl_factor_ex(
    A: Tensor, *, hermitian: bool = False, check_errors: bool = False
) -> "return_types.linalg_ldl_factor_ex":
    """Like `ldl_factor`, and also return the position of the first zero in `D`, or 0."""
    check_square("linalg.ldl_factor", A)
    check_inexact("linalg.ldl_factor", A)
    factor = np.tril(A._host())
    pivots, info = np.zeros(A.shape[:-1], np.int32), np.zeros(A.shape[:-2], np.int32)
    routine = _routine(_ldl_name(A, hermitian) + "trf", factor)
    for at in np.ndindex(info.shape) if factor.size else ():
        factor[at], pivots[at], info[at] = routine(factor[at], lower=True)
    result = [from_host(each, A.device) for each in (factor, pivots, info)]
    if check_errors:
        check_info("linalg.ldl_factor", result[2], lambda at: f"D[{at},{at}] is zero.")
    result[0] = without_derivative("linalg.ldl_factor", stored_by_columns(result[0]), A)
    return return_types.linalg_ldl_factor_ex(*result)


@composite(out=True)
def ldl_factor(A: Tensor, *, hermitian: bool = False) -> "return_types.linalg_ldl_factor":
    """Return LAPACK's packed `L D L^T` form of a symmetric matrix. It has no gradient."""
    factor, pivots, _ = ldl_factor_ex(A, hermitian=hermitian, check_errors=True)
    return return_types.linalg_ldl_factor(factor, pivots)


@composite(out=True)
def ldl_solve(LD: Tensor, pivots: Tensor, B: Tensor, *, hermitian: bool = False) -> Tensor:
    """Solve `A @ X = B`, given `ldl_factor(A)`. It has no gradient."""
    check_system("linalg.ldl_solve", LD, B)
    check_inexact("linalg.ldl_solve", LD)
    swaps, size = pivots._host(), LD.shape[-1]
    if LD.dtype is not B.dtype or swaps.shape != LD.shape[:-1] or not _are_ldl_pivots(swaps, size):
        raise RuntimeError(
            "linalg.ldl_solve: LD and pivots must be ldl_factor's, of the dtype of B"
        )
    batch = np.broadcast_shapes(LD.shape[:-2], B.shape[:-2])
    factor = np.broadcast_to(LD._host(), (*batch, size, size))
    swaps = np.broadcast_to(swaps, (*batch, size))
    solution = np.broadcast_to(B._host(), (*batch, *B.shape[-2:])).copy()
    routine = _routine(_ldl_name(LD, hermitian) + "trs", factor)
    for at in np.ndindex(batch) if solution.size else ():
        solution[at], _ = routine(factor[at], swaps[at], solution[at], lower=True)
    X = stored_by_columns(from_host(solution, B.device))
    return without_derivative("linalg.ldl_solve", X, LD, B)


def _are_ldl_pivots(swaps: np.ndarray, size: int) -> bool:
    """LAPACK overruns its arrays unless pivots are in range and negative ones come in pairs."""
    inside = swaps.dtype.kind == "i" and ((swaps != 0) & (abs(swaps) <= size)).all()
    unpaired = np.cumsum(swaps < 0, -1) % 2 == 1
    return bool(inside and not unpaired[..., -1:].any() and not (unpaired & (swaps > 0)).any())

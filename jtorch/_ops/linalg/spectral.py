"""Eigenvalues and singular values.

Vectors are fixed only up to a sign, which a second run might choose differently. So one op
decomposes, and another gives those very results their gradient.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtorch import return_types
from jtorch._core.size import Shape
from jtorch._ops.linalg.matrix_helpers import (
    LinAlgError,
    adjoint,
    check_matrix,
    check_square,
    constant_op,
    diagonal_of,
    hermitian_from_lower,
    identity_like,
    matrix_op,
)
from jtorch._ops.linalg.solving import solve_arrays
from jtorch._ops.shape.rearranging import diagonal_numbers
from jtorch._tensor import Exact, Tensor, composite, op, require
from jtorch._tensor.dispatch.layout_rules import Statics, Strided, column_major_order, each_result

Factors = tuple[Array, ...]


def _over_gaps(matrices: Array, values: Array) -> Array:
    """Divide element (i, j) by `values[j] - values[i]`, and clear the diagonal."""
    apart = diagonal_numbers(matrices.shape) != 0
    gaps = jnp.where(apart, values[..., None, :] - values[..., None], 1)
    # Between equal values nothing moves, unless the loss depends on the choice of their vectors.
    return matrices * jnp.where(gaps == 0, 0, apart / jnp.where(gaps == 0, 1, gaps))


def _eigh_tangents(A_dot: Array, values: Array, vectors: Array) -> Factors:
    change = adjoint(vectors) @ ((A_dot + adjoint(A_dot)) / 2) @ vectors
    return diagonal_of(change).real, vectors @ _over_gaps(change, values)


def _eig_tangents(A_dot: Array, values: Array, vectors: Array) -> Factors:
    change = solve_arrays(vectors, identity_like(vectors)) @ (A_dot @ vectors)
    turn = vectors @ _over_gaps(change, values)
    growth = (vectors.conj() * turn).real.sum(-2, keepdims=True)
    return diagonal_of(change), turn - vectors * growth


def _svd_tangents(A_dot: Array, full_U: Array, S: Array, full_Vh: Array) -> Factors:
    size = S.shape[-1]
    U, V, row = full_U[..., :size], adjoint(full_Vh[..., :size, :]), S[..., None, :]
    change = adjoint(U) @ A_dot @ V
    by_column, by_row = change * row, change * row.mT
    U_dot = U @ _over_gaps(by_column + adjoint(by_column), S * S)
    V_dot = V @ _over_gaps(by_row + adjoint(by_row), S * S)
    if A_dot.dtype.kind == "c":
        phase = 0.5j * diagonal_of(change).imag[..., None, :] / row
        U_dot, V_dot = U_dot + U * phase, V_dot - V * phase
    if U.shape[-2] != size:
        U_dot += (A_dot @ V - U @ change) / row
    if V.shape[-2] != size:
        V_dot += (adjoint(A_dot) @ U - V @ adjoint(change)) / row

    def widened(part: Array, width: Any) -> Array:
        return jnp.pad(part, [(0, 0)] * (part.ndim - 1) + [(0, width - size)])

    return (
        widened(U_dot, full_U.shape[-1]),
        diagonal_of(change).real,
        adjoint(widened(V_dot, full_Vh.shape[-2])),
    )


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def _factors_of(tangents_of: Callable[..., Factors], A: Array, factors: Factors) -> Factors:
    return factors


@_factors_of.defjvp
def _factors_jvp(tangents_of: Any, primals: Any, tangents: Any) -> tuple[Factors, Factors]:
    factors = _factors_of(tangents_of, *primals)
    changes = tangents_of(tangents[0], *factors)
    return factors, tuple(change.astype(each.dtype) for change, each in zip(changes, factors))


def _vectors_by_columns(
    shape: Shape, operands: Sequence[Strided], statics: Statics
) -> Sequence[int] | None:
    return column_major_order(len(shape)) if len(shape) == len(operands[0][0]) else None


@op(widen=False, layout=each_result(_vectors_by_columns, always=True))
def _decomposition(A: Exact, factors: list[Exact], tangents_of: Callable[..., Factors]) -> Factors:
    return _factors_of(tangents_of, A, tuple(factors))


def _check_converged(name: str, values: Tensor) -> None:
    message = (
        "The algorithm failed to converge because the input matrix contained non-finite values."
    )
    require(values == values, lambda: LinAlgError(f"{name}: {message}"))


def _hermitian(name: str, A: Array, UPLO: str) -> Array:
    check_square(name, A)
    if UPLO.upper() not in ("L", "U"):
        raise RuntimeError(f"{name}: Expected UPLO argument to be 'L' or 'U', but got {UPLO}")
    return hermitian_from_lower(A if UPLO.upper() == "L" else adjoint(A))


@constant_op
def _linalg_eigh(A: Array, UPLO: str) -> Factors:
    return lax.linalg.eigh(_hermitian("linalg.eigh", A, UPLO), symmetrize_input=False)[::-1]


@composite(out=True)
def eigh(A: Tensor, UPLO: str = "L") -> "return_types.linalg_eigh":
    """Return the ascending eigenvalues and the eigenvectors of a Hermitian matrix.

    Only its lower ("L") or upper ("U") triangle is read.
    """
    return return_types.linalg_eigh(*_decomposition(A, _linalg_eigh(A, UPLO), _eigh_tangents))


@matrix_op
def eigvalsh(A: Array, UPLO: str = "L") -> Array:
    """Return the ascending eigenvalues of a Hermitian matrix."""
    return lax.linalg.eigh(_hermitian("linalg.eigvalsh", A, UPLO), symmetrize_input=False)[1]


@constant_op
def _linalg_eig(A: Array) -> Factors:
    check_square("linalg.eig", A)
    return tuple(lax.linalg.eig(A, compute_left_eigenvectors=False))


@composite(out=True)
def eig(A: Tensor) -> "return_types.linalg_eig":
    """Return the complex eigenvalues and the eigenvectors of a square matrix, in no set order."""
    factors = _linalg_eig(A)
    _check_converged("linalg.eig", factors[0])
    return return_types.linalg_eig(*_decomposition(A, factors, _eig_tangents))


@composite(out=True)
def eigvals(A: Tensor) -> Tensor:
    """Return the complex eigenvalues of a square matrix, in no set order."""
    return eig(A).eigenvalues


@constant_op
def _linalg_svd(A: Array, full_matrices: bool) -> Factors:
    check_matrix("linalg.svd", A)
    return tuple(lax.linalg.svd(A, full_matrices=full_matrices))


def _check_driver(name: str, driver: str | None) -> None:
    if driver is not None:
        raise NotImplementedError(f"{name}: choosing a driver is not supported; got {driver!r}")


@composite(out=True)
def svd(
    A: Tensor, full_matrices: bool = True, *, driver: str | None = None
) -> "return_types.linalg_svd":
    """Return orthonormal `U` and `Vh` and descending `S` with `A = U @ diag(S) @ Vh`."""
    _check_driver("linalg.svd", driver)
    factors = _linalg_svd(A, full_matrices)
    _check_converged("linalg.svd", factors[1])
    return return_types.linalg_svd(*_decomposition(A, factors, _svd_tangents))


@matrix_op
def svdvals(A: Array, *, driver: str | None = None) -> Array:
    """Return the singular values, in descending order."""
    _check_driver("linalg.svdvals", driver)
    check_matrix("linalg.svdvals", A)
    return lax.linalg.svd(A, full_matrices=False, compute_uv=False)

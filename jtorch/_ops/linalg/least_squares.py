"""Ranks, pseudoinverses and least squares: ops that ignore the smallest singular values."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtorch import return_types
from jtorch._engine.platform.jax_compat import max_dim
from jtorch._ops.linalg.matrix_helpers import (
    adjoint,
    check_matrix,
    check_square,
    constant_op,
    hermitian_from_lower,
    holds_vectors,
    matrix_op,
)
from jtorch._ops.linalg.spectral import svdvals
from jtorch._tensor import Index, Tensor, composite, from_host

_DRIVERS = ("gels", "gelsy", "gelsd", "gelss")


def _tolerance(given: Any) -> Tensor | None:
    if isinstance(given, Tensor) and given.is_complex():
        raise RuntimeError("a tolerance tensor of complex type is not supported")
    return given if given is None or isinstance(given, Tensor) else from_host(np.float64(given))


def _cutoffs(A: Array, atol: Array | None, rtol: Array | None) -> tuple[Array, Array]:
    """Return both tolerances. Without a positive `atol`, `rtol` defaults to rounding error."""
    real = A.real.dtype
    atol = jnp.zeros((), real) if atol is None else atol.astype(real)
    if rtol is None:
        longest = jnp.asarray(max_dim(*A.shape[-2:]), real)
        rtol = jnp.where(atol > 0, 0, jnp.finfo(real).eps * longest)
    return lax.stop_gradient((atol[..., None], rtol.astype(real)[..., None]))


def _significant(values: Array, atol: Array, rtol: Array) -> Array:
    largest = abs(values).max(-1, keepdims=True, initial=0)
    return abs(values) > jnp.maximum(atol, rtol * largest)


def _checked(name: str, A: Array, hermitian: bool) -> Array:
    (check_square if hermitian else check_matrix)(name, A)
    return hermitian_from_lower(A) if hermitian else A


@constant_op
def _linalg_matrix_rank(A: Array, atol: Index | None, rtol: Index | None, hermitian: bool) -> Array:
    values = lax.linalg.svd(_checked("linalg.matrix_rank", A, hermitian), compute_uv=False)
    return _significant(values, *_cutoffs(A, atol, rtol)).sum(-1, "int64")


@composite(out=True)
def matrix_rank(
    A: Tensor, tol: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None
) -> Tensor:
    """Count the singular values above both `atol` and `rtol` times the largest."""
    if tol is not None:
        atol, rtol = tol, 0.0
    return _linalg_matrix_rank(A, _tolerance(atol), _tolerance(rtol), hermitian)


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def _pseudoinverse(hermitian: bool, A: Array, atol: Array, rtol: Array) -> Array:
    U, S, Vh = lax.linalg.svd(_checked("linalg.pinv", A, hermitian), full_matrices=False)
    scales = jnp.where(_significant(S, atol, rtol), 1 / S, 0)
    return (adjoint(Vh) * scales[..., None, :]) @ adjoint(U)


@_pseudoinverse.defjvp
def _pseudoinverse_jvp(hermitian: bool, primals: Any, tangents: Any) -> tuple[Array, Array]:
    """Golub and Pereyra's formula, which holds even where singular values repeat or vanish."""
    A, A_dot, P = primals[0], tangents[0], _pseudoinverse(hermitian, *primals)
    # The products are grouped so that none is as large as the longer side squared.
    if A.shape[-2] < A.shape[-1]:
        return P, _tall_tangent(A.mT, A_dot.mT, P.mT).mT
    return P, _tall_tangent(A, A_dot, P)


def _tall_tangent(A: Array, A_dot: Array, P: Array) -> Array:
    outside, inside = (P @ adjoint(P)) @ adjoint(A_dot), adjoint(P @ A_dot) @ P
    return outside - (outside @ A + P @ A_dot) @ P + inside - (P @ A) @ inside


@matrix_op
def _linalg_pinv(A: Array, atol: Index | None, rtol: Index | None, hermitian: bool) -> Array:
    check_matrix("linalg.pinv", A)
    return _pseudoinverse(hermitian, A, *_cutoffs(A, atol, rtol))


@composite(out=True)
def pinv(
    A: Tensor, rcond: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None
) -> Tensor:
    """Return the pseudoinverse. Singular values that `matrix_rank` would not count are dropped."""
    relative = rtol if rcond is None else rcond
    return _linalg_pinv(A, _tolerance(atol), _tolerance(relative), hermitian)


def lstsq(
    A: Tensor, B: Tensor, rcond: float | None = None, *, driver: str | None = None
) -> "return_types.linalg_lstsq":
    """Return the shortest `X` that minimises `norm(A @ X - B)`.

    `driver` only chooses which of the residuals, rank and singular values come with it.
    """
    driver = (driver or ("gelsy" if A.is_cpu else "gels")).lower()
    if driver not in _DRIVERS:
        raise RuntimeError(f"linalg.lstsq: parameter `driver` should be one of {_DRIVERS}")
    check_matrix("linalg.lstsq", A)
    vectors = holds_vectors(A, B)
    B = B.unsqueeze(-1) if vectors else B
    if B.ndim < 2 or A.ndim < B.ndim or A.shape[-2] != B.shape[-2] or A.dtype is not B.dtype:
        raise RuntimeError(
            "linalg.lstsq: input and other must have the same dtype and number of rows, but got "
            f"{A.dtype}{list(A.shape)} and {B.dtype}{list(B.shape)}"
        )
    if driver == "gels" or (rcond is not None and rcond < 0):
        rcond = 0.0 if driver == "gels" else float(jnp.finfo(A.dtype.numpy).eps)
    X = (B.mT @ pinv(A, rcond).mT).mT
    rank = (
        _nothing(X).long() if driver == "gels" else matrix_rank(A, rtol=rcond).expand(X.shape[:-2])
    )
    rows, columns = A.shape[-2:]
    if rows > columns and (driver == "gels" or (driver != "gelsy" and (rank == columns).all())):
        residuals = (A @ X - B).abs().square().sum(-2)
    else:
        residuals = _nothing(X)
    values = _nothing(X).detach()
    if driver in ("gelsd", "gelss"):
        values = svdvals(A.detach()).expand(*X.shape[:-2], -1)
    return return_types.linalg_lstsq(X.squeeze(-1) if vectors else X, residuals, rank, values)


def _nothing(like: Tensor) -> Tensor:
    """Return an empty real vector with the history of `like`."""
    return like.reshape(like.numel())[:0].abs()

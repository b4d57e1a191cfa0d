"""Checks and small array functions that the matrix ops share."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtorch._core.size import broadcast_shape
from jtorch._engine.platform.jax_compat import min_dim
from jtorch._ops.shape.rearranging import diagonal_numbers
from jtorch._tensor import SAME_FLOATING, Function, Tensor, is_placeholder, op, require
from jtorch._tensor.dispatch.layout_rules import by_columns

matrix_op = op(dtypes=SAME_FLOATING, autocast="float32")
# For ops whose gradient comes from elsewhere, or that have none.
constant_op = op(dtypes=SAME_FLOATING, autocast="float32", differentiable=False)


def factoring_op(*positions: int) -> Callable[[Function], Function]:
    """Declare a matrix op whose results at `positions` are stored by columns, as LAPACK's are."""
    return op(dtypes=SAME_FLOATING, autocast="float32", layout=by_columns(*positions))


def stored_by_columns(matrices: Tensor) -> Tensor:
    """Return matrices with the strides that LAPACK gives them."""
    return matrices.mT.contiguous().mT


class LinAlgError(RuntimeError):
    """A matrix is singular, is not positive-definite, or cannot be decomposed."""

    __module__ = "jtorch.linalg"


def check_matrix(name: str, A: Any, argument: str = "A") -> None:
    """Raise unless an array or a tensor is a matrix or a batch of them."""
    if A.ndim < 2:
        raise RuntimeError(f"{name}: The input tensor {argument} must have at least 2 dimensions.")


def check_square(name: str, A: Any) -> None:
    """Raise unless an array or a tensor is a square matrix or a batch of them."""
    check_matrix(name, A)
    if A.shape[-2] != A.shape[-1]:
        raise RuntimeError(
            f"{name}: A must be batches of square matrices, but they are {A.shape[-2]} by "
            f"{A.shape[-1]} matrices"
        )


def check_inexact(name: str, A: Tensor) -> None:
    """Raise unless a tensor is floating or complex."""
    if not A.dtype.is_inexact:
        raise RuntimeError(
            f"{name}: Expected a floating point or complex tensor as input. Got {A.dtype.title}"
        )


def check_info(name: str, info: Tensor, fault: Callable[[int], str]) -> None:
    """Raise LinAlgError for the first matrix whose code in `info` is not zero."""

    def error() -> Exception:
        if is_placeholder(info):
            return LinAlgError(f"{name}: the factorization failed for a matrix inside vmap.")
        codes = info._host().reshape(-1)
        first = np.flatnonzero(codes)[0]
        where = f"(Batch element {first}): " if info.ndim else ""
        return LinAlgError(f"{name}: {where}{fault(int(codes[first]))}")

    require(info == 0, error)


def adjoint(matrices: Array) -> Array:
    """Return the conjugate transposes."""
    return matrices.mT.conj()


def upper_triangle(matrices: Array, diagonal: int = 0) -> Array:
    """Return the matrices with zeros below a diagonal."""
    return jnp.where(diagonal_numbers(matrices.shape) >= diagonal, matrices, 0)


def lower_triangle(matrices: Array, diagonal: int = 0) -> Array:
    """Return the matrices with zeros above a diagonal."""
    return jnp.where(diagonal_numbers(matrices.shape) <= diagonal, matrices, 0)


def identity_like(matrices: Array) -> Array:
    """Return identity matrices of the same shape and dtype."""
    ones = (diagonal_numbers(matrices.shape) == 0).astype(matrices.dtype)
    return jnp.broadcast_to(ones, matrices.shape)


def diagonal_of(matrices: Array) -> Array:
    """Return the main diagonals."""
    size = min_dim(*matrices.shape[-2:])
    flat = matrices.reshape(*matrices.shape[:-2], matrices.shape[-2] * matrices.shape[-1])
    return jnp.take(flat, lax.iota("int64", size) * (matrices.shape[-1] + 1), -1, mode="clip")


@jax.custom_jvp
def hermitian_from_lower(matrices: Array) -> Array:
    """Return the Hermitian matrices that have these lower triangles."""
    above = diagonal_numbers(matrices.shape)
    mirrored = jnp.where(above <= 0, matrices, adjoint(matrices))
    return (
        jnp.where(above == 0, matrices.real, mirrored) if matrices.dtype.kind == "c" else mirrored
    )


@hermitian_from_lower.defjvp
def _hermitian_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    # The gradient is Hermitian too, so that a step along it keeps the matrix so.
    return hermitian_from_lower(*primals), (tangents[0] + adjoint(tangents[0])) / 2


def same_batch(*matrices: Array) -> list[Array]:
    """Return batches of matrices, broadcast to one batch shape."""
    batch = broadcast_shape(*(each.shape[:-2] for each in matrices))
    return [jnp.broadcast_to(each, batch + each.shape[-2:]) for each in matrices]


def check_system(name: str, A: Any, B: Any, left: bool = True) -> None:
    """Raise unless `A @ X = B`, or `X @ A = B`, is a square system."""
    check_square(name, A)
    check_matrix(name, B, "B")
    if A.shape[-1] != B.shape[-2 if left else -1]:
        raise RuntimeError(
            f"{name}: Incompatible shapes of A and B for the equation {'AX' if left else 'XA'} = B "
            f"({A.shape[-2]}x{A.shape[-1]} and {B.shape[-2]}x{B.shape[-1]})"
        )


def holds_vectors(A: Tensor, B: Tensor) -> bool:
    """Return whether the right-hand side `B` is one vector for each matrix of `A`."""
    return B.ndim == 1 or B.shape == A.shape[:-1]


def substitute(A: Array, B: Array, lower: bool, **options: bool) -> Array:
    """Solve `A @ X = B` for a triangular `A`."""
    return lax.linalg.triangular_solve(*same_batch(A, B), left_side=True, lower=lower, **options)

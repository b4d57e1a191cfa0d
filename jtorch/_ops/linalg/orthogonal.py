"""The QR factorisation, and products of Householder reflections."""

import jax.numpy as jnp
from jax import Array, lax

from jtorch import return_types
from jtorch._ops.linalg.matrix_helpers import (
    adjoint,
    check_matrix,
    constant_op,
    factoring_op,
    identity_like,
    lower_triangle,
    substitute,
)
from jtorch._ops.no_derivative import without_derivative
from jtorch._tensor import Tensor, composite


@factoring_op(0, 1)
def _linalg_qr(A: Array, complete: bool) -> tuple[Array, Array]:
    check_matrix("linalg.qr", A)
    rows, columns = A.shape[-2:]
    if rows >= columns:
        return lax.linalg.qr(A, full_matrices=complete and rows != columns)
    # JAX differentiates only tall matrices, and the leading square settles Q.
    Q, R = lax.linalg.qr(A[..., :rows], full_matrices=False)
    return Q, jnp.concatenate([R, adjoint(Q) @ A[..., rows:]], -1)


@composite(out=True)
def qr(A: Tensor, mode: str = "reduced") -> "return_types.linalg_qr":
    """Return an orthonormal `Q` and an upper triangular `R` with `A = Q @ R`.

    `mode` is "reduced", "complete" for a square `Q`, or "r" for an empty one.
    """
    if mode not in ("reduced", "complete", "r"):
        raise RuntimeError(
            f"qr received unrecognized mode '{mode}' but expected one of 'reduced' (default), "
            "'r', or 'complete'"
        )
    Q, R = _linalg_qr(A, mode == "complete")
    return return_types.linalg_qr(Q.reshape(Q.numel())[:0].clone() if mode == "r" else Q, R)


@constant_op
def _geqrf(input: Array) -> tuple[Array, Array]:
    check_matrix("geqrf", input)
    packed, tau = jnp.linalg.qr(input, mode="raw")
    return packed, tau


@composite(out=True)
def geqrf(input: Tensor) -> "return_types.geqrf":
    """Return `R` and the reflections that make `Q`, packed as LAPACK does. It has no gradient."""
    packed, tau = (without_derivative("geqrf", each, input) for each in _geqrf(input))
    return return_types.geqrf(packed.mT, tau)


def _reflect(name: str, packed: Array, tau: Array, other: Array, backwards: bool) -> Array:
    """Return `Q @ other`, or `Q.mH @ other`, for the product `Q` of packed reflections."""
    count = tau.shape[-1] if tau.ndim else None
    if count is None or tau.shape[:-1] != packed.shape[:-2] or count > min(packed.shape[-2:]):
        raise RuntimeError(
            f"{name}: tau must have the batch dimensions of input and at most one element for each "
            f"of its columns and rows, but got shapes {list(tau.shape)} and {list(packed.shape)}"
        )
    V = lower_triangle(packed[..., :count], -1) + identity_like(packed[..., :count])
    # All reflections at once: Q = I - V inv(I + tau * triu(V^H V, 1)) (tau * V^H).
    scaled = tau[..., None] * adjoint(V)
    weights = substitute(scaled @ V, scaled, lower=False, unit_diagonal=True)
    if backwards:
        return other - adjoint(weights) @ (adjoint(V) @ other)
    return other - V @ (weights @ other)


@factoring_op(0)
def householder_product(input: Array, tau: Array) -> Array:
    """Return the first columns of the product of the reflections that `geqrf` packed."""
    check_matrix("linalg.householder_product", input, "input")
    if input.shape[-2] < input.shape[-1]:
        raise RuntimeError(
            "linalg.householder_product: input.shape[-2] must be greater than or equal to "
            f"input.shape[-1], but the shape is {list(input.shape)}"
        )
    return _reflect("linalg.householder_product", input, tau, identity_like(input), False)


@factoring_op(0)
def ormqr(
    input: Array, input2: Array, input3: Array, left: bool = True, transpose: bool = False
) -> Array:
    """Multiply `input3` by the `Q` that `geqrf` packed as `input` and `input2`."""
    check_matrix("ormqr", input, "input")
    check_matrix("ormqr", input3, "other")
    other = input3 if left else adjoint(input3)
    if other.shape[:-1] != input.shape[:-1]:
        raise RuntimeError(
            f"ormqr: other of shape {list(input3.shape)} cannot be multiplied by the reflections "
            f"of an input of shape {list(input.shape)}"
        )
    product = _reflect("ormqr", input, input2, other, transpose == left)
    return product if left else adjoint(product)

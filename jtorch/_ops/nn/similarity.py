"""Lengths of vectors, and distances between them."""

import jax.numpy as jnp
from jax import Array

from jtorch._core.size import wrap_dim
from jtorch._ops.nn.layer_helpers import FLOATS, INEXACT, at_least, with_floor
from jtorch._ops.numerics import Dims, axes_of
from jtorch._ops.reduction.norms import p_norm
from jtorch._tensor import FLOATING, LIKE_INPUT, op

__all__ = ["cosine_similarity", "normalize", "pairwise_distance"]


@op(dtypes=INEXACT, autocast="cuda_float32", layout=LIKE_INPUT)
def normalize(input: Array, p: float = 2.0, dim: Dims = 1, eps: float = 1e-12) -> Array:
    """Divide by the `p`-norm along `dim`, or by `eps` if that is greater."""
    return input / at_least(p_norm(input, p, axes_of(input, dim), True), eps)


@op(dtypes=FLOATS, autocast="cuda_float32")
def cosine_similarity(x1: Array, x2: Array, dim: int = 1, eps: float = 1e-8) -> Array:
    """Return the cosine of the angle between vectors along `dim`. Lengths are at least `eps`."""
    if eps < 0:
        raise RuntimeError(f"cosine_similarity: eps must be non-negative, got: {eps}")
    pair = jnp.broadcast_arrays(jnp.atleast_1d(x1), x2)
    axis = wrap_dim(dim, pair[0].ndim)
    first, second = (x / with_floor(p_norm(x, 2, (axis,), True), eps) for x in pair)
    return (first * second).sum(axis)


def distance(x1: Array, x2: Array, p: float, eps: float, keepdim: bool = False) -> Array:
    """Return the `p`-norm of `x1 - x2 + eps` along the last axis of two arrays."""
    difference = x1 - x2 + eps
    return p_norm(difference, p, axes_of(difference, -1), keepdim)


@op(dtypes=FLOATING, autocast="cuda_float32")
def pairwise_distance(
    x1: Array, x2: Array, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False
) -> Array:
    """Return the `p`-norm of `x1 - x2 + eps` along the last dimension."""
    return distance(x1, x2, p, eps, keepdim)

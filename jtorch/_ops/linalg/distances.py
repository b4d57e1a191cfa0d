"""Distances between all pairs of vectors."""

import math

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtorch._core.size import broadcast_shape
from jtorch._ops.blocks import block_size, in_blocks
from jtorch._ops.numerics import root
from jtorch._ops.reduction.norms import p_norm
from jtorch._tensor import SAME_REAL_FLOATING, Tensor, op

__all__ = ["cdist", "pdist"]

# The most rows for which each mode subtracts, which is exact, rather than multiplies matrices.
_SUBTRACTED_ROWS = {
    "use_mm_for_euclid_dist_if_necessary": 25,
    "use_mm_for_euclid_dist": -1,
    "donot_use_mm_for_euclid_dist": None,
}


def _lengths(name: str, differences: Array, p: float) -> Array:
    if p < 0:
        raise RuntimeError(f"{name} only supports non-negative p values, but got {p}")
    if not differences.shape[-1]:
        return differences.sum(-1)
    if p == 0:  # Unlike the norm, this count is NaN if a difference is.
        return lax.stop_gradient(jnp.minimum(jnp.ceil(jnp.abs(differences)), 1).sum(-1))
    return p_norm(differences, p, (differences.ndim - 1,))


@op(dtypes=SAME_REAL_FLOATING, autocast="float32")
def _cdist(x1: Array, x2: Array, p: float, compute_mode: str, block: int | None) -> Array:
    if compute_mode not in _SUBTRACTED_ROWS:
        raise ValueError(f"{compute_mode} is not a valid value for compute_mode")
    if x1.ndim < 2 or x2.ndim < 2 or x1.shape[-1] != x2.shape[-1]:
        raise RuntimeError(
            "cdist only supports at least 2D tensors that have the same number of columns, but got "
            f"shapes {list(x1.shape)} and {list(x2.shape)}"
        )
    broadcast_shape(x1.shape[:-2], x2.shape[:-2])
    most = _SUBTRACTED_ROWS[compute_mode]
    if p != 2 or most is None or (x1.shape[-2] <= most and x2.shape[-2] <= most):
        rank = max(x1.ndim, x2.ndim)
        x1, x2 = (x[(None,) * (rank - x.ndim)] for x in (x1, x2))
        pairs = x1[..., None, :], x2[..., None, :, :]
        places = block and block // int(x1.shape[-1])
        return in_blocks(lambda x: _lengths("cdist", x[0] - x[1], p), pairs, rank, places)
    squares = (x1 * x1).sum(-1)[..., None] + (x2 * x2).sum(-1)[..., None, :] - 2 * x1 @ x2.mT
    return root(jnp.maximum(squares, 0))


def cdist(
    x1: Tensor,
    x2: Tensor,
    p: float = 2.0,
    compute_mode: str = "use_mm_for_euclid_dist_if_necessary",
) -> Tensor:
    """Return the `p`-norm distance from each row of `x1` to each row of `x2`."""
    differences = max(x.numel() * math.prod(y.shape[-2:-1]) for x, y in ((x1, x2), (x2, x1)))
    return _cdist(x1, x2, p, compute_mode, block_size(differences, x1.device))


@op(dtypes=SAME_REAL_FLOATING, autocast="cuda_float32")
def _pdist(input: Array, p: float, block: int | None) -> Array:
    if input.ndim != 2:
        raise RuntimeError(f"pdist only supports 2D tensors, got: {input.ndim}D")
    pairs = np.triu_indices(int(input.shape[0]), 1)
    places = block and max(block // int(input.shape[1]), len(input))
    return in_blocks(lambda at: _lengths("pdist", input[at[0]] - input[at[1]], p), pairs, 1, places)


def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    """Return the `p`-norm distance between each pair of rows, in the upper triangle's order."""
    differences = input.numel() * math.prod(input.shape[:1]) // 2
    return _pdist(input, p, block_size(differences, input.device))

"""Sums over all axes but the last, as a bias's gradient or a batch's statistics need them.

Without its library reductions, XLA's CPU backend takes five times longer for such a sum than for a
product with a vector of ones.
"""

import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtorch._engine.compat import SUMS_ROWS_BY_PRODUCT

_LEAST_ROWS = 256


def _is_tall(shape: tuple[Any, ...]) -> bool:
    rows = math.prod(shape[:-1])
    return SUMS_ROWS_BY_PRODUCT and isinstance(rows, int) and rows >= _LEAST_ROWS


def _blocks(shape: tuple[int, ...]) -> tuple[int, int]:
    """Split the rows into blocks. A product adds in order, so one long one would lose digits."""
    rows = math.prod(shape[:-1])
    count = next(count for count in range(_LEAST_ROWS, 0, -1) if rows % count == 0)
    return count, rows // count


def column_means(x: Array) -> Array:
    """Return the mean over all axes but the last."""
    if not _is_tall(x.shape):
        return x.mean(range(x.ndim - 1))
    count, height = _blocks(x.shape)
    block = jnp.ones(count, x.dtype) @ x.reshape(count, height * x.shape[-1])
    return block.reshape(height, x.shape[-1]).sum(0) / (count * height)


def repeat_tangent(row: Array, shape: tuple[Any, ...]) -> Array:
    """Broadcast a vector to `shape`, by a linear map whose transpose is fast."""
    if not _is_tall(shape) or row.shape != shape[-1:]:
        return row
    count, height = _blocks(shape)
    block = jnp.broadcast_to(row, (height, *row.shape)).ravel()
    return lax.dot_general(jnp.ones(count, row.dtype), block, (((), ()), ((), ()))).reshape(shape)


def repeat(row: Array, shape: tuple[Any, ...]) -> Array:
    """Return a vector that is to be broadcast to `shape`, with a fast gradient."""
    return _repeat(row, shape) if _is_tall(shape) and row.shape == shape[-1:] else row


@functools.partial(jax.custom_jvp, nondiff_argnums=(1,))
def _repeat(row: Array, shape: tuple[Any, ...]) -> Array:
    return jnp.broadcast_to(row, shape)


_repeat.defjvp(lambda shape, x, dx: (_repeat(x[0], shape), repeat_tangent(dx[0], shape)))

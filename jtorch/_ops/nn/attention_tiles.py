"""The arithmetic of attention, and its division into tiles of scores.

A tile has whole rows, so its softmax is the plain one. What happens within it is a function of its
arrays and of their positions, which is how masks, causality and dropout are all expressed.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtorch._ops.blocks import in_blocks
from jtorch._ops.nn.layer_helpers import accumulator

_BANDS = 4
_LEAST_BANDED_LENGTH = 256
# Each tile adds to the gradients of all its keys, which would outweigh fewer queries' scores.
_LEAST_QUERIES = 64


class Tile(NamedTuple):
    """Some queries, with the keys from the first up to the last that any of them may see."""

    query: Array
    key: Array
    value: Array
    masks: list[Array]
    # Each query's index in its sequence, and among those of all sequences and heads, as columns.
    query_positions: Array
    query_serials: Array

    def key_positions(self) -> Array:
        """Return each key's index in its sequence, as a row."""
        return lax.iota("int32", self.key.shape[-2])

    def score_serials(self, queries: Any, keys: Any) -> Array:
        """Return each score's index among all the scores, which are `queries` by `keys` a head."""
        starts = self.query_serials * jnp.asarray(keys, "uint32")
        is_padded = isinstance(queries, Array) or isinstance(keys, Array)
        is_whole = not is_padded and (self.query.shape[-2], self.key.shape[-2]) == (queries, keys)
        if not is_whole or 0 in starts.shape:
            return starts + lax.iota("uint32", self.key.shape[-2])
        # Whole heads are consecutive, and XLA counts through them faster as one run.
        counts = lax.iota("uint32", starts.size * keys).reshape(*starts.shape[:-1], keys)
        return counts + starts.ravel()[0]


def _product(left: Array, right: Array, right_axis: int, dtype: Any) -> Array:
    if left.shape[:-2] != right.shape[:-2]:  # This does not copy what is shared.
        right = right.mT if right_axis == -1 else right
        return jnp.matmul(left, right, preferred_element_type=dtype)
    axes = tuple(range(left.ndim - 2))
    inner = (left.ndim - 1,), (right.ndim + right_axis,)
    return lax.dot_general(left, right, (inner, (axes, axes)), preferred_element_type=dtype)


@jax.custom_jvp
def _widening_product(query: Array, key: Array) -> Array:
    return _product(query, key, -1, accumulator(query))


@_widening_product.defjvp
def _widening_product_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    # The gradient is narrowed before its products, which would otherwise run in float32.
    scores = _widening_product(*primals)
    _, change = jax.jvp(lambda query, key: _product(query, key, -1, key.dtype), primals, tangents)
    return scores, change.astype(scores.dtype)


def scaled_scores(query: Array, key: Array, scale: float | None) -> Array:
    """Return the products of queries and keys, in at least float32."""
    wide = accumulator(query)
    factor = lax.rsqrt(jnp.asarray(query.shape[-1] or 1, wide)) if scale is None else scale
    if wide != key.dtype:
        return _widening_product(query, key) * factor
    return _product(query * factor, key, -1, wide)  # There are fewer of these to scale.


def masked(scores: Array, masks: Sequence[Array]) -> Array:
    """Return scores with masks added. A boolean one is True to allow."""
    for mask in masks:
        if mask.dtype == bool:
            mask = jnp.where(mask, jnp.zeros((), scores.dtype), -jnp.inf)
        scores += jnp.broadcast_to(mask.astype(scores.dtype), scores.shape)
    return scores


def mix(weights: Array, value: Array) -> Array:
    """Return the weighted sums of the values."""
    return _product(weights.astype(value.dtype), value, -2, value.dtype)


def in_tiles(
    attend: Callable[[Tile], Array],
    query: Array,
    key: Array,
    value: Array,
    masks: Sequence[Array],
    is_causal: bool,
    block: int | None,
    real_length: Any = None,
) -> Array:
    """Return the results of `attend` on tiles of about `block` scores, or of any size.

    If `is_causal`, a long sequence is first cut into bands, each without the keys that follow it.
    The serials of padded queries count only the `real_length` of each sequence.
    """
    length, keys = query.shape[-2], key.shape[-2]
    rows = (*jnp.broadcast_shapes(query.shape[:-2], key.shape[:-2]), length, 1)
    serials = lax.iota("uint32", math.prod(rows)).reshape(rows)
    if isinstance(real_length, Array):
        serials = serials // length * real_length.astype("uint32") + serials % length
    whole = Tile(query, key, value, [*masks], lax.iota("int32", length)[:, None], serials)
    for mask in masks:
        jnp.broadcast_to(mask, (*rows[:-1], keys))  # Cutting it up would hide a wrong shape.
    rank = max(query.ndim, key.ndim, value.ndim)
    if block is not None:
        whole = jax.tree.map(lambda x: x.reshape((1,) * (rank - x.ndim) + x.shape), whole)
    if not (is_causal and isinstance(length, int) and keys == length >= _LEAST_BANDED_LENGTH):
        return _by_blocks(attend, whole, block)

    def by_bands(tile: Tile) -> Array:
        edges = [length * band // _BANDS for band in range(_BANDS + 1)]
        bands = [_band(tile, *pair) for pair in itertools.pairwise(edges)]
        return jnp.concatenate([_by_blocks(attend, band, block) for band in bands], -2)

    # A band copies its keys, so a few heads are cut up at a time. Bands have half their scores.
    return in_blocks(by_bands, whole, rank - 2, block and max(2 * block // length**2, 1))


def _band(whole: Tile, start: int, end: int) -> Tile:
    def rows(x: Array) -> Array:
        return x[..., start:end, :] if x.shape[-2] > 1 else x

    return Tile(
        rows(whole.query),
        whole.key[..., :end, :],
        whole.value[..., :end, :],
        [rows(jnp.atleast_2d(mask))[..., :end] for mask in whole.masks],
        rows(whole.query_positions),
        rows(whole.query_serials),
    )


def _by_blocks(attend: Callable[[Tile], Array], tile: Tile, block: int | None) -> Array:
    if block is None:
        return attend(tile)

    def with_keys(change: Callable[[Array, int], Array], tile: Tile) -> Tile:
        return tile._replace(key=change(tile.key, -3), value=change(tile.value, -3))

    # Keys and values get an axis of size 1 for the queries, all of which share them.
    return in_blocks(
        lambda part: attend(with_keys(jnp.squeeze, part)),
        with_keys(jnp.expand_dims, tile),
        tile.query.ndim - 1,
        max(block // int(tile.key.shape[-2]), _LEAST_QUERIES),
    )

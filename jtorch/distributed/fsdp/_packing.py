"""Packs a unit's tensors for one collective, and unpacks them. Both fuse with the work around.

A packed row holds one rank's shard of each tensor in turn, padded to the size of the first rank's.
"""

import math
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from jtorch._core.size import Shape
from jtorch._engine.platform import jax_compat
from jtorch._tensor import Exact, convert, op
from jtorch.distributed._buckets import divided
from jtorch.distributed.tensor._sharding import shard_range, shard_size

# The shape of each whole tensor, and the dimension along which it is sharded.
Layout = tuple[tuple[Shape, int], ...]

_packing_op = op(widen=False, symbolic=False, differentiable=False)


def _resized(shape: Shape, dim: int, *sizes: int) -> Shape:
    return (*shape[:dim], *sizes, *shape[dim + 1 :])


def _padded(x: Array, dim: int, size: int) -> Array:
    widths = [(0, size - x.shape[dim] if each == dim else 0) for each in range(x.ndim)]
    return x if size == x.shape[dim] else jnp.pad(x, widths)


def _trimmed(x: Array, dim: int, size: int) -> Array:
    return x[(*[slice(None)] * dim, slice(size))]


def _split(rows: Array, layout: Layout, ranks: int) -> list[Array]:
    """Return the padded shards in some rows, with the rows as their first dimension."""
    shapes = [_resized(shape, dim, shard_size(shape[dim], ranks)) for shape, dim in layout]
    parts = jnp.split(rows, np.cumsum([*map(math.prod, shapes)]), axis=1)
    return [part.reshape(len(rows), *shape) for part, shape in zip(parts, shapes)]


@_packing_op
def pack_shards(shards: Sequence[Exact], layout: Any, ranks: int, target: Any) -> Array:
    """Return this rank's row."""
    parts = [
        _padded(convert(shard, target), dim, shard_size(shape[dim], ranks)).ravel()
        for shard, (shape, dim) in zip(shards, layout)
    ]
    return jnp.concatenate(jax_compat.fence(parts))


@_packing_op
def unpack_wholes(rows: Exact, layout: Any, ranks: int) -> Any:
    """Return the whole tensors, given every rank's row."""
    wholes = []
    for part, (shape, dim) in zip(
        _split(rows.reshape(ranks, rows.size // ranks), layout, ranks), layout
    ):
        joined = jnp.moveaxis(part, 0, dim).reshape(
            _resized(shape, dim, ranks * part.shape[dim + 1])
        )
        wholes.append(_trimmed(joined, dim, shape[dim]))
    # Fused into its users, a weight would be indexed through all of this for each element.
    return tuple(jax_compat.fence(wholes))


@_packing_op
def pack_wholes(
    wholes: Sequence[Exact], layout: Any, ranks: int, target: Any, divisor: float, flags: Any
) -> Array:
    """Return a row for each rank, which ends with some flags."""
    parts = []
    for whole, (shape, dim) in zip(wholes, layout):
        step = shard_size(shape[dim], ranks)
        padded = _padded(divided(convert(whole, target), divisor), dim, ranks * step)
        shards = jnp.moveaxis(padded.reshape(_resized(shape, dim, ranks, step)), dim, 0)
        parts.append(shards.reshape(ranks, padded.size // ranks))
    parts.append(jnp.tile(jnp.array(flags, target.numpy), (ranks, 1)))
    return jnp.concatenate(jax_compat.fence(parts), axis=1)


@_packing_op
def unpack_shards(
    row: Exact, layout: Any, ranks: int, rank: int, targets: Any, divisor: float
) -> Any:
    """Return this rank's shards, given its row."""
    shards = []
    for part, (shape, dim), target in zip(_split(row, layout, ranks), layout, targets):
        own = shard_range(shape[dim], ranks, rank)
        shards.append(
            divided(convert(_trimmed(part[0], dim, own.stop - own.start), target), divisor)
        )
    return tuple(shards)

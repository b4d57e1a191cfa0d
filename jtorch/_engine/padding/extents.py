"""JAX operations on arrays whose varying axes are padded at their ends.

The padding may hold anything, NaN included. Whoever mixes elements masks it first.
"""

import functools
import math
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from jtorch._engine.platform import jax_compat
from jtorch._engine.value import JaxArray


class Unpaddable(Exception):
    """Some work needs its exact sizes."""


@dataclass(frozen=True)
class Varying:
    """The length of an axis that is known only at run time. Those of one name are equal."""

    name: str
    capacity: int
    size: JaxArray = field(compare=False)


Extent = int | Varying
# An int, or an integer that is known only at run time.
Position = Any


def size(extent: Extent) -> Position:
    """Return an axis's real length."""
    return extent.size if isinstance(extent, Varying) else extent


def capacities(shape: Iterable[Extent]) -> tuple[int, ...]:
    """Return the shape of the array that holds these extents."""
    return tuple([each.capacity if isinstance(each, Varying) else each for each in shape])


def fit(x: JaxArray, shape: Sequence[int]) -> JaxArray:
    """Cut or extend the end of each axis."""
    if np.shape(x) == tuple(shape):
        return x
    x = lax.slice(x, [0] * x.ndim, [*map(min, x.shape, shape)])
    growth = [(0, wanted - held, 0) for held, wanted in zip(x.shape, shape)]
    return x if x.shape == tuple(shape) else lax.pad(x, np.zeros((), x.dtype), growth)


def is_real(shape: Sequence[Extent], axes: Iterable[int]) -> JaxArray | None:
    """Return a mask that is false in the padding of some axes, or None if they have none."""
    held = capacities(shape)
    masks = [
        lax.broadcasted_iota("int32", held, axis) < jnp.int32(size(shape[axis]))
        for axis in axes
        if isinstance(shape[axis], Varying)
    ]
    return functools.reduce(operator.and_, masks) if masks else None


def masked(x: JaxArray, shape: Sequence[Extent], axes: Iterable[int], fill: Any = 0) -> JaxArray:
    """Fill the padding of some axes."""
    mask = is_real(shape, axes)
    return x if mask is None else lax.select(mask, x, lax.full_like(x, fill))


def with_room(x: JaxArray, starts: Sequence[Position], block: Sequence[Extent]) -> JaxArray:
    """Extend an array so that a block's padding fits too. XLA would move the block instead."""
    room = []
    for held, start, extent in zip(x.shape, starts, block):
        if isinstance(extent, Varying):
            held = max(held, extent.capacity + (start if isinstance(start, int) else held))
        room.append(held)
    return fit(x, room)


def _as_indices(starts: Sequence[Position]) -> list[JaxArray]:
    return [jnp.asarray(start, "int64") for start in starts]


def block_of(x: JaxArray, starts: Sequence[Position], block: Sequence[Extent]) -> JaxArray:
    """Return a block whose real elements lie within those of an array."""
    x, held = with_room(x, starts, block), capacities(block)
    if all(isinstance(start, int) for start in starts):
        return lax.slice(x, starts, [*map(operator.add, starts, held)])
    return lax.dynamic_slice(x, _as_indices(starts), held, allow_negative_indices=False)


def with_block(
    x: JaxArray, update: JaxArray, starts: Sequence[Position], block: Sequence[Extent], spills: bool
) -> JaxArray:
    """Replace such a block. Its padding overwrites what follows it only if it `spills`."""
    if not spills and (mask := is_real(block, range(len(block)))) is not None:
        update = lax.select(mask, update, block_of(x, starts, block))
    wide = with_room(x, starts, block)
    return fit(lax.dynamic_update_slice(wide, update, _as_indices(starts)), x.shape)


def flat_positions(shape: Sequence[Extent], steps: Sequence[Position] | None = None) -> JaxArray:
    """Return each element's place in row-major order with no padding, or by other `steps`."""
    held = capacities(shape)
    kind = "int32" if steps is None and math.prod(held) < 2**31 else "int64"
    if steps is None:
        steps = [math.prod(map(size, shape[axis + 1 :])) for axis in range(len(shape))]
    terms = (
        lax.broadcasted_iota(kind, held, axis) * jnp.asarray(step, kind)
        for axis, step in enumerate(steps)
    )
    return sum(terms, jnp.zeros(held, kind))


def reshaped(x: JaxArray, before: Sequence[Extent], after: Sequence[Extent]) -> JaxArray:
    """Give an array other extents, of which the real elements are as many."""
    old, new = _fixed_merged(before), _fixed_merged(after)
    outer = inner = 1
    while old and new and old[0] == new[0]:
        outer *= math.prod(capacities([old.pop(0), new.pop(0)][:1]))
    while old and new and old[-1] == new[-1]:
        inner *= math.prod(capacities([old.pop(), new.pop()][:1]))
    if old and new and isinstance(old[-1], int) and isinstance(new[-1], int):
        shared = math.gcd(old[-1], new[-1])
        inner, old[-1], new[-1] = inner * shared, old[-1] // shared, new[-1] // shared
    x = x.reshape(outer, math.prod(capacities(old)), inner)
    if not any(isinstance(each, Varying) for each in (*old[1:], *new[1:])):
        # On both sides, all the padding comes after all the real elements.
        return fit(x, (outer, math.prod(capacities(new)), inner)).reshape(capacities(after))
    remaining, step = flat_positions(new).reshape(-1), 1
    rows = jnp.zeros_like(remaining)
    for extent, held in zip(old[::-1], capacities(old)[::-1]):
        length = jnp.asarray(size(extent), remaining.dtype)
        rows += lax.rem(remaining, length) * step
        remaining, step = lax.div(remaining, length), step * held
    # The fence keeps these divisions out of the loop over each row's elements.
    return jnp.take(x, jax_compat.fence(rows), 1, mode="clip").reshape(capacities(after))


def _fixed_merged(shape: Sequence[Extent]) -> list[Extent]:
    merged: list[Extent] = []
    for extent in shape:
        if isinstance(extent, int) and merged and isinstance(merged[-1], int):
            merged[-1] *= extent
        elif extent != 1:
            merged.append(extent)
    return merged

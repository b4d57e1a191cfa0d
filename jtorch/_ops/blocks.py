"""Computing a result block by block, where its intermediate arrays would be far larger than it."""

import functools
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtorch._core.devices import CPU, device

# The elements of an intermediate array past which it is made in blocks, and those of one block.
# A CPU's block should stay in its cache, and a GPU's should fill it.
_CPU_MOST, _CPU_BLOCK = 1 << 24, 1 << 20
_GPU_MOST, _GPU_BLOCK = 1 << 26, 1 << 24


def elements_per_block(where: device) -> int:
    """Return how many elements of an intermediate array a block should have."""
    return _CPU_BLOCK if where is CPU else _GPU_BLOCK


def block_size(elements: int, where: device) -> int | None:
    """Return how many of an intermediate array's elements to make at once, or None for all.

    An op takes this as a static argument, so that its trace for small inputs fits all their sizes.
    """
    is_large = elements > (_CPU_MOST if where is CPU else _GPU_MOST)
    return elements_per_block(where) if is_large else None


def in_blocks(function: Callable[[Any], Any], operands: Any, rank: int, limit: int | None) -> Any:
    """Return `function(operands)`, called on at most `limit` places of the first `rank` axes.

    The arrays in the pytree `operands` broadcast along those axes, and the results span them.
    Derivatives of every order compute each block again, and so store no more than this does.
    """
    if limit is None:
        return function(operands)
    arrays, structure = jax.tree.flatten(operands)
    return _from_axis(
        lambda parts: function(jax.tree.unflatten(structure, parts)), rank, limit, 0, arrays
    )


def _from_axis(
    function: Callable[[Any], Any], rank: int, limit: int, axis: int, arrays: list[Array]
) -> Any:
    """Loop over one axis. Those before it have size 1 by now, so cutting it moves no data."""
    sizes = [max(int(x.shape[dim]) for x in arrays) for dim in range(axis, rank)]
    if math.prod(sizes) <= max(limit, 1):
        return function(arrays)
    inner = functools.partial(_from_axis, function, rank, limit, axis + 1)
    size, most = sizes[0], max(limit // math.prod(sizes[1:]), 1)
    if size == 1:
        return inner(arrays)
    step = next((n for n in range(most, most // 2, -1) if size % n == 0), most)
    whole = size - size % step
    # The gradient of what all blocks share is summed over them, which a narrow float would spoil.
    shared: list[Any] = [_widened(x) if x.shape[axis] == 1 else None for x in arrays]

    @functools.partial(jax.checkpoint, prevent_cse=False)
    def block(parts: list[Any]) -> Any:
        given = zip(parts, shared, arrays)
        return inner([wide.astype(x.dtype) if part is None else part for part, wide, x in given])

    def cut(start: int, stop: int) -> list[Any]:
        pairs = zip(arrays, shared)
        return [
            lax.slice_in_dim(x, start, stop, axis=axis) if s is None else None for x, s in pairs
        ]

    stacks = jax.tree.map(
        lambda x: x.reshape(whole // step, *x.shape[:axis], step, *x.shape[axis + 1 :]),
        cut(0, whole),
    )
    results = jax.tree.map(
        lambda x: x.reshape(*x.shape[1 : axis + 1], whole, *x.shape[axis + 2 :]),
        lax.map(block, stacks),
    )
    if whole == size:
        return results
    return jax.tree.map(lambda *x: lax.concatenate(x, axis), results, block(cut(whole, size)))


def _widened(x: Any) -> Any:
    is_narrow = jnp.issubdtype(x.dtype, jnp.floating) and x.dtype.itemsize < 4
    return x.astype("float32") if is_narrow else x

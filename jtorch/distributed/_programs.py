"""What each collective computes, as seen by one rank inside `shard_map`."""

import enum
import functools

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

AXIS = "ranks"


class ReduceOp(enum.Enum):
    """How a reduction combines the ranks' tensors."""

    SUM, AVG, PRODUCT, MIN, MAX, BAND, BOR, BXOR = range(8)


_NATIVE = {ReduceOp.SUM: lax.psum, ReduceOp.MIN: lax.pmin, ReduceOp.MAX: lax.pmax}
_FOLDED = {
    ReduceOp.PRODUCT: jnp.multiply,
    ReduceOp.BAND: jnp.bitwise_and,
    ReduceOp.BOR: jnp.bitwise_or,
    ReduceOp.BXOR: jnp.bitwise_xor,
}


def all_reduce(x: Array, op: ReduceOp) -> Array:
    """Combine the ranks' arrays."""
    if x.dtype == bool:
        return all_reduce(x.astype(np.uint8), ReduceOp.MAX if op is ReduceOp.SUM else op) > 0
    if op is ReduceOp.AVG:
        return lax.pmean(x, AXIS).astype(x.dtype)
    if op in _NATIVE:
        return _NATIVE[op](x, AXIS)
    return functools.reduce(_FOLDED[op], all_gather(x))


def broadcast(x: Array, source: int) -> Array:
    """Return the array of the rank at `source`, bit for bit."""
    if jnp.iscomplexobj(x):
        return lax.complex(*broadcast(jnp.stack([x.real, x.imag]), source))
    bits = x.view(f"uint{8 * x.dtype.itemsize}")
    return lax.psum(jnp.where(lax.axis_index(AXIS) == source, bits, 0), AXIS).view(x.dtype)


def all_gather(x: Array) -> Array:
    """Stack the ranks' arrays."""
    return lax.all_gather(x, AXIS)


def reduce_scatter(x: Array, op: ReduceOp) -> Array:
    """Combine the rows that the ranks have for this one."""
    if op is ReduceOp.SUM and jnp.issubdtype(x.dtype, jnp.floating):
        return lax.psum_scatter(x, AXIS, tiled=True)
    return lax.dynamic_slice_in_dim(all_reduce(x, op), lax.axis_index(AXIS), 1)


def all_to_all(x: Array) -> Array:
    """Send row n to rank n, and stack the rows that arrive."""
    return lax.all_to_all(x, AXIS, 0, 0)


def scatter(x: Array, source: int) -> Array:
    """Return the row that the rank at `source` has for this one."""
    return all_to_all(x)[source]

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


ReduceOp.RedOpType = ReduceOp  # type: ignore[attr-defined]


_NATIVE = {ReduceOp.SUM: lax.psum, ReduceOp.MIN: lax.pmin, ReduceOp.MAX: lax.pmax}
_PAIRWISE = {
    ReduceOp.SUM: jnp.add,
    ReduceOp.PRODUCT: jnp.multiply,
    ReduceOp.MIN: jnp.minimum,
    ReduceOp.MAX: jnp.maximum,
    ReduceOp.BAND: jnp.bitwise_and,
    ReduceOp.BOR: jnp.bitwise_or,
    ReduceOp.BXOR: jnp.bitwise_xor,
}


def _mean(total: Array) -> Array:
    return lax.div(total, jnp.asarray(lax.axis_size(AXIS), total.dtype))


def _combine(rows: Array, op: ReduceOp) -> Array:
    if op is ReduceOp.AVG:
        return _mean(_combine(rows, ReduceOp.SUM))
    return functools.reduce(_PAIRWISE[op], rows)


def all_reduce(x: Array, op: ReduceOp) -> Array:
    """Combine the ranks' arrays."""
    if x.dtype == bool:
        return all_reduce(x.astype(np.uint8), ReduceOp.MAX if op is ReduceOp.SUM else op) > 0
    if op is ReduceOp.AVG:
        return _mean(all_reduce(x, ReduceOp.SUM))
    if op is ReduceOp.SUM and lax.axis_size(AXIS) == 2:
        return lax.platform_dependent(x, cpu=_sum_by_swapping, default=lambda x: lax.psum(x, AXIS))
    return _NATIVE[op](x, AXIS) if op in _NATIVE else _combine(all_gather(x), op)


def _sum_by_swapping(x: Array) -> Array:
    """Add two ranks' arrays in one exchange. Gloo's ring sends as much, in several."""
    return x + lax.ppermute(x, AXIS, [(0, 1), (1, 0)])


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

    # Gloo's own version fixes the sockets' buffers at the size of its message. After a small one,
    # large collectives run up to a hundred times slower.
    def by_exchange(x: Array) -> Array:
        return _combine(all_to_all(x), op)[None]

    if op is not ReduceOp.SUM or x.dtype == bool:
        return by_exchange(x)
    native = functools.partial(lax.psum_scatter, axis_name=AXIS, tiled=True)
    return lax.platform_dependent(x, cpu=by_exchange, default=native)


def all_to_all(x: Array) -> Array:
    """Send row n to rank n, and stack the rows that arrive."""
    return lax.all_to_all(x, AXIS, 0, 0)


def scatter(x: Array, source: int) -> Array:
    """Return the row that the rank at `source` has for this one."""
    return all_to_all(x)[source]

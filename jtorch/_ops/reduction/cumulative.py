"""Running sums, products and extremes."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from jtorch import return_types
from jtorch._core.dtypes import DTypeLike
from jtorch._core.size import wrap_dim
from jtorch._ops.elementwise.powers import log_sum
from jtorch._ops.numerics import is_known_to_exceed, positions_along
from jtorch._ops.reduction.sums import accumulator
from jtorch._tensor import REAL, Dtypes, Tensor, method, op, update

__all__ = ["cummax", "cummin", "cumprod", "cumsum", "logcumsumexp"]

_accumulating = op(method=True, autocast="cuda_float32")
_extreme = op(dtypes=REAL, method=True, widen=False)


def _running(scan: Callable[..., Array], input: Array, dim: int) -> Array:
    axis = wrap_dim(dim, input.ndim)
    if not input.ndim or 0 in input.shape:
        return input
    if input.dtype == bool:
        return scan(input.astype("int64"), axis).astype(bool)
    return scan(input, axis)


@_accumulating
def cumsum(input: Array, dim: int, *, dtype: Any = None) -> Array:
    """Return the running sums along `dim`."""
    return _running(lax.cumsum, input.astype(accumulator(input, dtype)), dim)


@_accumulating
def cumprod(input: Array, dim: int, *, dtype: Any = None) -> Array:
    """Return the running products along `dim`."""
    return _running(lax.cumprod, input.astype(accumulator(input, dtype)), dim)


@method
def cumsum_(self: Tensor, dim: int, *, dtype: DTypeLike | None = None) -> Tensor:
    """Apply `cumsum` in place, and return this tensor."""
    return _accumulate_in_place(cumsum, self, dim, dtype)


@method
def cumprod_(self: Tensor, dim: int, *, dtype: DTypeLike | None = None) -> Tensor:
    """Apply `cumprod` in place, and return this tensor."""
    return _accumulate_in_place(cumprod, self, dim, dtype)


def _accumulate_in_place(
    function: Callable[..., Tensor], tensor: Tensor, dim: int, dtype: Any
) -> Tensor:
    if dtype not in (None, tensor.dtype):
        raise RuntimeError(f"Bad in-place call: dtype {dtype} should match {tensor.dtype}")
    return update(tensor, lambda: function(tensor, dim, dtype=tensor.dtype))


@op(dtypes=Dtypes("fc"), method=True)
def logcumsumexp(input: Array, dim: int) -> Array:
    """Return `log(cumsum(exp(input)))` along `dim`, with no overflow on the way."""
    return _running(_log_sums, input, dim)


def _log_sums(input: Array, axis: int) -> Array:
    if not jnp.iscomplexobj(input):
        # XLA runs a tree several times faster than its own primitive, but a tree needs real sizes.
        if is_known_to_exceed(input.size, 2**16):
            return lax.associative_scan(jnp.logaddexp, input, axis=axis)
        return lax.cumlogsumexp(input, axis)
    # The branch of each logarithm depends on the order, so the terms are added one by one.
    line = jnp.moveaxis(input, axis, 0)
    _, rest = lax.scan(lambda total, term: (log_sum(total, term),) * 2, line[0], line[1:])
    return jnp.moveaxis(jnp.concatenate([line[:1], rest]), 0, axis)


@_extreme
def cummax(input: Array, dim: int) -> "return_types.cummax":
    """Return the running maxima along `dim`, and the last index at which each was seen."""
    return return_types.cummax._make(_records(lax.cummax, input, dim))


@_extreme
def cummin(input: Array, dim: int) -> "return_types.cummin":
    """Return the running minima along `dim`, and the last index at which each was seen."""
    return return_types.cummin._make(_records(lax.cummin, input, dim))


def _records(scan: Callable[..., Array], input: Array, dim: int) -> tuple[Array, Array]:
    axis, fixed = wrap_dim(dim, input.ndim), lax.stop_gradient(input)
    if not input.ndim or 0 in input.shape:
        return input, jnp.zeros(input.shape, "int64")
    is_record = (fixed == _running(scan, fixed, axis)) | (fixed != fixed)
    indices = lax.cummax(jnp.where(is_record, positions_along(input, axis), 0), axis).astype(
        "int64"
    )
    # Gathering the values sends each gradient to the one element that the index names.
    return jnp.take_along_axis(input, indices, axis, mode="promise_in_bounds"), indices

"""Writing or accumulating at positions that a tensor gives."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtorch._core import dtypes
from jtorch._core.size import broadcast_shape, wrap_dim
from jtorch._ops.indexing.gathering import (
    check_along,
    check_bounds,
    check_flat,
    check_index_dtype,
    flat_positions,
)
from jtorch._tensor import (
    LIKE_INPUT,
    SAME,
    Exact,
    Index,
    Scalar,
    Tensor,
    checked_number,
    composite,
    convert,
    op,
    require,
)
from jtorch._tensor import put as put_at

__all__ = [
    "index_add", "index_copy", "index_fill", "index_put", "index_reduce",
    "masked_scatter", "put", "scatter", "scatter_add", "scatter_reduce",
]  # fmt: skip

_REDUCTIONS = {"prod": "prod", "mean": "mean", "amax": "max", "amin": "min"}
_SCATTER_REDUCTIONS = {**_REDUCTIONS, "sum": "sum", "max": "max", "min": "min"}
_LEGACY_REDUCTIONS = {None: "set", "add": "sum", "multiply": "prod"}


def _reduction(name: str, reduce: Any, known: dict[Any, str]) -> str:
    if reduce not in known:
        listed = ", ".join(filter(None, known))
        raise RuntimeError(f"{name}(): reduce argument must be either {listed}, not {reduce!r}")
    return known[reduce]


def _at(input: Array, dim: int, index: Array) -> Any:
    return input.at[(*(slice(None),) * dim, index)]


def _combine(input: Array, dim: int, index: Array, source: Array, how: str) -> Array:
    """Return `input` with `source` written or reduced into the positions `index` of `dim`."""
    if not input.size:
        return input
    places = _at(input, dim, index)
    if how == "set":
        # Claiming that the indices are unique gives every value its gradient, as PyTorch does.
        return places.set(source, unique_indices=True, wrap_negative_indices=False)
    if input.dtype == bool:
        how = {"sum": "max", "prod": "min"}.get(how, how)
    if how == "prod":
        return _multiply_at(input, dim, index, source)
    return getattr(places, "add" if how == "sum" else how)(source, wrap_negative_indices=False)


@functools.partial(jax.custom_jvp, nondiff_argnums=(1,))
def _multiply_at(input: Array, dim: int, index: Array, source: Array) -> Array:
    return _at(input, dim, index).multiply(source)


@_multiply_at.defjvp
def _multiply_at_jvp(dim: int, primals: Any, tangents: Any) -> tuple[Array, Array]:
    """JAX has no rule for repeated indices. Zeros are counted apart, so that none divides."""
    (input, index, source), (input_dot, _, source_dot) = primals, tangents
    is_zero = source == 0
    safe = jnp.where(is_zero, 1, source)
    nonzero = _multiply_at(jnp.ones_like(input), dim, index, safe)
    zeros = _at(jnp.zeros(input.shape, "int32"), dim, index).add(is_zero.astype("int32"))
    # These are all zero too, but second derivatives flow through them.
    own = jnp.where(is_zero, source, 0)
    lone = _at(jnp.zeros_like(input), dim, index).add(own)

    def times_zeros(product: Array, count: Array, zero: Array) -> Array:
        return jnp.where(count == 0, product, jnp.where(count == 1, product * zero, 0))

    product, count, zero = (_at(each, dim, index).get() for each in (input * nonzero, zeros, lone))
    others = times_zeros(product / safe, count - is_zero, zero - own)
    factor = times_zeros(nonzero, zeros, lone)
    return input * factor, _at(input_dot * factor, dim, index).add(source_dot * others)


def _identity(how: str, dtype: Any) -> Any:
    if how not in ("max", "min"):
        return int(how == "prod")
    if dtype.kind in "iu":
        return jnp.iinfo(dtype).min if how == "max" else jnp.iinfo(dtype).max
    return how == "min" if dtype.kind == "b" else -jnp.inf if how == "max" else jnp.inf


def _reduce_at(
    input: Array, dim: int, index: Array, source: Array, how: str, include_self: bool
) -> Array:
    if not include_self:
        input = _combine(
            input, dim, index, jnp.array(_identity(how, input.dtype), input.dtype), "set"
        )
    if how != "mean":
        return _combine(input, dim, index, source, how)
    total = _combine(input, dim, index, source, "sum")
    counts = jnp.full(input.shape[dim], int(include_self), "int32").at[index].add(1)
    counts = jnp.maximum(counts, 1).reshape(counts.shape + (1,) * (input.ndim - dim - 1))
    return (total // counts if input.dtype.kind in "biu" else total / counts).astype(input.dtype)


def _scatter_along(
    name: str, input: Array, dim: int, index: Array, src: Array, how: str, include_self: bool = True
) -> Array:
    dim = wrap_dim(dim, input.ndim)
    if not index.size:
        return input
    places, src = flat_positions(name, input, dim, index), jnp.atleast_1d(src)
    if src.ndim != places.ndim or any(n > m for n, m in zip(places.shape, src.shape)):
        raise RuntimeError(
            f"{name}(): Expected index {list(index.shape)} to have the same number of dimensions "
            f"as src {list(src.shape)}, and to be no larger"
        )
    source = lax.slice(src, (0,) * src.ndim, places.shape).reshape(places.size)
    row, places = input.reshape(input.size), places.reshape(places.size)
    return _reduce_at(row, 0, places, source, how, include_self).reshape(input.shape)


def _filler(value: Array, input: Array) -> Array:
    return convert(value, dtypes.from_numpy_dtype(input.dtype))


@op(dtypes=SAME, widen=False, check=check_along)
def _scatter(input: Array, dim: int, index: Index, src: Array, how: str) -> Array:
    return _scatter_along("scatter", input, dim, index, src, how)


@op(widen=False, check=check_along)
def _scatter_value(input: Array, dim: int, index: Index, value: Scalar, how: str) -> Array:
    src = jnp.broadcast_to(_filler(value, input), index.shape)
    return _scatter_along("scatter", input, dim, index, src, how)


@composite(method=True, inplace=True, out=True)
def scatter(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Tensor | complex | None = None,
    *,
    value: Tensor | complex | None = None,
    reduce: str | None = None,
) -> Tensor:
    """Write each element of `src`, or one number, at its index along `dim`. It undoes `gather`."""
    how = _reduction("scatter", reduce, _LEGACY_REDUCTIONS)
    if isinstance(src, Tensor):
        return _scatter(input, dim, index, src, how)
    number = value if src is None else src
    number = checked_number(number.item() if isinstance(number, Tensor) else number, input.dtype)
    return _scatter_value(input, dim, index, number, how)


@op(dtypes=SAME, method=True, inplace=True, check=check_along)
def scatter_add(input: Array, dim: int, index: Index, src: Array) -> Array:
    """Add each element of `src` at its index along `dim`."""
    return _scatter_along("scatter_add", input, dim, index, src, "sum")


@op(dtypes=SAME, method=True, inplace=True, check=check_along)
def scatter_reduce(
    input: Array, dim: int, index: Index, src: Array, reduce: str, *, include_self: bool = True
) -> Array:
    """Reduce the elements of `src` that share an index along `dim`, and write the results there.

    `reduce` is "sum", "prod", "mean", "amax" or "amin".
    """
    how = _reduction("scatter_reduce", reduce, _SCATTER_REDUCTIONS)
    return _scatter_along("scatter_reduce", input, dim, index, src, how, include_self)


def _scatter_slices(
    name: str, input: Array, dim: int, index: Array, source: Array, how: str, keep: bool = True
) -> Array:
    dim, rows, source = wrap_dim(dim, input.ndim), jnp.atleast_1d(input), jnp.atleast_1d(source)
    if index.ndim > 1:
        raise IndexError(f"{name}(): Index is supposed to be a vector, but got dim: {index.ndim}")
    check_index_dtype(name, index)
    expected = (*rows.shape[:dim], index.size, *rows.shape[dim + 1 :])
    if source.shape != expected:
        miscounted = source.ndim != rows.ndim or source.shape[dim] != index.size
        raise (IndexError if miscounted and how == "set" else RuntimeError)(
            f"{name}(): source tensor shape must match self tensor shape, with one slice for each "
            f"index: expected {list(expected)}, but got {list(source.shape)}"
        )
    return _reduce_at(rows, dim, index.reshape(index.size), source, how, keep).reshape(input.shape)


def _check_slices(input: Tensor, dim: int, index: Tensor) -> None:
    check_bounds(input, dim, index, IndexError)


def _check_wrapping(input: Tensor, dim: int, index: Tensor) -> None:
    check_bounds(input, dim, index, IndexError, wraps=True)


@op(dtypes=SAME, method=True, inplace=True, check=_check_slices)
def index_add(
    input: Array, dim: int, index: Index, source: Array, *, alpha: Scalar | None = None
) -> Array:
    """Add `alpha` times each slice of `source` at its index along `dim`."""
    scaled = source if alpha is None else source * _filler(alpha, source)
    return _scatter_slices("index_add", input, dim, index, scaled, "sum")


@op(dtypes=SAME, method=True, inplace=True, widen=False, check=_check_slices)
def index_copy(input: Array, dim: int, index: Index, source: Array) -> Array:
    """Write each slice of `source` at its index along `dim`."""
    return _scatter_slices("index_copy", input, dim, index, source, "set")


@op(dtypes=SAME, method=True, inplace=True, check=_check_slices)
def index_reduce(
    input: Array, dim: int, index: Index, source: Array, reduce: str, *, include_self: bool = True
) -> Array:
    """Reduce the slices of `source` that share an index: "prod", "mean", "amax" or "amin"."""
    how = _reduction("index_reduce", reduce, _REDUCTIONS)
    return _scatter_slices("index_reduce", input, dim, index, source, how, include_self)


@op(method=True, inplace=True, widen=False, check=_check_wrapping, layout=LIKE_INPUT)
def index_fill(input: Array, dim: int, index: Index, value: Scalar) -> Array:
    """Write one number throughout the listed positions of a dimension."""
    dim, rows = wrap_dim(dim, input.ndim), jnp.atleast_1d(input)
    if index.ndim > 1:
        raise RuntimeError(f"index_fill(): Index has to be a vector/scalar, not {index.ndim}D")
    check_index_dtype("index_fill", index, IndexError)
    if not input.size:
        return input
    listed = jnp.zeros(rows.shape[dim], bool).at[index].set(True)
    listed = listed.reshape(listed.shape + (1,) * (rows.ndim - dim - 1))
    return jnp.where(listed, _filler(value, input), rows).reshape(input.shape)


@composite(method=True, inplace=True)
def index_put(
    input: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool = False
) -> Tensor:
    """Return a copy with `values` written, or added, at `input[indices]`."""
    if not isinstance(indices, list | tuple):
        raise TypeError(f"index_put(): 'indices' must be tuple of Tensors, not {type(indices)}")
    if all(index is None for index in indices):
        raise RuntimeError("index_put(): at least one index must be provided")
    result = put_at(input, indices, values, accumulate)
    return result if input.is_contiguous() else input.detach().clone().copy_(result)


@op(dtypes=SAME, method=True, inplace=True, widen=False, check=check_flat, layout=LIKE_INPUT)
def put(input: Array, index: Index, source: Array, accumulate: bool = False) -> Array:
    """Write or add `source` at `index`, counting through the input as if it were one row."""
    if index.dtype != "int64":
        raise RuntimeError(f"put_(): Expected a long tensor for index, but got {index.dtype}")
    if index.size != source.size:
        raise IndexError(
            "put_(): Expected source and index to have the same number of elements, but got "
            f"{source.size} and {index.size}"
        )
    row, index, source = (each.reshape(each.size) for each in (input, index, source))
    index = jnp.where(index < 0, index + row.size, index)
    return _combine(row, 0, index, source, "sum" if accumulate else "set").reshape(input.shape)


def _check_enough(input: Tensor, mask: Tensor, source: Tensor) -> None:
    spread = mask.expand(broadcast_shape(input.shape, mask.shape))
    if source.numel() < spread.numel():
        require(
            spread.sum() <= source.numel(),
            lambda: RuntimeError("Number of elements of source < number of ones in mask"),
        )


@op(dtypes=SAME, method=True, inplace=True, widen=False, check=_check_enough)
def masked_scatter(input: Array, mask: Exact, source: Array) -> Array:
    """Write the elements of `source`, in order, where `mask` is true."""
    if mask.dtype != bool:
        raise RuntimeError(f"masked_scatter_ only supports boolean masks, but got {mask.dtype}")
    input, mask = jnp.broadcast_arrays(input, mask)
    if not source.size or not input.size:
        return input
    places = jnp.cumsum(mask.reshape(mask.size), dtype="int64").reshape(mask.shape) - 1
    return jnp.where(mask, jnp.take(source.reshape(source.size), places, mode="clip"), input)

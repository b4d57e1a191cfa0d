"""Sorting, and picking elements by their rank.

Each finds indices with one op and reads the values with another, so a gradient never sorts again.
"""

from collections.abc import Sequence
from typing import Any, overload

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtorch import return_types
from jtorch._core.size import Shape, wrap_dim
from jtorch._ops.indexing.gathering import take_along
from jtorch._tensor import (
    LIKE_INPUT,
    REAL,
    Dtypes,
    Exact,
    Index,
    Tensor,
    composite,
    declare_bounds,
    from_host,
    is_cheap_to_read,
    op,
    require,
)
from jtorch._tensor.dispatch.layout_rules import Statics, Strided, each_result, following

__all__ = [
    "argsort", "kthvalue", "median", "mode", "msort", "nanmedian", "nanquantile", "quantile",
    "sort", "topk",
]  # fmt: skip

_ORDERED_NUMBERS = Dtypes("if")
_INTERPOLATIONS = ("linear", "lower", "higher", "midpoint", "nearest")
# Up to this rank, a selection is quicker than a sort.
_SELECTED_RANKS = 64


def _integer_keys(input: Array) -> Array:
    """Return signed integers in the order of the elements. NaN is the greatest, and -0 is 0."""
    wide = "64" if input.dtype.itemsize == 8 else "32"
    if input.dtype.kind in "bi" or input.dtype in ("uint8", "uint16"):
        return input.astype(f"int{wide}")
    least = jnp.iinfo(f"int{wide}").min
    if input.dtype.kind == "u":
        return lax.bitcast_convert_type(input, f"int{wide}") ^ least
    bits = lax.bitcast_convert_type(input.astype(f"float{wide}"), f"int{wide}")
    sign = bits >> (int(wide) - 1)
    return jnp.where(jnp.isnan(input), ~least, ((bits & ~least) ^ sign) - sign)


def sorting_order(input: Array, dim: int, descending: bool = False) -> Array:
    """Return the indices of a stable sort along `dim`, which the caller has wrapped."""
    if not input.ndim:
        return jnp.zeros((), "int64")
    keys = _integer_keys(lax.stop_gradient(input))
    keys, places = ~keys if descending else keys, lax.broadcasted_iota("int64", input.shape, dim)
    if keys.dtype == "int64":
        return lax.sort((keys, places), dim, is_stable=True, num_keys=1)[1]
    # Sorting one array of plain integers is several times quicker than sorting pairs.
    return lax.sort(keys.astype("int64") * 2**32 + places, dim, is_stable=False) & (2**32 - 1)


def _extreme_places(input: Array, k: int, dim: int, largest: bool) -> Array:
    """Return the indices of the `k` largest or smallest elements, the most extreme first."""
    if not input.ndim:
        return jnp.zeros((), "int64")
    rows = jnp.moveaxis(input, dim, -1)
    if rows.dtype.kind in "fV" and rows.dtype.itemsize <= 4:
        # Only float32 has a quick selection, and that orders a NaN by its sign.
        rows = rows.astype("float32")
        keys = jnp.where(jnp.isnan(rows), jnp.nan, rows)
        keys = keys if largest else -keys
    else:
        keys = _integer_keys(rows) if largest else ~_integer_keys(rows)
    return jnp.moveaxis(lax.top_k(keys, k)[1], -1, dim).astype("int64")


@op(widen=False, layout=following(1))
def _values_at(input: Array, dim: int, places: Index) -> Array:
    dim = wrap_dim(dim, input.ndim)
    if places.ndim == input.ndim:
        return take_along(input, dim, places)
    return take_along(input, dim, jnp.expand_dims(places, dim)).squeeze(dim)


def _bounded(places: Tensor, input: Tensor, dim: int) -> Tensor:
    """Note that indices lie inside a dimension, so that using them need not read them."""
    declare_bounds(places, 0, (input._spec.shape or (1,))[dim] - 1)
    return places


def _pair(result: Any, input: Tensor, dim: int, places: Tensor) -> Any:
    return result(_values_at(input, dim, places), _bounded(places, input, dim))


@op(dtypes=REAL, widen=False, layout=LIKE_INPUT)
def _sort(input: Array, dim: int, descending: bool) -> Array:
    return sorting_order(input, wrap_dim(dim, input.ndim), descending)


@composite(method=True, out=True)
def argsort(
    input: Tensor, dim: int = -1, descending: bool = False, stable: bool | None = False
) -> Tensor:
    """Return the indices that sort along a dimension. Equal elements always keep their order."""
    return _bounded(_sort(input, dim, descending), input, dim)


@composite(method=True, out=True)
def sort(
    input: Tensor, dim: int = -1, descending: bool = False, stable: bool | None = False
) -> "return_types.sort":
    """Return the values sorted along a dimension, and their indices. The sort is always stable.

    The result is a named tuple `(values, indices)` of two tensors with the shape of `input`, and
    `values` is `gather(input, dim, indices)`. NaN counts as the greatest.

    Args:
        dim: The dimension to sort along.
        descending: Put the greatest first.
        stable: Has no effect: equal elements always keep their order.

    Example:
        >>> values, indices = torch.tensor([30, 10, 20]).sort()
        >>> values, indices
        (tensor([10, 20, 30]), tensor([1, 2, 0]))
    """
    return _pair(return_types.sort, input, dim, _sort(input, dim, descending))


@composite(method=True, out=True)
def msort(input: Tensor) -> Tensor:
    """Return the values sorted along the first dimension."""
    return sort(input, 0).values


@op(dtypes=_ORDERED_NUMBERS, widen=False)
def _topk(input: Array, k: int, dim: int, largest: bool) -> Array:
    dim = wrap_dim(dim, input.ndim)
    size = (input.shape or (1,))[dim]
    if not 0 <= k <= size:
        raise RuntimeError(f"topk: selected index k out of range: {k} of {size} elements")
    return _extreme_places(input, k, dim, largest)


@composite(method=True, out=True)
def topk(
    input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> "return_types.topk":
    """Return the `k` largest or smallest values along a dimension, and their indices, in order.

    The result is a named tuple `(values, indices)`. Both have the shape of `input`, but with size
    `k` along `dim`.

    Args:
        k: How many to take, at most the size of `dim`.
        dim: The dimension to search.
        largest: False takes the smallest.
        sorted: Has no effect: the most extreme always comes first.

    Example:
        >>> best = torch.topk(torch.tensor([1.0, 9.0, 4.0, 7.0]), 2)
        >>> best.values, best.indices
        (tensor([9., 7.]), tensor([1, 3]))
    """
    return _pair(return_types.topk, input, dim, _topk(input, k, dim, largest))


def _reduced_rows(name: str, input: Array, dim: int) -> Array:
    """Return the input with the dimension to reduce as its last."""
    rows = jnp.moveaxis(jnp.atleast_1d(input), wrap_dim(dim, input.ndim), -1)
    if not rows.shape[-1]:
        raise IndexError(f"{name}(): Expected reduction dim {dim} to have non-zero size.")
    return rows


def _kept(places: Array, input: Array, dim: int, keepdim: bool) -> Array:
    return jnp.expand_dims(places, dim) if keepdim and input.ndim else places


def _pick(rows: Array, places: Array) -> Array:
    """Return one element of each row."""
    return take_along(rows, rows.ndim - 1, places[..., None])[..., 0]


@op(dtypes=_ORDERED_NUMBERS, widen=False)
def _kthvalue(input: Array, k: int, dim: int, keepdim: bool) -> Array:
    rows = _reduced_rows("kthvalue", input, dim)
    if not 1 <= k <= rows.shape[-1]:
        raise RuntimeError(f"kthvalue(): selected number k out of range for dimension {dim}: {k}")
    last = rows.ndim - 1
    few = k <= _SELECTED_RANKS
    order = _extreme_places(rows, k, last, False) if few else sorting_order(rows, last)
    return _kept(order[..., k - 1], input, dim, keepdim)


@composite(method=True, out=True)
def kthvalue(
    input: Tensor, k: int, dim: int = -1, keepdim: bool = False
) -> "return_types.kthvalue":
    """Return the k-th smallest value along a dimension, counting from 1, and its index."""
    return _pair(return_types.kthvalue, input, dim, _kthvalue(input, k, dim, keepdim))


@op(dtypes=_ORDERED_NUMBERS, widen=False)
def _median(input: Array, dim: int, keepdim: bool, skip_nan: bool) -> Array:
    rows = _reduced_rows("median", input, dim)
    numbers = (~jnp.isnan(rows)).sum(-1, "int64")
    rank = jnp.maximum(numbers - 1, 0) >> 1
    if not skip_nan:
        rank = jnp.where(numbers == rows.shape[-1], rank, numbers)
    return _kept(_pick(sorting_order(rows, rows.ndim - 1), rank), input, dim, keepdim)


@op(dtypes=_ORDERED_NUMBERS, widen=False)
def _shared_among_equals(input: Array, place: Index) -> Array:
    """Return one element of a vector, with its gradient shared among all that equal it."""
    value = lax.stop_gradient(_pick(input, place))
    if input.dtype.kind in "iu":
        return value
    return _mean_of_equals(input, value)


@jax.custom_jvp
def _mean_of_equals(input: Array, value: Array) -> Array:
    return value


@_mean_of_equals.defjvp
def _mean_of_equals_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    input, value = primals
    equal = (input == value) | (jnp.isnan(input) & jnp.isnan(value))
    return value, (jnp.where(equal, tangents[0], 0).sum() / equal.sum()).astype(value.dtype)


def _middle(result: Any, input: Tensor, dim: int | None, keepdim: bool, skip_nan: bool) -> Any:
    if dim is not None:
        return _pair(result, input, dim, _median(input, dim, keepdim, skip_nan))
    row = input.reshape(input.numel())
    if not len(row):
        return (row.sum() * float("nan")).to(input.dtype)
    return _shared_among_equals(row, _median(row, 0, False, skip_nan))


@overload
def median(input: Tensor) -> Tensor: ...
@overload
def median(input: Tensor, dim: int, keepdim: bool = False) -> "return_types.median": ...
@composite(method=True, out=True)
def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    """Return the lower middle value, or NaN if there is one. With `dim`, also its index."""
    return _middle(return_types.median, input, dim, keepdim, False)


@overload
def nanmedian(input: Tensor) -> Tensor: ...
@overload
def nanmedian(input: Tensor, dim: int, keepdim: bool = False) -> "return_types.nanmedian": ...
@composite(method=True, out=True)
def nanmedian(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    """Like `median`, but leaving out NaNs."""
    return _middle(return_types.nanmedian, input, dim, keepdim, True)


@op(dtypes=REAL, widen=False)
def _mode(input: Array, dim: int, keepdim: bool) -> Array:
    rows = _reduced_rows("mode", input, dim)
    last = rows.ndim - 1
    order, ranks = sorting_order(rows, last), lax.broadcasted_iota("int64", rows.shape, last)
    ordered = take_along(rows, last, order)
    starts = jnp.where(ordered != jnp.roll(ordered, 1, last), ranks, 0)
    longest = lax.argmax(ranks - lax.cummax(starts, last), last, "int64")
    return _kept(_pick(order, longest), input, dim, keepdim)


@composite(method=True, out=True)
def mode(input: Tensor, dim: int = -1, keepdim: bool = False) -> "return_types.mode":
    """Return the least of the commonest values along a dimension, and its last index."""
    return _pair(return_types.mode, input, dim, _mode(input, dim, keepdim))


def _quantiles_innermost(
    shape: Shape, operands: Sequence[Strided], statics: Statics
) -> Sequence[int] | None:
    return (*range(1, len(shape)), 0) if operands[1][0] else None


@op(
    dtypes=Dtypes("f"),
    autocast="cpu_float32",
    layout=each_result(_quantiles_innermost, always=True),
)
def _quantile(
    input: Array, q: Exact, dim: int | None, keepdim: bool, interpolation: str, skip_nan: bool
) -> Array:
    rows = input.reshape(input.size) if dim is None else _reduced_rows("quantile", input, dim)
    last, size = rows.ndim - 1, rows.shape[-1]
    numbers = (~jnp.isnan(rows)).sum(-1, "int64", keepdims=True)
    ranks = jnp.atleast_1d(q) * jnp.maximum(numbers - 1, 0).astype(q.dtype)
    if not skip_nan:
        ranks = jnp.where(numbers == size, ranks, numbers.astype(q.dtype))
    order = sorting_order(rows, last)

    def at(rank: Array) -> Array:
        return take_along(rows, last, take_along(order, last, rank.astype("int64")))

    rounding = {"lower": jnp.floor, "higher": jnp.ceil, "nearest": jnp.round}.get(interpolation)
    if rounding:
        found = at(rounding(ranks))
    else:
        low, high = at(jnp.floor(ranks)), at(jnp.ceil(ranks))
        weight = 0.5 if interpolation == "midpoint" else ranks - jnp.floor(ranks)
        step = high - low
        found = jnp.where(weight < 0.5, low + weight * step, high - (1 - weight) * step)
    shape = rows.shape[:-1]
    if keepdim:
        reduced = range(input.ndim) if dim is None else [wrap_dim(dim, input.ndim)]
        shape = tuple(1 if each in reduced else n for each, n in enumerate(input.shape))
    return jnp.moveaxis(found, -1, 0).reshape(q.shape + shape)


def _checked_q(name: str, input: Tensor, q: Any, interpolation: str) -> Tensor:
    if interpolation not in _INTERPOLATIONS:
        raise RuntimeError(
            f"{name}() interpolation must be one of {_INTERPOLATIONS}, but got {interpolation}"
        )
    if not input.numel() or not input.is_floating_point() or input.itemsize < 4:
        raise RuntimeError(
            f"{name}() input tensor must be non-empty, and either float or double dtype, but got "
            f"{input.dtype}{list(input.shape)}"
        )
    if not isinstance(q, Tensor):
        q = from_host(np.array(float(q), input.dtype.numpy), input.device)
    if q.ndim > 1 or q.dtype is not input.dtype:
        raise RuntimeError(
            f"{name}() q must be a scalar or 1D tensor of the same dtype as the input tensor, but "
            f"got {q.dtype}{list(q.shape)}"
        )
    outside = RuntimeError(f"{name}() q values must be in the range [0, 1]")
    if not is_cheap_to_read(q):
        require((q >= 0) & (q <= 1), lambda: outside)
    elif not ((q._host() >= 0) & (q._host() <= 1)).all():
        raise outside
    return q if interpolation == "linear" else q.detach()


@composite(method=True, out=True)
def quantile(
    input: Tensor,
    q: Tensor | float,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
) -> Tensor:
    """Return the values below which the shares `q` of the elements lie."""
    q = _checked_q("quantile", input, q, interpolation)
    return _quantile(input, q, dim, keepdim, interpolation, False)


@composite(method=True, out=True)
def nanquantile(
    input: Tensor,
    q: Tensor | float,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
) -> Tensor:
    """Like `quantile`, but leaving out NaNs."""
    q = _checked_q("nanquantile", input, q, interpolation)
    return _quantile(input, q, dim, keepdim, interpolation, True)

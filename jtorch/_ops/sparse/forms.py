"""The sparse form of each op that has one. It gets the dense op, then that op's arguments."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jtorch._core.promotion import promote_types
from jtorch._core.size import broadcast_shape, wrap_dim, wrap_dims
from jtorch._ops.shape import joining
from jtorch._tensor import Tensor, from_host
from jtorch._tensor.variants.sparse import (
    SPARSE_FORMS,
    SparseTensor,
    added_to,
    added_up,
    assemble,
    keys_of,
    picked,
    sampled,
)

Form = Callable[..., Any]

_KEEP_ZERO = """
    abs asin asinh atan atanh ceil deg2rad erf erfinv expm1 floor frac isinf isnan isneginf isposinf
    log1p rad2deg relu round sgn sign signbit sin sinh sqrt tan tanh trunc conj
"""


def form(*names: str) -> Callable[[Form], Form]:
    """Register a function as the sparse form of the ops with these names."""

    def register(function: Form) -> Form:
        SPARSE_FORMS.update(dict.fromkeys(names, function))
        return function

    return register


def _is_sparse(operand: Any) -> bool:
    return isinstance(operand, SparseTensor)


def _is_number(operand: Any) -> bool:
    return not isinstance(operand, Tensor) or not (operand.ndim or operand.is_sparse)


def _check_alike(name: str, input: Any, other: Any) -> None:
    ranks = {each.sparse_dim() for each in (input, other) if each.is_sparse}
    if input.shape != other.shape or len(ranks) > 1:
        raise RuntimeError(
            f"{name}: sparse tensors do not broadcast, but the sizes are {list(input.shape)} and "
            f"{list(other.shape)}, with {input.sparse_dim()} and {other.sparse_dim()} sparse dims"
        )


@form(*_KEEP_ZERO.split())
def _elementwise(dense: Form, input: SparseTensor, **options: Any) -> Tensor:
    return input._mapped(lambda entries: dense(entries, **options))


@form("neg")
def _neg(dense: Form, input: SparseTensor) -> Tensor:
    return input._mapped(dense, linear=True)


@form("pow")
def _pow(dense: Form, input: Any, exponent: Any) -> Tensor:
    if isinstance(exponent, Tensor) or exponent == 0:
        raise RuntimeError("pow: a sparse tensor needs a number other than zero as its exponent")
    return input._mapped(lambda entries: dense(entries, exponent))


@form("add", "sub")
def _add(dense: Form, input: Any, other: Any, alpha: Any) -> Tensor:
    if not (isinstance(input, Tensor) and isinstance(other, Tensor)):
        raise RuntimeError("A number cannot be added to a sparse tensor. Call to_dense() first.")
    _check_alike(dense.__name__, input, other)
    dtype = promote_types(input.dtype, other.dtype)
    input, other = input.to(dtype), other.to(dtype)
    if alpha is not None:
        other = other * alpha
    if dense.__name__ == "sub":
        other = -other
    if input.is_sparse and other.is_sparse:
        (left, lefts, sorted_left), (right, rights, sorted_right) = input._parts(), other._parts()
        if sorted_left and left._read() is right._read():
            return assemble(left, lefts + rights, input.shape, True)
        coordinates, entries = joining.cat([left, right], 1), joining.cat([lefts, rights])
        both = assemble(coordinates, entries, input.shape, False)
        return both.coalesce() if sorted_left and sorted_right else both
    return added_to(other, input) if input.is_sparse else added_to(input, other)


@form("mul")
def _mul(dense: Form, input: Any, other: Any) -> Tensor:
    if not _is_sparse(input):
        input, other = other, input
    if _is_number(other):
        return input._mapped(lambda entries: entries * other, linear=True)
    if other.is_sparse or broadcast_shape(input.shape, other.shape) != input.shape:
        _check_alike("mul", input, other)
    coordinates, entries, coalesced = input._parts(merged=other.is_sparse)
    if other.is_sparse:
        keys = [keys_of(each, input.shape) for each in (coordinates, other._coordinates)]
        shared = np.flatnonzero(np.isin(keys[0], keys[1]))
        coordinates, entries = picked(coordinates, 1, shared), picked(entries, 0, shared)
        factors = sampled(other, coordinates)
    else:
        factors = _broadcast_at(other, input, coordinates)
    return assemble(coordinates, entries * factors, input.shape, coalesced)


def _broadcast_at(dense: Tensor, like: Tensor, coordinates: Tensor) -> Tensor:
    """Sample a dense tensor as if it had been expanded, which could take all of memory."""
    dense = dense.reshape(*[1] * (like.ndim - dense.ndim), *dense.shape)
    varies = np.array([size > 1 for size in dense.shape[: len(coordinates)]], np.int64)
    return sampled(dense, coordinates * from_host(varies[:, None], like.device))


@form("div")
def _div(dense: Form, input: Any, other: Any) -> Tensor:
    if not _is_number(other):
        raise RuntimeError("Sparse division requires a scalar or zero-dim dense tensor divisor")
    return input._mapped(lambda entries: entries / other, linear=input.dtype.is_inexact)


def matches(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions in each array of every pair of equal numbers."""
    order = np.argsort(right, kind="stable")
    starts = right[order].searchsorted(left)
    counts = right[order].searchsorted(left, "right") - starts
    within = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    return np.repeat(np.arange(len(left)), counts), order[np.repeat(starts, counts) + within]


@form("sum")
def _sum(dense: Form, input: Any, dim: Any, keepdim: bool, dtype: Any) -> Tensor:
    coordinates, entries, _ = input._parts(merged=not input.dtype.is_inexact)
    if dim is None and not keepdim:
        return entries.sum(dtype=dtype)
    rank = len(coordinates)
    dims = sorted(wrap_dims(() if dim is None else dim, input.ndim)) or range(input.ndim)
    # The extra dimension gives the sum its dtype even if no dense dimension is reduced.
    inner = [at - rank + 1 for at in dims if at >= rank]
    entries = entries[..., None].sum([*inner, -1], dtype=dtype)
    outer = [at for at in range(rank) if at not in dims]
    size = [length for at, length in enumerate(input.shape) if at not in dims]
    result = assemble(picked(coordinates, 0, np.array(outer, np.int64)), entries, size, False)
    result = result.coalesce()
    for at in dims if keepdim else ():
        result = _inserted(result, at, at < rank)
    return result


def normalized(input: Any, dim: int, dtype: Any, logarithm: bool) -> Tensor:
    """Return the softmax, or its logarithm, over the specified entries along `dim`."""
    coordinates, entries, _ = input.to(dtype=dtype)._parts(merged=True)
    dim, rank = wrap_dim(dim, input.ndim), len(coordinates)
    if dim >= rank:
        entries = (entries.log_softmax if logarithm else entries.softmax)(dim - rank + 1)
        return assemble(coordinates, entries, input.shape, True)
    others = coordinates.clone()
    others[dim] = 0
    lines, slots = np.unique(keys_of(others, input.shape), return_inverse=True)
    peaks = entries.new_zeros(len(lines), *entries.shape[1:]).index_reduce(
        0, from_host(slots, input.device), entries.detach(), "amax", include_self=False
    )
    shifted = entries - picked(peaks, 0, slots)
    entries = shifted - picked(added_up(shifted.exp(), slots, len(lines)).log(), 0, slots)
    return assemble(coordinates, entries if logarithm else entries.exp(), input.shape, True)


@form("linalg_vector_norm")
def _norm(dense: Form, x: Any, ord: float, dim: Any, keepdim: bool, dtype: Any) -> Tensor:
    if dim is not None or keepdim or ord < 0:
        x._refuse(what="A norm along dimensions, or of negative order,")
    entries = x._parts(merged=True)[1].flatten()
    return dense(joining.cat([entries, entries.new_zeros(1)]), ord, None, False, dtype)


@form("cat")
def _cat(dense: Form, tensors: Sequence[Any], dim: int) -> Tensor:
    first = tensors[0]
    dim, size = wrap_dim(dim, first.ndim), list(first.shape)
    size[dim], places, values = 0, [], []
    for each in tensors:
        others = {(*tensor.shape[:dim], *tensor.shape[dim + 1 :]) for tensor in (first, each)}
        if len(others) > 1 or not dim < each.sparse_dim() == first.sparse_dim():
            raise RuntimeError(
                "cat: the tensors must all be sparse in `dim`, and alike in every other dimension"
            )
        coordinates, entries, _ = each._parts()
        places.append(coordinates.clone())
        places[-1][dim] += size[dim]
        values.append(entries)
        size[dim] += each.shape[dim]
    return assemble(dense(places, 1), dense(values, 0), size, False)


@form("stack")
def _stack(dense: Form, tensors: Sequence[Any], dim: int) -> Tensor:
    return joining.cat([tensor.unsqueeze(dim) for tensor in tensors], dim)


@form("index_select")
def _index_select(dense: Any, input: Any, dim: int, index: Tensor) -> Tensor:
    coordinates, entries, coalesced = input._parts()
    dim, size, rank = wrap_dim(dim, input.ndim), list(input.shape), len(coordinates)
    wanted = index._host().reshape(-1)
    if ((wanted < -size[dim]) | (wanted >= size[dim])).any():
        raise IndexError(f"index_select(): an index is out of range for size {size[dim]}")
    wanted, size[dim] = wanted % max(size[dim], 1), len(wanted)
    if dim >= rank:
        return assemble(coordinates, picked(entries, dim - rank + 1, wanted), size, coalesced)
    places, chosen = matches(wanted, coordinates._host()[dim])
    coordinates = picked(coordinates, 1, chosen)
    coordinates[dim] = from_host(places, input.device)
    return assemble(coordinates, picked(entries, 0, chosen), size, False)


@form("select")
def _select(dense: None, input: Any, index: Any) -> Tensor:
    first, *rest = index if isinstance(index, tuple) and index else (index,)
    if not isinstance(first, int) or not input.sparse_dim():
        input._refuse(what="Indexing by anything but integers")
    row = _index_select(None, input, 0, from_host(np.array([first]))).sum(0)
    row = row if row.sparse_dim() else row.to_dense()
    return row[tuple(rest)] if rest else row


@form("permute", "transpose")
def _permute(rule: Any, input: Any, *arguments: Any) -> Tensor:
    # With each dimension's number in place of its stride, the rule reveals the new order.
    size, order, _ = rule(input._spec.shape, tuple(range(input.ndim)), *arguments)
    coordinates, entries, _ = input._parts()
    rank = len(coordinates)
    if sorted(order[:rank]) != list(range(rank)):
        raise RuntimeError("A sparse and a dense dimension cannot be transposed.")
    entries = entries.permute(0, *(at - rank + 1 for at in order[rank:])).clone()
    return assemble(picked(coordinates, 0, np.array(order[:rank], np.int64)), entries, size, False)


@form("unsqueeze")
def _unsqueeze(rule: Any, input: Any, dim: int) -> Tensor:
    dim = wrap_dim(dim, input.ndim + 1)
    return _inserted(input, dim, dim <= input.sparse_dim())


def _inserted(input: Any, dim: int, sparse: bool) -> SparseTensor:
    coordinates, entries, coalesced = input._parts()
    if sparse:
        zeros = coordinates.new_zeros(1, len(entries))
        coordinates = joining.cat([coordinates[:dim], zeros, coordinates[dim:]])
    else:
        entries = entries.unsqueeze(dim - len(coordinates) + 1)
    return assemble(
        coordinates, entries.clone(), (*input.shape[:dim], 1, *input.shape[dim:]), coalesced
    )

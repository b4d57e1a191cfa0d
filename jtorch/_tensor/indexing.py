"""Subscripts: integers and slices give views, tensors and lists gather and scatter."""

import functools
import operator
import warnings
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from jtorch._core import dtypes, geometry
from jtorch._core.devices import CPU
from jtorch._core.size import broadcast_shape
from jtorch._engine.capture import captures
from jtorch._engine.value import spec_of
from jtorch._tensor import views
from jtorch._tensor.base import Tensor, from_host
from jtorch._tensor.dispatch.declaration import op
from jtorch._tensor.dispatch.layout_rules import each_result, indexed_order
from jtorch._tensor.dispatch.operands import SAME, Index
from jtorch._tensor.placeholders import is_placeholder
from jtorch._tensor.value_checks import check_indices
from jtorch._tensor.views import place_of
from jtorch._tensor.writes import checked_number, update

_ALL = (None, None, None)
_PLAIN = {int, type(None)}
_MASKS = (dtypes.bool_, dtypes.uint8)
_INDEX_DTYPES = (dtypes.int64, dtypes.int32, *_MASKS)


def _parse(index: Any) -> tuple[list[Any], bool]:
    """Return an index's items in plain form, and whether any is a tensor."""
    if not isinstance(index, tuple):
        nested = isinstance(index, list) and len(index) < 32 and any(map(_is_compound, index))
        index = index if nested else (index,)
    items, advanced = [], False
    for item in index:
        kind = item.__class__
        if kind is slice:
            item = start, stop, step = item.start, item.stop, item.step
            if not (start.__class__ in _PLAIN and stop.__class__ in _PLAIN and step is None):
                item = tuple([at if at is None else operator.index(at) for at in item])
        elif kind is not int and item is not None and item is not ...:
            item = _as_index(item)
            advanced = advanced or isinstance(item, Tensor)
        items.append(item)
    return items, advanced


def _is_compound(item: Any) -> bool:
    return item is None or item is ... or isinstance(item, Tensor | slice | Sequence | np.ndarray)


def _as_index(item: Any) -> Any:
    if not isinstance(item, Tensor):
        if not isinstance(item, bool | np.bool_ | np.ndarray) and hasattr(item, "__index__"):
            return operator.index(item)
        array = np.array(item)
        if array.dtype.kind not in "biu" and array.size:
            raise IndexError(
                "only integers, slices (`:`), ellipsis (`...`), None and long or byte Variables "
                f"are valid indices (got {type(item).__name__})"
            )
        item = from_host(array if array.dtype == bool else array.astype(np.int64, copy=False))
    spec = item._spec
    if spec.dtype not in _INDEX_DTYPES and (spec.shape or spec.dtype.kind != "i"):
        raise IndexError("tensors used as indices must be long, int, byte or bool tensors")
    if spec.dtype is dtypes.uint8:
        advice = "indexing with dtype torch.uint8 is now deprecated, please use torch.bool instead."
        warnings.warn(advice, stacklevel=6)
    is_number = not spec.shape and spec.dtype not in _MASKS and spec.device is CPU
    return item._number() if is_number and not (captures and is_placeholder(item)) else item


def _split(tensor: Tensor, items: list[Any]) -> tuple[Tensor, list[Tensor | None]]:
    """Apply the basic items. Return the view, and the tensor items at their places in it."""
    rank, has_ellipsis = len(tensor._spec.shape), False
    basic: list[Any] = []
    indices: list[Tensor | None] = []
    for item in items:
        if item is ...:
            skipped = 0 if has_ellipsis else rank - sum(map(_dims_taken, items))
            basic += [_ALL] * skipped
            indices += [None] * skipped
            has_ellipsis = True
        elif not isinstance(item, Tensor):
            basic.append(item)
            indices += [None] * (item.__class__ is not int)
        elif item._spec.dtype in _MASKS:
            basic += [_ALL] * item.ndim or [None]
            indices.append(item if item.ndim else item.reshape(1))
        else:
            basic.append(_ALL)
            indices.append(item)
    if basic.count(_ALL) == len(basic) <= rank:
        return tensor, indices
    return views.view_of(tensor, geometry.subscript, tuple(basic)), indices


def _dims_taken(item: Any) -> int:
    if isinstance(item, Tensor):
        return item.ndim if item.dtype in _MASKS else 1
    return item.__class__ in (int, tuple)


def _check_mask(mask: Tensor, tensor: Tensor, dim: int) -> None:
    if mask._spec.shape != tensor._spec.shape[dim : dim + mask.ndim]:
        raise IndexError(
            f"The shape of the mask {list(mask.shape)} does not match the shape of the indexed "
            f"tensor {list(tensor.shape)} at index {dim}"
        )


def positions(tensor: Tensor, indices: Sequence[Tensor | None]) -> list[Tensor | None]:
    """Return `indices` with masks replaced by the positions that they select, all checked."""
    result: list[Tensor | None] = []
    for index in indices:
        dim = len(result)
        if dim >= len(tensor._spec.shape):
            raise IndexError(f"too many indices for tensor of dimension {tensor.ndim}")
        if index is not None and index._spec.dtype in _MASKS:
            _check_mask(index, tensor, dim)
            result += [from_host(found, tensor.device) for found in index._host().nonzero()]
            continue
        if index is not None:
            if index._spec.dtype.kind != "i":
                raise IndexError("tensors used as indices must be long, int, byte or bool tensors")
            size = tensor._spec.shape[dim]
            check_indices(index, -size, size, functools.partial(_out_of_bounds, dim, size))
        result.append(index)
    return result


def _out_of_bounds(dim: int, size: int, index: Any) -> IndexError:
    return IndexError(f"index {index} is out of bounds for dimension {dim} with size {size}")


def _key(input: Array, indices: Sequence[Array | None]) -> tuple[Any, tuple[int, ...]]:
    """Return indices as a JAX subscript, with the shape that it selects."""
    shapes = {dim: index.shape for dim, index in enumerate(indices) if index is not None}
    try:
        picked = broadcast_shape(*shapes.values())
    except RuntimeError:
        raise IndexError(
            "shape mismatch: indexing tensors could not be broadcast together with shapes "
            + ", ".join(str(list(shape)) for shape in shapes.values())
        ) from None
    kept = [size for dim, size in enumerate(input.shape) if dim not in shapes]
    at = min(shapes) if max(shapes) - min(shapes) < len(shapes) else 0
    key = tuple(slice(None) if index is None else index for index in indices)
    return key, (*kept[:at], *picked, *kept[at:])


@op(widen=False, layout=each_result(indexed_order))
def _index(input: Array, indices: Sequence[Index | None], dims: Sequence[int]) -> Array:
    key, shape = _key(input, indices)
    return jnp.zeros(shape, input.dtype) if 0 in input.shape else input.at[key].get(mode="clip")


@op(dtypes=SAME, widen=False)
def _index_put(
    input: Array, indices: Sequence[Index | None], values: Array, accumulate: bool
) -> Array:
    key, shape = _key(input, indices)
    if values.ndim > len(shape) or any(
        n not in (1, m) for n, m in zip(values.shape[::-1], shape[::-1])
    ):
        raise RuntimeError(
            f"shape mismatch: value tensor of shape {list(values.shape)} cannot be broadcast to "
            f"indexing result of shape {list(shape)}"
        )
    if accumulate:
        return input.at[key].max(values) if input.dtype == bool else input.at[key].add(values)
    # Claiming that the indices are unique gives every value its gradient, as PyTorch does.
    return input.at[key].set(values, unique_indices=True)


@op(dtypes=SAME, widen=False)
def _put_where(input: Array, mask: Index, value: Array, dim: int) -> Array:
    mask = mask.reshape(mask.shape + (1,) * (input.ndim - dim - mask.ndim))
    return jnp.where(mask, value.reshape(()), input)


def put(tensor: Tensor, indices: Sequence[Any], values: Tensor, accumulate: bool) -> Tensor:
    """Return `tensor` with `values` written, or added, at `indices`."""
    given = [(dim, index) for dim, index in enumerate(indices) if index is not None]
    dim, first = given[0]
    if len(given) == 1 and first.dtype in _MASKS and values.numel() == 1 and not accumulate:
        _check_mask(first, tensor, dim)
        return _put_where(tensor, first, values, dim)  # The mask's count need not be known.
    return _index_put(tensor, positions(tensor, indices), values, accumulate)


def _basic_view(tensor: Tensor, items: list[Any]) -> Tensor:
    if len(items) == 1 and items[0].__class__ is int and tensor._spec.shape:
        return views.row(tensor, items[0])
    return views.view_of(tensor, geometry.subscript, tuple(items))


def get_item(tensor: Tensor, index: Any) -> Tensor:
    """Return `tensor[index]`."""
    items, advanced = _parse(index)
    if not advanced:
        return _basic_view(tensor, items)
    view, indices = _split(tensor, items)
    found = positions(view, indices)
    return _index(view, found, tuple([dim for dim, at in enumerate(found) if at is not None]))


def set_item(tensor: Tensor, index: Any, value: Any) -> None:
    """Carry out `tensor[index] = value`."""
    items, advanced = _parse(index)
    if advanced:
        view, indices = _split(tensor, items)
    else:
        view = _basic_view(tensor, items)
    if isinstance(value, np.ndarray):
        value = from_host(value.copy()).to(tensor.dtype)
    if not isinstance(value, Tensor):
        if not advanced:
            view.fill_(value)
            return
        value = views.filled(
            spec_of((), tensor.dtype, tensor.device), checked_number(value, tensor.dtype)
        )
    rank = 0 if advanced else len(view._spec.shape)
    while len(value._spec.shape) > rank and value._spec.shape[0] == 1:
        value = value[0]
    if advanced:
        source = value.to(tensor.device)
        update(view, lambda: put(view, indices, source, False))
    # After `x[i] += y`, Python assigns the view to itself.
    elif view._base is None or value._base is not view._base or place_of(value) != place_of(view):
        view.copy_(value)

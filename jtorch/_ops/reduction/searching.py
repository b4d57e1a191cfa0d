"""Looking values up among others, and finding the distinct ones."""

from typing import Any, overload

import jax.numpy as jnp
import numpy as np
from jax import Array

from jtorch._core import dtypes
from jtorch._core.size import wrap_dim
from jtorch._ops.indexing.gathering import take_along
from jtorch._ops.no_derivative import without_derivative
from jtorch._ops.reduction.ordering import sorting_order
from jtorch._tensor import Dtypes, Operand, Tensor, composite, from_host, op

__all__ = ["bucketize", "isin", "searchsorted", "unique", "unique_consecutive"]

# Up to this many candidates, comparing with each is quicker than sorting them.
_COMPARED = 32


def insertion_points(rows: Array, values: Array, right: bool) -> Array:
    """Bisect sorted rows for the values in matching rows. One vector serves any shape."""
    size = int(rows.shape[-1])
    flat = values.reshape(values.size) if rows.ndim == 1 else values
    passed = jnp.zeros(flat.shape, "int64")
    for bit in reversed(range(size.bit_length())):
        further = passed + 2**bit
        probe = take_along(rows, rows.ndim - 1, jnp.minimum(further, size) - 1)
        stops = probe > flat if right else probe >= flat
        passed = jnp.where(stops | (further > size), passed, further)
    return passed.reshape(values.shape)


@op(dtypes=Dtypes("bif"), widen=False)
def _searchsorted(rows: Array, values: Operand, right: bool, out_int32: bool) -> Array:
    if not rows.ndim or (rows.ndim > 1 and rows.shape[:-1] != values.shape[:-1]):
        raise RuntimeError(
            "torch.searchsorted(): boundaries tensor should be 1 dimension or the first N-1 "
            "dimensions of boundaries tensor and input value tensor must match, but got "
            f"{list(rows.shape)} and {list(values.shape)}"
        )
    return insertion_points(rows, values, right).astype("int32" if out_int32 else "int64")


@composite(out=True)
def searchsorted(
    sorted_sequence: Tensor,
    input: Tensor | float,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    """Return where each value would go in a sorted row: before its equals, or after if `right`."""
    if side not in (None, "left", "right") or (right and side == "left"):
        raise RuntimeError(
            "torch.searchsorted(): side can only be 'left' or 'right' and must agree with right, "
            f"but got side={side!r} and right={right}"
        )
    if sorter is not None:
        if sorter.dtype is not dtypes.int64 or sorter.shape != sorted_sequence.shape:
            raise RuntimeError(
                "torch.searchsorted(): sorter must be a long tensor with the size of the "
                f"boundaries, but got {sorter.dtype}{list(sorter.shape)}"
            )
        sorted_sequence = sorted_sequence.gather(-1, sorter)
    return _searchsorted(sorted_sequence, input, right or side == "right", out_int32)


@composite(out=True)
def bucketize(
    input: Tensor | float, boundaries: Tensor, *, out_int32: bool = False, right: bool = False
) -> Tensor:
    """Return the number of sorted boundaries below each value, or with `right` not above it."""
    if boundaries.ndim != 1:
        raise RuntimeError(f"boundaries tensor must be 1 dimension, but got dim({boundaries.ndim})")
    return _searchsorted(boundaries, input, right, out_int32)


@op(dtypes=Dtypes("if"), widen=False)
def isin(
    elements: Operand, test_elements: Operand, *, assume_unique: bool = False, invert: bool = False
) -> Array:
    """Return whether each element is among `test_elements`. Neither need be unique."""
    known = test_elements.reshape(test_elements.size)
    if known.size <= _COMPARED:
        return (elements[..., None] == known).any(-1) != invert
    known = take_along(known, 0, sorting_order(known, 0))
    # A NaN at the end would look smaller than everything.
    searched = jnp.where(known != known, jnp.inf, known) if known.dtype.kind in "fV" else known
    places = insertion_points(searched, elements, False)
    return (jnp.take(known, places, mode="clip") == elements) != invert


def _distinct(input: Tensor, dim: int | None, sort: bool, wanted: tuple[bool, bool]) -> Any:
    """Merge equal neighbours, perhaps after a sort. The inverse and counts follow if wanted."""
    if sort and input.is_complex():
        raise NotImplementedError(f"\"unique\" not implemented for '{input.dtype.title}'")
    data = input._host()
    items = data.reshape(-1) if dim is None else np.moveaxis(data, wrap_dim(dim, data.ndim), 0)
    rows = items.reshape(len(items), items.size // (len(items) or 1))
    # NumPy's own floats have a defined place for NaN.
    rows = rows.astype(np.float32) if rows.dtype.kind == "V" else rows
    order = np.arange(len(rows))
    if sort and dim is None and not wanted[0]:  # Values sort far more quickly than positions.
        rows = np.sort(rows, 0)
        items = rows.reshape(-1).astype(data.dtype, copy=False)
    elif sort and rows.size:
        order = np.argsort(rows[:, 0]) if rows.shape[1] == 1 else np.lexsort(rows.T[::-1])
    rows, is_new = rows[order], np.ones(len(rows), bool)
    is_new[1:] = (rows[1:] != rows[:-1]).any(1)
    starts = np.flatnonzero(is_new)
    values = items[order[starts]]
    results = [np.ascontiguousarray(values)]
    if wanted[0]:
        inverse = np.empty_like(order)
        inverse[order] = np.cumsum(is_new) - 1
        results.append(inverse.reshape(data.shape) if dim is None else inverse)
    if wanted[1]:
        results.append(np.diff(starts, append=len(rows)))
    distinct, *others = (from_host(each, input.device) for each in results)
    distinct = distinct.movedim(0, dim) if dim else distinct
    distinct = without_derivative("unique" if sort else "unique_consecutive", distinct, input)
    return (distinct, *others) if others else distinct


@overload
def unique(input: Tensor, sorted: bool = True, *, dim: int | None = None) -> Tensor: ...
@overload
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any: ...
@composite(method=True)
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """Return the distinct elements, or slices along `dim`, always in ascending order.

    If asked, also return where each of the input's went, and how often each occurs.
    """
    return _distinct(input, dim, True, (return_inverse, return_counts))


@overload
def unique_consecutive(input: Tensor, *, dim: int | None = None) -> Tensor: ...
@overload
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any: ...
@composite(method=True)
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    """Like `unique`, but merge only neighbours that are equal."""
    return _distinct(input, dim, False, (return_inverse, return_counts))

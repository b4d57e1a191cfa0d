"""The CSR and CSC tensors: sparse ones whose coordinates are stored as runs of rows or columns.

Ops see them as lists of coordinates, so each sparse form serves every layout.
"""

import math
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np

from jtorch._core import geometry, layouts
from jtorch._core.dtypes import dtype, int64
from jtorch._core.pytree import leaves_of, map_leaves
from jtorch._core.settings import local
from jtorch._core.size import Shape
from jtorch._tensor.autograd.node import Edge, Grads, Mask, Node
from jtorch._tensor.base import from_host
from jtorch._tensor.storage.cell import Seen
from jtorch._tensor.tensor import Tensor
from jtorch._tensor.variants.sparse import (
    SPARSE_FORMS,
    AssembleNode,
    SparseTensor,
    assemble,
    keys_of,
    picked,
    with_parts,
)

COMPRESSED = (layouts.sparse_csr, layouts.sparse_csc)
# These read any layout as it is.
_PRODUCTS = {"addmm", "linear", "matmul", "mm", "mv"}


class Pattern:
    """Where the entries are. `pointers` marks the runs, and `plain` has the other index of each."""

    def __init__(self, layout: layouts.layout, pointers: Tensor, plain: Tensor) -> None:
        self.layout, self.pointers, self.plain = layout, pointers, plain
        self._versions: tuple[int, int] | None = None

    def expanded(self) -> tuple[Tensor, bool]:
        """Return a column of coordinates for each entry, and whether they are coalesced."""
        versions = self.pointers._version, self.plain._version
        if versions != self._versions:  # Users may write to the indices.
            *batch, runs = (counts := np.diff(self.pointers._host())).shape
            run = np.repeat(np.arange(counts.size), counts.ravel())
            *leading, line = (
                np.unravel_index(run, (*batch, runs)) if run.size else [run] * counts.ndim
            )
            pair = [line, self.plain._host().ravel()]
            found = np.stack(
                [*leading, *(pair if self.layout is layouts.sparse_csr else pair[::-1])]
            )
            is_sorted = ((np.diff(run) > 0) | (np.diff(pair[1]) > 0)).all()
            is_coalesced = bool(is_sorted) and self.layout is layouts.sparse_csr
            self._expanded = from_host(found, self.plain.device), is_coalesced
            self._versions = versions
        return self._expanded


class CompressedTensor(SparseTensor):
    """A sparse matrix, or a batch of them that have equally many entries."""

    is_sparse = False
    _pattern = property(attrgetter("_storage.pattern"))
    layout: Any = property(attrgetter("_storage.pattern.layout"))
    is_sparse_csr: Any = property(lambda self: self.layout is layouts.sparse_csr)
    _coordinates = property(lambda self: self._pattern.expanded()[0])
    _coalesced = property(lambda self: self._pattern.expanded()[1])

    def _dispatch_op(self, function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        if function.__name__ in _PRODUCTS:
            return super()._dispatch_op(function, arguments)
        if function.__name__ == "add" and arguments["alpha"] is None:
            # Gradients add up entry by entry, even if the coordinates are unsorted or repeat.
            left, right = arguments["input"], arguments["other"]
            if getattr(left, "_pattern", None) is getattr(right, "_pattern", None):
                return self._with_entries(left._parts()[1] + right._parts()[1])
        listed = map_leaves(
            lambda x: x._listed() if isinstance(x, CompressedTensor) else x, arguments
        )
        first = next(each for each in leaves_of(listed) if isinstance(each, SparseTensor))
        return self._compressed_alike(first._dispatch_op(function, listed))

    def _dispatch_view(self, rule: Any, arguments: tuple[Any, ...]) -> Any:
        rank = self._pattern.pointers.ndim + 1
        if rule not in (geometry.permute, geometry.transpose):
            return self._listed()._dispatch_view(rule, arguments)
        size, order, _ = rule(self._spec.shape, tuple(range(self.ndim)), *arguments)
        if tuple(order) != (*range(rank - 2), rank - 1, rank - 2, *range(rank, self.ndim)):
            return self._compressed_alike(self._listed()._dispatch_view(rule, arguments))
        other = layouts.sparse_csc if self.is_sparse_csr else layouts.sparse_csr
        pattern = Pattern(other, self._pattern.pointers, self._pattern.plain)
        return assemble_compressed(pattern, self._parts()[1], size)

    def __getitem__(self, index: Any) -> Any:
        found = SPARSE_FORMS["select"](None, self._listed(), index)
        is_matrix = found.ndim - self.dense_dim() >= 2
        return compressed(found, self.layout, self._pattern.plain.dtype) if is_matrix else found

    def _listed(self) -> SparseTensor:
        """Return this tensor in the COO layout."""
        coordinates, entries, is_coalesced = self._parts()
        return assemble(coordinates, entries, self.shape, is_coalesced)

    def _compressed_alike(self, result: Tensor) -> Tensor:
        if not isinstance(result, SparseTensor) or result.ndim != self.ndim:
            return result
        if result.shape == self.shape and result._coordinates._read() is self._coordinates._read():
            return assemble_compressed(self._pattern, result._parts()[1], self.shape)
        return compressed(result, self.layout, self._pattern.plain.dtype)

    def _parts(self, merged: bool = False) -> tuple[Tensor, Tensor, bool]:
        if merged and not self._coalesced:
            return self._listed()._parts(merged=True)
        entries = self._entries.detach()
        if local.grad_enabled and self._edge is not None:
            entries._edge = (EntriesNode(self._edge, self._pattern, self._spec.shape), 0)
        return self._coordinates, entries, self._coalesced

    def _with_entries(self, entries: Tensor) -> SparseTensor:
        pattern, where = self._pattern, entries.device
        if where is not self.device:
            pattern = Pattern(self.layout, pattern.pointers.to(where), pattern.plain.to(where))
        return assemble_compressed(pattern, entries, self.shape)

    def _mapped(self, function: Callable[[Tensor], Tensor], linear: bool = False) -> SparseTensor:
        return self._with_entries(function(self._parts()[1]))

    def _assign(self, source: Any, is_result: bool = True, seen: Seen = None) -> Tensor:
        if isinstance(source, SparseTensor) and source.layout is not self.layout:
            source = compressed(source, self.layout, self._pattern.plain.dtype)
        return super()._assign(source)

    def _nnz(self) -> int:
        """Return the number of entries in each matrix."""
        return self._pattern.plain.shape[-1]

    def sparse_dim(self) -> int:
        """Return 2."""
        return 2

    def dense_dim(self) -> int:
        """Return the number of dimensions of each entry."""
        return self._entries.ndim - 1

    def values(self) -> Tensor:
        """Return the entries, through which gradients flow."""
        entries = self._parts()[1]
        if self._pattern.plain.ndim == 1:
            return entries
        return entries.unflatten(0, self._pattern.plain.shape)

    def _index(self, layout: layouts.layout, name: str, part: str) -> Tensor:
        if self.layout is not layout:
            raise RuntimeError(f"{name} expected the layout {layout} but got {self.layout}")
        return getattr(self._pattern, part).detach()

    def crow_indices(self) -> Tensor:
        """Return where each row's entries start, and then their count."""
        return self._index(layouts.sparse_csr, "crow_indices", "pointers")

    def col_indices(self) -> Tensor:
        """Return each entry's column."""
        return self._index(layouts.sparse_csr, "col_indices", "plain")

    def ccol_indices(self) -> Tensor:
        """Return where each column's entries start, and then their count."""
        return self._index(layouts.sparse_csc, "ccol_indices", "pointers")

    def row_indices(self) -> Tensor:
        """Return each entry's row."""
        return self._index(layouts.sparse_csc, "row_indices", "plain")

    def _stored_parts(self) -> dict[str, Tensor]:
        names = ("crow", "col") if self.is_sparse_csr else ("ccol", "row")
        indices = zip(names, (self._pattern.pointers, self._pattern.plain))
        return {f"{name}_indices": each for name, each in indices} | {
            "values": self.detach().values()
        }

    def _needs_coo(self, *args: Any) -> Any:
        raise RuntimeError(f"expected sparse coordinate tensor layout but got {self.layout}")

    coalesce = is_coalesced = indices = _indices = _needs_coo

    def __reduce_ex__(self, protocol: Any) -> Any:
        parts = self._pattern.pointers, self._pattern.plain, self._entries, tuple(self.shape)
        return _restored, (self.layout, *parts, self.requires_grad)


def _restored(
    layout: layouts.layout,
    pointers: Tensor,
    plain: Tensor,
    entries: Tensor,
    size: Shape,
    grad: bool,
) -> Tensor:
    return assemble_compressed(Pattern(layout, pointers, plain), entries, size).requires_grad_(grad)


def assemble_compressed(pattern: Pattern, entries: Tensor, size: Any) -> CompressedTensor:
    """Return the tensor with these parts, which fit together. `entries` has no batch dimensions."""
    made = with_parts(CompressedTensor, entries, size, pattern=pattern)
    if local.grad_enabled and (edge := entries._history()):
        made._edge = (AssembleNode(edge, made._coordinates.clone(), made._spec), 0)
    return made


def compressed(source: SparseTensor, layout: layouts.layout, index: dtype = int64) -> Tensor:
    """Return a sparse tensor in CSR or CSC. Sparse dimensions before the last two are batches."""
    coordinates, entries, _ = source._parts(merged=True)
    if (rank := len(coordinates)) < 2:
        raise RuntimeError(f"{layout} needs 2 sparse dimensions, but the tensor has {rank}")
    *batch, runs, across = source.shape[:rank]
    keys = keys_of(coordinates, source.shape)
    if layout is layouts.sparse_csc:
        matrix, row, column = keys // (runs * across or 1), *coordinates._host()[-2:]
        order = np.argsort(keys := (matrix * across + column) * runs + row)
        keys, entries, runs, across = keys[order], picked(entries, 0, order), across, runs
    run, plain = np.divmod(keys, across or 1)
    counts = np.bincount(run, minlength=math.prod(batch) * runs).reshape(*batch, runs)
    pointers = np.zeros((*batch, runs + 1), index.numpy)
    pointers[..., 1:] = counts.cumsum(-1)
    if len(totals := np.unique(pointers[..., -1])) > 1:
        raise RuntimeError("Expect the same number of specified elements per batch.")
    plain = plain.astype(index.numpy).reshape(*batch, totals.sum())
    pattern = Pattern(layout, from_host(pointers, source.device), from_host(plain, source.device))
    return assemble_compressed(pattern, entries.clone(), source.shape)


class EntriesNode(Node):
    """The entries of a compressed tensor."""

    def __init__(self, edge: Edge, pattern: Pattern, shape: Shape) -> None:
        super().__init__([edge], [None])
        self.pattern, self.shape = pattern, shape

    def name(self) -> str:
        return "ValuesBackward0"

    def propagate(self, grads: Grads, wanted: Mask, keep: bool) -> Grads:
        return [assemble_compressed(self.pattern, grads[0], self.shape)]

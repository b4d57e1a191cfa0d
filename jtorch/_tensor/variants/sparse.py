"""The sparse tensor: a list of coordinates, and a dense tensor of the entries there.

Only two steps go on the tape: making a sparse tensor from its values, and taking them out again.
Everything else is dense ops in between, so a gradient is confined to the specified entries.
"""

import copy
import math
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, NoReturn, TypeVar

import numpy as np

from jtorch._core import geometry, layouts
from jtorch._core.settings import local
from jtorch._core.size import Shape, as_shape
from jtorch._engine.value import Spec, Value, spec_of
from jtorch._tensor import views
from jtorch._tensor.autograd.node import AccumulateGrad, Edge, Grads, Mask, Node
from jtorch._tensor.base import from_host
from jtorch._tensor.dispatch.hook import ordinary
from jtorch._tensor.storage.cell import Seen
from jtorch._tensor.storage.untyped import UntypedStorage
from jtorch._tensor.tensor import Tensor
from jtorch._tensor.views import replace_edge

# The sparse form of each op and each view that has one, by name.
SPARSE_FORMS: dict[str, Callable[..., Any]] = {}
_Sparse = TypeVar("_Sparse", bound="SparseTensor")


class SparseTensor(Tensor):
    """A tensor that is zero except at some coordinates. Repeated ones add up."""

    layout = layouts.sparse_coo
    is_sparse = _dispatches = True
    __torch_function__: Any = ordinary

    # The parts live in the storage, so that a write through `data` or `detach()` is seen by all.
    _coordinates = property(attrgetter("_storage.coordinates"))  # a column for each entry
    _entries = property(attrgetter("_storage.entries"))  # without history
    _coalesced = property(attrgetter("_storage.coalesced"))

    def _refuse(self, *args: Any, what: str = "This operation", **kwargs: Any) -> NoReturn:
        message = f"{what} is not implemented for sparse tensors. Call to_dense() first."
        raise NotImplementedError(message)

    _read_view = _write = untyped_storage = data_ptr = numpy = __setitem__ = _refuse
    _strides = _offset = property(_refuse)

    def _dispatch_op(self, function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        name = function.__name__.strip("_")
        if name not in SPARSE_FORMS:
            self._refuse(what=name)
        return SPARSE_FORMS[name](function, **arguments)

    def _dispatch_view(self, rule: Any, arguments: tuple[Any, ...]) -> Any:
        if rule not in (geometry.permute, geometry.transpose, geometry.unsqueeze):
            self._refuse(what="This view")
        return SPARSE_FORMS[rule.__name__](rule, self, *arguments)

    def __getitem__(self, index: Any) -> Any:
        return SPARSE_FORMS["select"](None, self, index)

    def _rebind(self, other: Any) -> None:
        if other.layout is not self.layout:
            raise RuntimeError(f"A sparse tensor cannot take on the data of one in {other.layout}.")
        self._spec, self._storage = other._spec, other._storage

    def _assign(self, source: Any, is_result: bool = True, seen: Seen = None) -> Tensor:
        if source.layout is not self.layout:
            kind = "sparse" if isinstance(source, SparseTensor) else "dense"
            raise RuntimeError(f"A {kind} result cannot be written into a tensor in {self.layout}.")
        if local.grad_enabled and self.requires_grad and self.is_leaf:
            raise RuntimeError(
                "a leaf Variable that requires grad is being used in an in-place operation."
            )
        if source._coordinates._read() is self._coordinates._read() and source._spec is self._spec:
            self._entries._write(source._entries._read())  # The tensor from `values()` sees this.
        else:
            self._spec = source._spec
            vars(self._storage).update(vars(source._storage))
        if local.grad_enabled and source._edge is not None:
            replace_edge(self, source._edge)
        return self

    def _update(self, result: Tensor, seen: Seen = None) -> Tensor:
        if result.shape != self.shape or result.dtype.kind != self.dtype.kind:
            raise RuntimeError(
                f"A result of {result.dtype} and size {list(result.shape)} cannot be written into "
                f"a sparse tensor of {self.dtype} and size {list(self.shape)}"
            )
        return self._assign(result.to(self.dtype))

    def _indices(self) -> Tensor:
        """Return the coordinates as they are stored, perhaps with repeats."""
        return self._coordinates.detach()

    def _values(self) -> Tensor:
        """Return the entries as they are stored, without history."""
        return self._entries.detach()

    def _nnz(self) -> int:
        """Return the number of stored entries."""
        return self._entries.shape[0]

    def _coalesced_(self, coalesced: bool) -> Tensor:
        """Declare whether the coordinates are sorted and distinct."""
        vars(self._storage)["coalesced"] = coalesced
        return self

    def _stored_parts(self) -> dict[str, Tensor]:
        """Return the tensors that are printed and saved, by name."""
        return {"indices": self._indices(), "values": self._values()}

    def is_coalesced(self) -> bool:
        """Return whether the coordinates are known to be sorted and distinct."""
        return self._coalesced

    def sparse_dim(self) -> int:
        """Return the number of leading dimensions that coordinates index."""
        return self._coordinates.shape[0]

    def indices(self) -> Tensor:
        """Return the coordinates of a coalesced tensor."""
        self._require_coalesced("indices")
        return self._indices()

    def values(self) -> Tensor:
        """Return the entries of a coalesced tensor, through which gradients flow."""
        self._require_coalesced("values")
        values = self._values()
        if local.grad_enabled and self._edge is not None:
            values._edge = (ValuesNode(self._edge, self._coordinates, self._spec.shape), 0)
        return values

    def _require_coalesced(self, what: str) -> None:
        if not self._coalesced:
            raise RuntimeError(
                f"Cannot get {what} on an uncoalesced tensor, please call .coalesce() first"
            )

    def coalesce(self) -> "SparseTensor":
        """Return this tensor with its coordinates sorted, and the entries of repeats added up."""
        if self._coalesced:
            return self
        keys = keys_of(self._coordinates, self.shape)
        _, first, slots = np.unique(keys, return_index=True, return_inverse=True)
        sums = added_up(self._entries, slots, len(first))
        merged = assemble(picked(self._coordinates, 1, first), sums, self.shape, True)
        if local.grad_enabled and self._edge is not None:
            merged._edge = (CoalesceNode([self._edge], [self._spec]), 0)
        return merged

    def _parts(self, merged: bool = False) -> tuple[Tensor, Tensor, bool]:
        """Return the coordinates, the differentiable entries, and whether they are coalesced."""
        if merged or (local.grad_enabled and self._edge is not None):
            whole = self.coalesce()
            return whole._coordinates, whole.values(), True
        return self._coordinates, self._values(), self._coalesced

    def _mapped(self, function: Callable[[Tensor], Tensor], linear: bool = False) -> "SparseTensor":
        """Apply a function that keeps zero at zero. Unless it is linear, repeats merge first."""
        coordinates, entries, coalesced = self._parts(merged=not linear)
        entries = function(entries)
        return assemble(coordinates.to(entries.device), entries, self.shape, coalesced)

    def to_dense(self, dtype: Any = None, *, masked_grad: bool | None = None) -> Tensor:
        """Return a dense copy."""
        if dtype is not None or (masked_grad is False and self.requires_grad):
            self._refuse(what="to_dense with a dtype, or a gradient with masked_grad=False,")
        return added_to(views.filled(self._spec, 0), self)

    def detach(self) -> Tensor:
        """Return a tensor on the same entries that has no history."""
        alias = with_parts(type(self), self._entries, self.shape)
        alias._storage = self._storage
        return alias

    def clone(self, *, memory_format: Any = layouts.preserve_format) -> Tensor:
        """Return a copy."""
        return self.to(copy=True, memory_format=memory_format)

    def to(self, *args: Any, memory_format: Any = layouts.preserve_format, **kwargs: Any) -> Tensor:
        """Return this tensor with another device or dtype."""
        if memory_format not in (None, layouts.preserve_format):
            self._refuse(what="A memory format")
        probe = self._entries[:0]
        if probe.to(*args, **kwargs) is probe:
            return self
        return self._mapped(lambda entries: entries.to(*args, **kwargs), linear=True)

    def copy_(self, src: Any, non_blocking: bool = False) -> Tensor:
        """Take on the contents and the size of another sparse tensor."""
        if not isinstance(src, SparseTensor):
            raise RuntimeError("copy_() between dense and sparse Tensors is not implemented!")
        return self._assign(src.to(self.device, self.dtype, copy=True))

    def zero_(self) -> Tensor:
        """Drop every entry."""
        coordinates, entries = self._coordinates[:, :0], self._entries[:0].clone()
        return self._assign(assemble(coordinates, entries, self.shape, True))

    def is_contiguous(self, memory_format: Any = None) -> bool:
        """Return False."""
        return False

    def item(self) -> Any:
        """Return the only element as a Python number."""
        return self.to_dense().item()

    def __reduce_ex__(self, protocol: Any) -> Any:
        parts = self._coordinates, self._entries, tuple(self.shape), self._coalesced
        return _restored, (*parts, self.requires_grad)

    def __deepcopy__(self, memo: dict[int, Any]) -> Tensor:
        if not self.is_leaf:
            raise RuntimeError("Only Tensors that are graph leaves support the deepcopy protocol")
        twin = self.detach().clone().requires_grad_(self.requires_grad)
        vars(twin).update(copy.deepcopy(vars(self), memo))
        twin._grad = copy.deepcopy(self._grad, memo)
        return twin


def _restored(*parts: Any) -> Tensor:
    return assemble(*parts[:-1]).requires_grad_(parts[-1])


def with_parts(cls: type[_Sparse], entries: Tensor, size: Any, **parts: Any) -> _Sparse:
    """Return a tensor with no history, whose storage holds its entries and other parts."""
    made = object.__new__(cls)
    made._spec = spec_of(as_shape(size), entries.dtype, entries.device)
    made._storage = UntypedStorage._holding(Value(Spec((0,), entries.dtype, entries.device)))
    made._whole_spec = made._edge = made._grad = made._base = None
    vars(made._storage).update(parts, entries=entries.detach())
    return made


def assemble(coordinates: Tensor, entries: Tensor, size: Any, coalesced: bool) -> SparseTensor:
    """Return the sparse tensor with these parts, which are known to fit together."""
    coalesced = coalesced or entries.shape[0] < 2
    made = with_parts(
        SparseTensor, entries, size, coordinates=coordinates.clone(), coalesced=coalesced
    )
    if local.grad_enabled and (edge := entries._history()):
        made._edge = (AssembleNode(edge, coordinates.clone(), made._spec), 0)
    return made


def keys_of(coordinates: Tensor, shape: Sequence[int]) -> np.ndarray:
    """Return each entry's position, counted in row-major order over the sparse dimensions."""
    rank, count = coordinates.shape
    if not rank or not count:
        return np.zeros(count, np.int64)
    return np.ravel_multi_index(tuple(coordinates._host()), tuple(shape[:rank]))


def picked(tensor: Tensor, dim: int, positions: np.ndarray) -> Tensor:
    """Return the slices of a dense tensor at some positions."""
    return tensor.index_select(dim, from_host(positions, tensor.device))


def added_up(entries: Tensor, slots: np.ndarray, count: int) -> Tensor:
    """Return `count` sums, where each entry goes to the one that `slots` gives it."""
    zeros = views.filled(spec_of((count, *entries.shape[1:]), entries.dtype, entries.device), 0)
    return zeros.index_add(0, from_host(slots, entries.device), entries)


def _as_rows(dense: Tensor, rank: int) -> Tensor:
    return dense.reshape(math.prod(dense.shape[:rank]), *dense.shape[rank:])


def added_to(dense: Tensor, sparse: SparseTensor) -> Tensor:
    """Return the sum of a dense and a sparse tensor of one size and dtype."""
    coordinates, entries, _ = sparse._parts()
    keys = from_host(keys_of(coordinates, dense.shape), dense.device)
    return _as_rows(dense, len(coordinates)).index_add(0, keys, entries).view(dense.shape)


def sampled(source: Any, coordinates: Tensor) -> Tensor:
    """Return the elements of a dense or sparse tensor at some coordinates."""
    is_alike = isinstance(source, SparseTensor) and len(source._coordinates) == len(coordinates)
    if is_alike and source._coordinates._read() is coordinates._read():
        _, entries, is_distinct = source._parts()
        if is_distinct or not source.is_sparse:
            return entries.clone()
    keys = keys_of(coordinates, source.shape)
    if not is_alike:
        return picked(_as_rows(source.to_dense(), len(coordinates)), 0, keys)
    held, entries, _ = source._parts(merged=True)
    held_keys = keys_of(held, source.shape)
    found = np.flatnonzero(np.isin(keys, held_keys))
    return added_up(picked(entries, 0, np.searchsorted(held_keys, keys[found])), found, len(keys))


class AssembleNode(Node):
    """A sparse tensor, made from its entries."""

    def __init__(self, edge: Edge, coordinates: Tensor, spec: Spec) -> None:
        super().__init__([edge], [spec])
        self.coordinates = coordinates

    def name(self) -> str:
        return "SparseCooTensorBackward0"

    def propagate(self, grads: Grads, wanted: Mask, keep: bool) -> Grads:
        return [sampled(grads[0], self.coordinates)]


class ValuesNode(Node):
    """The entries of a coalesced tensor."""

    def __init__(self, edge: Edge, coordinates: Tensor, shape: Shape) -> None:
        super().__init__([edge], [None])
        self.coordinates, self.shape = coordinates, shape

    def name(self) -> str:
        return "ValuesBackward0"

    def propagate(self, grads: Grads, wanted: Mask, keep: bool) -> Grads:
        return [assemble(self.coordinates, grads[0], self.shape, True)]


class CoalesceNode(views.CopyNode):
    """The same numbers, stored another way."""

    def name(self) -> str:
        return "CoalesceBackward0"


class RowsNode(Node):
    """Rows of a table, whose gradient names just those rows."""

    def __init__(self, edge: Edge, rows: Tensor, shape: Shape, skipped: int | None) -> None:
        super().__init__([edge], [None])
        self.rows, self.shape, self.skipped = rows, shape, skipped
        self.reaches_leaf = isinstance(edge[0], AccumulateGrad)

    def name(self) -> str:
        return "EmbeddingBackward0"

    def propagate(self, grads: Grads, wanted: Mask, keep: bool) -> Grads:
        rows, (entries,) = self.rows, grads
        if self.skipped is not None:
            kept = np.flatnonzero(rows._host() != self.skipped)
            rows, entries = picked(rows, 0, kept), picked(entries, 0, kept)
        grad = assemble((rows if rows.ndim == 2 else rows[None]).long(), entries, self.shape, False)
        return [grad if self.reaches_leaf else grad.to_dense()]


def rows_with_sparse_gradient(table: Tensor, rows: Tensor, skipped: int | None) -> Tensor:
    """Return some rows of a table, which gets a sparse gradient that leaves out `skipped`.

    A matrix of `rows` has a column of coordinates for each.
    """
    found = table.detach()[tuple(rows)] if rows.ndim == 2 else table.detach().index_select(0, rows)
    if local.grad_enabled and (edge := table._history()):
        found._edge = (RowsNode(edge, rows.clone(), table._spec.shape, skipped), 0)
    return found

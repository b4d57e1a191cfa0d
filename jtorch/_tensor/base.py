"""What a tensor is made of: a view of a storage, and a place on the tape.

`tensor.py` adds the methods to make the Tensor class. The modules between the two are written
against this base, which they know by the name Tensor too.
"""

import functools
import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from jtorch._core import geometry
from jtorch._core.devices import CPU, device
from jtorch._core.dtypes import dtype
from jtorch._core.layouts import strided
from jtorch._core.size import Shape
from jtorch._engine import policy
from jtorch._engine.engine import engine
from jtorch._engine.value import HostArray, Spec, Value, spec_of
from jtorch._tensor.autograd.node import Edge
from jtorch._tensor.storage.cell import Seen, value_from_host
from jtorch._tensor.storage.untyped import UntypedStorage

_new = object.__new__


class OpaqueView(NamedTuple):
    """Marks a view whose history cannot be rebuilt from its base's, and says where it was made."""

    base_edge: Edge | None
    origin: str


class TensorBase:
    """The fields of a tensor, and reading and writing its elements."""

    __slots__ = (
        *("__dict__", "__weakref__", "_base", "_base_edge", "_edge", "_grad", "_offset"),
        *("_paused_edge", "_spec", "_storage", "_strides", "_version_offset", "_whole_spec"),
    )

    # The Tensor class, once it exists.
    _plain_class: ClassVar[type["Tensor"]]
    # Whether ops and views go to `_dispatch_op` and `_dispatch_view`, as a sparse tensor's do.
    _dispatches: ClassVar[bool] = False

    _storage: UntypedStorage
    _spec: Spec
    _strides: Shape | None  # None if row-major, as `geometry.kept_strides` decides
    _offset: int
    # `_spec` if the tensor is row-major from offset 0, or else None. A storage whose value has
    # this very spec holds exactly this tensor, which is all that most reads need to check.
    _whole_spec: Spec | None
    _edge: Edge | None  # None if the tensor does not require grad
    _grad: "Tensor | None"
    # For a view: the tensor it was cut from, and that one's edge when `_edge` was last right.
    _base: "Tensor | None"
    _base_edge: Edge | OpaqueView | None
    # These two are usually unset. The edge that a leaf with hooks had while it required grad, and
    # what makes `_version` go on counting after `data` is assigned.
    _paused_edge: Edge | None
    _version_offset: int

    def _history(self) -> Edge | None:
        """Return the edge, renewed if this is a view and its base has been written to since."""
        base = self._base
        if base is not None and base._edge is not self._base_edge:
            self._renew_history(base)
        return self._edge

    def _renew_history(self, base: "Tensor") -> None:
        raise NotImplementedError

    def _read(self) -> Value:
        """Return the elements as a value, which later writes do not affect."""
        value = self._storage._value
        return value if value.spec is self._whole_spec else self._read_view(True)

    def _read_view(self, own: bool) -> Value:
        """Read a tensor that is not simply its storage's value. `Cell._read` explains `own`."""
        return self._storage._read(self._spec, self._strides, self._offset, own, self._base is None)

    def _host(self) -> np.ndarray:
        """Return the elements as a NumPy array, which must not be written to or kept."""
        value = self._storage._value
        if value.spec is not self._whole_spec:
            value = self._read_view(False)
        return np.asarray(engine.to_host(value))

    def _write(self, value: Value, seen: Seen = None) -> None:
        """Replace the elements with a value of the same spec. Autograd does not see this."""
        strides = self._strides
        if strides and 0 in strides and geometry.repeated_dims(self._spec.shape, strides):
            raise RuntimeError(
                "unsupported operation: more than one element of the written-to tensor refers to "
                "a single memory location. Please clone() the tensor before performing the "
                "operation."
            )
        self._storage._write(value, strides, self._offset, seen)

    def _rebind(self, other: "Tensor") -> None:
        """Become a view of the same memory as `other`."""
        if other._storage is not self._storage and engine.is_busy(other._spec.device):
            place = self._spec, self._strides, self._offset
            undo = functools.partial(
                _undo_rebind, weakref.ref(self), weakref.ref(self._storage), place
            )
            engine.record_write(other._spec.device, (self._storage._value,), undo)
        self._place_at(other._storage, other._spec, other._strides, other._offset)

    def _place_at(
        self, storage: UntypedStorage, spec: Spec, strides: Shape | None, offset: int
    ) -> None:
        whole = None if strides or offset else spec
        self._storage, self._spec, self._strides, self._offset, self._whole_spec = (
            storage, spec, strides, offset, whole,
        )  # fmt: skip

    def _dispatch_op(self, function: Any, arguments: dict[str, Any]) -> Any:
        """Carry out a call of an op on this tensor, given the arguments by name."""
        raise NotImplementedError

    def _dispatch_view(self, rule: Any, arguments: tuple[Any, ...]) -> "Tensor":
        """Return the view of this tensor that a geometry rule describes."""
        raise NotImplementedError


if TYPE_CHECKING:
    from jtorch._tensor.tensor import Tensor as Tensor
else:
    Tensor = TensorBase


def _undo_rebind(
    tensor: "weakref.ref[TensorBase]",
    storage: "weakref.ref[UntypedStorage]",
    place: tuple[Spec, Shape | None, int],
    replaced: Sequence[Value],
) -> None:
    if (alive := tensor()) is not None:
        old = storage()
        alive._place_at(UntypedStorage._holding(replaced[0]) if old is None else old, *place)


def view_on(
    storage: UntypedStorage,
    spec: Spec,
    strides: Shape | None,
    offset: int,
    cls: type[Tensor] | None = None,
) -> Tensor:
    """Return a tensor with no history on a storage."""
    tensor = _new(cls or TensorBase._plain_class)
    tensor._storage, tensor._spec, tensor._strides, tensor._offset = storage, spec, strides, offset
    tensor._whole_spec = None if strides or offset else spec
    tensor._edge = tensor._grad = tensor._base = None
    return tensor


def wrap(value: Value, edge: Edge | None = None) -> Tensor:
    """Return a tensor on a new storage that holds `value`."""
    storage = _new(UntypedStorage)
    storage._value = value
    storage._version = 0
    tensor = _new(TensorBase._plain_class)
    tensor._storage = storage
    tensor._spec = tensor._whole_spec = value.spec
    tensor._offset = 0
    tensor._edge = edge
    tensor._strides = tensor._grad = tensor._base = None
    return tensor


def is_dense(tensor: Tensor) -> bool:
    """Return whether a tensor has plain elements, unlike a sparse or quantized one."""
    return not tensor._dispatches or (tensor.layout is strided and not tensor.is_quantized)


def from_host(array: HostArray, device: device = CPU) -> Tensor:
    """Return a tensor that takes over a NumPy array or scalar, which must not change afterwards."""
    return wrap(value_from_host(array, device))


def note_weight(tensor: Tensor) -> None:
    """Tell the engine that a tensor is a parameter, whose shape is never worth padding."""
    policy.note_weight(tensor._spec)


def from_storage(
    storage: UntypedStorage,
    dtype: dtype,
    size: Sequence[int],
    stride: Sequence[int] | None = None,
    offset: int = 0,
) -> Tensor:
    """Return a tensor on existing memory, checking that it lies within it."""
    shape = tuple(size)
    strides = geometry.contiguous_strides(shape) if stride is None else tuple(stride)
    if len(strides) != len(shape) or min((offset, *shape, *strides)) < 0:
        raise RuntimeError(f"invalid view: sizes {shape}, strides {strides}, offset {offset}")
    needed = (offset + geometry.span(shape, strides)) * dtype.itemsize
    if 0 not in shape and needed > storage.nbytes():
        raise RuntimeError(
            f"setStorage: sizes {list(shape)}, strides {list(strides)}, storage offset {offset}, "
            f"and itemsize {dtype.itemsize} requiring a storage size of {needed} are out of "
            f"bounds for storage of size {storage.nbytes()}"
        )
    spec = spec_of(shape, dtype, storage.device)
    return view_on(storage, spec, geometry.kept_strides(shape, strides), offset)

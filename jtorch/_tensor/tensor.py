"""The Tensor class: a window on a storage, and its place on the tape.

Its other methods are attached by the modules that define them.
"""

import weakref
from typing import TYPE_CHECKING, Any

import numpy as np

from jtorch._core import geometry, layouts
from jtorch._core.devices import CPU, device
from jtorch._core.dtypes import dtype
from jtorch._core.settings import local
from jtorch._core.size import Shape
from jtorch._engine import queue, strided_views
from jtorch._engine.modes import mode
from jtorch._engine.value import Met, Spec, Value, spec_of
from jtorch._tensor.autograd.node import AccumulateGrad, Edge
from jtorch._tensor.storage.untyped import UntypedStorage, value_from_host

# Copying this much costs less than the bookkeeping that would avoid it.
_SMALL_BYTES = 1 << 16
_TINY = 256

if TYPE_CHECKING:
    from jtorch._tensor.attached import Attached
else:
    Attached = object

_new = object.__new__
_windows = Met()


class Tensor(Attached):
    """An array of one dtype on one device, which may record gradients."""

    __module__ = "jtorch"
    __slots__ = (
        *("__dict__", "__weakref__", "_base", "_base_edge", "_edge", "_grad", "_offset"),
        *("_spec", "_storage", "_strides", "_whole"),
    )
    __array_priority__ = 1000

    _storage: UntypedStorage
    _spec: Spec
    _strides: Shape | None  # None if contiguous
    _offset: int
    # The spec, if a storage value with that spec is this tensor. Otherwise None, which sends every
    # op down the slow path: that is how sparse and lazy tensors step in at no cost to others.
    _whole: Spec | None
    _edge: Edge | None  # None if the tensor does not require grad
    _grad: "Tensor | None"
    # For a view: the tensor it was cut from, and that one's edge when `_edge` was last right.
    _base: "Tensor | None"
    _base_edge: Edge | None

    layout = layouts.strided
    is_sparse = is_sparse_csr = is_quantized = is_nested = is_mkldnn = False
    is_mps = is_xpu = is_xla = False

    @staticmethod
    def _from_storage(
        storage: UntypedStorage, dtype: dtype, size: Any, stride: Any = None, offset: int = 0
    ) -> "Tensor":
        """Return a tensor on existing memory."""
        shape = tuple(size)
        strides = geometry.contiguous_strides(shape) if stride is None else tuple(stride)
        if len(strides) != len(shape) or min((offset, *shape, *strides)) < 0:
            raise RuntimeError(f"invalid view: sizes {shape}, strides {strides}, offset {offset}")
        needed = (offset + geometry.span(shape, strides)) * dtype.itemsize
        if 0 not in shape and needed > storage.nbytes():
            raise RuntimeError(
                f"setStorage: sizes {list(shape)}, strides {list(strides)}, storage offset {offset}"
                f", and itemsize {dtype.itemsize} requiring a storage size of {needed} are out of "
                f"bounds for storage of size {storage.nbytes()}"
            )
        spec = spec_of(shape, dtype, storage.device)
        return window(
            storage, spec, None if geometry.is_contiguous(shape, strides) else strides, offset
        )

    @staticmethod
    def _make_subclass(cls: type[Any], data: "Tensor", require_grad: bool = False) -> Any:
        """Return a leaf of class `cls` that shares the memory of `data`."""
        if data.is_sparse:
            return data.detach().requires_grad_(require_grad)
        made = window(data._storage, data._spec, data._strides, data._offset, cls)
        if require_grad:
            made.requires_grad = True
        if cls is not Tensor:
            made._start_overriding()
        return made

    @property
    def shape(self) -> Any:
        """The size of each dimension."""
        return self._spec.size

    @property
    def dtype(self) -> dtype:
        """The type of the elements."""
        return self._spec.dtype

    @property
    def device(self) -> device:
        """Where the elements live."""
        return self._spec.device

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return len(self._spec.shape)

    @property
    def requires_grad(self) -> bool:
        """Whether operations on this tensor are recorded for autograd."""
        return (self._edge if self._base is None else self._history()) is not None

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        edge = self._history()
        if edge is None and wanted:
            if not self._spec.dtype.is_inexact:
                raise RuntimeError(
                    "only Tensors of floating point and complex dtype can require gradients, "
                    f"not {self._spec.dtype}"
                )
            self._edge = vars(self).pop("_paused_edge", None) or (AccumulateGrad(self), 0)
            self._base = None
        elif edge is not None and not wanted:
            if not isinstance(edge[0], AccumulateGrad):
                raise RuntimeError(
                    "you can only change requires_grad flags of leaf variables. Use detach() to "
                    "get a tensor that needs no gradient."
                )
            if edge[0].hooks is not None:
                self._paused_edge = edge
            self._edge = None

    def __hash__(self) -> int:
        return id(self)

    def _history(self) -> Edge | None:
        """Return the edge, renewed if this is a view and its base has been written to since."""
        base = self._base
        if base is not None and base._edge is not self._base_edge:
            self._renew_history(base)
        return self._edge

    def _rebind(self, other: "Tensor") -> None:
        """Become a window on the same memory as `other`."""
        self._storage, self._spec = other._storage, other._spec
        self._strides, self._offset, self._whole = other._strides, other._offset, other._whole

    def _read(self) -> Value:
        """Return the elements as a value, which later writes do not affect."""
        value = self._storage._value
        return value if value.spec is self._whole else self._fetch(own=True)

    def _fetch(self, own: bool) -> Value:
        """Read a tensor that is not simply its storage's value.

        Without `own`, the result may keep a larger array alive, or be `borrowed` from NumPy.
        """
        storage, spec = self._storage, self._spec
        if storage._shared is not None and not storage._reclaim():
            view = strided_views.host_window(storage._shared, spec, self._strides, self._offset)
            if own or spec.nbytes <= _SMALL_BYTES:
                return Value(spec, view.copy())
            value = Value(spec, view)
            value.borrowed = True
            return value
        base = storage._value
        if base.spec is spec and self._strides is None:
            return base
        partial = spec.nbytes < base.spec.nbytes
        # The tensor that owns a storage gives the value its own shape, so the next read is free.
        # So does a tiny view, such as a sample in a replay buffer.
        may_adopt = self._base is None or (spec.numel <= _TINY and base.host is not None)
        adopts = may_adopt and not partial and self._strides is None
        if _cuts_on_host(base, spec, self._strides, adopts):
            host = base.computed_host()
            # Bytes in a file may lie at any address, and NumPy would then copy them in every op.
            if (partial and not host.flags.c_contiguous) or (
                base.spec.dtype is not spec.dtype and _is_misaligned(host, spec.dtype)
            ):
                host = base.host = np.array(host, order="C")  # Once, not for every window.
            view = strided_views.host_window(host, spec, self._strides, self._offset)
            copy = partial and (own or spec.nbytes <= _SMALL_BYTES)
            value = Value(spec, view.copy() if copy else view)
        else:
            if base.spec.dtype is not spec.dtype:
                base = strided_views.reinterpret(base, spec.dtype)
            kernel = strided_views.read_kernel(base.spec, spec, self._strides, own and partial)
            (value,) = queue.record(kernel, [base, self._offset])
        if adopts and spec.dtype.kind != "b":
            storage._value = value
        return value

    def _write(self, value: Value) -> None:
        """Replace the elements with a value of the same spec. Autograd does not see this."""
        storage, spec, strides = self._storage, self._spec, self._strides
        if value.capture is not None and value.capture is not storage._value.capture:
            value.capture.overwritten.append((weakref.ref(storage), storage._value))
        if storage._value.spec is self._whole:
            storage._value = value
        else:
            if (
                strides
                and 0 in strides
                and any(n > 1 and not s for n, s in zip(spec.shape, strides))
            ):
                raise RuntimeError(
                    "unsupported operation: more than one element of the written-to tensor refers "
                    "to a single memory location. Please clone() the tensor before performing the "
                    "operation."
                )
            self._write_part(value)
        storage._version += 1
        if mode.at_once:
            queue.flush()

    def _write_part(self, value: Value) -> None:
        storage, spec, strides = self._storage, self._spec, self._strides
        storage._addressed = False
        if storage._shared is not None and not storage._reclaim():
            source = queue.to_host(value)
            if not storage._shared.flags.writeable:
                raise RuntimeError(
                    "This tensor shares memory with a read-only NumPy array. clone() it first."
                )
            strided_views.host_window(storage._shared, spec, strides, self._offset)[...] = source
        elif strides is None and spec.nbytes == storage._value.spec.nbytes:
            storage._value = value
        elif spec.numel:
            storage._value = strided_views.write(storage._value, value, strides, self._offset)

    def _host(self) -> np.ndarray:
        """Return the elements as a NumPy array, which must not be written to or kept."""
        value = self._storage._value
        if value.spec is not self._whole:
            value = self._fetch(own=False)
        return np.asarray(queue.to_host(value))


def _is_misaligned(host: Any, element: dtype) -> bool:
    return bool(np.asarray(host).ctypes.data % element.numpy.alignment)


def _cuts_on_host(base: Value, spec: Spec, strides: Shape | None, adopts: bool) -> bool:
    """Return whether a window is better taken now, by NumPy, than recorded."""
    if base.host is None and (base.array is None or spec.device is not CPU):
        return False
    if adopts or base.spec.dtype is not spec.dtype:
        return base.array is None
    if not mode.uses_host:
        return False
    # Indices then stay checkable, and a batch does not drag its whole dataset into a program.
    if not spec.dtype.is_inexact or (spec.device is CPU and 8 * spec.numel <= base.spec.numel):
        return True
    # A window that has never been taken is in no known sequence.
    is_eligible = base.array is None and spec.device is CPU and not local.compiling
    return is_eligible and _windows.is_first((base.spec.shape, spec.shape, strides))


def window(
    storage: UntypedStorage, spec: Spec, strides: Shape | None, offset: int, cls: Any = Tensor
) -> Tensor:
    """Return a tensor with no history on a storage."""
    tensor = _new(cls)
    tensor._storage, tensor._spec, tensor._strides, tensor._offset = storage, spec, strides, offset
    tensor._whole = None if strides or offset else spec
    tensor._edge = tensor._grad = tensor._base = None
    return tensor


def wrap(value: Value, edge: Edge | None = None) -> Tensor:
    """Return a tensor on a new storage that holds `value`."""
    storage = _new(UntypedStorage)
    storage._value = value
    tensor = _new(Tensor)
    tensor._storage = storage
    tensor._spec = tensor._whole = value.spec
    tensor._offset = 0
    tensor._edge = edge
    tensor._strides = tensor._grad = tensor._base = None
    return tensor


def from_host(array: Any, device: device = CPU) -> Tensor:
    """Return a tensor that takes over a NumPy array or scalar, which must not change afterwards."""
    return wrap(value_from_host(array, device))

"""The mutable cell that a tensor and its views share."""

from typing import Any

import numpy as np

from jtorch._core import dtypes
from jtorch._core.devices import CPU, META, device
from jtorch._engine import backend, queue
from jtorch._engine.values import Spec, Value, is_private, make_private, spec_of
from jtorch._engine.xla import upload


class UntypedStorage:
    """The memory behind a tensor.

    It holds an immutable value, which a write replaces. While NumPy or C code can see the memory,
    it holds that array instead, and `_value` is a placeholder that matches no tensor.
    """

    __module__ = "jtorch.storage"
    __slots__ = ("__dict__", "__weakref__", "_value")
    _value: Value

    _shared: Any = None
    _addressed = False  # Whether `data_ptr` has been called since the last write.
    _pinned = False

    def __init__(self, size: Any = 0, *, device: Any = None) -> None:
        data = np.zeros(size, np.uint8) if isinstance(size, int) else np.array(size, np.uint8)
        self._value = value_from_host(data, backend.resolve(device))

    @staticmethod
    def from_host(array: np.ndarray, device: Any = CPU) -> "UntypedStorage":
        """Return a storage that takes over a NumPy array, which must not change afterwards."""
        value = value_from_host(array, backend.resolve(device))
        if value.spec.device.type == "cuda":
            value.host, value.array = None, upload(array, value.spec.device)
        return storage_of(value)

    @staticmethod
    def on_meta(nbytes: int) -> "UntypedStorage":
        """Return a storage with a size and no data."""
        return storage_of(Value(spec_of((nbytes,), dtypes.uint8, META)))

    @property
    def device(self) -> device:
        """Where the memory lives."""
        return self._value.spec.device

    @property
    def is_cuda(self) -> bool:
        """Whether the memory lives on a GPU."""
        return self.device.type == "cuda"

    def nbytes(self) -> int:
        """Return the size in bytes."""
        return self._value.spec.nbytes

    size = __len__ = nbytes

    def to(self, *, device: Any, non_blocking: bool = False) -> "UntypedStorage":
        """Return this storage if it is on `device`, or else a copy there."""
        where = backend.resolve(device)
        if where is self.device:
            return self
        if where is META:
            return UntypedStorage.on_meta(self.nbytes())
        return UntypedStorage.from_host(queue.to_host(self._snapshot()), where)

    def cpu(self) -> "UntypedStorage":
        """Return this storage if it is on the CPU, or else a copy there."""
        return self.to(device=CPU)

    def cuda(self, device: Any = None, non_blocking: bool = False) -> "UntypedStorage":
        """Return this storage if it is on the given GPU, or else a copy there."""
        return self.to(device="cuda" if device is None else device)

    def clone(self) -> "UntypedStorage":
        """Return a copy."""
        return storage_of(self._snapshot())

    def data_ptr(self) -> int:
        """Return the address of the memory. It stays valid until the next write."""
        if self.device is META or not self.nbytes():
            return 0
        if self.device is CPU:
            self._addressed = True
            return int(self._share().ctypes.data)
        if getattr(self, "_addressed_value", None) is not self._value:
            # A clone holds the same value as its source, yet must have an address of its own.
            own = Value(self._value.spec, np.array(queue.to_host(self._value)))
            self._value = self._addressed_value = own
        return int(queue.to_array(self._value).unsafe_buffer_pointer())

    def __deepcopy__(self, memo: dict[int, Any]) -> "UntypedStorage":
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        if self.device is META:
            return UntypedStorage.on_meta, (self.nbytes(),)
        return UntypedStorage.from_host, (self._host(), self.device)

    def __repr__(self) -> str:
        return f"[torch.storage.UntypedStorage(device={self.device}) of size {self.nbytes()}]"

    def _host(self) -> np.ndarray:
        """Return the contents as a flat NumPy array, which must not be written to."""
        array = queue.to_host(self._value) if self._shared is None else self._shared
        return np.ascontiguousarray(array).reshape(-1)

    def _assign(self, other: "UntypedStorage") -> None:
        """Take on the contents of another storage."""
        self._value, self._shared = other._snapshot(), None

    def _snapshot(self) -> Value:
        """Return the contents as a value."""
        if self._shared is None or self._reclaim():
            return self._value
        return value_from_host(self._shared.copy(), self.device)

    def _share(self) -> np.ndarray:
        """Keep the contents in an array that others may read and write, and return it."""
        if self._shared is None:
            # If the tape or a clone holds the old value, its array is no longer private.
            self._value = Value(self._value.spec, queue.to_host(self._value))
            make_private(self._value)
            self._share_with(self._value.host)
        return self._shared

    def _share_with(self, array: np.ndarray) -> None:
        """Make a contiguous array the contents."""
        dtype = dtypes.from_numpy_dtype(array.dtype)
        self._shared, self._value = array, Value(Spec(array.shape, dtype, CPU))

    def _reclaim(self) -> bool:
        """Go back to holding a value if nothing else can see the shared array any more."""
        if self._addressed or not is_private(self, "_shared"):
            return False
        self._value, self._shared = value_from_host(self._shared, CPU), None
        return True


def value_from_host(array: Any, where: device) -> Value:
    """Return a value that takes over a NumPy array."""
    spec = spec_of(array.shape, dtypes.from_numpy_dtype(array.dtype), where)
    return Value(spec, None if where is META else array)


def storage_of(value: Value) -> UntypedStorage:
    """Return a new storage that holds `value`."""
    storage = object.__new__(UntypedStorage)
    storage._value = value
    return storage

"""The public face of a storage: a tensor's memory as bytes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from jtorch._core import dtypes
from jtorch._core.devices import CPU, META, device
from jtorch._engine.engine import engine
from jtorch._engine.platform import jax_devices
from jtorch._engine.value import Value, spec_of
from jtorch._tensor.storage import mapped_files
from jtorch._tensor.storage.cell import Cell, Exported, exported_lock, value_from_host


class UntypedStorage(Cell):
    """The memory that a tensor shares with its views."""

    __module__ = "jtorch.storage"
    __slots__ = ()

    _pinned = is_sparse = False

    def __init__(self, size: Any = 0, *, device: Any = None) -> None:
        data = np.zeros(size, np.uint8) if isinstance(size, int) else np.array(size, np.uint8)
        self._value, self._version = value_from_host(data, jax_devices.resolve(device)), 0

    @staticmethod
    def _holding(value: Value) -> "UntypedStorage":
        """Return a new storage that holds `value`."""
        storage = object.__new__(UntypedStorage)
        storage._value, storage._version = value, 0
        return storage

    @staticmethod
    def from_host(array: np.ndarray, device: Any = CPU) -> "UntypedStorage":
        """Return a storage that takes over a NumPy array, which must not change afterwards."""
        value = value_from_host(array, jax_devices.resolve(device))
        if value.spec.device.type == "cuda":
            value.host, value.array = None, jax_devices.upload(array, value.spec.device)
        return UntypedStorage._holding(value)

    @staticmethod
    def on_meta(nbytes: int) -> "UntypedStorage":
        """Return a storage with a size and no data."""
        return UntypedStorage._holding(Value(spec_of((nbytes,), dtypes.uint8, META)))

    @staticmethod
    def from_file(filename: Any, shared: bool = False, nbytes: int = 0) -> "UntypedStorage":
        """Map the first bytes of a file. Writes reach the file only if it is `shared`."""
        if not nbytes:
            return UntypedStorage(device=CPU)
        file = mapped_files.open_path(filename, shared, nbytes)
        if shared:
            return UntypedStorage(device=CPU)._map(file, nbytes)
        return UntypedStorage.from_host(mapped_files.map_file(file, nbytes, writable=False))

    @staticmethod
    def from_buffer(
        buffer: Any, byte_order: Any = "native", *, dtype: dtypes.dtype
    ) -> "UntypedStorage":
        """Return a copy of a buffer of `dtype`, whose order is `native`, `little` or `big`."""
        made = UntypedStorage(np.frombuffer(buffer, np.uint8), device=CPU)
        if not np.dtype("i2").newbyteorder(byte_order).isnative:
            made.byteswap(dtype)
        return made

    @staticmethod
    def _new_shared(size: int, *, device: Any = CPU) -> "UntypedStorage":
        """Return `size` bytes of shared memory."""
        return UntypedStorage(size, device=device).share_memory_()

    @property
    def device(self) -> device:
        """Where the memory lives."""
        return self._value.spec.device

    @property
    def is_cuda(self) -> bool:
        """Whether the memory lives on a GPU."""
        return self.device.type == "cuda"

    @property
    def _cdata(self) -> int:
        """A number that tells this storage from all others. Packages find aliases by it."""
        return id(self)

    def get_device(self) -> int | None:
        """Return the index of the GPU, if it is on one."""
        return self.device.index

    def nbytes(self) -> int:
        """Return the size in bytes."""
        return self._value.spec.nbytes

    size = __len__ = nbytes

    def element_size(self) -> int:
        """Return 1: the elements are bytes."""
        return 1

    def untyped(self) -> "UntypedStorage":
        """Return this storage."""
        return self

    def tolist(self) -> list[int]:
        """Return the bytes as Python numbers."""
        return self._bytes().tolist()

    def is_pinned(self) -> bool:
        """Return whether this memory came from `pin_memory`."""
        return self._pinned

    def is_shared(self) -> bool:
        """Return whether `share_memory_` has nothing left to do."""
        return self.is_cuda or self._file is not None

    def share_memory_(self) -> "UntypedStorage":
        """Move to memory that stays shared when `multiprocessing` sends it to another process."""
        with exported_lock:  # Each queue of `multiprocessing` does this on a thread of its own.
            for version in self._attempts():
                if self.device is not CPU or self._file is not None or not self.nbytes():
                    break
                self._map(mapped_files.SharedFile.holding(self._bytes()), self.nbytes(), version)
        return self

    def resizable(self) -> bool:
        """Return whether `resize_` can change the size: not while others can see the memory."""
        return self._reclaim(even_if_addressed=True)

    def resize_(self, size: int) -> "UntypedStorage":
        """Hold `size` bytes, keeping the first ones."""
        for version in self._attempts():
            if size == self.nbytes():
                break
            self._require_resizable()
            resized = np.zeros(size, np.uint8)
            if self.device is not META:
                resized[: self.nbytes()] = self._bytes()[:size]
            self._replace(value_from_host(resized, self.device), version)
        return self

    def copy_(self, source: Any, non_blocking: bool = False) -> "UntypedStorage":
        """Take the bytes of another storage of the same size."""
        if source.nbytes() != self.nbytes():
            raise RuntimeError(f"size does not match: {source.nbytes()} and {self.nbytes()} bytes")
        self[:] = source.untyped()._bytes()
        return self

    def byteswap(self, dtype: dtypes.dtype) -> None:
        """Reverse the bytes of each element of `dtype`, or of each part of a complex one."""
        self[:] = self._bytes().view(f"u{dtype.to_real().itemsize}").byteswap().view(np.uint8)

    def new(self) -> "UntypedStorage":
        """Return an empty storage on the same device."""
        return UntypedStorage(device=self.device)

    def fill_(self, value: int) -> "UntypedStorage":
        """Set every byte to `value`."""
        self[:] = value
        return self

    def to(self, *, device: Any, non_blocking: bool = False) -> "UntypedStorage":
        """Return this storage if it is on `device`, or else a copy there."""
        where = jax_devices.resolve(device)
        if where is self.device:
            return self
        if where is META:
            return UntypedStorage.on_meta(self.nbytes())
        self._require_data()
        return UntypedStorage.from_host(engine.to_host(self._snapshot()), where)

    def cpu(self) -> "UntypedStorage":
        """Return this storage if it is on the CPU, or else a copy there."""
        return self.to(device=CPU)

    def cuda(self, device: Any = None, non_blocking: bool = False) -> "UntypedStorage":
        """Return this storage if it is on the given GPU, or else a copy there."""
        return self.to(device="cuda" if device is None else device)

    def clone(self) -> "UntypedStorage":
        """Return a copy."""
        return UntypedStorage._holding(self._snapshot())

    def data_ptr(self) -> int:
        """Return the address of the memory. It stays valid until the next write."""
        if self.device is META or not self.nbytes():
            return 0
        if self.device is CPU:
            return int(self._export(is_addressed=True).ctypes.data)
        if getattr(self, "_addressed_value", None) is not self._value:
            # A clone holds the same value as its source, yet must have an address of its own.
            own = Value(self._value.spec, np.array(engine.to_host(self._value)))
            self._addressed_value = own
            self._swap(self._value, own, 0)
        return int(engine.to_array(self._value).unsafe_buffer_pointer())

    def __getitem__(self, index: int | slice) -> Any:
        """Return one byte, or a storage with a copy of some. A mapped file is not read yet."""
        found = self._bytes()[index]
        if not isinstance(index, slice):
            return int(found)
        found = found.copy() if isinstance(self._value, Exported) else np.ascontiguousarray(found)
        return UntypedStorage.from_host(found, self.device)

    def __setitem__(self, index: int | slice, value: Any) -> None:
        if self.device is CPU:
            self._export().reshape(-1).view(np.uint8)[index] = value
        else:
            changed = self._bytes().copy()
            changed[index] = value
            self._replace(value_from_host(changed, self.device))

    def __sizeof__(self) -> int:
        return super().__sizeof__() + self.nbytes()

    def __iter__(self) -> Iterator[int]:
        return iter(self.tolist())

    __copy__ = clone

    def __deepcopy__(self, memo: dict[int, Any]) -> "UntypedStorage":
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        if self.device is META:
            return UntypedStorage.on_meta, (self.nbytes(),)
        return UntypedStorage.from_host, (self._host(), self.device)

    def __repr__(self) -> str:
        return f"[torch.storage.UntypedStorage(device={self.device}) of size {self.nbytes()}]"

    def _require_resizable(self) -> None:
        if not self.resizable():
            raise RuntimeError("Trying to resize storage that is not resizable")

    def _bytes(self) -> np.ndarray:
        self._require_data()
        return self._host().view(np.uint8)

    def _require_data(self) -> None:
        if self.device is META:
            raise NotImplementedError("Not available for 'meta' device type: it holds no data")

    def _map(
        self, file: mapped_files.SharedFile, nbytes: int, version: int | None = None
    ) -> "UntypedStorage":
        """Make the first bytes of a file the contents, unless `version` has passed."""
        if self._export_as(mapped_files.map_file(file, nbytes), version):
            self._file = file
        return self

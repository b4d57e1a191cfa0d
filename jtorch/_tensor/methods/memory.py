"""The methods that ask about a tensor's memory, or move it."""

from __future__ import annotations

from jtorch._core.devices import CPU
from jtorch._engine import transfers
from jtorch._engine.platform import jax_devices
from jtorch._tensor import views
from jtorch._tensor.base import Tensor, TensorBase
from jtorch._tensor.dispatch.hook import overridable_methods
from jtorch._tensor.storage.by_dtype import LEGACY_TYPES
from jtorch._tensor.storage.typed import TypedStorage
from jtorch._tensor.storage.untyped import UntypedStorage


@overridable_methods
class MemoryMethods(TensorBase):
    """Storages, addresses, pinning and sharing."""

    __slots__ = ()

    def untyped_storage(self) -> UntypedStorage:
        """Return the memory that this tensor shares with its views."""
        return self._storage

    def storage(self) -> TypedStorage:
        """Return the memory that this tensor shares with its views, as elements of its dtype."""
        return TypedStorage(dtype=self._spec.dtype, wrap_storage=self._storage)

    _typed_storage = storage

    def storage_type(self) -> type:
        """Return the legacy class of this tensor's storage, such as `FloatStorage`."""
        return LEGACY_TYPES[f"{self._spec.dtype.title}Storage"]

    @property
    def _cdata(self) -> int:
        """A number that tells this tensor from all others."""
        return id(self)

    def data_ptr(self) -> int:
        """Return the address of the first element. It stays valid until the next write."""
        start = self._spec.numel and self._storage.data_ptr()
        return start and start + self._offset * self._spec.dtype.itemsize

    def is_set_to(self: Tensor, tensor: Tensor) -> bool:
        """Return whether two tensors are the same view of the same storage."""
        return self._storage is tensor._storage and views.place_of(self) == views.place_of(tensor)

    def pin_memory(self: Tensor) -> Tensor:
        """Return this tensor if it is pinned, or else a copy that is."""
        if self.device is not CPU or self._dispatches:
            raise RuntimeError(f"cannot pin '{self.type()}' only dense CPU tensors can be pinned")
        if self._storage._pinned:
            return self
        if not jax_devices.gpus():
            raise RuntimeError(
                "Cannot access accelerator device when none is available: pin_memory"
            )
        pinned = self.clone()
        storage, value = pinned._storage, pinned._storage._value
        storage._swap(value, transfers.pin(value, jax_devices.resolve("cuda")), 0)
        storage._pinned = True
        return pinned

    def is_pinned(self) -> bool:
        """Return whether this tensor's memory came from `pin_memory`."""
        return self._storage._pinned

    def share_memory_(self: Tensor) -> Tensor:
        """Move to memory that stays shared when `multiprocessing` sends it to another process."""
        self._storage.share_memory_()
        return self

    def is_shared(self) -> bool:
        """Return whether `share_memory_` has nothing left to do."""
        return self._storage.is_shared()

    def record_stream(self: Tensor, stream: object) -> None:
        """Keep this memory until a stream has finished with it, which JAX does in any case."""
        if not self.is_cuda:
            raise NotImplementedError(
                f"record_stream needs a tensor on a GPU, not on {self.device}"
            )

"""A storage seen as elements of one dtype, which is what `Tensor.storage()` returns."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from jtorch._core import dtypes
from jtorch._core.settings import get_default_dtype
from jtorch._tensor.base import Tensor, from_storage
from jtorch._tensor.storage.untyped import UntypedStorage

# What a typed storage leaves to the untyped one.
_FORWARDED = ("data_ptr", "device", "is_cuda", "is_pinned", "is_shared", "nbytes", "resizable")


class TypedStorage:
    """An untyped storage with a dtype. It is made from a size, numbers or `wrap_storage`."""

    __module__ = "jtorch.storage"

    def __init__(
        self,
        data: Any = 0,
        *,
        dtype: Any = None,
        device: Any = None,
        wrap_storage: UntypedStorage | None = None,
    ) -> None:
        self.dtype = dtypes.as_dtype(dtype or get_default_dtype())
        if wrap_storage is None:
            make: Any = np.zeros if isinstance(data, int) else np.array
            wrap_storage = UntypedStorage.from_host(make(data, self.dtype.numpy), device)
        self._untyped_storage = wrap_storage

    def __getattr__(self, name: str) -> Any:
        if name not in _FORWARDED:
            raise AttributeError(f"'TypedStorage' object has no attribute '{name}'")
        return getattr(self._untyped_storage, name)

    def untyped(self) -> UntypedStorage:
        """Return the storage that holds the bytes."""
        return self._untyped_storage

    def element_size(self) -> int:
        """Return the size of one element in bytes."""
        return self.dtype.itemsize

    def size(self) -> int:
        """Return the number of elements."""
        return self._untyped_storage.nbytes() // self.dtype.itemsize

    __len__ = size

    def tolist(self) -> list[Any]:
        """Return the elements as Python numbers."""
        return self._flat().tolist()

    def clone(self) -> "TypedStorage":
        """Return a copy."""
        return TypedStorage(dtype=self.dtype, wrap_storage=self._untyped_storage.clone())

    def fill_(self, value: Any) -> "TypedStorage":
        """Set every element to `value`."""
        self._flat().fill_(value)
        return self

    def copy_(self, source: "TypedStorage", non_blocking: bool = False) -> "TypedStorage":
        """Take the elements of another storage of the same size."""
        self._flat().copy_(source._flat())
        return self

    def resize_(self, size: int) -> "TypedStorage":
        """Hold `size` elements, keeping the first ones."""
        self._untyped_storage.resize_(size * self.dtype.itemsize)
        return self

    def share_memory_(self) -> "TypedStorage":
        """Move to memory that other processes can share."""
        self._untyped_storage.share_memory_()
        return self

    def _new_shared(self, size: int, *, device: Any = "cpu") -> "TypedStorage":
        """Return `size` elements of this dtype in shared memory."""
        untyped = UntypedStorage._new_shared(size * self.dtype.itemsize, device=device)
        return TypedStorage(dtype=self.dtype, wrap_storage=untyped)

    __copy__ = clone

    def __getitem__(self, index: int) -> Any:
        if isinstance(index, slice):
            raise RuntimeError("slices are only supported in UntypedStorage.__getitem__")
        return self._flat()[index].item()

    def __setitem__(self, index: int | slice, value: Any) -> None:
        self._flat()[index] = value

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def __repr__(self) -> str:
        title = f"torch.storage.TypedStorage(dtype={self.dtype}, device={self.device})"
        return f"[{title} of size {len(self)}]"

    def _flat(self) -> Tensor:
        return from_storage(self._untyped_storage, self.dtype, (len(self),))

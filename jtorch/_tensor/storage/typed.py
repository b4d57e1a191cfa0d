"""A storage seen as elements of one dtype, which is what `Tensor.storage()` returns."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from jtorch._core import dtypes
from jtorch._core.settings import get_default_dtype
from jtorch._tensor.base import Tensor, from_storage
from jtorch._tensor.storage.untyped import UntypedStorage

# What a typed storage leaves to the untyped one.
_FORWARDED = (
    *("_cdata", "data_ptr", "device", "get_device", "is_cuda", "is_pinned", "is_shared"),
    *("is_sparse", "nbytes", "resizable"),
)
# The methods that give a copy in another dtype, and what Tensor calls them.
_CASTS = {
    **{name: name for name in ("bfloat16", "bool", "byte", "char", "double", "float", "half")},
    **{name: name for name in ("int", "long", "short")},
    "complex_double": "cdouble",
    "complex_float": "cfloat",
}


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
        if name in _CASTS:
            return lambda: getattr(self._flat(), _CASTS[name])().storage()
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
        self._untyped_storage._require_data()
        return self._flat().tolist()

    def clone(self) -> "TypedStorage":
        """Return a copy."""
        return TypedStorage(dtype=self.dtype, wrap_storage=self._untyped_storage.clone())

    def type(self, dtype: Any = None, non_blocking: bool = False) -> Any:
        """Return the name of this storage's legacy class, or convert it to such a class or name."""
        if dtype is None:
            return f"torch.{'cuda.' * self.is_cuda}{self.dtype.title}Storage"
        if isinstance(dtype, str):
            return self._flat().type(dtype.replace("Storage", "Tensor")).storage()
        return self._flat().to(dtype._device, dtype.dtype).storage()

    def to(self, *, device: Any, non_blocking: bool = False) -> "TypedStorage":
        """Return this storage if it is on `device`, or else a copy there."""
        moved = self._untyped_storage.to(device=device)
        return (
            self if moved is self.untyped() else TypedStorage(dtype=self.dtype, wrap_storage=moved)
        )

    def cpu(self) -> "TypedStorage":
        """Return this storage if it is on the CPU, or else a copy there."""
        return self.to(device="cpu")

    def cuda(self, device: Any = None, non_blocking: bool = False) -> "TypedStorage":
        """Return this storage if it is on the given GPU, or else a copy there."""
        return self.to(device="cuda" if device is None else device)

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
        self._untyped_storage._require_data()
        return self._flat()[index].item()

    def __sizeof__(self) -> int:
        return super().__sizeof__() + self.nbytes()

    def __setitem__(self, index: int | slice, value: Any) -> None:
        self._flat()[index] = value

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def __repr__(self) -> str:
        title = f"torch.storage.TypedStorage(dtype={self.dtype}, device={self.device})"
        return f"[{title} of size {len(self)}]"

    def _flat(self) -> Tensor:
        return from_storage(self._untyped_storage, self.dtype, (len(self),))

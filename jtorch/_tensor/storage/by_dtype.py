"""`FloatStorage` and the like: the old classes of storages, one for each dtype."""

from typing import Any

import numpy as np

from jtorch._core import dtypes
from jtorch._tensor.storage.typed import TypedStorage
from jtorch._tensor.storage.untyped import UntypedStorage


class _LegacyType(type):
    """The class of `FloatStorage` and the like, which make storages and answer `isinstance`."""

    dtype: dtypes.dtype
    _device: str

    def __call__(cls, data: Any = 0, *, wrap_storage: UntypedStorage | None = None) -> Any:
        return TypedStorage(data, dtype=cls.dtype, device=cls._device, wrap_storage=wrap_storage)

    def __instancecheck__(cls, instance: Any) -> bool:
        is_typed = isinstance(instance, TypedStorage)
        return is_typed and instance.dtype is cls.dtype and instance.device.type == cls._device

    def from_buffer(cls, buffer: Any, byte_order: Any = "native") -> TypedStorage:
        """Return a storage with a copy of a buffer, whose order is `native`, `little` or `big`."""
        if cls.dtype is dtypes.bool_:
            return cls(np.frombuffer(buffer, np.uint8) != 0)
        return cls(wrap_storage=UntypedStorage.from_buffer(buffer, byte_order, dtype=cls.dtype))

    def from_file(cls, filename: Any, shared: bool = False, size: int = 0) -> TypedStorage:
        """Map the first elements of a file. Writes reach the file only if it is `shared`."""
        return cls(
            wrap_storage=UntypedStorage.from_file(filename, shared, size * cls.dtype.itemsize)
        )


def legacy_storages(module: str, device: str) -> dict[str, Any]:
    """Return a module's classes by name."""
    return {
        name: _LegacyType(name, (), {"__module__": module, "dtype": dtype, "_device": device})
        for dtype in dtypes.BY_NUMPY.values()
        if not (name := f"{dtype.title}Storage").startswith(("UInt", "Float8"))
    }


LEGACY_TYPES = legacy_storages("jtorch.storage", "cpu")

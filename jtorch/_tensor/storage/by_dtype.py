"""`FloatStorage` and the like: the old classes of storages, one for each dtype."""

from typing import Any

import numpy as np

from jtorch._core import dtypes
from jtorch._tensor.storage.typed import TypedStorage


class _LegacyType(type):
    """The class of `FloatStorage` and the like, which make storages and answer `isinstance`."""

    dtype: dtypes.dtype

    def __call__(cls, data: Any = 0) -> Any:
        return TypedStorage(data, dtype=cls.dtype, device="cpu")

    def __instancecheck__(cls, instance: Any) -> bool:
        is_typed = isinstance(instance, TypedStorage)
        return is_typed and instance.dtype is cls.dtype and not instance.is_cuda

    def from_buffer(cls, buffer: Any, byte_order: Any = "native") -> TypedStorage:
        """Return a storage with a copy of a buffer, whose order is `native`, `little` or `big`."""
        return cls(np.frombuffer(buffer, cls.dtype.numpy.newbyteorder(byte_order)))


LEGACY_TYPES = {
    name: _LegacyType(name, (), {"__module__": "jtorch.storage", "dtype": dtype})
    for dtype in dtypes.BY_NUMPY.values()
    if not (name := f"{dtype.title}Storage").startswith(("UInt", "Float8"))
}

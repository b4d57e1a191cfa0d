"""The memory behind tensors."""

import io
from typing import TYPE_CHECKING, Any

import numpy as np

import jtorch
from jtorch._core import dtypes
from jtorch._tensor import TypedStorage as TypedStorage
from jtorch._tensor import UntypedStorage as UntypedStorage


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
    name: _LegacyType(name, (), {"__module__": __name__, "dtype": dtype})
    for dtype in dtypes.BY_NUMPY.values()
    if not (name := f"{dtype.title}Storage").startswith(("UInt", "Float8"))
}
globals().update(LEGACY_TYPES)

if TYPE_CHECKING:
    BFloat16Storage = BoolStorage = ByteStorage = CharStorage = DoubleStorage = TypedStorage
    FloatStorage = HalfStorage = IntStorage = LongStorage = ShortStorage = TypedStorage
    ComplexDoubleStorage = ComplexFloatStorage = TypedStorage


def _load_from_bytes(b: bytes) -> Any:
    """Rebuild a storage of PyTorch's plain pickles, which hold each as a checkpoint of its own."""
    return jtorch.load(io.BytesIO(b), weights_only=True)

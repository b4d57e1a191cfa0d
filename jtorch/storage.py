"""The memory behind tensors."""

import io
from typing import TYPE_CHECKING, Any

import jtorch
from jtorch._tensor import LEGACY_TYPES as LEGACY_TYPES
from jtorch._tensor import TypedStorage as TypedStorage
from jtorch._tensor import UntypedStorage as UntypedStorage

globals().update(LEGACY_TYPES)

if TYPE_CHECKING:
    BFloat16Storage = BoolStorage = ByteStorage = CharStorage = DoubleStorage = TypedStorage
    FloatStorage = HalfStorage = IntStorage = LongStorage = ShortStorage = TypedStorage
    ComplexDoubleStorage = ComplexFloatStorage = TypedStorage


def _load_from_bytes(b: bytes) -> Any:
    """Rebuild a storage of PyTorch's plain pickles, which hold each as a checkpoint of its own."""
    return jtorch.load(io.BytesIO(b), weights_only=True)

"""How a pickle refers to a storage: by a class that gives the dtype, a key, a device and a size."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

import jtorch
from jtorch._core.quantization import BY_INTEGER
from jtorch._tensor import LEGACY_TYPES, TypedStorage, UntypedStorage
from jtorch.serialization._errors import DamagedFileError, brief

#: `FloatStorage` and the like. Newer dtypes have none.
STORAGE_CLASSES: dict[jtorch.dtype, type] = {cls.dtype: cls for cls in LEGACY_TYPES.values()}
_DTYPES = {cls: dtype for dtype, cls in STORAGE_CLASSES.items()}
# The storage of a quantized tensor is read as its integers.
QInt8Storage, QUInt8Storage, QInt32Storage = _QUANTIZED = [
    type(f"{each.title}Storage", (), {"__module__": __name__}) for each in BY_INTEGER.values()
]
STORAGE_CLASSES |= zip(BY_INTEGER.values(), _QUANTIZED)
_DTYPES |= zip(_QUANTIZED, BY_INTEGER)


class Archive:
    """A container of one pickle and the storages that it refers to, in `size` bytes of file."""

    pickled: bytes
    size: int
    big_endian = False
    stand_ins: Mapping[str, UntypedStorage] = {}  # For storages that are not to be read.

    def read(self, key: str, nbytes: int) -> np.ndarray:
        """Return the bytes of one storage."""
        raise NotImplementedError

    def postponed_check(self, key: str) -> Callable[[], None] | None:
        """Return what must be called before the bytes that `read` gave are used, if anything."""
        return None


class StorageBytes(NamedTuple):
    """A storage to be written. Another thread or process may change a volatile one meanwhile."""

    key: str
    data: np.ndarray
    is_volatile: bool


class StorageView(TypedStorage):
    """Part of a storage. Before 0.4, PyTorch had such views of storages.

    A tensor is built on the whole storage. Any other use gets a copy of the part.
    """

    def __init__(self, whole: TypedStorage, part: range) -> None:
        self.dtype, self.whole, self.part = whole.dtype, whole, part

    @functools.cached_property
    def _untyped_storage(self) -> UntypedStorage:  # type: ignore[override]
        width = self.dtype.itemsize
        return self.whole.untyped()[self.part.start * width : self.part.stop * width]


class StorageId(NamedTuple):
    """A parsed reference. `dtype` is None for plain bytes; `part` is what a view covers."""

    key: str
    dtype: jtorch.dtype | None
    location: str
    count: int  # type: ignore[assignment]
    part: range

    @property
    def nbytes(self) -> int:
        """The size of the whole storage."""
        return self.count * (self.dtype.itemsize if self.dtype else 1)


def parse_storage_id(pid: Any) -> StorageId:
    """Check and name the fields of a persistent id, of either the zip or the legacy format."""
    if type(pid) is tuple and len(pid) in (5, 6):
        # With encoding="bytes", the strings of Python 2 arrive undecoded.
        label, cls, key, location, count, *view = [
            field.decode(errors="replace") if type(field) is bytes else field for field in pid
        ]
        if type(cls) is str and cls.startswith("torch.Q"):
            raise NotImplementedError("load: jtorch does not have quantized dtypes under 8 bits.")
        if (
            type(label) is type(key) is type(location) is str
            and label == "storage"
            and isinstance(cls, type)
            and (cls is UntypedStorage or cls in _DTYPES)
            and type(count) is int
            and 0 <= count < 2**63
        ):
            match view:
                case [] | [None]:
                    return StorageId(key, _DTYPES.get(cls), location, count, range(count))
                case [(_, int(start), int(length))] if 0 <= start <= start + length <= count:
                    part = range(start, start + length)
                    return StorageId(key, _DTYPES.get(cls), location, count, part)
    raise DamagedFileError(f"load: the file is damaged: {brief(pid)} is not a storage.")

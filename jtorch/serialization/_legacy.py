"""The container from before PyTorch 1.6: five pickles in a row, then the storages."""

import pickle
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from jtorch.serialization._budget import Budget
from jtorch.serialization._errors import DamagedFileError
from jtorch.serialization._outline import OutlineUnpickler
from jtorch.serialization._source import Source
from jtorch.serialization._storages import Archive, StorageBytes

MAGIC = 0x1950A86A20F9469CFC6C
_VERSION = 1001
_COUNT_BYTES = 8


class LegacyArchive(Archive):
    """Reads a legacy checkpoint.

    Where a storage starts depends on the dtypes of those before it, which only the pickle
    states. An inert first pass finds them, so that no tensor is ever built before its bytes.
    """

    def __init__(self, source: Source) -> None:
        self._source, self.size = source, source.size
        _, version, _ = (self._outline().load() for _ in range(3))
        if version != _VERSION:
            raise DamagedFileError("load: the file is damaged: its format version is not 1001.")
        start, outline = source.tell(), self._outline()
        outline.load()
        length = source.tell() - start
        keys = self._outline().load()
        if type(keys) is not list or not all(type(key) is str for key in keys):
            raise DamagedFileError("load: the file is damaged: it has no list of storages.")

        self._spans: dict[str, tuple[int, int]] = {}
        self.end = source.tell()
        for key in keys:
            what, stored = f"storage {key!r}", outline.storages.get(key)
            count = int.from_bytes(source.exactly(self.end, _COUNT_BYTES, what), "little")
            if stored is None or stored.count != count:
                raise DamagedFileError(f"load: the file is damaged: {what} has the wrong size.")
            self.end += _COUNT_BYTES
            source.require(self.end, stored.nbytes, what)
            self._spans[key] = self.end, stored.nbytes
            self.end += stored.nbytes
        self.pickled = source.exactly(start, length, "the pickle")

    def read(self, key: str, nbytes: int) -> np.ndarray:
        """Return the bytes of one storage."""
        start, length = self._spans.get(key, (0, -1))
        if length != nbytes:
            raise DamagedFileError(f"load: the file is damaged: storage {key!r} is missing.")
        return self._source.array(start, nbytes, f"storage {key!r}")

    def _outline(self) -> OutlineUnpickler:
        return OutlineUnpickler(self._source, Budget(self._source.size, self._source.size))


def write_legacy(
    write: Callable[[Any], object],
    pickled: bytes,
    protocol: int,
    counts: dict[str, int],
    storages: Iterable[StorageBytes],
) -> None:
    """Write a legacy checkpoint; `counts` has each storage's number of elements, in order."""
    system = {
        "protocol_version": _VERSION,
        "little_endian": True,
        "type_sizes": {"short": 2, "int": 4, "long": 4},
    }
    for header in (MAGIC, _VERSION, system):
        write(pickle.dumps(header, protocol))
    write(pickled)
    write(pickle.dumps(list(counts), protocol))
    for key, data, _ in storages:
        write(counts[key].to_bytes(_COUNT_BYTES, "little"))
        write(data.data)

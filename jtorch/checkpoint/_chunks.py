"""Arrays in Orbax's Zarr layout, of which each process can write and read a part.

Orbax shares an array among processes only in equal parts, and only among all of them. So it
writes the tree, and the parts go through TensorStore, as Orbax's own do. Each chunk is a file of
whole rows with a checksum, and no chunk spans two writers.
"""

import collections
import dataclasses
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from jtorch._core.size import Shape
from jtorch.serialization._budget import check_expansion
from jtorch.serialization._errors import DamagedFileError

Region = tuple[slice, ...]

_LEAST_CHUNK_BYTES = 8 << 20
_MOST_BYTES_IN_FLIGHT = 32 << 20
_CODECS = [{"name": "bytes", "configuration": {"endian": "little"}}, {"name": "crc32c"}]


@dataclasses.dataclass(frozen=True)
class Blank:
    """An array whose values are written later, in runs of `rows` rows."""

    shape: Shape
    dtype: np.dtype
    rows: int

    def chunk_shape(self) -> list[int]:
        """Return the least shape that divides a run and is worth a file."""
        if not self.shape:
            return []
        row_bytes = math.prod(self.shape[1:]) * self.dtype.itemsize
        least = min(-(-_LEAST_CHUNK_BYTES // row_bytes), self.rows)
        count = next(n for n in range(self.rows // least, 0, -1) if self.rows % n == 0)
        return [self.rows // count, *self.shape[1:]]


def _open(path: Path, **options: Any) -> Any:
    import tensorstore

    spec = {
        "driver": "zarr3",
        "kvstore": {"driver": "file", "path": f"{path}/"},
        # A chunk that is lost must not pass for zeros.
        "store_data_equal_to_fill_value": True,
        "fill_missing_data_reads": False,
    }
    return tensorstore.open(spec | options.pop("spec", {}), **options)


def create(path: Path, blank: Blank) -> Any:
    """Return a future for a new array that has no chunks yet."""
    grid = {"name": "regular", "configuration": {"chunk_shape": blank.chunk_shape()}}
    metadata = {"shape": blank.shape, "chunk_grid": grid, "codecs": _CODECS}
    return _open(path, spec={"metadata": metadata}, create=True, dtype=blank.dtype)


def write(runs: Iterable[tuple[Path, int, np.ndarray]]) -> None:
    """Write rows into arrays, each from some row on. Few are copied at any time."""
    writes: collections.deque[tuple[Any, int]] = collections.deque()
    try:
        for path, start, rows in runs:
            while sum(nbytes for _, nbytes in writes) > _MOST_BYTES_IN_FLIGHT:
                writes.popleft()[0].result()
            array = _open(path).result()
            part = array[start : start + len(rows)] if rows.ndim else array
            writing = part.write(rows, can_reference_source_data_indefinitely=True)
            writing.commit.force()
            writes.append((writing.commit, rows.nbytes))
        while writes:
            writes.popleft()[0].result()
    except ValueError as error:  # TensorStore's one type of error.
        raise OSError(f"checkpoint: a shard could not be written: {error}") from error
    finally:
        for unfinished, _ in writes:
            unfinished.exception()


def read(
    path: Path, region: Region, size_on_disk: int, expected: Blank | None = None
) -> np.ndarray:
    """Return part of an array, after checking the chunks that it lies in."""
    try:
        wanted = {"shape": expected.shape, "dtype": expected.dtype} if expected else {}
        array = _open(path, **wanted).result()
        for shape in (array.shape, array.chunk_layout.read_chunk.shape):
            check_expansion(math.prod(shape or ()) * array.dtype.numpy_dtype.itemsize, size_on_disk)
        return np.asarray(array[region].read().result())
    except (ValueError, IndexError) as error:
        raise DamagedFileError(f"checkpoint: {path} is damaged: {error}") from error

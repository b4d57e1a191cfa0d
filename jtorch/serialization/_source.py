"""Random access to the bytes of a checkpoint, which never allocates more than the file holds."""

import contextlib
import mmap
import os
from collections.abc import Callable, Iterator
from typing import IO, Any, TypeAlias

import numpy as np

from jtorch.serialization._checksums import pieces_of
from jtorch.serialization._errors import DamagedFileError

FileLike: TypeAlias = str | os.PathLike[str] | IO[bytes]

ALIGNMENT = 64  # XLA adopts host memory with this alignment without a copy.
_SMALL = 1 << 12  # Below this, aligning costs more than the copy that it saves.


def aligned_bytes(count: int) -> np.ndarray:
    """Return `count` uninitialised bytes that start at a multiple of `ALIGNMENT`."""
    block = np.empty(count + ALIGNMENT, np.uint8)
    start = -block.ctypes.data % ALIGNMENT
    return block[start : start + count]


def bytes_of(array: np.ndarray) -> np.ndarray:
    """Return an array's elements in row-major order as flat bytes, copying only if needed."""
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


class Source:
    """The part of a binary file from its current position on, which counts as position 0."""

    def __init__(self, file: Any, memory_map: bool = False) -> None:
        try:
            self._start = file.tell()
            file.seek(0, os.SEEK_END)
            self.size: int = max(file.tell() - self._start, 0)
            file.seek(self._start)
        except (AttributeError, OSError) as error:
            raise type(error)(
                f"load: expected a path or a binary file that can seek ({error}). "
                "Read a stream into io.BytesIO first."
            ) from None
        self._file = file
        self._mapping = None
        if memory_map and self.size:
            self._mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def maps(self, count: int) -> bool:
        """Return whether `array` gives so many bytes as a window on the file, unread."""
        return self._mapping is not None and count >= _SMALL

    def seekable(self) -> bool:
        """Return True; `zipfile` asks."""
        return True

    def tell(self) -> int:
        """Return the current position."""
        return self._file.tell() - self._start

    def seek(self, position: int, whence: int = os.SEEK_SET) -> int:
        """Move to a position, stopping at either end."""
        if whence != os.SEEK_SET:
            position += self.size if whence == os.SEEK_END else self.tell()
        position = min(max(position, 0), self.size)
        self._file.seek(self._start + position)
        return position

    def read(self, count: int = -1) -> bytes:
        """Read `count` bytes, or as many as are left."""
        if not 0 <= count <= self.size:
            count = max(self.size - self.tell(), 0)
        data = self._file.read(count)
        # An unbuffered file may return less than it has.
        while len(data) < count and (more := self._file.read(count - len(data))):
            data += more
        return data

    def readline(self) -> bytes:
        """Read up to and including the next newline."""
        return self._file.readline()

    def require(self, start: int, count: int, what: str) -> None:
        """Raise unless the file has `count` bytes at `start`."""
        if start < 0 or count < 0 or start + count > self.size:
            raise DamagedFileError(
                f"load: the file is truncated or damaged: {what} should take {count} bytes from "
                f"position {start}, but the file has {self.size}. Copy or download it again."
            )

    def exactly(self, start: int, count: int, what: str) -> bytes:
        """Return `count` bytes from `start`; `what` names them in an error."""
        self.require(start, count, what)
        self._file.seek(self._start + start)
        data = self.read(count)
        if len(data) != count:
            raise DamagedFileError(f"load: the file was truncated while {what} was being read.")
        return data

    def array(
        self, start: int, count: int, what: str, each_piece: Callable[[Any], object] = id
    ) -> np.ndarray:
        """Return `count` bytes from `start` as an array, which may be read-only.

        `each_piece` gets those bytes in order as they are read, which mapped ones are not.
        """
        if count < _SMALL:
            each_piece(small := self.exactly(start, count, what))
            return np.frombuffer(small, np.uint8)
        self.require(start, count, what)
        if self._mapping is not None:
            return np.frombuffer(self._mapping, np.uint8, count, self._start + start)
        data = aligned_bytes(count)
        self.seek(start)
        for piece in pieces_of(data):
            _fill(piece, self._file, what)
            each_piece(piece)
        return data


def _fill(rest: memoryview, file: Any, what: str) -> None:
    """Read from `file` until `rest` is full."""
    while rest:
        if hasattr(file, "readinto"):
            count = file.readinto(rest)
        else:
            chunk = file.read(len(rest))
            count = len(chunk)
            rest[:count] = chunk
        if not count:
            raise DamagedFileError(f"load: the file is truncated in the middle of {what}.")
        rest = rest[count:]


def is_path(f: object) -> bool:
    """Return whether `f` names a file, as opposed to being an open one."""
    return isinstance(f, (str, os.PathLike))


@contextlib.contextmanager
def open_source(f: Any, memory_map: bool = False) -> Iterator[Source]:
    """Open a path, or borrow an open file and leave it open."""
    if is_path(f):
        with open(f, "rb") as file:
            yield Source(file, memory_map)
    elif memory_map:
        raise ValueError(f"load: f must be a file path to use mmap, got {type(f).__name__}.")
    else:
        yield Source(f)

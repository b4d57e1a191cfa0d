"""CRC-32 checksums, which are taken piece by piece while the caller reads or writes.

zlib-ng computes them many times faster than memory is copied. The standard library does not, so
without zlib-ng helper threads share the work. The caller never waits for one: it computes whatever
is not ready when it is needed. So this also works at exit, and from a signal handler.
"""

import _thread
import contextlib
import functools
import os
import queue
from typing import Any, Self

from jtorch.serialization._errors import DamagedFileError

try:
    from zlib_ng.zlib_ng import crc32 as crc32

    _MAX_HELPERS = 0
except ImportError:  # It has no build for this platform.
    from zlib import crc32 as crc32

    _MAX_HELPERS = 3

PIECE = 1 << 20  # Small enough to still be in the cache when its CRC is taken.
LEAST_SHARED = 1 << 16  # Handing over less than this costs more than it saves.
_POLYNOMIAL = 0xEDB88320
_ONE = 1 << 31  # In a CRC, the highest bit is the coefficient of the lowest power.


def pieces_of(data: Any) -> list[memoryview]:
    """Cut bytes into the pieces that are read, written and checked at a time."""
    whole = memoryview(data)
    return [whole[start : start + PIECE] for start in range(0, len(whole), PIECE)]


class Piece:
    """Some bytes, which must not change, and then their CRC."""

    __slots__ = ("crc", "data", "size")

    def __init__(self, data: Any) -> None:
        self.data, self.size, self.crc = data, len(data), 0

    def compute(self) -> None:
        """Set `crc` and let go of the bytes. Two threads may do so at once."""
        if (data := self.data) is not None:
            self.crc = crc32(data)
            self.data = None


class Checksummer:
    """A context in which the CRCs of pieces are computed in the background."""

    def __init__(self) -> None:
        self._queue: queue.SimpleQueue[Piece | None] = queue.SimpleQueue()
        self._helpers: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for _ in range(self._helpers or 0):
            self._queue.put(None)

    def start(self, data: Any) -> Piece:
        """Begin on the CRC of at most `PIECE` bytes."""
        piece = Piece(data)
        if self._helpers is None and piece.size >= LEAST_SHARED:
            self._start_helpers()
        if self._helpers and piece.size >= LEAST_SHARED:
            self._queue.put(piece)
            if self._queue.qsize() > 2 * _MAX_HELPERS:
                self._help()
        else:
            piece.compute()
        return piece

    def finish(self, pieces: list[Piece]) -> int:
        """Return the CRC of consecutive pieces."""
        crc = 0
        for piece in pieces:
            while piece.data is not None:
                if not self._help():
                    piece.compute()
            crc = joined_crc(crc, piece.crc, piece.size)
        return crc

    def _help(self) -> bool:
        try:
            piece = self._queue.get_nowait()
        except queue.Empty:
            return False
        if piece:
            piece.compute()
        return True

    def _start_helpers(self) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self._helpers = 0
        with contextlib.suppress(RuntimeError):
            while self._helpers < min((cores or 1) - 1, _MAX_HELPERS):
                # `threading.Thread.start` takes locks, under which a handler could not start one.
                _thread.start_new_thread(_serve, (self._queue,))
                self._helpers += 1


def _serve(pieces: "queue.SimpleQueue[Piece | None]") -> None:
    while piece := pieces.get():
        piece.compute()


def joined_crc(first: int, second: int, second_size: int) -> int:
    """Return the CRC of some bytes followed by others, given that of each."""
    return (first and _multiply(first, _shift(second_size))) ^ second


def _multiply(first: int, second: int) -> int:
    """Return the product of two polynomials, modulo the CRC's."""
    product = 0
    for power in range(32):
        if first & (_ONE >> power):
            product ^= second
        second = (second >> 1) ^ (_POLYNOMIAL if second & 1 else 0)
    return product


@functools.lru_cache(maxsize=256)
def _shift(nbytes: int) -> int:
    """Return x to the power `8 * nbytes`, by which appending that many bytes multiplies a CRC."""
    if nbytes < 2:
        return _ONE >> 8 * nbytes
    half = _shift(nbytes // 2)
    square = _multiply(half, half)
    return _multiply(square, _shift(1)) if nbytes % 2 else square


def verify_crc(found: int, expected: int, what: str) -> None:
    """Raise unless the CRC-32 that was found for `what` is the expected one."""
    if found != expected:
        raise DamagedFileError(
            f"load: the file is damaged: {what} does not match its CRC checksum. "
            "Copy or download it again."
        )

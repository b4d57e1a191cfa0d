"""Passing large buffers between processes.

A segment is a file with no name, so it goes when its last holder does, however that one ends.
A worker stacks a batch straight into a segment, and the receiver's tensors point into it. Once
they are gone the segment is handed back, which spares both sides the page faults of a new one.
"""

from __future__ import annotations

import dataclasses
import math
import mmap
import os
import threading
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jtorch._engine.platform.jax_fork import at_fork
from jtorch._tensor.host_memory import nameless_file

SHARED_BYTES = 1 << 16  # Anything smaller is cheaper to copy through a socket.
_ALIGNMENT = 64  # XLA reads a buffer in place only at this alignment.
_MAX_SEGMENTS = 64  # Each holds a file descriptor. Past this many, batches are copied.

_this_thread = threading.local()
# Weak references are polled, because Python swallows a Ctrl-C that lands in their callbacks.
_received: list[weakref.ref[np.ndarray]] = []
_forks = 0


def _count_fork() -> None:
    global _forks
    _forks += 1


at_fork(before=_count_fork)


class SegmentLayout(NamedTuple):
    """Where a message's buffers lie: the segment's slot, and the start and size of each."""

    slot: int
    spans: list[tuple[int, int]]


def empty_batch(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Return an uninitialised array, which in a worker can be sent on without a copy."""
    writer = getattr(_this_thread, "writer", None)
    space = writer.reserve(math.prod(shape) * dtype.itemsize) if writer else None
    return np.empty(shape, dtype) if space is None else space.view(dtype).reshape(shape)


def _aligned(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT


@dataclasses.dataclass
class _Segment:
    memory: mmap.mmap
    unsent_fds: list[int]
    in_flight: bool = False
    view: weakref.ref[np.ndarray] | None = None

    @classmethod
    def create(cls, size: int) -> _Segment:
        fd = nameless_file()
        os.ftruncate(fd, size)
        return cls(mmap.mmap(fd, size), [fd])

    def is_free(self) -> bool:
        return not self.in_flight and (self.view is None or self.view() is None)


class SegmentWriter:
    """The sender's segments. Each message fills one."""

    def __init__(self) -> None:
        self._segments: dict[int, _Segment] = {}
        self._largest = 0
        self._slot = 0
        self._space: np.ndarray | None = None
        self._used = 0

    def serve_this_thread(self) -> None:
        """Make `empty_batch` allocate from here."""
        _this_thread.writer = self

    def _open(self, size: int) -> np.ndarray:
        self._largest = max(self._largest, size)
        free = (slot for slot, segment in self._segments.items() if segment.is_free())
        self._slot = next(free, len(self._segments))
        segment = self._segments.get(self._slot)
        if segment is None or len(segment.memory) < self._largest:
            for fd in segment.unsent_fds if segment else ():
                os.close(fd)
            # Pages that are never touched cost nothing, so leave room for a larger batch.
            segment = self._segments[self._slot] = _Segment.create(2 * self._largest)
        self._space, self._used = np.frombuffer(segment.memory, np.uint8), 0
        segment.view = weakref.ref(self._space)
        return self._space

    def reserve(self, size: int) -> np.ndarray | None:
        """Return `size` bytes of the next message's segment, if there is room."""
        if len(self._segments) >= _MAX_SEGMENTS:
            return None
        space = self._open(size) if self._space is None else self._space
        start = self._used
        if start + size > len(space):
            return None
        self._used += _aligned(size)
        return space[start : start + size]

    def pack(self, buffers: Sequence[Any]) -> tuple[SegmentLayout | None, list[int]]:
        """Hand out a segment with `buffers`. The caller sends the descriptors and closes them."""
        space, self._space = self._space, None
        if not buffers:
            return None, []
        arrays = [np.frombuffer(buffer, np.uint8) for buffer in buffers]
        starts = [_offset(array, space) for array in arrays]
        missing = sum(_aligned(len(a)) for a, start in zip(arrays, starts) if start is None)
        if space is None or self._used + missing > len(space):
            space = self._open(sum(_aligned(len(array)) for array in arrays))
            self._space, starts = None, [None] * len(arrays)
        spans = []
        for array, start in zip(arrays, starts):
            if start is None:
                start = self._used
                space[start : start + len(array)] = array
                self._used += _aligned(len(array))
            spans.append((start, len(array)))
        segment = self._segments[self._slot]
        fds, segment.unsent_fds, segment.in_flight = segment.unsent_fds, [], True
        return SegmentLayout(self._slot, spans), fds

    def release(self, slots: dict[int, bool]) -> None:
        """Note that the receiver has finished with some segments. Replace any not reusable."""
        for slot, is_reusable in slots.items():
            if is_reusable:
                self._segments[slot].in_flight = False
            else:
                self._segments[slot] = _Segment.create(len(self._segments[slot].memory))


def _offset(array: np.ndarray, space: np.ndarray | None) -> int | None:
    if space is None:
        return None
    offset = array.ctypes.data - space.ctypes.data
    return offset if 0 <= offset < len(space) else None


class SegmentReader:
    """The receiver's side of a SegmentWriter. With `private`, its writes stay in this process."""

    def __init__(self, private: bool = False) -> None:
        self._access = mmap.ACCESS_COPY if private else mmap.ACCESS_WRITE
        self._memory: dict[int, mmap.mmap] = {}
        self._borrowed: dict[int, tuple[weakref.ref[np.ndarray], int]] = {}

    def unpack(self, layout: SegmentLayout | None, fds: Sequence[int]) -> list[np.ndarray]:
        """Return the layout's buffers as writable arrays of bytes, and close `fds`."""
        if layout is None:
            return []
        for fd in fds:
            try:
                self._memory[layout.slot] = mmap.mmap(fd, 0, access=self._access)
            finally:
                os.close(fd)
        space = np.frombuffer(self._memory[layout.slot], np.uint8)
        self._borrowed[layout.slot] = weakref.ref(space), _forks
        _received[:] = [other for other in _received if other() is not None]
        buffers = [space[start : start + size] for start, size in layout.spans]
        if len(_received) >= _MAX_SEGMENTS:
            return [buffer.copy() for buffer in buffers]
        _received.append(weakref.ref(space))
        return buffers

    def finished(self) -> dict[int, bool]:
        """Return the slots that nothing points into any more, each once, and which are reusable.

        A child that was forked meanwhile may still hold the batch.
        """
        borrowed = self._borrowed.items()
        slots = {slot: forks == _forks for slot, (space, forks) in borrowed if space() is None}
        for slot in slots:
            del self._borrowed[slot]
        return slots

    def clear(self) -> None:
        """Let go of the segments. Those that tensors point into last as long as the tensors."""
        self._memory.clear()

"""Streams and events.

A GPU runs all its work in the order of the calls, whatever stream is current. Every order that
streams and events can ask for therefore holds already, and only the host ever has to wait.
"""

import contextlib
import functools
import threading
import time
from typing import Any

from jtorch._core.settings import local
from jtorch.cuda._devices import gpu, set_device, synchronize

__all__ = [
    "Event", "Stream", "current_stream", "default_stream", "is_current_stream_capturing",
    "set_stream", "stream",
]  # fmt: skip

_current = threading.local()  # The stream of each GPU, by the GPU's name.


class Stream:
    """A name for a line of work on a GPU. As a context manager it becomes the current one."""

    def __init__(self, device: Any = None, priority: int = 0) -> None:
        self.device, self.priority = gpu(device), priority
        self.device_index = self.device.index
        self._outer: list[tuple[Stream, int]] = []

    def synchronize(self) -> None:
        """Wait for the work so far."""
        synchronize(self.device)

    def query(self) -> bool:
        """Wait for the work so far, and return True."""
        self.synchronize()
        return True

    def wait_event(self, event: "Event") -> None:
        """Put later work after an event, as it already is."""

    def wait_stream(self, stream: "Stream") -> None:
        """Put later work after another stream's, as it already is."""

    def record_event(self, event: "Event | None" = None) -> "Event":
        """Record an event, by default a new one, and return it."""
        event = event or Event()
        event.record(self)
        return event

    def __enter__(self) -> "Stream":
        self._outer.append((current_stream(self.device), local.cuda_index))
        set_stream(self)
        return self

    def __exit__(self, *exception: object) -> None:
        outer, index = self._outer.pop()
        set_stream(outer)
        set_device(index)


class Event:
    """A point in a GPU's work. Recording one with `enable_timing` waits for that work."""

    def __init__(
        self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False
    ) -> None:
        if interprocess:
            raise NotImplementedError("Events cannot be shared between processes.")
        self.enable_timing = enable_timing
        self.device: Any = None
        self._seconds = 0.0

    def record(self, stream: Stream | None = None) -> None:
        """Mark the present point on a stream, by default the current one."""
        self.device = gpu(stream and stream.device)
        if self.enable_timing:
            self.synchronize()
            self._seconds = time.perf_counter()

    def synchronize(self) -> None:
        """Wait until the point has been reached."""
        if self.device is not None:
            synchronize(self.device)

    def query(self) -> bool:
        """Wait until the point has been reached, and return True."""
        self.synchronize()
        return True

    def wait(self, stream: Stream | None = None) -> None:
        """Put a stream's later work after this point, as it already is."""

    def elapsed_time(self, end_event: "Event") -> float:
        """Return the milliseconds, by the host's clock, from this event to another."""
        if not (self.enable_timing and end_event.enable_timing):
            raise ValueError("Both events must be created with argument 'enable_timing=True'.")
        if self.device is None or end_event.device is None:
            raise ValueError("Both events must be recorded before calculating elapsed time.")
        return (end_event._seconds - self._seconds) * 1000


_default = functools.cache(Stream)


def default_stream(device: Any = None) -> Stream:
    """Return the stream that is current on a GPU until another is set."""
    return _default(gpu(device))


def current_stream(device: Any = None) -> Stream:
    """Return this thread's current stream on a GPU."""
    return vars(_current).get(str(gpu(device))) or default_stream(device)


def set_stream(stream: Stream | None) -> None:
    """Make a stream, and its GPU, current in this thread. None changes nothing."""
    if stream is not None:
        vars(_current)[str(stream.device)] = stream
        set_device(stream.device)


def stream(stream: Stream | None) -> contextlib.AbstractContextManager[Any]:
    """Return a context in which a stream is current. None changes nothing."""
    return stream or contextlib.nullcontext()


def is_current_stream_capturing() -> bool:
    """Return False: recurring work is fused with no graph capture."""
    return False

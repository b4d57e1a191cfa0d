"""Collects the engine's events, and the regions that the user names."""

import contextlib
import threading
import time
from typing import Any

from jtorch._core.devices import CPU
from jtorch._engine import events
from jtorch._engine.engine import engine
from jtorch.profiler._events import EventList, FunctionEvent

_active: list["Recording"] = []


def _now() -> float:
    return time.perf_counter() * 1e6


class Recording:
    """The events between `start` and `stop`."""

    def __init__(self, shapes: bool, memory: bool, stack: bool, cpu: bool, gpu: bool) -> None:
        self.cpu, self.gpu = cpu, gpu
        self.shapes, self.memory, self.stack = shapes, memory, stack
        self.events = EventList()

    def start(self) -> None:
        """Begin, once the work that is already queued is out of the way."""
        if _active:
            raise RuntimeError("Profiler is already enabled")
        engine.flush()
        _active.append(self)
        events.observers.append(self._add)

    def stop(self) -> None:
        """End, once the work that is still queued has run."""
        try:
            engine.flush()
        finally:
            _active.remove(self)
            events.observers.remove(self._add)

    def _add(self, found: events.Event) -> None:
        if found.kind == "flush":
            return
        spent, work = found.seconds * 1e6, found.work
        on_gpu = bool(work and work.device is not CPU and found.kind != "host")
        if not (self.cpu or (self.gpu and on_gpu)):
            return
        name = work.name if work else f"jtorch::{found.kind}"
        event = FunctionEvent(name, _now() - spent, threading.get_ident(), spent, spent)
        if self.gpu and on_gpu:
            event.device_time_total = spent
        if work and self.shapes:
            event.input_shapes = [[*each.shape] for each in work.inputs if each.number is None]
        if work and self.memory:
            event.memory_usage = sum(spec.nbytes for spec in work.outputs)
        if self.stack:
            event.stack = [f"{found.file}({found.line})"]
        self.events.append(event)


def is_profiling() -> bool:
    """Return whether a profile is being taken."""
    return bool(_active)


class record_function(contextlib.ContextDecorator):
    """Name a region of code in a profile. While one is taken, no work is fused across its ends."""

    def __init__(self, name: str, args: str | None = None) -> None:
        self.name, self.args = name, args
        self._open: list[Any] = []

    def _recreate_cm(self) -> "record_function":
        return record_function(self.name, self.args)  # A decorated function may run in threads.

    def __enter__(self) -> "record_function":
        if _active:
            engine.flush()
        self._open.append((_active[0], len(_active[0].events), _now()) if _active else (None, 0, 0))
        return self

    def __exit__(self, *exception: object) -> None:
        recording, first, start = self._open.pop()
        if recording not in _active:
            return
        engine.flush()
        spent, thread = _now() - start, threading.get_ident()
        inner = EventList(each for each in recording.events[first:] if each.thread == thread)
        event = FunctionEvent(self.name, start, thread, spent, spent - inner.self_cpu_time_total)
        recording.events.append(event)

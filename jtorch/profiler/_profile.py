"""The profiler, and the schedule that turns it on and off."""

import enum
import os
import platform
import time
from collections.abc import Callable, Iterable
from typing import Any, Self

from jtorch._engine.platform import jax_devices
from jtorch.profiler._events import EventList
from jtorch.profiler._recording import Recording


class ProfilerActivity(enum.Enum):
    """A kind of device to watch."""

    CPU = 0
    XPU = 1
    CUDA = 2


class ProfilerAction(enum.Enum):
    """What the profiler does during a step."""

    NONE = 0
    WARMUP = 1
    RECORD = 2
    RECORD_AND_SAVE = 3


def supported_activities() -> set[ProfilerActivity]:
    """Return the kinds of device that are present."""
    return {ProfilerActivity.CPU, *([ProfilerActivity.CUDA] if jax_devices.gpus() else [])}


def schedule(
    *, wait: int, warmup: int, active: int, repeat: int = 0, skip_first: int = 0
) -> Callable[[int], ProfilerAction]:
    """Return a schedule that records the last `active` steps of each cycle. 0 repeats for ever."""
    if min(wait, warmup, repeat, skip_first) < 0 or active <= 0:
        raise AssertionError("Invalid profiler schedule arguments: active > 0, and no other < 0")

    def action(step: int) -> ProfilerAction:
        cycle, place = divmod(step - skip_first, wait + warmup + active)
        if cycle < 0 or 0 < repeat <= cycle or place < wait:
            return ProfilerAction.NONE
        if place < wait + warmup:
            return ProfilerAction.WARMUP
        is_last = place == wait + warmup + active - 1
        return ProfilerAction.RECORD_AND_SAVE if is_last else ProfilerAction.RECORD

    return action


def tensorboard_trace_handler(
    dir_name: str, worker_name: str | None = None, use_gzip: bool = False
) -> Callable[["profile"], None]:
    """Return an `on_trace_ready` that writes each trace to a new file in a directory."""

    def write(profiler: profile) -> None:
        os.makedirs(dir_name, exist_ok=True)
        worker = worker_name or f"{platform.node()}_{os.getpid()}"
        name = f"{worker}.{time.time_ns()}.pt.trace.json{'.gz' if use_gzip else ''}"
        profiler.export_chrome_trace(os.path.join(dir_name, name))

    return write


class profile:
    """Record what the engine runs. Each program is waited for, so that its time is its own.

    Ops that were fused make one event. Of the `activities`, the CPU's covers all events, since it
    does the waiting, and the GPU's gives device times. With `with_stack`, an event names the line
    that set it off.
    """

    def __init__(
        self,
        *,
        activities: Iterable[ProfilerActivity] | None = None,
        schedule: Callable[[int], ProfilerAction] | None = None,
        on_trace_ready: Callable[["profile"], Any] | None = None,
        record_shapes: bool = False,
        profile_memory: bool = False,
        with_stack: bool = False,
        with_flops: bool = False,
        with_modules: bool = False,
        acc_events: bool = False,
    ) -> None:
        if with_flops or with_modules:
            raise NotImplementedError("profile: with_flops and with_modules are not supported")
        self.activities = set(activities or supported_activities())
        self.schedule = schedule or (lambda step: ProfilerAction.RECORD)
        self.on_trace_ready, self.acc_events = on_trace_ready, acc_events
        self.step_num, self.current_action = 0, ProfilerAction.NONE
        watched = (
            each in self.activities for each in (ProfilerActivity.CPU, ProfilerActivity.CUDA)
        )
        self._recording = Recording(record_shapes, profile_memory, with_stack, *watched)
        self._is_recording = False

    def start(self) -> None:
        """Begin to follow the schedule."""
        self.current_action = self.schedule(self.step_num)
        if self.current_action not in (ProfilerAction.RECORD, ProfilerAction.RECORD_AND_SAVE):
            self.stop()
        elif not self._is_recording:
            self._recording.start()
            self._is_recording = True
            if not self.acc_events:
                self._recording.events = EventList()

    def stop(self) -> None:
        """End the trace that is being recorded, and hand it to `on_trace_ready`."""
        if self._is_recording:
            self._is_recording = False
            self._recording.stop()
            if self.on_trace_ready:
                self.on_trace_ready(self)

    def step(self) -> None:
        """Move on to the schedule's next step."""
        self.step_num += 1
        if self.current_action is ProfilerAction.RECORD_AND_SAVE:
            self.stop()
        self.start()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def events(self) -> EventList:
        """Return the events of the latest trace."""
        return self._recording.events

    def key_averages(
        self, group_by_input_shape: bool = False, group_by_stack_n: int = 0
    ) -> EventList:
        """Return one event for each name, and if asked for each shape and each line of code."""
        return self.events().key_averages(group_by_input_shape, group_by_stack_n)

    def export_chrome_trace(self, path: Any) -> None:
        """Write the latest trace to a file that Perfetto opens."""
        self.events().export_chrome_trace(path)

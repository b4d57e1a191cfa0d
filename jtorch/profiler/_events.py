"""What a profile holds, and how it is summed up and written out."""

import dataclasses
import gzip
import json
import os
from typing import Any

_SUMMED = ("count", "cpu_time_total", "self_cpu_time_total", "device_time_total", "memory_usage")


@dataclasses.dataclass
class FunctionEvent:
    """One event, or the sum of `count` like it. Times are in microseconds."""

    name: str
    start: float
    thread: int
    cpu_time_total: float
    self_cpu_time_total: float
    # The part of the time that was spent waiting for a GPU.
    device_time_total: float = 0.0
    # The bytes of its results.
    memory_usage: int = 0
    input_shapes: list[list[int]] = dataclasses.field(default_factory=list)
    stack: list[str] = dataclasses.field(default_factory=list)
    count: int = 1

    @property
    def key(self) -> str:
        """The name."""
        return self.name

    def contains(self, other: "FunctionEvent") -> bool:
        """Return whether another event began during this one, on the same thread."""
        is_during = 0 < other.start - self.start < self.cpu_time_total
        return is_during and other.thread == self.thread

    @property
    def cpu_time(self) -> float:
        """The mean time of a call."""
        return self.cpu_time_total / self.count

    @property
    def device_time(self) -> float:
        """The mean time of a call on a GPU."""
        return self.device_time_total / self.count


class EventList(list[FunctionEvent]):
    """Events, in the order in which they ended."""

    @property
    def self_cpu_time_total(self) -> float:
        """The time of all the events, with none counted twice."""
        return sum(event.self_cpu_time_total for event in self)

    def key_averages(
        self, group_by_input_shape: bool = False, group_by_stack_n: int = 0
    ) -> "EventList":
        """Return one event for each name, and if asked for each shape and each line of code."""
        sums: dict[str, FunctionEvent] = {}
        for event in self:
            shapes = event.input_shapes if group_by_input_shape else []
            part = dataclasses.replace(
                event, input_shapes=shapes, stack=event.stack[:group_by_stack_n]
            )
            total = sums.setdefault(repr((part.name, shapes, part.stack)), part)
            for field in _SUMMED if total is not part else ():
                setattr(total, field, getattr(total, field) + getattr(part, field))
        return EventList(sums.values())

    def table(
        self,
        sort_by: str | None = None,
        row_limit: int = 100,
        max_name_column_width: int = 55,
        *,
        max_src_column_width: int = 75,
        max_shapes_column_width: int = 80,
        header: str | None = None,
        top_level_events_only: bool = False,
    ) -> str:
        """Return the events as text. With a `row_limit` of -1, all of them."""
        events: list[FunctionEvent] = self
        if top_level_events_only:
            regions = [each for each in self if each.self_cpu_time_total < each.cpu_time_total]
            events = [each for each in self if not any(r.contains(each) for r in regions)]
        if sort_by is not None:
            field = _field(sort_by)
            events = sorted(events, key=lambda event: getattr(event, field), reverse=True)
        whole = self.self_cpu_time_total
        rows = [
            {
                "Name": event.name[:max_name_column_width],
                "Self CPU %": f"{event.self_cpu_time_total / (whole or 1):.2%}",
                "Self CPU": _duration(event.self_cpu_time_total),
                "CPU total": _duration(event.cpu_time_total),
                "CPU time avg": _duration(event.cpu_time),
                "GPU total": event.device_time_total and _duration(event.device_time_total),
                "Results": event.memory_usage and f"{event.memory_usage / 1024:,.1f} KiB",
                "# of Calls": event.count,
                "Input Shapes": str(event.input_shapes or "")[:max_shapes_column_width],
                "Source Location": "".join(event.stack)[-max_src_column_width:],
            }
            for event in (events if row_limit < 0 else events[:row_limit])
        ]
        columns = [
            [title, *(str(row[title] or "") for row in rows)]
            for title in (rows[0] if rows else ())
            if any(row[title] for row in rows)
        ]
        padded = [
            [(cell.rjust if at else cell.ljust)(max(map(len, column))) for cell in column]
            for at, column in enumerate(columns)
        ]
        lines = [header, *map("  ".join, zip(*padded)), f"Self CPU time total: {_duration(whole)}"]
        return "\n".join(filter(None, lines))

    __str__ = table

    def export_chrome_trace(self, path: Any) -> None:
        """Write a file that Perfetto opens. It is compressed if its name ends in `.gz`."""
        spans = [
            {
                "ph": "X",
                "name": event.name,
                "pid": os.getpid(),
                "tid": event.thread,
                "ts": event.start,
                "dur": event.cpu_time_total,
                "args": {"Input Dims": event.input_shapes, "Call stack": event.stack},
            }
            for event in self
        ]
        opener: Any = gzip.open if os.fspath(path).endswith(".gz") else open
        with opener(path, "wt") as file:
            json.dump({"traceEvents": spans}, file)


def _field(sort_by: str) -> str:
    """Return the field behind one of PyTorch's many names for it."""
    if sort_by.endswith("memory_usage"):
        return "memory_usage"
    field = sort_by.replace("cuda", "device").replace("self_device", "device")
    if field not in (*_SUMMED, "cpu_time", "device_time"):
        raise ValueError(f"cannot sort by {sort_by!r}. Use one of {', '.join(_SUMMED)}.")
    return field


def _duration(microseconds: float) -> str:
    scale, unit = (1e6, "s") if microseconds >= 1e6 else (1e3, "ms")
    return f"{microseconds / scale:.3f}{unit}"

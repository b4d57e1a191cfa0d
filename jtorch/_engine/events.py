"""Tells observers what the engine spends its time on. Without any, it costs next to nothing."""

import sys
import threading
import time
from collections.abc import Callable, Sequence
from types import FrameType
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

import jax

from jtorch._core.devices import device
from jtorch._engine.value import Spec

if TYPE_CHECKING:
    from jtorch._engine.graph import Graph

_Result = TypeVar("_Result")


class Work(Protocol):
    """What ran: a kernel or a program."""

    @property
    def name(self) -> str: ...
    @property
    def inputs(self) -> Sequence[Spec]: ...
    @property
    def outputs(self) -> Sequence[Spec]: ...
    @property
    def device(self) -> device: ...


class Event(NamedTuple):
    """One thing that the engine did for a line of the user's code."""

    kind: str  # "flush", "trace", "compile", "wait", "host", "op" or "fused"
    seconds: float  # not counting the events inside it
    cause: str
    work: Work | None
    graph: "Graph | None"  # that of the program which was compiled or run
    file: str
    line: int


class _Inner(threading.local):
    seconds = 0.0


observers: list[Callable[[Event], None]] = []
_inner = _Inner()


def observed(
    kind: str,
    action: Callable[..., _Result],
    *arguments: object,
    cause: str = "",
    work: Work | None = None,
    graph: "Graph | None" = None,
) -> _Result:
    """Return `action(*arguments)`. If anyone is observing, wait for its arrays and report it."""
    if not observers:
        return action(*arguments)
    outer, _inner.seconds = _inner.seconds, 0.0
    start = time.perf_counter()
    try:
        result = action(*arguments)
        return jax.block_until_ready(result) if kind in ("op", "fused") else result
    finally:
        elapsed = time.perf_counter() - start
        event = Event(kind, elapsed - _inner.seconds, cause, work, graph, *_users_line())
        _inner.seconds = outer + elapsed
        for observer in list(observers):
            observer(event)


def _users_line() -> tuple[str, int]:
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        package = frame.f_globals.get("__name__", "jtorch").partition(".")[0]
        if package not in ("jtorch", "jax", "contextlib"):
            return frame.f_code.co_filename, frame.f_lineno
        frame = frame.f_back
    return "", 0

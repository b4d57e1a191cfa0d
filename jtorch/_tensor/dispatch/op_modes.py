"""Modes that see each op, whatever function called it.

While one is open, kernels are looked up under other settings, where none is ever stored. Every call
then takes the branch of a new kernel, so the usual path needs no test for modes.
"""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from jtorch._core.settings import configure
from jtorch._tensor.dispatch.registry import Op


class OpCall(NamedTuple):
    """A call that a mode is offered. `run` hands it to the next mode, or carries it out."""

    op: Op
    operands: Sequence[Any]
    statics: tuple[Any, ...]
    run: Callable[[], Any]


Handler = Callable[[OpCall], Any]


class _State(threading.local):
    handlers: tuple[Handler, ...] = ()


state = _State()
_open: list[Handler] = []  # In any thread.
_lock = threading.RLock()


@contextlib.contextmanager
def op_mode(handler: Handler) -> Iterator[None]:
    """Return a context in which this thread's ops give what `handler` returns for them."""
    before = state.handlers
    try:
        with _lock:
            _open.append(handler)
            configure(has_op_modes=True)
        state.handlers = (*before, handler)
        yield
    finally:
        state.handlers = before
        with _lock:
            _open.remove(handler)
            configure(has_op_modes=bool(_open))


def offer_op(call: Callable[..., Any], *arguments: Any) -> Any:
    """Hand `call(op, operands, statics)` to the innermost mode, which is off meanwhile."""
    active = state.handlers
    try:
        state.handlers = active[:-1]
        return active[-1](OpCall._make((*arguments, functools.partial(call, *arguments))))
    finally:
        state.handlers = active

"""Makes `os.fork` safe. If XLA was running in the parent, the child computes with NumPy alone."""

import contextlib
import threading

import jax

from jtorch._engine.engine import engine
from jtorch._engine.platform import jax_devices, jax_fork
from jtorch._engine.xla_backend import compilation


class _Forking(threading.local):
    held = contextlib.ExitStack()
    xla_runs = False


_forking = _Forking()


def prepare() -> None:
    """Finish all pending work, so that a child finds every CPU tensor in memory.

    Every fork does this. Call it beforehand to get the errors, which a fork's hook cannot raise.
    """
    jax_fork.silence_warning()
    try:
        engine.flush_all_threads()
    finally:
        compilation.finish_all()  # The child would inherit the compiler's locks.
        _forking.xla_runs = not jax_fork.host_only and jax_fork.is_running()
        for array in jax.live_arrays("cpu") if _forking.xla_runs else ():
            with contextlib.suppress(RuntimeError):  # Whoever reads the array is told.
                array.block_until_ready()


def other_flushes_held() -> contextlib.ExitStack:
    """Return a context that lasts until it is closed, in which no other thread is in a flush."""
    with contextlib.ExitStack() as locks:
        for queue in engine.all_queues():
            locks.enter_context(queue.lock)
        return locks.pop_all()


def _before() -> None:
    _forking.held = other_flushes_held()
    with contextlib.suppress(Exception):  # The values that failed keep the error.
        prepare()


def _in_parent() -> None:
    _forking.held.close()


def _in_child() -> None:
    _forking.held.close()
    if _forking.xla_runs:
        jax_fork.disable_xla()
        jax_devices.gpus.cache_clear()
        engine.leave_xla()


def register_hooks() -> None:
    """Have every fork of this process go through the hooks above."""
    jax_fork.silence_warning()
    jax_fork.at_fork(before=_before, after_in_parent=_in_parent, after_in_child=_in_child)

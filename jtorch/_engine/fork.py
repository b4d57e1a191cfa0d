"""Makes `os.fork` safe. If XLA was running in the parent, the child computes with NumPy alone."""

import contextlib
import threading

import jax

from jtorch._core.devices import CPU
from jtorch._engine import queue
from jtorch._engine.modes import mode
from jtorch._engine.platform import jax_devices, jax_fork


class _Forking(threading.local):
    holds_lock = False
    xla_runs = False


_forking = _Forking()


def prepare() -> None:
    """Finish all pending work, so that a child finds every CPU tensor in memory.

    Every fork does this. Call it beforehand to get the errors, which a fork's hook cannot raise.
    """
    jax_fork.silence_warning()
    with queue.lock:
        try:
            queue.flush()
        finally:
            _forking.xla_runs = not jax_fork.host_only and jax_fork.is_running()
            for array in jax.live_arrays("cpu") if _forking.xla_runs else ():
                with contextlib.suppress(RuntimeError):  # Whoever reads the array is told.
                    array.block_until_ready()


def _before() -> None:
    # Held across the fork, so that no other thread is half way through the engine.
    _forking.holds_lock = queue.lock.acquire()
    with contextlib.suppress(Exception):  # The values that failed keep the error.
        prepare()


def _release() -> None:
    if _forking.holds_lock:
        _forking.holds_lock = False
        queue.lock.release()


def _in_child() -> None:
    _release()
    if _forking.xla_runs:
        jax_fork.disable_xla()
        jax_devices.gpus.cache_clear()
        mode.set(mode.name)
        for where in set(queue.queues) - {CPU}:
            del queue.queues[where]


def register_hooks() -> None:
    """Have every fork of this process go through the hooks above."""
    jax_fork.silence_warning()
    jax_fork.at_fork(before=_before, after_in_parent=_release, after_in_child=_in_child)

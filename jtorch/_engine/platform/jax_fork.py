"""Keeps a forked process away from the XLA of its parent, whose threads it does not have."""

import ctypes
import os
import warnings
from collections.abc import Callable
from typing import Any

import jax
import jax.extend.backend
from jax.interpreters import mlir

# Whether this process, or one that it descends from, was forked while XLA was running.
host_only = False


def at_fork(**hooks: Callable[[], Any]) -> None:
    """Call `os.register_at_fork`, on a platform that can fork."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(**hooks)


def require_xla(what: str) -> None:
    """Raise if this process must not use XLA."""
    if host_only:
        raise RuntimeError(
            f"{what} needs XLA, which cannot run in a process that was forked after it had "
            "started. Do this in the main process, or use the 'spawn' start method: for a "
            "DataLoader, pass multiprocessing_context='spawn'."
        )


def is_running() -> bool:
    """Return whether anyone has started JAX's backends, without starting them."""
    count = jax.config.jax_num_cpu_devices  # type: ignore[attr-defined, unused-ignore]
    try:
        # JAX has no public query, but refuses this change once they run.
        jax.config.update("jax_num_cpu_devices", count + 1)
    except RuntimeError:
        return True
    jax.config.update("jax_num_cpu_devices", count)
    return False


def silence_warning() -> None:
    """Hide JAX's warning that a fork may deadlock, which `disable_xla` makes untrue."""
    warnings.filterwarnings("ignore", r"os\.fork\(\) was called", RuntimeWarning)


def disable_xla() -> None:
    """In a forked child, make every use of XLA raise where it would hang, the user's own too."""
    global host_only
    host_only = True
    # To free a backend at exit would wait for its threads, and a GPU's driver is unusable here.
    for platform, backend in jax.extend.backend.backends().items():
        _leak(backend)
        if platform != "cpu":
            _leak([backend.live_arrays(), backend.live_executables()])
    _leak(dict(mlir.lower_fun.__globals__))  # MLIR's pool of threads is among these.
    if jax.distributed.is_initialized():
        # JAX's exit hook would wait for the other ranks, and it has no public way to forget them.
        connection = jax.distributed.shutdown.__globals__["global_state"]
        _leak(dict(vars(connection)))
        connection.client = connection.service = connection.preemption_sync_manager = None
    jax.config.update("jax_transfer_guard_host_to_device", "disallow_explicit")
    # This also hides the programs already compiled, so each call begins by lowering a new one.
    jax.config.update("jax_no_execution", True)
    jax.monitoring.register_scalar_listener(_refuse_to_compile)


def _leak(kept: Any) -> None:
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(kept))


def _refuse_to_compile(event: str, value: Any, **details: Any) -> None:
    if event.endswith(("jaxpr_to_mlir_module_duration", "backend_compile_duration")):
        require_xla("Computing with JAX")

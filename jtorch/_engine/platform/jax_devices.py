"""The JAX devices behind jtorch's. No JAX backend starts until one is asked for."""

import contextlib
import functools
import os
import signal
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import jax
import jax.extend.backend
import numpy as np

from jtorch._core.devices import CPU, META, device
from jtorch._core.errors import reraise_out_of_memory
from jtorch._core.settings import local
from jtorch._engine.platform import jax_compat, jax_fork, malloc, own_gpu

VIRTUAL_GPUS = int(os.environ.get("JTORCH_VIRTUAL_GPUS") or 0)
# The size asked for XLA's pool of CPU threads, which is read when the backends start.
threads: int | None = None
_has_restarted = False
_own: own_gpu.OwnGpu | None = None

_MEMORY_VARIABLES = (
    "XLA_PYTHON_CLIENT_PREALLOCATE",
    "XLA_PYTHON_CLIENT_ALLOCATOR",
    "XLA_PYTHON_CLIENT_MEM_FRACTION",
    "XLA_CLIENT_MEM_FRACTION",
)

if VIRTUAL_GPUS and jax.config.jax_num_cpu_devices <= VIRTUAL_GPUS:  # type: ignore[attr-defined, unused-ignore]
    # Too late once a backend runs; `gpus` then says so if there are too few devices.
    with contextlib.suppress(RuntimeError):
        jax.config.update("jax_num_cpu_devices", VIRTUAL_GPUS + 1)


# The CPU's tensors need its backend. JAX's default is still the first that the user has named.
if (_named := jax.config.jax_platforms) and "cpu" not in _named.split(","):  # type: ignore[attr-defined, unused-ignore]
    jax.config.update("jax_platforms", f"{_named},cpu")


@functools.cache
def start() -> None:
    """Start JAX's backends so that GPU memory is taken as needed, unless the user has chosen."""
    global _own
    malloc.keep(0)
    _own = own_gpu.chosen(VIRTUAL_GPUS)
    chosen = any(name in os.environ for name in _MEMORY_VARIABLES)
    ours = {} if chosen else {_MEMORY_VARIABLES[0]: "false", _MEMORY_VARIABLES[3]: "0.95"}
    if threads:
        ours["PJRT_NPROC"] = str(threads)
    theirs = {name: os.environ[name] for name in ours if name in os.environ}
    os.environ.update(ours)
    try:
        with profiling_signals_blocked(), own_gpu.only(_own):
            jax.local_devices()
        # JAX has only now added its own hook, and the later hook runs first.
        jax_fork.at_fork(before=jax_fork.silence_warning)
    finally:
        for name in ours:
            del os.environ[name]
        os.environ.update(theirs)


@contextlib.contextmanager
def profiling_signals_blocked() -> Iterator[None]:
    """Have the threads that XLA starts in this block never take a sampling profiler's signals.

    These go to whichever thread is running, and on JAX 0.10 a handler corrupts XLA's memory there.
    """
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, ())
    try:
        signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGPROF, signal.SIGVTALRM))
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextlib.contextmanager
def restarting() -> Iterator[None]:
    """Stop the backends for the length of a block. Older arrays must then be `adopted`."""
    global _has_restarted
    jax_fork.require_xla("A process group")
    _has_restarted = _has_restarted or has_started()
    gpus.cache_clear()
    start.cache_clear()
    jax.extend.backend.clear_backends()
    yield
    start()


def has_restarted() -> bool:
    """Return whether some arrays may belong to a backend that has been replaced."""
    return _has_restarted


def has_started() -> bool:
    """Return whether jtorch has started a JAX backend that this process can use."""
    return bool(start.cache_info().currsize) and not jax_fork.host_only


@functools.cache
def gpus() -> list[Any]:
    """Return the JAX devices that `cuda:0`, `cuda:1` and so on stand for.

    A rank that has opened only its own GPU has it under every number, so the count is the same.
    """
    if jax_fork.host_only:
        return []
    start()
    opened = _opened_gpus()
    return opened * _own.total if _own and len(opened) == 1 else opened


def _opened_gpus() -> list[Any]:
    if not VIRTUAL_GPUS:
        return [found for found in jax.local_devices() if found.platform != "cpu"]
    spare = jax.local_devices(backend="cpu")[1 : VIRTUAL_GPUS + 1]
    if len(spare) < VIRTUAL_GPUS:
        raise RuntimeError("JTORCH_VIRTUAL_GPUS needs jtorch to be imported before JAX is used.")
    return [spare[_own.number]] if _own else spare


def gpu_count() -> int:
    """Return how many GPUs this process can use."""
    return len(gpus())


def jax_device(where: device) -> Any:
    """Return the JAX device behind a resolved device."""
    jax_fork.require_xla("A JAX array")
    start()
    if where.index is None:
        return jax.local_devices(backend="cpu")[0]
    found = gpus()[where.index]
    if _own and where.index != _own.number and found is gpus()[_own.number]:
        warnings.warn(
            f"This rank has opened only cuda:{_own.number}, which so holds its tensors for {where} "
            "too. Call cuda.set_device(LOCAL_RANK), or set JTORCH_ALL_GPUS=1 to open them all.",
            stacklevel=1,
        )
    return found


def device_behind(found: Any) -> device:
    """Return the device that stands for a JAX device. That of any but a GPU is the CPU."""
    if found not in gpus():
        return CPU
    if _own and found is gpus()[_own.number]:
        return device("cuda", _own.number)
    return device("cuda", gpus().index(found))


def upload(host: Any, where: device, memory: str | None = None) -> jax.Array:
    """Return an array, which must never change afterwards, on a device or in a memory of it."""
    target = jax_device(where)
    if memory is not None:
        target = jax_compat.on_device(target).with_memory_kind(memory)
    try:
        with jax_compat.outside_user_settings():
            return jax.device_put(host, target)
    except RuntimeError as error:
        reraise_out_of_memory(error, where)
        raise


def copied(array: jax.Array) -> jax.Array:
    """Return a copy of an array, on its device."""
    with jax_compat.outside_user_settings():
        return jax.device_put(array, may_alias=False)


def adopted(array: jax.Array, where: device) -> jax.Array:
    """Return an array, or a copy of it if it dates from before the backends were restarted."""
    is_current = array.device.client is jax_device(where).client  # type: ignore[union-attr]
    return array if is_current else upload(np.array(array), where)


def live_arrays(where: device) -> list[jax.Array]:
    """Return the arrays that exist on a device."""
    target = jax_device(where)
    return [array for array in jax.live_arrays(target.platform) if array.device == target]


def wait_for(arrays: Iterable[jax.Array], where: device) -> None:
    """Wait until some arrays have been computed."""
    for array in arrays:
        try:
            array.block_until_ready()
        except RuntimeError as error:
            if not array.is_deleted():  # Another thread may donate it at any moment.
                reraise_out_of_memory(error, where)
                raise


def resolve(where: Any) -> device:
    """Return the device on which a tensor asked for on `where` lives. None is the default one."""
    if where is None:
        where = local.default_device or CPU
    if where is CPU or where == "cpu":
        return CPU
    where = device(where)
    if where.type in ("cpu", "meta"):
        return CPU if where.type == "cpu" else META
    if where.type != "cuda":
        raise RuntimeError(f"jtorch has no {where.type} devices. Use cpu, cuda or meta.")
    index = local.cuda_index if where.index is None else where.index
    if not gpus():
        jax_fork.require_xla("A GPU")
        raise RuntimeError(
            "No CUDA GPUs are available. Install jtorch's cuda extra, or set "
            "JTORCH_VIRTUAL_GPUS=1 to try GPU code on the CPU."
        )
    if index >= len(gpus()):
        raise RuntimeError(f"CUDA error: invalid device ordinal {index}, of {len(gpus())} GPUs")
    return device("cuda", index)

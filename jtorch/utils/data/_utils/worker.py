"""The life of a worker process."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import gc
import os
import queue
import random
import signal
import socket
import threading
import time
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

import jtorch
from jtorch._core.settings import local
from jtorch._engine.platform import jax_devices, jax_fork
from jtorch.utils.data._utils import open_files
from jtorch.utils.data._utils.channel import PASSES_FILES, Channel
from jtorch.utils.data._utils.codec import Codec
from jtorch.utils.data._utils.fetch import FetchConfig, Fetcher
from jtorch.utils.data._utils.shared_memory import SegmentReader, SegmentWriter
from jtorch.utils.data._utils.spawning import load_job

GRACE_SECONDS = 2  # For a worker to finish the batch in hand before it is killed.
_THREAD_VARIABLES = {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"}


@dataclasses.dataclass(frozen=True)
class Job:
    """What every worker of a DataLoader starts from."""

    fetch_config: FetchConfig
    init_fn: Callable[[int], None] | None
    num_workers: int
    base_seed: int
    default_dtype: jtorch.dtype


@dataclasses.dataclass(frozen=True)
class WorkerInfo:
    """A worker's place among the others, its seed, and its own copy of the dataset."""

    id: int
    num_workers: int
    seed: int
    dataset: Any


_worker_info: WorkerInfo | None = None


def get_worker_info() -> WorkerInfo | None:
    """Describe the DataLoader worker that this code runs in, or return None outside one."""
    return _worker_info


class ControlMessage(enum.Enum):
    """Messages that carry no data."""

    NEW_EPOCH = enum.auto()
    EXHAUSTED = enum.auto()


class ExceptionWrapper:
    """An exception on its way from a worker to the training loop."""

    def __init__(self, error: Exception, worker_id: int, codec: Codec) -> None:
        self.report = (
            f"Caught {type(error).__name__} in DataLoader worker process {worker_id}.\n"
            f"Original {''.join(traceback.format_exception(error))}"
        )
        self.pickled = None
        # An exception may hold anything, and its __init__ need not accept its own `args`.
        for candidate in (error, _Bare(type(error), (str(error),))):
            with contextlib.suppress(Exception):
                data, _ = codec.dumps(candidate)
                codec.loads(data)
                self.pickled = data
                break

    def error(self, codec: Codec) -> Exception:
        """Return the exception, with its own type and attributes and the worker's traceback."""
        if self.pickled is None:
            return RuntimeError(self.report)
        error = codec.loads(self.pickled)
        arguments, error.args = error.args, (self.report,)
        with contextlib.suppress(Exception):
            if str(error) == self.report:
                return error
        error.args = arguments  # It words its own message, as KeyError and OSError do.
        error.add_note(self.report)
        return error


@dataclasses.dataclass
class _Bare:
    """Unpickles as an exception of the given type, without running its `__init__`."""

    kind: type[Exception]
    arguments: tuple[Any, ...]

    def __reduce__(self) -> Any:
        return _new_error, (self.kind, self.arguments)


def _new_error(kind: type[Exception], arguments: tuple[Any, ...]) -> Exception:
    return kind.__new__(kind, *arguments)


def run_forked(
    end: socket.socket, worker_id: int, job: Job, codec: Codec, file_positions: dict[int, int]
) -> None:
    """Be a worker that has inherited its job."""
    _reset_signals()
    gc.freeze()  # A collection would write to, and so copy, every page of the parent's objects.
    open_files.reopen(file_positions)
    if jax_fork.host_only and getattr(local.default_device, "type", None) == "cuda":
        local.default_device = None
    _serve(Channel(end), worker_id, job, codec)


def run_spawned(end: socket.socket, worker_id: int, _: None) -> None:
    """Be a worker that must first receive its job, and say whether it could load that."""
    _reset_signals()
    channel = Channel(end)
    with contextlib.suppress(ConnectionError):
        (data, layout, parent_collates), fds = channel.receive()
        try:
            job, codec = load_job(data, SegmentReader(private=True).unpack(layout, fds))
        except Exception as error:
            channel.send(ExceptionWrapper(error, worker_id, Codec({})))
            channel.receive()  # Stay until told to go, or the exit would be taken for a crash.
            return
        del data
        channel.send(None)
        if parent_collates:
            job.fetch_config.collate_fn = lambda samples: samples
        one_thread()
        jtorch.set_default_dtype(job.default_dtype)
        _serve(channel, worker_id, job, codec)


def _reset_signals() -> None:
    """These reach the whole process group, and are for the training process alone to act on."""
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, lambda *_: None)  # SIG_IGN would pass on to subprocesses.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def one_thread() -> Any:
    """Limit BLAS and OpenMP to one thread, unless the environment says how many they get.

    The limit holds from this call on. Used in a `with` statement, it is lifted afterwards.
    """
    if _THREAD_VARIABLES & os.environ.keys():
        return contextlib.nullcontext()
    import threadpoolctl

    return threadpoolctl.threadpool_limits(1)


def _seed(base_seed: int, worker_id: int) -> None:
    random.seed(base_seed + worker_id)
    jtorch.manual_seed(base_seed + worker_id)
    np.random.seed(_generate_state(base_seed, worker_id))


def _generate_state(base_seed: int, worker_id: int) -> list[int]:
    """Return NumPy's seed. Unhashed, it would repeat `random`, which is a Mersenne Twister too."""
    entropy = [worker_id, base_seed & 0xFFFFFFFF, base_seed >> 32, 0]
    return np.random.SeedSequence(entropy).generate_state(4).tolist()


class _Epochs:
    """Answers tasks. An error in setting up is the answer to every task that it prevents."""

    def __init__(self, job: Job, worker_id: int, codec: Codec) -> None:
        self.fetch_config, self.worker_id, self.codec = job.fetch_config, worker_id, codec
        self.fetch: Fetcher | None = None
        self.init_failure = None
        try:
            if job.init_fn is not None:
                job.init_fn(worker_id)
        except Exception as error:
            self.init_failure = ExceptionWrapper(error, worker_id, codec)

    def answer(self, keys: bytes) -> tuple[bytes, list[memoryview]]:
        if self.init_failure:
            return self.codec.dumps(self.init_failure)
        try:
            self.fetch = self.fetch or self.fetch_config.fetcher()
            return self.codec.dumps(self.fetch(self.codec.loads(keys)), apart=PASSES_FILES)
        except Exception as error:
            if self.fetch_config.is_stream and isinstance(error, StopIteration):
                self.fetch = lambda _: ControlMessage.EXHAUSTED
                return self.codec.dumps(ControlMessage.EXHAUSTED)
            return self.codec.dumps(ExceptionWrapper(error, self.worker_id, self.codec))


def _serve(channel: Channel, worker_id: int, job: Job, codec: Codec) -> None:
    """Answer each task with one reply, until the channel closes."""
    global _worker_info
    tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()
    closed = threading.Event()

    def listen() -> None:
        # On a thread, so that the two processes can never both be stuck in sending.
        try:
            with contextlib.suppress(OSError):
                while True:
                    tasks.put(channel.receive()[0])
        finally:
            closed.set()
            tasks.put(None)
        time.sleep(GRACE_SECONDS)
        os._exit(1)  # The training process may have died, and so cannot kill a stuck worker.

    threading.Thread(target=listen, daemon=True).start()
    jax_devices.threads = 1
    if not _THREAD_VARIABLES & os.environ.keys():
        os.environ["OMP_NUM_THREADS"] = "1"  # For the libraries that are not loaded yet.
    _seed(job.base_seed, worker_id)
    seed = job.base_seed + worker_id
    _worker_info = WorkerInfo(worker_id, job.num_workers, seed, job.fetch_config.dataset)
    epochs, writer = _Epochs(job, worker_id, codec), SegmentWriter()
    if PASSES_FILES:
        writer.serve_this_thread()
    with contextlib.suppress(ConnectionError):
        while (task := tasks.get()) and not closed.is_set():
            if task is ControlMessage.NEW_EPOCH:
                epochs.fetch = None
                continue
            keys, finished_slots = task
            writer.release(finished_slots)
            _reply(channel, writer, *epochs.answer(keys))


def _reply(channel: Channel, writer: SegmentWriter, data: bytes, buffers: list[memoryview]) -> None:
    layout, fds = writer.pack(buffers)
    channel.send((data, layout), fds)
    for fd in fds:
        os.close(fd)

"""The life of a worker process."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import os
import queue
import random
import sys
import sysconfig
import threading
import traceback
from typing import Any

import numpy as np

import jtorch
from jtorch.utils.data._utils import pickling
from jtorch.utils.data._utils.channel import Channel
from jtorch.utils.data._utils.fetch import Fetcher, Recipe
from jtorch.utils.data._utils.shared_memory import Inbox, Outbox
from jtorch.utils.data.dataset import IterableDataset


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


class Signal(enum.Enum):
    """Messages that carry no data."""

    NEW_EPOCH = enum.auto()
    EXHAUSTED = enum.auto()


class Failure:
    """An exception on its way from a worker to the training loop."""

    def __init__(self, error: Exception, worker_id: int) -> None:
        self.report = (
            f"Caught {type(error).__name__} in DataLoader worker process {worker_id}.\n"
            f"Original {''.join(traceback.format_exception(error))}"
        )
        self.pickled = None
        # An exception may hold anything, and its __init__ need not accept its own `args`.
        for candidate in (error, _Bare(type(error), (str(error),))):
            with contextlib.suppress(Exception):
                data = pickling.dump_small(candidate)
                pickling.load(data)
                self.pickled = data
                break

    def error(self) -> Exception:
        """Return the exception, with its own type and attributes and the worker's traceback."""
        if self.pickled is None:
            return RuntimeError(self.report)
        error = pickling.load(self.pickled)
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


def run(channel: Channel) -> None:
    """Load the job, then answer each task with one reply until the channel closes."""
    global _worker_info
    (worker_id, count, base_seed, collate, data, parcel, storages), fds = channel.receive()
    storage_files = [channel.receive()[1][0] for _ in range(storages)]
    known_modules = set(sys.modules)
    try:
        buffers = Inbox(private=True).unpack(parcel, fds)
        recipe, init_fn, default_dtype = pickling.load_job(data, buffers, storage_files)
    except Exception as error:
        channel.send(Failure(error, worker_id))
        channel.receive()  # Stay until told to go, or the exit would be taken for a crash.
        return
    channel.send(_safe_to_preload([name for name in sys.modules if name not in known_modules]))

    if not collate:
        recipe.collate_fn = lambda samples: samples
    jtorch.set_default_dtype(default_dtype)
    _seed(base_seed, worker_id)
    _worker_info = WorkerInfo(worker_id, count, base_seed + worker_id, recipe.dataset)
    try:
        _serve(channel, _Epochs(recipe, init_fn, worker_id))
    finally:
        _worker_info = None  # Lets the dataset close its files.


def _safe_to_preload(modules: list[str]) -> list[str]:
    """Return those of `modules` that the server may import, to save later workers the time.

    The user's own files may be edited, and threads (JAX's among them) do not survive a fork.
    """
    if sys.platform != "linux" or len(os.listdir("/proc/self/task")) > 1:
        return []
    installed = (sysconfig.get_path("purelib"), sysconfig.get_path("platlib"), *jtorch.__path__)
    files = {name: getattr(sys.modules[name], "__file__", None) or "" for name in modules}
    return [name for name in modules if files[name].startswith(installed)]


def _seed(base_seed: int, worker_id: int) -> None:
    random.seed(base_seed + worker_id)
    jtorch.manual_seed(base_seed + worker_id)
    # Hashed, or NumPy would repeat the stream of `random`, which is a Mersenne Twister too.
    entropy = [worker_id, base_seed & 0xFFFFFFFF, base_seed >> 32, 0]
    np.random.seed(np.random.SeedSequence(entropy).generate_state(4))


class _Epochs:
    """Answers tasks. An error in setting up is the answer to every task that it prevents."""

    def __init__(self, recipe: Recipe, init_fn: Any, worker_id: int) -> None:
        self.recipe = recipe
        self.worker_id = worker_id
        self.fetch: Fetcher | None = None
        self.init_failure = None
        try:
            if init_fn is not None:
                init_fn(worker_id)
        except Exception as error:
            self.init_failure = Failure(error, worker_id)

    def answer(self, keys: bytes) -> tuple[bytes, list[memoryview]]:
        if self.init_failure:
            return pickling.dump_batch(self.init_failure)
        try:
            self.fetch = self.fetch or self.recipe.fetcher()
            return pickling.dump_batch(self.fetch(pickling.load(keys)))
        except Exception as error:
            is_stream = isinstance(self.recipe.dataset, IterableDataset)
            if is_stream and isinstance(error, StopIteration):
                self.fetch = lambda _: Signal.EXHAUSTED
                return pickling.dump_batch(Signal.EXHAUSTED)
            return pickling.dump_batch(Failure(error, self.worker_id))


def _serve(channel: Channel, epochs: _Epochs) -> None:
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

    threading.Thread(target=listen, daemon=True).start()
    outbox = Outbox()
    outbox.serve_this_thread()
    while (task := tasks.get()) and not closed.is_set():
        if task is Signal.NEW_EPOCH:
            epochs.fetch = None
            continue
        keys, finished_slots = task
        outbox.take_back(finished_slots)
        _reply(channel, outbox, *epochs.answer(keys))


def _reply(channel: Channel, outbox: Outbox, data: bytes, buffers: list[memoryview]) -> None:
    parcel, fds = outbox.pack(buffers)
    channel.send((data, parcel), fds)
    for fd in fds:
        os.close(fd)

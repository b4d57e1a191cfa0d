"""The training process's side of a set of workers."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import signal
import time
import weakref
from collections.abc import Iterator, Sequence
from multiprocessing.connection import wait
from typing import Any

import jtorch
from jtorch.utils.data._utils import pickling
from jtorch.utils.data._utils.channel import Channel
from jtorch.utils.data._utils.collate import default_collate, default_convert
from jtorch.utils.data._utils.fetch import Recipe
from jtorch.utils.data._utils.server import server
from jtorch.utils.data._utils.shared_memory import Inbox, Outbox
from jtorch.utils.data._utils.structure import is_custom_pytree
from jtorch.utils.data._utils.worker import Failure, Signal

_GRACE_SECONDS = 2  # For a worker to finish the batch in hand before it is killed.
_START_SECONDS = 120  # Added to `timeout` while workers import and unpickle.


@dataclasses.dataclass(eq=False)
class Worker:
    """One worker, with the count of replies that it owes, and of those that are unwanted."""

    id: int
    channel: Channel
    lifeline: Channel
    inbox: Inbox = dataclasses.field(default_factory=Inbox)
    owed: int = 0
    stale: int = 0

    def death(self) -> RuntimeError:
        """Return the error to raise now that this worker has gone."""
        process, cause = "", "its connection closed"
        with contextlib.suppress(ConnectionError):
            if _ready([self.lifeline], time.monotonic() + _GRACE_SECONDS):
                (pid, code), _ = self.lifeline.receive()
                process, cause = f" (pid {pid})", f"exit code {code}"
                if code < 0:
                    cause = f"killed by signal: {signal.strsignal(-code)}"
                if code == -signal.SIGKILL:
                    cause += ", perhaps for lack of memory"
        return RuntimeError(
            f"DataLoader worker {self.id}{process} exited unexpectedly: {cause}. "
            "Set num_workers=0 to debug the dataset in this process."
        )


def _ready(channels: Sequence[Any], deadline: float | None) -> list[Any]:
    return wait(channels, None if deadline is None else max(0, deadline - time.monotonic()))


def _stop(workers: list[Worker], owner: int, grace: float) -> None:
    if os.getpid() != owner:
        return
    try:
        for worker in workers:
            worker.channel.hang_up()
            worker.inbox.clear()
        deadline = time.monotonic() + grace
        for worker in workers:
            _ready([worker.lifeline], deadline)
    finally:
        for worker in workers:
            worker.lifeline.hang_up()


class Pool:
    """Workers that each hold a copy of `recipe`. They stop when this is closed or dropped."""

    def __init__(
        self, recipe: Recipe, init_fn: Any, count: int, base_seed: int, timeout: float
    ) -> None:
        self.workers: list[Worker] = []
        self._timeout = timeout
        self.close = weakref.finalize(self, _stop, self.workers, os.getpid(), _GRACE_SECONDS)
        with self.all_or_nothing():
            # Before pickling, so that a server that has to start does so meanwhile.
            for worker_id in range(count):
                self.workers.append(Worker(worker_id, *server.fork_worker()))
            job = pickling.dump_job((recipe, init_fn, jtorch.get_default_dtype()))
            self._classes = job.classes  # Batches name them, so they must outlive the workers.
            # A class that goes by value arrives without its registration as a pytree.
            is_default = recipe.collate_fn in (default_collate, default_convert)
            self.collate_here = is_default and any(map(is_custom_pytree, job.classes))
            self._hand_over(job, base_seed)
            for worker in self.workers:
                _, greeting, _ = self._next_message([worker], timeout and timeout + _START_SECONDS)
                if isinstance(greeting, Failure):
                    raise greeting.error()
                server.preload = greeting

    def _hand_over(self, job: pickling.PickledJob, base_seed: int) -> None:
        parcel, fds = Outbox().pack(job.buffers)
        contents = (not self.collate_here, job.data, parcel, len(job.storage_files))
        try:
            for worker in self.workers:
                self._post(worker, (worker.id, len(self.workers), base_seed, *contents), fds)
                for file in job.storage_files:
                    self._post(worker, None, [file])
        finally:
            for fd in fds:
                os.close(fd)

    @property
    def is_open(self) -> bool:
        """Whether the workers are still running."""
        return self.close.alive

    @contextlib.contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """Enclose each exchange: an error or Ctrl-C may leave it half done, so it kills them."""
        try:
            yield
        except BaseException:
            if self.close.detach():
                _stop(self.workers, os.getpid(), grace=0)
            raise

    def _post(self, worker: Worker, message: Any, fds: Sequence[int] = ()) -> None:
        # A dead worker is reported when its reply is due, after the batches that it did finish.
        with contextlib.suppress(ConnectionError):
            worker.channel.send(message, fds)

    def _next_message(self, awaited: list[Worker], timeout: float) -> tuple[Worker, Any, list[int]]:
        channels = [worker.channel for worker in awaited]
        lifelines = [worker.lifeline for worker in self.workers]
        ready = _ready(channels + lifelines, time.monotonic() + timeout if timeout else None)
        for worker in awaited:
            if worker.channel in ready:
                try:
                    return worker, *worker.channel.receive()
                except ConnectionError:
                    raise worker.death() from None
        for worker in self.workers:
            if worker.lifeline in ready:
                raise worker.death()
        raise RuntimeError(f"DataLoader timed out after {timeout} seconds")

    def start_epoch(self) -> None:
        """Rewind the workers, and disown what they still owe from the last epoch."""
        for worker in self.workers:
            worker.stale = worker.owed
            self._post(worker, Signal.NEW_EPOCH)

    def send(self, worker: Worker, keys: Any) -> None:
        """Ask `worker` for the batch at `keys`."""
        self._post(worker, (pickling.dump_small(keys), worker.inbox.finished()))
        worker.owed += 1

    def receive(self, awaited: list[Worker]) -> tuple[Worker, Any]:
        """Return the next reply from any of `awaited`: a batch, a Failure or EXHAUSTED."""
        if not self.is_open:
            raise RuntimeError("This DataLoader's workers have stopped. Start a new epoch.")
        while True:
            worker, (data, parcel), fds = self._next_message(awaited, self._timeout)
            buffers = worker.inbox.unpack(parcel, fds)
            worker.owed -= 1
            if not worker.stale:
                return worker, pickling.load(data, buffers)
            worker.stale -= 1

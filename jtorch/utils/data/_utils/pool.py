"""The training process's side of a set of workers."""

from __future__ import annotations

import contextlib
import dataclasses
import multiprocessing.process
import multiprocessing.util
import os
import signal
import socket
import threading
import time
import weakref
from collections.abc import Iterator, Sequence
from multiprocessing.connection import wait
from typing import Any

import numpy as np

from jtorch._engine import fork
from jtorch._engine.platform.jax_fork import at_fork
from jtorch.utils.data._utils import open_files
from jtorch.utils.data._utils import worker as worker_side
from jtorch.utils.data._utils.channel import Channel
from jtorch.utils.data._utils.codec import Codec, all_classes
from jtorch.utils.data._utils.collate import default_collate, default_convert
from jtorch.utils.data._utils.shared_memory import SegmentLayout, SegmentReader, SegmentWriter
from jtorch.utils.data._utils.spawning import PickledAtStart
from jtorch.utils.data._utils.structure import is_custom_pytree
from jtorch.utils.data._utils.worker import GRACE_SECONDS, ControlMessage, Job

_START_SECONDS = 120  # Added to `timeout` while workers import and unpickle.
_POLL_SECONDS = 1  # A dead worker's descriptors stay open if it has left a child behind.


@dataclasses.dataclass(eq=False)
class Worker:
    """One worker, with the count of replies that it owes, and of those that are unwanted."""

    id: int
    process: Any
    channel: Channel
    reader: SegmentReader = dataclasses.field(default_factory=SegmentReader)
    owed: int = 0
    stale: int = 0

    def exit_error(self) -> RuntimeError:
        """Return the error to raise now that this worker has gone."""
        self.process.join(GRACE_SECONDS)
        code = self.process.exitcode
        cause = "its connection closed" if code is None else f"exit code {code}"
        if code is not None and code < 0:
            cause = f"killed by signal: {signal.strsignal(-code)}"
            if code == -getattr(signal, "SIGKILL", 0):
                cause += ", perhaps for lack of memory"
        return RuntimeError(
            f"DataLoader worker {self.id} (pid {self.process.pid}) exited unexpectedly: {cause}. "
            "Set num_workers=0 to debug the dataset in this process."
        )


def _stop(workers: list[Worker], grace: float) -> None:
    started = [worker.process for worker in workers if worker.process.pid is not None]
    try:
        for worker in workers:
            worker.channel.shutdown()
            worker.reader.clear()
        deadline = time.monotonic() + grace
        for process in started:
            process.join(max(0, deadline - time.monotonic()))
    finally:
        for process in started:
            process.kill()
        for process in started:
            process.join()


@contextlib.contextmanager
def _stop_signals_deferred() -> Iterator[None]:
    """Handle Ctrl-C and SIGTERM after a block. Python drops what is raised in a fork's hooks."""
    is_main = threading.current_thread() is threading.main_thread()
    received: list[int] = []

    def handle_received() -> None:
        for number in received:
            signal.raise_signal(number)

    with contextlib.ExitStack() as stack:
        stack.callback(handle_received)
        for stop in (signal.SIGINT, signal.SIGTERM):
            if is_main and callable(handler := signal.getsignal(stop)):
                stack.callback(signal.signal, stop, handler)
                signal.signal(stop, lambda number, _: received.append(number))
        yield


class Pool:
    """Workers that each hold a copy of `job`. They stop when this is closed or dropped."""

    def __init__(self, job: Job, context: Any, timeout: float) -> None:
        self.workers: list[Worker] = []
        self.collate_here = False
        self._timeout = timeout
        # At exit this runs before `multiprocessing` terminates daemons and waits for them.
        self.close = multiprocessing.util.Finalize(
            self, _stop, (self.workers, GRACE_SECONDS), exitpriority=0
        )
        _pools.add(self)
        with self.all_or_nothing():
            start = self._fork if context.get_start_method() == "fork" else self._spawn
            start(job, context)

    def _start(self, context: Any, target: Any, *arguments: Any) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            worker_id = len(self.workers)
            process = context.Process(
                target=target, args=(theirs, worker_id, *arguments), daemon=True
            )
            self.workers.append(Worker(worker_id, process, Channel(ours)))
            process.start()

    def _fork(self, job: Job, context: Any) -> None:
        self.codec = Codec(all_classes())
        positions = open_files.positions()
        fork.prepare()
        # Set in a worker, the limit would first start all of OpenBLAS's threads, which then spin.
        with fork.other_flushes_held(), worker_side.one_thread(), _stop_signals_deferred():
            for _ in range(job.num_workers):
                self._start(context, worker_side.run_forked, job, self.codec, positions)

    def _spawn(self, job: Job, context: Any) -> None:
        pickles = [PickledAtStart(job) for _ in range(job.num_workers)]
        for pickled in pickles:
            self._start(context, worker_side.run_spawned, pickled)
        self.codec = Codec({key: kind for each in pickles for key, kind in each.classes.items()})
        # A class that goes by value arrives without its registration as a pytree.
        is_default = job.fetch_config.collate_fn in (default_collate, default_convert)
        self.collate_here = is_default and any(map(is_custom_pytree, self.codec.classes.values()))
        self._send_job(pickles)
        for worker in self.workers:
            timeout = self._timeout and self._timeout + _START_SECONDS
            _, failure, _ = self._next_message([worker], timeout)
            if failure is not None:
                raise failure.error(self.codec)

    def _send_job(self, pickles: list[PickledAtStart]) -> None:
        """Send each worker its pickle, with one copy of the large arrays for them all."""
        distinct = {_place(buffer): buffer for each in pickles for buffer in each.buffers}
        whole, fds = SegmentWriter().pack(list(distinct.values()))
        spans = dict(zip(distinct, whole.spans if whole else ()))
        try:
            for worker, pickled in zip(self.workers, pickles):
                layout = whole and SegmentLayout(
                    whole.slot, [spans[_place(b)] for b in pickled.buffers]
                )
                self._post(worker, (pickled.data, layout, self.collate_here), fds)
        finally:
            for fd in fds:
                os.close(fd)

    @property
    def is_open(self) -> bool:
        """Whether the workers are still running, for this process."""
        return self.close.still_active()

    @contextlib.contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """Enclose each exchange: an error or Ctrl-C may leave it half done, so it kills them."""
        try:
            yield
        except BaseException:
            if self.is_open:
                self.close.cancel()
                _stop(self.workers, grace=0)
            raise

    def _post(self, worker: Worker, message: Any, fds: Sequence[int] = ()) -> None:
        # A dead worker is reported when its reply is due, after the batches that it did finish.
        with contextlib.suppress(ConnectionError):
            worker.channel.send(message, fds)

    def _next_message(self, awaited: list[Worker], timeout: float) -> tuple[Worker, Any, list[int]]:
        watched: list[Any] = [worker.channel for worker in awaited]
        watched += [worker.process.sentinel for worker in self.workers]
        deadline = time.monotonic() + (timeout or float("inf"))
        while (left := deadline - time.monotonic()) > 0:
            ready = wait(watched, min(left, _POLL_SECONDS))
            for worker in awaited:
                if worker.channel in ready:
                    try:
                        return worker, *worker.channel.receive()
                    except ConnectionError:
                        raise worker.exit_error() from None
            for worker in self.workers:
                if worker.process.sentinel in ready or not worker.process.is_alive():
                    raise worker.exit_error()
        raise RuntimeError(f"DataLoader timed out after {timeout} seconds")

    def start_epoch(self) -> None:
        """Rewind the workers, and disown what they still owe from the last epoch."""
        for worker in self.workers:
            worker.stale = worker.owed
            self._post(worker, ControlMessage.NEW_EPOCH)

    def send(self, worker: Worker, keys: Any) -> None:
        """Ask `worker` for the batch at `keys`."""
        self._post(worker, (self.codec.dumps(keys)[0], worker.reader.finished()))
        worker.owed += 1

    def receive(self, awaited: list[Worker]) -> tuple[Worker, Any]:
        """Return the next reply from any of `awaited`: a batch, a ExceptionWrapper or EXHAUSTED."""
        if not self.is_open:
            raise RuntimeError("This DataLoader's workers have stopped. Start a new epoch.")
        while True:
            worker, (data, layout), fds = self._next_message(awaited, self._timeout)
            # An unwanted reply is unpickled too, which frees any shared tensor in it.
            reply = self.codec.loads(data, worker.reader.unpack(layout, fds))
            worker.owed -= 1
            if not worker.stale:
                return worker, reply
            worker.stale -= 1


def _place(buffer: memoryview) -> tuple[int, int]:
    return np.frombuffer(buffer, np.uint8).ctypes.data, buffer.nbytes


_pools: weakref.WeakSet[Pool] = weakref.WeakSet()


def _disown_workers() -> None:
    """In a forked child, let go of the parent's workers, so that they do not depend on it."""
    for pool in list(_pools):
        pool.close.cancel()
        for worker in pool.workers:
            worker.channel.close()
            worker.reader.clear()
            # At a normal exit, `multiprocessing` would terminate them as this process's own.
            vars(multiprocessing.process)["_children"].discard(worker.process)


at_fork(after_in_child=_disown_workers)

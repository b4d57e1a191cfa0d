"""This process's membership of JAX's distributed runtime: joining it, waiting in it, leaving it."""

import atexit
import collections
import contextlib
import math
import multiprocessing.util
import os
import pickle
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any, NamedTuple

import jax

from jtorch._engine.engine import engine
from jtorch._engine.platform import jax_compat, jax_fork

# The bounds on the seconds without a heartbeat after which a process counts as dead.
_MIN_HEARTBEAT_TIMEOUT, _MAX_HEARTBEAT_TIMEOUT = 10, 100
# Processes can take far longer to start than a collective should.
_STARTUP_SECONDS = 60
_POLL_SECONDS = 0.5
_EXIT_SECONDS = 1
# A rank that has finished may wait this long for one that has more work of its own.
_WEEK = 7 * 24 * 3600

Ranks = tuple[int, ...]


class DistError(RuntimeError):
    """The base of the errors of distributed runs."""


class DistBackendError(DistError):
    """A collective failed, or was not joined in time."""


class DistNetworkError(DistError):
    """The processes could not reach each other."""


class DistStoreError(DistError):
    """A message did not arrive in time."""


class Meeting(NamedTuple):
    """Where the coordinator is reached and where it listens, and where this rank does."""

    address: str
    bind_address: str
    own_host: str | None
    interface: str | None


def startup_seconds(timeout: float) -> float:
    """Return how long to wait for ranks to arrive. The launcher's `--rdzv-conf` may say."""
    return float(os.environ.get("JTORCH_JOIN_TIMEOUT") or max(timeout, _STARTUP_SECONDS))


@contextlib.contextmanager
def _starting_batch_threads() -> Iterator[None]:
    """Keep the threads that start in a block from preempting others whenever they wake.

    Gloo's reader spins while a sender holds their lock. If it has taken the sender's core, it does
    so for a whole time slice, which is longer than a small training step.
    """
    with contextlib.ExitStack() as stack:
        if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
            with contextlib.suppress(OSError):  # A sandbox may refuse.
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
                stack.callback(os.sched_setscheduler, 0, os.SCHED_OTHER, os.sched_param(0))
        yield


class Runtime:
    """The connection to the other processes, which lasts until this one ends."""

    store: Any  # The coordinator's key-value store.

    def __init__(self, meeting: Meeting, rank: int, size: int, timeout: float) -> None:
        self.rank, self.size = rank, size
        self.failed = False
        self._counts: collections.Counter[Any] = collections.Counter()
        self._queues: dict[Ranks, queue.SimpleQueue[Any]] = {}
        self._closed = threading.Event()
        startup = startup_seconds(timeout)
        heartbeat = min(max(math.ceil(timeout), _MIN_HEARTBEAT_TIMEOUT), _MAX_HEARTBEAT_TIMEOUT)
        # That service swallows SIGTERM, with which launchers stop a run.
        jax.config.update("jax_enable_preemption_service", False)
        with self._gloo_on(meeting), engine.restarting_backends():
            jax.distributed.initialize(
                meeting.address,
                size,
                rank,
                cluster_detection_method="deactivate",
                initialization_timeout=math.ceil(startup),
                heartbeat_timeout_seconds=heartbeat,
                shutdown_timeout_seconds=_WEEK,
                coordinator_bind_address=meeting.bind_address,
            )
        threading.Thread(target=self._end_if_failed, name=__package__, daemon=True).start()
        atexit.register(self._leave)
        if multiprocessing.parent_process() and multiprocessing.get_start_method(True) != "spawn":
            multiprocessing.util.Finalize(None, self._leave_as_fork, exitpriority=0)

    def _gloo_on(self, meeting: Meeting) -> contextlib.AbstractContextManager[None]:
        """Choose gloo's address and get hold of the store. JAX has a setting for neither."""

        def make(factory: Callable[..., Any], client: Any) -> Any:
            self.store = client
            with _starting_batch_threads():
                return factory(client, hostname=meeting.own_host, interface=meeting.interface)

        return jax_compat.making_gloo_with(make)

    def next_key(self, *topic: Any) -> str:
        """Return a new key. Ranks get the same keys, in the same order, for the same topic."""
        jax_fork.require_xla("A process group")
        self._counts[topic] += 1
        return "jtorch:" + ":".join(map(str, (*topic, self._counts[topic])))

    def put(self, key: str, message: Any) -> None:
        """Leave a message with the coordinator."""
        self.store.key_value_set_bytes(key, pickle.dumps(message))

    def try_get(self, key: str) -> Any:
        """Return a message, or None if it has not been posted."""
        with contextlib.suppress(RuntimeError):
            return pickle.loads(self.store.key_value_try_get_bytes(key))

    def take(self, name: str, key: str, sender: int, timeout: float) -> Any:
        """Wait for a message that is meant for this rank alone, and take it."""
        deadline, has_left = time.monotonic() + timeout, False
        while True:
            with contextlib.suppress(RuntimeError):
                data = self.store.blocking_key_value_get_bytes(key, int(_POLL_SECONDS * 1000))
                break
            if has_left or time.monotonic() > deadline:
                why = "has exited" if has_left else f"sent nothing in the timeout of {timeout:g} s"
                raise DistStoreError(f"{name} failed on rank {self.rank}: rank {sender} {why}.")
            has_left = self.try_get(f"jtorch:left:{sender}") is not None
        self.store.key_value_delete(key)
        return pickle.loads(data)

    def barrier(self, name: str, ranks: Ranks, timeout: float) -> None:
        """Wait at the coordinator for some ranks. Its error names those that did not come."""
        arguments = self.next_key("barrier", ranks), math.ceil(timeout * 1000), ranks
        started = self.submit(ranks, lambda: self.store.wait_at_barrier(*arguments), ranks)
        self.wait(name, ranks, *started, timeout + 4 * _POLL_SECONDS)

    def submit(
        self, ranks: Ranks, collective: Callable[[], Any], lane: Ranks
    ) -> tuple[Future[Any], int]:
        """Start a collective after the earlier ones of its lane. Return its future and number.

        It gets another thread because XLA blocks in it, deaf to timeouts and to Ctrl-C.
        """
        jax_fork.require_xla("A process group")
        if lane not in self._queues:
            jobs = self._queues[lane] = queue.SimpleQueue()
            threading.Thread(target=_serve, args=(jobs,), name=__package__, daemon=True).start()
        future: Future[Any] = Future()
        self._counts[ranks] += 1
        self._queues[lane].put((collective, future))
        return future, self._counts[ranks]

    def wait(
        self, name: str, ranks: Ranks, future: Future[Any], number: int, timeout: float
    ) -> Any:
        """Return a collective's result, or raise as soon as it is known that none will come."""
        deadline, why = time.monotonic() + timeout, None
        while why is None:
            try:
                return future.result(min(timeout, _POLL_SECONDS))
            except TimeoutError:
                if gone := [rank for rank in ranks if self._left_before(rank, ranks, number)]:
                    why = f"rank {gone[0]} has exited without joining it."
                elif time.monotonic() >= deadline:
                    why = f"Timed out after {timeout:g} s waiting for the ranks {list(ranks)}."
            except Exception as error:
                why = f"one of the ranks {list(ranks)} has died or called something else: {error}"
        self.failed = True
        raise DistBackendError(f"{name} failed on rank {self.rank}: {why}")

    def _left_before(self, rank: int, ranks: Ranks, number: int) -> bool:
        started = self.try_get(f"jtorch:left:{rank}")
        return started is not None and started[ranks] < number

    def _leave_as_fork(self) -> None:
        """Leave in order, although a forked child may skip the exit hooks."""
        error = sys.exception()
        if not self.failed and (error is None or getattr(error, "code", 1) in (None, 0)):
            self._leave()
            jax.distributed.shutdown()

    def _leave(self) -> None:
        if self._closed.is_set() or jax_fork.host_only:
            return
        self.failed |= hasattr(sys, "last_value") and not hasattr(sys, "ps1")
        self._closed.set()
        if not self.failed:
            self.put(f"jtorch:left:{self.rank}", self._counts)
            del self.store

    def _end_if_failed(self) -> None:
        """Cut short JAX's exit hook, which waits for ranks that may never come."""
        self._closed.wait()
        if self.failed:
            time.sleep(_EXIT_SECONDS)  # For the other exit hooks.
            for stream in (sys.stdout, sys.stderr):
                with contextlib.suppress(OSError, ValueError):
                    stream.flush()
            os._exit(1)

    def close(self) -> None:
        """Disconnect, together with the other ranks."""
        self._closed.set()
        del self.store
        with engine.restarting_backends():
            jax.distributed.shutdown()


def _serve(jobs: queue.SimpleQueue[Any]) -> None:
    while True:
        _run_into(*jobs.get())


def _run_into(collective: Callable[[], Any], future: Future[Any]) -> None:
    try:
        future.set_result(collective())
    except Exception as error:
        future.set_exception(error)

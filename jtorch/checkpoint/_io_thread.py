"""Does the disk work of directories, one job at a time, away from the caller's thread.

A signal handler may interrupt the main thread at any line, and then save, load or raise. So a
caller holds no lock and never enters Orbax: it adds a job to a queue, and polls until it is done.
"""

import _thread
import collections
import contextlib
import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from jtorch.checkpoint import _orbax
from jtorch.checkpoint._process import call_in_new_process

_POLL_SECONDS = 0.001


class Job:
    """A call of `work`, which must pickle, since it may have to be made in another process.

    Work that `stays_here` never is, and makes its own calls into Orbax with `call_orbax`.
    """

    def __init__(self, work: Callable[[], Any], stays_here: bool = False) -> None:
        self._work: Any = work
        self._stays_here = stays_here
        self.finished = False
        self.value: Any = None
        self.error: Exception | None = None

    def submit(self) -> None:
        """Queue this job behind the others."""
        _state.last = self
        _state.queue.append(self)
        _start_worker()

    def wait(self, timeout: float | None = None) -> bool:
        """Return whether this job has finished, after waiting for that."""
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        while not self.finished and _is_busy():
            if not _state.working.locked():  # Its caller may have been interrupted just before.
                _start_worker()
            if time.monotonic() >= deadline:
                break
            time.sleep(_POLL_SECONDS)
        return self.finished

    def _run(self, isolated: bool) -> None:
        try:
            self.value = self._work() if self._stays_here else _call(self._work, isolated)
        except Exception as error:
            self.error = error
        self._work = None  # Frees a snapshot.
        self.finished = True


class _State:
    def __init__(self) -> None:
        self.queue: collections.deque[Job] = collections.deque()
        self.working = threading.Lock()  # Only a worker thread ever takes it.
        self.last: Job | None = None
        self.is_exiting = False
        # TensorStore aborts in a child that was forked after it had run.
        self.inherits_orbax = False


_state = _State()


def perform(work: Callable[[], Any]) -> Any:
    """Return what `work` gives, once the jobs before it are done."""
    job = Job(work)
    job.submit()
    job.wait()
    value, job.value = job.value, None
    if job.error:
        raise job.error
    return value


def wait_for_jobs() -> None:
    """Wait for the jobs that have been submitted so far."""
    if last := _state.last:
        last.wait()


def is_exiting() -> bool:
    """Return whether the program's main thread has ended."""
    return _state.is_exiting  # An interrupt in `Thread.is_alive` marks that thread as stopped.


def _is_busy() -> bool:
    return bool(_state.queue) or _state.working.locked()


def _start_worker() -> None:
    if not is_exiting():
        with contextlib.suppress(RuntimeError):
            # `threading.Thread.start` takes locks, under which a handler could not start another.
            _thread.start_new_thread(_work, ())
            return
    # The interpreter is exiting: Orbax can have no threads, and nothing would wait for one of ours.
    while _state.working.locked():
        time.sleep(_POLL_SECONDS)
    for job in _queued():
        job._run(isolated=True)


def _work() -> None:
    with _state.working:
        for job in _queued():
            job._run(_state.inherits_orbax)


def _queued() -> Iterator[Job]:
    with contextlib.suppress(IndexError):
        while True:
            yield _state.queue.popleft()


def call_orbax(work: Callable[[], Any]) -> Any:
    """From a job, return what `work` gives: in a new process, if Orbax cannot run in this one."""
    return _call(work, _state.inherits_orbax or is_exiting())


def _call(work: Callable[[], Any], isolated: bool) -> Any:
    if not isolated:
        try:
            return work()
        except RuntimeError as error:
            # Before Python 3.12.3, no thread can start once the script's last line has run.
            if "shutdown" not in str(error):
                raise
    return call_in_new_process(work)


def _before_exit() -> None:
    _state.is_exiting = True
    wait_for_jobs()


def _before_fork() -> None:
    """A child must not inherit a half-imported Orbax or a half-started JAX."""
    while (last := _state.last) and not _orbax.has_started() and _is_busy():
        last.wait(_POLL_SECONDS)


def _after_fork() -> None:
    global _state
    _state = _State()
    _state.inherits_orbax = "orbax" in sys.modules or "tensorstore" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork)
# Orbax needs thread pools, which close before `atexit` hooks run. Only this private hook comes
# earlier, since it runs last in, first out. Neither can be set up once the exit has begun.
try:
    import concurrent.futures.thread  # noqa: F401

    threading._register_atexit(_before_exit)  # type: ignore[attr-defined]
except RuntimeError:
    _before_exit()

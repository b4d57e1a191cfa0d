"""Runs XLA's compiler on another thread, and says so when a script has to wait for it."""

import builtins
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from jtorch._core.errors import is_interruption
from jtorch._engine.platform import jax_devices

_NOTICE_SECONDS = 2.0
_POLL_SECONDS = 0.1

_unfinished: list["Compilation"] = []


class Compilation:
    """One job for the compiler. Jobs run one at a time, unless someone waits for a later one.

    A signal handler may wait while the code that it interrupted waits too, so no lock is held.
    """

    def __init__(self, job: Callable[[], Any], description: str) -> None:
        self.jobs = [job]  # Whoever pops it runs it.
        self.description, self.is_awaited = description, False
        self.outcome: list[tuple[Any, BaseException | None]] = []
        self.finished = threading.Lock()
        self.finished.acquire()
        _unfinished.append(self)
        self._start(_unfinished[:-1])

    def _start(self, earlier: list["Compilation"]) -> None:
        thread = threading.Thread(target=self._run_after, args=[earlier], name="jtorch-compile")
        try:
            with jax_devices.profiling_signals_blocked():
                thread.start()
        except RuntimeError as error:  # No thread can start once the interpreter is exiting.
            if is_interruption(error):
                raise
            self._run()

    def _run_after(self, earlier: list["Compilation"]) -> None:
        for each in earlier:
            while self.jobs and not each._pause() and threading.main_thread().is_alive():
                continue
        # A script that has ended has no use for a program that it is not waiting for.
        if self.is_awaited or threading.main_thread().is_alive():
            self._run()

    def _run(self) -> None:
        try:
            job = self.jobs.pop()
        except IndexError:
            return
        try:
            self.outcome.append((job(), None))
        except BaseException as error:
            self.outcome.append((None, error))
        _unfinished.remove(self)
        self.finished.release()

    def _pause(self) -> bool:
        """Wait for a moment, and return whether the job is done."""
        if not self.outcome and self.finished.acquire(timeout=_POLL_SECONDS):
            self.finished.release()
        return bool(self.outcome)

    def wait(self) -> None:
        """Return when the job is done. After two seconds, tell whoever is watching."""
        self.is_awaited = True
        if self.jobs:
            self._start([])
        deadline = time.monotonic() + _NOTICE_SECONDS
        while not self._pause():
            if time.monotonic() > deadline and _is_watched():
                self._wait_with_notice()

    def _wait_with_notice(self) -> None:
        notice = f"jtorch is compiling {self.description}..."
        print(f"\r{notice}", end="", file=sys.stderr, flush=True)
        try:
            while not self._pause():
                pass
        finally:
            print(f"\r{' ' * len(notice)}\r", end="", file=sys.stderr, flush=True)

    def result(self) -> Any:
        """Wait, then return what the job returned, or raise what it raised."""
        self.wait()
        result, error = self.outcome[0]
        if error is not None:
            raise error
        return result


def _is_watched() -> bool:
    return hasattr(builtins, "get_ipython") or (sys.stderr is not None and sys.stderr.isatty())


def finish_all() -> None:
    """Wait until the compiler is idle."""
    for each in _unfinished[:]:
        each.wait()

"""Runs one save at a time on another thread, and makes sure that its failure is seen."""

import atexit
import functools
import importlib
import threading
from collections.abc import Callable


class PendingSave:
    """A save that runs in the background."""

    def __init__(self, write: Callable[[], None], description: str) -> None:
        self._write: Callable[[], None] | None = write
        self._description = description
        self._error: BaseException | None = None
        self._was_reported = False
        # Not Thread.join: a Ctrl-C during one can mark a running thread as stopped.
        self._finished = threading.Event()
        threading.Thread(target=self._run, name="jtorch.checkpoint").start()

    def _run(self) -> None:
        try:
            if self._write:
                self._write()
        except BaseException as error:
            error.add_note(f"Raised by the asynchronous save to {self._description}.")
            self._error = error
        self._write = None  # Frees the snapshot.
        self._finished.set()

    def done(self) -> bool:
        """Return whether the save has ended, well or badly."""
        return self._finished.is_set()

    def result(self, timeout: float | None = None) -> None:
        """Wait until the checkpoint is on disk, and raise the save's error if it had one."""
        if not self._finished.wait(timeout):
            raise TimeoutError(f"checkpoint: the save to {self._description} is still running.")
        if self._error:
            self._was_reported = True
            raise self._error


_latest: PendingSave | None = None
_starting = threading.Lock()


def settle() -> None:
    """Wait for the running save to end, and keep any error for whoever asks next."""
    if _latest:
        _latest._finished.wait()


def wait() -> None:
    """Wait for the running save, and raise its error unless that has been raised already."""
    if _latest and not _latest._was_reported:
        _latest.result()


def start(prepare: Callable[[], Callable[[], None]], description: str) -> PendingSave:
    """Once the last save is over, call `prepare` here and its result in the background."""
    global _latest
    with _starting:
        wait()
        _finish_before_exit()
        _latest = PendingSave(prepare(), description)
        return _latest


@functools.cache
def _finish_before_exit() -> None:
    # Orbax needs thread pools, which close before `atexit` hooks run and before threads are
    # joined. Only this private hook comes earlier; it runs last in, first out.
    importlib.import_module("concurrent.futures.thread")
    threading._register_atexit(settle)  # type: ignore[attr-defined]
    atexit.register(wait)

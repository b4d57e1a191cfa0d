"""Results that another thread will deliver."""

from __future__ import annotations

import concurrent.futures
import contextlib
import itertools
import threading
import traceback
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

__all__ = ["Future", "collect_all", "wait_all"]

_Result = TypeVar("_Result")
_Next = TypeVar("_Next")


class _Thread(threading.local):
    """A collective's future is completed by the thread that asked for it, when that waits for any.

    Its callbacks may start other collectives, and so must run at the same point on every rank.
    """

    def __init__(self) -> None:
        # Oldest first: whether each collective has ended, and what waits and completes its future.
        self.collectives: list[tuple[Callable[[], bool], Callable[[], None]]] = []


_thread = _Thread()


class Future(Generic[_Result]):
    """A result that is set once, and that others can wait for or chain work on.

    `devices` lists the GPUs of the result's tensors. Their work is ordered with no help from it.

    Example:
        >>> future = torch.futures.Future()
        >>> doubled = future.then(lambda done: done.value() * 2)
        >>> future.set_result(torch.ones(2))
        >>> doubled.wait()
        tensor([2., 2.])
    """

    def __init__(self, *, devices: Sequence[Any] | None = None) -> None:
        self._future: concurrent.futures.Future[_Result] = concurrent.futures.Future()

    def done(self) -> bool:
        """Return whether a result or an exception has been set."""
        pending = _thread.collectives
        while not self._future.done() and pending and pending[0][0]():
            pending.pop(0)[1]()
        return self._future.done()

    def wait(self) -> _Result:
        """Block until this is done, then return the result or raise the exception."""
        while not self._future.done() and _thread.collectives:
            _thread.collectives.pop(0)[1]()
        return self._future.result()

    def value(self) -> _Result:
        """Like `wait`, for a future that must be done already."""
        if not self.done():
            raise RuntimeError("The Future has no value yet. Use wait() to block until it does.")
        return self.wait()

    def set_result(self, result: _Result) -> None:
        """Finish with a result, and run the callbacks."""
        self._finish(self._future.set_result, result)

    def set_exception(self, result: Exception) -> None:
        """Finish with an exception, and run the callbacks."""
        if not isinstance(result, Exception):
            raise AssertionError(f"{result} is of type {type(result)}, not an Exception.")
        self._finish(self._future.set_exception, result)

    def _finish(self, setter: Callable[[Any], None], outcome: Any) -> None:
        try:
            setter(outcome)
        except concurrent.futures.InvalidStateError:
            raise RuntimeError("A Future can only be marked completed once.") from None

    def add_done_callback(self, callback: Callable[[Future[_Result]], Any]) -> None:
        """Call `callback(self)` once this is done. If it raises, that is only logged."""
        self._future.add_done_callback(lambda _: callback(self))

    def then(self, callback: Callable[[Future[_Result]], _Next]) -> Future[_Next]:
        """Return the future of `callback(self)`, which is called once this is done."""
        chained: Future[_Next] = Future()

        def run(_: object) -> None:
            try:
                result = callback(self)
            except Exception as error:
                text = "".join(traceback.format_exception_only(error))
                failure = RuntimeError(f"Got the following error when running the callback: {text}")
                failure.__cause__ = error
                chained.set_exception(failure)
            else:
                chained.set_result(result)

        self.add_done_callback(run)
        return chained


def collect_all(futures: Sequence[Future[Any]]) -> Future[list[Future[Any]]]:
    """Return a future of the list of `futures`, which is done when all are or when one fails."""
    listed, finished = list(futures), itertools.count(1)
    whole: Future[list[Future[Any]]] = Future()

    def count(each: Future[Any]) -> None:
        if (error := each._future.exception()) is None:
            if next(finished) == len(listed):
                whole.set_result(listed)
        else:
            with contextlib.suppress(concurrent.futures.InvalidStateError):  # Another failed first.
                whole._future.set_exception(error)

    for each in listed:
        each.add_done_callback(count)
    if not listed:
        whole.set_result(listed)
    return whole


def wait_all(futures: Sequence[Future[Any]]) -> list[Any]:
    """Wait for all the futures, and return their results."""
    return [each.wait() for each in collect_all(futures).wait()]

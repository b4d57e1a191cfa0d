"""The handle of an operation that may still be running."""

from collections.abc import Callable
from datetime import timedelta

from jtorch._tensor import Tensor
from jtorch.futures import Future, _thread


class Work:
    """An operation that has been started. Its tensors hold their results after `wait()`."""

    def __init__(
        self, finish: Callable[[float | None], list[Tensor]] | None, is_ready: Callable[[], bool]
    ) -> None:
        self._finish, self._is_ready = finish, is_ready
        self._outputs: list[Tensor] = []

    @classmethod
    def finished(cls, outputs: list[Tensor]) -> "Work":
        """Return the handle of an operation that is already over."""
        work = cls(None, lambda: True)
        work._outputs = outputs
        return work

    def wait(self, timeout: timedelta | None = None) -> bool:
        """Block until the operation has ended, by default for at most its group's timeout."""
        if self._finish is not None:
            self._outputs = self._finish(timeout.total_seconds() if timeout else None)
            self._finish, self._is_ready = None, lambda: True
        return True

    def is_completed(self) -> bool:
        """Return whether the operation has ended, without blocking."""
        return self._finish is None or (self._is_ready() and self.wait())

    def result(self) -> list[Tensor]:
        """Wait, and return the tensors that the operation wrote."""
        self.wait()
        return self._outputs

    def get_future(self) -> Future[list[Tensor]]:
        """Return a future of the tensors that the operation writes."""
        future: Future[list[Tensor]] = Future()

        def complete() -> None:
            try:
                self.wait()
            except Exception as error:
                future.set_exception(error)
            else:
                future.set_result(self._outputs)

        if self._finish is None:
            complete()
        else:
            _thread.collectives.append((self._is_ready, complete))
        return future

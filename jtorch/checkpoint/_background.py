"""Starts saves, and makes sure that the failure of one that nobody waits for is seen."""

import atexit
from collections.abc import Callable

from jtorch.checkpoint._io_thread import Job, is_exiting, wait_for_jobs


class PendingSave:
    """A save that runs in the background."""

    def __init__(self, write: Callable[[], None], description: str, stays_here: bool) -> None:
        self._job = Job(write, stays_here)
        self._description = description

    def done(self) -> bool:
        """Return whether the save has ended, well or badly."""
        return self._job.finished

    def result(self, timeout: float | None = None) -> None:
        """Wait until the checkpoint is on disk, and raise the save's error if it had one."""
        if not self._job.wait(timeout):
            raise TimeoutError(f"checkpoint: the save to {self._description} is still running.")
        was_unseen = _unreported.pop(self, False)
        if error := self._job.error:
            if was_unseen:
                error.add_note(f"Raised by the asynchronous save to {self._description}.")
            raise error


# The saves whose outcome no caller has had yet, in order.
_unreported: dict[PendingSave, bool] = {}


def wait() -> None:
    """Wait for the running save, and raise its error unless that has been raised already."""
    wait_for_jobs()
    _report(list(_unreported))


def _report(saves: list[PendingSave]) -> None:
    for pending in saves:
        # One that is not done by now was never queued, or belongs to the parent of this process.
        if pending in _unreported and pending._job.wait():
            pending.result()
        _unreported.pop(pending, None)


def start(
    prepare: Callable[[], Callable[[], None]],
    description: str,
    block: bool,
    stays_here: bool = False,
) -> PendingSave:
    """Once the last save is over, call `prepare` here and its result in the background.

    An earlier save's failure is raised only afterwards, so that it does not cost this one too.
    """
    earlier = list(_unreported)
    wait_for_jobs()
    pending = PendingSave(prepare(), description, stays_here)
    try:
        pending._job.submit()
        if block or is_exiting():
            pending.result()
    except BaseException as error:
        if error is not pending._job.error:  # The caller was interrupted, but the save goes on.
            _unreported[pending] = True
        raise
    if not block:
        _unreported[pending] = True
    _report(earlier)
    return pending


atexit.register(wait)

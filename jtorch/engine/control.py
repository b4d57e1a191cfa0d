"""Pinning an execution path, and running what is queued."""

import contextlib
from collections.abc import Iterator

from jtorch._engine.engine import engine


@contextlib.contextmanager
def mode(name: str) -> Iterator[None]:
    """Use one execution path inside the block, in every thread, as `JTORCH_MODE` does."""
    with engine.using_mode(name):
        yield


def current_mode() -> str:
    """Return the name of the mode that is in force."""
    return engine.mode.name


def flush() -> None:
    """Run everything that is queued. XLA may still be working when this returns."""
    engine.flush_all_threads()

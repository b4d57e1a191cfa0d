"""Pinning an execution path."""

import contextlib
from collections.abc import Iterator

from jtorch._engine import modes, queue


@contextlib.contextmanager
def mode(name: str) -> Iterator[None]:
    """Use one execution path inside the block, in every thread, as `JTORCH_MODE` does."""
    outer = modes.mode.name
    queue.flush()
    modes.mode.set(name)
    try:
        yield
        queue.flush()
    finally:
        modes.mode.set(outer)

"""Control over how recorded work is run. Programs never need it for their results."""

import contextlib
from collections.abc import Iterator

from jtorch._engine import modes, queue
from jtorch._engine.queue import flush as flush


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

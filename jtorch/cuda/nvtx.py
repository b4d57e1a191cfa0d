"""Named ranges, which appear in JAX's profiles."""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

from jax.profiler import TraceAnnotation

_open = threading.local()


def range_push(msg: str) -> int:
    """Open a range, and return its depth."""
    stack = vars(_open).setdefault("stack", [])
    stack.append(TraceAnnotation(msg))
    stack[-1].__enter__()
    return len(stack) - 1


def range_pop() -> int:
    """Close the innermost range, and return its depth, or -1 if none is open."""
    if not (stack := vars(_open).get("stack")):
        return -1
    stack.pop().__exit__(None, None, None)
    return len(stack)


@contextlib.contextmanager
def range(msg: str, *args: Any, **kwargs: Any) -> Iterator[None]:
    """Name a block. Further arguments are formatted into `msg`."""
    with TraceAnnotation(msg.format(*args, **kwargs)):
        yield

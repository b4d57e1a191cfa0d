"""How much a safe load may build from a file of a given size."""

import contextvars
from collections.abc import Callable
from typing import Any

from jtorch.serialization._errors import DamagedFileError

EXPANSION = 1032  # The most that deflate can give.
# What is counted, in bytes, for a new object, for a copied entry of a container, and for a
# reference or a small number. Each is about the most that it can take.
OBJECT, ENTRY, REFERENCE = 256, 64, 16
_FREE_OBJECT_BYTES = 4 << 20
_FREE_ARRAY_BYTES = 64 << 20
_FREE_COPIES = 4  # Pickle itself makes several copies of an array's bytes on the way.


class Budget:
    """What may still be built from a pickle of `pickle_size` bytes, in a file of `file_size`."""

    def __init__(self, file_size: int, pickle_size: int) -> None:
        self._file_size = file_size
        self._left = _FREE_OBJECT_BYTES + EXPANSION * file_size
        self._copies_left = _FREE_COPIES * pickle_size
        #: Whether the pickle is so compressed that its opcodes alone might build too much.
        self.needs_metering = OBJECT * pickle_size > self._left

    def spend(self, nbytes: int, is_copy: bool = False) -> None:
        """Count memory, or work in proportion to it. `is_copy` is for text and raw bytes."""
        if is_copy and nbytes <= self._copies_left:
            self._copies_left -= nbytes
            return
        self._left -= nbytes
        if self._left < 0:
            raise _too_large(self._file_size)


_current: contextvars.ContextVar[Budget | None] = contextvars.ContextVar("budget", default=None)


def charging(budget: Budget | None, load: Callable[[], Any]) -> Any:
    """Return `load()`, during which `charge` spends from `budget`, or from none."""
    context = contextvars.copy_context()  # Unlike a reset, this cannot be skipped by an interrupt.
    context.run(_current.set, budget)
    return context.run(load)


def charge(nbytes: int, is_copy: bool = False) -> None:
    """Count what a builder is about to allocate, if the load that called it is a safe one."""
    if budget := _current.get():
        budget.spend(nbytes, is_copy)


def check_expansion(array_bytes: int, file_size: int) -> None:
    """Raise if compressed arrays claim far more memory than their files could fill."""
    if array_bytes > _FREE_ARRAY_BYTES + EXPANSION * file_size:
        raise _too_large(file_size)


def _too_large(file_size: int) -> DamagedFileError:
    return DamagedFileError(
        f"load: the file expands to over {EXPANSION} times its {file_size} bytes, which is the "
        "limit with weights_only=True. If you trust it, pass weights_only=False."
    )

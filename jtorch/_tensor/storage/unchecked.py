"""A storage on a mapped file, whose checksum is compared when its contents are first needed."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jtorch._core.devices import CPU
from jtorch._tensor.storage.untyped import UntypedStorage


class UncheckedStorage(UntypedStorage):
    """Has no value until one is asked for. If `check` then passes, it becomes an ordinary one."""

    __slots__ = ()
    device = CPU

    def __init__(self, array: np.ndarray, check: Callable[[], None]) -> None:
        self._nbytes, self._unchecked = array.nbytes, (array, check)
        self._version = 0

    def nbytes(self) -> int:
        """Return the size in bytes."""
        return self._nbytes

    def __getattr__(self, name: str) -> Any:
        if name != "_value":
            raise AttributeError(f"'UntypedStorage' object has no attribute '{name}'")
        if unchecked := vars(self).get("_unchecked"):
            array, check = unchecked
            check()
            value = UntypedStorage.from_host(array)._value
            if type(self) is UncheckedStorage:  # Another thread may have been first, and written.
                self._value, self._unchecked = value, ()  # type: ignore[assignment]
                self.__class__ = UntypedStorage  # type: ignore[assignment]
        return self._value

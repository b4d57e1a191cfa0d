"""Immutable arrays that may not have been computed yet."""

import math
from sys import getrefcount
from typing import Any

import numpy as np

from jtorch._core.devices import device
from jtorch._core.dtypes import dtype
from jtorch._core.errors import check_memory
from jtorch._core.size import Shape, Size


class Table(dict[Any, Any]):
    """Gives equal keys one object, and forgets those that nothing else holds when it is full."""

    def __init__(self, capacity: int) -> None:
        self.capacity = self.limit = capacity

    def add(self, key: Any, made: Any) -> Any:
        """Store `made`, unless another thread was first, and return what is stored."""
        if len(self) >= self.limit:
            # Later entries may have earlier ones in their keys, so they must go first.
            keys = list(self)
            while keys:
                old = keys.pop()
                if getrefcount(self.get(old)) <= _HELD_ONCE:
                    self.pop(old, None)
            self.limit = len(self) + self.capacity
        return self.setdefault(key, made)


class Met(set[Any]):
    """Some recent keys."""

    def is_first(self, key: Any) -> bool:
        """Note a key, and return whether it is new."""
        if key in self:
            return False
        if len(self) >= 1024:
            self.clear()
        self.add(key)
        return True


_probe = {0: object()}
_HELD_ONCE = getrefcount(_probe.get(0))


class Spec:
    """A shape, dtype and device. `spec_of` gives equal ones the same object."""

    __slots__ = ("device", "dtype", "family", "nbytes", "numel", "shape", "size")

    def __init__(self, shape: Shape, dtype: dtype, device: device) -> None:
        self.shape = shape
        self.size = tuple.__new__(Size, shape)
        self.dtype = dtype
        self.device = device
        self.numel = math.prod(shape)
        self.nbytes = self.numel * dtype.itemsize
        # All that an op's definition depends on, apart from the sizes.
        self.family = (len(shape), dtype, device)


_specs = Table(4096)


def spec_of(shape: Shape, dtype: dtype, device: device) -> Spec:
    """Return the one Spec with these fields."""
    key = (shape, dtype, device)
    return _specs.get(key) or _specs.add(key, Spec(tuple(shape), dtype, device))


class Value:
    """An array that never changes. It is pending until it has `host` data, an `array` or both."""

    __slots__ = ("__dict__", "array", "host", "slot", "spec")

    # Whether user code has seen `array`, which must then never be donated.
    lent = False
    # Whether `host` is shared with NumPy code, so that the value must be used at once.
    borrowed = False
    # Whether XLA has been handed `host` before.
    uploaded = False
    # A GPU, and a copy of the elements in host memory that it can read directly.
    page_locked: tuple[device, Any] | None = None
    # The least and greatest element, for checking indices.
    bounds: tuple[int, int] | None = None
    # Why the value could not be computed.
    error: Exception | None = None
    # For a placeholder: the capture that it belongs to, and its slot there.
    capture: Any = None
    captured_slot = -1

    def __init__(self, spec: Spec, host: Any = None, array: Any = None) -> None:
        self.spec = spec
        self.host = host
        self.array = array
        self.slot = -1

    def computed_host(self) -> Any:
        """Return a value that is no longer pending as a NumPy array or scalar."""
        if self.host is None:
            if self.error is not None:
                raise self.error
            try:
                self.host = np.asarray(self.array)
            except Exception as error:
                check_memory(error)
                raise
        return self.host


def _references(holder: list[Any]) -> int:
    return getrefcount(holder[0])


_ONLY_LISTED = _references([object()])


def is_last_holder(holder: list[Any]) -> bool:
    """Return whether nothing but the list refers to its first item."""
    return _references(holder) <= _ONLY_LISTED


def is_private(owner: Any, attribute: str) -> bool:
    """Return whether only `owner` can reach the memory of one of its NumPy arrays."""
    while True:
        holder = [getattr(owner, attribute)]
        if holder[0].__class__ is not np.ndarray or _references(holder) > _ONLY_LISTED + 1:
            return False
        owner, attribute = holder.pop(), "base"
        if owner.base is None:
            return bool(owner.flags.owndata)


def make_private(value: Value) -> None:
    """Give a computed value contiguous, writable host memory that nothing else can reach."""
    value.computed_host()
    if not (is_private(value, "host") and value.host.flags.carray):
        value.host = np.array(value.host, order="C")
    value.array = None

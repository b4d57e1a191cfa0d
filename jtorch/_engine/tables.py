"""Bounded tables, so that a run with ever new shapes takes no more and more memory."""

from collections.abc import Hashable
from typing import Generic, TypeVar

from jtorch._engine.liveness import is_first_dead

_Item = TypeVar("_Item")


class InternTable(dict[Hashable, _Item], Generic[_Item]):
    """Gives equal keys one object. When full, it forgets the objects that nothing else holds."""

    def __init__(self, capacity: int) -> None:
        self.capacity = self.limit = capacity

    def add(self, key: Hashable, made: _Item) -> _Item:
        """Store `made`, unless another thread was first, and return what is stored."""
        if len(self) >= self.limit:
            # Later entries may have earlier ones in their keys, so they must go first.
            keys = list(self)
            while keys:
                old = keys.pop()
                if is_first_dead([self.get(old)], other_uses=1):
                    self.pop(old, None)
            self.limit = len(self) + self.capacity
        return self.setdefault(key, made)


class SeenSet(set[Hashable]):
    """Some recent keys."""

    def is_new(self, key: Hashable) -> bool:
        """Note a key, and return whether it had not been seen."""
        if key in self:
            return False
        if len(self) >= 1024:
            self.clear()
        self.add(key)
        return True

"""Weak references that go by identity, since `==` on tensors compares elements."""

import weakref
from collections.abc import Iterator, MutableMapping
from typing import Any, Self

__all__ = ["TensorWeakRef", "WeakIdKeyDictionary", "WeakIdRef", "WeakTensorKeyDictionary"]


class WeakIdRef(weakref.ref[Any]):
    """A weak reference that equals only those to the same living object."""

    __slots__ = ("_id",)

    def __init__(self, key: Any, callback: Any = None) -> None:
        self._id = id(key)

    def __hash__(self) -> int:
        return self._id

    def __eq__(self, other: object) -> bool:
        alive = self()
        return self is other or (
            isinstance(other, WeakIdRef) and alive is not None and alive is other()
        )

    def __ne__(self, other: object) -> bool:
        return not self == other


class WeakIdKeyDictionary(MutableMapping[Any, Any]):
    """A mapping that compares keys by identity, and drops an entry when its key dies."""

    def __init__(self, dict: Any = None) -> None:
        self.data: Any = {}
        owner = weakref.ref(self)

        def drop(reference: WeakIdRef) -> None:
            if (mapping := owner()) is not None:
                mapping.data.pop(reference, None)

        self._drop = drop
        self.update(dict or ())

    def __getitem__(self, key: Any) -> Any:
        return self.data[WeakIdRef(key)]

    def __setitem__(self, key: Any, value: Any) -> None:
        self.data[WeakIdRef(key, self._drop)] = value

    def __delitem__(self, key: Any) -> None:
        del self.data[WeakIdRef(key)]

    def __contains__(self, key: object) -> bool:
        try:
            return WeakIdRef(key) in self.data
        except TypeError:  # Nothing can refer to it weakly.
            return False

    def __iter__(self) -> Iterator[Any]:
        return (key for reference in [*self.data] if (key := reference()) is not None)

    def __len__(self) -> int:
        return len(self.data)

    def copy(self) -> Self:
        """Return a mapping with the same entries."""
        return type(self)(self)

    __copy__ = copy


WeakTensorKeyDictionary = WeakIdKeyDictionary
TensorWeakRef = weakref.ref

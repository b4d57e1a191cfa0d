"""Reads a pickle into an inert description of itself: nothing is imported, called or loaded."""

import dataclasses
from typing import Any

from jtorch.serialization._bounded import BoundedUnpickler
from jtorch.serialization._budget import Budget
from jtorch.serialization._names import STORAGE_TYPES, modern_name
from jtorch.serialization._storages import StorageId, parse_storage_id


@dataclasses.dataclass(frozen=True, slots=True)
class Global:
    """A class, function or constant that the pickle names."""

    name: str


@dataclasses.dataclass(eq=False, repr=False, slots=True)
class Call:
    """An object that the pickle would make, and what it would then put in it."""

    function: Any
    args: tuple[Any, ...]
    state: Any = None
    items: dict[Any, Any] = dataclasses.field(default_factory=dict)
    elements: list[Any] = dataclasses.field(default_factory=list)

    @property
    def name(self) -> str:
        """The full name of the class or function."""
        return self.function.name if isinstance(self.function, Global) else "object"

    def keys(self) -> Any:
        return self.items.keys()

    def __setitem__(self, key: Any, value: Any) -> None:
        self.items[key] = value

    def extend(self, elements: list[Any]) -> None:
        self.elements.extend(elements)


class OutlineUnpickler(BoundedUnpickler):
    """Builds plain containers, `Global`, `Call` and `StorageId`, and lists what it met."""

    def __init__(self, file: Any, budget: Budget) -> None:
        super().__init__(file, budget, encoding="utf-8", errors="replace")
        self.globals: set[str] = set()
        self.storages: dict[str, StorageId] = {}

    def find_class(self, module: str, name: str) -> Global:
        full_name = modern_name(module, name)
        self.globals.add(full_name)
        return Global(full_name)

    def persistent_load(self, pid: Any) -> Any:
        match pid:
            case ("module", cls, *_):
                return cls
            case (label, Global(name), *rest):
                pid = (label, STORAGE_TYPES.get(name, name), *rest)
        stored = parse_storage_id(pid)
        return self.storages.setdefault(stored.key, stored)

    def call(self, function: Any, args: tuple[Any, ...]) -> Call:
        return Call(function, args)

    def create(self, cls: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
        return Call(cls, args)

    def set_state(self, target: Any, state: Any) -> None:
        if isinstance(target, Call):
            target.state = state

    def container(self, target: Any, items: list[Any]) -> Any:
        return target

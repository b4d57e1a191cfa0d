"""The classes and functions that the user has declared safe to load."""

from collections.abc import Iterable
from typing import Any, Self

from jtorch.serialization._names import is_inside, modern_name, torch_name

_FORBIDDEN = ("builtins.eval", "builtins.exec", "builtins.getattr", "builtins.__import__")
_FORBIDDEN_PACKAGES = ("nt", "os", "posix", "subprocess", "sys")

_entries: list[Any] = []


def add_safe_globals(safe_globals: Iterable[Any]) -> None:
    """Let files name, call and instantiate these objects under `weights_only=True`.

    An entry is a class or a function, or a pair of one and the full name that files use for it.
    """
    entries = list(safe_globals)
    for entry in entries:
        _named(entry)
    _entries.extend(entry for entry in entries if entry not in _entries)


def get_safe_globals() -> list[Any]:
    """Return the entries that have been added."""
    return list(_entries)


def clear_safe_globals() -> None:
    """Remove every entry that has been added."""
    _entries.clear()


class safe_globals:
    """A context in which more objects are allowed, as by `add_safe_globals`."""

    def __init__(self, safe_globals: Iterable[Any]) -> None:
        self.safe_globals = list(safe_globals)
        self._added: list[Any] = []

    def __enter__(self) -> Self:
        self._added = [entry for entry in self.safe_globals if entry not in _entries]
        add_safe_globals(self._added)
        return self

    def __exit__(self, *exception: object) -> None:
        _entries[:] = [entry for entry in _entries if entry not in self._added]


def is_forbidden(full_name: str) -> bool:
    """Return whether a global is refused even if it has been added."""
    return full_name in _FORBIDDEN or full_name.partition(".")[0] in _FORBIDDEN_PACKAGES


def added_globals() -> dict[str, Any]:
    """Return the added objects by the names under which files have them."""
    return {name: obj for name, obj in map(_named, _entries) if not is_forbidden(name)}


def _named(entry: Any) -> tuple[str, Any]:
    match entry:
        case (obj, str(full_name)):
            return full_name, obj
        case object(__module__=str(module), __qualname__=str(name)):
            if is_inside(module, "jtorch"):
                module, name = torch_name(module, name)
            return modern_name(module, name), entry
    raise TypeError(
        f"add_safe_globals: expected a class, a function or an (object, name) pair, got {entry!r}."
    )

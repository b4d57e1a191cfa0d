"""The kinds of entry in the table."""

import functools
import pkgutil
from typing import Any, NamedTuple, NoReturn


class Same(NamedTuple):
    """Another name for something that exists, given as `module:attribute`."""

    target: str


class Unusable(type):
    """The class of a name that can be imported, subclassed and checked for, but not called."""

    refusal: str

    def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(cls.refusal)


def unusable(names: str) -> dict[str, Any]:
    """Return entries for names that raise when they are called."""
    return dict.fromkeys(names.split(), Unusable)


def each(names: str, entry: Any) -> dict[str, Any]:
    """Return one entry under several names."""
    return dict.fromkeys(names.split(), entry)


@functools.cache
def _unusable_class(dotted: str) -> Unusable:
    from jtorch._alias.table import reason_for

    module, _, name = f"jtorch.{dotted}".rpartition(".")
    reason = reason_for(dotted) or "the name exists only so that packages can import it"
    refusal = f"jtorch lacks torch.{dotted}: {reason}"
    return Unusable(name, (), {"__module__": module, "refusal": refusal})


def build(dotted: str, entry: Any) -> Any:
    """Return the object that a table entry stands for."""
    if isinstance(entry, Same):
        return pkgutil.resolve_name(entry.target)
    return _unusable_class(dotted) if entry is Unusable else entry


def unchanged(target: Any = None, *args: Any, **kwargs: Any) -> Any:
    """Return the function, class or module given. With only options, return this decorator."""
    return target if callable(target) else unchanged


def nothing(*args: Any, **kwargs: Any) -> None:
    """Ignore advice meant for a compiler."""


def never(*args: Any, **kwargs: Any) -> bool:
    """Return False: code always runs as ordinary Python."""
    return False

"""The kinds of entry in the table."""

import contextlib
import functools
import pkgutil
import types
import typing
from typing import Any, NamedTuple, NoReturn


class Alias(NamedTuple):
    """Another name for something that exists, given as `module:attribute`."""

    target: str


class Unsupported(type):
    """The class of a name that can be imported, subclassed and checked for, but not called."""

    refusal: str

    def __getattr__(cls, name: str) -> NoReturn:
        raise AttributeError(f"'{cls.__name__}' has no attribute '{name}'. {cls.refusal}")

    def __getitem__(cls, parameters: Any) -> "Unsupported":
        return cls  # It may be generic in PyTorch.

    def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(cls.refusal)


def unsupported(names: str) -> dict[str, Any]:
    """Return entries for names that raise when they are called."""
    return dict.fromkeys(names.split(), Unsupported)


def each(names: str, entry: Any) -> dict[str, Any]:
    """Return one entry under several names."""
    return dict.fromkeys(names.split(), entry)


def found_in(module: str, names: str) -> dict[str, Any]:
    """Return entries for names that another module has."""
    return {name: Alias(f"{module}:{name}") for name in names.split()}


@functools.cache
def _unsupported_class(dotted: str) -> Unsupported:
    from jtorch._alias.table import reason_for

    module, _, name = f"jtorch.{dotted}".rpartition(".")
    reason = reason_for(dotted) or "the name exists only so that packages can import it"
    refusal = f"jtorch lacks torch.{dotted}: {reason}"
    return Unsupported(name, (), {"__module__": module, "refusal": refusal})


def build(dotted: str, entry: Any) -> Any:
    """Return the object that a table entry stands for."""
    if isinstance(entry, Alias):
        return pkgutil.resolve_name(entry.target)
    return _unsupported_class(dotted) if entry is Unsupported else entry


def unchanged(*args: Any, **kwargs: Any) -> Any:
    """Return the function, class or module given. With only options, return this decorator."""
    target = next(iter(args or kwargs.values()), None)
    return target if callable(target) else unchanged


def nothing(*args: Any, **kwargs: Any) -> None:
    """Ignore advice meant for a compiler."""


def never(*args: Any, **kwargs: Any) -> bool:
    """Return False: code always runs as ordinary Python."""
    return False


def zero(*args: Any, **kwargs: Any) -> int:
    """Return 0, as the depth of a stack that nothing is pushed on."""
    return 0


def annotate(the_type: Any, the_value: Any) -> Any:
    """Return the value. Its type matters only to a compiler."""
    return the_value


def matches_type(obj: Any, target_type: Any) -> bool:
    """Like `isinstance`, but also look inside the containers of a type such as `list[int]`."""
    origin, inner = typing.get_origin(target_type), typing.get_args(target_type)
    if origin is None:
        return target_type is Any or isinstance(obj, target_type)
    if origin in (typing.Union, types.UnionType):
        return any(matches_type(obj, option) for option in inner)
    if not (isinstance(obj, origin) and inner):
        return isinstance(obj, origin)
    if origin is dict:
        return all(all(map(matches_type, pair, inner)) for pair in obj.items())
    if origin is tuple and inner[-1] is not ...:
        return len(obj) == len(inner) and all(map(matches_type, obj, inner))
    return all(matches_type(item, inner[0]) for item in obj)


class NullContext(contextlib.nullcontext[Any], contextlib.ContextDecorator):
    """A context or decorator that only labels or configures its code for a compiler."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(self)

"""Modules that hold other modules or parameters like a list or a dict."""

from __future__ import annotations

import operator
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Self, overload

from jtorch import Tensor
from jtorch.nn.modules import _display
from jtorch.nn.modules.module import Module
from jtorch.nn.parameter import Parameter

__all__ = ["ModuleDict", "ModuleList", "ParameterDict", "ParameterList", "Sequential"]


def _position(index: Any, length: int) -> int:
    if not -length <= (index := operator.index(index)) < length:
        raise IndexError(f"index {index} is out of range for {length} items")
    return index % length


def _pairs(source: Any) -> Iterable[tuple[str, Any]]:
    """Return the keys and values of a mapping, of a dict-like module or of a list of pairs."""
    return source.items() if hasattr(source, "items") else dict(source).items()


class _ModuleSequence(Module):
    """Children by position."""

    __getitem__: Callable[..., Any]

    def __len__(self) -> int:
        return len(self._modules)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._modules.values())

    def _key_at(self, index: int) -> str:
        return list(self._modules)[_position(index, len(self._modules))]

    def _renumber(self, modules: list[Module]) -> None:
        self._modules = {str(position): module for position, module in enumerate(modules)}

    def __setitem__(self, idx: int, module: Module) -> None:
        setattr(self, self._key_at(idx), module)

    def __delitem__(self, idx: int | slice) -> None:
        modules = list(self)
        del modules[idx]
        self._renumber(modules)

    def __iadd__(self, modules: Iterable[Module]) -> Self:
        return self.extend(modules)

    def append(self, module: Module) -> Self:
        """Add `module` at the end."""
        # A slice keeps its children's names, so the obvious name may be taken.
        position = len(self)
        while str(position) in self._modules:
            position += 1
        self.add_module(str(position), module)
        return self

    def extend(self, modules: Iterable[Module]) -> Self:
        """Add each of `modules` at the end."""
        for module in list(modules):
            self.append(module)
        return self

    def insert(self, index: int, module: Module) -> Self:
        """Add `module` before position `index`, and renumber the children."""
        modules = list(self.append(module))
        added = modules.pop()
        modules.insert(index, added)
        self._renumber(modules)
        return self

    def pop(self, key: int | slice) -> Any:
        """Remove and return the child at `key`, and renumber the rest."""
        removed = self[key]
        del self[key]
        return removed


class Sequential(_ModuleSequence):
    """Feeds each module's output to the next. An OrderedDict gives them names.

    It can be indexed, sliced and extended like a list. A slice shares its modules.

    Args:
        args: The modules in order, which are named `"0"`, `"1"` and so on, or one OrderedDict.

    Example:
        >>> model = nn.Sequential(nn.Linear(3, 8), nn.ReLU(), nn.Linear(8, 2))
        >>> model(torch.ones(4, 3)).shape, model[1]
        (torch.Size([4, 2]), ReLU())
    """

    @overload
    def __init__(self, *args: Module) -> None: ...
    @overload
    def __init__(self, modules: OrderedDict[str, Any], /) -> None: ...
    def __init__(self, *args: Any) -> None:
        super().__init__()
        is_named = len(args) == 1 and isinstance(args[0], OrderedDict)
        for name, module in args[0].items() if is_named else enumerate(args):
            self.add_module(str(name), module)

    def forward(self, input: Any) -> Any:
        for module in self._modules.values():
            input = module(input)
        return input

    def insert(self, index: int, module: Module) -> Self:
        """Add `module` before position `index`, and renumber the children."""
        if not -len(self) <= index <= len(self):
            raise IndexError(f"Index out of range: {index}, for {len(self)} modules")
        return super().insert(index, module)

    def __getitem__(self, idx: int | slice) -> Any:
        if isinstance(idx, slice):
            return type(self)(OrderedDict(list(self._modules.items())[idx]))
        return self._modules[self._key_at(idx)]

    def __add__(self, other: Sequential) -> Sequential:
        if not isinstance(other, Sequential):
            raise ValueError(f"Only a Sequential can be added to one, not {type(other).__name__}")
        return Sequential(*self, *other)

    def __mul__(self, other: int) -> Sequential:
        if operator.index(other) <= 0:
            raise ValueError(f"Non-positive multiplication factor {other} for Sequential")
        return Sequential(*list(self) * other)

    __rmul__ = __mul__

    def __imul__(self, other: int) -> Self:
        return self.extend(list(self * other)[len(self) :])


class ModuleList(_ModuleSequence):
    """A list whose items are registered as children.

    Modules in a plain list would be missed by `parameters()`, `to()` and `state_dict()`. Unlike
    Sequential it has no `forward`, so loop over it in your own.

    Args:
        modules: The first items.

    Example:
        >>> layers = nn.ModuleList(nn.Linear(2, 2, bias=False) for _ in range(3))
        >>> x = torch.ones(2)
        >>> for layer in layers:
        ...     x = x + layer(x)
        >>> list(layers.state_dict())
        ['0.weight', '1.weight', '2.weight']
    """

    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        super().__init__()
        if modules is not None:
            self.extend(modules)

    def __getitem__(self, idx: int | slice) -> Any:
        if isinstance(idx, slice):
            return type(self)(list(self)[idx])
        modules = self._modules
        return modules[str(_position(idx, len(modules)))]

    def __add__(self, other: Iterable[Module]) -> ModuleList:
        return ModuleList([*self, *other])

    def __repr__(self) -> str:
        return _display.as_text(self._get_name(), "", _display.merge_repeats(map(repr, self)))


class _Keyed(Module):
    """What the two dict-like containers share. Their entries keep their order of insertion."""

    __getitem__: Callable[..., Any]

    def __len__(self) -> int:
        return len(self.keys())

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __contains__(self, key: str) -> bool:
        return key in self.keys()

    def update(self, entries: Any) -> None:
        """Add the entries of a mapping or of an iterable of pairs."""
        for key, value in _pairs(entries):
            self[key] = value

    def pop(self, key: str) -> Any:
        """Remove and return the entry `key`."""
        value = self[key]
        del self[key]
        return value

    def clear(self) -> None:
        """Remove all entries."""
        for key in list(self):
            del self[key]


class ModuleDict(_Keyed):
    """A dict whose values are registered as children.

    It keeps the order of insertion, and has no `forward`. A key cannot contain `.`, or be the
    name of a method such as `keys`.

    Args:
        modules: The first entries, as a mapping or as pairs of name and module.

    Example:
        >>> heads = nn.ModuleDict({"label": nn.Linear(4, 10), "box": nn.Linear(4, 2)})
        >>> heads["box"](torch.ones(4)).shape, list(heads)
        (torch.Size([2]), ['label', 'box'])
    """

    def __init__(self, modules: Mapping[str, Module] | Iterable[Any] | None = None) -> None:
        super().__init__()
        if modules is not None:
            self.update(modules)

    def __getitem__(self, key: str) -> Any:
        return self._modules[key]

    def __setitem__(self, key: str, module: Module) -> None:
        self.add_module(key, module)

    def __delitem__(self, key: str) -> None:
        del self._modules[key]

    def keys(self) -> Any:
        """Return the names."""
        return self._modules.keys()

    def values(self) -> Any:
        """Return the modules."""
        return self._modules.values()

    def items(self) -> Any:
        """Return the pairs of name and module."""
        return self._modules.items()


def _as_parameter(value: Any) -> Any:
    is_plain = isinstance(value, Tensor) and not isinstance(value, Parameter)
    return Parameter(value) if is_plain else value


def _describe_entries(entries: Iterable[tuple[Any, Any]], kind: Callable[[Tensor], Any]) -> str:
    def describe(value: Any) -> str:
        if not isinstance(value, Tensor):
            return f"Object of type: {type(value).__name__}"
        size = "x".join(map(str, value.shape))
        return f"Parameter containing: [{kind(value)} of size {size}]"

    return "\n".join(f"  ({key}): {describe(value)}" for key, value in entries)


class ParameterList(Module):
    """A list whose tensors are registered as parameters."""

    def __init__(self, values: Iterable[Any] | None = None) -> None:
        super().__init__()
        self._size = 0
        if values is not None:
            self.extend(values)

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Any]:
        return (getattr(self, str(position)) for position in range(self._size))

    def __getitem__(self, idx: int | slice) -> Any:
        if isinstance(idx, slice):
            return type(self)(list(self)[idx])
        return getattr(self, str(_position(idx, self._size)))

    def __setitem__(self, idx: int, param: Any) -> None:
        setattr(self, str(_position(idx, self._size)), _as_parameter(param))

    def __iadd__(self, parameters: Iterable[Any]) -> Self:
        return self.extend(parameters)

    def append(self, value: Any) -> Self:
        """Add `value` at the end."""
        self._size += 1
        self[-1] = value
        return self

    def extend(self, values: Iterable[Any]) -> Self:
        """Add each of `values` at the end."""
        if isinstance(values, Tensor):
            raise TypeError("ParameterList.extend takes an iterable of tensors; append one tensor")
        for value in list(values):
            self.append(value)
        return self

    def extra_repr(self) -> str:
        return _describe_entries(enumerate(self), lambda tensor: tensor.dtype)


class ParameterDict(_Keyed):
    """A dict whose tensors are registered as parameters. A plain dict is added in sorted order."""

    def __init__(self, parameters: Any = None) -> None:
        super().__init__()
        self._keys: dict[str, None] = {}
        if parameters is not None:
            self.update(parameters)

    def __getitem__(self, key: str) -> Any:
        return getattr(self, key)

    def __setitem__(self, key: str, value: Any) -> None:
        setattr(self, key, _as_parameter(value))
        self._keys[key] = None

    def __delitem__(self, key: str) -> None:
        del self._keys[key]
        delattr(self, key)

    def __reversed__(self) -> Iterator[str]:
        return reversed(self._keys)

    def __or__(self, other: Any) -> ParameterDict:
        return self.copy().__ior__(other)

    def __ior__(self, other: Any) -> Self:
        self.update(other)
        return self

    def update(self, entries: Any) -> None:
        """Add the entries of a mapping or of an iterable of pairs."""
        # Optimizer state is matched to parameters by position, so the order must be PyTorch's.
        if isinstance(entries, Mapping) and not isinstance(entries, OrderedDict):
            entries = [(key, entries[key]) for key in sorted(entries)]
        super().update(entries)

    def keys(self) -> Any:
        """Return the names."""
        return self._keys.keys()

    def values(self) -> list[Any]:
        """Return the parameters."""
        return [self[key] for key in self._keys]

    def items(self) -> list[tuple[str, Any]]:
        """Return the pairs of name and parameter."""
        return [(key, self[key]) for key in self._keys]

    def copy(self) -> ParameterDict:
        """Return a new ParameterDict of the same parameters."""
        return ParameterDict(self.items())

    def get(self, key: str, default: Any = None) -> Any:
        """Return the entry `key`, or `default` if there is none."""
        return self[key] if key in self else default  # noqa: SIM401

    def setdefault(self, key: str, default: Any = None) -> Any:
        """Return the entry `key`, after adding `default` if there is none."""
        if key not in self:
            self[key] = default
        return self[key]

    def popitem(self) -> tuple[str, Any]:
        """Remove and return the newest entry."""
        key, _ = dict(self._keys).popitem()
        return key, self.pop(key)

    def fromkeys(self, keys: Iterable[str], default: Any = None) -> ParameterDict:
        """Return a new ParameterDict with `default` under each of `keys`."""
        return ParameterDict((key, default) for key in keys)

    def extra_repr(self) -> str:
        return _describe_entries(self.items(), lambda tensor: tensor.type())

"""Which types are containers, and how each comes apart. `pytree.py` walks trees of them."""

import collections
import copy
import dataclasses
from collections.abc import Callable, Iterable, Mapping, MutableMapping, MutableSequence, Sequence
from typing import Any, NamedTuple

import jax

# What a container needs, apart from its children, to be rebuilt.
Context = Any
Flatten = Callable[[Any], tuple[Sequence[Any], Context]]
Unflatten = Callable[[list[Any], Context], Any]
# Takes containers and the first one's context, and gives the values of each child in all of them.
Transpose = Callable[[Sequence[Any], Context], Sequence[Sequence[Any]]]


@dataclasses.dataclass(frozen=True)
class SequenceKey:
    """A step to an item of a sequence."""

    idx: int

    def __str__(self) -> str:
        return f"[{self.idx!r}]"

    def get(self, sequence: Any) -> Any:
        """Take the step."""
        return sequence[self.idx]


@dataclasses.dataclass(frozen=True)
class MappingKey:
    """A step to a value of a mapping."""

    key: Any

    def __str__(self) -> str:
        return f"[{self.key!r}]"

    def get(self, mapping: Any) -> Any:
        """Take the step."""
        return mapping[self.key]


@dataclasses.dataclass(frozen=True)
class GetAttrKey:
    """A step to an attribute."""

    name: str

    def __str__(self) -> str:
        return f".{self.name}"

    def get(self, obj: Any) -> Any:
        """Take the step."""
        return getattr(obj, self.name)


class Mismatch(ValueError):
    """Containers that should be alike are not: the one at `entry` differs from the first."""

    path: Any = None  # Where they are in their trees.

    def __init__(self, what: str, first: Any, other: Any, entry: int) -> None:
        super().__init__(f"{what} {first} at entry 0 and {other} at entry {entry}")
        self.what, self.first, self.other, self.entry = what, first, other, entry


class NodeDef(NamedTuple):
    """How one type of container comes apart."""

    type: Any
    flatten_fn: Flatten
    unflatten_fn: Unflatten
    flatten_with_keys_fn: Flatten | None
    transpose_fn: Transpose


@dataclasses.dataclass(slots=True)
class Prototype:
    """The context of a container that is rebuilt from a copy, which keeps its other state."""

    keys: list[Any]
    original: Any = dataclasses.field(compare=False)


# Transposing


def _by_position(rows: Sequence[Any], context: Context = None) -> list[tuple[Any, ...]]:
    try:
        return list(zip(*rows, strict=True))
    except ValueError:
        entry = next(at for at, row in enumerate(rows) if len(row) != len(rows[0]))
        raise Mismatch("length", len(rows[0]), len(rows[entry]), entry) from None


def _by_key(mappings: Sequence[Any], context: Context) -> list[list[Any]]:
    keys = list(mappings[0])
    try:
        return [[mapping[key] for mapping in mappings] for key in keys]
    except KeyError as error:
        entry = next((at for at, each in enumerate(mappings) if set(keys) - set(each)), 0)
        raise Mismatch("keys", keys, list(mappings[entry]), entry) from error


def _by_attribute(objects: Sequence[Any], context: Prototype) -> list[list[Any]]:
    return [[getattr(each, name) for each in objects] for name in context.keys]


def _by_flattening(flatten: Flatten) -> Transpose:
    def transpose(nodes: Sequence[Any], context: Context) -> list[tuple[Any, ...]]:
        rows, contexts = zip(*map(flatten, nodes))
        for entry, other in enumerate(contexts[1:], 1):
            if other is not context and other != context:
                raise Mismatch("static part", context, other, entry)
        return _by_position(rows)

    return transpose


# Sequences, mappings and dataclasses


def _keyed(flatten: Flatten, keys: Callable[[Any], Iterable[Any]]) -> Flatten:
    def flatten_with_keys(node: Any) -> tuple[list[Any], Context]:
        children, context = flatten(node)
        return list(zip(keys(node), children)), context

    return flatten_with_keys


def _sequence(
    kind: Any,
    context: Callable[[Any], Context],
    unflatten: Unflatten,
    keys: Callable[[Any], Iterable[Any]] = lambda node: map(SequenceKey, range(len(node))),
) -> NodeDef:
    def flatten(node: Any) -> tuple[list[Any], Context]:
        return list(node), context(node)

    return NodeDef(kind, flatten, unflatten, _keyed(flatten, keys), _by_position)


def _mapping(kind: Any, context: Callable[[Any], Context], unflatten: Unflatten) -> NodeDef:
    def flatten(node: Any) -> tuple[list[Any], Context]:
        return [node[key] for key in node], context(node)

    with_keys = _keyed(flatten, lambda node: map(MappingKey, node))
    return NodeDef(kind, flatten, unflatten, with_keys, _by_key)


def _refilled(prototype: Prototype, items: Any, is_mutable: bool) -> Any:
    """Return a container like the original, or else `items`, which is a plain list or dict."""
    try:
        if not is_mutable:
            return type(prototype.original)(items)
        rebuilt = copy.copy(prototype.original)
        if getattr(prototype.original, "__dict__", None) is prototype.original:
            rebuilt.__dict__ = rebuilt  # The usual way to make a dict's keys its attributes.
        for key in prototype.keys:
            rebuilt[key] = items[key]
    except TypeError:
        return items
    return rebuilt


def _rebuild_sequence(children: list[Any], prototype: Prototype) -> Any:
    return _refilled(prototype, children, isinstance(prototype.original, MutableSequence))


def _rebuild_mapping(children: list[Any], prototype: Prototype) -> Any:
    items = dict(zip(prototype.keys, children))
    return _refilled(prototype, items, isinstance(prototype.original, MutableMapping))


def _field_names(node: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(node) if hasattr(node, field.name)]


def _flatten_dataclass(node: Any) -> tuple[list[Any], Prototype]:
    names = _field_names(node)
    return [getattr(node, name) for name in names], Prototype(names, node)


def _rebuild_dataclass(children: list[Any], prototype: Prototype) -> Any:
    # Not through __init__: a __post_init__ was written for the original's values.
    rebuilt = copy.copy(prototype.original)
    for name, child in zip(prototype.keys, children):
        object.__setattr__(rebuilt, name, child)
    return rebuilt


LIST = _sequence(list, lambda node: None, lambda children, _: list(children))
DICT = _mapping(dict, list, lambda children, keys: dict(zip(keys, children)))
NAMEDTUPLE = _sequence(
    collections.namedtuple,
    type,
    lambda children, cls: cls(*children),
    lambda node: map(GetAttrKey, node._fields),
)
SEQUENCE = _sequence(Sequence, lambda node: Prototype([*range(len(node))], node), _rebuild_sequence)
MAPPING = _mapping(Mapping, lambda node: Prototype(list(node), node), _rebuild_mapping)
_DATACLASS = NodeDef(
    dataclasses.dataclass,
    _flatten_dataclass,
    _rebuild_dataclass,
    _keyed(_flatten_dataclass, lambda node: map(GetAttrKey, _field_names(node))),
    _by_attribute,
)


# Registered types


def _flatten_jax(node: Any) -> tuple[list[Any], Context]:
    return jax.tree.flatten(node, lambda each: each is not node)


def _jax_keys(node: Any) -> list[Any]:
    children, _ = jax.tree.flatten_with_path(node, lambda each: each is not node)
    return [key for (key,), _ in children]


_JAX_NODE = NodeDef(
    jax.tree_util.PyTreeDef,
    _flatten_jax,
    lambda children, treedef: treedef.unflatten(children),
    _keyed(_flatten_jax, _jax_keys),
    _by_flattening(_flatten_jax),
)

_BUILT_IN = [
    LIST,
    DICT,
    NAMEDTUPLE,
    _sequence(tuple, lambda node: None, lambda children, _: tuple(children)),
    _sequence(collections.deque, lambda node: node.maxlen, collections.deque),
    _mapping(
        collections.OrderedDict,
        list,
        lambda children, keys: collections.OrderedDict(zip(keys, children)),
    ),
    _mapping(
        collections.defaultdict,
        lambda node: [node.default_factory, list(node)],
        lambda children, context: collections.defaultdict(context[0], zip(context[1], children)),
    ),
]
SUPPORTED_NODES: dict[Any, NodeDef] = {node.type: node for node in _BUILT_IN}
BUILT_IN_TYPES = frozenset(SUPPORTED_NODES)


def register(
    cls: type, flatten: Flatten, unflatten: Unflatten, flatten_with_keys: Flatten | None
) -> None:
    """Make a type a container for every walk."""
    if cls in SUPPORTED_NODES:
        raise ValueError(f"{cls} is already registered as pytree node.")

    def listed(node: Any) -> tuple[list[Any], Context]:
        children, context = flatten(node)
        return list(children), context

    transpose = _by_flattening(listed)
    SUPPORTED_NODES[cls] = NodeDef(cls, listed, unflatten, flatten_with_keys, transpose)


# Which types a walk opens. Each of these opens all that the one before it does, and gives None
# for the type of a leaf.

Lookup = Callable[[type], NodeDef | None]


def registered(kind: type) -> NodeDef | None:
    """Open the built-in containers, namedtuples and what `register` was given, as PyTorch does."""
    if node := SUPPORTED_NODES.get(kind):
        return node
    return NAMEDTUPLE if issubclass(kind, tuple) and hasattr(kind, "_fields") else None


def standard(kind: type) -> NodeDef | None:
    """Also open subclasses of tuple, list and dict, and the types registered with JAX."""
    if node := SUPPORTED_NODES.get(kind):
        return node
    if issubclass(kind, (tuple, list, dict)):
        return registered(kind) or (MAPPING if issubclass(kind, dict) else SEQUENCE)
    return _JAX_NODE if kind is not type(None) and jax.tree_util.is_tree_node(kind) else None


def with_records(kind: type) -> NodeDef | None:
    """Also open every mapping and dataclass."""
    if node := standard(kind):
        return node
    if issubclass(kind, Mapping):
        return MAPPING
    return _DATACLASS if dataclasses.is_dataclass(kind) else None

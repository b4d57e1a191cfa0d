"""The one walk over nested samples that collation, conversion and pinning share."""

from __future__ import annotations

import copy
import dataclasses
import functools
from collections.abc import Callable, Mapping, MutableMapping, MutableSequence, Sequence
from typing import Any

import jax

# The fields that lead to a value: a format for each step, and its key.
Path = tuple[tuple[str, Any], ...]
Visitor = Callable[[Sequence[Any], Path], Any]

_ATTRIBUTE, _ITEM, _AS_IS = ".{}", "[{!r}]", "{}"

DESCEND = object()


def describe(path: Path) -> str:
    """Return a field as it would be written in Python, such as `sample.box['corner']`."""
    return "sample" + "".join(step.format(key) for step, key in path)


def walk(nodes: Sequence[Any], visit: Visitor, at_leaf: Visitor, path: Path = ()) -> Any:
    """Merge `nodes`, which are nested alike, into one value that is nested as they are.

    `visit` is offered the values of each field, and returns their replacement or DESCEND. Values
    that it declines and that are not containers go to `at_leaf`.
    """
    merged = visit(nodes, path)
    if merged is not DESCEND:
        return merged
    split = _splitter(type(nodes[0]))
    if split is None:
        return at_leaf(nodes, path)
    step, keys, columns, rebuild = split(nodes, path)
    fields = [
        walk(column, visit, at_leaf, (*path, (step, key))) for key, column in zip(keys, columns)
    ]
    return rebuild(fields)


def keep(nodes: Sequence[Any], path: Path) -> Any:
    """Leave the leaf of a single sample as it is."""
    return nodes[0]


def is_custom_pytree(kind: type) -> bool:
    """Say whether only its registration with JAX tells how to take `kind` apart."""
    return not issubclass(kind, tuple | Mapping | list | None) and jax.tree_util.is_tree_node(kind)


def _splitter(kind: type) -> Callable[[Sequence[Any], Path], Any] | None:
    if issubclass(kind, tuple):
        return _split_namedtuples if hasattr(kind, "_fields") else _split_sequences
    if issubclass(kind, Mapping):
        return _split_mappings
    if is_custom_pytree(kind):
        return _split_pytrees
    if issubclass(kind, Sequence):
        return None if issubclass(kind, str | bytes) else _split_sequences
    return _split_dataclasses if dataclasses.is_dataclass(kind) else None


def _transpose(rows: Sequence[Any], path: Path) -> list[tuple[Any, ...]]:
    try:
        return list(zip(*rows, strict=True))
    except ValueError:
        entry = next(i for i, row in enumerate(rows) if len(row) != len(rows[0]))
        raise RuntimeError(
            f"each element in list of batch should be of equal size, but {describe(path)} has "
            f"length {len(rows[0])} at entry 0 and {len(rows[entry])} at entry {entry}."
        ) from None


def _split_namedtuples(nodes: Sequence[Any], path: Path) -> Any:
    kind = type(nodes[0])
    return _ATTRIBUTE, kind._fields, _transpose(nodes, path), lambda fields: kind(*fields)


def _split_sequences(nodes: Sequence[Any], path: Path) -> Any:
    first = nodes[0]

    def rebuild(fields: list[Any]) -> Any:
        # A plain tuple becomes a list, as in PyTorch.
        if type(first) is list or isinstance(first, tuple):
            return fields
        try:
            if not isinstance(first, MutableSequence):
                return type(first)(fields)
            rebuilt = copy.copy(first)
            for position, field in enumerate(fields):
                rebuilt[position] = field
        except TypeError:
            return fields
        return rebuilt

    return _ITEM, range(len(first)), _transpose(nodes, path), rebuild


def _split_mappings(nodes: Sequence[Any], path: Path) -> Any:
    first = nodes[0]
    keys = list(first)
    try:
        columns = [[node[key] for node in nodes] for key in keys]
    except KeyError as error:
        error.add_note(f"Not every {describe(path)} of the batch has the keys {keys}.")
        raise

    def rebuild(fields: list[Any]) -> Any:
        items = dict(zip(keys, fields))
        if type(first) is dict:
            return items
        try:
            if not isinstance(first, MutableMapping):
                return type(first)(items)
            rebuilt = copy.copy(first)  # Keeps other state, such as a defaultdict's factory.
            for key, field in items.items():
                rebuilt[key] = field
        except TypeError:
            return items
        return rebuilt

    return _ITEM, keys, columns, rebuild


def _split_dataclasses(nodes: Sequence[Any], path: Path) -> Any:
    first = nodes[0]
    names = [field.name for field in dataclasses.fields(first) if hasattr(first, field.name)]

    def rebuild(fields: list[Any]) -> Any:
        # Not through __init__: a __post_init__ was written for one sample, not for a batch.
        rebuilt = copy.copy(first)
        for name, field in zip(names, fields):
            object.__setattr__(rebuilt, name, field)
        return rebuilt

    return _ATTRIBUTE, names, [[getattr(node, name) for node in nodes] for name in names], rebuild


def _split_pytrees(nodes: Sequence[Any], path: Path) -> Any:
    def is_child(parent: Any, value: Any) -> bool:
        return value is not parent

    flattened: list[Any] = [
        jax.tree_util.tree_flatten_with_path(node, functools.partial(is_child, node))
        for node in nodes
    ]
    first_children, layout = flattened[0]
    for entry, (_, other) in enumerate(flattened):
        if other != layout:
            raise RuntimeError(
                f"{describe(path)} is {layout} at entry 0 but {other} at entry {entry}: "
                "the static parts of a pytree must be equal throughout a batch."
            )
    keys = [jax.tree_util.keystr(key) for key, _ in first_children]
    rows = [[child for _, child in children] for children, _ in flattened]
    return _AS_IS, keys, _transpose(rows, path), layout.unflatten

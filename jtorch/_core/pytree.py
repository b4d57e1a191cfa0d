"""Nested containers. Unlike JAX's pytrees, dicts keep their order and None is a leaf."""

import copy
from collections.abc import Callable, Iterable
from typing import Any

import jax

_SEQUENCES = (tuple, list)


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    """Return a tree with each leaf replaced by `function(leaf)`."""
    kind = tree.__class__
    if tree is None:
        return function(tree)
    if isinstance(tree, _SEQUENCES):
        return getattr(kind, "_make", kind)([map_leaves(function, item) for item in tree])
    if isinstance(tree, dict):
        mapped = {} if kind is dict else copy.copy(tree)
        for key, item in tree.items():
            mapped[key] = map_leaves(function, item)
        return mapped
    if jax.tree_util.is_tree_node(kind):
        return jax.tree.map(function, tree)
    return function(tree)


def leaves_of(tree: Any) -> list[Any]:
    """Return the leaves of a tree in order."""
    leaves: list[Any] = []
    map_leaves(lambda leaf: leaves.append(leaf) or leaf, tree)  # type: ignore[func-returns-value]
    return leaves


def rebuilt(tree: Any, leaves: Iterable[Any]) -> Any:
    """Return a tree that is nested as `tree` is, with other leaves."""
    remaining = iter(leaves)
    return map_leaves(lambda _: next(remaining), tree)


def aligned(given: Any, tree: Any, broadcast: bool) -> list[Any] | None:
    """Return the item of `given` for each leaf of `tree`, or None if they are nested differently.

    With `broadcast`, one item may stand for a whole subtree.
    """
    if broadcast and (given is None or given.__class__ is int):
        return [given] * len(leaves_of(tree))
    if isinstance(given, dict):
        if not isinstance(tree, dict) or given.keys() != tree.keys():
            return None
        pairs = [(given[key], item) for key, item in tree.items()]
    elif isinstance(given, _SEQUENCES):
        if not isinstance(tree, _SEQUENCES) or len(given) != len(tree):
            return None
        pairs = list(zip(given, tree))
    else:
        ours, count = leaves_of(given), len(leaves_of(tree))
        if broadcast and len(ours) == 1:
            return ours * count
        return ours if len(ours) == count and not isinstance(tree, tuple | list | dict) else None
    found: list[Any] = []
    for pair in pairs:
        if (part := aligned(*pair, broadcast)) is None:
            return None
        found += part
    return found

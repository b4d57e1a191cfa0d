"""Walks over nested containers. Unlike in JAX's pytrees, dicts keep their order and None is a leaf.

`opens` says which types a walk takes for containers: see the end of `containers.py`.
"""

import dataclasses
import functools
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from jtorch._core.containers import (
    BUILT_IN_TYPES,
    SUPPORTED_NODES,
    Context,
    Lookup,
    Mismatch,
    NodeDef,
    Prototype,
    SequenceKey,
    registered,
    standard,
    with_records,
)

IsLeaf = Callable[[Any], bool] | None
_Leaf = TypeVar("_Leaf")


def leaves_of(tree: Any, opens: Lookup = standard) -> list[Any]:
    """Return the leaves of a tree in order."""
    node = opens(type(tree))
    if node is None:
        return [tree]
    return [leaf for child in node.flatten_fn(tree)[0] for leaf in leaves_of(child, opens)]


def instances_in(tree: Any, kind: type[_Leaf]) -> list[_Leaf]:
    """Return the leaves of one type, from mappings and dataclasses of any class too."""
    return [leaf for leaf in leaves_of(tree, with_records) if isinstance(leaf, kind)]


def map_leaves(function: Callable[[Any], Any], tree: Any, opens: Lookup = standard) -> Any:
    """Return a tree with each leaf replaced by `function(leaf)`.

    A container of someone else's class is rebuilt only if one of its children changes.
    """
    node = opens(type(tree))
    if node is None:
        return function(tree)
    children, context = node.flatten_fn(tree)
    mapped = [map_leaves(function, child, opens) for child in children]
    if type(tree) not in BUILT_IN_TYPES and all(map(operator.is_, mapped, children)):
        return tree
    return node.unflatten_fn(mapped, context)


def rebuilt(tree: Any, leaves: Iterable[Any]) -> Any:
    """Return a tree that is nested as `tree` is, with other leaves."""
    remaining = iter(leaves)
    return map_leaves(lambda _: next(remaining), tree)


def aligned(given: Any, tree: Any, broadcast: bool) -> list[Any] | None:
    """Return the item of `given` for each leaf of `tree`, or None if they are nested differently.

    With `broadcast`, one item may stand for a whole subtree. A list may stand for a tuple.
    """
    outer, node = standard(type(given)), standard(type(tree))
    if outer is None:
        return [given] * len(leaves_of(tree)) if broadcast or node is None else None
    if node is None or node.transpose_fn is not outer.transpose_fn:
        return None
    try:
        pairs = node.transpose_fn((tree, given), node.flatten_fn(tree)[1])
    except Mismatch:
        return None
    parts = [aligned(item, child, broadcast) for child, item in pairs]
    if None in parts or len(parts) != len(outer.flatten_fn(given)[0]):
        return None
    return [item for part in parts for item in part or ()]


# Several trees at once


class Path(NamedTuple):
    """The place of a child in its container. The path of a whole tree is None."""

    parent: "Path | None"
    node: NodeDef
    container: Any
    position: int

    def key(self) -> Any:
        """Return the last step. It is found only now, since few walks need it."""
        if self.node.flatten_with_keys_fn is None:
            return SequenceKey(self.position)
        return self.node.flatten_with_keys_fn(self.container)[0][self.position][0]

    def __str__(self) -> str:
        return f"{self.parent or ''}{self.key()}"


# Takes the values that all the trees have at one place.
Visitor = Callable[[Sequence[Any], Path | None], Any]
DESCEND: Any = object()


def merge(
    trees: Sequence[Any],
    at_leaf: Visitor,
    visit: Visitor | None = None,
    opens: Lookup = standard,
    path: Path | None = None,
) -> Any:
    """Merge trees that are nested alike into a new one that is nested as they are.

    `visit` is offered every place first, and returns the merged value or DESCEND. The leaves that
    it declines go to `at_leaf`. Trees that differ raise Mismatch.
    """
    if visit is not None and (merged := visit(trees, path)) is not DESCEND:
        return merged
    first = trees[0]
    node = opens(type(first))
    if node is None:
        return at_leaf(trees, path)
    context = node.flatten_fn(first)[1]
    try:
        columns = node.transpose_fn(trees, context)
    except Mismatch as mismatch:
        mismatch.path = path
        raise
    children = [
        merge(column, at_leaf, visit, opens, tuple.__new__(Path, (path, node, first, position)))
        for position, column in enumerate(columns)
    ]
    return node.unflatten_fn(children, context)


# A tree without its leaves


@dataclasses.dataclass
class TreeSpec:
    """The structure of a tree."""

    type: Any = None
    context: Context = None
    children_specs: list["TreeSpec"] = dataclasses.field(default_factory=list)

    @functools.cached_property
    def num_leaves(self) -> int:
        """The number of leaves."""
        return 1 if self.is_leaf() else sum(child.num_leaves for child in self.children_specs)

    @property
    def num_children(self) -> int:
        """The number of items in the outermost container."""
        return len(self.children_specs)

    def is_leaf(self) -> bool:
        """Return whether the tree is one leaf."""
        return self.type is None

    def unflatten(self, leaves: Iterable[Any]) -> Any:
        """Return the tree with these leaves."""
        leaves = list(leaves)
        if len(leaves) != self.num_leaves:
            raise ValueError(
                f"`leaves` has length {len(leaves)}, but the tree has {self.num_leaves}"
            )
        return self._fill(iter(leaves))

    def _fill(self, leaves: Iterator[Any]) -> Any:
        node = self.type and (SUPPORTED_NODES.get(self.type) or with_records(self.type))
        if node is None:
            return next(leaves)
        return node.unflatten_fn([each._fill(leaves) for each in self.children_specs], self.context)

    def flatten_up_to(self, tree: Any) -> list[Any]:
        """Return the parts of `tree` that stand where this structure has leaves."""
        if self.is_leaf():
            return [tree]
        node = registered(type(tree))
        if node is None or node.type is not self.type:
            raise ValueError(f"Node type mismatch; expected {self.type}, but got {type(tree)}.")
        children, context = node.flatten_fn(tree)
        if node.type is dict and set(context) == set(self.context):
            children, context = [tree[key] for key in self.context], self.context
        if len(children) != self.num_children or context != self.context:
            raise ValueError(
                f"Node mismatch; expected {self.num_children} children and the context "
                f"{self.context!r}, but got {len(children)} and {context!r}."
            )
        pairs = zip(self.children_specs, children)
        return [part for spec, child in pairs for part in spec.flatten_up_to(child)]


def flatten(
    tree: Any, is_leaf: IsLeaf = None, opens: Lookup = standard
) -> tuple[list[Any], TreeSpec]:
    """Return a tree's leaves, and its structure, which keeps none of them alive."""
    leaves: list[Any] = []
    return leaves, _take_apart(tree, is_leaf, opens, leaves)


def _take_apart(tree: Any, is_leaf: IsLeaf, opens: Lookup, leaves: list[Any]) -> TreeSpec:
    node = None if is_leaf is not None and is_leaf(tree) else opens(type(tree))
    if node is None:
        leaves.append(tree)
        return TreeSpec()
    children, context = node.flatten_fn(tree)
    if isinstance(context, Prototype):
        context.original = node.unflatten_fn([0] * len(children), context)
    kind = node.type if node.type in SUPPORTED_NODES else type(tree)
    return TreeSpec(kind, context, [_take_apart(each, is_leaf, opens, leaves) for each in children])

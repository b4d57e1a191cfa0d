"""Nested containers, taken apart into their leaves and put together again.

Unlike in JAX's pytrees, None is a leaf and dictionaries keep their order.
"""

import collections
import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

Context = Any
PyTree = Any
Function = Callable[..., Any]
IsLeaf = Callable[[Any], bool] | None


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


class NodeDef(NamedTuple):
    """How one type of container comes apart."""

    type: Any
    flatten_fn: Function
    unflatten_fn: Function
    flatten_with_keys_fn: Function | None


SUPPORTED_NODES: dict[Any, NodeDef] = {}


def register_pytree_node(
    cls: Any,
    flatten_fn: Function,
    unflatten_fn: Function,
    *,
    serialized_type_name: str | None = None,
    to_dumpable_context: Function | None = None,
    from_dumpable_context: Function | None = None,
    flatten_with_keys_fn: Function | None = None,
) -> None:
    """Make `cls` a container. `flatten_fn` gives the children and context for `unflatten_fn`.

    Structures are never written out as text, so the three arguments for that are not needed.
    """
    if cls in SUPPORTED_NODES:
        raise ValueError(f"{cls} is already registered as pytree node.")
    SUPPORTED_NODES[cls] = NodeDef(cls, flatten_fn, unflatten_fn, flatten_with_keys_fn)


def _dict_flatten(mapping: Any) -> tuple[list[Any], Context]:
    return list(mapping.values()), list(mapping)


def _dict_flatten_with_keys(mapping: Any) -> tuple[list[Any], Context]:
    return [(MappingKey(key), value) for key, value in mapping.items()], list(mapping)


def _dict_unflatten(values: Iterable[Any], context: Context) -> dict[Any, Any]:
    return dict(zip(context, values))


def _register(cls: Any, keys: Function, context: Function, rebuild: Function) -> None:
    def with_keys(node: Any) -> tuple[list[Any], Context]:
        return list(zip(keys(node), flatten(node)[0])), context(node)

    def flatten(node: Any) -> tuple[list[Any], Context]:
        return list(node.values() if isinstance(node, dict) else node), context(node)

    register_pytree_node(cls, flatten, rebuild, flatten_with_keys_fn=with_keys)


def _positions(node: Any) -> Iterable[SequenceKey]:
    return map(SequenceKey, range(len(node)))


_keys = functools.partial(map, MappingKey)
_register(tuple, _positions, lambda node: None, lambda items, _: tuple(items))
_register(list, _positions, lambda node: None, lambda items, _: list(items))
_register(collections.deque, _positions, lambda node: node.maxlen, collections.deque)
_register(dict, _keys, list, _dict_unflatten)
_register(
    collections.OrderedDict,
    _keys,
    list,
    lambda items, keys: collections.OrderedDict(zip(keys, items)),
)
_register(
    collections.defaultdict,
    _keys,
    lambda node: [node.default_factory, list(node)],
    lambda items, context: collections.defaultdict(context[0], zip(context[1], items)),
)
_register(
    collections.namedtuple,
    lambda node: map(GetAttrKey, node._fields),
    type,
    lambda items, cls: cls._make(items),
)


def _get_node_type(tree: Any) -> Any:
    is_named = isinstance(tree, tuple) and hasattr(tree, "_fields")
    return collections.namedtuple if is_named and type(tree) not in SUPPORTED_NODES else type(tree)


def _node_of(tree: Any, is_leaf: IsLeaf) -> NodeDef | None:
    if is_leaf is not None and is_leaf(tree):
        return None
    return SUPPORTED_NODES.get(_get_node_type(tree))


@dataclasses.dataclass
class TreeSpec:
    """A tree without its leaves."""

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

    def unflatten(self, leaves: Iterable[Any]) -> PyTree:
        """Return the tree with these leaves."""
        leaves = list(leaves)
        if len(leaves) != self.num_leaves:
            raise ValueError(
                f"`leaves` has length {len(leaves)}, but the tree has {self.num_leaves}"
            )
        return self._fill(iter(leaves))

    def _fill(self, leaves: Iterator[Any]) -> PyTree:
        if self.is_leaf():
            return next(leaves)
        children = [child._fill(leaves) for child in self.children_specs]
        return SUPPORTED_NODES[self.type].unflatten_fn(children, self.context)

    def flatten_up_to(self, tree: PyTree) -> list[Any]:
        """Return the parts of `tree` that stand where this structure has leaves."""
        if self.is_leaf():
            return [tree]
        node = _node_of(tree, None)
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


def LeafSpec() -> TreeSpec:
    """Return the structure of a lone leaf."""
    return TreeSpec()


def _take_apart(tree: PyTree, is_leaf: IsLeaf, leaves: list[Any]) -> TreeSpec:
    node = _node_of(tree, is_leaf)
    if node is None:
        leaves.append(tree)
        return LeafSpec()
    children, context = node.flatten_fn(tree)
    return TreeSpec(node.type, context, [_take_apart(each, is_leaf, leaves) for each in children])


def tree_flatten(tree: PyTree, is_leaf: IsLeaf = None) -> tuple[list[Any], TreeSpec]:
    """Return a tree's leaves and its structure."""
    leaves: list[Any] = []
    return leaves, _take_apart(tree, is_leaf, leaves)


def tree_unflatten(leaves: Iterable[Any], treespec: TreeSpec) -> PyTree:
    """Undo `tree_flatten`."""
    return treespec.unflatten(leaves)


def tree_leaves(tree: PyTree, is_leaf: IsLeaf = None) -> list[Any]:
    """Return a tree's leaves."""
    return tree_flatten(tree, is_leaf)[0]


def tree_structure(tree: PyTree, is_leaf: IsLeaf = None) -> TreeSpec:
    """Return a tree's structure."""
    return tree_flatten(tree, is_leaf)[1]


def tree_map(func: Function, tree: PyTree, *rests: PyTree, is_leaf: IsLeaf = None) -> PyTree:
    """Return the tree of `func` applied to each leaf, and to the matching parts of `rests`."""
    leaves, spec = tree_flatten(tree, is_leaf)
    return spec.unflatten([func(*each) for each in zip(leaves, *map(spec.flatten_up_to, rests))])


def tree_map_(func: Function, tree: PyTree, *rests: PyTree, is_leaf: IsLeaf = None) -> PyTree:
    """Call `func` as `tree_map` does, and return the tree itself."""
    tree_map(func, tree, *rests, is_leaf=is_leaf)
    return tree


def tree_map_only(kinds: Any, /, func: Function, tree: PyTree, is_leaf: IsLeaf = None) -> PyTree:
    """Like `tree_map`, for only the leaves of some types, or those that pass a test."""
    is_test = callable(kinds) and not isinstance(kinds, type)
    chosen = kinds if is_test else lambda leaf: isinstance(leaf, kinds)
    return tree_map(lambda leaf: func(leaf) if chosen(leaf) else leaf, tree, is_leaf=is_leaf)


def tree_all(pred: Function, tree: PyTree, is_leaf: IsLeaf = None) -> bool:
    """Return whether every leaf passes a test."""
    return all(map(pred, tree_leaves(tree, is_leaf)))


def tree_any(pred: Function, tree: PyTree, is_leaf: IsLeaf = None) -> bool:
    """Return whether some leaf passes a test."""
    return any(map(pred, tree_leaves(tree, is_leaf)))


def tree_leaves_with_path(tree: PyTree, is_leaf: IsLeaf = None) -> list[tuple[Any, Any]]:
    """Return each leaf after the steps that lead to it."""
    node = _node_of(tree, is_leaf)
    if node is None:
        return [((), tree)]
    if node.flatten_with_keys_fn is None:
        raise ValueError(f"{node.type} was registered without a flatten_with_keys_fn")
    return [
        ((key, *path), leaf)
        for key, child in node.flatten_with_keys_fn(tree)[0]
        for path, leaf in tree_leaves_with_path(child, is_leaf)
    ]


def tree_flatten_with_path(tree: PyTree, is_leaf: IsLeaf = None) -> tuple[list[Any], TreeSpec]:
    """Like `tree_flatten`, with each leaf after its path."""
    return tree_leaves_with_path(tree, is_leaf), tree_structure(tree, is_leaf)


def keystr(kp: Iterable[Any]) -> str:
    """Return a path as Python would write it."""
    return "".join(map(str, kp))

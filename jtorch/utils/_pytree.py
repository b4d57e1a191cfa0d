"""Nested containers, taken apart into their leaves and put together again.

Unlike in JAX's pytrees, None is a leaf and dictionaries keep their order.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from jtorch._core import containers, pytree
from jtorch._core.containers import SUPPORTED_NODES as SUPPORTED_NODES
from jtorch._core.containers import Context as Context
from jtorch._core.containers import GetAttrKey as GetAttrKey
from jtorch._core.containers import MappingKey as MappingKey
from jtorch._core.containers import NodeDef as NodeDef
from jtorch._core.containers import SequenceKey as SequenceKey
from jtorch._core.naming import publish
from jtorch._core.pytree import IsLeaf
from jtorch._core.pytree import TreeSpec as TreeSpec

PyTree = Any
Function = Callable[..., Any]

_dict_flatten = containers.DICT.flatten_fn
_dict_flatten_with_keys = containers.DICT.flatten_with_keys_fn
_dict_unflatten = containers.DICT.unflatten_fn
_list_flatten, _list_unflatten, _list_flatten_with_keys = SUPPORTED_NODES[list][1:4]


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
    containers.register(cls, flatten_fn, unflatten_fn, flatten_with_keys_fn)


def _get_node_type(tree: Any) -> Any:
    node = containers.registered(type(tree))
    return type(tree) if node is None else node.type


def is_structseq_instance(obj: Any) -> bool:
    """Return whether an object is a tuple with named fields, as `max(dim)` and `os.stat` give."""
    kind = type(obj)
    is_result = kind.__module__ == "jtorch.return_types"
    return isinstance(obj, tuple) and (is_result or hasattr(kind, "n_sequence_fields"))


def tree_is_leaf(tree: PyTree, is_leaf: IsLeaf = None) -> bool:
    """Return whether a tree is a lone leaf."""
    return bool(is_leaf and is_leaf(tree)) or containers.registered(type(tree)) is None


def LeafSpec() -> TreeSpec:
    """Return the structure of a lone leaf."""
    return TreeSpec()


def tree_flatten(tree: PyTree, is_leaf: IsLeaf = None) -> tuple[list[Any], TreeSpec]:
    """Return a tree's leaves and its structure."""
    return pytree.flatten(tree, is_leaf, containers.registered)


def tree_unflatten(leaves: Iterable[Any], treespec: TreeSpec) -> PyTree:
    """Undo `tree_flatten`."""
    return treespec.unflatten(leaves)


def tree_leaves(tree: PyTree, is_leaf: IsLeaf = None) -> list[Any]:
    """Return a tree's leaves."""
    return tree_flatten(tree, is_leaf)[0]


def tree_iter(tree: PyTree, is_leaf: IsLeaf = None) -> Iterator[Any]:
    """Iterate over a tree's leaves."""
    return iter(tree_leaves(tree, is_leaf))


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
    node = None if is_leaf is not None and is_leaf(tree) else containers.registered(type(tree))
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


def tree_map_with_path(
    func: Function, tree: PyTree, *rests: PyTree, is_leaf: IsLeaf = None
) -> PyTree:
    """Like `tree_map`, with each leaf's path as the first argument of `func`."""
    paths = (path for path, _ in tree_leaves_with_path(tree, is_leaf))
    return tree_map(lambda *leaves: func(next(paths), *leaves), tree, *rests, is_leaf=is_leaf)


def keystr(kp: Iterable[Any]) -> str:
    """Return a path as Python would write it."""
    return "".join(map(str, kp))


publish(__name__)

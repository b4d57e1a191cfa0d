"""Finds the places where a graph does what a function does, and puts another function there."""

from collections.abc import Callable
from typing import Any, NamedTuple

from jtorch.fx._symbolic_trace import symbolic_trace
from jtorch.fx.graph import Graph
from jtorch.fx.graph_module import GraphModule, _copy_attr
from jtorch.fx.node import Node, map_arg


class Match(NamedTuple):
    """The pattern's result, and what each of its nodes stood for."""

    anchor: Node
    nodes_map: dict[Node, Any]


def replace_pattern(
    gm: GraphModule, pattern: Callable[..., Any], replacement: Callable[..., Any]
) -> list[Match]:
    """Replace each occurrence of `pattern`, which has one result, and return the matches.

    Both functions take the same arguments. An occurrence is skipped if it overlaps an earlier
    one, or if something outside it uses one of its intermediate values.
    """
    wanted, new = (
        f if isinstance(f, GraphModule) else symbolic_trace(f) for f in (pattern, replacement)
    )
    (anchor,) = wanted.graph.output_node().args
    if not isinstance(anchor, Node) or anchor.op == "placeholder":
        raise NotImplementedError("replace_pattern needs a pattern that computes one result")
    inputs = [each.graph.find_nodes(op="placeholder") for each in (wanted, new)]
    if len(inputs[0]) != len(inputs[1]):
        raise ValueError("The pattern and its replacement must take the same arguments")
    matches = _matches(gm.graph, anchor)
    results: dict[Node, Node] = {}
    for match in matches:
        old = match.nodes_map[anchor]
        values = [match.nodes_map.get(each) for each in inputs[0]]
        given = {
            name: map_arg(x, lambda n: results.get(n, n)) for name, x in zip(inputs[1], values)
        }
        with gm.graph.inserting_before(old):
            results[old] = gm.graph.graph_copy(new.graph, given)
        old.replace_all_uses_with(results[old])
        for each in reversed(wanted.graph.nodes):
            if each in match.nodes_map and each.op != "placeholder":
                gm.graph.erase_node(match.nodes_map[each])
    for node in new.graph.nodes if matches else ():
        if node.op in ("get_attr", "call_module"):
            _copy_attr(new, gm, node.target)
    gm.recompile()
    return matches


def _matches(graph: Graph, anchor: Node) -> list[Match]:
    matches: list[Match] = []
    taken: set[Node] = set()
    for node in graph.nodes:
        bound: dict[Node, Any] = {}
        if _unify(anchor, node, bound):
            inside = {found for each, found in bound.items() if each.op != "placeholder"}
            is_closed = all(inside.issuperset(each.users) for each in inside - {node})
            if is_closed and not inside & taken:
                matches.append(Match(anchor, bound))
                taken |= inside
    return matches


def _unify(pattern: Any, value: Any, bound: dict[Node, Any]) -> bool:
    """Return whether an argument has the form of a pattern's, noting what its nodes stand for."""
    if isinstance(pattern, Node):
        if pattern in bound or pattern.op == "placeholder":
            return bound.setdefault(pattern, value) == value
        if not isinstance(value, Node) or (pattern.op, pattern.target) != (value.op, value.target):
            return False
        bound[pattern] = value
        return _unify((pattern.args, pattern.kwargs), (value.args, value.kwargs), bound)
    if type(pattern) is not type(value):
        return False
    if isinstance(pattern, slice):
        return _unify(pattern.__reduce__()[1], value.__reduce__()[1], bound)
    if isinstance(pattern, dict):
        return pattern.keys() == value.keys() and all(
            _unify(each, value[key], bound) for key, each in pattern.items()
        )
    if isinstance(pattern, tuple | list):
        return len(pattern) == len(value) and all(_unify(*x, bound) for x in zip(pattern, value))
    return pattern == value

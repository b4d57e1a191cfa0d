"""A function as a list of nodes, each of which uses only those before it."""

from __future__ import annotations

import contextlib
import copy
import inspect
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from jtorch.fx._codegen import PythonCode, generate
from jtorch.fx._identifiers import Namespace, name_for
from jtorch.fx.node import OPS, Argument, Node, Target, map_arg

if TYPE_CHECKING:
    from jtorch.nn import Module

__all__ = ["Graph", "Node", "PythonCode", "map_arg"]

_Args = tuple[Argument, ...] | None
_Kwargs = dict[str, Argument] | None


class NodeList:
    """A graph's nodes in order. The graph may be edited during a loop over them."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def _walk(self, link: str) -> Iterator[Node]:
        node = root = self._graph._root
        while (node := getattr(node, link)) is not root:
            if not node._erased:
                yield node

    def __iter__(self) -> Iterator[Node]:
        return self._walk("_next")

    def __reversed__(self) -> Iterator[Node]:
        return self._walk("_prev")

    def __len__(self) -> int:
        return self._graph._count


class Graph:
    """The calls that a function makes. A tracer builds one, and a GraphModule runs it.

    Example:
        >>> graph = torch.fx.Graph()
        >>> x = graph.placeholder("x")
        >>> _ = graph.output(graph.call_function(torch.add, (x, 1)))
        >>> torch.fx.GraphModule({}, graph)(torch.zeros(2))
        tensor([1., 1.])
    """

    def __init__(self, owning_module: Module | None = None, tracer_cls: type | None = None) -> None:
        self.owning_module, self._tracer_cls = owning_module, tracer_cls
        self._root = Node(self, "", "root", "", (), {})
        self._insert: Callable[[Node], None] = self._root.prepend
        self._count = 0
        self._graph_namespace = Namespace()

    @property
    def nodes(self) -> NodeList:
        """The nodes, in the order in which they run."""
        return NodeList(self)

    def find_nodes(self, *, op: str, target: Target | None = None, sort: bool = True) -> list[Node]:
        """Return the nodes of one kind in order, and of one target if it is given."""
        return [n for n in self.nodes if n.op == op and (target is None or n.target == target)]

    def output_node(self) -> Node:
        """Return the node that gives the result."""
        if not (found := self.find_nodes(op="output")):
            raise RuntimeError("The graph has no output node")
        return found[-1]

    # Adding nodes

    def create_node(
        self,
        op: str,
        target: Target,
        args: _Args = None,
        kwargs: _Kwargs = None,
        name: str | None = None,
        type_expr: Any = None,
    ) -> Node:
        """Add a node at the insertion point, which is at first the end."""
        if not (isinstance(args, tuple | None) and isinstance(kwargs, dict | None)):
            raise AssertionError(f"args must be a tuple and kwargs a dict, not {args}, {kwargs}")
        node = Node(self, name or "", op, target, args or (), kwargs or {}, type_expr)
        node.name = self._graph_namespace.create_name(name_for(target) if name is None else name)
        self._insert(node)
        self._count += 1
        return node

    def placeholder(
        self, name: str, type_expr: Any = None, default_value: Any = inspect.Signature.empty
    ) -> Node:
        """Add an argument of the function."""
        default = () if default_value is inspect.Signature.empty else (default_value,)
        return self.create_node("placeholder", name, default, type_expr=type_expr)

    def get_attr(self, qualified_name: str, type_expr: Any = None) -> Node:
        """Add a read of the module's attribute at a dotted path."""
        return self.create_node("get_attr", qualified_name, type_expr=type_expr)

    def call_module(
        self, module_name: str, args: _Args = None, kwargs: _Kwargs = None, type_expr: Any = None
    ) -> Node:
        """Add a call of the submodule at a dotted path."""
        return self.create_node("call_module", module_name, args, kwargs, type_expr=type_expr)

    def call_method(
        self, method_name: str, args: _Args = None, kwargs: _Kwargs = None, type_expr: Any = None
    ) -> Node:
        """Add a call of a method of the first argument."""
        return self.create_node("call_method", method_name, args, kwargs, type_expr=type_expr)

    def call_function(
        self,
        the_function: Callable[..., Any],
        args: _Args = None,
        kwargs: _Kwargs = None,
        type_expr: Any = None,
        name: str | None = None,
    ) -> Node:
        """Add a call of a function."""
        return self.create_node("call_function", the_function, args, kwargs, name, type_expr)

    def output(self, result: Argument, type_expr: Any = None) -> Node:
        """Add the return of a node, or of a container of them."""
        return self.create_node("output", "output", (result,), type_expr=type_expr)

    def node_copy(
        self, node: Node, arg_transform: Callable[[Node], Argument] = lambda x: x
    ) -> Node:
        """Add a copy of a node, with each node among its arguments passed to `arg_transform`."""
        args, kwargs = map_arg((node.args, node.kwargs), arg_transform)
        made = self.create_node(node.op, node.target, args, kwargs, node.name, node.type)
        made.meta = copy.copy(node.meta)
        return made

    def graph_copy(
        self, g: Graph, val_map: dict[Node, Any], return_output_node: bool = False
    ) -> Argument:
        """Copy in the nodes of `g` that `val_map` lacks, note them there, and return the result."""
        for node in g.nodes:
            if node.op == "output":
                result = map_arg(node.args[0], val_map.__getitem__)
                return (result, node) if return_output_node else result
            if node not in val_map:
                val_map[node] = self.node_copy(node, val_map.__getitem__)
        return None

    def inserting_before(self, n: Node | None = None) -> contextlib.ExitStack:
        """Add nodes before `n` or at the start: from now on, or within a `with` block."""
        return self._inserting(self._root.append if n is None else n.prepend, n)

    def inserting_after(self, n: Node | None = None) -> contextlib.ExitStack:
        """Add nodes right after `n` or at the end: from now on, or within a `with` block."""
        return self._inserting(self._root.prepend if n is None else n.append, n)

    def _inserting(self, insert: Callable[[Node], None], near: Node | None) -> contextlib.ExitStack:
        if near is not None and near.graph is not self:
            raise AssertionError(f"The node {near} is not in this graph")
        restore = contextlib.ExitStack()
        restore.callback(setattr, self, "_insert", self._insert)
        self._insert = insert
        return restore

    # Removing and checking

    def erase_node(self, to_erase: Node) -> None:
        """Remove a node that nothing uses."""
        if to_erase.users:
            raise RuntimeError(
                f"Tried to erase Node {to_erase} but it still had {len(to_erase.users)} users in "
                f"the graph: {list(to_erase.users)}"
            )
        if to_erase.graph is not self:
            raise RuntimeError(f"Attempting to remove {to_erase} from wrong graph!")
        if not to_erase._erased:
            to_erase._unlink()
            to_erase._set_arguments(*map_arg((to_erase.args, to_erase.kwargs), lambda _: None))
            to_erase._erased = True
            self._count -= 1

    def eliminate_dead_code(self, is_impure_node: Callable[[Node], bool] | None = None) -> bool:
        """Remove the pure nodes whose values are unused, and return whether there were any.

        An in-place call counts as pure, so it is removed unless something uses what it returns.
        """
        self.lint()
        before = self._count
        for node in reversed(self.nodes):
            if not (node.users or (is_impure_node or Node.is_impure)(node)):
                self.erase_node(node)
        return self._count < before

    def lint(self) -> None:
        """Raise RuntimeError if nodes are out of order, share a name or lack their target."""
        seen: dict[str, Node] = {}
        for node in self.nodes:
            if node.op not in OPS:
                raise RuntimeError(f"Node {node} had unknown opcode {node.op}!")
            for each in node.all_input_nodes:
                if seen.get(each.name) is not each:
                    fault = "was used before it has been defined"
                    fault = fault if each.graph is self else "does not belong to this Graph"
                    raise RuntimeError(f"Argument '{each}' of Node '{node}' {fault}")
            if seen.setdefault(node.name, node) is not node:
                raise RuntimeError(f"Node redefined name {node.name}!")
            if node.op in ("get_attr", "call_module") and self.owning_module is not None:
                try:
                    fetch_attribute(self.owning_module, node.target)
                except AttributeError as error:
                    message = f"Node {node} references nonexistent attribute {node.target}"
                    raise RuntimeError(message) from error

    # Showing and copying

    def python_code(self, root_module: str) -> PythonCode:
        """Return the source of `forward`, in which `root_module` names the module."""
        return generate(list(self.nodes), root_module)

    def __str__(self) -> str:
        return "\n    ".join(["graph():", *(node.format_node() for node in self.nodes)])

    def print_tabular(self) -> None:
        """Print a row for each node."""
        rows = [("opcode", "name", "target", "args", "kwargs")]
        rows += [(n.op, n.name, str(n.target), str(n.args), str(n.kwargs)) for n in self.nodes]
        widths = [max(map(len, column)) for column in zip(*rows)]
        for row in (rows[0], ["-" * width for width in widths], *rows[1:]):
            print("  ".join(map(str.ljust, row, widths)).rstrip())

    def __deepcopy__(self, memo: dict[int, Any]) -> Graph:
        twin = Graph(tracer_cls=self._tracer_cls)
        for node in self.nodes:
            memo[id(node)] = twin.node_copy(node, lambda each: memo[id(each)])
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return {"nodes": list(self.nodes)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Graph.__init__(self)
        for node in state["nodes"]:
            node.graph = self
            self._insert(node)
            self._graph_namespace.used.add(node.name)
            self._count += 1


def fetch_attribute(root: Any, path: str) -> Any:
    """Return the attribute at a dotted path."""
    for name in path.split("."):
        root = getattr(root, name)
    return root

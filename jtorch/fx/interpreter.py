"""Runs a graph node by node: on values, or on proxies to make another graph."""

import itertools
from typing import Any

from jtorch.fx._codegen import last_uses
from jtorch.fx._symbolic_trace import Tracer
from jtorch.fx.graph import Graph, fetch_attribute
from jtorch.fx.graph_module import GraphModule
from jtorch.fx.node import Argument, Node, map_arg
from jtorch.nn import Module

_Args = tuple[Any, ...]
_Kwargs = dict[str, Any]


class Interpreter:
    """Runs a graph. Override `run_node`, or the method that is named after a node's `op`.

    Args:
        module: holds the graph's modules and tensors.
        garbage_collect_values: drop each value from `env` after its last use.
        graph: the graph to run, if not the module's own.
    """

    def __init__(
        self, module: Module, garbage_collect_values: bool = True, graph: Graph | None = None
    ) -> None:
        self.module, self.garbage_collect_values = module, garbage_collect_values
        self.submodules = dict(module.named_modules())
        self.graph: Graph = module.graph if graph is None else graph
        self.env: dict[Node, Any] = {}

    def run(self, *args: Any, initial_env: dict[Node, Any] | None = None) -> Any:
        """Return the graph's result. The nodes in `initial_env` take their values from it."""
        self.env = {} if initial_env is None else initial_env
        self.args_iter = iter(args)
        finished = last_uses(self.graph.nodes) if self.garbage_collect_values else {}
        for node in self.graph.nodes:
            if node not in self.env:
                try:
                    self.env[node] = self.run_node(node)
                except Exception as error:
                    error.add_note(f"While executing {node.format_node()}")
                    raise
            for each in finished.get(node, ()):
                del self.env[each]
            if node.op == "output":
                return self.env[node]
        return None

    def boxed_run(self, args_list: list[Any]) -> Any:
        """Like `run`, but empty the list of arguments, so that each is freed after its use."""
        given = dict(zip(self.graph.find_nodes(op="placeholder"), args_list, strict=True))
        args_list.clear()
        return self.run(initial_env=given)

    def run_node(self, n: Node) -> Any:
        """Return one node's value."""
        return getattr(self, n.op)(n.target, *self.fetch_args_kwargs_from_env(n))

    def placeholder(self, target: Any, args: _Args, kwargs: _Kwargs) -> Any:
        """Return the next argument of `run`, or else the default."""
        if target.startswith("*"):
            return {} if target.startswith("**") else tuple(self.args_iter)
        for each in itertools.chain(self.args_iter, args):
            return each
        raise RuntimeError(f"Expected positional argument for parameter {target}")

    def get_attr(self, target: Any, args: _Args, kwargs: _Kwargs) -> Any:
        """Return an attribute of the module."""
        return self.fetch_attr(target)

    def call_function(self, target: Any, args: _Args, kwargs: _Kwargs) -> Any:
        """Call a function."""
        return target(*args, **kwargs)

    def call_method(self, target: Any, args: _Args, kwargs: _Kwargs) -> Any:
        """Call a method of the first argument."""
        return getattr(args[0], target)(*args[1:], **kwargs)

    def call_module(self, target: Any, args: _Args, kwargs: _Kwargs) -> Any:
        """Call a submodule."""
        return self.fetch_attr(target)(*args, **kwargs)

    def output(self, target: Any, args: _Args, kwargs: _Kwargs) -> Any:
        """Return the result."""
        return args[0]

    def fetch_attr(self, target: str) -> Any:
        """Return the module's attribute at a dotted path."""
        try:
            return fetch_attribute(self.module, target)
        except AttributeError as error:
            raise RuntimeError(f"Node referenced nonexistent target {target}") from error

    def fetch_args_kwargs_from_env(self, n: Node) -> tuple[_Args, _Kwargs]:
        """Return a node's arguments as values."""
        return self.map_nodes_to_values(n.args, n), self.map_nodes_to_values(n.kwargs, n)

    def map_nodes_to_values(self, args: Argument, n: Node) -> Argument:
        """Return some of the arguments of `n`, with values in place of nodes."""

        def value_of(each: Node) -> Any:
            if each not in self.env:
                raise RuntimeError(f"Node {n} referenced nonexistent value {each}! Run lint().")
            return self.env[each]

        return map_arg(args, value_of)


class Transformer(Interpreter):
    """Runs a graph on proxies. Overridden methods compute with them, and so write a new graph.

    Example:
        >>> class Swap(torch.fx.Transformer):
        ...     def call_function(self, target, args, kwargs):
        ...         if target is torch.relu:
        ...             return torch.neg(*args)
        ...         return super().call_function(target, args, kwargs)
        >>> Swap(torch.fx.symbolic_trace(lambda x: torch.relu(x))).transform()(torch.ones(1))
        tensor([-1.])
    """

    def __init__(self, module: GraphModule) -> None:
        super().__init__(module)
        self.tracer = Tracer()
        self.new_graph = self.tracer.graph = Graph()
        self.tracer.root = module

    def placeholder(self, target: Any, args: _Args, kwargs: _Kwargs) -> Any:
        """Add an argument."""
        return self.tracer.proxy(self.new_graph.create_node("placeholder", target, args))

    def get_attr(self, target: Any, args: _Args, kwargs: _Kwargs) -> Any:
        """Add a read of an attribute."""
        return self.tracer.create_proxy("get_attr", target, args, kwargs)

    def call_function(self, target: Any, args: _Args, kwargs: _Kwargs) -> Any:
        """Add a call of a function."""
        return self.tracer.create_proxy("call_function", target, args, kwargs)

    def call_module(self, target: Any, args: _Args, kwargs: _Kwargs) -> Any:
        """Add a call of a submodule."""
        return self.tracer.create_proxy("call_module", target, args, kwargs)

    def transform(self) -> GraphModule:
        """Return the module of the new graph."""
        self.new_graph.output(self.tracer.create_arg(self.run()))
        return GraphModule(self.module, self.new_graph)

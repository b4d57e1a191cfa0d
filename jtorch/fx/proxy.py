"""The stand-in for a value during tracing, which adds a node for whatever is done to it."""

from __future__ import annotations

import dataclasses
import dis
import enum
import functools
import operator
import sys
import traceback
import types
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import jtorch
from jtorch.fx._codegen import BINARY_OPERATORS, COMPARISONS, UNARY_OPERATORS
from jtorch.fx._recorded_arguments import recorded_form
from jtorch.fx.graph import Graph
from jtorch.fx.node import Argument, Node, Target, map_aggregate

_CONSTANTS = (
    *(str, bytes, int, float, complex, range, enum.Enum, types.NoneType, types.EllipsisType),
    *(jtorch.dtype, jtorch.device, jtorch.layout, jtorch.memory_format, jtorch.Tensor, Node),
)


class TraceError(ValueError):
    """The traced code needs a value, and a Proxy has none."""


class TracerBase:
    """Turns calls on proxies into the nodes of `graph`. Override its methods to change how."""

    graph: Graph
    record_stack_traces = False
    proxy_buffer_attributes = False
    traced_func_name = "forward"
    # The modules that are being called, outermost first: for each path, itself and the class.
    module_stack: OrderedDict[str, tuple[str, type]] = OrderedDict()

    def create_node(
        self,
        kind: str,
        target: Target,
        args: tuple[Argument, ...],
        kwargs: dict[str, Argument],
        name: str | None = None,
        type_expr: Any = None,
    ) -> Node:
        """Add a node to the graph."""
        node = self.graph.create_node(kind, target, args, kwargs, name, type_expr)
        if self.module_stack:
            node.meta["nn_module_stack"] = self.module_stack.copy()
        if self.record_stack_traces:
            frames = traceback.walk_stack(sys._getframe())
            theirs = [
                f for f in frames if not f[0].f_globals.get("__name__", "").startswith("jtorch")
            ]
            node.stack_trace = "".join(traceback.StackSummary.extract(theirs[::-1]).format())
        return node

    def proxy(self, node: Node) -> Proxy:
        """Return the proxy for a node's value."""
        return Proxy(node, self)

    def create_proxy(
        self,
        kind: str,
        target: Target,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        name: str | None = None,
        type_expr: Any = None,
        proxy_factory_fn: Callable[[Node], Proxy] | None = None,
    ) -> Proxy:
        """Record a call whose arguments may hold proxies, and return the proxy of its result."""
        args, kwargs = self.create_arg(args), self.create_arg(kwargs)
        node = self.create_node(kind, target, args, kwargs, name, type_expr)
        return (proxy_factory_fn or self.proxy)(node)

    def create_arg(self, a: Any) -> Argument:
        """Return a value in the form in which a node holds it."""
        if isinstance(a, Proxy):
            return a.node
        if hasattr(type(a), "__fx_create_arg__"):
            return a.__fx_create_arg__(self)
        if isinstance(a, tuple) and hasattr(a, "_make"):
            return self.create_node("call_function", type(a), self.create_arg(tuple(a)), {})
        if isinstance(a, tuple | list):
            return (tuple if isinstance(a, tuple) else list)(map(self.create_arg, a))
        if isinstance(a, dict):
            if proxies_in(list(a)):
                raise RuntimeError(
                    f"Keys for dictionaries cannot contain a traced value: {list(a)}"
                )
            return {key: self.create_arg(each) for key, each in a.items()}
        if isinstance(a, slice):
            return slice(*self.create_arg((a.start, a.stop, a.step)))
        if dataclasses.is_dataclass(a) and not isinstance(a, type):
            fields = {each.name: getattr(a, each.name) for each in dataclasses.fields(a)}
            return self.create_node("call_function", type(a), (), self.create_arg(fields))
        if isinstance(a, _CONSTANTS):
            return a
        raise NotImplementedError(f"A graph cannot hold an argument of type: {type(a)}")

    def to_bool(self, obj: Proxy) -> bool:
        """Return the truth of a proxy, as `if` asks for it."""
        raise TraceError(
            "symbolically traced variables cannot be used as inputs to control flow. Fix the value "
            "with concrete_args, or move the code into a function under fx.wrap."
        )

    def iter(self, obj: Proxy) -> Iterator[Any]:
        """Return the items of a proxy, as a loop or `*args` asks for them."""
        raise TraceError(
            "Proxy object cannot be iterated, in a loop or as *args or **kwargs, since its length "
            "is not known. Index it, or move the code into a function under fx.wrap."
        )

    def keys(self, obj: Proxy) -> Any:
        """Return the keys of a proxy, as `**kwargs` asks for them."""
        return Attribute(obj, "keys")()


class GraphAppendingTracer(TracerBase):
    """Adds to an existing graph."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph


class Proxy:
    """Stands for the value of a node. Operators, methods and functions on it are recorded."""

    __array_ufunc__ = None  # A NumPy scalar on the left of an operator defers to the proxy.
    __hash__ = object.__hash__

    def __init__(self, node: Node, tracer: TracerBase | None = None) -> None:
        self.node = node
        self.tracer = GraphAppendingTracer(node.graph) if tracer is None else tracer

    def __repr__(self) -> str:
        return f"Proxy({self.node.name})"

    def __getattr__(self, k: str) -> Any:
        if k.startswith("__") and k.endswith("__"):  # Protocols, such as those of copy and NumPy.
            raise AttributeError(f"'{type(self).__name__}' object has no attribute '{k}'")
        return Attribute(self, k)

    def __call__(self, *args: Any, **kwargs: Any) -> Proxy:
        return self.tracer.create_proxy("call_method", "__call__", (self, *args), kwargs)

    def __getitem__(self, index: Any) -> Proxy:
        return self.tracer.create_proxy("call_function", operator.getitem, (self, index), {})

    def __iter__(self) -> Iterator[Any]:
        # In `a, b = proxy`, only the caller's bytecode says how many items there are.
        caller = sys._getframe(1)
        for each in dis.get_instructions(caller.f_code):
            if each.offset == caller.f_lasti and each.opname == "UNPACK_SEQUENCE":
                return iter([self[index] for index in range(each.argval)])
        return self.tracer.iter(self)

    def __bool__(self) -> bool:
        return self.tracer.to_bool(self)

    def __len__(self) -> int:
        raise RuntimeError(
            "'len' is not supported in symbolic tracing by default. To record the call, put "
            "torch.fx.wrap('len') at the top level of the file."
        )

    def keys(self) -> Any:
        """Return the proxy of the keys of a dict."""
        return self.tracer.keys(self)

    @classmethod
    def __torch_function__(
        cls, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Proxy:
        """Record a call of one of jtorch's functions, or of a real tensor's method."""
        tracer, *others = {id(p.tracer): p.tracer for p in proxies_in((args, kwargs))}.values()
        if any(each.graph is not tracer.graph for each in others):
            raise RuntimeError(f"{func.__name__}() was given proxies of different tracers")
        args, kwargs = recorded_form(func, tuple(args), kwargs or {})
        if func.__qualname__.startswith("Tensor."):
            return tracer.create_proxy("call_method", func.__name__, args, kwargs)
        return tracer.create_proxy("call_function", func, args, kwargs)

    if TYPE_CHECKING:  # The operators are made below.

        def _operator(self, other: Any = ...) -> Proxy: ...

        __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = __pow__ = _operator
        __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rpow__ = __matmul__ = _operator
        __lt__ = __le__ = __gt__ = __ge__ = __and__ = __or__ = __xor__ = _operator
        __neg__ = __invert__ = __abs__ = _operator


class Attribute(Proxy):
    """An attribute of a proxy. It gets a node only if it is used as a value, and not called."""

    def __init__(self, root: Proxy, attr: str) -> None:
        self.root, self.attr, self.tracer = root, attr, root.tracer

    @functools.cached_property
    def node(self) -> Node:  # type: ignore[override]
        """The node that reads the attribute."""
        return self.tracer.create_proxy("call_function", getattr, (self.root, self.attr), {}).node

    def __call__(self, *args: Any, **kwargs: Any) -> Proxy:
        return self.tracer.create_proxy("call_method", self.attr, (self.root, *args), kwargs)


class ParameterProxy(Proxy):
    """The proxy of a parameter whose sizes are known while tracing."""

    def __init__(self, tracer: TracerBase, node: Node, name: str, param: jtorch.Tensor) -> None:
        super().__init__(node, tracer)
        self.name, self.param = name, param

    def __getattr__(self, k: str) -> Any:
        is_known = k in ("shape", "size", "dim", "ndim", "numel", "nelement")
        return getattr(self.param, k) if is_known else super().__getattr__(k)


def proxies_in(arguments: Any) -> list[Proxy]:
    """Return the proxies inside nested arguments."""
    leaves: list[Any] = []
    map_aggregate(arguments, leaves.append)
    return [each for each in leaves if isinstance(each, Proxy)]


def _add_operator(name: str, is_reflected: bool) -> None:
    function = getattr(operator, name)

    def record(self: Proxy, *others: Any) -> Proxy:
        operands = (*others, self) if is_reflected else (self, *others)
        return self.tracer.create_proxy("call_function", function, operands, {})

    setattr(Proxy, f"__{'r' * is_reflected}{name.rstrip('_')}__", record)


for _name in (*BINARY_OPERATORS, *COMPARISONS, *UNARY_OPERATORS, "abs"):
    _add_operator(_name, False)
for _name in BINARY_OPERATORS:
    _add_operator(_name, True)

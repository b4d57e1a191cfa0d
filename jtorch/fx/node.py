"""One call in a graph, and the walks over its arguments."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import jtorch
from jtorch.fx._identifiers import describe
from jtorch.fx.immutable_collections import immutable_dict, immutable_list

if TYPE_CHECKING:
    from jtorch.fx.graph import Graph

Target: TypeAlias = Callable[..., Any] | str
Argument: TypeAlias = Any
_Function = TypeVar("_Function", bound=Callable[..., Any])

OPS = ("placeholder", "get_attr", "call_function", "call_method", "call_module", "output")

_side_effectful_functions: set[Any] = {
    *(operator.setitem, operator.delitem, setattr, print),
    *(jtorch._assert, jtorch._assert_async, jtorch._check),
}
_RANDOM_FUNCTIONS = {
    *(jtorch.rand, jtorch.randn, jtorch.randint, jtorch.randperm, jtorch.normal, jtorch.poisson),
    *(jtorch.rand_like, jtorch.randn_like, jtorch.randint_like),
    *(jtorch.bernoulli, jtorch.multinomial),
}


def has_side_effect(fn: _Function) -> _Function:
    """Keep calls of a function when dead code is eliminated."""
    _side_effectful_functions.add(fn)
    return fn


def map_aggregate(a: Argument, fn: Callable[[Any], Any]) -> Argument:
    """Apply `fn` to everything inside nested tuples, lists, dicts and slices."""
    return _mapped(a, fn, list, dict)


def map_arg(a: Argument, fn: Callable[[Node], Any]) -> Argument:
    """Apply `fn` to each node inside nested tuples, lists, dicts and slices."""
    return map_aggregate(a, lambda each: fn(each) if isinstance(each, Node) else each)


def _mapped(a: Any, fn: Callable[[Any], Any], as_list: type, as_dict: type) -> Any:
    if isinstance(a, tuple | list):
        items = [_mapped(each, fn, as_list, as_dict) for each in a]
        if isinstance(a, list):
            return as_list(items)
        return a._make(items) if hasattr(a, "_make") else tuple(items)
    if isinstance(a, dict):
        return as_dict({key: _mapped(each, fn, as_list, as_dict) for key, each in a.items()})
    if isinstance(a, slice):
        return slice(*_mapped((a.start, a.stop, a.step), fn, as_list, as_dict))
    return fn(a)


class Node:
    """An input, a read of an attribute, a call, or the output. Make one through its graph.

    Attributes:
        op: "placeholder", "get_attr", "call_function", "call_method", "call_module" or "output".
        target: the function that is called, or the name of the argument, attribute, method or
            module.
        name: the variable that holds its value in generated code.
        users: the nodes that take it as an argument, as the keys of a dict.
        meta: whatever passes note about it.
    """

    def __init__(
        self,
        graph: Graph,
        name: str,
        op: str,
        target: Any,
        args: tuple[Argument, ...],
        kwargs: dict[str, Argument],
        return_type: Any = None,
    ) -> None:
        if op not in (*OPS, "root"):
            raise ValueError(f"op must be one of {OPS}, not {op!r}")
        if not (callable(target) if op == "call_function" else isinstance(target, str)):
            wanted = "a callable" if op == "call_function" else "a str"
            raise ValueError(f"The target of the {op} node '{name}' must be {wanted}: {target!r}")
        self.graph, self.name, self.op, self.target = graph, name, op, target
        self.type = return_type
        self.meta: dict[str, Any] = {}
        self.__setstate__({"_args": args, "_kwargs": kwargs})

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the links, which the graph restores. Following them would recurse deeply."""
        links = ("graph", "users", "_inputs", "_prev", "_next")
        return {name: value for name, value in vars(self).items() if name not in links}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.users: dict[Node, None] = {}
        self._inputs: dict[Node, None] = {}
        self._prev = self._next = self
        self._erased = False
        self._set_arguments(self._args, self._kwargs)

    def _set_arguments(self, args: Any, kwargs: Any) -> None:
        for each in self._inputs:
            del each.users[self]
        self._inputs = {}

        def link(each: Any) -> Any:
            if isinstance(each, Node):
                self._inputs[each] = each.users[self] = None
            return each

        self._args: tuple[Argument, ...] = _mapped(
            tuple(args), link, immutable_list, immutable_dict
        )
        self._kwargs: dict[str, Argument] = _mapped(kwargs, link, immutable_list, immutable_dict)

    @property
    def args(self) -> tuple[Argument, ...]:
        """The positional arguments. Assigning them updates the graph's edges."""
        return self._args

    @args.setter
    def args(self, args: tuple[Argument, ...]) -> None:
        self._set_arguments(args, self._kwargs)

    @property
    def kwargs(self) -> dict[str, Argument]:
        """The keyword arguments. Assigning them updates the graph's edges."""
        return self._kwargs

    @kwargs.setter
    def kwargs(self, kwargs: dict[str, Argument]) -> None:
        self._set_arguments(self._args, kwargs)

    @property
    def all_input_nodes(self) -> list[Node]:
        """The distinct nodes among the arguments."""
        return list(self._inputs)

    @property
    def next(self) -> Node:
        """The node after this one. After the last comes one whose `op` is "root"."""
        return self._next

    @property
    def prev(self) -> Node:
        """The node before this one."""
        return self._prev

    @property
    def stack_trace(self) -> str | None:
        """Where the call was made, if the tracer had `record_stack_traces` set."""
        return self.meta.get("stack_trace")

    @stack_trace.setter
    def stack_trace(self, trace: str | None) -> None:
        self.meta["stack_trace"] = trace

    def prepend(self, x: Node) -> None:
        """Move another node of the graph to just before this one."""
        if x.graph is not self.graph:
            raise RuntimeError(f"Attempting to move the node {x} into a different Graph")
        if x is not self:
            x._unlink()
            x._prev, x._next = self._prev, self
            self._prev._next = self._prev = x

    def append(self, x: Node) -> None:
        """Move another node of the graph to just after this one."""
        self._next.prepend(x)

    def _unlink(self) -> None:
        """Leave the list. The node keeps its own links, so a loop that stands on it can go on."""
        self._prev._next, self._next._prev = self._next, self._prev

    def update_arg(self, idx: int, arg: Argument) -> None:
        """Replace one positional argument."""
        args = list(self._args)
        args[idx] = arg
        self.args = tuple(args)

    def insert_arg(self, idx: int, arg: Argument) -> None:
        """Add a positional argument before the one at `idx`."""
        self.args = (*self._args[:idx], arg, *self._args[idx:])

    def update_kwarg(self, key: str, arg: Argument) -> None:
        """Set one keyword argument."""
        self.kwargs = {**self._kwargs, key: arg}

    def replace_input_with(self, old_input: Node, new_input: Node) -> None:
        """Put `new_input` wherever `old_input` is among the arguments."""
        arguments = self._args, self._kwargs
        self._set_arguments(*map_arg(arguments, lambda n: new_input if n is old_input else n))

    def replace_all_uses_with(
        self,
        replace_with: Node,
        delete_user_cb: Callable[[Node], bool] | None = None,
        *,
        propagate_meta: bool = False,
    ) -> list[Node]:
        """Make the users that `delete_user_cb` accepts take another node, and return them."""
        if propagate_meta:
            replace_with.meta.update(self.meta)
        changed = [user for user in self.users if delete_user_cb is None or delete_user_cb(user)]
        for user in changed:
            user.replace_input_with(self, replace_with)
        return changed

    def is_impure(self, impure_random: bool = True) -> bool:
        """Return whether the node must stay even if nothing uses its value."""
        if self.op == "call_function":
            is_random = impure_random and self.target in _RANDOM_FUNCTIONS
            return is_random or self.target in _side_effectful_functions
        if self.op == "call_module" and (owner := self.graph.owning_module) is not None:
            return getattr(owner.get_submodule(self.target), "_is_impure", False)
        return self.op in ("placeholder", "output")

    def format_node(self) -> str:
        """Return the node's line in the printed graph."""
        if self.op == "output":
            return f"return {_shown(self._args[0], '') if self._args else None}"
        target = describe(self.target) if callable(self.target) else self.target
        is_typed = self.type is not None and self.op in ("placeholder", "get_attr", "call_function")
        kind = f"{describe(self.type)} " if is_typed else ""
        line = f"%{self.name} : {kind}[num_users={len(self.users)}] = {self.op}[target={target}]"
        if self.op == "placeholder" and self._args:
            return f"{line}(default={self._args[0]})"
        if self.op.startswith("call_"):
            return f"{line}(args = {_shown(self._args)}, kwargs = {_shown(self._kwargs)})"
        return line

    def __repr__(self) -> str:
        return self.name


def _shown(arg: Argument, prefix: str = "%") -> str:
    if isinstance(arg, dict):
        return "{" + ", ".join(f"{key}: {_shown(each, prefix)}" for key, each in arg.items()) + "}"
    if isinstance(arg, tuple | list):
        items = ", ".join(_shown(each, prefix) for each in arg)
        return f"[{items}]" if isinstance(arg, list) else f"({items}{',' * (len(arg) == 1)})"
    return f"{prefix}{arg}" if isinstance(arg, Node) else str(arg)

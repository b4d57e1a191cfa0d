"""Writes a graph as Python.

Text from the graph enters the source only as a checked identifier or as the `repr` of a built-in
constant. Any other object is a global of the function, so no one else's `repr` is ever run as code.
"""

import builtins
import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import jtorch
from jtorch.fx._identifiers import Namespace, is_identifier, name_for, public_path
from jtorch.fx.node import Argument, Node

BINARY_OPERATORS = {
    "add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**",
    "matmul": "@", "lshift": "<<", "rshift": ">>", "and_": "&", "or_": "|", "xor": "^",
}  # fmt: skip
COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
UNARY_OPERATORS = {"neg": "-", "pos": "+", "invert": "~"}
# The global that lists the functions which generated code calls, so that a new trace keeps them.
LEAVES = "__leaves__"

_SYMBOLS = {
    (id(getattr(operator, name)), count): symbol
    for count, table in ((1, UNARY_OPERATORS), (2, BINARY_OPERATORS | COMPARISONS))
    for name, symbol in table.items()
}
_NAMED_CONSTANTS = (jtorch.dtype, jtorch.layout, jtorch.memory_format)


class PythonCode(NamedTuple):
    """The source of a function, and the globals that it needs."""

    src: str
    globals: dict[str, Any]


def last_uses(nodes: Iterable[Node]) -> dict[Node, list[Node]]:
    """Return, for each node, the values that nothing needs once it has run."""
    final_user = {each: node for node in nodes for each in node.all_input_nodes}
    return {
        user: [each for each in user.all_input_nodes if final_user[each] is user]
        for user in final_user.values()
    }


def generate(nodes: Sequence[Node], root: str) -> PythonCode:
    """Return the function that runs some nodes."""
    if not is_identifier(root):
        raise ValueError(f"root_module must be an identifier, not {root!r}")
    writer = _Writer(nodes, root)
    finished, body = last_uses(nodes), []
    for node in nodes:
        if node.op == "output":
            body.append(f"return {writer.value(node.args[0] if node.args else None)}")
        elif node.op != "placeholder":
            # Dropping values at once frees their memory, and lets the engine fuse them away.
            dropped = [*finished.get(node, ()), *[node] * (not node.users)]
            release = f";  {' = '.join(map(writer.value, dropped))} = None" if dropped else ""
            body.append(f"{writer.value(node)} = {writer.expression(node)}{release}")
    lines = [writer.header(nodes), *(f"    {line}" for line in body or ["pass"])]
    return PythonCode("\n".join(lines) + "\n", writer.globals)


class _Writer:
    def __init__(self, nodes: Sequence[Node], root: str) -> None:
        self.root, self.namespace = root, Namespace()
        self.globals: dict[str, Any] = {LEAVES: set()}
        self.names: dict[int, str] = {}  # Of nodes and globals, by their `id`.
        self.namespace.used |= {root, LEAVES, "forward"}
        for node in nodes:  # Callers pass arguments by name, so these come first.
            name = node.target.lstrip("*") if node.op == "placeholder" else None
            if name and is_identifier(name) and name not in self.namespace.used:
                self.names[id(node)] = name
                self.namespace.used.add(name)
        for node in nodes:
            if id(node) not in self.names:
                self.names[id(node)] = self.namespace.create_name(node.name)

    def header(self, nodes: Sequence[Node]) -> str:
        parameters, result, needs_star = [self.root], "", False
        for node in nodes:
            if node.op == "output":
                result = self.annotation(node, " -> ")
            elif node.op == "placeholder":
                stars = "**" if node.target[:2] == "**" else "*" * (node.target[:1] == "*")
                if needs_star and not (stars or node.args):  # Only keywords may follow a default.
                    parameters.append("*")
                default = f" = {self.value(node.args[0])}" if node.args else ""
                parameters.append(stars + self.value(node) + self.annotation(node, " : ") + default)
                needs_star = bool(node.args) and not any(p.startswith("*") for p in parameters)
        return f"def forward({', '.join(parameters)}){result}:"

    def annotation(self, node: Node, separator: str) -> str:
        return separator + self.value(node.type) if isinstance(node.type, type) else ""

    def expression(self, node: Node) -> str:
        target, args, kwargs = node.target, node.args, node.kwargs
        if node.op == "call_method":
            return self.call(self.attribute(self.operand(args[0]), target), args[1:], kwargs)
        if node.op in ("get_attr", "call_module"):
            found = self.root
            for name in target.split("."):
                found = self.attribute(found, name)
            return found if node.op == "get_attr" else self.call(found, args, kwargs)
        if node.op != "call_function":
            raise RuntimeError(f"Node {node} had unknown opcode {node.op}!")
        if not kwargs and (symbol := _SYMBOLS.get((id(target), len(args)))):
            operands = [*map(self.operand, args)]
            return f" {symbol} ".join(operands) if len(args) == 2 else symbol + operands[0]
        if target is operator.getitem and len(args) == 2:
            return f"{self.operand(args[0])}[{self.subscript(args[1])}]"
        if target is getattr and len(args) == 2 and isinstance(args[1], str):
            return self.attribute(self.operand(args[0]), args[1])
        function = self.value(target)
        if function in self.globals:
            self.globals[LEAVES].add(function)
        return self.call(function, args, kwargs)

    def call(self, function: str, args: Sequence[Argument], kwargs: dict[str, Argument]) -> str:
        keywords = [
            f"{key} = {self.value(each)}" if is_identifier(key) else f"**{self.value({key: each})}"
            for key, each in kwargs.items()
        ]
        return f"{function}({', '.join([*map(self.value, args), *keywords])})"

    def attribute(self, owner: str, name: str) -> str:
        if is_identifier(name):
            return f"{owner}.{name}"
        return f"{self.value(getattr)}({owner}, {self.value(name)})"

    def operand(self, arg: Argument) -> str:
        """Return a value that binds tighter than any operator, as `(-2)` does."""
        text = self.value(arg)
        return f"({text})" if text.startswith("-") else text

    def subscript(self, index: Argument) -> str:
        def part(each: Argument) -> str:
            if not isinstance(each, slice):
                return self.value(each)
            bounds = [each.start, each.stop, *[each.step] * (each.step is not None)]
            return ":".join("" if bound is None else self.value(bound) for bound in bounds)

        is_several = type(index) is tuple and len(index) > 1
        return ", ".join(map(part, index)) if is_several else part(index)

    def value(self, arg: Any) -> str:
        kind = type(arg)
        if isinstance(arg, Node):
            if id(arg) not in self.names:
                raise RuntimeError(f"The node {arg} is used, but does not belong to this Graph")
            return self.names[id(arg)]
        if arg is None or kind in (bool, int, str, bytes) or (kind is float and math.isfinite(arg)):
            return repr(arg)
        if kind is float:
            return self.call(self.value(float), [repr(arg)], {})
        if arg is ...:
            return "..."
        if isinstance(arg, slice):
            return self.call(self.value(slice), (arg.start, arg.stop, arg.step), {})
        if isinstance(arg, dict):
            pairs = (f"{self.value(key)}: {self.value(each)}" for key, each in arg.items())
            return "{" + ", ".join(pairs) + "}"
        if isinstance(arg, tuple) and hasattr(arg, "_make"):
            return self.call(self.value(kind), arg, {})
        if isinstance(arg, tuple | list):
            items = ", ".join(map(self.value, arg))
            return f"[{items}]" if isinstance(arg, list) else f"({items}{',' * (len(arg) == 1)})"
        if path := repr(arg) if kind in _NAMED_CONSTANTS else public_path(arg):
            return self.global_name(jtorch, "torch", True) + path.removeprefix("torch")
        if kind is jtorch.device:
            return self.call(self.value(kind), [str(arg)], {})
        hint = name_for(arg) if callable(arg) else kind.__name__.lower()
        return self.global_name(arg, hint, getattr(builtins, hint, None) is arg)

    def global_name(self, obj: Any, hint: str, is_its_own: bool) -> str:
        """Return an object's global. A reserved name may go to the object that it usually means."""
        if id(obj) not in self.names:
            is_free = is_its_own and hint not in self.namespace.used
            name = self.names[id(obj)] = hint if is_free else self.namespace.create_name(hint)
            self.namespace.used.add(name)
            self.globals[name] = obj
        return self.names[id(obj)]

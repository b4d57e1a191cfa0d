"""Writes the Python functions that stand for a graph: its guard, its measure and its body."""

import collections
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jtorch._core.size import Shape
from jtorch._engine.host import arithmetic, contraction, reduction, shaping  # noqa: F401
from jtorch._engine.host.graph import Equation, Graph, Variable
from jtorch._engine.host.rules import NAMESPACE, RULES, helper, source

# NumPy has no vector instructions for 16-bit floats.
_NARROW_FLOAT_WEIGHT = 8


def generate(
    graph: Graph, symbols: Sequence[str], reads: Sequence[int]
) -> tuple[Callable[..., Any], Callable[..., Any] | None, bool]:
    """Return a graph's measure, its body, and whether that overwrites its first array.

    Both take the value of each symbol. The measure returns the results' shapes and the work. The
    body also takes the inputs at `reads`, and is None if a primitive has no translation.
    """
    shapes = source([each.shape for each in graph.outputs])
    measure = _define("measure", symbols, [f"return {shapes}, {_work(graph)}"], {})
    body = _Body(graph, [graph.inputs[position] for position in reads])
    if not all(body.add(equation) for equation in graph.equations):
        return measure, None, False
    return measure, body.define(symbols), False


def generate_guard(shapes: Sequence[Shape], floors: dict[int, int]) -> Callable[..., Any]:
    """Return a function that gives the symbols' values for shapes like these, or else None.

    Each size in `floors` stands for any size from its floor up. The others must stay as they are.
    """
    lines: list[str] = []
    conditions: list[str] = []
    first: dict[int, str] = {}
    for position, shape in enumerate(shapes):
        names = [f"s{position}_{dim}" for dim in range(len(shape))]
        lines.append(f"[{', '.join(names)}] = shape{position}")
        for name, size in zip(names, shape):
            if size in floors and size not in first:
                first[size] = name
                conditions.append(f"{name} >= {max(floors[size], 2)}")
            else:
                conditions.append(f"{name} == {first.get(size, size)}")
    values = "".join(f"{first[size]} - {floor - 1}, " for size, floor in floors.items())
    lines.append(f"if {' and '.join(conditions) or True}: return ({values})")
    return _define("guard", [f"shape{position}" for position in range(len(shapes))], lines, {})


def _define(
    name: str, parameters: Sequence[str], lines: Sequence[str], constants: dict[str, Any]
) -> Callable[..., Any]:
    text = f"def bind({', '.join(constants)}):\n def {name}({', '.join(parameters)}):\n"
    text += "".join(f"  {line}\n" for line in lines) + f" return {name}"
    scope: dict[str, Any] = {}
    exec(compile(text, f"<jtorch {name}>", "exec"), NAMESPACE, scope)
    return scope["bind"](*constants.values())


def _work(graph: Graph) -> str:
    """Return an expression for the graph's NumPy calls, weighted elements and flops."""
    elements: dict[tuple[Any, ...], float] = collections.defaultdict(float)
    flops = ["0"]
    for equation in graph.equations:
        found, result = RULES.get(equation.name), equation.outputs[0]
        weight = found.weight if found else 1
        if result.dtype.name in ("float16", "bfloat16"):
            weight *= _NARROW_FLOAT_WEIGHT
        reduces = equation.name.startswith(("reduce", "arg"))
        elements[(equation.inputs[0] if reduces else result).shape] += weight
        if found and found.flops:
            flops.append(source(found.flops(equation)))
    terms = ["*".join([str(weight), *map(source, shape)]) for shape, weight in elements.items()]
    return f"({len(graph.equations)}, sum([{', '.join(terms)}]), sum([{', '.join(flops)}]))"


@helper
def broadcast(array: Any, shape: Shape) -> Any:
    """Return a read-only view of `array` repeated to `shape`. Small ones are cheaper to copy."""
    if math.prod(shape) > 4096:
        return np.broadcast_to(array, shape)
    result = np.empty(shape, array.dtype)
    result[...] = array
    return result


class _Body:
    """The lines of a graph's NumPy function.

    Broadcasts are put off: a variable is held in a narrower shape for as long as only elementwise
    primitives, which broadcast by themselves, use it.
    """

    def __init__(self, graph: Graph, inputs: list[Variable]) -> None:
        self.graph = graph
        self.parameters = [f"x{position}" for position in range(len(inputs))]
        self.names = dict(zip(inputs, self.parameters))
        self.narrow: dict[Variable, tuple[Any, ...]] = {}
        self.constants: dict[str, Any] = {}
        self.lines: list[tuple[list[str], str, list[str]]] = []
        self.assigned: dict[str, list[str]] = {}

    def add(self, equation: Equation) -> bool:
        """Translate an equation, or return False."""
        found, result = RULES.get(equation.name), equation.outputs[0]
        if equation.name == "broadcast_in_dim":
            self._put_off_broadcast(equation)
            return True
        if found is None:
            return False
        read = self._name if found.elementwise else self._whole
        arguments = [read(each) for each in equation.inputs]
        expression = found.emit(equation, *arguments)
        if expression is None:
            return False
        names = self._assign(expression, arguments, len(equation.outputs))
        self.names.update(zip(equation.outputs, names))
        if found.elementwise:
            held = [shape for each in equation.inputs if (shape := self._shape(each))]
            sizes = [next((size for size in sizes if size != 1), 1) for sizes in zip(*held)]
            self._hold(result, tuple(sizes))
        return True

    def define(self, symbols: Sequence[str]) -> Callable[..., Any]:
        """Return the function, which frees each temporary after its last use."""
        results = [self._whole(each) for each in self.graph.outputs]
        lines = [f"return [{', '.join(results)}]"]
        later = {*results, *self.constants, *self.parameters}
        for targets, expression, arguments in reversed(self.lines):
            if done := sorted(set(arguments) - later):
                lines.append(f"del {', '.join(done)}")
            later.update(arguments)
            lines.append(f"{', '.join(targets)} = {expression}")
        return _define("run", [*symbols, *self.parameters], lines[::-1], self.constants)

    def _put_off_broadcast(self, equation: Equation) -> None:
        (operand,), (result,) = equation.inputs, equation.outputs
        name, shape = self._name(operand), self._shape(operand)
        if shape:
            placed = dict(zip(equation.params["broadcast_dimensions"], shape))
            dims = range(len(result.shape))
            if len(shape) < len(dims):
                index = ", ".join(":" if dim in placed else "None" for dim in dims)
                (name,) = self._assign(f"{name}[{index}]", [name])
            shape = tuple(placed.get(dim, 1) for dim in dims)
        self.names[result] = name
        self._hold(result, shape)

    def _assign(self, expression: str, arguments: list[str], count: int = 1) -> list[str]:
        if expression not in self.assigned:
            targets = [f"t{len(self.lines)}_{index}" for index in range(count)]
            self.lines.append((targets, expression, arguments))
            self.assigned[expression] = targets
        return self.assigned[expression]

    def _hold(self, variable: Variable, shape: tuple[Any, ...]) -> None:
        if shape != variable.shape:
            self.narrow[variable] = shape

    def _shape(self, variable: Variable) -> tuple[Any, ...]:
        return self.narrow.get(variable, variable.shape)

    def _name(self, variable: Variable) -> str:
        if variable not in self.names:
            self.names[variable] = f"c{len(self.constants)}"
            self.constants[self.names[variable]] = variable.constant
        return self.names[variable]

    def _whole(self, variable: Variable) -> str:
        name = self._name(variable)
        if variable not in self.narrow:
            return name
        return self._assign(f"broadcast({name}, {source(variable.shape)})", [name])[0]

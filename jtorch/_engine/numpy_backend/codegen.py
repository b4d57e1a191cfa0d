"""Writes the Python functions that stand for a jaxpr: its guard, its measure and its body."""

import collections
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jtorch._core.size import Shape
from jtorch._engine.flat_jaxpr import Equation, FlatJaxpr, Variable
from jtorch._engine.numpy_backend.rules import NAMESPACE, RULES, helper, is_narrow, source

# NumPy has no vector instructions for 16-bit floats.
_NARROW_WEIGHT = 8
_ELEMENTS_PER_CALL = 3000
_OPERATORS = {"add": "+", "add_any": "+", "mul": "*", "sub": "-", "div": "/"}
# Primitives whose result is never a view of an input.
_ALLOCATING = {*_OPERATORS, "dot_general", "erf", "exp", "logistic", "tanh"}


def generate(
    jaxpr: FlatJaxpr, symbols: Sequence[str], reads: Sequence[int]
) -> tuple[Callable[..., Any], Callable[..., Any] | None, bool]:
    """Return a jaxpr's measure, its body, and whether that overwrites its first array.

    Both take the value of each symbol. The measure returns the results' shapes and the work. The
    body also takes the inputs at `reads`, and is None if a primitive has no translation.
    """
    shapes = source([each.shape for each in jaxpr.outputs])
    measure = _define("measure", symbols, [f"return {shapes}, ({', '.join(_work(jaxpr))})"], {})
    inputs = [jaxpr.inputs[position] for position in reads]
    body = _Body(jaxpr, inputs, symbols, may_overwrite=True)
    run = body.define()
    return measure, run, run is not None and body.overwrites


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


def _work(jaxpr: FlatJaxpr) -> tuple[str, str, str]:
    """Return expressions for the jaxpr's NumPy calls, weighted elements and flops."""
    weights: dict[tuple[Any, ...], float] = collections.defaultdict(float)
    calls, elements, flops = [str(len(jaxpr.equations))], [], []
    for equation in jaxpr.equations:
        found = RULES.get(equation.name)
        reduces = equation.name.startswith(("reduce", "arg", "top_k"))
        largest = equation.inputs[0] if reduces else equation.outputs[0]
        weight = found.weight if found else 1
        weights[largest.shape] += weight * (_NARROW_WEIGHT if is_narrow(largest.dtype) else 1)
        if found and found.work:
            moved, multiplied = found.work(equation)
            elements.append(source(moved))
            flops.append(source(multiplied))
        for body in _bodies(equation):
            inner, turns = _work(FlatJaxpr(body)), source(equation.params.get("length", 1))
            calls.append(inner[0])
            elements.append(f"{turns} * ({inner[0]} * {_ELEMENTS_PER_CALL} + {inner[1]})")
            flops.append(f"{turns} * {inner[2]}")
    elements += ["*".join([str(weight), *map(source, shape)]) for shape, weight in weights.items()]
    return _total(calls), _total(elements), _total(flops)


def _total(terms: list[str]) -> str:
    # A long chain of additions would nest too deeply for Python's compiler.
    return f"({'+'.join(terms) or 0})" if len(terms) < 32 else f"sum([{', '.join(terms)}])"


def _bodies(equation: Equation) -> list[Any]:
    keys = RULES[equation.name].bodies if equation.name in RULES else ()
    found = [equation.params[key] for key in keys]
    return [body for each in found for body in (each if isinstance(each, tuple) else (each,))]


@helper
def broadcast(array: Any, shape: Shape) -> Any:
    """Return a read-only view of `array` repeated to `shape`. Small ones are cheaper to copy."""
    if math.prod(shape) > 4096:
        return np.broadcast_to(array, shape)
    result = np.empty(shape, array.dtype)
    result[...] = array
    return result


@helper
def written(array: Any, prepare: Callable[[Any], Callable[[], Any]]) -> Any:
    """Return a copy of `array` after the write that an in-place rule prepares."""
    copy = np.array(array, order="C")
    prepare(copy)()
    return copy


class _Body:
    """The lines of a jaxpr's NumPy function.

    Broadcasts are put off: a variable is held in a narrower shape for as long as only elementwise
    primitives, which broadcast by themselves, use it.
    """

    def __init__(
        self, jaxpr: FlatJaxpr, inputs: list[Variable], symbols: Sequence[str], may_overwrite: bool
    ) -> None:
        self.jaxpr, self.symbols = jaxpr, symbols
        uses = [each for equation in jaxpr.equations for each in equation.inputs] + jaxpr.outputs
        self.spare = inputs[0] if may_overwrite and inputs and uses.count(inputs[0]) == 1 else None
        self.overwrites = False
        self.parameters = [f"x{position}" for position in range(len(inputs))]
        self.names = dict(zip(inputs, self.parameters))
        self.narrow: dict[Variable, tuple[Any, ...]] = {}
        self.constants: dict[str, Any] = {}
        self.lines: list[tuple[list[str], str, list[str]]] = []
        self.assigned: dict[str, list[str]] = {}
        # Temporaries that nothing else views, and the ways to build a result in one of them.
        self.unshared: set[str] = set()
        self.in_place: dict[str, dict[str, str]] = collections.defaultdict(dict)

    def _add(self, equation: Equation) -> bool:
        """Translate an equation, or return False."""
        found, result = RULES.get(equation.name), equation.outputs[0]
        if equation.name == "broadcast_in_dim":
            self._put_off_broadcast(equation)
            return True
        if found is None:
            return False
        read = self._name if found.elementwise else self._whole
        arguments = [read(each) for each in equation.inputs]
        given = list(arguments)
        if found.in_place:
            self.overwrites = equation.inputs[0] is self.spare and self.jaxpr.outputs == [result]
            given[0] = given[0] if self.overwrites else "copy"
        bodies = [self._subroutine(FlatJaxpr(body)) for body in _bodies(equation)]
        expression = None if None in bodies else found.emit(equation, *bodies, *given)
        if expression is None:
            return False
        if found.in_place and not self.overwrites:
            expression = f"written({arguments[0]}, lambda copy: {expression})"
        allocates = equation.name in _ALLOCATING
        names = self._assign(expression, arguments, len(equation.outputs), allocates)
        self.names.update(zip(equation.outputs, names))
        if found.elementwise:
            held = [shape for each in equation.inputs if (shape := self._shape(each))]
            sizes = [next((size for size in sizes if size != 1), 1) for sizes in zip(*held)]
            self._hold(result, tuple(sizes))
        if (sign := _OPERATORS.get(equation.name)) and expression == f" {sign} ".join(arguments):
            for side in (0, 1) if sign in "+*" else (0,):
                if self._shape(equation.inputs[side]) == self._shape(result):
                    own, other = arguments[side], arguments[1 - side]
                    self.in_place[names[0]][own] = f"{own} {sign}= {other}; {names[0]} = {own}"
        return True

    def define(self) -> Callable[..., Any] | None:
        """Return the function, which frees or reuses each temporary at its last use, or None."""
        if not all(map(self._add, self.jaxpr.equations)):
            return None
        results = [self._whole(each) for each in self.jaxpr.outputs]
        lines = [f"return {results[0]}" if self.overwrites else f"return [{', '.join(results)}]"]
        later = {*results, *self.constants, *self.parameters}
        for targets, expression, arguments in reversed(self.lines):
            if done := sorted(set(arguments) - later):
                lines.append(f"del {', '.join(done)}")
            later.update(arguments)
            ways = self.in_place[targets[0]]
            spare = next((name for name in done if name in ways and name in self.unshared), None)
            lines.append(ways[spare] if spare else f"{', '.join(targets)} = {expression}")
        return _define("run", [*self.symbols, *self.parameters], lines[::-1], self.constants)

    def _subroutine(self, jaxpr: FlatJaxpr) -> str | None:
        function = _Body(jaxpr, jaxpr.inputs, self.symbols, may_overwrite=False).define()
        name = f"c{len(self.constants)}"
        self.constants[name] = function
        return function and f"partial({', '.join([name, *self.symbols])})"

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

    def _assign(
        self, expression: str, arguments: list[str], count: int = 1, allocates: bool = False
    ) -> list[str]:
        if expression not in self.assigned:
            targets = [f"t{len(self.lines)}_{index}" for index in range(count)]
            self.lines.append((targets, expression, arguments))
            self.assigned[expression] = targets
            if allocates:
                self.unshared.update(targets)
            else:
                self.unshared.difference_update(arguments)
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

"""Writes the Python functions that stand for a jaxpr: its guard, its measure and its body."""

import collections
import functools
from collections.abc import Callable, Sequence
from typing import Any

from jtorch._core.generated_code import compile_with_source, forget_source
from jtorch._core.size import Shape
from jtorch._engine.flat_jaxpr import FlatJaxpr
from jtorch._engine.numpy_backend.body import Body
from jtorch._engine.numpy_backend.regions import in_regions
from jtorch._engine.numpy_backend.rules import NAMESPACE, RULES, is_narrow, size_source, source
from jtorch._engine.numpy_backend.simplify import Simplified

# NumPy has no vector instructions for 16-bit floats.
_NARROW_WEIGHT = 8
_ELEMENTS_PER_CALL = 3000
_MAX_RECORDED = 4096
_recorded: collections.deque[str] = collections.deque()


def generate(
    jaxpr: FlatJaxpr, symbols: Sequence[str], reads: Sequence[int]
) -> tuple[Callable[..., Any], Callable[..., Any] | None, bool]:
    """Return a jaxpr's measure, its body, and whether that overwrites its first array.

    Both take the value of each symbol. The measure returns the results' shapes and the work. The
    body also takes the inputs at `reads`, and is None if a primitive has no translation.
    """
    simplified = Simplified(jaxpr)
    shapes = source([each.shape for each in jaxpr.outputs])
    work = ", ".join([str(simplified.primitives), *_work(simplified)])
    measure = _define("measure", symbols, [f"return {shapes}, ({work})"], {})
    simplified.inputs = [jaxpr.inputs[position] for position in reads]
    try:
        body = _body(simplified, symbols, may_overwrite=True)
    except NotImplementedError:
        return measure, None, False
    return measure, _define("run", body.parameters, body.lines, body.constants), body.overwrites


def _body(jaxpr: Simplified, symbols: Sequence[str], may_overwrite: bool = False) -> Body:
    """Return a jaxpr's lines. They begin by handing large arrays to a form that works in blocks."""

    def subroutine(inner: Any, takes_outs: bool) -> Subroutine:
        if takes_outs:
            return Subroutine(Body(inner, symbols, subroutine, takes_outs=True))
        return Subroutine(_body(inner, symbols))

    blocked, condition = in_regions(jaxpr)
    body = Body(blocked if condition is True else jaxpr, symbols, subroutine, may_overwrite)
    if isinstance(condition, str) and not body.overwrites:
        large = body.constant(Subroutine(Body(blocked, symbols, subroutine)))
        body.lines.insert(0, f"if {condition}: return {large}.run({', '.join(body.parameters)})")
    return body


class Subroutine:
    """A function's text, which is compiled when it is first needed. It can be pickled."""

    def __init__(self, body: Body) -> None:
        self.text = body.parameters, body.lines, body.constants

    def __getstate__(self) -> dict[str, Any]:
        return {"text": self.text}

    @functools.cached_property
    def run(self) -> Callable[..., Any]:
        """The function."""
        return _define("subroutine", *self.text)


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
    if len(_recorded) >= _MAX_RECORDED:
        forget_source(_recorded.popleft())
    _recorded.append(file := f"<jtorch {name} {hash(text) & 0xFFFFFFFFFF:x}>")
    exec(compile_with_source(text, file), NAMESPACE, scope)
    return scope["bind"](*constants.values())


def _work(jaxpr: Simplified) -> tuple[str, str]:
    """Return expressions for the jaxpr's weighted elements and its flops."""
    weights: dict[tuple[Any, ...], float] = collections.defaultdict(float)
    elements, flops = [], []
    for equation in jaxpr.equations:
        found = RULES.get(equation.name)
        reduces = equation.name.startswith(("reduce", "arg", "top_k"))
        largest = equation.inputs[0] if reduces else equation.outputs[0]
        if (weight := found.weight if found else 1) and largest.shape:
            weights[largest.shape] += weight * (_NARROW_WEIGHT if is_narrow(largest.dtype) else 1)
        if found and found.work:
            moved, multiplied = found.work(equation)
            elements.append(source(moved))
            flops.append(source(multiplied))
        for body in equation.params.get("bodies", ()):
            inner, turns = _work(body), source(equation.params.get("length", 1))
            elements.append(f"{turns} * ({len(body.equations) * _ELEMENTS_PER_CALL} + {inner[0]})")
            flops.append(f"{turns} * {inner[1]}")
    elements += [f"{weight}*{size_source(shape)}" for shape, weight in weights.items()]
    return _total(elements), _total(flops)


def _total(terms: list[str]) -> str:
    # A long chain of additions would nest too deeply for Python's compiler.
    return f"({'+'.join(terms) or 0})" if len(terms) < 32 else f"sum([{', '.join(terms)}])"

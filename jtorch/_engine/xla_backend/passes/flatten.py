"""A jaxpr as one list of equations, in which each array knows its users."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from jax.extend.core import Literal

from jtorch._engine.flat_jaxpr import CALLS
from jtorch._engine.platform import jax_compat


class Wire:
    """An array between equations. `held` is whatever stands for it while they are rewritten."""

    def __init__(self, held: Any = None) -> None:
        self.held = held
        self.users: list[str] = []  # their primitives' names


class Line(NamedTuple):
    """A jaxpr equation with its wires."""

    equation: Any
    inputs: list[Wire]
    outputs: list[Wire]


def flatten(closed: Any, inputs: Sequence[Wire]) -> tuple[list[Line], list[Wire]]:
    """Return the equations that a jaxpr needs, with its calls inlined, and its results."""
    lines: list[Line] = []
    outputs = _inline(closed, inputs, lines)
    for wire in outputs:
        wire.users.append("result")
    needed = []
    for line in reversed(lines):
        if line.equation.effects or any(wire.users for wire in line.outputs):
            needed.append(line)
            for wire in dict.fromkeys(line.inputs):
                wire.users.append(line.equation.primitive.name)
    return needed[::-1], outputs


def _inline(closed: Any, arguments: Sequence[Wire], lines: list[Line]) -> list[Wire]:
    jaxpr = getattr(closed, "jaxpr", closed)
    wires = dict(zip(jaxpr.invars, arguments))
    wires.update(zip(jaxpr.constvars, map(Wire, getattr(closed, "consts", ()))))

    def read(atom: Any) -> Wire:
        return Wire(atom.val) if isinstance(atom, Literal) else wires[atom]

    for equation in jaxpr.eqns:
        name, inputs = equation.primitive.name, [read(atom) for atom in equation.invars]
        if name in CALLS and name != "remat2" and not jax_compat.is_fence(equation):
            outputs = _inline(equation.params[CALLS[name]], inputs, lines)
        else:
            outputs = [Wire() for _ in equation.outvars]
            lines.append(Line(equation, inputs, outputs))
        wires.update(zip(equation.outvars, outputs))
    return [read(atom) for atom in jaxpr.outvars]

"""What passes share: kinds of primitives, and ways to edit a flat jaxpr."""

import functools
import math
from collections.abc import Callable, Collection
from typing import Any

from jtorch._engine.flat_jaxpr import IDENTITIES, Equation, FlatJaxpr, Variable
from jtorch._engine.numpy_backend.rules import RULES

Lowering = Callable[..., Any]
Edit = Callable[[FlatJaxpr], None]

ELEMENTWISE = {name for name, rule in RULES.items() if rule.elementwise} | IDENTITIES - {"fence"}
ELEMENTWISE |= {"guard"}
COMPARISONS = {"eq", "ge", "gt", "le", "lt", "ne"}
_MOVES = IDENTITIES | {
    *("broadcast_in_dim", "concatenate", "dynamic_slice", "dynamic_update_slice", "gather", "pad"),
    *("reshape", "rev", "scatter", "select_n", "slice", "split", "squeeze", "stack", "tile"),
    *("transpose", "unstack"),
}


def is_move(equation: Equation) -> bool:
    """Return whether each element of an equation's results is a copy of one of its inputs'."""
    if equation.name in ("reduce_max", "reduce_min", "reduce_sum"):
        return reduced_length(equation) == 1
    return equation.name in _MOVES


def reduced_length(equation: Equation) -> int:
    """Return how many elements make each result of a reduction."""
    return math.prod(equation.inputs[0].shape[dim] for dim in equation.params["axes"])


def lowers(*names: str) -> Callable[[Callable[[Equation], Lowering | None]], Edit]:
    """Make a pass of a function that returns another lowering for these primitives, or None."""

    def declare(choose: Callable[[Equation], Lowering | None]) -> Edit:
        @functools.wraps(choose)
        def edit(jaxpr: FlatJaxpr) -> None:
            for at, equation in enumerate(jaxpr.equations):
                is_open = equation.name in names and equation.lowering is None
                if is_open and (lowering := choose(equation)):
                    jaxpr.equations[at] = equation._replace(lowering=lowering)

        return edit

    return declare


def call(name: str, function: Lowering, inputs: list[Variable], output: Variable) -> Equation:
    """Return an equation that applies a JAX function. Later passes know it by `name`."""
    return Equation(name, inputs, [output], {}, None, function)


def followed_by(
    equation: Equation, chosen: Collection[Variable], name: str, function: Lowering
) -> list[Equation]:
    """Return equations in which the `chosen` outputs of one pass through a function."""
    if not chosen:
        return [equation]
    before = {output: output.like() for output in chosen}
    first = equation._replace(outputs=[before.get(each, each) for each in equation.outputs])
    return [first, *(call(name, function, [raw], output) for output, raw in before.items())]

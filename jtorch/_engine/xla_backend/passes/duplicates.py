"""Common subexpression elimination.

XLA has its own, but comes too late: a pass could edit two copies differently, such as a forward
step and the one that its gradient repeats. Each copy dropped here also need not be traced.
"""

from typing import Any

from jtorch._engine.flat_jaxpr import FlatJaxpr, Variable


def eliminate(jaxpr: FlatJaxpr) -> None:
    """Keep only the first of the equations that apply one primitive to the same inputs."""
    first: dict[Any, list[Variable]] = {}
    merged: dict[Variable, Variable] = {}
    equations = []
    for equation in jaxpr.equations:
        inputs = [merged.get(each, each) for each in equation.inputs]
        if equation.source and not equation.source.effects:
            key = (equation.source.primitive, *map(_identity, inputs), *equation.params.items())
            if (outputs := first.setdefault(key, equation.outputs)) is not equation.outputs:
                merged.update(zip(equation.outputs, outputs))
                continue
        equations.append(equation._replace(inputs=inputs))
    jaxpr.equations, jaxpr.outputs = equations, [merged.get(x, x) for x in jaxpr.outputs]


def _identity(x: Variable) -> Any:
    return x if x.constant is None or x.shape else (x.dtype, x.constant.tobytes())

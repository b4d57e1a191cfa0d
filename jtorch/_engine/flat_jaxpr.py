"""A jaxpr with its calls inlined and its dead equations dropped."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from jax.extend.core import Literal

# Primitives that only call another jaxpr, with the parameter that holds it.
CALLS = {
    "jit": "jaxpr",
    "remat2": "jaxpr",
    "closed_call": "call_jaxpr",
    "custom_jvp_call": "call_jaxpr",
    "custom_vjp_call": "call_jaxpr",
}
# Calls whose derivative may read an input that their value does not.
_CUSTOM = {"custom_jvp_call", "custom_vjp_call"}
_IDENTITIES = {"copy", "name", "optimization_barrier", "stop_gradient"}


class Variable:
    """An array in a graph. Its sizes may be symbolic."""

    def __init__(self, aval: Any, constant: Any = None) -> None:
        self.shape: tuple[Any, ...] = aval.shape
        self.dtype: np.dtype = aval.dtype
        self.constant = constant


class Equation(NamedTuple):
    """One primitive applied to variables."""

    name: str
    inputs: list[Variable]
    outputs: list[Variable]
    params: dict[str, Any]


class Graph:
    """The equations that a jaxpr's results need, in order."""

    def __init__(self, closed: Any) -> None:
        self.equations: list[Equation] = []
        self.inputs = [Variable(each.aval) for each in closed.jaxpr.invars]
        self.outputs = self._inline(closed, self.inputs)
        self.needed, _ = _upstream(self.outputs, self.equations)
        computed = [each for each in self.equations if each.name not in _CUSTOM]
        _, self.equations = _upstream(self.outputs, computed)

    def reads(self, position: int) -> bool:
        """Return whether any result, or its derivative, depends on the input at `position`."""
        return self.inputs[position] in self.needed

    def _inline(self, closed: Any, arguments: Sequence[Variable]) -> list[Variable]:
        jaxpr = getattr(closed, "jaxpr", closed)
        known = dict(zip(jaxpr.invars, arguments))
        for each, value in zip(jaxpr.constvars, getattr(closed, "consts", ())):
            known[each] = _constant(each.aval, value)

        def read(atom: Any) -> Variable:
            return _constant(atom.aval, atom.val) if isinstance(atom, Literal) else known[atom]

        for equation in jaxpr.eqns:
            name, inputs = equation.primitive.name, [read(atom) for atom in equation.invars]
            if name in CALLS:
                outputs = self._inline(equation.params[CALLS[name]], inputs)
                if name in _CUSTOM:
                    self.equations.append(Equation(name, inputs, outputs, {}))
            elif name == "custom_linear_solve":
                # Of its four jaxprs, only the solve runs. The others serve its derivatives.
                counts = equation.params["const_lengths"]
                fixed = inputs[counts.matvec + counts.vecmat :][: counts.solve]
                outputs = self._inline(
                    equation.params["jaxprs"].solve, fixed + inputs[sum(counts) :]
                )
            elif name in _IDENTITIES or _keeps_dtype(equation):
                outputs = inputs
            else:
                outputs = [Variable(each.aval) for each in equation.outvars]
                self.equations.append(Equation(name, inputs, outputs, equation.params))
            known.update(zip(equation.outvars, outputs))
        return [read(atom) for atom in jaxpr.outvars]


def _upstream(
    outputs: Sequence[Variable], equations: Sequence[Equation]
) -> tuple[set[Variable], list[Equation]]:
    """Return the variables and the equations that lead to `outputs`."""
    needed, kept = set(outputs), []
    for equation in reversed(equations):
        if not needed.isdisjoint(equation.outputs):
            needed.update(equation.inputs)
            kept.append(equation)
    return needed, kept[::-1]


def _keeps_dtype(equation: Any) -> bool:
    return (
        equation.primitive.name == "convert_element_type"
        and equation.invars[0].aval.dtype == equation.outvars[0].aval.dtype
    )


def _constant(aval: Any, value: Any) -> Variable:
    return Variable(aval, np.asarray(value, aval.dtype)[()])

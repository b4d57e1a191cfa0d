"""A jaxpr with its calls inlined and its dead equations dropped. Both backends read this form."""

import collections
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from jax import lax

from jtorch._engine.platform import jax_compat
from jtorch._engine.platform.jax_compat import Literal

# Primitives that only call another jaxpr, with the parameter that holds it.
_CALLS = {
    "jit": "jaxpr",
    "remat2": "jaxpr",
    "closed_call": "call_jaxpr",
    "custom_jvp_call": "call_jaxpr",
    "custom_vjp_call": "call_jaxpr",
    "vendor_call": "kernel",
}
# Calls whose derivative may read an input that their value does not.
_CUSTOM = {"custom_jvp_call", "custom_vjp_call"}
# These tell a compiler something, and return their inputs.
IDENTITIES = {"copy", "fence", "name", "optimization_barrier", "stop_gradient"}


class Variable:
    """An array between equations. Its sizes may be symbolic."""

    def __init__(self, shape: tuple[Any, ...], dtype: np.dtype, constant: Any = None) -> None:
        self.shape, self.dtype, self.constant = shape, dtype, constant

    def like(self, shape: Sequence[Any] | None = None) -> "Variable":
        """Return a new variable of this dtype, and by default of this shape."""
        return Variable(self.shape if shape is None else tuple(shape), self.dtype)


class Equation(NamedTuple):
    """One primitive applied to variables."""

    name: str
    inputs: list[Variable]
    outputs: list[Variable]
    params: dict[str, Any]
    # The JAX equation that it came from, if any.
    source: Any = None
    # A JAX function of the inputs, which a pass has chosen in place of the primitive.
    lowering: Callable[..., Any] | None = None

    def bind(self, *arrays: Any) -> Any:
        """Apply the primitive itself to JAX arrays."""
        primitive = self.source.primitive
        with self.source.ctx.manager:
            return primitive.bind(*arrays, **primitive.get_bind_params(self.params))


class FlatJaxpr:
    """The equations that a jaxpr's results need, in order. Only XLA has a use for `IDENTITIES`."""

    def __init__(self, closed: Any, keep_identities: bool = False) -> None:
        self.equations: list[Equation] = []
        self.inputs = [*map(_variable, closed.jaxpr.invars)]
        # The inputs that hold a program's Python numbers.
        self.numbers: set[Variable] = set()
        self._keep_identities = keep_identities
        self.outputs = self._inline(closed, self.inputs)
        self._needed, _ = _upstream(self.outputs, self.equations)
        self.replace([each for each in self.equations if each.name not in _CUSTOM])

    def reads(self, position: int) -> bool:
        """Return whether any result, or its derivative, depends on the input at `position`."""
        return self.inputs[position] in self._needed

    def replace(self, equations: Sequence[Equation]) -> None:
        """Take these equations in place of the present ones, and drop those that are dead."""
        _, self.equations = _upstream(self.outputs, equations)

    def inlined(
        self, closed: Any, arguments: Sequence[Variable]
    ) -> tuple[list[Equation], list[Variable]]:
        """Return the equations and the results of another jaxpr, on variables of this one."""
        own, self.equations = self.equations, []
        outputs = self._inline(closed, arguments)
        added, self.equations = self.equations, own
        return added, outputs

    def users(self) -> dict[Variable, list[str]]:
        """Return the names of the equations that read each variable, and "result" for an output."""
        users = collections.defaultdict(list)
        for equation in self.equations:
            for variable in dict.fromkeys(equation.inputs):
                users[variable].append(equation.name)
        for variable in self.outputs:
            users[variable].append("result")
        return users

    def evaluate(self, arrays: Sequence[Any]) -> list[Any]:
        """Return the outputs for some inputs, with JAX operations."""
        known = dict(zip(self.inputs, arrays))
        for equation in self.equations:
            arguments = [known.get(each, each.constant) for each in equation.inputs]
            results = (equation.lowering or equation.bind)(*arguments)
            is_several = isinstance(results, list | tuple)
            known.update(zip(equation.outputs, results if is_several else [results]))
        return [known.get(each, each.constant) for each in self.outputs]

    def _inline(self, closed: Any, arguments: Sequence[Variable]) -> list[Variable]:
        jaxpr = getattr(closed, "jaxpr", closed)
        known = dict(zip(jaxpr.invars, arguments))
        for each, value in zip(jaxpr.constvars, getattr(closed, "consts", ())):
            known[each] = _constant(each, value)

        def read(atom: Any) -> Variable:
            return _constant(atom, atom.val) if isinstance(atom, Literal) else known[atom]

        for equation in jaxpr.eqns:
            known.update(zip(equation.outvars, self._add(equation, [*map(read, equation.invars)])))
        return [*map(read, jaxpr.outvars)]

    def _add(self, source: Any, inputs: list[Variable]) -> list[Variable]:
        name = "fence" if jax_compat.is_fence(source) else source.primitive.name
        params = source.params
        if not self._keep_identities:
            if name in IDENTITIES or _keeps_dtype(source):
                return inputs
        elif name == "remat2" and params["differentiated"] and params["prevent_cse"]:
            inputs = self._behind_barrier(inputs)  # Or XLA would keep the first results instead.
        if name in _CALLS:
            outputs = self._inline(params[_CALLS[name]], inputs)
            if name in _CUSTOM:
                self.equations.append(Equation(name, inputs, outputs, {}))
        elif name == "custom_linear_solve":
            # Of its four jaxprs, only the solve runs. The others serve its derivatives.
            counts = params["const_lengths"]
            fixed = inputs[counts.matvec + counts.vecmat :][: counts.solve]
            outputs = self._inline(params["jaxprs"].solve, fixed + inputs[sum(counts) :])
        else:
            outputs = [*map(_variable, source.outvars)]
            self.equations.append(Equation(name, inputs, outputs, params, source))
        return outputs

    def _behind_barrier(self, inputs: list[Variable]) -> list[Variable]:
        outputs = [each.like() for each in inputs]
        self.equations.append(Equation("optimization_barrier", inputs, outputs, {}, None, _barrier))
        return outputs


def evaluate_given(closed: Any, arguments: Sequence[Any], known: Sequence[Any]) -> list[Any]:
    """Return a jaxpr's further results, given its first ones, which are not computed again."""
    jaxpr = closed.jaxpr
    arrays = dict(zip([*jaxpr.constvars, *jaxpr.invars], [*closed.consts, *arguments]))
    for atom, array in zip(jaxpr.outvars, known):
        if not isinstance(atom, Literal):
            arrays.setdefault(atom, array)

    def read(atom: Any) -> Any:
        return atom.val if isinstance(atom, Literal) else arrays[atom]

    for equation in jaxpr.eqns:
        if equation.effects or not all(each in arrays for each in equation.outvars):
            results = Equation("", [], [], equation.params, equation).bind(
                *map(read, equation.invars)
            )
            several = results if equation.primitive.multiple_results else [results]
            for variable, result in zip(equation.outvars, several):
                arrays.setdefault(variable, result)
    return [*map(read, jaxpr.outvars[len(known) :])]


def _barrier(*arrays: Any) -> Any:
    return lax.optimization_barrier(arrays)


def _upstream(
    outputs: Sequence[Variable], equations: Sequence[Equation]
) -> tuple[set[Variable], list[Equation]]:
    """Return the variables and the equations that lead to `outputs`, or to an effect."""
    needed, kept = set(outputs), []
    for equation in reversed(equations):
        if not needed.isdisjoint(equation.outputs) or (equation.source and equation.source.effects):
            needed.update(equation.inputs)
            kept.append(equation)
    return needed, kept[::-1]


def _keeps_dtype(source: Any) -> bool:
    return (
        source.primitive.name == "convert_element_type"
        and source.invars[0].aval.dtype == source.outvars[0].aval.dtype
    )


def _variable(atom: Any) -> Variable:
    return Variable(atom.aval.shape, atom.aval.dtype)


def _constant(atom: Any, value: Any) -> Variable:
    return Variable(atom.aval.shape, atom.aval.dtype, np.asarray(value, atom.aval.dtype)[()])

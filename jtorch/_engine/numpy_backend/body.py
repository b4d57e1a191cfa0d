"""Turns equations into lines of Python, which reuse or free each temporary at its last use."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jtorch._engine.flat_jaxpr import Equation, FlatJaxpr, Variable
from jtorch._engine.numpy_backend.rules import RULES, Rule, helper

# Views that show each element of their input once, so that a result can be built in them.
_WHOLE_VIEWS = {"reshape", "transpose"}


@helper
def written(array: Any, prepare: Callable[[Any], Callable[[], Any]], is_spare: bool) -> Any:
    """Return an array after the write that an in-place rule prepares: a copy, unless `is_spare`."""
    target = np.array(array, order="C", copy=None if is_spare else True)
    prepare(target)()
    return target


class Body:
    """The parameters, lines and constants of a simplified jaxpr's NumPy function.

    It takes the symbols and the inputs. With `takes_outs` it then takes, for each result, an array
    that it may fill and return, or None. An equation with no translation raises
    NotImplementedError.
    """

    def __init__(
        self,
        jaxpr: FlatJaxpr,
        symbols: Sequence[str],
        subroutine: Callable[[Any, bool], Any],
        may_overwrite: bool = False,
        takes_outs: bool = False,
    ) -> None:
        self.symbols, self.subroutine = symbols, subroutine
        self.names = {each: f"x{at}" for at, each in enumerate(jaxpr.inputs)}
        self.outs = {each: f"out{at}" for at, each in enumerate(jaxpr.outputs) if takes_outs}
        self.parameters = [*symbols, *self.names.values(), *self.outs.values()]
        self.lines: list[str] = []
        self.constants: dict[str, Any] = {}
        self.boxed: dict[Variable, str] = {}
        self._follow_memory(jaxpr)
        self.overwrites = may_overwrite and _may_overwrite(jaxpr)
        for at, equation in enumerate(jaxpr.equations):
            self._add(at, equation, self.overwrites and equation.outputs == jaxpr.outputs)
        results = ", ".join(map(self._name, jaxpr.outputs))
        self.lines.append(f"return {results}" if self.overwrites else f"return [{results}]")

    def constant(self, value: Any) -> str:
        """Return a name by which the lines can refer to a value."""
        name = f"c{len(self.constants)}"
        self.constants[name] = value
        return name

    def _follow_memory(self, jaxpr: FlatJaxpr) -> None:
        """Find the temporaries that each variable may view, and where each is last used."""
        self.bases: dict[Variable, set[Variable]] = {}
        self.wholes: set[Variable] = set()  # Those that show all of one temporary.
        self.last_use: dict[Variable, int] = {}
        for at, equation in enumerate(jaxpr.equations):
            found, inputs = _rule(equation), equation.inputs
            self.last_use.update(dict.fromkeys([*inputs, *equation.outputs], at))
            if found.allocates or found.takes_out or found.in_place:
                self.bases.update({each: {each} for each in equation.outputs})
                self.wholes.update(equation.outputs)
            else:
                viewed = {base for each in inputs for base in self.bases.get(each, ())}
                self.bases.update(dict.fromkeys(equation.outputs, viewed))
                if equation.name in _WHOLE_VIEWS and inputs[0] in self.wholes and inputs[0].shape:
                    self.wholes.update(equation.outputs)
        self.last_use.update(dict.fromkeys(jaxpr.outputs, len(jaxpr.equations)))
        self.last_read: dict[Variable, int] = {}
        for each, bases in self.bases.items():
            for base in bases:
                self.last_read[base] = max(self.last_read.get(base, 0), self.last_use[each])

    def _spare(self, at: int, equation: Equation, candidates: list[Variable]) -> Variable | None:
        """Return an input that is just like the result, and whose memory nothing else needs."""
        result = equation.outputs[0]
        for each in candidates:
            if each in self.wholes and each.shape and each.dtype == result.dtype:
                (base,) = self.bases[each]
                if self.last_read[base] == at and each.shape == result.shape:
                    views = {x for x in equation.inputs if base in self.bases.get(x, ())}
                    if len(views) == 1:
                        return each
        return None

    def _add(self, at: int, equation: Equation, overwrites: bool) -> None:
        found, outputs = _rule(equation), equation.outputs
        name = self._boxed if found.elementwise and outputs[0].shape else self._name
        arguments = [*map(name, equation.inputs)]
        bodies = [self._call(each, False) for each in equation.params.get("bodies", ())]
        bodies += [self._call(each, True) for each in equation.params.get("regions", ())]
        spare, options = None, {}
        if found.takes_out:
            if found.elementwise and outputs[0] not in self.outs:
                spare = self._spare(at, equation, equation.inputs)
            options["out"] = self.names[spare] if spare else self.outs.get(outputs[0])
        if found.in_place and not overwrites:
            write = found.emit(equation, "target", *arguments[1:])
            is_spare = equation.inputs.count(equation.inputs[0]) == 1 and bool(
                self._spare(at, equation, equation.inputs[:1])
            )
            expression = write and f"written({arguments[0]}, lambda target: {write}, {is_spare})"
        else:
            expression = found.emit(equation, *bodies, *arguments, **options)
        if expression is None:
            raise NotImplementedError(equation.name)
        for index, each in enumerate(outputs):
            self.names[each] = self.names[spare] if spare else f"t{at}_{index}"
        self.lines.append(f"{', '.join(map(self.names.__getitem__, outputs))} = {expression}")
        done = [
            self.names[each]
            for each in dict.fromkeys([*equation.inputs, *outputs])
            if self.last_use[each] == at and each.shape and each is not spare
        ]
        if done := [name for name in done if name.startswith("t")]:
            self.lines.append(f"del {', '.join(done)}")

    def _call(self, jaxpr: FlatJaxpr, takes_outs: bool) -> str:
        function = f"{self.constant(self.subroutine(jaxpr, takes_outs))}.run"
        return f"partial({', '.join([function, *self.symbols])})" if self.symbols else function

    def _name(self, variable: Variable) -> str:
        if variable not in self.names:
            self.names[variable] = self.constant(variable.constant)
        return self.names[variable]

    def _boxed(self, variable: Variable) -> str:
        """Name a constant scalar as an array, which a ufunc would otherwise make on each call."""
        if variable.constant is None or variable.shape:
            return self._name(variable)
        if variable not in self.boxed:
            self.boxed[variable] = self.constant(np.array(variable.constant))
        return self.boxed[variable]


def _rule(equation: Equation) -> Rule:
    if equation.name not in RULES:
        raise NotImplementedError(equation.name)
    return RULES[equation.name]


def _may_overwrite(jaxpr: FlatJaxpr) -> bool:
    """Return whether the one result is the first input, changed in place by its only user."""
    if not (jaxpr.equations and jaxpr.inputs):
        return False
    last, first = jaxpr.equations[-1], jaxpr.inputs[0]
    if not (_rule(last).in_place and last.inputs[0] is first and last.outputs == jaxpr.outputs):
        return False
    return sum(equation.inputs.count(first) for equation in jaxpr.equations) == 1

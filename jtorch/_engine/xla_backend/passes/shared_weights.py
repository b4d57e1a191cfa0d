"""Turns the many small products that a loop adds to a weight's gradient into one large product."""

from typing import Any, NamedTuple

from jax import lax

from jtorch._engine.flat_jaxpr import Equation, FlatJaxpr, Variable
from jtorch._engine.xla_backend.passes.editing import call

_OVER_ROWS = (((0,), (0,)), ((), ()))
# Products over fewer rows than this are merged with those that they are added to.
_FEW_ROWS = 256


class _Products(NamedTuple):
    """A sum of matrix products over rows, with the equation of one of them."""

    lefts: list[Variable]
    rights: list[Variable]
    equation: Equation

    def kind(self) -> tuple[Any, ...]:
        operands = self.lefts[0], self.rights[0]
        return *((each.shape[1], each.dtype) for each in operands), *self.equation.params.items()


def merge_products(jaxpr: FlatJaxpr) -> None:
    """Replace each sum of small products by one product of their operands, joined."""
    users = jaxpr.users()
    sums: dict[Variable, _Products] = {}
    absorbed: set[Variable] = set()
    for equation in jaxpr.equations:
        if _is_small_product(equation):
            sums[equation.outputs[0]] = _Products(
                equation.inputs[:1], equation.inputs[1:], equation
            )
        elif all(each in sums and len(users[each]) == 1 for each in equation.inputs) and (
            merged := _merged(equation, [sums[each] for each in equation.inputs])
        ):
            sums[equation.outputs[0]] = merged
            absorbed.update(equation.inputs)
    equations = []
    for equation in jaxpr.equations:
        if not equation.outputs or (result := equation.outputs[0]) not in sums:
            equations.append(equation)
        elif result not in absorbed:
            equations += _one_product(sums[result], result)
    jaxpr.replace(equations)


def _is_small_product(equation: Equation) -> bool:
    if equation.name != "dot_general" or equation.params["dimension_numbers"] != _OVER_ROWS:
        return False
    left, right = equation.inputs
    return len(left.shape) == len(right.shape) == 2 and left.shape[0] < _FEW_ROWS


def _merged(equation: Equation, terms: list[_Products]) -> _Products | None:
    if equation.name == "transpose" and tuple(equation.params["permutation"]) == (1, 0):
        return _Products(terms[0].rights, terms[0].lefts, terms[0].equation)
    if equation.name in ("add", "add_any") and terms[0].kind() == terms[1].kind():
        first, second = terms
        return _Products(first.lefts + second.lefts, first.rights + second.rights, first.equation)
    return None


def _one_product(terms: _Products, result: Variable) -> list[Equation]:
    equations, operands = [], []
    for parts in (terms.lefts, terms.rights):
        joined = parts[0]
        if len(parts) > 1:
            joined = joined.like([sum(part.shape[0] for part in parts), joined.shape[1]])
            equations.append(call("concatenate", _join, parts, joined))
        operands.append(joined)
    return [*equations, terms.equation._replace(inputs=operands, outputs=[result])]


def _join(*parts: Any) -> Any:
    return lax.concatenate(parts, 0)

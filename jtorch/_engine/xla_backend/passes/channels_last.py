"""Carries a convolution's layout through to the next, so that no transpose is ever run."""

import functools

from jax import lax

from jtorch._engine.flat_jaxpr import Equation, FlatJaxpr, Variable
from jtorch._engine.xla_backend.passes.editing import ELEMENTWISE, call
from jtorch._engine.xla_backend.passes.reductions import COMBINERS


def propagate(jaxpr: FlatJaxpr) -> None:
    """Move each transpose from channels last past the equations that do not mind the layout."""
    # For an array that is made with its axis 1 last, the variable that holds it so.
    twins: dict[Variable, Variable] = {}
    equations: list[Equation] = []
    for equation in jaxpr.equations:
        equations += _moved(equation, twins) or [equation]
    jaxpr.replace(equations)


def _moved(equation: Equation, twins: dict[Variable, Variable]) -> list[Equation] | None:
    """Return equations that do the same with channels last. Their spare transposes will be dead."""
    name, inputs, outputs, params, *_ = equation
    ranks = {len(each.shape) for each in inputs} - {0}
    if len(ranks) != 1 or (rank := ranks.pop()) < 3:
        return None
    to_first, to_last = (0, rank - 1, *range(1, rank - 1)), (0, *range(2, rank), 1)
    permutation = tuple(params["permutation"]) if name == "transpose" else None
    if not any(each in twins for each in inputs):
        if permutation == to_first:
            twins[outputs[0]] = inputs[0]
        return None
    if permutation == to_last:
        return [call("copy", lambda x: x, [twins[inputs[0]]], outputs[0])]
    if name in COMBINERS and set(range(2, rank)) <= set(params["axes"]):
        axes = tuple(sorted(to_first[axis] for axis in params["axes"]))
        return [equation._replace(inputs=[twins[inputs[0]]], params=params | {"axes": axes})]
    if name == "concatenate":
        params = params | {"dimension": to_first[params["dimension"]]}
    elif name not in ELEMENTWISE and name != "fence":
        return None
    entering = {x: _permuted(x, to_last) for x in inputs if x.shape and x not in twins}
    leaving = {x: _permuted(x, to_last) for x in outputs if x.shape}
    twins.update(leaving)
    inputs, outputs = ([entering.get(x) or twins.get(x, x) for x in xs] for xs in (inputs, outputs))
    return [
        *(_transpose(x, to_last, twin) for x, twin in entering.items()),
        equation._replace(inputs=inputs, outputs=outputs, params=params),
        *(_transpose(twin, to_first, x) for x, twin in leaving.items()),
    ]


def _permuted(x: Variable, permutation: tuple[int, ...]) -> Variable:
    return x.like([x.shape[dim] for dim in permutation])


def _transpose(x: Variable, permutation: tuple[int, ...], result: Variable) -> Equation:
    return call("transpose", functools.partial(lax.transpose, permutation=permutation), [x], result)

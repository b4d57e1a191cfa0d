"""Computes once, and stores, the arrays that XLA's CPU backend would fuse badly."""

import math
from typing import NamedTuple

from jtorch._engine.flat_jaxpr import Equation, FlatJaxpr, Variable
from jtorch._engine.platform import jax_compat
from jtorch._engine.xla_backend.passes.editing import ELEMENTWISE, followed_by

_MOVES = {"broadcast_in_dim", "pad", "reshape", "slice", "split", "squeeze", "transpose"}

# XLA repeats a cheap expression in each of its users, however long it grows. Past these limits,
# computing it once is faster, and in an unrolled loop the repeats would be quadratic.
_MAX_OPERATIONS = 40
_MAX_LOADS = 4
_FEW_OPERATIONS = 3
_SUMMED_OPERATIONS = 5
_SHORT_AXIS = 8
_TINY = 1 << 10
_SMALL = 1 << 17


class Expression(NamedTuple):
    """What XLA would fuse into each user of an array."""

    operations: int
    loads: frozenset[Variable]
    # Whether it repeats elements along a short inner axis, as a pool's gradient does.
    stutters: bool


def store_costly_expressions(jaxpr: FlatJaxpr) -> None:
    """Follow the expressions that grow through a program, and fence those better stored."""
    users, equations = jaxpr.users(), []
    expressions: dict[Variable, Expression] = {}
    for equation in jaxpr.equations:
        stored = []
        if equation.name in ELEMENTWISE or equation.name in _MOVES:
            size = math.prod(equation.outputs[0].shape)
            made = _grown(equation, size, expressions)
            stored = [x for x in equation.outputs if _is_better_stored(made, users[x], size)]
            expressions.update((x, made) for x in equation.outputs if x not in stored)
        equations += followed_by(equation, stored, "fence", jax_compat.fence)
    jaxpr.replace(equations)


def _grown(equation: Equation, size: int, expressions: dict[Variable, Expression]) -> Expression:
    parts = [
        expressions.get(operand) or Expression(0, frozenset([operand]), False)
        for operand in equation.inputs
        if math.prod(operand.shape) >= (2 if equation.name == "pad" else max(size, 2))
    ]
    is_work = equation.name in ELEMENTWISE and equation.name != "guard"
    return Expression(
        is_work + sum(part.operations for part in parts),
        frozenset[Variable]().union(*(part.loads for part in parts)),
        any(part.stutters for part in parts) or _stutters(equation),
    )


def _stutters(equation: Equation) -> bool:
    if equation.name not in ELEMENTWISE and equation.name != "broadcast_in_dim":
        return False
    shape = equation.outputs[0].shape
    dims = equation.params.get("broadcast_dimensions", range(len(shape)))
    return any(
        sizes.get(0, 1) > 1 and sizes.get(dim, 1) == 1 < length <= _SHORT_AXIS
        for sizes in (dict(zip(dims, operand.shape)) for operand in equation.inputs)
        for dim, length in enumerate(shape)
    )


def _is_better_stored(expression: Expression, users: list[str], size: int) -> bool:
    operations, loads, stutters = expression
    if len(users) > 1 and (operations > _MAX_OPERATIONS or len(loads) > _MAX_LOADS):
        return True
    # A kernel's gradient transposes its operands, and would gather every load of the expression.
    if operations > _FEW_OPERATIONS and "conv_general_dilated" in users:
        return True
    # A sum's loop is not vectorised around a long expression, such as a loss.
    is_summed = jax_compat.REDUCES_IN_LOOPS and "reduce_sum" in users
    if is_summed and operations > _SUMMED_OPERATIONS and size > _TINY:
        return True
    # Neither is vectorised: reading at several places in one loop, or dividing to find an element.
    is_cut = size < _SMALL and ("split" in users or users.count("slice") > 1)
    return operations > 0 and (is_cut or (stutters and size >= _SMALL // 8 and "reshape" in users))

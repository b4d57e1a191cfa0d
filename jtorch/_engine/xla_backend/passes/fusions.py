"""Tells which arrays to compute once and store, because XLA's CPU backend would fuse them badly."""

import math
from typing import Any, NamedTuple

from jtorch._engine.numpy_backend.rules import RULES
from jtorch._engine.platform import jax_compat
from jtorch._engine.xla_backend.passes.flatten import Line, Wire

ELEMENTWISE = {name for name, rule in RULES.items() if rule.elementwise}
ELEMENTWISE |= {"optimization_barrier", "stop_gradient", "copy"}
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
    loads: frozenset[Wire]
    # Whether it repeats elements along a short inner axis, as a pool's gradient does.
    stutters: bool


class Fusions:
    """Follows the expressions that grow through a program's lines."""

    def __init__(self) -> None:
        self.expressions: dict[Wire, Expression] = {}

    def to_store(self, line: Line) -> list[Wire]:
        """Take in the next line, and return those of its results that should be stored."""
        name = line.equation.primitive.name
        if name not in ELEMENTWISE and name not in _MOVES:
            return []
        size = math.prod(line.equation.outvars[0].aval.shape)
        parts = [
            self.expressions.get(wire) or Expression(0, frozenset([wire]), False)
            for wire, atom in zip(line.inputs, line.equation.invars)
            if math.prod(atom.aval.shape) >= (2 if name == "pad" else max(size, 2))
        ]
        made = Expression(
            (name in ELEMENTWISE) + sum(part.operations for part in parts),
            frozenset[Wire]().union(*(part.loads for part in parts)),
            any(part.stutters for part in parts) or _stutters(line.equation),
        )
        stored = [wire for wire in line.outputs if _is_better_stored(made, wire.users, size)]
        self.expressions.update((wire, made) for wire in line.outputs if wire not in stored)
        return stored


def _stutters(equation: Any) -> bool:
    if equation.primitive.name not in (*ELEMENTWISE, "broadcast_in_dim"):
        return False
    shape = equation.outvars[0].aval.shape
    dims = equation.params.get("broadcast_dimensions", range(len(shape)))
    return any(
        sizes.get(0, 1) > 1 and sizes.get(dim, 1) == 1 < length <= _SHORT_AXIS
        for sizes in (dict(zip(dims, atom.aval.shape)) for atom in equation.invars)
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

"""Marks the elementwise ops, whose result lies in memory in the same order as their input.

Code relies on that when it transposes, applies such an op, transposes back and calls `view`.
"""

from jtorch._ops import (
    arithmetic,
    comparison,
    complex_numbers,
    division,
    logic,
    powers,
    rounding,
    selection,
    transcendental,
    trigonometry,
)
from jtorch._ops.nn import activation, dropout
from jtorch._tensor.declare import declarations_in

_FAMILIES = (
    *(activation, arithmetic, comparison, complex_numbers, division, dropout, logic, powers),
    *(rounding, selection, transcendental, trigonometry),
)
_ALWAYS_CONTIGUOUS = {"glu", "gumbel_softmax", "logsigmoid", "masked_fill", "mvlgamma", "rrelu"}

for _family in _FAMILIES:
    for _op in declarations_in(_family):
        _op.keeps_layout = _op.name not in _ALWAYS_CONTIGUOUS

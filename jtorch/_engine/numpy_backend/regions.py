"""Finds the runs of equations that can work through large arrays one block at a time.

Their temporaries then stay in the cache, and are never held whole.
"""

import copy
import itertools
from collections.abc import Sequence
from typing import Any

from jtorch._engine.flat_jaxpr import Equation, FlatJaxpr, Variable
from jtorch._engine.numpy_backend import blocks
from jtorch._engine.numpy_backend.rules import (
    RULES,
    invocation,
    is_narrow,
    is_one,
    rule,
    size_source,
    without_ones,
)


class _Region:
    """Equations that all treat some leading axes, of the sizes `lead`, alike and apart."""

    def __init__(self, at: int, equation: Equation) -> None:
        self.members = {at: equation}
        self.lead = _parallel_sizes(equation)
        # What adds up those axes is known only after the last block.
        self.sums = set(equation.outputs if _summed_axes(equation) else ())

    def admits(self, other: "_Region", inputs: Sequence[Variable]) -> bool:
        depth = min(len(self.lead), len(other.lead))
        lead = self.lead[:depth]
        return lead == other.lead[:depth] and bool(without_ones(lead)) and not self.sums & {*inputs}

    def absorb(self, other: "_Region") -> None:
        self.members |= other.members
        self.sums |= other.sums
        self.lead = self.lead[: len(other.lead)]


def in_regions(jaxpr: FlatJaxpr) -> tuple[FlatJaxpr, bool | str]:
    """Return the jaxpr with each region as one equation, and the condition on which that pays."""
    if sum(map(_passes, jaxpr.equations)) < 2:
        return jaxpr, False
    readers: dict[Variable, list[int]] = {}
    for at, equation in enumerate(jaxpr.equations):
        for each in equation.inputs:
            readers.setdefault(each, []).append(at)
    readers |= {each: [-1] for each in jaxpr.outputs}
    blocked, sizes = copy.copy(jaxpr), set()
    blocked.equations = []
    for region in _partition(jaxpr.equations):
        members = [region.members[at] for at in sorted(region.members)]
        if not without_ones(region.lead) or sum(map(_passes, members)) < 2:
            blocked.equations += members
            continue
        made = [each for equation in members for each in equation.outputs]
        inputs = dict.fromkeys(x for equation in members for x in equation.inputs)
        inner = copy.copy(jaxpr)
        inner.equations = members
        inner.inputs = [x for x in inputs if x not in made and (x.constant is None or x.shape)]
        inner.outputs = [x for x in made if not region.members.keys() >= {*readers.get(x, ())}]
        own = {size_source(each.shape) for each in (*inner.inputs, *made)}
        own = {size for size in own if not size.isdigit() or int(size) >= blocks.LEAST_ELEMENTS}
        summed = [each in region.sums for each in inner.outputs]
        shapes = {x.shape[len(region.lead) :] for x in (*inner.inputs, *made)}
        params = {"regions": [inner], "lead": region.lead, "summed": summed, "rows": shapes}
        whole = Equation("blocks", inner.inputs, inner.outputs, params)
        blocked.equations += [whole] if own else members
        sizes |= own
    if not sizes or any(map(str.isdigit, sizes)):
        return blocked, bool(sizes)
    return blocked, " or ".join(f"{size} >= {blocks.LEAST_ELEMENTS}" for size in _largest(sizes))


def _largest(sizes: set[str]) -> list[str]:
    """Drop the products that are part of another."""
    factors = {size: sorted(size.split("*")) for size in sizes}
    return sorted(
        size
        for size, own in factors.items()
        if not any(
            len(other) > len(own) and all(other.count(each) >= own.count(each) for each in own)
            for other in factors.values()
        )
    )


def _partition(equations: Sequence[Equation]) -> list[_Region]:
    """Return regions in an order in which they can run. One grows until an outsider reads it."""
    closed: list[_Region] = []
    growing: dict[_Region, None] = {}
    homes: dict[Variable, _Region] = {}
    for at, equation in enumerate(equations):
        region = _Region(at, equation)
        sources = dict.fromkeys(homes[x] for x in equation.inputs if homes.get(x) in growing)
        for source in sorted(sources, key=lambda each: len(each.lead)):
            del growing[source]
            if not source.admits(region, equation.inputs):
                closed.append(source)
                continue
            homes |= {x: source for each in region.members.values() for x in each.outputs}
            source.absorb(region)
            region = source
        homes |= dict.fromkeys(equation.outputs, region)
        if without_ones(region.lead):
            growing[region] = None
        else:
            closed.append(region)
    return closed + list(growing)


def _passes(equation: Equation) -> float:
    """Return about how many passes over memory an equation makes, if it can be in a region."""
    found = RULES.get(equation.name)
    if not found or not (found.elementwise or found.parallel_axes):
        return 0
    is_scalar = not any(each.shape for each in equation.inputs)
    return 0 if is_scalar else abs(found.weight) + (equation.name == "dot_general")


def _summed_axes(equation: Equation) -> int:
    """Return how many leading axes an equation adds up, if it may do so in parts."""
    if equation.name != "reduce_sum" or is_narrow(equation.outputs[0].dtype):
        return 0
    axes = equation.params["axes"]
    return next(dim for dim in itertools.count() if dim not in axes)


def _parallel_sizes(equation: Equation) -> tuple[Any, ...]:
    found = RULES.get(equation.name)
    if found and found.elementwise:
        return equation.outputs[0].shape
    depth = _summed_axes(equation) or (
        found and found.parallel_axes and found.parallel_axes(equation)
    )
    lead = equation.inputs[0].shape[:depth] if depth else ()
    return () if all(map(is_one, lead)) else lead


@rule("blocks")
def _blocks(equation: Equation, function: str, *inputs: str) -> str:
    params = equation.params
    results = [
        None if is_summed else (each.shape, each.dtype)
        for each, is_summed in zip(equation.outputs, params["summed"])
    ]
    rows = ", ".join(sorted(map(size_source, params["rows"])))
    arrays = [function, f"[{', '.join(inputs)}]", f"max([{rows}])"]
    call = invocation(blocks.in_blocks, arrays, params["lead"], results)
    return call if len(results) > 1 else f"{call}[0]"

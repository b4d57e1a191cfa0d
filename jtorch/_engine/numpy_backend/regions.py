"""Finds the runs of equations that can work through large arrays one block at a time.

Their temporaries then stay in the cache, and are never held whole.
"""

import copy
import itertools
from collections.abc import Sequence
from typing import Any

from jtorch._engine.flat_jaxpr import Equation, FlatJaxpr, Variable
from jtorch._engine.numpy_backend import cache_blocks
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

    def equations(self) -> list[Equation]:
        return [self.members[at] for at in sorted(self.members)]

    def inputs(self) -> list[Variable]:
        """Return what the region reads from outside, apart from constant scalars."""
        equations = self.equations()
        made = {x for each in equations for x in each.outputs}
        read = dict.fromkeys(x for each in equations for x in each.inputs if x not in made)
        return [x for x in read if x.constant is None or x.shape]

    def as_equation(self, outer: FlatJaxpr, shared: set[Variable]) -> Equation:
        """Return an equation for the whole, whose results are those in `shared`."""
        inner = copy.copy(outer)
        inner.inputs, inner.equations = self.inputs(), self.equations()
        inner.outputs = [x for each in inner.equations for x in each.outputs if x in shared]
        params = {"regions": [inner], "lead": self.lead, "sums": self.sums}
        return Equation("blocks", inner.inputs, inner.outputs, params)


def in_regions(jaxpr: FlatJaxpr) -> tuple[FlatJaxpr, bool | str]:
    """Return the jaxpr with each region as one equation, and the condition on which that pays."""
    if sum(map(_passes, jaxpr.equations)) < 2 or not _may_be_large(_shapes(jaxpr.equations)):
        return jaxpr, False
    regions = _partition(jaxpr)
    shared = set(jaxpr.outputs).union(*(region.inputs() for region in regions))
    blocked, sizes = copy.copy(jaxpr), set()
    blocked.equations = []
    for region in regions:
        members = region.equations()
        is_chain = without_ones(region.lead) and sum(map(_passes, members)) >= 2
        large = _may_be_large(_shapes(members)) if is_chain else set()
        blocked.equations += [region.as_equation(jaxpr, shared)] if large else members
        sizes |= large
    if not sizes or any(map(str.isdigit, sizes)):
        return blocked, bool(sizes)
    return blocked, " or ".join(
        f"{size} >= {cache_blocks.LEAST_ELEMENTS}" for size in _largest(sizes)
    )


def _shapes(equations: Sequence[Equation]) -> set[tuple[Any, ...]]:
    return {x.shape for each in equations for x in (*each.inputs, *each.outputs)}


def _may_be_large(shapes: set[tuple[Any, ...]]) -> set[str]:
    """Return source for the size of each shape, unless it is known to be too small for blocks."""
    sizes = map(size_source, shapes)
    return {
        size for size in sizes if not size.isdigit() or int(size) >= cache_blocks.LEAST_ELEMENTS
    }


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


def _partition(jaxpr: FlatJaxpr) -> list[_Region]:
    """Return regions in an order in which they can run. One grows until an outsider reads it."""
    closed: list[_Region] = []
    growing: dict[_Region, None] = {}
    regions_by_output: dict[Variable, _Region] = {}
    ends = {*jaxpr.inputs, *(x for x, users in jaxpr.users().items() if users == ["result"])}
    for at, equation in enumerate(jaxpr.equations):
        region = _Region(at, equation)
        if equation.name == "transpose" and not ends.isdisjoint(equation.inputs + equation.outputs):
            region.lead = ()  # It is free outside, and inside would limit the axes to be cut.
        sources = dict.fromkeys(
            regions_by_output[x] for x in equation.inputs if regions_by_output.get(x) in growing
        )
        for source in sorted(sources, key=lambda each: len(each.lead)):
            del growing[source]
            if not source.admits(region, equation.inputs):
                closed.append(source)
                continue
            source, region = sorted((source, region), key=lambda each: len(each.members))
            regions_by_output |= {
                x: region for each in source.members.values() for x in each.outputs
            }
            region.absorb(source)
        regions_by_output |= dict.fromkeys(equation.outputs, region)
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
    return equation.inputs[0].shape[:depth] if depth else ()


def _repeats(region: FlatJaxpr) -> list[tuple[int, Any]]:
    """Return each input that is only ever broadcast along its last axis but one, and how far."""
    repeats = []
    for at, x in enumerate(region.inputs):
        if len(x.shape) > 1 and is_one(x.shape[-2]) and not is_one(x.shape[-1]):
            count, *others = {
                each.outputs[0].shape[-2] if RULES[each.name].elementwise else 1
                for each in region.equations
                if x in each.inputs
            }
            repeats += [] if others or is_one(count) else [(at, count)]
    return repeats


@rule("blocks")
def _blocks(equation: Equation, function: str, *inputs: str) -> str:
    params, (inner,) = equation.params, equation.params["regions"]
    results = [None if x in params["sums"] else (x.shape, x.dtype) for x in equation.outputs]
    depth = len(params["lead"])
    rows = ", ".join(sorted({size_source(shape[depth:]) for shape in _shapes(inner.equations)}))
    arrays = [function, f"[{', '.join(inputs)}]", f"max([{rows}])"]
    call = invocation(cache_blocks.in_blocks, arrays, params["lead"], results, _repeats(inner))
    return call if len(results) > 1 else f"{call}[0]"

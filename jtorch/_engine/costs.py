"""Estimates of time, in microseconds, from counts and sizes. The policy decides by them.

"Alone" means outside a fused program: in NumPy for a CPU kernel, and as its own program on a GPU.
"""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from jtorch._core.devices import CPU, device
from jtorch._engine.platform import blas

if TYPE_CHECKING:
    from jtorch._engine.graph import Graph
    from jtorch._engine.kernel import Kernel


@dataclass(frozen=True, slots=True)
class CostProfile:
    """What the engine's basic actions cost on one platform. `tools/calibrate.py` measures them."""

    call: float  # The Python of one call of an op.
    record: float  # What queueing it adds to running it at once.
    launch: float  # Starting a program.
    buffer: float  # Each array that enters or leaves a program.
    copied_byte: float
    flop: float  # Each operation of a matrix product, in XLA.
    element: float  # Each element that a kernel writes, when it runs alone.
    # What a fused program saves on each kernel, each of its primitives and each such element.
    saved_call: float
    saved_primitive: float
    saved_element: float
    compile_base: float  # Compiling the smallest program.
    compile_primitive: float  # Each primitive of a program's distinct kernels.
    compile_repeat: float  # The share of that which each further use of the kernel adds.


CPU_COSTS = CostProfile(
    call=4.0,
    record=1.0,
    launch=40.0,
    buffer=1.5,
    copied_byte=2e-4,
    flop=2.6e-6,
    element=1.8e-4,
    saved_call=0.0,
    saved_primitive=1.0,
    saved_element=1e-4,
    compile_base=25_000.0,
    compile_primitive=2_200.0,
    compile_repeat=0.22,
)
# From JAX's own times on an H100. A kernel alone also costs the Python that finds its program.
GPU_COSTS = CostProfile(
    call=4.0,
    record=0.0,
    launch=43.0,
    buffer=3.5,
    copied_byte=1.6e-4,
    flop=2e-8,
    element=2e-6,
    saved_call=100.0,
    saved_primitive=0.0,
    saved_element=1e-6,
    compile_base=65_000.0,
    compile_primitive=6_900.0,
    compile_repeat=0.13,
)

TIME_ALONE, _SAVING = operator.attrgetter("time_alone"), operator.attrgetter("saving")
# Masks and run-time sizes make a padded program this much slower, even when it is full.
_MASKING = 1.1
# And they make it take this much longer to compile.
PADDED_COMPILE = 1.5


def costs_on(where: device) -> CostProfile:
    """Return the profile of a device's platform."""
    return CPU_COSTS if where is CPU else GPU_COSTS


class Work(NamedTuple):
    """How much a kernel does."""

    primitives: float
    elements: float  # Those written, weighted by their expense. Negative where NumPy is faster.
    flops: float = 0  # Operations inside matrix products.


def estimate_kernel(work: Work, where: device) -> tuple[float, float, float]:
    """Return a kernel's time alone, what a fused program saves of it, and its time to compile."""
    costs, (primitives, elements, flops) = costs_on(where), work
    elements = elements if where is CPU else abs(elements)
    overhead = costs.saved_call + primitives * costs.saved_primitive
    products = product_time(work, where)
    alone = costs.call + overhead + abs(elements) * costs.element + products
    saving = overhead + elements * costs.saved_element + products - flops * costs.flop
    return alone, saving, primitives * costs.compile_primitive


def product_time(work: Work, where: device) -> float:
    """Return the part of a kernel's time alone that goes to matrix products."""
    slowdown = blas.slowdown() if work.flops and where is CPU else 1
    return work.flops * costs_on(where).flop * slowdown


def compile_time(kernels: Iterable["Kernel"], where: device) -> float:
    """Return the time to compile a program. Equal fusions share code, so repeats are cheap."""
    costs, parts = costs_on(where), [part for kernel in kernels for part in kernel.parts]
    distinct = sum(each.compile_time for each in dict.fromkeys(parts))
    repeats = sum(each.compile_time for each in parts) - distinct
    return costs.compile_base + distinct + costs.compile_repeat * repeats


def fused_saving(graph: "Graph", where: device) -> float:
    """Return the time that a graph's program saves on each run."""
    costs, kernels = costs_on(where), graph.kernels
    saving: float = sum(map(_SAVING, kernels))
    if where is not CPU:
        return saving - costs.saved_call
    arrays = sum(graph.specs[each].number is None for each in (*graph.inputs, *graph.outputs))
    saving -= costs.launch + costs.buffer * arrays
    # Alone, a light kernel need not be queued, and one with no NumPy form is launched.
    launched = sum(each.host is None and not each.is_padded for each in kernels)
    saving += launched * costs.launch - len(kernels) * costs.record
    # XLA copies an array that it must both read and overwrite. NumPy need not.
    uses = graph.use_counts()
    targets = [node.inputs[0] for node in graph.nodes if node.kernel.overwrites]
    shared = [each for each in targets if each >= graph.result_count and uses[each] > 1]
    return saving - sum(graph.specs[each].nbytes for each in shared) * costs.copied_byte


def padded_saving(graph: "Graph", where: device, inflation: float) -> float:
    """Return what a padded program saves on one run, if it does `inflation` times the work."""
    costs, kernels = costs_on(where), graph.kernels
    python = len(kernels) * costs.call
    alone: float = sum(map(TIME_ALONE, kernels)) - python
    exact: float = alone - sum(map(_SAVING, kernels))
    overhead = costs.launch + costs.buffer * len(graph.inputs) + len(kernels) * costs.record
    return alone - exact * inflation * _MASKING - overhead

"""Every choice between paths: NumPy or XLA, now or later, and when to compile.

A choice changes speed and the low bits of some results. Runs must repeat, so each is made from
counts and sizes, and never from a timer, a thread's progress or what is cached on disk. All times
are estimates in microseconds.
"""

import collections
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from jtorch._core.devices import CPU, device
from jtorch._core.settings import local
from jtorch._core.size import Shape
from jtorch._engine.platform import jax_compat
from jtorch._engine.tables import SeenSet
from jtorch._engine.value import Spec, Value

if TYPE_CHECKING:
    from jtorch._engine.graph import Graph
    from jtorch._engine.kernel import Kernel, TracedKernel


@dataclass(frozen=True, slots=True)
class Mode:
    """The paths that a value of `JTORCH_MODE` allows."""

    name: str
    uses_host: bool
    fuses: bool
    flushes_each_call: bool = False

    @staticmethod
    def named(name: str) -> "Mode":
        """Return `auto`, `op`, `host` or `fused`."""
        if name not in ("auto", "op", "host", "fused"):
            raise ValueError(f"JTORCH_MODE must be auto, op, host or fused, not {name!r}")
        return Mode(name, name in ("auto", "host"), name in ("auto", "fused"), name == "op")


# Costs


@dataclass(frozen=True, slots=True)
class CostProfile:
    """What the engine's basic actions cost on one platform. `tools/calibrate.py` measures them."""

    call: float  # The Python of one call of an op.
    flop: float  # Each operation of a matrix product.
    host_pass: float  # Each element that NumPy writes.
    record: float  # Queueing a call and flushing it.
    launch: float  # Starting a program.
    buffer: float  # Each array that enters or leaves a program.
    copied_byte: float
    # What the host loses to a program on each NumPy call, element and operation of a product.
    host_call: float
    host_element: float
    host_flop: float
    compile_base: float  # Compiling the smallest program.
    compile_primitive: float  # Each primitive of a program's distinct kernels.
    compile_repeat: float  # The share of that which every use of the kernel adds.


CPU_COSTS = CostProfile(
    call=4.0,
    flop=1e-5,
    host_pass=4e-4,
    record=1.0,
    launch=40.0,
    buffer=1.5,
    copied_byte=2e-4,
    host_call=1.0,
    host_element=3e-4,
    host_flop=0.0,  # Both sides multiply matrices equally fast.
    compile_base=25_000.0,
    compile_primitive=3_000.0,
    compile_repeat=0.15,
)
GPU_COSTS = replace(CPU_COSTS, host_flop=1e-5, compile_primitive=6_000.0)


def costs_on(where: device) -> CostProfile:
    """Return the profile of a device's platform."""
    return CPU_COSTS if where is CPU else GPU_COSTS


HOST_TIME = operator.attrgetter("host_time")


class Work(NamedTuple):
    """How much a kernel does."""

    primitives: float
    elements: float  # Those written, weighted by their expense. Negative where NumPy is faster.
    flops: float = 0  # Operations inside matrix products.


def estimate_kernel(work: Work, where: device) -> tuple[float, float, float]:
    """Return a kernel's time on the host, what a program saves of it, and its time to compile."""
    costs, (primitives, elements, flops) = costs_on(where), work
    elements = elements if where is CPU else abs(elements)
    calls = primitives * costs.host_call
    saving = calls + elements * costs.host_element + flops * costs.host_flop
    host_time = costs.call + calls + abs(elements) * costs.host_pass + flops * costs.flop
    return host_time, saving, primitives * costs.compile_primitive


def estimate_graph(graph: "Graph", where: device) -> tuple[float, float]:
    """Return the time that a graph's program saves on each run, and the time to compile it."""
    costs, kernels = costs_on(where), graph.kernels
    # Off a program, a light kernel need not be queued, and one with no NumPy form is launched.
    saving = sum(each.saving for each in kernels)
    saving += sum(costs.launch if each.host is None else -costs.record for each in kernels)
    arrays = sum(graph.specs[each].number is None for each in (*graph.inputs, *graph.outputs))
    if where is CPU:  # XLA copies an array that it must both read and overwrite. NumPy need not.
        uses = graph.use_counts()
        targets = [node.inputs[0] for node in graph.nodes if node.kernel.overwrites]
        shared = [each for each in targets if each >= graph.result_count and uses[each] > 1]
        saving -= sum(graph.specs[each].nbytes for each in shared) * costs.copied_byte
    # XLA generates code once for equal fusions, so a repeated block is cheap.
    compile_time = costs.compile_base + sum(each.compile_time for each in dict.fromkeys(kernels))
    compile_time += costs.compile_repeat * sum(each.compile_time for each in kernels)
    return saving - costs.launch - costs.buffer * arrays, compile_time


# Now or later

# The most to lose by running a call at once, where that has other merits.
_LIGHT_SAVING = 100.0
_UNFUSED_RUNS = 256
_TINY_SAVING = 4.0
_HOST_FILL_ELEMENTS = 4096
_TABLE_ELEMENTS = 1 << 23
_seen_views, _seen_fills = SeenSet(), SeenSet()


def is_light(kernel: "Kernel") -> bool:
    """Return whether running a kernel at its call, on the host, loses little."""
    return kernel.host is not None and not kernel.overwrites and kernel.saving <= _LIGHT_SAVING


def runs_at_call(kernel: "Kernel") -> bool:
    """Return whether a kernel skips the queue whenever its inputs are ready."""
    if not is_light(kernel):
        return False
    if kernel.device is CPU and kernel.saving <= _TINY_SAVING:
        return True
    # Indices that stay on the host can be checked without a flush.
    arrays = (*kernel.outputs[:1], *(each for each in kernel.inputs if each.number is None))
    return not any(each.dtype.is_inexact for each in arrays)


def note_unfused(kernels: Iterable["Kernel"], may_be_compiled: bool = False) -> None:
    """Count a run of a graph that has no program. One that is new, or too small, counts for more.

    A light kernel that keeps turning up in such graphs stops being queued, whatever its use.
    """
    for kernel, uses in collections.Counter(kernels).items():
        kernel.unfused_runs += 1 if may_be_compiled else 2 + uses // 4
        if kernel.unfused_runs >= _UNFUSED_RUNS and kernel.device is CPU:
            kernel.skips_queue = is_light(kernel)


def note_compiled(kernels: Iterable["Kernel"]) -> None:
    """Keep queueing the kernels of a program, which would otherwise never match again."""
    for kernel in kernels:
        kernel.unfused_runs = -16 * _UNFUSED_RUNS


def writes_at_call(mode: Mode, base: Value, source: Value) -> bool:
    """Return whether NumPy writes into part of a value now, given that nothing is queued."""
    return mode.uses_host and base.host is not None and source.host is not None


def runs_first_call_at_once(kernel: "TracedKernel") -> bool:
    """Return whether a kernel skips the queue because it is new, and so is in no known graph."""
    is_eligible = kernel.device is CPU and not local.compiling and is_light(kernel)
    return is_eligible and kernel.trace.seen_sizes.is_new(kernel.sizes)


def slices_on_host(mode: Mode, base: Value, view: Spec, strides: Shape | None) -> bool:
    """Return whether NumPy takes a view of a computed value now, in place of a queued kernel."""
    if not mode.uses_host:
        return False
    # Indices then stay checkable, and a batch does not drag its whole dataset into a program.
    if not view.dtype.is_inexact or (view.device is CPU and 8 * view.numel <= base.spec.numel):
        return True
    # A view that has never been taken is in no known graph.
    is_eligible = base.array is None and view.device is CPU and not local.compiling
    return is_eligible and _seen_views.is_new((base.spec.shape, view.shape, strides))


def fills_on_host(spec: Spec) -> bool:
    """Return whether NumPy makes a constant array now, in place of a queued broadcast."""
    if spec.numel <= _HOST_FILL_ELEMENTS:
        return True
    # The first huge one of its shape is a table, which no program would spare from being filled.
    is_table = spec.numel >= _TABLE_ELEMENTS and _seen_fills.is_new(spec)
    return spec.device is CPU and (is_table or not spec.dtype.is_inexact)


# When a batch ends, although nothing is read

# Past this many calls, a batch ends when its first kernel recurs, so a loop is cut in phase.
LOOP_CALLS = 256
MAX_CALLS = 8192
# The most memory that a queue alone may keep alive.
MAX_QUEUED_BYTES = 128 << 20
MAX_DEFERRED_CHECKS = 4096
_HEAVY_BATCH = 10_000.0


def ends_after_backward(where: device, kernels: Iterable["Kernel"]) -> bool:
    """Return whether a batch is so heavy that what follows its backward pass should run apart.

    That part differs between steps that accumulate, clip or log, and each would compile it all.
    """
    return where is CPU and sum(map(HOST_TIME, kernels)) > _HEAVY_BATCH


# One kernel: NumPy or XLA


def may_prefer_xla(kernel: "Kernel") -> bool:
    """Return False for a kernel that is never worth a program of its own, whatever its inputs."""
    return kernel.device is not CPU or not is_light(kernel)


def needs_host(kernel: "Kernel", inputs: Sequence[Value]) -> bool:
    """Return whether XLA would take a subnormal number, such as 1e-40, for zero."""
    floats = [each.host for each in inputs if each.spec.number is float]
    return kernel.device is CPU and kernel.host is not None and jax_compat.would_flush(floats)


def prefers_xla(kernel: "Kernel", inputs: Sequence[Value], ledger: "Ledger") -> bool:
    """Count what running on the host would lose, and say whether that has paid for a compile."""
    costs = costs_on(kernel.device)
    gain = kernel.saving - costs.launch
    if kernel.device is not CPU:
        moved = sum(each.spec.nbytes for each in inputs if each.host is None)
        gain += moved and costs.launch * 4 + moved * costs.copied_byte
    elif kernel.overwrites:
        # Whichever side does not hold the array must copy it first.
        gain += inputs[0].spec.nbytes * costs.copied_byte * (-1 if inputs[0].array is None else 1)
    else:
        gain -= costs.launch * 3  # Waking XLA's threads, and copying unaligned inputs.
    if gain <= 0 or needs_host(kernel, inputs):
        return False
    # A loop should get the chance to be compiled whole before its parts are.
    kernel.time_lost += gain * (ledger.now >= ledger.compiler_busy_until)
    return kernel.time_lost > 2 * (costs.compile_base + kernel.compile_time)


# A whole graph: when to compile


class CompileRequest:
    """The wish, from `jtorch.compile`, that some code be compiled without waiting to recur."""

    def __init__(self, dynamic: bool | None, fullgraph: bool) -> None:
        self.compiles_left = {True: 0, None: 8, False: math.inf}[dynamic]
        self.fullgraph = fullgraph

    def __bool__(self) -> bool:
        return self.compiles_left > 0


class Ledger:
    """One thread's account of estimated time on a device, which stands in for a clock."""

    # The most that may be spent compiling ahead of need. Programs earn it back as they run.
    CREDIT = 6e6

    def __init__(self) -> None:
        self.now = 0.0  # The time that the batches so far would take on the host.
        self.compiler_busy_until = 0.0
        self.credit = self.CREDIT

    def earn(self, saving: float) -> None:
        """Count one run of a program."""
        if saving > 0:
            self.credit = min(self.credit + saving, self.CREDIT)


class Candidate(NamedTuple):
    """What a rule knows of a graph that is about to run, and has no program."""

    graph: "Graph"
    runs: int
    period: float  # The mean time from one run to the next.
    saving: float
    compile_time: float
    request: CompileRequest | None
    ledger: Ledger


CompileRule = Callable[[Candidate], str | None]
# In order. The first to give a reason has the graph compiled, and reports show that reason.
COMPILE_RULES: list[CompileRule] = []


def compile_rule(rule: CompileRule) -> CompileRule:
    """Add a reason to compile a graph."""
    COMPILE_RULES.append(rule)
    return rule


def reason_to_compile(candidate: Candidate) -> str | None:
    """Return why a graph should be compiled now, or None."""
    for rule in COMPILE_RULES:
        if reason := rule(candidate):
            return reason
    return None


@compile_rule
def _was_requested(candidate: Candidate) -> str | None:
    if not candidate.request:
        return None
    candidate.request.compiles_left -= 1
    return "compile()"


@compile_rule
def _has_paid_for_itself(candidate: Candidate) -> str | None:
    has_paid = candidate.runs * candidate.saving >= candidate.compile_time
    return f"recurred {candidate.runs} times" if has_paid else None


@compile_rule
def _is_expected_to_pay(candidate: Candidate) -> str | None:
    _, runs, period, saving, compile_time, _, ledger = candidate
    shortfall = compile_time - runs * saving
    if expected_runs(runs, period) * saving < compile_time or shortfall > ledger.credit:
        return None
    ledger.credit -= shortfall
    return f"recurred {runs} times"


_LEAST_RUNS = 4
_USUAL_LOOP = 6e6
# The share of a compile's time for which the loop goes on without it. A longer overlap helps a
# script's first run, and costs every later one, which finds the program on disk.
_OVERLAP = 0.5


def expected_runs(runs: int, period: float) -> float:
    """Estimate a loop's remaining runs.

    The longer it has run, the more it is trusted to go on: up to 100 times as long, but for no more
    than a few seconds, or twice its time so far.
    """
    if runs < _LEAST_RUNS:
        return 0
    return min(runs * min(runs, 100), max(_USUAL_LOOP / period, 2 * runs))


def may_borrow(wanted: "Graph", compiled: "Graph", copies: int, unused_bytes: int) -> bool:
    """Return whether a graph should run the program of one that has all its outputs, or more.

    That must first copy some live inputs which it donates, and may leave dead ones unused.
    """
    own, other = (sum(map(HOST_TIME, each.kernels)) for each in (wanted, compiled))
    return other <= 1.1 * own and copies <= 8 and unused_bytes <= 1 << 20


def runs_until_takeover(candidate: Candidate) -> int:
    """Return how many more times a graph runs without the program that has just been ordered."""
    if candidate.request is not None:
        return 0
    ledger = candidate.ledger
    start = max(ledger.now, ledger.compiler_busy_until)
    ledger.compiler_busy_until = start + _OVERLAP * candidate.compile_time
    return int((ledger.compiler_busy_until - ledger.now) / candidate.period)

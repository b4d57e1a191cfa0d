"""Every choice between paths: NumPy or XLA, now or later, and when to compile.

A choice changes speed and the low bits of some results. Runs must repeat, so each is made from
counts and sizes, and never from a timer, a thread's progress or what is cached on disk. All times
are the estimates of `costs`, in microseconds.
"""

import collections
import itertools
import math
import weakref
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from jtorch._core.devices import CPU, device
from jtorch._core.settings import local
from jtorch._core.size import Shape
from jtorch._engine import costs
from jtorch._engine.costs import TIME_ALONE
from jtorch._engine.platform import jax_compat, memory_limits
from jtorch._engine.tables import SeenSet
from jtorch._engine.value import HostArray, Spec, Value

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


# Now or later

# The most to lose by running a call at once, where that has other merits.
_LIGHT_SAVING = 100.0
_UNFUSED_RUNS = 256
_TINY_SAVING = 4.0
_HOST_FILL_ELEMENTS = 4096
_COPIED_BYTES = 1 << 15
_FILLING_CALLS = 32
# What may stay on the host although it belongs to a GPU: indices, and a few scalars.
_INDEX_BYTES = 1 << 20
_SCALARS = 16
_TABLE_ELEMENTS = 1 << 23
_seen_views, _seen_fills = SeenSet(), SeenSet()


def is_light(kernel: "Kernel") -> bool:
    """Return whether running a kernel at its call, on the host, loses little."""
    if kernel.host is None or kernel.overwrites:
        return False
    return kernel.saving <= _LIGHT_SAVING if kernel.device is CPU else _is_bookkeeping(kernel)


def _is_bookkeeping(kernel: "Kernel") -> bool:
    arrays = [each for each in (*kernel.inputs, *kernel.outputs) if each.number is None]
    return all(map(_may_stay_on_host, arrays))


def _may_stay_on_host(spec: Spec) -> bool:
    return spec.numel <= _SCALARS if spec.dtype.is_inexact else spec.nbytes <= _INDEX_BYTES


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


def copies_at_call(mode: Mode, base: Value, source: Value) -> bool:
    """Return whether NumPy makes such a write now in a copy, which costs less than queueing it."""
    is_small = base.spec.nbytes <= _COPIED_BYTES and base.array is None
    return is_small and writes_at_call(mode, base, source)


def is_filling(kernels: Iterable["Kernel"]) -> bool:
    """Return whether the last calls, latest first, only write: a loop that is filling a table.

    Each write would be queued only because the one before it was, so the batch should end.
    """
    writes = itertools.takewhile(_is_part_of_write, itertools.islice(kernels, _FILLING_CALLS))
    return len([*writes]) == _FILLING_CALLS


def _is_part_of_write(kernel: "Kernel") -> bool:
    is_retyping = kernel.moves_data and len(kernel.inputs) == 1  # For a view of another dtype.
    return kernel.overwrites or not kernel.outputs or is_retyping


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
    if spec.device is not CPU:
        return _may_stay_on_host(spec)
    if spec.numel <= _HOST_FILL_ELEMENTS:
        return True
    # The first huge one of its shape is a table, which no program would spare from being filled.
    is_table = spec.numel >= _TABLE_ELEMENTS and _seen_fills.is_new(spec)
    return is_table or not spec.dtype.is_inexact


def uploads_at_once(spec: Spec) -> bool:
    """Return whether host data goes to a GPU now, and not with the first program that reads it."""
    is_ragged = spec.family in _ragged_uploads and spec.shape not in weight_shapes
    return not (is_ragged or spec.numel <= _SCALARS or _is_few_indices(spec))


def _is_few_indices(spec: Spec) -> bool:
    return not spec.dtype.is_inexact and spec.nbytes <= _INDEX_BYTES // 16


def keeps_host_copy(spec: Spec) -> bool:
    """Return whether data that has been uploaded stays on the host too."""
    is_batch = spec.shape not in weight_shapes and spec.nbytes <= 16 * _INDEX_BYTES
    return is_batch and not spec.dtype.is_inexact


# When a batch ends, although nothing is read

MAX_CALLS = 8192
# The most memory that a queue alone may keep alive.
MAX_QUEUED_BYTES = 128 << 20
MAX_DEFERRED_CHECKS = 4096
_HEAVY_BATCH = 6_000.0
_SLIGHT_BYTES = 1 << 20


def loop_calls(where: device) -> int:
    """Return the length past which a batch ends when its first kernel recurs, in phase."""
    return 256 if where is CPU else 2048


def turn_start(kernels: Sequence["Kernel"]) -> "Kernel":
    """Return the kernel before which to cut a loop, whose first kernel has just recurred.

    A cut before one that comes several times in a turn could fall at any of them, and each place
    would make a graph of its own. So a kernel that recurs less often is preferred.
    """
    counts = collections.Counter(each for each in kernels if each.outputs)
    recent = (each for each in kernels[len(kernels) // 2 :] if counts[each] > 2)
    rarest = min(recent, key=counts.__getitem__, default=kernels[0])
    return rarest if 3 * counts[rarest] <= 2 * counts[kernels[0]] else kernels[0]


def is_slight(bytes_read: int) -> bool:
    """Return whether a batch is so small that no program of any worth is lost by ending it."""
    return bytes_read <= _SLIGHT_BYTES


def ends_after_backward(where: device, kernels: Iterable["Kernel"]) -> bool:
    """Return whether a batch is so heavy that what follows its backward pass should run apart.

    That part differs between steps that accumulate, clip or log, and each would compile it all.
    """
    return where is CPU and sum(map(TIME_ALONE, kernels)) > _HEAVY_BATCH


# One kernel: NumPy or XLA

_FEW_RESULTS, _SAMPLED = 3, 64
_COMPILER_BYTES = 512 << 20


def may_prefer_xla(kernel: "Kernel") -> bool:
    """Return False for a kernel that is never worth a program of its own, whatever its inputs."""
    return kernel.device is not CPU or not is_light(kernel)


def needs_host(kernel: "Kernel", inputs: Sequence[Value]) -> bool:
    """Return whether XLA would take a subnormal number, such as 1e-40, for zero."""
    floats = [each.host for each in inputs if each.spec.number is float]
    is_exposed = kernel.meets_subnormals or jax_compat.would_flush(floats)
    return kernel.device is CPU and kernel.host is not None and is_exposed


def note_underflow(
    kernel: "Kernel", inputs: Sequence[HostArray], results: Sequence[HostArray]
) -> None:
    """Keep a kernel on the host if most of its numbers underflow, unlike a softmax's few."""
    if kernel.device is CPU and len(results) <= _FEW_RESULTS:
        arrays = [each for each, spec in zip(inputs, kernel.inputs) if spec.number is None]
        has_tiny_inputs = bool(arrays) and all(_is_mostly_below(each, 0.5) for each in arrays)
        kernel.meets_subnormals |= has_tiny_inputs or any(_is_mostly_below(x, 1) for x in results)


def _is_mostly_below(array: HostArray, power: float) -> bool:
    """Return whether most of a sample, zeros apart, is below a power of the least normal float."""
    if array is None or array.dtype.name not in ("float32", "float64"):
        return False
    sample = np.abs(array.flat[:: array.size // _SAMPLED | 1])
    tiny = np.count_nonzero((sample > 0) & (sample < np.finfo(array.dtype).tiny ** power))
    return bool(2 * tiny > np.count_nonzero(sample))


def stays_on_host(graph: "Graph") -> bool:
    """Return whether a program of a graph would lose the subnormal numbers that the host keeps."""
    return any(part.meets_subnormals for kernel in graph.kernels for part in kernel.parts)


def _has_room_to_compile() -> bool:
    """XLA aborts the process if a limit on memory stops one of its threads from starting."""
    return not memory_limits.may_refuse(_COMPILER_BYTES) or memory_limits.has_room(_COMPILER_BYTES)


def prefers_xla(kernel: "Kernel", inputs: Sequence[Value], ledger: "Ledger") -> bool:
    """Return whether a kernel gets its own program: on the CPU, once NumPy has lost enough."""
    if kernel.device is not CPU:
        return not (_is_bookkeeping(kernel) and all(each.host is not None for each in inputs))
    prices = costs.CPU_COSTS
    gain = kernel.saving - prices.launch
    if kernel.overwrites:
        # Whichever side does not hold the array must copy it first.
        gain += inputs[0].spec.nbytes * prices.copied_byte * (-1 if inputs[0].array is None else 1)
    else:
        gain -= prices.launch * 3  # Waking XLA's threads, and copying unaligned inputs.
    if gain <= 0 or needs_host(kernel, inputs):
        return False
    # A loop should get the chance to be compiled whole before its parts are.
    kernel.time_lost += gain * (ledger.now >= ledger.compiler_busy_until)
    has_paid = kernel.time_lost > 3 * (prices.compile_base + kernel.compile_time)
    return has_paid and _has_room_to_compile()


# A whole graph: when to compile


class CompileRequest:
    """The wish, from `jtorch.compile`, that some code be compiled without waiting to recur."""

    def __init__(self, dynamic: bool | None, fullgraph: bool) -> None:
        self.dynamic, self.fullgraph = dynamic, fullgraph
        # Those for exact shapes. Graphs that cannot be padded then wait to recur, as others do.
        self.compiles_left = math.inf if dynamic is False else 8


class Ledger:
    """One thread's account of estimated time on a device, which stands in for a clock."""

    # The most that may be spent compiling ahead of need. Programs earn it back as they run.
    CREDIT = 6e6

    def __init__(self) -> None:
        self.batches = 0
        self.now = 0.0  # The time that their kernels would take alone.
        self.compiler_busy_until = 0.0
        self.credit = self.CREDIT

    def earn(self, saving: float) -> None:
        """Count one run of a program."""
        if saving > 0:
            self.credit = min(self.credit + saving, self.CREDIT)


class Setting(NamedTuple):
    """The circumstances in which a graph is about to run."""

    mode: Mode
    where: device
    ledger: Ledger
    request: CompileRequest | None
    is_single: bool  # Whether it is one call of a batch that has no program.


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
            return reason if _has_room_to_compile() else None
    return None


@compile_rule
def _was_requested(candidate: Candidate) -> str | None:
    if candidate.request is None or not candidate.request.compiles_left:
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
    if expected_runs(runs, period) * saving < _ODDS * compile_time or shortfall > ledger.credit:
        return None
    ledger.credit -= shortfall
    return f"recurred {runs} times"


_LEAST_RUNS = 4
_USUAL_LOOP = 6e6
# A loop may end at any run, so a compile ahead of need must promise this many times its cost.
_ODDS = 1.5
# The share of a compile's time for which the loop goes on without it. A longer overlap helps a
# script's first run, and costs every later one, which finds the program on disk.
_OVERLAP = 0.5
# BLAS shares a product of this many operations among all the cores.
_THREADED_FLOPS = 1e6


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
    own, other = (sum(map(TIME_ALONE, each.kernels)) for each in (wanted, compiled))
    return other <= 1.1 * own and copies <= 8 and unused_bytes <= 1 << 20


def runs_until_takeover(candidate: Candidate) -> int:
    """Return how many more times a graph runs without the program that has just been ordered."""
    if candidate.request is not None or _keeps_cores_busy(candidate):
        return 0
    ledger = candidate.ledger
    start = max(ledger.now, ledger.compiler_busy_until)
    ledger.compiler_busy_until = start + _OVERLAP * candidate.compile_time
    return int((ledger.compiler_busy_until - ledger.now) / candidate.period)


def _keeps_cores_busy(candidate: Candidate) -> bool:
    """BLAS's threads spin as they wait for each other, so it and the compiler would both crawl."""
    parts = (part for kernel in candidate.graph.kernels for part in kernel.parts)
    threaded = (k for k in parts if k.device is CPU and k.work.flops >= _THREADED_FLOPS)
    products = sum(costs.product_time(each.work, CPU) for each in threaded)
    return 4 * products > sum(map(TIME_ALONE, candidate.graph.kernels))


# Changing shapes: when to pad

CHANGING_SHAPES = "changing shapes"
_LEAST_CAPACITY = 8
_WEIGHT_ELEMENTS = 4096

# The shapes of large parameters. Padding one would copy it, and its sizes never change.
weight_shapes: set[Shape] = set()
# The sizes that `mark_dynamic` has named, for as long as each marked tensor's storage lives.
marked_sizes: weakref.WeakKeyDictionary[object, set[int]] = weakref.WeakKeyDictionary()
_ragged_uploads: set[object] = set()
_lost_by_resizing: dict[Hashable, float] = collections.defaultdict(float)


def note_weight(spec: Spec) -> None:
    """Learn the shape of a parameter."""
    if spec.numel >= _WEIGHT_ELEMENTS and len(weight_shapes) < 4096:
        weight_shapes.add(spec.shape)


def note_padded_input(spec: Spec) -> None:
    """Learn that data of some rank and dtype comes in changing shapes, and is uploaded padded."""
    _ragged_uploads.add(spec.family)


def may_pad(setting: Setting) -> bool:
    """Return whether a padded program may stand in for an exact one."""
    if not (setting.mode.uses_host and setting.mode.fuses):
        return False
    if setting.is_single:
        return setting.where is not CPU
    return setting.request is None or setting.request.dynamic is not False


def pads_at_once(setting: Setting) -> bool:
    """Return whether a new shape that no padded program serves would be compiled anyway."""
    return setting.where is not CPU or setting.request is not None


def is_ragged(shapes: int, setting: Setting) -> bool:
    """Return whether a graph has been seen in enough shapes to expect more."""
    return shapes >= (3 if setting.is_single else 2 if pads_at_once(setting) else 4)


def sizes_said_to_vary(inputs: Sequence[Value], setting: Setting) -> set[int]:
    """Return the sizes of a graph's inputs that are known to change, although it may be new."""
    if setting.is_single:
        held = [(each.spec.shape, each.padded.shape) for each in inputs if each.padded is not None]
        return {size for shapes in held for size, capacity in zip(*shapes) if size != capacity}
    is_dynamic = setting.request is not None and setting.request.dynamic
    if not (is_dynamic or marked_sizes):
        return set()
    sizes = set[int]().union(*(each.spec.shape for each in inputs))
    marked = sizes & set[int]().union(*[*marked_sizes.values()])
    return sizes if is_dynamic and not marked else marked


def pads_coarsely(setting: Setting, is_unserved: bool) -> bool:
    """Return whether capacities should be few and roomy, as a GPU's are until that costs time."""
    return setting.where is not CPU and is_unserved


def capacity_for(size: int, is_coarse: bool) -> int:
    """Return the next power of two or, unless `is_coarse`, one and a half times one."""
    power = 1 << (max(size, _LEAST_CAPACITY) - 1).bit_length()
    middle = power // 4 * 3
    return middle if _LEAST_CAPACITY < middle >= size and not is_coarse else power


def resizes_on_device(change: Hashable, nbytes: int) -> bool:
    """Count a move to another capacity, and say whether those through the host have lost enough."""
    if len(_lost_by_resizing) > 4096:
        _lost_by_resizing.clear()
    prices = costs.GPU_COSTS
    _lost_by_resizing[change] += 2 * nbytes * prices.copied_byte + 16 * prices.launch
    return _lost_by_resizing[change] > 4 * prices.compile_base


def order_padded(
    graph: "Graph", setting: Setting, runs: int, first_seen: float, saving: float
) -> tuple[str, int] | None:
    """Return why a padded program should be compiled now, and the runs until it takes over."""
    if saving <= 0 or stays_on_host(graph):
        return None
    ledger = setting.ledger
    time = costs.PADDED_COMPILE * costs.compile_time(graph.kernels, setting.where)
    period = max((ledger.now - first_seen) / runs, sum(map(TIME_ALONE, graph.kernels)))
    candidate = Candidate(graph, runs, period, saving, time, None, ledger)
    if reason_to_compile(candidate) is None:
        return None
    note_compiled(part for kernel in graph.kernels for part in kernel.parts)
    return CHANGING_SHAPES, runs_until_takeover(candidate) if setting.where is CPU else 0

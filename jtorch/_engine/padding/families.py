"""Gathers graphs that differ only in their sizes, and finds a padded graph to run for them."""

import collections
import functools
import math
import operator
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from jtorch._core.devices import CPU
from jtorch._engine import costs, policy
from jtorch._engine.graph import Graph
from jtorch._engine.padding.kernels import NeedsExactSizes, Size, Symbol, pad_graph
from jtorch._engine.value import OFFSET, Value

_FAMILY, _SIZES = operator.attrgetter("family"), operator.attrgetter("packed_dims")
_MAX_NODES = 200_000
_KEPT_STRUCTURES = 512
_MAX_SYMBOLS = 128
_RECENT_SAMPLES = 8
_MAX_PATTERNS = 24
_MAX_BUCKETS = 256


class Marked(NamedTuple):
    """What is known of a graph's sizes before there is a second graph to compare it with."""

    varying: set[int]
    fixed: set[int]


class Pattern:
    """Which sizes of a family have varied, and which of those have always been equal.

    A sample lists every kernel's sizes, then every offset. Equal ones share a symbol.
    """

    def __init__(self, samples: np.ndarray, extents: int, pinned: np.ndarray) -> None:
        varies = np.flatnonzero((samples != samples[-1]).any(0) & ~pinned)
        is_offset = varies >= extents
        columns = np.vstack([samples[:, varies], is_offset])
        _, first, labels = np.unique(columns, axis=1, return_index=True, return_inverse=True)
        self.places = varies[np.sort(first)]  # The first of each symbol.
        self.varies, self.symbols = varies, np.argsort(np.argsort(first))[labels.reshape(-1)]
        self.fixed = samples[-1]
        self.histories = samples[:, self.places].T.tolist()
        self.axes = [index for index, place in enumerate(self.places) if place < extents]
        self.share: float | None = None  # That of the graph's time which depends on these sizes.

    def values_in(self, sample: np.ndarray) -> tuple[int, ...] | None:
        """Return the value of each symbol, or None if a sample is not of this pattern."""
        values, expected = sample[self.places], self.fixed.copy()
        expected[self.varies] = values[self.symbols]
        return tuple(values.tolist()) if np.array_equal(expected, sample) else None

    def share_of(self, graph: Graph) -> float:
        """Return the share of a graph's time that goes to kernels whose sizes vary."""
        if self.share is None:
            kernels = [k for each in graph.kernels for k in each.parts]
            ends = np.cumsum([len(kernel.dims) for kernel in kernels])
            owners = np.unique(np.searchsorted(ends, self.varies[self.varies < ends[-1]], "right"))
            times = np.array([kernel.time_alone for kernel in kernels])
            self.share = float(times[owners].sum() / times.sum())
        return self.share

    @functools.cached_property
    def groups(self) -> list[dict[int, int]]:
        """The symbols that grow together, each with its multiple of the smallest.

        With `n`, `n + 1` and `8 * n` in one group, they outgrow their capacities together.
        """
        groups: list[dict[int, int]] = []
        for index in sorted(self.axes, key=lambda index: self.histories[index][-1]):
            own = self.histories[index]
            for group in groups:
                unit = self.histories[next(iter(group))]
                factor = round((max(own) - min(own)) / (max(unit) - min(unit)))
                if all(abs(a - factor * b) <= 2 * factor for a, b in zip(own, unit)):
                    group[index] = factor
                    break
            else:
                groups.append({index: 1})
        return groups


class Bucket:
    """A family's padded graph for one pattern and one choice of capacities."""

    graph: Graph | None = None  # None until the policy asks for its program.
    runs, first_seen = 0, 0.0

    def __init__(self, pattern: Pattern, capacities: dict[int, int], leaders: list[int]) -> None:
        self.pattern, self.capacities, self.leaders = pattern, capacities, leaders
        self.verdicts: dict[tuple[int, ...], bool] = {}

    def build(self, graph: Graph, offsets: Sequence[int], values: Sequence[int]) -> None:
        """Pad a graph of the family, or raise NeedsExactSizes."""
        pattern = self.pattern
        least = [min(*history, value) for history, value in zip(pattern.histories, values)]
        symbols = [Symbol(at, self.capacities.get(at, 0), low) for at, low in enumerate(least)]
        sizes: list[Size] = pattern.fixed.tolist()
        for place, index in zip(pattern.varies.tolist(), pattern.symbols.tolist()):
            sizes[place] = symbols[index]
        by_variable = dict(zip(offsets, sizes[len(sizes) - len(offsets) :]))
        self.graph, self.kernels = pad_graph(graph, iter(sizes), by_variable, values)

    def serves(self, values: tuple[int, ...]) -> bool:
        """Return whether the padded graph is right for some values of its symbols."""
        if any(values[index] > capacity for index, capacity in self.capacities.items()):
            return False
        if (verdict := self.verdicts.get(values)) is None:
            if len(self.verdicts) > 4096:
                self.verdicts.clear()
            guards = (
                (kernel.guard, [values[at] for at in taken]) for kernel, taken in self.kernels
            )
            verdict = self.verdicts[values] = all(guard(own) for guard, own in guards)
        return verdict

    def inflation(self, values: Sequence[int]) -> float:
        """Return how many times larger than they need be its largest arrays may be."""
        return math.prod(self.capacities[index] / values[index] for index in self.leaders)

    def moves(self, inputs: Sequence[Value]) -> int:
        """Return how many of some inputs are padded to capacities other than its own."""
        assert self.graph is not None
        specs, first = self.graph.specs, self.graph.result_count
        held = ((at, each.padded) for at, each in enumerate(inputs, first))
        return sum(x is not None and at in specs and x.shape != specs[at].shape for at, x in held)


# A bucket that serves a sample, with the values of its symbols.
Fitting = tuple[Bucket, tuple[int, ...]]


class Choice(NamedTuple):
    """A padded graph to run in place of an exact one."""

    graph: Graph
    values: tuple[int, ...]  # Its further inputs.
    # If its program is to be ordered now: why, and for how many runs to go on without it.
    reason: str | None
    delay: int
    # Whether the exact graph recurs so often that it may deserve a program of its own.
    is_steady: bool


class Family:
    """Graphs with the same wiring, whose kernels differ only in sizes."""

    pattern: Pattern | None = None
    is_wanted = False  # Whether the user has said that its shapes will change.

    def __init__(self, sample: np.ndarray, extents: int) -> None:
        self.extents = extents
        # Those that changed the pattern are kept for good, so that it never changes back.
        self.decisive: list[np.ndarray] = []
        self.recent = collections.deque([sample], _RECENT_SAMPLES)
        self.last_runs: collections.deque[bytes] = collections.deque(maxlen=4)
        self.shapes, self.last_batch, self.patterns_left = 1, -1, _MAX_PATTERNS
        self.pinned = np.zeros(len(sample), bool)
        self.buckets: dict[Hashable, Bucket] = {}

    def add(self, sample: np.ndarray, batch: int) -> bool:
        """Count a run, and return whether its sizes are the usual ones."""
        self.last_runs.append(packed := sample.tobytes())
        if not any(packed == each.tobytes() for each in [*self.recent]):
            self.recent.append(sample)
            # The layers of one step are of many shapes, although none of them ever changes.
            self.shapes += batch != self.last_batch
            if self.is_wanted and len(self.recent) == 4:
                self.pattern = None  # By now, the samples know better than a guess.
        self.last_batch = batch
        return self.last_runs.count(packed) >= 3

    def _pattern_of(self, sample: np.ndarray, marked: Marked) -> Pattern | None:
        if self.pattern is not None and self.pattern.values_in(sample) is not None:
            return self.pattern
        if not self.patterns_left:
            return None
        samples = [*self.decisive, *self.recent, sample]
        if len(self.recent) == 1:  # With nothing to compare, guess what follows the marked sizes.
            sizes, factors = sample[:, None], np.array([*marked.varying], np.int64)
            follows = ((sizes % factors == 0) | (abs(sizes - factors) == 1)).any(1)
            follows &= (sample > 1) & ~np.isin(sample, [*marked.fixed])
            samples.insert(0, np.where(follows, 2 * sample, sample))
        else:
            self.decisive += [sample] if self.decisive else [*self.recent]
        self.pattern = Pattern(np.array(samples), self.extents, self.pinned)
        self.patterns_left -= 1
        return self.pattern

    def own_bucket(self, sample: np.ndarray, marked: Marked, is_coarse: bool) -> Bucket | None:
        """Return the tightest bucket for a sample, or None if none of its sizes can be padded."""
        pattern = self._pattern_of(sample, marked)
        if pattern is None or not pattern.axes or len(pattern.places) > _MAX_SYMBOLS:
            return None
        values, capacities, leaders = sample[pattern.places].tolist(), {}, []
        for group in pattern.groups:
            units = max(-(-values[index] // factor) for index, factor in group.items())
            capacity = policy.capacity_for(units, is_coarse)
            capacities.update({index: factor * capacity for index, factor in group.items()})
            leaders.append(max(group, key=group.__getitem__))
        if (key := (pattern, *capacities.items())) not in self.buckets:
            if len(self.buckets) > _MAX_BUCKETS:
                self.buckets = {k: each for k, each in self.buckets.copy().items() if each.graph}
            self.buckets[key] = Bucket(pattern, capacities, leaders)
        return self.buckets.get(key)

    def pin(self, pattern: Pattern, indices: Sequence[int]) -> None:
        """Keep exact, from now on, the one of some symbols that has taken the fewest values."""
        axes = [each for each in indices if each in pattern.axes]
        index = min(axes or indices, key=lambda each: len(set(pattern.histories[each])))
        self.pinned[pattern.varies[pattern.symbols == index]] = True
        self.pattern = None


class Families:
    """A bounded table of families."""

    def __init__(self) -> None:
        self.structures: dict[Hashable, dict[Hashable, Family]] = {}
        self.nodes = 0

    def choose(
        self, graph: Graph, values: Sequence[Value], setting: policy.Setting
    ) -> Choice | None:
        """Count one run of a graph, and return the padded graph to run for it, if there is one."""
        structure = (*map(_FAMILY, graph.kernels),), graph.wiring
        if (families := self.structures.get(structure)) is None:
            families = self._add(structure, len(graph.kernels))
            if not (policy.pads_at_once(setting) or policy.marked_sizes):
                return None  # Most structures never recur.
        inputs = values[graph.result_count :]
        offsets = [at for at, each in enumerate(inputs, graph.result_count) if each.spec is OFFSET]
        sizes = np.frombuffer(b"".join(map(_SIZES, graph.kernels)), np.int64)
        sample = np.concatenate([sizes, np.array([values[at].host for at in offsets], np.int64)])
        # Sizes 0 and 1 are never symbolic, and nor are those of weights.
        weights = [shape for each in inputs if (shape := each.spec.shape) in policy.weight_shapes]
        key = np.minimum(sizes, 2).astype(np.int8).tobytes(), *weights
        if (family := families.get(key)) is None:
            family = families[key] = Family(sample, len(sizes))
            self.nodes += len(graph.kernels)
        is_steady = family.add(sample, setting.ledger.batches)
        marked = Marked(policy.sizes_said_to_vary(inputs, setting), set[int]().union(*weights))
        if marked.varying:
            rigid = (k for each in graph.kernels for k in each.parts if not k.is_polymorphic)
            marked.fixed.update(size for k in rigid for spec in k.inputs for size in spec.shape)
        marked.varying.difference_update(marked.fixed, (0, 1))
        family.is_wanted |= bool(marked.varying)
        if not (family.is_wanted or policy.is_ragged(family.shapes, setting)):
            return None
        return _Run(family, graph, inputs, offsets, sample, marked, setting).choose(is_steady)

    def _add(self, structure: Hashable, nodes: int) -> dict[Hashable, Family]:
        if self.nodes > _MAX_NODES:
            entries = self.structures.copy().items()
            used = [(k, v) for k, v in entries if any(each.buckets for each in [*v.values()])]
            self.structures, self.nodes = dict(used[-_KEPT_STRUCTURES:]), 0
        self.nodes += nodes + 32
        return self.structures.setdefault(structure, {})


class _Run(NamedTuple):
    """One run of a graph whose shapes change."""

    family: Family
    graph: Graph
    inputs: Sequence[Value]
    offsets: list[int]
    sample: np.ndarray
    marked: Marked
    setting: policy.Setting

    def choose(self, is_steady: bool) -> Choice | None:
        """Return the best bucket that has been built, unless the policy orders a tighter one."""
        family, setting = self.family, self.setting
        is_eager = policy.pads_at_once(setting) or family.is_wanted
        # A size that must stay exact may change at every step, and would be compiled as often.
        is_eager = is_eager and (setting.is_single or not family.pinned.any())
        found, order = self._best_built(), None
        own = family.own_bucket(self.sample, self.marked, policy.pads_coarsely(setting, not found))
        if own is not None and not (is_steady or (found and own.graph)):
            order = self._order(own, found, is_eager)
        if own is not None and order is not None:
            values = tuple(self.sample[own.pattern.places].tolist())
            try:
                own.build(self.graph, self.offsets, values)
            except NeedsExactSizes as refusal:
                if len(family.recent) == 1:  # The pattern was a guess, and a wrong one.
                    family.pattern = None
                    return None
                family.pin(own.pattern, refusal.args)
                return self.choose(is_steady)
            found = own, values
        if found is None or (graph := found[0].graph) is None:
            return None
        if not (
            is_eager or costs.padded_saving(self.graph, setting.where, self._inflation(*found)) > 0
        ):
            return None
        reason, delay = order or (policy.CHANGING_SHAPES if is_eager else None, 0)
        return Choice(graph, found[1], reason, delay, is_steady)

    def _order(self, own: Bucket, found: Fitting | None, is_eager: bool) -> tuple[str, int] | None:
        if found is None and is_eager:
            return policy.CHANGING_SHAPES, 0
        own.first_seen = own.first_seen if own.runs else self.setting.ledger.now
        own.runs += 1
        inflation = self._inflation(own, self.sample[own.pattern.places].tolist())
        saving = costs.padded_saving(self.graph, self.setting.where, inflation)
        if found is not None:
            saving -= max(
                costs.padded_saving(self.graph, self.setting.where, self._inflation(*found)), 0
            )
        return policy.order_padded(self.graph, self.setting, own.runs, own.first_seen, saving)

    def _inflation(self, bucket: Bucket, values: Sequence[int]) -> float:
        return 1 + bucket.pattern.share_of(self.graph) * (bucket.inflation(values) - 1)

    def _best_built(self) -> Fitting | None:
        buckets = [each for each in self.family.buckets.copy().values() if each.graph]
        values = {each: each.values_in(self.sample) for each in {b.pattern for b in buckets}}
        fitting = [(b, v) for b in buckets if (v := values[b.pattern]) is not None and b.serves(v)]
        if len(fitting) < 2:
            return fitting[0] if fitting else None
        # On a GPU, moving an input to another capacity takes a program.
        inputs = () if self.setting.where is CPU else self.inputs
        return min(fitting, key=lambda pair: (pair[0].moves(inputs), pair[0].inflation(pair[1])))

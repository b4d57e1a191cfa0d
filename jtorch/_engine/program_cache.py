"""Counts the graphs that are flushed, and holds the programs of those that the policy compiles."""

import dataclasses
import itertools
import warnings
import weakref
from collections.abc import Sequence

from jtorch._core.devices import device
from jtorch._core.errors import is_interruption
from jtorch._engine import liveness, policy
from jtorch._engine.events import observed
from jtorch._engine.graph import Graph
from jtorch._engine.value import OFFSET, Value
from jtorch._engine.xla_backend.program import BoundProgram, Program, choose_donations

_MAX_NODES = 100_000
# Each graph counts as this many nodes more, which bounds the number of short ones.
_ENTRY_NODES = 32
_MAX_PROGRAMS = 1024


class _Use:
    """A graph with one pattern of live values, which decides its outputs and its donations."""

    program: BoundProgram | None = None
    is_refused = False  # Whether XLA has failed on it, or it computes nothing.
    runs = 0

    def __init__(self, whole: Graph, live: bytes, values: Sequence[Value], where: device) -> None:
        wanted = itertools.compress(range(whole.result_count), live)
        self.graph, self.origins = whole.simplified(wanted)
        inputs = {each: at for each in self.graph.inputs if (at := self.origins[each]) is not None}
        self.donations = choose_donations(
            self.graph, [v for v, at in inputs.items() if not live[at]]
        )
        self.saving, self.compile_time = policy.estimate_graph(self.graph, where)
        self.is_refused = not self.graph.kernels
        # An offset is compiled in for as long as it stays the same, since slices then fuse.
        self._fix({v: at for v, at in inputs.items() if values[at].spec is OFFSET}, values)

    def _fix(self, places: dict[int, int], values: Sequence[Value]) -> None:
        self.offset_places = places
        self.offsets = [values[at].host for at in places.values()]

    def release_moved_offsets(self, values: Sequence[Value]) -> None:
        """Turn the offsets that have changed into inputs."""
        places = self.offset_places
        if [values[at].host for at in places.values()] != self.offsets:
            if self.program is not None:
                self.program, self.runs = None, 0
            pairs = zip(places.items(), self.offsets)
            self._fix({v: at for (v, at), offset in pairs if values[at].host == offset}, values)

    def specialized(self) -> Graph:
        """Return the graph to compile."""
        constants = tuple(zip(self.offset_places, self.offsets))
        return dataclasses.replace(self.graph, constants=constants)


class _History:
    """What is known of one graph."""

    last_seen = 0
    thresholds: tuple[int, ...] = ()

    def __init__(self) -> None:
        self.uses: dict[bytes, _Use] = {}


class ProgramCache:
    """A bounded table of graphs and their programs."""

    def __init__(self) -> None:
        self.histories: dict[Graph, _History] = {}
        # Graphs that differ only in calls whose results are dead share a program.
        self.programs: weakref.WeakValueDictionary[object, Program] = weakref.WeakValueDictionary()
        self.credit = policy.Credit()
        self.nodes = 0
        self.clock = itertools.count()

    def lookup(
        self,
        graph: Graph,
        values: Sequence[Value],
        where: device,
        request: policy.CompileRequest | None = None,
        reason: str | None = None,
    ) -> BoundProgram | None:
        """Count one run of a graph. Return its program, if it has one or the policy now wants one.

        With a `reason`, the policy is not asked. Only the calls and `values` may refer to the
        values that are dead.
        """
        history = self.histories.get(graph)
        is_new = history is None
        if history is None:
            history = self._add(graph)
        history.last_seen = next(self.clock)
        if is_new and not (request or reason):
            policy.note_unfused(graph.kernels)
            return None  # Most graphs never recur, and are not worth analysing.
        if not history.thresholds:
            history.thresholds = liveness.thresholds(graph.use_counts())
        live = liveness.live_mask(values, history.thresholds)
        use = history.uses.get(live)
        if use is None:
            use = _Use(graph, live, values, where)
            use.runs = int(not (is_new or history.uses))
            history.uses[live] = use
            self.nodes += len(use.graph.kernels)
        use.runs += 1
        if use.offsets:
            use.release_moved_offsets(values)
        if use.program is not None:
            self.credit.earn(use.saving)
        elif not use.is_refused:
            reason = reason or policy.reason_to_compile(
                policy.Candidate(
                    use.graph, use.runs, use.saving, use.compile_time, request, self.credit
                )
            )
            if reason:
                self._compile(use, where, reason)
            elif use.saving <= 0:
                policy.note_unfused(graph.kernels)
        return use.program

    def _compile(self, use: _Use, where: device, reason: str) -> None:
        graph = use.specialized()
        key = graph, tuple(use.donations.items())
        count = len(graph.kernels)
        cause = f"{f'{count} ops' if count > 1 else graph.kernels[0].name} ({reason})"
        try:
            program = self.programs.get(key) or observed(
                "compile",
                liveness.isolated,
                Program,
                graph,
                use.donations,
                where,
                cause=cause,
                graph=graph,
            )
        except Exception as error:
            if count == 1 or is_interruption(error):
                raise
            use.is_refused = True
            if reason == "JTORCH_MODE":
                raise
            message = f"A loop runs op by op, as XLA failed on it: {error}"
            warnings.warn(message, RuntimeWarning, stacklevel=1)
        else:
            self.programs[key] = program
            use.program = BoundProgram(program, use.origins)

    def _add(self, graph: Graph) -> _History:
        if self.nodes > _MAX_NODES or len(self.programs) > _MAX_PROGRAMS:
            self._forget_older_half()
        self.nodes += len(graph.kernels) + _ENTRY_NODES
        return self.histories.setdefault(graph, _History())

    def _forget_older_half(self) -> None:
        entries = sorted(self.histories.copy().items(), key=lambda entry: entry[1].last_seen)
        kept = entries[len(entries) // 2 :]
        self.histories = dict(kept)
        self.nodes = sum(
            len(graph.kernels) * (1 + len(history.uses)) + _ENTRY_NODES for graph, history in kept
        )

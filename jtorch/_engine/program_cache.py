"""Counts the graphs that are flushed, and holds the programs of those that the policy compiles."""

import contextlib
import dataclasses
import itertools
import warnings
import weakref
from collections.abc import Iterator, Sequence

from jtorch._core.devices import device
from jtorch._core.errors import is_interruption
from jtorch._engine import costs, liveness, policy
from jtorch._engine.events import observed
from jtorch._engine.graph import Graph
from jtorch._engine.padding.families import Families
from jtorch._engine.value import OFFSET, Value, number_value
from jtorch._engine.xla_backend.program import BoundProgram, Program, choose_donations

_MAX_NODES = 100_000
# Each graph counts as this many nodes more, which bounds the number of short ones.
_ENTRY_NODES = 32
_MAX_PROGRAMS = 1024


class _Use:
    """A graph with one pattern of live values, which decides its outputs and its donations."""

    program: BoundProgram | None = None
    takeover = 0  # The first run on which the program is used. Until then it may be compiling.
    is_refused = False  # Whether XLA has failed on it or would be wrong, or it computes nothing.
    runs = 0

    def __init__(self, whole: Graph, live: bytes, values: Sequence[Value], where: device) -> None:
        wanted = [*itertools.compress(range(whole.result_count), live)]
        self.live, self.wanted = live, set(wanted)
        self.graph, self.origins = whole.simplified(wanted)
        inputs = {each: at for each in self.graph.inputs if (at := self.origins[each]) is not None}
        self.donations = choose_donations(
            self.graph, [v for v, at in inputs.items() if not live[at]]
        )
        self.saving = costs.fused_saving(self.graph, where)
        self.compile_time = costs.compile_time(self.graph.kernels, where)
        self.is_refused = not self.graph.kernels
        # An offset is compiled in for as long as it stays the same, since slices then fuse.
        self._fix({v: at for v, at in inputs.items() if values[at].spec is OFFSET}, values)

    def _fix(self, places: dict[int, int], values: Sequence[Value]) -> None:
        self.offset_places = places
        self.offsets = [values[at].host for at in places.values()]
        constants = tuple(zip(places, self.offsets))
        self.specialized = dataclasses.replace(self.graph, constants=constants)

    def release_moved_offsets(self, values: Sequence[Value]) -> None:
        """Turn the offsets that have changed into inputs."""
        places = self.offset_places
        if [values[at].host for at in places.values()] != self.offsets:
            if self.program is not None:
                self.program, self.runs, self.takeover = None, 0, 0
            pairs = zip(places.items(), self.offsets)
            self._fix({v: at for (v, at), offset in pairs if values[at].host == offset}, values)

    def can_borrow(self, program: Program, origins: Sequence[int | None]) -> bool:
        """Return whether a program that gives the results is nearly as fast as one's own."""
        graph, specs = program.graph, self.graph.specs
        donated = {origins[program.array_inputs[at]] for at in program.donated}
        copies = sum(self.live[place] for place in donated if place is not None)
        unused = sum(specs[v].nbytes for v in self.donations if self.origins[v] not in donated)
        return policy.may_borrow(self.graph, graph, copies, unused)


class _History:
    """What is known of one graph."""

    last_seen = 0
    thresholds: tuple[int, ...] = ()

    def __init__(self, graph: Graph, ledger: policy.Ledger) -> None:
        self.time_alone = sum(map(costs.TIME_ALONE, graph.kernels))
        self.first_seen = ledger.now
        self.uses: dict[bytes, _Use] = {}
        self.compiled: list[_Use] = []

    def worth(self) -> tuple[bool, int]:
        """Return a key by which the graphs to forget first come first."""
        return bool(self.compiled), self.last_seen


@contextlib.contextmanager
def _failure_tolerated(use: _Use, reason: str | None) -> Iterator[None]:
    """Let a graph on which XLA fails run op by op from then on."""
    try:
        yield
    except Exception as error:
        if is_interruption(error):
            raise
        use.program = None
        if len(use.graph.kernels) == 1:
            raise
        use.is_refused = True
        if reason == "JTORCH_MODE":
            raise
        message = f"A loop runs op by op, as XLA failed on it: {error}"
        warnings.warn(message, RuntimeWarning, stacklevel=1)


class ProgramCache:
    """A bounded table of graphs and their programs."""

    def __init__(self) -> None:
        self.histories: dict[Graph, _History] = {}
        # Graphs that differ only in calls whose results are dead share a program.
        self.programs: weakref.WeakValueDictionary[object, Program] = weakref.WeakValueDictionary()
        self.families = Families()
        self.nodes = 0
        self.clock = itertools.count()

    def lookup(
        self, graph: Graph, values: list[Value], setting: policy.Setting, reason: str | None = None
    ) -> BoundProgram | None:
        """Count one run of a graph, and return its program if the time has come to use one.

        With a `reason`, the policy is not asked. Only the calls and `values` may refer to the
        values that are dead. For a padded program, the real sizes are added to `values`.
        """
        history = self.histories.get(graph)
        is_compiled = history is not None and bool(history.compiled)
        if is_compiled and (found := self._run(graph, history, values, setting, reason)):
            return found
        choice = self.families.choose(graph, values, setting) if policy.may_pad(setting) else None
        if not is_compiled and (choice is None or choice.is_steady):
            found = self._run(graph, history, values, setting, None if choice else reason)
            if found is not None:
                return found
        if choice is None:
            return None
        values += map(number_value, choice.values)
        history = self.histories.get(choice.graph)
        return self._run(choice.graph, history, values, setting, choice.reason, choice.delay)

    def _run(
        self,
        graph: Graph,
        history: _History | None,
        values: Sequence[Value],
        setting: policy.Setting,
        reason: str | None,
        delay: int = 0,
    ) -> BoundProgram | None:
        ledger, request = setting.ledger, setting.request
        is_new = history is None
        if history is None:
            history = self._add(graph, ledger)
        history.last_seen = next(self.clock)
        ledger.now += 0 if setting.is_single else history.time_alone
        if is_new and not (request or reason):
            policy.note_unfused(graph.kernels)
            return None  # Most graphs never recur, and are not worth analysing.
        if not history.thresholds:
            history.thresholds = liveness.thresholds(graph.use_counts())
        live = liveness.live_mask(values, history.thresholds)
        use = history.uses.get(live)
        if use is None:
            use = _Use(graph, live, values, setting.where)
            use.runs = int(not (is_new or history.uses))
            history.uses[live] = use
            self.nodes += len(use.graph.kernels)
        use.runs += 1
        if use.offsets:
            use.release_moved_offsets(values)
        is_deciding = use.program is None or use.runs == use.takeover
        if is_deciding and not reason and policy.stays_on_host(use.graph):
            use.program, use.is_refused = None, True
        if use.program is None and not use.is_refused:
            use.takeover = use.runs + delay
            self._consider(use, history, setting, reason)
        bound = use.program
        if bound is None or (use.runs < use.takeover and (delay or not (reason or request))):
            return None
        if not bound.program.is_ready:
            with _failure_tolerated(use, reason):
                observed("wait", bound.program.wait)
        ledger.earn(use.saving)
        return bound if bound.program.is_ready else None

    def _consider(
        self, use: _Use, history: _History, setting: policy.Setting, reason: str | None
    ) -> None:
        """Give a use a program that exists, or order one if the policy wants that."""
        found = self._find(use, history)
        if found is not None and found.program.is_ready:
            use.program, use.takeover = found, 0
            history.compiled.append(use)
            return
        if reason is None:
            elapsed = setting.ledger.now - history.first_seen
            period = max(elapsed / use.runs, history.time_alone)
            candidate = policy.Candidate(
                use.graph,
                use.runs,
                period,
                use.saving,
                use.compile_time,
                setting.request,
                setting.ledger,
            )
            if (reason := policy.reason_to_compile(candidate)) is None:
                policy.note_unfused(use.graph.kernels, may_be_compiled=use.saving > 0)
                return
            use.takeover = use.runs + policy.runs_until_takeover(candidate)
        policy.note_compiled(use.graph.kernels)
        with _failure_tolerated(use, reason):
            use.program = found or BoundProgram(
                self._order(use, setting.where, reason), use.origins, use.live
            )
            history.compiled.append(use)

    def _find(self, use: _Use, history: _History) -> BoundProgram | None:
        """Return a program that was compiled for other live values, but serves these too."""
        others: list[tuple[Program | None, Sequence[int | None]]]
        others = [(self.programs.get(use.specialized), use.origins)]
        for other in history.compiled:
            if other.program is not None and not other.offsets and use.wanted <= other.wanted:
                others.append((other.program.program, other.program.origins))
        for program, origins in others:
            if program is not None and use.can_borrow(program, origins):
                return BoundProgram(program, origins, use.live)
        return None

    def _order(self, use: _Use, where: device, reason: str) -> Program:
        graph, count = use.specialized, len(use.graph.kernels)
        cause = f"{f'{count} ops' if count > 1 else graph.kernels[0].name} ({reason})"
        arguments = Program, graph, use.donations, where
        made = observed("compile", liveness.isolated, *arguments, cause=cause, graph=graph)
        self.programs[graph] = made
        return made

    def _add(self, graph: Graph, ledger: policy.Ledger) -> _History:
        if self.nodes > _MAX_NODES or len(self.programs) > _MAX_PROGRAMS:
            self._forget_older_half()
        self.nodes += len(graph.kernels) + _ENTRY_NODES
        return self.histories.setdefault(graph, _History(graph, ledger))

    def _forget_older_half(self) -> None:
        entries = sorted(self.histories.copy().items(), key=lambda entry: entry[1].worth())
        kept = entries[len(entries) // 2 :]
        self.histories = dict(kept)
        self.nodes = sum(
            len(graph.kernels) * (1 + len(history.uses)) + _ENTRY_NODES for graph, history in kept
        )

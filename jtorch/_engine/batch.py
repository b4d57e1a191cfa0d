"""Runs the calls between two flushes: as one program if there is one, or else one at a time.

A signal handler may cut in at any line, and flush in turn or raise. So nothing here is ever half
done. Each step is first planned, which changes nothing. The plan is then published with
`setdefault`, so that the first one wins, and finishing a plan twice is harmless. Whoever comes next
simply finishes what has been published.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from jtorch._core.devices import CPU, device
from jtorch._core.errors import OutOfMemoryError, is_interruption, is_out_of_memory, out_of_memory
from jtorch._engine import liveness, policy
from jtorch._engine.events import observed
from jtorch._engine.graph import Call, Graph, Subgraph, Undo, inlined
from jtorch._engine.numpy_backend.runner import Overwrite, run_on_host, underflows
from jtorch._engine.platform import jax_fork
from jtorch._engine.value import Value
from jtorch._engine.xla_backend.program import BoundProgram, Launch

if TYPE_CHECKING:
    from jtorch._engine.queue import Queue

_NEVER_COMPUTED = "This tensor has no values, because the work that led to it failed."


class Failure:
    """The error of the first call that failed, and the writes that were queued after it."""

    def __init__(self, error: Exception, where: device) -> None:
        is_foreign = is_out_of_memory(error) and not isinstance(error, OutOfMemoryError)
        self.error = out_of_memory(where, error) if is_foreign else error
        self.writes: list[tuple[Undo, Sequence[Value]]] = []

    def error_for_reads(self) -> RuntimeError:
        """Return what reading a result of the failed work raises."""
        text = str(self.error)
        kind = OutOfMemoryError if isinstance(self.error, OutOfMemoryError) else RuntimeError
        return kind(text if _NEVER_COMPUTED in text else f"{_NEVER_COMPUTED} {text}")

    def undo_writes(self) -> None:
        """Give each storage the value that it had when the call failed."""
        for undo, replaced in reversed(self.writes):
            undo(replaced)


class Batch:
    """The calls that one flush took from a queue."""

    calls: list[Call]
    request: policy.CompileRequest | None

    def __init__(self, queue: "Queue") -> None:
        self.queue, self.engine, self.where = queue, queue.engine, queue.where
        self.failures = queue.failures  # The queue's, since a failure also reaches later batches.
        # The first two hold at most one entry. Only a dict can be filled in one step.
        self.launches: dict[None, Launch | None] = {}
        self.steps: dict[None, list[Call | None]] = {}
        self.plans: dict[int, Launch | Overwrite | None] = {}

    def run(self) -> None:
        """Compute every result that can be, and note any failure."""
        if not self._run_fused():
            # Running out of memory ends here too, which tells exactly which call is to blame.
            steps = self.steps.setdefault(None, [*inlined(tuple(self.calls))])
            self.calls.clear()  # Only the steps now hold the values, so each is freed after use.
            for index, call in enumerate(steps):
                if call is not None:
                    self._run_step(steps, index, call)
                    steps[index] = None

    def _run_fused(self) -> bool:
        """Run the calls as one program. Return False if there is none, or it cannot run."""
        if not self.launches:
            self.launches.setdefault(None, self._plan_launch())
        if (launch := self.launches[None]) is None:
            return False
        try:
            _finish(launch)
        except Exception as error:
            if is_interruption(error):
                raise
            return False
        return True

    def _plan_launch(self) -> Launch | None:
        mode, calls = self.engine.mode, tuple(self.calls)
        if self.failures or not (mode.fuses and calls):
            return None
        if mode.uses_host and len(calls) == 1 and not isinstance(calls[0][0], Subgraph):
            policy.note_unfused([calls[0][0]])
            return None
        program, values = self._program_for(calls, None if mode.uses_host else "JTORCH_MODE", False)
        if program is None or program.would_flush(values):
            return None
        try:
            return program.prepare(values)
        except Exception as error:  # There is no room, or an input has failed.
            if is_interruption(error):
                raise
            return None

    def _program_for(
        self, calls: Sequence[Call], reason: str | None, is_single: bool
    ) -> tuple[BoundProgram | None, list[Value]]:
        graph, values = Graph.of(calls)
        ledger = self.queue.ledger
        setting = policy.Setting(self.engine.mode, self.where, ledger, self.request, is_single)
        return self.engine.programs.lookup(graph, values, setting, reason), values

    def _run_step(self, steps: list[Call | None], index: int, call: Call) -> None:
        kernel, inputs, outputs, undo = call
        if undo is not None:
            if self.failures:
                self.failures[0].writes.append((undo, inputs))
            return
        try:
            if index not in self.plans:
                is_plain = self.engine.mode.uses_host and not kernel.may_prefer_xla
                reason = None if is_plain else self._reason_for_xla(call)
                if reason is None and not kernel.overwrites:
                    results = run_on_host(kernel, inputs)
                    if underflows:
                        underflows.clear()
                        policy.note_underflow(kernel, [each.host for each in inputs], results)
                    if steps[index] is call:  # Or else a handler has run it meanwhile.
                        for position, output in enumerate(outputs):
                            output.host = results[position]
                    return
                self.plans.setdefault(index, self._plan_step(steps, index, call, reason))
            if (plan := self.plans[index]) is not None:
                _finish(plan)
            self.plans[index] = None
        except Exception as error:
            if is_interruption(error):
                raise
            if steps[index] is call:
                self._note_failure(Failure(error, self.where), outputs)

    def _note_failure(self, failure: Failure, outputs: Sequence[Value]) -> None:
        # The error's traceback holds the caller's frame, which so must not hold the failure.
        self.failures.append(failure)
        del self.failures[1:]
        for output in outputs:
            output.error = failure.error_for_reads()

    def _reason_for_xla(self, call: Call) -> str | None:
        kernel, inputs, _, _ = call
        mode = self.engine.mode
        if not mode.uses_host:
            return None if policy.needs_host(kernel, inputs) else "JTORCH_MODE"
        if kernel.host is None:
            jax_fork.require_xla(f"{kernel.name} has no NumPy form, so it")
            return "no NumPy form"
        is_preferred = mode.fuses and policy.prefers_xla(kernel, inputs, self.queue.ledger)
        return ("heavy or frequent" if self.where is CPU else "on a GPU") if is_preferred else None

    def _plan_step(
        self, steps: list[Call | None], index: int, call: Call, reason: str | None
    ) -> Launch | Overwrite | None:
        """Plan a call that may reuse the memory of its inputs."""
        kernel, inputs, outputs, _ = call
        # The write that stores this call's result stands or falls with the call, so it does not
        # need the value that it replaces.
        following = steps[index + 1] if index + 1 < len(steps) and not self.failures else None
        writes = [following] if following is not None and following[3] is not None else []
        if reason is not None:
            results = list(outputs)  # All are then live, so one program serves every use.
            program, values = self._program_for([call, *writes], reason, True)
            del results
            return None if program is None else program.prepare(values)
        uses = sum(replaced.count(inputs[0]) for _, replaced, _, _ in writes)
        return Overwrite(kernel, inputs, outputs[0], liveness.is_first_dead(inputs, uses))


def _finish(plan: Launch | Overwrite) -> None:
    if isinstance(plan, Launch):
        program = plan.program
        observed(program.path, plan.finish, work=program, graph=program.graph)
    else:
        plan.finish()

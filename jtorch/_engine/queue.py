"""The queue: the recorder that holds one thread's work for one device, until a result is needed."""

import collections
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from jtorch._core.devices import device
from jtorch._core.settings import local
from jtorch._engine import liveness, policy
from jtorch._engine.batch import Batch, Failure
from jtorch._engine.events import observed
from jtorch._engine.graph import Graph, Undo, kernel_of, write_marker
from jtorch._engine.kernel import Kernel
from jtorch._engine.recorder import Recorder
from jtorch._engine.value import Value

if TYPE_CHECKING:
    from jtorch._engine.engine import Engine


class Queue(Recorder):
    """Only its own thread records on a queue, but any thread that needs a result may flush it.

    No call waits for another queue, so a flush takes no lock but its own.
    """

    def __init__(self, engine: "Engine", where: device) -> None:
        self.engine, self.where = engine, where
        self.lock = threading.RLock()
        self.ledger = policy.Ledger()
        self.calls = []
        # Those that have been taken from `calls`. One is left here if its flush is interrupted.
        self.batches: list[Batch] = []
        self.failures: list[Failure] = []  # At most one, until the flush raises it.
        self.checks: collections.deque[tuple[Value, Callable[[], Exception]]] = collections.deque()
        self._start_batch()

    def _start_batch(self) -> None:
        self.request: policy.CompileRequest | None = None
        # The engine asks `should_flush_before` once either of these is used up.
        self.call_limit, self.byte_limit = policy.loop_calls(self.where), policy.MAX_QUEUED_BYTES
        self._scanned_calls = self._unchecked_bytes = 0
        self._seen_inputs: set[int] = set()
        self._turn_start: Kernel | None = None

    def record_write(self, replaced: Sequence[Value], undo: Undo) -> None:
        """Note that a write has just replaced some values, so that it can be undone."""
        call = write_marker(len(replaced)), tuple(replaced), (), undo
        self.calls.append(call)

    def should_flush_before(self, kernel: Kernel) -> bool:
        """Return whether the batch has grown so far that it should end before this kernel."""
        calls = self.calls
        if self.byte_limit < 0:
            self.byte_limit = policy.MAX_QUEUED_BYTES
            if self._holds_too_much():
                return True
        if len(calls) < max(self.call_limit, 1):
            return False
        if len(calls) >= policy.MAX_CALLS:
            return True
        if local.compiling:
            return False
        # Another thread, or a signal handler, may flush these calls and empty the list.
        is_first = self._turn_start is None and kernel in map(kernel_of, calls[:1])
        if is_first and (kernels := [*map(kernel_of, calls)]):
            self._turn_start = policy.turn_start(kernels)
        return kernel is self._turn_start

    def _holds_too_much(self) -> bool:
        """Return whether the queue alone keeps much memory alive."""
        self._count_new_inputs()
        if self._unchecked_bytes < policy.MAX_QUEUED_BYTES:
            return False
        self._unchecked_bytes = 0
        graph, values = Graph.of(tuple(self.calls))
        live = liveness.live_mask(values, liveness.thresholds(graph.use_counts()))
        dead = (value for value, is_live in zip(values, live) if not is_live)
        held = sum(value.spec.nbytes for value in dead if not value.is_pending())
        return held > policy.MAX_QUEUED_BYTES // 2

    def _count_new_inputs(self) -> None:
        for _, inputs, _, _ in self.calls[self._scanned_calls :]:
            for value in inputs:
                if not value.is_pending() and id(value) not in self._seen_inputs:
                    self._seen_inputs.add(id(value))
                    self._unchecked_bytes += value.spec.nbytes
        self._scanned_calls = len(self.calls)

    def flush(self) -> None:
        """Run everything that is recorded. XLA may still be working when this returns.

        If a call fails, the writes that were queued after it are undone, and its error is raised.
        """
        # Python 3.12 and 3.13.0 skip the exit of a `with` block if a signal handler raises at the
        # end of a loop in it, so the block is one call.
        with self.lock:
            self._run_batches()

    def _run_batches(self) -> None:
        if self.calls:
            batch = Batch(self)
            batch.request = local.compiling or self.request
            # One statement with no call in it, so no handler or thread comes between.
            batch.calls, self.calls, self.batches = self.calls, [], [*self.batches, batch]
            self._start_batch()
            self.ledger.batches += 1
        for batch in self.batches[:]:
            observed("flush", batch.run)
            self.batches = [each for each in self.batches if each is not batch]
        for failure in self.failures[:]:
            failure.undo_writes()
            self.failures.clear()
            try:
                raise failure.error
            finally:
                del failure  # A cycle through this frame would keep the failed step's memory.

    def verify(self) -> None:
        """Raise the error of the first deferred check that failed."""
        self.flush()
        while self.checks:
            passed, error = self.checks.popleft()
            if passed.error is None and not passed.computed_host():
                self.checks.clear()
                raise error()

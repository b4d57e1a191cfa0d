"""Records kernels instead of running them, until a result is needed."""

import collections
import threading
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jtorch._core.devices import CPU, META, device
from jtorch._core.settings import local
from jtorch._engine import single
from jtorch._engine.capture import captures, innermost
from jtorch._engine.events import observed
from jtorch._engine.kernel import Kernel
from jtorch._engine.modes import mode
from jtorch._engine.platform import jax_devices, jax_fork, malloc
from jtorch._engine.routines import Call, Routine, Step
from jtorch._engine.sequences import Request, sequences
from jtorch._engine.value import Value
from jtorch._engine.xla_backend.program import uninterrupted, upload

# Past this many steps, a batch ends when its first kernel recurs, so a loop is cut in phase.
_LOOP_STEPS = 256
_MAX_STEPS = 8192
# The most memory that the queue alone may keep alive.
_MAX_BYTES = 128 << 20
_MAX_CHECKS = 4096

lock = threading.RLock()


class Batch:
    """The steps recorded between two flushes.

    Ctrl-C can strike between any two lines. A step counts only once it is appended, and a flush
    that was cut short is taken up again by the next use of the queue.
    """

    __slots__ = ("calls", "end", "limit", "numbers", "origin", "request", "room", "steps", "values")

    def __init__(self, origin: int) -> None:
        # Slots never repeat, so one below `origin` marks a value that this batch has not met.
        self.origin = origin
        self.end: int | None = None  # Set when the flush begins.
        self.steps: list[Step] = []
        self.values: list[Value] = []
        self.numbers: list[Any] = []
        self.calls: collections.deque[Any] | None = None
        self.request: Request | None = None
        self.limit = _LOOP_STEPS
        self.room = _MAX_BYTES


class Queue:
    """The pending work of one device."""

    def __init__(self, where: device) -> None:
        self.where = where
        self.batch = Batch(0)
        self.checks: collections.deque[tuple[Value, Callable[[], Exception]]] = collections.deque()

    def should_flush_before(self, kernel: Kernel) -> bool:
        """Return whether a batch that has reached its limit should really end here."""
        batch = self.batch
        if batch.end is not None or len(batch.steps) >= _MAX_STEPS:
            return True
        if batch.room < 0:
            live = single.liveness(batch.values)
            unused = (value for value, is_live in zip(batch.values, live) if not is_live)
            held = sum(v.spec.nbytes for v in unused if v.host is not None or v.array is not None)
            batch.room, batch.limit = _MAX_BYTES, _LOOP_STEPS
            return held > _MAX_BYTES // 2
        return kernel is batch.steps[0][0] and local.compiling is None

    def flush(self) -> None:
        """Run everything that is recorded. XLA may still be working when this returns."""
        with lock:
            if self.batch.steps:
                observed("flush", self._flush, self.batch)

    def _flush(self, batch: Batch) -> None:
        if batch.end is None:
            batch.limit, batch.end = 0, batch.origin + len(batch.values)
        is_single = len(batch.steps) == 1 and not batch.steps[0][0].parts
        if batch.calls is None and mode.fuses and not (is_single and mode.uses_host):
            cause = (local.compiling or batch.request) if mode.uses_host else "JTORCH_MODE"
            key = (tuple(batch.steps), single.liveness(batch.values))
            program = sequences.program(key, batch.numbers, self.where, cause)
            if program is not None:
                uninterrupted(self._launch, program, batch)
                return
        self._run_in_turn(batch)

    def _launch(self, program: Any, batch: Any) -> None:
        try:
            program.launch(batch.values, batch.numbers)
        except Exception as error:
            for slot in program.outputs:
                batch.values[slot].error = error
            raise
        finally:
            self.batch = Batch(batch.end)

    def _run_in_turn(self, batch: Any) -> None:
        if batch.calls is None:
            batch.calls = _calls(batch)
        # From here only the calls hold the values, so each is freed after its last use.
        batch.values.clear()
        calls = batch.calls
        failure: Any = None
        while calls:
            kernel, inputs, outputs = calls[0]
            if outputs[-1].host is None and outputs[-1].array is None:
                try:
                    single.run(kernel, inputs, outputs)
                except Exception as error:
                    # Each call that depends on this one raises it again, and adds to its traceback.
                    failure = failure or (error, error.__traceback__)
                    for output in outputs:
                        output.error = error
            calls.popleft()
        self.batch = Batch(batch.end)
        if failure is not None:
            raise failure[0].with_traceback(failure[1])

    def verify(self) -> None:
        """Raise the error of the first deferred check that failed."""
        self.flush()
        while self.checks:
            passed, error = self.checks.popleft()
            if not passed.computed_host():
                self.checks.clear()
                raise error()


def _calls(batch: Batch) -> collections.deque[Call]:
    values = batch.values
    slots = values + batch.numbers[::-1]
    calls: collections.deque[Call] = collections.deque()
    for kernel, first, *uses in batch.steps:
        inputs, outputs = [slots[use] for use in uses], values[first : first + len(kernel.outputs)]
        if kernel.parts:
            calls += kernel.calls(inputs, outputs)
        else:
            calls.append((kernel, inputs, outputs))
    return calls


class _Queues(dict[device, Queue]):
    def __missing__(self, where: device) -> Queue:
        if where.type == "cuda":
            jax_fork.require_xla(f"A tensor on {where}")
        malloc.keep(0)
        return self.setdefault(where, Queue(where))


queues = _Queues()


def record(kernel: Kernel, inputs: list[Any], edges: Any = None) -> list[Value]:
    """Queue a kernel on values of its device and Python numbers. Return its pending results."""
    if captures and (capture := innermost(inputs)):
        return capture.record(kernel, inputs, edges)
    specs = kernel.outputs
    outputs = [Value(specs[0])] if len(specs) == 1 else [*map(Value, specs)]
    if kernel.device is META:
        return outputs
    queue = queues[kernel.device]
    with lock:
        batch = queue.batch
        if len(batch.steps) >= batch.limit and queue.should_flush_before(kernel):
            queue.flush()
            batch = queue.batch
        values, origin = batch.values, batch.origin
        step: list[Any] = [kernel, 0]
        for each in inputs:
            if each.__class__ is not Value:
                batch.numbers.append(each)
                step.append(-len(batch.numbers))
            elif each.slot >= origin:
                step.append(each.slot - origin)
            else:
                step.append(slot := len(values))
                values.append(each)
                each.slot = origin + slot
                batch.room -= each.spec.nbytes
                if batch.room < 0:
                    batch.limit = 0
        step[1] = slot = len(values)
        values += outputs
        for output in outputs:
            output.slot = origin + slot
            slot += 1
        batch.steps.append(tuple(step))
    # A write waits until its storage has let go of the old value, which can then be reused.
    if mode.at_once and not kernel.overwrites:
        queue.flush()
    return outputs


def record_routine(routine: Routine, inputs: list[Any]) -> list[Value]:
    """Queue a routine, which counts towards a batch's limit as its parts would."""
    outputs = record(routine, inputs)
    with lock:
        queues[routine.device].batch.limit -= len(routine.parts)
    return outputs


def submit(kernel: Kernel, inputs: list[Any]) -> list[Value]:
    """Like `record`, but run the kernel now on the host if nothing that it reads is pending."""
    if mode.uses_host:
        on_cpu = kernel.device is CPU
        for each in inputs:
            if each.__class__ is Value and each.host is None and not (on_cpu and is_ready(each)):
                break
        else:
            return [*map(Value, kernel.outputs, single.run_on_host(kernel, inputs))]
    return record(kernel, inputs)


def suits_first_run(kernel: Kernel) -> bool:
    """Return whether to `submit` a kernel because it is new, and so is in no known sequence."""
    is_eligible = kernel.is_light and kernel.device is CPU and not local.compiling
    # A capture is known by its kernels, so they must be the same objects next time.
    return is_eligible and not captures and kernel.trace.met.is_first(kernel.sizes)


def run_now(kernel: Kernel, inputs: list[Any]) -> list[Value]:
    """Run a kernel to completion on inputs whose host memory may change afterwards."""
    outputs = [*map(Value, kernel.outputs)]
    arrays = [to_host(each) for each in inputs if each.__class__ is Value]
    with lock:
        single.run(kernel, list(inputs), outputs)
    for output in outputs:
        if any(np.may_share_memory(output.computed_host(), array) for array in arrays):
            output.host, output.array = output.host.copy(), None
    return outputs


def is_ready(value: Value) -> bool:
    """Return whether a value has left the queue."""
    return value.host is not None or value.array is not None


def to_host(value: Value) -> Any:
    """Return a value as a NumPy array or scalar, which must not be written to."""
    if value.host is None:
        where = value.spec.device
        if where is META:
            raise NotImplementedError("Cannot copy out of meta tensor; no data!")
        queue = queues[where]
        if value.array is None:
            if local.compiling is not None and local.compiling.fullgraph:
                raise RuntimeError("Reading a computed value splits the graph, but fullgraph=True.")
            queue.flush()
        if queue.checks:
            queue.verify()
        return value.computed_host()
    if value.spec.device is not CPU and queues[value.spec.device].checks:
        queues[value.spec.device].verify()
    return value.host


def to_array(value: Value) -> Any:
    """Return a value as a JAX array, which will never be donated."""
    if value.array is None and value.host is None:
        queues[value.spec.device].flush()
    if value.array is None:
        value.array = upload(np.asarray(to_host(value)), value.spec.device)
    value.lent = True
    return value.array


def defer_check(passed: Value, error: Callable[[], Exception]) -> None:
    """Raise `error()` at the next read on the value's device, unless the value is true."""
    queue = queues[passed.spec.device]
    queue.checks.append((passed, error))
    if len(queue.checks) > _MAX_CHECKS:
        queue.verify()


def mark(request: Request) -> None:
    """Have what is recorded compiled when it is flushed, with whatever joins it until then."""
    for queue in list(queues.values()):
        if queue.batch.steps:
            queue.batch.request = request


def arrays_on(where: device) -> list[Any]:
    """Run what is recorded for a device, and return the JAX arrays that then exist on it."""
    queues[where].flush()
    target = jax_devices.jax_device(where)
    return [array for array in jax.live_arrays(target.platform) if target in array.devices()]


def synchronize(where: device) -> None:
    """Wait until a device has finished all the work so far, and raise any error that it met."""
    with lock:  # Another thread might donate one of the arrays meanwhile.
        jax.block_until_ready(arrays_on(where))
        queues[where].verify()


def flush() -> None:
    """Run everything that is recorded, on every device."""
    for queue in list(queues.values()):
        queue.flush()

"""The engine: owns the queues, the programs and the mode, and is the way in to all of them."""

import contextlib
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from jtorch._core.devices import CPU, META, device
from jtorch._core.errors import out_of_memory
from jtorch._core.settings import local
from jtorch._engine import policy
from jtorch._engine.capture import Edge, captures, innermost
from jtorch._engine.graph import Subgraph, Undo, kernel_of
from jtorch._engine.kernel import Kernel
from jtorch._engine.numpy_backend.runner import call_host
from jtorch._engine.platform import jax_devices, jax_fork, malloc, memory_limits
from jtorch._engine.program_cache import ProgramCache
from jtorch._engine.queue import Queue
from jtorch._engine.value import HostArray, JaxArray, Spec, Value
from jtorch._engine.xla_backend import compilation
from jtorch._engine.xla_backend.resizing import resized


class _Queues(dict[device, Queue]):
    """One thread's queues."""

    def __init__(self, engine: "Engine") -> None:
        self.engine = engine

    def __missing__(self, where: device) -> Queue:
        if where.type == "cuda":
            jax_fork.require_xla(f"A tensor on {where}")
        malloc.keep(0)
        engine, queue = self.engine, Queue(self.engine, where)
        if any(other.where is where for other in engine.all_queues()):
            engine.is_threaded = True
        engine.queue_references.append(weakref.ref(queue))
        return self.setdefault(where, queue)


class _Thread(threading.local):
    def __init__(self, engine: "Engine") -> None:
        self.queues = _Queues(engine)


class Engine:
    """All the state through which calls run.

    Each thread has queues of its own, so its graphs are the same whatever other threads do, and it
    waits for another's compile only if it needs that one's results.
    """

    def __init__(self) -> None:
        self.mode = policy.Mode.named(os.environ.get("JTORCH_MODE") or "auto")
        self.programs = ProgramCache()
        self.thread = _Thread(self)
        self.queue_references: list[weakref.ref[Queue]] = []
        self.is_threaded = False  # Whether two threads have ever used one device.

    def all_queues(self) -> list[Queue]:
        """Return the queues of every thread, and any that a finished thread left work in."""
        queues = []
        for reference in self.queue_references[:]:
            if (queue := reference()) is not None:
                queues.append(queue)
            else:
                with contextlib.suppress(ValueError):  # Another thread has removed it.
                    self.queue_references.remove(reference)
        return queues

    # Recording

    def record(
        self,
        kernel: Kernel,
        inputs: Sequence[Value],
        edges: Iterable[Edge] | None = None,
        at_once: bool = False,
    ) -> list[Value]:
        """Queue a kernel, and return its results. A capture needs the inputs' `edges`.

        With `at_once`, or if the policy has found that queueing the kernel gains nothing, it runs
        now on the host, unless something that it reads is pending.
        """
        if (at_once or kernel.skips_queue) and self.mode.uses_host:
            arrays = []
            for value in inputs:
                if (host := value.host) is None:
                    if value.array is None or kernel.device is not CPU:
                        break
                    host = value.computed_host()
                arrays.append(host)
            else:
                specs, results = kernel.outputs, call_host(kernel, arrays)
                if len(specs) == 1:
                    return [Value(specs[0], results[0])]
                return [*map(Value, specs, results)]
        if captures and (capture := innermost(inputs)):
            return capture.record(kernel, inputs, edges)
        if kernel.device is META:
            return [*map(Value, kernel.outputs)]
        queue = self.thread.queues[kernel.device]
        if self.is_threaded:
            for value in inputs:
                self.settle_foreign(value)
        queue.byte_limit -= kernel.input_bytes
        is_long = queue.byte_limit < 0 or len(queue.calls) >= queue.call_limit
        if is_long and queue.should_flush_before(kernel):
            queue.flush()
        outputs = queue.record(kernel, inputs)
        # A write waits until its storage has let go of the old value, which can then be reused.
        if self.mode.flushes_each_call and not kernel.overwrites:
            queue.flush()
        return outputs

    def record_subgraph(self, subgraph: Subgraph, inputs: Sequence[Value]) -> list[Value]:
        """Queue a subgraph, which counts towards a batch's length as its nodes would."""
        outputs = self.record(subgraph, inputs)
        self.thread.queues[subgraph.device].call_limit -= len(subgraph.graph.kernels)
        return outputs

    def record_write(self, where: device, replaced: Sequence[Value], undo: Undo) -> None:
        """Have a write undone if any work that was queued before it fails."""
        self.thread.queues[where].record_write(replaced, undo)

    def is_busy(self, where: device) -> bool:
        """Return whether this thread has work queued for a device, which may yet fail."""
        queue = self.thread.queues[where]
        return bool(queue.calls or queue.batches)

    def settle_foreign(self, value: Value) -> bool:
        """Compute a value if it is pending in another thread's queue, and return whether it was."""
        queue = value.recorder
        if not (isinstance(queue, Queue) and value.is_pending() and value.error is None):
            return False
        if is_foreign := queue is not self.thread.queues[queue.where]:
            queue.flush()
        return is_foreign

    def run_now(self, kernel: Kernel, inputs: Sequence[Value]) -> list[Value]:
        """Run a kernel to completion, on inputs whose host memory may change afterwards."""
        arrays = [*map(self.to_host, inputs)]
        queue = Queue(self, kernel.device)  # The thread's own queue need not be cut here.
        outputs = queue.record(kernel, inputs)
        queue.flush()
        for output in outputs:
            if any(np.may_share_memory(output.computed_host(), array) for array in arrays):
                output.host, output.array, output.padded = output.host.copy(), None, None
        return outputs

    def request_compile(self, request: policy.CompileRequest) -> None:
        """Have what is recorded compiled when it is flushed, with whatever joins it until then."""
        for queue in list(self.thread.queues.values()):
            if queue.calls:
                queue.request = request

    def defer_check(self, passed: Value, error: Callable[[], Exception]) -> None:
        """Raise `error()` at the next read on the value's device, unless the value is true."""
        queue = self.thread.queues[passed.spec.device]
        queue.checks.append((passed, error))
        if len(queue.checks) > policy.MAX_DEFERRED_CHECKS:
            queue.verify()

    def check_room(self, specs: Iterable[Spec]) -> None:
        """Raise at once for results that the CPU's memory could never hold."""
        nbytes = sum([spec.nbytes for spec in specs if spec.device is CPU])
        if memory_limits.may_refuse(nbytes) and not memory_limits.has_room(nbytes):
            raise out_of_memory(CPU, f"You tried to allocate {nbytes:,} bytes.")

    # Reading

    def to_host(self, value: Value) -> HostArray:
        """Return a value as a NumPy array or scalar, which must not be written to."""
        host, where = value.host, value.spec.device
        if host is not None and where is CPU:
            return host
        if where is META:
            raise NotImplementedError("Cannot copy out of meta tensor; no data!")
        if value.is_pending():
            if local.compiling is not None and local.compiling.fullgraph:
                raise RuntimeError("Reading a computed value splits the graph, but fullgraph=True.")
            self._compute(value)
        if (queue := self.thread.queues[where]).checks:
            queue.verify()
        return value.computed_host()

    def to_array(self, value: Value) -> JaxArray:
        """Return a value as a JAX array, which will never be donated."""
        if value.is_pending():
            self._compute(value)
        value.exported = True
        if value.array is None and value.padded is not None and value.spec.device is not CPU:
            value.array = resized(value.padded, value.spec.shape)
        if value.array is None:
            value.array = jax_devices.upload(np.asarray(self.to_host(value)), value.spec.device)
        elif jax_devices.has_restarted():
            value.array = jax_devices.adopted(value.array, value.spec.device)
        return value.array

    def _compute(self, value: Value) -> None:
        value.raise_if_failed()
        if value.recorder is not None:
            value.recorder.flush()

    # Flushing

    def flush(self) -> None:
        """Run everything that this thread has recorded."""
        for queue in list(self.thread.queues.values()):
            queue.flush()

    def finish_backward(self, where: device) -> None:
        """Run this thread's work so far, if the policy ends a batch after a backward pass."""
        queue = self.thread.queues[where]
        kernels = map(kernel_of, queue.calls)
        if self._may_end_early(queue) and policy.ends_after_backward(where, kernels):
            queue.flush()

    def catch_up(self) -> bool:
        """Run this thread's work on the CPU if it is slight, and return whether none is left."""
        queue = self.thread.queues[CPU]
        if not queue.calls:
            return True
        is_slight = policy.is_slight(policy.MAX_QUEUED_BYTES - queue.byte_limit)
        return is_slight and self._end_early(queue)

    def finish_filling(self) -> bool:
        """Run this thread's work on the CPU if it ends in many writes, and say whether it did."""
        queue = self.thread.queues[CPU]
        return policy.is_filling(map(kernel_of, reversed(queue.calls))) and self._end_early(queue)

    def _end_early(self, queue: Queue) -> bool:
        """Flush a queue unless its batch must stay whole, and return whether it was flushed."""
        if ends := not captures and self._may_end_early(queue):
            queue.flush()
        return ends

    def _may_end_early(self, queue: Queue) -> bool:
        """Return whether no one has asked for this batch to be compiled whole."""
        return self.mode.uses_host and local.compiling is None and queue.request is None

    def flush_all_threads(self) -> None:
        """Run everything that any thread has recorded."""
        for queue in self.all_queues():
            queue.flush()

    def arrays_on(self, where: device) -> list[JaxArray]:
        """Run what is recorded for a device, and return the JAX arrays that then exist on it."""
        for queue in self.all_queues():
            if queue.where is where:
                queue.flush()
        return jax_devices.live_arrays(where)

    def synchronize(self, where: device) -> None:
        """Wait until a device has finished all the work so far, and raise any error that it met."""
        jax_devices.wait_for(self.arrays_on(where), where)
        self.thread.queues[where].verify()

    @contextlib.contextmanager
    def using_mode(self, name: str) -> Iterator[None]:
        """Switch every thread to another mode for the length of a block."""
        outer, inner = self.mode, policy.Mode.named(name)
        self.flush_all_threads()
        try:
            self.mode = outer if jax_fork.host_only else inner
            yield
            self.flush_all_threads()
        finally:
            self.mode = outer

    def leave_xla(self) -> None:
        """Go on with NumPy alone, as a process must that was forked while XLA was running."""
        self.mode = policy.Mode.named("host")
        for where in set(self.thread.queues) - {CPU}:
            del self.thread.queues[where]

    @contextlib.contextmanager
    def restarting_backends(self) -> Iterator[None]:
        """Stop JAX's backends for the length of a block, as joining other processes requires."""
        self.flush_all_threads()
        compilation.finish_all()
        self.programs = ProgramCache()
        with jax_devices.restarting():
            yield


engine = Engine()

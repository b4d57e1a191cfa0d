"""Compiles recorded steps into one XLA program, and launches it."""

import _signal  # type: ignore[import-not-found]
import bisect
import operator
import threading
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax import lax
from jax.core import eval_context

from jtorch._core.devices import CPU, device
from jtorch._core.dtypes import BY_PYTHON
from jtorch._core.errors import check_memory
from jtorch._core.settings import settings
from jtorch._engine.events import Work, observed
from jtorch._engine.kernel import Kernel, linearize
from jtorch._engine.platform import jax_compat, jax_devices, malloc
from jtorch._engine.routines import Step, inline
from jtorch._engine.symbolic_trace import abstract, tracing
from jtorch._engine.value import Spec, Value
from jtorch._engine.xla_backend.disk_cache import compile_cached
from jtorch._engine.xla_backend.passes.rewrite import rewrite


def uninterrupted(action: Callable[..., None], *arguments: Any) -> None:
    """Run an action that destroys its inputs, holding Ctrl-C back until its results are safe."""
    handler = _signal.getsignal(_signal.SIGINT)  # The public wrappers take ten times as long.
    if not callable(handler) or threading.get_ident() != threading.main_thread().ident:
        action(*arguments)
        return
    held: list[Any] = []
    try:
        _signal.signal(_signal.SIGINT, lambda *received: held.append(received))
        action(*arguments)
    finally:
        _signal.signal(_signal.SIGINT, handler)
        if held:
            handler(*held[0])


def upload(host: Any, where: device, memory: str | None = None) -> jax.Array:
    """Return an array, which must never change afterwards, on a device or in a memory of it."""
    target = jax_devices.jax_device(where)
    if memory is not None:
        target = jax_compat.on_device(target).with_memory_kind(memory)
    # Inside a trace of the user's, JAX would otherwise stage the transfer and return a tracer.
    with jax.enable_x64(True), eval_context():
        return jax.device_put(host, target)


class Flow:
    """The part of some steps that is needed for the values that are still `live`.

    It has slots of its own, and `homes` gives the batch's slot for each input and output.
    """

    def __init__(self, steps: Sequence[Step], live: bytes) -> None:
        steps, self.homes = inline(steps)
        live = bytes(isinstance(home, int) and live[home] for home in self.homes)
        needed = {slot for slot, is_live in enumerate(live) if is_live}
        self.steps: list[Step] = []
        self.types: dict[int, Any] = {}
        produced: set[int] = set()
        for step in reversed(steps):
            kernel, first, *slots = step
            results = range(first, first + len(kernel.outputs))
            if not needed.isdisjoint(results):
                needed.update(slots)
                produced.update(results)
                self.steps.append(step)
                self.types.update(zip((*results, *slots), (*kernel.outputs, *kernel.inputs)))
        self.steps.reverse()
        self.inputs = sorted(slot for slot in self.types if slot >= 0 and slot not in produced)
        self.outputs = sorted(slot for slot in produced if live[slot])
        self.heirs = self._heirs([slot for slot in self.inputs if not live[slot]])
        # JAX hands donated inputs to outputs of the same type in order.
        inheriting = [self.heirs[slot] for slot in sorted(self.heirs)]
        self.outputs = list(dict.fromkeys([*inheriting, *self.outputs]))
        self.offsets = [step[-1] for step in self.steps if step[0].takes_offset]

    def as_work(self, where: device) -> Work:
        """Return what a profile says of these steps."""
        name = ", ".join(dict.fromkeys(step[0].name for step in self.steps))
        name = f"fused[{len(self.steps)}]: {name}" if len(self.steps) > 1 else name
        inputs, outputs = ([self.types[s] for s in slots] for slots in (self.inputs, self.outputs))
        return Work(name, inputs, outputs, where)

    def _heirs(self, dead: list[int]) -> dict[int, int]:
        """Give each dead input's memory to the first like output that is made after its last use.

        An output that came earlier would make XLA copy the input out of its way.
        """
        last_use = {slot: (step[1], at) for step in self.steps for at, slot in enumerate(step[2:])}
        waiting: dict[Spec, list[int]] = {}
        for slot in self.outputs:
            waiting.setdefault(self.types[slot], []).append(slot)
        heirs = {}
        for slot in sorted(dead, key=last_use.__getitem__):
            candidates = waiting.get(self.types[slot], [])
            if (found := bisect.bisect_left(candidates, last_use[slot][0])) < len(candidates):
                heirs[slot] = candidates.pop(found)
        return heirs

    def evaluate(self, known: dict[int, Any]) -> list[Any]:
        """Return the outputs from the inputs and numbers, by slot, with JAX operations."""
        differentiated = self._pair_pullbacks()
        transposes: dict[int, Any] = {}
        for position, (kernel, first, *slots) in enumerate(self.steps):
            arguments = [known[slot] for slot in slots]
            if kernel.overwrites:
                arguments[1:] = map(jax_compat.materialized, arguments[1:])
            if position in differentiated:
                at, backward = differentiated[position]
                results, transposes[at] = linearize(
                    kernel.function, arguments, backward.wanted, backward.present
                )
            elif position in transposes:
                results = transposes.pop(position)(*arguments[len(kernel.reads) :])
            else:
                results = kernel.function(*arguments)
            known.update(enumerate(results, first))
        return [known[slot] for slot in self.outputs]

    def _pair_pullbacks(self) -> dict[int, tuple[int, Kernel]]:
        """Match steps with their pullbacks, which then need not run the forward pass again."""
        unpaired: dict[Kernel, list[int]] = {}
        pairs = {}
        for position, (kernel, _, *slots) in enumerate(self.steps):
            for earlier in reversed(unpaired.get(kernel.forward, ()) if kernel.reads else ()):
                # Each use of a number has its own slot, so a pullback that reads one stays single.
                if all(self.steps[earlier][2 + at] == s for at, s in zip(kernel.reads, slots)):
                    pairs[earlier] = (position, kernel)
                    unpaired[kernel.forward].remove(earlier)
                    break
            else:
                unpaired.setdefault(kernel, []).append(position)
        return pairs


class Program:
    """A compiled flow. Numbers are run-time arguments, except for the offsets in `constants`."""

    def __init__(self, flow: Flow, constants: dict[int, int], where: device) -> None:
        self.where = where
        self.inputs = [flow.homes[slot] for slot in flow.inputs]
        self.outputs = [flow.homes[slot] for slot in flow.outputs]
        self.path = "fused" if len(flow.steps) > 1 else "op"
        self.work = flow.as_work(where)
        by_type: dict[type, list[int]] = {}
        for slot, kind in sorted(flow.types.items()):
            if slot < 0 and slot not in constants:
                by_type.setdefault(kind, []).append(slot)
        self.packs = [
            (operator.itemgetter(*(~slot for slot in slots)), BY_PYTHON[kind].numpy)
            for kind, slots in by_type.items()
        ]
        self.donated = [slot in flow.heirs for slot in flow.inputs]

        def recorded(*arrays: Any) -> list[Any]:
            known = {**constants, **dict(zip(flow.inputs, arrays))}
            for slots, pack in zip(by_type.values(), arrays[len(flow.inputs) :]):
                known.update(zip(slots, _unpack(pack)))
            return flow.evaluate(known)

        def program(*arrays: Any) -> list[Any]:
            return rewrite(jax.make_jaxpr(recorded)(*arrays), target.platform, arrays)

        target = jax_devices.jax_device(where)
        sharding = jax_compat.on_device(target)
        types = [abstract(flow.types[slot], sharding) for slot in flow.inputs]
        for kind, slots in by_type.items():
            shape = (len(slots),) if len(slots) > 1 else ()
            types.append(abstract(Spec(shape, BY_PYTHON[kind], where), sharding))
        positions = tuple(position for position, gives in enumerate(self.donated) if gives)
        with tracing(settings()):
            jitted = jax.jit(program, donate_argnums=positions, out_shardings=sharding)
            lowered = jitted.lower(*types)
            self.executable = compile_cached(
                lowered, jax_compat.compiler_options(target.platform), target
            )
        if target.platform == "cpu":
            malloc.keep(self.executable.memory_analysis().temp_size_in_bytes)

    def launch(self, values: list[Value], numbers: list[Any]) -> None:
        """Start the program, and give the pending values among `values` their arrays."""
        arguments = []
        for slot, donated in zip(self.inputs, self.donated):
            value = values[slot]
            array = value.array
            if array is None:
                array = self._from_host(value)
            elif donated:
                if value.lent:
                    with jax.enable_x64(True), eval_context():
                        array = jax.numpy.copy(array)
                value.host = None  # A NumPy view would keep the buffer from being reused.
            arguments.append(array)
        for select, dtype in self.packs:
            arguments.append(np.array(select(numbers), dtype))
        try:
            with jax.enable_x64(True):
                results = observed(self.path, self.executable, *arguments, work=self.work)
        except Exception as error:
            check_memory(error)
            raise
        for slot, result in zip(self.outputs, results):
            values[slot].array = result

    def _from_host(self, value: Value) -> Any:
        """Pass data straight in the first time, and keep it on the device if it comes back."""
        host = np.asarray(value.computed_host())
        if not value.uploaded:
            value.uploaded = True
            return host
        value.array = upload(host, self.where)
        if self.where is CPU or value.spec.dtype.is_inexact:
            value.host = None
        return value.array


def _unpack(pack: jax.Array) -> list[jax.Array]:
    if pack.ndim == 0:
        return [pack]
    return [lax.index_in_dim(pack, index, keepdims=False) for index in range(len(pack))]

"""Compiles a graph into one XLA program, and prepares its launches."""

import bisect
import operator
from collections.abc import Callable, Collection, Sequence
from typing import Any

import jax
import numpy as np
from jax import lax

from jtorch._core.devices import CPU, device
from jtorch._core.errors import out_of_memory
from jtorch._core.settings import Settings, settings
from jtorch._engine import policy
from jtorch._engine.atomic import Once
from jtorch._engine.graph import Graph
from jtorch._engine.platform import jax_compat, jax_devices, malloc, memory_limits
from jtorch._engine.platform.jax_compat import outside_user_settings
from jtorch._engine.symbolic_trace import abstract, tracing
from jtorch._engine.value import JaxArray, Spec, Value
from jtorch._engine.xla_backend.compilation import Compilation
from jtorch._engine.xla_backend.disk_cache import compile_job
from jtorch._engine.xla_backend.fingerprint import fingerprint
from jtorch._engine.xla_backend.passes.rewrite import disabled_passes, rewrite
from jtorch._engine.xla_backend.resizing import padded_on_host, resized


def choose_donations(graph: Graph, dead: Collection[int]) -> dict[int, int]:
    """Give each dead input's memory to the first like output that is made after its last use.

    An output that came earlier would make XLA copy the input out of its way.
    """
    last_use = {
        variable: (node.outputs.start, position)
        for node in graph.nodes
        for position, variable in enumerate(node.inputs)
    }
    waiting: dict[Spec, list[int]] = {}
    for output in sorted(graph.outputs):
        waiting.setdefault(graph.specs[output], []).append(output)
    donations = {}
    for variable in sorted(dead, key=last_use.__getitem__):
        candidates = waiting.get(graph.specs[variable], [])
        if (found := bisect.bisect_left(candidates, last_use[variable][0])) < len(candidates):
            donations[variable] = candidates.pop(found)
    return donations


class Program:
    """A graph that XLA compiles, in the background, to reuse the inputs in `donations` as outputs.

    Its arguments are the graph's arrays, then one packed array for each type of Python number.
    """

    is_ready = False

    def __init__(self, graph: Graph, donations: dict[int, int], where: device) -> None:
        self.graph, self.device = graph, where
        self.path = "fused" if len(graph.kernels) > 1 else "op"
        self.is_padded = any(kernel.is_padded for kernel in graph.kernels)
        self.array_inputs = [each for each in graph.inputs if graph.specs[each].number is None]
        self.number_inputs: dict[np.dtype, list[int]] = {}
        for variable in graph.inputs:
            if (spec := graph.specs[variable]).number is not None:
                self.number_inputs.setdefault(spec.dtype.numpy, []).append(variable)
        # JAX hands donated inputs to the outputs of their type in order.
        inheriting = [donations[each] for each in self.array_inputs if each in donations]
        self.results = list(dict.fromkeys([*inheriting, *graph.outputs]))
        self.donated = [at for at, each in enumerate(self.array_inputs) if each in donations]

        self.target = jax_devices.jax_device(where)
        self.types = [abstract(graph.specs[each]) for each in self.array_inputs]
        self.types += [jax.ShapeDtypeStruct((len(v),), k) for k, v in self.number_inputs.items()]
        self.uploaders = [jax_compat.uploader(each, self.target) for each in self.types]
        identity = fingerprint(graph)
        identity = identity and f"{identity} {donations} {disabled_passes()}"
        convolves = any(kernel.name.startswith("convolution") for kernel in graph.kernels)
        with outside_user_settings(), tracing(under := settings()):
            options = jax_compat.compiler_options(self.target.platform, convolves)
            job = compile_job(lambda: self._lower(under), identity, options, self.target)
        self.compilation = Compilation(job, self.description)

    def wait(self) -> None:
        """Make the program ready to launch, or raise the compiler's error."""
        if self.is_ready:
            return
        self.compiled = self.compilation.result()
        self.launch_steps = jax_compat.launch_steps(self.compiled, len(self.types))
        memory: Any = self.compiled.memory_analysis()
        self.scratch_bytes = memory.temp_size_in_bytes
        self.new_bytes = (
            self.scratch_bytes + memory.output_size_in_bytes - memory.alias_size_in_bytes
        )
        if self.target.platform == "cpu":
            malloc.keep(self.scratch_bytes)
        self.is_ready = True

    def _lower(self, under: Settings) -> jax.stages.Lowered:
        def program(*arguments: JaxArray) -> list[JaxArray]:
            closed = jax.make_jaxpr(self._evaluate)(*arguments)
            platform = "cpu" if self.device is CPU else "gpu"  # A virtual GPU has a GPU's passes.
            return rewrite(closed, platform, arguments, len(self.number_inputs))

        sharding = jax_compat.on_device(self.target)
        with outside_user_settings(), tracing(under), jax_devices.profiling_signals_blocked():
            return jax.jit(
                program,
                donate_argnums=self.donated,
                in_shardings=sharding,
                out_shardings=sharding,
                keep_unused=True,
            ).lower(*self.types)

    def _evaluate(self, *arguments: JaxArray) -> list[JaxArray]:
        known = dict(zip(self.array_inputs, arguments))
        for variables, pack in zip(self.number_inputs.values(), arguments[len(known) :]):
            for position, variable in enumerate(variables):
                known[variable] = lax.index_in_dim(pack, position, keepdims=False)
        outputs = self.graph.evaluate(*map(known.__getitem__, self.graph.inputs))
        by_variable = dict(zip(self.graph.outputs, outputs))
        return [by_variable[each] for each in self.results]

    @property
    def description(self) -> str:
        kernels = self.graph.kernels
        return f"{len(kernels)} ops" if len(kernels) > 1 else kernels[0].name

    # What a profile shows of a program, in the terms of a kernel.

    @property
    def name(self) -> str:
        kernels = self.graph.kernels
        names = ", ".join(dict.fromkeys(kernel.name for kernel in kernels))
        return f"fused[{len(kernels)}]: {names}" if len(kernels) > 1 else names

    @property
    def inputs(self) -> list[Spec]:
        return [self.graph.specs[each] for each in self.array_inputs]

    @property
    def outputs(self) -> list[Spec]:
        return [self.graph.specs[each] for each in self.results]


class BoundProgram:
    """A program, with the place of each of its variables among the values of a batch.

    It may have been compiled for other `live` values, and so donate one that must be copied first.
    """

    def __init__(self, program: Program, origins: Sequence[int | None], live: bytes) -> None:
        def selector(variables: Sequence[int]) -> Callable[[Sequence[Value]], Sequence[Value]]:
            places = [place for each in variables if (place := origins[each]) is not None]
            if len(places) > 1:
                return operator.itemgetter(*places)
            return lambda values: [values[place] for place in places]

        self.program, self.origins = program, origins
        places = {at: origins[program.array_inputs[at]] for at in program.donated}
        self.kept = {at for at, place in places.items() if place is not None and live[place]}
        self.arrays, self.results = selector(program.array_inputs), selector(program.results)
        self.packs = [(selector(each), dtype) for dtype, each in program.number_inputs.items()]
        self.floats = selector(program.number_inputs.get(np.dtype(float), []))

    def would_flush(self, values: Sequence[Value]) -> bool:
        """Return whether a launch would take a subnormal number among these values for zero."""
        floats = [each.host for each in self.floats(values)]
        return self.program.device is CPU and jax_compat.would_flush(floats)

    def prepare(self, values: Sequence[Value]) -> "Launch":
        """Return a launch on these values. Nothing is destroyed until it is run."""
        program = self.program
        inputs, uploaders = self.arrays(values), program.uploaders
        arguments = [value.array for value in inputs]
        for position, array in enumerate(arguments):
            if array is None or program.is_padded:
                arguments[position] = self._argument(inputs[position], position)
        if jax_devices.has_restarted():
            arguments = [jax_devices.adopted(each, program.device) for each in arguments]
        for (select, dtype), upload in zip(self.packs, uploaders[len(arguments) :]):
            arguments.append(upload(np.array([each.host for each in select(values)], dtype)))
        may_fail, is_doubtful = self._risks()
        for position in program.donated:
            value, array = inputs[position], arguments[position]
            if is_doubtful or value.exported or position in self.kept:
                arguments[position] = jax_devices.copied(array)
            elif array is value.array or array is value.padded:
                value.host = None  # A NumPy view would keep the buffer from reuse.
        steps = program.launch_steps or [lambda arguments: program.compiled(*arguments)]
        return Launch(program, Once(arguments, steps), self.results(values), may_fail)

    def _risks(self) -> tuple[bool, bool]:
        """Return whether the launch could fail after it has returned, and whether that is likely.

        Such a failure would come too late for the writes to be undone, with the donated inputs
        gone. So a launch that can fail is waited for, and one that is likely to donates copies.
        """
        program = self.program
        if program.launch_steps is None:  # It calls Python, which may raise.
            return True, True
        # A GPU allocates before the launch returns, and donates nothing if that fails.
        if program.target.platform != "cpu" or not memory_limits.may_refuse(program.new_bytes):
            return False, False
        if not memory_limits.has_room(program.new_bytes):
            raise out_of_memory(program.device, f"A step needs {program.new_bytes:,} more bytes.")
        return True, not memory_limits.has_room(2 * program.new_bytes + (64 << 20))

    def _argument(self, value: Value, position: int) -> JaxArray:
        """Return a value on the device, in the shape that the program takes."""
        shape, upload = self.program.types[position].shape, self.program.uploaders[position]
        held = value.padded if value.array is None else value.array
        if held is not None and held.shape == shape:
            return held
        if value.padded is None and shape != value.spec.shape:
            policy.note_padded_input(value.spec)
        if held is not None and value.host is None and self.program.device is not CPU:
            return resized(jax_devices.adopted(held, self.program.device), shape)
        if shape != value.spec.shape:
            return upload(padded_on_host(value.computed_host(), shape))
        array = upload(np.asarray(value.computed_host()))
        # It is uploaded for this launch alone the first time, and for good if it comes back.
        if value.uploaded:
            value.array = array
            if self.program.device is CPU or value.spec.dtype.is_inexact:
                value.host = None
        value.uploaded = True
        return array


class Launch:
    """One run of a program. It happens once, however many callers finish it."""

    def __init__(
        self, program: Program, call: Once[list[JaxArray]], outputs: Sequence[Value], waits: bool
    ) -> None:
        self.program, self.call, self.outputs, self.waits = program, call, outputs, waits

    def finish(self) -> list[JaxArray]:
        """Start the program if no one has, and give the outputs their arrays."""
        if self.waits:
            with outside_user_settings():
                jax.block_until_ready(self.call.run())
        arrays, is_padded = self.call.run(), self.program.is_padded
        for output, array in zip(self.outputs, arrays):
            if is_padded and array.shape != output.spec.shape:
                output.padded = array
            else:
                output.array = array
        return arrays

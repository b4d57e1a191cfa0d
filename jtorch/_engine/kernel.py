"""Functions of arrays, and their specialisations to shapes."""

import contextlib
import functools
import itertools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp

from jtorch._core.devices import CPU, device
from jtorch._core.settings import Settings, settings
from jtorch._engine import costs
from jtorch._engine.symbolic_trace import Function, Input, Sizes, Trace, Tracer, abstract, tracing
from jtorch._engine.value import Spec, Table, spec_of

Mask = tuple[bool, ...]


class Kernel:
    """One function on fixed shapes: what the queue records, and all that the runners know of it."""

    __slots__ = (
        *("__dict__", "compile_time", "definition", "device", "function", "host", "immediate"),
        *("inputs", "name", "outputs", "overwrites", "saving", "signature", "sizes", "spent"),
        *("is_light", "trace"),
    )

    # Whether the last input is a position in a storage, which a program may treat as a constant.
    takes_offset = False
    # Set on routines.
    parts: Sequence[Any] = ()
    # Set on traced kernels. The signature has the inputs that a pullback leaves out, too.
    definition: Any
    trace: Trace
    sizes: Sizes
    signature: Sequence[Input]
    # Set on pullbacks: the kernel differentiated, the masks, and which of its inputs are read.
    forward: Any = None
    wanted: Mask = ()
    present: Mask = ()
    reads: Sequence[int] = ()

    def __init__(
        self,
        name: str,
        function: Function,
        host: Function | None,
        inputs: Sequence[Input],
        outputs: Sequence[Spec],
        device: device,
        work: costs.Work,
        overwrites: bool = False,
    ) -> None:
        self.name = name
        self.function = function
        self.host = host
        self.inputs = inputs
        self.outputs = outputs
        self.device = device
        # Whether `host` builds its result in its first argument.
        self.overwrites = overwrites
        self.saving, self.compile_time = costs.estimate(work, device is CPU)
        self.spent = 0.0
        # Whether running it at the call loses little, and whether it always should.
        self.is_light = host is not None and not overwrites and self.saving <= costs.HOST_AT_ONCE
        self.immediate = self.is_light and (
            (self.saving <= costs.RECORD and device is CPU)
            or (not outputs[0].dtype.is_inexact and self._reads_only_indices())
        )

    def _reads_only_indices(self) -> bool:
        """Indices that stay on the host can be checked without a flush."""
        return not any(isinstance(each, Spec) and each.dtype.is_inexact for each in self.inputs)


class Definition:
    """A pure JAX function for fixed dtypes and ranks. It makes a kernel for any sizes."""

    def __init__(
        self,
        name: str,
        source: Function,
        device: device,
        symbolic: bool = True,
        under: Settings | None = None,
    ) -> None:
        self.name, self.source, self.device = name, source, device
        self.symbolic, self.settings = symbolic, under or settings()
        self.tracer = Tracer(source, self.settings, symbolic)
        self.pullbacks: dict[tuple[Mask, Mask], Definition] = {}

        def configured(*arrays: Any) -> Sequence[Any]:
            with tracing(self.settings):
                return source(*arrays)

        configured.__name__ = name
        # A program traces and lowers a jitted function once, however often it calls it.
        self.function = jax.jit(configured)

    def kernel(self, inputs: Sequence[Input]) -> Kernel:
        """Return a kernel for these inputs, or raise whatever the function raises on them."""
        return self.specialize(*self.tracer.fit(inputs), inputs, inputs)

    def specialize(
        self, trace: Trace, sizes: Sizes, signature: Sequence[Input], inputs: Sequence[Input]
    ) -> Kernel:
        """Return the kernel of a trace at given sizes."""
        shapes, work = trace.measure(*sizes)
        where = self.device
        outputs = [spec_of(shape, dtype, where) for shape, dtype in zip(shapes, trace.dtypes)]
        host = functools.partial(trace.run, *sizes) if trace.run and sizes else trace.run
        made = Kernel(
            self.name, self.function, host, inputs, outputs, where, work, trace.overwrites
        )
        made.definition, made.trace, made.sizes, made.signature = self, trace, sizes, signature
        return made

    def pullback(self, wanted: Mask, present: Mask) -> "Definition":
        """Return the function of the inputs, then the output gradients, that gives gradients."""
        if (wanted, present) not in self.pullbacks:

            def backward(*arrays: Any) -> Sequence[Any]:
                _, transpose = linearize(self.source, arrays[: len(wanted)], wanted, present)
                return transpose(*arrays[len(wanted) :])

            self.pullbacks[wanted, present] = Definition(
                f"{self.name}_backward", backward, self.device, self.symbolic, self.settings
            )
        return self.pullbacks[wanted, present]


def linearize(
    function: Function, primals: Sequence[Any], wanted: Mask, present: Mask
) -> tuple[Sequence[Any], Function]:
    """Call `function`. Also return the map from its `present` gradients to the `wanted` ones."""

    def of_wanted(*varying: Any) -> tuple[list[Any], Sequence[Any]]:
        given = iter(varying)
        outputs = function(*(next(given) if want else x for x, want in zip(primals, wanted)))
        return [output for output, used in zip(outputs, present) if used], outputs

    varying = [primal for primal, want in zip(primals, wanted) if want]
    _, transpose, outputs = jax.vjp(of_wanted, *varying, has_aux=True)
    # PyTorch's complex gradient is the conjugate of JAX's.
    return outputs, lambda *grads: [*map(conjugate, transpose([*map(conjugate, grads)]))]


def conjugate(array: Any) -> Any:
    """Convert a gradient between PyTorch's convention and JAX's."""
    return jnp.conj(array) if jnp.iscomplexobj(array) else array


_pullbacks = Table(4096)


def pullback(kernel: Kernel, wanted: Mask, present: Mask) -> Kernel:
    """Return the kernel that maps the inputs it `reads`, then output gradients, to gradients."""
    key = (kernel, wanted, present)
    return _pullbacks.get(key) or _pullbacks.add(key, _make_pullback(kernel, wanted, present))


def _make_pullback(kernel: Kernel, wanted: Mask, present: Mask) -> Kernel:
    passed = kernel.trace.reads
    varying = {position for position, want in zip(passed, wanted) if want}
    count = len(kernel.signature)
    definition = kernel.definition.pullback(tuple([n in varying for n in range(count)]), present)
    signature = [*kernel.signature, *itertools.compress(kernel.outputs, present)]
    trace, sizes = _trace_pullback(kernel.trace, definition, present), kernel.sizes
    if trace is None:
        definition.tracer.optional = count
        trace, sizes = definition.tracer.fit(signature)
    reads = trace.reads
    made = definition.specialize(trace, sizes, signature, [signature[at] for at in reads])

    def function(*arrays: Any) -> Sequence[Any]:
        given = dict(zip(reads, arrays))
        types = enumerate(map(abstract, signature))
        return definition.function(*(given.get(at, jnp.zeros(t.shape, t.dtype)) for at, t in types))

    made.function, made.forward, made.wanted, made.present = function, kernel, wanted, present
    made.reads = [passed.index(at) for at in reads if at < count]
    return made


def _trace_pullback(forward: Trace, definition: Definition, present: Mask) -> Trace | None:
    """Trace a pullback with the symbols of its forward trace, if they are general enough."""
    if definition not in forward.derived:
        types = [*forward.types, *itertools.compress(forward.results, present)]
        trace = None
        with contextlib.suppress(Exception):  # A real fault is met again with concrete sizes.
            trace = Trace(
                definition.source, definition.settings, types, forward.symbols, len(forward.types)
            )
        forward.derived[definition] = trace
    return forward.derived[definition]

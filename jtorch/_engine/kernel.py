"""Kernels: functions of arrays at fixed shapes, and the definitions that they are made from."""

import array
import functools
import itertools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from jtorch._core.devices import device
from jtorch._core.errors import is_interruption
from jtorch._core.settings import Settings, settings
from jtorch._engine import costs, policy
from jtorch._engine.flat_jaxpr import evaluate_given
from jtorch._engine.liveness import isolated
from jtorch._engine.symbolic_trace import Function, Sizes, Trace, Tracer, abstract, tracing
from jtorch._engine.tables import InternTable
from jtorch._engine.value import JaxArray, Spec, spec_of

Mask = tuple[bool, ...]

# The recipe of a function that cannot be described, such as one that holds the user's code.
OPAQUE = object()

# Keeping this much for the backward pass costs less than finding out whether it is needed.
_SMALL_BYTES = 1 << 14


class Kernel:
    """One function on fixed specs: what a graph's node calls, and all that the backends know.

    `function` computes it with JAX operations, and `host` with NumPy, if it has that form. Both
    take the inputs and return a list. The exception is a kernel that `overwrites`: its one result
    is its first input, changed in place. Its `host` changes nothing yet, and returns a C function
    that does, which `atomic.Once` can then call exactly once.
    """

    __slots__ = (
        *("__dict__", "compile_time", "device", "function", "host", "input_bytes", "inputs"),
        *("may_prefer_xla", "name", "outputs", "overwrites", "runs_at_call", "saving"),
        *("skips_queue", "time_alone", "time_lost", "unfused_runs", "work"),
    )

    # Whether it only moves elements, as a view does, so that the tape has no node for it.
    moves_data = False
    # All that decides `function`, apart from the specs: plain data, and jtorch's own functions.
    recipe: object = OPAQUE
    # Whether its function would do for other sizes too, and whether it is the padded form of such.
    is_polymorphic = is_padded = False
    # Whether the host has seen it work on numbers so small that XLA would take them for zero.
    meets_subnormals = False

    def __init__(
        self,
        name: str,
        function: Function,
        host: Function | None,
        inputs: Sequence[Spec],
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
        self.overwrites = overwrites
        self.work = work
        self.input_bytes = sum([spec.nbytes for spec in inputs])
        self.time_alone, self.saving, self.compile_time = costs.estimate_kernel(work, device)
        self.runs_at_call = policy.runs_at_call(self)
        self.may_prefer_xla = policy.may_prefer_xla(self)
        # What the policy learns of it.
        self.skips_queue, self.unfused_runs, self.time_lost = False, 0, 0.0

    @functools.cached_property
    def sized(self) -> Sequence[Spec]:
        """The specs that decide it, ending with those of its outputs."""
        return [*self.inputs, *self.outputs]

    @functools.cached_property
    def sized_inputs(self) -> Sequence[int]:
        """The places of its inputs among those."""
        return range(len(self.inputs))

    @property
    def parts(self) -> Sequence["Kernel"]:
        """The kernels that it runs as."""
        return [self]

    # Padded programs serve the kernels of one `family`, which differ only in their `dims`.

    @functools.cached_property
    def family(self) -> Hashable:
        return self._family() if self.is_polymorphic else object()

    @functools.cached_property
    def dims(self) -> Sequence[int]:
        if not self.is_polymorphic:
            return ()
        return [*(size for spec in self.sized for size in spec.shape), *self._further_dims()]

    @functools.cached_property
    def packed_dims(self) -> bytes:
        return array.array("q", self.dims).tobytes()

    def _family(self) -> Hashable:
        return self.recipe, *(spec.family for spec in self.sized)

    def _further_dims(self) -> Sequence[int]:
        return ()

    def __repr__(self) -> str:
        return f"<kernel {self.name}: {list(self.inputs)} -> {list(self.outputs)}>"


class TracedKernel(Kernel):
    """A definition's trace at given sizes. Its inputs are those of `signature` that it reads."""

    __slots__ = (
        "definition",
        "is_plain",
        "is_polymorphic",
        "signature",
        "sizes",
        "trace",
        "unread",
    )

    def __init__(
        self, definition: "Definition", trace: Trace, sizes: Sizes, signature: Sequence[Spec]
    ) -> None:
        shapes, work = trace.measure(*sizes)
        where = definition.device
        super().__init__(
            definition.name,
            definition.function,
            trace.host_at(sizes),
            [signature[position] for position in trace.reads],
            [spec_of(shape, dtype, where) for shape, dtype in zip(shapes, trace.dtypes)],
            where,
            costs.Work(*work),
            trace.overwrites,
        )
        self.definition, self.trace, self.sizes = definition, trace, sizes
        self.signature = signature
        self.is_polymorphic = definition.symbolic
        self.is_plain = False  # Whether the specialized forms of `call` may serve it.
        # For a large kernel, what `unread_by_pullback` has answered.
        is_large = self.input_bytes + sum([each.nbytes for each in self.outputs]) > _SMALL_BYTES
        self.unread: dict[Mask, list[int]] | None = {} if is_large else None

    @property
    def recipe(self) -> object:  # type: ignore[override]
        return self.definition.recipe, self.trace.reads

    @property
    def sized(self) -> Sequence[Spec]:
        return [*self.signature, *self.outputs]

    @property
    def sized_inputs(self) -> Sequence[int]:
        return self.trace.reads

    def _family(self) -> Hashable:
        return self.definition, *self.trace.reads


class Definition:
    """A pure JAX function for fixed dtypes and ranks. It makes a kernel for any sizes."""

    # The pytree structure in which callers want the results, or None for a single array.
    structure: jax.tree_util.PyTreeDef | None = None
    recipe: object = OPAQUE  # As a kernel's.
    takes_padding: Callable[..., bool] | None = None  # As `@op` describes it.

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

        def configured(*arrays: JaxArray) -> Sequence[JaxArray]:
            with tracing(self.settings):
                return source(*arrays)

        configured.__name__ = name
        # A program traces and lowers a jitted function once, however often it calls it.
        self.function = jax.jit(configured)

    def kernel(self, inputs: Sequence[Spec]) -> TracedKernel:
        """Return a kernel for these inputs, or raise whatever the function raises on them."""
        return TracedKernel(self, *self.tracer.fit(inputs), inputs)

    def pullback(self, wanted: Mask, present: Mask) -> "Definition":
        """Return the map from the inputs, the outputs and their gradients to the inputs' ones."""
        if (wanted, present) not in self.pullbacks:

            def from_inputs(inputs: Sequence[JaxArray], grads: Sequence[JaxArray]) -> Any:
                outputs, transpose = linearize(self.source, inputs, wanted, present)
                return outputs, transpose(*grads)

            def backward(*arrays: JaxArray) -> Sequence[JaxArray]:
                start, stop = len(wanted), len(wanted) + len(present)
                inputs, outputs, grads = arrays[:start], arrays[start:stop], arrays[stop:]
                closed = jax.make_jaxpr(from_inputs)(inputs, grads)
                return evaluate_given(closed, [*inputs, *grads], outputs)

            name = f"{self.name}_backward"
            made = Definition(name, backward, self.device, self.symbolic, self.settings)
            made.recipe = "pullback", self.recipe, wanted, present
            self.pullbacks[wanted, present] = made
        return self.pullbacks[wanted, present]


class Pullback(TracedKernel):
    """The vector-Jacobian product of another kernel.

    It takes those of `forward`'s inputs and outputs that it `reads`, then the gradients of the
    outputs that are `present`. It returns the gradients of the inputs that are `wanted`.
    """

    __slots__ = ("forward", "present", "reads", "wanted")

    def __init__(self, forward: TracedKernel, wanted: Mask, present: Mask) -> None:
        passed, count = forward.trace.reads, len(forward.signature)
        varying = set(itertools.compress(passed, wanted))
        mask = tuple([position in varying for position in range(count)])
        definition = forward.definition.pullback(mask, present)
        saved = [*forward.signature, *forward.outputs]
        signature = [*saved, *itertools.compress(forward.outputs, present)]
        trace, sizes = _trace_pullback(forward.trace, definition, present), forward.sizes
        if trace is None:
            definition.tracer.optional = len(saved)
            trace, sizes = definition.tracer.fit(signature)
        super().__init__(definition, trace, sizes, signature)
        positions = trace.reads

        def function(*arrays: JaxArray) -> Sequence[JaxArray]:
            given = dict(zip(positions, arrays))
            return definition.function(
                *(
                    given[position] if position in given else jnp.zeros_like(abstract(spec))
                    for position, spec in enumerate(signature)
                )
            )

        self.function, self.forward, self.wanted, self.present = function, forward, wanted, present
        passed = [*passed, *range(count, len(saved))]
        self.reads = [passed.index(position) for position in positions if position < len(saved)]


_pullbacks: InternTable[Pullback] = InternTable(4096)


def pullback(kernel: TracedKernel, wanted: Mask, present: Mask) -> Pullback:
    """Return the one Pullback with these fields."""
    key = (kernel, wanted, present)
    return _pullbacks.get(key) or _pullbacks.add(key, Pullback(kernel, wanted, present))


def unread_by_pullback(kernel: TracedKernel, wanted: Mask) -> list[int]:
    """Return the places, among a kernel's inputs and outputs, that its gradients do not need."""
    present = tuple([spec.dtype.is_inexact for spec in kernel.outputs])
    try:
        reads = pullback(kernel, wanted, present).reads if any(present) else ()
    except Exception as error:  # It is raised again if the gradient is ever asked for.
        if is_interruption(error):
            raise
        return []
    return [at for at in range(len(wanted) + len(present)) if at not in reads]


def _trace_pullback(forward: Trace, definition: Definition, present: Mask) -> Trace | None:
    """Trace a pullback with the symbols of its forward trace, if they are general enough."""
    if definition not in forward.derived:
        saved = [*forward.types, *forward.results]
        types = [*saved, *itertools.compress(forward.results, present)]
        try:
            forward.derived[definition] = isolated(
                Trace,
                definition.source,
                definition.settings,
                types,
                forward.symbols,
                len(saved),
            )
        except Exception as error:  # A real fault is met again with concrete sizes.
            if is_interruption(error):
                raise
            forward.derived[definition] = None
    return forward.derived[definition]


def linearize(
    function: Function, primals: Sequence[JaxArray], wanted: Mask, present: Mask
) -> tuple[Sequence[JaxArray], Function]:
    """Call `function`. Also return the map from its `present` gradients to the `wanted` ones."""

    def of_wanted(*varying: JaxArray) -> tuple[list[JaxArray], Sequence[JaxArray]]:
        given = iter(varying)
        outputs = function(*(next(given) if want else x for x, want in zip(primals, wanted)))
        return [output for output, used in zip(outputs, present) if used], outputs

    varying = [primal for primal, want in zip(primals, wanted) if want]
    _, transpose, outputs = jax.vjp(of_wanted, *varying, has_aux=True)
    # PyTorch's complex gradient is the conjugate of JAX's.
    return outputs, lambda *grads: [*map(conjugate, transpose([*map(conjugate, grads)]))]


def conjugate(x: JaxArray) -> JaxArray:
    """Convert a gradient between PyTorch's convention and JAX's."""
    return jnp.conj(x) if jnp.iscomplexobj(x) else x

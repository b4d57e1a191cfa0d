"""Makes the padded form of a kernel, and of a graph. Each is an ordinary one, on larger arrays.

It takes the real value of each varying size as a further input.
"""

import contextvars
import itertools
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import export

from jtorch._core.errors import is_interruption
from jtorch._core.settings import settings
from jtorch._engine import costs
from jtorch._engine.events import observed
from jtorch._engine.flat_jaxpr import FlatJaxpr
from jtorch._engine.graph import Graph, Subgraph
from jtorch._engine.kernel import Kernel, Pullback, TracedKernel
from jtorch._engine.liveness import isolated
from jtorch._engine.numpy_backend.rules import source
from jtorch._engine.padding import extents, masking, primitives, windows  # noqa: F401
from jtorch._engine.padding.extents import Extent, Varying
from jtorch._engine.platform.jax_compat import outside_user_settings
from jtorch._engine.symbolic_trace import abstract, tracing
from jtorch._engine.tables import InternTable
from jtorch._engine.value import NUMBER_SPECS, JaxArray, Spec, spec_of
from jtorch._engine.window import WindowKernel


class Symbol(NamedTuple):
    """A size that varies, with its place among those of a kernel or a graph."""

    place: int
    capacity: int
    least: int  # The least that has been seen.


# One of a kernel's `dims`, or the offset of a view.
Size = int | Symbol
# Takes each symbol's value, and returns whether a padded kernel is right for those.
Guard = Callable[[Sequence[int]], bool]
# Takes the arrays and each symbol's extent.
PaddedFunction = Callable[[Sequence[JaxArray], Sequence[Varying]], Sequence[JaxArray]]

_real_shapes: contextvars.ContextVar[list[list[Any]] | None]
_real_shapes = contextvars.ContextVar("real_shapes", default=None)


def real_shapes() -> list[list[Any]] | None:
    """Inside an op that `takes_padding`, return its operands' real shapes if they are padded.

    A size that varies is an integer array with no dimensions.
    """
    return _real_shapes.get()


class NeedsExactSizes(Exception):
    """A kernel has no padded form. Its arguments are the indices of its symbols in the graph."""


class PaddedKernel(Kernel):
    """The padded form of all the kernels of one family whose sizes are within its capacities."""

    guard: Guard
    is_padded = True
    is_bounded = False  # Whether it was traced only for sizes from each symbol's `least` up.

    def __init__(self, sample: Kernel, sizes: Sequence[Size], function: PaddedFunction) -> None:
        symbols = sorted({each for each in sizes if isinstance(each, Symbol)})
        held = [
            spec if spec.number else spec_of(_capacities(shape), spec.dtype, spec.device)
            for spec, shape in zip(sample.sized, _shapes(sample.sized, sizes))
        ]
        inputs, outputs = [held[at] for at in sample.sized_inputs], held[-len(sample.outputs) :]
        under = sample.definition.settings if isinstance(sample, TracedKernel) else settings()

        def padded(*arrays: JaxArray) -> list[JaxArray]:
            given = zip(symbols, arrays[len(inputs) :])
            varying = [Varying(f"n{each.place}", each.capacity, size) for each, size in given]
            with tracing(under):
                results = function(arrays[: len(inputs)], varying)
            return [extents.fit(result, spec.shape) for result, spec in zip(results, outputs)]

        padded.__name__ = sample.name
        inputs_and_sizes = [*inputs, *[NUMBER_SPECS[int]] * len(symbols)]
        super().__init__(
            sample.name, jax.jit(padded), None, inputs_and_sizes, outputs, sample.device,
            costs.Work(0, 0), sample.overwrites,
        )  # fmt: skip
        self.time_alone, self.saving = sample.time_alone, sample.saving
        self.compile_time, self.sized = sample.compile_time, held
        with tracing(under):
            jax.eval_shape(self.function, *map(abstract, self.inputs))


def _capacities(sizes: Sequence[Size]) -> tuple[int, ...]:
    return tuple([each.capacity if isinstance(each, Symbol) else each for each in sizes])


def _shapes(specs: Sequence[Spec], sizes: Sequence[Any]) -> list[list[Any]]:
    remaining = iter(sizes)
    return [[*itertools.islice(remaining, len(spec.shape))] for spec in specs]


def _resolved(sizes: Sequence[Size], symbols: Sequence[Any]) -> list[Any]:
    return [symbols[each.place] if isinstance(each, Symbol) else each for each in sizes]


def _by_masking(kernel: Kernel, sizes: Sequence[Size], is_bounded: bool) -> PaddedKernel:
    """Trace a kernel's function with symbolic sizes, and apply the rules to its primitives."""
    symbols = sorted({each for each in sizes if isinstance(each, Symbol)})
    names = [f"n{each.place}" for each in symbols]
    checks = [f"{name} >= {each.least if is_bounded else 2}" for name, each in zip(names, symbols)]
    checks += [f"{name} <= {each.capacity}" for name, each in zip(names, symbols) if is_bounded]
    dims = export.symbolic_shape(",".join(names), constraints=checks)
    closed = _trace(kernel, _shapes(kernel.sized, _resolved(sizes, dims)))
    jaxpr = FlatJaxpr(closed, keep_identities=True)
    # The sizes of a result, or of a gradient, follow from others. They must agree with the symbols.
    traced = [dim for each in (*jaxpr.inputs, *jaxpr.outputs) for dim in each.shape]
    given = {source(dim): held for dim, held in zip(traced, _capacities(sizes), strict=True)}
    checks += {f"{source(a)} == {b}" for a, b in zip(traced, _resolved(sizes, names))}
    bounds: dict[str, int] = {}

    def function(arrays: Sequence[JaxArray], varying: Sequence[Varying]) -> Sequence[JaxArray]:
        known = masking.Sizes(dict(zip(names, varying)), given)
        read = dict(zip(kernel.sized_inputs, arrays))
        results = masking.evaluate(jaxpr, known, [*map(read.get, range(len(jaxpr.inputs)))])
        bounds.update(known.capacities)
        return results

    made = PaddedKernel(kernel, sizes, function)
    checks += [f"0 <= {name} <= {capacity}" for name, capacity in bounds.items()]
    test = eval(f"lambda {', '.join(names)}: {' and '.join(checks)}", dict(masking.ON_INTEGERS))
    made.guard, made.is_bounded = lambda values: test(*values), is_bounded
    return made


def _types(kernel: Kernel, shapes: Sequence[Sequence[Any]]) -> list[jax.ShapeDtypeStruct]:
    """Return the types of a function's arguments. A pullback's follow from its forward's."""
    if not isinstance(kernel, Pullback):
        given = zip(shapes, kernel.sized[: -len(kernel.outputs)])
        return [jax.ShapeDtypeStruct(tuple(shape), spec.dtype.numpy) for shape, spec in given]
    forward = _trace(kernel.forward, shapes)
    grads = itertools.compress(forward.out_avals, kernel.present)
    avals = *forward.in_avals, *forward.out_avals, *grads
    return [jax.ShapeDtypeStruct(each.shape, each.dtype) for each in avals]


def _trace(kernel: Kernel, shapes: Sequence[Sequence[Any]]) -> Any:
    definition = kernel.definition if isinstance(kernel, TracedKernel) else None
    with tracing(definition.settings if definition else settings()):
        function = definition.source if definition else kernel.function
        return jax.make_jaxpr(function)(*_types(kernel, shapes))


def _by_itself(kernel: TracedKernel, sizes: Sequence[Size]) -> PaddedKernel:
    """Call a function that `takes_padding` at the capacities, with zeros in all the padding."""

    def function(arrays: Sequence[JaxArray], varying: Sequence[Varying]) -> Sequence[JaxArray]:
        shapes: list[list[Extent]] = _shapes(kernel.signature, _resolved(sizes, varying))
        given = zip(kernel.sized_inputs, arrays)
        read = {at: extents.masked(x, shapes[at], range(x.ndim)) for at, x in given}
        context = contextvars.copy_context()
        context.run(_real_shapes.set, [[*map(extents.size, shape)] for shape in shapes])
        operands = [
            extents.fit(read[at], kind.shape) if at in read else jnp.zeros(kind.shape, kind.dtype)
            for at, kind in enumerate(_types(kernel, [*map(extents.capacities, shapes)]))
        ]
        return context.run(kernel.definition.source, *operands)

    made = PaddedKernel(kernel, sizes, function)
    made.guard = lambda values: True
    return made


def _of_window(kernel: WindowKernel, sizes: Sequence[Size], is_block: bool) -> PaddedKernel:
    def function(arrays: Sequence[JaxArray], varying: Sequence[Varying]) -> Sequence[JaxArray]:
        window = windows.PaddedWindow(kernel, _resolved(sizes, varying), is_block)
        return [getattr(window, kernel.action)(*arrays)]

    made = PaddedKernel(kernel, sizes, function)
    made.guard = lambda values: not is_block or windows.is_block(kernel, _resolved(sizes, values))
    return made


def _takes_padding(kernel: TracedKernel, sizes: Sequence[Size]) -> bool:
    if isinstance(kernel, Pullback):
        return _takes_padding(kernel.forward, sizes)
    varies = _shapes(kernel.signature, [isinstance(each, Symbol) for each in sizes])
    takes_padding = kernel.definition.takes_padding
    return takes_padding is not None and takes_padding(*varies)


def _make(kernel: Kernel, sizes: Sequence[Size], is_block: bool) -> PaddedKernel | None:
    ways: list[Callable[[], PaddedKernel]]
    if isinstance(kernel, WindowKernel):
        ways = [lambda: _of_window(kernel, sizes, is_block)]
    else:
        ways = [lambda: _by_masking(kernel, sizes, False), lambda: _by_masking(kernel, sizes, True)]
        if isinstance(kernel, TracedKernel) and _takes_padding(kernel, sizes):
            ways.insert(0, lambda: _by_itself(kernel, sizes))
    for way in ways:
        try:
            with outside_user_settings():
                return observed("trace", isolated, way)
        except Exception as error:  # The function needs to know a size, or a primitive does.
            if is_interruption(error):
                raise
    return None


_kernels: InternTable[PaddedKernel] = InternTable(2048)


def _padded(
    kernel: Kernel, sizes: Sequence[Size], values: Sequence[int]
) -> tuple[PaddedKernel, list[int]]:
    """Return a kernel's padded form that is right for these values, and its symbols."""
    taken = [*dict.fromkeys(each.place for each in sizes if isinstance(each, Symbol))]
    own = tuple(
        [s._replace(place=taken.index(s.place)) if isinstance(s, Symbol) else s for s in sizes]
    )
    is_block = isinstance(kernel, WindowKernel) and windows.is_block(
        kernel, _resolved(sizes, values)
    )
    plain = tuple([each[:2] if isinstance(each, Symbol) else each for each in own])
    # One that was traced for any size is the same kernel, whatever sizes have been seen.
    for description in (plain, own):
        key: Hashable = kernel.family, description, is_block, masking.poisons
        if (made := _kernels.get(key)) is None:
            if (made := _make(kernel, own, is_block)) is None:
                break
            shapeless = kernel.family if isinstance(kernel, WindowKernel) else kernel.recipe
            made.recipe = shapeless, own if made.is_bounded else plain, is_block, masking.poisons
            made = _kernels.add(key, made)
        if made.guard([values[index] for index in taken]):
            return made, taken
    raise NeedsExactSizes(*taken)


def pad_graph(
    graph: Graph, sizes: Iterator[Size], offsets: dict[int, Size], values: Sequence[int]
) -> tuple[Graph, set[tuple[PaddedKernel, tuple[int, ...]]]]:
    """Return a graph's padded form, and its padded kernels with the symbols that each takes.

    `sizes` runs through those of every kernel. The value of each symbol becomes a further input.
    """
    kernels, wiring, found = [], [], set()
    for kernel, inputs, _ in graph.nodes:
        taken: Sequence[int] = ()
        if isinstance(kernel, Subgraph):
            passed = {v: offsets[x] for v, x in zip(kernel.graph.inputs, inputs) if x in offsets}
            inner, within = pad_graph(kernel.graph, sizes, passed, values)
            if within:
                kernel, taken = Subgraph(kernel.name, inner, kernel.device), range(len(values))
                found |= within
        else:
            own = [*itertools.islice(sizes, len(kernel.dims))]
            if is_window := isinstance(kernel, WindowKernel) and bool(own):
                own.append(offsets[inputs[-1]])
            if any(isinstance(each, Symbol) for each in own):
                kernel, taken = _padded(kernel, own, values)
                inputs = inputs[: len(inputs) - is_window]
                found.add((kernel, tuple(taken)))
        kernels.append(kernel)
        wiring += [*inputs, *(graph.variable_count + index for index in taken)]
    count = graph.variable_count + len(values)
    return Graph(tuple(kernels), tuple(wiring), count, graph.outputs), found

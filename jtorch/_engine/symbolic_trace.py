"""Traces a function once, with symbolic sizes, and reuses the trace for every size it fits."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
from jax import export

from jtorch._core.dtypes import from_numpy_dtype
from jtorch._core.errors import is_interruption
from jtorch._core.settings import Settings, local
from jtorch._core.size import Shape
from jtorch._engine.events import observed
from jtorch._engine.flat_jaxpr import FlatJaxpr
from jtorch._engine.liveness import isolated
from jtorch._engine.numpy_backend.codegen import generate, generate_guard
from jtorch._engine.tables import SeenSet
from jtorch._engine.value import Spec

_KEPT_TRACES = 32

Function = Callable[..., Sequence[Any]]
Sizes = tuple[int, ...]


@contextlib.contextmanager
def tracing(settings: Settings) -> Iterator[None]:
    """Trace under jtorch's configuration, whatever the user has set in JAX."""
    outer, local.traced_settings = local.traced_settings, settings
    try:
        with (
            jax.enable_x64(True),
            jax.disable_jit(False),
            jax.numpy_rank_promotion("allow"),
            jax.numpy_dtype_promotion("standard"),
            jax.default_matmul_precision("tensorfloat32" if settings.matmul_tf32 else "highest"),
        ):
            yield
    finally:
        local.traced_settings = outer


def abstract(spec: Spec) -> jax.ShapeDtypeStruct:
    """Return the type that JAX sees for a value."""
    return jax.ShapeDtypeStruct(spec.shape, spec.dtype.numpy)


class Trace:
    """A function's shape rule, cost and NumPy translation, in terms of some named sizes.

    `run` takes the sizes, then the arguments listed in `reads`. Only among the first `optional`
    arguments are unread ones left out.
    """

    def __init__(
        self,
        source: Function,
        settings: Settings,
        types: Sequence[Any],
        symbols: Sequence[str] = (),
        optional: int = 0,
    ) -> None:
        with tracing(settings):
            graph = FlatJaxpr(observed("trace", jax.make_jaxpr(source), *types))
        self.types, self.symbols = types, symbols
        self.reads = [at for at in range(len(types)) if at >= optional or graph.reads(at)]
        self.results = [jax.ShapeDtypeStruct(each.shape, each.dtype) for each in graph.outputs]
        self.dtypes = [from_numpy_dtype(each.dtype) for each in graph.outputs]
        self.measure, self.run, self.overwrites = generate(graph, symbols, self.reads)
        # The traces of its pullbacks, by definition, and the sizes that it has been called on.
        self.derived: dict[object, Trace | None] = {}
        self.seen_sizes = SeenSet()

    def host_at(self, sizes: Sizes) -> Function | None:
        """Return the NumPy form for given sizes, if there is one."""
        return functools.partial(self.run, *sizes) if self.run and sizes else self.run


class Tracer:
    """Finds a trace of one function for given shapes, making as few as it can.

    Every size is tried as a symbol first. If the function needs some to be known, only those
    that have been seen to vary are symbols, each standing for sizes no smaller than yet seen.
    """

    def __init__(self, source: Function, settings: Settings, symbolic: bool) -> None:
        self.source, self.settings = source, settings
        self.attempts = 2 if symbolic else 0
        self.optional = 0  # as in Trace
        self.traces: list[tuple[Callable[..., Sizes | None], Trace]] = []
        self.seen: list[tuple[int, int]] = []  # the least and the greatest of each size

    def fit(self, inputs: Sequence[Spec]) -> tuple[Trace, Sizes]:
        """Return a trace that is right for `inputs`, with the value of each of its symbols."""
        shapes = [each.shape for each in inputs]
        for guard, trace in self.traces:
            if (sizes := guard(*shapes)) is not None:
                return trace, sizes
        guard, trace = isolated(self._trace, inputs, shapes)
        self.traces = [(guard, trace), *self.traces[: _KEPT_TRACES - 1]]
        return trace, guard(*shapes)

    def _trace(self, inputs: Sequence[Spec], shapes: list[Shape]) -> tuple[Any, Trace]:
        flat = [size for shape in shapes for size in shape]
        before = self.seen or [(size, size) for size in flat]
        seen = [(min(low, size), max(high, size)) for size, (low, high) in zip(flat, before)]
        if self.attempts == 2:
            floors: list[int | None] = [1 if size > 1 else None for size in flat]
        else:
            varying = {size: low for size, (low, high) in zip(flat, seen) if low < high}
            floors = [max(varying[n], 2) if n > 1 and n in varying else None for n in flat]
        attempted = self.attempts and any(floors)
        found = None
        if attempted:
            try:
                found = self._trace_with(inputs, shapes, floors)
            except Exception as error:
                # The concrete trace below tells the user's mistake from a size that must be known.
                if is_interruption(error):
                    raise
        if found is None:
            found = self._trace_with(inputs, shapes, [None] * len(flat))
            self.attempts -= bool(attempted)
        self.seen = seen
        return found

    def _trace_with(
        self, inputs: Sequence[Spec], shapes: list[Shape], floors: list[int | None]
    ) -> tuple[Any, Trace]:
        """Trace with a symbol for each size that has a floor. Equal sizes share theirs."""
        flat = [size for shape in shapes for size in shape]
        floor_of = {size: floor for size, floor in zip(flat, floors) if floor}
        names = {size: f"n{index}" for index, size in enumerate(floor_of)}
        symbols = export.symbolic_shape(",".join(names.values())) if names else ()
        dims = {size: symbol + (floor_of[size] - 1) for size, symbol in zip(floor_of, symbols)}
        types = [
            jax.ShapeDtypeStruct(tuple(dims.get(n, n) for n in shape), each.dtype.numpy)
            for each, shape in zip(inputs, shapes)
        ]
        trace = Trace(self.source, self.settings, types, list(names.values()), self.optional)
        return generate_guard(shapes, floor_of), trace

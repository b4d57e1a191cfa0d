"""The recorder for function transforms, which turns tensor code into a pure JAX function.

A transform runs the user's function on placeholders. Calls that depend on one go to its capture,
and the rest are queued as usual. Where their results meet, they become inputs of the graph too.
"""

import dataclasses
import functools
import itertools
import weakref
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Self

from jax import lax

from jtorch._engine.costs import Work
from jtorch._engine.graph import Graph
from jtorch._engine.kernel import Kernel
from jtorch._engine.recorder import Recorder
from jtorch._engine.value import OFFSET, Spec, Value

# The tape's note of where a value's gradient goes, or None. Here it only matters whether there is
# one, and a value from outside is handed back with the edge that it came with.
Edge = Hashable

# The captures that are open in any thread. While there are none, nothing looks for placeholders.
captures: list["Capture"] = []

_levels = itertools.count()


class Capture(Recorder):
    """The calls on one set of placeholders, while it is open as a context manager.

    `unreadable` is the error for reading a placeholder. If JAX will `differentiate` the graph, each
    use that the tape would not differentiate goes through a `stop_gradient`.
    """

    def __init__(self, unreadable: str, differentiate: bool = True) -> None:
        self.level, self.is_open = next(_levels), False
        self.error, self.differentiate = RuntimeError(unreadable), differentiate
        self._clear()

    def _clear(self) -> None:
        self.calls = []
        self.placeholders: list[Value] = []
        self.outside: dict[tuple[Value, Edge], Value] = {}
        self.stopped: dict[Value, Value] = {}
        # Storages that took a placeholder, each with the value that it held before.
        self.overwritten: list[tuple[weakref.ref[Any], Value]] = []
        # Conditions that could not be checked, each with the error for when it is false.
        self.checks: list[tuple[Value, Callable[[], Exception]]] = []

    def __enter__(self) -> Self:
        self.is_open = True
        captures.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        captures.remove(self)
        self.is_open = False
        self._clear()  # A placeholder that the user's code has kept must not keep all this alive.

    def flush(self) -> None:
        raise RuntimeError(*self.error.args)

    def placeholder(self, spec: Spec) -> Value:
        """Return a value that stands for the function's next input."""
        self.placeholders.append(self._stand_in(spec))
        return self.placeholders[-1]

    def _stand_in(self, spec: Spec) -> Value:
        value = Value(spec, recorder=self)
        value.error = self.error
        return value

    def record(
        self, kernel: Kernel, inputs: Sequence[Value], edges: Iterable[Edge] | None = None
    ) -> list[Value]:
        """Add a call. Without `edges`, only a kernel that merely moves data passes derivatives."""
        if edges is None:
            edges = [(kernel.moves_data and each.recorder is self) or None for each in inputs]
        outputs = super().record(kernel, [*map(self._use, inputs, edges)])
        for output in outputs:
            output.error = self.error
        return outputs

    def _use(self, value: Value, edge: Edge) -> Value:
        """Return what the graph reads for one use of a value."""
        if value.recorder is not self:
            if value.spec is OFFSET:
                return value
            if (value, edge) not in self.outside:
                self.outside[value, edge] = self._stand_in(value.spec)
            return self.outside[value, edge]
        if edge is not None or not (self.differentiate and value.spec.dtype.is_inexact):
            return value
        if value not in self.stopped:
            (self.stopped[value],) = super().record(_stop_gradient(value.spec), [value])
        return self.stopped[value]

    def moved(self, value: Value, target: Spec) -> Value:
        """Return a placeholder as if on another device. The whole graph runs on one."""
        return self.record(_identity(value.spec, target), [value])[0]

    def finish(
        self, outputs: Iterable[tuple[Value, Edge]]
    ) -> tuple[Graph, list[Value], list[Edge]]:
        """Return the graph of some values with their edges, and its further inputs with theirs."""
        results = list(itertools.starmap(self._use, outputs))
        graph, values = Graph.of(self.calls, [*self.placeholders, *self.outside.values()], results)
        offsets = [(at, value.host) for at, value in enumerate(values) if value.spec is OFFSET]
        graph = dataclasses.replace(graph, constants=tuple(offsets))
        return graph, [value for value, _ in self.outside], [edge for _, edge in self.outside]


def capture_of(value: Value) -> Capture | None:
    """Return the capture whose placeholder a value is, if it is one."""
    return value.recorder if isinstance(value.recorder, Capture) else None


def innermost(values: Iterable[Value]) -> Capture | None:
    """Return the latest capture on whose placeholders any of these values depends."""
    found = None
    for value in values:
        capture = value.recorder
        if capture is not found and isinstance(capture, Capture):
            if not capture.is_open:
                capture.flush()
            if found is None or capture.level > found.level:
                found = capture
    return found


@functools.lru_cache(1024)
def _stop_gradient(spec: Spec) -> Kernel:
    return Kernel(
        "stop_gradient", lambda x: [lax.stop_gradient(x)], None, [spec], [spec], spec.device, _FREE
    )


@functools.lru_cache(1024)
def _identity(spec: Spec, target: Spec) -> Kernel:
    kernel = Kernel("to", lambda x: [x], None, [spec], [target], target.device, _FREE)
    kernel.moves_data = True
    return kernel


_FREE = Work(0, 0)

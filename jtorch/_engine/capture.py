"""Records the kernels that depend on placeholder values, and makes a pure JAX function of them.

Kernels that read no placeholder are queued as usual. Where their results meet one, they become
further inputs of the function, and so do Python numbers.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from jax import lax

from jtorch._engine.kernel import Kernel
from jtorch._engine.platform import jax_compat
from jtorch._engine.value import Spec, Value

# The captures that are open in any thread. While there are none, nothing looks for placeholders.
captures: list["Capture"] = []

_levels = itertools.count()

# A slot, and whether derivatives pass through this use of it.
Use = tuple[int, bool]


class Recipe(NamedTuple):
    """What a capture recorded. Equal recipes compute the same function."""

    inputs: tuple[int, ...]
    # A kernel, the slot of its first result, its inputs, and its offset if it takes one.
    steps: tuple[tuple[Kernel, int, tuple[Use, ...], tuple[int, ...]], ...]
    outputs: tuple[Use, ...]

    def __call__(self, *arrays: Any) -> list[Any]:
        known = dict(zip(self.inputs, arrays))

        def read(uses: Sequence[Use]) -> list[Any]:
            return [known[at] if passes else lax.stop_gradient(known[at]) for at, passes in uses]

        for kernel, first, uses, offset in self.steps:
            arguments = read(uses)
            if kernel.overwrites:
                arguments[1:] = map(jax_compat.materialized, arguments[1:])
            known.update(enumerate(kernel.function(*arguments, *offset), first))
        return read(self.outputs)


class Capture:
    """The steps recorded on one set of placeholders, while it is open as a context manager.

    An edge is the tape's note of where a value's gradient goes. Here it only matters whether there
    is one, and a value from outside is handed back with the edge that it came with.
    """

    def __init__(self, unreadable: str) -> None:
        self.level, self.is_open = next(_levels), False
        self.error = RuntimeError(unreadable)
        self.slots = 0
        self.steps: list[Any] = []
        self.placeholders: list[int] = []
        self.outside: dict[tuple[Any, Any], tuple[int, Any, Any]] = {}
        # Conditions that could not be checked, and tensors that were overwritten with placeholders.
        self.checks: list[tuple[Any, Callable[[], Exception]]] = []
        self.overwritten: list[tuple[Any, Value]] = []

    def __enter__(self) -> Any:
        self.is_open = True
        captures.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        captures.remove(self)
        self.is_open = False
        # A placeholder that the user's code has kept must not keep all of this alive.
        self.steps, self.outside, self.checks, self.overwritten = [], {}, [], []

    def placeholder(self, spec: Spec) -> Value:
        """Return a value that stands for the function's next input."""
        self.placeholders.append(self.slots)
        return self._fresh(spec)

    def alias(self, slot: int, spec: Spec) -> Value:
        """Return a value that stands for what is in a slot."""
        value = Value(spec)
        value.capture, value.captured_slot, value.error = self, slot, self.error
        return value

    def _fresh(self, spec: Spec) -> Value:
        self.slots += 1
        return self.alias(self.slots - 1, spec)

    def _use(self, each: Any, edge: Any) -> Use:
        if each.__class__ is not Value:
            key: Any = (self.slots, None)  # Numbers that happen to be equal are not merged.
        elif each.capture is self:
            return each.captured_slot, edge is not None
        else:
            key = (each, edge)
        found = self.outside.get(key)
        if found is None:
            found = self.outside[key] = (self.slots, each, edge)
            self.slots += 1
        return found[0], edge is not None

    def record(self, kernel: Kernel, inputs: Sequence[Any], edges: Any) -> list[Value]:
        """Add a step. Without `edges`, only a kernel that merely moves data passes derivatives."""
        offset: tuple[int, ...] = ()
        if kernel.takes_offset:
            inputs, offset = inputs[:-1], (inputs[-1],)
        if edges is None:
            moves = kernel.takes_offset or kernel.name == "reinterpret"
            edges = [True if moves and each.capture is self else None for each in inputs]
        uses = tuple(map(self._use, inputs, edges))
        self.steps.append((kernel, self.slots, uses, offset))
        return [*map(self._fresh, kernel.outputs)]

    def finish(self, outputs: Sequence[tuple[Value, Any]]) -> tuple[Recipe, list[Any], list[Any]]:
        """Return the recipe for values with their edges, and its further inputs with theirs."""
        uses = tuple(itertools.starmap(self._use, outputs))
        slots, values, edges = zip(*self.outside.values()) if self.outside else ((), (), ())
        return Recipe((*self.placeholders, *slots), tuple(self.steps), uses), [*values], [*edges]


def innermost(inputs: Sequence[Any]) -> Capture | None:
    """Return the latest capture on whose placeholders any of these values depends."""
    found = None
    for each in inputs:
        capture = each.capture if each.__class__ is Value else None
        if capture is not None and capture is not found:
            if not capture.is_open:
                raise capture.error
            if found is None or capture.level > found.level:
                found = capture
    return found

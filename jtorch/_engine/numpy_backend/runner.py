"""Runs one kernel with NumPy."""

import contextvars
from collections.abc import Sequence
from typing import Any

import numpy as np

from jtorch._core.devices import CPU
from jtorch._core.errors import out_of_memory
from jtorch._engine import liveness
from jtorch._engine.atomic import Once
from jtorch._engine.events import observed, observers
from jtorch._engine.kernel import Kernel
from jtorch._engine.platform import jax_compat
from jtorch._engine.value import HostArray, Value

# NumPy keeps its error state in a context variable, and entering a context is nearly free.
_quiet = contextvars.Context()
_quiet.run(np.seterr, all="ignore")
quiet_context = _quiet.copy
# Has an entry if a result has underflowed since it was last cleared.
underflows: dict[str, int] = {}
if jax_compat.FLUSHES_SUBNORMALS:
    _quiet.run(np.seterrcall, underflows.setdefault)
    _quiet.run(np.seterr, under="call")


def run_on_host(kernel: Kernel, inputs: Sequence[Value]) -> HostArray:
    """Return what a kernel's NumPy form gives for inputs that are not pending."""
    arrays = []
    for value in inputs:
        host = value.host
        arrays.append(value.computed_host() if host is None else host)
    return call_host(kernel, arrays)


def call_host(kernel: Any, arrays: Sequence[HostArray]) -> HostArray:
    """Like `run_on_host`, given the inputs' arrays."""
    try:
        if observers:
            return observed("host", quiet_context().run, kernel.host, *arrays, work=kernel)
        return quiet_context().run(kernel.host, *arrays)
    except MemoryError as error:
        raise out_of_memory(CPU, error) from None


def is_writable(value: Value) -> bool:
    """Return whether a value has contiguous host memory that nothing else can reach."""
    return value.array is None and liveness.owns_memory(value, "host") and value.host.flags.carray


class Overwrite:
    """One run of a kernel that overwrites. It happens once, however many callers finish it.

    The first input's memory is reused if that value `is_dead`, and is otherwise copied.
    """

    def __init__(
        self, kernel: Kernel, inputs: Sequence[Value], output: Value, is_dead: bool
    ) -> None:
        target = inputs[0]
        if not (is_dead and is_writable(target)):
            target = Value(target.spec, np.array(target.computed_host(), order="C"))
        self.output, self.result = output, target.host
        self.call: Once[None] = Once(
            run_on_host(kernel, [target, *inputs[1:]]), [quiet_context().run]
        )

    def finish(self) -> None:
        """Make the write if no one has, and give the output its array."""
        self.call.run()
        self.output.host = self.result

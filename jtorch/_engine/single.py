"""Runs one kernel, on the host or as an XLA program of its own."""

import contextvars
from sys import getrefcount
from typing import Any

import numpy as np

from jtorch._core.devices import CPU
from jtorch._core.dtypes import BY_PYTHON
from jtorch._engine import costs
from jtorch._engine.events import observed, observers
from jtorch._engine.kernel import Kernel
from jtorch._engine.modes import mode
from jtorch._engine.platform import jax_fork
from jtorch._engine.sequences import sequences
from jtorch._engine.value import Value, is_last_holder, make_private
from jtorch._engine.xla_backend.program import uninterrupted

_SCALARS = {kind: dtype.numpy.type for kind, dtype in BY_PYTHON.items()}

# NumPy keeps its error state in a context variable, and entering a context is nearly free.
_quiet = contextvars.Context()
_quiet.run(np.seterr, all="ignore")

_UNREFERENCED = next(map(getrefcount, [object()]))


def liveness(values: list[Value]) -> bytes:
    """Return, for each value, whether anything but the list refers to it."""
    return bytes(map(_UNREFERENCED.__lt__, map(getrefcount, values)))


def run_on_host(kernel: Kernel, inputs: list[Any]) -> Any:
    """Return a kernel's results, for inputs that are not pending, as NumPy arrays."""
    arrays = []
    for each in inputs:
        if each.__class__ is Value:
            arrays.append(each.computed_host() if each.host is None else each.host)
        else:
            arrays.append(_SCALARS[each.__class__](each))
    if observers:
        return observed("host", _quiet.copy().run, kernel.host, *arrays, work=kernel)
    return _quiet.copy().run(kernel.host, *arrays)  # type: ignore[arg-type]


def run(kernel: Kernel, inputs: list[Any], outputs: list[Value]) -> None:
    """Compute `outputs`. Inputs that only the list refers to may be consumed."""
    if not mode.uses_host:
        _run_with_xla(kernel, inputs, outputs, "JTORCH_MODE")
    elif kernel.host is None:
        jax_fork.require_xla(f"{kernel.name} has no NumPy form, so it")
        _run_with_xla(kernel, inputs, outputs, "no NumPy form")
    elif mode.fuses and _prefers_xla(kernel, inputs):
        _run_with_xla(kernel, inputs, outputs, "heavy or frequent")
    elif not kernel.overwrites:
        for output, result in zip(outputs, run_on_host(kernel, inputs)):
            output.host = result
    else:
        if not is_last_holder(inputs):
            inputs[0] = Value(inputs[0].spec, np.array(inputs[0].computed_host(), order="C"))
        make_private(inputs[0])
        uninterrupted(_overwrite, kernel, inputs, outputs)


def _overwrite(kernel: Kernel, inputs: list[Any], outputs: list[Value]) -> None:
    for output, result in zip(outputs, run_on_host(kernel, inputs)):
        output.host = result


def _prefers_xla(kernel: Kernel, inputs: list[Any]) -> bool:
    """Count what running on the host would lose, and say whether that has paid for a compile."""
    gain = kernel.saving - costs.LAUNCH
    if kernel.device is not CPU:
        moved = sum(v.spec.nbytes for v in inputs if v.__class__ is Value and v.host is None)
        gain += moved and costs.LAUNCH * 4 + moved * costs.COPIED_BYTE
    elif kernel.overwrites:
        # Whichever side does not hold the array must copy it first.
        gain += inputs[0].spec.nbytes * costs.COPIED_BYTE * (-1 if inputs[0].array is None else 1)
    else:
        gain -= costs.LAUNCH * 3  # Waking XLA's threads, and copying unaligned inputs.
    if gain <= 0:
        return False
    kernel.spent += gain
    # A loop should get the chance to be compiled whole before its parts are.
    return kernel.spent > 2 * (costs.COMPILE + kernel.compile_time)


def _run_with_xla(kernel: Kernel, inputs: list[Any], outputs: list[Value], cause: str) -> None:
    values = [each for each in inputs if each.__class__ is Value]
    numbers = [each for each in inputs if each.__class__ is not Value]
    slots, places = iter(range(len(values))), iter(range(len(numbers)))
    step = [next(slots) if each.__class__ is Value else ~next(places) for each in inputs]
    # Only this list and the caller's may refer to a value that is donated.
    live = bytes(map((_UNREFERENCED + 1).__lt__, map(getrefcount, values)))
    key = (((kernel, len(values), *step),), live + b"\1" * len(outputs))
    program = sequences.program(key, numbers, kernel.device, cause)
    assert program is not None
    uninterrupted(program.launch, values + outputs, numbers)

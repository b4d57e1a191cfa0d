"""Tensors inside a capture: their placeholders, and the writes that the tape treats specially.

JAX differentiates a captured function, yet must agree with the tape. Ops tell the capture which of
their inputs have a history. Writes do so here.
"""

import functools
import gc
from typing import Any

import jax

from jtorch._core.settings import local
from jtorch._engine.capture import Capture, capture_of, innermost
from jtorch._engine.costs import Work
from jtorch._engine.kernel import Kernel
from jtorch._engine.value import Spec, Value
from jtorch._tensor.autograd.node import Grads, Mask, Node
from jtorch._tensor.base import Tensor, wrap


class InputNode(Node):
    """Where the tape of a capture begins."""

    def propagate(self, grads: Grads, wanted: Mask, keep: bool) -> Grads:
        raise RuntimeError(
            "backward() cannot reach the inputs of a function that is being transformed. Use "
            "func.grad or autograd.grad there, or call backward() on the result."
        )


def placeholder(capture: Capture, spec: Spec, differentiable: bool) -> Tensor:
    """Return a tensor that stands for a captured function's next input."""
    edge = (InputNode((), (spec,)), 0) if differentiable and spec.dtype.is_inexact else None
    return wrap(capture.placeholder(spec), edge)


def held_capture(tensor: Tensor) -> Capture | None:
    """Return the capture on whose inputs a tensor depends, if there is one."""
    return capture_of(tensor._storage._origin()._value)


def is_placeholder(tensor: Tensor) -> bool:
    """Return whether a tensor depends on the inputs of a captured function, and has no values."""
    return held_capture(tensor) is not None


@jax.custom_jvp
def _reroute(value: Any, carrier: Any) -> list[Any]:
    return [value]


_reroute.defjvp(lambda primals, tangents: (_reroute(*primals), [tangents[1]]))


@functools.lru_cache(1024)
def _reroute_kernel(spec: Spec) -> Kernel:
    return Kernel("reroute", _reroute, None, (spec, spec), (spec,), spec.device, Work(0, 0))


def _rerouted(capture: Capture, value: Value, carrier: Value, edge: Any) -> Value:
    """Return `value` with the derivative of `carrier`, or with none if there is no edge."""
    return capture.record(_reroute_kernel(value.spec), [value, carrier], [None, edge])[0]


def value_to_write(target: Tensor, source: Tensor) -> Value:
    """Return the elements of `source`, with the derivative that the tape gives `target`."""
    value, held = source._read(), target._storage._origin()._value
    capture = innermost([value, held])
    if capture is None or not value.spec.dtype.is_inexact:
        return value
    base = target if target._base is None else target._base
    edge = source._history()
    if not local.grad_enabled or (edge is None and base._edge is None):
        # The tape does not see this write, so gradients go where they went before it.
        if capture_of(held) is None:
            return _rerouted(capture, value, value, None)
        return _rerouted(capture, value, target._read(), held.recorder is capture or base._edge)
    if base is not target and (held.recorder is not capture or base._edge is None):
        whole = base._read()
        base._write(_rerouted(capture, whole, whole, base._edge))
    return _rerouted(capture, value, value, edge)


def undo_outside_writes(capture: Capture) -> bool:
    """Restore tensors that took placeholders and outlive the capture. Return whether any do."""
    references = capture.overwritten
    if any(reference() is not None for reference, _ in references):
        gc.collect()  # A tensor that the function made may still be part of a cycle.
    survivors = [(alive, value) for ref, value in references if (alive := ref()) is not None]
    for storage, value in reversed(survivors):
        storage._swap(storage._value, value)
    return bool(survivors)

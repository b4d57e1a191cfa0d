"""Ops on the tape. An op's gradient is one more kernel, so higher derivatives need no more code."""

from collections.abc import Sequence
from typing import Any

from jtorch._core.settings import local
from jtorch._engine.engine import engine
from jtorch._engine.kernel import Mask, TracedKernel, pullback, unread_by_pullback
from jtorch._engine.value import Value
from jtorch._tensor.autograd.node import Edge, Grads, Node, next_order
from jtorch._tensor.autograd.saved_hooks import Packed
from jtorch._tensor.base import Tensor, wrap


class OpNode(Node):
    """A kernel on the tape. It holds values, not tensors, so later writes cannot spoil it."""

    __slots__ = ("kernel", "values")

    # The kernel's inputs and outputs. Those that its gradients do not need may be None.
    values: Sequence[Any]

    def __init__(self, kernel: TracedKernel, values: list[Any], edges: list[Edge | None]) -> None:
        self.kernel, self.values = kernel, values
        self.edges, self.outputs, self.order = edges, kernel.outputs, next_order()
        if kernel.unread is not None or local.saved_hooks:
            known, wanted = kernel.unread, tuple(map(bool, edges))
            known = {} if known is None else known
            if wanted not in known:
                known[wanted] = unread_by_pullback(kernel, wanted)
            for position in known[wanted]:
                values[position] = None
            if local.saved_hooks:
                self.values = Packed(values, range(len(values)))

    def name(self) -> str:
        return self.kernel.name.title().replace("_", "") + "Backward0"

    def propagate(self, grads: Grads, wanted: Mask, keep: bool) -> Grads:
        if len(grads) == 1:
            kernel = pullback(self.kernel, wanted, (True,))
        else:
            kernel = pullback(self.kernel, wanted, tuple([grad is not None for grad in grads]))
            grads = [grad for grad in grads if grad is not None]
        saved = self.values
        if not saved and kernel.reads:
            raise RuntimeError(
                "Trying to backward through the graph a second time. Its saved values were freed "
                "by the first pass. Specify retain_graph=True for that one."
            )
        values = [saved[position] for position in kernel.reads]
        for grad in grads:
            values.append(grad._read())
        if not keep:
            self.values = []
        if local.grad_enabled:
            outputs = enumerate(self.kernel.outputs)
            own = [(self, at) if spec.dtype.is_inexact else None for at, spec in outputs]
            edges = [*map([*self.edges, *own].__getitem__, kernel.reads)]
            edges += [grad._history() for grad in grads]
            if any(edges):
                return record_with_history(kernel, values, edges)
        # Where the forward pass is in no program, the backward pass will be in none.
        is_eager = self.kernel.skips_queue and not kernel.may_prefer_xla and engine.catch_up()
        return [*map(wrap, engine.record(kernel, values, None, is_eager))]


def record_with_history(
    kernel: TracedKernel, values: list[Value], edges: list[Edge | None]
) -> list[Tensor]:
    """Queue a kernel, and put it on the tape."""
    results = engine.record(kernel, values, edges)
    node = OpNode(kernel, values + results, edges)
    if len(results) == 1:
        return [wrap(results[0], (node, 0) if results[0].spec.dtype.is_inexact else None)]
    return [
        wrap(value, (node, index) if value.spec.dtype.is_inexact else None)
        for index, value in enumerate(results)
    ]

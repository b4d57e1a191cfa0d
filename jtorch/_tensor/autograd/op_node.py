"""Ops on the tape. An op's gradient is one more kernel, so higher derivatives need no more code."""

from collections.abc import Sequence

from jtorch._core.settings import local
from jtorch._engine.engine import engine
from jtorch._engine.kernel import Mask, TracedKernel, pullback
from jtorch._engine.value import Value
from jtorch._tensor.autograd.node import Edge, Grads, Node, next_order
from jtorch._tensor.autograd.saved_hooks import Packed
from jtorch._tensor.base import Tensor, wrap


class OpNode(Node):
    """A kernel on the tape. It holds its inputs' values, so later writes cannot spoil it."""

    __slots__ = ("kernel", "values")

    values: Sequence[Value]

    def __init__(self, kernel: TracedKernel, values: list[Value], edges: list[Edge | None]) -> None:
        self.kernel, self.values = kernel, values
        self.edges, self.outputs, self.order = edges, kernel.outputs, next_order()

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
                "by the first pass: give that one retain_graph=True."
            )
        values = [saved[position] for position in kernel.reads]
        for grad in grads:
            values.append(grad._read())
        if not keep:
            self.values = []
        if local.grad_enabled:
            edges = [self.edges[position] for position in kernel.reads]
            edges += [grad._history() for grad in grads]
            if any(edges):
                return record_with_history(kernel, values, edges)
        return [*map(wrap, engine.record(kernel, values))]


def record_with_history(
    kernel: TracedKernel, values: list[Value], edges: list[Edge | None]
) -> list[Tensor]:
    """Queue a kernel, and put it on the tape."""
    node = OpNode(kernel, values, edges)
    if local.saved_hooks:
        present = tuple(spec.dtype.is_inexact for spec in kernel.outputs)
        needed = pullback(kernel, tuple(map(bool, edges)), present).reads if any(present) else ()
        node.values = Packed(values, needed)
    results = engine.record(kernel, values, edges)
    if len(results) == 1:
        return [wrap(results[0], (node, 0) if results[0].spec.dtype.is_inexact else None)]
    return [
        wrap(value, (node, index) if value.spec.dtype.is_inexact else None)
        for index, value in enumerate(results)
    ]

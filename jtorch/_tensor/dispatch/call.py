"""The path that every call of an op takes: find its kernel, queue it, extend the tape."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from jtorch._core.dtypes import BY_PYTHON
from jtorch._core.settings import local, process
from jtorch._engine import queue
from jtorch._engine.capture import captures
from jtorch._engine.kernel import Kernel, pullback
from jtorch._engine.value import Table, Value
from jtorch._tensor.autograd.node import Edge, Node, next_order
from jtorch._tensor.autograd.saved_hooks import Packed
from jtorch._tensor.dispatch.variant import Op
from jtorch._tensor.tensor import Tensor, from_host, wrap

_kernels = Table(8192)


class Redirect(RuntimeError):
    """Raised by the `_fetch` of a tensor that has no plain value, such as a sparse one.

    An op that meets it calls `tensor._redirect(function, arguments)` instead.
    """

    def __init__(self, message: str, tensor: Tensor) -> None:
        super().__init__(message)
        self.tensor = tensor


def call(op: Op, operands: Sequence[Any], statics: tuple[Any, ...]) -> Any:
    """Apply an op."""
    key: list[Any] = [op, statics, local.autocast, process.settings]
    values: list[Any] = []
    edges: list[Edge | None] = []
    borrowed = strided = False
    for each in operands:
        if isinstance(each, Tensor):
            value = each._storage._value
            if value.spec is not each._whole:
                try:
                    value = each._fetch(False)
                except Redirect as redirect:
                    return redirect.tensor._redirect(op.public, op.arguments(operands, statics))
                borrowed = borrowed or value.borrowed
                strided = strided or each._strides is not None
            key.append(value.spec)
            values.append(value)
            edges.append(each._edge if each._base is None else each._history())
        elif each is None:
            key.append(None)
        else:
            kind = each.__class__
            if kind not in BY_PYTHON or (kind is int and not -(2**63) <= each < 2**63):
                if hasattr(kind, "__torch_function__"):
                    return Tensor._hand_over(op, operands, statics)  # type: ignore[attr-defined]
                return call(op, [_as_operand(op, each) for each in operands], statics)
            key.append(kind)
            values.append(each)
            edges.append(None)
    try:
        kernel = _kernels.get(tuple(key))
    except TypeError:  # A list among the static arguments.
        return call(op, operands, _freeze(statics))
    is_tracked = any(edges) and local.grad_enabled and op.differentiable
    if kernel is None:
        key[1] = statics = statics and _freeze(statics)
        variant = op.variant(key[4:], statics)
        if variant.moves:
            moved = [t.to(variant.device) if isinstance(t, Tensor) else t for t in operands]
            return call(op, moved, statics)
        kernel = variant.checked_kernel([each for each in key[4:] if each is not None])
        # Most new shapes never return, and keeping their kernels would wake the garbage collector.
        at_once = not is_tracked and queue.suits_first_run(kernel)
        if not at_once:
            kernel = _kernels.get(tuple(key)) or _kernels.add(tuple(key), kernel)
            at_once = kernel.immediate
    else:
        at_once = kernel.immediate
    if is_tracked:
        results = record_with_history(kernel, _owned(values) if borrowed else values, edges)
    elif not borrowed:
        outputs = queue.submit(kernel, values) if at_once else queue.record(kernel, values)
        results = [*map(wrap, outputs)]
    elif captures:
        results = [*map(wrap, queue.record(kernel, _owned(values)))]
    else:
        results = [*map(wrap, queue.run_now(kernel, values))]
    if op.layout is not None and (strided or op.layout.always):
        given = [(t._spec.shape, t._strides) for t in operands if isinstance(t, Tensor)]
        orders = _orders(op, tuple([t._spec.shape for t in results]), tuple(given), statics)
        results = [result._laid_out(order) for result, order in zip(results, orders)]
    structure = kernel.definition.structure
    return results[0] if structure is None else structure.unflatten(results)


@functools.lru_cache(4096)
def _orders(op: Any, shapes: Any, operands: Any, statics: tuple[Any, ...]) -> Any:
    return op.layout.orders(shapes, operands, op.arguments(itertools.repeat(None), statics))


def record_with_history(kernel: Kernel, values: list[Any], edges: list[Any]) -> list[Tensor]:
    """Queue a kernel, and put it on the tape."""
    node = OpNode(kernel, values, edges)
    if local.saved_hooks:
        present = tuple(spec.dtype.is_inexact for spec in kernel.outputs)
        needed = pullback(kernel, tuple(map(bool, edges)), present).reads if any(present) else ()
        node.values = Packed(values, needed)
    results = queue.record(kernel, values, edges)
    if len(results) == 1:
        return [wrap(results[0], (node, 0) if results[0].spec.dtype.is_inexact else None)]
    return [
        wrap(value, (node, index) if value.spec.dtype.is_inexact else None)
        for index, value in enumerate(results)
    ]


class OpNode(Node):
    """A kernel on the tape. It holds its inputs' values, so later writes cannot spoil it."""

    __slots__ = ("kernel", "values")

    values: Any

    def __init__(self, kernel: Kernel, values: list[Any], edges: list[Edge | None]) -> None:
        self.kernel, self.values = kernel, values
        self.edges, self.outputs, self.order = edges, kernel.outputs, next_order()

    def name(self) -> str:
        return self.kernel.name.title().replace("_", "") + "Backward0"

    def propagate(self, grads: list[Any], wanted: tuple[bool, ...], keep: bool) -> Sequence[Any]:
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
        return [*map(wrap, queue.record(kernel, values))]


def _owned(values: list[Any]) -> list[Any]:
    return [Value(v.spec, v.host.copy()) if getattr(v, "borrowed", False) else v for v in values]


def _as_operand(op: Op, each: Any) -> Any:
    if each is None or isinstance(each, Tensor):
        return each
    if isinstance(each, np.ndarray):
        return from_host(each.copy())
    number = each.item() if isinstance(each, np.generic) else each
    for kind in BY_PYTHON:
        if isinstance(number, kind):
            if kind is int and 2**63 <= number < 2**64:
                return from_host(np.uint64(number))
            if kind is int and not -(2**63) <= number < 2**63:
                raise OverflowError(f"{op.name}(): {number} does not fit in 64 bits")
            return kind(number)
    raise TypeError(f"{op.name}(): expected a Tensor or a number, not {type(each).__name__}")


def _freeze(static: Any) -> Any:
    """Return a static argument as plain, hashable Python."""
    if isinstance(static, (tuple, list, range)):
        return tuple([each if each.__class__ in _PLAIN else _freeze(each) for each in static])
    if isinstance(static, (Tensor, np.ndarray, np.generic)):
        return _freeze(static.tolist())
    hash(static)
    return static


_PLAIN = {int, float, bool, str, type(None)}

"""Splitting a tensor into views that tile it, and joining pieces. Each is the other's gradient."""

import itertools
from collections.abc import Hashable, Sequence

import jax.numpy as jnp
import numpy as np

from jtorch._core import geometry
from jtorch._core.settings import local
from jtorch._engine.costs import Work
from jtorch._engine.engine import engine
from jtorch._engine.kernel import Kernel
from jtorch._engine.tables import InternTable
from jtorch._engine.value import HostArray, JaxArray, Spec, spec_of
from jtorch._tensor import views
from jtorch._tensor.autograd.node import Edge, Grads, Mask, Node
from jtorch._tensor.base import Tensor, view_on, wrap

_kernels: InternTable[Kernel] = InternTable(256)


def pieces(
    tensor: Tensor, dim: int, sizes: Sequence[int], drop: bool = False
) -> tuple[Tensor, ...]:
    """Return consecutive views along `dim`. With `drop`, each has size one and loses `dim`."""
    parts, start, edge = [], 0, None
    step = views.strides_of(tensor)[dim]
    lead = ((None, None, None),) * dim
    previous = None
    for size in sizes:
        if size != previous:
            index, previous = ((*lead, 0 if drop else (0, size, None)),), size
            spec, strides, _ = views.relative_place(
                geometry.subscript, tensor._spec, tensor._strides, index
            )
        parts.append(view_on(tensor._storage, spec, strides, tensor._offset + start * step))
        edge = views.link(parts[-1], tensor)
        start += size
    if edge is not None:
        node = SplitNode(edge, [view._spec for view in parts], dim, drop)
        for position, view in enumerate(parts):
            view._edge = (node, position)
    return tuple(parts)


class SplitNode(Node):
    """A split, or with `drop` an unbind."""

    def __init__(self, edge: Edge, specs: list[Spec], dim: int, drop: bool) -> None:
        super().__init__([edge], specs)
        self.specs, self.dim, self.drop = specs, dim, drop

    def structure(self) -> Hashable:
        return SplitNode, self.dim, self.drop, *self.specs

    def name(self) -> str:
        return "UnbindBackward0" if self.drop else "SplitBackward0"

    def propagate(self, grads: Grads, wanted: Mask, keep: bool) -> Grads:
        parts = [views.filled(spec, 0) if g is None else g for g, spec in zip(grads, self.specs)]
        return [joined(parts, self.dim, self.drop)]


def are_dense(items: Sequence[object]) -> bool:
    """Return whether all the items are tensors that no other kind of tensor has to compute for."""
    return all(issubclass(kind, Tensor) and not kind._dispatches for kind in set(map(type, items)))


def joined(parts: Sequence[Tensor], dim: int, stack: bool) -> Tensor:
    """Concatenate or stack dense tensors that are known to fit, and share a dtype and a device.

    Nothing is traced, since lists come in every length, and tracing grows with it.
    """
    values = [each._read() for each in parts]
    specs = tuple([each.spec for each in values])
    kernel = _kernels.get(key := (specs, dim, stack)) or _kernels.add(key, _join_kernel(*key))
    edges = [each._history() for each in parts] if local.grad_enabled else []
    if not any(edges):
        return wrap(engine.record(kernel, values, [None] * len(parts), kernel.runs_at_call)[0])
    sizes = [1 if stack else spec.shape[dim] for spec in specs]
    return wrap(engine.record(kernel, values, edges)[0], (JoinNode(edges, dim, sizes, stack), 0))


def _join_kernel(specs: Sequence[Spec], dim: int, stack: bool) -> Kernel:
    first = specs[0]
    length = len(specs) if stack else sum([spec.shape[dim] for spec in specs])
    shape = *first.shape[:dim], length, *first.shape[dim + (not stack) :]
    result = spec_of(shape, first.dtype, first.device)
    engine.check_room([result])

    def function(*arrays: JaxArray) -> list[JaxArray]:
        return [(jnp.stack if stack else jnp.concatenate)(arrays, dim)]

    def host(*arrays: HostArray) -> list[HostArray]:
        if stack and not dim:
            return [np.array(arrays, order="C")]  # `np.stack` loops in Python.
        return [(np.stack if stack else np.concatenate)(arrays, dim)]

    work = Work(1 + len(specs) // 8, result.numel)
    name = "stack" if stack else "cat"
    kernel = Kernel(name, function, host, specs, [result], first.device, work)
    kernel.recipe, kernel.is_polymorphic = (name, dim), True
    return kernel


class JoinNode(Node):
    """A concatenation, or a stack."""

    def __init__(self, edges: list[Edge | None], dim: int, sizes: list[int], stack: bool) -> None:
        super().__init__(edges, [None])
        self.dim, self.sizes, self.stack = dim, sizes, stack

    def structure(self) -> Hashable:
        return JoinNode, self.dim, self.stack, *self.sizes

    def name(self) -> str:
        return "StackBackward0" if self.stack else "CatBackward0"

    def propagate(self, grads: Grads, wanted: Mask, keep: bool) -> Grads:
        return [*itertools.compress(pieces(grads[0], self.dim, self.sizes, self.stack), wanted)]

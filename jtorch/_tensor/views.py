"""Views and copies, and how gradients flow back through them."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from jtorch._core import geometry
from jtorch._core.devices import CPU, META
from jtorch._core.dtypes import dtype
from jtorch._core.settings import local
from jtorch._core.size import Shape
from jtorch._engine import queue, strided_views
from jtorch._engine.value import Spec, Value, spec_of
from jtorch._tensor.autograd.node import Edge, Node, next_order
from jtorch._tensor.dispatch.call import Redirect
from jtorch._tensor.dispatch.declaration import method, op
from jtorch._tensor.tensor import Tensor, from_host, window, wrap

Rule = Callable[..., geometry.Geometry | None]
# A tensor's place in its storage: its spec, strides and offset.
Place = tuple[Spec, Shape | None, int]

_HOST_FILL = 4096


@functools.lru_cache(8192)
def _place(rule: Rule, spec: Spec, strides: Shape | None, arguments: tuple[Any, ...]) -> Any:
    found = rule(spec.shape, strides or geometry.contiguous_strides(spec.shape), *arguments)
    if found is None:
        return None
    shape, strides, shift = found
    contiguous = geometry.is_contiguous(shape, strides)
    return spec_of(shape, spec.dtype, spec.device), None if contiguous else strides, shift


def view_of(tensor: Tensor, rule: Rule, *arguments: Any) -> Any:
    """Return the view that a geometry rule describes, or None if the rule does.

    The arguments must be plain, hashable Python.
    """
    try:
        place = _place(rule, tensor._spec, tensor._strides, arguments)
    except Redirect:
        return tensor._view(rule, arguments)
    if place is None:
        return None
    view = window(tensor._storage, place[0], place[1], tensor._offset + place[2])
    edge = link(view, tensor)
    if edge is not None:
        view._edge = (ViewNode(edge, tensor._spec, rule, arguments), 0)
    return view


def row(tensor: Tensor, index: int) -> Tensor:
    """Return `tensor[index]`. Datasets do this for every sample, so it caches nothing by index."""
    size = tensor._spec.shape[0]
    if not -size <= index < size:
        raise IndexError(f"index {index} is out of bounds for dimension 0 with size {size}")
    spec, strides, _ = _place(geometry.subscript, tensor._spec, tensor._strides, ((0,),))
    step = spec.numel if tensor._strides is None else tensor._strides[0]
    view = window(tensor._storage, spec, strides, tensor._offset + index % size * step)
    if edge := link(view, tensor):
        view._edge = (ViewNode(edge, tensor._spec, geometry.subscript, ((index,),)), 0)
    return view


def link(view: Tensor, parent: Tensor) -> Edge | None:
    """Mark a tensor as a view of another. Return the edge that its gradient must flow into."""
    base = parent._base
    if base is None:
        base, edge = parent, parent._edge
    else:
        edge = parent._history()
    if edge is not None and not local.grad_enabled:
        return None
    view._base, view._base_edge = base, base._edge
    return edge


def place_of(tensor: Tensor) -> Place:
    """Return a tensor's place in its storage."""
    return tensor._spec, tensor._strides, tensor._offset


def strides_of(tensor: Tensor) -> Shape:
    """Return a tensor's strides."""
    return tensor._strides or geometry.contiguous_strides(tensor._spec.shape)


def strided_view(tensor: Tensor, dtype: dtype, shape: Shape, strides: Any, offset: int) -> Tensor:
    """Return any view of a tensor's storage. Gradients flow between real and complex dtypes."""
    view = Tensor._from_storage(tensor._storage, dtype, shape, strides, offset)
    if dtype.to_real() is not tensor.dtype.to_real():
        return view
    if edge := link(view, tensor):
        if (
            geometry.may_overlap(tensor._spec.shape, strides_of(tensor))
            and tensor._base is not None
        ):
            view._renew_history(tensor._base)
        else:
            view._edge = (StridedNode(edge, place_of(tensor), place_of(view)), 0)
    return view


@method
def _renew_history(self: Tensor, base: Tensor) -> None:
    if base._storage is not self._storage:
        self._base = None
        return
    edge = self._base_edge = base._edge
    self._edge = edge and (StridedNode(edge, place_of(base), place_of(self)), 0)


def pieces(tensor: Tensor, dim: int, sizes: Sequence[int], drop: bool = False) -> tuple[Any, ...]:
    """Return consecutive views along `dim`. With `drop`, each has size one and loses `dim`."""
    views, start, edge = [], 0, None
    step = strides_of(tensor)[dim]
    lead = ((None, None, None),) * dim
    for size in sizes:
        index = ((*lead, 0 if drop else (0, size, None)),)
        spec, strides, _ = _place(geometry.subscript, tensor._spec, tensor._strides, index)
        views.append(window(tensor._storage, spec, strides, tensor._offset + start * step))
        edge = link(views[-1], tensor)
        start += size
    if edge is not None:
        node = SplitNode(edge, [view._spec for view in views], dim, drop)
        for position, view in enumerate(views):
            view._edge = (node, position)
    return tuple(views)


def copy_of(tensor: Tensor, order: Sequence[int] | None = None) -> Tensor:
    """Return a copy whose dimensions lie in memory in `order`. Values are shared, so it is free."""
    edge = tensor._history() if local.grad_enabled else None
    edge = edge and (CopyNode([edge], [tensor._spec]), 0)
    if order is None:
        return wrap(tensor._read(), edge)
    return _reordered(tensor, tuple(order), edge)


def _reordered(tensor: Tensor, order: tuple[int, ...], edge: Edge | None) -> Tensor:
    packed = wrap(view_of(tensor, geometry.permute, order)._read())
    inverse = tuple(sorted(range(len(order)), key=order.__getitem__))
    place = _place(geometry.permute, packed._spec, None, (inverse,))
    result = window(packed._storage, *place)
    result._edge = edge
    return result


@method
def _laid_out(self: Tensor, order: tuple[int, ...] | None) -> Tensor:
    """Give a new result an order in memory."""
    return self if order is None else _reordered(self, order, self._edge)


def filled(spec: Spec, number: Any) -> Tensor:
    """Return a tensor that holds one number throughout."""
    if spec.device is META:
        return wrap(Value(spec))
    element = np.asarray(number).astype(spec.dtype.numpy)
    if spec.numel <= _HOST_FILL or (spec.device is CPU and not spec.dtype.is_inexact):
        return wrap(Value(spec, np.full(spec.shape, element)))
    scalar = from_host(element, spec.device)
    kernel = strided_views.read_kernel(scalar._spec, spec, (0,) * len(spec.shape), True)
    return wrap(queue.record(kernel, [scalar._read(), 0])[0])


def _as_placed(shape: Shape, strides: Shape, *place: Any) -> geometry.Geometry:
    return place[0], place[1] or geometry.contiguous_strides(place[0]), place[2]


def cut(tensor: Tensor, place: Place) -> Tensor:
    """Return a window on a tensor's elements, taken in row-major order."""
    spec, strides, offset = place
    if tensor._strides is not None or tensor._offset:
        tensor = copy_of(tensor)
    if tensor._spec.dtype is not spec.dtype:
        return strided_view(tensor, spec.dtype, spec.shape, strides, offset)
    return view_of(tensor, _as_placed, spec.shape, strides, offset)


def spread(tensor: Tensor, whole: Spec, place: Place) -> Tensor:
    """Add a window's elements into zeros: the transpose of `cut`."""
    spec, strides, offset = place
    if strides is None and spec.numel == whole.numel:
        return cut(tensor, (whole, None, 0))
    if not spec.numel:
        return filled(whole, 0)
    edge = tensor._history() if local.grad_enabled else None
    kernel = strided_views.spread_kernel(whole, spec, strides)
    (value,) = queue.record(kernel, [tensor._read(), offset])
    return wrap(value, edge and (SpreadNode(edge, whole, place), 0))


def spread_in_storage(tensor: Tensor, place: Place, other: Place) -> Tensor:
    """Spread a tensor from `place` over a flat storage that also has room for `other`."""
    ends = []
    for spec, strides, offset in (place, other):
        length = spec.numel if strides is None else geometry.span(spec.shape, strides)
        ends.append((offset + length) * spec.dtype.itemsize)
    spec = place[0]
    return spread(tensor, spec_of((-(-max(ends) // spec.dtype.itemsize),), *spec.family[1:]), place)


class ViewNode(Node):
    """A view, relative to the elements of its parent."""

    __slots__ = ("arguments", "parent", "rule")

    def __init__(self, edge: Edge, parent: Spec, rule: Rule, arguments: tuple[Any, ...]) -> None:
        self.edges, self.outputs, self.order = (edge,), (None,), next_order()
        self.parent, self.rule, self.arguments = parent, rule, arguments

    def outline(self) -> Hashable:
        return self.rule, self.parent, self.arguments

    def name(self) -> str:
        return {"reshape": "View", "subscript": "Slice", "identity": "Alias"}.get(
            self.rule.__name__, self.rule.__name__.title().replace("_", "")
        ) + "Backward0"

    def propagate(self, grads: list[Any], wanted: tuple[bool, ...], keep: bool) -> Sequence[Any]:
        return [spread(grads[0], self.parent, _place(self.rule, self.parent, None, self.arguments))]


class StridedNode(Node):
    """A view, relative to the storage that it shares with its parent."""

    def __init__(self, edge: Edge, parent: Place, view: Place) -> None:
        super().__init__([edge], [view[0]])
        self.parent, self.view = parent, view

    def name(self) -> str:
        return "AsStridedBackward0"

    def propagate(self, grads: list[Any], wanted: tuple[bool, ...], keep: bool) -> Sequence[Any]:
        return [cut(spread_in_storage(grads[0], self.view, self.parent), self.parent)]


class SpreadNode(Node):
    """The gradient of a view, when that is differentiated in turn."""

    def __init__(self, edge: Edge, whole: Spec, place: Place) -> None:
        super().__init__([edge], [whole])
        self.place = place

    def propagate(self, grads: list[Any], wanted: tuple[bool, ...], keep: bool) -> Sequence[Any]:
        return [cut(grads[0], self.place)]


class SplitNode(Node):
    """Views that tile their parent, so that one concatenation gives its gradient."""

    def __init__(self, edge: Edge, specs: list[Spec], dim: int, drop: bool) -> None:
        super().__init__([edge], specs)
        self.specs, self.dim, self.drop = specs, dim, drop

    def outline(self) -> Hashable:
        return SplitNode, self.dim, self.drop, *self.specs

    def name(self) -> str:
        return "UnbindBackward0" if self.drop else "SplitBackward0"

    def propagate(self, grads: list[Any], wanted: tuple[bool, ...], keep: bool) -> Sequence[Any]:
        parts = [filled(spec, 0) if g is None else g for g, spec in zip(grads, self.specs)]
        return [_join(parts, self.dim, self.drop)]


@op(widen=False)
def _join(parts: Sequence[Array], dim: int, stack: bool) -> Array:
    return (jnp.stack if stack else jnp.concatenate)(parts, dim)


class CopyNode(Node):
    """A copy."""

    def outline(self) -> Hashable:
        return CopyNode

    def name(self) -> str:
        return "CloneBackward0"

    def propagate(self, grads: list[Any], wanted: tuple[bool, ...], keep: bool) -> Sequence[Any]:
        return grads

"""Views and copies, and how gradients flow back through them."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from jtorch._core import geometry
from jtorch._core.devices import META
from jtorch._core.dtypes import dtype
from jtorch._core.settings import local
from jtorch._core.size import Shape
from jtorch._engine import policy, strided_views
from jtorch._engine.engine import engine
from jtorch._engine.value import OFFSET, Spec, Value, spec_of
from jtorch._tensor.autograd.node import Edge, ErrorNode, Grads, Mask, Node, next_order
from jtorch._tensor.base import OpaqueView, Tensor, from_host, from_storage, view_on, wrap
from jtorch._tensor.storage.untyped import UntypedStorage
from jtorch._tensor.variants.conjugate import ConjugateNode, ConjugateStorage

Rule = Callable[..., geometry.Geometry | None]
# A tensor's place in its storage: its spec, strides and offset.
Place = tuple[Spec, Shape | None, int]

_SURELY_FITS = 1 << 20
_SHARED_ELEMENTS = 256
_UNDER_NO_GRAD = OpaqueView(None, "in no_grad mode")


@functools.lru_cache(8192)
def relative_place(
    rule: Rule, spec: Spec, strides: Shape | None, arguments: tuple[Any, ...]
) -> Any:
    """Return the Place of a view, with its offset counted from its parent's, or None."""
    found = rule(spec.shape, strides or geometry.contiguous_strides(spec.shape), *arguments)
    if found is None:
        return None
    shape, strides, shift = found
    return spec_of(shape, spec.dtype, spec.device), geometry.kept_strides(shape, strides), shift


def view_of(tensor: Tensor, rule: Rule, *arguments: Any) -> Any:
    """Return the view that a geometry rule describes, or None if the rule does.

    The arguments must be plain, hashable Python.
    """
    if tensor._dispatches:
        return tensor._dispatch_view(rule, arguments)
    place = relative_place(rule, tensor._spec, tensor._strides, arguments)
    if place is None:
        return None
    view = view_on(tensor._storage, place[0], place[1], tensor._offset + place[2])
    edge = link(view, tensor)
    if edge is not None:
        view._edge = (ViewNode(edge, tensor._spec, rule, arguments), 0)
    return view


def row(tensor: Tensor, index: int) -> Tensor:
    """Return `tensor[index]`. Datasets do this for every sample, so it caches nothing by index."""
    size = tensor._spec.shape[0]
    if not -size <= index < size:
        raise IndexError(f"index {index} is out of bounds for dimension 0 with size {size}")
    spec, strides, _ = relative_place(geometry.subscript, tensor._spec, tensor._strides, ((0,),))
    step = spec.numel if tensor._strides is None else tensor._strides[0]
    view = view_on(tensor._storage, spec, strides, tensor._offset + index % size * step)
    if edge := link(view, tensor):
        view._edge = (ViewNode(edge, tensor._spec, geometry.subscript, ((index,),)), 0)
    return view


def link(view: Tensor, parent: Tensor) -> Edge | None:
    """Mark a tensor as a view of another. Return the edge that its gradient must flow into."""
    edge = parent._edge if parent._base is None else parent._history()
    if parent._base is None:
        view._base, view._base_edge = parent, edge
    else:
        view._base, view._base_edge = parent._base, parent._base_edge
    if edge is not None and not local.grad_enabled:
        view._base_edge = _UNDER_NO_GRAD
        return None
    return edge


def replace_edge(tensor: Tensor, edge: Edge) -> None:
    """Give a tensor a new history. If it retains its gradient, it goes on doing so."""
    if tensor._edge is not None:
        node, index = tensor._edge
        if node.hooks is not None and index in node.hooks.retained:
            edge[0].ensure_hooks().retained[edge[1]] = node.hooks.retained.pop(index)
    tensor._edge = edge


def place_of(tensor: Tensor) -> Place:
    """Return a tensor's place in its storage."""
    return tensor._spec, tensor._strides, tensor._offset


def strides_of(tensor: Tensor) -> Shape:
    """Return a tensor's strides."""
    return tensor._strides or geometry.contiguous_strides(tensor._spec.shape)


def is_row_major(tensor: Tensor) -> bool:
    """Return whether a tensor is contiguous, and has no other format to pass on to results."""
    return tensor._strides is None


def offset_of(tensor: Tensor) -> int:
    """Return the position of a tensor's first element in its storage."""
    return tensor._offset


def reshaped_copy(tensor: Tensor, shape: Shape) -> Tensor:
    """Return a contiguous copy of a tensor in another shape."""
    found = view_of(copy_of(tensor), geometry.reshape, shape)
    found._base = None  # Nothing else has the copy.
    return found


def rebind(tensor: Tensor, other: Tensor) -> None:
    """Make a tensor show the memory of another, and take over any history that that has."""
    if other._edge is not None:
        replace_edge(tensor, other._edge)
    tensor._rebind(other)


def without_repeats(tensor: Tensor) -> Tensor:
    """Return a tensor, or if it is expanded, the view that has each of its elements once."""
    if tensor._strides is None or 0 not in tensor._strides:
        return tensor
    once = [(0, 1 if stride == 0 else None, None) for stride in tensor._strides]
    return view_of(tensor, geometry.subscript, tuple(once))


def strided_view(tensor: Tensor, dtype: dtype, shape: Shape, strides: Any, offset: int) -> Tensor:
    """Return any view of a tensor's storage. Gradients flow between real and complex dtypes."""
    view = from_storage(tensor._storage, dtype, shape, strides, offset)
    if dtype.to_real() is not tensor.dtype.to_real():
        return view
    if edge := link(view, tensor):
        if (
            geometry.may_overlap(tensor._spec.shape, strides_of(tensor))
            and tensor._base is not None
        ):
            renew_history(view, tensor._base)
        else:
            view._edge = (StridedNode(edge, place_of(tensor), place_of(view)), 0)
    return view


def renew_history(view: Tensor, base: Tensor) -> None:
    """Rebuild a view's history from its base's, which has changed."""
    seen = view._base_edge
    if isinstance(seen, OpaqueView):
        if view._edge is not None and base._edge not in (None, seen.base_edge):
            message = (
                f"A view was created {seen.origin} and its base or another view of its base has "
                "been modified inplace, so the gradient cannot be known. clone() it first."
            )
            view._edge = ErrorNode([view._edge], 1, message), 0
            view._base_edge = OpaqueView(base._edge, seen.origin)
    elif not shares_storage(view, base):
        view._base = None
    else:
        view._base_edge = base._edge
        edge, place = edge_as_seen_by(view, base)
        if edge is not None:  # A base that has been detached leaves its views their history.
            replace_edge(view, (StridedNode(edge, place, place_of(view)), 0))


def shares_storage(first: Tensor, second: Tensor) -> bool:
    """Return whether a write to one tensor could change the other."""
    return first._storage._origin() is second._storage._origin()


def edge_as_seen_by(view: Tensor, base: Tensor) -> tuple[Edge | None, Place]:
    """Return the edge and place of a view's base, or of its conjugates if the view shows those."""
    edge, place = base._edge, place_of(base)
    if is_conjugate(view) == is_conjugate(base):
        return edge, place
    conjugates = next(s for s in (view._storage, base._storage) if isinstance(s, ConjugateStorage))
    whole = conjugates.whole_spec(), None, 0
    return edge and (ConjugateNode([(StridedNode(edge, place, whole), 0)], [None]), 0), whole


def edge_as_seen_from(view: Tensor, base: Tensor, edge: Edge, place: Place) -> Edge:
    """Return the base's edge, given one for the place that `edge_as_seen_by` returned."""
    if is_conjugate(view) == is_conjugate(base):
        return edge
    return StridedNode((ConjugateNode([edge], [None]), 0), place, place_of(base)), 0


def is_conjugate(tensor: Tensor) -> bool:
    """Return whether a tensor shows the conjugates of what its memory holds, or part of them."""
    return isinstance(tensor._storage, ConjugateStorage)


def conjugate_view(tensor: Tensor) -> Tensor:
    """Return the conjugates of a dense complex tensor. Writes to either reach the other."""
    storage = tensor._storage
    if isinstance(storage, ConjugateStorage):
        view = view_on(storage.source, *place_of(tensor))
    else:
        view = view_on(ConjugateStorage(storage, tensor._spec.dtype), *place_of(tensor))
    if edge := link(view, tensor):
        view._edge = ConjugateNode([edge], [None]), 0
    return view


def copy_of(tensor: Tensor, order: Sequence[int] | None = None) -> Tensor:
    """Return a copy whose dimensions lie in memory in `order`. Values are shared, so it is free."""
    edge = tensor._history() if local.grad_enabled else None
    edge = edge and (CopyNode([edge], [tensor._spec]), 0)
    if order is None:
        return wrap(tensor._read(), edge)
    copy = _packed(tensor, tuple(order))
    copy._edge = edge
    return copy


def reordered(result: Tensor, order: tuple[int, ...]) -> Tensor:
    """Return a new result, with its history, but with its dimensions in memory in `order`."""
    copy = _packed(result, order)
    copy._edge = result._edge
    return copy


def _packed(tensor: Tensor, order: tuple[int, ...]) -> Tensor:
    spec, strides, restored = _permutation(tensor._spec, tensor._strides, order)
    value = tensor._storage._value
    if value.spec is tensor._whole_spec and value.host is not None and value.array is None:
        value = Value(spec, value.host.transpose(order))
    else:
        value = tensor._storage._read(spec, strides, tensor._offset, own=True)
    return view_on(UntypedStorage._holding(value), *restored)


@functools.lru_cache(1024)
def _permutation(spec: Spec, strides: Shape | None, order: tuple[int, ...]) -> Any:
    """Return the spec and strides of a permuted view, and the place that undoes it on a copy."""
    spec, strides, _ = relative_place(geometry.permute, spec, strides, (order,))
    inverse = tuple(sorted(range(len(order)), key=order.__getitem__))
    return spec, strides, relative_place(geometry.permute, spec, None, (inverse,))


def filled(spec: Spec, number: Any) -> Tensor:
    """Return a tensor that holds one number throughout."""
    if spec.device is META:
        return wrap(Value(spec))
    if spec.numel <= _SHARED_ELEMENTS and number.__class__ is int and policy.fills_on_host(spec):
        return wrap(_small_constant(spec, number))
    element = np.asarray(number).astype(spec.dtype.numpy)
    if spec.nbytes > _SURELY_FITS:
        engine.check_room([spec])
    if policy.fills_on_host(spec):
        array = np.empty(spec.shape, element.dtype)
        array[...] = element
        return wrap(Value(spec, array))
    scalar = from_host(element, spec.device)
    kernel = strided_views.read_kernel(scalar._spec, spec, (0,) * len(spec.shape), True)
    return wrap(engine.record(kernel, [scalar._read(), Value(OFFSET, 0)])[0])


@functools.lru_cache(256)
def _small_constant(spec: Spec, number: int) -> Value:
    return Value(spec, np.full(spec.shape, np.asarray(number).astype(spec.dtype.numpy)))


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
    (value,) = engine.record(kernel, [tensor._read(), Value(OFFSET, offset)])
    return wrap(value, edge and (SpreadNode(edge, whole, place), 0))


def spread_in_storage(tensor: Tensor, place: Place, other: Place) -> Tensor:
    """Spread a tensor from `place` over a flat storage that also has room for `other`."""
    ends = []
    for spec, strides, offset in (place, other):
        length = spec.numel if strides is None else geometry.span(spec.shape, strides)
        ends.append((offset + length) * spec.dtype.itemsize)
    spec = place[0]
    return spread(
        tensor, spec_of((-(-max(ends) // spec.dtype.itemsize),), spec.dtype, spec.device), place
    )


class ViewNode(Node):
    """A view, relative to the elements of its parent."""

    __slots__ = ("arguments", "parent", "rule")

    def __init__(self, edge: Edge, parent: Spec, rule: Rule, arguments: tuple[Any, ...]) -> None:
        self.edges, self.outputs, self.order = (edge,), (None,), next_order()
        self.parent, self.rule, self.arguments = parent, rule, arguments

    def structure(self) -> Hashable:
        return self.rule, self.parent, self.arguments

    def name(self) -> str:
        return {"reshape": "View", "subscript": "Slice", "identity": "Alias"}.get(
            self.rule.__name__, self.rule.__name__.title().replace("_", "")
        ) + "Backward0"

    def propagate(self, grads: Grads, wanted: Mask, keep: bool) -> Grads:
        return [
            spread(
                grads[0], self.parent, relative_place(self.rule, self.parent, None, self.arguments)
            )
        ]


class StridedNode(Node):
    """A view, relative to the storage that it shares with its parent."""

    def __init__(self, edge: Edge, parent: Place, view: Place) -> None:
        super().__init__([edge], [view[0]])
        self.parent, self.view = parent, view

    def name(self) -> str:
        return "AsStridedBackward0"

    def propagate(self, grads: Grads, wanted: Mask, keep: bool) -> Grads:
        return [cut(spread_in_storage(grads[0], self.view, self.parent), self.parent)]


class SpreadNode(Node):
    """The gradient of a view, when that is differentiated in turn."""

    def __init__(self, edge: Edge, whole: Spec, place: Place) -> None:
        super().__init__([edge], [whole])
        self.place = place

    def propagate(self, grads: Grads, wanted: Mask, keep: bool) -> Grads:
        return [cut(grads[0], self.place)]


class CopyNode(Node):
    """A copy."""

    def structure(self) -> Hashable:
        return CopyNode

    def name(self) -> str:
        return "CloneBackward0"

    def propagate(self, grads: Grads, wanted: Mask, keep: bool) -> Grads:
        return grads

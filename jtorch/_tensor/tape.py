"""The interface for packages that add nodes to the tape, walk it, or trace functions.

A tensor's place on the tape is read with `_history()`, and changed only by the functions here.
"""

from jtorch._engine.capture import captures
from jtorch._engine.value import Value
from jtorch._tensor import views
from jtorch._tensor.autograd import backward
from jtorch._tensor.autograd.node import (
    AccumulateGrad,
    Edge,
    ErrorNode,
    Grads,
    Mask,
    Node,
    named,
    next_order,
)
from jtorch._tensor.autograd.op_node import OpNode, record_with_history
from jtorch._tensor.autograd.saved_hooks import Packed
from jtorch._tensor.autograd.splice import Splice, root_of
from jtorch._tensor.base import OpaqueView, Tensor, wrap
from jtorch._tensor.placeholders import held_capture, placeholder, undo_outside_writes
from jtorch._tensor.splits import SplitNode
from jtorch._tensor.value_checks import bounds_of
from jtorch._tensor.views import CopyNode, StridedNode, ViewNode

__all__ = [
    "AccumulateGrad", "CopyNode", "Edge", "ErrorNode", "Grads", "Mask", "Node", "OpNode", "Packed",
    "Splice", "SplitNode", "StridedNode", "ViewNode", "backward", "bounds_of", "captures",
    "copy_with_history", "count_write", "held_capture", "is_unchanged", "make_output", "named",
    "next_order", "placeholder", "record_with_history", "root_of", "set_history",
    "undo_outside_writes", "was_overwritten", "wrap",
]  # fmt: skip


def set_history(tensor: Tensor, edge: Edge | None) -> None:
    """Put a tensor that is no view at a place on the tape, or take it off."""
    tensor._edge = edge


def count_write(tensor: Tensor) -> None:
    """Advance the version of a tensor's storage, and leave its elements as they are."""
    cell = tensor._storage._origin()
    while not cell._swap(cell._value, cell._value):
        pass


def copy_with_history(tensor: Tensor, edge: Edge | None) -> Tensor:
    """Return a copy of a tensor whose gradient flows into `edge`. Copies are free."""
    copy = tensor.detach().clone()
    copy._edge = edge
    return copy


def make_output(output: Tensor, edge: Edge, inputs: list[Tensor], origin: str) -> None:
    """Make a tensor the result of a node that the tape cannot look inside.

    If it is a view of one of the `inputs`, a later write to either raises an error that names
    `origin`, since the gradient would have to bypass the node.
    """
    output._edge, output._base = edge, None
    viewed = next((each for each in inputs if views.shares_storage(each, output)), None)
    if viewed is not None:
        base = output._base = viewed if viewed._base is None else viewed._base
        output._base_edge = OpaqueView(base._edge, origin)


def is_unchanged(tensor: Tensor, copy: Tensor) -> bool:
    """Return whether a tensor still holds the very value that it gave to a copy."""
    is_same = tensor._storage._value is copy._storage._value
    return is_same and views.place_of(tensor) == views.place_of(copy)


def was_overwritten(tensor: Tensor, first: Value) -> bool:
    """Return whether a write has replaced the value with which a tensor was made."""
    return tensor._storage._value is not first and tensor._storage._version > 0

"""The methods through which a tensor takes part in autograd."""

import operator
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from jtorch._tensor.autograd import backward as tape
from jtorch._tensor.autograd.node import AccumulateGrad, Edge, Node, RemovableHook
from jtorch._tensor.dispatch.declaration import attribute, composite, method
from jtorch._tensor.tensor import Tensor, window


def as_tensors(tensors: Any) -> tuple[Any, ...]:
    """Return an argument that is a tensor, or several, as a tuple."""
    if isinstance(tensors, Tensor):
        return (tensors,)
    return tuple(tensors.values() if isinstance(tensors, dict) else tensors)


def edges_of(inputs: Sequence[Tensor]) -> list[Edge]:
    """Return the edges of the tensors that gradients are asked for."""
    if not inputs:
        raise RuntimeError("`inputs` argument cannot be empty.")
    edges = [tensor._history() for tensor in inputs]
    if None in edges:
        raise RuntimeError("One of the differentiated Tensors does not require grad")
    return [edge for edge in edges if edge is not None]


def backward(
    tensors: Any,
    grad_tensors: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    *,
    inputs: Any = None,
) -> None:
    """Add the gradients of `tensors` to the `.grad` of every leaf, or only of `inputs`."""
    outputs = as_tensors(tensors)
    grads = [None] * len(outputs) if grad_tensors is None else as_tensors(grad_tensors)
    targets = None
    if inputs is not None:
        inputs = as_tensors(inputs)
        targets = edges_of(inputs)
        for tensor in inputs:
            tensor.retain_grad()
    keep = create_graph if retain_graph is None else retain_graph
    tape.run(tape.seeds(outputs, grads), keep, create_graph, targets)


def _backward(
    self: Tensor,
    gradient: Tensor | None = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    inputs: Any = None,
) -> None:
    """Add this tensor's gradient to the `.grad` of every leaf, or only of `inputs`."""
    backward(self, gradient, retain_graph, create_graph, inputs=inputs)


_backward.__name__ = "backward"
method(_backward)


def _set_grad(self: Tensor, grad: Tensor | None) -> None:
    if grad is not None:
        if not isinstance(grad, Tensor):
            raise TypeError(f"assigned grad expected to be a Tensor or None, not {type(grad)}")
        if grad._spec is not self._spec:
            raise RuntimeError(
                f"attempting to assign a gradient of {grad.dtype}, size {list(grad.shape)}, on "
                f"{grad.device} to a tensor of {self.dtype}, size {list(self.shape)}, on "
                f"{self.device}"
            )
    self._grad = grad


def _set_data(self: Tensor, data: Tensor) -> None:
    if not isinstance(data, Tensor):
        raise TypeError(f"Variable data has to be a tensor, but got {type(data).__name__}")
    if self.requires_grad and not data.dtype.is_inexact:
        raise RuntimeError(
            "data set to a tensor that requires gradients must be floating point or complex dtype"
        )
    self._rebind(data)
    self._base = None


@composite(method=True)
def detach(input: Tensor) -> Tensor:
    """Return a tensor on the same memory that has no history."""
    if input.is_sparse:
        return input.detach()
    return window(input._storage, input._spec, input._strides, input._offset)


for _name, _property in {
    "grad": property(
        operator.attrgetter("_grad"),
        _set_grad,
        lambda self: _set_grad(self, None),
        "The gradient that `backward` has accumulated, or None.",
    ),
    "data": property(
        operator.methodcaller("detach"),
        _set_data,
        doc="This tensor's memory without its history. Assigning swaps the memory.",
    ),
}.items():
    setattr(Tensor, _name, _property)


@method
def detach_(self: Tensor) -> Tensor:
    """Drop this tensor's history."""
    self._edge = self._base = None
    return self


@method
def requires_grad_(self: Tensor, requires_grad: bool = True) -> Tensor:
    """Set whether operations on this tensor are recorded, and return it."""
    self.requires_grad = requires_grad
    return self


@attribute
def grad_fn(self: Tensor) -> Node | None:
    """The step that made this tensor, or None for a leaf."""
    edge = self._history()
    return None if edge is None or edge[0].__class__ is AccumulateGrad else edge[0]


@attribute
def is_leaf(self: Tensor) -> bool:
    """Whether no recorded step made this tensor."""
    return self.grad_fn is None


@attribute
def retains_grad(self: Tensor) -> bool:
    """Whether `retain_grad` has been called on this tensor, which is not a leaf."""
    edge = self._history()
    return bool(edge and edge[0].hooks and edge[1] in edge[0].hooks.retained)


def _required_edge(tensor: Tensor, action: str) -> Edge:
    edge = tensor._history()
    if edge is None:
        raise RuntimeError(f"cannot {action} on a tensor that doesn't require gradient")
    return edge


@method
def retain_grad(self: Tensor) -> None:
    """Have `backward` fill in `.grad` although this tensor is not a leaf."""
    node, index = _required_edge(self, "retain_grad")
    if not self.is_leaf:
        node.ensure_hooks().retained[index] = weakref.ref(self)


@method
def register_hook(self: Tensor, hook: Callable[[Tensor], Any]) -> RemovableHook:
    """Call `hook(grad)` when this tensor's gradient is known. It may return a replacement."""
    node, index = _required_edge(self, "register a hook")
    return RemovableHook(node.ensure_hooks().on_output.setdefault(index, {}), hook)


@method
def register_post_accumulate_grad_hook(self: Tensor, hook: Callable[..., None]) -> RemovableHook:
    """Call `hook(leaf)` after each addition to this leaf's `.grad`."""
    node, _ = _required_edge(self, "register a hook")
    if not self.is_leaf:
        raise RuntimeError("post accumulate grad hooks cannot be registered on non-leaf tensors")
    return RemovableHook(node.ensure_hooks().accumulated, hook)

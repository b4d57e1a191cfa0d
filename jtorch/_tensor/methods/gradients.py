"""The methods through which a tensor takes part in autograd."""

from __future__ import annotations

import warnings
import weakref
from collections.abc import Callable, Sequence

from jtorch._core.hooks import RemovableHandle, add_hook
from jtorch._tensor import views
from jtorch._tensor.autograd.backward import backward
from jtorch._tensor.autograd.node import AccumulateGrad, Edge, Node, named
from jtorch._tensor.base import Tensor, TensorBase, view_on
from jtorch._tensor.dispatch.hook import overridable_methods


@overridable_methods
class GradientMethods(TensorBase):
    """History, gradients and hooks."""

    __slots__ = ()

    def _renew_history(self: Tensor, base: Tensor) -> None:
        views.renew_history(self, base)

    @property
    def requires_grad(self) -> bool:
        """Whether operations on this tensor are recorded for autograd.

        A result requires grad if an operand does, except under `no_grad`. It can be turned on
        for a floating or complex tensor, and turned off only for a leaf.

        Example:
            >>> x = torch.ones(2, requires_grad=True)
            >>> (x * 2).requires_grad, x.detach().requires_grad
            (True, False)
        """
        return (self._edge if self._base is None else self._history()) is not None

    @requires_grad.setter
    def requires_grad(self: Tensor, wanted: bool) -> None:
        edge = self._history()
        if edge is None and wanted:
            if not self._spec.dtype.is_inexact:
                raise RuntimeError(
                    "only Tensors of floating point and complex dtype can require gradients, "
                    f"not {self._spec.dtype}"
                )
            self._edge = getattr(self, "_paused_edge", None) or (AccumulateGrad(self), 0)
            self._base = self._paused_edge = None
        elif edge is not None and not wanted:
            if not isinstance(edge[0], AccumulateGrad):
                raise RuntimeError(
                    "you can only change requires_grad flags of leaf variables. Use detach() to "
                    "get a tensor that needs no gradient."
                )
            if edge[0].hooks is not None:
                self._paused_edge = edge
            self._edge = None

    def requires_grad_(self: Tensor, requires_grad: bool = True) -> Tensor:
        """Set whether operations on this tensor are recorded, and return it.

        Args:
            requires_grad: False freezes the tensor, which must then be a leaf.

        Example:
            >>> torch.ones(2).requires_grad_()
            tensor([1., 1.], requires_grad=True)
        """
        self.requires_grad = requires_grad
        return self

    @property
    def grad(self) -> Tensor | None:
        """The gradient that `backward` has accumulated, or None.

        It has this tensor's shape, dtype and device. Each `backward` adds to it, so set it to
        None between steps, as `zero_grad` does. Only leaves get one, unless `retain_grad` is
        called.

        Example:
            >>> x = torch.tensor([1.0, 2.0], requires_grad=True)
            >>> for _ in range(2):
            ...     (3 * x).sum().backward()
            >>> x.grad
            tensor([6., 6.])
        """
        if self._grad is None and not (self.is_leaf or self.retains_grad):
            warnings.warn(
                "The .grad attribute of a Tensor that is not a leaf Tensor is being accessed. "
                "backward() fills it in only after retain_grad().",
                stacklevel=2,
            )
        return self._grad

    @grad.setter
    def grad(self: Tensor, grad: Tensor | None) -> None:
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

    @grad.deleter
    def grad(self) -> None:
        self._grad = None

    @property
    def data(self: Tensor) -> Tensor:
        """This tensor's memory without its history. Assigning swaps the memory.

        Autograd does not see writes to it. `detach` and `no_grad` say the same more plainly.

        Example:
            >>> weight = torch.ones(2, requires_grad=True)
            >>> weight.data.mul_(0.5)
            tensor([0.5000, 0.5000])
            >>> weight
            tensor([0.5000, 0.5000], requires_grad=True)
        """
        return self.detach()

    @data.setter
    def data(self: Tensor, data: Tensor) -> None:
        if not isinstance(data, Tensor):
            raise TypeError(f"Variable data has to be a tensor, but got {type(data).__name__}")
        if self.requires_grad and not data.dtype.is_inexact:
            raise RuntimeError(
                "data set to a tensor that requires gradients must be floating point or complex "
                "dtype"
            )
        if data._dispatches and not self._dispatches:
            raise RuntimeError(f"Cannot set data to an incompatible tensor type, {type(data)}.")
        version = self._version
        self._rebind(data)
        self._base, self._version_offset = None, version - data._storage._origin()._version

    def detach(self) -> Tensor:
        """Return a tensor on the same memory that has no history.

        No gradient flows back through the result. A write to either tensor changes both.

        Example:
            >>> x = torch.tensor(3.0, requires_grad=True)
            >>> (x * x.detach()).backward()
            >>> x.grad
            tensor(3.)
        """
        return view_on(self._storage, self._spec, self._strides, self._offset)

    def detach_(self: Tensor) -> Tensor:
        """Drop this tensor's history."""
        if self._base is not None:
            raise RuntimeError("Can't detach views in-place. Use detach() instead.")
        self._edge = None
        return self

    @property
    def grad_fn(self) -> Node | None:
        """The step that made this tensor, or None for a leaf."""
        edge = self._history()
        return None if edge is None or isinstance(edge[0], AccumulateGrad) else named(edge[0])

    @property
    def is_leaf(self) -> bool:
        """Whether no recorded step made this tensor."""
        edge = self._history()
        return edge is None or isinstance(edge[0], AccumulateGrad)

    @property
    def output_nr(self) -> int:
        """Which of its `grad_fn`'s results this tensor is."""
        edge = self._history()
        return edge[1] if edge else 0

    @property
    def _version(self) -> int:
        """How many times this tensor, or another on its storage, has been written to."""
        return self._storage._origin()._version + getattr(self, "_version_offset", 0)

    def is_inference(self) -> bool:
        """Return False: a tensor that is made under `inference_mode` is like any other."""
        return False

    def _is_view(self) -> bool:
        return self._base is not None

    def backward(
        self: Tensor,
        gradient: Tensor | None = None,
        retain_graph: bool | None = None,
        create_graph: bool = False,
        inputs: Tensor | Sequence[Tensor] | None = None,
    ) -> None:
        """Add this tensor's gradient to the `.grad` of every leaf, or only of `inputs`.

        Each leaf gets the gradient of `(self * gradient).sum()` with respect to itself.

        Args:
            gradient: A tensor of this one's shape. It defaults to 1 if there is one element.
            retain_graph: Keep the tape for another pass. It defaults to `create_graph`.
            create_graph: Record the pass, so that its gradients can be differentiated.
            inputs: The only tensors whose `.grad` changes.

        Example:
            >>> x = torch.tensor([1.0, 2.0], requires_grad=True)
            >>> x.square().sum().backward()
            >>> x.grad
            tensor([2., 4.])
        """
        backward.__wrapped__(self, gradient, retain_graph, create_graph, inputs=inputs)  # type: ignore[attr-defined]

    @property
    def retains_grad(self) -> bool:
        """Whether `retain_grad` has been called on this tensor, which is not a leaf."""
        edge = self._history()
        return bool(edge and edge[0].hooks and edge[1] in edge[0].hooks.retained)

    def retain_grad(self: Tensor) -> None:
        """Have `backward` fill in `.grad` although this tensor is not a leaf."""
        node, index = self._required_edge("retain_grad")
        if not self.is_leaf:
            node.ensure_hooks().retained[index] = weakref.ref(self)

    def register_hook(self, hook: Callable[[Tensor], object]) -> RemovableHandle:
        """Call `hook(grad)` when this tensor's gradient is known. It may return a replacement."""
        node, index = self._required_edge("register a hook")
        return add_hook(node.ensure_hooks().on_output[index], hook)

    def register_post_accumulate_grad_hook(self, hook: Callable[[Tensor], None]) -> RemovableHandle:
        """Call `hook(leaf)` after each addition to this leaf's `.grad`."""
        node, _ = self._required_edge("register a hook")
        if not self.is_leaf:
            raise RuntimeError(
                "post accumulate grad hooks cannot be registered on non-leaf tensors"
            )
        return add_hook(node.ensure_hooks().accumulated, hook)

    def _required_edge(self, action: str) -> Edge:
        edge = self._history()
        if edge is None:
            raise RuntimeError(f"cannot {action} on a tensor that doesn't require gradient")
        return edge

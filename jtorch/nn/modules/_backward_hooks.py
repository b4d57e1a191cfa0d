"""Backward hooks: nodes on the tape where gradients enter and leave one call of a module."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

from jtorch._core.pytree import leaves_of
from jtorch._tensor import Tensor
from jtorch._tensor.tape import Grads, Mask, Node, copy_with_history

Gradients = tuple[Tensor | None, ...]
Hooks = list[Callable[..., Any]]


class BackwardHooks:
    """Runs the backward hooks of one call.

    If it `searches`, it watches the first tensor of an output that is a dict or a list.
    """

    def __init__(self, module: Any, pre_hooks: Hooks, hooks: Hooks, searches: bool) -> None:
        self.module, self.pre_hooks, self.hooks, self.searches = module, pre_hooks, hooks, searches
        self.grad_output: Gradients | None = None
        # Set when no input has a gradient, so that the hooks cannot wait for one.
        self.absent_grad_input: Gradients | None = None

    def watch_inputs(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        """Return the arguments to give to `forward`."""
        if not any(map(_has_gradient, args)):
            self.absent_grad_input = (None,) * len(args)
        return _through_hook_node(args, self._leave)

    def watch_output(self, output: Any) -> Any:
        """Return the output to give to the caller."""
        if self.searches and (hidden := _first_nested(output)) is not None:
            hidden.register_hook(lambda grad: self._enter((grad,))[0])
            return output
        if isinstance(output, tuple):
            copies = _through_hook_node(output, self._enter)
            return output._make(copies) if hasattr(output, "_make") else copies
        if not isinstance(output, Tensor):
            message = f"Backward hooks need a Tensor or a tuple as output, not {type(output)}"
            warnings.warn(message, stacklevel=4)
        return _through_hook_node((output,), self._enter)[0]

    def _enter(self, grad_output: Gradients) -> Gradients:
        for hook in self.pre_hooks:
            grad_output = _new_gradients(hook(self.module, grad_output), grad_output)
        self.grad_output = grad_output
        if self.absent_grad_input is not None:
            self._leave(self.absent_grad_input)
        return grad_output

    def _leave(self, grad_input: Gradients) -> Gradients:
        grad_output, self.grad_output = self.grad_output, None
        # A second derivative can reach the inputs without passing the outputs.
        for hook in self.hooks if grad_output is not None else ():
            grad_input = _new_gradients(hook(self.module, grad_input, grad_output), grad_input)
        return grad_input


def pass_on_writes(copies: Sequence[Any], given: Sequence[Any]) -> None:
    """Repeat on the caller's tensors what an in-place module wrote to its copies of them."""
    for copy, original in zip(copies, given):
        if copy is not original and not isinstance(copy.grad_fn, _HookNode):
            original.copy_(copy)


def _new_gradients(returned: Any, gradients: Gradients) -> Gradients:
    if returned is not None and len(returned) != len(gradients):
        raise RuntimeError(
            "Backward hook returned an invalid number of gradients, "
            f"got {len(returned)}, but expected {len(gradients)}"
        )
    return gradients if returned is None else tuple(returned)


def _has_gradient(value: Any) -> bool:
    return isinstance(value, Tensor) and value.requires_grad


def _first_nested(output: Any) -> Tensor | None:
    """Return the first tensor with a history in an output that has none at its top level."""
    if any(map(_has_gradient, output if isinstance(output, tuple) else (output,))):
        return None
    return next((x for x in leaves_of(output) if _has_gradient(x) and not x.is_leaf), None)


def _through_hook_node(
    values: tuple[Any, ...], rewrite: Callable[[Gradients], Gradients]
) -> tuple[Any, ...]:
    """Return `values` with copies of the tensors, whose gradients pass through `rewrite`."""
    node, copies = _HookNode(values, rewrite), list(values)
    for place, edge in enumerate(node.edges):
        if edge is not None:
            copies[place] = copy_with_history(values[place], (node, place))
    return tuple(copies)


class _HookNode(Node):
    """The identity on several values, with gradients that a callback may replace."""

    def __init__(self, values: Sequence[Any], rewrite: Callable[[Gradients], Gradients]) -> None:
        edges = [value._history() if isinstance(value, Tensor) else None for value in values]
        super().__init__(edges, [edge and value._spec for edge, value in zip(edges, values)])
        self.rewrite = rewrite

    def name(self) -> str:
        return "BackwardHookFunctionBackward"

    def propagate(self, grads: Grads, wanted: Mask, keep: bool) -> Grads:
        results = list(zip(self.rewrite(tuple(grads)), self.outputs))
        for grad, spec in results:
            if grad is not None and spec is not None and grad._spec is not spec:
                raise RuntimeError(
                    f"Backward hook returned a {grad.dtype} gradient of shape {list(grad.shape)} "
                    f"on {grad.device} for a {spec.dtype} tensor of shape {list(spec.shape)} "
                    f"on {spec.device}"
                )
        return [grad for (grad, _), is_wanted in zip(results, wanted) if is_wanted]

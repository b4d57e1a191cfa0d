"""Access to the tape itself."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from jtorch._tensor import Tensor, backward
from jtorch._tensor.gradients import edges_of
from jtorch._tensor.graph import Node as Node


class GradientEdge(NamedTuple):
    """A tensor's place on the tape, which `grad` accepts among its inputs."""

    node: Node
    output_nr: int

    def _history(self) -> tuple[Node, int]:
        return self.node, self.output_nr


def get_gradient_edge(tensor: Tensor) -> GradientEdge:
    """Return the place on the tape where a tensor's gradient arrives."""
    return GradientEdge(*edges_of([tensor])[0])


def allow_mutation_on_saved_tensors() -> contextlib.AbstractContextManager[None]:
    """Return a context in which saved tensors may be written to, as they may anywhere."""
    return contextlib.nullcontext()


class _Handles(contextlib.ExitStack):
    """Several registered hooks."""

    remove = contextlib.ExitStack.close


def register_multi_grad_hook(
    tensors: Sequence[Tensor], fn: Callable[[Any], None], *, mode: str = "all"
) -> Any:
    """In each backward pass, call `fn` with all the tensors' gradients, or with the first one.

    If the pass reaches only some, the call comes at its end, with None for the others.
    """
    if mode not in ("all", "any"):
        raise ValueError(f"Expects mode to be one of ('all', 'any') but got {mode}")
    count, tracked = len(tensors), [at for at, t in enumerate(tensors) if t.requires_grad]
    arrived: dict[int, Tensor] = {}
    this_pass: Any = None

    def report() -> None:
        if arrived:
            grads = [arrived.pop(at, None) for at in range(count)]
            fn(grads)

    def arrive(position: int, grad: Tensor) -> None:
        nonlocal this_pass
        if this_pass is not backward.current.callbacks:
            this_pass = backward.current.callbacks
            arrived.clear()
            backward.after_backward(report)
            if mode == "any":
                fn(grad)
        if mode == "all":
            arrived[position] = grad
            if len(arrived) == len(tracked):
                report()

    handles = _Handles()
    for position in tracked:
        handles.enter_context(tensors[position].register_hook(functools.partial(arrive, position)))
    return handles

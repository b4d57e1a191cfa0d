"""Access to the tape itself."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from jtorch._core.settings import local
from jtorch._tensor import Tensor
from jtorch._tensor.tape import Node as Node
from jtorch._tensor.tape import backward, count_write, named


class GradientEdge(NamedTuple):
    """A tensor's place on the tape, which `grad` accepts among its outputs and inputs."""

    node: Node
    output_nr: int

    def _history(self) -> tuple[Node, int]:
        return self.node, self.output_nr


def get_gradient_edge(tensor: Tensor) -> GradientEdge:
    """Return the place on the tape where a tensor's gradient arrives."""
    ((node, index),) = backward.edges_of([tensor])
    return GradientEdge(named(node), index)


def increment_version(tensor: Tensor | Iterable[Tensor]) -> None:
    """Count a write that was made behind autograd's back, as through NumPy, in `_version`."""
    for each in [tensor] if isinstance(tensor, Tensor) else tensor:
        count_write(each)


@contextlib.contextmanager
def disable_saved_tensors_hooks(error_message: str) -> Iterator[None]:
    """Make entering `saved_tensors_hooks` raise `error_message`, for the length of a block."""
    if local.saved_hooks:
        raise RuntimeError(error_message)
    outer, local.saved_hooks_refusal = local.saved_hooks_refusal, error_message
    try:
        yield
    finally:
        local.saved_hooks_refusal = outer


def allow_mutation_on_saved_tensors() -> contextlib.AbstractContextManager[None]:
    """Return a context in which saved tensors may be written to, as they may anywhere."""
    return contextlib.nullcontext()


class saved_tensors_hooks:
    """In this context, the tape keeps `pack_hook(tensor)` for each tensor that it needs.

    The backward pass calls `unpack_hook` on that, to get the tensor back.
    """

    def __init__(
        self, pack_hook: Callable[[Tensor], Any], unpack_hook: Callable[[Any], Tensor]
    ) -> None:
        self.pack_hook, self.unpack_hook = pack_hook, unpack_hook
        self._outer: list[Any] = []

    def __enter__(self) -> None:
        if local.saved_hooks_refusal is not None:
            raise RuntimeError(local.saved_hooks_refusal)
        self._outer.append(local.saved_hooks)
        local.saved_hooks = self.pack_hook, self.unpack_hook

    def __exit__(self, *exception: object) -> None:
        local.saved_hooks = self._outer.pop()


class save_on_cpu(saved_tensors_hooks):
    """In this context, the tape keeps its tensors on the CPU until the backward pass."""

    def __init__(self, pin_memory: bool = False, device_type: str = "cuda") -> None:
        def pack(tensor: Tensor) -> tuple[Tensor, Any]:
            moves = tensor.device.type == device_type
            return (
                tensor.cpu().pin_memory() if pin_memory and moves else tensor.cpu(),
                tensor.device,
            )

        super().__init__(pack, lambda packed: packed[0].to(packed[1]))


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
    passes = threading.local()  # Each thread's latest pass, and the gradients that it has brought.

    def report(arrived: dict[int, Tensor]) -> None:
        if arrived:
            fn([arrived.pop(at, None) for at in range(count)])

    def arrive(position: int, grad: Tensor) -> None:
        if getattr(passes, "latest", None) is not backward.current.callbacks:
            passes.latest, passes.arrived = backward.current.callbacks, {}
            backward.after_backward(functools.partial(report, passes.arrived))
            if mode == "any":
                fn(grad)
        if mode == "all":
            passes.arrived[position] = grad
            if len(passes.arrived) == len(tracked):
                report(passes.arrived)

    handles = _Handles()
    for position in tracked:
        handles.enter_context(tensors[position].register_hook(functools.partial(arrive, position)))
    return handles

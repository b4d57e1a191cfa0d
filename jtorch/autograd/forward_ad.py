"""Forward-mode differentiation: inside `dual_level`, tensors carry tangents through every op.

Each call that meets a dual tensor is recorded on a tape of its own, and its tangents are the
transpose of its gradients. So whatever has a gradient has a tangent, views and writes included.
"""

import contextlib
import copy
import functools
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from jtorch._core.pytree import instances_in
from jtorch._core.settings import local
from jtorch._tensor import OpCall, Tensor, filled, op_mode, tape
from jtorch._tensor.tape import Splice, root_of
from jtorch.autograd.differentiate import grad, vector_products
from jtorch.autograd.function import FunctionCtx, run_function
from jtorch.overrides import TorchFunctionMode

__all__ = [
    "UnpackedDualTensor", "dual_level", "enter_dual_level", "exit_dual_level", "make_dual",
    "unpack_dual",
]  # fmt: skip

# These ask about a tensor or its place on the real tape, and compute nothing.
_UNWATCHED = {
    *("backward", "register_hook", "requires_grad_", "retain_grad", "detach", "detach_"),
    *("__array__", "__dlpack__", "__len__", "dim", "item", "numel", "numpy", "size", "tolist"),
}
# Stands for the tangent of a gradient, and of all that is computed from one.
_UNKNOWN: Any = object()
_NO_TANGENT = (
    "Gradients carry no tangents. For forward over reverse, use func.jvp of func.grad outside "
    "dual_level."
)


class UnpackedDualTensor(NamedTuple):
    """A tensor without its tangent, and that tangent or None."""

    primal: Tensor
    tangent: Tensor | None


class _Level(TorchFunctionMode):
    """Holds the tangent of each dual tensor that is no view. A view's follows from its base's."""

    def __init__(self) -> None:
        self.tangents: dict[int, tuple[Any, weakref.ref[Tensor]]] = {}
        self.contexts = contextlib.ExitStack()

    def attach(self, root: Tensor, tangent: Any) -> None:
        forget = functools.partial(self.tangents.pop, id(root))
        self.tangents[id(root)] = tangent, weakref.ref(root, forget)

    def refuse(self, tensor: Tensor) -> None:
        """Raise if a tensor whose gradient is wanted has a tangent."""
        if id(root_of(tensor)) in self.tangents:
            raise NotImplementedError(_NO_TANGENT)

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        run, name = functools.partial(func, *args, **kwargs or {}), getattr(func, "__name__", "")
        if local.dual_level is not self or not (func is grad or name in _UNWATCHED):
            return self.propagate(run, (args, kwargs))
        if name == "detach_":
            self.tangents.pop(id(args[0]), None)
        with _paused():
            result = run()
        for each in instances_in(result, Tensor) if func is grad and self.tangents else ():
            if id(root_of(each)) not in self.tangents:
                self.attach(root_of(each), _UNKNOWN)
        return result

    def on_op(self, call: OpCall) -> Any:
        return self.propagate(call.run, call.operands)

    def propagate(self, run: Callable[[], Any], arguments: Any) -> Any:
        """Return `run()`, and give tangents to the tensors that it makes or writes to."""
        if local.dual_level is not self:
            return run()
        tensors = instances_in(arguments, Tensor)
        duals = {id(root): root for root in map(root_of, tensors) if id(root) in self.tangents}
        with _paused():
            if not duals:
                return run()
            tangents, recording = [self.tangents[key][0] for key in duals], local.grad_enabled
            with Splice(tensors, [*duals.values()]) as splice:
                result = run()
                changed = splice.changed(instances_in(result, Tensor))
                for root, tangent in zip(changed, _pushed(changed, splice, tangents, recording)):
                    if tangent is not None:
                        self.attach(root, tangent)
                    elif id(root) in duals:  # It was overwritten with constants.
                        self.attach(root, filled(root._spec, 0))
        return result

    def tangent_of(self, tensor: Any) -> Tensor | None:
        """Return a tensor's tangent, or None."""
        if not isinstance(tensor, Tensor) or id(root := root_of(tensor)) not in self.tangents:
            return None
        tangent, recording = self.tangents[id(root)][0], local.grad_enabled
        if root is not tensor:
            with _paused(), Splice([tensor], [root]) as splice:
                (tangent,) = _pushed([tensor], splice, [tangent], recording)
        if tangent is _UNKNOWN:
            raise NotImplementedError(_NO_TANGENT)
        return tangent

    def apply(self, function: Any, ctx: FunctionCtx, inputs: tuple[Any, ...]) -> Any:
        """Run a Function, and give its results the tangents from its `jvp`."""
        tangents = [*map(self.tangent_of, inputs)]
        with _paused():
            output = run_function(function, ctx, inputs)
            if all(each is None for each in tangents):
                return output
            for at, each in enumerate(inputs if ctx.materialize_grads else ()):
                if tangents[at] is None and isinstance(each, Tensor) and each.dtype.is_inexact:
                    tangents[at] = filled(each._spec, 0)
            results = list(output) if isinstance(output, tuple) else [output]
            view = copy.copy(ctx)  # Its `saved_tensors` are those that were saved for `jvp`.
            view._node, view.to_save = None, ctx.saved_for_forward
            found = function.jvp(view, *tangents)
            found = found if isinstance(found, tuple) else (found,)
            if len(found) != len(results):
                raise RuntimeError(
                    f"{function.__name__}.jvp returned {len(found)} tangents for {len(results)} "
                    "outputs"
                )
            for at, (result, tangent) in enumerate(zip(results, found)):
                if tangent is not None and at in ctx._constant_outputs:
                    raise RuntimeError(
                        f"{function.__name__}.jvp gave a tangent to output {at}, which is not "
                        "differentiable. You should return None at that position instead."
                    )
                if tangent is not None:
                    is_dirty = result._base is None and any(result is each for each in inputs)
                    results[at] = result if is_dirty else _alias(result)
                    self.attach(results[at], _fitted(tangent, result))
        return getattr(output, "_make", tuple)(results) if isinstance(output, tuple) else results[0]


@contextlib.contextmanager
def _paused() -> Iterator[None]:
    level, local.dual_level = local.dual_level, None
    try:
        yield
    finally:
        local.dual_level = level


def _pushed(
    outputs: Sequence[Tensor], splice: Splice, tangents: Sequence[Any], recording: bool
) -> Sequence[Any]:
    """Return the tangents of a spliced call's outputs: the transpose of its pullback."""
    if any(each is _UNKNOWN for each in tangents):
        return [_UNKNOWN] * len(outputs)
    seeds = [filled(each._spec, 0).requires_grad_(each.requires_grad) for each in outputs]
    grads = vector_products(outputs, seeds, splice.edges, True, True)
    pairs = [(each, tangent) for each, tangent in zip(grads, tangents) if each is not None]
    is_recorded = splice.is_recorded or (recording and any(t.requires_grad for t in tangents))
    edges = [seed._history() for seed in seeds]
    found = vector_products([g for g, _ in pairs], [t for _, t in pairs], edges, is_recorded, True)
    return [each if each is None or is_recorded else each.detach() for each in found]


def _alias(tensor: Tensor) -> Tensor:
    """Return a tensor with the same memory and gradient, which is no view and has no tangent."""
    alias, edge = tensor.detach(), tensor._history() if local.grad_enabled else None
    tape.set_history(alias, edge and (tape.CopyNode([edge], [tensor._spec]), 0))
    return alias


def _fitted(tangent: Tensor, primal: Tensor) -> Tensor:
    if tangent.shape != primal.shape:
        raise RuntimeError(
            "Trying to set a forward gradient that has a different size than that of the original "
            f"Tensor: {list(tangent.shape)} for {list(primal.shape)}"
        )
    return tangent.to(primal.device, primal.dtype)


def enter_dual_level() -> int:
    """Start carrying tangents in this thread, and return the number of the level, which is 0."""
    if local.dual_level is not None:
        raise RuntimeError("Nested forward mode AD is not supported. Nest func.jvp instead.")
    level = local.dual_level = _Level()
    level.contexts.enter_context(level)
    level.contexts.enter_context(op_mode(level.on_op))
    return 0


def exit_dual_level(*, level: int | None = None) -> None:
    """Stop carrying tangents, and drop them all."""
    current, local.dual_level = _current(level, "exit a level"), None
    current.contexts.close()
    current.tangents.clear()


def _current(level: int | None, action: str) -> _Level:
    if local.dual_level is None or level not in (None, 0):
        raise RuntimeError(
            f"Trying to {action} of forward AD, but no level exists. Enter one first."
        )
    return local.dual_level


class dual_level(contextlib.ContextDecorator):
    """The block in which dual tensors exist.

    Example:
        >>> from jtorch.autograd import forward_ad
        >>> with forward_ad.dual_level():
        ...     x = forward_ad.make_dual(torch.tensor(3.0), torch.tensor(1.0))
        ...     forward_ad.unpack_dual(x * x).tangent
        tensor(6.)
    """

    def __enter__(self) -> int:
        return enter_dual_level()

    def __exit__(self, *exception: object) -> None:
        exit_dual_level()


def make_dual(tensor: Tensor, tangent: Tensor, *, level: int | None = None) -> Tensor:
    """Return a tensor on the same memory that has a tangent."""
    current = _current(level, "create a dual Tensor")
    for name, each in (("primal", tensor), ("tangent", tangent)):
        if not each.dtype.is_inexact:
            raise ValueError(f"Expected {name} to be floating point or complex, not {each.dtype}")
    if current.tangent_of(tangent) is not None:
        raise RuntimeError("The tangent itself has a forward gradient at the same level")
    with _paused():
        dual = _alias(tensor)
        current.attach(dual, _fitted(tangent, tensor))
    return dual


def unpack_dual(tensor: Tensor, *, level: int | None = None) -> UnpackedDualTensor:
    """Return a tensor's primal and tangent. Outside a level, no tensor has a tangent."""
    if local.dual_level is None:
        return UnpackedDualTensor(tensor, None)
    tangent = _current(level, "unpack a Tensor").tangent_of(tensor)
    return UnpackedDualTensor(tensor if tangent is None else _alias(tensor), tangent)


def __getattr__(name: str) -> int:
    if name != "_current_level":  # Packages ask this whether any tensor can have a tangent.
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return -1 if local.dual_level is None else 0

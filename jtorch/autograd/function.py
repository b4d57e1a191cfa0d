"""Operations whose gradient the user defines."""

import functools
import inspect
import warnings
import weakref
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

from jtorch._core.settings import local
from jtorch._tensor import Spec, Tensor, filled, tape
from jtorch._tensor.tape import AccumulateGrad, Edge, ErrorNode, Grads, Mask, Node, Packed
from jtorch.autograd._captured import keep_backward
from jtorch.autograd.grad_mode import no_grad

_ONLY_ONCE = "trying to differentiate twice a function that was marked with @once_differentiable"


class FunctionCtx:
    """What `forward` leaves for `backward`. Any attribute may be set on it."""

    needs_input_grad: tuple[bool, ...] = ()
    to_save: tuple[Any, ...] = ()
    saved_for_forward: tuple[Any, ...] = ()
    dirty_tensors: tuple[Tensor, ...] = ()
    non_differentiable: tuple[Tensor, ...] = ()
    materialize_grads = True
    _node: Callable[[], Any] | None = None
    _constant_outputs: Sequence[int] = ()  # The positions of those in `non_differentiable`.

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        """Keep tensors, as they are when `forward` returns, for `saved_tensors`."""
        for position, tensor in enumerate(tensors):
            if tensor is not None and not isinstance(tensor, Tensor):
                raise TypeError(
                    f"save_for_backward can only save variables, but argument {position} is of "
                    f"type {type(tensor).__name__}. Store it as an attribute of ctx."
                )
        self.to_save = tensors

    def save_for_forward(self, *tensors: Tensor | None) -> None:
        """Keep tensors for `jvp`."""
        self.saved_for_forward = tensors

    def mark_dirty(self, *tensors: Tensor) -> None:
        """Declare the inputs that `forward` wrote to. It must also return them."""
        self.dirty_tensors = tensors

    def mark_non_differentiable(self, *tensors: Tensor) -> None:
        """Declare the outputs that need no gradient."""
        self.non_differentiable = tensors

    def set_materialize_grads(self, value: bool) -> None:
        """Choose whether an unused output's gradient reaches `backward` as zeros, or as None."""
        self.materialize_grads = value

    @property
    def saved_tensors(self) -> tuple[Any, ...]:
        """The tensors given to `save_for_backward`."""
        node = self._node and self._node()
        if node is None and self._node is not None:
            raise RuntimeError("The saved tensors of this ctx were freed with its graph.")
        return self.to_save if node is None else node.unpack()

    @property
    def saved_variables(self) -> tuple[Any, ...]:
        """Deprecated: use `saved_tensors`."""
        warnings.warn("saved_variables is deprecated. Use saved_tensors.", DeprecationWarning, 2)
        return self.saved_tensors


class _History:
    """Where a saved tensor stands on the tape."""

    def __init__(self, tensor: Tensor, output: int | None) -> None:
        # An output's edge leads back to the node that holds this, and would make a cycle.
        self.output, self.edge = output, tensor._history() if output is None else None
        self.constant = weakref.ref(tensor) if output is None and self.edge is None else None

    def attached(self, frozen: Tensor, node: Node) -> Tensor:
        """Return the saved value with this history."""
        source = self.edge and self.edge[0]
        reference = source.leaf if isinstance(source, AccumulateGrad) else self.constant
        leaf = reference() if reference else None
        if (
            leaf is not None
            and (source or not leaf.requires_grad)
            and tape.is_unchanged(leaf, frozen)
        ):
            return leaf  # With its class, its attributes and its `.grad`.
        edge = self.edge if self.output is None else (node, self.output)
        return tape.copy_with_history(frozen, edge)


class FunctionNode(Node):
    """One call of a Function on the tape. It also answers for the call's `ctx`."""

    values: Any

    def __init__(
        self, function: Any, ctx: FunctionCtx, inputs: Sequence[Any], outputs: Sequence[Any]
    ) -> None:
        self.is_tensor = [isinstance(each, Tensor) for each in inputs]
        tensors = [each for each in inputs if isinstance(each, Tensor)]
        specs = [each._spec if isinstance(each, Tensor) else None for each in outputs]
        super().__init__([tensor._history() for tensor in tensors], specs)
        self.function, self.ctx = function, ctx
        self.inputs = [tensor._spec for tensor in tensors]
        ctx._node = weakref.ref(self)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "ctx"), name)

    def name(self) -> str:
        return f"{self.function.__name__}Backward"

    def save(self, results: Sequence[Any]) -> None:
        """Freeze what the ctx was asked to keep, once the results have their history."""
        ctx = self.ctx
        own = {id(each): at for at, each in enumerate(results) if _edge_of(each) == (self, at)}
        self.values = [None if t is None else t.detach().clone() for t in ctx.to_save]
        if local.saved_hooks:
            self.values = Packed(self.values, range(len(self.values)))
        self.histories = [None if t is None else _History(t, own.get(id(t))) for t in ctx.to_save]
        ctx.to_save = ctx.dirty_tensors = ctx.non_differentiable = ()

    def unpack(self) -> tuple[Any, ...]:
        """Return the saved tensors."""
        if self.histories and not self.values:
            raise RuntimeError(
                "Trying to backward through the graph a second time. Its saved tensors were freed "
                "by the first pass. Specify retain_graph=True for that one."
            )
        pairs = zip(self.histories, self.values)
        return tuple([history and history.attached(frozen, self) for history, frozen in pairs])

    def propagate(self, grads: Grads, wanted: Mask, keep: bool) -> Grads:
        fills = self.ctx.materialize_grads
        # Copies are free, and `backward` may write to what it is given.
        given = [
            grad.clone() if grad is not None else filled(spec, 0) if fills and spec else None
            for grad, spec in zip(grads, self.outputs)
        ]
        if {"backward", "vjp"} <= vars(self.function).keys():
            raise RuntimeError("Implementing both 'backward' and 'vjp' is not allowed. Keep one.")
        results = self.function.backward(self.ctx, *given)
        if not keep:
            self.values = []
        results = results if isinstance(results, tuple) else (results,)
        count = len(self.is_tensor)
        if len(results) < count or any(extra is not None for extra in results[count:]):
            raise RuntimeError(
                f"function {self.name()} returned an incorrect number of gradients (expected "
                f"{count}, got {len(results)})"
            )
        for position, (result, is_tensor) in enumerate(zip(results, self.is_tensor), 1):
            if result is not None and not is_tensor:
                raise RuntimeError(
                    f"function {self.name()} returned a gradient different than None at position "
                    f"{position}, but the corresponding forward input was not a Variable"
                )
        pairs = zip(compress(results, self.is_tensor), self.inputs)
        return [self._fitted(*pair) for pair in compress(pairs, wanted)]

    def _fitted(self, grad: Any, spec: Spec) -> Any:
        """Undo an input's broadcasting and conversion in its gradient."""
        if grad is None:
            return None
        if not isinstance(grad, Tensor):
            raise TypeError(f"{self.name()} must return Tensors or None, not {type(grad).__name__}")
        if grad._spec is spec:
            return grad
        lead = grad.ndim - len(spec.shape)
        fits = lead >= 0 and all(n in (1, m) for n, m in zip(spec.shape, grad.shape[lead:]))
        if not fits or (grad.device is not spec.device and grad.ndim):
            raise RuntimeError(
                f"Function {self.name()} returned an invalid gradient - got {list(grad.shape)} on "
                f"{grad.device} but expected shape compatible with {list(spec.shape)} on "
                f"{spec.device}"
            )
        return grad.sum_to_size(spec.shape).to(spec.device, spec.dtype)


def _edge_of(result: Any) -> Edge | None:
    return result._history() if isinstance(result, Tensor) else None


class Function:
    """An operation with its own gradient: define `forward` and `backward`, then call `apply`.

    `forward` takes a ctx first, unless the class also defines `setup_context`.
    """

    generate_vmap_rule = False

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise RuntimeError(f"A Function is not called directly. Use {type(self).__name__}.apply().")

    @staticmethod
    def forward(*args: Any, **kwargs: Any) -> Any:
        """Compute the outputs. Nothing here is recorded."""
        raise NotImplementedError("You must implement the forward function of a Function.")

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> Any:
        """Fill in the ctx, if `forward` does not take one."""
        raise NotImplementedError("setup_context is not implemented.")

    @classmethod
    def backward(cls, ctx: Any, *grad_outputs: Any) -> Any:
        """Return a gradient, or None, for each input of `forward`."""
        return cls.vjp(ctx, *grad_outputs)

    @staticmethod
    def vjp(ctx: Any, *grad_outputs: Any) -> Any:
        """Another name under which `backward` may be defined."""
        raise NotImplementedError("You must implement either the backward or vjp method.")

    @staticmethod
    def jvp(ctx: Any, *grad_inputs: Any) -> Any:
        """Return a tangent, or None, for each output, given those of the inputs."""
        raise NotImplementedError("You must implement the jvp function to use forward mode AD.")

    @staticmethod
    def vmap(info: Any, in_dims: Any, *args: Any) -> Any:
        """A rule for batches, which `func.vmap` does not need: it maps `forward` itself."""
        raise NotImplementedError("This Function has no vmap staticmethod of its own.")

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        """Run `forward`, and put the call on the tape if an input requires grad."""
        separate = cls.setup_context is not Function.setup_context
        if separate or kwargs:
            args = _positional(cls.forward, args, kwargs, separate)
        if local.dual_level is not None:
            return local.dual_level.apply(cls, FunctionCtx(), args)
        return run_function(cls, FunctionCtx(), args)


def run_function(cls: type[Function], ctx: FunctionCtx, args: tuple[Any, ...]) -> Any:
    """Carry out `apply`, given all the inputs by position."""
    separate, recording = cls.setup_context is not Function.setup_context, local.grad_enabled
    ctx.needs_input_grad = tuple([isinstance(x, Tensor) and x.requires_grad for x in args])
    try:
        local.grad_enabled = False
        output = cls.forward(*args) if separate else cls.forward(ctx, *args)
        if separate:
            cls.setup_context(ctx, args, output)
    finally:
        local.grad_enabled = recording
    outputs = output if isinstance(output, tuple) else (output,)
    if marked := ctx.non_differentiable:
        ctx._constant_outputs = [at for at, y in enumerate(outputs) if not _is_fresh(y, marked)]
    node = None
    if recording and any(ctx.needs_input_grad):
        node = FunctionNode(cls, ctx, args, outputs)
    made: dict[int, Any] = {}  # A tensor that is returned twice is one output.
    for at, each in enumerate(outputs):
        if id(each) not in made:
            made[id(each)] = _result(ctx, node, args, each, at)
    results = [made[id(each)] for each in outputs]
    if not {*map(id, ctx.dirty_tensors)} <= {*map(id, outputs)}:
        raise RuntimeError("Tensors marked as dirty must be returned as outputs of forward.")
    if any(_is_fresh(each, args) for each in ctx.dirty_tensors):
        warnings.warn("Only input Tensors should be given to ctx.mark_dirty().", stacklevel=3)
    if node is not None:
        aliases = {id(old): new for old, new in zip(outputs, results) if _is_fresh(old, args)}
        ctx.to_save = tuple([aliases.get(id(each), each) for each in ctx.to_save])
        node.save(results)
        if tape.captures:
            keep_backward(node, args, results)
    if not isinstance(output, tuple):
        return results[0]
    return getattr(output, "_make", tuple)(results)


def _is_fresh(output: Any, inputs: Sequence[Any]) -> bool:
    return not any(output is each for each in inputs)


@functools.lru_cache(256)
def _signature(forward: Callable[..., Any]) -> inspect.Signature:
    return inspect.signature(forward)


def _positional(forward: Any, args: Any, kwargs: Any, separate: bool) -> tuple[Any, ...]:
    """Return the inputs of a call in order, with the defaults filled in."""
    bound = _signature(forward).bind(*([] if separate else [None]), *args, **kwargs)
    bound.apply_defaults()
    if bound.kwargs:
        raise TypeError(f"apply() cannot pass keyword-only arguments: {list(bound.kwargs)}")
    return bound.args if separate else bound.args[1:]


def _result(ctx: FunctionCtx, node: Node | None, inputs: Any, output: Any, index: int) -> Any:
    """Give one output of `forward` its history."""
    if not isinstance(output, Tensor):
        return output
    differentiable = output.dtype.is_inexact and _is_fresh(output, ctx.non_differentiable)
    edge = (node, index) if node is not None and differentiable else None
    if not _is_fresh(output, ctx.dirty_tensors):
        if edge is None:
            return output
        return output._assign(tape.copy_with_history(output, edge))
    if output.requires_grad or not _is_fresh(output, inputs):
        output = output.detach()
    if edge is not None:
        tensors = [each for each in inputs if isinstance(each, Tensor)]
        tape.make_output(output, edge, tensors, "inside a custom Function")
    return output


class InplaceFunction(Function):
    """A Function that remembers an `inplace` flag."""

    def __init__(self, inplace: bool = False) -> None:
        self.inplace = inplace


def once_differentiable(backward: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate a `backward` that cannot itself be differentiated, so that trying raises."""

    @functools.wraps(backward)
    def unrecorded(ctx: Any, *grads: Any) -> Any:
        with no_grad():
            output = backward(ctx, *grads)
        node = ctx._node() if local.grad_enabled else None
        if node is None:
            return output
        outputs = output if isinstance(output, tuple) else (output,)
        results = [each.detach() if isinstance(each, Tensor) else each for each in outputs]
        edges = [*node.edges, *(grad._history() for grad in grads if grad is not None)]
        spent = ErrorNode(edges, len(results), _ONLY_ONCE)
        for index, result in enumerate(results):
            if isinstance(result, Tensor):
                tape.set_history(result, (spent, index))
        return tuple(results)

    return unrecorded

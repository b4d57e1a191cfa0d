"""The backward pass: walks the tape from some outputs, latest node first."""

import functools
import heapq
import itertools
import operator
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from jax import Array

from jtorch._core import geometry
from jtorch._core.devices import META
from jtorch._core.errors import warn_once
from jtorch._core.settings import local
from jtorch._engine.capture import captures
from jtorch._engine.engine import engine
from jtorch._engine.value import Spec, Value
from jtorch._tensor import views
from jtorch._tensor.autograd.backward_cache import cached_backward
from jtorch._tensor.autograd.node import AccumulateGrad, Edge, Hooks, Node, named
from jtorch._tensor.base import Tensor, is_dense, wrap
from jtorch._tensor.dispatch.declaration import op
from jtorch._tensor.dispatch.hook import overridable

# Gradients that meet are added this many at a time: fewer ops to record, for a little memory.
_TERMS = 8
_SMALL_BYTES = 1 << 20


class _Pass(threading.local):
    callbacks: list[Callable[[], None]] | None = None
    # Called with each node, the gradients that it gives, and which of its edges they are for.
    inspector: Callable[[Node, Sequence[Any], Sequence[bool]], None] | None = None


current = _Pass()
# Leaves to reach as soon as their last user has run. Others wait for their turn, often the end.
prompt_leaves: weakref.WeakSet[Node] = weakref.WeakSet()


def after_backward(callback: Callable[[], None]) -> None:
    """From a hook, ask for `callback` to be called once the running backward pass has finished."""
    if current.callbacks is None:
        raise RuntimeError("Final callbacks can only be installed during a backward pass.")
    current.callbacks.append(callback)


def as_tensors(tensors: Any) -> tuple[Any, ...]:
    """Return an argument that is a tensor or a GradientEdge, or several, as a tuple."""
    if hasattr(tensors, "_history"):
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


@overridable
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
            if isinstance(tensor, Tensor):
                tensor.retain_grad()
    if create_graph:
        warn_once(
            "Using backward() with create_graph=True keeps each gradient's graph alive in `.grad`. "
            "Prefer autograd.grad, or set `.grad` to None after use."
        )
    keep = create_graph if retain_graph is None else retain_graph
    run(seeds(outputs, grads), keep, create_graph, targets)


def seeds(outputs: Sequence[Any], grads: Sequence[Any]) -> list[tuple[Edge, Tensor]]:
    """Pair each output's edge with its gradient, checked, or with one if it is a scalar."""
    if len(grads) != len(outputs):
        raise RuntimeError(f"got {len(outputs)} tensors and {len(grads)} gradients")
    paired = []
    for position, (output, grad) in enumerate(zip(outputs, grads)):
        edge = output._history()
        if edge is None:
            raise RuntimeError(
                f"element {position} of tensors does not require grad and does not have a grad_fn"
            )
        # An output may also be a place on the tape, which need not know its spec.
        spec = output._spec if isinstance(output, Tensor) else edge[0].outputs[edge[1]]
        if spec is None:
            if grad is None:
                raise RuntimeError(f"element {position} is a GradientEdge, and needs a gradient")
        elif grad is None:
            if spec.numel != 1 or spec.dtype.is_complex:
                raise RuntimeError(
                    "grad can be implicitly created only for scalar outputs that are real, not "
                    f"for {spec.dtype} of shape {list(spec.shape)}"
                )
            grad = wrap(_one(spec))
        elif grad.shape != spec.shape:
            raise RuntimeError(
                f"Mismatch in shape: grad_output[{position}] has a shape of {grad.shape} and "
                f"output[{position}] has a shape of {spec.size}."
            )
        elif grad._spec is not spec:
            if grad.dtype.is_complex != spec.dtype.is_complex:
                raise RuntimeError(
                    "For complex Tensors, both grad_output and output are required to have the "
                    f"same dtype, but element {position} has {grad.dtype} and {spec.dtype}."
                )
            grad = grad.to(spec.device, spec.dtype)
        paired.append((edge, grad))
    return paired


@functools.lru_cache(64)
def _one(spec: Spec) -> Value:
    """Return the same value each time, so that it goes to its device once."""
    return views.filled(spec, 1)._read()


def run(
    roots: Sequence[tuple[Edge, Tensor]],
    keep: bool,
    create_graph: bool,
    targets: Sequence[Edge] | None = None,
    accumulate: bool = True,
) -> dict[Edge, Tensor]:
    """Propagate gradients from `roots`, only as far as `targets` if given, and return theirs."""
    for node, _ in targets or ():
        node.check_observable()
    outer = local.grad_enabled, local.autocast, current.callbacks
    try:
        local.grad_enabled, local.autocast = create_graph, ()
        callbacks = current.callbacks = []
        if targets is None and accumulate and not create_graph and _ran_from_cache(roots, keep):
            return {}
        found = _walk(roots, keep, targets, accumulate)
        for callback in callbacks:
            callback()
        return found
    finally:
        local.grad_enabled, local.autocast, current.callbacks = outer


def _ran_from_cache(roots: Sequence[tuple[Edge, Tensor]], keep: bool) -> bool:
    """Accumulate a plain tape's gradients without a walk, if it is a known one."""
    if len(roots) != 1 or captures or current.inspector or not engine.mode.fuses:
        return False
    ((root, seed),) = roots
    if seed.__class__ is not Tensor._plain_class or seed._spec.device is META:
        return False
    grads = cached_backward(
        root, seed, keep, lambda roots, leaves: _walk(roots, True, leaves, False)
    )
    if grads is None:
        return False
    engine.finish_backward(seed._spec.device)
    _note_first_grads([node for node, _ in grads])
    for node, grad in grads:  # A cached tape has no hooks.
        if (leaf := node.leaf()) is not None and leaf._edge is not None:
            add_to_grad(leaf, wrap(grad), is_fresh=True)
    return True


def _walk(
    roots: Sequence[tuple[Edge, Tensor]], keep: bool, targets: Sequence[Edge] | None, store: bool
) -> dict[Edge, Tensor]:
    pending: dict[Node, list[Any]] = {}
    terms: dict[Node, dict[int, list[Tensor]]] = {}
    heap: list[tuple[float, Node]] = []
    found: dict[Edge, Tensor] = {}
    ends = set(targets or ())
    end_nodes = {node for node, _ in ends} if ends else ()
    needed = None if targets is None else _leading_to(set(end_nodes), roots)
    inspector = current.inspector
    orders = _prompt_orders(roots) if prompt_leaves and store else None
    arriving: Any = roots
    while True:
        for (node, index), grad in arriving:
            if grad is None:
                continue
            grads = pending.get(node)
            if grads is None:
                grads = pending[node] = [None] * len(node.outputs)
                heapq.heappush(heap, (orders.get(node, node.order) if orders else node.order, node))
            if grads[index] is None:
                grads[index] = grad
            else:
                _add_term(terms.setdefault(node, {}), grads, index, grad)
        if not heap:
            return found
        node, arriving = heapq.heappop(heap)[1], ()
        grads, hooks = pending.pop(node), node.hooks
        if terms and node in terms:
            for index, waiting in terms.pop(node).items():
                grads[index] = _add_all([grads[index], *waiting])
        if hooks is not None:
            grads = _run_tensor_hooks(hooks, grads, store)
        if node in end_nodes:
            found.update({(node, i): g for i, g in enumerate(grads) if (node, i) in ends})
        if isinstance(node, AccumulateGrad):
            if store and (needed is None or (node, 0) in ends):
                _note_first_grads([node])
                _reach_leaf(node, grads if hooks is None else _run_hooks_before(hooks, grads))
            continue
        if needed is None:
            wanted = tuple(map(bool, node.edges))
        else:
            wanted = tuple([edge is not None and edge[0] in needed for edge in node.edges])
        if needed is None or any(wanted):
            if hooks is not None:
                grads = _run_hooks_before(hooks, grads)
            results = node.propagate(grads, wanted, keep)
            if inspector is not None:
                inspector(named(node), results, wanted)
            if hooks is not None and hooks.after:
                results = _run_hooks_after(hooks, results, wanted, grads)
            arriving = zip(itertools.compress(node.edges, wanted), results)
        elif store and hooks is not None and node in end_nodes:
            _run_hooks_before(hooks, grads)  # `backward` counts the step of an input as run.


def _prompt_orders(roots: Sequence[tuple[Edge, Tensor]]) -> dict[Node, float]:
    """Give each of the `prompt_leaves` a place just after the last node that leads to it."""
    last: dict[Node, int] = {}
    stack = list(seen := {node for (node, _), _ in roots})
    while stack:
        node = stack.pop()
        for below, _ in filter(None, node.edges):
            if not below.edges and below in prompt_leaves:
                last[below] = max(node.order, last.get(below, node.order))
            elif below not in seen:
                seen.add(below)
                stack.append(below)
    return {leaf: order + 1 / (2 + at) for at, (leaf, order) in enumerate(last.items())}


def _add_term(terms: dict[int, list[Tensor]], grads: list[Any], index: int, grad: Tensor) -> None:
    if grad._spec.nbytes > _SMALL_BYTES or grad._dispatches or grads[index]._dispatches:
        grads[index] = grads[index] + grad
        return
    terms.setdefault(index, []).append(grad)
    if len(terms[index]) == _TERMS:
        grads[index] = _add_all([grads[index], *terms.pop(index)])


@op()
def _add_all(terms: Sequence[Array]) -> Array:
    return functools.reduce(operator.add, terms)


def _leading_to(ends: set[Node], roots: Sequence[tuple[Edge, Tensor]]) -> set[Node]:
    """Return the nodes from which one of `ends` can be reached."""
    earliest = max((node.order for node in ends), default=0)
    seen = {node for (node, _), _ in roots}
    stack = list(seen)
    while stack:
        for edge in stack.pop().edges:
            if edge is not None and edge[0] not in seen and edge[0].order <= earliest:
                seen.add(edge[0])
                stack.append(edge[0])
    needed = set(ends)
    for node in sorted(seen, key=operator.attrgetter("order"), reverse=True):
        for edge in node.edges:
            if edge is not None and edge[0] in needed:
                needed.add(node)
                break
    return needed


def _reach_leaf(node: Any, grads: list[Any]) -> None:
    leaf = node.leaf()
    if leaf is None or leaf._edge is None:
        return
    is_first = leaf._grad is None
    add_to_grad(leaf, grads[0])
    if node.hooks is not None:
        grads = [leaf._grad] if is_first else grads  # The hooks see one another's writes to it.
        for hook in list(node.hooks.accumulated.values()):
            if hook(leaf) is not None:
                raise RuntimeError("Tensor post accumulate grad hooks should return None.")
        _run_hooks_after(node.hooks, (), (), grads)


def add_to_grad(tensor: Tensor, grad: Tensor, is_fresh: bool = False) -> None:
    """Accumulate into `tensor.grad`. A gradient that `is_fresh` has its storage to itself."""
    while True:
        old = tensor._grad
        if old is None and is_fresh and not (tensor._dispatches or tensor._strides):
            new = grad
        elif old is None:
            new = grad.clone() if grad._dispatches else views.copy_of(grad, _order_of(tensor))
        elif local.grad_enabled or not is_dense(old):
            new = grad + old
        else:
            old.add_(grad)
            return
        # One line with no call in it, so no other thread's gradient comes between.
        if tensor._grad is old: tensor._grad = old = new  # noqa: E701  # fmt: skip
        if old is new:
            return


def _order_of(leaf: Tensor) -> list[int] | None:
    """Return the order in memory of a leaf's dimensions, which its gradient follows."""
    strides = None if leaf._dispatches else leaf._strides
    is_permuted = strides is not None and geometry.is_dense(leaf._spec.shape, strides)
    return geometry.memory_order(strides) if strides and is_permuted else None


def _note_first_grads(nodes: Sequence[Any]) -> None:
    """Have the leaves that are about to get a `.grad` lose it again if queued work fails."""
    fresh = [n.leaf for n in nodes if (leaf := n.leaf()) is not None and leaf._grad is None]
    if fresh and not captures and engine.is_busy(where := fresh[0]()._spec.device):
        engine.record_write(where, (), functools.partial(_drop_grads, fresh))


def _drop_grads(leaves: Sequence["weakref.ref[Tensor]"], replaced: Sequence[Value]) -> None:
    for reference in leaves:
        if (leaf := reference()) is not None:
            leaf._grad = None


def _run_tensor_hooks(hooks: Hooks, grads: list[Any], store: bool) -> list[Any]:
    for index, grad in enumerate(grads):
        if grad is None:
            continue
        for hook in list(hooks.on_output.get(index, {}).values()):
            grad = grads[index] = _replacement(hook(grad), grad)
        if store and index in hooks.retained and (tensor := hooks.retained[index]()) is not None:
            add_to_grad(tensor, grad)
    return grads


def _run_hooks_before(hooks: Hooks, grads: list[Any]) -> list[Any]:
    for hook in list(hooks.before.values()):
        grads = [*map(_replacement, hook(tuple(grads)) or grads, grads)]
    return grads


def _run_hooks_after(
    hooks: Hooks, results: Sequence[Any], wanted: tuple[bool, ...], grads: list[Any]
) -> list[Any]:
    given = iter(results)
    inputs = tuple([next(given) if want else None for want in wanted])
    for hook in list(hooks.after.values()):
        inputs = tuple(map(_replacement, hook(inputs, tuple(grads)) or inputs, inputs))
    return list(itertools.compress(inputs, wanted))


def _replacement(new: Any, old: Any) -> Any:
    if new is None or old is None:
        return old
    if not isinstance(new, Tensor) or new._spec is not old._spec:
        raise RuntimeError(
            "A hook has changed the size, type or device of a gradient, which was "
            f"{old.dtype} of shape {list(old.shape)} on {old.device}."
        )
    return new

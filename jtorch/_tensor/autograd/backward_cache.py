"""Looks up the backward pass of a tape whose outline has been seen, in place of walking it."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

from jtorch._engine import queue
from jtorch._engine.capture import Capture, Recipe
from jtorch._engine.routines import Routine
from jtorch._engine.value import Spec, Table, Value
from jtorch._tensor.autograd.node import AccumulateGrad, Edge, Node
from jtorch._tensor.dispatch.call import OpNode
from jtorch._tensor.tensor import Tensor, wrap

Walk = Callable[[Sequence[tuple[Edge, Tensor]], Sequence[Edge]], dict[Edge, Tensor]]

# A forward pass that left the queue in pieces is a long loop, whose backward pass must be cut too.
_FLUSHED_OPS = 128
_MAX_CONSTANT_BYTES = 1 << 16

_passes = Table(64)


class _Pass(Routine):
    """A backward pass, of the saved values at `picks` followed by `constants`."""

    picks: list[int]
    constants: list[Any]
    # The position of each leaf among the nodes, with that of its gradient among the outputs.
    leaves: list[tuple[int, int]]


class _Mark:
    """Stands for an outline that has no pass."""

    def __init__(self, is_refused: bool) -> None:
        self.is_refused = is_refused


def replay(root: Edge, seed: Tensor, keep: bool, walk: Walk) -> list[tuple[Node, Value]] | None:
    """Record a known backward pass and return each leaf's gradient, or else return None."""
    batch = queue.queues[seed._spec.device].batch
    outlined = _outline(root, seed._read(), len(batch.steps) + _FLUSHED_OPS)
    if outlined is None:
        return None
    key, nodes, saved = outlined
    known: Any = _passes.get(key)
    if known is None and not batch.request:
        _passes.add(key, _Mark(False))
        return None
    if known is None or (known.__class__ is _Mark and not known.is_refused):
        known = _passes[key] = _learn(root[1], nodes, seed._spec, walk) or _Mark(True)
    if known.__class__ is _Mark:
        return None
    grads = queue.record_routine(known, [saved[at] for at in known.picks] + known.constants)
    if not keep:
        for node in nodes:
            if node.__class__ is OpNode:
                node.values = []
    return [(nodes[leaf], grads[at]) for leaf, at in known.leaves]


def _outline(root: Edge, seed: Value, most_ops: int) -> tuple[Any, list[Any], list[Any]] | None:
    """Return all that decides a tape's backward pass, its nodes, and the values that it saved."""
    key: list[Any] = [seed.spec, root[1]]
    nodes: list[Any] = [root[0]]
    positions, saved = {root[0]: 0}, [seed]
    for node in nodes:
        if node.hooks is not None:
            return None
        if node.__class__ is OpNode:
            most_ops -= 1
            if most_ops < 0 or node.values.__class__ is not list or not node.values:
                return None
            key.append(node.kernel)
            saved += node.values
        elif (outline := node.outline()) is None:
            return None
        else:
            key.append(outline)
        for edge in node.edges:
            if edge is None:
                key.append(None)
                continue
            position = positions.setdefault(edge[0], len(nodes))
            if position == len(nodes):
                nodes.append(edge[0])
            key += position, edge[1]
    return tuple(key), nodes, saved


def _learn(index: int, nodes: list[Any], seed: Spec, walk: Walk) -> _Pass | None:
    """Walk a copy of a tape that holds placeholders, in the order of `_outline`'s values."""
    twins = {node: copy.copy(node) for node in nodes}
    leaves = {at: (twins[n], 0) for at, n in enumerate(nodes) if n.__class__ is AccumulateGrad}
    with Capture("A backward pass that is being learned has no values.") as capture:
        root = (twins[nodes[0]], index), wrap(capture.placeholder(seed))
        for twin in twins.values():
            twin.edges = [edge and (twins[edge[0]], edge[1]) for edge in twin.edges]
            if twin.__class__ is OpNode:
                twin.values = [capture.placeholder(getattr(v, "spec", seed)) for v in twin.values]
        found = walk([root], list(leaves.values()))
        grads = {at: found[edge]._read() for at, edge in leaves.items() if edge in found}
        recipe, constants, _ = capture.finish([(grad, None) for grad in grads.values()])
    if sum(each.spec.nbytes for each in constants if each.__class__ is Value) > _MAX_CONSTANT_BYTES:
        return None
    return _as_pass(recipe, constants, grads, seed)


def _as_pass(recipe: Recipe, constants: list[Any], grads: dict[int, Value], seed: Spec) -> Any:
    read = {slot for _, _, uses, _ in recipe.steps for slot, _ in uses}
    count = len(recipe.inputs) - len(constants)
    picks = [at for at in range(count) if recipe.inputs[at] in read]
    offsets = [offset for *_, offsets in recipe.steps for offset in offsets]
    order = [recipe.inputs[at] for at in picks] + [*recipe.inputs[count:]] + [-1] * len(offsets)
    given, waiting = len(order), iter(range(len(order) - len(offsets), len(order)))
    for kernel, first, _, _ in recipe.steps:
        order += range(first, first + len(kernel.outputs))
    positions = {slot: position for position, slot in enumerate(order)}
    parts = [
        (kernel, [positions[slot] for slot, _ in uses] + [next(waiting) for _ in offset])
        for kernel, _, uses, offset in recipe.steps
    ]
    sources = [positions.get(slot, -1) for slot, _ in recipe.outputs]
    if min(sources, default=-1) < given:  # Some gradient is not computed at all.
        return None
    specs = {source: grad.spec for source, grad in zip(sources, grads.values())}
    made = _Pass(parts, list(specs), list(specs.values()), seed.device)
    outputs = {source: at for at, source in enumerate(specs)}
    made.picks, made.constants = picks, constants + offsets
    made.leaves = [(leaf, outputs[source]) for leaf, source in zip(grads, sources)]
    return made

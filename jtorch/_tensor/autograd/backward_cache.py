"""Caches backward graphs by the tape's structure. On a hit, the graph is queued as one node."""

import copy
import dataclasses
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from jtorch._core.devices import CPU
from jtorch._engine.capture import Capture
from jtorch._engine.engine import engine
from jtorch._engine.graph import Subgraph
from jtorch._engine.tables import InternTable, SeenSet
from jtorch._engine.value import OFFSET, Spec, Value
from jtorch._tensor.autograd.node import AccumulateGrad, Edge, Node
from jtorch._tensor.autograd.op_node import OpNode
from jtorch._tensor.base import Tensor, wrap

# Walks a tape from some roots, and returns the gradients that reach some leaves.
Walk = Callable[[Sequence[tuple[Edge, Tensor]], Sequence[Edge]], dict[Edge, Tensor]]

# A forward pass that left the queue in pieces is a long loop, whose backward pass must be cut too.
_FLUSHED_OPS = 128
_MAX_CONSTANT_BYTES = 1 << 16


class _Tape(NamedTuple):
    """A tape, listed from its root."""

    structure: Hashable  # All that decides its backward graph.
    nodes: list[Node]
    saved: list[Value]  # The root's gradient, then each node's values.


class _BackwardGraph(NamedTuple):
    """A subgraph whose inputs are picked from a tape's saved values followed by `constants`."""

    subgraph: Subgraph
    picks: list[int]
    constants: list[Value]
    # The position of each leaf among the nodes, with that of its gradient among the outputs.
    leaves: list[tuple[int, int]]


class _Entry:
    """What is known of one structure."""

    is_built = False
    graph: _BackwardGraph | None = None  # None once it is built, if it cannot be cached.


_entries: InternTable[_Entry] = InternTable(256)
_seen_tapes = SeenSet()


def cached_backward(
    root: Edge, seed: Tensor, keep: bool, walk: Walk
) -> list[tuple[Any, Value]] | None:
    """If the tape is a known one, queue its backward graph and return the leaves' gradients."""
    queue = engine.thread.queues[seed._spec.device]
    tape = _list_tape(root, seed._read(), len(queue.calls) + _FLUSHED_OPS)
    if tape is None:
        return None
    entry = _entries.get(tape.structure)
    if entry is None:
        entry = _entries.add(tape.structure, _Entry())
        # A padded program must see the same graph for a new shape as for one that has recurred.
        definitions = tuple([n.kernel.definition for n in tape.nodes if isinstance(n, OpNode)])
        if _seen_tapes.is_new(definitions) and not (queue.request or queue.where is not CPU):
            return None
    if not entry.is_built:
        entry.graph, entry.is_built = _build(tape.nodes, root[1], seed._spec, walk), True
    if entry.graph is None:
        return None
    subgraph, picks, constants, leaves = entry.graph
    available = tape.saved + constants
    grads = engine.record_subgraph(subgraph, [available[position] for position in picks])
    if not keep:
        for node in tape.nodes:
            if isinstance(node, OpNode):
                node.values = []
    return [(tape.nodes[leaf], grads[output]) for leaf, output in leaves]


def _list_tape(root: Edge, seed: Value, most_ops: int) -> _Tape | None:
    """Return None for a tape that is too long, or whose backward pass runs the user's code."""
    structure: list[Hashable] = [seed.spec, root[1]]
    nodes = [root[0]]
    positions, saved = {root[0]: 0}, [seed]
    for node in nodes:
        if node.hooks is not None:
            return None
        if isinstance(node, OpNode):
            most_ops -= 1
            if most_ops < 0 or node.values.__class__ is not list or not node.values:
                return None
            structure.append(node.kernel)
            saved += node.values
        elif (own := node.structure()) is None:
            return None
        else:
            structure.append(own)
        for edge in node.edges:
            if edge is None:
                structure.append(None)
                continue
            position = positions.setdefault(edge[0], len(nodes))
            if position == len(nodes):
                nodes.append(edge[0])
            structure += position, edge[1]
    return _Tape(tuple(structure), nodes, saved)


def _relink(twins: dict[Node, Node], capture: Capture) -> None:
    """Point the copies of nodes at each other, and give them placeholders for saved values."""
    for twin in twins.values():
        twin.edges = [edge and (twins[edge[0]], edge[1]) for edge in twin.edges]
        if isinstance(twin, OpNode):
            specs = *twin.kernel.inputs, *twin.kernel.outputs
            twin.values = [*map(capture.placeholder, specs)]


def _build(nodes: list[Node], index: int, seed: Spec, walk: Walk) -> _BackwardGraph | None:
    """Capture the walk of a copy of the tape, which holds placeholders for its saved values."""
    twins = {node: copy.copy(node) for node in nodes}
    leaves = {at: (twins[n], 0) for at, n in enumerate(nodes) if isinstance(n, AccumulateGrad)}
    with Capture("A backward graph that is being built has no values.", False) as capture:
        root = (twins[nodes[0]], index), wrap(capture.placeholder(seed))
        _relink(twins, capture)
        found = walk([root], list(leaves.values()))
        reached = [*filter(lambda at: leaves[at] in found, leaves)]
        whole, constants, _ = capture.finish([(found[leaves[at]]._read(), None) for at in reached])
    is_computed = reached and max(whole.outputs) < whole.result_count
    if not is_computed or sum(each.spec.nbytes for each in constants) > _MAX_CONSTANT_BYTES:
        return None
    # Offsets become inputs, which come last, and a program then fixes them again.
    constants += [Value(OFFSET, offset) for _, offset in whole.constants]
    outputs = {variable: at for at, variable in enumerate(dict.fromkeys(whole.outputs))}
    graph, origins = dataclasses.replace(whole, constants=()).simplified(outputs)
    picks = [at - whole.result_count for v in graph.inputs if (at := origins[v]) is not None]
    places = [(leaf, outputs[variable]) for leaf, variable in zip(reached, whole.outputs)]
    return _BackwardGraph(Subgraph("backward", graph, seed.device), picks, constants, places)

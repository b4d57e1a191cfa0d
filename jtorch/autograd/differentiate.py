"""Gradients that are returned instead of accumulated."""

from collections.abc import Sequence
from typing import Any

import jtorch
from jtorch._tensor import Tensor, filled, overridable, tape

backward = tape.backward.backward


@overridable
def grad(
    outputs: Any,
    inputs: Any,
    grad_outputs: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    is_grads_batched: bool = False,
    materialize_grads: bool = False,
) -> tuple[Tensor, ...]:
    """Return the gradient of `outputs` with respect to each of `inputs`."""
    if not only_inputs:
        raise NotImplementedError("grad: only_inputs=False is not supported. Use backward().")
    if materialize_grads and allow_unused is False:
        raise ValueError(
            "Expected allow_unused to be True or not passed when materialize_grads=True"
        )
    outputs = tape.backward.as_tensors(outputs)
    inputs = tape.backward.as_tensors(inputs)
    grads = (
        [None] * len(outputs) if grad_outputs is None else tape.backward.as_tensors(grad_outputs)
    )
    keep = create_graph if retain_graph is None else retain_graph
    if is_grads_batched:
        batch = _unbatched(grads)
        options = create_graph, True, allow_unused, False, materialize_grads
        rows = [grad(outputs, inputs, row, keep or row is not batch[-1], *options) for row in batch]
        stacked: Any = (None if found[0] is None else jtorch.stack(found) for found in zip(*rows))
        return tuple(stacked)
    roots, edges = tape.backward.seeds(outputs, grads), tape.backward.edges_of(inputs)
    found = tape.backward.run(roots, keep, create_graph, edges, accumulate=False)
    results: list[Any] = []  # None stands for an unused input only if the caller allows it.
    for position, (input, edge) in enumerate(zip(inputs, edges)):
        result = found.get(edge)
        if result is None and materialize_grads:
            if not isinstance(input, Tensor):
                raise RuntimeError(
                    "materialize_grads cannot be used when the given input is a GradientEdge"
                )
            result = filled(input._spec, 0).requires_grad_(create_graph)
        elif result is None and not allow_unused:
            raise RuntimeError(
                f"The differentiated Tensor at index {position} appears to not have been used in "
                "the graph. Set allow_unused=True if this is the desired behavior."
            )
        results.append(result)
    return tuple(results)


def vector_products(
    outputs: Sequence[Tensor],
    vectors: Sequence[Any],
    edges: Sequence[Any],
    record: bool,
    keep: bool,
) -> list[Tensor | None]:
    """Return the gradient that reaches each edge, given a vector or None for each output."""
    pairs = [(y, v) for y, v in zip(outputs, vectors) if v is not None and y.requires_grad]
    if not pairs:
        return [None] * len(edges)
    roots, targets = tape.backward.seeds(*zip(*pairs)), [edge for edge in edges if edge]
    found = tape.backward.run(roots, keep, record, targets, accumulate=False)
    return [found.get(edge) for edge in edges]


def _unbatched(grads: Any) -> list[tuple[Tensor, ...]]:
    sizes = {len(each) if each is not None and each.ndim else 0 for each in grads}
    if len(sizes) != 1 or 0 in sizes:
        raise RuntimeError(
            "With is_grads_batched=True, each of grad_outputs needs a first dimension of the same "
            f"positive size, but the sizes are {sorted(sizes)}"
        )
    return list(zip(*grads))

"""Gradients that are returned instead of accumulated."""

from typing import Any

from jtorch._tensor import Tensor, backward, views
from jtorch._tensor.gradients import as_tensors, edges_of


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
) -> tuple[Any, ...]:
    """Return the gradient of `outputs` with respect to each of `inputs`."""
    if is_grads_batched or not only_inputs:
        raise NotImplementedError("grad: is_grads_batched and only_inputs=False are unsupported")
    outputs, inputs = as_tensors(outputs), as_tensors(inputs)
    grads = [None] * len(outputs) if grad_outputs is None else as_tensors(grad_outputs)
    roots, edges = backward.seeds(outputs, grads), edges_of(inputs)
    keep = create_graph if retain_graph is None else retain_graph
    found = backward.run(roots, keep, create_graph, edges, accumulate=False)
    results: list[Tensor | None] = []
    for position, (input, edge) in enumerate(zip(inputs, edges)):
        result = found.get(edge)
        if result is None and materialize_grads:
            result = views.filled(input._spec, 0).requires_grad_(create_graph)
        elif result is None and not allow_unused:
            raise RuntimeError(
                f"The differentiated Tensor at index {position} appears to not have been used in "
                "the graph. Set allow_unused=True if this is the desired behavior."
            )
        results.append(result)
    return tuple(results)

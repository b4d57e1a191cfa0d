"""Makes JAX use the `backward` of a Function that is called inside a capture."""

import functools
from collections.abc import Sequence
from typing import Any

import jax

from jtorch._core.errors import is_interruption
from jtorch._core.settings import local
from jtorch._engine.capture import Capture, innermost
from jtorch._engine.costs import Work
from jtorch._engine.graph import Graph
from jtorch._engine.kernel import Kernel, conjugate
from jtorch._engine.value import Spec
from jtorch._tensor import Tensor, filled, overwrite, rebind
from jtorch._tensor.tape import placeholder, wrap

# A `backward` may apply its own Function, so only this many orders are prepared.
_MAX_ORDER = 3


def keep_backward(node: Any, inputs: Sequence[Any], results: Sequence[Any]) -> None:
    """Replace the values of a call's results with ones whose derivative is the node's."""
    outputs = {
        at: each
        for at, each in enumerate(results)
        if isinstance(each, Tensor) and each._history() == (node, at)
    }
    tensors = [each for each in inputs if isinstance(each, Tensor)]
    varying = [(each._read(), edge) for each, edge in zip(tensors, node.edges) if edge]
    raw = [each._read() for each in outputs.values()]
    if not outputs or innermost([*raw, *(value for value, _ in varying)]) is None:
        return
    saved = [
        (h.output, t) for h, t in zip(node.histories, node.values) if h and h.output in outputs
    ]
    try:
        rule, others, edges = _capture_backward(node, outputs, saved)
    except Exception as error:  # It matters only if a gradient is asked for.
        if is_interruption(error):
            raise
        rule, others, edges = f"{node.name()} cannot be transformed: {error}", [], []
    values = [*raw, *(value for value, _ in varying), *others]
    edges = [*(None for _ in raw), *(edge for _, edge in varying), *edges]
    kernel = _kernel(rule, tuple([value.spec for value in values]), len(raw), len(varying))
    attached = dict(zip(outputs, innermost(values).record(kernel, values, edges)))  # type: ignore[union-attr]
    for at, tensor in (*outputs.items(), *saved):
        if any(tensor is each for each in inputs):  # It was marked dirty.
            overwrite(tensor, wrap(attached[at]))
        else:
            rebind(tensor, wrap(attached[at]))


def _capture_backward(node: Any, outputs: dict[int, Tensor], saved: list[Any]) -> Any:
    """Return `backward` as a graph of the outputs and their gradients, with its further inputs."""
    if local.captured_order >= _MAX_ORDER:
        raise NotImplementedError(f"only {_MAX_ORDER} orders of derivatives are supported")
    wanted = tuple(map(bool, node.edges))
    local.captured_order += 1
    try:
        with Capture("its backward reads a value") as capture:
            placeholders = {at: placeholder(capture, t._spec, False) for at, t in outputs.items()}
            grads: list[Any] = [None] * len(node.outputs)
            for at, output in outputs.items():
                grads[at] = placeholder(capture, output._spec, True)
            for at, tensor in saved:
                rebind(tensor, placeholders[at])
            found = node.propagate(grads, wanted, True)
            specs = [spec for spec, want in zip(node.inputs, wanted) if want]
            found = [filled(spec, 0) if g is None else g for g, spec in zip(found, specs)]
            return capture.finish([(grad._read(), grad._history()) for grad in found])
    finally:
        local.captured_order -= 1


@functools.lru_cache(256)
def _kernel(rule: Graph | str, inputs: tuple[Spec, ...], count: int, varying: int) -> Kernel:
    """Return the kernel that passes its first inputs on, and gives the next ones gradients."""

    @jax.custom_vjp
    def function(*arrays: Any) -> list[Any]:
        return list(arrays[:count])

    def forward(*arrays: Any) -> Any:
        results = function(*arrays)
        return results, (results, arrays[count + varying :])

    def backward(kept: Any, grads: list[Any]) -> tuple[Any, ...]:
        if isinstance(rule, str):
            raise RuntimeError(rule)
        results, others = kept
        found = rule.evaluate(*results, *map(conjugate, grads), *others)
        return (*(None for _ in results), *map(conjugate, found), *(None for _ in others))

    function.defvjp(forward, backward)
    return Kernel("function", function, None, inputs, inputs[:count], inputs[0].device, Work(0, 0))

"""Trading time for memory: activations are dropped, and recomputed during the backward pass.

The region is recorded as usual, and its nodes then give up their values. When the first of them is
needed, the function runs again, and the nodes of that run hand over theirs.
"""

import contextlib
import itertools
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from jtorch._core.devices import device
from jtorch._core.naming import publish
from jtorch._core.pytree import instances_in, map_leaves
from jtorch._core.settings import local
from jtorch._ops.random.generators import Generator, defaults
from jtorch._tensor import Tensor, flush
from jtorch._tensor.tape import CopyNode, Node, OpNode, copy_with_history, next_order
from jtorch.autograd.function import FunctionNode
from jtorch.utils._selective import (
    CheckpointPolicy,
    SelectiveCheckpointContext,
    create_selective_checkpoint_contexts,
)

__all__ = [
    "CheckpointError", "CheckpointPolicy", "SelectiveCheckpointContext", "checkpoint",
    "checkpoint_sequential", "create_selective_checkpoint_contexts", "detach_variable",
    "get_device_states", "noop_context_fn", "set_checkpoint_early_stop", "set_device_states",
]  # fmt: skip


class CheckpointError(RuntimeError):
    """A checkpointed function did something else when it was run again."""


def noop_context_fn() -> tuple[Any, Any]:
    """Return a context for the first run and one for the second, neither of which does anything."""
    return contextlib.nullcontext(), contextlib.nullcontext()


def set_checkpoint_early_stop(enable: bool) -> contextlib.AbstractContextManager[None]:
    """Return a context that gives `checkpoint` its `early_stop`, a hint that it has no use for."""
    return contextlib.nullcontext()


def detach_variable(inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """Return arguments with each tensor as a new leaf, which requires grad if the tensor does."""
    if not isinstance(inputs, tuple):
        raise RuntimeError(f"Only tuple of tensors is supported, not {type(inputs).__name__}")
    return tuple(
        each.detach().requires_grad_(each.requires_grad) if isinstance(each, Tensor) else each
        for each in inputs
    )


def get_device_states(*args: Any) -> tuple[list[int], list[Tensor]]:
    """Return the index of each GPU that some tensor in `args` is on, and its random state."""
    gpus = dict.fromkeys(each.device for each in instances_in(args, Tensor) if each.is_cuda)
    return [gpu.index or 0 for gpu in gpus], [defaults[gpu].get_state() for gpu in gpus]


def set_device_states(devices: Any, states: Any, *, device_type: str | None = None) -> None:
    """Restore what `get_device_states` gave."""
    for index, state in zip(devices, states):
        defaults[device(device_type or "cuda", index)].set_state(state)


def checkpoint(
    function: Callable[..., Any],
    *args: Any,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
    context_fn: Callable[[], tuple[Any, Any]] = noop_context_fn,
    determinism_check: str = "default",
    debug: bool = False,
    early_stop: bool = True,
    **kwargs: Any,
) -> Any:
    """Return `function(*args, **kwargs)`, keeping only the arguments for the backward pass.

    One implementation serves both values of `use_reentrant`. It always runs the whole function
    again, and always checks that the two runs agree.
    """
    if debug:
        raise NotImplementedError("checkpoint: debug=True is not supported")
    if determinism_check not in ("default", "none"):
        raise ValueError(f"determinism_check should be 'default' or 'none': {determinism_check!r}")
    if not local.grad_enabled:
        return function(*args, **kwargs)
    first, second = context_fn()
    region = _Region(function, (args, kwargs), preserve_rng_state, second)
    start = next_order()
    with first:
        output = function(*args, **kwargs)
    region.take_values_of(_nodes_since(start, output))
    return output


def checkpoint_sequential(
    functions: Any, segments: int, input: Any, use_reentrant: bool | None = None, **options: Any
) -> Any:
    """Run layers in turn, in `segments` stretches of which all but the last are checkpointed."""
    layers = list(functions)
    length = len(layers) // segments

    def run(start: int, stop: int | None, value: Any) -> Any:
        for layer in layers[start:stop]:
            value = layer(value)
        return value

    for index in range(segments - 1):
        input = checkpoint(run, index * length, (index + 1) * length, input, **options)
    return run((segments - 1) * length, None, input)


class _Region:
    """All that is needed to repeat one call."""

    def __init__(
        self, function: Callable[..., Any], arguments: Any, random: bool, context: Any
    ) -> None:
        self.function, self.context, self.autocast = function, context, local.autocast
        self.arguments = _copied(arguments)
        self.states = {}
        if random:
            gpus = (each.device for each in instances_in(arguments, Tensor) if each.is_cuda)
            for where in {*defaults, *gpus}:
                self.states[defaults[where]] = defaults[where].get_state()

    def take_values_of(self, nodes: list[Any]) -> None:
        """Replace each node's values with ones that are recomputed on demand."""
        self.steps = [*map(_describe, nodes)]
        self.deferred = []
        for node in nodes:
            values = _DeferredValues(self, len(node.values))
            self.deferred.append(weakref.ref(values))
            node.values = values

    def recompute(self) -> None:
        """Run the function again, and hand its values to the nodes that still need them."""
        # Within one program XLA would merge the two runs, and keep the activations after all.
        flush()
        outer = local.grad_enabled, local.autocast
        try:
            local.grad_enabled, local.autocast = True, self.autocast
            args, kwargs = _copied(self.arguments)
            start = next_order()
            with _replaying(self.states), self.context:
                nodes = _nodes_since(start, self.function(*args, **kwargs))
        finally:
            local.grad_enabled, local.autocast = outer
        for before, after in itertools.zip_longest(self.steps, map(_describe, nodes)):
            if before != after:
                raise CheckpointError(
                    f"checkpoint: the function ran {before} the first time, but {after} when it "
                    "was recomputed. It must not depend on state that changes in between."
                )
        for reference, node in zip(self.deferred, nodes):
            if (values := reference()) is not None:
                values.values, values.region = node.values, None


class _DeferredValues:
    """Stands for the list of values that a node has saved."""

    values: Any

    def __init__(self, region: _Region, length: int) -> None:
        self.region: _Region | None = region
        self.length = length

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, position: int) -> Any:
        if self.region is not None:
            self.region.recompute()
        return self.values[position]


@contextlib.contextmanager
def _replaying(states: dict[Generator, Tensor]) -> Iterator[None]:
    present = {generator: generator.get_state() for generator in states}
    try:
        for generator, state in states.items():
            generator.set_state(state)
        yield
    finally:
        for generator, state in present.items():
            generator.set_state(state)


def _describe(node: Any) -> tuple[Any, ...]:
    specs = node.kernel.inputs if isinstance(node, OpNode) else node.inputs
    return node.name(), [(each.dtype, each.shape) for each in specs if each.number is None]


def _nodes_since(start: int, output: Any) -> list[Any]:
    """Return, in order, the nodes that save values and that `output` has gained since `start`."""
    edges = [tensor._history() for tensor in instances_in(output, Tensor)]
    found: set[Node] = set()
    while edges:
        edge = edges.pop()
        if edge is not None and edge[0].order < start and edge[0] not in found:
            found.add(edge[0])
            edges += edge[0].edges
    saving = [node for node in found if isinstance(node, OpNode | FunctionNode)]
    return sorted(saving, key=lambda node: -node.order)


def _copied(arguments: Any) -> Any:
    """Return arguments that later writes, and hooks put on them, do not share with the original."""
    copies: dict[int, Tensor] = {}

    def copied(leaf: Any) -> Any:
        if isinstance(leaf, Tensor) and id(leaf) not in copies:
            edge = leaf._history()
            copies[id(leaf)] = copy_with_history(leaf, edge and (CopyNode([edge], [leaf._spec]), 0))
        return copies.get(id(leaf), leaf)

    return map_leaves(copied, arguments)


publish(__name__)

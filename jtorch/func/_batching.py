"""`vmap`: the function runs once on placeholders, and `jax.vmap` of its work is one kernel."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

import jtorch
from jtorch._core.devices import CPU, device
from jtorch._core.pytree import aligned, flatten, leaves_of, rebuilt
from jtorch._core.settings import local
from jtorch._engine.capture import Capture
from jtorch._engine.engine import engine
from jtorch._engine.graph import Graph
from jtorch._engine.kernel import Definition, TracedKernel
from jtorch._engine.value import Spec, Value, spec_of
from jtorch._ops.random import keys
from jtorch._tensor import Tensor, is_cheap_to_read, require, tape
from jtorch._tensor.tape import (
    bounds_of,
    held_capture,
    placeholder,
    record_with_history,
    undo_outside_writes,
    wrap,
)

_UNREADABLE = (
    "vmap: a tensor inside vmap stands for a whole batch, so its values cannot be read there, nor "
    "after it has escaped. That rules out .item(), data-dependent control flow and ops with a "
    "dynamic shape, such as nonzero and boolean masks. Use torch.where, or return the tensor."
)


def vmap(
    func: Callable[..., Any],
    in_dims: Any = 0,
    out_dims: Any = 0,
    randomness: str = "error",
    *,
    chunk_size: int | None = None,
) -> Callable[..., Any]:
    """Return a function that applies `func` to each slice of its arguments and stacks the results.

    Args:
        in_dims: the dimension of each positional argument to map over, or None to pass it whole.
        out_dims: where the batch dimension goes in each result.
        randomness: whether random ops are an "error", or "same" or "different" for each slice.
        chunk_size: compute this many slices at a time, to save memory.
    """
    check_randomness(randomness)
    if chunk_size is not None and chunk_size <= 0:
        raise ValueError(f"vmap: chunk_size should be None or greater than 0. (got {chunk_size})")
    if not all(dim is None or isinstance(dim, int) for dim in leaves_of(out_dims)):
        raise ValueError(f"vmap: out_dims must be ints or None, or containers of them: {out_dims}")

    @functools.wraps(func, updated=())
    def mapped(*args: Any, **kwargs: Any) -> Any:
        nesting = Nesting.chosen(func)
        size, slices = nesting.inputs(in_dims, args)
        with _Batch(size, randomness) as batch:
            with keys.keys_from(batch.key_source):
                try:
                    rebuild = nesting.outputs(batch, func(*slices(batch), **kwargs), out_dims)
                finally:
                    escaped = undo_outside_writes(batch)
            if escaped:
                raise RuntimeError(
                    "vmap: an in-place operation wrote a batch into a tensor that is not batched. "
                    "Pass that tensor in with a batch dimension. For BatchNorm, use eval() or "
                    "func.replace_all_batch_norm_modules_."
                )
            run = batch.prepare(chunk_size)
        return rebuild(run())

    return mapped


class Nesting:
    """Takes the containers of one call's arguments and results apart, and puts them together."""

    chosen: type["Nesting"]

    def __init__(self, func: Callable[..., Any]) -> None:
        self.func = func

    def inputs(self, in_dims: Any, args: Any) -> tuple[int, Callable[["_Batch"], Any]]:
        """Return the batch's size, and a function that gives the arguments for one slice."""
        leaves = leaves_of(args)
        dims, size = _input_dims(in_dims, args, leaves)
        return size, lambda batch: rebuilt(
            args, [x if dim is None else batch.slice_of(x, dim) for x, dim in zip(leaves, dims)]
        )

    def outputs(self, batch: "_Batch", result: Any, out_dims: Any) -> Callable[[list[Any]], Any]:
        """Give the batch a result's leaves, and return a function that nests the stacked ones."""
        leaves, nesting = flatten(result)
        is_wrapped = isinstance(result, Tensor) and isinstance(out_dims, tuple)
        dims = aligned(out_dims, (result,) if is_wrapped else result, True)
        if dims is None:
            raise ValueError(
                f"vmap: out_dims is not compatible with the structure of outputs: {out_dims}"
            )
        for leaf, dim in zip(leaves, dims):
            batch.take(leaf, dim)
        return nesting.unflatten


Nesting.chosen = Nesting


def is_batch(tensor: Tensor) -> bool:
    """Return whether a tensor stands for a whole batch."""
    return isinstance(held_capture(tensor), _Batch)


def check_randomness(randomness: str) -> None:
    """Raise unless this is a value of the `randomness` argument."""
    if randomness not in ("error", "different", "same"):
        raise RuntimeError(
            "Only allowed values for randomness are 'error', 'different', or 'same'. Got "
            f"{randomness}"
        )


def refuse_randomness(*request: Any) -> None:
    """Stand in for the source of keys where random ops are an error."""
    raise RuntimeError(
        "vmap: called random operation while in randomness error mode. Pass randomness='same' or "
        "randomness='different', or draw the numbers outside."
    )


def _input_dims(in_dims: Any, args: Any, leaves: list[Any]) -> tuple[list[int | None], int]:
    """Return the dimension to map over for each leaf of the arguments, and their common size."""
    if not isinstance(in_dims, int | tuple):
        raise ValueError(f"vmap: expected `in_dims` to be int or a tuple, got {type(in_dims)}")
    dims = aligned(in_dims, args, True)
    if dims is None:
        raise ValueError(f"vmap: in_dims is not compatible with the structure of inputs: {in_dims}")
    sizes = []
    for at, (leaf, dim) in enumerate(zip(leaves, dims)):
        if dim is None:
            continue
        if not isinstance(dim, int) or not isinstance(leaf, Tensor):
            raise ValueError(
                f"vmap: Got in_dim={dim} for an input of type {type(leaf)}. Only an integer "
                "dimension of a Tensor can be mapped over: use None for other inputs."
            )
        if not -leaf.ndim <= dim < leaf.ndim:
            raise ValueError(f"vmap: Got in_dim={dim} for a Tensor of dimensionality {leaf.ndim}")
        dims[at] = dim % leaf.ndim
        sizes.append(leaf.shape[dim])
    if not sizes:
        raise ValueError("vmap: Expected at least one Tensor to vmap over")
    if len(set(sizes)) > 1:
        raise ValueError(
            "vmap: Expected all tensors to have the same size in the mapped dimension, got sizes "
            f"{sizes}"
        )
    return dims, sizes[0]


class _Mapped(NamedTuple):
    """A tensor that is mapped over, the one that stands for its slices, and that one's start."""

    whole: Tensor
    dim: int
    value: Value
    edge: Any
    part: Tensor


class _Batch(Capture):
    """One call of a mapped function."""

    def __init__(self, size: int, randomness: str) -> None:
        super().__init__(_UNREADABLE)
        self.size, self.randomness, self.outer_keys = size, randomness, local.key_source
        self.mapped: list[_Mapped] = []
        self.outputs: list[tuple[Value, Any]] = []
        self.out_dims: list[int] = []
        # For each leaf of the result: its position among the outputs, or None and the leaf itself.
        self.results: list[tuple[int | None, Any]] = []

    @property
    def key_source(self) -> Any:
        if self.randomness == "same":
            return self.outer_keys
        return self._next_key if self.randomness == "different" else refuse_randomness

    def _next_key(self, where: device, generator: Any) -> Tensor:
        with keys.keys_from(self.outer_keys):
            shared = keys.next_key(where, generator)
        return keys.folded(self.slice_of(jtorch.arange(self.size, device=where), 0), shared)

    def slice_of(self, whole: Tensor, dim: int) -> Tensor:
        """Return a tensor that stands for each slice of `whole`."""
        spec = whole._spec
        shape = spec.shape[:dim] + spec.shape[dim + 1 :]
        part = placeholder(self, spec_of(shape, spec.dtype, spec.device), whole.requires_grad)
        value = part._read()
        if spec.dtype is jtorch.int64 and spec.numel and is_cheap_to_read(whole):
            value.bounds = bounds_of(whole._read())  # Labels are then checked with no flush.
        self.mapped.append(_Mapped(whole, dim, value, part._history(), part))
        return part

    def _output(self, tensor: Tensor, dim: int) -> int:
        self.outputs.append((tensor._read(), tensor._history()))
        self.out_dims.append(dim)
        return len(self.outputs) - 1

    def take(self, leaf: Any, dim: int | None) -> None:
        """Note the next leaf of what the function returned."""
        self.results.append(self._result(leaf, dim))

    def _result(self, leaf: Any, dim: int | None) -> tuple[int | None, Any]:
        is_tensor = isinstance(leaf, Tensor)
        is_batched = is_tensor and held_capture(leaf) is self
        if dim is None:
            if is_batched:
                raise ValueError("vmap: the function cannot return a batch when out_dim is None")
            return None, leaf
        if not is_tensor:
            raise ValueError(
                f"vmap: the function must only return Tensors, got type {type(leaf)}. Give such a "
                "result an out_dim of None."
            )
        if not -leaf.ndim - 1 <= dim <= leaf.ndim:
            raise IndexError(f"vmap: Dimension out of range: out_dim {dim} of {leaf.ndim + 1}")
        if is_batched:
            return self._output(leaf, dim % (leaf.ndim + 1)), None
        return None, leaf.expand(self.size, *leaf.shape).movedim(0, dim)

    def prepare(self, chunk_size: int | None) -> Callable[[], list[Any]]:
        """Return a function that, once the capture has closed, gives the leaves of the result."""
        mapped, results, outputs = self.mapped, self.results, self.outputs
        written = [
            (each, self._output(each.part, each.dim))
            for each in mapped
            if tape.was_overwritten(each.part, each.value)
        ]
        checks = [(self._output(wrap(passed), 0), error) for passed, error in self.checks]
        graph, others, other_edges = self.finish(outputs)
        layout = (tuple([each.dim for each in mapped]), tuple(self.out_dims), chunk_size)
        self.mapped, self.results, self.outputs = [], [], []

        def run() -> list[Any]:
            values = [each.whole._read() for each in mapped] + others
            edges = [each.whole._history() for each in mapped] + other_edges
            stacked = _queue(graph, layout, values, edges, outputs) if outputs else []
            for at, error in checks:
                require(stacked[at], error)
            for each, at in written:
                with jtorch.set_grad_enabled(each.part._history() is not each.edge):
                    each.whole.copy_(stacked[at])
            return [leaf if at is None else stacked[at] for at, leaf in results]

        return run


def _queue(
    graph: Graph, layout: Any, values: list[Any], edges: list[Any], outputs: list[Any]
) -> list[Tensor]:
    """Queue the mapped graph on one device, and return its outputs where each belongs."""
    places = [each.spec.device for each in values]
    where = next((place for place in places if place is not CPU), CPU)
    with jtorch.enable_grad():
        for at, each in enumerate(values):
            if each.spec.number is None and each.spec.device is not where:
                moved = wrap(each, edges[at]).to(where)
                values[at], edges[at] = moved._read(), moved._history()
    inputs = tuple([each.spec for each in values])
    kernel = _kernel(graph, layout, inputs, where)
    if any(edges) and any(edge for _, edge in outputs):
        stacked = record_with_history(kernel, values, edges)
    else:
        stacked = [*map(wrap, engine.record(kernel, values))]
    for tensor, (_, edge) in zip(stacked, outputs):
        if edge is None:
            tape.set_history(tensor, None)
    return [tensor.to(value.spec.device) for tensor, (value, _) in zip(stacked, outputs)]


@functools.lru_cache(256)
def _kernel(graph: Graph, layout: Any, inputs: tuple[Spec, ...], where: device) -> TracedKernel:
    in_dims, out_dims, chunk_size = layout

    def function(*arrays: Any) -> list[Any]:
        batches = [jnp.moveaxis(array, dim, 0) for array, dim in zip(arrays, in_dims)]

        def one(slices: list[Any]) -> list[Any]:
            return graph.evaluate(*slices, *arrays[len(in_dims) :])

        if chunk_size is None or chunk_size >= len(batches[0]):
            stacked = jax.vmap(one)(batches)
        else:
            stacked = lax.map(one, batches, batch_size=chunk_size)
        return [jnp.moveaxis(array, 0, dim) for array, dim in zip(stacked, out_dims)]

    return Definition("vmap", function, where, symbolic=False).kernel(inputs)

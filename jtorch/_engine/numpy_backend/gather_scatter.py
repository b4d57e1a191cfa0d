"""Primitives that read and write at computed positions. As in XLA, no position is an error."""

import math
import operator
from functools import partial
from typing import Any

import numpy as np

from jtorch._engine.flat_jaxpr import Equation
from jtorch._engine.numpy_backend.rules import helper, invocation, rule, source

_COMBINERS = {
    "scatter": None,
    "scatter-add": "add",
    "scatter-sub": "subtract",
    "scatter-mul": "multiply",
    "scatter-min": "minimum",
    "scatter-max": "maximum",
}
# From this length, a Python loop over runs is quicker than `add.at` over their elements.
_LONG_RUN = 256
# From these sizes, adding whole rows repays sorting their indices.
_WIDE_ROW, _MANY_UPDATES = 64, 1 << 17


def _clamped(shape: Any, starts: Any, sizes: Any) -> tuple[slice, ...]:
    starts = [max(min(int(at), room - size), 0) for at, room, size in zip(starts, shape, sizes)]
    return tuple(slice(at, at + size) for at, size in zip(starts, sizes))


@rule("dynamic_slice", weight=0)
def _dynamic_slice(equation: Equation, x: str, *starts: str) -> str:
    return invocation(read_block, (x, f"[{', '.join(starts)}]"), equation.params["slice_sizes"])


@helper
def read_block(x: Any, starts: Any, sizes: Any) -> Any:
    return x[_clamped(x.shape, starts, sizes)]


@rule("dynamic_update_slice", in_place=True)
def _dynamic_update_slice(equation: Equation, x: str, block: str, *starts: str) -> str:
    return invocation(write_block, (x, block, f"[{', '.join(starts)}]"))


@helper
def write_block(x: Any, block: Any, starts: Any) -> Any:
    return partial(operator.setitem, x, _clamped(x.shape, starts, block.shape), block)


def _positions(
    shape: Any, indices: Any, numbers: Any, sizes: Any, rank: int, drops: bool
) -> tuple[Any, Any]:
    """Return the flat position of each element that is gathered or scattered.

    If `drops`, also return where the indices are in range, or None if they all are.
    """
    window_dims, collapsed, indexed, batched, batch_sources = numbers
    batch_dims = [dim for dim in range(rank) if dim not in window_dims]
    widen = tuple(None if dim in window_dims else slice(None) for dim in range(rank))
    strides = [math.prod(shape[dim + 1 :]) for dim in range(len(shape))]
    positions, valid = np.zeros((1,) * rank, np.int64), None
    for column, dim in enumerate(indexed):
        given = indices[..., column][widen].astype(np.int64, copy=False)
        starts = np.minimum(np.maximum(given, 0), shape[dim] - sizes[dim])
        if drops and not (inside := starts == given).all():
            valid = inside if valid is None else valid & inside
        positions = positions + starts * strides[dim]
    kept = [dim for dim in range(len(shape)) if dim not in collapsed and dim not in batched]
    counted = [(dim, batch_dims[at], shape[dim]) for dim, at in zip(batched, batch_sources)]
    for dim, axis, size in counted + [(d, axis, sizes[d]) for d, axis in zip(kept, window_dims)]:
        steps = np.arange(0, size * strides[dim], strides[dim])
        positions = positions + steps.reshape((-1,) + (1,) * (rank - axis - 1))
    return positions, valid


def _picked_axes(equation: Equation, sizes: list[Any]) -> list[int] | None:
    """Return the neighbouring axes that indices pick from, if all others are taken whole."""
    window_dims, collapsed, indexed, batched, _ = equation.params["dimension_numbers"]
    x, indices, *_ = equation.inputs
    axes = sorted([*indexed, *batched])
    if not indexed or sorted(indexed) != list(collapsed) or axes[-1] - axes[0] >= len(axes):
        return None
    whole = [size for dim, size in enumerate(x.shape) if dim not in axes]
    batch = range(axes[0], axes[0] + len(indices.shape) - 1)
    return axes if whole == sizes and not set(window_dims) & set(batch) else None


def _coordinates(equation: Equation, indices: str, axes: list[int]) -> str:
    """Return source for the index along each of the picked axes."""
    _, _, indexed, batched, batch_sources = equation.params["dimension_numbers"]
    *batch, _ = equation.inputs[1].shape
    found = {dim: f"{indices}[..., {column}]" for column, dim in enumerate(indexed)}
    for dim, at in zip(batched, batch_sources):
        found[dim] = f"np.arange({source(batch[at])})[:{', None' * (len(batch) - at - 1)}]"
    return f"({''.join(f'{found[dim]}, ' for dim in axes)})"


def _moves_runs(equation: Equation) -> bool:
    """Return whether a gather or a scatter has a row for each of some runs of a vector."""
    ranks = [len(each.shape) for each in equation.inputs[:2]]
    return ranks == [1, 2] and tuple(equation.params["dimension_numbers"]) == (
        (1,),
        (),
        (0,),
        (),
        (),
    )


@rule("gather", weight=2)
def _gather(equation: Equation, x: str, indices: str) -> str | None:
    params, (result,) = equation.params, equation.outputs
    if 0 in result.shape:
        return f"np.zeros({source(result.shape)}, {source(result.dtype)})"
    fill = params["fill_value"] if params["mode"].name == "FILL_OR_DROP" else None
    if isinstance(fill, complex):
        fill = fill.real
    numbers, sizes = params["dimension_numbers"], params["slice_sizes"]
    dropped = (*numbers.collapsed_slice_dims, *numbers.operand_batching_dims)
    widths = [size for dim, size in enumerate(sizes) if dim not in dropped]
    axes = _picked_axes(equation, widths)
    if axes and len(axes) == 1:
        return invocation(take, (x, f"{indices}[..., 0]"), axes[0], fill)
    if axes and fill is None and len(equation.inputs[1].shape) > 1:
        return invocation(take_places, (x, _coordinates(equation, indices, axes)), axes[0])
    if fill is None and _moves_runs(equation):
        return invocation(take_runs, (x, indices), sizes[0])
    if fill is None and len(equation.inputs[1].shape) == 1:  # How JAX slices a symbolic size.
        column = {dim: f"{indices}[{at}]" for at, dim in enumerate(numbers.start_index_map)}
        starts = ", ".join(column.get(dim, "0") for dim in range(len(sizes)))
        block = invocation(read_block, (x, f"[{starts}]"), sizes)
        return f"{block}.reshape({source(result.shape)})"
    return invocation(gather, (x, indices), numbers, sizes, result.shape, fill)


@helper
def take(x: Any, indices: Any, axis: int, fill: Any) -> Any:
    if x.flags.c_contiguous:
        result = x.take(indices, axis, None, "clip")
    else:  # `take` would copy the whole array first.
        result = x[(slice(None),) * axis + (np.clip(indices, 0, x.shape[axis] - 1),)]
    if fill is None or not (outside := (indices < 0) | (indices >= x.shape[axis])).any():
        return result
    return np.where(outside[(...,) + (None,) * (x.ndim - axis - 1)], x.dtype.type(fill), result)


@helper
def take_places(x: Any, coordinates: tuple[Any, ...], axis: int) -> Any:
    """Index several axes, from `axis` on, at once."""
    shape, stop = x.shape, axis + len(coordinates)
    if not x.flags.c_contiguous:
        inside = [each.clip(0, size - 1) for each, size in zip(coordinates, shape[axis:])]
        return x[(slice(None),) * axis + tuple(inside)]
    places = np.ravel_multi_index(coordinates, shape[axis:stop], "clip")
    if len(coordinates) == len(shape):
        return x.take(places)
    return x.reshape(*shape[:axis], -1, *shape[stop:]).take(places, axis)


@helper
def take_runs(x: Any, starts: Any, length: int) -> Any:
    return np.lib.stride_tricks.sliding_window_view(x, length)[
        starts[:, 0].clip(0, len(x) - length)
    ]


@helper
def gather(x: Any, indices: Any, numbers: Any, sizes: Any, shape: Any, fill: Any) -> Any:
    positions, valid = _positions(x.shape, indices, numbers, sizes, len(shape), fill is not None)
    result = x.take(positions if positions.shape == shape else np.broadcast_to(positions, shape))
    return result if valid is None else np.where(valid, result, x.dtype.type(fill))


def _scatter_work(equation: Equation) -> tuple[Any, Any]:
    return 6 * math.prod(equation.inputs[2].shape), 0


@rule(*_COMBINERS, weight=0, work=_scatter_work, in_place=True)
def _scatter(equation: Equation, x: str, indices: str, updates: str) -> str | None:
    params, combiner = equation.params, _COMBINERS[equation.name]
    if combiner is None and params["update_jaxpr"] is not None:
        return None
    drops = params["mode"].name != "CLIP"
    length = equation.inputs[2].shape[-1] if _moves_runs(equation) else 0
    if combiner == "add" and not drops and isinstance(length, int) and length >= _LONG_RUN:
        return invocation(add_runs, (x, indices, updates))
    numbers, shape = params["dimension_numbers"], equation.inputs[2].shape
    general = invocation(scatter, (x, indices, updates), numbers, combiner, drops)
    axes = _picked_axes(equation, [shape[dim] for dim in numbers.update_window_dims])
    if not axes or axes[0]:
        return general
    arrays = x, _coordinates(equation, indices, axes), updates
    return f"({invocation(scatter_rows, arrays, combiner, drops)} or {general})"


@helper
def add_runs(x: Any, starts: Any, runs: Any) -> Any:
    length, sums = runs.shape[1], x.copy()
    for start, run in zip(starts[:, 0].clip(0, len(x) - length).tolist(), runs):
        sums[start : start + length] += run
    return partial(np.copyto, x, sums)


@helper
def scatter_rows(
    x: Any, coordinates: tuple[Any, ...], updates: Any, combiner: Any, drops: bool
) -> Any:
    """Scatter at indices into the leading axes. Return None if some must be dropped."""
    if not (x.size and updates.size):
        return None
    lead = x.shape[: len(coordinates)]
    try:
        places = np.ravel_multi_index(coordinates, lead, "raise" if drops else "clip").ravel()
    except ValueError:
        return None
    width = updates.size // len(places)
    adds_rows = combiner == "add" and width >= _WIDE_ROW and updates.size >= _MANY_UPDATES
    if adds_rows or (combiner is None and width > 1):
        x, updates = x.reshape(-1, width), updates.reshape(-1, width)
        places, updates = _added(x, places, updates) if adds_rows else (places, updates)
        return partial(operator.setitem, x, places, updates)
    if width > 1:
        places = (places[:, None] * width + np.arange(width)).ravel()
    write: Any = operator.setitem if combiner is None else getattr(np, combiner).at
    return partial(write, x.reshape(-1), places, updates.ravel())


def _added(x: Any, places: Any, rows: Any) -> tuple[Any, Any]:
    """Return the distinct places, and what those rows of `x` become when `rows` are added.

    A round adds one row to each place that has any left. The busiest places get a sum each instead.
    """
    order = places.argsort(kind="stable")
    starts = np.flatnonzero(np.diff(places[order], prepend=-1))
    counts = np.diff(starts, append=len(places))
    ranking = (-counts).argsort(kind="stable")
    starts, counts = starts[ranking], np.append(counts[ranking], 0)
    distinct = places[order[starts]]
    sums, busy = x[distinct], int((np.arange(len(counts)) + counts).argmin())
    for at, (start, count) in enumerate(zip(starts[:busy].tolist(), counts.tolist())):
        sums[at] += np.add.reduce(rows.take(order[start : start + count], 0), 0, x.dtype)
    for turn, stop in enumerate(np.searchsorted(-counts, -np.arange(counts[busy])).tolist()):
        sums[busy:stop] += rows.take(order[starts[busy:stop] + turn], 0)
    return distinct, sums


@helper
def scatter(x: Any, indices: Any, updates: Any, numbers: Any, combiner: Any, drops: bool) -> Any:
    if not (x.size and updates.size):
        return tuple  # A call that does nothing.
    window_dims, inserted, _, batched, _ = numbers
    widths = (updates.shape[dim] for dim in window_dims)
    sizes = [1 if dim in inserted or dim in batched else next(widths) for dim in range(x.ndim)]
    positions, valid = _positions(x.shape, indices, numbers, sizes, updates.ndim, drops)
    if positions.shape != updates.shape:
        positions = np.broadcast_to(positions, updates.shape)
    if valid is not None:
        valid = np.broadcast_to(valid, updates.shape)
        positions, updates = positions[valid], updates[valid]
    write: Any = operator.setitem if combiner is None else getattr(np, combiner).at
    return partial(write, x.reshape(-1), positions.ravel(), updates.ravel())

"""The padded forms of the primitives that move, pick, sort and slide over elements, and loop."""

import itertools
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from jtorch._engine.flat_jaxpr import Equation, FlatJaxpr
from jtorch._engine.padding.extents import (
    Extent,
    Unpaddable,
    Varying,
    block_of,
    capacities,
    fit,
    is_real,
    masked,
    size,
    with_block,
    with_room,
)
from jtorch._engine.padding.masking import Sizes, evaluate, identity_of, is_symbolic, rule
from jtorch._engine.platform import jax_compat
from jtorch._engine.value import JaxArray


def _require_fixed(equation: Equation, *items: Any) -> None:
    if any(is_symbolic(each) or isinstance(each, Varying) for each in items):
        raise Unpaddable(f"This use of {equation.name} has no padded form.")


# Moving


@rule("bitcast_convert_type", "squeeze", "stack", "unstack", "empty", "empty2")
def _unchanged(sizes: Sizes, equation: Equation, *arrays: JaxArray) -> Any:
    return sizes.bind(equation, *arrays)


@rule("slice")
def _slice(sizes: Sizes, equation: Equation, x: JaxArray) -> JaxArray:
    starts, limits = equation.params["start_indices"], equation.params["limit_indices"]
    strides = equation.params["strides"]
    _require_fixed(equation, *strides or ())
    spans = [sizes.extent(limit - start) for start, limit in zip(starts, limits)]
    block = block_of(x, [*map(sizes.position, starts)], spans)
    return lax.slice(block, [0] * x.ndim, block.shape, strides) if strides else block


def _clamped(starts: Sequence[Any], whole: Sequence[Extent], block: Sequence[Extent]) -> list[Any]:
    return [
        0 if outer == inner else jnp.clip(start, 0, size(outer) - size(inner))
        for start, outer, inner in zip(starts, whole, block)
    ]


@rule("dynamic_slice")
def _dynamic_slice(sizes: Sizes, equation: Equation, x: JaxArray, *starts: JaxArray) -> JaxArray:
    block = sizes.of(equation.outputs[0])
    return block_of(x, _clamped(starts, sizes.of(equation.inputs[0]), block), block)


@rule("dynamic_update_slice")
def _update_slice(sizes: Sizes, equation: Equation, x: Any, update: Any, *starts: Any) -> JaxArray:
    whole, block = map(sizes.of, equation.inputs[:2])
    return with_block(x, update, _clamped(starts, whole, block), block, spills=False)


def _pieces(sizes: Sizes, pieces: Sequence[Any], axis: int) -> Any:
    """Yield the start and the extents of each of some variables that lie end to end."""
    offsets = itertools.accumulate((each.shape[axis] for each in pieces), initial=0)
    for piece, offset in zip(pieces, offsets):
        starts = [sizes.position(offset) if at == axis else 0 for at in range(len(piece.shape))]
        yield starts, sizes.of(piece)


@rule("concatenate")
def _concatenate(sizes: Sizes, equation: Equation, *arrays: JaxArray) -> JaxArray:
    axis = equation.params["dimension"]
    if not any(is_symbolic(each.shape[axis]) for each in equation.inputs[:-1]):
        return equation.bind(*arrays)
    # A cache that grows within its capacity is then updated in place.
    result = fit(arrays[0], capacities(sizes.of(equation.outputs[0])))
    for array, (starts, block) in [*zip(arrays, _pieces(sizes, equation.inputs, axis))][1:]:
        result = with_block(result, array, starts, block, spills=True)
    return result


@rule("split")
def _split(sizes: Sizes, equation: Equation, x: JaxArray) -> list[JaxArray]:
    return [
        block_of(x, *each) for each in _pieces(sizes, equation.outputs, equation.params["axis"])
    ]


@rule("pad")
def _pad(sizes: Sizes, equation: Equation, x: JaxArray, fill: JaxArray) -> JaxArray:
    lows, _, gaps = zip(*equation.params["padding_config"])
    _require_fixed(equation, *gaps)
    (operand, _), (result,) = equation.inputs, equation.outputs
    changed = [at for at, pair in enumerate(zip(operand.shape, result.shape)) if pair[0] != pair[1]]
    changed += [axis for axis, low in enumerate(lows) if low != 0]
    x, wanted = masked(x, sizes.of(operand), changed, fill), capacities(sizes.of(result))
    config, starts = [], []
    for held, low, gap, length in zip(x.shape, lows, gaps, wanted):
        spread = held + max(held - 1, 0) * gap
        if is_symbolic(low):  # Room for any shift in either direction.
            config.append((length, length, gap))
            starts.append(length - sizes.position(low))
        else:
            config.append((low, length - low - spread, gap))
            starts.append(0)
    return block_of(lax.pad(x, fill, config), starts, wanted)


@rule("rev")
def _reverse(sizes: Sizes, equation: Equation, x: JaxArray) -> JaxArray:
    shape, axes = sizes.of(equation.inputs[0]), equation.params["dimensions"]
    starts = [x.shape[at] - size(extent) if at in axes else 0 for at, extent in enumerate(shape)]
    return block_of(equation.bind(x), starts, shape)


@rule("tile")
def _tile(sizes: Sizes, equation: Equation, x: JaxArray) -> JaxArray:
    before, after = sizes.of(equation.inputs[0]), sizes.of(equation.outputs[0])
    for axis, (old, new, held) in enumerate(zip(before, after, capacities(after))):
        if old != new:
            x = jnp.take(x, jnp.arange(held) % size(old), axis, mode="clip")
    return x


# Picking


def _bounded(sizes: Sizes, equation: Equation, indices: JaxArray, dims: Any, spans: Any) -> Any:
    """Clamp indices to an operand's real elements. Also return where they already were."""
    shape = sizes.of(equation.inputs[0])
    limits = jnp.array([size(shape[dim]) - sizes.position(spans[dim]) for dim in dims], "int64")
    clamped = jnp.clip(indices.astype("int64"), 0, limits)
    return clamped, clamped == indices.astype("int64")


_OUTSIDE = 2**31 - 1
_MODES = lax.GatherScatterMode


@rule("gather")
def _gather(sizes: Sizes, equation: Equation, x: JaxArray, indices: JaxArray) -> JaxArray:
    dims, spans = (
        equation.params["dimension_numbers"].start_index_map,
        equation.params["slice_sizes"],
    )
    clamped, is_inside = _bounded(sizes, equation, indices, dims, spans)
    if equation.params["mode"] == _MODES.FILL_OR_DROP:
        clamped = jnp.where(is_inside, clamped, _OUTSIDE)
    block, whole = [*map(sizes.extent, spans)], sizes.of(equation.inputs[0])
    starts = [None if dim in dims and block[dim] != whole[dim] else 0 for dim in range(x.ndim)]
    promises = {"unique_indices": False, "indices_are_sorted": False}
    return sizes.bind(equation, with_room(x, starts, block), clamped, **promises)


@rule("scatter", "scatter-add", "scatter-sub", "scatter-mul", "scatter-min", "scatter-max")
def _scatter(sizes: Sizes, equation: Equation, x: Any, indices: Any, updates: Any) -> JaxArray:
    numbers, (operand, index, update) = equation.params["dimension_numbers"], equation.inputs
    dropped = (*numbers.inserted_window_dims, *numbers.operand_batching_dims)
    widths = iter([update.shape[dim] for dim in numbers.update_window_dims])
    spans = [1 if dim in dropped else next(widths) for dim in range(x.ndim)]
    # A window's padding is harmless only if it falls on the operand's.
    _require_fixed(equation, *(span for span, dim in zip(spans, operand.shape) if span != dim))
    dims = numbers.scatter_dims_to_operand_dims
    clamped, is_inside = _bounded(sizes, equation, indices, dims, spans)
    if equation.params["mode"] != _MODES.CLIP:
        clamped = jnp.where(is_inside, clamped, _OUTSIDE)
    if not dims:
        _require_fixed(equation, *index.shape)
    clamped = masked(clamped, sizes.of(index), range(indices.ndim), _OUTSIDE)
    promises = {"unique_indices": False, "indices_are_sorted": False}
    return sizes.bind(equation, x, clamped, updates, mode=_MODES.FILL_OR_DROP, **promises)


# Ordering and running totals. Of equal elements the first wins, and so never the padding.


@rule("argmax", "argmin", "top_k", "cumsum", "cumprod", "cummax", "cummin", "cumlogsumexp")
def _along(sizes: Sizes, equation: Equation, x: JaxArray) -> Any:
    (operand,), params = equation.inputs, equation.params
    axes = params.get("axes") or [params.get("axis", -1) % x.ndim]
    if params.get("reverse", True):
        x = masked(x, sizes.of(operand), axes, identity_of(equation.name, operand.dtype))
    _require_fixed(equation, params.get("k"))
    return equation.bind(x)


@rule("sort")
def _sort(sizes: Sizes, equation: Equation, *arrays: JaxArray) -> Any:
    mask = is_real(sizes.of(equation.inputs[0]), [equation.params["dimension"]])
    if mask is None:
        return equation.bind(*arrays)
    return sizes.bind(equation, ~mask, *arrays, num_keys=equation.params["num_keys"] + 1)[1:]


@rule("fft", "triangular_solve", "cholesky")
def _batched(sizes: Sizes, equation: Equation, *arrays: JaxArray) -> Any:
    rank = len(equation.params.get("fft_lengths", "mn"))
    _require_fixed(equation, *(dim for each in equation.inputs for dim in each.shape[-rank:]))
    return equation.bind(*arrays)


# Sliding windows


def _edges(equation: Equation, held: Any, window: Any, counts: Any, *names: str) -> Any:
    """Return the padding with which a window takes `counts` places on an array of shape `held`."""
    ones = [1] * len(held)
    strides, spacing, dilation = (equation.params.get(name, ones) for name in names)
    lows = [low for low, _ in equation.params["padding"]]
    _require_fixed(equation, *lows, *strides, *spacing, *dilation)
    return tuple(
        (low, (count - 1) * stride + (width - 1) * gap - (length - 1) * space - low)
        for length, width, count, stride, space, gap, low in zip(
            held, window, counts, strides, spacing, dilation, lows
        )
    )


@rule("conv_general_dilated")
def _convolution(sizes: Sizes, equation: Equation, x: JaxArray, kernel: JaxArray) -> JaxArray:
    params, (left, right) = equation.params, map(sizes.of, equation.inputs)
    x_order, kernel_order, order = params["dimension_numbers"]
    _require_fixed(equation, params["feature_group_count"], params["batch_group_count"])
    if params["feature_group_count"] > 1:
        _require_fixed(equation, left[x_order[1]], right[kernel_order[0]])
    if params["batch_group_count"] > 1:
        _require_fixed(equation, left[x_order[0]], right[kernel_order[0]])
    x, kernel = masked(x, left, x_order[1:]), masked(kernel, right, kernel_order[1:])
    result = capacities(sizes.of(equation.outputs[0]))
    pairs = (x.shape, x_order), (kernel.shape, kernel_order), (result, order)
    held, window, counts = ([shape[dim] for dim in dims[2:]] for shape, dims in pairs)
    names = "window_strides", "lhs_dilation", "rhs_dilation"
    padding = _edges(equation, held, window, counts, *names)
    return sizes.bind(equation, x, kernel, padding=padding)


@rule("reduce_window_sum", "reduce_window_max", "reduce_window_min", "select_and_scatter_add")
def _pool(sizes: Sizes, equation: Equation, *arrays: JaxArray) -> JaxArray:
    *grads, x = arrays
    window, operand = equation.params["window_dimensions"], equation.inputs[-1]
    _require_fixed(equation, *window)
    name, pooled = equation.name, sizes.of(equation.inputs[0] if grads else equation.outputs[0])
    if grads:
        name = "max" if equation.params["select_prim"].name == "ge" else "min"
        grads = [masked(grads[0], pooled, range(x.ndim))]
    x = masked(x, sizes.of(operand), range(x.ndim), identity_of(name, operand.dtype))
    names = "window_strides", "base_dilation", "window_dilation"
    padding = _edges(equation, x.shape, window, capacities(pooled), *names)
    if grads:  # It cannot cut its operand, so that is done here.
        x = fit(x, [held + min(high, 0) for held, (_, high) in zip(x.shape, padding)])
        padding = tuple((low, max(high, 0)) for low, high in padding)
    return sizes.bind(equation, *grads, x, padding=padding)


# Loops and branches


def _body(sizes: Sizes, closed: Any) -> Any:
    jaxpr = FlatJaxpr(closed, keep_identities=True)
    return lambda *arrays: [*map(jnp.asarray, evaluate(jaxpr, sizes, arrays))]


@rule("scan")
def _scan(sizes: Sizes, equation: Equation, *arrays: JaxArray) -> list[JaxArray]:
    params, body = equation.params, _body(sizes, equation.params["jaxpr"])
    fixed, carried = jax_compat.scan_counts(params)
    length = sizes.extent(params["length"])

    def advance(state: list[JaxArray], step: Any) -> tuple[list[JaxArray], list[JaxArray]]:
        is_needed, slices = step
        results = body(*arrays[:fixed], *state, *slices)
        new = results[:carried]
        if is_needed is not None:
            new = [jnp.where(is_needed, *pair) for pair in zip(new, state)]
        return new, results[carried:]

    start = [*map(jnp.asarray, arrays[fixed : fixed + carried])]
    steps = is_real([length], [0]), arrays[fixed + carried :]
    state, stacks = lax.scan(advance, start, steps, capacities([length])[0], params["reverse"])
    return [*state, *stacks]


@rule("while")
def _while(sizes: Sizes, equation: Equation, *arrays: JaxArray) -> list[JaxArray]:
    params = equation.params
    first, second = np.cumsum([params["cond_nconsts"], params["body_nconsts"]])
    goes_on, body = _body(sizes, params["cond_jaxpr"]), _body(sizes, params["body_jaxpr"])
    if params["cond_jaxpr"].out_avals[0].shape:
        raise Unpaddable("A batched loop has no padded form.")
    return lax.while_loop(
        lambda state: goes_on(*arrays[:first], *state)[0],
        lambda state: body(*arrays[first:second], *state),
        [*map(jnp.asarray, arrays[second:])],
    )


@rule("cond")
def _cond(sizes: Sizes, equation: Equation, index: JaxArray, *arrays: JaxArray) -> Any:
    if equation.params.get("branches_platforms"):
        raise Unpaddable("A branch on the platform has no padded form.")
    branches = [_body(sizes, each) for each in equation.params["branches"]]
    return lax.switch(index, branches, *arrays)

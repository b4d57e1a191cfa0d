"""Runs a region of a kernel on one block of its arrays at a time."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jtorch._core.size import Shape
from jtorch._engine.numpy_backend.reduction import total
from jtorch._engine.numpy_backend.rules import helper

# A few temporaries of a block's size fit in a core's own cache.
BLOCK_ELEMENTS = 1 << 16
LEAST_ELEMENTS = 4 * BLOCK_ELEMENTS
# Cutting an axis whose neighbours are closer than this would waste most of each cache line.
_LEAST_STRIDE = 64
# NumPy copies a broadcast operand to a buffer if that holds several rows. For wide ones it loses.
_WIDE_ROW = 512

Block = tuple[slice, ...]


@helper
def in_blocks(
    function: Callable[..., list[Any]],
    arrays: list[Any],
    row: int,
    lead: Shape,
    kinds: Sequence[tuple[Shape, Any] | None],
    repeats: Sequence[tuple[int, int]],
) -> list[Any]:
    """Return the results of a function that treats the axes `lead` alike and apart.

    At each place along those axes, its largest array has `row` elements. `kinds` holds the shape
    and dtype of each result, or None for one that is the sum of those of the blocks. `repeats`
    holds the place of each array that is broadcast along its last axis but one, and how far.
    """
    blocks = _cut(lead, row, arrays)
    if len(blocks) < 2:
        return function(*arrays, *[None] * len(kinds))
    results = [kind and _like(arrays, *kind) for kind in kinds]

    def run(block: Block) -> list[Any]:
        outs = [None if result is None else result[block] for result in results]
        parts = function(*[_part(array, block) for array in arrays], *outs)
        for out, part in zip(outs, parts):
            if out is not None and out is not part:
                out[...] = part
        return [part if out is None else None for out, part in zip(outs, parts)]

    with np.errstate():  # This also restores the size of the buffers.
        if _widen_rows(arrays, repeats) or max(x.shape[-1:] for x in arrays) >= (_WIDE_ROW,):
            np.setbufsize(_WIDE_ROW)
        sums = zip(*map(run, blocks))
    return [
        total(np.array(parts), (0,)) if result is None else result
        for result, parts in zip(results, sums)
    ]


def _widen_rows(arrays: list[Any], repeats: Sequence[tuple[int, int]]) -> bool:
    """Repeat short rows, such as a number for each channel, so that NumPy's loops are long ones."""
    largest, widest = max(arrays, key=np.size), 0
    innermost = [n for n, by in zip(largest.shape, largest.strides) if by == largest.itemsize]
    for at, count in repeats:
        width = arrays[at].shape[-1]
        if width in innermost and width < _WIDE_ROW and 4 * count * arrays[at].size < largest.size:
            arrays[at], widest = arrays[at].repeat(count, -2), max(widest, count * width)
    return widest >= _WIDE_ROW


def _cut(lead: Shape, row: int, arrays: list[Any]) -> list[Block]:
    """Return blocks of about equal size, which cover the leading axes in order."""
    size = math.prod(lead) * row
    if size < LEAST_ELEMENTS:
        return []
    cuts = []
    for axis, length in enumerate(lead):
        if size <= BLOCK_ELEMENTS or any(_is_innermost(array, axis) for array in arrays):
            break
        count = min(-(-size // BLOCK_ELEMENTS), length)
        edges = [length * each // count for each in range(count + 1)]
        cuts.append([*map(slice, edges, edges[1:])])
        if count < length:
            break
        size //= length
    return list(itertools.product(*cuts))


def _is_innermost(array: Any, axis: int) -> bool:
    """Return whether an axis lies inside a later one in memory, as a transpose's rows do."""
    if array.ndim <= axis or array.shape[axis] == 1:
        return False
    step = abs(array.strides[axis])
    later = zip(array.shape[axis + 1 :], array.strides[axis + 1 :])
    return 0 < step < _LEAST_STRIDE and any(n > 1 and abs(stride) > step for n, stride in later)


def _part(array: Any, block: Block) -> Any:
    if not array.ndim:
        return array
    if len(block) == 1:
        return array[block] if len(array) > 1 else array
    return array[tuple([cut if n > 1 else slice(None) for cut, n in zip(block, array.shape)])]


def _like(arrays: list[Any], shape: Shape, dtype: Any) -> Any:
    """Return room for a result, with its axes in the order that NumPy would give them."""
    for array in arrays:
        if array.shape == shape and (array.flags.c_contiguous or all(array.strides)):
            return np.empty_like(array, dtype)
    return np.empty(shape, dtype)

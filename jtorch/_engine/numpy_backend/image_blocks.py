"""Pads images, and cuts them into windows, a block at a time so that the copies stay in the cache.

Images are `(groups, batch, *space, channels)`.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from jtorch._engine.convolution_forms import Axes, Axis

BLOCK_ELEMENTS = 1 << 17
# BLAS repacks the kernel for each block, which therefore needs enough pixels, if it can hold them.
_LEAST_PIXELS, _MOST_ELEMENTS = 512, 1 << 22
# NumPy's loops are slow over fewer elements than this.
_SHORT_ROW = 8

Block = tuple[slice, ...]


def pixels_per_block(width: int) -> int:
    """Return how many pixels to take at once, if each needs room for so many elements."""
    return max(BLOCK_ELEMENTS // width, min(_LEAST_PIXELS, _MOST_ELEMENTS // width), 1)


def cuts(length: int, most: int) -> list[slice]:
    """Return slices of about equal length, the longest first."""
    step = -(-length // -(-length // max(most, 1)))
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def blocks(counts: Sequence[int], pixels: int) -> list[Block]:
    """Return contiguous parts of an image, each of no more than so many pixels."""
    each = [cuts(count, pixels // math.prod(counts[at + 1 :])) for at, count in enumerate(counts)]
    return list(itertools.product(*each))


def as_items(array: Any) -> Any:
    """Return a view in which each row is one item, which NumPy copies without an inner loop."""
    return array.view(f"V{array.shape[-1] * array.itemsize}")


def copy(target: Any, images: Any) -> None:
    """Copy images into an array whose channels are innermost."""
    channels = images.shape[-1]
    if images.strides[-1] == images.itemsize:
        as_items(target)[...] = as_items(images)
    elif channels < _SHORT_ROW:
        for channel in range(channels):
            target[..., channel] = images[..., channel]
    else:
        target[...] = images


def placement(axes: Axes) -> tuple[list[slice], list[slice]]:
    """Return the part of the input that the windows reach, and where it lies once padded."""
    parts, places = [], []
    for axis in axes:
        low, spacing = axis.low, axis.spacing
        first = max(-(low // spacing), 0)
        stop = max(min((axis.extent - 1 - low) // spacing + 1, axis.length), first)
        parts.append(slice(first, stop))
        places.append(slice(low + first * spacing, low + stop * spacing, spacing))
    return parts, places


def windows(padded: Any, axes: Axes) -> Any:
    """View contiguous, padded images as `(groups, batch, *counts, *window, channels)`."""
    shape = [axis.count for axis in axes] + [axis.window for axis in axes]
    steps = [step * axis.stride for step, axis in zip(padded.strides[2:], axes)]
    steps += [step * axis.dilation for step, axis in zip(padded.strides[2:], axes)]
    strides = *padded.strides[:2], *steps, padded.itemsize
    return np.ndarray(
        (*padded.shape[:2], *shape, padded.shape[-1]), padded.dtype, padded, 0, strides
    )


def padded_views(
    x: Any, axes: Axes, samples: int, view: Callable[[Any], Any]
) -> Iterator[tuple[slice, Any]]:
    """Yield a few samples at a time, padded, as `view` sees them. Each replaces the last."""
    batches = cuts(x.shape[1], samples)
    if x.flags.c_contiguous and all(a.low == 0 and a.high <= 0 and a.spacing == 1 for a in axes):
        seen = view(x)
        yield from ((batch, seen[:, batch]) for batch in batches)
        return
    padded = np.zeros((len(x), batches[0].stop, *[a.extent for a in axes], x.shape[-1]), x.dtype)
    (parts, places), seen = placement(axes), view(padded)
    inside, x = padded[:, :, *places], x[:, :, *parts]
    for batch in batches:
        count = batch.stop - batch.start
        copy(inside[:, :count], x[:, batch])
        yield batch, seen[:, :count]


def patches(x: Any, axes: Axes, shifts: bool) -> Iterator[tuple[Block, Any]]:
    """Yield blocks of the output with their patches, as `(taps, groups, samples, pixels, depth)`.

    With `shifts`, only the later axes are unrolled, and each tap along the first is a view of the
    same copy. Without, all are, and there is one tap and one sample that holds all the pixels.
    """
    first, groups, counts = axes[0], len(x), [axis.count for axis in axes]
    unrolled = (Axis(first.extent, 1, first.extent), *axes[1:]) if shifts else axes
    depth = x.shape[-1] * math.prod([axis.window for axis in unrolled])
    taps, halo = (first.window, first.span - 1) if shifts else (1, 0)
    pixels = pixels_per_block(groups * depth * min(taps, 2))
    line = math.prod(counts[1:])
    parts = blocks(counts, max(pixels, 4 * halo * line))

    def runs(padded: Any) -> Any:
        seen = windows(padded, unrolled)
        is_dense = unrolled[-1].dilation == 1
        return as_items(seen.reshape(*seen.shape[:-2], -1) if is_dense else seen)

    row = depth * x.itemsize
    for batch, seen in padded_views(x, axes, pixels // (line * first.count), runs):
        for lines, *rest in parts:
            held = np.ascontiguousarray(seen[:, :, lines.start : lines.stop + halo, *rest])
            samples = held.shape[1] if shifts else 1
            sample = held.nbytes // (groups * samples)
            shape = taps, groups, samples, sample // row - halo * line, depth
            strides = first.dilation * line * row, samples * sample, sample, row, x.itemsize
            yield (batch, lines, *rest), np.ndarray(shape, x.dtype, held, 0, strides)

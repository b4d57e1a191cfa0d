"""Moving elements between space and channels."""

import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jtorch._ops.nn.layer_helpers import Sizes, per_axis
from jtorch._ops.nn.pooling_windows import Sliding
from jtorch._tensor import LIKE_IMAGES, Dtypes, op

__all__ = [
    "channel_shuffle", "fold", "native_channel_shuffle", "pixel_shuffle", "pixel_unshuffle",
    "unfold",
]  # fmt: skip

_NOT_INTEGERS = Dtypes("bfc")


def _blocks(
    name: str, space: Sequence[int], size: Any, dilation: Any, padding: Any, stride: Any
) -> tuple[list[Sliding], list[int]]:
    """Return the windows along an image's two axes, and how many fit along each."""
    windows = [
        *map(
            Sliding,
            per_axis(name, "kernel_size", size, 2, 1),
            per_axis(name, "stride", stride, 2, 1),
            per_axis(name, "padding", padding, 2),
            per_axis(name, "dilation", dilation, 2, 1),
        )
    ]
    counts = [each.count(length) for each, length in zip(windows, space)]
    if any(count < 1 for count in counts):
        raise RuntimeError(
            f"{name}: Given spatial size {list(space)} and kernel_size={size}, calculated shape "
            f"of the array of sliding blocks as {counts}, but it must be at least one."
        )
    return windows, counts


def _columns(image: Array, windows: Sequence[Sliding]) -> Array:
    axis = image.ndim - 2
    cut = windows[0].cut(windows[1].cut(image, axis + 1, 0), axis, 0)
    *batch, channels, down, height, across, width = cut.shape
    cut = cut.transpose(*range(axis), axis + 1, axis + 3, axis, axis + 2)
    return cut.reshape(*batch, channels * height * width, down * across)


def _check_rank(name: str, input: Array, rank: int) -> None:
    if input.ndim not in (rank, rank + 1) or 0 in input.shape[-rank:]:
        raise RuntimeError(
            f"{name}: Expected {rank}D or {rank + 1}D (batch mode) tensor with possibly 0 batch "
            f"size and other non-zero dimensions for input, but got: {list(input.shape)}"
        )


@op(dtypes=_NOT_INTEGERS)
def unfold(
    input: Array, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1
) -> Array:
    """Return an image's sliding blocks as the columns of `([batch,] channels * block, blocks)`."""
    _check_rank("unfold", input, 3)
    windows, _ = _blocks("unfold", input.shape[-2:], kernel_size, dilation, padding, stride)
    return _columns(input, windows)


@op(dtypes=_NOT_INTEGERS)
def fold(
    input: Array,
    output_size: Sizes,
    kernel_size: Sizes,
    dilation: Sizes = 1,
    padding: Sizes = 0,
    stride: Sizes = 1,
) -> Array:
    """Add columns of sliding blocks into an image: the adjoint of `unfold`."""
    _check_rank("fold", input, 2)
    space = per_axis("fold", "output_size", output_size, 2)
    windows, counts = _blocks("fold", space, kernel_size, dilation, padding, stride)
    block = windows[0].size * windows[1].size
    if input.shape[-2] % block != 0 or input.shape[-1] != math.prod(counts):
        raise RuntimeError(
            f"fold: Expected the input to have a multiple of {block} rows, and a column for each "
            f"of {counts[0]} * {counts[1]} sliding blocks, but got size {list(input.shape)}"
        )
    columns = input.astype(jnp.promote_types(input.dtype, "float32"))
    shape = (*input.shape[:-2], input.shape[-2] // block, *space)
    image = jax.ShapeDtypeStruct(shape, columns.dtype)
    return jax.linear_transpose(lambda x: _columns(x, windows), image)(columns)[0].astype(
        input.dtype
    )


def _check_factor(name: str, input: Array, factor: int) -> None:
    if input.ndim < 3:
        raise RuntimeError(f"{name} expects input to have at least 3 dimensions, not {input.ndim}")
    if factor <= 0:
        raise RuntimeError(f"{name} expects a positive factor, but got {factor}")


def _check_divides(name: str, what: str, size: int, divisor: int) -> None:
    if size % divisor != 0:
        raise RuntimeError(
            f"{name} expects the {what} to be divisible by {divisor}, but got {size}"
        )


@op(widen=False, layout=LIKE_IMAGES)
def pixel_shuffle(input: Array, upscale_factor: int) -> Array:
    """Rearrange `(..., C * r * r, H, W)` as `(..., C, H * r, W * r)`."""
    _check_factor("pixel_shuffle", input, r := upscale_factor)
    *batch, channels, height, width = input.shape
    _check_divides("pixel_shuffle", "number of channels", channels, r * r)
    blocks = input.reshape(*batch, channels // r**2, r, r, height, width)
    spread = jnp.moveaxis(blocks, (-4, -3), (-3, -1))
    return spread.reshape(*batch, channels // r**2, height * r, width * r)


@op(widen=False, layout=LIKE_IMAGES)
def pixel_unshuffle(input: Array, downscale_factor: int) -> Array:
    """Rearrange `(..., C, H * r, W * r)` as `(..., C * r * r, H, W)`."""
    _check_factor("pixel_unshuffle", input, r := downscale_factor)
    *batch, channels, height, width = input.shape
    _check_divides("pixel_unshuffle", "height", height, r)
    _check_divides("pixel_unshuffle", "width", width, r)
    spread = input.reshape(*batch, channels, height // r, r, width // r, r)
    blocks = jnp.moveaxis(spread, (-3, -1), (-4, -3))
    return blocks.reshape(*batch, channels * r**2, height // r, width // r)


@op(widen=False, layout=LIKE_IMAGES)
def channel_shuffle(input: Array, groups: int) -> Array:
    """Interleave the groups of channels of `(batch, channels, ...)`."""
    _check_factor("channel_shuffle", input, groups)
    batch, channels, *space = input.shape
    _check_divides("channel_shuffle", "number of channels", channels, groups)
    grouped = input.reshape(batch, groups, channels // groups, *space)
    return grouped.swapaxes(1, 2).reshape(input.shape)


native_channel_shuffle = channel_shuffle

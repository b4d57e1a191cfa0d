"""Sampling an image at arbitrary points."""

import itertools
import math
import warnings
from collections.abc import Sequence

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtorch._ops.indexing.gathering import take_rows
from jtorch._ops.nn.interpolation import cubic
from jtorch._ops.nn.layer_helpers import FLOATS
from jtorch._tensor import SAME_REAL_FLOATING, Tensor, op

__all__ = ["affine_grid", "grid_sample"]

_MODES = ("bilinear", "nearest", "bicubic")
_PADDING_MODES = ("zeros", "border", "reflection")


def _aligns(align_corners: bool | None) -> bool:
    if align_corners is None:
        warnings.warn(
            "grid_sample and affine_grid default to align_corners=False. Pass it explicitly.",
            stacklevel=3,
        )
    return bool(align_corners)


def _bring_inside(place: Array, length: int, padding_mode: str, aligns: bool) -> Array:
    if padding_mode == "zeros":
        return place
    low, span = (0, length - 1) if aligns else (-0.5, length)
    if padding_mode == "reflection" and span:
        folded = (place - low) % (2 * span)
        place = low + jnp.where(folded < span, folded, 2 * span - folded)
    return jnp.where(place > 0, jnp.where(place >= length - 1, length - 1, place), 0)


def _taps(
    point: Array, length: int, mode: str, padding_mode: str, aligns: bool
) -> list[tuple[Array, Array]]:
    """Return the pixels along one axis that each point blends, with their weights."""
    place = (point + 1) * ((length - 1) / 2) if aligns else (point + 1) * (length / 2) - 0.5
    if mode == "bicubic":
        start = jnp.floor(place)
        part = place - start
        distances = part + 1, part, 1 - part, 2 - part
        return [
            (_bring_inside(start + offset, length, padding_mode, aligns), cubic(distance))
            for offset, distance in enumerate(distances, -1)
        ]
    place = _bring_inside(place, length, padding_mode, aligns)
    if mode == "nearest":
        return [(jnp.round(place), jnp.ones_like(place))]
    start = jnp.floor(place)
    return [(start, start + 1 - place), (start + 1, place - start)]


@op(dtypes=SAME_REAL_FLOATING, autocast="float32")
def _grid_sample(input: Array, grid: Array, mode: str, padding_mode: str, aligns: bool) -> Array:
    if mode not in _MODES or padding_mode not in _PADDING_MODES:
        raise ValueError(
            f"grid_sample(): expected mode to be one of {_MODES} and padding_mode one of "
            f"{_PADDING_MODES}, but got: {mode!r} and {padding_mode!r}"
        )
    space = [*map(int, input.shape[2:])]
    expected = (input.ndim, *input.shape[:1], len(space))
    if len(space) not in (2, 3) or (grid.ndim, *grid.shape[:1], *grid.shape[-1:]) != expected:
        raise RuntimeError(
            "grid_sample(): expected a 4D or 5D input, and a grid of the same rank and batch size "
            f"with a coordinate for each axis, but got {list(input.shape)} and {list(grid.shape)}"
        )
    if 0 in space or (mode == "bicubic" and len(space) == 3):
        raise RuntimeError(f"grid_sample(): {mode} cannot sample a space of size {space}")
    batch, channels = input.shape[:2]
    pixels = jnp.moveaxis(input, 1, -1).reshape(batch * math.prod(space), channels)
    axes = [
        _taps(grid[..., -1 - axis], length, mode, padding_mode, aligns)
        for axis, length in enumerate(space)
    ]
    result = jnp.zeros((), input.dtype)
    for corner in itertools.product(*axes):
        row = lax.broadcasted_iota("int64", grid.shape[:-1], 0)
        inside = jnp.ones((), bool)
        for (place, _), length in zip(corner, space):
            row = row * length + place.clip(0, length - 1).astype("int64")
            inside &= (place >= 0) & (place < length)
        taken = jnp.where(inside[..., None], take_rows(pixels, 0, row), 0)
        result += taken * jnp.asarray(math.prod(weight for _, weight in corner))[..., None]
    return jnp.moveaxis(result, -1, 1)


def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> Tensor:
    """Sample images or volumes at the `(x, y[, z])` points of `grid`, which run from -1 to 1."""
    return _grid_sample(input, grid, mode, padding_mode, _aligns(align_corners))


def grid_sampler(
    input: Tensor, grid: Tensor, interpolation_mode: int, padding_mode: int, align_corners: bool
) -> Tensor:
    """Apply `nn.functional.grid_sample`, with the modes given by number."""
    modes = _MODES[interpolation_mode], _PADDING_MODES[padding_mode]
    return _grid_sample(input, grid, *modes, align_corners)


@op(dtypes=FLOATS)
def _affine_grid(theta: Array, size: Sequence[int], aligns: bool) -> Array:
    rank = len(size) - 2
    if rank not in (2, 3):
        raise NotImplementedError(f"affine_grid only supports 4D and 5D sizes, not {list(size)}")
    if theta.shape[1:] != (rank, rank + 1) or min(size) <= 0:
        raise ValueError(
            f"Expected a batch of affine matrices of shape Nx{rank}x{rank + 1} and a positive "
            f"size, but got {list(theta.shape)} and {list(size)}"
        )
    if theta.shape[0] != size[0]:
        raise RuntimeError(f"affine_grid: got {theta.shape[0]} matrices for a batch of {size[0]}")
    columns = theta.reshape(size[0], *[1] * rank, rank, rank + 1)
    grid = columns[..., rank]
    for axis, length in enumerate(size[2:]):
        reach = 1 if aligns and length > 1 else (length - 1) / length
        points = np.linspace(-reach, reach, length, dtype=theta.dtype)
        grid += columns[..., rank - 1 - axis] * points.reshape(length, *[1] * (rank - axis))
    return grid


def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    """Return the grid at which `grid_sample` applies affine maps, for an output of `size`."""
    if not theta.dtype.is_floating_point:
        raise ValueError(f"Expected theta to have floating point type, but got {theta.dtype}")
    if align_corners and 1 in size[2:]:
        warnings.warn(
            "With align_corners=True, a grid of one point along an axis puts it at the centre. "
            "See the documentation of affine_grid for details.",
            stacklevel=3,
        )
    return _affine_grid(theta, size, _aligns(align_corners))

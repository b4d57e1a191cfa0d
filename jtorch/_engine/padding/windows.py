"""Reading, writing and spreading a strided window on a padded array."""

import math
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from jtorch._engine.padding import extents
from jtorch._engine.padding.extents import Extent, Position, Varying, capacities, reshaped, size
from jtorch._engine.value import JaxArray
from jtorch._engine.window import WindowKernel


def _parts(kernel: WindowKernel, sizes: Sequence[Any]) -> tuple[Any, Any, Any, Any]:
    """Return the base's shape, the window's, its grid or its steps, and its offset."""
    *listed, offset = sizes
    first, both = len(kernel.sized[0].shape), sum(len(spec.shape) for spec in kernel.sized)
    base, view = (listed[:first], listed[first:both])[:: 1 if kernel.action == "read" else -1]
    return base, view, listed[both:], offset


def _starts(offset: Position, grid: Sequence[Extent]) -> list[Position]:
    starts = []
    for room in grid[::-1]:
        is_within = isinstance(offset, int) and isinstance(room, Varying) and offset < 2
        offset, start = (0, offset) if is_within else divmod(offset, size(room))
        starts.append(start)
    return starts[::-1]


def is_block(kernel: WindowKernel, sizes: Sequence[int]) -> bool:
    """Return whether a window of these sizes is a block of its grid."""
    _, shape, grid, offset = _parts(kernel, sizes)
    if kernel.window.grid is None:
        return False
    block = [*(shape[dim] for dim in kernel.window.moving), 1]
    return all(start + n <= room for start, n, room in zip(_starts(offset, grid), block, grid))


class PaddedWindow:
    """A window whose sizes may vary. If it is not a block of its grid, it is gathered."""

    def __init__(self, kernel: WindowKernel, sizes: Sequence[Extent], is_block: bool) -> None:
        self.base, self.shape, listed, offset = _parts(kernel, sizes)
        self.moving, self.repeated = kernel.window.moving, kernel.window.repeated
        self.extents = [self.shape[dim] for dim in self.moving]
        self.is_block, self.block = is_block, [*self.extents, 1]
        if is_block:
            self.grid: list[Extent] = listed
            places = zip(_starts(size(offset), listed), self.block, listed)
            self.starts = [0 if extent == room else start for start, extent, room in places]
            return
        count, held = math.prod(map(size, self.base)), math.prod(capacities(self.base))
        self.grid = [count if isinstance(count, int) else Varying("elements", held, count)]
        steps = [*map(size, listed)]
        if kernel.window.grid is not None:
            steps = [math.prod(steps[dim + 1 :]) for dim in range(len(self.extents))]
        positions = extents.flat_positions(self.extents, steps) + size(offset)
        self.positions = extents.masked(positions, self.extents, range(len(steps)), held)

    def read(self, base: JaxArray) -> JaxArray:
        whole = reshaped(base, self.base, self.grid)
        if self.is_block:
            block = extents.block_of(whole, self.starts, self.block)[..., 0]
        else:
            block = whole.at[self.positions].get(mode="clip")
        block = block.transpose(np.argsort(self.moving).tolist())
        return lax.broadcast_in_dim(block, capacities(self.shape), sorted(self.moving))

    def write(self, base: JaxArray, source: JaxArray) -> JaxArray:
        kept = tuple(0 if dim in self.repeated else slice(None) for dim in range(source.ndim))
        return self._placed(reshaped(base, self.base, self.grid), source[kept], "set")

    def spread(self, source: JaxArray) -> JaxArray:
        if self.repeated:
            summed = extents.masked(source, self.shape, self.repeated).sum(self.repeated)
            source = summed.astype(source.dtype)
        return self._placed(jnp.zeros(capacities(self.grid), source.dtype), source, "add")

    def _placed(self, whole: JaxArray, source: JaxArray, scatter: str) -> JaxArray:
        dims = sorted(self.moving)
        block = source.reshape(capacities(self.shape[dim] for dim in dims))
        block = block.transpose([dims.index(dim) for dim in self.moving])
        if not self.is_block:
            whole = getattr(whole.at[self.positions], scatter)(block, mode="drop")
        elif self.block == self.grid:
            whole = block[..., None]
        else:
            whole = extents.with_block(whole, block[..., None], self.starts, self.block, False)
        return reshaped(whole, self.grid, self.base)

"""A strided window on a row-major array, as JAX operations and as a kernel.

It is a slice of a grid where the offset is constant and the strides nest, and a gather otherwise.
"""

import functools
import math
from collections.abc import Hashable
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jtorch._core import geometry
from jtorch._core.size import Shape
from jtorch._engine.costs import Work
from jtorch._engine.kernel import Kernel
from jtorch._engine.symbolic_trace import Function
from jtorch._engine.value import OFFSET, JaxArray, Spec

_NAMES = {"read": "view", "write": "write", "spread": "view_backward"}


class Window:
    """A window's place in a flat array of `numel` elements, as JAX operations."""

    def __init__(self, numel: int, shape: Shape, strides: Shape | None) -> None:
        self.numel, self.shape = numel, shape
        self.strides = strides or geometry.contiguous_strides(shape)
        # The dimensions along which the window moves through memory, outermost first.
        order = geometry.memory_order(self.strides)
        self.moving = [dim for dim in order if shape[dim] > 1 and self.strides[dim]]
        self.repeated = tuple(
            d for d, size in enumerate(shape) if size > 1 and d not in self.moving
        )
        self.extents = [shape[dim] for dim in self.moving]
        self.steps = [self.strides[dim] for dim in self.moving]
        # If the steps nest, the window is a block of an array of this shape.
        outer, inner = [numel, *self.steps], [*self.steps, 1]
        nests = not any(a % b for a, b in zip(outer, inner))
        self.grid = [a // b for a, b in zip(outer, inner)] if nests else None
        self.overlaps = geometry.may_overlap(tuple(self.extents), tuple(self.steps))

    def place(self, offset: Any) -> tuple[list[int], list[Any], list[int]] | None:
        """Return a grid for the flat array, and the start and shape of the window's block in it."""
        if geometry.is_contiguous(tuple(self.extents), tuple(self.steps)):
            return [self.numel], [offset], [math.prod(self.extents)]
        if not isinstance(offset, int) or self.grid is None:
            return None
        grid, block = self.grid, [*self.extents, 1]
        starts = [offset % a // b for a, b in zip([self.numel, *self.steps], [*self.steps, 1])]
        fits = all(start + size <= room for start, size, room in zip(starts, block, grid))
        return (grid, starts, block) if fits else None

    def positions(self, offset: Any) -> jax.Array:
        """Return each element's position in the flat array, in memory order."""
        index = jnp.int32 if self.numel < 2**31 else jnp.int64
        iotas = [lax.broadcasted_iota(index, self.extents, dim) for dim in range(len(self.steps))]
        return sum((i * step for i, step in zip(iotas, self.steps)), jnp.asarray(offset, index))

    def read(self, base: jax.Array, offset: Any) -> jax.Array:
        if 0 in self.shape:  # It may start past the end.
            return jnp.zeros(self.shape, base.dtype)
        if (place := self.place(offset)) is None:
            block = base.reshape(-1).at[self.positions(offset)].get(mode="promise_in_bounds")
        elif isinstance(offset, int):
            grid, starts, sizes = place
            block = lax.slice(base.reshape(grid), starts, [a + b for a, b in zip(starts, sizes)])
        else:
            block = lax.dynamic_slice(base.reshape(-1), place[1], place[2])
        block = block.reshape(self.extents).transpose(np.argsort(self.moving).tolist())
        return lax.broadcast_in_dim(block, self.shape, sorted(self.moving))

    def write(self, base: jax.Array, source: jax.Array, offset: Any) -> jax.Array:
        kept = tuple(0 if dim in self.repeated else slice(None) for dim in range(source.ndim))
        block = self._in_memory_order(source[kept] if self.repeated else source)
        if (place := self.place(offset)) is None:
            target = base.reshape(-1).at[self.positions(offset)]
            written = target.set(block, mode="promise_in_bounds", unique_indices=not self.overlaps)
        else:
            grid, starts, sizes = place
            written = lax.dynamic_update_slice(base.reshape(grid), block.reshape(sizes), starts)
        return written.reshape(base.shape)

    def spread(self, source: jax.Array, offset: Any) -> jax.Array:
        if 0 in self.shape:
            return jnp.zeros(self.numel, source.dtype)
        if self.repeated:
            source = source.sum(self.repeated).astype(source.dtype)
        block, zero = self._in_memory_order(source), jnp.zeros((), source.dtype)
        if (place := self.place(offset)) is None:
            target = jnp.full(self.numel, zero).at[self.positions(offset)]
            return target.add(block, mode="promise_in_bounds", unique_indices=not self.overlaps)
        grid, starts, sizes = place
        if not isinstance(offset, int):
            return lax.dynamic_update_slice(jnp.full(grid, zero), block.reshape(sizes), starts)
        padding = [(at, room - at - size, 0) for room, at, size in zip(grid, starts, sizes)]
        return lax.pad(block.reshape(sizes), zero, padding)

    def _in_memory_order(self, source: jax.Array) -> jax.Array:
        dims = sorted(self.moving)
        source = source.reshape([self.shape[dim] for dim in dims])
        return source.transpose([dims.index(dim) for dim in self.moving])


class WindowKernel(Kernel):
    """Reads a window, writes it, or spreads it over zeros. It takes the window's offset last."""

    moves_data = True

    def __init__(
        self,
        action: Literal["read", "write", "spread"],
        base: Spec,
        view: Spec,
        strides: Shape | None,
        host: Function,
        work: Work,
    ) -> None:
        def function(*arrays: JaxArray) -> list[JaxArray]:
            window = Window(base.numel, view.shape, strides)
            return [getattr(window, action)(*arrays).reshape(result.shape)]

        self.action, self.base, self.view, self.strides = action, base, view, strides
        self.recipe, self.is_polymorphic = (action, strides), bool(base.numel and view.numel)
        _, result = self.sized = (base, view) if action == "read" else (view, base)
        self.sized_inputs = [1, 0] if action == "write" else [0]
        inputs = [*(self.sized[at] for at in self.sized_inputs), OFFSET]
        super().__init__(
            _NAMES[action], function, host, inputs, [result], base.device, work, action == "write"
        )

    @functools.cached_property
    def window(self) -> Window:
        """The window's place in its base."""
        return Window(self.base.numel, self.view.shape, self.strides)

    def _family(self) -> Hashable:
        window = self.window
        layout = tuple(window.moving), window.repeated, window.grid is None
        return self.action, self.base.family, self.view.family, layout

    def _further_dims(self) -> list[int]:
        return self.window.grid or self.window.steps

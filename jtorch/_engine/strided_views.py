"""Kernels that read, write and transpose a strided window on a row-major array.

Each takes the window's offset last. On the host a window is a NumPy view. In a program it is a
slice of a grid where the offset is constant and the strides nest, and a gather otherwise.
"""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jtorch._core import geometry
from jtorch._core.dtypes import dtype, int64, uint8
from jtorch._core.size import Shape
from jtorch._engine.engine import engine
from jtorch._engine.kernel import Definition, Kernel
from jtorch._engine.policy import Work
from jtorch._engine.tables import InternTable
from jtorch._engine.value import OFFSET, Spec, Value, spec_of

_kernels: InternTable[Kernel] = InternTable(4096)


def host_window(base: Any, spec: Spec, strides: Shape | None, offset: int) -> Any:
    """Return a window on a NumPy array, as a view if that is contiguous."""
    element = spec.dtype.numpy
    if strides is None and spec.numel == base.size and base.dtype == element:
        return base.reshape(spec.shape)
    if not spec.numel:
        return np.empty(spec.shape, element)
    if not (base.flags.c_contiguous and base.ndim):
        base = np.ascontiguousarray(base)
    size = element.itemsize
    return np.ndarray(
        spec.shape, element, base, offset * size, strides and _in_bytes(strides, size)
    )


@functools.lru_cache(1024)
def _in_bytes(strides: Shape, size: int) -> Shape:
    return tuple([stride * size for stride in strides])


class _Window:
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
        self.overlaps = geometry.may_overlap(tuple(self.extents), tuple(self.steps))

    def place(self, offset: Any) -> tuple[list[int], list[Any], list[int]] | None:
        """Return a grid for the flat array, and the start and shape of the window's block in it."""
        if geometry.is_contiguous(tuple(self.extents), tuple(self.steps)):
            return [self.numel], [offset], [math.prod(self.extents)]
        outer, inner = [self.numel, *self.steps], [*self.steps, 1]
        if not isinstance(offset, int) or any(a % b for a, b in zip(outer, inner)):
            return None
        grid, block = [a // b for a, b in zip(outer, inner)], [*self.extents, 1]
        starts = [offset % a // b for a, b in zip(outer, inner)]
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


def _cached(make: Callable[..., Kernel]) -> Callable[..., Kernel]:
    @functools.wraps(make)
    def lookup(*arguments: Any) -> Kernel:
        if (kernel := _kernels.get((make, arguments))) is None:
            kernel = make(*arguments)
            kernel.moves_data, kernel.recipe = True, (make.__name__, arguments)
            kernel = _kernels.add((make, arguments), kernel)
        return kernel

    return lookup


@_cached
def read_kernel(base: Spec, window: Spec, strides: Shape | None, copy: bool) -> Kernel:
    """Return the kernel that reads a window. With `copy`, the result keeps no hold on the base."""

    def function(array: jax.Array, offset: Any) -> list[jax.Array]:
        return [_Window(base.numel, window.shape, strides).read(array, offset)]

    def host(array: Any, offset: int) -> list[Any]:
        view = host_window(array, window, strides, offset)
        return [view.copy() if copy else view]

    work = Work(1, window.numel * copy, 0)
    return Kernel("view", function, host, (base, OFFSET), (window,), base.device, work)


@_cached
def write_kernel(base: Spec, window: Spec, strides: Shape | None) -> Kernel:
    """Return the kernel that gives `base` with a window replaced."""

    def function(array: jax.Array, source: jax.Array, offset: Any) -> list[jax.Array]:
        return [_Window(base.numel, window.shape, strides).write(array, source, offset)]

    def host(array: Any, source: Any, offset: int) -> Any:
        target = host_window(array[...].reshape(-1), window, strides, offset)
        return functools.partial(operator.setitem, target, ..., source)

    work = Work(1, window.numel, 0)
    return Kernel("write", function, host, (base, window, OFFSET), (base,), base.device, work, True)


@_cached
def spread_kernel(base: Spec, window: Spec, strides: Shape | None) -> Kernel:
    """Return the transpose of reading: it adds a window's elements into zeros shaped as `base`."""
    place = _Window(base.numel, window.shape, strides)
    kept = [size for dim, size in enumerate(window.shape) if dim in place.moving]
    order = [sorted(place.moving).index(dim) for dim in place.moving]
    block = Spec(tuple(place.extents), base.dtype, base.device)
    wide = np.float32 if base.dtype.is_floating_point and base.dtype.itemsize < 4 else None

    def function(source: jax.Array, offset: Any) -> list[jax.Array]:
        return [place.spread(source, offset).reshape(base.shape)]

    def host(source: Any, offset: int) -> list[Any]:
        if place.repeated:
            source = source.sum(place.repeated, wide).astype(source.dtype, copy=False)
        source = source.reshape(kept).transpose(order)
        if block.numel == base.numel and not place.overlaps:
            return [source.reshape(base.shape)]
        result = np.zeros(base.numel, source.dtype)
        if place.overlaps:
            positions = host_window(np.arange(base.numel), indices, tuple(place.steps), offset)
            np.add.at(result, positions, source)
        else:
            host_window(result, block, tuple(place.steps), offset)[...] = source
        return [result.reshape(base.shape)]

    indices = Spec(block.shape, int64, base.device)
    work = Work(3, base.numel, 0)
    return Kernel("view_backward", function, host, (window, OFFSET), (base,), base.device, work)


def write(base: Value, source: Value, strides: Shape | None, offset: int) -> Value:
    """Return `base` with a window replaced by `source`."""
    dtype = source.spec.dtype
    if base.spec.dtype is not dtype:
        if base.spec.nbytes % dtype.itemsize or dtype.kind == "b":
            # The base does not survive a change to this dtype, so the bytes are edited instead.
            data = np.array(engine.to_host(base), order="C").reshape(-1).view(np.uint8)
            host_window(data, source.spec, strides, offset)[...] = engine.to_host(source)
            return Value(spec_of(data.shape, uint8, base.spec.device), data)
        base = reinterpret(base, dtype)
    return engine.record(
        write_kernel(base.spec, source.spec, strides), [base, source, Value(OFFSET, offset)]
    )[0]


def reinterpret(value: Value, target: dtype) -> Value:
    """Return a value's bytes as a flat array of another dtype, dropping any that are left over."""
    return engine.record(_reinterpret_kernel(value.spec, target), [value])[0]


@functools.lru_cache(1024)
def _reinterpret_kernel(spec: Spec, target: dtype) -> Kernel:
    def bitcast(array: jax.Array) -> list[jax.Array]:
        if spec.dtype.is_complex:
            array = jnp.stack([array.real, array.imag], -1)
        flat, part = array.reshape(-1), target.to_real().numpy
        flat = flat[: spec.nbytes // target.itemsize * target.itemsize // flat.itemsize]
        flat = flat if flat.dtype == part else flat.view(part)
        return [lax.complex(flat[0::2], flat[1::2]) if target.is_complex else flat]

    made = Definition("reinterpret", bitcast, spec.device, symbolic=False).kernel([spec])
    made.moves_data, made.definition.recipe = True, ("reinterpret", target)
    made.host = lambda array: [host_window(array, made.outputs[0], None, 0)]
    return made

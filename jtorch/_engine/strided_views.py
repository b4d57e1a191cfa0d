"""Kernels that read, write and transpose a strided window on a row-major array.

On the host a window is a NumPy view.
"""

import functools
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
from jtorch._engine import policy
from jtorch._engine.costs import Work
from jtorch._engine.engine import engine
from jtorch._engine.kernel import Definition, Kernel
from jtorch._engine.tables import InternTable
from jtorch._engine.value import OFFSET, Spec, Value, spec_of
from jtorch._engine.window import Window, WindowKernel

_kernels: InternTable[Kernel] = InternTable(4096)


def host_window(base: Any, spec: Spec, strides: Shape | None, offset: int) -> Any:
    """Return a window on a NumPy array: a view if that is contiguous or the window is a block."""
    element = spec.dtype.numpy
    if strides is None and spec.numel == base.size and base.dtype == element:
        return base.reshape(spec.shape)
    if not spec.numel:
        return np.empty(spec.shape, element)
    if not (base.flags.c_contiguous and base.ndim):
        if base.dtype == element and (box := _box(base.shape, spec.shape, strides, offset)):
            return base[box].reshape(spec.shape)
        base = np.ascontiguousarray(base)
    size = element.itemsize
    return np.ndarray(
        spec.shape, element, base, offset * size, strides and _in_bytes(strides, size)
    )


def _box(whole: Shape, shape: Shape, strides: Shape | None, offset: int) -> tuple[slice, ...]:
    """Return the slices that cut a window out of its base, or none if it is not such a block."""
    steps = strides or geometry.contiguous_strides(shape)
    moves = [(step, size) for step, size in zip(steps, shape) if size > 1]
    box = []
    for step, room in zip(geometry.contiguous_strides(whole), whole):
        start, offset = divmod(offset, step)
        size = moves.pop(0)[1] if moves and moves[0][0] == step and room > 1 else 1
        if start + size > room:
            return ()
        box.append(slice(start, start + size))
    return () if moves else tuple(box)


@functools.lru_cache(1024)
def _in_bytes(strides: Shape, size: int) -> Shape:
    return tuple([stride * size for stride in strides])


def _cached(make: Callable[..., Kernel]) -> Callable[..., Kernel]:
    @functools.wraps(make)
    def lookup(*arguments: Any) -> Kernel:
        if (kernel := _kernels.get((make, arguments))) is None:
            kernel = _kernels.add((make, arguments), make(*arguments))
        return kernel

    return lookup


@_cached
def read_kernel(base: Spec, window: Spec, strides: Shape | None, copy: bool) -> Kernel:
    """Return the kernel that reads a window. With `copy`, the result keeps no hold on the base."""

    def host(array: Any, offset: int) -> list[Any]:
        view = host_window(array, window, strides, offset)
        return [view.copy() if copy else view]

    return WindowKernel("read", base, window, strides, host, Work(1, window.numel * copy))


@_cached
def write_kernel(base: Spec, window: Spec, strides: Shape | None) -> Kernel:
    """Return the kernel that gives `base` with a window replaced."""

    def host(array: Any, source: Any, offset: int) -> Any:
        target = host_window(array[...].reshape(-1), window, strides, offset)
        return functools.partial(operator.setitem, target, ..., source)

    return WindowKernel("write", base, window, strides, host, Work(1, window.numel))


@_cached
def spread_kernel(base: Spec, window: Spec, strides: Shape | None) -> Kernel:
    """Return the transpose of reading: it adds a window's elements into zeros shaped as `base`."""
    place = Window(base.numel, window.shape, strides)
    kept = [size for dim, size in enumerate(window.shape) if dim in place.moving]
    order = [sorted(place.moving).index(dim) for dim in place.moving]
    block = Spec(tuple(place.extents), base.dtype, base.device)
    wide = np.float32 if base.dtype.is_floating_point and base.dtype.itemsize < 4 else None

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
    return WindowKernel("spread", base, window, strides, host, Work(3, base.numel))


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
    if policy.copies_at_call(engine.mode, base, source):
        data = np.array(base.computed_host(), order="C")
        host_window(data, source.spec, strides, offset)[...] = source.computed_host()
        return Value(base.spec, data)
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

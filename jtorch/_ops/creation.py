"""Factories: tensors from data, from a shape, or like another tensor."""

import math
from typing import Any, NamedTuple

import numpy as np

from jtorch._core import dtypes, geometry, layouts
from jtorch._core.devices import CPU, device
from jtorch._core.dtypes import dtype
from jtorch._core.promotion import number_dtype
from jtorch._core.size import Shape, as_shape
from jtorch._core.state import get_default_dtype, local
from jtorch._engine import backend
from jtorch._engine.values import Spec, spec_of
from jtorch._tensor import Tensor, UntypedStorage, from_host, views
from jtorch._tensor.conversion import clone, dimension_order
from jtorch._tensor.writes import checked_number

__all__ = [
    "arange", "as_tensor", "clone", "empty", "empty_like", "from_numpy", "full", "full_like",
    "ones", "ones_like", "tensor", "zeros", "zeros_like",
]  # fmt: skip


class Target(NamedTuple):
    """What a factory's keyword arguments ask for."""

    dtype: dtype
    device: device
    requires_grad: bool
    out: Tensor | None

    def spec(self, shape: Shape) -> Spec:
        """Return the spec of the result."""
        if min(shape, default=0) < 0:
            raise RuntimeError(f"Trying to create tensor with negative dimension: {list(shape)}")
        return spec_of(shape, self.dtype, self.device)

    def finish(self, made: Tensor) -> Tensor:
        """Return a new tensor as it was asked for."""
        if self.out is not None:
            made = Tensor._deliver(made, self.out)
        return made.requires_grad_() if self.requires_grad else made


def target(
    default: dtype,
    /,
    *,
    dtype: Any = None,
    device: Any = None,
    layout: Any = None,
    requires_grad: bool = False,
    out: Tensor | None = None,
) -> Target:
    """Resolve the keyword arguments that all factories share."""
    if layout not in (None, layouts.strided):
        raise NotImplementedError(f"this factory does not support layout={layout}")
    if out is not None:
        default, device = out.dtype, device or out.device
    dtype = default if dtype is None else dtypes.as_dtype(dtype)
    return Target(dtype, backend.resolve(device), requires_grad, out)


def tensor(data: Any, **options: Any) -> Tensor:
    """Return a tensor with a copy of `data`: a number, nested sequences, an array or a tensor."""
    if isinstance(data, Tensor):
        wanted = target(data.dtype, **{"device": data.device, **options})
        return wanted.finish(data.detach().to(wanted.device, wanted.dtype, copy=True))
    array = np.array(data, order="C")
    natural = dtypes.from_numpy_dtype(array.dtype)
    if natural.is_inexact and not isinstance(data, np.ndarray | np.generic):
        natural = number_dtype(complex if natural.is_complex else float)
    wanted = target(natural, **options)
    return wanted.finish(from_host(array.astype(wanted.dtype.numpy, copy=False), wanted.device))


def as_tensor(data: Any, dtype: Any = None, device: Any = None) -> Tensor:
    """Return `data` as a tensor, sharing its memory and history where possible."""
    if isinstance(data, np.ndarray):
        data = from_numpy(data)
    if isinstance(data, Tensor):
        return data.to(device=local.default_device if device is None else device, dtype=dtype)
    return tensor(data, dtype=dtype, device=device)


def from_numpy(array: np.ndarray, /) -> Tensor:
    """Return a tensor on the same memory as a NumPy array."""
    if not isinstance(array, np.ndarray):
        raise TypeError(f"expected np.ndarray (got {type(array).__name__})")
    element, size = dtypes.from_numpy_dtype(array.dtype), array.itemsize
    storage = object.__new__(UntypedStorage)
    if array.flags.c_contiguous:
        storage._share_with(np.asarray(array).view())
        return Tensor._from_storage(storage, element, array.shape)
    steps = [step if n > 1 else 0 for n, step in zip(array.shape, array.strides)]
    if any(step < 0 or step % size for step in steps):
        raise ValueError(
            f"The strides {array.strides} of the given NumPy array are negative, or not multiples "
            "of its element size, which tensors do not support. Pass array.copy()."
        )
    strides = tuple(step // size for step in steps)
    length = geometry.span(array.shape, strides)
    storage._share_with(np.lib.stride_tricks.as_strided(array, (length,), (size,)))
    return Tensor._from_storage(storage, element, array.shape, strides)


def full(size: Any, fill_value: Any, **options: Any) -> Tensor:
    """Return a tensor that holds one number throughout."""
    number = fill_value.item() if isinstance(fill_value, Tensor | np.generic) else fill_value
    wanted = target(number_dtype(type(number)), **options)
    spec = wanted.spec(as_shape(size))
    return wanted.finish(views.filled(spec, checked_number(number, wanted.dtype)))


def zeros(*sizes: Any, size: Any = None, **options: Any) -> Tensor:
    """Return a tensor of zeros."""
    return full(sizes if size is None else size, 0.0, **options)


def ones(*sizes: Any, size: Any = None, **options: Any) -> Tensor:
    """Return a tensor of ones."""
    return full(sizes if size is None else size, 1.0, **options)


def empty(*sizes: Any, size: Any = None, **options: Any) -> Tensor:
    """Return a tensor whose contents are unspecified."""
    wanted = target(get_default_dtype(), **options)
    spec = wanted.spec(as_shape(sizes if size is None else size))
    if spec.device is not CPU:
        return wanted.finish(views.filled(spec, 0))
    # The system does not back these pages until they are written.
    return wanted.finish(from_host(np.zeros(spec.shape, spec.dtype.numpy)))


def full_like(
    input: Tensor, fill_value: Any, *, memory_format: Any = layouts.preserve_format, **options: Any
) -> Tensor:
    """Return a tensor like `input` that holds one number throughout."""
    wanted = target(input.dtype, **{**options, "device": options.get("device") or input.device})
    made = full(input._spec.shape, fill_value, dtype=wanted.dtype, device=wanted.device)
    order = dimension_order(input, memory_format)
    return wanted.finish(made if order is None else views.copy_of(made, order))


def zeros_like(input: Tensor, **options: Any) -> Tensor:
    """Return a tensor of zeros like `input`."""
    return full_like(input, 0, **options)


def ones_like(input: Tensor, **options: Any) -> Tensor:
    """Return a tensor of ones like `input`."""
    return full_like(input, 1, **options)


def empty_like(input: Tensor, **options: Any) -> Tensor:
    """Return a tensor like `input` whose contents are unspecified."""
    return full_like(input, 0, **options)


def arange(start: Any = 0, end: Any = None, step: Any = 1, **options: Any) -> Tensor:
    """Return the numbers from `start` up to, but not including, `end`, `step` apart."""
    bounds = (0, start, step) if end is None else (start, end, step)
    start, end, step = bounds = tuple(b.item() if hasattr(b, "item") else b for b in bounds)
    whole = all(isinstance(bound, int) for bound in bounds)
    wanted = target(dtypes.int64 if whole else get_default_dtype(), **options)
    if step == 0 or (end - start) * step < 0:
        raise RuntimeError(
            f"upper bound {end} and lower bound {start} inconsistent with step {step}"
        )
    count = len(range(*bounds)) if whole else math.ceil((end - start) / step)
    values = (np.arange(count) * step + start).astype(wanted.dtype.numpy, copy=False)
    return wanted.finish(from_host(values, wanted.device))

"""The keyword arguments that all factories share, and the default device."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from jtorch._core import devices, dtypes, geometry, layouts
from jtorch._core.devices import DeviceLike
from jtorch._core.dtypes import DTypeLike
from jtorch._core.options import Chosen, TensorOptions
from jtorch._core.settings import local
from jtorch._core.size import Shape
from jtorch._tensor import (
    Spec,
    Tensor,
    copy_of,
    deliver,
    dimension_order,
    from_host,
    is_dense,
    resolve_device,
    signed_like,
    spec_of,
)

__all__ = ["get_default_device", "set_default_device"]

_Factory = TypeVar("_Factory", bound=Callable[..., Any])


class Target(NamedTuple):
    """What a factory's keyword arguments ask for."""

    dtype: dtypes.dtype
    device: devices.device
    layout: layouts.layout | None
    requires_grad: bool | None
    pin_memory: bool | None
    memory_format: layouts.memory_format | None
    out: Tensor | None

    def spec(self, shape: Shape) -> Spec:
        """Return the spec of the result."""
        if shape and min(shape) < 0:
            raise RuntimeError(
                f"Trying to create tensor with negative dimension {min(shape)}: {list(shape)}"
            )
        return spec_of(shape, self.dtype, self.device)

    def finish(self, made: Tensor, like: Tensor | None = None) -> Tensor:
        """Return a new tensor as it was asked for. It keeps the memory format of `like`."""
        if like is not None or self.memory_format:
            model = made if like is None or not is_dense(like) else like
            if order := dimension_order(model, self.memory_format or layouts.preserve_format):
                made = copy_of(made, order)
        if self.layout not in (None, layouts.strided):
            made = made.to_sparse(layout=self.layout)
            if like is not None and like.layout is self.layout and not like.is_sparse:
                made = made.sparse_mask(like) if made._nnz() else made  # It keeps the pattern.
        if self.pin_memory:
            made = made.pin_memory()
        if self.out is not None:
            made = deliver(made, self.out)
        return made.requires_grad_() if self.requires_grad else made

    def holding(self, values: np.ndarray, strides: Shape | None = None) -> Tensor:
        """Return the tensor that was asked for, with the layout of a new array of any dtype.

        The `strides` of what was copied tell the format of images that are contiguous in both.
        """
        if values.dtype != self.dtype.numpy:
            with np.errstate(all="ignore"):
                values = values.real if self.dtype.kind in "if" else values
                values = values.astype(self.dtype.numpy)
        order: Sequence[int]
        if geometry.looks_channels_last(values.shape, strides):
            order = geometry.channels_last_order(values.ndim)
        elif values.flags.c_contiguous:
            return self.finish(from_host(values, self.device))
        else:
            order = geometry.memory_order(values.strides)
        packed = from_host(np.ascontiguousarray(values.transpose(order)), self.device)
        return self.finish(packed.permute(np.argsort(order).tolist()).detach())

    def counting(self, values: np.ndarray) -> Tensor:
        """Like `holding`, for a run of numbers. An `out` of just that size keeps its shape."""
        if self.out is not None and self.out.numel() == len(values) > 0:
            values = values.reshape(self.out.shape)
        return self.holding(values)


def factory(function: _Factory) -> _Factory:
    """Show the keywords that a function hands to `target` in its signature."""
    return signed_like(function, inspect.signature(function), keywords_of=target)


def target(
    default: dtypes.dtype,
    default_device: devices.device | None = None,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    layout: layouts.layout | None = None,
    requires_grad: bool | None = None,
    pin_memory: bool | None = None,
    memory_format: layouts.memory_format | None = None,
    out: Tensor | None = None,
    options: TensorOptions | None = None,
) -> Target:
    """Resolve a factory's keyword arguments, which override `options`, given its own defaults."""
    if options is not None:
        chosen = Chosen(dtype, device, layout, requires_grad, pin_memory, memory_format)
        dtype, device, layout, requires_grad, pin_memory, memory_format = chosen.over(options)
    if layout is not None and not isinstance(layout, layouts.layout):
        raise TypeError(f"argument 'layout' must be torch.layout, not {layout!r}")
    if out is not None:
        if dtype not in (None, out.dtype):
            raise RuntimeError(f"dtype {dtype} does not match dtype of out parameter ({out.dtype})")
        default, default_device = out.dtype, out.device
    dtype = default if dtype is None else dtypes.as_dtype(dtype)
    device = default_device if device is None and default_device else resolve_device(device)
    fields = dtype, device, layout, requires_grad, pin_memory, memory_format, out
    return tuple.__new__(Target, fields)


def target_like(model: Tensor, options: dict[str, Any]) -> Target:
    """Resolve the keyword arguments of a factory whose defaults come from a tensor."""
    if not isinstance(model, Tensor):
        raise TypeError(f"argument 'input' must be Tensor, not {type(model).__name__}")
    wanted = target(model._spec.dtype, model._spec.device, **options)
    return wanted if is_dense(model) or wanted.layout else wanted._replace(layout=model.layout)


def get_default_device() -> devices.device:
    """Return where factories put tensors unless they are told otherwise."""
    return resolve_device(None)


def set_default_device(device: DeviceLike | None) -> None:
    """Set where this thread's factories put tensors. None restores the CPU."""
    local.default_device = None if device is None else devices.device(device)

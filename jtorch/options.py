"""Starting points for a chain of options: `options.dtype(float64).device("cuda")`."""

from typing import Any

from jtorch._core.options import TensorOptions

__all__ = ["device", "dtype", "layout", "memory_format", "pinned_memory", "requires_grad"]


def dtype(dtype: Any, /) -> TensorOptions:
    """Return options that set only the dtype."""
    return TensorOptions().dtype(dtype)


def device(device: Any, index: int | None = None, /) -> TensorOptions:
    """Return options that set only the device."""
    return TensorOptions().device(device, index)


def layout(layout: Any, /) -> TensorOptions:
    """Return options that set only the layout."""
    return TensorOptions().layout(layout)


def requires_grad(requires_grad: bool = True, /) -> TensorOptions:
    """Return options that set only whether gradients are recorded."""
    return TensorOptions().requires_grad(requires_grad)


def pinned_memory(pinned_memory: bool = True, /) -> TensorOptions:
    """Return options that set only whether memory is pinned."""
    return TensorOptions().pinned_memory(pinned_memory)


def memory_format(memory_format: Any, /) -> TensorOptions:
    """Return options that set only the memory format."""
    return TensorOptions().memory_format(memory_format)

"""The small methods that ask about, or swap, a tensor's class and memory."""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from jtorch._core import geometry, layouts
from jtorch._core.devices import CPU
from jtorch._core.options import TensorOptions
from jtorch._core.settings import local
from jtorch._core.size import as_shape
from jtorch._engine import transfers
from jtorch._engine.platform import jax_devices
from jtorch._tensor import views
from jtorch._tensor.autograd.node import AccumulateGrad
from jtorch._tensor.conversion import dimension_order
from jtorch._tensor.dispatch.declaration import attribute, composite, method
from jtorch._tensor.gradients import detach_
from jtorch._tensor.storage.typed import TypedStorage
from jtorch._tensor.storage.untyped import UntypedStorage
from jtorch._tensor.tensor import Tensor, from_host
from jtorch._tensor.writes import fill_, zero_

__all__ = [
    "detach_", "fill_", "is_nonzero", "is_same_size", "is_signed", "is_storage", "is_tensor",
    "resize_as_", "zero_",
]  # fmt: skip


def is_tensor(obj: Any, /) -> bool:
    """Return whether `obj` is a tensor."""
    return isinstance(obj, Tensor)


def is_storage(obj: Any, /) -> bool:
    """Return whether `obj` is a storage."""
    return isinstance(obj, UntypedStorage | TypedStorage)


@composite(method=True)
def is_nonzero(input: Tensor) -> bool:
    """Return whether a tensor's only element is not zero."""
    return bool(input)


@composite(method=True)
def is_signed(input: Tensor) -> bool:
    """Return whether the dtype holds negative numbers."""
    return input.dtype.is_signed


@composite(method=True)
def is_same_size(input: Tensor, other: Tensor) -> bool:
    """Return whether two tensors have one shape."""
    return input.shape == other.shape


@method
def options(self: Tensor) -> TensorOptions:
    """Return this tensor's dtype, device and layout, as factories take them."""
    return TensorOptions(self.dtype, self.device, self.layout)


@method
def to_string(self: Tensor) -> str:
    """Return the backend and the dtype in one word, such as `CUDALongType`."""
    return f"{options(self).backend()}{self.dtype.title}Type"


@method
def as_subclass(self: Tensor, cls: type) -> Any:
    """Return a view of the whole tensor that is an instance of `cls`."""
    if not (isinstance(cls, type) and issubclass(cls, Tensor)):
        raise TypeError(f"cls must be a subclass of Tensor, not {cls!r}")
    alias = views.view_of(self, geometry.identity)
    made = Tensor._make_subclass(cls, self)
    if alias._base is not None:
        made._edge, made._base, made._base_edge = alias._edge, alias._base, alias._base_edge
    return made


def swap_tensors(t1: Tensor, t2: Tensor) -> None:
    """Exchange the contents, history, attributes and class of two tensors."""
    for name in ("__class__", *(slot for slot in Tensor.__slots__ if slot != "__weakref__")):
        first, second = getattr(t1, name, None), getattr(t2, name, None)
        setattr(t1, name, second)
        setattr(t2, name, first)
    for tensor in (t1, t2):
        if tensor._edge is not None and isinstance(tensor._edge[0], AccumulateGrad):
            tensor._edge[0].leaf = weakref.ref(tensor)


@method
def dim_order(self: Tensor) -> tuple[int, ...]:
    """Return the dimensions from the outermost in memory to the innermost."""
    return tuple(geometry.memory_order(views.strides_of(self)))


@attribute
def output_nr(self: Tensor) -> int:
    """Which of its `grad_fn`'s results this tensor is."""
    edge = self._history()
    return edge[1] if edge else 0


@attribute
def _version(self: Tensor) -> int:
    """How many times this tensor, or another on its storage, has been written to."""
    return self._storage._version


@method
def _is_view(self: Tensor) -> bool:
    return self._base is not None


@method
def is_set_to(self: Tensor, tensor: Tensor) -> bool:
    """Return whether two tensors are the same window on the same storage."""
    return self._storage is tensor._storage and views.place_of(self) == views.place_of(tensor)


@method
def set_(
    self: Tensor, source: Any = None, storage_offset: int = 0, size: Any = None, stride: Any = None
) -> Tensor:
    """Become a window on the memory of a tensor or a storage, or become empty."""
    if local.grad_enabled and self.requires_grad:
        raise RuntimeError(
            "set_ is an in-place operation with no derivative, and this tensor requires grad. "
            "Call it under no_grad()."
        )
    if source is None:
        source = self.new_empty(0)
    if getattr(source, "dtype", self.dtype) is not self.dtype or source.device is not self.device:
        raise RuntimeError(
            f"Could not set a tensor of {self.dtype} on {self.device} to memory of "
            f"{getattr(source, 'dtype', 'bytes')} on {source.device}"
        )
    if isinstance(source, Tensor):
        storage, storage_offset = source._storage, storage_offset + source._offset
        if size is None:
            size, stride = source.shape, source._strides
    else:
        storage = source.untyped()
    shape = (storage.nbytes() // self.dtype.itemsize,) if size is None else as_shape(size)
    strides = as_shape(stride) if stride else geometry.contiguous_strides(shape)
    needed = (storage_offset + geometry.span(shape, strides)) * self.dtype.itemsize
    if 0 not in shape and needed > storage.nbytes():
        storage.resize_(needed)
    self._rebind(Tensor._from_storage(storage, self.dtype, shape, strides, storage_offset))
    self._base = None
    return self


@composite(method=True)
def resize_as_(input: Tensor, the_template: Tensor, *, memory_format: Any = None) -> Tensor:
    """Take the shape of another tensor, as `resize_` does."""
    input.resize_(the_template.shape)
    if order := dimension_order(the_template, memory_format or layouts.contiguous_format):
        packed = input.view([input.shape[dim] for dim in order])
        input._rebind(packed.permute(np.argsort(order).tolist()))
    return input


@method
def pin_memory(self: Tensor) -> Tensor:
    """Return this tensor if it is pinned, or else a copy that is."""
    if self.device is not CPU or self.is_sparse:
        raise RuntimeError(f"cannot pin '{self.type()}' only dense CPU tensors can be pinned")
    if self._storage._pinned:
        return self
    if not jax_devices.gpus():
        raise RuntimeError("Cannot access accelerator device when none is available: pin_memory")
    pinned = self.clone()
    storage = pinned._storage
    storage._value, storage._pinned = (
        transfers.pin(storage._value, jax_devices.resolve("cuda")),
        True,
    )
    return pinned


@method
def is_pinned(self: Tensor) -> bool:
    """Return whether this tensor's memory came from `pin_memory`."""
    return self._storage._pinned


@method
def share_memory_(self: Tensor) -> Tensor:
    """Move to memory that stays shared when `multiprocessing` sends it to another process."""
    self._storage.share_memory_()
    return self


@method
def is_shared(self: Tensor) -> bool:
    """Return whether `share_memory_` has nothing left to do."""
    return self._storage.is_shared()


@method
def record_stream(self: Tensor, stream: Any) -> None:
    """Keep this memory until a stream has finished with it, which JAX does in any case."""
    if not self.is_cuda:
        raise NotImplementedError(f"record_stream needs a tensor on a GPU, not on {self.device}")


@method
def map_(self: Tensor, other: Tensor, callable: Callable[[Any, Any], Any]) -> Tensor:
    """Replace each element by a Python function of it and the matching element of `other`."""
    return _apply(self, callable, other.expand(self.shape))


@method
def apply_(self: Tensor, callable: Callable[[Any], Any]) -> Tensor:
    """Replace each element by a Python function of it."""
    return _apply(self, callable)


def _apply(tensor: Tensor, function: Callable[..., Any], *others: Tensor) -> Tensor:
    if tensor.requires_grad:
        raise RuntimeError("Can't call apply_() or map_() on a tensor that requires grad")
    if tensor.device is not CPU:
        raise TypeError("apply_ and map_ are only implemented on CPU tensors")
    results = [*map(function, *(each._host().ravel().tolist() for each in (tensor, *others)))]
    return tensor._assign(from_host(np.array(results, tensor.dtype.numpy).reshape(tensor.shape)))


@method
def __reversed__(self: Tensor) -> Tensor:
    return self.flip(0) if self.ndim else self


@method
def __contains__(self: Tensor, element: Any) -> bool:
    if not isinstance(element, Tensor | int | float | complex | np.number):
        raise RuntimeError(
            f"Tensor.__contains__ only supports Tensor or scalar, but you passed in a "
            f"{type(element)}."
        )
    return bool((self == element).any())


@method
def __array_wrap__(self: Tensor, array: Any, context: Any = None, scalar: bool = False) -> Tensor:
    """Make the result of a NumPy function of tensors a tensor, with bytes for booleans."""
    return from_host(np.array(array, np.uint8 if array.dtype == bool else None, order="C"))

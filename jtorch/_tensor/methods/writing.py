"""The methods that write into a tensor, or change its size or its storage."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jtorch._core import geometry, layouts
from jtorch._core.devices import CPU
from jtorch._core.settings import local, uninitialized_value
from jtorch._core.size import as_shape, broadcast_shape
from jtorch._engine.value import spec_of
from jtorch._tensor import views
from jtorch._tensor.base import Tensor, TensorBase, from_host, from_storage, view_on
from jtorch._tensor.dispatch.hook import overridable_methods
from jtorch._tensor.methods.converting import dimension_order
from jtorch._tensor.storage.cell import Seen
from jtorch._tensor.writes import assign, checked_number, fitted


@overridable_methods
class WritingMethods(TensorBase):
    """In-place ops are not here: `writes.update` makes them from the ops themselves."""

    __slots__ = ()

    def _assign(self: Tensor, source: Tensor, is_result: bool = True, seen: Seen = None) -> Tensor:
        """Write a tensor of the same spec into this one, as `writes.assign` describes."""
        return assign(self, source, is_result, seen)

    def _update(self: Tensor, result: Tensor, seen: Seen = None) -> Tensor:
        """Finish an in-place op by writing its result into this tensor."""
        if result._spec is not self._spec or result._dispatches:
            _require_shape(self, result._spec.shape)
            result = fitted(result.to_dense(), self)
        return self if result is self else assign(self, result, True, seen)

    def copy_(self: Tensor, src: Tensor | complex, non_blocking: bool = False) -> Tensor:
        """Write `src`, broadcast and converted as needed, into this tensor.

        Args:
            src: A number, or a tensor of any dtype and device that broadcasts to this shape.
            non_blocking: Has no effect: any transfer may overlap other work.

        Example:
            >>> torch.zeros(2, 2).copy_(torch.tensor([1, 2]))
            tensor([[1., 2.],
                    [1., 2.]])
        """
        if not isinstance(src, Tensor):
            return self.fill_(src)
        spec = self._spec
        if src._dispatches:
            kind = "quantized" if src.is_quantized else "sparse"
            raise RuntimeError(f"copy_() between dense and {kind} Tensors is not implemented!")
        if src._spec is not spec:
            _require_shape(self, broadcast_shape(spec.shape, src._spec.shape))
            src = views.view_of(src.to(spec.device, spec.dtype), geometry.expand, spec.shape)
        return assign(self, src, is_result=False)

    def fill_(self: Tensor, value: Tensor | complex) -> Tensor:
        """Set every element to `value`, a number or a tensor with no dimensions.

        Example:
            >>> x = torch.zeros(2, 2)
            >>> x[0].fill_(7)
            tensor([7., 7.])
            >>> x
            tensor([[7., 7.],
                    [0., 0.]])
        """
        target = views.without_repeats(self)
        if not isinstance(value, Tensor):
            target._assign(views.filled(target._spec, checked_number(value, self._spec.dtype)))
        elif value.ndim:
            raise RuntimeError(
                f"fill_ only supports 0-dimension value tensor but got tensor with {value.ndim} "
                "dimensions."
            )
        else:
            target.copy_(value)
        return self

    def zero_(self: Tensor) -> Tensor:
        """Set every element to zero, and return this tensor.

        Example:
            >>> torch.ones(3).zero_()
            tensor([0., 0., 0.])
        """
        return self.fill_(0)

    def resize_(
        self: Tensor,
        *sizes: int | Sequence[int],
        size: Sequence[int] | None = None,
        memory_format: layouts.memory_format | None = None,
    ) -> Tensor:
        """Take a new dense shape, keeping the storage's contents and growing it if need be."""
        shape = as_shape(sizes if size is None else (size,))
        if self.requires_grad and shape != self._spec.shape:
            raise RuntimeError("cannot resize variables that require grad")
        if min(shape, default=0) < 0:
            raise RuntimeError(f"Trying to create tensor with negative dimension: {list(shape)}")
        geometry.check_addressable(shape, self.dtype.itemsize)
        if memory_format is layouts.preserve_format:
            raise RuntimeError("Unsupported memory format for resize_: torch.preserve_format")
        if shape == self._spec.shape and memory_format is None:
            return self
        spec, storage = spec_of(shape, self.dtype, self.device), self._storage
        resized = view_on(storage, spec, None, self._offset)
        order = memory_format and dimension_order(resized, memory_format)
        held = storage.nbytes() // spec.dtype.itemsize
        if spec.numel and self._offset + spec.numel > held:
            storage._require_resizable()
            grown = views.filled(
                spec_of((self._offset + spec.numel,), spec.dtype, spec.device),
                uninitialized_value(spec.dtype),
            )
            for version in storage._attempts():
                grown[:held] = from_storage(storage, spec.dtype, (held,))
                if storage._replace(grown._read(), version):
                    break
        self._rebind(_in_order(resized, order) if order else resized)
        return self

    def resize_as_(
        self: Tensor, the_template: Tensor, *, memory_format: layouts.memory_format | None = None
    ) -> Tensor:
        """Take the shape of another tensor, as `resize_` does."""
        if memory_format is not layouts.preserve_format:
            return self.resize_(the_template.shape, memory_format=memory_format)
        self.resize_(the_template.shape, memory_format=layouts.contiguous_format)
        if order := dimension_order(the_template, memory_format):
            self._rebind(_in_order(self, order))
        return self

    def set_(
        self: Tensor,
        source: Any = None,
        storage_offset: int = 0,
        size: Sequence[int] | None = None,
        stride: Sequence[int] | None = None,
    ) -> Tensor:
        """Become a view of the memory of a tensor or a storage, or become empty."""
        if local.grad_enabled and self.requires_grad:
            raise RuntimeError(
                "set_ is an in-place operation with no derivative, and this tensor requires grad. "
                "Call it under no_grad()."
            )
        if source is None:
            source = self.new_empty(0)
        if (
            getattr(source, "dtype", self.dtype) is not self.dtype
            or source.device is not self.device
        ):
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
            if shape == self._spec.shape:  # Only a new size makes the storage grow.
                raise RuntimeError(
                    f"set_: sizes {list(shape)} at offset {storage_offset} are out of bounds for "
                    f"storage of size {storage.nbytes()}"
                )
            storage.resize_(needed)
        self._rebind(from_storage(storage, self.dtype, shape, strides, storage_offset))
        self._base = None
        return self

    def apply_(self: Tensor, callable: Callable[[Any], Any]) -> Tensor:
        """Replace each element by a Python function of it."""
        return _apply(self, callable)

    def map_(self: Tensor, other: Tensor, callable: Callable[[Any, Any], Any]) -> Tensor:
        """Replace each element by a Python function of it and the matching element of `other`."""
        return _apply(self, callable, other.expand(self.shape))

    def map2_(self: Tensor, x: Tensor, y: Tensor, callable: Callable[..., Any]) -> Tensor:
        """Like `map_`, with two other tensors."""
        return _apply(self, callable, x.expand(self.shape), y.expand(self.shape))

    def module_load(self: Tensor, other: Tensor, assign: bool = False) -> Tensor:
        """Return what this tensor becomes when a state dict that holds `other` is loaded."""
        return (other if assign else self.copy_(other)).detach()


def _require_shape(target: Tensor, shape: Sequence[int]) -> None:
    if shape != target._spec.shape:
        raise RuntimeError(
            f"output with shape {list(target._spec.shape)} doesn't match the broadcast shape "
            f"{list(shape)}"
        )


def _in_order(tensor: Tensor, order: Sequence[int]) -> Tensor:
    """Return a contiguous tensor's memory in the same shape, but with dimensions in `order`."""
    packed = tensor.detach().view([tensor.shape[dim] for dim in order])
    return packed.permute(np.argsort(order).tolist())


def _apply(tensor: Tensor, function: Callable[..., Any], *others: Tensor) -> Tensor:
    if any(each.requires_grad for each in (tensor, *others)):
        raise RuntimeError("Can't call apply_() or map_() on a tensor that requires grad")
    if tensor.device is not CPU:
        raise TypeError("apply_ and map_ are only implemented on CPU tensors")
    results = [*map(function, *(each._host().ravel().tolist() for each in (tensor, *others)))]
    results = [checked_number(each, tensor.dtype) for each in results]
    return tensor._assign(from_host(np.array(results, tensor.dtype.numpy).reshape(tensor.shape)))

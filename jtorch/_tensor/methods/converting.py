"""Changing a tensor's dtype, device or memory format."""

from collections.abc import Sequence

from jax import Array

from jtorch._core import dtypes, geometry, layouts
from jtorch._core.devices import CPU, DeviceLike, device
from jtorch._core.dtypes import DTypeLike
from jtorch._core.layouts import memory_format
from jtorch._core.options import Chosen, TensorOptions
from jtorch._core.settings import local
from jtorch._engine import transfers
from jtorch._engine.platform import jax_devices
from jtorch._engine.value import spec_of
from jtorch._tensor import views
from jtorch._tensor.autograd.node import Edge, Grads, Mask, Node
from jtorch._tensor.base import Tensor, TensorBase, wrap
from jtorch._tensor.dispatch.declaration import op
from jtorch._tensor.dispatch.hook import overridable_methods
from jtorch._tensor.dispatch.layout_rules import common_order
from jtorch._tensor.dispatch.operands import Exact
from jtorch._tensor.dispatch.variant import convert

_DEVICE_NAMES, _DTYPE_NAMES = (str, device), (dtypes.dtype, type)
_CHANNELS_LAST = {layouts.channels_last: (0, 2, 3, 1), layouts.channels_last_3d: (0, 2, 3, 4, 1)}


@overridable_methods
class ConversionMethods(TensorBase):
    """Copies, and moves to another device, dtype or memory format."""

    __slots__ = ()

    def is_contiguous(
        self: Tensor, memory_format: layouts.memory_format = layouts.contiguous_format
    ) -> bool:
        """Return whether the elements lie in memory, with no gaps, in the given format."""
        return _is_contiguous(self, memory_format)

    def contiguous(
        self: Tensor, memory_format: layouts.memory_format = layouts.contiguous_format
    ) -> Tensor:
        """Return this tensor if it is contiguous in the given format, or else a copy that is.

        `view` needs this after `transpose` or `permute`, which reorder no memory.

        Args:
            memory_format: `contiguous_format` is row-major. `channels_last` puts dimension 1
                of a `(batch, channels, height, width)` tensor innermost.

        Example:
            >>> x = torch.arange(6).view(2, 3).t()
            >>> x.is_contiguous()
            False
            >>> x.contiguous().view(6)
            tensor([0, 3, 1, 4, 2, 5])
        """
        return (
            self
            if _is_contiguous(self, memory_format)
            else views.copy_of(self, dimension_order(self, memory_format))
        )

    def clone(
        self: Tensor, *, memory_format: layouts.memory_format | None = layouts.preserve_format
    ) -> Tensor:
        """Return a copy that shares no memory with this tensor.

        Gradients flow back through the copy. For one without history, use `detach().clone()`.

        Args:
            memory_format: The copy's order in memory, by default this tensor's.

        Example:
            >>> x = torch.zeros(2)
            >>> x.clone().add_(1), x
            (tensor([1., 1.]), tensor([0., 0.]))
        """
        return views.copy_of(self, dimension_order(self, memory_format or layouts.preserve_format))

    def to(
        self: Tensor,
        *targets: Tensor | DeviceLike | DTypeLike | TensorOptions | None,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
        non_blocking: bool = False,
        copy: bool = False,
        memory_format: layouts.memory_format | None = None,
        options: TensorOptions | None = None,
    ) -> Tensor:
        """Return this tensor with another device, dtype or memory format, copied only if need be.

        Gradients flow back through the conversion. Floats are truncated to become integers.

        Args:
            targets: A device, a dtype, both, TensorOptions, or a tensor to take both from.
            device: A `device`, a name such as `"cuda:0"`, or the index of a GPU.
            dtype: The type of the result's elements.
            non_blocking: Has no effect: any transfer may overlap other work.
            copy: Return a copy even if nothing has to change.
            memory_format: The result's order in memory, by default this tensor's.
            options: Gives whichever of the settings above are not passed.

        Example:
            >>> x = torch.tensor([1.7, -1.7])
            >>> x.to(torch.int32)
            tensor([ 1, -1], dtype=torch.int32)
            >>> x.to("cpu") is x
            True
        """
        flags = []
        for target in targets:
            if isinstance(target, _DEVICE_NAMES):
                device = target
            elif isinstance(target, _DTYPE_NAMES):
                dtype = target
            elif isinstance(target, Tensor):
                device, dtype = target.device, target.dtype
            elif isinstance(target, bool):
                flags.append(target)  # non_blocking, which every transfer may be, then copy
            elif isinstance(target, TensorOptions):
                options = target
            elif target is not None:
                device = target
        if options is not None:
            chosen = Chosen(dtype, device, memory_format=memory_format).over(options)
            return _to_options(self, chosen, copy or any(flags[1:]))
        result = self
        if dtype is not None and dtype is not self._spec.dtype:
            dtype = dtypes.as_dtype(dtype)
            result = self if dtype is self._spec.dtype else _to_copy(self, dtype)
        if device is not None and device is not self._spec.device:
            result = _move(result, jax_devices.resolve(device))
        may_alias = result is self and not (copy or any(flags[1:]))
        if may_alias and (memory_format is None or _suggests(self, memory_format)):
            return self
        order = dimension_order(self, memory_format or layouts.preserve_format)
        return result if result is not self and order is None else views.copy_of(result, order)

    def cpu(self: Tensor, memory_format: layouts.memory_format = layouts.preserve_format) -> Tensor:
        """Return this tensor if it is on the CPU, or else a copy that is.

        Args:
            memory_format: The result's order in memory, by default this tensor's.

        Example:
            >>> torch.ones(2, requires_grad=True).detach().cpu().numpy()
            array([1., 1.], dtype=float32)
        """
        return self.to(CPU, memory_format=memory_format)

    def cuda(
        self: Tensor,
        device: DeviceLike | None = None,
        non_blocking: bool = False,
        memory_format: layouts.memory_format = layouts.preserve_format,
    ) -> Tensor:
        """Return this tensor on a GPU, by default the current one."""
        where = jax_devices.resolve("cuda" if device is None else device)
        if where.type != "cuda":
            raise RuntimeError(f"Invalid device {where}, must be cuda device")
        return self.to(where, memory_format=memory_format)

    def type_as(self: Tensor, other: Tensor) -> Tensor:
        """Return this tensor with the dtype and device of another."""
        return self.to(other)


@overridable_methods
class CastMethods(TensorBase):
    """Shorthands for `to(dtype)`."""

    __slots__ = ()

    def bool(self: Tensor, memory_format: layouts.memory_format | None = None) -> Tensor:
        """Return this tensor as bool."""
        return _cast(self, dtypes.bool_, memory_format)

    def byte(self: Tensor, memory_format: layouts.memory_format | None = None) -> Tensor:
        """Return this tensor as uint8."""
        return _cast(self, dtypes.uint8, memory_format)

    def char(self: Tensor, memory_format: layouts.memory_format | None = None) -> Tensor:
        """Return this tensor as int8."""
        return _cast(self, dtypes.int8, memory_format)

    def short(self: Tensor, memory_format: layouts.memory_format | None = None) -> Tensor:
        """Return this tensor as int16."""
        return _cast(self, dtypes.int16, memory_format)

    def int(self: Tensor, memory_format: layouts.memory_format | None = None) -> Tensor:
        """Return this tensor as int32."""
        return _cast(self, dtypes.int32, memory_format)

    def long(self: Tensor, memory_format: layouts.memory_format | None = None) -> Tensor:
        """Return this tensor as int64, the dtype of indices and class labels.

        Floats are truncated towards zero. A tensor that is int64 already is not copied.

        Example:
            >>> torch.tensor([2.9, -2.9]).long()
            tensor([ 2, -2])
        """
        return _cast(self, dtypes.int64, memory_format)

    def half(self: Tensor, memory_format: layouts.memory_format | None = None) -> Tensor:
        """Return this tensor as float16."""
        return _cast(self, dtypes.float16, memory_format)

    def bfloat16(self: Tensor, memory_format: layouts.memory_format | None = None) -> Tensor:
        """Return this tensor as bfloat16."""
        return _cast(self, dtypes.bfloat16, memory_format)

    def float(self: Tensor, memory_format: layouts.memory_format | None = None) -> Tensor:
        """Return this tensor as float32. One that is float32 already is not copied.

        Example:
            >>> correct = torch.tensor([True, False, True, True])
            >>> correct.float().mean()
            tensor(0.7500)
        """
        return _cast(self, dtypes.float32, memory_format)

    def double(self: Tensor, memory_format: layouts.memory_format | None = None) -> Tensor:
        """Return this tensor as float64."""
        return _cast(self, dtypes.float64, memory_format)

    def cfloat(self: Tensor, memory_format: layouts.memory_format | None = None) -> Tensor:
        """Return this tensor as complex64."""
        return _cast(self, dtypes.complex64, memory_format)

    def cdouble(self: Tensor, memory_format: layouts.memory_format | None = None) -> Tensor:
        """Return this tensor as complex128."""
        return _cast(self, dtypes.complex128, memory_format)


def _cast(tensor: Tensor, dtype: dtypes.dtype, memory_format: memory_format | None) -> Tensor:
    if memory_format is None and tensor._whole_spec is not None:
        return tensor if dtype is tensor._spec.dtype else _to_copy(tensor, dtype)
    return tensor.to(dtype=dtype, memory_format=memory_format)


def _is_contiguous(tensor: Tensor, memory_format: memory_format) -> bool:
    order, strides = _CHANNELS_LAST.get(memory_format), tensor._strides
    if order is None:
        return strides is None or geometry.is_contiguous(tensor._spec.shape, strides)
    return len(order) == tensor.ndim and geometry.is_contiguous(
        *geometry.permute(tensor._spec.shape, views.strides_of(tensor), order)[:2]
    )


def _suggests(tensor: Tensor, wanted: memory_format) -> bool:
    """Return whether a tensor's strides are of a format, although there may be gaps."""
    is_channels_last = geometry.looks_channels_last(tensor._spec.shape, tensor._strides)
    if wanted in _CHANNELS_LAST:
        return is_channels_last and tensor.ndim == len(_CHANNELS_LAST[wanted])
    return wanted is not layouts.contiguous_format or not is_channels_last


def dimension_order(tensor: Tensor, wanted: memory_format) -> Sequence[int] | None:
    """Return the order in memory of a copy's dimensions, or None for row-major."""
    if wanted in _CHANNELS_LAST:
        order = _CHANNELS_LAST[wanted]
        if tensor.ndim != len(order):
            raise RuntimeError(f"required rank {len(order)} tensor to use {wanted.name} format")
        return order
    if not isinstance(wanted, memory_format):
        raise TypeError(f"memory_format must be torch.memory_format, not {wanted!r}")
    strides = tensor._strides
    if wanted is layouts.contiguous_format or strides is None:
        return None
    return common_order(tensor.shape, [(tensor.shape, strides)])


def _to_options(tensor: Tensor, chosen: Chosen, copy: bool) -> Tensor:
    if chosen.requires_grad:
        raise RuntimeError("to(options) expects an unset requires_grad flag. Use requires_grad_().")
    if chosen.layout not in (None, tensor.layout):
        raise RuntimeError(
            f"to(options) cannot change the layout from {tensor.layout} to {chosen.layout}. Use "
            "to_sparse() or to_dense()."
        )
    result = tensor.to(chosen.device, chosen.dtype, copy=copy, memory_format=chosen.memory_format)
    return result.pin_memory() if chosen.pinned_memory else result


@op()
def _to_copy(input: Exact, target: dtypes.dtype) -> Array:
    return convert(input, target)


def _move(tensor: Tensor, where: device) -> Tensor:
    spec = tensor._spec
    if where is spec.device:
        return tensor
    edge = tensor._history() if local.grad_enabled else None
    value = transfers.transfer(tensor._read(), spec_of(spec.shape, spec.dtype, where))
    return wrap(value, edge and (MoveNode(edge, spec.device), 0))


class MoveNode(Node):
    """A transfer between devices."""

    def __init__(self, edge: Edge, origin: device) -> None:
        super().__init__([edge], [None])
        self.origin = origin

    def name(self) -> str:
        return "ToCopyBackward0"

    def propagate(self, grads: Grads, wanted: Mask, keep: bool) -> Grads:
        return [grads[0].to(self.origin)]

"""Tensors that a module registers when they are assigned to it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self, TypeGuard

import jtorch
from jtorch import Tensor
from jtorch._core.devices import DeviceLike
from jtorch._core.dtypes import DTypeLike
from jtorch._tensor import UninitializedTensor, note_weight, set_state
from jtorch.multiprocessing.reductions import ForkingPickler, reduce_tensor
from jtorch.overrides import ordinary

__all__ = ["Buffer", "Parameter", "UninitializedBuffer", "UninitializedParameter", "is_lazy"]


class _ByFlag(type):
    """Lets a tensor keep its own class and still count as a Parameter or a Buffer."""

    def __instancecheck__(cls, instance: Any) -> bool:
        if type.__instancecheck__(cls, instance):
            return True
        flag = cls.__dict__.get("_flag")
        return flag is not None and isinstance(instance, Tensor) and hasattr(instance, flag)


class Parameter(Tensor, metaclass=_ByFlag):
    """A tensor that a module trains. It shares memory with `data`, but no history.

    Assigned to an attribute of a module, it joins `parameters()` and `state_dict()`. Ops on it
    give plain tensors.

    Args:
        data: The initial values, by default an empty tensor.
        requires_grad: False freezes it.

    Example:
        >>> model = nn.Module()
        >>> model.scale = nn.Parameter(torch.ones(2))
        >>> [(name, each.requires_grad) for name, each in model.named_parameters()]
        [('scale', True)]
    """

    _flag = "_is_param"
    __torch_function__: Any = ordinary

    def __new__(cls, data: Tensor | None = None, requires_grad: bool = True) -> Self:
        if data is None:
            data = jtorch.empty(0)
        if not isinstance(data, Tensor):
            raise TypeError(f"Parameter: data must be a Tensor, not {type(data).__name__}")
        note_weight(data)
        if cls is not Parameter or type(data) is Tensor or issubclass(type(data), Parameter):
            return Tensor._make_subclass(cls, data, requires_grad)
        flagged = Tensor._make_subclass(type(data), data, requires_grad)
        flagged._is_param = True
        return flagged

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        if isinstance(state, tuple) and len(state) != 2:  # From a file older than PyTorch 0.4.
            self.requires_grad = state[0]
        else:
            set_state(self, state)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        twin = super().__deepcopy__(memo)
        twin.grad = None
        return twin

    def __repr__(self) -> str:
        plain = Tensor._make_subclass(Tensor, self, self.requires_grad)
        return f"Parameter containing:\n{plain!r}"


ForkingPickler.register(Parameter, reduce_tensor)


class Buffer(Tensor, metaclass=_ByFlag):
    """Marks `data` as state that a module moves and saves, but does not train."""

    _flag = "_is_buffer"
    persistent: bool

    def __new__(cls, data: Tensor | None = None, *, persistent: bool = True) -> Self:
        if data is None:
            data = jtorch.empty(0)
        flagged: Any = data.detach().requires_grad_(data.requires_grad)
        flagged._is_buffer, flagged.persistent = True, persistent
        return flagged


class UninitializedTensorMixin(UninitializedTensor):
    """A tensor with a dtype and a device, whose shape is not known yet."""

    cls_to_become: type[Tensor]
    __torch_function__: Any = ordinary

    @classmethod
    def _blank(cls, requires_grad: bool, device: Any, dtype: Any) -> Any:
        return cls._like(jtorch.empty(0, device=device, dtype=dtype), requires_grad)

    def materialize(
        self, shape: Sequence[int], device: DeviceLike | None = None, dtype: DTypeLike | None = None
    ) -> None:
        """Become an ordinary tensor of `shape` with unset values, keeping this identity."""
        data = jtorch.empty(shape, device=device or self.device, dtype=dtype or self.dtype)
        self.__class__ = self.cls_to_become  # type: ignore[assignment]
        self.data = data

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"

    def __reduce_ex__(self, protocol: Any) -> Any:
        return type(self), (self.requires_grad, self.device, self.dtype)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        twin = memo[id(self)] = type(self)(self.requires_grad, self.device, self.dtype)
        twin.__dict__.update(self.__dict__)
        return twin


class UninitializedParameter(UninitializedTensorMixin, Parameter):
    """Stands for a Parameter until a lazy module learns its shape."""

    cls_to_become = Parameter

    def __new__(
        cls,
        requires_grad: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> Self:
        return cls._blank(requires_grad, device, dtype)


class UninitializedBuffer(UninitializedTensorMixin):
    """Stands for a buffer until a lazy module learns its shape."""

    cls_to_become = Tensor

    def __new__(
        cls,
        requires_grad: bool = False,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
        persistent: bool = True,
    ) -> Any:
        buffer = cls._blank(requires_grad, device, dtype)
        buffer._is_buffer, buffer.persistent = True, persistent
        return buffer

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass


def is_lazy(param: Any) -> TypeGuard[UninitializedTensorMixin]:
    """Say whether `param` is still waiting for its shape."""
    return isinstance(param, UninitializedTensorMixin)


def _empty_parameter(shape: Sequence[int], device: Any, dtype: Any) -> Parameter:
    return Parameter(jtorch.empty(shape, device=device, dtype=dtype))

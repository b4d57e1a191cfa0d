"""Layers that learn their input sizes from the first batch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from jtorch import Tensor
from jtorch.nn.modules.module import Module
from jtorch.nn.parameter import (
    UninitializedBuffer,
    UninitializedParameter,
    is_lazy,
)


class LazyModuleMixin(Module):
    """Calls `initialize_parameters` with the first input, then becomes `cls_to_become`."""

    cls_to_become: type[Module] | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._load_hook = self._register_load_state_dict_pre_hook(self._lazy_load_hook)
        self._initialize_hook = self.register_forward_pre_hook(
            self._infer_parameters, with_kwargs=True
        )

    def initialize_parameters(self, *args: Any, **kwargs: Any) -> None:
        """Materialize every uninitialized tensor, given the arguments of `forward`."""
        raise NotImplementedError(f"{type(self).__name__} must define initialize_parameters()")

    def has_uninitialized_params(self) -> bool:
        """Say whether one of the module's own tensors still lacks its shape."""
        return any(map(is_lazy, (*self._parameters.values(), *self._buffers.values())))

    def _materialize(self, **shapes: Sequence[int]) -> None:
        """Give the named tensors their shapes and first values, unless they were loaded."""
        waiting = [name for name in shapes if is_lazy(getattr(self, name))]
        for name in waiting:
            getattr(self, name).materialize(shapes[name])
        if waiting:
            self.reset_parameters()

    def _lazy_load_hook(self, state_dict: dict[str, Any], prefix: str, *_: Any) -> None:
        for name, tensor in self._saved_tensors():
            saved = state_dict.get(prefix + name)
            if is_lazy(tensor) and isinstance(saved, Tensor) and not is_lazy(saved):
                tensor.materialize(saved.shape)

    def _infer_parameters(self, module: Any, args: Any, kwargs: Any = None) -> None:
        module.initialize_parameters(*args, **(kwargs or {}))
        if module.has_uninitialized_params():
            raise RuntimeError(f"module {self._get_name()} has not been fully initialized")
        for handle in ("_initialize_hook", "_load_hook"):
            vars(module).pop(handle).remove()
        module.__class__ = module.cls_to_become or type(module)

    def _defer(self, *names: str) -> None:
        """Swap the named parameters and buffers, where present, for uninitialized ones."""
        for name in names:
            if (tensor := getattr(self, name)) is not None:
                kind = UninitializedParameter if name in self._parameters else UninitializedBuffer
                setattr(self, name, kind(device=tensor.device, dtype=tensor.dtype))

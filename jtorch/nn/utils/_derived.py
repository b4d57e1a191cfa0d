"""Weights that a forward pre-hook computes from other tensors before each call."""

from __future__ import annotations

from typing import Any, Self

from jtorch import Tensor
from jtorch.nn.modules.module import Module
from jtorch.nn.parameter import (
    Parameter,
    is_lazy,
)


class DerivedWeight:
    """A hook that keeps the plain attribute `name` of its module up to date."""

    name: str

    def compute_weight(self, module: Module) -> Tensor:
        """Return the weight's present value."""
        raise NotImplementedError

    def __call__(self, module: Module, inputs: Any) -> None:
        setattr(module, self.name, self.compute_weight(module))

    @classmethod
    def find(cls, module: Module, name: str) -> int | None:
        """Return the key of the module's hook of this kind for the weight `name`."""
        hooks = module._forward_pre_hooks.items()
        return next((k for k, hook in hooks if isinstance(hook, cls) and hook.name == name), None)

    @classmethod
    def take_parameter(cls, module: Module, name: str) -> Parameter:
        """Return the parameter that a new hook is to replace, having checked that it can."""
        if cls.find(module, name) is not None:
            raise RuntimeError(f"Cannot register two {cls.__name__} hooks on the parameter {name}")
        weight = getattr(module, name)
        if not isinstance(weight, Parameter) or is_lazy(weight):
            raise ValueError(f"{cls.__name__} needs {name!r} to be an initialized parameter")
        return weight

    @classmethod
    def uninstall(cls, module: Module, name: str) -> Self:
        """Remove the module's hook of this kind for the weight `name`, and return it."""
        if (key := cls.find(module, name)) is None:
            raise ValueError(f"{cls.__name__} of {name!r} not found in {type(module).__name__}")
        hook: Any = module._forward_pre_hooks.pop(key)
        return hook

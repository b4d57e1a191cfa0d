"""Weight normalisation as a hook. `parametrizations.weight_norm` is the newer form."""

from __future__ import annotations

from typing import Any

from jtorch import Tensor
from jtorch.nn.modules.module import Module
from jtorch.nn.parameter import (
    Parameter,
)
from jtorch.nn.utils._derived import DerivedWeight


def norm_of_slices(weight: Tensor, dim: int) -> Tensor:
    """Return the norm of each slice along `dim`, ready to broadcast; -1 means the whole tensor."""
    if dim == -1:
        return weight.norm()
    others = [axis for axis in range(weight.dim()) if axis != dim % weight.dim()]
    return weight.norm(2, others, keepdim=True) if others else weight.abs()


def rescale(direction: Tensor, magnitude: Tensor, dim: int) -> Tensor:
    """Return `direction` with each slice along `dim` scaled to its `magnitude`."""
    return direction * (magnitude / norm_of_slices(direction, dim))


class WeightNorm(DerivedWeight):
    """Computes the weight `name` from its magnitude `name_g` and its direction `name_v`."""

    def __init__(self, name: str, dim: int | None) -> None:
        self.name, self.dim = name, -1 if dim is None else dim

    def compute_weight(self, module: Module) -> Tensor:
        return rescale(
            getattr(module, f"{self.name}_v"), getattr(module, f"{self.name}_g"), self.dim
        )


def weight_norm(module: Module, name: str = "weight", dim: int | None = 0) -> Any:
    """Train the weight `name` as a magnitude and a direction, for each slice along `dim`."""
    hook, weight = WeightNorm(name, dim), WeightNorm.take_parameter(module, name).detach()
    module.register_parameter(f"{name}_g", Parameter(norm_of_slices(weight, hook.dim)))
    module.register_parameter(f"{name}_v", Parameter(weight))
    delattr(module, name)
    module.register_forward_pre_hook(hook)
    hook(module, ())
    return module


def remove_weight_norm(module: Module, name: str = "weight") -> Any:
    """Make the weight `name` one parameter again, with its present value."""
    setattr(module, name, Parameter(WeightNorm.uninstall(module, name).compute_weight(module)))
    for suffix in ("_g", "_v"):
        delattr(module, name + suffix)
    return module

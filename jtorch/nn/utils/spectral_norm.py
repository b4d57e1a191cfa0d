"""Spectral normalisation as a hook. `parametrizations.spectral_norm` is the newer form."""

from __future__ import annotations

from typing import Any

import jtorch
from jtorch import Tensor
from jtorch.nn import functional as F
from jtorch.nn.modules.conv import _ConvTransposeNd
from jtorch.nn.modules.module import Module
from jtorch.nn.parameter import (
    Parameter,
)
from jtorch.nn.utils._derived import DerivedWeight


def output_axis(module: Module, dim: int | None) -> int:
    """Return `dim`, or by default the axis of the module's weight that counts its outputs."""
    return int(isinstance(module, _ConvTransposeNd)) if dim is None else dim


def check_iterations(count: int) -> int:
    """Return `count`, which must be positive."""
    if count <= 0:
        raise ValueError(f"Expected n_power_iterations to be positive, but got {count}")
    return count


def as_matrix(weight: Tensor, dim: int) -> Tensor:
    """Return `weight` with the axis `dim` as its rows."""
    return weight.movedim(dim, 0).reshape(weight.shape[dim], -1)


def random_directions(matrix: Tensor, eps: float) -> list[Tensor]:
    """Return first guesses of the left and right singular vectors."""
    return [F.normalize(matrix.new_empty(size).normal_(), dim=0, eps=eps) for size in matrix.shape]


def power_iteration(matrix: Tensor, left: Tensor, right: Tensor, count: int, eps: float) -> None:
    """Turn `left` and then `right` towards the leading singular vectors, in place."""
    with jtorch.no_grad():
        for _ in range(count):
            left.copy_(F.normalize(matrix @ right, dim=0, eps=eps))
            right.copy_(F.normalize(matrix.conj().T @ left, dim=0, eps=eps))


def singular_value(matrix: Tensor, left: Tensor, right: Tensor) -> Tensor:
    """Return the estimate of the largest singular value that the two vectors give."""
    return left.conj() @ (matrix @ right)


class SpectralNorm(DerivedWeight):
    """Computes the weight `name` from `name_orig` and its singular vectors `name_u`, `name_v`."""

    def __init__(
        self, name: str = "weight", n_power_iterations: int = 1, dim: int = 0, eps: float = 1e-12
    ) -> None:
        self.name, self.dim, self.eps = name, dim, eps
        self.n_power_iterations = check_iterations(n_power_iterations)

    def compute_weight(self, module: Module, do_power_iteration: bool = False) -> Tensor:
        weight, u, v = (getattr(module, f"{self.name}_{part}") for part in ("orig", "u", "v"))
        matrix = as_matrix(weight, self.dim)
        if do_power_iteration:
            power_iteration(matrix.conj().T, v, u, self.n_power_iterations, self.eps)
        return weight / singular_value(matrix, u, v)

    def __call__(self, module: Module, inputs: Any) -> None:
        setattr(module, self.name, self.compute_weight(module, module.training))


class SpectralNormStateDictHook:
    """Records the version of the format, which PyTorch looks for when it loads the state."""

    def __init__(self, fn: SpectralNorm) -> None:
        self.fn = fn

    def __call__(self, module: Module, state_dict: Any, prefix: str, local_metadata: Any) -> None:
        local_metadata.setdefault("spectral_norm", {})[f"{self.fn.name}.version"] = 1


class SpectralNormLoadStateDictPreHook:
    """Reads the first format, which held the normalised weight in place of the right vector."""

    def __init__(self, fn: SpectralNorm) -> None:
        self.fn = fn

    def __call__(self, state_dict: dict[str, Tensor], prefix: str, *_: Any) -> None:
        key = prefix + self.fn.name
        if f"{key}_v" in state_dict or not {key, f"{key}_orig", f"{key}_u"} <= state_dict.keys():
            return
        # Any vector that reproduces the saved scale will do.
        weight = state_dict[f"{key}_orig"].detach()
        v = state_dict[f"{key}_u"] @ as_matrix(weight, self.fn.dim)
        state_dict[f"{key}_v"] = v * (weight.norm() / state_dict.pop(key).norm() / (v @ v))


def spectral_norm(
    module: Module,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> Any:
    """Divide the weight `name` by its largest singular value, re-estimated as it trains."""
    hook = SpectralNorm(name, n_power_iterations, output_axis(module, dim), eps)
    weight = SpectralNorm.take_parameter(module, name)
    module.register_parameter(f"{name}_orig", weight)
    for suffix, vector in zip(("_u", "_v"), random_directions(as_matrix(weight, hook.dim), eps)):
        module.register_buffer(name + suffix, vector)
    delattr(module, name)
    # Until the first call, initialisers that write to the weight reach the parameter.
    setattr(module, name, weight.detach())
    module.register_forward_pre_hook(hook)
    module._register_state_dict_hook(SpectralNormStateDictHook(hook))
    module._register_load_state_dict_pre_hook(SpectralNormLoadStateDictPreHook(hook))
    return module


def remove_spectral_norm(module: Module, name: str = "weight") -> Any:
    """Make the weight `name` a parameter again, with its present, normalised value."""
    removed = SpectralNorm.uninstall(module, name)
    setattr(module, name, Parameter(removed.compute_weight(module)))
    for suffix in ("_orig", "_u", "_v"):
        delattr(module, name + suffix)
    for table in (module._state_dict_hooks, module._load_state_dict_pre_hooks):
        for key, hook in list(table.items()):
            if getattr(getattr(hook, "hook", hook), "fn", None) is removed:
                del table[key]
    return module

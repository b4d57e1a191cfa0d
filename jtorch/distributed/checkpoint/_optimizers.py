"""What a checkpoint must know about an optimizer's state: whose it is, and which shapes fit."""

from collections.abc import Mapping
from typing import Any

from jtorch import Tensor
from jtorch.checkpoint._stored import StoredTensor
from jtorch.optim import LBFGS, Optimizer

# A parameter, and the optimizer that updates it.
Owner = tuple[Tensor, Optimizer]


class OptimizerState(dict[Any, Any]):
    """An optimizer's state, which knows the parameter of each key, and so how to shard it."""

    def __init__(self, state: Mapping[Any, Any], owners: Mapping[Any, Owner]) -> None:
        super().__init__(state)
        self.owners = owners

    def __reduce_ex__(self, protocol: Any) -> Any:
        return dict, (dict(self),)


def parameters_of(optimizer: Optimizer) -> list[Tensor]:
    """Return an optimizer's parameters, in the order by which its state dict numbers them."""
    return [each for group in optimizer.param_groups for each in group["params"]]


def size_mismatch(key: str, saved: Any, held: Any, owner: Owner | None) -> str | None:
    """Return why one parameter's saved state cannot take the place of `held`, if it cannot."""
    for slot, value in saved.items() if isinstance(saved, dict) else ():
        if not isinstance(value, Tensor | StoredTensor) or slot == "step":
            continue
        found, old = list(value.shape), held.get(slot) if isinstance(held, dict) else None
        wanted = list(old.shape) if isinstance(old, Tensor) else None
        if wanted is None and owner is not None and found:
            wanted = _shape_of(slot, *owner)
        if wanted not in (None, found):
            return f"Size mismatch between saved {found} and current: {wanted} for {key}.{slot}"
    return None


def _shape_of(slot: str, parameter: Tensor, optimizer: Optimizer) -> list[int] | None:
    """Return the shape that a first step would give some state, if that is known."""
    if not type(optimizer).__module__.startswith("jtorch."):
        return None  # It may keep factors, or quantized blocks.
    if isinstance(optimizer, LBFGS):
        return [sum(each.numel() * (1 + each.is_complex()) for each in parameters_of(optimizer))]
    shape = list(parameter.shape)
    if slot in ("row_var", "col_var") and len(shape) > 1:
        shape[-1 if slot == "row_var" else -2] = 1
    return shape

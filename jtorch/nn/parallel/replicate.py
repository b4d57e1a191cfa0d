"""Copies a module to several devices."""

from collections.abc import Sequence
from typing import Any

import jtorch
from jtorch import Tensor
from jtorch.nn.modules.module import Module
from jtorch.nn.parallel.scatter_gather import as_device


def replicate(network: Module, devices: Sequence[Any], detach: bool = False) -> list[Module]:
    """Return a copy of a module on each device. Gradients flow back to the original's tensors."""
    return [_replica(network, as_device(device), detach, {}) for device in devices]


def _replica(original: Any, device: jtorch.device, detach: bool, made: dict[int, Any]) -> Any:
    if original is not None and id(original) not in made:
        if isinstance(original, Tensor):
            made[id(original)] = (original.detach() if detach else original).to(device)
        else:
            made[id(original)] = copy = object.__new__(type(original))
            vars(copy).update(vars(original), _is_replica=True)
            vars(copy).pop("_compiled_call_impl", None)
            for table in ("_parameters", "_buffers", "_modules"):
                members = vars(original)[table].items()
                vars(copy)[table] = {k: _replica(v, device, detach, made) for k, v in members}
    return made.get(id(original))

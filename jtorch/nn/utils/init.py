"""Construction without initialisation."""

from __future__ import annotations

from typing import Any

from jtorch.nn.modules.module import Module


def skip_init(module_cls: type[Module], *args: Any, **kwargs: Any) -> Any:
    """Build a module with unset weights, drawing no random numbers. It must accept `device`."""
    device = kwargs.pop("device", "cpu")
    return module_cls(*args, device="meta", **kwargs).to_empty(device=device)

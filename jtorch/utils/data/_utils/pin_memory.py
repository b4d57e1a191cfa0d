"""Pinning the tensors of a batch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from jtorch._core.pytree import DESCEND, Path
from jtorch.utils.data._utils.structure import merge_samples


def pin_memory(data: Any) -> Any:
    """Return `data` with its tensors pinned. An object with a `pin_memory` method pins itself."""
    return merge_samples((data,), _pin)


def _pin(nodes: Sequence[Any], path: Path | None) -> Any:
    (value,) = nodes
    if type(value) is tuple:
        return tuple(map(pin_memory, value))
    # Asked of the class, because some mappings answer every attribute from their keys.
    return value.pin_memory() if hasattr(type(value), "pin_memory") else DESCEND

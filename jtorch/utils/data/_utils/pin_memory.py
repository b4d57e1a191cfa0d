"""Pinning the tensors of a batch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from jtorch.utils.data._utils.structure import DESCEND, Path, keep, walk


def pin_memory(data: Any) -> Any:
    """Return `data` with its tensors pinned. An object with a `pin_memory` method pins itself."""
    return walk((data,), _pin, keep)


def _pin(nodes: Sequence[Any], path: Path) -> Any:
    (value,) = nodes
    if type(value) is tuple:
        return tuple(map(pin_memory, value))
    # Asked of the class, because some mappings answer every attribute from their keys.
    return value.pin_memory() if hasattr(type(value), "pin_memory") else DESCEND

"""Handles that undo the registration of a hook."""

from collections.abc import Callable
from typing import Any, TypeVar

from jtorch._core.hooks import RemovableHandle as RemovableHandle

__all__ = ["RemovableHandle", "unserializable_hook"]

Hook = TypeVar("Hook", bound=Callable[..., Any])


def unserializable_hook(f: Hook) -> Hook:
    """Mark a tensor hook as one that is meant to be left out when its tensor is saved."""
    f.__torch_unserializable__ = True  # type: ignore[attr-defined]
    return f

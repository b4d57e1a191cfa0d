"""Data loading, activation checkpointing and other utilities."""

from typing import Any

from jtorch._core.lazy import submodule
from jtorch._tensor.methods.subclassing import swap_tensors as swap_tensors


def __getattr__(name: str) -> Any:
    return submodule(__name__, name)

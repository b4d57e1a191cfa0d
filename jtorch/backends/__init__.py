"""Flags for precision and determinism, under the names of the libraries that PyTorch uses."""

from typing import Any

from jtorch._core.lazy import submodule as _submodule


def __getattr__(name: str) -> Any:
    return _submodule(__name__, name)

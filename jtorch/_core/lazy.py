"""Submodules that are imported when they are first named."""

import importlib
import importlib.util
from types import ModuleType


def submodule(package: str, name: str) -> ModuleType:
    """Import a public submodule on behalf of its package's `__getattr__`."""
    if (
        not name.isidentifier()
        or name[0] == "_"
        or not importlib.util.find_spec(f"{package}.{name}")
    ):
        raise AttributeError(f"module '{package}' has no attribute '{name}'")
    return importlib.import_module(f"{package}.{name}")

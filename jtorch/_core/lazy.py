"""Submodules that are imported when they are first named."""

import importlib
import importlib.util
import sys
from collections.abc import Callable
from typing import Any


def _missing(module: str, name: str) -> Any:
    raise AttributeError(f"module '{module}' has no attribute '{name}'")


# Gives a module's attribute that is no submodule, or raises AttributeError. `jtorch` sets it.
fallback: Callable[[str, str], Any] = _missing


def submodule(package: str, name: str) -> Any:
    """Import a submodule on behalf of its package's `__getattr__`."""
    if not name.isidentifier() or (name.startswith("__") and name != "__config__"):
        return _missing(package, name)
    if "__path__" in vars(sys.modules[package]) and importlib.util.find_spec(f"{package}.{name}"):
        return importlib.import_module(f"{package}.{name}")
    return fallback(package, name)

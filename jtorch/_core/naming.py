"""Gives functions and classes public names, so that no pickle depends on where they are defined."""

import sys
from types import FunctionType
from typing import Any


def publish(module: str) -> None:
    """Make `module` the home of the functions and classes that it imports from private modules."""
    members = vars(sys.modules[module])
    for name, obj in list(members.items()):
        if isinstance(obj, (FunctionType, type)) and _is_homeless(obj):
            if members.get(obj.__qualname__) is obj:
                obj.__module__ = module
            elif not name.startswith("_") and "." not in obj.__qualname__:
                obj.__module__, obj.__qualname__ = module, name


def publish_methods(cls: type) -> None:
    """Name a class's methods after it, unless they are public functions too."""
    for name in dir(cls):
        method = getattr(cls, name, None)
        if isinstance(method, FunctionType) and _is_homeless(method):
            has_own_name = id(getattr(cls, method.__name__, None)) == id(method)
            method.__module__ = cls.__module__
            method.__qualname__ = f"{cls.__qualname__}.{method.__name__ if has_own_name else name}"


def _is_homeless(obj: Any) -> bool:
    module = obj.__module__ or ""
    return module.startswith("jtorch.") and "._" in module and module != "jtorch._stable"

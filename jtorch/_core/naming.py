"""Gives functions and classes public names, so that no pickle depends on where they are defined."""

import inspect
import sys
from types import FunctionType
from typing import Any, ForwardRef


def publish(module: str) -> None:
    """Set `__module__` of the functions and classes that `module` imports from private ones."""
    members = vars(sys.modules[module])
    for name, obj in list(members.items()):
        if isinstance(obj, (FunctionType, type)) and _has_private_module(obj):
            if isinstance(obj, type):
                _bind_annotations(obj)
            if members.get(obj.__qualname__) is obj:
                obj.__module__ = module
            elif not name.startswith("_") and "." not in obj.__qualname__:
                obj.__module__, obj.__qualname__ = module, name


def _bind_annotations(cls: type) -> None:
    """Keep `get_type_hints` looking for a class's quoted names in the module that defines it."""
    annotations = inspect.get_annotations(cls)
    if quoted := {name: hint for name, hint in annotations.items() if isinstance(hint, str)}:
        cls.__annotations__ = annotations | {
            name: ForwardRef(hint, module=cls.__module__, is_class=True)
            for name, hint in quoted.items()
        }


def publish_methods(cls: type) -> None:
    """Name a class's methods after it, unless they are public functions too."""
    for name in dir(cls):
        method = getattr(cls, name, None)
        if isinstance(method, FunctionType) and _has_private_module(method):
            has_own_name = id(getattr(cls, method.__name__, None)) == id(method)
            method.__module__ = cls.__module__
            method.__qualname__ = f"{cls.__qualname__}.{method.__name__ if has_own_name else name}"


def _has_private_module(obj: Any) -> bool:
    module = obj.__module__ or ""
    return module.startswith("jtorch.") and "._" in module and module != "jtorch._stable"

"""Serves the table's names as modules and attributes of jtorch."""

import contextlib
import importlib
import pickle
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from jtorch._core import lazy

_as_torch = False


def serve_table() -> None:
    """Consult the table for whatever `jtorch` lacks. It is read at the first such name."""
    lazy.fallback = _attribute
    sys.meta_path.append(_TableFinder())


def serve_imported_names() -> None:
    """Add the names that packages merely import. Until then `hasattr` denies them."""
    global _as_torch
    _as_torch = True
    for path, names in _served().items():
        title, module = "jtorch", sys.modules["jtorch"]
        for part in filter(None, path.split(".")):
            vars(module).setdefault("__path__", [])  # Only a package can have submodules.
            module = importlib.import_module(title := f"{title}.{part}")
        for name in names.keys() - vars(module).keys():
            setattr(module, name, _attribute(title, name))


def _served() -> dict[str, dict[str, Any]]:
    from jtorch._alias import table

    return table.EVERYTHING if _as_torch else table.COMPILER_HINTS


def _attribute(module: str, name: str) -> Any:
    from jtorch._alias import shims, table
    from jtorch.serialization._names import COMPILED_MODULES, import_torch_global

    path = module.partition(".")[2]
    dotted = f"{path}.{name}".lstrip(".")
    names = _served().get(path, {})
    if name in names:
        return shims.build(dotted, names[name])
    if f"torch.{path}" in COMPILED_MODULES and not name.startswith("__"):
        with contextlib.suppress(pickle.UnpicklingError):
            return import_torch_global(f"torch.{path}", name)
    reason = table.reason_for(dotted)
    explained = f". jtorch lacks torch.{dotted}: {reason}" if reason else ""
    raise AttributeError(f"module '{module}' has no attribute '{name}'{explained}")


class _TableFinder:
    """Makes the modules that only the table has."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package, _, rest = name.partition(".")
        if package != "jtorch" or not any(f"{each}.".startswith(f"{rest}.") for each in _served()):
            return None
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        title = module.__name__
        for name in _served().get(title.partition(".")[2], ()):
            setattr(module, name, _attribute(title, name))
        vars(module)["__getattr__"] = lambda name: lazy.submodule(title, name)

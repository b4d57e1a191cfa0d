"""The import hook behind `install_as_torch`."""

import importlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from jtorch._alias import lookup


def install_as_torch() -> None:
    """Make `import torch` and its submodules give jtorch, for the rest of this process.

    Call it before importing any package that uses PyTorch. Nothing is written to disk.
    """
    from jtorch._alias.version import VERSION

    jtorch: Any = sys.modules["jtorch"]
    present = sys.modules.get("torch")
    if present is jtorch:
        return
    if present is not None:
        raise RuntimeError(
            "install_as_torch(): PyTorch is already imported, and code that holds it would go on "
            "using it. Call install_as_torch() before anything imports torch (in a notebook, "
            "restart the kernel first), or run the script with `python -m jtorch`."
        )
    lookup.serve_imported_names()
    jtorch.__name__ = "torch"  # Code that is written for several array libraries goes by this.
    jtorch.__version__ = jtorch.version.__version__ = VERSION
    sys.meta_path.insert(0, _Redirect())
    sys.path.append(Inherited("<jtorch as torch>"))
    _mirror()


class Inherited(str):
    """An entry for `sys.path` that finds nothing, but redirects each process it is sent to.

    `multiprocessing` pickles the path for a spawned process, which loads it before the script.
    """

    def __reduce__(self) -> tuple[Any, ...]:
        return _inherit, (str(self),)


def _inherit(entry: str) -> Inherited:
    install_as_torch()
    return Inherited(entry)


def _mirror() -> None:
    """List each loaded module under PyTorch's name too: packages look them up in `sys.modules`."""
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == "jtorch":
            sys.modules[name[1:]] = module


def _our_name(name: str) -> str:
    return "jtorch._alias.functorch" if name == "functorch" else f"j{name}"


class _Redirect:
    """Finds and loads `torch.x` as the very module `jtorch.x`, so that nothing runs twice."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name.partition(".")[0] != "torch" and name != "functorch":
            return None
        ours = importlib.util.find_spec(_our_name(name))
        if ours is None:
            return None
        loader: Any = self
        return ModuleSpec(name, loader, is_package=ours.submodule_search_locations is not None)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        # An import returns whatever its loader has left in `sys.modules`.
        sys.modules[module.__name__] = importlib.import_module(_our_name(module.__name__))
        _mirror()

    def find_distributions(self, context: Any = None) -> list[Any]:
        from jtorch._alias.version import TorchDistribution

        wanted = getattr(context, "name", None)
        return [TorchDistribution()] if wanted is None or wanted.lower() == "torch" else []

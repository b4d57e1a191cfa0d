"""Translates between the `torch.*` names in files and jtorch's objects."""

import importlib
import importlib.util
import pickle
import pkgutil
import sys
from collections.abc import Iterator
from typing import Any

import jtorch
from jtorch._tensor import UntypedStorage
from jtorch.serialization._rebuild import BUILDERS
from jtorch.serialization._storages import STORAGE_CLASSES

STORAGE_TYPES: dict[str, type] = {
    "torch.storage.UntypedStorage": UntypedStorage,
    "torch.storage._UntypedStorage": UntypedStorage,
    **{f"torch.{cls.__name__}": cls for cls in STORAGE_CLASSES.values()},
    **{f"torch.cuda.{cls.__name__}": cls for cls in STORAGE_CLASSES.values()},
}
_FIXED_NAMES = {id(obj): name for name, obj in reversed((BUILDERS | STORAGE_TYPES).items())}

_RENAMED_MODULES = {
    "__builtin__": "builtins",
    "copy_reg": "copyreg",
    "numpy.core.multiarray": "numpy._core.multiarray",
    "numpy.core.numeric": "numpy._core.numeric",
    "pathlib._local": "pathlib",
}
_RENAMED_BUILTINS = {"long": "int", "unicode": "str", "xrange": "range"}
#: Where the functions of PyTorch's compiled modules are found, and the prefix that they lose.
COMPILED_MODULES = {
    "torch._C._nn": ("nn.functional", ""),
    "torch._C._fft": ("fft", "fft_"),
    "torch._C._linalg": ("linalg", "linalg_"),
    "torch._C._sparse": ("sparse", "_sparse_"),
    "torch._C._special": ("special", "special_"),
}
#: Other private names in PyTorch's pickles, and the public objects that they stand for.
ALIASES = {
    "torch._C.TensorBase": "jtorch.Tensor",
    "torch._C._TensorBase": "jtorch.Tensor",
    "torch._C._VariableFunctionsClass": "jtorch",
    "torch._C._nn.log_sigmoid": "jtorch.nn.functional.logsigmoid",
    "torch.nn.functional._threshold": "jtorch.nn.functional.threshold",
}


def is_inside(module: str, package: str) -> bool:
    """Return whether `module` is `package` or one of its submodules."""
    return module.partition(".")[0] == package


def modern_name(module: str, name: str) -> str:
    """Return a global's full name as today's Python and NumPy spell it."""
    if module == "__builtin__":
        name = _RENAMED_BUILTINS.get(name, name)
    return f"{_RENAMED_MODULES.get(module, module)}.{name}"


def _module_and_parents(module: str) -> Iterator[str]:
    """Yield `a`, `a.b` and `a.b.c` for the last."""
    parts = module.split(".")
    return (".".join(parts[:length]) for length in range(1, len(parts) + 1))


def torch_name(module: str, name: str) -> tuple[str, str]:
    """Return the module and name by which PyTorch knows a global of jtorch."""
    first = name.partition(".")[0]
    obj = getattr(sys.modules.get(module), first, None)
    if id(obj) in _FIXED_NAMES:
        owner, _, name = _FIXED_NAMES[id(obj)].rpartition(".")
        return owner, name
    # PyTorch's allow-list goes by the defining module, which the public ones of nn share.
    if not module.startswith("jtorch.nn.") or "._" in module:
        top, *below = _module_and_parents(module)
        for owner in (top, *(owner for owner in below if "._" not in owner)):
            if getattr(sys.modules.get(owner), first, None) is obj:
                module = owner
                break
    return module.removeprefix("j"), name


def import_torch_global(module: str, name: str) -> Any:
    """Return jtorch's counterpart of any global of PyTorch. Only for files that are trusted."""
    if alias := ALIASES.get(f"{module}.{name}"):
        return pkgutil.resolve_name(alias)
    if module in COMPILED_MODULES:
        public, prefix = COMPILED_MODULES[module]
        module, name = f"torch.{public}", name.removeprefix(prefix)
    modules: list[Any] = []
    for owner in _module_and_parents("j" + module):
        parent = modules[-1] if modules else jtorch
        if not hasattr(parent, "__path__") or not importlib.util.find_spec(owner):
            break
        modules.append(importlib.import_module(owner))
    # jtorch has fewer private modules than PyTorch, so the packages above are tried too.
    for obj in reversed(modules):
        try:
            for part in name.split("."):
                obj = getattr(obj, part)
        except AttributeError:
            continue
        return obj
    raise pickle.UnpicklingError(f"load: the file needs {module}.{name}, which jtorch lacks.")

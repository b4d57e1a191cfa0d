"""Operators by namespace: `ops.aten.name`, and those that `library.custom_op` makes."""

from typing import Any, NoReturn

from jtorch import library as _library
from jtorch.ops._aten import packet as _aten_packet


class _Namespace:
    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __getattr__(self, name: str) -> Any:
        namespace = vars(self).get("__name__")
        if found := _library.registry.get(f"{namespace}::{name}"):
            return found
        if namespace == "aten" and not name.startswith("__"):
            return _aten_packet(name)
        raise AttributeError(
            f"jtorch lacks torch.ops.{namespace}.{name}: PyTorch's native extensions are not "
            "available. Call the public function instead."
        )


def load_library(path: str) -> NoReturn:
    """Raise OSError: a native extension needs PyTorch's own library."""
    raise OSError(f"jtorch cannot load the native PyTorch extension {path}")


def __getattr__(name: str) -> _Namespace:
    if name.startswith("__"):
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return _Namespace(name)

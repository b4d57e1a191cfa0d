"""Operators by namespace: ATen's, torchvision's, torchaudio's, and those of `library`."""

import mmap
from typing import Any

from jtorch import library as _library
from jtorch.ops._operators import SUPPLIED as _SUPPLIED
from jtorch.ops._operators import packet as _packet

# An extension holds the name of each operator that it defines. Of these, jtorch has its own.
_MARKS = (b"torchvision::nms", b"image::decode_png", b"torchaudio12cuda_version")


class _Namespace:
    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __getattr__(self, name: str) -> Any:
        namespace = vars(self).get("__name__")
        if found := _library.registry.get(f"{namespace}::{name}"):
            return found
        if namespace in _SUPPLIED and not name.startswith("__"):
            return _packet(namespace, name)
        raise AttributeError(
            f"jtorch lacks torch.ops.{namespace}.{name}: PyTorch's native extensions are not "
            "available. Call the public function instead."
        )


def load_library(path: str) -> None:
    """Accept a native extension whose operators jtorch supplies, or raise OSError. None is run."""
    with open(path, "rb") as file:
        if file.seek(0, 2):
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as contents:
                if any(contents.find(mark) >= 0 for mark in _MARKS):
                    return
    raise OSError(f"jtorch cannot load the native PyTorch extension {path}")


def __getattr__(name: str) -> _Namespace:
    if name.startswith("__"):
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return _Namespace(name)

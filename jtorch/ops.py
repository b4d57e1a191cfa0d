"""The operators made by `library.custom_op`, as `ops.namespace.name`."""

from typing import Any, NoReturn

from jtorch import library as _library


class _Namespace:
    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __getattr__(self, name: str) -> Any:
        if found := _library.registry.get(f"{vars(self).get('__name__')}::{name}"):
            return found
        raise AttributeError(
            f"jtorch lacks torch.ops.{vars(self).get('__name__')}.{name}: PyTorch's native "
            "operators and extensions are not available. Call the public function instead."
        )


def load_library(path: str) -> NoReturn:
    """Raise OSError: a native extension needs PyTorch's own library."""
    raise OSError(f"jtorch cannot load the native PyTorch extension {path}")


def __getattr__(name: str) -> _Namespace:
    if name.startswith("__"):
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return _Namespace(name)

"""The operators that are native code in PyTorch, and Python functions here.

Programs also use them as keys, so one that has no function exists too. Calling it raises.
"""

import functools
import importlib
import pkgutil
from collections.abc import Callable
from typing import Any

# The module of each namespace. Its `function_for` gives an operator's function, or None.
SUPPLIED = {
    "_torchaudio": "_audio",
    "aten": "_aten",
    "image": "_image_files",
    "torchaudio": "_audio",
    "torchvision": "_vision",
}


class OpOverloadPacket:
    """An operator. Its attributes, such as `default` and `Tensor`, are its overloads."""

    def __init__(self, namespace: str, name: str) -> None:
        self._namespace, self.__name__ = namespace, name

    @functools.cached_property
    def _function(self) -> Callable[..., Any] | None:
        module = importlib.import_module(f"jtorch.ops.{SUPPLIED[self._namespace]}")
        return module.function_for(self.__name__)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._function is None:
            raise NotImplementedError(f"jtorch lacks the native operator torch.ops.{self}")
        return self._function(*args, **kwargs)

    def __getattr__(self, name: str) -> "OpOverload":
        if name.startswith("_"):
            raise AttributeError(f"'{self}' has no overload '{name}'")
        return vars(self).setdefault(name, OpOverload(self, name))

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (f"jtorch.ops:{self}",)

    def __repr__(self) -> str:
        return f"{self._namespace}.{self.__name__}"


class OpOverload:
    """One signature of an operator. The public function tells them apart by their arguments."""

    def __init__(self, packet: OpOverloadPacket, name: str) -> None:
        self.overloadpacket = self._overloadpacket = packet
        self._overloadname = name
        self.__name__ = f"{packet.__name__}.{name}"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.overloadpacket(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self.overloadpacket, self._overloadname)

    def __repr__(self) -> str:
        return f"{self.overloadpacket}.{self._overloadname}"


packet = functools.cache(OpOverloadPacket)

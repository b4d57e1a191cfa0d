"""ATen's operators, as names for the public functions.

Programs mostly use them as keys, so any name gives one. Calling one that has no function raises.
"""

import functools
import pkgutil
from collections.abc import Callable, Sequence
from typing import Any

import jtorch
from jtorch import Tensor, fft, linalg, special
from jtorch.nn import functional


def _slice(
    input: Tensor, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1
) -> Tensor:
    return input[(slice(None),) * range(input.ndim)[dim] + (slice(start, end, step),)]


def _index(input: Tensor, indices: Sequence[Tensor | None]) -> Tensor:
    return input[tuple(slice(None) if each is None else each for each in indices)]


_OWN_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "alias": lambda input: input[...],
    "index": _index,
    "slice": _slice,
}


class OpOverloadPacket:
    """An operator. Its attributes, such as `default` and `Tensor`, are its overloads."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    @functools.cached_property
    def function(self) -> Callable[..., Any] | None:
        """The public function that does this operator's work, if there is one."""
        name = self.__name__
        prefix, _, rest = name.partition("_")
        if package := {"fft": fft, "linalg": linalg, "special": special}.get(prefix):
            return getattr(package, rest, None)
        found = (getattr(owner, name, None) for owner in (jtorch, functional, Tensor))
        is_public = not name.startswith("_") or name.startswith("_foreach_")
        return _OWN_FUNCTIONS.get(name) or next(filter(callable, found if is_public else ()), None)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.function is None:
            raise NotImplementedError(
                f"jtorch lacks torch.ops.{self}: it has only those ATen operators that a public "
                "function has the name of."
            )
        return self.function(*args, **kwargs)

    def __getattr__(self, name: str) -> "OpOverload":
        if name.startswith("_"):
            raise AttributeError(f"'{self}' has no overload '{name}'")
        return vars(self).setdefault(name, OpOverload(self, name))

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (f"jtorch.ops:{self}",)

    def __repr__(self) -> str:
        return f"aten.{self.__name__}"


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
        return f"aten.{self.__name__}"


packet = functools.cache(OpOverloadPacket)

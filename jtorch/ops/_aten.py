"""ATen's operators, as names for the public functions."""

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


def function_for(name: str) -> Callable[..., Any] | None:
    """Return the public function that does an operator's work, if there is one."""
    prefix, _, rest = name.partition("_")
    if package := {"fft": fft, "linalg": linalg, "special": special}.get(prefix):
        return getattr(package, rest, None)
    if name.startswith("_") and not name.startswith("_foreach_"):
        return None
    found = (getattr(owner, name, None) for owner in (jtorch, functional, Tensor))
    return _OWN_FUNCTIONS.get(name) or next(filter(callable, found), None)

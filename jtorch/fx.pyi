"""Written by tools/generate.py from the declarations. Do not edit."""
# mypy: disable-error-code="misc, overload-overlap, override"

from collections.abc import Callable
from typing import Any, TypeVar, overload

_T = TypeVar("_T")

@overload
def _unchanged(target: _T, /, *args: Any, **kwargs: Any) -> _T: ...
@overload
def _unchanged(**kwargs: Any) -> Callable[[_T], _T]: ...
def _never(*args: Any, **kwargs: Any) -> bool: ...

wrap = _unchanged

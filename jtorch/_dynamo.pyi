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

OptimizedModule: Any
allow_in_graph = _unchanged
assume_constant_result = _unchanged
config: Any
disable: Any
disallow_in_graph = _unchanged
eval_frame: Any
graph_break: Any
is_compiling: Any
mark_dynamic: Any
mark_static: Any
mark_static_address: Any
maybe_mark_dynamic: Any
reset: Any

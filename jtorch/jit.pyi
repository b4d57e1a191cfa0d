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

from typing import Final as Final
Attribute: Any
Future: Any
ScriptModule: Any
TracerWarning: Any
_overload = _unchanged
_overload_method = _unchanged
_script_if_tracing = _unchanged
annotate: Any
annotations: Any
enable_onednn_fusion: Any
export = _unchanged
fork: Any
freeze = _unchanged
fuser: Any
ignore = _unchanged
interface = _unchanged
is_scripting = _never
is_tracing = _never
isinstance: Any
optimize_for_inference = _unchanged
optimized_execution: Any
script = _unchanged
script_if_tracing = _unchanged
script_method = _unchanged
set_fusion_strategy: Any
strict_fusion: Any
trace = _unchanged
trace_module = _unchanged
unused = _unchanged
wait: Any

"""`compile`, which asks for XLA programs from the first call."""

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, overload

from jtorch._core.lazy import submodule
from jtorch._core.settings import local
from jtorch._tensor import Tensor
from jtorch.engine import _requests as requests
from jtorch.nn import Module

_Model = TypeVar("_Model", bound=Callable[..., Any])


@overload
def compile(
    model: _Model,
    *,
    fullgraph: bool = False,
    dynamic: bool | None = None,
    backend: str = "inductor",
    mode: str | None = None,
    options: dict[str, Any] | None = None,
    disable: bool = False,
) -> _Model: ...
@overload
def compile(
    model: None = None,
    *,
    fullgraph: bool = False,
    dynamic: bool | None = None,
    backend: str = "inductor",
    mode: str | None = None,
    options: dict[str, Any] | None = None,
    disable: bool = False,
) -> Callable[[_Model], _Model]: ...
def compile(
    model: Callable[..., Any] | None = None,
    *,
    fullgraph: bool = False,
    dynamic: bool | None = None,
    backend: str = "inductor",
    mode: str | None = None,
    options: dict[str, Any] | None = None,
    disable: bool = False,
) -> Any:
    """Return a module or function whose work is fused from its first call.

    Its Python still runs on every call, so it never goes stale. Checks of computed indices wait for
    the next read instead of splitting the program.

    Args:
        fullgraph: raise if the code reads a value that it has computed.
        dynamic: True pads from the first call, so that one program serves many shapes. None does
            so from the second shape on, and False compiles every shape.
    """
    checked = requests.Options(fullgraph, dynamic, backend, mode, options, disable)

    def decorate(model: Any) -> Any:
        if isinstance(model, Module) and (request := checked.request()) is not None:
            return OptimizedModule(model, request)
        return checked.compiled(model)

    return decorate if model is None else decorate(model)


def mark_dynamic(
    t: Tensor, index: int | Sequence[int], *, min: int | None = None, max: int | None = None
) -> None:
    """Say that a dimension's size will change, so that work on it is padded from the first call.

    `min` and `max` are checked against its present size. Capacities grow as sizes need them.
    """
    sizes = [t.size(dim) for dim in ([index] if isinstance(index, int) else index)]
    for size in sizes:
        if (min is not None and size < min) or (max is not None and size > max):
            raise ValueError(f"mark_dynamic: the size {size} is not between {min} and {max}")
    requests.note_dynamic(t, sizes)


class OptimizedModule(Module):
    """A compiled module. Attributes that it lacks are those of the original, `_orig_mod`."""

    def __init__(self, module: Module, request: requests.CompileRequest) -> None:
        super().__init__()
        self.training, self._request = module.training, request
        self._orig_mod = module

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return requests.call_under(self._request, self._orig_mod, args, kwargs)

    def __getattr__(self, name: str) -> Any:
        original = vars(self).get("_modules", {}).get("_orig_mod")
        return original if name == "_orig_mod" else getattr(original, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "_orig_mod" or name in vars(self) or self._orig_mod is None:
            super().__setattr__(name, value)
        else:
            setattr(self._orig_mod, name, value)


def disable(fn: Any = None, recursive: bool = True, *, reason: str | None = None) -> Any:
    """Make a function run as it would outside `compile`."""

    def decorate(function: Any) -> Any:
        if isinstance(function, type | Module):
            return function
        return functools.wraps(function)(
            lambda *args, **kwargs: requests.call_under(None, function, args, kwargs)
        )

    return decorate if fn is None else decorate(fn)


def is_compiling() -> bool:
    """Return whether JAX is tracing this code. Under `compile` it runs as ordinary Python."""
    return local.traced


if TYPE_CHECKING:
    from jtorch._alias.shims import NullContext, never, nothing, unchanged

    # `_alias/table.py` serves these.
    allow_in_graph = assume_constant_result = nested_compile_region = unchanged
    cudagraph_mark_step_begin = reset = nothing
    is_dynamo_compiling = is_exporting = never
    set_stance = NullContext
else:

    def __getattr__(name: str) -> Any:
        return submodule(__name__, name)

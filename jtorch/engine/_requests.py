"""Asking for XLA programs from the first call, for `compile` and `Module.compile` alike."""

import dataclasses
import functools
from collections.abc import Callable, Iterable
from typing import Any

from jtorch._core.settings import local
from jtorch._engine import policy
from jtorch._engine.engine import engine
from jtorch._engine.policy import CompileRequest
from jtorch._tensor import Tensor

# Each of PyTorch's modes trades compile time for speed. XLA always gets its best settings.
_MODES = (None, "default", "reduce-overhead", "max-autotune", "max-autotune-no-cudagraphs")
_EAGER_BACKENDS = ("eager", "aot_eager")


@dataclasses.dataclass(frozen=True)
class Options:
    """The keyword arguments of `compile`."""

    fullgraph: bool = False
    dynamic: bool | None = None
    backend: str = "inductor"
    mode: str | None = None
    options: dict[str, Any] | None = None
    disable: bool = False

    def __post_init__(self) -> None:
        backend, mode, options = self.backend, self.mode, self.options
        if mode not in _MODES:
            raise RuntimeError(f"Unrecognized mode={mode}, should be one of: {_MODES[1:]}")
        if options or backend not in ("inductor", *_EAGER_BACKENDS):
            raise NotImplementedError(f"compile always uses XLA: got {backend=} and {options=}")

    def request(self) -> CompileRequest | None:
        """Return a new request, or None if the code is to run as it would anyway."""
        is_eager = self.disable or self.backend in _EAGER_BACKENDS
        return None if is_eager else CompileRequest(self.dynamic, self.fullgraph)

    def compiled(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Return a function whose every call is under one request."""
        if (request := self.request()) is None:
            return function
        return functools.wraps(function)(
            lambda *args, **kwargs: call_under(request, function, args, kwargs)
        )


def note_dynamic(tensor: Tensor, sizes: Iterable[int]) -> None:
    """Have work on these sizes compiled as padded programs, for as long as a tensor lives."""
    policy.marked_sizes.setdefault(tensor.untyped_storage(), set()).update(sizes)


def call_under(request: CompileRequest | None, function: Any, args: Any, kwargs: Any) -> Any:
    """Call a function, and have its work compiled if there is a request."""
    outer = local.compiling
    try:
        local.compiling = request
        return function(*args, **kwargs)
    finally:
        local.compiling = outer
        if request is not None:
            engine.request_compile(request)

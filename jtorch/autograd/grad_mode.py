"""Switches for recording gradients. Each is a context manager and a decorator, per thread."""

import contextlib
import copy
import warnings
from collections.abc import Callable
from typing import Any, Self, TypeVar, overload

from jtorch._core.contexts import context_decorator
from jtorch._core.settings import local

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _GradMode:
    enabled: bool
    inference: bool | None = None

    @overload
    def __new__(cls, function: _Function, /) -> _Function: ...  # type: ignore[misc]
    @overload
    def __new__(cls, *args: Any, **kwargs: Any) -> Self: ...
    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        made = super().__new__(cls)
        if len(args) == 1 and callable(args[0]):  # Used as a decorator without brackets.
            return cls()(args[0])
        return made

    def __enter__(self) -> None:
        vars(local).setdefault("outer_modes", []).append((local.grad_enabled, local.inference))
        local.grad_enabled = self.enabled
        if self.inference is not None:
            local.inference = self.inference

    def __exit__(self, *exception: object) -> None:
        local.grad_enabled, local.inference = vars(local)["outer_modes"].pop()

    def __call__(self, function: _Function) -> _Function:
        if isinstance(function, type):
            advice = (
                "Decorating classes is deprecated: it covers only `__init__`. Decorate methods."
            )
            warnings.warn(advice, FutureWarning, stacklevel=2)
        return context_decorator(self, function)

    def clone(self) -> Self:
        """Return a switch with the same setting."""
        return copy.copy(self)


class no_grad(_GradMode):
    """Stop recording gradients, in a block or a function, on this thread.

    Results do not require grad, so nothing is kept for a backward pass, and parameters may be
    written in place. It does not switch a module to evaluation: `eval()` does that.

    Example:
        >>> x = torch.ones(2, requires_grad=True)
        >>> with torch.no_grad():
        ...     (x * 2).requires_grad
        False
        >>> @torch.no_grad()
        ... def halve(weight):
        ...     weight /= 2
        >>> halve(x)
        >>> x
        tensor([0.5000, 0.5000], requires_grad=True)
    """

    enabled = False


class enable_grad(_GradMode):
    """Record gradients, even inside `no_grad`."""

    enabled = True


class inference_mode(_GradMode):
    """Stop recording gradients, as `no_grad` does."""

    def __init__(self, mode: bool = True) -> None:
        self.enabled, self.inference = not mode, mode


class set_grad_enabled(_GradMode):
    """Turn recording on or off: at once if simply called, or else for a block or a function."""

    def __init__(self, mode: bool) -> None:
        self.enabled = bool(mode)
        self._before: bool | None = local.grad_enabled
        local.grad_enabled = self.enabled

    def _undo_call(self) -> None:
        if self._before is not None:
            local.grad_enabled, self._before = self._before, None

    def __enter__(self) -> None:
        self._undo_call()
        super().__enter__()

    def __call__(self, function: _Function) -> _Function:
        self._undo_call()
        return super().__call__(function)


def is_grad_enabled() -> bool:
    """Return whether gradients are being recorded."""
    return local.grad_enabled


def is_inference_mode_enabled() -> bool:
    """Return whether `inference_mode` is on."""
    return local.inference


class set_multithreading_enabled(contextlib.ContextDecorator):
    """Allow or forbid a backward pass on other threads. It always runs on the calling one."""

    def __init__(self, mode: bool) -> None:
        self.mode, self._before = mode, local.multithreading
        local.multithreading = mode

    def __call__(self, function: _Function) -> _Function:
        self.__exit__()
        return super().__call__(function)

    def __enter__(self) -> None:
        local.multithreading = self.mode

    def __exit__(self, *exception: object) -> None:
        local.multithreading = self._before


def is_multithreading_enabled() -> bool:
    """Return this thread's last choice in `set_multithreading_enabled`."""
    return local.multithreading

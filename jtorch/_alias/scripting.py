"""TorchScript's classes and functions, for code that runs as ordinary Python here."""

from collections.abc import Callable
from typing import Any

from jtorch.futures import Future
from jtorch.nn import Module


class ScriptModule(Module):
    """A module like any other: its methods run as Python."""


class TracerWarning(Warning):
    """A warning that is never given, since nothing is traced."""


class Error(Exception):
    """What packages catch from TorchScript's interpreter. Code raises its own exceptions here."""


def Attribute(value: Any, type: Any) -> Any:
    """Return the value. Its type matters only to a compiler."""
    return value


def fork(func: Callable[..., Any], *args: Any, **kwargs: Any) -> Future[Any]:
    """Call a function at once, and return its result as a Future."""
    future: Future[Any] = Future()
    future.set_result(func(*args, **kwargs))
    return future


def wait(future: Future[Any]) -> Any:
    """Return the result of a Future."""
    return future.wait()

"""Start methods whose children can use JAX, and find `torch` where their parent does."""

import multiprocessing
import sys
from multiprocessing import context
from typing import Any

import jtorch

__all__ = [
    "get_all_sharing_strategies", "get_context", "get_sharing_strategy", "get_start_method",
    "set_sharing_strategy", "set_start_method",
]  # fmt: skip


class _Chosen:
    method: str | None = None


class _AliasingName(str):
    """A process's name, the one object of ours that a child unpickles before it runs `__main__`."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _name_after_aliasing, (str(self),)


def _name_after_aliasing(name: str) -> str:
    jtorch.install_as_torch()
    return name


class _Aliasing(multiprocessing.process.BaseProcess):
    def start(self) -> None:
        if sys.modules.get("torch") is jtorch:
            self.name = _AliasingName(self.name)
        super().start()


class SpawnProcess(_Aliasing, context.SpawnProcess):
    """A process that starts from a new interpreter."""


class _SpawnContext(context.SpawnContext):
    Process = SpawnProcess


_CONTEXTS: dict[str, Any] = {"spawn": _SpawnContext()}

if sys.platform != "win32":

    class ForkServerProcess(_Aliasing, context.ForkServerProcess):
        """A process that is forked from a clean server."""

    class _ForkServerContext(context.ForkServerContext):
        Process = ForkServerProcess

    _CONTEXTS["forkserver"] = _ForkServerContext()


def get_context(method: str | None = None) -> Any:
    """Return the `multiprocessing` API for a start method."""
    method = method or _Chosen.method or "spawn"
    return _CONTEXTS.get(method) or multiprocessing.get_context(method)


def get_start_method(allow_none: bool = False) -> str | None:
    """Return the start method that was set, or else `"spawn"`."""
    return _Chosen.method or (None if allow_none else "spawn")


def set_start_method(method: str | None, force: bool = False) -> None:
    """Choose how processes start, here and in Python's own `multiprocessing`."""
    if _Chosen.method is not None and not force:
        raise RuntimeError("context has already been set")
    multiprocessing.set_start_method(method, force=True)
    _Chosen.method = method


def get_all_sharing_strategies() -> set[str]:
    """Return the names that `set_sharing_strategy` accepts."""
    return {"file_descriptor", "file_system"}


def get_sharing_strategy() -> str:
    """Return how tensors in shared memory reach another process."""
    return "file_descriptor"


def set_sharing_strategy(new_strategy: str) -> None:
    """Check the name. Only `share_memory_()` takes a descriptor, so there is little to save."""
    if new_strategy not in get_all_sharing_strategies():
        raise ValueError(f"set_sharing_strategy: unknown strategy {new_strategy!r}.")

"""Context managers as decorators, of generators too."""

import functools
import inspect
from collections.abc import Callable, Generator
from typing import Any, Self, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])


def context_decorator(ctx: Any, func: _Function) -> _Function:
    """Return `func` run inside a context, or inside a new one from a factory.

    A generator is inside it only while it runs, and not between its items.
    """
    context = (lambda: ctx) if hasattr(ctx, "__enter__") else ctx

    def call(*args: Any, **kwargs: Any) -> Any:
        with context():
            return func(*args, **kwargs)

    def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        generator = func(*args, **kwargs)
        resume, given = generator.send, None
        while True:
            try:
                with context():
                    item = resume(given)
            except StopIteration as stop:
                return stop.value
            try:
                resume, given = generator.send, (yield item)
            except BaseException as error:
                resume, given = generator.throw, error

    wrapper = generate if inspect.isgeneratorfunction(func) else call
    return cast(_Function, functools.wraps(func)(wrapper))


class DecoratorContextManager:
    """The base of a context manager that also decorates. Each call enters a `clone()`."""

    def __call__(self, orig_func: _Function) -> _Function:
        return context_decorator(self.clone, orig_func)

    def clone(self) -> Self:
        """Return a context like this one. Override it if the constructor takes arguments."""
        return type(self)()

"""Who handles a call, and in which order."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from jtorch._tensor import Tensor
from jtorch._tensor.variants.sparse import SparseTensor

Function = Callable[..., Any]


class _State(threading.local):
    subclasses = True  # Whether the types of arguments may take over a call.
    modes: tuple[Any, ...] = ()


state = _State()


@contextlib.contextmanager
def _changed(subclasses: bool, modes: tuple[Any, ...]) -> Iterator[None]:
    before = state.subclasses, state.modes
    try:
        state.subclasses, state.modes = subclasses, modes
        yield
    finally:
        state.subclasses, state.modes = before


def disable_subclasses() -> contextlib.AbstractContextManager[None]:
    """Return a context in which no argument's `__torch_function__` is called."""
    return _changed(False, state.modes)


def disable_torch_function() -> contextlib.AbstractContextManager[None]:
    """Return a context in which neither arguments nor modes take over calls."""
    return _changed(False, ())


class _Ordinary:
    """As a subclass's `__torch_function__`, makes its instances act as plain tensors."""

    def __call__(self, func: Function, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        with disable_subclasses():
            return func(*args, **kwargs or {})


ordinary = _Ordinary()


def overrides(kind: type) -> bool:
    """Return whether instances of a class take over the calls that they are passed to."""
    return kind is not Tensor and getattr(kind, "__torch_function__", ordinary) is not ordinary


def claimants(arguments: Iterable[Any]) -> list[Any]:
    """Return one argument of each overriding type: subclasses first, then from left to right."""
    found: list[Any] = []
    for argument in arguments if state.subclasses else ():
        for each in argument if type(argument) in (tuple, list) else (argument,):
            kind = type(each)
            if overrides(kind) and kind not in map(type, found):
                bases = (at for at, other in enumerate(found) if issubclass(kind, type(other)))
                found.insert(next(bases, len(found)), each)
    return found


def offer(function: Function, found: list[Any], args: Any, kwargs: dict[str, Any]) -> Any:
    """Return the result of the innermost mode, or of the first claimant that accepts the call."""
    types = tuple(map(type, found))
    if modes := state.modes:
        with _changed(state.subclasses, modes[:-1]):
            result = modes[-1].__torch_function__(function, types, args, kwargs)
        if result is not NotImplemented or not found:
            return result
    for each in found:
        result = each.__torch_function__(function, types, args, kwargs)
        if result is not NotImplemented:
            return result
    if function.__name__.startswith("__"):  # Python then asks the other operand.
        return NotImplemented
    raise TypeError(
        f"no implementation found for 'torch.{function.__name__}' on types that implement "
        f"__torch_function__: {list(types)}"
    )


def handle_torch_function(
    public_api: Function, relevant_args: Iterable[Any], *args: Any, **kwargs: Any
) -> Any:
    """Let a mode, or one of `relevant_args`, carry out `public_api(*args, **kwargs)`."""
    return offer(public_api, claimants(relevant_args), args, kwargs)


def has_torch_function(relevant_args: Iterable[Any]) -> bool:
    """Return whether a mode or one of the arguments would take over a call."""
    return bool(state.modes or claimants(relevant_args))


def has_torch_function_variadic(*arguments: Any) -> bool:
    """Like `has_torch_function`, with the arguments given one by one."""
    return has_torch_function(arguments)


has_torch_function_unary = has_torch_function_variadic


def is_tensor_like(inp: Any) -> bool:
    """Return whether `inp` is a tensor, or has a `__torch_function__`."""
    return hasattr(type(inp), "__torch_function__")


def wrap_torch_function(dispatcher: Function) -> Callable[[Function], Function]:
    """Make a function overridable by the arguments that `dispatcher` picks from its own."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def overridable(*args: Any, **kwargs: Any) -> Any:
            relevant = tuple(dispatcher(*args, **kwargs))
            if has_torch_function(relevant):
                return handle_torch_function(overridable, relevant, *args, **kwargs)
            return function(*args, **kwargs)

        return overridable

    return decorate


def get_default_nowrap_functions() -> set[Function]:
    """Return the getters whose results keep their own class."""
    return {vars(Tensor)[name].__get__ for name in ("_base", "_grad", "grad")}


def _as_class(result: Any, cls: type) -> Any:
    if isinstance(result, Tensor):
        return result if isinstance(result, cls) or result.is_sparse else result.as_subclass(cls)
    if isinstance(result, tuple | list) and any(isinstance(each, Tensor) for each in result):
        rebuild = getattr(result, "_make", type(result))
        return rebuild(_as_class(each, cls) for each in result)
    return result


def _keep_class(cls: type, func: Function, types: Any, args: Any = (), kwargs: Any = None) -> Any:
    """Run `func` as on plain tensors, and give its results this class."""
    if not all(issubclass(cls, other) for other in types):
        return NotImplemented
    with disable_torch_function():
        return _as_class(func(*args, **kwargs or {}), cls)


Tensor.__torch_function__ = classmethod(_keep_class)  # type: ignore[attr-defined]
SparseTensor.__torch_function__ = ordinary  # type: ignore[attr-defined]

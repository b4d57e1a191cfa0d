"""The dispatch hook: the slow branch by which subclasses, other types and modes take over calls.

Every public function and method is wrapped by `overridable`, which looks at the types of its
arguments. The usual ones pass at once, and the rest are offered the call through
`__torch_function__`. Calls within the package use the bare functions.
"""

import contextlib
import functools
import sys
import threading
import types
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeGuard, TypeVar

import numpy as np

from jtorch._core.devices import CPU
from jtorch._core.errors import is_interruption, out_of_memory
from jtorch._core.naming import publish
from jtorch._tensor.base import TensorBase

Function = Callable[..., Any]
_Function = TypeVar("_Function", bound=Function)
_Class = TypeVar("_Class", bound=type)

# Types that are known not to take over calls, and those of them that operators accept.
plain_types: set[type] = set()
plain_operands: set[type] = set()
# An item for each mode that is active in any thread. While there are none, no call looks further.
modes: list[None] = []
# What `intercept_operator` returns for an operator that should run as usual.
PROCEED: Any = object()

_MAX_PLAIN_TYPES = 1024
_OPERANDS = (TensorBase, int, float, complex, np.ndarray, np.generic)
NUMPY_KEYWORDS = {"axis": "dim", "keepdims": "keepdim"}
# Functions that once took their factor before the last operands: its keyword, and their number.
_LEADING_FACTORS = {
    f"{name}{suffix}": found
    for name, found in {
        "add": ("alpha", 1), "sub": ("alpha", 1), "addcmul": ("value", 2), "addcdiv": ("value", 2),
    }.items()
    for suffix in ("", "_")
}  # fmt: skip
# These make, identify or print tensors, and are never taken over.
_NEVER_OVERRIDDEN = {
    *("as_subclass", "as_tensor", "asarray", "is_storage", "is_tensor", "tensor", "from_numpy"),
    *("__init__", "__new__", "__hash__", "__iter__", "__repr__", "__str__", "__format__"),
    *("__copy__", "__deepcopy__", "__getstate__", "__setstate__", "__reduce_ex__"),
}


class _State(threading.local):
    subclasses = True  # Whether the types of arguments may take over a call.
    modes: tuple[Any, ...] = ()


state = _State()


def overridable(function: _Function, shown: Function | None = None) -> _Function:
    """Return the public form of a function. Handlers are passed that, or else `shown`."""

    @functools.wraps(function)
    def public(*args: Any, **kwargs: Any) -> Any:
        is_unusual: object = modes
        for each in (*args, *kwargs.values()) if kwargs else args:
            if type(each) not in plain_types and _may_override(each):
                is_unusual = True
        if is_unusual and ((found := claimants((*args, *kwargs.values()))) or state.modes):
            return offer(shown or public, found, args, kwargs)
        try:
            return function(*args, **kwargs) if kwargs else function(*args)
        except (TypeError, MemoryError) as error:
            args, kwargs = _respell(error, function, args, kwargs)
        return public(*args, **kwargs)

    return public  # type: ignore[return-value]


_PUBLIC_CODE = overridable(len).__code__


def is_overridable(function: object) -> TypeGuard[Any]:
    """Return whether `overridable` has made a function."""
    return getattr(function, "__code__", None) is _PUBLIC_CODE


def _respell(
    error: Exception, function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Return the usual form of a call that used NumPy's keywords or an old order, or else raise."""
    if isinstance(error, MemoryError):
        raise out_of_memory(CPU, error) from None
    name = function.__name__
    renamed = {NUMPY_KEYWORDS.get(key, key): value for key, value in kwargs.items()}
    is_misnamed = any(f"keyword argument '{key}'" in str(error) for key in NUMPY_KEYWORDS)
    if is_misnamed and renamed.keys() != kwargs.keys() and len(renamed) == len(kwargs):
        return args, renamed
    if "keyword argument 'out'" in str(error) and kwargs.get("out", ...) is None:
        return args, {key: value for key, value in kwargs.items() if key != "out"}
    keyword, operands = _LEADING_FACTORS.get(name, ("", -3))
    if len(args) != operands + 2 or is_interruption(error):
        raise error
    advice = f"This overload of {name} is deprecated: pass the factor as {keyword}=."
    warnings.warn(advice, stacklevel=3)
    return (args[0], *args[2:]), {keyword: args[1], **kwargs}


def overridable_methods(cls: _Class) -> _Class:
    """Make the public methods of a class overridable."""
    for name, member in list(vars(cls).items()):
        is_public = not name.startswith("_") or name.endswith("__")
        if is_public and isinstance(member, types.FunctionType) and name not in _NEVER_OVERRIDDEN:
            setattr(cls, name, _public_form(member))
    return cls


class overridable_property(property):
    """A property that gives a tensor. Handlers are passed its `__get__`."""

    def __init__(self, getter: Function, *accessors: Any) -> None:
        bare = getter.__wrapped__ if is_overridable(getter) else getter  # `setter` makes a copy.
        super().__init__(overridable(bare, self.__get__), *accessors[:2])
        self.__doc__ = getter.__doc__


# One public form for each function, whatever names it is exported under.
_public_form = functools.cache(overridable)


def export_overridable(module: str) -> None:
    """Replace the ops that a public module has imported with their overridable forms."""
    namespace = vars(sys.modules[module])
    for name, each in list(namespace.items()):
        is_op = isinstance(each, types.FunctionType) and each.__module__.startswith("jtorch._ops")
        if is_op and name not in _NEVER_OVERRIDDEN:
            namespace[name] = _public_form(each)
    publish(module)


def intercept_operator(shown: str, tensor: TensorBase, other: object) -> Any:
    """Return the result of a binary operator on unusual types, or PROCEED if it should run.

    Handlers are passed the method of Tensor that `shown` names.
    """
    found = claimants([each for each in (tensor, other) if _may_override(each)])
    if not (isinstance(other, _OPERANDS) or any(each is other for each in found)):
        return NotImplemented
    if not (found or state.modes):
        return PROCEED
    method = getattr(TensorBase._plain_class, shown)
    return offer(method, found, (tensor, other), {}, is_operator=True)


# Who takes over a call


class _Ordinary:
    """As a subclass's `__torch_function__`, makes its instances act as plain tensors."""

    def __call__(self, func: Function, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        with disable_subclasses():
            return func(*args, **kwargs or {})


ordinary = _Ordinary()


def overrides(kind: type) -> bool:
    """Return whether instances of a class take over the calls that they are passed to."""
    handler = getattr(kind, "__torch_function__", ordinary)
    return handler is not ordinary and kind is not TensorBase._plain_class


def _may_override(argument: Any) -> bool:
    """Return whether an argument, or an item of it, takes over calls. Remember those that don't."""
    kind = type(argument)
    if kind is tuple or kind is list:
        if plain_types.issuperset(map(type, argument)):
            return False
        return any([*map(_classify, set(map(type, argument)) - {tuple, list})])
    return _classify(kind)


def _classify(kind: type) -> bool:
    if issubclass(kind, TensorBase) and hasattr(kind, "__torch_dispatch__"):
        raise NotImplementedError(
            f"{kind.__name__} defines __torch_dispatch__, which jtorch does not support. "
            "Use __torch_function__."
        )
    if overrides(kind):
        return True
    if len(plain_types) < _MAX_PLAIN_TYPES:
        plain_types.add(kind)
        if issubclass(kind, _OPERANDS):
            plain_operands.add(kind)
    return False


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


def offer(
    function: Function,
    found: list[Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    is_operator: bool = False,
) -> Any:
    """Return the result of the innermost mode, or of the first claimant that accepts the call."""
    kinds = tuple(map(type, found))
    if active := state.modes:
        with _changed(state.subclasses, active[:-1]):
            result = active[-1].__torch_function__(function, kinds, args, kwargs)
        if result is not NotImplemented or not found:
            return result
    for each in found:
        result = each.__torch_function__(function, kinds, args, kwargs)
        if result is not NotImplemented:
            return result
    if is_operator:  # Python then asks the other operand.
        return NotImplemented
    raise TypeError(
        f"no implementation found for 'torch.{function.__name__}' on types that implement "
        f"__torch_function__: {list(kinds)}"
    )


@contextlib.contextmanager
def _changed(subclasses: bool, active: tuple[Any, ...]) -> Iterator[None]:
    before = state.subclasses, state.modes
    try:
        state.subclasses, state.modes = subclasses, active
        yield
    finally:
        state.subclasses, state.modes = before


def disable_subclasses() -> contextlib.AbstractContextManager[None]:
    """Return a context in which no argument's `__torch_function__` is called."""
    return _changed(False, state.modes)


def disable_torch_function() -> contextlib.AbstractContextManager[None]:
    """Return a context in which neither arguments nor modes take over calls."""
    return _changed(False, ())

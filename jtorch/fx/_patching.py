"""Replaces functions and methods while a trace lasts, so that their calls can be recorded."""

import builtins
import contextlib
import functools
import sys
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from jtorch.fx._codegen import LEAVES
from jtorch.fx.proxy import proxies_in
from jtorch.nn.modules._tree import drop_shortcuts

_Wrapped = TypeVar("_Wrapped", bound=Callable[..., Any] | str)
_Globals = dict[str, Any]

# What `wrap` has been given: the globals of a module, by their `id` and a name in them.
_wrapped: dict[tuple[int, str], _Globals] = {}


def wrap(fn_or_name: _Wrapped) -> _Wrapped:
    """Have traces record the calls that this file makes of a function, and not look inside it.

    Use it at the top level of the file: as a decorator, or with a name such as "len".
    """
    name = fn_or_name if isinstance(fn_or_name, str) else getattr(fn_or_name, "__name__", None)
    if name is None:
        raise RuntimeError(f"wrap() takes a function or its name, not {fn_or_name!r}")
    namespace = sys._getframe(1).f_globals
    _wrapped[id(namespace), name] = namespace
    return fn_or_name


class Patcher(contextlib.ExitStack):
    """Makes replacements, and takes them back on exit."""

    def __init__(self) -> None:
        super().__init__()
        self._visited: set[int] = set()

    def patch(self, frame_dict: _Globals, name: str, new_fn: Any, deduplicate: bool = True) -> None:
        """Replace a global, or hide a builtin."""
        if name in frame_dict:
            self.callback(frame_dict.__setitem__, name, frame_dict[name])
        else:
            self.callback(frame_dict.pop, name)
        frame_dict[name] = new_fn

    def patch_method(self, cls: type, name: str, new_fn: Any, deduplicate: bool = True) -> None:
        """Replace a method, which the class may have inherited."""
        if name in vars(cls):
            self.callback(setattr, cls, name, vars(cls)[name])
        else:
            self.callback(delattr, cls, name)
        setattr(cls, name, new_fn)
        if name == "__getattr__":
            drop_shortcuts(cls)

    def visit_once(self, thing: Any) -> bool:
        """Return whether this is the first time that an object is seen."""
        is_new = id(thing) not in self._visited
        self._visited.add(id(thing))
        return is_new


def patch_wrapped_functions(patcher: Patcher) -> None:
    """Make the functions that `wrap` was given record their calls."""
    for (_, name), namespace in list(_wrapped.items()):
        _record_calls(patcher, namespace, name)


def autowrap_check(patcher: Patcher, frame_dict: _Globals, function_ids: Collection[int]) -> None:
    """Make those of a module's globals whose `id` is listed record their calls."""
    if patcher.visit_once(frame_dict):
        names = {name for name, each in frame_dict.items() if id(each) in function_ids}
        for name in names.union(frame_dict.get(LEAVES, ())):
            _record_calls(patcher, frame_dict, name)


def _record_calls(patcher: Patcher, namespace: _Globals, name: str) -> None:
    function = namespace.get(name, getattr(builtins, name, None))
    if not callable(function) or hasattr(function, "_records_calls"):
        return

    @functools.wraps(function, updated=())
    def recording(*args: Any, **kwargs: Any) -> Any:
        if not (proxies := proxies_in((args, kwargs))):
            return function(*args, **kwargs)
        return proxies[0].tracer.create_proxy("call_function", function, args, kwargs)

    vars(recording)["_records_calls"] = True
    patcher.patch(namespace, name, recording)

"""Makes public functions look for `__torch_function__`, but only while something needs them to.

Looking costs every call a little. So when the first overriding tensor or mode appears, each public
function's code is swapped for a guard that looks, and it is swapped back soon after the last has
gone. The functions keep their identity, which handlers compare and `from torch import` has copied.
"""

import functools
import importlib
import inspect
import threading
import weakref
from collections.abc import Iterator, Sequence
from types import CodeType, FunctionType
from typing import Any

from jtorch._tensor import Tensor
from jtorch._tensor.dispatch.declaration import method
from jtorch._tensor.dispatch.variant import Op
from jtorch.overrides._protocol import Function, claimants, offer, overrides, state

_NAMESPACES = ("", ".nn.functional", ".linalg", ".fft", ".special", ".nn.init", ".autograd")
_IMPLEMENTATIONS = ("jtorch._ops", "jtorch._tensor", "jtorch.special", "jtorch.linalg")
_ALSO_GUARDED = {"grad", "constant_", "kaiming_uniform_", "normal_", "uniform_"}
# These make or identify tensors, and are never taken over.
_UNGUARDED = {
    *("as_subclass", "as_tensor", "asarray", "is_storage", "is_tensor", "tensor", "from_numpy"),
    *("__init__", "__new__", "__hash__", "__iter__", "__repr__", "__str__", "__format__"),
    *("__copy__", "__deepcopy__", "__getstate__", "__setstate__", "__reduce_ex__"),
}
_VIEW_PROPERTIES = ("H", "T", "imag", "mH", "mT", "real")
# Handlers see an operator as the method that it stands for.
_OPERATORS = {
    **{f"__{name}__": name for name in ("add", "sub", "mul", "matmul", "lt", "le", "gt", "ge")},
    **{f"__i{name}__": f"{name}_" for name in ("add", "sub", "mul")},
    "__radd__": "add",
    "__rmul__": "mul",
    "__truediv__": "div",
    "__itruediv__": "div_",
}
_PLAIN = frozenset({Tensor, int, float, bool, str, slice, type(None)})
# Calls without any overrider after which the guards go, so that a loop does not keep swapping.
_PATIENCE = 4096


class _Guards:
    """The guards, and the objects that need them."""

    def __init__(self) -> None:
        self.users: dict[int, Any] = {}
        self.idle_calls = 0
        self.installed: list[FunctionType] = []
        self.lock = threading.RLock()

    def keep_for(self, user: Any) -> None:
        """Guard every public function for as long as `user` exists."""
        key, users = id(user), self.users
        users[key], self.idle_calls = weakref.ref(user, lambda _: users.pop(key, None)), 0
        with self.lock:
            if not self.installed:
                self.installed = [_guard(*pair) for pair in _public_functions().items()]

    def note_idle_call(self) -> None:
        self.idle_calls += 1
        if self.idle_calls > _PATIENCE:
            with self.lock:
                if not self.users:
                    functions, self.installed = self.installed, []
                    for function in functions:
                        _restore(function)


_guards = _Guards()


def _members(owner: Any) -> Iterator[tuple[str, FunctionType]]:
    for name, member in list(vars(owner).items()):
        is_public = name[0] != "_" or (name[:2] == "__" and owner is Tensor)
        if is_public and isinstance(member, FunctionType) and name not in _UNGUARDED:
            defined_in = inspect.unwrap(member).__globals__.get("__name__", "")
            if defined_in.startswith(_IMPLEMENTATIONS) or name in _ALSO_GUARDED:
                yield name, member


def get_overridable_functions() -> dict[Any, list[Function]]:
    """Return the functions that `__torch_function__` can take over, by namespace."""
    owners = [*(importlib.import_module(f"jtorch{name}") for name in _NAMESPACES), Tensor]
    return {owner: [member for _, member in _members(owner)] for owner in owners}


def resolve_name(f: Function) -> str | None:
    """Return a public function's dotted name, such as `torch.add`."""
    names = [
        f"{'torch.Tensor' if owner is Tensor else owner.__name__[1:]}.{name}"
        for owner in get_overridable_functions()
        for name, member in _members(owner)
        if member is f
    ]
    return min(names, key=lambda name: not name.endswith(f".{f.__name__}"), default=None)


@functools.cache
def _public_functions() -> dict[Any, Function]:
    """Return each function to guard, with the function that handlers are shown."""
    shown: dict[Any, Function] = {
        each: each for members in get_overridable_functions().values() for each in members
    }
    shown |= {vars(Tensor)[name]: vars(Tensor)[plain] for name, plain in _OPERATORS.items()}
    for name in _VIEW_PROPERTIES:
        shown.setdefault(vars(Tensor)[name].fget, vars(Tensor)[name].__get__)
    return shown


@functools.cache
def _template(cells: int) -> CodeType:
    """Return code that calls its constant `...`, and fits a function with so many closure cells."""
    names = "".join(f"cell{number}, " for number in range(cells))
    inner = f"lambda *args, **kwargs: ({names}) if False else (look := ...)(args, kwargs)"
    return eval(f"lambda {names}: {inner}")(*[None] * cells).__code__


def _guard(function: Any, shown: Function) -> FunctionType:
    body = FunctionType(function.__code__, function.__globals__, None, None, function.__closure__)
    body.__defaults__, body.__kwdefaults__ = function.__defaults__, function.__kwdefaults__

    def look(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if not _guards.users:
            _guards.note_idle_call()
        elif kwargs or state.modes or not _PLAIN.issuperset(map(type, args)):
            found = claimants((*args, *kwargs.values()))
            if found or state.modes:
                return offer(shown, found, args, kwargs)
        return body(*args, **kwargs)

    template = _template(len(function.__closure__ or ()))
    constants = tuple(look if each is ... else each for each in template.co_consts)
    vars(function).setdefault("__wrapped__", body)  # This keeps the signature.
    function._body = body
    function.__code__ = template.replace(co_consts=constants, co_name=function.__name__)
    return function


def _restore(function: Any) -> None:
    body = vars(function).pop("_body")
    function.__defaults__, function.__kwdefaults__ = body.__defaults__, body.__kwdefaults__
    function.__code__ = body.__code__
    if function.__wrapped__ is body:
        del function.__wrapped__


@method
def _start_overriding(self: Tensor) -> None:
    """Note a new instance of a subclass."""
    if overrides(type(self)):
        _guards.keep_for(self)


@method
def _hand_over(op: Op, operands: Sequence[Any], statics: Sequence[Any]) -> Any:
    """Offer an op's call to an operand that is no tensor, when its class is first met."""
    arguments = op.arguments(operands, statics)
    found = claimants(arguments.values())
    if all(id(type(each)) in _guards.users for each in found):
        kinds = ", ".join(type(each).__name__ for each in operands)
        raise TypeError(f"{op.name}(): expected tensors or numbers, not ({kinds})")
    for each in found:
        _guards.keep_for(type(each))
    args = [arguments.pop(p.declared.name) for p in op.parameters if _is_required(p.declared)]
    defaults = {p.declared.name: p.declared.default for p in op.parameters}
    kwargs = {name: value for name, value in arguments.items() if value is not defaults[name]}
    return offer(op.public, found, tuple(args), kwargs)


def _is_required(parameter: Any) -> bool:
    return parameter.default is parameter.empty and parameter.kind is not parameter.KEYWORD_ONLY


class TorchFunctionMode:
    """A context whose `__torch_function__` gets every call made inside it, in this thread."""

    def __torch_function__(
        self, func: Function, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        """Carry out a call. The mode is off meanwhile, so `func(*args, **kwargs)` is allowed."""
        raise NotImplementedError(f"{type(self).__name__} must define __torch_function__")

    def __enter__(self) -> "TorchFunctionMode":
        _guards.keep_for(self)
        state.modes = (*state.modes, self)
        return self

    def __exit__(self, *exception: object) -> None:
        state.modes = state.modes[:-1]

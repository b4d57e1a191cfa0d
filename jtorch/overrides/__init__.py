"""`__torch_function__`: how tensor subclasses, other types and modes take over calls."""

import functools
import importlib
from collections.abc import Callable, Iterable
from typing import Any, Self

from jtorch._core.naming import publish
from jtorch._tensor import Tensor
from jtorch._tensor.dispatch import hook
from jtorch._tensor.dispatch.hook import Function
from jtorch._tensor.dispatch.hook import disable_subclasses as disable_subclasses
from jtorch._tensor.dispatch.hook import disable_torch_function as disable_torch_function
from jtorch._tensor.dispatch.hook import ordinary as ordinary

_NAMESPACES = ("", ".nn.functional", ".linalg", ".fft", ".special", ".nn.init", ".autograd")


class TorchFunctionMode:
    """A context whose `__torch_function__` gets every call made inside it, in this thread."""

    def __torch_function__(
        self, func: Function, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        """Carry out a call. The mode is off meanwhile, so `func(*args, **kwargs)` is allowed."""
        raise NotImplementedError(f"{type(self).__name__} must define __torch_function__")

    def __enter__(self) -> Self:
        hook.modes.append(None)
        hook.state.modes = (*hook.state.modes, self)
        return self

    def __exit__(self, *exception: object) -> None:
        hook.state.modes = hook.state.modes[:-1]
        hook.modes.pop()


def handle_torch_function(
    public_api: Function, relevant_args: Iterable[Any], *args: Any, **kwargs: Any
) -> Any:
    """Let a mode, or one of `relevant_args`, carry out `public_api(*args, **kwargs)`."""
    return hook.offer(public_api, hook.claimants(relevant_args), args, kwargs)


def has_torch_function(relevant_args: Iterable[Any]) -> bool:
    """Return whether a mode or one of the arguments would take over a call."""
    return bool(hook.state.modes or hook.claimants(relevant_args))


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
    return {getattr(Tensor, name).__get__ for name in ("_base", "_grad", "grad")}


def _overridable_members() -> dict[Any, dict[str, Function]]:
    owners = [*(importlib.import_module(f"jtorch{name}") for name in _NAMESPACES), Tensor]
    members = {owner: dir(owner) if owner is Tensor else list(vars(owner)) for owner in owners}
    return {
        owner: {n: f for n in names if hook.is_overridable(f := getattr(owner, n, None))}
        for owner, names in members.items()
    }


def get_overridable_functions() -> dict[Any, list[Function]]:
    """Return the functions that `__torch_function__` can take over, by namespace."""
    return {owner: list(found.values()) for owner, found in _overridable_members().items()}


def resolve_name(f: Function) -> str | None:
    """Return a public function's dotted name, such as `torch.add`."""
    return _names().get(f)


@functools.cache
def _names() -> dict[Function, str]:
    names: dict[Function, str] = {}
    for owner, found in _overridable_members().items():
        prefix = "torch.Tensor" if owner is Tensor else owner.__name__.removeprefix("j")
        for name in sorted(found, key=lambda name: name != found[name].__name__):
            names.setdefault(found[name], f"{prefix}.{name}")
    return names


publish(__name__)

"""The part of Module that holds parameters, buffers and children, and walks over them."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Self

from jtorch import Tensor
from jtorch._core.hooks import HookTable
from jtorch.nn.parameter import Buffer, Parameter

if TYPE_CHECKING:
    from jtorch.nn.modules.module import Module


_global_buffer_registration_hooks: HookTable = OrderedDict()
_global_module_registration_hooks: HookTable = OrderedDict()
_global_parameter_registration_hooks: HookTable = OrderedDict()

_STORES = ("_parameters", "_buffers", "_modules")


class _Shortcut:
    """Finds a member such as `self.weight` without the failed lookup before `__getattr__`.

    One is left on a module's class the first time that a member is read. It keeps no value, so
    code that edits `_parameters` directly still works, and it steps aside when it does not apply.
    """

    __slots__ = ("name", "owner", "store")

    def __init__(self, owner: Any, store: str, name: str) -> None:
        self.owner, self.store, self.name = owner, store, name

    def __get__(self, module: Any, cls: type) -> Any:
        if type(module) is self.owner:
            try:
                return module.__dict__[self.store][self.name]
            except KeyError:
                pass
        if self.owner not in cls.__mro__:  # The class was copied.
            raise AttributeError(self.name)
        return getattr(super(self.owner, cls if module is None else module), self.name)


def drop_shortcuts(cls: type) -> None:
    """Send the members of a class and its subclasses through `__getattr__` again."""
    for name in [name for name, each in vars(cls).items() if type(each) is _Shortcut]:
        delattr(cls, name)
    subclass: type
    for subclass in cls.__subclasses__():
        drop_shortcuts(subclass)


def _declares(cls: type, name: str) -> bool:
    """Say whether `name` is a class attribute that somebody wrote."""
    return any(type(vars(c)[name]) is not _Shortcut for c in cls.__mro__ if name in vars(c))


def _assign_buffer(module: ModuleTree, name: str, value: Any, persistent: bool) -> None:
    # A subclass's `register_buffer` may be older than its third argument.
    module.register_buffer(name, value, *([] if persistent else [False]))


def join(prefix: str, name: str) -> str:
    """Return the dotted path of the member `name` under `prefix`."""
    return f"{prefix}.{name}" if prefix else name


class ModuleTree:
    """Registration and traversal. Use it through Module."""

    _parameters: dict[str, Parameter | None]
    _buffers: dict[str, Tensor | None]
    _modules: dict[str, Any]
    _non_persistent_buffers_set: set[str]

    def __getattr__(self, name: str) -> Any:
        state, cls = self.__dict__, type(self)
        for store in _STORES:
            if name in state.get(store, ()):
                is_plain = cls.__getattr__ is ModuleTree.__getattr__ and name.isidentifier()
                # A shortcut on Module itself would be in the `dir` of every class of module.
                is_plain = is_plain and cls.__module__ != "jtorch.nn.modules.module"
                if is_plain and name not in vars(cls) and not _declares(cls, name):
                    setattr(cls, name, _Shortcut(cls, store, name))
                return state[store][name]
        raise AttributeError(f"{cls.__name__!r} object has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        state = self.__dict__
        is_tensor = isinstance(value, Tensor)
        if is_tensor and isinstance(value, Parameter):
            self._unregister(name, "_parameters")
            self.register_parameter(name, value)
        elif name in state.get("_parameters", ()):
            _check_type(value, Parameter, "parameter", name)
            self.register_parameter(name, value)
        elif isinstance(value, ModuleTree) or name in state.get("_modules", ()):
            _check_type(value, ModuleTree, "child module", name)
            self._unregister(name, "_modules")
            self._store_member("_modules", name, value, _global_module_registration_hooks)
        elif is_tensor and isinstance(value, Buffer):
            self._unregister(name, "_buffers")
            _assign_buffer(self, name, value, value.persistent)
        elif name in state.get("_buffers", ()):
            _assign_buffer(self, name, value, name not in self._non_persistent_buffers_set)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        if any(name in self.__dict__.get(store, ()) for store in _STORES):
            self._unregister(name)
        else:
            super().__delattr__(name)

    def __dir__(self) -> list[str]:
        names = {name for name in dir(type(self)) if _declares(type(self), name)}
        names.update(self.__dict__, self._parameters, self._buffers, self._modules)
        return sorted(name for name in names if not name[0].isdigit())

    def _require_init(self) -> None:
        if "_modules" not in self.__dict__:
            raise AttributeError(
                "cannot assign parameters, buffers or modules before Module.__init__() call. "
                f"Start {type(self).__name__}.__init__ with super().__init__()."
            )

    def _unregister(self, name: str, but: str | None = None) -> None:
        """Forget whatever is called `name`, except in the store `but`."""
        self._require_init()
        state = self.__dict__
        state.pop(name, None)
        self._non_persistent_buffers_set.discard(name)
        for store in _STORES:
            if store != but:
                state[store].pop(name, None)

    def _check_name(self, store: str, kind: str, name: str) -> None:
        self._require_init()
        if not isinstance(name, str):
            raise TypeError(f"{kind} name should be a string. Got {type(name).__name__}")
        if not name or "." in name:
            raise KeyError(f'{kind} name can\'t contain "." or be empty, got {name!r}')
        if name not in self.__dict__[store] and hasattr(self, name):
            raise KeyError(f"attribute {name!r} already exists")

    def _store_member(self, store: str, name: str, value: Any, hooks: HookTable) -> None:
        for hook in hooks.values():
            if (replacement := hook(self, name, value)) is not None:
                value = replacement
        self.__dict__[store][name] = value

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        """Add a parameter. None reserves the name, and is left out of `parameters()`."""
        self._check_name("_parameters", "parameter", name)
        _check_type(param, Parameter, "parameter", name)
        if param is None:
            self._parameters[name] = None
        elif param.grad_fn is not None:
            raise ValueError(
                f"Cannot assign non-leaf Tensor to parameter {name!r}. "
                "Compute values that depend on other tensors in forward()."
            )
        else:
            self._store_member("_parameters", name, param, _global_parameter_registration_hooks)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Add a tensor that moves with the module untrained, and is saved if `persistent`."""
        self._check_name("_buffers", "buffer", name)
        if not hasattr(tensor, "__torch_function__"):
            _check_type(tensor, Tensor, "buffer", name)
        self._store_member("_buffers", name, tensor, _global_buffer_registration_hooks)
        if persistent:
            self._non_persistent_buffers_set.discard(name)
        else:
            self._non_persistent_buffers_set.add(name)

    def add_module(self, name: str, module: Module | None) -> None:
        """Add a child module."""
        if module is not None and not isinstance(module, ModuleTree):
            raise TypeError(f"{type(module).__name__} is not a Module subclass")
        self._check_name("_modules", "module", name)
        self._store_member("_modules", name, module, _global_module_registration_hooks)

    def register_module(self, name: str, module: Module | None) -> None:
        """Add a child module, as `add_module` does."""
        self.add_module(name, module)

    def get_submodule(self, target: str) -> Module:
        """Return the module at a dotted path; "" is this module."""
        module: Any = self
        for name in target.split(".") if target else ():
            module = getattr(module, name)
            if not isinstance(module, ModuleTree):
                raise AttributeError(f"`{name}` in {target!r} is not an nn.Module")
        return module

    def set_submodule(self, target: str, module: Module, strict: bool = False) -> None:
        """Put `module` at a dotted path. If `strict`, one must be there already."""
        if not target:
            raise ValueError("Cannot set the submodule without a target name")
        if not isinstance(module, ModuleTree):
            raise ValueError(f"`module` is not an nn.Module, found {type(module)}")
        path, _, name = target.rpartition(".")
        parent = self.get_submodule(path)
        if strict or hasattr(parent, name):
            parent.get_submodule(name)
        setattr(parent, name, module)

    def get_parameter(self, target: str) -> Parameter:
        """Return the parameter at a dotted path."""
        path, _, name = target.rpartition(".")
        if not isinstance(parameter := getattr(self.get_submodule(path), name), Parameter):
            raise AttributeError(f"`{target}` is not an nn.Parameter")
        return parameter

    def get_buffer(self, target: str) -> Tensor:
        """Return the buffer at a dotted path."""
        path, _, name = target.rpartition(".")
        buffer = getattr(owner := self.get_submodule(path), name)
        if name not in owner._buffers:
            raise AttributeError(f"`{target}` is not a buffer")
        return buffer

    def named_modules(
        self, memo: set[Any] | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Any]]:
        """Yield this module and all below it with their paths, parents first."""
        memo = set() if memo is None else memo
        if self in memo:
            return
        if remove_duplicate:
            memo.add(self)
        yield prefix, self
        for name, child in self._modules.items():
            if child is not None:
                yield from child.named_modules(memo, join(prefix, name), remove_duplicate)

    def modules(self, remove_duplicate: bool = True) -> Iterator[Module]:
        """Yield this module and all below it, parents first."""
        return (module for _, module in self.named_modules(remove_duplicate=remove_duplicate))

    def named_children(self) -> Iterator[tuple[str, Module]]:
        """Yield each distinct direct child with its name."""
        return self._named_members(lambda module: module._modules.items(), recurse=False)

    def children(self) -> Iterator[Module]:
        """Yield each distinct direct child."""
        return (child for _, child in self.named_children())

    def _named_members(
        self,
        get_members_fn: Callable[[Any], Iterable[tuple[str, Any]]],
        prefix: str = "",
        recurse: bool = True,
        remove_duplicate: bool = True,
    ) -> Iterator[tuple[str, Any]]:
        owners: Iterable[tuple[str, Any]] = [(prefix, self)]
        if recurse:
            owners = self.named_modules(prefix=prefix, remove_duplicate=remove_duplicate)
        # The members are kept so that a caller who replaces them cannot make an id recur.
        seen: dict[int, Any] = {id(None): None}
        for path, owner in owners:
            for name, member in get_members_fn(owner):
                if id(member) not in seen:
                    if remove_duplicate:
                        seen[id(member)] = member
                    yield (f"{path}.{name}" if path else name), member

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        """Yield parameters with their paths. A tied one appears once, under its first path."""
        return self._named_members(
            lambda module: module._parameters.items(), prefix, recurse, remove_duplicate
        )

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        """Yield each distinct parameter, as an optimizer wants them."""
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        """Yield buffers with their paths. A shared one appears once, under its first path."""
        return self._named_members(
            lambda module: module._buffers.items(), prefix, recurse, remove_duplicate
        )

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        """Yield each distinct buffer."""
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def apply(self, fn: Callable[[Any], object]) -> Self:
        """Call `fn` on every module, children before their parent, and return this one."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self


def _check_type(value: Any, expected: type, kind: str, name: str) -> None:
    if value is not None and not isinstance(value, expected):
        wanted = "Module" if expected is ModuleTree else expected.__name__
        raise TypeError(
            f"cannot assign {type(value).__name__!r} as {kind} {name!r} ({wanted} or None expected)"
        )

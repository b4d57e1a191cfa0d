"""Replace a module's tensor with a function of other tensors, computed whenever it is read."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from typing import Any

import jtorch
from jtorch import Tensor
from jtorch.nn.modules.container import ModuleDict, ModuleList
from jtorch.nn.modules.module import Module
from jtorch.nn.parameter import (
    Parameter,
)

_cache: ContextVar[dict[Module, Tensor] | None] = ContextVar("parametrized values", default=None)


@contextlib.contextmanager
def cached() -> Iterator[None]:
    """Compute each parametrized tensor only once within this block."""
    outer = _cache.get()
    token = _cache.set({} if outer is None else outer)
    try:
        yield
    finally:
        _cache.reset(token)


def _register(module: Module, name: str, tensor: Tensor) -> None:
    if isinstance(tensor, Parameter):
        module.register_parameter(name, tensor)
    else:
        module.register_buffer(name, tensor)


def _check_same_form(old: Tensor, new: Any, maker: str = "A parametrization") -> None:
    if not isinstance(new, Tensor):
        raise ValueError(f"{maker} must return a tensor. Got {type(new).__name__}.")
    for fact in ("dtype", "shape"):
        if getattr(old, fact) != getattr(new, fact):
            raise ValueError(
                f"{maker} may not change the {fact} of the tensor unless unsafe=True, "
                f"but {getattr(old, fact)} became {getattr(new, fact)}."
            )


class ParametrizationList(ModuleList):
    """The chain of parametrizations of one tensor, and its inputs.

    One input is called `original`; several are `original0`, `original1` and so on.
    """

    def __init__(self, modules: Sequence[Module], original: Tensor, unsafe: bool = False) -> None:
        if not modules:
            raise ValueError("ParametrizationList requires one or more modules.")
        super().__init__(modules)
        self.unsafe = unsafe
        before: Any = original.detach()
        inputs = before
        for module in reversed(modules):
            if hasattr(module, "right_inverse"):
                with jtorch.no_grad(), contextlib.suppress(NotImplementedError):
                    inputs = module.right_inverse(inputs)
        self.is_tensor = isinstance(inputs, Tensor)
        self.ntensors = len(inputs) if isinstance(inputs, Sequence) else 1
        if self.is_tensor:
            # The parameter keeps its identity, so that an optimizer goes on training it.
            _register(self, "original", original)
            self._set_inputs(inputs)
        else:
            for name, part in zip(self._input_names(), self._check_inputs(inputs)):
                is_trained = isinstance(original, Parameter)
                _register(
                    self, name, Parameter(part, original.requires_grad) if is_trained else part
                )
        if not unsafe:
            _check_same_form(before, self())

    def _input_names(self) -> list[str]:
        return ["original"] if self.is_tensor else [f"original{i}" for i in range(self.ntensors)]

    def _check_inputs(self, inputs: Any) -> Sequence[Tensor]:
        parts = [inputs] if self.is_tensor else inputs
        is_complete = isinstance(parts, Sequence) and len(parts) == self.ntensors
        if not is_complete or not all(isinstance(part, Tensor) for part in parts):
            raise ValueError(
                f"right_inverse must return {self.ntensors} tensor(s), got {type(inputs).__name__}"
            )
        return parts

    def _set_inputs(self, inputs: Any) -> None:
        pairs = [
            (getattr(self, name), part)
            for name, part in zip(self._input_names(), self._check_inputs(inputs))
        ]
        for old, new in pairs:
            if old.dtype != new.dtype:
                raise ValueError(
                    f"right_inverse may not change the dtype {old.dtype} to {new.dtype}"
                )
        for old, new in pairs:
            old.data = new

    def right_inverse(self, value: Any) -> None:
        """Set the inputs so that the chain computes `value`, or its nearest match."""
        for module in reversed(list(self)):
            if not hasattr(module, "right_inverse"):
                raise RuntimeError(f"{type(module).__name__} does not implement right_inverse.")
            with jtorch.no_grad():
                value = module.right_inverse(value)
        self._set_inputs(value)

    def forward(self) -> Tensor:
        values = [getattr(self, name) for name in self._input_names()]
        for module in self:
            values = [module(*values)]
        return values[0]


def _computed(name: str) -> property:
    def read(module: Module) -> Tensor:
        chain, cache = module.parametrizations[name], _cache.get()
        if cache is None:
            return chain()
        if chain not in cache:
            cache[chain] = chain()
        return cache[chain]

    return property(read, lambda module, value: module.parametrizations[name].right_inverse(value))


@functools.cache
def _parametrized_class(base: type, names: tuple[str, ...]) -> type:
    """Return the subclass of `base` in which each of `names` is a computed property."""

    def reduce(module: Module, protocol: int) -> tuple[Any, ...]:
        return _blank_parametrized, (base, names), module.__getstate__()

    members = {name: _computed(name) for name in names} | {"__reduce_ex__": reduce}
    return type(f"Parametrized{base.__name__}", (base,), members)


def _blank_parametrized(base: type, names: tuple[str, ...]) -> Any:
    return object.__new__(_parametrized_class(base, names))


def _update_class(module: Module, base: type) -> None:
    names = tuple(module.parametrizations)
    module.__class__ = _parametrized_class(base, names) if names else base
    if not names:
        del module.parametrizations


def register_parametrization(
    module: Module, tensor_name: str, parametrization: Module, *, unsafe: bool = False
) -> Any:
    """Make `module.<tensor_name>` the result of `parametrization` applied to what it was.

    If the parametrization has a `right_inverse`, that chooses its inputs, and the tensor can
    be assigned to. `unsafe` allows it to change the shape or the dtype.
    """
    parametrization.train(module.training)
    if is_parametrized(module, tensor_name):
        chain = module.parametrizations[tensor_name]
        if not unsafe:
            _check_same_form(value := chain(), result := parametrization(value))
            if hasattr(parametrization, "right_inverse"):
                with jtorch.no_grad(), contextlib.suppress(NotImplementedError):
                    _check_same_form(value, parametrization.right_inverse(result), "right_inverse")
        chain.append(parametrization)
        chain.unsafe |= unsafe
        return module
    original = (module._parameters | module._buffers).get(tensor_name)
    if original is None:
        raise ValueError(f"{type(module).__name__} has no parameter or buffer {tensor_name!r}")
    chain = ParametrizationList([parametrization], original, unsafe)
    base = type_before_parametrizations(module)
    delattr(module, tensor_name)
    if not is_parametrized(module):
        module.parametrizations = ModuleDict()
    module.parametrizations[tensor_name] = chain
    _update_class(module, base)
    return module


def remove_parametrizations(
    module: Module, tensor_name: str, leave_parametrized: bool = True
) -> Any:
    """Make the tensor an ordinary one, holding its computed value or else its input."""
    if not is_parametrized(module, tensor_name):
        raise ValueError(f"{type(module).__name__} has no parametrization on {tensor_name!r}")
    chain, base = module.parametrizations[tensor_name], type_before_parametrizations(module)
    if chain.is_tensor:
        tensor = chain.original
        if leave_parametrized:
            tensor.data = chain().detach()
    elif leave_parametrized:
        tensor = chain()
        if isinstance(chain.original0, Parameter):
            tensor = Parameter(tensor, chain.original0.requires_grad)
    else:
        raise ValueError("A tensor made from several inputs needs leave_parametrized=True.")
    del module.parametrizations[tensor_name]
    _update_class(module, base)
    _register(module, tensor_name, tensor)
    return module


def transfer_parametrizations_and_params(
    from_module: Module, to_module: Module, tensor_name: str | None = None
) -> Module:
    """Give `to_module` another's parametrizations and their inputs: of one tensor, or of all."""
    for name, chain in from_module.parametrizations.items() if is_parametrized(from_module) else ():
        if tensor_name not in (None, name):
            continue
        if not hasattr(to_module, name):
            setattr(to_module, name, Parameter(getattr(from_module, name)))
        for each in chain:
            register_parametrization(to_module, name, each)
        for input_name in chain._input_names():
            setattr(to_module.parametrizations[name], input_name, getattr(chain, input_name))
    return to_module


def is_parametrized(module: Module, tensor_name: str | None = None) -> bool:
    """Say whether the tensor `tensor_name`, or by default any of the module's, is parametrized."""
    chains = getattr(module, "parametrizations", None)
    if not isinstance(chains, ModuleDict):
        return False
    return len(chains) > 0 if tensor_name is None else tensor_name in chains


def type_before_parametrizations(module: Module) -> type:
    """Return the class that the module was made with."""
    return type(module).__bases__[0] if is_parametrized(module) else type(module)

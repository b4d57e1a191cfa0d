"""`functorch`, the package in which PyTorch's function transforms began."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any

import jtorch
from jtorch._tensor import Tensor
from jtorch.func import functional_call
from jtorch.func import grad as grad
from jtorch.func import grad_and_value as grad_and_value
from jtorch.func import hessian as hessian
from jtorch.func import jacfwd as jacfwd
from jtorch.func import jacrev as jacrev
from jtorch.func import jvp as jvp
from jtorch.func import vjp as vjp
from jtorch.func import vmap as vmap
from jtorch.nn import Module

__version__ = jtorch.__version__

Tensors = tuple[Tensor, ...]


class _Functional(Module):
    """A copy of a module that has given up some of its tensors, and is called with them."""

    def __init__(self, model: Module, names: Iterable[str]) -> None:
        super().__init__()
        self.stateless_model, self.names = model, tuple(names)
        self.training = model.training

    def _call_with(self, tensors: Iterable[Tensor], args: Any, kwargs: Any) -> Any:
        named = dict(zip(self.names, tensors, strict=True))
        return functional_call(self.stateless_model, named, args, kwargs)


class FunctionalModule(_Functional):
    """What `make_functional` returns: it takes the parameters before the module's arguments."""

    def forward(self, params: Iterable[Tensor], *args: Any, **kwargs: Any) -> Any:
        return self._call_with(params, args, kwargs)


class FunctionalModuleWithBuffers(_Functional):
    """Like `FunctionalModule`, with the buffers after the parameters."""

    def forward(
        self, params: Iterable[Tensor], buffers: Iterable[Tensor], *args: Any, **kwargs: Any
    ) -> Any:
        return self._call_with((*params, *buffers), args, kwargs)


def make_functional_with_buffers(
    model: Module, disable_autograd_tracking: bool = False
) -> tuple[FunctionalModuleWithBuffers, Tensors, Tensors]:
    """Return a module as a function of its parameters and buffers, and copies of those."""
    model = copy.deepcopy(model)
    if disable_autograd_tracking:
        model.requires_grad_(False)
    params, buffers = dict(model.named_parameters()), dict(model.named_buffers())
    function = FunctionalModuleWithBuffers(model, params | buffers)
    return function, tuple(params.values()), tuple(buffers.values())


def make_functional(
    model: Module, disable_autograd_tracking: bool = False
) -> tuple[FunctionalModule, Tensors]:
    """Like `make_functional_with_buffers`, for a module that has no buffers."""
    function, params, buffers = make_functional_with_buffers(model, disable_autograd_tracking)
    if buffers:
        raise RuntimeError("The model has buffers. Use make_functional_with_buffers.")
    return FunctionalModule(function.stateless_model, function.names), params


def combine_state_for_ensemble(
    models: Sequence[Module],
) -> tuple[FunctionalModuleWithBuffers, Tensors, Tensors]:
    """Return like modules as one function, and their stacked parameters and buffers."""
    params, buffers = jtorch.func.stack_module_state(models)
    function, _, _ = make_functional_with_buffers(models[0])
    return function, tuple(params.values()), tuple(buffers.values())

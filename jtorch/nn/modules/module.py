"""Module, the base of every layer and model.

Its jobs live apart: members in `_tree`, calls in `_hooks`, state dicts in `_state` and printing
in `_display`. Construction, conversion and modes are here.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, Self, TypeVar

import jtorch
from jtorch import Tensor
from jtorch import __future__ as flags
from jtorch._core.devices import DeviceLike
from jtorch._core.naming import publish as _publish
from jtorch._tensor import WrapperTensor, swap_tensors
from jtorch.engine._requests import Options
from jtorch.nn.modules import _display
from jtorch.nn.modules._hooks import (
    ModuleHooks,
    _global_backward_hooks,
    _global_backward_pre_hooks,
    _global_forward_hooks,
    _global_forward_pre_hooks,
    register_module_backward_hook,
    register_module_buffer_registration_hook,
    register_module_forward_hook,
    register_module_forward_pre_hook,
    register_module_full_backward_hook,
    register_module_full_backward_pre_hook,
    register_module_module_registration_hook,
    register_module_parameter_registration_hook,
)
from jtorch.nn.modules._state import (
    _EXTRA_STATE_KEY_SUFFIX,
    ModuleState,
    _IncompatibleKeys,
    _WrappedHook,
)
from jtorch.nn.modules._tree import (
    _global_buffer_registration_hooks,
    _global_module_registration_hooks,
    _global_parameter_registration_hooks,
)
from jtorch.nn.parameter import Parameter, is_lazy

__all__ = [
    "_EXTRA_STATE_KEY_SUFFIX",
    "Module",
    "_IncompatibleKeys",
    "_WrappedHook",
    "_global_backward_hooks",
    "_global_backward_pre_hooks",
    "_global_buffer_registration_hooks",
    "_global_forward_hooks",
    "_global_forward_pre_hooks",
    "_global_module_registration_hooks",
    "_global_parameter_registration_hooks",
    "register_module_backward_hook",
    "register_module_buffer_registration_hook",
    "register_module_forward_hook",
    "register_module_forward_pre_hook",
    "register_module_full_backward_hook",
    "register_module_full_backward_pre_hook",
    "register_module_module_registration_hook",
    "register_module_parameter_registration_hook",
]

_HOOK_TABLES = (
    "_backward_pre_hooks",
    "_backward_hooks",
    "_forward_hooks",
    "_forward_hooks_with_kwargs",
    "_forward_hooks_always_called",
    "_forward_pre_hooks",
    "_forward_pre_hooks_with_kwargs",
    "_state_dict_hooks",
    "_state_dict_pre_hooks",
    "_load_state_dict_pre_hooks",
    "_load_state_dict_post_hooks",
)


if TYPE_CHECKING:
    _Arguments = ParamSpec("_Arguments")
    _Result = TypeVar("_Result", covariant=True)

    class _HasForward(Protocol[_Arguments, _Result]):
        def forward(self, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result: ...


def _blank_state() -> dict[str, Any]:
    """Return a new module's attributes. They are PyTorch's, so either can unpickle the other's."""
    return {
        "training": True,
        "_parameters": {},
        "_buffers": {},
        "_non_persistent_buffers_set": set(),
        "_is_full_backward_hook": None,
        **{name: OrderedDict() for name in _HOOK_TABLES},
        "_modules": {},
    }


def _missing_forward(self: Module, *input: Any) -> Any:
    """Compute the module's output. Define it in a subclass, and call the module to run it."""
    raise NotImplementedError(
        f'Module [{type(self).__name__}] is missing the required "forward" function'
    )


class Module(ModuleHooks, ModuleState):
    """A layer or a model. Subclass it, assign parameters and modules, and define `forward`.

    Parameters, buffers and modules that are assigned as attributes are registered: they show up
    in `parameters()` and `state_dict()`, and follow `to()` and `train()`.

    Call `super().__init__()` before assigning any of them. Call the module itself, not `forward`,
    so that its hooks run.

    Attributes:
        training: True at first, and False after `eval()`. Dropout and batch norm depend on it.

    Example:
        >>> class Residual(nn.Module):
        ...     def __init__(self, width):
        ...         super().__init__()
        ...         self.inner = nn.Linear(width, width)
        ...
        ...     def forward(self, x):
        ...         return x + self.inner(x).relu()
        >>> model = Residual(4)
        >>> model(torch.ones(2, 4)).shape
        torch.Size([2, 4])
        >>> list(model.state_dict())
        ['inner.weight', 'inner.bias']
    """

    training: bool
    call_super_init = False
    forward: Callable[..., Any] = _missing_forward
    # The default `extra_repr`, as a format string over `self`.
    _settings_format = ""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if (args or kwargs) and not self.call_super_init:
            raise TypeError(f"{type(self).__name__}() takes no arguments, got {args or kwargs}")
        self.__dict__.update(_blank_state())
        if self.call_super_init:
            super().__init__(*args, **kwargs)

    if TYPE_CHECKING:  # A call has the signature of the subclass's `forward`.

        def __call__(
            self: _HasForward[_Arguments, _Result],
            /,
            *args: _Arguments.args,
            **kwargs: _Arguments.kwargs,
        ) -> _Result: ...

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_compiled_call_impl"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Modules pickled by an old PyTorch lack the newer hook tables.
        self.__dict__.update(_blank_state() | state)

    def train(self, mode: bool = True) -> Self:
        """Put this module and all below it in training mode, or with False in evaluation mode."""
        if not isinstance(mode, bool):
            raise ValueError(f"training mode is expected to be boolean, got {mode!r}")
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        """Switch to evaluation mode: dropout stops, and norms use their running statistics."""
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Thaw all parameters, or with False freeze them."""
        for parameter in self.parameters():
            parameter.requires_grad_(requires_grad)
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Drop the gradients of all parameters, or with False fill them with zeros."""
        for parameter in self.parameters():
            if set_to_none:
                parameter.grad = None
            elif parameter.grad is not None:
                parameter.grad.detach_().zero_()

    def compile(self, *args: Any, **kwargs: Any) -> None:
        """Run this module's calls through `jtorch.compile`, which takes these arguments."""
        self._compiled_call_impl = Options(*args, **kwargs).compiled(self._call_impl)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Replace the data of every parameter, gradient and buffer with `fn` of it."""
        for child in self.children() if recurse else ():
            child._apply(fn)
        with jtorch.no_grad():
            for name, parameter in self._parameters.items():
                if parameter is not None:
                    self._parameters[name] = _convert_parameter(parameter, fn)
        for name, buffer in self._buffers.items():
            if buffer is None:
                continue
            if is_lazy(buffer):
                buffer.data = fn(buffer.data)
            else:
                self._buffers[name] = fn(buffer)
        return self

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """Move or cast the module in place; the arguments are those of `Tensor.to`.

        Only floating-point and complex tensors change dtype. Parameters keep their identity, so
        an optimizer may be made before or after.
        """
        memory_format = kwargs.pop("memory_format", None)
        if kwargs.get("copy"):
            raise RuntimeError("nn.Module.to works in place, so it takes no copy. Use deepcopy.")
        dtype = jtorch.empty(0, dtype=jtorch.float32, device="cpu").to(*args, **kwargs).dtype
        if not (dtype.is_floating_point or dtype.is_complex):
            raise TypeError(
                "nn.Module.to only accepts floating point or complex dtypes, "
                f"but got desired dtype={dtype}"
            )

        def convert(tensor: Tensor) -> Tensor:
            if tensor.is_floating_point() or tensor.is_complex():
                tensor = tensor.to(*args, **kwargs)
            else:
                tensor = tensor.to(tensor.new_empty(0).to(*args, **kwargs).device)
            if memory_format is not None and tensor.dim() in (4, 5):
                return tensor.to(memory_format=memory_format)
            return tensor

        return self._apply(convert)

    def to_empty(self, *, device: DeviceLike | None, recurse: bool = True) -> Self:
        """Give every tensor unset memory on `device`, as a model built on `meta` needs."""
        return self._apply(lambda tensor: jtorch.empty_like(tensor, device=device), recurse=recurse)

    def cuda(self, device: DeviceLike | None = None) -> Self:
        """Move the module to a GPU, by default the current one."""
        return self._apply(lambda tensor: tensor.cuda(device))

    def cpu(self) -> Self:
        """Move the module to the CPU."""
        return self._apply(lambda tensor: tensor.cpu())

    def share_memory(self) -> Self:
        """Call `share_memory_` on every tensor."""
        return self._apply(lambda tensor: tensor.share_memory_())

    def type(self, dst_type: Any) -> Self:
        """Cast every tensor, integer buffers too."""
        return self._apply(lambda tensor: tensor.type(dst_type))

    def _cast_floats(self, dtype: jtorch.dtype) -> Self:
        return self._apply(
            lambda tensor: tensor.to(dtype) if tensor.is_floating_point() else tensor
        )

    def float(self) -> Self:
        """Cast floating-point tensors to float32."""
        return self._cast_floats(jtorch.float32)

    def double(self) -> Self:
        """Cast floating-point tensors to float64."""
        return self._cast_floats(jtorch.float64)

    def half(self) -> Self:
        """Cast floating-point tensors to float16."""
        return self._cast_floats(jtorch.float16)

    def bfloat16(self) -> Self:
        """Cast floating-point tensors to bfloat16."""
        return self._cast_floats(jtorch.bfloat16)

    def _get_name(self) -> str:
        return type(self).__name__

    def extra_repr(self) -> str:
        """Return the settings that `repr` shows between the brackets."""
        return self._settings_format.format(self=self)

    def __repr__(self) -> str:
        children = ((name, repr(child)) for name, child in self._modules.items())
        return _display.as_text(self._get_name(), self.extra_repr(), children)

    def _repr_html_(self) -> str:
        return _display.as_html(self)


def _convert_parameter(parameter: Parameter, fn: Callable[[Tensor], Tensor]) -> Parameter:
    data = fn(parameter.data if is_lazy(parameter) else parameter)
    grad = None if parameter.grad is None else fn(parameter.grad)
    if is_lazy(parameter):
        parameter.data = data
    elif flags.get_swap_module_params_on_conversion():
        swap_tensors(parameter, Parameter(data, parameter.requires_grad))
    elif flags.get_overwrite_module_params_on_conversion() or (
        data.is_meta != parameter.is_meta and not isinstance(parameter, WrapperTensor)
    ):
        # Whoever holds the old parameter keeps its values.
        parameter = Parameter(data, parameter.requires_grad)
    elif data is not parameter:
        parameter.data = data
    parameter.grad = grad
    return parameter


_publish(__name__)

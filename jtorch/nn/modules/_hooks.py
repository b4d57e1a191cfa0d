"""The part of Module that calls `forward`, with its hooks."""

from __future__ import annotations

import warnings
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import jtorch
from jtorch._core.hooks import Hook, HookFlags, HookTable, RemovableHandle, add_hook
from jtorch.nn.modules import _tree
from jtorch.nn.modules._backward_hooks import BackwardHooks, pass_on_writes
from jtorch.nn.modules._tree import ModuleTree

_global_forward_pre_hooks: HookTable = OrderedDict()
_global_forward_hooks: HookTable = OrderedDict()
_global_forward_hooks_with_kwargs: HookFlags = OrderedDict()
_global_forward_hooks_always_called: HookFlags = OrderedDict()
_global_backward_pre_hooks: HookTable = OrderedDict()
_global_backward_hooks: HookTable = OrderedDict()
# The keys of the hooks, global or not, that were registered by the deprecated spelling.
_old_backward_hooks: HookFlags = OrderedDict()


def register_module_buffer_registration_hook(hook: Hook) -> RemovableHandle:
    """Call `hook(module, name, buffer)` on every registration; it may return a replacement."""
    return add_hook(_tree._global_buffer_registration_hooks, hook)


def register_module_module_registration_hook(hook: Hook) -> RemovableHandle:
    """Call `hook(module, name, child)` on every registration; it may return a replacement."""
    return add_hook(_tree._global_module_registration_hooks, hook)


def register_module_parameter_registration_hook(hook: Hook) -> RemovableHandle:
    """Call `hook(module, name, parameter)` on every registration; it may return a replacement."""
    return add_hook(_tree._global_parameter_registration_hooks, hook)


def register_module_forward_pre_hook(hook: Hook) -> RemovableHandle:
    """Register a forward pre-hook on all modules. It runs before their own."""
    return add_hook(_global_forward_pre_hooks, hook)


def register_module_forward_hook(
    hook: Hook, *, with_kwargs: bool = False, always_call: bool = False
) -> RemovableHandle:
    """Register a forward hook on all modules. It runs before their own."""
    return add_hook(
        _global_forward_hooks,
        hook,
        (_global_forward_hooks_with_kwargs, with_kwargs),
        (_global_forward_hooks_always_called, always_call),
    )


def register_module_full_backward_pre_hook(hook: Hook) -> RemovableHandle:
    """Register a backward pre-hook on all modules. It runs before their own."""
    return add_hook(_global_backward_pre_hooks, hook)


def register_module_full_backward_hook(hook: Hook) -> RemovableHandle:
    """Register a backward hook on all modules. It runs before their own."""
    return add_hook(_global_backward_hooks, hook)


def register_module_backward_hook(hook: Hook) -> RemovableHandle:
    """Deprecated spelling of `register_module_full_backward_hook`."""
    _warn_that_hook_is_full()
    return add_hook(_global_backward_hooks, hook, (_old_backward_hooks, True))


def _warn_that_hook_is_full() -> None:
    warnings.warn(
        "This hook runs as a full backward hook: grad_input holds the gradients of the module's "
        "inputs, not those of its last operation. Register it as a full backward hook.",
        FutureWarning,
        stacklevel=3,
    )


class ModuleHooks(ModuleTree):
    """Calling and hooks. Use it through Module."""

    forward: Callable[..., Any]
    _compiled_call_impl: Callable[..., Any] | None = None
    _forward_pre_hooks: HookTable
    _forward_pre_hooks_with_kwargs: HookFlags
    _forward_hooks: HookTable
    _forward_hooks_with_kwargs: HookFlags
    _forward_hooks_always_called: HookFlags
    _backward_pre_hooks: HookTable
    _backward_hooks: HookTable

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Run `forward`, with any hooks."""
        state = self.__dict__
        if "_compiled_call_impl" in state and self._compiled_call_impl is not None:
            return self._compiled_call_impl(*args, **kwargs)
        try:
            is_hooked = (
                state["_forward_hooks"]
                or state["_forward_pre_hooks"]
                or state["_backward_hooks"]
                or state["_backward_pre_hooks"]
                or _global_forward_hooks
                or _global_forward_pre_hooks
                or _global_backward_hooks
                or _global_backward_pre_hooks
            )
        except KeyError:
            message = f"{type(self).__name__}.__init__ must call super().__init__()"
            raise AttributeError(message) from None
        return self._call_impl(*args, **kwargs) if is_hooked else self.forward(*args, **kwargs)

    def _call_impl(self, /, *args: Any, **kwargs: Any) -> Any:
        output, finished = None, set()
        try:
            for key, hook in (*_global_forward_pre_hooks.items(), *self._forward_pre_hooks.items()):
                if key in self._forward_pre_hooks_with_kwargs:
                    args, kwargs = _new_arguments(hook(self, args, kwargs), args, kwargs)
                elif (changed := hook(self, args)) is not None:
                    args = changed if isinstance(changed, tuple) else (changed,)
            watcher = self._backward_hook_runner()
            given, args = args, watcher.watch_inputs(args) if watcher else args
            output = self.forward(*args, **kwargs)
            if watcher:
                pass_on_writes(args, given)
            for key, hook in (*_global_forward_hooks.items(), *self._forward_hooks.items()):
                finished.add(key)
                output = self._run_forward_hook(key, hook, args, kwargs, output)
            return watcher.watch_output(output) if watcher else output
        except Exception:
            always = _global_forward_hooks_always_called | self._forward_hooks_always_called
            for key, hook in (*_global_forward_hooks.items(), *self._forward_hooks.items()):
                if key in always and key not in finished:
                    try:
                        output = self._run_forward_hook(key, hook, args, kwargs, output)
                    except Exception as error:
                        message = f"A hook with always_call=True also raised: {error!r}"
                        warnings.warn(message, stacklevel=3)
            raise

    def _backward_hook_runner(self) -> BackwardHooks | None:
        pre_hooks = [*_global_backward_pre_hooks.values(), *self._backward_pre_hooks.values()]
        hooks = [*_global_backward_hooks.values(), *self._backward_hooks.values()]
        is_needed = (pre_hooks or hooks) and jtorch.is_grad_enabled()
        if not is_needed:
            return None
        keys = *_global_backward_hooks, *self._backward_hooks
        return BackwardHooks(self, pre_hooks, hooks, any(map(_old_backward_hooks.get, keys)))

    def _run_forward_hook(self, key: int, hook: Hook, args: Any, kwargs: Any, output: Any) -> Any:
        if key in self._forward_hooks_with_kwargs or key in _global_forward_hooks_with_kwargs:
            changed = hook(self, args, kwargs, output)
        else:
            changed = hook(self, args, output)
        return output if changed is None else changed

    def register_forward_pre_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        """Call `hook(module, args)` before `forward`; it may return new arguments.

        With `with_kwargs` it is `hook(module, args, kwargs)` and returns both or None.
        """
        flag = self._forward_pre_hooks_with_kwargs, with_kwargs
        return add_hook(self._forward_pre_hooks, hook, flag, prepend=prepend)

    def register_forward_hook(
        self,
        hook: Hook,
        *,
        prepend: bool = False,
        with_kwargs: bool = False,
        always_call: bool = False,
    ) -> RemovableHandle:
        """Call `hook(module, args, output)` after `forward`; it may return a new output.

        `with_kwargs` passes the keywords after `args`. `always_call` runs it after an error too.
        """
        return add_hook(
            self._forward_hooks,
            hook,
            (self._forward_hooks_with_kwargs, with_kwargs),
            (self._forward_hooks_always_called, always_call),
            prepend=prepend,
        )

    def register_full_backward_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(module, grad_output)` before the module's backward; it may replace them."""
        return add_hook(self._backward_pre_hooks, hook, prepend=prepend)

    def register_full_backward_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(module, grad_input, grad_output)` after the module's backward.

        `grad_input` has an entry for each positional argument. The hook may return new ones.
        """
        self._is_full_backward_hook = True
        return add_hook(self._backward_hooks, hook, prepend=prepend)

    def register_backward_hook(self, hook: Hook) -> RemovableHandle:
        """Deprecated spelling of `register_full_backward_hook`."""
        _warn_that_hook_is_full()
        return add_hook(self._backward_hooks, hook, (_old_backward_hooks, True))


def _new_arguments(returned: Any, args: Any, kwargs: Any) -> tuple[Any, Any]:
    if returned is None:
        return args, kwargs
    if not (isinstance(returned, tuple) and len(returned) == 2):
        raise RuntimeError(
            "forward pre-hook must return None or a tuple of (new_args, new_kwargs), "
            f"but got {returned!r}."
        )
    return returned

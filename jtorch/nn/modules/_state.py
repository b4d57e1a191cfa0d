"""The part of Module that writes and reads state dicts."""

from __future__ import annotations

import warnings
import weakref
from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import jtorch
from jtorch import Tensor
from jtorch._core.hooks import Hook, HookTable, RemovableHandle, add_hook
from jtorch._tensor import swap_tensors
from jtorch.nn.modules._tree import ModuleTree
from jtorch.nn.parameter import Parameter, is_lazy

_EXTRA_STATE_KEY_SUFFIX = "_extra_state"


class _IncompatibleKeys(NamedTuple):
    """The keys that the module had and the state dict lacked, and the reverse."""

    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if not any(self):
            return "<All keys matched successfully>"
        return f"_IncompatibleKeys(missing_keys={self[0]}, unexpected_keys={self[1]})"


class _WrappedHook:
    """A load pre-hook that can be handed its module without keeping that alive."""

    # Pickled modules name this class by PyTorch's path.
    __module__ = "jtorch.nn.modules.module"

    def __init__(self, hook: Hook, module: Any = None) -> None:
        self.__setstate__({"hook": hook, "with_module": module is not None, "module": module})

    def __call__(self, *args: Any) -> Any:
        return self.hook(self.module(), *args) if self.with_module else self.hook(*args)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | ({"module": self.module()} if self.with_module else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.hook, self.with_module = state["hook"], state["with_module"]
        if self.with_module:
            self.module = weakref.ref(state["module"])


class _Loading(NamedTuple):
    """One call of `load_state_dict`. As a recursive closure, it would be a reference cycle."""

    metadata: Mapping[str, Any]
    assign: bool
    keys: _IncompatibleKeys
    errors: list[str]

    def load(self, module: ModuleState, entries: dict[str, Any], prefix: str) -> None:
        local = dict(self.metadata.get(prefix[:-1], {}))
        if self.assign:
            local["assign_to_params_buffers"] = True
        module._load_from_state_dict(entries, prefix, local, True, *self.keys, self.errors)
        by_child = _group_by_child(entries, prefix)
        for name, child in module._modules.items():
            if child is not None:
                self.load(child, by_child[name.partition(".")[0]], f"{prefix}{name}.")
        for hook in module._load_state_dict_post_hooks.values():
            hook(module, self.keys)


class ModuleState(ModuleTree):
    """Saving and loading. Use it through Module."""

    _version = 1
    _state_dict_pre_hooks: HookTable
    _state_dict_hooks: HookTable
    _load_state_dict_pre_hooks: HookTable
    _load_state_dict_post_hooks: HookTable

    def get_extra_state(self) -> Any:
        """Override to put any picklable value in the state dict."""
        raise RuntimeError(f"{type(self).__name__} does not define get_extra_state()")

    def set_extra_state(self, state: Any) -> None:
        """Override to take back what `get_extra_state` returned."""
        raise RuntimeError(f"{type(self).__name__} does not define set_extra_state()")

    def register_state_dict_pre_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook(module, prefix, keep_vars)` before the module's state is collected."""
        return add_hook(self._state_dict_pre_hooks, hook)

    def register_state_dict_post_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook(module, state_dict, prefix, local_metadata)` to edit the result in place."""
        return add_hook(self._state_dict_hooks, hook)

    _register_state_dict_hook = register_state_dict_post_hook

    def register_load_state_dict_pre_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook` before loading, with the module and `_load_from_state_dict`'s arguments."""
        return self._register_load_state_dict_pre_hook(hook, with_module=True)

    def _register_load_state_dict_pre_hook(
        self, hook: Hook, with_module: bool = False
    ) -> RemovableHandle:
        wrapped = _WrappedHook(hook, self if with_module else None)
        return add_hook(self._load_state_dict_pre_hooks, wrapped)

    def register_load_state_dict_post_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook(module, incompatible_keys)` after loading; it may edit the two lists."""
        return add_hook(self._load_state_dict_post_hooks, hook)

    def _saved_tensors(self) -> Iterator[tuple[str, Tensor]]:
        for name, tensor in (*self._parameters.items(), *self._buffers.items()):
            if tensor is not None and name not in self._non_persistent_buffers_set:
                yield name, tensor

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        for name, tensor in self._saved_tensors():
            destination[prefix + name] = tensor if keep_vars or is_lazy(tensor) else tensor.detach()
        if type(self).get_extra_state is not ModuleState.get_extra_state:
            destination[prefix + _EXTRA_STATE_KEY_SUFFIX] = self.get_extra_state()

    def state_dict(
        self, destination: Any = None, prefix: str = "", keep_vars: bool = False
    ) -> dict[str, Any]:
        """Return the parameters and persistent buffers by path.

        The values share memory with the module. They are detached unless `keep_vars`.
        """
        if destination is None:
            destination = OrderedDict()
            destination._metadata = OrderedDict()
        metadata = {"version": self._version}
        if hasattr(destination, "_metadata"):
            destination._metadata[prefix[:-1]] = metadata
        for hook in self._state_dict_pre_hooks.values():
            hook(self, prefix, keep_vars)
        self._save_to_state_dict(destination, prefix, keep_vars)
        for name, child in self._modules.items():
            if child is not None:
                path = f"{prefix}{name}."
                child.state_dict(destination=destination, prefix=path, keep_vars=keep_vars)
        for hook in self._state_dict_hooks.values():
            if (replacement := hook(self, destination, prefix, metadata)) is not None:
                destination = replacement
        return destination

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> _IncompatibleKeys:
        """Copy the values of `state_dict` into the module, and return the keys that differed.

        If `strict`, differing keys are an error. With `assign`, the module takes the tensors
        themselves, with their dtype and device, in place of copying.
        """
        if not isinstance(state_dict, Mapping):
            raise TypeError(f"Expected state_dict to be dict-like, got {type(state_dict)}.")
        metadata = getattr(state_dict, "_metadata", None) or {}
        keys = _IncompatibleKeys([], [])
        errors: list[str] = []
        _Loading(metadata, assign, keys, errors).load(self, dict(state_dict), "")
        mismatches = [
            f"{kind} key(s) in state_dict: " + ", ".join(f'"{key}"' for key in names) + ". "
            for kind, names in zip(("Missing", "Unexpected"), keys)
            if strict and names
        ]
        if mismatches or errors:
            heading = f"Error(s) in loading state_dict for {type(self).__name__}:"
            raise RuntimeError("\n\t".join([heading, *mismatches, *errors]))
        return keys

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Any],
        prefix: str,
        local_metadata: dict[str, Any],
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        """Load this module's own entries, not its children's. Override it to read old formats."""
        for hook in self._load_state_dict_pre_hooks.values():
            hook(
                state_dict,
                prefix,
                local_metadata,
                strict,
                missing_keys,
                unexpected_keys,
                error_msgs,
            )
        assign = local_metadata.get("assign_to_params_buffers", False)
        own = [name for name, _ in self._saved_tensors()]
        for name in own:
            key = prefix + name
            if key in state_dict and (
                error := self._load_tensor(name, key, state_dict[key], assign)
            ):
                error_msgs.append(error)
        if type(self).set_extra_state is not ModuleState.set_extra_state:
            own.append(_EXTRA_STATE_KEY_SUFFIX)
            if (key := prefix + _EXTRA_STATE_KEY_SUFFIX) in state_dict:
                self.set_extra_state(state_dict[key])
        if not strict:
            return
        missing_keys.extend(prefix + name for name in own if prefix + name not in state_dict)
        known = set(own)
        for key in state_dict:
            name, dot, _ = key.removeprefix(prefix).partition(".")
            if key.startswith(prefix) and name not in (self._modules if dot else known):
                unexpected_keys.append(key)

    def _load_tensor(self, name: str, key: str, value: Any, assign: bool) -> str | None:
        """Load one parameter or buffer, or return what prevents that."""
        target: Any = self._parameters[name] if name in self._parameters else self._buffers[name]
        if not isinstance(value, Tensor):
            return f'"{key}": expected a Tensor from checkpoint but received {type(value)}'
        if is_lazy(value):
            return None if is_lazy(target) else f'"{key}" is uninitialized in the checkpoint.'
        if target.dim() == 0 and value.shape == (1,):  # Old checkpoints had no scalars.
            value = value[0]
        if value.shape != target.shape:
            return (
                f"size mismatch for {key}: copying a param with shape {value.shape} from "
                f"checkpoint, the shape in current model is {target.shape}."
            )
        if target.is_meta and not value.is_meta and not assign:
            warnings.warn(
                f"{key} is on the meta device, so copying into it is a no-op. Pass assign=True.",
                stacklevel=2,
            )
        try:
            if not assign:
                with jtorch.no_grad():
                    target.copy_(value)
            elif jtorch.__future__.get_swap_module_params_on_conversion():
                loaded = value.detach()
                is_parameter = isinstance(target, Parameter)
                swap_tensors(
                    target, Parameter(loaded, target.requires_grad) if is_parameter else loaded
                )
            elif not isinstance(target, Parameter):
                setattr(self, name, value)
            elif isinstance(value, Parameter):
                setattr(self, name, value.requires_grad_(target.requires_grad))
            else:
                setattr(self, name, Parameter(value, target.requires_grad))
        except RuntimeError as error:
            return f'While copying the parameter named "{key}": {error}'
        return None


def _group_by_child(entries: dict[str, Any], prefix: str) -> dict[str, dict[str, Any]]:
    """Split `entries` by the name that follows `prefix`, in one pass."""
    groups: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, value in entries.items():
        groups[key.removeprefix(prefix).partition(".")[0]][key] = value
    return groups

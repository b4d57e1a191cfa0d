"""Wraps modules so that their activations are recomputed, with no change to their state's keys."""

import enum
import functools
from collections.abc import Callable, Iterator
from typing import Any

from jtorch.distributed._groups import refuse
from jtorch.nn import Module
from jtorch.utils.checkpoint import checkpoint

_CHECKPOINT_WRAPPED_MODULE = "_checkpoint_wrapped_module"
_CHECKPOINT_PREFIX = f"{_CHECKPOINT_WRAPPED_MODULE}."

CheckpointImpl = enum.Enum("CheckpointImpl", "REENTRANT NO_REENTRANT")


class CheckpointWrapper(Module):
    """Calls a module through `utils.checkpoint.checkpoint`, or through `checkpoint_fn`.

    It has the module's attributes and items, and its state dict has the module's keys.
    """

    def __init__(
        self,
        mod: Module,
        checkpoint_impl: CheckpointImpl = CheckpointImpl.NO_REENTRANT,
        checkpoint_fn: Callable[..., Any] | None = None,
        **checkpoint_fn_kwargs: Any,
    ) -> None:
        super().__init__()
        self._checkpoint_wrapped_module: Any = mod
        self.checkpoint_impl = checkpoint_impl
        self.checkpoint_fn = functools.partial(checkpoint_fn or checkpoint, **checkpoint_fn_kwargs)
        self.register_state_dict_post_hook(_without_prefix)
        self.register_load_state_dict_pre_hook(_with_prefix)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self.checkpoint_fn(self._checkpoint_wrapped_module, *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        wrapped = vars(self).get("_modules", {}).get(_CHECKPOINT_WRAPPED_MODULE)
        if wrapped is None or name.startswith("__"):
            raise AttributeError(name)
        return wrapped if name == _CHECKPOINT_WRAPPED_MODULE else getattr(wrapped, name)

    def __getitem__(self, key: Any) -> Any:
        return self._checkpoint_wrapped_module[key]

    def named_parameters(self, *args: Any, **kwargs: Any) -> Iterator[tuple[str, Any]]:
        for name, parameter in super().named_parameters(*args, **kwargs):
            yield name.replace(_CHECKPOINT_PREFIX, ""), parameter


def _rename(state: dict[str, Any], old: str, new: str) -> None:
    moved = {key: state.pop(key) for key in list(state) if key.startswith(old)}
    state.update({new + key.removeprefix(old): value for key, value in moved.items()})


def _without_prefix(module: Module, state: dict[str, Any], prefix: str, metadata: Any) -> None:
    _rename(state, prefix + _CHECKPOINT_PREFIX, prefix)


def _with_prefix(module: Module, state: dict[str, Any], prefix: str, *_: Any) -> None:
    _rename(state, prefix, prefix + _CHECKPOINT_PREFIX)


checkpoint_wrapper = CheckpointWrapper


def apply_activation_checkpointing(
    model: Module,
    checkpoint_wrapper_fn: Callable[[Module], Module] = checkpoint_wrapper,
    check_fn: Callable[[Module], bool] = lambda module: True,
    auto_wrap_policy: Any = None,
) -> None:
    """Wrap each module below `model` for which `check_fn` is true, in place."""
    refuse("apply_activation_checkpointing", auto_wrap_policy=auto_wrap_policy)
    for name, child in list(model.named_children()):
        apply_activation_checkpointing(child, checkpoint_wrapper_fn, check_fn)
        if check_fn(child):
            setattr(model, name, checkpoint_wrapper_fn(child))

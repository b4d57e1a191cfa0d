"""The base class of optimizers: parameter groups, state, hooks and checkpoints."""

import copy
import functools
import warnings
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from jtorch._core.containers import MappingKey
from jtorch._core.devices import CPU
from jtorch._core.hooks import Hook, HookTable, RemovableHandle, add_hook
from jtorch._core.pytree import Path, merge
from jtorch._tensor import Tensor, flush
from jtorch.distributed.tensor._dtensor import sharded_like

Group = dict[str, Any]
ParamsT = Iterable[Tensor | tuple[str, Tensor] | Group]
StateDict = dict[str, Any]

_HOOK_TABLES = [
    f"_optimizer_{event}_{when}_hooks"
    for event in ("step", "state_dict", "load_state_dict")
    for when in ("pre", "post")
]
_global_pre_hooks = HookTable()
_global_post_hooks = HookTable()


class _RequiredParameter:
    def __repr__(self) -> str:
        return "<required parameter>"


# As a default, it obliges every parameter group to give its own value.
required = _RequiredParameter()


def register_optimizer_step_pre_hook(hook: Hook) -> RemovableHandle:
    """Call `hook(optimizer, args, kwargs)` before the step of every optimizer."""
    return add_hook(_global_pre_hooks, hook)


def register_optimizer_step_post_hook(hook: Hook) -> RemovableHandle:
    """Call `hook(optimizer, args, kwargs)` after the step of every optimizer."""
    return add_hook(_global_post_hooks, hook)


def _as_step(step: Hook) -> Hook:
    """Surround a class's `step` with the hooks, and end the training step's program after it."""

    @functools.wraps(step)
    def whole_step(self: Any, *args: Any, **kwargs: Any) -> Any:
        fields = self.__dict__
        if "_stepping" in fields:  # Reached through super().
            return step(self, *args, **kwargs)
        # A class that wraps another optimizer may never have called Optimizer.__init__.
        before = fields.get("_optimizer_step_pre_hooks")
        after = fields.get("_optimizer_step_post_hooks")
        try:
            fields["_stepping"] = fields["_opt_called"] = True
            if before or _global_pre_hooks:
                args, kwargs = _run_pre_hooks(before or {}, self, args, kwargs)
            result = step(self, *args, **kwargs)
            if after or _global_post_hooks:
                for hook in [*(after or {}).values(), *_global_post_hooks.values()]:
                    hook(self, (self, *args), kwargs)
        finally:
            fields.pop("_stepping", None)
        flush()
        return result

    return whole_step


def _run_pre_hooks(own: dict[int, Hook], optimizer: Any, args: Any, kwargs: Any) -> Any:
    call = (optimizer, *args), kwargs
    for hook in [*_global_pre_hooks.values(), *own.values()]:
        call = hook(optimizer, *call) or call
        if not (isinstance(call, tuple) and len(call) == 2):
            raise RuntimeError(
                f"A step pre-hook must return None or a tuple of (new_args, new_kwargs), not {call}"
            )
    return call[0][1:], call[1]


class Optimizer:
    """Holds groups of parameters with their options, and some state for each parameter.

    This is the base of all optimizers. A subclass passes its options as `defaults`, and defines
    `step`. Queued work runs when `step` returns, which lets a whole training step be fused.

    Args:
        params: Tensors, pairs of name and tensor, or dicts. Each dict is a group, with its
            `"params"` and the options in which it differs.
        defaults: The options of the groups that do not give their own.

    Attributes:
        param_groups: A dict for each group. Changes to it, as of `"lr"`, apply from the next step.
        state: A dict for each parameter, which `state_dict` saves.

    Example:
        >>> class SignDescent(torch.optim.Optimizer):
        ...     def __init__(self, params, lr):
        ...         super().__init__(params, {"lr": lr})
        ...
        ...     @torch.no_grad()
        ...     def step(self):
        ...         for group in self.param_groups:
        ...             for param in group["params"]:
        ...                 param -= group["lr"] * param.grad.sign()
        >>> x = torch.tensor([3.0, -3.0], requires_grad=True)
        >>> x.square().sum().backward()
        >>> SignDescent([x], lr=0.5).step()
        >>> x
        tensor([ 2.5000, -2.5000], requires_grad=True)
    """

    _optimizer_step_pre_hooks: HookTable
    _optimizer_step_post_hooks: HookTable
    _optimizer_state_dict_pre_hooks: HookTable
    _optimizer_state_dict_post_hooks: HookTable
    _optimizer_load_state_dict_pre_hooks: HookTable
    _optimizer_load_state_dict_post_hooks: HookTable

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "step" in vars(cls) or not hasattr(cls.step, "__wrapped__"):  # It may be a mixin's.
            cls.step = _as_step(cls.step)  # type: ignore[method-assign]

    def __init__(self, params: ParamsT, defaults: Group) -> None:
        if isinstance(params, Tensor):
            raise TypeError(
                "params argument given to the optimizer should be an iterable of Tensors or "
                "dicts, but got one Tensor. Put it in a list."
            )
        self.defaults = defaults
        self.state: defaultdict[Any, Any] = defaultdict(dict)
        self.param_groups: list[Group] = []
        vars(self).update({name: OrderedDict() for name in _HOOK_TABLES})
        given: list[Any] = list(params)
        if not given:
            raise ValueError("optimizer got an empty parameter list")
        for group in given if isinstance(given[0], dict) else [{"params": given}]:
            self.add_param_group(group)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("defaults", "state", "param_groups")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for name in _HOOK_TABLES:
            vars(self).setdefault(name, OrderedDict())

    def __repr__(self) -> str:
        groups = [
            f"Parameter Group {index}\n"
            + "".join(f"    {key}: {group[key]}\n" for key in sorted(group) if key != "params")
            for index, group in enumerate(self.param_groups)
        ]
        return f"{type(self).__name__} (\n" + "\n".join(groups) + ")"

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update the parameters once. A `closure` recomputes the loss, which is returned."""
        raise NotImplementedError(f"{type(self).__name__} does not define step()")

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Drop every parameter's gradient, or else fill it with zeros."""
        for group in self.param_groups:
            for param in group["params"]:
                if set_to_none:
                    param._grad = None
                elif param._grad is not None:
                    grad = param._grad
                    (grad.requires_grad_(False) if grad.is_leaf else grad.detach_()).zero_()

    def add_param_group(self, param_group: Group) -> None:
        """Add a dict of `params`, optionally named, and the options that differ for them."""
        if not isinstance(param_group, dict):
            raise TypeError(f"param_group must be a dict, but got {type(param_group)}")
        params, names = _split_names(param_group["params"])
        param_group["params"] = params
        if names:
            param_group["param_names"] = names
        for param in params:
            if not isinstance(param, Tensor):
                raise TypeError(
                    "optimizer can only optimize Tensors, but one of the params is "
                    + type(param).__name__
                )
            if not (param.is_leaf or param.retains_grad or self.defaults.get("differentiable")):
                raise ValueError("can't optimize a non-leaf Tensor")
        for name, default in self.defaults.items():
            if param_group.setdefault(name, default) is required:
                raise ValueError(
                    "parameter group didn't specify a value of required optimization parameter "
                    + name
                )
        self._check_against_others(param_group)
        self.param_groups.append(param_group)

    def _check_against_others(self, added: Group) -> None:
        distinct = set(added["params"])
        if len(distinct) < len(added["params"]):
            warnings.warn(
                "optimizer contains a parameter group with duplicate parameters", stacklevel=3
            )
        for group in self.param_groups:
            if ("param_names" in group) != ("param_names" in added):
                raise ValueError("all optimizer param groups should be with/without names")
            if not distinct.isdisjoint(group["params"]):
                raise ValueError("some parameters appear in more than one parameter group")

    def state_dict(self) -> StateDict:
        """Return the state and the groups, with each parameter replaced by its position."""
        for hook in self._optimizer_state_dict_pre_hooks.values():
            hook(self)
        positions: dict[Any, int] = {}
        for position, param in enumerate(_all_params(self.param_groups)):
            positions.setdefault(param, position)
        groups = [
            {key: value for key, value in group.items() if key != "params"}
            | {"params": [positions[param] for param in group["params"]]}
            for group in self.param_groups
        ]
        state = {positions[k] if isinstance(k, Tensor) else k: v for k, v in self.state.items()}
        packed = {"state": state, "param_groups": groups}
        return self._through_hooks(self._optimizer_state_dict_post_hooks, packed)

    def load_state_dict(self, state_dict: StateDict) -> None:
        """Take the state and options of a `state_dict()`, moved to where the parameters are."""
        state_dict = self._through_hooks(
            self._optimizer_load_state_dict_pre_hooks, dict(state_dict)
        )
        groups = copy.deepcopy(state_dict["param_groups"])
        saved, own = ([len(g["params"]) for g in each] for each in (groups, self.param_groups))
        if len(saved) != len(own):
            raise ValueError(
                "loaded state dict has a different number of parameter groups: "
                f"{len(saved)}, not {len(own)}"
            )
        if saved != own:
            raise ValueError(
                "loaded state dict contains a parameter group that doesn't match the size of "
                f"optimizer's group: the sizes are {saved}, not {own}"
            )
        params = dict(zip(_all_params(groups), _all_params(self.param_groups)))
        state: defaultdict[Any, Any] = defaultdict(dict)
        for key, value in state_dict["state"].items():
            state[params.get(key, key)] = (
                _cast_state(params[key], value) if key in params else value
            )
        for group, current in zip(groups, self.param_groups):
            group["params"] = current["params"]
            if "param_names" in current:
                group.setdefault("param_names", current["param_names"])
        self.__setstate__({"state": state, "param_groups": groups})
        for hook in self._optimizer_load_state_dict_post_hooks.values():
            hook(self)

    def _through_hooks(self, hooks: dict[int, Hook], state_dict: StateDict) -> StateDict:
        for hook in hooks.values():
            replaced = hook(self, state_dict)
            state_dict = state_dict if replaced is None else replaced
        return state_dict

    def register_step_pre_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook(optimizer, args, kwargs)` before each step. It may return new arguments."""
        return add_hook(self._optimizer_step_pre_hooks, hook)

    def register_step_post_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook(optimizer, args, kwargs)` after each step."""
        return add_hook(self._optimizer_step_post_hooks, hook)

    def register_state_dict_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(optimizer)` before `state_dict`."""
        return add_hook(self._optimizer_state_dict_pre_hooks, hook, prepend=prepend)

    def register_state_dict_post_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(optimizer, state_dict)` after `state_dict`. It may return a replacement."""
        return add_hook(self._optimizer_state_dict_post_hooks, hook, prepend=prepend)

    def register_load_state_dict_pre_hook(
        self, hook: Hook, prepend: bool = False
    ) -> RemovableHandle:
        """Call `hook(optimizer, state_dict)` before loading. It may return a replacement."""
        return add_hook(self._optimizer_load_state_dict_pre_hooks, hook, prepend=prepend)

    def register_load_state_dict_post_hook(
        self, hook: Hook, prepend: bool = False
    ) -> RemovableHandle:
        """Call `hook(optimizer)` after `load_state_dict`."""
        return add_hook(self._optimizer_load_state_dict_post_hooks, hook, prepend=prepend)


def _all_params(groups: list[Group]) -> list[Any]:
    return [param for group in groups for param in group["params"]]


def _split_names(given: Any) -> tuple[list[Any], list[str]]:
    """Return the parameters of a group, and their names if they came as pairs."""
    if isinstance(given, set):
        raise TypeError(
            "optimizer parameters need to be organized in ordered collections, but the order of a "
            "set changes between runs. Use a list."
        )
    items = [given] if isinstance(given, Tensor) else list(given)
    names = [item[0] for item in items if isinstance(item, tuple)]
    if 0 < len(names) < len(items):
        raise ValueError("all optimizer params should be with/without names, but some lack one")
    return [item[1] for item in items] if names else items, names


def _cast_state(param: Tensor, state: Any) -> Any:
    """Return a copy of saved state with the parameter's device, sharding and floating dtype."""
    dtype = param.dtype if param.is_floating_point() else None

    def cast(leaves: Sequence[Any], path: Path | None) -> Any:
        (saved,) = leaves
        if not isinstance(saved, Tensor):
            return saved
        if path and path.key() == MappingKey("step"):
            return saved.detach().to(CPU, copy=True)
        return sharded_like(saved.detach(), param).to(device=param.device, dtype=dtype, copy=True)

    return merge((state,), cast)

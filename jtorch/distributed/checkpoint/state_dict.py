"""State dicts whose keys are the bare model's parameter names, whatever wraps or optimizes it."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import jtorch
from jtorch import distributed as dist
from jtorch.nn import Module
from jtorch.nn.parallel import DistributedDataParallel
from jtorch.nn.parallel.scatter_gather import moved
from jtorch.optim import Optimizer

Optimizers = Optimizer | Iterable[Optimizer]
State = dict[str, Any]


@dataclasses.dataclass
class StateDictOptions:
    """How to get or set a state. Tensors are never sharded, so a state is always a full one."""

    full_state_dict: bool = False
    cpu_offload: bool = False
    ignore_frozen_params: bool = False
    strict: bool = True
    broadcast_from_rank0: bool = False


def _bare_name(model: Any, key: str) -> str:
    """Return a state dict's key without the parts that name wrappers."""
    kept = []
    for part in key.split("."):
        if part != "_orig_mod" and not isinstance(model, DistributedDataParallel):
            kept.append(part)
        model = getattr(model, part, None)
    return ".".join(kept)


def _exported(state: State, options: StateDictOptions | None) -> State:
    if options is None or not options.cpu_offload:
        return state
    if options.full_state_dict and dist.is_initialized() and dist.get_rank():
        return {}
    return moved(state, jtorch.device("cpu"))


def _imported(state: State, options: StateDictOptions | None) -> State:
    if options is None or not options.broadcast_from_rank0:
        return state
    dist.broadcast_object_list(holder := [moved(state, jtorch.device("cpu"))])
    return holder[0]


def _left_out(model: Module, options: StateDictOptions | None) -> set[str]:
    if options is None or not options.ignore_frozen_params:
        return set()
    return {k for k, p in model.named_parameters(remove_duplicate=False) if not p.requires_grad}


def get_model_state_dict(model: Module, *, options: StateDictOptions | None = None) -> State:
    """Return the model's state."""
    frozen = _left_out(model, options)
    state = {_bare_name(model, k): v for k, v in model.state_dict().items() if k not in frozen}
    return _exported(state, options)


def set_model_state_dict(
    model: Module, model_state_dict: State, *, options: StateDictOptions | None = None
) -> Any:
    """Load what `get_model_state_dict` gave, and return the missing and unexpected keys."""
    current = model.state_dict()
    keys = {_bare_name(model, key): key for key in current}
    state = {key: current[key] for key in _left_out(model, options)}
    state |= {keys.get(k, k): v for k, v in _imported(model_state_dict, options).items()}
    return model.load_state_dict(state, strict=options is None or options.strict)


def _named(model: Module, optimizers: Optimizers) -> list[tuple[Optimizer, list[str]]]:
    """Pair each optimizer with the names of its parameters, in its own order."""
    names = {id(p): _bare_name(model, key) for key, p in model.named_parameters()}
    paired = []
    for optimizer in [optimizers] if isinstance(optimizers, Optimizer) else optimizers:
        parameters = [id(p) for group in optimizer.param_groups for p in group["params"]]
        if not names.keys() >= set(parameters):
            raise ValueError("The optimizer has a parameter that is not one of the model's.")
        paired.append((optimizer, [names[parameter] for parameter in parameters]))
    return paired


def get_optimizer_state_dict(
    model: Module, optimizers: Optimizers, *, options: StateDictOptions | None = None
) -> State:
    """Return the state of one or more optimizers, by parameter name."""
    state, groups = {}, []
    for optimizer, names in _named(model, optimizers):
        own = optimizer.state_dict()
        state.update({names[index]: value for index, value in own["state"].items()})
        groups += [g | {"params": [names[i] for i in g["params"]]} for g in own["param_groups"]]
    return _exported({"state": state, "param_groups": groups}, options)


def set_optimizer_state_dict(
    model: Module,
    optimizers: Optimizers,
    optim_state_dict: State,
    *,
    options: StateDictOptions | None = None,
) -> None:
    """Load what `get_optimizer_state_dict` gave."""
    saved = _imported(optim_state_dict, options)
    groups = iter(saved["param_groups"])
    for optimizer, names in _named(model, optimizers):
        own = [group for _, group in zip(optimizer.param_groups, groups)]
        if (found := [name for group in own for name in group["params"]]) != names:
            raise ValueError(f"The optimizer has the parameters {names}, but the state {found}.")
        state = {name: saved["state"][name] for name in names if name in saved["state"]}
        optimizer.load_state_dict({"state": state, "param_groups": own})


def get_state_dict(
    model: Module, optimizers: Optimizers, *, options: StateDictOptions | None = None
) -> tuple[State, State]:
    """Return the model's state and the optimizers'."""
    return (
        get_model_state_dict(model, options=options),
        get_optimizer_state_dict(model, optimizers, options=options),
    )


def set_state_dict(
    model: Module,
    optimizers: Optimizers,
    *,
    model_state_dict: State,
    optim_state_dict: State,
    options: StateDictOptions | None = None,
) -> Any:
    """Load what `get_state_dict` gave, and return the model's missing and unexpected keys."""
    set_optimizer_state_dict(model, optimizers, optim_state_dict, options=options)
    return set_model_state_dict(model, model_state_dict, options=options)

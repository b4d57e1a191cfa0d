"""State dicts whose keys are the bare model's parameter names, whatever wraps or optimizes it."""

import contextlib
import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import jtorch
from jtorch import Tensor
from jtorch import distributed as dist
from jtorch._core.pytree import leaves_of, map_leaves, rebuilt
from jtorch._tensor import flush
from jtorch.distributed._groups import refuse
from jtorch.distributed.checkpoint._arguments import require
from jtorch.distributed.checkpoint._optimizers import (
    OptimizerState,
    Owner,
    parameters_of,
    size_mismatch,
)
from jtorch.distributed.tensor._dtensor import DTensor, on_mesh_device, sharded_like, whole_of
from jtorch.nn import Module
from jtorch.nn.parallel import DistributedDataParallel
from jtorch.optim import Optimizer

Optimizers = Optimizer | Iterable[Optimizer]
State = dict[str, Any]

_WRAPPERS = "_orig_mod", "_checkpoint_wrapped_module"


@dataclasses.dataclass
class StateDictOptions:
    """How to get or set a state.

    Args:
        full_state_dict: Gather each DTensor into a plain tensor, with every rank's help.
        cpu_offload: Move tensors to the CPU. Only rank 0 then gets a full state.
        ignore_frozen_params: Leave out the parameters that do not require grad.
        keep_submodule_prefixes: Only True is supported.
        strict: Whether a model's missing and unexpected keys are an error, and likewise an
            optimizer's parameters that the state does not have.
        broadcast_from_rank0: Set the full state that rank 0 has, a tensor at a time.
        flatten_optimizer_state_dict: Only False is supported.
    """

    full_state_dict: bool = False
    cpu_offload: bool = False
    ignore_frozen_params: bool = False
    keep_submodule_prefixes: bool = True
    strict: bool = True
    broadcast_from_rank0: bool = False
    flatten_optimizer_state_dict: bool = False

    def __post_init__(self) -> None:
        name = type(self).__name__
        require(name, "keep_submodule_prefixes", self.keep_submodule_prefixes, True)
        require(name, "flatten_optimizer_state_dict", self.flatten_optimizer_state_dict, False)


def _bare_name(model: Any, key: str) -> str:
    """Return a state dict's key without the parts that name wrappers."""
    kept = []
    for part in key.split("."):
        if part not in _WRAPPERS and not isinstance(model, DistributedDataParallel):
            kept.append(part)
        model = getattr(model, part, None)
    return ".".join(kept)


def _exported(state: State, options: StateDictOptions | None) -> State:
    if options is None or not (options.cpu_offload or options.full_state_dict):
        return state
    is_dropped = options.cpu_offload and options.full_state_dict and _rank() > 0

    def export(leaf: Any) -> Any:
        if not isinstance(leaf, Tensor):
            return leaf
        leaf = whole_of(leaf) if options.full_state_dict else leaf
        return None if is_dropped else leaf.cpu() if options.cpu_offload else leaf

    exported = map_leaves(export, state)
    return {} if is_dropped else exported


def _rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def _imported(state: State, targets: Mapping[str, Any], options: StateDictOptions | None) -> State:
    """Return the entries of a state, in the sharding of the targets that have their keys."""
    if not (options and options.broadcast_from_rank0 and dist.is_initialized()):
        return {key: _fitted(value, targets.get(key)) for key, value in state.items()}
    found = {}
    outline = _from_first_rank(_rank() or map_leaves(_without_values, state))
    for key, entry in outline.items():
        leaves = leaves_of(entry if _rank() else state[key])
        found[key] = _fitted(rebuilt(entry, map(_broadcast, leaves)), targets.get(key))
    return found


def _from_first_rank(value: Any) -> Any:
    dist.broadcast_object_list(holder := [value])
    return holder[0]


@dataclasses.dataclass
class _Coming:
    """A tensor that rank 0 is about to broadcast."""

    shape: tuple[int, ...]
    dtype: jtorch.dtype


def _is_broadcast(leaf: Any) -> bool:
    return isinstance(leaf, Tensor) and leaf.layout is jtorch.strided and leaf.ndim > 0


def _without_values(leaf: Any) -> Any:
    if isinstance(leaf, DTensor):
        raise ValueError("broadcast_from_rank0 needs a full state, but this one has a DTensor.")
    if _is_broadcast(leaf):
        return _Coming(tuple(leaf.shape), leaf.dtype)
    return leaf.cpu() if isinstance(leaf, Tensor) else leaf


def _broadcast(leaf: Any) -> Any:
    if isinstance(leaf, _Coming):
        leaf = jtorch.empty(leaf.shape, dtype=leaf.dtype, device="cpu")
    if _is_broadcast(leaf):
        dist.broadcast(leaf := leaf.detach().to("cpu", copy=True), 0)
    return leaf


def _fitted(entry: Any, target: Any) -> Any:
    if not isinstance(target, DTensor):
        return entry

    def fit(leaf: Any) -> Any:
        return sharded_like(leaf, target) if isinstance(leaf, Tensor) else leaf

    fitted = map_leaves(fit, entry)
    flush()  # The queue would keep the whole tensors alive.
    return fitted


def _frozen(model: Module, options: StateDictOptions | None) -> set[str]:
    if options is None or not options.ignore_frozen_params:
        return set()
    named = model.named_parameters(remove_duplicate=False)
    return {_bare_name(model, key) for key, parameter in named if not parameter.requires_grad}


def get_model_state_dict(
    model: Module, *, submodules: None = None, options: StateDictOptions | None = None
) -> State:
    """Return the model's state, whose sharded parameters are by default DTensors."""
    refuse("get_model_state_dict", submodules=submodules)
    state = {_bare_name(model, key): value for key, value in model.state_dict().items()}
    frozen = _frozen(model, options)
    return _exported({key: value for key, value in state.items() if key not in frozen}, options)


def set_model_state_dict(
    model: Module, model_state_dict: State, *, options: StateDictOptions | None = None
) -> Any:
    """Load a full or a sharded state, and return the missing and unexpected keys.

    A model that has tensors on `meta` takes the loaded values. Its parameters stay the same
    objects, so ties hold and an optimizer may be made first.
    """
    own = model.state_dict()
    keys = {_bare_name(model, key): key for key in own}
    current = {name: own[key] for name, key in keys.items()}
    state = {name: current[name] for name in _frozen(model, options)}
    state |= _imported(model_state_dict, current, options)
    assign = any(getattr(current.get(name), "is_meta", False) for name in state)
    for name, value in state.items() if assign else ():
        if isinstance(target := current.get(name), Tensor) and isinstance(value, Tensor):
            value = value.to(None if target.is_meta else target.device, target.dtype, copy=True)
            if isinstance(target, DTensor) and target.is_meta:
                value = on_mesh_device(value, target.device_mesh)
            state[name] = value
    state = {keys.get(name, name): value for name, value in state.items()}
    with _keeping_parameters(model) if assign else contextlib.nullcontext():
        return model.load_state_dict(state, options is None or options.strict, assign)


@contextlib.contextmanager
def _keeping_parameters(model: Module) -> Iterator[None]:
    """Put back the parameters that the block replaces, with the data of their replacements."""
    sites = [(each._parameters, dict(each._parameters)) for each in model.modules()]
    try:
        yield
    finally:
        for current, before in sites:
            for name, old in before.items():
                new = current.get(name)
                if old is None or new is None or new is old:
                    continue
                if isinstance(old, DTensor) == isinstance(new, DTensor):
                    old._rebind(new.detach())  # Assigning to `data` cannot leave `meta`.
                    current[name] = old


def _parameters(model: Module) -> dict[str, Tensor]:
    model.state_dict()  # Its hooks give a sharded module its shards back.
    return {_bare_name(model, key): parameter for key, parameter in model.named_parameters()}


def _named(model: Module, optimizers: Optimizers) -> list[tuple[Optimizer, list[str]]]:
    """Pair each optimizer with the names of its parameters, in its own order."""
    names = {id(parameter): name for name, parameter in _parameters(model).items()}
    paired = []
    for optimizer in [optimizers] if isinstance(optimizers, Optimizer) else optimizers:
        parameters = [*map(id, parameters_of(optimizer))]
        if not names.keys() >= set(parameters):
            raise ValueError("The optimizer has a parameter that is not one of the model's.")
        paired.append((optimizer, [names[parameter] for parameter in parameters]))
    return paired


def get_optimizer_state_dict(
    model: Module,
    optimizers: Optimizers,
    *,
    submodules: None = None,
    options: StateDictOptions | None = None,
) -> State:
    """Return the state of one or more optimizers, by parameter name."""
    refuse("get_optimizer_state_dict", submodules=submodules)
    state, groups = {}, []
    owners: dict[str, Owner] = {}
    for optimizer, names in _named(model, optimizers):
        owners |= {name: (each, optimizer) for name, each in zip(names, parameters_of(optimizer))}
        own = optimizer.state_dict()
        state.update({names[index]: value for index, value in own["state"].items()})
        groups += [g | {"params": [names[i] for i in g["params"]]} for g in own["param_groups"]]
    found = _exported({"state": state, "param_groups": groups}, options)
    if not (options and options.full_state_dict):
        found["state"] = OptimizerState(found["state"], owners)
    return found


def set_optimizer_state_dict(
    model: Module,
    optimizers: Optimizers,
    optim_state_dict: State,
    *,
    options: StateDictOptions | None = None,
) -> None:
    """Load what `get_optimizer_state_dict` gave. Parameters are matched by name."""
    _load_optimizers(_matched(model, optimizers, optim_state_dict, options))


def _matched(
    model: Module, optimizers: Optimizers, given: State, options: StateDictOptions | None
) -> list[tuple[Optimizer, State]]:
    """Pair each optimizer with the state dict that it is to load, or raise if one does not fit."""
    given, is_strict = given or {"state": {}, "param_groups": []}, not options or options.strict
    saved = _imported(given["state"], _parameters(model), options)
    groups = _imported({"all": given["param_groups"]}, {}, options)["all"]
    group_of = {name: group for group in groups for name in group["params"]}
    paired = []
    for optimizer, names in _named(model, optimizers):
        if is_strict and (missing := [name for name in names if name not in group_of]):
            raise ValueError(
                f"The optimizer has the parameters {missing}, but the state does not. Pass "
                "StateDictOptions(strict=False) to leave them as they are."
            )
        state = {}
        for name, parameter in zip(names, parameters_of(optimizer)):
            held = optimizer.state.get(parameter)
            if name in saved:
                if problem := size_mismatch(name, saved[name], held, (parameter, optimizer)):
                    raise ValueError(problem)
                state[name] = saved[name]
            elif held and name not in group_of:
                state[name] = held
        rest = iter(names)
        own = [g | {"params": [next(rest) for _ in g["params"]]} for g in optimizer.param_groups]
        own = [_with_saved_options(group, group_of, is_strict) for group in own]
        paired.append((optimizer, {"state": state, "param_groups": own}))
    return paired


def _with_saved_options(group: State, group_of: dict[str, State], is_strict: bool) -> State:
    """Return a group with the options that its parameters were saved under."""
    sources = {id(group_of[name]): group_of[name] for name in group["params"] if name in group_of}
    members = "params", "param_names"
    found = [{k: v for k, v in each.items() if k not in members} for each in sources.values()]
    if any(each != found[0] for each in found[1:]):
        if is_strict:
            raise ValueError(
                f"The optimizer has {group['params']} in one group, but they were saved with "
                "different options. Pass StateDictOptions(strict=False) to keep the group's own."
            )
        return group
    return found[0] | {key: group[key] for key in members if key in group} if found else group


def _load_optimizers(paired: list[tuple[Optimizer, State]]) -> None:
    for optimizer, state in paired:
        names = [name for group in state["param_groups"] for name in group["params"]]
        for name, parameter in zip(names, parameters_of(optimizer)):
            leaves = leaves_of(state["state"].get(name)) if parameter.is_meta else ()
            if any(isinstance(each, Tensor) and each.ndim and not each.is_meta for each in leaves):
                raise ValueError(
                    f"The parameter {name} is on the meta device, where its optimizer state would "
                    "be lost. Load the model first."
                )
    for optimizer, state in paired:
        optimizer.load_state_dict(state)


def get_state_dict(
    model: Module,
    optimizers: Optimizers,
    *,
    submodules: None = None,
    options: StateDictOptions | None = None,
) -> tuple[State, State]:
    """Return the model's state and the optimizers'."""
    refuse("get_state_dict", submodules=submodules)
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
    paired = _matched(model, optimizers, optim_state_dict, options)
    # State goes to its parameter's device, so a model on `meta` must be loaded first.
    incompatible = set_model_state_dict(model, model_state_dict, options=options)
    _load_optimizers(paired)
    return incompatible

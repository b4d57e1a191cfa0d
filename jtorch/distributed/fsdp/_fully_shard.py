"""`fully_shard`, which makes a unit of a module's parameters."""

import functools
import weakref
from collections.abc import Callable, Collection, Sequence
from typing import Any

import jtorch
from jtorch import Tensor
from jtorch._core.devices import CPU, device
from jtorch._tensor import flush, resolve_device
from jtorch.distributed import _groups
from jtorch.distributed._communicator import Communicator
from jtorch.distributed.device_mesh import DeviceMesh, init_device_mesh
from jtorch.distributed.fsdp._module import FSDPModule
from jtorch.distributed.fsdp._policies import CPUOffloadPolicy, MixedPrecisionPolicy, OffloadPolicy
from jtorch.distributed.fsdp._schedule import Schedule
from jtorch.distributed.fsdp._unit import NAME, Site, Unit
from jtorch.distributed.tensor._dtensor import DTensor, assembled
from jtorch.distributed.tensor._sharding import Sharding
from jtorch.distributed.tensor.placement_types import Replicate, Shard
from jtorch.nn import Module, ModuleDict, ModuleList, Parameter
from jtorch.nn.parameter import is_lazy

PlacementRule = Callable[[Parameter], Shard | None]

# What has taken the place of each parameter, by its id, for another unit that is tied to it.
_replacements: weakref.WeakValueDictionary[int, DTensor] = weakref.WeakValueDictionary()
# The modules whose parameters a unit has taken.
_taken: weakref.WeakSet[Module] = weakref.WeakSet()


def fully_shard(
    module: Module | Sequence[Module],
    *,
    mesh: DeviceMesh | None = None,
    reshard_after_forward: bool | int | None = None,
    shard_placement_fn: PlacementRule | None = None,
    mp_policy: MixedPrecisionPolicy = MixedPrecisionPolicy(),  # noqa: B008
    offload_policy: OffloadPolicy = OffloadPolicy(),  # noqa: B008
    ignored_params: Collection[Parameter] | None = None,
    dp_mesh_dims: Any = None,
) -> Any:
    """Split a module's parameters among the ranks, in place, and return the module.

    The parameters become DTensors. Calling the module gathers them, and `backward` leaves each
    rank with its shard of the mean gradient. Those that no earlier call has taken form one unit,
    which is whole only while it is used. So shard each block first and the model last, and then
    make the optimizer. Each rank keeps part of its own values: seed all ranks alike.

    Args:
        module: A module, or several that are to form one unit.
        mesh: The ranks, by default all. With two dimensions, the second splits the parameters and
            the first holds copies. Parameters and buffers move to its device, unless on `meta`.
        reshard_after_forward: Whether to free the whole parameters until the backward pass, by
            default True for all but the outermost unit. A number keeps them split among that many
            neighbouring ranks.
        shard_placement_fn: Gives the `Shard` of a parameter, or None for `Shard(0)`.
        mp_policy: The dtypes in which to compute and to reduce.
        offload_policy: `CPUOffloadPolicy()` keeps the shards on the CPU.
        ignored_params: Parameters to leave as they are. Their gradients are not averaged.
        dp_mesh_dims: Not supported.
    """
    _groups.refuse(NAME, dp_mesh_dims=dp_mesh_dims)
    roots = _roots([module] if isinstance(module, Module) else list(module))
    mesh = mesh or _default_mesh()
    if not isinstance(mesh, DeviceMesh):
        raise TypeError(f"{NAME}: mesh must be a DeviceMesh, not a {type(mesh).__name__}.")
    if mesh.ndim > 2:
        raise ValueError(f"{NAME} expects a 1D or 2D DeviceMesh but got {mesh}")
    where = resolve_device(mesh.device_type)
    *outer, comm = map(_groups.communicator_of, mesh.get_all_groups())
    reshards, fewer = _after_forward(reshard_after_forward, comm)
    members, nested = _members(roots)
    found = _parameters(members, set(map(id, ignored_params or ())))
    plans = [_sharding_of(name, p, mesh, shard_placement_fn) for name, p, _ in found]

    home = CPU if isinstance(offload_policy, CPUOffloadPolicy) else where
    for (_, parameter, sites), sharding in zip(found, plans):
        sharded = _sharded(parameter, sharding, home)
        for owner, name in sites:
            owner._parameters[name] = sharded  # type: ignore[assignment]
    for owner in members.values():
        for buffer in owner._buffers.values():
            if buffer is not None and not buffer.is_meta:
                buffer.data = buffer.to(where)
    replicas = outer[0].in_order_with(comm) if outer and not outer[0].alone else None
    names, sites_of_each = [each[0] for each in found], [each[2] for each in found]
    schedule = Schedule(Unit(sites_of_each, names, comm, replicas, where, mp_policy), roots)
    schedule.reshards_after_forward, schedule.fewer = reshards, fewer
    for each in nested:
        each._fsdp_schedule.is_nested = True
    _adopt(schedule)
    _taken.update(_holders(members, names))
    flush()  # The queue would keep the whole parameters alive.
    return module


def _roots(modules: list[Module]) -> list[Module]:
    """Return the modules that are not inside any of the others."""
    for each in modules:
        if not isinstance(each, Module):
            raise TypeError(f"{NAME} takes a module or a list of them, not {type(each).__name__}.")
        if isinstance(each, FSDPModule):
            raise RuntimeError(f"{NAME} has already been applied to this {type(each).__name__}.")
        if each in _taken:
            raise RuntimeError(
                f"{NAME}: this {type(each).__name__} is inside a module that is sharded already. "
                "Shard the inner modules first, and the outermost last."
            )
        if isinstance(each, ModuleList | ModuleDict) and type(each).forward is Module.forward:
            raise ValueError(f"{NAME} does not support containers that do not implement forward.")
    inner = {below for each in modules for below in each.modules() if below is not each}
    return [each for each in dict.fromkeys(modules) if each not in inner]


def _default_mesh() -> DeviceMesh:
    if not _groups.is_initialized():
        _groups.init_process_group()
    kind = "cuda" if jtorch.cuda.is_available() else "cpu"
    return init_device_mesh(kind, (_groups.get_world_size(),))


def _after_forward(
    wanted: bool | int | None, comm: Communicator
) -> tuple[bool | None, Communicator | None]:
    """Return whether to free the whole parameters, and any fewer ranks to split them among."""
    if wanted is None or isinstance(wanted, bool):
        return wanted, None
    size = len(comm.ranks)
    if not isinstance(wanted, int) or wanted < 1 or size % wanted:
        raise ValueError(
            f"{NAME}: reshard_after_forward should be a bool, or a factor of {size}, not {wanted!r}"
        )
    if wanted in (1, size):
        return wanted == size, None
    return True, _neighbours(comm, wanted)


@functools.lru_cache(16)
def _neighbours(comm: Communicator, count: int) -> Communicator:
    first = comm.group_rank - comm.group_rank % count
    group = _groups.new_group(comm.ranks[first : first + count])
    return _groups.communicator_of(group).in_order_with(comm)


def _members(roots: list[Module]) -> tuple[dict[str, Module], list[FSDPModule]]:
    """Return the modules that no unit has yet, by their prefix, and the units just below them."""
    members, nested = {}, []
    for number, root in enumerate(roots):
        stack = [("" if len(roots) == 1 else f"{number}.", root)]
        while stack:
            prefix, module = stack.pop()
            if isinstance(module, FSDPModule):
                nested.append(module)
            else:
                members[prefix] = module
                children = [(f"{prefix}{name}.", each) for name, each in module.named_children()]
                stack += reversed(children)
    return members, nested


def _parameters(
    members: dict[str, Module], ignored: set[int]
) -> list[tuple[str, Parameter, list[Site]]]:
    found: dict[int, tuple[str, Parameter, list[Site]]] = {}
    for prefix, module in members.items():
        for name, parameter in module._parameters.items():
            if parameter is not None and id(parameter) not in ignored:
                entry = found.setdefault(id(parameter), (prefix + name, parameter, []))
                entry[2].append((module, name))
    return list(found.values())


def _holders(members: dict[str, Module], names: list[str]) -> list[Module]:
    """Return the modules in or below which some parameters lie."""
    prefixes = {name[: at + 1] for name in names for at, letter in enumerate(name) if letter == "."}
    return [module for prefix, module in members.items() if prefix in prefixes]


def _sharding_of(
    name: str, parameter: Parameter, mesh: DeviceMesh, rule: PlacementRule | None
) -> Sharding:
    if is_lazy(parameter):
        raise RuntimeError(f"{NAME}: {name} is uninitialized. Run a forward pass first.")
    if parameter.is_sparse:
        raise NotImplementedError(f"{NAME}: {name} is sparse, and cannot be sharded.")
    if not parameter.ndim:
        raise ValueError(
            f"{NAME} doesn't support scalar parameters. Change {name} to a 1D tensor with numel "
            "equal to 1."
        )
    placement = (rule and rule(parameter)) or Shard(0)
    if not isinstance(placement, Shard):
        raise ValueError(f"{NAME}: shard_placement_fn must give a Shard or None: {placement!r}")
    sharding = Sharding.of(mesh, [Replicate()] * (mesh.ndim - 1) + [placement], parameter.ndim)
    earlier = _replacements.get(id(parameter), parameter)
    if isinstance(earlier, DTensor) and earlier._sharding != sharding:
        raise NotImplementedError(
            f"{NAME}: {name} is a DTensor with {earlier.placements} on {earlier.device_mesh}, and "
            "cannot also be sharded in another way."
        )
    return sharding


def _sharded(parameter: Parameter, sharding: Sharding, home: device) -> Tensor:
    if isinstance(earlier := _replacements.get(id(parameter), parameter), DTensor):
        return earlier
    shard = sharding.cut(parameter).to(parameter.device if parameter.is_meta else home)
    made: Any = Parameter(
        assembled(shard, sharding, parameter._spec.shape), parameter.requires_grad
    )
    _replacements[id(parameter)] = made
    weakref.finalize(parameter, _replacements.pop, id(parameter), None)
    return made


def _adopt(schedule: Schedule) -> None:
    """Make a unit's modules FSDPModules, whose state dicts always have the sharded parameters."""
    unit = schedule.unit
    roots: list[Any] = schedule.modules
    for root in roots:
        # A wrapper, such as a compiled module, would pass an assignment on to what it wraps.
        object.__setattr__(root, "__class__", _sharded_class(root.__class__))
        object.__setattr__(root, "_fsdp_schedule", schedule)
        root.register_load_state_dict_post_hook(lambda *_: unit.tie())
    for owner in {module for sites in unit.sites for module, _ in sites}:
        owner.register_state_dict_pre_hook(lambda *_: unit.show_shards())
        owner.register_load_state_dict_pre_hook(lambda *_: unit.release())


@functools.cache
def _sharded_class(kind: type[Module]) -> type[FSDPModule]:
    return type(f"FSDP{kind.__name__}", (FSDPModule, kind), {"_unsharded_class": kind})

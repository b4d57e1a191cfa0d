"""Loading. Each rank reads its own shards, so no rank waits for another."""

import functools
from collections.abc import Callable
from typing import Any, TypeGuard

from jtorch import Tensor
from jtorch._core.pytree import map_leaves
from jtorch.checkpoint._functions import local_directory
from jtorch.checkpoint._restore import open_directory
from jtorch.checkpoint._stored import StoredTensor
from jtorch.distributed.checkpoint._arguments import (
    CheckpointException,
    DefaultLoadPlanner,
    FileSystemReader,
    Keys,
    Path,
    directory_of,
    dotted,
    require,
)
from jtorch.distributed.checkpoint._optimizers import OptimizerState, parameters_of, size_mismatch
from jtorch.distributed.checkpoint.stateful import Stateful
from jtorch.distributed.tensor._dtensor import DTensor, local_of, on_mesh_device
from jtorch.optim import Optimizer

__all__ = ["load", "load_state_dict"]

_ABSENT: Any = object()


def _state_of(target: Stateful) -> dict[str, Any]:
    state = target.state_dict()
    if isinstance(target, Optimizer) and isinstance(state.get("state"), dict):
        owners = {at: (each, target) for at, each in enumerate(parameters_of(target))}
        state["state"] = OptimizerState(state["state"], owners)
    return state


def _check_groups(current: list[dict[str, Any]], saved: Any, keys: Keys) -> None:
    """The optimizer would refuse other groups too, but only after its state had been written."""
    groups = saved.get("param_groups") if isinstance(saved, dict) else None
    if _are_groups(groups):
        found, own = ([len(g["params"]) for g in each] for each in (groups, current))
        if found != own:
            raise CheckpointException(
                f"The saved groups of {dotted(keys)} have {found} parameters, but the optimizer's "
                f"have {own}."
            )


def _are_groups(groups: Any) -> TypeGuard[list[dict[str, Any]]]:
    return isinstance(groups, list) and all(isinstance(g, dict) and "params" in g for g in groups)


def _read(saved: Any, like: Tensor | None) -> Any:
    """Return a saved value. Of a tensor with the shape of a DTensor, only this rank's shard."""
    if not isinstance(saved, Tensor | StoredTensor):
        return saved
    if not isinstance(like, DTensor) or saved.shape != like.shape:
        return saved.read() if isinstance(saved, StoredTensor) else saved
    if isinstance(saved, Tensor):
        return like._like(like._sharding.cut(saved))
    return like._like(saved.read(like._sharding.region(saved.shape)))


def _entry(saved: dict[Any, Any], key: Any) -> Any:
    """Look up a key as PyTorch does, for which it is a string whose dots are levels of nesting."""
    for spelling in (key, name := str(key)):
        if spelling in saved:
            return saved[spelling]
    below = {}
    for other, value in saved.items():
        if str(other).startswith(f"{name}."):
            below[str(other).removeprefix(f"{name}.")] = value
        elif name.startswith(f"{other}.") and isinstance(value, dict):
            found = _entry(value, name.removeprefix(f"{other}."))
            if found is not _ABSENT:
                return found
    return below or _ABSENT


def _fill(target: Tensor, saved: Any) -> None:
    local_of(target).detach().copy_(local_of(_read(saved, target)))


class _Load:
    """Checks that a checkpoint fits a state, and lists the writes that would fill it."""

    def __init__(self, is_partial: bool) -> None:
        self.is_partial = is_partial
        self.writes: list[Callable[[], Any]] = []

    def restored(self, target: Any, saved: Any, keys: Keys) -> Any:
        """Return what takes the place of `target`, once the writes have been made."""
        if isinstance(target, Stateful):
            own = _state_of(target)
            if isinstance(target, Optimizer) and _are_groups(own.get("param_groups")):
                _check_groups(own["param_groups"], saved, keys)
            state = self.restored(own, saved, keys)
            self.writes.append(lambda: target.load_state_dict(state))
        elif isinstance(target, Tensor):
            return self._tensor(target, saved, keys)
        elif isinstance(target, dict) and isinstance(saved, dict):
            self._entries(target, saved, keys)
        elif (
            type(target) in (list, tuple)
            and type(saved) in (list, tuple)
            and len(target) == len(saved)
        ):
            items = enumerate(zip(target, saved))
            return type(saved)(self.restored(a, b, (*keys, at)) for at, (a, b) in items)
        else:
            return _whole(saved)
        return target

    def _tensor(self, target: Tensor, saved: Any, keys: Keys) -> Tensor:
        is_tensor = isinstance(saved, Tensor | StoredTensor)
        if not is_tensor or saved.shape != target.shape:
            found = list(saved.shape) if is_tensor else type(saved).__name__
            raise CheckpointException(
                f"Size mismatch between saved {found} and current: {list(target.shape)} for "
                f"{dotted(keys)}"
            )
        if target.is_meta:
            found = _read(saved, target)
            return on_mesh_device(found, found.device_mesh) if isinstance(found, DTensor) else found
        self.writes.append(functools.partial(_fill, target, saved))
        return target

    def _entries(self, target: dict[Any, Any], saved: dict[Any, Any], keys: Keys) -> None:
        new = {}
        for key, value in target.items():
            if key == "state" and isinstance(value, dict) and "param_groups" in target:
                self._optimizer_state(target, saved.get(key, {}), (*keys, key))
            elif (found := _entry(saved, key)) is not _ABSENT:
                new[key] = self.restored(value, found, (*keys, key))
            # PyTorch saves nothing for an empty dict.
            elif not (self.is_partial or (isinstance(value, dict) and not value)):
                missing = dotted((*keys, key))
                raise CheckpointException(f"Missing key in checkpoint state_dict: {missing}.")
        # A Counter's `update` would add to its values.
        self.writes += [functools.partial(target.__setitem__, *item) for item in new.items()]

    def _optimizer_state(self, target: dict[Any, Any], saved: Any, keys: Keys) -> None:
        """Take all that was saved, since an optimizer that has not stepped has nothing to fill."""
        held = target["state"]
        if not isinstance(saved, dict):
            self.writes.append(lambda: target.update(state=_whole(saved)))
            return
        owners, groups = getattr(held, "owners", {}), target["param_groups"]
        groups = groups if _are_groups(groups) else []
        spellings = {str(key): key for group in groups for key in group["params"]}
        saved = {spellings.get(name, name): slots for name, slots in saved.items()}
        if owners and all(isinstance(key, str) for key in owners):
            # The rest belongs to parameters that this rank's optimizers do not have.
            saved = {key: slots for key, slots in saved.items() if key in owners}
        for key, slots in saved.items():
            if problem := size_mismatch(
                dotted((*keys, key)), slots, held.get(key), owners.get(key)
            ):
                raise CheckpointException(problem)

        def write() -> None:
            state = dict(held) if self.is_partial else {}
            for key, slots in saved.items():
                slots = _slots(held.get(key), slots, owners[key][0] if key in owners else None)
                kept = state.get(key)
                are_dicts = isinstance(kept, dict) and isinstance(slots, dict)
                state[key] = kept | slots if are_dicts else slots
            target["state"] = OptimizerState(state, owners) if owners else state

        self.writes.append(write)


def _slots(held: Any, saved: Any, parameter: Tensor | None) -> Any:
    """Return one parameter's state. Existing shards are filled, so memory does not double."""
    if not isinstance(saved, dict):
        return _whole(saved)
    slots = {}
    for name, value in saved.items():
        old = held.get(name) if isinstance(held, dict) else None
        if isinstance(old, DTensor) and not old.is_meta and getattr(value, "shape", 0) == old.shape:
            _fill(old, value)
            slots[name] = old
        else:
            slots[name] = _whole(_read(value, parameter))
    return slots


def _whole(saved: Any) -> Any:
    if type(saved) not in (dict, list, tuple, StoredTensor):
        return saved
    return map_leaves(lambda leaf: _read(leaf, None), saved)


def load(
    state_dict: dict[str, Any],
    *,
    checkpoint_id: Path | None = None,
    storage_reader: FileSystemReader | None = None,
    planner: DefaultLoadPlanner | None = None,
    process_group: Any = None,
    no_dist: bool = False,
) -> None:
    """Fill a state in place from a checkpoint. If it does not fit, raise and change nothing.

    The directory may be jtorch's or PyTorch's, from any number of ranks. Each rank reads its own
    shards of any DTensors, so no rank waits for another.
    """
    path = directory_of(name := "checkpoint.load", checkpoint_id, storage_reader, planner)
    saved = open_directory(local_directory(path))
    if not isinstance(saved, dict):
        raise CheckpointException(f"{name}: the checkpoint holds a {type(saved)}, not a dict.")
    loading = _Load(getattr(planner, "allow_partial_load", False))
    loading.restored(state_dict, saved, ())
    for write in loading.writes:
        write()


def load_state_dict(
    state_dict: dict[str, Any],
    storage_reader: FileSystemReader,
    process_group: Any = None,
    coordinator_rank: int = 0,
    no_dist: bool = False,
    planner: DefaultLoadPlanner | None = None,
) -> None:
    """The older spelling of `load`."""
    require("checkpoint.load_state_dict", "coordinator_rank", coordinator_rank, 0)
    load(
        state_dict,
        storage_reader=storage_reader,
        planner=planner,
        process_group=process_group,
        no_dist=no_dist,
    )

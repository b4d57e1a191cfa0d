"""Decides which rank writes what.

Ranks that have the same key are taken to have the same value. Each run of a sharded tensor's rows
is written by one of the ranks that hold it, and everything else by the first rank.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from jtorch import Tensor
from jtorch.checkpoint._stored import ShardedTensor
from jtorch.distributed._communicator import Communicator
from jtorch.distributed._objects import all_gathered
from jtorch.distributed.checkpoint._arguments import CheckpointException, Keys, dotted
from jtorch.distributed.checkpoint.stateful import Stateful
from jtorch.distributed.tensor._dtensor import DTensor
from jtorch.distributed.tensor._sharding import Sharding, resharded, shard_size


class Run(NamedTuple):
    """Consecutive rows of a tensor, in host memory. Later writes do not change them."""

    start: int
    rows: Tensor


class Plan:
    """`tree` is what the first rank writes, and `runs` are this rank's parts of its tensors."""

    def __init__(self, name: str, state: Any, comm: Communicator | None) -> None:
        self._name, self._comm = name, comm
        self._rank = comm.group_rank if comm else 0
        self._seen: dict[Any, tuple[DTensor, ShardedTensor]] = {}
        self._held: dict[ShardedTensor, Run] = {}
        self.tree = self._merged(self._plain(state, ()))
        self.runs = self._own_runs()
        self._seen, self._held = {}, {}

    def _gathered(self, own: Any) -> list[Any]:
        return all_gathered(self._name, self._comm, own) if self._comm else [own]

    def _plain(self, node: Any, keys: Keys) -> Any:
        """Return new containers, with the state of each Stateful and no DTensor in them."""
        if isinstance(node, Stateful):
            node = node.state_dict()
        if isinstance(node, dict):
            return {key: self._plain(value, (*keys, key)) for key, value in node.items()}
        if type(node) in (list, tuple):
            return type(node)(self._plain(each, (*keys, at)) for at, each in enumerate(node))
        return self._stand_in(node, keys) if isinstance(node, DTensor) else node

    def _stand_in(self, tensor: DTensor, keys: Keys) -> Any:
        local, shape, (mesh, dims) = tensor._local_tensor, tensor._spec.shape, tensor._sharding
        if tensor._sharding.is_replicated:
            return local
        if tensor.is_meta or not tensor.numel():
            return local.new_empty(shape)
        tie = id(local.untyped_storage()), local.storage_offset(), local.stride(), tensor._spec
        if tie not in self._seen:
            axis = dims.index(0) if 0 in dims else tensor._sharding.splits()[0][0]
            by_rows = Sharding(mesh, tuple([0 if at == axis else None for at in range(mesh.ndim)]))
            rows = resharded(local, shape, tensor._sharding, by_rows).contiguous().cpu().clone()
            rows._host()  # Computed now, so that the thread which writes has only to read.
            step = shard_size(shape[0], mesh.size(axis))
            whole = ShardedTensor(keys, shape, tensor.dtype, str(tensor.device), step)
            self._seen[tie] = tensor, whole
            self._held[whole] = Run(by_rows.region(shape)[0].start, rows)
        return self._seen[tie][1]

    def _merged(self, tree: dict[Any, Any]) -> dict[Any, Any]:
        """Add to the first rank's tree the entries that it lacks."""
        if self._comm is None:
            return tree
        kinds: dict[Keys, type | None] = {(): dict}
        missing = {}
        own = dict(_entries(tree, ()))
        for rank, outline in enumerate(self._gathered({k: _kind(v) for k, v in own.items()})):
            new = {keys: kind for keys, kind in outline.items() if keys not in kinds}
            for keys in new:
                if (above := keys[:-1]) in new:
                    continue  # It travels inside its container.
                if kinds[above] is not outline.get(above, dict):
                    raise CheckpointException(
                        f"{self._name}: ranks have different kinds of value under {dotted(above)}."
                    )
                if rank and rank == self._rank:
                    missing[keys] = own[keys]
            kinds |= new
        gathered = self._gathered(missing)
        for entries in gathered if self._rank == 0 else ():
            for keys, value in entries.items():
                _inserted(tree, keys, value)
        return tree

    def _own_runs(self) -> dict[Keys, Run]:
        """Share out the runs, and raise on every rank unless they make up each tensor."""
        offers = [(whole, run.start) for whole, run in self._held.items() if len(run.rows)]
        holders: dict[Keys, dict[int, list[int]]] = {}
        wholes: dict[Keys, ShardedTensor] = {whole.keys: whole for whole in self._held}
        for rank, offered in enumerate(self._gathered(offers)):
            for whole, start in offered:
                first = wholes.setdefault(whole.keys, whole)
                if (first.shape, first.dtype, first.rows) != (whole.shape, whole.dtype, whole.rows):
                    raise CheckpointException(
                        f"{self._name}: ranks have different tensors under {dotted(whole.keys)}."
                    )
                holders.setdefault(whole.keys, {}).setdefault(start, []).append(rank)
        for keys, whole in wholes.items():
            if len(holders.get(keys, ())) < shard_size(whole.shape[0], whole.rows):
                raise CheckpointException(
                    f"{self._name}: {dotted(keys)} is sharded, and the ranks that are saving do "
                    "not have all of it. Every rank of its mesh must take part."
                )
        # Replicas take turns, so that they write about as much as each other.
        turns = {keys: turn for turn, keys in enumerate(holders)}
        runs = {}
        for whole, start in offers:
            ranks = holders[whole.keys][start]
            if ranks[turns[whole.keys] % len(ranks)] == self._rank:
                runs[whole.keys] = self._held[whole]
        return runs


def _kind(node: Any) -> type | None:
    """Return the kind of a container whose entries are merged. A list of numbers is one value."""
    if isinstance(node, dict):
        return dict
    if type(node) in (list, tuple) and (
        not node or any(isinstance(each, Tensor | ShardedTensor) or _kind(each) for each in node)
    ):
        return list
    return None


def _children(node: Any) -> dict[Any, Any]:
    """Return a container's entries. An optimizer's groups go by the names of their parameters."""
    if isinstance(node, dict):
        return node
    groups = {_parameter_names(each): each for each in node}
    return groups if all(groups) and len(groups) == len(node) else dict(enumerate(node))


def _parameter_names(group: Any) -> tuple[str, ...]:
    names = group.get("params") if isinstance(group, dict) else None
    is_named = isinstance(names, list) and all(isinstance(name, str) for name in names)
    return tuple(sorted(group["params"])) if is_named else ()


def _entries(node: Any, above: Keys) -> Iterator[tuple[Keys, Any]]:
    """Yield everything below a container, each container before its contents."""
    for key, value in _children(node).items():
        yield (*above, key), value
        if _kind(value):
            yield from _entries(value, (*above, key))


def _inserted(node: Any, keys: Keys, value: Any) -> Any:
    """Return a container with one more entry somewhere below it. Dicts change in place."""
    children, key = _children(node), keys[0]
    children[key] = _inserted(children[key], keys[1:], value) if keys[1:] else value
    return node if children is node else type(node)(children.values())

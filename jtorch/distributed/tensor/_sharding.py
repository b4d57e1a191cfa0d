"""Which part of a tensor each rank holds, and moving between such arrangements."""

from collections.abc import Sequence
from typing import NamedTuple

import jtorch
from jtorch import Tensor
from jtorch._core.size import Shape, wrap_dim
from jtorch.distributed import _programs
from jtorch.distributed._communicator import Communicator
from jtorch.distributed._groups import communicator_of
from jtorch.distributed.device_mesh import DeviceMesh
from jtorch.distributed.tensor.placement_types import Placement, Replicate, Shard

NAME = "DTensor"


def shard_size(size: int, count: int) -> int:
    """Return the length of the first of `count` shards. The last may be shorter, or empty."""
    return -(-size // count)


def shard_range(size: int, count: int, index: int) -> slice:
    """Return the positions that one of `count` shards holds."""
    step = shard_size(size, count)
    return slice(min(index * step, size), min((index + 1) * step, size))


class Sharding(NamedTuple):
    """A mesh, and for each of its dimensions the tensor's that it splits, or None."""

    mesh: DeviceMesh
    dims: tuple[int | None, ...]

    @staticmethod
    def of(
        mesh: DeviceMesh | None, placements: Sequence[Placement] | None, ndim: int
    ) -> "Sharding":
        """Check the arguments of a public function. By default a tensor is replicated."""
        if mesh is None and not DeviceMesh._entered:
            raise RuntimeError("No device mesh is currently active! Pass device_mesh.")
        mesh = mesh or DeviceMesh._entered[-1]
        placements = [Replicate()] * mesh.ndim if placements is None else placements
        if len(placements) != mesh.ndim:
            raise ValueError(
                f"`placements` must have the same length as `device_mesh.ndim`, which is "
                f"{mesh.ndim}, but got {placements}."
            )
        for each in placements:
            if type(each) not in (Shard, Replicate):
                raise NotImplementedError(f"DTensor takes Shard and Replicate, but not {each!r}.")
        dims = [wrap_dim(p.dim, ndim) if isinstance(p, Shard) else None for p in placements]
        split = [dim for dim in dims if dim is not None]
        if split and not ndim:
            raise ValueError(f"A tensor with no dimensions cannot be sharded: {placements}.")
        if len(set(split)) < len(split):
            raise NotImplementedError(f"DTensor cannot shard one dimension twice: {placements}.")
        return Sharding(mesh, tuple(dims))

    @property
    def placements(self) -> tuple[Placement, ...]:
        return tuple([Replicate() if dim is None else Shard(dim) for dim in self.dims])

    @property
    def is_replicated(self) -> bool:
        return self.dims.count(None) == len(self.dims)

    def replicated(self) -> "Sharding":
        """Return the sharding in which every rank of this mesh has all."""
        return Sharding(self.mesh, (None,) * len(self.dims))

    def splits(self) -> list[tuple[int, int]]:
        """Pair each dimension of the mesh that splits the tensor with the one that it splits."""
        return [(axis, dim) for axis, dim in enumerate(self.dims) if dim is not None]

    def communicator(self, axis: int) -> Communicator:
        """Return the ranks along one dimension of the mesh."""
        return communicator_of(self.mesh.get_group(axis))

    def region(self, shape: Sequence[int]) -> tuple[slice, ...]:
        """Return the index of this rank's shard in the whole tensor."""
        index, own = [slice(0, size) for size in shape], self.mesh._own()
        for axis, dim in self.splits():
            index[dim] = shard_range(shape[dim], self.mesh.shape[axis], own[axis])
        return tuple(index)

    def local_shape(self, shape: Sequence[int]) -> Shape:
        """Return the shape of this rank's shard."""
        return tuple([part.stop - part.start for part in self.region(shape)])

    def cut(self, whole: Tensor) -> Tensor:
        """Return a copy of this rank's shard of a whole tensor."""
        return whole.detach()[self.region(whole.shape)].clone(
            memory_format=jtorch.contiguous_format
        )

    def from_first_ranks(self, local: Tensor, axes: Sequence[int], source: int = 0) -> Tensor:
        """Return the tensor of the rank at `source` along some dimensions of the mesh."""
        for comm in map(self.communicator, axes):
            if not (comm.alone or local.is_meta):
                sent = comm.run(NAME, _programs.broadcast, local.reshape(-1), source)
                local = sent.view(local.shape).to(local.device)
        return local


def resharded(local: Tensor, shape: Shape, source: Sharding, target: Sharding) -> Tensor:
    """Return this rank's shard under `target`, given the one under `source`."""
    if source.mesh != target.mesh:
        raise NotImplementedError(
            f"DTensor does not support cross-mesh operations: {source.mesh} and {target.mesh}."
        )
    for axis, dim in source.splits():
        if target.dims[axis] != dim:
            local = _joined(local, dim, shape[dim], source.communicator(axis))
    new = tuple(
        [None if after == before else after for before, after in zip(source.dims, target.dims)]
    )
    remaining = Sharding(target.mesh, new)
    return local if remaining.is_replicated else remaining.cut(local)


def _joined(local: Tensor, dim: int, size: int, comm: Communicator) -> Tensor:
    """Return the ranks' shards, joined along a dimension whose whole length is `size`."""
    if comm.alone:
        return local.clone()
    rows = local.movedim(dim, 0)
    if local.is_meta:
        return rows.new_empty(size, *rows.shape[1:]).movedim(0, dim).contiguous()
    if missing := shard_size(size, len(comm.ranks)) - len(rows):
        rows = jtorch.cat([rows, rows.new_zeros(missing, *rows.shape[1:])])
    gathered = comm.run(NAME, _programs.all_gather, rows).to(local.device)
    return (
        gathered.flatten(0, 1)[:size].movedim(0, dim).clone(memory_format=jtorch.contiguous_format)
    )

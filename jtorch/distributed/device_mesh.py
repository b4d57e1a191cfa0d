"""Device meshes: ranks arranged in a grid, with a process group along each of its dimensions."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import jtorch
from jtorch import Tensor
from jtorch._tensor import from_host
from jtorch.distributed import _groups
from jtorch.distributed._groups import ProcessGroup, refuse

__all__ = ["DeviceMesh", "init_device_mesh"]

Dim = int | str | None


class DeviceMesh:
    """A grid of ranks, each with one device. Every rank in it makes it at the same point.

    If there is no default process group, this starts one, and makes `cuda:LOCAL_RANK` current.

    Args:
        device_type: `"cpu"` or `"cuda"`.
        mesh: The global ranks, as a tensor or nested lists. They rise along each dimension.
        mesh_dim_names: A name for each dimension, by which `mesh[name]` gives a part of it.
    """

    _entered: list["DeviceMesh"] = []  # By `with`. The last is the default of DTensor's functions.

    def __init__(
        self,
        device_type: str,
        mesh: Any,
        *,
        mesh_dim_names: Sequence[str] | None = None,
        backend_override: Any = None,
    ) -> None:
        refuse("DeviceMesh", backend_override=backend_override)
        self._arrange(device_type, mesh, mesh_dim_names)
        _join_world(device_type)
        size = _groups.get_world_size()
        if self._ranks.min() < 0 or self._ranks.max() >= size:
            raise RuntimeError(f"DeviceMesh: {self._ranks.tolist()} are not all ranks of {size}.")
        self._connect()

    def _arrange(self, device_type: str, mesh: Any, names: Sequence[str] | None) -> None:
        if device_type not in ("cpu", "cuda"):
            raise RuntimeError(
                f"DeviceMesh: device_type must be 'cpu' or 'cuda', with no index: {device_type!r}"
            )
        ranks = np.array(mesh.tolist() if isinstance(mesh, Tensor) else mesh, int, ndmin=1)
        if not ranks.size or len(np.unique(ranks)) < ranks.size:
            raise RuntimeError(f"DeviceMesh needs distinct ranks, but got {ranks.tolist()}.")
        if any((np.diff(ranks, axis=dim) < 0).any() for dim in range(ranks.ndim)):
            raise NotImplementedError(
                f"DeviceMesh: ranks must rise along each dimension, but got {ranks.tolist()}."
            )
        if names is not None and not len(names) == len(set(names)) == ranks.ndim:
            raise RuntimeError(
                f"DeviceMesh: mesh_dim_names must have a unique name for each of {ranks.ndim} "
                f"dimensions, but got {names}."
            )
        self.device_type, self._ranks = device_type, ranks
        self.mesh_dim_names = None if names is None else tuple(names)
        self._key = device_type, ranks.shape, ranks.tobytes()
        self._flattened: dict[str, DeviceMesh] = {}
        self._root = self

    def _connect(self, groups: Sequence[ProcessGroup] | None = None) -> None:
        places = np.argwhere(self._ranks == _groups.get_rank())
        self._coordinate: tuple[int, ...] | None = tuple(*places.tolist()) or None
        if groups is None:
            dims = range(self.ndim if self._coordinate else 0)
            groups = [_group_of(self._through_own([dim]).tolist()) for dim in dims]
        self._groups = list(groups)

    @classmethod
    def from_group(
        cls,
        group: ProcessGroup | Sequence[ProcessGroup],
        device_type: str,
        mesh: Any = None,
        *,
        mesh_dim_names: Sequence[str] | None = None,
    ) -> "DeviceMesh":
        """Return the mesh of an existing group, or of one for each dimension of `mesh`."""
        groups = [group] if isinstance(group, ProcessGroup) else list(group)
        members = [*map(_groups.get_process_group_ranks, groups)]
        made = object.__new__(cls)
        made._arrange(device_type, members[0] if mesh is None else mesh, mesh_dim_names)
        made._connect(groups)
        if members != [made._through_own([dim]).tolist() for dim in range(made.ndim)]:
            raise ValueError(f"Invalid mesh {made._ranks.tolist()} for groups of ranks {members}.")
        return made

    @property
    def mesh(self) -> Tensor:
        """The global ranks."""
        return from_host(self._ranks.astype(np.int32))

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return self._ranks.ndim

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of ranks along each dimension."""
        return self._ranks.shape

    def size(self, mesh_dim: Dim = None) -> int:
        """Return the number of ranks, in all or along one dimension."""
        return self._ranks.size if mesh_dim is None else self.shape[self._index(mesh_dim)]

    def get_rank(self) -> int:
        """Return this process's global rank."""
        return _groups.get_rank()

    def get_coordinate(self) -> tuple[int, ...] | None:
        """Return this rank's position, or None if it is not in the mesh."""
        return self._coordinate

    def get_local_rank(self, mesh_dim: Dim = None) -> int:
        """Return this rank's position along one dimension."""
        return self._own()[self._index(mesh_dim)]

    def get_group(self, mesh_dim: Dim = None) -> ProcessGroup:
        """Return the group of this rank and those that differ from it only in one dimension."""
        if mesh_dim in self._flattened:
            return self._flattened[str(mesh_dim)].get_group()
        self._own()
        return self._groups[self._index(mesh_dim)]

    def get_all_groups(self) -> list[ProcessGroup]:
        """Return the group along each dimension."""
        return [*map(self.get_group, range(self.ndim))]

    def __getitem__(self, names: str | Sequence[str]) -> "DeviceMesh":
        """Return the part of the mesh that passes through this rank along some dimensions."""
        names = (names,) if isinstance(names, str) else tuple(names)
        lines = [self._flattened.get(name) or self._line(name) for name in names]
        if len(lines) == 1:
            return lines[0]
        # Each line moves this rank's position in the whole grid along dimensions of its own.
        order = self._ranks.ravel().tolist()
        own = order.index(self.get_rank())
        steps = [[order.index(rank) - own for rank in line._ranks.tolist()] for line in lines]
        ranks = self._ranks.ravel()[own + sum(np.ix_(*steps))]
        return self._part(ranks, names, [line.get_group() for line in lines])

    def _flatten(self, mesh_dim_name: str | None = None) -> "DeviceMesh":
        """Return all these ranks as one dimension, which the mesh they came from gains by name."""
        name = mesh_dim_name or "_".join(self.mesh_dim_names or ())
        if name not in self._root._flattened:
            self._root._flattened[name] = self._part(self._ranks.ravel(), (name,), None)
        return self._root._flattened[name]

    def _line(self, name: str) -> "DeviceMesh":
        return self._part(self._through_own([self._index(name)]), (name,), [self.get_group(name)])

    def _part(self, ranks: Any, names: Sequence[str], groups: Any) -> "DeviceMesh":
        part = DeviceMesh.__new__(DeviceMesh)
        part._arrange(self.device_type, ranks, names)
        part._connect(groups)
        part._root = self._root
        return part

    def _through_own(self, dims: Sequence[int]) -> np.ndarray:
        index = [slice(None) if dim in dims else at for dim, at in enumerate(self._own())]
        return self._ranks[tuple(index)]

    def _own(self) -> tuple[int, ...]:
        if self._coordinate is None:
            raise RuntimeError(f"Rank {self.get_rank()} is not part of {self}.")
        return self._coordinate

    def _index(self, mesh_dim: Dim) -> int:
        if isinstance(mesh_dim, str):
            if mesh_dim not in (self.mesh_dim_names or ()):
                raise KeyError(f"Invalid mesh_dim_names: {self} has no dimension {mesh_dim!r}.")
            return (self.mesh_dim_names or ()).index(mesh_dim)
        if mesh_dim is None and self.ndim > 1:
            raise RuntimeError(f"mesh_dim needs to be specified: {self} has several dimensions.")
        return mesh_dim or 0

    def __enter__(self) -> "DeviceMesh":
        self._entered.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        self._entered.pop()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DeviceMesh) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __deepcopy__(self, memo: dict[int, Any]) -> "DeviceMesh":
        return self

    def __repr__(self) -> str:
        names = "" if self.mesh_dim_names is None else f", mesh_dim_names={self.mesh_dim_names}"
        return f"DeviceMesh({self.device_type!r}, {self._ranks.tolist()}{names})"


def _join_world(device_type: str) -> None:
    if not _groups.is_initialized():
        _groups.init_process_group(_groups.get_default_backend_for_device(device_type))
    # A script that has chosen another GPU than the first keeps it.
    if device_type == "cuda" and not jtorch.cuda.current_device():
        index = _groups.get_node_local_rank(_groups.get_rank())
        jtorch.cuda.set_device(index % jtorch.cuda.device_count())


def _group_of(ranks: list[int]) -> ProcessGroup:
    is_world = len(ranks) == _groups.get_world_size()
    return _groups.member_of(None) if is_world else _groups.new_group(ranks)  # type: ignore[return-value]


def init_device_mesh(
    device_type: str,
    mesh_shape: Sequence[int],
    *,
    mesh_dim_names: Sequence[str] | None = None,
    backend_override: Any = None,
) -> DeviceMesh:
    """Arrange the ranks in a grid, in row-major order.

    Args:
        device_type: `"cpu"` or `"cuda"`.
        mesh_shape: The number of ranks along each dimension.
        mesh_dim_names: A name for each dimension, by which `mesh[name]` gives a part of it.
        backend_override: Not supported.
    """
    ranks = np.arange(math.prod(mesh_shape)).reshape(tuple(mesh_shape))
    return DeviceMesh(
        device_type, ranks, mesh_dim_names=mesh_dim_names, backend_override=backend_override
    )

"""Process groups: starting them, ending them and asking about them."""

import os
import urllib.parse
import warnings
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import jtorch
from jtorch.distributed._addresses import meeting_of
from jtorch.distributed._communicator import Communicator
from jtorch.distributed._runtime import Runtime, startup_seconds

__all__ = [
    "Backend", "GroupMember", "ProcessGroup", "default_pg_timeout", "destroy_process_group",
    "get_backend", "get_default_backend_for_device", "get_global_rank", "get_group_rank",
    "get_node_local_rank", "get_process_group_ranks", "get_rank", "get_world_size", "group",
    "init_process_group", "is_available", "is_backend_available", "is_gloo_available",
    "is_initialized", "is_mpi_available", "is_nccl_available", "is_torchelastic_launched",
    "is_ucc_available", "is_xccl_available", "new_group", "new_subgroups",
]  # fmt: skip

default_pg_timeout = timedelta(minutes=30)


class Backend(str):
    """A backend's name. A tensor's device decides how it travels, whichever name is given."""

    GLOO, NCCL, MPI, UCC, XCCL, UNDEFINED = "gloo", "nccl", "mpi", "ucc", "xccl", "undefined"

    def __new__(cls, name: str) -> "Backend":
        return super().__new__(cls, name.lower())


class ProcessGroup:
    """Some of the processes, which run collectives together."""

    def __init__(self, comm: Communicator, backend: str) -> None:
        self._comm, self._backend = comm, backend

    def rank(self) -> int:
        """Return this process's position in the group."""
        return self._comm.group_rank

    def size(self) -> int:
        """Return the number of processes in the group."""
        return len(self._comm.ranks)

    def name(self) -> str:
        """Return the name of the backend."""
        return self._backend


class GroupMember:
    """Holds the default group, and what `new_group` returns to the ranks that it leaves out."""

    WORLD: ProcessGroup | None = None
    NON_GROUP_MEMBER = -100


group = GroupMember


class _Connection:
    # It outlives the default group, so that ranks need not destroy theirs at the same time.
    runtime: Runtime | None = None


def is_available() -> bool:
    """Return True."""
    return True


def is_backend_available(backend: str) -> bool:
    """Return whether `init_process_group` can use a backend on this machine."""
    name = Backend(backend)
    return name == Backend.GLOO or (name == Backend.NCCL and jtorch.cuda.is_available())


def is_gloo_available() -> bool:
    """Return True."""
    return True


def is_nccl_available() -> bool:
    """Return whether there is a GPU."""
    return is_backend_available(Backend.NCCL)


def is_mpi_available() -> bool:
    """Return False."""
    return False


is_ucc_available = is_xccl_available = is_mpi_available


def is_initialized() -> bool:
    """Return whether the default group exists.

    It does from `init_process_group` until `destroy_process_group`.

    Example:
        >>> import jtorch.distributed as dist
        >>> dist.get_rank() if dist.is_initialized() else 0
        0
    """
    return group.WORLD is not None


def is_torchelastic_launched() -> bool:
    """Return whether the launcher started this process."""
    return "TORCHELASTIC_RUN_ID" in os.environ


def get_default_backend_for_device(device: Any) -> str:
    """Return the name of the backend for a device's tensors."""
    return Backend.NCCL if jtorch.device(device).type == "cuda" else Backend.GLOO


def get_node_local_rank(fallback_rank: int | None = None) -> int:
    """Return this process's rank on its machine."""
    if "LOCAL_RANK" not in os.environ and fallback_rank is None:
        raise RuntimeError("LOCAL_RANK is not in the environment. Pass a fallback_rank.")
    return int(os.environ.get("LOCAL_RANK", fallback_rank or 0))


def refuse(name: str, **arguments: Any) -> None:
    """Raise if any of some unsupported arguments is given."""
    for argument, value in arguments.items():
        if value is not None:
            raise NotImplementedError(f"{name}: jtorch does not support the argument {argument}.")


def seconds(timeout: timedelta | None, default: float) -> float:
    """Return a timeout in seconds."""
    if timeout is None:
        return default
    if not isinstance(timeout, timedelta):
        raise TypeError(
            f"Expected timeout argument to be of type datetime.timedelta, got {timeout!r}"
        )
    if timeout <= timedelta(0):
        raise ValueError(f"The timeout must be positive, got {timeout}.")
    return timeout.total_seconds()


def _checked_backend(backend: str | None, default: str) -> str:
    name = Backend(backend or default)
    for part in name.split(","):
        if part.rpartition(":")[2] not in (Backend.GLOO, Backend.NCCL):
            raise ValueError(f"Invalid backend: {backend!r}. jtorch has 'gloo' and 'nccl'.")
    if name == Backend.NCCL and not is_nccl_available():
        raise RuntimeError("The nccl backend needs a GPU, and none was found. Use 'gloo'.")
    return name


def _variable(name: str) -> str:
    if not os.environ.get(name):
        raise ValueError(
            f"init_process_group: environment variable {name} expected, but not set. Start the "
            "script with `python -m jtorch.distributed.run`, or pass init_method, rank and "
            "world_size."
        )
    return os.environ[name]


def _rendezvous(init_method: str, rank: int, size: int) -> tuple[str, int, int, int]:
    """Return the coordinator's host and port, this process's rank and the number of ranks."""
    url = urllib.parse.urlsplit(init_method)
    if url.scheme not in ("env", "tcp"):
        raise NotImplementedError(
            f"init_process_group: init_method must be env:// or tcp://HOST:PORT, got {init_method}"
        )
    query = dict(urllib.parse.parse_qsl(url.query))
    if rank == -1:
        rank = int(query.get("rank") or _variable("RANK"))
    if size == -1:
        size = int(query.get("world_size") or _variable("WORLD_SIZE"))
    if not 0 <= rank < size:
        raise ValueError(f"init_process_group: rank {rank} is outside a world of size {size}.")
    if url.scheme == "env":
        return _variable("MASTER_ADDR"), int(_variable("MASTER_PORT")), rank, size
    if url.hostname is None or url.port is None:
        raise ValueError(f"init_process_group: host or port number missing in {init_method}")
    return url.hostname, url.port, rank, size


def init_process_group(
    backend: str | None = None,
    init_method: str | None = None,
    timeout: timedelta | None = None,
    world_size: int = -1,
    rank: int = -1,
    store: Any = None,
    group_name: str = "",
    pg_options: Any = None,
    device_id: Any = None,
) -> None:
    """Connect to the other processes, and make the default group of them all.

    Every process calls it once, before any collective. `python -m jtorch.distributed.run` starts
    the processes, and sets the environment variables named below.

    Args:
        backend: `"gloo"` or `"nccl"`. Either way, a tensor's device decides how it travels.
        init_method: `"tcp://HOST:PORT"`, the address of rank 0. By default it comes from
            `MASTER_ADDR` and `MASTER_PORT`.
        timeout: A collective fails if some rank has not joined it within this time.
        world_size: The number of processes, by default `WORLD_SIZE`.
        rank: This process's number, from 0, by default `RANK`.
        store: Not supported, and nor is `pg_options`.
        device_id: This process's device, which chooses the default backend.

    Example:
        >>> import jtorch.distributed as dist
        >>> dist.init_process_group("gloo", "tcp://127.0.0.1:29500", world_size=1, rank=0)
        >>> dist.get_rank(), dist.get_world_size()
        (0, 1)
        >>> dist.destroy_process_group()
    """
    if is_initialized():
        raise ValueError("trying to initialize the default process group twice!")
    refuse("init_process_group", store=store, pg_options=pg_options)
    on = jtorch.device("cpu" if device_id is None else device_id)
    backend = _checked_backend(backend, get_default_backend_for_device(on))
    limit = seconds(timeout, default_pg_timeout.total_seconds())
    host, port, rank, size = _rendezvous(init_method or "env://", rank, world_size)
    runtime = _Connection.runtime
    if size > 1 and (runtime is None or (runtime.rank, runtime.size) != (rank, size)):
        if runtime is not None:
            _Connection.runtime = None
            runtime.close()
        meeting = meeting_of(host, port, rank, size, startup_seconds(limit))
        runtime = _Connection.runtime = Runtime(meeting, rank, size, limit)
    group.WORLD = ProcessGroup(Communicator(runtime, tuple(range(size)), rank, limit), backend)


def destroy_process_group(group: Any = None) -> None:
    """Give up a group, or by default all of them. This does not wait for the other ranks."""
    if member_of(group) is GroupMember.WORLD:
        GroupMember.WORLD = None


def _world() -> ProcessGroup:
    if group.WORLD is None:
        raise ValueError(
            "Default process group has not been initialized, please make sure to call "
            "init_process_group."
        )
    return group.WORLD


def member_of(group: Any) -> ProcessGroup | None:
    """Return the group that an argument stands for, or None if this rank is not in it."""
    world = _world()
    if group is None or isinstance(group, ProcessGroup):
        return group or world
    if group == GroupMember.NON_GROUP_MEMBER:
        return None
    raise TypeError(f"group must be a ProcessGroup or None, got {group!r}")


def communicator_of(group: Any) -> Communicator:
    """Return the communicator of a group that this rank must be in."""
    found = member_of(group)
    if found is None:
        raise ValueError(f"Invalid process group specified: rank {get_rank()} is not part of it.")
    return found._comm


def own_communicator(name: str, group: Any) -> Communicator | None:
    """Return the communicator for an operation, or warn that this rank has no part in it."""
    found = member_of(group)
    if found is None:
        message = f"{name} does nothing on rank {get_rank()}, which is not in the given group."
        warnings.warn(message, stacklevel=3)
    return None if found is None else found._comm


def new_group(
    ranks: Sequence[int] | None = None,
    timeout: timedelta | None = None,
    backend: str | None = None,
    pg_options: Any = None,
    use_local_synchronization: bool = False,
    group_desc: str | None = None,
    device_id: Any = None,
) -> Any:
    """Return a group of some ranks, or `GroupMember.NON_GROUP_MEMBER` to the others."""
    refuse("new_group", pg_options=pg_options)
    world = _world()
    members = world._comm.ranks if ranks is None else tuple(sorted(map(int, ranks)))
    if len(set(members)) < len(members) or not set(members) <= set(world._comm.ranks):
        raise ValueError(
            f"new_group: ranks must be distinct and below {world.size()}, got {list(members)}."
        )
    backend = _checked_backend(backend, world.name())
    limit = seconds(timeout, world._comm.timeout)
    if world.rank() not in members:
        return GroupMember.NON_GROUP_MEMBER
    return ProcessGroup(Communicator(world._comm.runtime, members, world.rank(), limit), backend)


def new_subgroups(
    group_size: int | None = None,
    group: Any = None,
    timeout: timedelta | None = None,
    backend: str | None = None,
) -> tuple[ProcessGroup, list[Any]]:
    """Cut a group into equal runs of ranks. Return this rank's, and the list of all."""
    comm = communicator_of(group)
    size = jtorch.cuda.device_count() if group_size is None else group_size
    if size <= 0 or len(comm.ranks) % size:
        raise ValueError(
            f"The world size ({len(comm.ranks)}) must be divisible by group_size={size}."
        )
    starts = range(0, len(comm.ranks), size)
    groups = [new_group(comm.ranks[start : start + size], timeout, backend) for start in starts]
    return groups[comm.group_rank // size], groups


def get_rank(group: Any = None) -> int:
    """Return this process's rank in a group, or -1 if it is not in it."""
    found = member_of(group)
    return -1 if found is None else found.rank()


def get_world_size(group: Any = None) -> int:
    """Return the number of processes in a group, or -1 if this one is not in it."""
    found = member_of(group)
    return -1 if found is None else found.size()


def get_backend(group: Any = None) -> str:
    """Return the name of a group's backend."""
    communicator_of(group)
    return (group or _world()).name()


def get_process_group_ranks(group: Any = None) -> list[int]:
    """Return the global ranks of a group's members."""
    return list(communicator_of(group).ranks)


def get_global_rank(group: Any, group_rank: int) -> int:
    """Translate a rank in a group to a rank in the default group."""
    comm = communicator_of(group)
    return comm.ranks[comm.group_rank_of("get_global_rank", None, group_rank)]


def get_group_rank(group: Any, global_rank: int) -> int:
    """Translate a rank in the default group to a rank in `group`."""
    return communicator_of(group).group_rank_of("get_group_rank", global_rank, None)

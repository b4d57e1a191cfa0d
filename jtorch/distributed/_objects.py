"""Collectives on picklable objects. Unpickling runs code, so ranks must trust each other."""

import pickle
from collections.abc import Callable
from typing import Any

import numpy as np

from jtorch._tensor import from_host
from jtorch.distributed import _programs
from jtorch.distributed._communicator import Communicator
from jtorch.distributed._groups import own_communicator

__all__ = ["all_gather_object", "broadcast_object_list", "gather_object", "scatter_object_list"]

_SMALLEST_BITS = 12


def _exchange(
    name: str, comm: Communicator, program: Callable[..., Any], data: bytes, *options: Any
) -> np.ndarray:
    """Run a collective on bytes, padded to a power of two so that few sizes are compiled."""
    size = from_host(np.array([len(data)]))
    longest = int(comm.run(name, _programs.all_reduce, size, _programs.ReduceOp.MAX))
    padded = np.zeros(1 << max(longest.bit_length(), _SMALLEST_BITS), np.uint8)
    padded[: len(data)] = np.frombuffer(data, np.uint8)
    return comm.run(name, program, from_host(padded), *options)._host()


def all_gathered(name: str, comm: Communicator, obj: Any) -> list[Any]:
    """Return every rank's object."""
    rows = _exchange(name, comm, _programs.all_gather, pickle.dumps(obj))
    return [pickle.loads(row.data) for row in rows]


def shared(name: str, comm: Communicator, obj: Any, source: int) -> Any:
    """Return the object of the rank at `source`."""
    data = pickle.dumps(obj) if comm.group_rank == source else b""
    received = _exchange(name, comm, _programs.broadcast, data, source)
    return obj if comm.group_rank == source else pickle.loads(received.data)


def _check_room(name: str, objects: Any, count: int) -> None:
    if objects is None or len(objects) < count:
        raise ValueError(f"{name}: expected a list of {count} elements, got {objects!r:.200}.")


def all_gather_object(object_list: list[Any], obj: Any, group: Any = None) -> None:
    """Fill `object_list` with each rank's object."""
    if (comm := own_communicator(name := "all_gather_object", group)) is not None:
        _check_room(name, object_list, len(comm.ranks))
        object_list[: len(comm.ranks)] = all_gathered(name, comm, obj)


def gather_object(
    obj: Any,
    object_gather_list: list[Any] | None = None,
    dst: int | None = None,
    group: Any = None,
    group_dst: int | None = None,
) -> None:
    """Fill `object_gather_list` on rank `dst` with each rank's object."""
    if (comm := own_communicator(name := "gather_object", group)) is None:
        return
    if comm.root_of(name, dst, group_dst) == comm.group_rank:
        _check_room(name, object_gather_list, len(comm.ranks))
    elif object_gather_list:
        raise ValueError(f"{name}: only the destination rank may give object_gather_list.")
    objects = all_gathered(name, comm, obj)
    if object_gather_list:
        object_gather_list[: len(objects)] = objects


def broadcast_object_list(
    object_list: list[Any],
    src: int | None = None,
    group: Any = None,
    device: Any = None,
    group_src: int | None = None,
) -> None:
    """Give every rank the objects of rank `src`. They travel through host memory."""
    if (comm := own_communicator(name := "broadcast_object_list", group)) is not None:
        object_list[:] = shared(name, comm, list(object_list), comm.root_of(name, src, group_src))


def scatter_object_list(
    scatter_object_output_list: list[Any],
    scatter_object_input_list: list[Any] | None = None,
    src: int | None = None,
    group: Any = None,
    group_src: int | None = None,
) -> None:
    """Put each rank's object from rank `src` first in its output list."""
    if (comm := own_communicator(name := "scatter_object_list", group)) is None:
        return
    _check_room(name, scatter_object_output_list, 1)
    source = comm.root_of(name, src, group_src)
    if source == comm.group_rank:
        _check_room(name, scatter_object_input_list, len(comm.ranks))
    objects = shared(name, comm, scatter_object_input_list, source)
    scatter_object_output_list[0] = objects[comm.group_rank]

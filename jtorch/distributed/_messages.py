"""Messages from one rank to another. They wait at the coordinator, so a send never blocks."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from jtorch import Tensor
from jtorch.distributed._collectives import check_tensors, store_into
from jtorch.distributed._communicator import Communicator
from jtorch.distributed._groups import own_communicator
from jtorch.distributed._work import Work

__all__ = [
    "P2POp", "batch_isend_irecv", "irecv", "isend", "recv", "recv_object_list", "send",
    "send_object_list",
]  # fmt: skip


def _peer(name: str, comm: Communicator, rank: int | None, group_rank: int | None) -> int:
    if rank is None and group_rank is None and "recv" in name:
        raise NotImplementedError(f"{name}: give src; receiving from any rank is not supported.")
    found = comm.group_rank_of(name, rank, group_rank)
    if found == comm.group_rank:
        raise ValueError(f"{name}: rank {comm.ranks[found]} cannot be its own peer.")
    return comm.ranks[found]


def _post(comm: Communicator, peer: int, tag: Any, message: Any) -> None:
    runtime = comm.runtime
    runtime.put(runtime.next_key(comm.ranks, runtime.rank, peer, tag), message)


def _expect(name: str, comm: Communicator, peer: int, tag: Any, take: Callable[[Any], Any]) -> Work:
    runtime = comm.runtime
    key = runtime.next_key(comm.ranks, peer, runtime.rank, tag)
    return Work(
        lambda timeout: take(runtime.take(name, key, peer, timeout or comm.timeout)),
        lambda: runtime.try_get(key) is not None,
    )


def isend(
    tensor: Tensor,
    dst: int | None = None,
    group: Any = None,
    tag: int = 0,
    group_dst: int | None = None,
) -> Work | None:
    """Send a tensor to rank `dst`."""
    if (comm := own_communicator(name := "send", group)) is None:
        return None
    check_tensors(name, tensor)
    _post(comm, _peer(name, comm, dst, group_dst), tag, tensor.detach().cpu().clone())
    return Work.finished([tensor])


def irecv(
    tensor: Tensor,
    src: int | None = None,
    group: Any = None,
    tag: int = 0,
    group_src: int | None = None,
) -> Work | None:
    """Return a handle whose `wait()` fills `tensor` with what rank `src` sends next."""
    if (comm := own_communicator(name := "recv", group)) is None:
        return None
    check_tensors(name, tensor)

    def take(sent: Tensor) -> list[Tensor]:
        if (sent.dtype, sent.numel()) != (tensor.dtype, tensor.numel()):
            raise RuntimeError(
                f"recv: expected {tensor.dtype} of shape {list(tensor.shape)}, but was sent "
                f"{sent.dtype} of shape {list(sent.shape)}."
            )
        store_into(tensor, sent)
        return [tensor]

    return _expect(name, comm, _peer(name, comm, src, group_src), tag, take)


def send(
    tensor: Tensor,
    dst: int | None = None,
    group: Any = None,
    tag: int = 0,
    group_dst: int | None = None,
) -> None:
    """Send a tensor to rank `dst`."""
    isend(tensor, dst, group, tag, group_dst)


def recv(
    tensor: Tensor,
    src: int | None = None,
    group: Any = None,
    tag: int = 0,
    group_src: int | None = None,
) -> int:
    """Fill `tensor` with what rank `src` sends next, and return that rank."""
    if (comm := own_communicator("recv", group)) is None:
        return -1
    peer = _peer("recv", comm, src, group_src)
    if work := irecv(tensor, peer, group, tag):
        work.wait()
    return peer


def send_object_list(
    object_list: list[Any],
    dst: int | None = None,
    group: Any = None,
    device: Any = None,
    group_dst: int | None = None,
) -> None:
    """Send picklable objects to rank `dst`."""
    if (comm := own_communicator(name := "send_object_list", group)) is not None:
        _post(comm, _peer(name, comm, dst, group_dst), "objects", list(object_list))


def recv_object_list(
    object_list: list[Any],
    src: int | None = None,
    group: Any = None,
    device: Any = None,
    group_src: int | None = None,
) -> int:
    """Fill `object_list` with what rank `src` sends next, and return that rank."""
    if (comm := own_communicator(name := "recv_object_list", group)) is None:
        return -1

    def take(sent: list[Any]) -> None:
        object_list[:] = sent

    peer = _peer(name, comm, src, group_src)
    _expect(name, comm, peer, "objects", take).wait()
    return peer


@dataclasses.dataclass
class P2POp:
    """A call of `isend` or `irecv`, for `batch_isend_irecv` to make."""

    op: Callable[..., Work | None]
    tensor: Tensor
    peer: int | None = None
    group: Any = None
    tag: int = 0
    group_peer: int | None = None

    def __post_init__(self) -> None:
        if self.op not in (isend, irecv):
            raise ValueError(f"P2POp: op must be isend or irecv, got {self.op!r}.")


def batch_isend_irecv(p2p_op_list: Sequence[P2POp]) -> list[Work]:
    """Start several sends and receives."""
    works = [p.op(p.tensor, p.peer, p.group, p.tag, p.group_peer) for p in p2p_op_list]
    return [work for work in works if work is not None]

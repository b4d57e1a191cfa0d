"""Messages from one rank to another. They wait at the coordinator, so a send never blocks."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from jtorch import Tensor
from jtorch.distributed._collectives import check_tensors, store_into
from jtorch.distributed._groups import joined
from jtorch.distributed._team import Team
from jtorch.distributed._work import Work

__all__ = [
    "P2POp", "batch_isend_irecv", "irecv", "isend", "recv", "recv_object_list", "send",
    "send_object_list",
]  # fmt: skip


def _peer(name: str, team: Team, rank: int | None, position: int | None) -> int:
    if rank is None and position is None and "recv" in name:
        raise NotImplementedError(f"{name}: give src; receiving from any rank is not supported.")
    found = team.locate(name, rank, position)
    if found == team.position:
        raise ValueError(f"{name}: rank {team.ranks[found]} cannot be its own peer.")
    return team.ranks[found]


def _post(team: Team, peer: int, tag: Any, message: Any) -> None:
    runtime = team.runtime
    runtime.post(runtime.next_key(team.ranks, runtime.rank, peer, tag), message)


def _expect(name: str, team: Team, peer: int, tag: Any, take: Callable[[Any], Any]) -> Work:
    runtime = team.runtime
    key = runtime.next_key(team.ranks, peer, runtime.rank, tag)
    return Work(
        lambda timeout: take(runtime.fetch(name, key, peer, timeout or team.timeout)),
        lambda: runtime.peek(key) is not None,
    )


def isend(
    tensor: Tensor,
    dst: int | None = None,
    group: Any = None,
    tag: int = 0,
    group_dst: int | None = None,
) -> Work | None:
    """Send a tensor to rank `dst`."""
    if (team := joined(name := "send", group)) is None:
        return None
    check_tensors(name, tensor)
    _post(team, _peer(name, team, dst, group_dst), tag, tensor.detach().cpu().clone())
    return Work.finished([tensor])


def irecv(
    tensor: Tensor,
    src: int | None = None,
    group: Any = None,
    tag: int = 0,
    group_src: int | None = None,
) -> Work | None:
    """Return a handle whose `wait()` fills `tensor` with what rank `src` sends next."""
    if (team := joined(name := "recv", group)) is None:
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

    return _expect(name, team, _peer(name, team, src, group_src), tag, take)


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
    if (team := joined("recv", group)) is None:
        return -1
    peer = _peer("recv", team, src, group_src)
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
    if (team := joined(name := "send_object_list", group)) is not None:
        _post(team, _peer(name, team, dst, group_dst), "objects", list(object_list))


def recv_object_list(
    object_list: list[Any],
    src: int | None = None,
    group: Any = None,
    device: Any = None,
    group_src: int | None = None,
) -> int:
    """Fill `object_list` with what rank `src` sends next, and return that rank."""
    if (team := joined(name := "recv_object_list", group)) is None:
        return -1

    def take(sent: list[Any]) -> None:
        object_list[:] = sent

    peer = _peer(name, team, src, group_src)
    _expect(name, team, peer, "objects", take).wait()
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

"""Collectives on tensors. They write their results in place, unseen by autograd."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

import jtorch
from jtorch import Tensor
from jtorch._tensor import WrapperTensor, overwrite
from jtorch.distributed import _programs
from jtorch.distributed._communicator import Communicator
from jtorch.distributed._groups import own_communicator, seconds
from jtorch.distributed._objects import all_gathered
from jtorch.distributed._programs import ReduceOp
from jtorch.distributed._work import Work

__all__ = [
    "all_gather", "all_gather_into_tensor", "all_gather_single", "all_reduce", "all_to_all",
    "all_to_all_single", "barrier", "broadcast", "gather", "monitored_barrier", "reduce",
    "reduce_scatter", "reduce_scatter_single", "reduce_scatter_tensor", "scatter",
]  # fmt: skip


def check_tensors(name: str, *tensors: Any) -> None:
    """Raise unless all are dense tensors of one dtype."""
    for tensor in tensors:
        if not isinstance(tensor, Tensor):
            raise TypeError(f"{name}: expected a Tensor, but got {type(tensor).__name__}.")
        if isinstance(tensor, WrapperTensor):
            tensor._refuse(what=name)
        if tensor.is_sparse:
            raise NotImplementedError(f"{name}: only all_reduce takes sparse tensors.")
        if tensor.dtype is not tensors[0].dtype:
            raise ValueError(
                f"{name}: tensors must have one dtype, got {tensors[0].dtype} and {tensor.dtype}."
            )


def _check_list(
    name: str, comm: Communicator, tensors: Any, like: Tensor, even: bool = True
) -> None:
    if not isinstance(tensors, list | tuple):
        raise TypeError(f"{name}: expected a list of tensors, but got {type(tensors).__name__}.")
    check_tensors(name, like, *tensors)
    if len(tensors) != len(comm.ranks):
        raise RuntimeError(
            f"{name}: expected a tensor for each of {len(comm.ranks)} ranks, got {len(tensors)}."
        )
    for tensor in tensors if even else [tensors[comm.group_rank]]:
        _check_size(name, tensor, like.numel())


def _check_size(name: str, tensor: Tensor, numel: int) -> None:
    if tensor.numel() != numel:
        raise RuntimeError(
            f"{name}: invalid tensor size: expected {numel} elements, got {list(tensor.shape)}."
        )


def _checked_op(name: str, op: ReduceOp, tensor: Tensor) -> ReduceOp:
    check_tensors(name, tensor)
    if not isinstance(op, ReduceOp):
        raise TypeError(f"{name}: op must be a ReduceOp, got {op!r}.")
    if tensor.is_complex() and op not in (ReduceOp.SUM, ReduceOp.AVG):
        raise ValueError(f"{name} does not support {op} on complex tensors.")
    if tensor.dtype is jtorch.bool and op is ReduceOp.AVG:
        raise TypeError(f"{name}: Cannot use ReduceOp.AVG with boolean inputs.")
    if tensor.is_floating_point() and op in (ReduceOp.BAND, ReduceOp.BOR, ReduceOp.BXOR):
        raise RuntimeError(f"{name}: Cannot use {op} with non-integral dtype {tensor.dtype}.")
    return op


def _padded_rows(tensors: Sequence[Tensor], width: int) -> Tensor:
    rows = [tensor.detach().reshape(-1) for tensor in tensors]
    return jtorch.stack(
        [r if len(r) == width else jtorch.cat([r, r.new_zeros(width - len(r))]) for r in rows]
    )


def store_into(tensor: Tensor, result: Tensor) -> None:
    """Give a tensor the first elements of a result."""
    if result._spec is not tensor._spec:
        if result.numel() > tensor.numel():
            result = result.reshape(-1)[: tensor.numel()]
        result = result.reshape(tensor.shape).to(tensor.device)
    overwrite(tensor, result)


def _run(
    name: str,
    comm: Communicator,
    async_op: bool,
    outputs: Tensor | Sequence[Tensor],
    program: Callable[..., Any],
    tensor: Tensor,
    *options: Any,
) -> Work | None:
    """Run a collective, and write its result to a tensor, or its rows to a list of them."""

    def store(result: Tensor) -> list[Tensor]:
        pairs = [(outputs, result)] if isinstance(outputs, Tensor) else list(zip(outputs, result))
        for output, part in pairs:
            store_into(output, part)
        return [output for output, _ in pairs]

    sent = tensor if tensor.ndim else tensor.detach().reshape(1)
    work = comm.start(name, program, sent, options, store, async_op)
    return work if async_op else None


def barrier(group: Any = None, async_op: bool = False, device_ids: Any = None) -> Work | None:
    """Wait until every rank of the group has called this."""
    if (comm := own_communicator("barrier", group)) is None:
        return None
    work = comm.barrier(async_op)
    return work if async_op else None


def monitored_barrier(
    group: Any = None, timeout: timedelta | None = None, wait_all_ranks: bool = False
) -> None:
    """Wait like `barrier`, with a timeout of its own whose error names the missing ranks."""
    if (comm := own_communicator("monitored_barrier", group)) is not None and not comm.alone:
        comm.runtime.barrier("monitored_barrier", comm.ranks, seconds(timeout, comm.timeout))


def broadcast(
    tensor: Tensor,
    src: int | None = None,
    group: Any = None,
    async_op: bool = False,
    group_src: int | None = None,
) -> Work | None:
    """Give every rank the values of rank `src`."""
    if (comm := own_communicator(name := "broadcast", group)) is None:
        return None
    check_tensors(name, tensor)
    source = comm.group_rank_of(name, src, group_src)
    return _run(name, comm, async_op, tensor, _programs.broadcast, tensor, source)


def all_reduce(
    tensor: Tensor, op: ReduceOp = ReduceOp.SUM, group: Any = None, async_op: bool = False
) -> Work | None:
    """Combine the ranks' tensors, and give every rank the result."""
    if (comm := own_communicator(name := "all_reduce", group)) is None:
        return None
    if not (isinstance(tensor, Tensor) and tensor.is_sparse):
        op = _checked_op(name, op, tensor)
        return _run(name, comm, async_op, tensor, _programs.all_reduce, tensor, op)
    if op is not ReduceOp.SUM:
        raise RuntimeError(f"all_reduce: sparse tensors take only ReduceOp.SUM, got {op}.")
    first, *others = all_gathered(name, comm, tensor.detach().cpu())
    tensor.detach().copy_(sum(others, first).coalesce().to(tensor.device))
    return Work.finished([tensor]) if async_op else None


def reduce(
    tensor: Tensor,
    dst: int | None = None,
    op: ReduceOp = ReduceOp.SUM,
    group: Any = None,
    async_op: bool = False,
    group_dst: int | None = None,
) -> Work | None:
    """Combine the ranks' tensors on rank `dst`. The others keep theirs."""
    if (comm := own_communicator(name := "reduce", group)) is None:
        return None
    outputs: Any = tensor if comm.group_rank_of(name, dst, group_dst) == comm.group_rank else []
    op = _checked_op(name, op, tensor)
    return _run(name, comm, async_op, outputs, _programs.all_reduce, tensor, op)


def all_gather(
    tensor_list: list[Tensor], tensor: Tensor, group: Any = None, async_op: bool = False
) -> Work | None:
    """Fill `tensor_list` with each rank's tensor. Their sizes may differ."""
    if (comm := own_communicator(name := "all_gather", group)) is None:
        return None
    _check_list(name, comm, tensor_list, tensor, even=False)
    row = _padded_rows([tensor], max(each.numel() for each in tensor_list))
    return _run(name, comm, async_op, tensor_list, _programs.all_gather, row)


def all_gather_into_tensor(
    output_tensor: Tensor, input_tensor: Tensor, group: Any = None, async_op: bool = False
) -> Work | None:
    """Fill `output_tensor` with the ranks' tensors, stacked or joined along the first dimension."""
    if (comm := own_communicator(name := "all_gather_into_tensor", group)) is None:
        return None
    check_tensors(name, output_tensor, input_tensor)
    _check_size(name, output_tensor, len(comm.ranks) * input_tensor.numel())
    return _run(name, comm, async_op, output_tensor, _programs.all_gather, input_tensor)


def gather(
    tensor: Tensor,
    gather_list: list[Tensor] | None = None,
    dst: int | None = None,
    group: Any = None,
    async_op: bool = False,
    group_dst: int | None = None,
) -> Work | None:
    """Fill `gather_list`, which only rank `dst` gives, with each rank's tensor."""
    if (comm := own_communicator(name := "gather", group)) is None:
        return None
    _check_root_list(name, comm, comm.root_of(name, dst, group_dst), gather_list, tensor)
    return _run(name, comm, async_op, gather_list or [], _programs.all_gather, tensor)


def _check_root_list(name: str, comm: Communicator, root: int, tensors: Any, like: Tensor) -> None:
    check_tensors(name, like)
    if bool(tensors) != (comm.group_rank == root):
        raise ValueError(
            f"{name}: {name}_list must be specified on rank {comm.ranks[root]}, and only there."
        )
    if tensors:
        _check_list(name, comm, tensors, like)


def scatter(
    tensor: Tensor,
    scatter_list: list[Tensor] | None = None,
    src: int | None = None,
    group: Any = None,
    async_op: bool = False,
    group_src: int | None = None,
) -> Work | None:
    """Give each rank its tensor from `scatter_list`, which only rank `src` gives."""
    if (comm := own_communicator(name := "scatter", group)) is None:
        return None
    source = comm.root_of(name, src, group_src)
    _check_root_list(name, comm, source, scatter_list, tensor)
    rows = _padded_rows(scatter_list or [tensor] * len(comm.ranks), tensor.numel())
    return _run(name, comm, async_op, tensor, _programs.scatter, rows, source)


def reduce_scatter(
    output: Tensor,
    input_list: list[Tensor],
    op: ReduceOp = ReduceOp.SUM,
    group: Any = None,
    async_op: bool = False,
) -> Work | None:
    """Give rank n the combination of every rank's nth tensor."""
    if (comm := own_communicator(name := "reduce_scatter", group)) is None:
        return None
    _check_list(name, comm, input_list, output, even=False)
    rows = _padded_rows(input_list, max(each.numel() for each in input_list))
    op = _checked_op(name, op, output)
    return _run(name, comm, async_op, output, _programs.reduce_scatter, rows, op)


def reduce_scatter_tensor(
    output: Tensor,
    input: Tensor,
    op: ReduceOp = ReduceOp.SUM,
    group: Any = None,
    async_op: bool = False,
) -> Work | None:
    """Combine the ranks' inputs, and give rank n the nth equal part of the result."""
    if (comm := own_communicator(name := "reduce_scatter_tensor", group)) is None:
        return None
    check_tensors(name, output, input)
    _check_size(name, input, len(comm.ranks) * output.numel())
    rows = input.detach().reshape(len(comm.ranks), output.numel())
    op = _checked_op(name, op, output)
    return _run(name, comm, async_op, output, _programs.reduce_scatter, rows, op)


all_gather_single, reduce_scatter_single = all_gather_into_tensor, reduce_scatter_tensor


def all_to_all(
    output_tensor_list: list[Tensor],
    input_tensor_list: list[Tensor],
    group: Any = None,
    async_op: bool = False,
) -> Work | None:
    """Send the nth input to rank n, and receive the nth output from it. Sizes may differ."""
    if (comm := own_communicator(name := "all_to_all", group)) is None:
        return None
    lists = (input_tensor_list, output_tensor_list)
    for tensors in lists:
        if len(tensors) != len(comm.ranks):
            raise ValueError(f"{name}: expected {len(comm.ranks)} tensors, got {len(tensors)}.")
    check_tensors(name, *input_tensor_list, *output_tensor_list)
    # Every rank must run the same program, so they first agree on how far to pad.
    sizes = jtorch.tensor([[each.numel() for each in tensors] for tensors in lists], device="cpu")
    sent, expected = comm.run(name, _programs.all_gather, sizes).unbind(1)
    if not sent.T.equal(expected):
        raise RuntimeError(
            f"{name}: the ranks send {sent.tolist()} elements but expect {expected.tolist()}."
        )
    rows = _padded_rows(input_tensor_list, int(sent.max()))
    return _run(name, comm, async_op, output_tensor_list, _programs.all_to_all, rows)


def all_to_all_single(
    output: Tensor,
    input: Tensor,
    output_split_sizes: Sequence[int] | None = None,
    input_split_sizes: Sequence[int] | None = None,
    group: Any = None,
    async_op: bool = False,
) -> Work | None:
    """Do `all_to_all` on slices along the first dimension, by default equal ones."""
    if (comm := own_communicator(name := "all_to_all_single", group)) is None:
        return None
    check_tensors(name, output, input)
    count, lists = len(comm.ranks), []
    for tensor, sizes in ((output, output_split_sizes), (input, input_split_sizes)):
        if not sizes and len(tensor) % count:
            raise RuntimeError(f"{name}: {len(tensor)} rows do not divide among {count} ranks.")
        lists.append(list(tensor.detach().split(sizes or [len(tensor) // count] * count)))
    return all_to_all(lists[0], lists[1], group, async_op)

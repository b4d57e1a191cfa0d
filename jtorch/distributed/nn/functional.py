"""Collectives that return new tensors and have gradients. Every rank must run the backward pass."""

from collections.abc import Callable, Sequence
from typing import Any

import jtorch
from jtorch import Tensor
from jtorch import distributed as dist
from jtorch.autograd import Function
from jtorch.distributed import ReduceOp, _programs
from jtorch.distributed._groups import communicator_of

__all__ = ["all_gather", "all_reduce", "all_to_all_single", "broadcast", "reduce_scatter"]

Map = Callable[[Tensor], Tensor]


class _Linear(Function):
    """A linear map across ranks, whose gradient is its transpose."""

    @staticmethod
    def forward(ctx: Any, tensor: Tensor, apply: Map, transpose: Map) -> Tensor:
        ctx.maps = transpose, apply
        return apply(tensor)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return _Linear.apply(grad, *ctx.maps), None, None


def _check_linear(name: str, op: ReduceOp) -> None:
    if op not in (ReduceOp.SUM, ReduceOp.AVG):
        raise NotImplementedError(f"{name}: only ReduceOp.SUM and AVG have gradients, got {op}.")


def _on_copy(collective: Callable[..., Any], *arguments: Any) -> Map:
    def apply(tensor: Tensor) -> Tensor:
        collective(copy := tensor.clone(), *arguments)
        return copy

    return apply


def all_reduce(tensor: Tensor, op: ReduceOp = ReduceOp.SUM, group: Any = None) -> Tensor:
    """Return the sum or the mean of the ranks' tensors."""
    _check_linear("all_reduce", op)
    combine = _on_copy(dist.all_reduce, op, group)
    return _Linear.apply(tensor, combine, combine)


def broadcast(tensor: Tensor, src: int, group: Any = None) -> Tensor:
    """Return the tensor of rank `src`."""

    def collect(grad: Tensor) -> Tensor:
        total = _on_copy(dist.all_reduce, ReduceOp.SUM, group)(grad)
        return total if dist.get_rank() == src else jtorch.zeros_like(total)

    return _Linear.apply(tensor, _on_copy(dist.broadcast, src, group), collect)


def _stack_and_sum(name: str, group: Any) -> tuple[Map, Map]:
    comm = communicator_of(group)
    return (
        lambda x: comm.run(name, _programs.all_gather, x[None])[:, 0].to(x.device),
        lambda x: comm.run(name, _programs.reduce_scatter, x, ReduceOp.SUM)[0].to(x.device),
    )


def all_gather(tensor: Tensor, group: Any = None) -> tuple[Tensor, ...]:
    """Return every rank's tensor."""
    return tuple(_Linear.apply(tensor, *_stack_and_sum("all_gather", group)).unbind())


def reduce_scatter(
    output: Tensor, input_list: Sequence[Tensor], op: ReduceOp = ReduceOp.SUM, group: Any = None
) -> Tensor:
    """Fill `output` on rank n with the sum or the mean of every rank's nth tensor."""
    _check_linear("reduce_scatter", op)
    if len(input_list) != (count := dist.get_world_size(group)):
        raise RuntimeError(f"reduce_scatter: expected {count} tensors, got {len(input_list)}.")
    stack, total = _stack_and_sum("reduce_scatter", group)
    result = _Linear.apply(jtorch.stack(input_list), total, stack)
    return output.copy_(result / count if op is ReduceOp.AVG else result)


def all_to_all_single(
    output: Tensor,
    input: Tensor,
    output_split_sizes: Sequence[int] | None = None,
    input_split_sizes: Sequence[int] | None = None,
    group: Any = None,
) -> Tensor:
    """Fill `output` as `distributed.all_to_all_single` does, and return it."""

    def exchange(shape: Any, received: Any, sent: Any) -> Map:
        def apply(tensor: Tensor) -> Tensor:
            dist.all_to_all_single(result := tensor.new_empty(shape), tensor, received, sent, group)
            return result

        return apply

    there = exchange(output.shape, output_split_sizes, input_split_sizes)
    back = exchange(input.shape, input_split_sizes, output_split_sizes)
    return output.copy_(_Linear.apply(input, there, back))

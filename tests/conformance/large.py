"""Checks of one op on a sample that is enlarged past every size at which a pass sets in."""

import contextlib

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

import jtorch
from jtorch.engine.control import current_mode

from .calls import SPECIFIED_OUTPUT, check_call, has_open_values, invoke, public_call
from .compare import Skip, assert_same, dtype_name, gradients, leaves, reference, to_numpy

# The elements that the largest operand or result must reach.
SIZE = 1 << 17


def _copies(tensor, count, dim):
    """Join copies, each scaled a little so that they differ but stay in the op's domain."""
    factors = 1 - torch.rand(count, generator=torch.Generator().manual_seed(count)) / 8
    joined = tensor.detach().movedim(dim, 0)[None].expand(count, *[-1] * tensor.ndim)
    if tensor.is_floating_point():
        joined = joined * factors.reshape(-1, *[1] * tensor.ndim)
    return joined.flatten(0, 1).movedim(0, dim).contiguous().requires_grad_(tensor.requires_grad)


def _enlargements(name, first):
    """Return the ways to grow each tensor of a call, given the first. An op may accept only one."""

    def along(dim, chosen):
        return lambda t, count: _copies(t, count, dim) if t.ndim and chosen(t) else t

    def batched(chosen):
        return lambda t, count: _copies(t[None], count, 0) if chosen(t) else t

    if name in ("bucketize", "searchsorted"):  # Joining copies would unsort the boundaries.
        return [batched(lambda t: t is first or name == "searchsorted")]
    return [
        along(0, lambda t: t.shape[:1] == first.shape[:1]),
        along(0, lambda t: t.shape[:1] == first.shape[:1] and t.ndim == first.ndim),
        along(0, lambda t: t is first),
        batched(lambda t: True),
        batched(lambda t: t is first),
        along(-1, lambda t: t.shape[-1:] == first.shape[-1:]),
        along(-1, lambda t: t is first),
    ]


def _tensors(tree):
    return [each for each in tree_leaves(tree) if torch.is_tensor(each)]


def _grown(call, grow, count):
    """Return an enlarged call, and the size of its largest tensor. Skip if PyTorch refuses it."""
    call = (call[0], *tree_map_only(torch.Tensor, lambda t: grow(t, count), call[1:]))
    (result, inputs), _ = reference(lambda: invoke(torch, *call))
    return call, max(each.numel() for each in _tensors([inputs, leaves(result)]))


def large_call(op, samples):
    """Return the first call that can be enlarged, trying samples of more dimensions first."""

    def rank(sample):
        first = next(iter(_tensors([sample.input])), torch.empty(0))
        return min(first.numel(), 2), sum(size > 1 for size in first.shape)

    for sample in sorted(samples, key=rank, reverse=True)[:8]:
        with contextlib.suppress(Skip):
            call = public_call(op, sample)
            tensors = _tensors(call[1:])
            if any(each.layout != torch.strided for each in tensors):
                continue
            for grow in _enlargements(op.name, tensors[0]) if tensors else ():
                with contextlib.suppress(Skip):
                    return _at_size(call, grow)
    raise Skip


def _at_size(call, grow):
    """Double the copies until the call is large, since some results grow quadratically."""
    for doublings in range(1, SIZE.bit_length()):
        large, size = _grown(call, grow, 1 << doublings)
        if size >= SIZE:
            return large
    raise Skip


def check_large(op, samples):
    """Compare the host with PyTorch, and any other path with the host."""
    call = large_call(op, samples)
    if current_mode() == "host":
        check_call(op.name, call)
        return
    have = _results(op.name, call)
    with jtorch.engine.mode("host"):
        want = [_as_reference(each) for each in _results(op.name, call)]
    assert_same("output and gradients", want, have, not has_open_values(op.name, call))


def _results(name, call):
    """Return a call's results and gradients, which are flushed together."""
    jtorch.manual_seed(0)
    result, inputs = invoke(jtorch, *call)
    if name in SPECIFIED_OUTPUT and isinstance(result, tuple):
        result = result[SPECIFIED_OUTPUT[name]]
    grads = []
    with contextlib.suppress(NotImplementedError):  # As in PyTorch, which the host is held to.
        grads = gradients(jtorch, result, inputs)
    jtorch.engine.flush()
    return leaves([result, grads])


def _as_reference(result):
    if not jtorch.is_tensor(result):
        return result
    copy = torch.tensor(to_numpy(result), dtype=getattr(torch, dtype_name(result)))
    return copy.requires_grad_(result.requires_grad)

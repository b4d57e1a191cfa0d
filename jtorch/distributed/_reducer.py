"""The communication behind DistributedDataParallel.

Buckets go in a fixed order, last parameters first. Each but the last starts as soon as its
gradients are complete, and so travels while the backward pass goes on.
"""

import enum
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

import jtorch
from jtorch import Tensor
from jtorch._tensor import WrapperTensor, from_host
from jtorch._tensor.tape import backward
from jtorch.distributed import _programs
from jtorch.distributed._buckets import Average, Broadcast, Hooked, bucketed
from jtorch.distributed._groups import communicator_of
from jtorch.distributed._objects import all_gathered
from jtorch.distributed.algorithms.join import JoinHook

_NAME = "DistributedDataParallel"


class _Intent(enum.IntEnum):
    """What a rank does in one iteration of a loop over uneven inputs."""

    JOINED, KEEPS_GRADS, SYNCS = range(3)


def _weakly(method: Callable[..., None]) -> Callable[..., None]:
    """Return a hook that does not keep its method's owner alive."""
    reference = weakref.WeakMethod(method)

    def hook(tensor: Tensor) -> None:
        if (bound := reference()) is not None:
            bound(tensor)

    return hook


class Reducer(JoinHook):
    """Notes which parameters get gradients, and averages them over the ranks."""

    def __init__(self, owner: Any, may_overlap: bool) -> None:
        self.owner = weakref.proxy(owner)
        self.comm = communicator_of(owner.process_group)
        self.trained = [
            p for p in owner._shared(owner.module.named_parameters()) if p.requires_grad
        ]
        if any(isinstance(each, WrapperTensor) for each in self.trained):
            raise RuntimeError(
                f"{_NAME} cannot wrap a sharded module, which averages its own gradients. For "
                "copies of the shards, give fully_shard a mesh of two dimensions."
            )
        self.buckets = bucketed(self.trained[::-1], owner.bucket_bytes_cap)
        self.bucket_of = {id(p): at for at, bucket in enumerate(self.buckets) for p in bucket}
        self.has_buffers = bool(owner._shared_buffers())
        embeddings = (m for m in owner.module.modules() if getattr(m, "sparse", None) is True)
        self.sparse = [m.weight for m in embeddings if id(m.weight) in self.bucket_of]
        self.overlaps = may_overlap and len(self.buckets) > 1 and not self.comm.alone
        self.hook: Callable[..., Any] | None = None
        self.divides_by_all = True
        # How many ranks have gradients, and the one whose buffers count.
        self.active, self.source = len(self.comm.ranks), 0
        # Under `join`, buffers travel before a forward pass, once it is known who takes part in it.
        self.is_announced, self.buffers_are_due = False, True
        self.used: set[int] = set()
        self.is_expected = False
        self._reset_pass()
        self.on_output = _weakly(self._schedule)
        if not self.comm.alone:
            self._watch_parameters()

    def _reset_pass(self) -> None:
        self.is_scheduled = False
        self.ready: set[int] = set()
        self.missing = [*map(len, self.buckets)]
        self.started: list[Average] = []
        self.outdated = [False] * len(self.buckets)  # Whether one got more after it was sent.

    def _watch_parameters(self) -> None:
        on_parameter = _weakly(self._mark_ready)
        for parameter in self.trained:
            parameter.register_post_accumulate_grad_hook(on_parameter)
            if self.overlaps and (edge := parameter._history()):
                backward.prompt_leaves.add(edge[0])

    def set_hook(self, hook: Callable[..., Any]) -> None:
        """Have `hook(bucket)` take the place of the average."""
        if self.hook is not None:
            raise RuntimeError("register_comm_hook can only be called once.")
        self.hook = hook
        if self.comm.alone:
            self._watch_parameters()

    def sync_from(self, source: int, tensors: Sequence[Tensor]) -> None:
        """Check that all ranks have tensors like these, and give them one rank's values."""
        if self.comm.alone:
            return
        outline = [(list(t.shape), str(t.dtype), t.requires_grad) for t in tensors]
        first, *others = all_gathered(_NAME, self.comm, outline)
        for rank, other in zip(self.comm.ranks[1:], others):
            if other != first:
                pairs = zip([*first, "nothing"], [*other, "nothing"])
                ours, theirs = next(pair for pair in pairs if pair[0] != pair[1])
                raise RuntimeError(
                    f"DDP expects same model across all ranks, but rank {self.comm.ranks[0]} has "
                    f"{ours} where rank {rank} has {theirs}."
                )
        self._broadcast(source, tensors)

    def _broadcast(self, source: int, tensors: Sequence[Tensor]) -> None:
        for bucket in bucketed(tensors, self.owner.bucket_bytes_cap):
            (transfer := Broadcast(bucket, source)).start(_NAME, self.comm)
            transfer.store()

    def prepare_for_backward(self, outputs: Iterable[Tensor], syncs: bool) -> None:
        """Note a forward pass, whose gradients are to be averaged if `syncs`."""
        self.is_expected = syncs
        if backward.current.callbacks is None:  # Or else this is a recomputation.
            self._reset_pass()
        # An output is reached before any nested pass, such as a reentrant checkpoint's, begins.
        for tensor in outputs if syncs else ():
            if tensor.grad_fn is not None:
                tensor.register_hook(self.on_output)

    def _schedule(self, grad: Tensor) -> None:
        if not self.is_scheduled:
            self.is_scheduled = True
            backward.after_backward(self._finish)

    def _mark_ready(self, parameter: Tensor) -> None:
        if self.is_expected:
            self._schedule(parameter)
        self.used.add(key := id(parameter))
        if not self.is_scheduled:
            return
        position = self.bucket_of[key]
        self.outdated[position] = position < len(self.started)
        self.missing[position] -= key not in self.ready
        self.ready.add(key)
        while self.overlaps and len(self.started) < len(self.buckets) - 1:
            if self.missing[len(self.started)]:
                break
            with jtorch.no_grad():
                self.started.append(self._transfer(len(self.started), is_joined=False))
                self.started[-1].start(_NAME, self.comm)

    def _transfer(self, position: int, is_joined: bool) -> Average:
        bucket = self.buckets[position]
        if self.hook is not None:
            place = position, position == len(self.buckets) - 1
            return Hooked(bucket, self.used, is_joined, self.hook, place)
        ranks = len(self.comm.ranks) if self.divides_by_all else self.active
        return Average(bucket, self.used, is_joined, ranks)

    def _finish(self) -> None:
        try:
            if self.ready:  # Or else the pass was `autograd.grad`, or was for other tensors.
                self._exchange(is_joined=False)
                self.used, self.is_expected = set(), False
        finally:
            self._reset_pass()

    def _exchange(self, is_joined: bool) -> None:
        # All are packed before the first flush and unpacked after the last, so there are just two
        # local programs for all the buckets that have not started.
        buffers = self.owner._shared_buffers() if self.has_buffers and not self.is_announced else []
        self.is_announced = False
        with jtorch.no_grad():
            waiting = range(len(self.started), len(self.buckets))
            rest: list[Any] = [self._transfer(position, is_joined) for position in waiting]
            for average in rest:
                # Any bucket but the last may have to be packed again, if another rank asks.
                if not self.overlaps or average is rest[-1]:
                    average.drop_local_grads()
            capacity = self.owner.bucket_bytes_cap
            rest += [Broadcast(bucket, 0) for bucket in bucketed(buffers, capacity)]
            for transfer in rest:
                transfer.start(_NAME, self.comm)
            transfers = [*self.started, *rest]
            for position in self._outdated_anywhere() if self.overlaps else ():
                transfers[position].wait()
                transfers[position] = self._transfer(position, is_joined)
                transfers[position].start(_NAME, self.comm)
            for transfer in transfers:
                transfer.wait()
            for transfer in transfers:
                transfer.store()
            for weight in self.sparse:
                if weight.grad is not None and not weight.grad.is_sparse:
                    weight.grad = weight.grad.to_sparse(1)

    def _outdated_anywhere(self) -> list[int]:
        """Return the buckets to which a nested pass added on some rank, after they were sent."""
        flags = from_host(np.array(self.outdated))
        work = self.comm.begin(_NAME, _programs.all_reduce, flags, _programs.ReduceOp.MAX)
        return np.flatnonzero(work.result()[0]._host()).tolist()

    # Uneven inputs

    def announce(self, syncs: bool) -> None:
        """Tell the ranks that have joined whether this iteration will average its gradients."""
        self._intents(_Intent.SYNCS if syncs else _Intent.KEEPS_GRADS)

    def _intents(self, own: _Intent) -> list[int]:
        found = self.comm.run(_NAME, _programs.all_gather, from_host(np.array([int(own)])))
        intents = found._host().ravel().tolist()
        active = np.flatnonzero(intents).tolist()
        self.active, self.source = len(active), active[-1]
        if self.buffers_are_due and not self.comm.alone:
            self._broadcast(self.source, self.owner._shared_buffers())
        self.is_announced, self.buffers_are_due = True, _Intent.SYNCS in intents
        return intents

    def main_hook(self) -> None:
        if _Intent.SYNCS in self._intents(_Intent.JOINED):
            self._reset_pass()
            self._exchange(is_joined=True)

    def post_hook(self, is_last_joiner: bool) -> None:
        self._intents(_Intent.SYNCS if is_last_joiner else _Intent.JOINED)
        parameters = self.owner._shared(self.owner.module.named_parameters())
        self.sync_from(self.source, [*parameters, *self.owner._shared_buffers()])
        self.active, self.source, self.is_announced = len(self.comm.ranks), 0, False

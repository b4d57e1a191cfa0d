"""The communication behind DistributedDataParallel."""

import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import jtorch
from jtorch import Tensor
from jtorch._tensor.tape import backward
from jtorch.distributed._buckets import Average, Broadcast, bucketed
from jtorch.distributed._groups import communicator_of
from jtorch.distributed._objects import all_gathered

_NAME = "DistributedDataParallel"


def _weakly(method: Callable[..., None]) -> Callable[..., None]:
    """Return a hook that does not keep its method's owner alive."""
    reference = weakref.WeakMethod(method)

    def hook(tensor: Tensor) -> None:
        if (bound := reference()) is not None:
            bound(tensor)

    return hook


class Reducer:
    """Notes which parameters get gradients, and averages them when the backward pass ends."""

    def __init__(self, owner: Any) -> None:
        self.owner = weakref.proxy(owner)
        self.comm = communicator_of(owner.process_group)
        trained = [p for p in owner._shared(owner.module.named_parameters()) if p.requires_grad]
        self.buckets = bucketed(trained, owner.bucket_bytes_cap)
        self.has_buffers = bool(owner._shared_buffers())
        embeddings = (m for m in owner.module.modules() if getattr(m, "sparse", None) is True)
        self.sparse = [m.weight for m in embeddings if any(m.weight is p for p in trained)]
        self.used: set[int] = set()
        self.is_expected = self.is_scheduled = self.has_new_grads = False
        self.on_output = _weakly(self._schedule)
        on_parameter = _weakly(self._mark_ready)
        for parameter in () if self.comm.alone else trained:
            parameter.register_post_accumulate_grad_hook(on_parameter)

    def sync_from_first_rank(self, tensors: Sequence[Tensor]) -> None:
        """Check that all ranks have tensors like these, and give them the first rank's values."""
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
        for bucket in bucketed(tensors, self.owner.bucket_bytes_cap):
            self._run_transfers([Broadcast(bucket)])

    def _run_transfers(self, transfers: Sequence[Any]) -> None:
        # All are packed before the first flush and unpacked after the last, so there are just two
        # local programs however many buckets there are.
        for transfer in transfers:
            transfer.run(_NAME, self.comm)
        for transfer in transfers:
            transfer.store()

    def prepare_for_backward(self, outputs: Iterable[Tensor], syncs: bool) -> None:
        """Note a forward pass, whose gradients are to be averaged if `syncs`."""
        self.is_expected, self.is_scheduled = syncs, False
        # An output is reached before any nested pass, such as a reentrant checkpoint's, begins.
        for tensor in outputs if syncs else ():
            if tensor.grad_fn is not None:
                tensor.register_hook(self.on_output)

    def _schedule(self, grad: Tensor) -> None:
        if not self.is_scheduled:
            self.is_scheduled, self.has_new_grads = True, False
            backward.after_backward(self._finish)

    def _mark_ready(self, parameter: Tensor) -> None:
        if self.is_expected:
            self._schedule(parameter)
        self.used.add(id(parameter))
        self.has_new_grads = True

    def _finish(self) -> None:
        self.is_scheduled = False
        if not self.has_new_grads:  # The pass was `autograd.grad`, or was for other tensors.
            return
        used, self.used, self.is_expected = self.used, set(), False
        buffers = self.owner._shared_buffers() if self.has_buffers else []
        with jtorch.no_grad():
            transfers: list[Any] = [Average(b, used, len(self.comm.ranks)) for b in self.buckets]
            transfers += map(Broadcast, bucketed(buffers, self.owner.bucket_bytes_cap))
            self._run_transfers(transfers)
            for weight in self.sparse:
                if weight.grad is not None and not weight.grad.is_sparse:
                    weight.grad = weight.grad.to_sparse(1)

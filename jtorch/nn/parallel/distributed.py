"""Trains a copy of a model in each process, on gradients that are averaged across them."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import jtorch
from jtorch import Tensor
from jtorch._core.pytree import instances_in
from jtorch.distributed._buckets import GradBucket
from jtorch.distributed._groups import communicator_of, member_of, refuse
from jtorch.distributed._reducer import Reducer
from jtorch.distributed.algorithms.join import Join, Joinable, JoinHook
from jtorch.nn.modules.module import Module
from jtorch.nn.parallel.scatter_gather import as_device, moved
from jtorch.nn.parallel.sync_batchnorm import SyncBatchNorm
from jtorch.nn.parameter import is_lazy

_NAME = "DistributedDataParallel"
_DEFAULT_BUCKET_MB = 25


class DistributedDataParallel(Module, Joinable):
    """Wraps a module so that `backward()` leaves every rank with the mean of their gradients.

    Ranks start from the first one's parameters and buffers. They communicate only in a backward
    pass, so one rank can evaluate alone. Unused parameters are always handled.

    Args:
        module: The model, already on its device.
        device_ids: One GPU to which inputs are moved, or None to leave them where they are.
        broadcast_buffers: Whether the first rank's buffers go to the others with the gradients.
        init_sync: Whether to compare the ranks' models and copy the first one's values now.
        process_group: The ranks that take part; by default, all.
        bucket_cap_mb: How many MiB of gradients travel in one collective. A full bucket leaves
            while the backward pass goes on.
        find_unused_parameters: Hold all buckets until the pass ends. That is needed if ranks use
            different parameters, and the model has collectives of its own.
    """

    def __init__(
        self,
        module: Module,
        device_ids: Sequence[Any] | None = None,
        output_device: Any = None,
        dim: int = 0,
        broadcast_buffers: bool = True,
        init_sync: bool = True,
        process_group: Any = None,
        bucket_cap_mb: float | None = None,
        find_unused_parameters: bool = False,
        check_reduction: bool = False,
        gradient_as_bucket_view: bool = False,
        static_graph: bool = False,
        **unsupported: Any,
    ) -> None:
        super().__init__()
        refuse(_NAME, **unsupported)
        communicator_of(process_group)
        if device_ids is not None and len(device_ids) > 1:
            raise ValueError("device_ids can only be None or contain a single element.")
        self.module, self.dim, self.process_group = module, dim, member_of(process_group)
        self.device_ids = [as_device(device_ids[0]).index] if device_ids else None
        self.output_device = output_device
        self.broadcast_buffers, self.static_graph = broadcast_buffers, static_graph
        self.find_unused_parameters = find_unused_parameters
        self.gradient_as_bucket_view = gradient_as_bucket_view
        self.bucket_bytes_cap = (bucket_cap_mb or _DEFAULT_BUCKET_MB) * 2**20
        self.require_backward_grad_sync = True
        self.parameters_to_ignore = set(getattr(module, "_ddp_params_and_buffers_to_ignore", ()))
        parameters = self._shared(module.named_parameters())
        _check_parameters(parameters, self.device_ids)
        self.device = parameters[0].device
        self.device_type = self.device.type
        self._reducer = self._new_reducer()
        if init_sync:
            self._reducer.sync_from(0, [*parameters, *self._shared_buffers()])

    def _new_reducer(self) -> Reducer:
        # Buckets that leave early could fall among other collectives differently on each rank.
        has_collectives = any(isinstance(each, SyncBatchNorm) for each in self.module.modules())
        return Reducer(self, may_overlap=not (self.find_unused_parameters or has_collectives))

    def _shared(self, members: Iterable[tuple[str, Tensor]]) -> list[Tensor]:
        return [tensor for name, tensor in members if name not in self.parameters_to_ignore]

    def _shared_buffers(self) -> list[Tensor]:
        return self._shared(self.module.named_buffers()) if self.broadcast_buffers else []

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if self.device_ids:
            device = as_device(self.device_ids[0])
            inputs = tuple([moved(each, device) for each in inputs])
            kwargs = {name: moved(each, device) for name, each in kwargs.items()}
        if self._join_config.enable and jtorch.is_grad_enabled():
            Join.notify_join_context(self)
            self._reducer.announce(self.require_backward_grad_sync)
        output = self.module(*inputs, **kwargs)
        if jtorch.is_grad_enabled():
            self._reducer.prepare_for_backward(
                instances_in(output, Tensor), self.require_backward_grad_sync
            )
        return output

    @contextlib.contextmanager
    def no_sync(self) -> Iterator[None]:
        """Keep the gradients of forward passes made in this block local, until the next one."""
        outer, self.require_backward_grad_sync = self.require_backward_grad_sync, False
        try:
            yield
        finally:
            self.require_backward_grad_sync = outer

    def register_comm_hook(self, state: object, hook: Callable[[Any, GradBucket], Any]) -> None:
        """Have `hook(state, bucket)` take the place of the average of each bucket of gradients.

        It returns a `futures.Future` of the new flat gradients, and does any division itself.
        """
        if not callable(hook):
            raise TypeError("Communication hook must be callable.")
        self._reducer.set_hook(functools.partial(hook, state))

    def join(
        self,
        divide_by_initial_world_size: bool = True,
        enable: bool = True,
        throw_on_early_termination: bool = False,
    ) -> Join:
        """Return a context for a loop in which the ranks have different numbers of batches.

        A rank that has run out sends zeros. At the end, all take the model of one that ran longest.

        Args:
            divide_by_initial_world_size: False averages over only the ranks that still have inputs.
            enable: False makes the context do nothing.
            throw_on_early_termination: Raise on every rank as soon as one has run out. That is the
                only choice if the loop has other collectives, as SyncBatchNorm has.
        """
        options = {"divide_by_initial_world_size": divide_by_initial_world_size}
        return Join([self], enable, throw_on_early_termination, **options)

    def join_hook(self, **kwargs: Any) -> JoinHook:
        self._reducer.divides_by_all = kwargs.get("divide_by_initial_world_size", True)
        return self._reducer

    @property
    def join_device(self) -> jtorch.device:
        return self.device

    @property
    def join_process_group(self) -> Any:
        return self.process_group

    @staticmethod
    def _set_params_and_buffers_to_ignore_for_model(module: Any, names: Iterable[str]) -> None:
        module._ddp_params_and_buffers_to_ignore = list(names)

    def __getstate__(self) -> dict[str, Any]:
        if self.process_group is not jtorch.distributed.group.WORLD:
            raise RuntimeError(f"{_NAME} can be pickled only with the default process group.")
        return super().__getstate__() | {"process_group": None, "_reducer": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | {"process_group": jtorch.distributed.group.WORLD})
        self._reducer = self._new_reducer()


def _check_parameters(parameters: Sequence[Tensor], device_ids: Any) -> None:
    if any(map(is_lazy, parameters)):
        raise RuntimeError(
            f"Modules with uninitialized parameters can't be used with {_NAME}. Run a forward "
            "pass first."
        )
    if not any(parameter.requires_grad for parameter in parameters):
        raise RuntimeError(f"{_NAME} is not needed when no parameter requires a gradient.")
    devices = {parameter.device for parameter in parameters}
    if device_ids and (len(devices) > 1 or parameters[0].device.type == "cpu"):
        raise ValueError(
            f"{_NAME} device_ids and output_device arguments only work with a module on one GPU, "
            f"but got device_ids {device_ids} and parameters on {sorted(map(str, devices))}."
        )

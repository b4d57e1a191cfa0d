"""The methods that `fully_shard` adds to a module."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn, Self

from jtorch import Tensor
from jtorch.distributed.fsdp._schedule import Schedule
from jtorch.nn import Module


class UnshardHandle:
    """A gather that has been started."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule

    def wait(self) -> None:
        """Wait for it, and give the module its whole parameters."""
        self._schedule.unshard()


class FSDPModule(Module):
    """A module that `fully_shard` has sharded. Its class is also the one that it had before."""

    _fsdp_schedule: Schedule
    _unsharded_class: type[Module]

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        # A slice of a container is an instance of its class, but is not a unit.
        return cls._unsharded_class(*args, **kwargs)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._fsdp_schedule.call(self, super().__call__, args, kwargs)

    def unshard(self, async_op: bool = False) -> UnshardHandle | None:
        """Gather this module's own unit, and give the module whole parameters until `reshard`."""
        self._fsdp_schedule.prefetch()
        handle = UnshardHandle(self._fsdp_schedule)
        if async_op:
            return handle
        handle.wait()
        return None

    def reshard(self) -> None:
        """Free this module's own whole parameters, and give it the sharded ones back."""
        self._fsdp_schedule.unit.release()

    def reset_iter_state(self) -> None:
        """Forget a step that has failed, with the gradients that it had not reduced."""
        for schedule in _schedules_in(self):
            schedule.unit.drop_grads()
            schedule.unit.release()

    def set_requires_gradient_sync(
        self, requires_gradient_sync: bool, *, recurse: bool = True
    ) -> None:
        """With False, keep whole gradients on each rank, and reduce them with a later pass's."""
        for schedule in _schedules_in(self, recurse):
            schedule.unit.reduces_across_shards = requires_gradient_sync
            schedule.unit.reduces_across_replicas = requires_gradient_sync

    def set_requires_all_reduce(self, requires_all_reduce: bool, *, recurse: bool = True) -> None:
        """With False, reduce gradients among the shards now, and among the replicas later."""
        for schedule in _schedules_in(self, recurse):
            schedule.unit.reduces_across_replicas = requires_all_reduce

    def set_reshard_after_forward(self, reshard_after_forward: bool, recurse: bool = True) -> None:
        """Change whether whole parameters are freed after the forward pass."""
        if not isinstance(reshard_after_forward, bool):
            raise ValueError(f"reshard_after_forward should be a bool, got {reshard_after_forward}")
        for schedule in _schedules_in(self, recurse):
            schedule.reshards_after_forward, schedule.fewer = reshard_after_forward, None

    def set_reshard_after_backward(
        self, reshard_after_backward: bool, *, recurse: bool = True
    ) -> None:
        """With False, keep whole parameters for the next forward pass, unless they change."""
        for schedule in _schedules_in(self, recurse):
            schedule.reshards_after_backward = reshard_after_backward

    def set_is_last_backward(self, is_last_backward: bool) -> None:
        """Has no effect: every backward pass waits for the reductions that it has started."""

    def set_modules_to_forward_prefetch(self, modules: Sequence["FSDPModule"]) -> None:
        """Gather these during this module's call, in place of the one that came next last time."""
        self._fsdp_schedule.forward_prefetch = _schedules_of(modules)

    def set_modules_to_backward_prefetch(self, modules: Sequence["FSDPModule"]) -> None:
        """Gather these during this module's backward pass, in place of the one called before it."""
        self._fsdp_schedule.backward_prefetch = _schedules_of(modules)

    def set_gradient_divide_factor(self, factor: float) -> None:
        """Divide the sum of this unit's gradients by `factor`, and not by the number of ranks."""
        self._fsdp_schedule.unit.divisor = float(factor)

    set_reduce_scatter_divide_factor = set_gradient_divide_factor

    def set_force_sum_reduction_for_comms(self, enable: bool) -> None:
        """Has no effect: the collectives always sum."""

    def zero_grad(self, set_to_none: bool = True) -> None:
        for schedule in _schedules_in(self):
            if schedule.use is None:
                schedule.unit.show_shards()
        super().zero_grad(set_to_none)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        self.reshard()
        return super()._apply(fn, recurse)

    def __reduce_ex__(self, protocol: Any) -> NoReturn:
        raise NotImplementedError(
            "FSDP does not support deepcopy or pickling of a sharded module. Use its state dict."
        )


def _schedules_in(module: Module, recurse: bool = True) -> Iterator[Schedule]:
    modules = module.modules() if recurse else [module]
    return (each._fsdp_schedule for each in modules if isinstance(each, FSDPModule))


def _schedules_of(modules: Sequence[Any]) -> list[Schedule]:
    for module in modules:
        if not isinstance(module, FSDPModule):
            raise ValueError(f"Expects FSDPModule but got {type(module).__name__}.")
    return [module._fsdp_schedule for module in modules]


def register_fsdp_forward_method(module: Module, method_name: str) -> None:
    """Give a method of a sharded module, such as `generate`, whole parameters as a call has."""
    if not isinstance(module, FSDPModule):
        return
    if not hasattr(module, method_name):
        raise ValueError(f"{type(module).__name__} does not have a method {method_name}")
    method = getattr(module, method_name)

    @functools.wraps(method)
    def with_whole_parameters(*args: Any, **kwargs: Any) -> Any:
        return module._fsdp_schedule.call(module, method, args, kwargs)

    setattr(module, method_name, with_whole_parameters)

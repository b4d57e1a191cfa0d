"""Schedulers made of others."""

import bisect
from collections.abc import Sequence
from typing import Any

from jtorch.optim.lr_scheduler._base import LRScheduler
from jtorch.optim.lr_scheduler._plateau import ReduceLROnPlateau
from jtorch.optim.optimizer import Optimizer, StateDict


class _Combined(LRScheduler):
    def __init__(self, schedulers: Sequence[Any], optimizer: Optimizer | None) -> None:
        kind = type(self).__name__
        if not schedulers:
            raise ValueError(f"{kind} expects at least one scheduler")
        for index, scheduler in enumerate(schedulers):
            if not hasattr(scheduler, "optimizer"):
                raise TypeError(f"{kind}: the item at index {index} has no `optimizer`")
            if isinstance(scheduler, ReduceLROnPlateau):
                raise ValueError(f"{kind} does not support `ReduceLROnPlateau`: it needs a metric")
            self.optimizer = optimizer = optimizer or scheduler.optimizer
            if scheduler.optimizer is not optimizer:
                raise ValueError(
                    f"{kind} expects all schedulers to belong to the same optimizer, but the one "
                    f"at index {index} has another"
                )
        self._schedulers = schedulers
        self._last_lr = self._group_values()

    def state_dict(self) -> StateDict:
        """Return the state of this scheduler and of those inside it."""
        inner = [scheduler.state_dict() for scheduler in self._schedulers]
        return super().state_dict() | {"_schedulers": inner}

    def load_state_dict(self, state_dict: StateDict) -> None:
        """Resume from a `state_dict()`."""
        super().load_state_dict({**state_dict, "_schedulers": self._schedulers})
        for scheduler, state in zip(self._schedulers, state_dict["_schedulers"], strict=True):
            scheduler.load_state_dict(state)


class ChainedScheduler(_Combined):
    """Steps several schedulers together, so that their effects multiply."""

    def __init__(self, schedulers: Sequence[Any], optimizer: Optimizer | None = None) -> None:
        super().__init__(schedulers, optimizer)

    def step(self) -> None:  # type: ignore[override]
        """Step each scheduler."""
        for scheduler in self._schedulers:
            scheduler.step()
        self._last_lr = self._group_values()

    def _go_to(self, epoch: Any) -> None:
        self._set_rates(self._group_values("initial_lr"))
        _rewind(self)
        self._initial_step()

    def _initial_step(self) -> None:
        for scheduler in self._schedulers:
            scheduler._initial_step()
        self._last_lr = self._group_values()


class SequentialLR(_Combined):
    """Hands over from one scheduler to the next at each of the `milestones`."""

    def __init__(
        self,
        optimizer: Optimizer,
        schedulers: Sequence[Any],
        milestones: Sequence[int],
        last_epoch: int = -1,
    ) -> None:
        super().__init__(schedulers, optimizer)
        if len(milestones) != len(schedulers) - 1:
            raise ValueError(
                "SequentialLR expects one more scheduler than milestones, but got "
                f"{len(schedulers)} and {len(milestones)}"
            )
        self._milestones = milestones
        # Each scheduler took its first step when it was made, and only one of those should count.
        self._set_rates(self._group_values("initial_lr"))
        _rewind(self)
        self._initial_step()
        self.last_epoch = last_epoch + 1

    def _initial_step(self) -> None:
        self.last_epoch = 0
        self._schedulers[bisect.bisect(self._milestones, 0)]._initial_step()
        self._last_lr = self._group_values()

    def _go_to(self, epoch: Any) -> None:
        self.last_epoch = epoch
        self._active_scheduler()._go_to(0)

    def _active_scheduler(self) -> Any:
        return self._schedulers[bisect.bisect(self._milestones, self.last_epoch)]

    def step(self) -> None:  # type: ignore[override]
        """Step the scheduler whose turn it is."""
        self.last_epoch += 1
        if self.last_epoch in self._milestones:
            self._active_scheduler()._go_to(0)
        else:
            self._active_scheduler().step()
        self._last_lr = self._group_values()


def _rewind(combined: _Combined) -> None:
    for scheduler in combined._schedulers:
        if isinstance(scheduler, _Combined):
            _rewind(scheduler)
        else:
            scheduler.last_epoch = max(scheduler.last_epoch - 1, -1)

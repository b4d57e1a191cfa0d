"""Schedules that follow one curve from the initial rate. Most multiply, so that they combine."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

from jtorch.optim.lr_scheduler._base import LRScheduler, fields_of, per_group, restore_fields
from jtorch.optim.optimizer import Optimizer, StateDict


class _Curve(LRScheduler):
    """Scales the rates by how much `_share` has changed, which keeps what others did to them."""

    def _share(self, epoch: float) -> float:
        """Return the multiple of the initial rate that an epoch has."""
        raise NotImplementedError

    def _change(self, epoch: int) -> float:
        now, before = self._share(epoch), self._share(epoch - 1)
        return 1 if self._is_initial or now == before else now / before

    def get_lr(self) -> list[Any]:
        """Compute each group's next rate from its present one."""
        factor = self._change(self.last_epoch) if self.last_epoch else self._share(0)
        return [group["lr"] * factor for group in self.optimizer.param_groups]

    def _get_closed_form_lr(self) -> list[Any]:
        return [base * self._share(self.last_epoch) for base in self.base_lrs]


class StepLR(_Curve):
    """Multiplies the rate by `gamma` every `step_size` epochs."""

    def __init__(
        self, optimizer: Optimizer, step_size: int, gamma: float = 0.1, last_epoch: int = -1
    ) -> None:
        self.step_size, self.gamma = step_size, gamma
        super().__init__(optimizer, last_epoch)

    def _share(self, epoch: float) -> float:
        return self.gamma ** (epoch // self.step_size)

    def _change(self, epoch: int) -> float:
        return 1 if epoch % self.step_size else self.gamma


class MultiStepLR(_Curve):
    """Multiplies the rate by `gamma` at each of the `milestones`."""

    def __init__(
        self,
        optimizer: Optimizer,
        milestones: Iterable[int],
        gamma: float = 0.1,
        last_epoch: int = -1,
    ) -> None:
        self.milestones, self.gamma = Counter(milestones), gamma
        super().__init__(optimizer, last_epoch)

    def _share(self, epoch: float) -> float:
        return self.gamma ** sum(times for at, times in self.milestones.items() if at <= epoch)

    def _change(self, epoch: int) -> float:
        return self.gamma ** self.milestones.get(epoch, 0)


class ExponentialLR(_Curve):
    """Multiplies the rate by `gamma` every epoch."""

    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1) -> None:
        self.gamma = gamma
        super().__init__(optimizer, last_epoch)

    def _share(self, epoch: float) -> float:
        return self.gamma**epoch

    def _change(self, epoch: int) -> float:
        return 1 if self._is_initial else self.gamma


class ConstantLR(_Curve):
    """Holds the rate at `factor` times its initial value for `total_iters` epochs."""

    def __init__(
        self,
        optimizer: Optimizer,
        factor: float = 1.0 / 3,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        if not 0 <= factor <= 1:
            raise ValueError(
                f"Constant multiplicative factor expected to be between 0 and 1: {factor}"
            )
        self.factor, self.total_iters = factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _share(self, epoch: float) -> float:
        return self.factor if epoch < self.total_iters else 1

    def _change(self, epoch: int) -> float:
        return 1 / self.factor if epoch == self.total_iters else 1


class LinearLR(_Curve):
    """Takes the rate's factor from `start_factor` to `end_factor` over `total_iters` epochs."""

    def __init__(
        self,
        optimizer: Optimizer,
        start_factor: float = 1.0 / 3,
        end_factor: float = 1.0,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        if not (0 < start_factor <= 1 and 0 <= end_factor <= 1):
            raise ValueError(
                "LinearLR: start_factor must lie in (0, 1] and end_factor in [0, 1], but they are "
                f"{start_factor} and {end_factor}"
            )
        self.start_factor, self.end_factor, self.total_iters = start_factor, end_factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _share(self, epoch: float) -> float:
        progress = _progress(epoch, self.total_iters)
        return self.start_factor * (1 - progress) + self.end_factor * progress


class PolynomialLR(_Curve):
    """Takes the rate to zero over `total_iters` epochs, as the time left to the given `power`."""

    def __init__(
        self, optimizer: Optimizer, total_iters: int = 5, power: float = 1.0, last_epoch: int = -1
    ) -> None:
        self.total_iters, self.power = total_iters, power
        super().__init__(optimizer, last_epoch)

    def _share(self, epoch: float) -> float:
        return (1 - _progress(epoch, self.total_iters)) ** self.power


def _progress(epoch: float, total: int) -> float:
    return min(epoch / total, 1) if total else 0


def half_cosine(progress: float) -> float:
    """Return a smooth fall from one to zero as `progress` goes from zero to one."""
    return (1 + math.cos(math.pi * progress)) / 2


class CosineAnnealingLR(LRScheduler):
    """Takes the rate to `eta_min` along half a cosine of `T_max` epochs, and then back up."""

    def __init__(
        self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0, last_epoch: int = -1
    ) -> None:
        self.T_max, self.eta_min = T_max, eta_min
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[Any]:
        """Compute each group's next rate from its present one."""
        rates, floor = self._group_values(), self.eta_min
        if self._is_initial:
            return rates
        if self._step_count == 1 and self.last_epoch > 0:
            return self._get_closed_form_lr()
        before, now = (half_cosine((self.last_epoch - ago) / self.T_max) for ago in (1, 0))
        if before:
            return [floor + (rate - floor) * now / before for rate in rates]
        return [rate + (base - floor) * now for rate, base in zip(rates, self.base_lrs)]

    def _get_closed_form_lr(self) -> list[Any]:
        height = half_cosine(self.last_epoch / self.T_max)
        return [self.eta_min + (base - self.eta_min) * height for base in self.base_lrs]


class _UserCurve(LRScheduler):
    def __init__(self, optimizer: Optimizer, lr_lambda: Any, last_epoch: int = -1) -> None:
        self.lr_lambdas = per_group("lr_lambda", lr_lambda, optimizer)
        for function in self.lr_lambdas:
            if not callable(function):
                raise TypeError(f"lr_lambda should be a function, not {type(function).__name__}")
        super().__init__(optimizer, last_epoch)

    def _scaled(self, rates: list[Any]) -> list[Any]:
        return [rate * factor(self.last_epoch) for rate, factor in zip(rates, self.lr_lambdas)]

    def state_dict(self) -> StateDict:
        """Return everything but the optimizer. Of a function, only an object's fields are kept."""
        return super().state_dict() | {"lr_lambdas": [*map(fields_of, self.lr_lambdas)]}

    def load_state_dict(self, state_dict: StateDict) -> None:
        """Resume from a `state_dict()`, keeping this scheduler's functions."""
        super().load_state_dict({**state_dict, "lr_lambdas": self.lr_lambdas})
        for function, fields in zip(self.lr_lambdas, state_dict["lr_lambdas"]):
            restore_fields(function, fields)


class LambdaLR(_UserCurve):
    """Sets the rate to its initial value times `lr_lambda(epoch)`."""

    def get_lr(self) -> list[Any]:
        """Compute each group's rate from its initial one."""
        return self._scaled(self.base_lrs)


class MultiplicativeLR(_UserCurve):
    """Multiplies the rate by `lr_lambda(epoch)` every epoch."""

    def get_lr(self) -> list[Any]:
        """Compute each group's next rate from its present one."""
        return self._group_values() if self._is_initial else self._scaled(self._group_values())

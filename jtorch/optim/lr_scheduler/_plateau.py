"""The schedule that follows a metric."""

import math
from typing import Any

from jtorch.optim.lr_scheduler._base import LRScheduler, one_of, per_group
from jtorch.optim.optimizer import Optimizer


class ReduceLROnPlateau(LRScheduler):
    """Multiplies the rate by `factor` when a metric has not improved for over `patience` epochs."""

    def __init__(
        self,
        optimizer: Optimizer,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: Any = 0,
        eps: float = 1e-8,
    ) -> None:
        if factor >= 1:
            raise ValueError(f"Factor should be < 1.0, but it is {factor}")
        self.optimizer, self.min_lrs = optimizer, per_group("min_lr", min_lr, optimizer)
        self.default_min_lr = None if isinstance(min_lr, list | tuple) else min_lr
        self.mode = one_of("mode", mode, "min", "max")
        self.threshold_mode = one_of("threshold_mode", threshold_mode, "rel", "abs")
        self.factor, self.patience, self.threshold = factor, patience, threshold
        self.cooldown, self.eps = cooldown, eps
        self.best = self.mode_worse = math.inf if mode == "min" else -math.inf
        self.last_epoch = self.cooldown_counter = self.num_bad_epochs = 0
        self._last_lr = self._group_values()

    @property
    def in_cooldown(self) -> bool:
        """Whether bad epochs are being overlooked, because the rate has just been cut."""
        return self.cooldown_counter > 0

    def step(self, metrics: Any, epoch: int | None = None) -> None:  # type: ignore[override]
        """Take note of one epoch's metric."""
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        self.num_bad_epochs += 1
        if self._improves(float(metrics)):
            self.best, self.num_bad_epochs = float(metrics), 0
        if self.in_cooldown:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown_counter - 1, 0
        if self.num_bad_epochs > self.patience:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
            self._set_rates(self._reduced())
        self._last_lr = self._group_values()

    def _improves(self, metric: float) -> bool:
        sign = -1 if self.mode == "min" else 1
        margin = sign * self.threshold
        bar = self.best * (1 + margin) if self.threshold_mode == "rel" else self.best + margin
        return sign * metric > sign * bar

    def _reduced(self) -> list[float]:
        rates = [*map(float, self._group_values())]
        if len(rates) != len(self.min_lrs):
            if self.default_min_lr is None:
                raise RuntimeError(
                    f"The optimizer now has {len(rates)} groups, but `min_lrs` has "
                    f"{len(self.min_lrs)} values. Extend it to match."
                )
            self.min_lrs = [self.default_min_lr] * len(rates)
        cuts = [max(rate * self.factor, least) for rate, least in zip(rates, self.min_lrs)]
        return [cut if rate - cut > self.eps else rate for rate, cut in zip(rates, cuts)]

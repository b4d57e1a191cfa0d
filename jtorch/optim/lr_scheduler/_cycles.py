"""Schedules that rise as well as fall, some of which move the momentum the opposite way."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

from jtorch.optim.lr_scheduler._base import (
    LRScheduler,
    checked,
    fields_of,
    one_of,
    per_group,
    positive_integer,
    restore_fields,
)
from jtorch.optim.lr_scheduler._decay import half_cosine
from jtorch.optim.optimizer import Optimizer, StateDict

# How much of the way is left, for the share of the time that has passed.
ANNEALING: dict[str, Callable[[float], float]] = {"cos": half_cosine, "linear": lambda t: 1 - t}


class CosineAnnealingWarmRestarts(LRScheduler):
    """Falls to `eta_min` along a cosine and restarts: after `T_0` epochs, then `T_mult` as many."""

    def __init__(
        self,
        optimizer: Optimizer,
        T_0: int,
        T_mult: int = 1,
        eta_min: float = 0.0,
        last_epoch: int = -1,
    ) -> None:
        self.T_0 = self.T_i = positive_integer("T_0", T_0)
        self.T_mult, self.eta_min = positive_integer("T_mult", T_mult), eta_min
        self.T_cur = last_epoch
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[Any]:
        """Compute each group's rate, `T_cur` epochs into a period of `T_i`."""
        height = half_cosine(self.T_cur / self.T_i)
        return [self.eta_min + (base - self.eta_min) * height for base in self.base_lrs]

    def step(self, epoch: Any = None) -> None:
        """Move on by one epoch, or jump to `epoch`, which may be fractional."""
        if epoch is None:
            self.last_epoch += 1
            self.T_cur = self.T_cur + 1 if self.last_epoch else 0
        elif epoch < 0:
            raise ValueError(f"Expected non-negative epoch, but got {epoch}")
        else:
            self.last_epoch, self.T_cur, self.T_i = math.floor(epoch), epoch, self.T_0
        if self.T_mult == 1:
            self.T_cur %= self.T_i
        while self.T_cur >= self.T_i:
            self.T_cur, self.T_i = self.T_cur - self.T_i, self.T_i * self.T_mult
        self._set_rates(self.get_lr())


class _Cycle(LRScheduler):
    def _prepare_momentum(self, low: Any, high: Any, fresh: bool) -> tuple[list[Any], list[Any]]:
        """Return each group's bounds on the momentum, and on a fresh start note them there."""
        optimizer = self.optimizer
        self.use_beta1 = "betas" in optimizer.defaults
        if not (self.use_beta1 or "momentum" in optimizer.defaults):
            raise ValueError(
                "optimizer must support momentum or beta1 with `cycle_momentum` option enabled"
            )
        lows = per_group("base_momentum", low, optimizer)
        highs = per_group("max_momentum", high, optimizer)
        for group, least, most in zip(optimizer.param_groups if fresh else (), lows, highs):
            group.update(max_momentum=most, base_momentum=least)
        return lows, highs

    def _set_momentums(self, momentums: Sequence[Any]) -> None:
        for group, momentum in zip(self.optimizer.param_groups, momentums):
            if self.use_beta1:
                group["betas"] = (momentum, *group["betas"][1:])
            else:
                group["momentum"] = momentum


def _between(starts: Sequence[Any], ends: Sequence[Any], share: float) -> list[Any]:
    return [start + (end - start) * share for start, end in zip(starts, ends)]


class CyclicLR(_Cycle):
    """Moves the rate up and down between `base_lr` and `max_lr`, in triangles that may shrink."""

    def __init__(
        self,
        optimizer: Optimizer,
        base_lr: Any,
        max_lr: Any,
        step_size_up: int = 2000,
        step_size_down: int | None = None,
        mode: str = "triangular",
        gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None,
        scale_mode: str = "cycle",
        cycle_momentum: bool = True,
        base_momentum: Any = 0.8,
        max_momentum: Any = 0.9,
        last_epoch: int = -1,
    ) -> None:
        self.optimizer = optimizer
        bases = per_group("base_lr", base_lr, optimizer)
        self.max_lrs = per_group("max_lr", max_lr, optimizer)
        down = step_size_up if step_size_down is None else step_size_down
        self.total_size = float(step_size_up + down)
        self.step_ratio = step_size_up / self.total_size
        if scale_fn is None:
            one_of("mode", mode, "triangular", "triangular2", "exp_range")
            scale_mode = "iterations" if mode == "exp_range" else "cycle"
        self.mode, self.gamma, self.scale_mode = mode, gamma, scale_mode
        self._scale_fn_custom, self.cycle_momentum = scale_fn, cycle_momentum
        if cycle_momentum:
            bounds = self._prepare_momentum(base_momentum, max_momentum, last_epoch == -1)
            self.base_momentums, self.max_momentums = bounds
        if last_epoch == -1:
            self._set_rates(bases)
        super().__init__(optimizer, last_epoch)
        self.base_lrs = bases

    def scale_fn(self, x: float) -> float:
        """Return the triangle's height in cycle `x`, or at step `x`, as `scale_mode` says."""
        if self._scale_fn_custom is not None:
            return self._scale_fn_custom(x)
        if self.mode == "exp_range":
            return self._exp_range_scale_fn(self.gamma, x)
        return getattr(self, f"_{self.mode}_scale_fn")(x)

    # PyTorch's pickles name these three.
    @staticmethod
    def _triangular_scale_fn(x: float) -> float:
        return 1.0

    @staticmethod
    def _triangular2_scale_fn(x: float) -> float:
        return 0.5 ** (x - 1)

    @staticmethod
    def _exp_range_scale_fn(gamma: float, x: float) -> float:
        return gamma**x

    def get_lr(self) -> list[Any]:
        """Compute each group's rate, and set its momentum."""
        done, phase = divmod(self.last_epoch / self.total_size, 1)
        peak = self.step_ratio
        height = phase / peak if phase < peak else (1 - phase) / (1 - peak)
        height *= self.scale_fn(int(done) + 1 if self.scale_mode == "cycle" else self.last_epoch)
        if self.cycle_momentum:
            self._set_momentums(_between(self.max_momentums, self.base_momentums, height))
        return _between(self.base_lrs, self.max_lrs, height)

    def state_dict(self) -> StateDict:
        """Return everything but the optimizer. Of a function, only an object's fields are kept."""
        return super().state_dict() | {"_scale_fn_custom": fields_of(self._scale_fn_custom)}

    def load_state_dict(self, state_dict: StateDict) -> None:
        """Resume from a `state_dict()`, keeping this scheduler's function."""
        super().load_state_dict({**state_dict, "_scale_fn_custom": self._scale_fn_custom})
        restore_fields(self._scale_fn_custom, state_dict.get("_scale_fn_custom"))


class OneCycleLR(_Cycle):
    """Warms the rate up to `max_lr`, then anneals it to far below where it began."""

    def __init__(
        self,
        optimizer: Optimizer,
        max_lr: Any,
        total_steps: int | None = None,
        epochs: int | None = None,
        steps_per_epoch: int | None = None,
        pct_start: float = 0.3,
        anneal_strategy: str = "cos",
        cycle_momentum: bool = True,
        base_momentum: Any = 0.85,
        max_momentum: Any = 0.95,
        div_factor: float = 25.0,
        final_div_factor: float = 1e4,
        three_phase: bool = False,
        last_epoch: int = -1,
    ) -> None:
        self.optimizer = checked(optimizer)
        if total_steps is None:
            if epochs is None or steps_per_epoch is None:
                raise ValueError(
                    "You must define either total_steps OR (epochs AND steps_per_epoch)"
                )
            total_steps = positive_integer("epochs", epochs)
            total_steps *= positive_integer("steps_per_epoch", steps_per_epoch)
        self.total_steps = positive_integer("total_steps", total_steps)
        if not (isinstance(pct_start, float) and 0 <= pct_start <= 1):
            raise ValueError(f"Expected float between 0 and 1 pct_start, but got {pct_start}")
        self._schedule_phases = _phases(total_steps, pct_start * total_steps - 1, three_phase)
        self._anneal_func_type = one_of("anneal_strategy", anneal_strategy, *ANNEALING)
        peaks = per_group("max_lr", max_lr, optimizer)
        for group, peak in zip(optimizer.param_groups if last_epoch == -1 else (), peaks):
            start = peak / div_factor
            group.update(initial_lr=start, max_lr=peak, min_lr=start / final_div_factor)
        self.cycle_momentum = cycle_momentum
        if cycle_momentum:
            self._prepare_momentum(base_momentum, max_momentum, last_epoch == -1)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[Any]:
        """Compute each group's rate, and set its momentum."""
        now, phases = self.last_epoch, self._schedule_phases
        if now > self.total_steps:
            raise ValueError(
                f"Tried to step {now} times. The specified number of total steps is "
                f"{self.total_steps}"
            )
        bounds = [0, *(phase["end_step"] for phase in phases)]
        index = sum(now > bound for bound in bounds[1:-1])
        start, end = bounds[index : index + 2]
        left = ANNEALING[self._anneal_func_type]((now - start) / (end - start))

        def annealed(what: str) -> list[Any]:
            ends, starts = (
                self._group_values(phases[index][f"{at}_{what}"]) for at in ("end", "start")
            )
            return _between(ends, starts, left)

        if self.cycle_momentum:
            self._set_momentums(annealed("momentum"))
        return annealed("lr")


def _phases(total: int, peak: float, symmetric: bool) -> list[dict[str, Any]]:
    """Return the stretches between a cycle's corners, in the form that checkpoints hold."""
    corners: list[tuple[float, str, str]] = [
        (0, "initial_lr", "max_momentum"),
        (peak, "max_lr", "base_momentum"),
        *([(2 * peak, "initial_lr", "max_momentum")] if symmetric else []),
        (total - 1, "min_lr", "max_momentum"),
    ]
    keys = ("end_step", "start_lr", "end_lr", "start_momentum", "end_momentum")
    return [dict(zip(keys, (b[0], a[1], b[1], a[2], b[2]))) for a, b in itertools.pairwise(corners)]

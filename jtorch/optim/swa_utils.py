"""Averaging a model's weights over training: evenly (SWA) or exponentially (EMA)."""

import copy
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import jax.numpy as jnp
from jax import Array

import jtorch
from jtorch._tensor import Exact, Scalar, Tensor, op, update_untracked
from jtorch.autograd.grad_mode import no_grad
from jtorch.nn import Module
from jtorch.nn.modules.batchnorm import _BatchNorm
from jtorch.optim._update_rules import blend
from jtorch.optim.lr_scheduler._base import LRScheduler, one_of, per_group
from jtorch.optim.lr_scheduler._cycles import ANNEALING
from jtorch.optim.optimizer import Optimizer

# Takes the average, the current value and how many values the average holds.
Averager = Callable[[Any, Any, Any], Any]


@op(symbolic=False, differentiable=False)
def _blend_all(averages: Sequence[Exact], samples: Sequence[Exact], weight: Scalar) -> list[Array]:
    results = []
    for average, sample in zip(averages, samples):
        wide = average.astype(jnp.promote_types(average.dtype, "float32"))
        results.append(blend(wide, sample, weight).astype(average.dtype))
    return results


def _weight(decay: float | None, count: Any) -> float:
    return 1 / (int(count) + 1) if decay is None else 1 - decay


def _average(decay: float | None, average: Tensor, current: Tensor, count: Any) -> Tensor:
    return _blend_all([average], [current], _weight(decay, count))[0]


def _average_all(decay: float | None, averages: Any, currents: Any, count: Any) -> None:
    if averages:
        update_untracked(averages, lambda: _blend_all(averages, currents, _weight(decay, count)))


def _checked(decay: float) -> float:
    if not 0 <= decay <= 1:
        raise ValueError(f"Invalid decay value {decay}: it must lie in [0, 1]")
    return decay


def get_swa_avg_fn() -> Averager:
    """Return the function that gives one tensor's even average."""
    return functools.partial(_average, None)


def get_swa_multi_avg_fn() -> Averager:
    """Return the function that updates a list of even averages in place."""
    return functools.partial(_average_all, None)


def get_ema_avg_fn(decay: float = 0.999) -> Averager:
    """Return the function that gives one tensor's exponential average."""
    return functools.partial(_average, _checked(decay))


def get_ema_multi_avg_fn(decay: float = 0.999) -> Averager:
    """Return the function that updates a list of exponential averages in place."""
    return functools.partial(_average_all, _checked(decay))


class AveragedModel(Module):
    """A copy of a model that holds the average of the weights given to `update_parameters`."""

    def __init__(
        self,
        model: Module,
        device: Any = None,
        avg_fn: Averager | None = None,
        multi_avg_fn: Averager | None = None,
        use_buffers: bool = False,
    ) -> None:
        super().__init__()
        if avg_fn and multi_avg_fn:
            raise AssertionError("Only one of avg_fn and multi_avg_fn should be provided")
        self.module = copy.deepcopy(model)
        if device is not None:
            self.module.to(device)
        self.register_buffer("n_averaged", jtorch.tensor(0, device=device))
        self.avg_fn, self.multi_avg_fn, self.use_buffers = avg_fn, multi_avg_fn, use_buffers

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Run the averaged model."""
        return self.module(*args, **kwargs)

    @no_grad()
    def update_parameters(self, model: Module) -> None:
        """Fold a model's weights into the average. Buffers are copied, unless `use_buffers`."""
        pairs: list[Any] = [*zip(self.module.parameters(), model.parameters())]
        buffers = [*zip(self.module.buffers(), model.buffers(), strict=True)]
        averaged, copied = (pairs + buffers, []) if self.use_buffers else (pairs, buffers)
        count: Any = self.n_averaged
        if not count.item():
            averaged, copied = [], pairs + buffers
        for own, current in copied:
            own.copy_(current)
        alike: dict[Any, list[tuple[Tensor, Tensor]]] = {}
        for own, current in averaged:
            pair = own.detach(), current.detach().to(own.device)
            alike.setdefault((own.device, own.dtype), []).append(pair)
        for (device, _), group in alike.items():
            if self.avg_fn is None:
                update = self.multi_avg_fn or get_swa_multi_avg_fn()
                update(*map(list, zip(*group)), count.to(device))  # type: ignore[call-arg]
            else:
                for own, current in group:
                    own.copy_(self.avg_fn(own, current, count.to(device)))
        count.add_(1)


@no_grad()
def update_bn(loader: Iterable[Any], model: Module, device: Any = None) -> None:
    """Recompute every batch norm's running statistics from one pass over `loader`."""
    norms = [(each, each.momentum) for each in model.modules() if isinstance(each, _BatchNorm)]
    if not norms:
        return
    training = model.training
    try:
        model.train()
        for norm, _ in norms:
            norm.reset_running_stats()
            norm.momentum = None
        for batch in loader:
            input = batch[0] if isinstance(batch, list | tuple) else batch
            model(input if device is None else input.to(device))
    finally:
        model.train(training)
        for norm, momentum in norms:
            norm.momentum = momentum


class SWALR(LRScheduler):
    """Anneals the rate to `swa_lr` over `anneal_epochs`, and holds it there."""

    def __init__(
        self,
        optimizer: Optimizer,
        swa_lr: Any,
        anneal_epochs: int = 10,
        anneal_strategy: str = "cos",
        last_epoch: int = -1,
    ) -> None:
        self._anneal_strategy = one_of("anneal_strategy", anneal_strategy, *ANNEALING)
        if not isinstance(anneal_epochs, int) or anneal_epochs < 0:
            raise ValueError(f"anneal_epochs must be equal or greater than 0, got {anneal_epochs}")
        self.anneal_epochs = anneal_epochs
        for rate, group in zip(per_group("swa_lr", swa_lr, optimizer), optimizer.param_groups):
            group["swa_lr"] = rate
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[Any]:
        """Close each group's gap to its `swa_lr` by as much as the annealing curve has fallen."""
        step, left = self._step_count - 1, ANNEALING[self._anneal_strategy]
        kept = 0.0
        if step < self.anneal_epochs:
            kept = left(step / self.anneal_epochs) / left(max(step - 1, 0) / self.anneal_epochs)
        return [
            goal + (rate - goal) * kept
            for rate, goal in zip(self._group_values(), self._group_values("swa_lr"))
        ]

    # PyTorch's pickles name these two.
    @staticmethod
    def _cosine_anneal(t: float) -> float:
        return 1 - ANNEALING["cos"](t)

    @staticmethod
    def _linear_anneal(t: float) -> float:
        return t

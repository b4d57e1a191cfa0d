"""The base class of schedulers, and what several of them share."""

import types
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from jtorch._tensor import Tensor
from jtorch.optim.optimizer import Optimizer, StateDict

# Packages filter the warning by this name.
EPOCH_DEPRECATION_WARNING = (
    "The epoch parameter in `scheduler.step()` is deprecated. Call step() without it."
)


class LRScheduler:
    """Sets each group's learning rate, on every `step`, to what a subclass's `get_lr` returns."""

    _get_lr_called_within_step = False
    _is_initial = False

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        self.optimizer = checked(optimizer)
        for index, group in enumerate(optimizer.param_groups):
            if last_epoch == -1:
                group.setdefault("initial_lr", snapshot(group["lr"]))
            elif "initial_lr" not in group:
                raise KeyError(
                    f"param 'initial_lr' is not specified in param_groups[{index}] when resuming "
                    "a scheduler. Load the optimizer's state first, or leave last_epoch at -1."
                )
        self.base_lrs = self._group_values("initial_lr")
        self.last_epoch = last_epoch
        self._initial_step()

    def _initial_step(self) -> None:
        self._step_count, self._is_initial = 0, True
        try:
            self.step()
        finally:
            self._is_initial = False

    def get_lr(self) -> list[Any]:
        """Compute each group's rate for `last_epoch`. To read the rates, use `get_last_lr`."""
        raise NotImplementedError(f"{type(self).__name__} does not define get_lr()")

    def get_last_lr(self) -> list[Any]:
        """Return the rate that this scheduler last gave each group."""
        return self._last_lr

    def step(self, epoch: Any = None) -> None:
        """Move on by one epoch, or jump to `epoch`."""
        if self._step_count == 1 and not getattr(self.optimizer, "_opt_called", False):
            warnings.warn(
                "Detected call of `lr_scheduler.step()` before `optimizer.step()`, which skips "
                "the first value of the schedule.",
                stacklevel=2,
            )
        if epoch is not None:
            warnings.warn(EPOCH_DEPRECATION_WARNING, stacklevel=2)
        self._step_count += 1
        self._go_to(epoch)

    def _go_to(self, epoch: Any) -> None:
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        rates = self.get_lr if epoch is None else getattr(self, "_get_closed_form_lr", self.get_lr)
        self._get_lr_called_within_step = True
        try:
            self._set_rates(rates())
        finally:
            self._get_lr_called_within_step = False

    def _group_values(self, key: str = "lr") -> list[Any]:
        return [snapshot(group[key]) for group in self.optimizer.param_groups]

    def _set_rates(self, rates: Sequence[Any]) -> None:
        for group, rate in zip(self.optimizer.param_groups, rates, strict=True):
            if isinstance(group["lr"], Tensor):
                group["lr"].copy_(rate.reshape(()) if isinstance(rate, Tensor) else rate)
            else:
                group["lr"] = rate
        self._last_lr = self._group_values()

    def state_dict(self) -> StateDict:
        """Return everything but the optimizer. Of a function, only an object's fields are kept."""
        return {key: value for key, value in vars(self).items() if key != "optimizer"}

    def load_state_dict(self, state_dict: StateDict) -> None:
        """Resume from a `state_dict()`."""
        vars(self).update(state_dict)


def checked(optimizer: Any) -> Optimizer:
    """Return the argument if it is an optimizer."""
    if not isinstance(optimizer, Optimizer):
        raise TypeError(f"{type(optimizer).__name__} is not an Optimizer")
    return optimizer


def snapshot(rate: Any) -> Any:
    """Return a rate that later steps will not change."""
    return rate.clone() if isinstance(rate, Tensor) else rate


def per_group(name: str, given: Any, optimizer: Optimizer) -> list[Any]:
    """Return an argument that is one value, or one for each group, as a list."""
    count = len(checked(optimizer).param_groups)
    values = given if isinstance(given, list | tuple) else [given] * count
    if len(values) != count:
        raise ValueError(
            f"{name} must have the same length as optimizer.param_groups: expected {count} "
            f"values, but got {len(values)}"
        )
    return [*map(snapshot, values)]


def positive_integer(name: str, value: Any) -> int:
    """Return the value if it is a positive integer."""
    if not isinstance(value, int) or value <= 0:
        raise ValueError(f"Expected positive integer {name}, but got {value}")
    return value


def one_of(name: str, value: str, *choices: str) -> str:
    """Return the value if it is among the choices."""
    if value not in choices:
        raise ValueError(f"{name} must be one of {choices}, but got {value!r}")
    return value


def fields_of(function: Callable[..., Any] | None) -> dict[str, Any] | None:
    """Return what can be saved of a user's function: the fields of a callable object."""
    if isinstance(function, types.FunctionType) or not hasattr(function, "__dict__"):
        return None
    return dict(vars(function))


def restore_fields(function: Callable[..., Any] | None, fields: dict[str, Any] | None) -> None:
    """Undo `fields_of`."""
    if fields:
        vars(function).update(fields)

"""Adagrad."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from jtorch._tensor import Tensor
from jtorch.optim._update_rules import (
    Arguments,
    Names,
    RuleOptimizer,
    State,
    decay_of,
    decayed,
    filled_like,
)
from jtorch.optim.optimizer import Group, ParamsT


def _adagrad(
    param: Array, grad: Array, state: State, size: Any, eps: Any, decay: Any
) -> tuple[Array, State]:
    param, grad = decayed(param, grad, decay)
    total = state["sum"] + grad * grad
    return param - size * grad / (jnp.sqrt(total) + eps), {"sum": total}


class Adagrad(RuleOptimizer):
    """Divides each step by the root of the sum of all squared gradients so far."""

    _rule = _adagrad
    _takes_sparse = True

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        lr_decay: float = 0,
        weight_decay: float = 0,
        initial_accumulator_value: float = 0,
        eps: float = 1e-10,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        super().__init__(
            params,
            lr=lr,
            lr_decay=lr_decay,
            eps=eps,
            weight_decay=weight_decay,
            initial_accumulator_value=initial_accumulator_value,
            foreach=foreach,
            maximize=maximize,
            differentiable=differentiable,
            fused=fused,
        )

    def add_param_group(self, param_group: Group) -> None:
        """Add a group of parameters, whose state is made at once."""
        super().add_param_group(param_group)
        for param in param_group["params"]:
            self._prepare(param_group, param, self._slots(param_group))

    def share_memory(self) -> None:
        """Move the sums to shared memory, for processes that train one model together."""
        for state in self.state.values():
            state["sum"].share_memory_()

    def _slots(self, group: Group) -> Names:
        return ("sum",)

    def _initial(self, name: str, param: Tensor, group: Group) -> Tensor:
        return filled_like(param, self.defaults["initial_accumulator_value"])

    def _arguments(self, group: Group, step: float) -> Arguments:
        size = group["lr"] / (1 + (step - 1) * group["lr_decay"])
        return (size, group["eps"], decay_of(group)), ()

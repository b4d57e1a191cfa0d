"""Adadelta."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from jtorch._tensor import Tensor
from jtorch.optim._update_rules import (
    Arguments,
    Names,
    RuleOptimizer,
    State,
    blend,
    decay_of,
    decayed,
)
from jtorch.optim.optimizer import Group, ParamsT


def _adadelta(
    param: Array, grad: Array, state: State, lr: Any, weight: Any, eps: Any, decay: Any
) -> tuple[Array, State]:
    param, grad = decayed(param, grad, decay)
    square = blend(state["square_avg"], grad * grad, weight)
    delta = jnp.sqrt(state["acc_delta"] + eps) / jnp.sqrt(square + eps) * grad
    moved = blend(state["acc_delta"], delta * delta, weight)
    return param - lr * delta, {"square_avg": square, "acc_delta": moved}


class Adadelta(RuleOptimizer):
    """Scales the gradient by the ratio of the recent steps' size to the recent gradients'."""

    _rule = _adadelta

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        capturable: bool = False,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        if rho > 1:
            raise ValueError(f"Invalid rho value: {rho}")
        super().__init__(
            params,
            lr=lr,
            rho=rho,
            eps=eps,
            weight_decay=weight_decay,
            maximize=maximize,
            capturable=capturable,
            foreach=foreach,
            differentiable=differentiable,
        )

    def _slots(self, group: Group) -> Names:
        return ("square_avg", "acc_delta")

    def _arguments(self, group: Group, step: float) -> Arguments:
        return (group["lr"], 1 - group["rho"], group["eps"], decay_of(group)), ()

"""Adamax."""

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


def _adamax(
    param: Array,
    grad: Array,
    state: State,
    size: Any,
    eps: Any,
    weight1: Any,
    beta2: Any,
    decay: Any,
) -> tuple[Array, State]:
    param, grad = decayed(param, grad, decay)
    mean = blend(state["exp_avg"], grad, weight1)
    peak = jnp.maximum(beta2 * state["exp_inf"], jnp.abs(grad) + eps)
    return param - size * mean / peak, {"exp_avg": mean, "exp_inf": peak}


class Adamax(RuleOptimizer):
    """Adam that divides by a decaying maximum of `abs(grad)`."""

    _rule = _adamax

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        capturable: bool = False,
    ) -> None:
        super().__init__(
            params,
            lr=lr,
            betas=betas,
            eps=eps,
            weight_decay=weight_decay,
            foreach=foreach,
            maximize=maximize,
            differentiable=differentiable,
            capturable=capturable,
        )

    def _slots(self, group: Group) -> Names:
        return ("exp_avg", "exp_inf")

    def _arguments(self, group: Group, step: float) -> Arguments:
        beta1, beta2 = group["betas"]
        size = group["lr"] / (1 - beta1**step)
        return (size, group["eps"], 1 - beta1, beta2, decay_of(group)), ()

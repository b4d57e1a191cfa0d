"""Adam with Nesterov momentum."""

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
    host_number,
)
from jtorch.optim.adam import MOMENTS, moments
from jtorch.optim.optimizer import Group, ParamsT


def _nadam(
    param: Array,
    grad: Array,
    state: State,
    size: Any,
    eps: Any,
    weight1: Any,
    weight2: Any,
    mu: Any,
    next_mu: Any,
    decay: Any,
    decoupled: bool,
) -> tuple[Array, State]:
    param, grad = decayed(param, grad, decay, decoupled)
    new = moments(grad, state, weight1, weight2)
    new["mu_product"] = state["mu_product"] * mu
    product = new["mu_product"].astype(param.dtype)
    ahead = (1 - mu) / (1 - product) * grad + next_mu / (1 - product * next_mu) * new["exp_avg"]
    return param - size * ahead / (jnp.sqrt(new["exp_avg_sq"]) + eps), new


class NAdam(RuleOptimizer):
    """Adam with Nesterov momentum, which warms up at a pace set by `momentum_decay`."""

    _rule = _nadam

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum_decay: float = 4e-3,
        decoupled_weight_decay: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
    ) -> None:
        super().__init__(
            params,
            lr=lr,
            betas=betas,
            eps=eps,
            weight_decay=weight_decay,
            momentum_decay=momentum_decay,
            decoupled_weight_decay=decoupled_weight_decay,
            maximize=maximize,
            foreach=foreach,
            capturable=capturable,
            differentiable=differentiable,
        )

    def _slots(self, group: Group) -> Names:
        return ("mu_product", *MOMENTS)

    def _initial(self, name: str, param: Tensor, group: Group) -> Tensor:
        if name == "mu_product":
            return host_number(1).to(param.device)
        return super()._initial(name, param, group)

    def _arguments(self, group: Group, step: float) -> Arguments:
        (beta1, beta2), decoupled = group["betas"], group["decoupled_weight_decay"]
        root = (1 - beta2**step) ** 0.5
        mus = [beta1 * (1 - 0.96 ** (at * group["momentum_decay"]) / 2) for at in (step, step + 1)]
        scaled = group["lr"] * root, group["eps"] * root
        return (*scaled, 1 - beta1, 1 - beta2, *mus, decay_of(group, decoupled)), (decoupled,)

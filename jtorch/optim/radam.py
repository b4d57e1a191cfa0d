"""Rectified Adam."""

from typing import Any

from jax import Array

from jtorch._tensor import Tensor
from jtorch.optim._update_rules import (
    Arguments,
    Names,
    RuleOptimizer,
    State,
    decay_of,
    decayed,
)
from jtorch.optim.adam import MOMENTS, adam_rule, moments
from jtorch.optim.optimizer import Group, ParamsT


def _radam(
    param: Array,
    grad: Array,
    state: State,
    size: Any,
    eps: Any,
    weight1: Any,
    weight2: Any,
    decay: Any,
    decoupled: bool,
) -> tuple[Array, State]:
    if eps is not None:
        return adam_rule(param, grad, state, size, eps, weight1, weight2, decay, decoupled)
    param, grad = decayed(param, grad, decay, decoupled)
    new = moments(grad, state, weight1, weight2)
    return param - size * new["exp_avg"], new


class RAdam(RuleOptimizer):
    """Adam that uses plain momentum until the running mean of `grad**2` can be trusted."""

    _rule = _radam

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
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
            maximize=maximize,
            foreach=foreach,
            capturable=capturable,
            decoupled_weight_decay=decoupled_weight_decay,
            differentiable=differentiable,
        )

    def _slots(self, group: Group) -> Names:
        return MOMENTS

    def _arguments(self, group: Group, step: float) -> Arguments:
        (beta1, beta2), decoupled = group["betas"], group["decoupled_weight_decay"]
        size, eps, filled = group["lr"] / (1 - beta1**step), None, 1 - beta2**step
        # How many samples the running mean is worth, in the limit and by now.
        limit = 2 / (1 - beta2) - 1
        length = limit - 2 * step * beta2**step / filled
        if length > 5:
            trust = (length - 4) * (length - 2) * limit / ((limit - 4) * (limit - 2) * length)
            size, eps = size * (trust * filled) ** 0.5, group["eps"]
        return (size, eps, 1 - beta1, 1 - beta2, decay_of(group, decoupled)), (decoupled,)

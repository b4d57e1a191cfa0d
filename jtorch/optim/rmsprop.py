"""RMSprop."""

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


def _rmsprop(
    param: Array,
    grad: Array,
    state: State,
    lr: Any,
    weight: Any,
    eps: Any,
    momentum: Any,
    decay: Any,
) -> tuple[Array, State]:
    param, grad = decayed(param, grad, decay)
    spread = blend(state["square_avg"], grad * grad, weight)
    new = {"square_avg": spread}
    if "grad_avg" in state:
        new["grad_avg"] = blend(state["grad_avg"], grad, weight)
        spread = spread - jnp.square(new["grad_avg"])
    direction = grad / (jnp.sqrt(spread) + eps)
    if momentum is not None:
        direction = new["momentum_buffer"] = momentum * state["momentum_buffer"] + direction
    return param - lr * direction, new


class RMSprop(RuleOptimizer):
    """Divides each step by the root of a running mean of `grad**2`, or its variance if centered."""

    _rule = _rmsprop

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
        centered: bool = False,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        super().__init__(
            params,
            lr=lr,
            momentum=momentum,
            alpha=alpha,
            eps=eps,
            centered=centered,
            weight_decay=weight_decay,
            capturable=capturable,
            foreach=foreach,
            maximize=maximize,
            differentiable=differentiable,
        )

    def _slots(self, group: Group) -> Names:
        momentum = ("momentum_buffer",) if group["momentum"] else ()
        return ("square_avg", *momentum, *(("grad_avg",) if group["centered"] else ()))

    def _arguments(self, group: Group, step: float) -> Arguments:
        momentum = group["momentum"] or None
        return (group["lr"], 1 - group["alpha"], group["eps"], momentum, decay_of(group)), ()

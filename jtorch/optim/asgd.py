"""Averaged stochastic gradient descent."""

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
    filled_like,
    host_number,
)
from jtorch.optim.optimizer import Group, ParamsT


def _asgd(
    param: Array, grad: Array, state: State, lambd: Any, next_eta: Any, next_mu: Any, decay: Any
) -> tuple[Array, State]:
    param, grad = decayed(param, grad, decay)
    eta, mu = state["eta"].astype(param.dtype), state["mu"].astype(param.dtype)
    param = param * (1 - lambd * eta) - eta * grad
    average = jnp.where(mu == 1, param, blend(state["ax"], param, mu))
    return param, {"eta": next_eta, "mu": next_mu, "ax": average}


class ASGD(RuleOptimizer):
    """Gradient descent that also keeps, as `ax`, the parameter's average from step `t0` on."""

    _rule = _asgd

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        lambd: float = 1e-4,
        alpha: float = 0.75,
        t0: float = 1e6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
        capturable: bool = False,
    ) -> None:
        super().__init__(
            params,
            lr=lr,
            lambd=lambd,
            alpha=alpha,
            t0=t0,
            weight_decay=weight_decay,
            foreach=foreach,
            maximize=maximize,
            differentiable=differentiable,
            capturable=capturable,
        )

    def _slots(self, group: Group) -> Names:
        return ("eta", "mu", "ax")

    def _initial(self, name: str, param: Tensor, group: Group) -> Tensor:
        if name == "ax":
            return filled_like(param, 0)
        return host_number(group["lr"] if name == "eta" else 1).to(param.device)

    def _arguments(self, group: Group, step: float) -> Arguments:
        lr, lambd = group["lr"], group["lambd"]
        eta = lr / (1 + lambd * lr * step) ** group["alpha"]
        return (lambd, eta, 1 / max(1, step - group["t0"]), decay_of(group)), ()

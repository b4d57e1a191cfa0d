"""Resilient backpropagation."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from jtorch._tensor import Tensor
from jtorch.optim._update_rules import (
    Arguments,
    Names,
    RuleOptimizer,
    State,
    filled_like,
)
from jtorch.optim.optimizer import Group, ParamsT


def _rprop(
    param: Array, grad: Array, state: State, shrink: Any, grow: Any, least: Any, most: Any
) -> tuple[Array, State]:
    agreement, size = grad * state["prev"], state["step_size"]
    size = jnp.where(agreement > 0, size * grow, jnp.where(agreement < 0, size * shrink, size))
    size = jnp.clip(size, least, most)
    grad = jnp.where(agreement < 0, 0, grad)
    return param - jnp.sign(grad) * size, {"prev": grad, "step_size": size}


class Rprop(RuleOptimizer):
    """Follows the gradient's sign, by steps that grow while it holds and shrink when it flips."""

    _rule = _rprop

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        etas: tuple[float, float] = (0.5, 1.2),
        step_sizes: tuple[float, float] = (1e-6, 50),
        *,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        if not 0 < etas[0] < 1 < etas[1]:
            raise ValueError(f"Invalid eta values: {etas[0]}, {etas[1]}")
        super().__init__(
            params,
            lr=lr,
            etas=etas,
            step_sizes=step_sizes,
            foreach=foreach,
            maximize=maximize,
            differentiable=differentiable,
            capturable=capturable,
        )

    def _slots(self, group: Group) -> Names:
        return ("prev", "step_size")

    def _initial(self, name: str, param: Tensor, group: Group) -> Tensor:
        return filled_like(param, group["lr"] if name == "step_size" else 0)

    def _arguments(self, group: Group, step: float) -> Arguments:
        return (*group["etas"], *group["step_sizes"]), ()

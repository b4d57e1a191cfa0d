"""Adam, and the parts of it that its variants share."""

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

MOMENTS = ("exp_avg", "exp_avg_sq")


def moments(grad: Array, state: State, weight1: Any, weight2: Any) -> State:
    """Return the running means of the gradient and of its square."""
    return {
        "exp_avg": blend(state["exp_avg"], grad, weight1),
        "exp_avg_sq": (1 - weight2) * state["exp_avg_sq"] + weight2 * grad * grad,
    }


def adam_rule(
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
    """Take one step, with the bias corrections already in `size` and `eps`."""
    param, grad = decayed(param, grad, decay, decoupled)
    new = moments(grad, state, weight1, weight2)
    square = new["exp_avg_sq"]
    if "max_exp_avg_sq" in state:
        square = new["max_exp_avg_sq"] = jnp.maximum(state["max_exp_avg_sq"], square)
    return param - size * new["exp_avg"] / (jnp.sqrt(square) + eps), new


class Adam(RuleOptimizer):
    """Scales each element's step by running means of its gradient and of the gradient's square.

    For each parameter that has a gradient, step `t` computes, from `m = v = 0`::

        g = grad + weight_decay * param
        m = beta1 * m + (1 - beta1) * g
        v = beta2 * v + (1 - beta2) * g**2
        param -= lr * (m / (1 - beta1**t)) / (sqrt(v / (1 - beta2**t)) + eps)

    Args:
        params: Tensors, or groups of them, as Optimizer describes.
        lr: The learning rate, which is about the size of each element's first step.
        betas: `(beta1, beta2)`, how much of each mean is kept.
        eps: Keeps the divisor from zero.
        weight_decay: The factor of an L2 penalty.
        amsgrad: Divide by the greatest `v` so far.
        foreach: Has no effect, and nor has `fused`: updates are always fused.
        maximize: Climb the gradient instead.
        differentiable: Record the step for autograd.
        decoupled_weight_decay: Leave `g` alone and multiply `param` by `1 - lr * weight_decay`,
            as AdamW does.

    Example:
        >>> x = torch.tensor([1.0, -200.0], requires_grad=True)
        >>> optimizer = torch.optim.Adam([x], lr=0.1)
        >>> x.square().sum().backward()
        >>> optimizer.step()
        >>> x
        tensor([   0.9000, -199.9000], requires_grad=True)
    """

    _rule = adam_rule

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
        decoupled_weight_decay: bool = False,
    ) -> None:
        super().__init__(
            params,
            lr=lr,
            betas=betas,
            eps=eps,
            weight_decay=weight_decay,
            amsgrad=amsgrad,
            maximize=maximize,
            foreach=foreach,
            capturable=capturable,
            differentiable=differentiable,
            fused=fused,
            decoupled_weight_decay=decoupled_weight_decay,
        )

    def _slots(self, group: Group) -> Names:
        return (*MOMENTS, "max_exp_avg_sq") if group["amsgrad"] else MOMENTS

    def _arguments(self, group: Group, step: float) -> Arguments:
        (beta1, beta2), decoupled = group["betas"], group["decoupled_weight_decay"]
        # Both corrections are folded into numbers, which leaves one division for each element.
        root = (1 - beta2**step) ** 0.5
        size = group["lr"] * root / (1 - beta1**step)
        decay = decay_of(group, decoupled)
        return (size, group["eps"] * root, 1 - beta1, 1 - beta2, decay), (decoupled,)

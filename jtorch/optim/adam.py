"""Adam and its variants, which scale a running mean of the gradient by its running size."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from jtorch._tensor import Tensor
from jtorch.optim._rules import (
    Arguments,
    Names,
    RuleOptimizer,
    State,
    blend,
    decay_of,
    decayed,
    host_number,
)
from jtorch.optim.optimizer import Group, ParamsT

_MOMENTS = ("exp_avg", "exp_avg_sq")


def _moments(grad: Array, state: State, weight1: Any, weight2: Any) -> State:
    return {
        "exp_avg": blend(state["exp_avg"], grad, weight1),
        "exp_avg_sq": (1 - weight2) * state["exp_avg_sq"] + weight2 * grad * grad,
    }


def _adam(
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
    param, grad = decayed(param, grad, decay, decoupled)
    new = _moments(grad, state, weight1, weight2)
    square = new["exp_avg_sq"]
    if "max_exp_avg_sq" in state:
        square = new["max_exp_avg_sq"] = jnp.maximum(state["max_exp_avg_sq"], square)
    return param - size * new["exp_avg"] / (jnp.sqrt(square) + eps), new


class Adam(RuleOptimizer):
    """Steps by `lr * m / (sqrt(v) + eps)`, for unbiased running means of `grad` and `grad**2`."""

    _rule = _adam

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
        return (*_MOMENTS, "max_exp_avg_sq") if group["amsgrad"] else _MOMENTS

    def _arguments(self, group: Group, step: float) -> Arguments:
        (beta1, beta2), decoupled = group["betas"], group["decoupled_weight_decay"]
        # Both corrections are folded into numbers, which leaves one division for each element.
        root = (1 - beta2**step) ** 0.5
        size = group["lr"] * root / (1 - beta1**step)
        decay = decay_of(group, decoupled)
        return (size, group["eps"] * root, 1 - beta1, 1 - beta2, decay), (decoupled,)


class AdamW(Adam):
    """Adam whose weight decay shrinks the parameter directly, and bypasses the running means."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        super().__init__(
            params,
            lr,
            betas,
            eps,
            weight_decay,
            amsgrad,
            foreach=foreach,
            maximize=maximize,
            capturable=capturable,
            differentiable=differentiable,
            fused=fused,
            decoupled_weight_decay=True,
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        for group in self.param_groups:
            group["decoupled_weight_decay"] = True


class SparseAdam(RuleOptimizer):
    """Adam for sparse gradients. Only the rows that a gradient names move, with their means."""

    _rule = _adam
    _takes_sparse = True

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        maximize: bool = False,
    ) -> None:
        super().__init__(params, lr=lr, betas=betas, eps=eps, maximize=maximize)

    def _step_group(self, group: Group) -> None:
        for param in group["params"]:
            if param.grad is not None and not param.grad.is_sparse:
                raise RuntimeError("SparseAdam does not support dense gradients. Use Adam.")
        self._advance(group, group["params"], _MOMENTS)

    def _arguments(self, group: Group, step: float) -> Arguments:
        beta1, beta2 = group["betas"]
        size = group["lr"] * (1 - beta2**step) ** 0.5 / (1 - beta1**step)
        return (size, group["eps"], 1 - beta1, 1 - beta2, None), (False,)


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
    new = _moments(grad, state, weight1, weight2)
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
        return ("mu_product", *_MOMENTS)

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
        return _adam(param, grad, state, size, eps, weight1, weight2, decay, decoupled)
    param, grad = decayed(param, grad, decay, decoupled)
    new = _moments(grad, state, weight1, weight2)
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
        return _MOMENTS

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

"""The elementwise optimizers that came before Adam."""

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
    filled_like,
    host_number,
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
            self._fill_state(param_group, param, self._slots(param_group))

    def _slots(self, group: Group) -> Names:
        return ("sum",)

    def _initial(self, name: str, param: Tensor, group: Group) -> Tensor:
        return filled_like(param, self.defaults["initial_accumulator_value"])

    def _arguments(self, group: Group, step: float) -> Arguments:
        size = group["lr"] / (1 + (step - 1) * group["lr_decay"])
        return (size, group["eps"], decay_of(group)), ()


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

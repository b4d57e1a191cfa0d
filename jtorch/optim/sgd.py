"""Stochastic gradient descent."""

from typing import Any

from jax import Array

from jtorch._tensor import Tensor, is_dense
from jtorch.optim._update_rules import Arguments, Names, RuleOptimizer, State, decay_of, decayed
from jtorch.optim.optimizer import Group, ParamsT


def _sgd(
    param: Array,
    grad: Array,
    state: State,
    lr: Any,
    decay: Any,
    momentum: Any,
    share: Any,
    nesterov: bool,
) -> tuple[Array, State]:
    param, grad = decayed(param, grad, decay)
    if momentum is None:
        return param - lr * grad, state
    velocity = momentum * state["momentum_buffer"] + share * grad
    direction = grad + momentum * velocity if nesterov else velocity
    return param - lr * direction, {"momentum_buffer": velocity}


class SGD(RuleOptimizer):
    """Gradient descent, with optional momentum.

    For each parameter that has a gradient, a step computes::

        g = grad + weight_decay * param
        v = momentum * v + (1 - dampening) * g  # At the first step, or with no momentum, v = g.
        param -= lr * (g + momentum * v if nesterov else v)

    Args:
        params: Tensors, or groups of them, as Optimizer describes.
        lr: The learning rate.
        momentum: How much of the velocity `v` is kept.
        dampening: How much of each new gradient is left out of it.
        weight_decay: The factor of an L2 penalty.
        nesterov: Look ahead along the velocity. It needs momentum, and no dampening.
        maximize: Climb the gradient instead.
        foreach: Has no effect, and nor has `fused`: updates are always fused.
        differentiable: Record the step for autograd.

    Example:
        >>> x = torch.tensor([1.0, -2.0], requires_grad=True)
        >>> optimizer = torch.optim.SGD([x], lr=0.1, momentum=0.9)
        >>> for _ in range(2):
        ...     optimizer.zero_grad()
        ...     x.square().sum().backward()
        ...     optimizer.step()
        >>> x
        tensor([ 0.4600, -0.9200], requires_grad=True)
    """

    _rule = _sgd
    _counts_steps = False
    _takes_sparse = True

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        if nesterov and (momentum <= 0 or dampening != 0):
            raise ValueError("Nesterov momentum requires a momentum and zero dampening")
        super().__init__(
            params,
            lr=lr,
            momentum=momentum,
            dampening=dampening,
            weight_decay=weight_decay,
            nesterov=nesterov,
            maximize=maximize,
            foreach=foreach,
            differentiable=differentiable,
            fused=fused,
        )

    def _slots(self, group: Group) -> Names:
        return ("momentum_buffer",) if group["momentum"] else ()

    def _arguments(self, group: Group, step: float) -> Arguments:
        if not group["momentum"]:
            return (group["lr"], decay_of(group), None, None), (False,)
        share = 1.0 if step == 1 else 1.0 - group["dampening"]  # The first gradient counts whole.
        return (group["lr"], decay_of(group), group["momentum"], share), (group["nesterov"],)

    def _advance_sparse(self, group: Group, param: Tensor, grad: Tensor, names: Names) -> None:
        if not is_dense(param) and not (names or group["weight_decay"]):
            param.add_(grad, alpha=group["lr"] if group["maximize"] else -group["lr"])
            return
        if not names:
            return super()._advance_sparse(group, param, grad, names)
        # Momentum moves rows that the gradient does not name.
        state = self.state[param]
        if state.get("momentum_buffer") is not None:
            state["momentum_buffer"] = state["momentum_buffer"].to_dense()
        try:
            param._grad = grad.to_dense()
            self._advance(group, [param], names)
        finally:
            param._grad = grad

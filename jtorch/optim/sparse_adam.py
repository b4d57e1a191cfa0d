"""Adam for sparse gradients."""

from jtorch._tensor import Tensor
from jtorch.optim._update_rules import (
    Arguments,
    RuleOptimizer,
)
from jtorch.optim.adam import MOMENTS, adam_rule
from jtorch.optim.optimizer import Group, ParamsT


class SparseAdam(RuleOptimizer):
    """Adam for sparse gradients. Only the rows that a gradient names move, with their means."""

    _rule = adam_rule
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
        self._advance(group, group["params"], MOMENTS)

    def _arguments(self, group: Group, step: float) -> Arguments:
        beta1, beta2 = group["betas"]
        size = group["lr"] * (1 - beta2**step) ** 0.5 / (1 - beta1**step)
        return (size, group["eps"], 1 - beta1, 1 - beta2, None), (False,)

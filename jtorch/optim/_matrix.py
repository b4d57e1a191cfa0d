"""Optimizers that use a parameter's structure as a matrix."""

import math
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from jtorch._tensor import Tensor
from jtorch.optim._update_rules import Arguments, RuleOptimizer, State, blend, decay_of, decayed
from jtorch.optim.optimizer import Group, ParamsT


def _rms(array: Array) -> Array:
    return jnp.sqrt(jnp.mean(array * array))


def _adafactor(
    param: Array,
    grad: Array,
    state: State,
    size: Any,
    weight: Any,
    tiny: Any,
    least: Any,
    limit: Any,
    decay: Any,
) -> tuple[Array, State]:
    tiny = jnp.finfo(param.dtype).eps if tiny is None else tiny
    square = grad * grad
    if "variance" in state:
        variance = blend(state["variance"], square, weight)
        new = {"variance": variance}
    else:
        rows = blend(state["row_var"], square.mean(-1, keepdims=True), weight)
        columns = blend(state["col_var"], square.mean(-2, keepdims=True), weight)
        variance = rows * columns / jnp.maximum(rows.mean(-2, keepdims=True), tiny)
        new = {"row_var": rows, "col_var": columns}
    direction = grad * lax.rsqrt(jnp.maximum(variance, tiny * tiny))
    size = size * jnp.maximum(_rms(param), least) / jnp.maximum(_rms(direction) / limit, 1)
    return decayed(param, grad, decay, decoupled=True)[0] - size * direction, new


class Adafactor(RuleOptimizer):
    """Adapts like Adam, but keeps only the row and column means of a matrix's `grad**2`."""

    _rule = _adafactor
    _is_elementwise = False

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        beta2_decay: float = -0.8,
        eps: tuple[float | None, float] = (None, 1e-3),
        d: float = 1.0,
        weight_decay: float = 0.0,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
    ) -> None:
        if beta2_decay > 0 or d < 1:
            raise ValueError(f"Adafactor needs beta2_decay <= 0 and d >= 1, not {beta2_decay}, {d}")
        super().__init__(
            params,
            lr=lr,
            beta2_decay=beta2_decay,
            eps=eps,
            d=d,
            weight_decay=weight_decay,
            foreach=foreach,
            maximize=maximize,
        )

    def _step_group(self, group: Group) -> None:
        params = _real(self, group["params"])
        self._advance(group, [p for p in params if p.ndim > 1], ("row_var", "col_var"))
        self._advance(group, [p for p in params if p.ndim <= 1], ("variance",))

    def _initial(self, name: str, param: Tensor, group: Group) -> Tensor:
        shape = list(param.shape)
        if name != "variance":
            shape[-1 if name == "row_var" else -2] = 1
        return param.new_zeros(shape)

    def _arguments(self, group: Group, step: float) -> Arguments:
        size, weight = min(group["lr"], step**-0.5), step ** group["beta2_decay"]
        return (size, weight, *group["eps"], group["d"], decay_of(group, decoupled=True)), ()


def _real(optimizer: RuleOptimizer, params: list[Tensor]) -> list[Tensor]:
    if any(param._spec.dtype.is_complex for param in params):
        raise RuntimeError(f"{type(optimizer).__name__} does not support complex parameters")
    return params


def _bfloat16(array: Array) -> Array:
    """Round to bfloat16, which XLA may skip if a plain conversion is soon undone."""
    rounded = lax.reduce_precision(array.astype("float32"), exponent_bits=8, mantissa_bits=7)
    return rounded.astype("bfloat16")


def _orthogonalized(matrix: Array, coefficients: Any, steps: int, eps: float) -> Array:
    """Push a matrix's singular values towards one, by a Newton-Schulz iteration in bfloat16."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalized(matrix.T, coefficients, steps, eps).T

    def product(left: Array, right: Array) -> Array:
        return jnp.matmul(left, right, preferred_element_type=jnp.float32)

    linear, cubic, quintic = coefficients
    wide = _bfloat16(matrix).astype("float32")
    norm = _bfloat16(jnp.maximum(jnp.linalg.norm(wide), eps))
    matrix = _bfloat16(wide / norm.astype("float32"))
    for _ in range(steps):
        gram = _bfloat16(product(matrix, matrix.T))
        factor = _bfloat16(cubic * gram.astype("float32") + quintic * product(gram, gram))
        matrix = _bfloat16(linear * matrix.astype("float32") + product(factor, matrix))
    return matrix


def _muon(
    param: Array,
    grad: Array,
    state: State,
    lr: Any,
    momentum: Any,
    decay: Any,
    nesterov: bool,
    scaling: str | None,
    *iteration: Any,
) -> tuple[Array, State]:
    velocity = blend(state["momentum_buffer"], grad, 1 - momentum)
    direction = _orthogonalized(
        blend(grad, velocity, momentum) if nesterov else velocity, *iteration
    )
    rows, columns = param.shape
    if scaling == "match_rms_adamw":
        scale = 0.2 * math.sqrt(max(rows, columns))
    else:
        scale = math.sqrt(max(1, rows / columns))
    param, _ = decayed(param, grad, decay, decoupled=True)
    return param - lr * scale * direction.astype(param.dtype), {"momentum_buffer": velocity}


class Muon(RuleOptimizer):
    """Momentum for matrices, in which each step is first made nearly orthogonal."""

    _rule = _muon
    _counts_steps = _is_elementwise = False

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        weight_decay: float = 0.1,
        momentum: float = 0.95,
        nesterov: bool = True,
        ns_coefficients: tuple[float, float, float] = (3.4445, -4.775, 2.0315),
        eps: float = 1e-7,
        ns_steps: int = 5,
        adjust_lr_fn: str | None = None,
    ) -> None:
        if adjust_lr_fn not in (None, "original", "match_rms_adamw"):
            raise ValueError(f"Adjust learning rate function {adjust_lr_fn} is not supported")
        if len(ns_coefficients) != 3 or not 0 <= ns_steps < 100:
            raise ValueError("Muon needs three ns_coefficients, and ns_steps below 100")
        super().__init__(
            params,
            lr=lr,
            weight_decay=weight_decay,
            momentum=momentum,
            nesterov=nesterov,
            ns_coefficients=ns_coefficients,
            eps=eps,
            ns_steps=ns_steps,
            adjust_lr_fn=adjust_lr_fn,
        )

    def add_param_group(self, param_group: Group) -> None:
        """Add a group of matrices."""
        super().add_param_group(param_group)
        for param in param_group["params"]:
            if param.ndim != 2:
                self.param_groups.pop()
                raise ValueError(f"Muon only supports 2D parameters, not one of {param.shape}")

    def _step_group(self, group: Group) -> None:
        self._advance(group, _real(self, group["params"]), ("momentum_buffer",))

    def _arguments(self, group: Group, step: float) -> Arguments:
        iteration = tuple(group["ns_coefficients"]), group["ns_steps"], group["eps"]
        numbers = group["lr"], group["momentum"], decay_of(group, decoupled=True)
        return numbers, (group["nesterov"], group["adjust_lr_fn"], *iteration)

"""Losses on real-valued predictions."""

import math
import warnings

import jax.numpy as jnp
from jax import Array

from jtorch._ops.nn.classification import have_one_shape
from jtorch._ops.nn.layer_helpers import FLOATS, INEXACT, clipped, with_floor, with_slope
from jtorch._ops.nn.loss_reduction import choose, reduced
from jtorch._ops.numerics import magnitude
from jtorch._tensor import ELEMENTWISE, REAL_FLOATING, Operand, Tensor, op, require
from jtorch._tensor.dispatch.layout_rules import following

__all__ = [
    "gaussian_nll_loss", "huber_loss", "l1_loss", "mse_loss", "poisson_nll_loss", "smooth_l1_loss",
]  # fmt: skip


def _warn_of_broadcast(input: Tensor, target: Tensor) -> None:
    if not have_one_shape(input, target):
        warnings.warn(
            f"Using a target size ({target.shape}) that is different to the input size "
            f"({input.shape}). They are broadcast, which is seldom what is meant. "
            "Please ensure they have the same size.",
            stacklevel=3,
        )


def _weighted(losses: Array, weight: Array | None, reduction: str) -> Array:
    if weight is None:
        return reduced(losses, reduction)
    if weight.shape != losses.shape:
        raise ValueError(
            f"Weights and input must have the same size, but got {list(weight.shape)} and "
            f"{list(losses.shape)}"
        )
    return reduced(losses * weight, reduction, weight.sum())


@op(dtypes=FLOATS, autocast="float32", layout=ELEMENTWISE)
def _mse_loss(input: Array, target: Array, weight: Array | None, reduction: str) -> Array:
    return _weighted(jnp.square(input - target), weight, reduction)


def mse_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    """Return the squared error."""
    _warn_of_broadcast(input, target)
    return _mse_loss(input, target, weight, choose(size_average, reduce, reduction))


@op(dtypes=INEXACT, autocast="float32", layout=ELEMENTWISE)
def _l1_loss(input: Array, target: Array, weight: Array | None, reduction: str) -> Array:
    return _weighted(magnitude(input - target), weight, reduction)


def l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    """Return the absolute error."""
    _warn_of_broadcast(input, target)
    return _l1_loss(input, target, weight, choose(size_average, reduce, reduction))


def _huber(error: Array, delta: float) -> Array:
    def value(x: Array) -> Array:
        inner = clipped(x, -delta, delta)
        return inner * (x - 0.5 * inner)

    return with_slope(value, lambda x, _: jnp.clip(x, -delta, delta))(error)


@op(dtypes=FLOATS, autocast="float32", layout=ELEMENTWISE)
def _huber_loss(
    input: Array, target: Array, weight: Array | None, reduction: str, delta: float
) -> Array:
    if delta <= 0:
        raise RuntimeError(f"huber_loss does not support non-positive values for delta: {delta}")
    return reduced(_weighted(_huber(input - target, delta), weight, "none"), reduction)


def huber_loss(
    input: Tensor,
    target: Tensor,
    reduction: str = "mean",
    delta: float = 1.0,
    weight: Tensor | None = None,
) -> Tensor:
    """Return half the squared error up to `delta`, and a line of slope `delta` beyond."""
    _warn_of_broadcast(input, target)
    return _huber_loss(input, target, weight, reduction, delta)


@op(dtypes=FLOATS, autocast="float32", layout=ELEMENTWISE)
def _smooth_l1_loss(input: Array, target: Array, reduction: str, beta: float) -> Array:
    if beta < 0:
        raise RuntimeError(f"smooth_l1_loss does not support negative values for beta: {beta}")
    error = input - target
    return reduced(_huber(error, beta) / beta if beta else magnitude(error), reduction)


def smooth_l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    beta: float = 1.0,
) -> Tensor:
    """Return the absolute error, rounded into a parabola within `beta` of zero."""
    _warn_of_broadcast(input, target)
    return _smooth_l1_loss(input, target, choose(size_average, reduce, reduction), beta)


@op(dtypes=REAL_FLOATING, autocast="float32", layout=ELEMENTWISE)
def _poisson_nll_loss(
    input: Array, target: Array, log_input: bool, full: bool, eps: float, reduction: str
) -> Array:
    rate, log_rate = (jnp.exp(input), input) if log_input else (input, jnp.log(input + eps))
    losses = rate - target * log_rate
    if full:
        count = jnp.where(target > 1, target, 1)
        stirling = count * jnp.log(count) - count + 0.5 * jnp.log(2 * math.pi * count)
        losses = losses + jnp.where(target > 1, stirling, 0)
    return reduced(losses, reduction)


def poisson_nll_loss(
    input: Tensor,
    target: Tensor,
    log_input: bool = True,
    full: bool = False,
    size_average: bool | None = None,
    eps: float = 1e-8,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return minus the Poisson log-likelihood of counts. `full` adds Stirling's `log(target!)`."""
    reduction = choose(size_average, reduce, reduction)
    return _poisson_nll_loss(input, target, log_input, full, eps, reduction)


@op(dtypes=FLOATS, layout=following(2, 0, 1))
def _gaussian_nll_loss(
    input: Array, target: Array, var: Operand, full: bool, eps: float, reduction: str
) -> tuple[Array, Array]:
    if var.ndim and var.shape == input.shape[:-1]:
        var = var[..., None]
    mismatched = [size for size, wanted in zip(var.shape, input.shape) if size != wanted]
    if var.ndim and (var.ndim != input.ndim or mismatched not in ([], [1])):
        raise ValueError(
            f"var is of incorrect size: {list(var.shape)}, for an input of {list(input.shape)}"
        )
    floored = with_floor(var, eps)
    losses = 0.5 * (jnp.log(floored) + jnp.square(input - target) / floored)
    return reduced(losses + full * 0.5 * math.log(2 * math.pi), reduction), ~(var < 0).any()


def gaussian_nll_loss(
    input: Tensor,
    target: Tensor,
    var: Tensor | float,
    full: bool = False,
    eps: float = 1e-6,
    reduction: str = "mean",
) -> Tensor:
    """Return minus the log-likelihood of `target` under a normal of mean `input`."""
    loss, valid = _gaussian_nll_loss(input, target, var, full, eps, reduction)
    require(valid, lambda: ValueError("var has negative entry/entries"))
    return loss

"""Softmax and its relatives."""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtorch._core.dtypes import DTypeLike
from jtorch._core.size import wrap_dim
from jtorch._ops.nn.layer_helpers import FLOATS
from jtorch._tensor import Tensor, op

__all__ = ["log_softmax", "softmax", "softmin"]


def below_peak(x: Array, axis: int) -> Array:
    """Return an array less its maximum along an axis, so that `exp` cannot overflow."""
    return x - lax.stop_gradient(x).max(axis, keepdims=True, initial=-jnp.inf)


@functools.partial(jax.custom_jvp, nondiff_argnums=(1, 2))
def probabilities(x: Array, axis: int, may_be_masked: bool = False) -> Array:
    """Return the softmax of an array. With `may_be_masked`, a row of `-inf` gives zeros."""
    if not may_be_masked:
        weights = jnp.exp(below_peak(x, axis))
        return weights * (1 / weights.sum(axis, keepdims=True))
    weights = jnp.exp(x - x.max(axis, keepdims=True, initial=jnp.finfo(x.dtype).min))
    return weights * (1 / jnp.maximum(weights.sum(axis, keepdims=True), 1))


@probabilities.defjvp
def _probabilities_jvp(axis: int, may_be_masked: bool, primals: Any, tangents: Any) -> Any:
    result = probabilities(primals[0], axis, may_be_masked)
    weighted = result * tangents[0]
    return result, weighted + result * -weighted.sum(axis, keepdims=True)


@functools.partial(jax.custom_jvp, nondiff_argnums=(1,))
def log_probabilities(x: Array, axis: int) -> Array:
    """Return the log-softmax of an array."""
    shifted = below_peak(x, axis)
    return shifted - jnp.log(jnp.exp(shifted).sum(axis, keepdims=True))


@log_probabilities.defjvp
def _log_probabilities_jvp(axis: int, primals: Any, tangents: Any) -> Any:
    result, (tangent,) = log_probabilities(primals[0], axis), tangents
    return result, tangent + -(jnp.exp(result) * tangent).sum(axis, keepdims=True)


def _over(function: Callable[..., Array], x: Array, dim: int) -> Array:
    return function(jnp.atleast_1d(x), wrap_dim(dim, x.ndim)).reshape(x.shape)


@op(dtypes=FLOATS, method=True, autocast="cuda_float32")
def _softmax(input: Array, dim: int, dtype: Any = None) -> Array:
    """Return `exp(input)`, scaled to sum to 1 along `dim`.

    Each element is `exp(x) / sum(exp(x))`. The maximum is subtracted first, so nothing overflows.

    Args:
        dim: The dimension along which the result adds up to 1.
        dtype: The dtype to convert to first.

    Example:
        >>> torch.softmax(torch.tensor([[0.0, 0.0], [1.0, 3.0]]), dim=1)
        tensor([[0.5000, 0.5000],
                [0.1192, 0.8808]])
    """
    return _over(probabilities, input, dim)


@op(dtypes=FLOATS, method=True, autocast="cuda_float32")
def _log_softmax(input: Array, dim: int, dtype: Any = None) -> Array:
    """Return the logarithm of the softmax along `dim`, without overflow."""
    return _over(log_probabilities, input, dim)


@op(dtypes=FLOATS, autocast="cuda_float32")
def _softmin(input: Array, dim: int, dtype: Any = None) -> Array:
    return _over(probabilities, -input, dim)


def _implicit_dim(name: str, input: Tensor, stacklevel: int) -> int:
    warnings.warn(
        f"Implicit dimension choice for {name} has been deprecated. Pass dim.",
        stacklevel=stacklevel,
    )
    return 0 if input.ndim in (0, 1, 3) else 1


def softmax(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: DTypeLike | None = None
) -> Tensor:
    """Return `exp(input)`, scaled to sum to 1 along `dim`.

    Each element is `exp(x) / sum(exp(x))`, and `-inf` gives 0. For a loss, pass the logits
    themselves to `cross_entropy`.

    Args:
        dim: The dimension along which the result adds up to 1. Leaving it out is deprecated.
        dtype: The dtype to convert to first.

    Example:
        >>> F.softmax(torch.tensor([1.0, 1.0, -torch.inf]), dim=-1)
        tensor([0.5000, 0.5000, 0.0000])
    """
    dim = _implicit_dim("softmax", input, _stacklevel) if dim is None else dim
    return _softmax(input, dim, dtype)


def log_softmax(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: DTypeLike | None = None
) -> Tensor:
    """Return the logarithm of the softmax along `dim`, without overflow.

    Each element is `x - log(sum(exp(x)))`, which stays finite where the softmax rounds to 0.

    Args:
        dim: The dimension of the classes. Leaving it out is deprecated.
        dtype: The dtype to convert to first.

    Example:
        >>> F.log_softmax(torch.tensor([0.0, -200.0]), dim=0)
        tensor([   0., -200.])
    """
    dim = _implicit_dim("log_softmax", input, _stacklevel) if dim is None else dim
    return _log_softmax(input, dim, dtype)


def softmin(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: DTypeLike | None = None
) -> Tensor:
    """Return the softmax of `-input` along `dim`."""
    dim = _implicit_dim("softmin", input, _stacklevel) if dim is None else dim
    return _softmin(input, dim, dtype)

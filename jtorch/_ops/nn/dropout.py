"""Dropout, and the other layers that add noise."""

import warnings
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtorch._core.size import wrap_dim
from jtorch._ops.nn.activation import SELU_ALPHA, SELU_SCALE, leaky_relu
from jtorch._ops.nn.layer_helpers import FLOATS, maybe_in_place, positions
from jtorch._ops.nn.softmax import probabilities
from jtorch._ops.random import keys
from jtorch._tensor import ELEMENTWISE, Operand, Scalar, Tensor, in_place, op

__all__ = [
    "alpha_dropout", "dropout", "dropout1d", "dropout2d", "dropout3d", "feature_alpha_dropout",
    "gumbel_softmax", "rrelu", "rrelu_",
]  # fmt: skip


def _survivors(bits: Array, p: float) -> Array:
    return bits > np.uint32(min(p * 2**32, 2**32 - 1))


def _thinned(x: Array, bits: Array, p: float) -> Array:
    return x * (_survivors(bits, p).astype(x.dtype) * (1 / (1 - p) if p < 1 else 0))


def drop(x: Array, key: Array, p: float, shape: Sequence[Any] | None = None) -> Array:
    """Zero a share `p` of an array and scale up the rest. A smaller `shape` is broadcast."""
    return _thinned(x, keys.random_bits(key, x.shape if shape is None else shape), p)


def drop_at(x: Array, key: Array, p: float, positions: Array) -> Array:
    """Do to the elements at some flat positions of an array what `drop` would."""
    return _thinned(x, keys.bits_at(key, positions), p)


@op(dtypes=FLOATS, layout=ELEMENTWISE)
def _dropout(
    input: Array, key: Scalar, p: float, leading: int | None, keeps_moments: bool
) -> Array:
    """Drop elements, or whole slices of the `leading` dimensions."""
    if leading is not None and input.ndim < leading:
        raise RuntimeError("Feature dropout requires at least 2 dimensions in the input")
    shape = input.shape[:leading]
    shape += (1,) * (input.ndim - len(shape))
    if not keeps_moments or p == 1:
        return drop(input, key, p, shape)
    floor = SELU_ALPHA * SELU_SCALE
    gain = ((1 - p) * (1 + p * floor**2)) ** -0.5
    return (
        jnp.where(_survivors(keys.random_bits(key, shape), p), input, -floor) + p * floor
    ) * gain


def _apply(
    input: Tensor,
    p: float,
    training: bool,
    inplace: bool,
    leading: int | None = None,
    keeps_moments: bool = False,
) -> Tensor:
    if not 0 <= p <= 1:
        raise ValueError(f"dropout probability has to be between 0 and 1, but got {p}")
    if not training or p == 0:
        return input
    key = keys.next_key(input.device)
    return maybe_in_place(inplace, _dropout, input, key, p, leading, keeps_moments)


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """Zero each element with probability `p`, and divide the rest by `1 - p`."""
    return _apply(input, p, training, inplace)


def dropout1d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """Apply dropout to whole channels of `([batch,] channels, length)`."""
    if input.ndim not in (2, 3):
        raise RuntimeError(f"dropout1d: Expected 2D or 3D input, but received {input.ndim}D")
    return _apply(input, p, training, inplace, input.ndim - 1)


def dropout2d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """Apply dropout to whole channels of `(batch, channels, height, width)`."""
    if input.ndim != 4:
        warnings.warn(
            f"dropout2d: Received a {input.ndim}D input, and took its first two dimensions for "
            "the batch and the channels. Use dropout or dropout1d.",
            stacklevel=2,
        )
    return _apply(input, p, training, inplace, 2)


def dropout3d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """Apply dropout to whole channels of `([batch,] channels, depth, height, width)`."""
    if input.ndim not in (4, 5):
        warnings.warn(f"dropout3d: Received a {input.ndim}D input, not 4D or 5D.", stacklevel=2)
    return _apply(input, p, training, inplace, 2 if input.ndim == 5 else 1)


def feature_dropout(input: Tensor, p: float, train: bool) -> Tensor:
    """Apply dropout to whole channels of `(batch, channels, ...)`."""
    return _apply(input, p, train, False, 2)


def alpha_dropout(
    input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Tensor:
    """Saturate each element with probability `p`, keeping the mean and variance that SELU gives."""
    return _apply(input, p, training, inplace, None, True)


def feature_alpha_dropout(
    input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Tensor:
    """Apply `alpha_dropout` to whole channels of `(batch, channels, ...)`."""
    return _apply(input, p, training, inplace, 2, True)


@op(dtypes=FLOATS)
def _rrelu(input: Array, key: Scalar, lower: float, upper: float) -> Array:
    slopes = lower + (upper - lower) * keys.uniform(key, input.shape, input.dtype)
    return jnp.where(input > 0, input, input * slopes)


def rrelu(
    input: Tensor,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: bool = False,
    inplace: bool = False,
) -> Tensor:
    """Give negative elements random slopes between two bounds, or their mean outside training."""
    if not -np.inf < lower <= upper < np.inf:
        raise RuntimeError(
            "rrelu: Lower bound should be less than or equal to the upper bound, and both finite, "
            f"but got {lower} and {upper}"
        )
    if not training:
        return leaky_relu(input, (lower + upper) / 2, inplace)
    return maybe_in_place(inplace, _rrelu, input, keys.next_key(input.device), lower, upper)


rrelu_ = in_place(rrelu)


@op(dtypes=FLOATS, autocast="cuda_float32")
def _gumbel_softmax(logits: Array, key: Scalar, tau: Operand, hard: bool, dim: int) -> Array:
    x, axis = jnp.atleast_1d(logits), wrap_dim(dim, logits.ndim)
    uniform = jnp.maximum(keys.uniform(key, x.shape, x.dtype), jnp.finfo(x.dtype).tiny)
    soft = probabilities((x - jnp.log(-jnp.log(uniform))) / tau, axis)
    if hard:
        chosen = positions(soft, axis) == soft.argmax(axis, keepdims=True)
        soft = chosen + (soft - lax.stop_gradient(soft))
    return soft.reshape(logits.shape)


def gumbel_softmax(
    logits: Tensor, tau: Any = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1
) -> Tensor:
    """Draw relaxed one-hot samples. With `hard` they are one-hot, with the relaxed gradient."""
    if eps != 1e-10:
        warnings.warn("`eps` parameter is deprecated and has no effect.", stacklevel=2)
    return _gumbel_softmax(logits, keys.next_key(logits.device), tau, hard, dim)

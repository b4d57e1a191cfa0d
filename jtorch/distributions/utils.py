"""Helpers for writing distributions."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

import jtorch
from jtorch._tensor import Tensor, op, overridable

euler_constant = np.euler_gamma


def broadcast_all(*values: Any) -> tuple[Tensor, ...]:
    """Broadcast tensors and numbers together. Numbers take the first tensor's dtype and device."""
    like = next((value for value in values if isinstance(value, Tensor)), None)
    dtype = jtorch.get_default_dtype() if like is None else like.dtype
    device = None if like is None else like.device
    tensors = []
    for value in values:
        if isinstance(value, numbers.Number):
            value = jtorch.tensor(value, dtype=dtype, device=device)
        elif not isinstance(value, Tensor):
            raise ValueError(
                "Input arguments must all be instances of Number or Tensor, "
                f"not {type(value).__name__}."
            )
        tensors.append(value)
    if all(tensor.shape == tensors[0].shape for tensor in tensors):
        return tuple(tensors)
    return tuple(jtorch.broadcast_tensors(*tensors))


def _standard_normal(shape: Any, dtype: jtorch.dtype, device: jtorch.device) -> Tensor:
    return jtorch.randn(shape, dtype=dtype, device=device)


def _sum_rightmost(value: Tensor, dim: int) -> Tensor:
    """Sum over the last `dim` dimensions."""
    return value.sum(tuple(range(-dim, 0))) if dim else value


def _diagonal(matrix: Tensor) -> Tensor:
    return matrix.diagonal(dim1=-2, dim2=-1)


def _identity(matrix: Tensor) -> Tensor:
    """Return the identity that multiplies `matrix` on the right."""
    return jtorch.eye(matrix.shape[-1], dtype=matrix.dtype, device=matrix.device)


def _log_beta(first: Tensor, second: Tensor) -> Tensor:
    return first.lgamma() + second.lgamma() - (first + second).lgamma()


def _defined_where(condition: Tensor, value: Tensor, otherwise: float) -> Tensor:
    """Return `value`, with `otherwise` (infinity or NaN) for a moment that does not exist."""
    return value.masked_fill(~condition, otherwise)


def clamp_probs(probs: Tensor) -> Tensor:
    """Keep probabilities away from 0 and 1, so that their logarithms are finite."""
    eps = jtorch.finfo(probs.dtype).eps
    return probs.clamp(eps, 1 - eps)


def logits_to_probs(logits: Tensor, is_binary: bool = False) -> Tensor:
    """Return the probabilities for log-odds if `is_binary`, or else for log-weights."""
    return logits.sigmoid() if is_binary else logits.softmax(-1)


def probs_to_logits(probs: Tensor, is_binary: bool = False) -> Tensor:
    """Return log-odds if `is_binary`, or else log-probabilities."""
    return _clamped_logits(probs, jtorch.finfo(probs.dtype).eps, is_binary)


@overridable
@op()
def _clamped_logits(probs: Array, eps: float, is_binary: bool) -> Array:
    probs = jnp.where(probs < eps, eps, jnp.where(probs > 1 - eps, 1 - eps, probs))
    return jnp.log(probs) - jnp.log1p(-probs) if is_binary else jnp.log(probs)


class lazy_property:
    """An attribute computed on first use and then kept."""

    def __init__(self, wrapped: Callable[[Any], Any]) -> None:
        self.wrapped = wrapped
        self.__doc__ = wrapped.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        # The first use may be under no_grad, and a later one may need the gradient.
        with jtorch.enable_grad():
            value = self.wrapped(instance)
        setattr(instance, self.wrapped.__name__, value)
        return value


def _tril_positions(size: int, diag: int, device: jtorch.device) -> Tensor:
    rows, columns = np.tril_indices(size, diag)
    return jtorch.tensor(rows * size + columns, device=device)


def tril_matrix_to_vec(mat: Tensor, diag: int = 0) -> Tensor:
    """Return the entries on and below diagonal `diag`, row by row."""
    size = mat.shape[-1]
    if not -size <= diag < size:
        raise ValueError(f"diag ({diag}) provided is outside [{-size}, {size - 1}].")
    return mat.flatten(-2).index_select(-1, _tril_positions(size, diag, mat.device))


def _tril_size(count: int, diag: int) -> int:
    """Return the size of the matrix that has `count` entries on and below diagonal `diag`."""
    # With its two missing corners put back, the filled part is a triangle of this side.
    corner = diag * (diag + 1) // 2 if diag > 0 else 0
    size = (math.isqrt(8 * (count + 2 * corner) + 1) - 1) // 2 - diag
    if len(np.tril_indices(size, diag)[0]) != count:
        raise ValueError(f"{count} entries do not fill the lower triangle of a square matrix.")
    return size


def vec_to_tril_matrix(vec: Tensor, diag: int = 0) -> Tensor:
    """Undo `tril_matrix_to_vec`, with zeros elsewhere."""
    size = _tril_size(vec.shape[-1], diag)
    flat = vec.new_zeros((*vec.shape[:-1], size * size))
    flat[..., _tril_positions(size, diag, vec.device)] = vec
    return flat.unflatten(-1, (size, size))

"""An output layer and its cross entropy together, for very many classes."""

import math
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtorch._ops.nn.classification import _bad_target, _class_loss, cross_entropy
from jtorch._ops.nn.linear import linear
from jtorch._ops.nn.loss_reduction import choose, reduced
from jtorch._tensor import SAME_REAL_FLOATING, Exact, Tensor, check_indices, op

__all__ = ["linear_cross_entropy"]


def linear_cross_entropy(
    input: Tensor,
    linear_weight: Tensor,
    target: Tensor,
    *,
    linear_bias: Tensor | None = None,
    weight: Tensor | None = None,
    reduction: str = "mean",
    ignore_index: int | None = None,
    label_smoothing: float = 0.0,
    options: Any = None,
) -> Tensor:
    """Return the cross entropy of the logits that a linear layer makes of `input`.

    With a `LinearCrossEntropyOptions`, only the logits of one chunk of rows exist at a time.
    """
    if input.ndim not in (1, 2) or linear_weight.ndim < 2:
        raise RuntimeError(
            "linear_cross_entropy: expected a 1D or 2D input and a weight of at least 2 "
            f"dimensions, but got {list(input.shape)} and {list(linear_weight.shape)}"
        )
    ignored = -100 if ignore_index is None else ignore_index
    # Target probabilities are as large as the logits, which leaves little to save.
    if options is not None and input.ndim == 2 and len(input) and not target.is_floating_point():
        if options.acc_dtype is not None and options.acc_dtype.itemsize > max(4, input.itemsize):
            raise NotImplementedError(f"linear_cross_entropy: acc_dtype={options.acc_dtype}")
        rows = _chunk_rows(options, len(input), input.shape[1], len(linear_weight))
        settings = ignored, choose(None, None, reduction), label_smoothing, rows
        return _chunked_cross_entropy(input, linear_weight, linear_bias, target, weight, *settings)
    bias = None if linear_bias is None else linear_bias.flatten()
    logits = linear(input, linear_weight.flatten(0, -2), bias)
    if input.ndim == 1 and linear_weight.ndim > 2:
        raise RuntimeError(
            f"linear_cross_entropy: a weight of size {list(linear_weight.shape)} requires batched "
            f"input, but got size {list(input.shape)}"
        )
    logits = logits.reshape(*input.shape[:-1], *linear_weight.shape[:-1])
    return cross_entropy(logits, target, weight, None, ignored, None, reduction, label_smoothing)


def _chunk_rows(options: Any, rows: int, features: int, classes: int) -> int:
    if options.batch_chunk_size or options.chunking_method is None:
        return min(options.batch_chunk_size or rows, rows)
    method = "aspect_ratio:2" if options.chunking_method == "auto" else options.chunking_method
    # This many rows of logits take as much memory as the input.
    alike = math.ceil(rows * features / max(classes, features, 1))
    return max(1, alike // int(method.partition(":")[2] or 1))


def _check_classes(matrix: Tensor, target: Tensor, ignore_index: int) -> None:
    check_indices(target, 0, len(matrix), _bad_target, ignore_index)


@op(dtypes=SAME_REAL_FLOATING, autocast="float32", check=_check_classes, symbolic=False)
def _chunked_cross_entropy(
    input: Array,
    matrix: Array,
    bias: Array | None,
    target: Exact,
    weight: Array | None,
    ignore_index: int,
    reduction: str,
    smoothing: float,
    rows: int,
) -> Array:
    @jax.checkpoint
    def loss_of(sample: tuple[Array, Array]) -> Array:
        features, classes = (part[None] for part in sample)
        logits = jnp.inner(features, matrix) + (0 if bias is None else bias)
        settings = weight, ignore_index, "none", smoothing
        return _class_loss("linear_cross_entropy", logits, classes, *settings)[0]

    shares = 1 if weight is None else jnp.take(weight, target, mode="clip")
    total = jnp.where(target != ignore_index, shares, 0).sum(dtype=input.dtype)
    return reduced(lax.map(loss_of, (input, target), batch_size=rows), reduction, total)

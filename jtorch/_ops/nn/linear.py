"""Affine layers."""

import math

import jax.numpy as jnp
from jax import Array, lax

from jtorch._ops.blocks import block_size, in_blocks
from jtorch._ops.nn.layer_helpers import SAME_NUMBERS, accumulator
from jtorch._tensor import Tensor, op

__all__ = ["bilinear", "linear"]


def affine(input: Array, weight: Array, bias: Array | None) -> Array:
    """Return `input @ weight.T + bias` for arrays."""
    if not input.ndim or weight.ndim not in (1, 2):
        raise RuntimeError(
            "linear: the input needs to be at least 1D and the weight 1D or 2D, but they are "
            f"{input.ndim}D and {weight.ndim}D"
        )
    rows = input.reshape(math.prod(input.shape[:-1]), input.shape[-1])
    if input.shape[-1] != weight.shape[-1]:
        shapes = ["x".join(map(str, shape)) for shape in (rows.shape, weight.shape[::-1])]
        raise RuntimeError(
            f"linear: mat1 and mat2 shapes cannot be multiplied ({shapes[0]} and {shapes[1]}). "
            "The input's last size must be the layer's in_features."
        )
    # Contracting the weight where it lies gives its gradient in the same layout, with no transpose.
    result = lax.dot_general(rows, weight, (((1,), (weight.ndim - 1,)), ((), ())))
    shape = (*input.shape[:-1], *weight.shape[:-1])
    if bias is None:
        return result.reshape(shape)
    if bias.shape == weight.shape[:-1]:
        return (result + bias).reshape(shape)
    return result.reshape(shape) + jnp.broadcast_to(bias, shape)


@op(dtypes=SAME_NUMBERS, widen=False, autocast="lower")
def linear(input: Array, weight: Array, bias: Array | None = None) -> Array:
    """Return `input @ weight.T + bias`."""
    return affine(input, weight, bias)


@op(dtypes=SAME_NUMBERS, widen=False, autocast="cuda_lower")
def _bilinear(
    input1: Array, input2: Array, weight: Array, bias: Array | None, block: int | None
) -> Array:
    features = (*input1.shape[-1:], *input2.shape[-1:])
    if input1.shape[:-1] != input2.shape[:-1] or weight.ndim != 3 or weight.shape[1:] != features:
        raise RuntimeError(
            f"bilinear(): inputs of size {list(input1.shape)} and {list(input2.shape)} do not "
            f"match each other or the weight of size {list(weight.shape)}"
        )
    if bias is not None and bias.shape != weight.shape[:1]:
        raise RuntimeError(
            f"bilinear(): bias size does not match weight size: got {list(bias.shape)} but "
            f"expected {weight.shape[0]}"
        )

    def by_features(part: Array) -> Array:
        half = jnp.tensordot(input1, part, ((-1,), (1,)), preferred_element_type=accumulator(part))
        return jnp.moveaxis((half * input2[..., None, :]).sum(-1, dtype=half.dtype), -1, 0)

    result = jnp.moveaxis(
        in_blocks(by_features, weight, 1, block and block // int(input2.size)), 0, -1
    )
    return (result if bias is None else result + bias).astype(weight.dtype)


def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return `input1 @ weight[k] @ input2 + bias[k]` for each output feature `k`."""
    block = block_size(input2.numel() * math.prod(weight.shape[:1]), weight.device)
    return _bilinear(input1, input2, weight, bias, block)

"""Multi-head attention, with its projections, as one op."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from jtorch._ops.nn.attention import Plan, attend, dropout_key, plan_for
from jtorch._ops.nn.attention_tiles import masked, mix, scaled_scores
from jtorch._ops.nn.dropout import drop
from jtorch._ops.nn.linear import affine
from jtorch._ops.nn.softmax import probabilities
from jtorch._tensor import SAME_REAL_FLOATING, Exact, Scalar, Tensor, op, real_shapes

__all__ = ["multi_head_attention_forward"]


class _Options(NamedTuple):
    heads: int
    adds_zero: bool
    p: float
    is_causal: bool
    needs_weights: bool
    averages_weights: bool
    plan: tuple[Any, ...]


def _project(inputs: Sequence[Array], weights: Sequence[Array], bias: Array | None) -> list[Array]:
    """Return the queries, keys and values. One input or one weight stands for all three."""
    if len(inputs) == len(weights) == 1:
        return jnp.split(affine(inputs[0], weights[0], bias), 3, -1)
    weights = jnp.split(weights[0], 3) if len(weights) == 1 else weights
    biases = [None] * 3 if bias is None else jnp.split(bias, 3)
    return [*map(affine, [*inputs] * (3 // len(inputs)), weights, biases)]


def _allowing(name: str, mask: Array) -> Array:
    if mask.dtype != bool and not jnp.issubdtype(mask.dtype, jnp.floating):
        raise AssertionError(f"only bool and floating types of {name} are supported")
    return ~mask if mask.dtype == bool else mask


def _masks(pairs: Any, padding: Any, shape: tuple[int, ...]) -> list[Array]:
    """Return the masks as `attend` takes them, for scores `(batch, heads, queries, keys)`."""
    batch, heads, queries, length = shape
    masks = []
    if pairs is not None:
        if pairs.shape not in (shape[2:], (batch * heads, queries, length)):
            raise RuntimeError(
                f"The shape of the {pairs.ndim}D attn_mask is {pairs.shape}, but should be "
                f"{shape[2:]} or {(batch * heads, queries, length)}."
            )
        masks.append(_allowing("attn_mask", pairs.reshape(shape) if pairs.ndim == 3 else pairs))
    if padding is not None:
        if jnp.atleast_2d(padding).shape != (batch, length):
            raise AssertionError(
                f"Expected key_padding_mask of shape {(batch, length)}, but got {padding.shape}"
            )
        masks.append(_allowing("key_padding_mask", padding).reshape(batch, 1, 1, length))
    return masks


def _append(x: Array, row: Array) -> Array:
    return jnp.concatenate([x, jnp.broadcast_to(row, (*x.shape[:2], 1, x.shape[3]))], 2)


def _only_batch_or_lengths(query: list[bool], *_: list[bool]) -> bool:
    return not query[-1]


@op(dtypes=SAME_REAL_FLOATING, widen=False, autocast="lower", takes_padding=_only_batch_or_lengths)
def _multi_head_attention(
    inputs: Sequence[Array],
    in_weights: Sequence[Array],
    in_bias: Array | None,
    out_weight: Array,
    out_bias: Array | None,
    extra_rows: Sequence[Array],
    static_k: Array | None,
    static_v: Array | None,
    attn_mask: Exact | None,
    padding_mask: Exact | None,
    seed: Scalar | None,
    packed_options: tuple[Any, ...],
) -> tuple[Array, Array | None]:
    options = _Options(*packed_options)
    real = real_shapes()
    adds_keys = extra_rows or options.adds_zero or static_k is not None or static_v is not None
    if real and (adds_keys or options.needs_weights):
        raise NotImplementedError("The padding must be masked primitive by primitive.")
    lengths = (real[0][0], real[len(inputs) - 1][0]) if real else None
    is_batched = inputs[0].ndim == 3
    # Batch first: a caller who transposed to put the sequence first costs no copy.
    inputs = [x.swapaxes(0, 1) if is_batched else x[None] for x in inputs]
    batch, length, width = inputs[0].shape
    heads, size = options.heads, width // options.heads
    query, key, value = (
        x.reshape(*x.shape[:2], heads, size).swapaxes(1, 2)
        for x in _project(inputs, in_weights, in_bias)
    )
    key, value = (
        made if given is None else given.reshape(batch, heads, given.shape[1], size)
        for made, given in ((key, static_k), (value, static_v))
    )
    shape = (batch, heads, length, key.shape[2])
    masks = _masks(attn_mask, padding_mask, shape)
    if extra_rows:
        rows = [row.reshape(heads, 1, size) for row in extra_rows]
        key, value = map(_append, (key, value), rows)
    if options.adds_zero:
        key, value = (_append(x, jnp.zeros((), x.dtype)) for x in (key, value))
    if added := bool(extra_rows) + options.adds_zero:
        masks = [
            jnp.pad(
                mask, [(0, 0)] * (mask.ndim - 1) + [(0, added)], constant_values=mask.dtype == bool
            )
            for mask in masks
        ]
    weights = None
    if options.needs_weights:
        weights = probabilities(masked(scaled_scores(query, key, None), masks), 3)
        weights = weights if seed is None else drop(weights, seed, options.p)
        mixed = mix(weights, value)
        weights = (weights.mean(1) if options.averages_weights else weights).astype(query.dtype)
        weights = weights if is_batched else weights[0]
    else:
        settings = options.p, options.is_causal, None, Plan(*options.plan), lengths
        mixed = attend(query, key, value, masks, seed, *settings)
    result = affine(mixed.swapaxes(1, 2).reshape(batch, length, width), out_weight, out_bias)
    return result.swapaxes(0, 1) if is_batched else result[0], weights


def _check_inputs(query: Tensor, key: Tensor, value: Tensor, width: int, heads: int) -> None:
    shapes = query._spec.shape, key._spec.shape, value._spec.shape
    if len(shapes[0]) not in (2, 3) or not len(shapes[0]) == len(shapes[1]) == len(shapes[2]):
        raise AssertionError(
            f"query, key and value should all be unbatched 2D or batched 3D, but got {shapes}"
        )
    if shapes[0][-1] != width:
        raise AssertionError(
            f"was expecting embedding dimension of {width}, but got {shapes[0][-1]}"
        )
    if width % heads:
        raise AssertionError(f"embed_dim {width} not divisible by num_heads {heads}")
    if shapes[1][:-1] != shapes[2][:-1]:
        raise AssertionError(f"key shape {shapes[1]} does not match value shape {shapes[2]}")
    if shapes[0][1:-1] != shapes[1][1:-1]:
        raise RuntimeError(f"query {shapes[0]} and key {shapes[1]} differ in their batch size")


def multi_head_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: Tensor | None,
    in_proj_bias: Tensor | None,
    bias_k: Tensor | None,
    bias_v: Tensor | None,
    add_zero_attn: bool,
    dropout_p: float,
    out_proj_weight: Tensor,
    out_proj_bias: Tensor | None,
    training: bool = True,
    key_padding_mask: Tensor | None = None,
    need_weights: bool = True,
    attn_mask: Tensor | None = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None,
    v_proj_weight: Tensor | None = None,
    static_k: Tensor | None = None,
    static_v: Tensor | None = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
) -> tuple[Tensor, Tensor | None]:
    """Project `(length, [batch,] features)` inputs, attend with each head, and project back.

    Returns the result and, if `need_weights`, the attention weights. A boolean mask is True where
    attention is forbidden. `is_causal` promises that `attn_mask` is the causal mask.
    """
    _check_inputs(query, key, value, embed_dim_to_check, num_heads)
    if is_causal and attn_mask is None:
        raise RuntimeError("Need attn_mask if specifying the is_causal hint.")
    extra_rows = [row for row in (bias_k, bias_v) if row is not None]
    if len(extra_rows) == 1 or (extra_rows and not (static_k is static_v is None)):
        raise AssertionError("bias_k and bias_v go together, and not with static_k or static_v")
    is_causal = bool(is_causal) and key_padding_mask is None and not need_weights
    separate = q_proj_weight, k_proj_weight, v_proj_weight
    p, where = dropout_p if training else 0.0, query.device
    length = key._spec.shape[0] if static_k is None else static_k.size(1)
    scores = math.prod(query._spec.shape[:-1]) * num_heads * length
    result, weights = _multi_head_attention(
        (query,) if query is key is value else (query, key, value),
        separate if use_separate_proj_weight else (in_proj_weight,),
        in_proj_bias,
        out_proj_weight,
        out_proj_bias,
        extra_rows,
        static_k,
        static_v,
        None if is_causal else attn_mask,
        key_padding_mask,
        dropout_key(p, where),
        (
            num_heads,
            add_zero_attn,
            p,
            is_causal,
            need_weights,
            average_attn_weights,
            () if need_weights else plan_for(scores, where),
        ),
    )
    return result, weights

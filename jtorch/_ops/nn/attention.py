"""Scaled dot-product attention."""

import enum
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtorch._core.devices import device
from jtorch._ops.blocks import block_size
from jtorch._ops.nn import attention_cudnn
from jtorch._ops.nn.attention_tiles import Tile, in_tiles, masked, mix, scaled_scores
from jtorch._ops.nn.dropout import drop_at
from jtorch._ops.nn.softmax import probabilities
from jtorch._ops.random import keys
from jtorch._ops.repeats import compacted
from jtorch._tensor import ELEMENTWISE, SAME_REAL_FLOATING, Exact, Scalar, Tensor, op, real_shapes
from jtorch._tensor.dispatch.layout_rules import Layout

__all__ = ["scaled_dot_product_attention"]


class SDPBackend(enum.Enum):
    """The ways to compute attention. Every fused one stands for cuDNN's kernel."""

    ERROR = -1
    MATH = 0
    FLASH_ATTENTION = 1
    EFFICIENT_ATTENTION = 2
    CUDNN_ATTENTION = 3
    OVERRIDEABLE = 4


enabled_backends = set(SDPBackend) - {SDPBackend.ERROR}


class Plan(NamedTuple):
    """How attention is computed. An op takes it as a static argument."""

    block: int | None  # How many scores to make at once, or None for all.
    recomputes: bool = False  # Whether the gradient makes them again, even if they are one block.
    implementation: str = ""  # As `attention_cudnn.support` gives these two.
    largest_head: int = 0


def plan_for(scores: int, where: device) -> Plan:
    """Return the plan for some number of scores on a device."""
    block = block_size(scores, where)
    if where.type != "cuda":
        return Plan(block)
    may_fuse = enabled_backends - {SDPBackend.MATH}
    return Plan(block, True, *(attention_cudnn.support(where) if may_fuse else ()))


def dropout_key(p: float, where: device) -> int | None:
    """Return the key for dropping attention weights, or None if none are dropped."""
    if not 0 <= p <= 1:
        raise RuntimeError(f"dropout probability has to be between 0 and 1, but got {p}")
    return keys.next_key(where) if p else None


def attend(
    query: Array,
    key: Array,
    value: Array,
    masks: Sequence[Array],
    seed: Array | None,
    p: float,
    is_causal: bool,
    scale: float | None,
    plan: Plan,
    lengths: tuple[Any, Any] | None = None,
) -> Array:
    """Return attention over arrays of shape `(..., length, features)`.

    If they are padded, `lengths` has the real numbers of queries and keys.
    """
    key_count = None if lengths is None or isinstance(lengths[1], int) else lengths[1]
    may_fuse = plan.largest_head and seed is None
    if may_fuse and attention_cudnn.fits(query, key, value, plan.largest_head):
        factor = int(query.shape[-1]) ** -0.5 if scale is None else scale

        def formula(q: Array, k: Array, v: Array, masks: Sequence[Array], is_causal: bool) -> Array:
            return attend(q, k, v, masks, None, 0, is_causal, factor, Plan(plan.block, True))

        options = key_count, is_causal, factor, plan.implementation, formula
        return attention_cudnn.attend(query, key, value, masks, *options)
    if key_count is not None:
        masks = [*masks, lax.iota("int32", key.shape[-2]) < key_count]
    queries, keys = lengths or (query.shape[-2], key.shape[-2])

    def attend_tile(tile: Tile) -> Array:
        scores = masked(scaled_scores(tile.query, tile.key, scale), tile.masks)
        if is_causal:
            scores = masked(scores, [tile.query_positions >= tile.key_positions()])
        weights = probabilities(scores, scores.ndim - 1, bool(masks))
        if seed is not None:
            weights = drop_at(weights, seed, p, tile.score_serials(queries, keys))
        return mix(weights, tile.value)

    is_one_tile = plan.recomputes and plan.block is None
    function = jax.checkpoint(attend_tile) if is_one_tile else attend_tile
    return in_tiles(function, query, key, value, masks, is_causal, plan.block, queries)


def _in_groups(x: Array, heads: int, groups: int) -> Array:
    """Split the axis of heads into groups, and the heads of each: one, if they share it."""
    if x.ndim < 3 or x.shape[-3] == 1:
        return x if x.ndim < 3 else x[..., None, :, :]
    lead, own, rest = x.shape[:-3], x.shape[-3], x.shape[-2:]
    if own not in (groups, heads):
        x, own = jnp.repeat(x, heads // own, -3), heads
    return x.reshape(*lead, groups, own // groups, *rest)


def _like_query(shapes: Any, operands: Any, statics: dict[str, Any]) -> Any:
    """Heads that were split by a view and a transpose can then be joined by the same."""
    strides = operands[0][1]
    follows = strides is not None and strides[-1] == 1 and len(strides) == 4 and not statics["p"]
    follows = follows and shapes[0] == operands[0][0]
    return ELEMENTWISE.orders(shapes, operands[:1], statics) if follows else [None]


def _only_batch_or_lengths(*varies: list[bool]) -> bool:
    return not any(any(flags[1:-2]) for flags in varies) and not (varies[0][-1] or varies[2][-1])


@op(
    dtypes=SAME_REAL_FLOATING,
    widen=False,
    autocast="lower",
    layout=Layout(_like_query),
    takes_padding=_only_batch_or_lengths,
)
def _scaled_dot_product_attention(
    query: Array,
    key: Array,
    value: Array,
    mask: Exact | None,
    seed: Scalar | None,
    p: float,
    is_causal: bool,
    scale: float | None,
    shares_heads: bool,
    plan: tuple[Any, ...],
) -> Array:
    if (
        min(query.ndim, key.ndim, value.ndim) < 2 + shares_heads
        or query.shape[-1] != key.shape[-1]
        or key.shape[-2] != value.shape[-2]
    ):
        raise RuntimeError(
            "scaled_dot_product_attention: expected a query (..., L, E), a key (..., S, E) and a "
            f"value (..., S, V), but got {list(query.shape)}, {list(key.shape)} and "
            f"{list(value.shape)}"
        )
    if mask is not None and mask.dtype != bool and not jnp.issubdtype(mask.dtype, jnp.floating):
        raise RuntimeError(f"Expected attn_mask dtype to be bool or float, but got {mask.dtype}")
    masks = [] if mask is None else [mask]
    real = real_shapes()
    lengths = (real[0][-2], real[1][-2]) if real else None
    options = seed, p, is_causal, scale, Plan(*plan), lengths
    if not shares_heads or query.shape[-3] == key.shape[-3] == value.shape[-3]:
        return attend(query, key, value, masks, *options)
    heads, groups = int((real[0] if real else query.shape)[-3]), int(key.shape[-3])
    if heads % groups or heads % value.shape[-3]:
        raise RuntimeError(
            f"Number of heads in key ({groups}) and value ({value.shape[-3]}) must divide the "
            f"number of heads in the query ({heads})"
        )
    if mask is not None and mask.shape[-3:-2] not in ((), (1,), (heads,)):
        raise RuntimeError(f"attn_mask of shape {list(mask.shape)} does not fit {heads} heads")
    query, key, value, *masks = (_in_groups(x, heads, groups) for x in (query, key, value, *masks))
    result = attend(query, key, value, masks, *options)
    return result.reshape(*result.shape[:-4], heads, *result.shape[-2:])


def _count_scores(query: Tensor, key: Tensor) -> int:
    queries, keys = query._spec.shape, key._spec.shape
    if len(queries) < 2 or len(keys) < 2:
        return 0
    return max(math.prod(queries[:-2]), math.prod(keys[:-2])) * queries[-2] * keys[-2]


def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """Return `softmax(query @ key.mT * scale + attn_mask) @ value`.

    A boolean mask is True where attention is allowed. A query that may attend to nothing gives
    zeros. With `enable_gqa`, each head of the keys and values serves several of the query's. Large
    scores are made in blocks, so memory grows with the length and not with its square.
    """
    where = query.device
    seed = dropout_key(dropout_p, where)
    plan = plan_for(_count_scores(query, key), where)
    attn_mask = compacted(attn_mask) if plan.block and attn_mask is not None else attn_mask
    options = dropout_p, is_causal, scale, enable_gqa, plan
    return _scaled_dot_product_attention(query, key, value, attn_mask, seed, *options)

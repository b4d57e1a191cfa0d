"""Scaled dot-product attention."""

import enum
import functools
import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jtorch._core.devices import device
from jtorch._engine.platform import jax_devices
from jtorch._ops.blocks import block_size
from jtorch._ops.nn.attention_tiles import Tile, in_tiles, masked, mix, scaled_scores
from jtorch._ops.nn.dropout import drop_at
from jtorch._ops.nn.softmax import probabilities
from jtorch._ops.random import keys
from jtorch._ops.repeats import compacted
from jtorch._tensor import ELEMENTWISE, SAME_REAL_FLOATING, Exact, Scalar, Tensor, op
from jtorch._tensor.dispatch.layout_rules import Layout

__all__ = ["scaled_dot_product_attention"]

_CUDNN_HEAD_SIZES = range(8, 129, 8)
_CUDNN_LEAST_CAPABILITY = 8.0


class SDPBackend(enum.Enum):
    """The ways to compute attention. Every fused one stands for cuDNN's kernel."""

    ERROR = -1
    MATH = 0
    FLASH_ATTENTION = 1
    EFFICIENT_ATTENTION = 2
    CUDNN_ATTENTION = 3
    OVERRIDEABLE = 4


enabled_backends = set(SDPBackend) - {SDPBackend.ERROR}


@functools.cache
def _has_cudnn(where: device) -> bool:
    found = jax_devices.jax_device(where)
    is_nvidia = found.platform == "gpu" and "cuda" in found.client.platform_version.lower()
    return is_nvidia and float(found.compute_capability) >= _CUDNN_LEAST_CAPABILITY


def may_fuse(where: device) -> bool:
    """Return whether attention on a device may use cuDNN's kernel."""
    return where.type == "cuda" and bool(enabled_backends - {SDPBackend.MATH}) and _has_cudnn(where)


def dropout_key(p: float, where: device) -> int | None:
    """Return the key for dropping attention weights, or None if none are dropped."""
    if not 0 <= p <= 1:
        raise RuntimeError(f"dropout probability has to be between 0 and 1, but got {p}")
    return keys.next_key(where) if p else None


def _fits_cudnn(query: Array, key: Array, value: Array, is_causal: bool) -> bool:
    return (
        query.dtype.itemsize == 2
        and query.ndim == 4
        and key.shape == value.shape
        and (query.shape[:2], query.shape[3:]) == (key.shape[:2], key.shape[3:])
        and int(query.shape[3]) in _CUDNN_HEAD_SIZES
        and all(int(x.size) and int(x.shape[2]) % 2 == 0 for x in (query, key))
        and (not is_causal or query.shape == key.shape)
    )


def attend(
    query: Array,
    key: Array,
    value: Array,
    masks: Sequence[Array],
    seed: Array | None,
    p: float,
    is_causal: bool,
    scale: float | None,
    fuses: bool,
    block: int | None,
) -> Array:
    """Return attention over arrays of shape `(..., length, features)`, by `block` scores."""
    if fuses and not masks and seed is None and _fits_cudnn(query, key, value, is_causal):
        query, key, value = (x.swapaxes(1, 2) for x in (query, key, value))
        return jax.nn.dot_product_attention(
            query, key, value, scale=scale, is_causal=is_causal, implementation="cudnn"
        ).swapaxes(1, 2)

    def attend_tile(tile: Tile) -> Array:
        scores = masked(scaled_scores(tile.query, tile.key, scale), tile.masks)
        if is_causal:
            scores = masked(scores, [tile.query_positions >= tile.key_positions()])
        weights = probabilities(scores, scores.ndim - 1, bool(masks))
        if seed is not None:
            weights = drop_at(weights, seed, p, tile.score_serials(query.shape[-2], key.shape[-2]))
        return mix(weights, tile.value)

    return in_tiles(attend_tile, query, key, value, masks, is_causal, block)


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


@op(dtypes=SAME_REAL_FLOATING, widen=False, autocast="lower", layout=Layout(_like_query))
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
    fuses: bool,
    block: int | None,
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
    options = seed, p, is_causal, scale, fuses, block
    if not shares_heads or query.shape[-3] == key.shape[-3] == value.shape[-3]:
        return attend(query, key, value, masks, *options)
    heads, groups = int(query.shape[-3]), int(key.shape[-3])
    if heads % groups or heads % value.shape[-3]:
        raise RuntimeError(
            f"Number of heads in key ({groups}) and value ({value.shape[-3]}) must divide the "
            f"number of heads in the query ({heads})"
        )
    if fuses and not masks and seed is None:
        repeated = [jnp.repeat(x, heads // x.shape[-3], -3) for x in (key, value)]
        if _fits_cudnn(query, repeated[0], repeated[1], is_causal):
            return attend(query, repeated[0], repeated[1], masks, *options)
    if mask is not None and mask.shape[-3:-2] not in ((), (1,), (heads,)):
        raise RuntimeError(f"attn_mask of shape {list(mask.shape)} does not fit {heads} heads")
    query, key, value, *masks = (_in_groups(x, heads, groups) for x in (query, key, value, *masks))
    result = attend(query, key, value, masks, seed, p, is_causal, scale, False, block)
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
    block = block_size(_count_scores(query, key), where)
    attn_mask = compacted(attn_mask) if block and attn_mask is not None else attn_mask
    options = dropout_p, is_causal, scale, enable_gqa, may_fuse(where), block
    return _scaled_dot_product_attention(query, key, value, attn_mask, seed, *options)

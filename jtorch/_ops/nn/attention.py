"""Scaled dot-product attention."""

import enum
import functools
import itertools
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtorch._core.devices import device
from jtorch._engine.platform import jax_devices
from jtorch._ops.nn.dropout import drop
from jtorch._ops.nn.layer_helpers import accumulator
from jtorch._ops.nn.softmax import probabilities
from jtorch._ops.random import keys
from jtorch._tensor import ELEMENTWISE, SAME_REAL_FLOATING, Exact, Scalar, Tensor, op
from jtorch._tensor.dispatch.layout_rules import Layout

__all__ = ["scaled_dot_product_attention"]

_BANDS = 4
_LEAST_BANDED_LENGTH = 256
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


def _product(left: Array, right: Array, right_axis: int, dtype: Any) -> Array:
    batch = jnp.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    left, right = (jnp.broadcast_to(x, batch + x.shape[-2:]) for x in (left, right))
    axes = tuple(range(len(batch)))
    inner = (left.ndim - 1,), (right.ndim + right_axis,)
    return lax.dot_general(left, right, (inner, (axes, axes)), preferred_element_type=dtype)


def attention_weights(
    query: Array,
    key: Array,
    mask: Array | None,
    diagonal: int | None = None,
    scale: float | None = None,
    zeroes_masked_rows: bool = True,
) -> Array:
    """Return how much each query attends to each key.

    A mask is added, or is True to allow. Keys above the `diagonal`, if one is given, are hidden.
    """
    wide = accumulator(query)
    scores = _product(query, key, -1, wide)
    scores *= lax.rsqrt(jnp.asarray(query.shape[-1] or 1, wide)) if scale is None else scale
    if diagonal is not None:
        rows, columns = (lax.broadcasted_iota("int32", scores.shape[-2:], axis) for axis in (0, 1))
        scores += jnp.where(rows + diagonal >= columns, jnp.zeros((), wide), -jnp.inf)
    if mask is not None:
        if mask.dtype == bool:
            mask = jnp.where(mask, jnp.zeros((), wide), -jnp.inf)
        scores += jnp.broadcast_to(mask.astype(wide), scores.shape)
    return probabilities(scores, scores.ndim - 1, zeroes_masked_rows and mask is not None)


def mix(weights: Array, value: Array) -> Array:
    """Return the weighted sums of the values."""
    return _product(weights.astype(value.dtype), value, -2, value.dtype)


def _causal_in_bands(query: Array, key: Array, value: Array, scale: float | None) -> Array:
    """Take the queries a band at a time, which skips most of the scores that are hidden."""
    edges = [query.shape[-2] * band // _BANDS for band in range(_BANDS + 1)]
    bands = []
    for start, end in itertools.pairwise(edges):
        weights = attention_weights(query[..., start:end, :], key[..., :end, :], None, start, scale)
        bands.append(mix(weights, value[..., :end, :]))
    return jnp.concatenate(bands, -2)


def attend(
    query: Array,
    key: Array,
    value: Array,
    mask: Array | None,
    seed: Array | None,
    p: float,
    is_causal: bool,
    scale: float | None,
    fuses: bool,
) -> Array:
    """Return attention over arrays of shape `(..., length, features)`."""
    if fuses and mask is None and seed is None and _fits_cudnn(query, key, value, is_causal):
        query, key, value = (x.swapaxes(1, 2) for x in (query, key, value))
        return jax.nn.dot_product_attention(
            query, key, value, scale=scale, is_causal=is_causal, implementation="cudnn"
        ).swapaxes(1, 2)
    length = query.shape[-2]
    is_long = isinstance(length, int) and length >= _LEAST_BANDED_LENGTH
    if is_causal and mask is None and seed is None and is_long and key.shape[-2] == length:
        return _causal_in_bands(query, key, value, scale)
    weights = attention_weights(query, key, mask, 0 if is_causal else None, scale)
    return mix(weights if seed is None else drop(weights, seed, p), value)


def _share_heads(x: Array, heads: int) -> Array:
    if heads % x.shape[-3] != 0:
        raise RuntimeError(
            f"Number of heads in key and value ({x.shape[-3]}) must divide the number of heads "
            f"in the query ({heads})"
        )
    lead, rest = x.shape[:-2], x.shape[-2:]
    shared = jnp.broadcast_to(x[..., None, :, :], (*lead, heads // lead[-1], *rest))
    return shared.reshape(*lead[:-1], heads, *rest)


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
    if shares_heads:
        key, value = (_share_heads(x, query.shape[-3]) for x in (key, value))
    return attend(query, key, value, mask, seed, p, is_causal, scale, fuses)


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
    zeros. With `enable_gqa`, each head of the keys and values serves several of the query's.
    """
    where = query.device
    seed = dropout_key(dropout_p, where)
    options = dropout_p, is_causal, scale, enable_gqa, may_fuse(where)
    return _scaled_dot_product_attention(query, key, value, attn_mask, seed, *options)

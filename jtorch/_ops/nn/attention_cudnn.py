"""Attention by cuDNN's fused kernel: which calls it takes, and their conversion to its terms."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtorch._core.devices import device
from jtorch._engine.platform import jax_devices
from jtorch._ops.nn.vendor_kernels import call_kernel

# Takes the query, key and value, the masks, and whether it is causal.
Formula = Callable[[Array, Array, Array, Sequence[Array], bool], Array]

# cuDNN needs a finite bias, and miscomputes the difference of two that are lower than these.
_LEAST_BIAS = {"bfloat16": -(2.0**41), "float16": -(2.0**15)}


@functools.cache
def support(where: device) -> tuple[str, int]:
    """Return JAX's name for a GPU's kernel, and its largest head, which is 0 if it has none."""
    if jax_devices.VIRTUAL_GPUS:
        return "xla", 256  # The same interface, so that the conversion can be tested.
    found = jax_devices.jax_device(where)
    is_nvidia = "cuda" in found.client.platform_version.lower()
    capability = float(found.compute_capability) if is_nvidia else 0
    return "cudnn", 256 if capability >= 9 else 128 if capability >= 8 else 0


def fits(query: Array, key: Array, value: Array, largest_head: int) -> bool:
    """Return whether the kernel takes these arrays. One query or key is faster without it."""
    return (
        query.dtype.name in _LEAST_BIAS
        and 0 not in (*query.shape, *key.shape, *value.shape)
        and 1 not in (query.shape[-2], key.shape[-2])
        and max(int(query.shape[-1]), int(value.shape[-1])) <= largest_head
        and key.shape[:-2] == value.shape[:-2]
        and query.ndim == key.ndim
        and query.shape[:-2] == jnp.broadcast_shapes(query.shape[:-2], key.shape[:-2])
    )


def attend(
    query: Array,
    key: Array,
    value: Array,
    masks: Sequence[Array],
    key_count: Array | None,
    is_causal: bool,
    scale: float,
    implementation: str,
    formula: Formula,
) -> Array:
    """Return attention over arrays that `fits` has passed. Keys past `key_count` are padding."""
    *lead, queries, width = (*query.shape[:-1], value.shape[-1])
    keys, head = key.shape[-2], -(-max(int(query.shape[-1]), int(width)) // 8) * 8
    if is_causal and (masks or queries != keys):
        masks, is_causal = [*masks, lax.iota("int32", queries)[:, None] >= _positions(keys)], False
    if masks and key_count is not None:
        masks, key_count = [*masks, _positions(keys) < key_count], None
    # With a bias, the gradient needs even lengths.
    rows, columns = (-(-length // 2) * 2 if masks else length for length in (queries, keys))
    operands = [_padded(_by_heads(query, lead), rows, head)]
    operands += [_padded(_by_heads(x, lead, True), columns, head) for x in (key, value)]
    if masks:
        bias = _total_bias(masks, (*lead, queries, keys))
        least = _LEAST_BIAS[query.dtype.name]
        finite = _by_heads(jnp.maximum(bias, least).astype(query.dtype), lead, True, True)
        operands.append(_padded(finite, rows, columns, least))
    elif key_count is not None:
        is_real = _positions(keys)[:, None] < key_count
        operands[1:] = [jnp.where(is_real, x, 0) for x in operands[1:]]  # For their gradients.
        operands.append(key_count.astype("float32"))
    kernel = functools.partial(_kernel, is_causal, scale, implementation)
    result = call_kernel(functools.partial(_plain, is_causal, formula), kernel, *operands)
    result = result[:, :, :queries, :width].reshape(*lead, queries, width)
    if not masks:
        return result
    # A finite bias cannot say that a query sees nothing.
    return jnp.where((bias != -jnp.inf).any(-1, keepdims=True), result, 0)


def _positions(length: int) -> Array:
    return lax.iota("int32", length)


def _total_bias(masks: Sequence[Array], scores: tuple[int, ...]) -> Array:
    """Return the sum of masks, with the rank and both lengths of the scores."""
    total = jnp.zeros((1,) * (len(scores) - 2) + scores[-2:], "float32")
    for mask in masks:
        jnp.broadcast_to(mask, scores)  # Raises for a wrong shape.
        total += (jnp.where(mask, 0.0, -jnp.inf) if mask.dtype == bool else mask).astype("float32")
    return total


def _by_heads(
    x: Array, lead: Sequence[int], may_share: bool = False, is_bias: bool = False
) -> Array:
    """Return an array with the leading axes `lead` as one of batches and one of heads.

    Keys may serve several consecutive heads. A bias may serve all heads, and all batches.
    """
    own, split = [*x.shape[:-2]], min(len(lead), 1)
    full = [*lead]
    while may_share and len(full) > split and own[len(full) - 1] == 1:
        full.pop()
    if is_bias:
        full = own[:split] + ([*lead[split:]] if len(full) > split else [])
    full += [1] * (len(lead) - len(full))
    x = jnp.broadcast_to(x, (*full, *x.shape[-2:]))
    return x.reshape(math.prod(full[:split]), math.prod(full[split:]), *x.shape[-2:])


def _padded(x: Array, rows: int, columns: int, fill: float = 0) -> Array:
    if (rows, columns) == x.shape[-2:]:
        return x
    edges = [(0, 0, 0)] * 2 + [(0, rows - x.shape[-2], 0), (0, columns - x.shape[-1], 0)]
    return lax.pad(x, jnp.asarray(fill, x.dtype), edges)


# The last operand of these two, if there are four, is a bias or the number of real keys.


def _kernel(is_causal: bool, scale: float, implementation: Any, *operands: Array) -> Array:
    query, key, value = (x.swapaxes(1, 2) for x in operands[:3])
    bias = counts = None
    for extra in operands[3:]:
        if extra.ndim:
            bias = extra
        else:
            counts = jnp.full(query.shape[0], extra, "int32")
    return jax.nn.dot_product_attention(
        query, key, value, bias, scale=scale, is_causal=is_causal, key_value_seq_lengths=counts,
        implementation=implementation,
    ).swapaxes(1, 2)  # fmt: skip


def _plain(is_causal: bool, formula: Formula, *operands: Array) -> Array:
    query, key, value = operands[:3]
    key, value = (jnp.repeat(x, query.shape[1] // x.shape[1], 1) for x in (key, value))
    masks = [x if x.ndim else _positions(key.shape[2]) < x for x in operands[3:]]
    return formula(query, key, value, masks, is_causal)

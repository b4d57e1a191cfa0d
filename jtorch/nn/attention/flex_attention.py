"""Attention whose scores and mask are given by functions of the positions."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
from jax import Array

import jtorch
from jtorch._core.naming import publish as _publish
from jtorch._ops.blocks import block_size
from jtorch._ops.nn.attention_tiles import Tile, in_tiles, mix, scaled_scores
from jtorch._ops.nn.softmax import probabilities
from jtorch._tensor import SAME_REAL_FLOATING, Exact, Scalar, Tensor, op
from jtorch.nn.attention._block_mask import (
    DEFAULT_BLOCK_SIZE,
    Band,
    BlockMask,
    MaskMod,
    and_masks,
    create_block_mask,
    create_mask,
    noop_mask,
    or_masks,
)
from jtorch.nn.attention._mods import Closure, Mod, captured

__all__ = [
    "AuxOutput", "AuxRequest", "BlockMask", "and_masks", "create_block_mask", "create_mask",
    "flex_attention", "noop_mask", "or_masks",
]  # fmt: skip

_DEFAULT_SPARSE_BLOCK_SIZE = DEFAULT_BLOCK_SIZE
_mask_mod_signature: TypeAlias = MaskMod
_score_mod_signature: TypeAlias = Callable[[Tensor, Tensor, Tensor, Tensor, Tensor], Tensor]


class AuxRequest(NamedTuple):
    """Which statistics of each query's scores `flex_attention` also returns."""

    lse: bool = False
    max_scores: bool = False


class AuxOutput(NamedTuple):
    """The log-sum-exp and the maximum of each query's scores, where they were asked for."""

    lse: Tensor | None = None
    max_scores: Tensor | None = None


def _statistics(scores: Array) -> list[Array]:
    peak = jax.lax.stop_gradient(scores).max(-1, keepdims=True, initial=-jnp.inf)
    is_blind = peak == -jnp.inf  # The gradient of such a row would be NaN.
    lse = jax.nn.logsumexp(jnp.where(is_blind, 0, scores), -1, keepdims=True)
    return [jnp.where(is_blind, -jnp.inf, lse), peak]


@op(dtypes=SAME_REAL_FLOATING, widen=False, autocast="lower", symbolic=False)
def _flex_attention(
    query: Array,
    key: Array,
    value: Array,
    score_tensors: Sequence[Exact],
    score_numbers: Sequence[Scalar],
    mask_tensors: Sequence[Exact],
    mask_numbers: Sequence[Scalar],
    score_mod: Mod | None,
    mask_mod: Mod | None,
    scale: float | None,
    bands: tuple[Band, ...],
    has_statistics: bool,
    is_checked: bool,
    block: int | None,
) -> list[Array]:
    """Return the attention, then any statistics, then whether the functions' checks passed."""
    (batch, heads, length, _), groups, width = query.shape, key.shape[1], value.shape[-1]
    query = query.reshape(batch, groups, heads // groups, *query.shape[2:])
    # As masks, these are cut up with the queries.
    batches = jnp.arange(batch, dtype="int32").reshape(batch, 1, 1, 1, 1)
    head_indices = jnp.arange(heads, dtype="int32").reshape(1, *query.shape[1:3], 1, 1)

    def attend_band(start: int, stop: int, first: int, last: int) -> Array:
        def attend(tile: Tile) -> Array:
            indices = [*tile.masks, tile.query_positions + start, tile.key_positions() + first]
            scores, passed = scaled_scores(tile.query, tile.key, scale), jnp.ones((), bool)
            if score_mod is not None:
                scores, passed = score_mod([*indices, scores], score_tensors, score_numbers)
            if mask_mod is not None:
                is_seen, mask_passed = mask_mod(indices, mask_tensors, mask_numbers)
                scores, passed = jnp.where(is_seen, scores, -jnp.inf), passed & mask_passed
            columns = [mix(probabilities(scores, scores.ndim - 1, True), tile.value)]
            columns += _statistics(scores) if has_statistics else []
            if is_checked:
                columns.append(jnp.broadcast_to(passed, scores.shape).all(-1, keepdims=True))
            return jnp.concatenate(columns, -1)

        seen = (each[:, :, None, first:last] for each in (key, value))
        rows = query[..., start:stop, :]
        return in_tiles(attend, rows, next(seen), next(seen), [batches, head_indices], False, block)

    joined = jnp.concatenate([attend_band(*band) for band in bands], -2)
    joined = joined.reshape(batch, heads, length, joined.shape[-1])
    extras = [joined[..., at] for at in range(width, joined.shape[-1])]
    passed = [(extras.pop() != 0).all()] if is_checked else []
    return [joined[..., :width].astype(value.dtype), *extras, *passed]


def _check_shapes(query: Tensor, key: Tensor, value: Tensor, enable_gqa: bool) -> None:
    shapes = f"got {list(query.shape)}, {list(key.shape)} and {list(value.shape)}"
    if {query.ndim, key.ndim, value.ndim} != {4}:
        raise NotImplementedError(f"flex_attention: query, key, and value must be 4D, but {shapes}")
    if query.shape[3] != key.shape[3] or key.shape[:3] != value.shape[:3]:
        raise ValueError(
            "flex_attention: expected a query (B, H, L, E), a key (B, G, S, E) and a value "
            f"(B, G, S, V), but {shapes}"
        )
    if len(key) not in (1, len(query)):
        raise ValueError(f"flex_attention: the keys' batch size must be the query's or 1: {shapes}")
    if query.shape[1] % key.shape[1] if enable_gqa else query.shape[1] != key.shape[1]:
        raise ValueError(
            "flex_attention: Expect query and key/value to have the same number of heads, or with "
            f"enable_gqa=True a multiple, but {shapes}"
        )


def flex_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    score_mod: _score_mod_signature | None = None,
    block_mask: BlockMask | None = None,
    scale: float | None = None,
    enable_gqa: bool = False,
    return_lse: bool = False,
    kernel_options: dict[str, Any] | None = None,
    *,
    return_aux: AuxRequest | None = None,
) -> Any:
    """Return attention in which each score is first passed through a function.

    Scores are made in blocks, so memory grows with the length and not with its square. A query
    that sees no key gives zeros.

    Args:
        query, key, value: of sizes `(B, H, L, E)`, `(B, G, S, E)` and `(B, G, S, V)`.
        score_mod: maps `(score, batch, head, q, kv)`, each a tensor with no dimensions, to a new
            score. Tensors that it closes over get gradients.
        block_mask: which keys each query sees.
        scale: the factor of the scores, by default `1 / sqrt(E)`.
        enable_gqa: let `G` be a divisor of `H`.
        return_lse: also return the log-sum-exp of each query's scores.
        kernel_options: hints for tuning a kernel, which change no result.
        return_aux: also return an `AuxOutput` of these statistics.

    Example:
        >>> from jtorch.nn.attention.flex_attention import create_block_mask, flex_attention
        >>> causal = create_block_mask(lambda b, h, q, kv: q >= kv, None, None, 2, 2, "cpu")
        >>> x = torch.tensor([[[[0.0], [2.0]]]])
        >>> flex_attention(x, x, x, lambda score, b, h, q, kv: score * 0, causal).flatten()
        tensor([0., 1.])
    """
    _check_shapes(query, key, value, enable_gqa)
    if return_lse and return_aux is not None:
        raise ValueError("Cannot specify both return_lse and return_aux")
    sizes, where = (*query.shape[:3], key.shape[2]), query.device
    scoring, masking, bands = Closure(), Closure(), [(0, sizes[2], 0, sizes[3])]
    if score_mod is not None:
        wide = jtorch.promote_types(query.dtype, jtorch.float32)
        scoring = captured(score_mod, wide, sizes, jtorch.int32, where)
    if block_mask is not None:
        lead = zip(block_mask.shape[-3::-1], sizes[1::-1])
        if block_mask.shape[-2:] != sizes[2:] or any(n not in (1, m) for n, m in lead):
            raise ValueError(
                f"block_mask was created for the size {block_mask.shape}, but the scores have the "
                f"size {sizes}"
            )
        masking = captured(block_mask._function(), None, sizes, jtorch.int32, where)
        bands = [*block_mask._bands()]
    has_statistics = return_lse or any(return_aux or ())
    checked = scoring if scoring.errors else masking
    result, *extras = _flex_attention(
        *(query, key, value, scoring.tensors, scoring.numbers, masking.tensors, masking.numbers),
        *(scoring.mod, masking.mod, scale, tuple(bands), has_statistics, bool(checked.errors)),
        block_size(math.prod(sizes), where),
    )
    if checked.errors:
        checked.verify(extras.pop())
    if return_aux is not None:
        return result, AuxOutput(*(x if wanted else None for x, wanted in zip(extras, return_aux)))
    return (result, extras[0]) if return_lse else result


_publish(__name__)

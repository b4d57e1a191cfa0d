"""Losses that ask for a margin between scores or distances."""

import math
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import Array

from jtorch._ops.blocks import block_size, in_blocks
from jtorch._ops.nn.classification import pick
from jtorch._ops.nn.layer_helpers import FLOATS, NUMBERS, at_least, positions
from jtorch._ops.nn.loss_reduction import check_reduction, choose, reduced
from jtorch._ops.nn.similarity import distance, pairwise_distance
from jtorch._tensor import (
    FLOATING,
    REAL_FLOATING,
    SAME_REAL_FLOATING,
    Exact,
    Tensor,
    check_indices,
    op,
)
from jtorch._tensor.dispatch.layout_rules import following

__all__ = [
    "cosine_embedding_loss", "hinge_embedding_loss", "margin_ranking_loss", "multi_margin_loss",
    "multilabel_margin_loss", "triplet_margin_loss", "triplet_margin_with_distance_loss",
]  # fmt: skip

_LEAST_SQUARED_LENGTH = 1e-12


@op(dtypes=FLOATS, autocast="float32", layout=following(1, 0))
def _hinge_embedding_loss(input: Array, target: Exact, margin: float, reduction: str) -> Array:
    apart = jnp.where(target != 1, at_least(margin - input, 0), 0)
    return reduced(apart + jnp.where(target != -1, input, 0), reduction)


def hinge_embedding_loss(
    input: Tensor,
    target: Tensor,
    margin: float = 1.0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return the distance `input` where `target` is 1, and its shortfall from `margin` at -1."""
    return _hinge_embedding_loss(input, target, margin, choose(size_average, reduce, reduction))


def _check_ranks(name: str, *arrays: Array) -> None:
    if len({each.ndim for each in arrays}) > 1:
        raise RuntimeError(
            f"{name}: All input tensors should have the same number of dimensions, but got sizes "
            + ", ".join(str(list(each.shape)) for each in arrays)
        )


@op(dtypes=NUMBERS._replace(to_float=True), autocast="float32", layout=following(2, 0, 1))
def _margin_ranking_loss(
    first: Array, second: Array, target: Array, margin: float, reduction: str
) -> Array:
    _check_ranks("margin_ranking_loss", first, second, target)
    return reduced(at_least(margin - target * (first - second), 0), reduction)


def margin_ranking_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return `max(0, margin - target * (input1 - input2))`."""
    reduction = choose(size_average, reduce, reduction)
    return _margin_ranking_loss(input1, input2, target, margin, reduction)


@op(dtypes=REAL_FLOATING, autocast="float32")
def _cosine_embedding_loss(
    first: Array, second: Array, target: Exact, margin: float, reduction: str
) -> Array:
    if target.ndim > 1 or not first.ndim == second.ndim == target.ndim + 1:
        raise RuntimeError(
            "cosine_embedding_loss: expected 2D inputs with a 1D target, or 1D inputs with a 0D "
            f"one, but got {list(first.shape)}, {list(second.shape)} and {list(target.shape)}"
        )
    squares = [jnp.square(x).sum(-1) + _LEAST_SQUARED_LENGTH for x in (first, second)]
    cosine = (first * second).sum(-1) / jnp.sqrt(squares[0] * squares[1])
    apart = jnp.where(target == -1, at_least(cosine - margin, 0), 0)
    return reduced(jnp.where(target == 1, 1 - cosine, apart), reduction)


def cosine_embedding_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return `1 - cosine` where `target` is 1, and the cosine's excess over `margin` at -1."""
    reduction = choose(size_average, reduce, reduction)
    return _cosine_embedding_loss(input1, input2, target, margin, reduction)


def _triplet(
    near: Array, far: Array, swapped: Array | None, margin: float, reduction: str
) -> Array:
    if margin <= 0:
        raise ValueError(f"margin must be greater than 0, got {margin}")
    far = far if swapped is None else jnp.minimum(far, swapped)
    return reduced(at_least(margin + near - far, 0), reduction)


@op(dtypes=FLOATING, autocast="float32")
def _triplet_margin_loss(
    anchor: Array,
    positive: Array,
    negative: Array,
    margin: float,
    p: float,
    eps: float,
    swap: bool,
    reduction: str,
) -> Array:
    _check_ranks("triplet_margin_loss", anchor, positive, negative)
    near, far = (distance(anchor, other, p, eps) for other in (positive, negative))
    swapped = distance(positive, negative, p, eps) if swap else None
    return _triplet(near, far, swapped, margin, reduction)


def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    swap: bool = False,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return how far `negative` falls short of being `margin` further away than `positive`."""
    reduction = choose(size_average, reduce, reduction)
    return _triplet_margin_loss(anchor, positive, negative, margin, p, eps, swap, reduction)


_triplet_of_distances = op(dtypes=REAL_FLOATING)(_triplet)


def triplet_margin_with_distance_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    *,
    distance_function: Callable[[Tensor, Tensor], Tensor] | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    """Return `triplet_margin_loss` under any distance."""
    _check_ranks("triplet_margin_with_distance_loss", anchor, positive, negative)  # type: ignore[arg-type]
    measure = distance_function or pairwise_distance
    near, far = measure(anchor, positive), measure(anchor, negative)
    swapped = measure(positive, negative) if swap else None
    return _triplet_of_distances(near, far, swapped, margin, reduction)


def _score_rows(name: str, input: Array, target: Array, reduction: str) -> Array:
    check_reduction(reduction)
    if input.ndim > 2 or input.shape[-1:] == (0,):
        raise RuntimeError(
            f"{name}: Expected non-empty vector or matrix with optional 0-dim batch size, but "
            f"got: {list(input.shape)}"
        )
    if target.dtype != "int64":
        raise RuntimeError(f"{name}: expected a target of type Long but found {target.dtype}")
    return jnp.atleast_2d(input)


def _inconsistent_target(name: str, input: Array, target: Array) -> Exception:
    return RuntimeError(
        f"{name}: inconsistent target size: {list(target.shape)} for input of size: "
        f"{list(input.shape)}"
    )


def _check_labels(input: Tensor, target: Tensor, least: int) -> None:
    def out_of_range(index: Any) -> Exception:
        return RuntimeError(f"target out of range: {index}, for an input of {list(input.shape)}")

    check_indices(target, least, input.shape[-1] if input.ndim else 1, out_of_range)


@op(dtypes=SAME_REAL_FLOATING, autocast="float32")
def _multi_margin_loss(
    input: Array, target: Exact, weight: Array | None, p: int, margin: float, reduction: str
) -> Array:
    if p not in (1, 2) or (weight is not None and weight.ndim != 1):
        raise ValueError("multi_margin_loss: p must be 1 or 2, and weight one-dimensional")
    scores = _score_rows("multi_margin_loss", input, target, reduction)
    if target.ndim > 1 or target.size != scores.shape[0]:
        raise _inconsistent_target("multi_margin_loss", input, target)
    if weight is not None and weight.shape != scores.shape[1:]:
        raise RuntimeError(
            f"inconsistent weight size, expected {scores.shape[1]} but got {list(weight.shape)}"
        )
    classes = target.ravel()
    excess = margin - pick(scores, classes)[:, None] + scores
    counts = ~(excess <= 0) & (positions(scores, 1) != classes[:, None])
    losses = (jnp.where(counts, excess, 0) ** int(p)).mean(1)
    if weight is not None:
        losses = losses * jnp.take(weight, classes, mode="clip")
    return reduced(losses.reshape(target.shape if input.ndim == 2 else input.shape[:-1]), reduction)


def multi_margin_loss(
    input: Tensor,
    target: Tensor,
    p: int = 1,
    margin: float = 1.0,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return the mean over classes of the hinge loss of each wrong one against the target."""
    reduction = choose(size_average, reduce, reduction)
    loss = _multi_margin_loss(input, target, weight, p, margin, reduction)
    _check_labels(input, target, 0)
    return loss


@op(dtypes=FLOATS, autocast="float32")
def _multilabel_margin_loss(
    input: Array, target: Exact, reduction: str, block: int | None
) -> Array:
    scores = _score_rows("multilabel_margin_loss", input, target, reduction)
    labels = jnp.atleast_2d(target)
    if labels.shape != scores.shape or (input.ndim == 2) != (target.ndim == 2):
        raise _inconsistent_target("multilabel_margin_loss", input, target)
    listed, classes = jnp.cumsum(labels < 0, 1) == 0, scores.shape[1]
    places = positions(scores, 0), jnp.where(listed, labels, classes)
    is_wrong = jnp.ones(scores.shape, bool).at[places].set(False, mode="drop")

    def by_label(operands: Any) -> Array:
        own, is_listed, others, counts = operands
        excess = 1 - own[..., None] + others
        return jnp.where(is_listed[..., None] & counts & (excess > 0), excess, 0).mean(2)

    own = jnp.take_along_axis(scores, labels, 1, mode="clip")
    operands = own, listed, scores[:, None], is_wrong[:, None]
    losses = in_blocks(by_label, operands, 2, block and block // int(classes)).sum(1)
    return reduced(losses.reshape(input.shape[:-1]), reduction)


def multilabel_margin_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return the hinge loss of each wrong class against each label. A -1 ends a row of labels."""
    block = block_size(input.numel() * math.prod(input.shape[-1:]), input.device)
    loss = _multilabel_margin_loss(input, target, choose(size_average, reduce, reduction), block)
    _check_labels(input, target, -1)
    return loss

"""Counting the values that fall in bins."""

import math
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from jtorch import return_types
from jtorch._core import dtypes
from jtorch._ops.no_derivative import without_derivative
from jtorch._ops.numerics import quotient
from jtorch._ops.reduction.searching import insertion_points
from jtorch._tensor import (
    SAME_REAL_FLOATING,
    Dtypes,
    Scalar,
    Tensor,
    composite,
    from_host,
    op,
)

__all__ = ["bincount", "histc", "histogram", "histogramdd"]


def _tally(places: Array, weights: Array, size: Any) -> Array:
    return jnp.zeros(size, weights.dtype).at[places].add(weights)


@composite(method=True)
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """Return how often each integer from 0 up occurs, or the sum of its weights."""
    if minlength < 0:
        raise RuntimeError(f"bincount: minlength should be >= 0, but got {minlength}")
    if input.ndim != 1 or input.dtype.kind != "i" or input._host().min(initial=0) < 0:
        raise RuntimeError("bincount only supports 1-d non-negative integral inputs.")
    if weights is not None and weights.shape != input.shape:
        raise RuntimeError("bincount: weights should be 1-d and have the same length as input")
    # The length depends on the values, so they must reach the host in any case.
    values = input._host()
    if weights is None or not len(values):
        return from_host(np.bincount(values, minlength=minlength), input.device)
    totals = np.bincount(values, weights._host().astype(np.float64), minlength)
    totals = totals.astype("f4" if weights.dtype is dtypes.float32 else "f8")
    return without_derivative("bincount", from_host(totals, input.device), weights)


def _span(name: str, values: Tensor, given: Any, margin: float) -> tuple[float, float]:
    """Return the range to divide into bins: the one given or the values' own, never empty."""
    if given is None:
        given = [each.item() for each in values.detach().aminmax()] if values.numel() else (0, 1)
    low, high = map(float, given)
    if not math.isfinite(low) or not math.isfinite(high):
        raise RuntimeError(f"torch.{name}: range of [{low}, {high}] is not finite")
    if low > high:
        raise RuntimeError(f"torch.{name}: max must be larger than min, but got [{low}, {high}]")
    return (low - margin, high + margin) if low == high else (low, high)


def _check_bins(name: str, bins: int) -> None:
    if bins <= 0:
        raise RuntimeError(f"torch.{name}(): bins must be > 0, but got {bins}")


@op(dtypes=Dtypes("if"), widen=False, differentiable=False)
def _histc(input: Array, bins: int, low: Scalar, high: Scalar) -> Array:
    values = input.reshape(input.size).astype(
        "float64" if input.dtype.kind in "iu" else input.dtype
    )
    low, high = low.astype(values.dtype), high.astype(values.dtype)
    inside = (values >= low) & (values <= high)
    places = jnp.where(inside, quotient((values - low) * bins, high - low), 0).astype("int64")
    return _tally(jnp.minimum(places, bins - 1), inside.astype("int64"), bins).astype(input.dtype)


@composite(method=True, out=True)
def histc(input: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    """Count the elements in equal bins from `min` to `max`, or if those are equal, of all."""
    _check_bins("histc", bins)
    return _histc(input, bins, *_span("histc", input, None if min == max else (min, max), 1))


@op(dtypes=SAME_REAL_FLOATING, differentiable=False)
def _histogramdd(
    points: Array, edges: Sequence[Array], weight: Array | None, density: bool
) -> Array:
    shape = [len(each) - 1 for each in edges]
    places, inside = jnp.zeros(points.shape[0], "int64"), jnp.ones(points.shape[0], bool)
    for values, bounds, bins in zip(points.T, edges, shape):
        inside &= (values >= bounds[0]) & (values <= bounds[-1])
        places = places * bins + jnp.clip(insertion_points(bounds, values, True) - 1, 0, bins - 1)
    weights = inside.astype("int64") if weight is None else jnp.where(inside, weight, 0)
    counts = _tally(places, weights, math.prod(shape)).reshape(shape).astype(points.dtype)
    if not density:
        return counts
    return counts / counts.sum() / math.prod(jnp.ix_(*map(jnp.diff, edges)))


def _edges(values: Tensor, bins: Any, span: Any) -> Tensor:
    if isinstance(bins, Tensor):
        if bins.ndim != 1 or len(bins) < 2:
            raise RuntimeError(
                f"torch.histogram: bins must be a vector of two or more edges: {list(bins.shape)}"
            )
        return bins.detach().clone()
    _check_bins("histogram", bins)
    edges = np.linspace(*_span("histogram", values, span, 0.5), bins + 1)
    return from_host(edges.astype(values.dtype.numpy), values.device)


def histogramdd(
    input: Tensor,
    bins: Any,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> "return_types.histogramdd":
    """Count points, whose coordinates lie along the last dimension, in a grid of bins.

    `bins` is a count, or a count or edges for each coordinate. `range` lists each one's two ends.
    """
    if input.ndim < 2 or (weight is not None and weight.shape != input.shape[:-1]):
        raise RuntimeError(
            "torch.histogramdd: input should have at least 2 dimensions, and weight its shape "
            f"without the last, but input has shape {list(input.shape)}"
        )
    points, count = input.flatten(0, -2), input.shape[-1]
    each_bins = bins if isinstance(bins, list | tuple) else [bins] * count
    spans = [None] * count if range is None else np.reshape(range, (-1, 2))
    if not len(each_bins) == len(spans) == count:
        raise RuntimeError(f"torch.histogramdd: bins and range must cover {count} dimensions")
    edges = tuple(map(_edges, points.unbind(1), each_bins, spans))
    weights = None if weight is None else weight.flatten()
    counts, *bounds = (
        without_derivative("histogram", each, input, weight, *each_bins)
        for each in (_histogramdd(points, edges, weights, density), *edges)
    )
    return return_types.histogramdd(counts, tuple(bounds))


@composite(method=True, out=True)
def histogram(
    input: Tensor,
    bins: Any = 100,
    *,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> "return_types.histogram":
    """Return the counts of the elements in a number of equal bins, or between edges, and those."""
    weights = None if weight is None else weight.flatten()
    counts, (edges,) = histogramdd(input.reshape(input.numel(), 1), [bins], range, weights, density)
    return return_types.histogram(counts, edges)

"""Finite differences and the trapezoidal rule."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from jtorch._core.size import wrap_dim, wrap_dims
from jtorch._tensor import Dtypes, Operand, Scalar, Tensor, composite, op
from jtorch._tensor.dispatch.layout_rules import common_order, each_result

__all__ = ["cumulative_trapezoid", "diff", "gradient", "trapezoid", "trapz"]

_sampled = op(dtypes=Dtypes("ifc", to_float=True))


@composite(method=True, out=True)
def diff(
    input: Tensor,
    n: int = 1,
    dim: int = -1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
) -> Tensor:
    """Return the `n`th differences along `dim`, after joining `prepend` and `append` on."""
    return _diff(input, n, dim, *((prepend, append) if n else (None, None)))


def _differenced_order(shape: Any, operands: Any, _: Any) -> Sequence[int] | None:
    return common_order(shape, operands) if len(operands) == 1 else None


@op(widen=False, layout=each_result(_differenced_order))
def _diff(input: Array, n: int, dim: int, prepend: Array | None, append: Array | None) -> Array:
    if not input.ndim:
        raise RuntimeError("diff expects input to be at least one-dimensional")
    if n < 0:
        raise RuntimeError(f"diff: order must be non-negative but got {n}")
    axis = wrap_dim(dim, input.ndim)
    joined = jnp.concatenate([part for part in (prepend, input, append) if part is not None], axis)
    return jnp.diff(joined, n, axis)


@composite()
def gradient(
    input: Tensor, *, spacing: Any = None, dim: Any = None, edge_order: int = 1
) -> tuple[Tensor, ...]:
    """Estimate the derivative along each of `dim`. Each spacing is a step or the coordinates."""
    dims = range(input.ndim) if dim is None else wrap_dims(dim, input.ndim)
    if not isinstance(spacing, Sequence):
        spacing = [1 if spacing is None else spacing] * len(dims)
    if len(spacing) != len(dims):
        raise RuntimeError(
            f"torch.gradient expected spacing to be a scalar or to have one entry for each of the "
            f"{len(dims)} dimensions, but got {len(spacing)}"
        )
    return tuple(_gradient(input, step, axis, edge_order) for step, axis in zip(spacing, dims))


@_sampled
def _gradient(input: Array, spacing: Operand, axis: int, edge_order: int) -> Array:
    if edge_order not in (1, 2):
        raise RuntimeError(f"torch.gradient only supports edge_order 1 and 2, not {edge_order}")
    if not input.ndim or input.shape[axis] <= edge_order:
        raise RuntimeError(
            "torch.gradient expected each dimension size to be at least edge_order+1, but the "
            f"shape is {list(input.shape)}"
        )
    values = jnp.moveaxis(input, axis, -1)
    if spacing.shape not in ((), values.shape[-1:]):
        raise RuntimeError(
            f"torch.gradient expected {values.shape[-1]} coordinates for dimension {axis}, but "
            f"got a tensor of shape {list(spacing.shape)}"
        )
    steps = jnp.diff(spacing) if spacing.ndim else jnp.full(values.shape[-1] - 1, spacing)
    slopes = jnp.diff(values) / steps
    first, last = slopes[..., :1], slopes[..., -1:]
    # Each three points lie on a parabola, whose slope changes at twice this rate.
    bends = jnp.diff(slopes) / (steps[:-1] + steps[1:])
    if spacing.ndim:
        inner = slopes[..., :-1] + bends * steps[:-1]
    else:
        inner = (values[..., 2:] - values[..., :-2]) / (2 * spacing)
    if edge_order == 2:
        first, last = first - bends[..., :1] * steps[0], last + bends[..., -1:] * steps[-1]
    return jnp.moveaxis(jnp.concatenate([first, inner, last], -1), -1, axis)


def _areas(y: Array, x: Array | None, dx: Array | None, dim: int) -> tuple[Array, int]:
    """Return the area of each trapezoid, and the axis along which they lie."""
    if not y.ndim:
        raise IndexError(f"trapezoid: dimension specified as {dim} but y has no dimensions")
    axis = wrap_dim(dim, y.ndim) - y.ndim
    if y.shape[axis] == 0:
        return y, y.ndim + axis
    widths: Any = 1 if dx is None else dx
    if x is not None:
        if dx is not None:
            raise TypeError("trapezoid: pass either x or dx, not both")
        if x.ndim == 1:
            if x.shape[0] != y.shape[axis]:
                raise RuntimeError(
                    f"trapezoid: There must be one `x` value for each of the {y.shape[axis]} "
                    f"sample points, but got {x.shape[0]}"
                )
            x = x.reshape(-1, *[1] * (-1 - axis))
        widths = jnp.diff(lax.expand_dims(x, range(y.ndim - x.ndim)), axis=axis)
    left, right = lax.slice_in_dim(y, 0, -1, 1, axis), lax.slice_in_dim(y, 1, None, 1, axis)
    areas = (left + right) * widths / 2
    return areas, areas.ndim + axis


@_sampled
def trapezoid(
    y: Array, x: Array | None = None, dim: int = -1, *, dx: Scalar | None = None
) -> Array:
    """Integrate `y` along `dim`, sampled at the points `x` or `dx` apart."""
    return jnp.sum(*_areas(y, x, dx, dim))


@_sampled
def cumulative_trapezoid(
    y: Array, x: Array | None = None, dim: int = -1, *, dx: Scalar | None = None
) -> Array:
    """Return the running integral that `trapezoid` gives the last value of."""
    return lax.cumsum(*_areas(y, x, dx, dim))


trapz = trapezoid

"""Ops that choose, element by element, between their operands."""

import functools
import math
from typing import Any, overload

import jax.numpy as jnp
from jax import Array, lax

from jtorch._core import dtypes
from jtorch._core.promotion import can_cast
from jtorch._ops.numerics import derivative, is_inexact
from jtorch._tensor import (
    ELEMENTWISE,
    REAL,
    Dtypes,
    Exact,
    Operand,
    Scalar,
    Tensor,
    alias,
    checked_number,
    composite,
    convert,
    is_dense,
    method,
    op,
    update,
    without_repeats,
)

__all__ = [
    "clamp", "clamp_max", "clamp_min", "clip", "fmax", "fmin", "heaviside", "masked_fill",
    "maximum", "minimum", "nan_to_num", "where",
]  # fmt: skip

_pairwise = op(dtypes=REAL, method=True, widen=False, layout=ELEMENTWISE)
_bounding = functools.partial(
    op, dtypes=REAL, method=True, inplace=True, widen=False, layout=ELEMENTWISE
)


def _refuse_overflow(result: Tensor, *operands: Any) -> None:
    """Raise if a number does not fit a narrow dtype, where it would silently wrap round."""
    dtype = result._spec.dtype
    if dtype.itemsize < 4 or dtype is dtypes.int32:
        for each in operands:
            if isinstance(each, int | float):
                checked_number(each, dtype)


def _check_choices(result: Tensor, input: Any, other: Any) -> None:
    # A float that is too large becomes infinite instead, which attention masks rely on.
    if not result._spec.dtype.is_inexact:
        _refuse_overflow(result, input, other)


@overload
def where(condition: Tensor, input: Tensor | complex, other: Tensor | complex) -> Tensor: ...
@overload
def where(condition: Tensor) -> tuple[Tensor, ...]: ...
@composite(out=True)
def where(
    condition: Tensor, input: Tensor | complex | None = None, other: Tensor | complex | None = None
) -> Any:
    """Return `input` where `condition` holds, else `other`. Alone, return its true positions.

    The three arguments broadcast to one shape. The operand that is not chosen gets a gradient of
    zero, which still becomes NaN if its own derivative is infinite there.

    Args:
        condition: A bool tensor. Given alone, the result has a vector of indices for each of
            its dimensions.
        input: A tensor or a number.
        other: A tensor or a number, which is promoted to one dtype with `input`.

    Example:
        >>> x = torch.tensor([-1.0, 2.0, 3.0])
        >>> torch.where(x > 0, x, 0.0)
        tensor([0., 2., 3.])
        >>> torch.where(x > 0)
        (tensor([1, 2]),)
    """
    if input is None and other is None:
        return condition.nonzero(as_tuple=True)
    return _where(condition, input, other)


@op(widen=False, check=_check_choices, layout=ELEMENTWISE)
def _where(condition: Exact, input: Operand, other: Operand) -> Array:
    if condition.dtype not in ("bool", "uint8"):
        raise RuntimeError(
            "where expected condition to be a boolean tensor, but got a tensor with dtype "
            f"{dtypes.from_numpy_dtype(condition.dtype).title}"
        )
    return jnp.where(condition, input, other)


def _where_method(self: Tensor, condition: Tensor, other: Tensor | complex) -> Tensor:
    """Return this tensor where `condition` holds, else `other`."""
    return _where(condition, self, other)


method(_where_method, "where")


def _check_fill(input: Tensor, value: Any) -> None:
    if not isinstance(value, Tensor):
        # The usual values fit the usual dtypes, and the full check is slow.
        if input._spec.dtype is not dtypes.float32 or value not in (0, -math.inf):
            checked_number(value, input._spec.dtype)
    elif value.ndim:
        raise RuntimeError(
            "masked_fill only supports a 0-dimensional value tensor, but got tensor with "
            f"{value.ndim} dimension(s)."
        )
    elif not can_cast(value.dtype, input.dtype):
        checked_number(value.item(), input.dtype)


@op(method=True, widen=False, check=_check_fill)
def masked_fill(input: Array, mask: Exact, value: Scalar) -> Array:
    """Return `input` with `value` where `mask` is true.

    Args:
        mask: A bool tensor that broadcasts with `input`.
        value: A number, or a tensor with no dimensions.

    Example:
        >>> scores = torch.zeros(3)
        >>> scores.masked_fill(torch.tensor([False, False, True]), -torch.inf).softmax(0)
        tensor([0.5000, 0.5000, 0.0000])
    """
    if mask.dtype != bool:
        raise RuntimeError(
            f"masked_fill only supports boolean masks, but got mask with dtype {mask.dtype}"
        )
    return jnp.where(mask, convert(value, dtypes.from_numpy_dtype(input.dtype)), input)


@method
def masked_fill_(self: Tensor, mask: Tensor, value: Tensor | complex) -> Tensor:
    """Apply `masked_fill` in place, and return this tensor. It may be an expanded one."""
    target = without_repeats(self) if is_dense(self) else self
    if target._spec is not self._spec:
        repeated = [dim for dim, size in enumerate(self.shape) if size != target.shape[dim]]
        mask = mask.expand(self.shape).any(repeated, keepdim=True)
    update(target, lambda: masked_fill(target, mask, value))
    return self


@_bounding(check=lambda result, min, max: _refuse_overflow(result, min, max))
def clamp(input: Array, min: Operand | None = None, max: Operand | None = None) -> Array:
    """Return `input` raised to at least `min`, then lowered to at most `max`.

    That is `minimum(maximum(input, min), max)`. An element gets a gradient only if it lies within
    the bounds, or on one.

    Args:
        min: A number, a tensor that broadcasts with `input`, or None for no lower bound.
        max: Likewise for the upper bound. At least one bound must be given.

    Example:
        >>> x = torch.tensor([-2, 0, 5])
        >>> x.clamp(-1, 1), torch.clamp(x, min=0)
        (tensor([-1,  0,  1]), tensor([0, 0, 5]))
    """
    if min is not None and max is not None:
        return _between(input, min, max)
    if min is None and max is None:
        raise RuntimeError("torch.clamp: At least one of 'min' or 'max' must not be None")
    return _at_most(input, max) if min is None else _at_least(input, min)


@_bounding(check=lambda result, min: _refuse_overflow(result, min))
def clamp_min(input: Array, min: Operand) -> Array:
    """Return `input` raised to at least `min`."""
    return _at_least(input, min)


@_bounding(check=lambda result, max: _refuse_overflow(result, max))
def clamp_max(input: Array, max: Operand) -> Array:
    """Return `input` lowered to at most `max`."""
    return _at_most(input, max)


# At a bound, the whole gradient goes to the input.
@derivative(
    lambda t, _, x, low, high: jnp.where((x >= low) & (x <= high), t, 0),
    lambda t, _, x, low, high: jnp.where((x < low) & (low < high), t, 0),
    lambda t, _, x, low, high: jnp.where((x > high) | (high < low), t, 0),
)
def _between(x: Array, low: Array, high: Array) -> Array:
    return jnp.minimum(jnp.maximum(x, low), high)


@derivative(
    lambda t, _, x, low: jnp.where(x >= low, t, 0), lambda t, _, x, low: jnp.where(x < low, t, 0)
)
def _at_least(x: Array, low: Array) -> Array:
    return jnp.maximum(x, low)


@derivative(
    lambda t, _, x, top: jnp.where(x <= top, t, 0), lambda t, _, x, top: jnp.where(x > top, t, 0)
)
def _at_most(x: Array, top: Array) -> Array:
    return jnp.minimum(x, top)


@_pairwise
def maximum(input: Array, other: Array) -> Array:
    """Return the greater of each pair, or NaN if either is. Ties share the gradient."""
    return _maximum(input, other)


@_pairwise
def minimum(input: Array, other: Array) -> Array:
    """Return the lesser of each pair, or NaN if either is. Ties share the gradient."""
    return _minimum(input, other)


def _unless_less(t: Array, x: Array, y: Array) -> Array:
    return jnp.where(x < y, 0, jnp.where(x == y, t * 0.5, t))


@derivative(lambda t, _, x, y: _unless_less(t, x, y), lambda t, _, x, y: _unless_less(t, y, x))
def _maximum(x: Array, y: Array) -> Array:
    return jnp.maximum(x, y)


@derivative(lambda t, _, x, y: _unless_less(t, y, x), lambda t, _, x, y: _unless_less(t, x, y))
def _minimum(x: Array, y: Array) -> Array:
    return jnp.minimum(x, y)


@_pairwise
def fmax(input: Array, other: Array) -> Array:
    """Return the greater of each pair, ignoring NaN."""
    return jnp.where((input >= other) | (other != other), input, other)


@_pairwise
def fmin(input: Array, other: Array) -> Array:
    """Return the lesser of each pair, ignoring NaN."""
    return jnp.where((input <= other) | (other != other), input, other)


@op(dtypes=Dtypes("bif", mixes=False), method=True, inplace=True, widen=False, layout=ELEMENTWISE)
def heaviside(input: Array, values: Array) -> Array:
    """Return 0 below zero, `values` at zero and 1 above it."""
    return jnp.where(input == 0, lax.stop_gradient(values), (input > 0).astype(input.dtype))


@op(method=True, inplace=True, widen=False, layout=ELEMENTWISE)
def nan_to_num(
    input: Array,
    nan: Scalar | None = 0.0,
    posinf: Scalar | None = None,
    neginf: Scalar | None = None,
) -> Array:
    """Replace NaN and the infinities. By default they become 0 and the extreme finite values."""
    if not is_inexact(input):
        return input
    limit = float(jnp.finfo(input.dtype).max)

    def replaced(part: Array) -> Array:
        result = jnp.where(part != part, 0 if nan is None else nan, part)
        result = jnp.where(part == math.inf, limit if posinf is None else posinf, result)
        return jnp.where(part == -math.inf, -limit if neginf is None else neginf, result)

    if jnp.iscomplexobj(input):
        return lax.complex(replaced(input.real), replaced(input.imag))
    return replaced(input)


clip = alias(clamp, "clip")

"""The greatest and least elements along dimensions, and their positions."""

import functools
from collections.abc import Callable
from typing import Any, overload

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtorch import return_types
from jtorch._ops.arguments import refuse_out_of_another_dtype
from jtorch._ops.elementwise.selection import maximum, minimum
from jtorch._ops.numerics import Dims, axes_of, is_known_to_exceed, nonempty_axes, positions_along
from jtorch._tensor import REAL, Dtypes, Tensor, composite, op

__all__ = ["amax", "amin", "aminmax", "argmax", "argmin", "max", "min"]

_REDUCE: dict[str, Callable[..., Array]] = {"max": jnp.max, "min": jnp.min}
_LOCATE = {"max": lax.argmax, "min": lax.argmin}

_public = op(dtypes=REAL, method=True, widen=False)
_private = op(dtypes=REAL, widen=False)
_locating = op(dtypes=Dtypes("if"), method=True, widen=False)


@overload
def max(input: Tensor) -> Tensor: ...
@overload
def max(input: Tensor, dim: int, keepdim: bool = False) -> "return_types.max": ...
@overload
def max(input: Tensor, other: Tensor) -> Tensor: ...
@composite(method=True, out=True)
def max(
    input: Tensor,
    dim: int | Tensor | None = None,
    keepdim: bool = False,
    *,
    other: Tensor | None = None,
) -> Any:
    """Return the greatest element, the greatest along `dim` with their indices, or `maximum`.

    With `dim`, the result is a named tuple `(values, indices)`. The first of equal elements is
    chosen, and gets the gradient. NaN counts as the greatest. `amax` takes several dimensions.

    Args:
        dim: The dimension to reduce, which the results lack.
        keepdim: Keep it with size one.
        other: A tensor to compare with, element by element. It may be given in place of `dim`.

    Example:
        >>> x = torch.tensor([[1, 5], [7, 3]])
        >>> x.max()
        tensor(7)
        >>> values, indices = torch.max(x, dim=1)
        >>> values, indices
        (tensor([5, 7]), tensor([1, 0]))
    """
    if other is not None or isinstance(dim, Tensor):
        return maximum(input, dim if other is None else other)
    return _max(input, dim, keepdim)


@overload
def min(input: Tensor) -> Tensor: ...
@overload
def min(input: Tensor, dim: int, keepdim: bool = False) -> "return_types.min": ...
@overload
def min(input: Tensor, other: Tensor) -> Tensor: ...
@composite(method=True, out=True)
def min(
    input: Tensor,
    dim: int | Tensor | None = None,
    keepdim: bool = False,
    *,
    other: Tensor | None = None,
) -> Any:
    """Return the least element, the least along `dim` with their indices, or `minimum`."""
    if other is not None or isinstance(dim, Tensor):
        return minimum(input, dim if other is None else other)
    return _min(input, dim, keepdim)


@_private
def _max(input: Array, dim: int | None, keepdim: bool) -> Any:
    return _extreme("max", input, dim, keepdim)


@_private
def _min(input: Array, dim: int | None, keepdim: bool) -> Any:
    return _extreme("min", input, dim, keepdim)


def _extreme(kind: str, input: Array, dim: int | None, keepdim: bool) -> Any:
    if dim is None:
        if keepdim:
            raise TypeError(f"{kind}(): keepdim needs a dim. Use a{kind}() to keep them all.")
        nonempty_axes(kind, input, None)
        is_chosen = _is_extreme(kind, input, None)
        return _credited(kind, tuple(range(input.ndim)), False, input, is_chosen)
    indices, axes = _position(kind, input, dim, True), axes_of(input, dim)
    if axes:
        is_chosen = lax.broadcasted_iota(indices.dtype, input.shape, axes[0]) == indices
        input = _credited(kind, axes, keepdim, input, is_chosen)
    return getattr(return_types, kind)(input, indices if keepdim else lax.squeeze(indices, axes))


@functools.partial(jax.custom_jvp, nondiff_argnums=(0, 1, 2))
def _credited(kind: str, axes: Any, keepdim: bool, input: Array, is_chosen: Array) -> Array:
    """Return the extreme values, whose gradient the chosen elements share."""
    return _REDUCE[kind](input, axes, keepdims=keepdim)


@_credited.defjvp
def _credited_jvp(kind: str, axes: Any, keepdim: bool, arguments: Any, tangents: Any) -> Any:
    is_chosen, tangent = arguments[1], tangents[0]
    total = jnp.sum(jnp.where(is_chosen, tangent, 0), axes, keepdims=keepdim)
    if len(axes) == tangent.ndim:  # Only a reduction of everything can choose several.
        total /= jnp.sum(is_chosen).astype(total.dtype)
    return _credited(kind, axes, keepdim, *arguments), total


def _is_extreme(kind: str, input: Array, axis: int | None) -> Array:
    return (input == _REDUCE[kind](input, axis, keepdims=True)) | (input != input)


def _position(kind: str, input: Array, dim: int | None, keepdim: bool) -> Array:
    """Return the index of the first extreme element, or of the first NaN."""
    if isinstance(dim, tuple):
        raise TypeError(f"{kind}: dim must be one int, not {dim}. Use a{kind}() for several.")
    if dim is None and 0 in input.shape:
        raise IndexError(f"arg{kind}(): Expected reduction dim to be specified for no elements.")
    axes = nonempty_axes(kind, input, dim)
    line, axis = (input, axes[0]) if len(axes) == 1 else (input.reshape(-1), 0)
    length = line.shape[axis]
    if is_known_to_exceed(length, 128):
        # XLA vectorises two plain reductions, but not the paired one of its own argmax.
        positions = positions_along(line, axis)
        found = jnp.min(jnp.where(_is_extreme(kind, line, axis), positions, length), axis)
    else:
        found = _LOCATE[kind](line, axis, "int32")  # A user's jax.jit cannot lower the 64-bit form.
    found = found.astype("int64")
    return lax.expand_dims(found, axes) if keepdim else found


@_locating
def argmax(input: Array, dim: int | None = None, keepdim: bool = False) -> Array:
    """Return the index of the first greatest element along `dim`, or in the flattened tensor.

    The result is int64, and has no gradient. NaN counts as the greatest.

    Args:
        dim: The dimension to search, which the result lacks.
        keepdim: Keep it with size one.

    Example:
        >>> logits = torch.tensor([[0.1, 2.0, 0.3], [4.0, 0.5, 0.6]])
        >>> logits.argmax(dim=1), torch.argmax(logits)
        (tensor([1, 0]), tensor(3))
    """
    return _position("max", input, dim, keepdim)


@_locating
def argmin(input: Array, dim: int | None = None, keepdim: bool = False) -> Array:
    """Return the index of the first least element along `dim`, or in the flattened tensor."""
    return _position("min", input, dim, keepdim)


@_public
def amax(input: Array, dim: Dims = (), keepdim: bool = False) -> Array:
    """Return the greatest values over `dim`. Ties share the gradient."""
    return jnp.max(input, nonempty_axes("amax", input, dim), keepdims=keepdim)


@_public
def amin(input: Array, dim: Dims = (), keepdim: bool = False) -> Array:
    """Return the least values over `dim`. Ties share the gradient."""
    return jnp.min(input, nonempty_axes("amin", input, dim), keepdims=keepdim)


@op(dtypes=REAL, method=True, widen=False, check=refuse_out_of_another_dtype)
def aminmax(
    input: Array, *, dim: int | None = None, keepdim: bool = False
) -> "return_types.aminmax":
    """Return the least and the greatest values along `dim`, or of all elements."""
    axes = nonempty_axes("aminmax", input, dim)
    return return_types.aminmax._make(f(input, axes, keepdims=keepdim) for f in (jnp.min, jnp.max))

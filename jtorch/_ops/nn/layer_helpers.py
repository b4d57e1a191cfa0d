"""What several families of layers share."""

from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from jtorch._ops.numerics import derivative
from jtorch._tensor import Dtypes, Tensor, update

FLOATS = Dtypes("f")
INEXACT = Dtypes("fc")
NUMBERS = Dtypes("if")
SAME_NUMBERS = Dtypes("ifc", mixes=False)

# One integer for all spatial dimensions, or one for each.
Sizes = int | Sequence[int]


def per_axis(name: str, argument: str, value: Any, rank: int, least: int = 0) -> tuple[Any, ...]:
    """Return an option as one integer, no smaller than `least`, for each spatial dimension."""
    values = value if isinstance(value, tuple) else (value,)
    if not all(isinstance(each, int) for each in values):
        raise TypeError(f"{name}(): argument '{argument}' must be tuple of ints, not {value!r}")
    if len(values) not in (1, rank):
        raise RuntimeError(
            f"{name}: {argument} must either be a single int, or a tuple of {rank} ints, "
            f"but got {list(values)}"
        )
    if min(values) < least:
        rule = "greater than zero" if least else "non-negative"
        raise RuntimeError(f"{name}: {argument} must be {rule}, but got {list(values)}")
    return values * (rank // len(values))


def maybe_in_place(inplace: bool, op: Callable[..., Tensor], input: Tensor, *args: Any) -> Tensor:
    """Return `op(input, *args)`, which is written into `input` if `inplace` is set."""
    return update(input, lambda: op(input, *args)) if inplace else op(input, *args)


def accumulator(array: Array) -> Any:
    """Return the dtype in which to add up an array: its own, or float32 for a narrow float."""
    narrow = jnp.issubdtype(array.dtype, jnp.floating) and array.dtype.itemsize < 4
    return jnp.dtype("float32") if narrow else array.dtype


def with_slope(
    function: Callable[[Array], Array], slope: Callable[[Array, Array], Array]
) -> Callable[[Array], Array]:
    """Give an elementwise function the derivative `slope(input, result)`."""
    return derivative(lambda tangent, result, x: tangent * slope(x, result))(function)


def at_least(x: Array, floor: Any) -> Array:
    """Return the greater of `x` and `floor`. At a tie the whole gradient goes to `x`."""
    return jnp.where(x < floor, floor, x)


def clipped(x: Array, low: float, high: float) -> Array:
    """Limit an array by two numbers, in one primitive. Give it a derivative of your own."""
    return lax.clamp(jnp.asarray(low, x.dtype), x, jnp.asarray(high, x.dtype))


def with_floor(x: Array, floor: float) -> Array:
    """Return the greater of `x` and `floor`, with the gradient of `x` itself."""
    return derivative(lambda tangent, *_: tangent)(lambda x: jnp.maximum(x, floor))(x)


def along(values: Any, axis: int, ndim: int) -> Array:
    """Shape a vector so that it broadcasts along one axis of an array."""
    return jnp.expand_dims(values, [other for other in range(ndim) if other != axis % ndim])


def positions(like: Array, axis: int) -> Array:
    """Return each element's position along an axis, shaped to broadcast against `like`."""
    return along(lax.iota("int32", like.shape[axis]), axis, like.ndim)

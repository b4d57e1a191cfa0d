"""Functions of JAX arrays that several families of ops share, with PyTorch's derivatives."""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.custom_derivatives import SymbolicZero

from jtorch._core.size import wrap_dims

Dims = int | Sequence[int] | None
Axes = tuple[int, ...]


def derivative(*rules: Callable[..., Array]) -> Callable[[Callable[..., Array]], Any]:
    """Give an elementwise function one derivative rule for each of its arguments.

    A rule takes that argument's tangent, the result and all the arguments, and returns its share
    of the result's tangent.
    """

    def declare(function: Callable[..., Array]) -> Any:
        def jvp(arguments: Sequence[Array], tangents: Sequence[Any]) -> tuple[Array, Array]:
            result = custom(*arguments)
            shares = [
                rule(tangent, result, *arguments)
                for rule, tangent in zip(rules, tangents)
                if not isinstance(tangent, SymbolicZero)
            ]
            total = functools.reduce(operator.add, shares) if shares else jnp.zeros_like(result)
            return result, jnp.broadcast_to(total, result.shape)

        custom = jax.custom_jvp(function)
        custom.defjvp(jvp, symbolic_zeros=True)
        return custom

    return declare


def is_inexact(array: Array) -> bool:
    """Return whether an array holds floating or complex numbers."""
    return bool(jnp.issubdtype(array.dtype, jnp.inexact))


@derivative(lambda t, _, x, y: t / y, lambda t, result, x, y: -t * (result / y))
def quotient(x: Array, y: Array) -> Array:
    """Return `x / y`. Its derivative does not square `y`, which could overflow."""
    return x / y


def direction(x: Array) -> Array:
    """Return `x / abs(x)`, or 0 at 0. A real NaN gives 0 as well."""
    if jnp.iscomplexobj(x):
        safe = jnp.where(x == 0, 1, x)
        return jnp.where(x == 0, 0, safe / jnp.abs(safe))
    if is_inexact(x):
        return (x > 0).astype(x.dtype) - (x < 0).astype(x.dtype)
    return x if x.dtype == bool else jnp.sign(x)


@derivative(lambda t, _, x: jnp.real(t * jnp.conj(direction(x))))
def magnitude(x: Array) -> Array:
    """Return `abs(x)`, whose gradient at 0 is 0."""
    return jnp.abs(x)


def squared_magnitude(x: Array) -> Array:
    """Return `abs(x) ** 2`, with no square root."""
    return jnp.square(x.real) + jnp.square(x.imag) if jnp.iscomplexobj(x) else jnp.square(x)


@derivative(lambda t, result, x: t / jnp.where(result == 0, math.inf, 2 * result))
def root(x: Array) -> Array:
    """Return `sqrt(x)`, whose gradient at 0 is 0, as that of a norm is."""
    return jnp.sqrt(x)


def is_known_to_exceed(size: Any, limit: int) -> bool:
    """Return whether a size is large. The host's symbolic sizes never are, but XLA's can be."""
    return isinstance(size, int) and size > limit


def positions_along(input: Array, axis: int) -> Array:
    """Return each element's index along an axis, in the narrowest type that is known to hold it."""
    length = input.shape[axis]
    fits = isinstance(length, int) and length < 2**31
    return jax.lax.broadcasted_iota("int32" if fits else "int64", input.shape, axis)


def axes_of(input: Array, dim: Dims) -> Axes:
    """Return the axes that a reduction covers. No dimension, or an empty list, means them all."""
    axes = () if dim is None else wrap_dims(dim, input.ndim)
    return axes if axes and input.ndim else tuple(range(input.ndim))


def nonempty_axes(name: str, input: Array, dim: Dims) -> Axes:
    """Return the axes of a reduction that has no result for zero elements."""
    axes = axes_of(input, dim)
    for axis in axes:
        if input.shape[axis] == 0 and dim in (None, ()):
            raise RuntimeError(
                f"{name}(): Expected reduction dim to be specified for input.numel() == 0. "
                "Specify the reduction dim with the 'dim' argument."
            )
        if input.shape[axis] == 0:
            raise IndexError(f"{name}(): Expected reduction dim {axis} to have non-zero size.")
    return axes


def count_of(input: Array, axes: Axes) -> Array:
    """Return how many elements each result of a reduction covers, in the input's real dtype."""
    count = math.prod(input.shape[axis] for axis in axes)
    return jnp.asarray(count).astype(jnp.finfo(input.dtype).dtype)


def average(input: Array, axes: Axes, keepdim: bool = False) -> Array:
    """Return the mean over some axes."""
    return quotient(jnp.sum(input, axes, keepdims=keepdim), count_of(input, axes))

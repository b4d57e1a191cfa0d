"""Sums, products and counts along dimensions."""

import functools
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtorch._core import dtypes
from jtorch._core.size import ShapeLike, SizeOrShape, as_shape
from jtorch._ops.numerics import Axes, Dims, average, axes_of, is_inexact, nonempty_axes, quotient
from jtorch._tensor import FLOATING, REAL, Tensor, method, op

__all__ = [
    "all", "any", "count_nonzero", "hash_tensor", "logsumexp", "mean", "nanmean", "nansum", "prod",
    "sum",
]  # fmt: skip


def accumulator(input: Array, asked: dtypes.dtype | None) -> Any:
    """Return the dtype to add or multiply in: int64 for all integers, unless another is asked."""
    return input.dtype if asked is not None or is_inexact(input) else jnp.int64


def _refuse_integers(name: str, input: Array) -> None:
    if not is_inexact(input):
        raise RuntimeError(
            f"{name}(): could not infer output dtype. Input dtype must be either a floating point "
            f"or complex dtype. Got: {dtypes.from_numpy_dtype(input.dtype).title}. Convert the "
            "tensor with .float(), or pass dtype=."
        )


@op(method=True, autocast="cuda_float32")
def sum(input: Array, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None) -> Array:
    """Return the sum over `dim`, or of all elements.

    Args:
        dim: One dimension or several, which the result lacks.
        keepdim: Keep them with size one, so that the result broadcasts with `input`.
        dtype: The dtype to convert to first. Without it, bools and integers add up in int64.

    Example:
        >>> x = torch.tensor([[1, 2], [3, 4]])
        >>> x.sum(), torch.sum(x, 0), x.sum(1, keepdim=True).shape
        (tensor(10), tensor([4, 6]), torch.Size([2, 1]))
    """
    return jnp.sum(input, axes_of(input, dim), accumulator(input, dtype), keepdims=keepdim)


@op(method=True)
def nansum(input: Array, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None) -> Array:
    """Return the sum over `dim`, counting NaN as zero."""
    return jnp.nansum(input, axes_of(input, dim), accumulator(input, dtype), keepdims=keepdim)


@method
def sum_to_size(self: Tensor, *sizes: SizeOrShape, size: ShapeLike | None = None) -> Tensor:
    """Undo a broadcast from the given shape, by summing."""
    shape = as_shape(sizes if size is None else size)
    lead = self.ndim - len(shape)
    pairs = list(enumerate(zip(shape, self.shape[lead:]), lead))
    if lead < 0 or [dim for dim, (size, own) in pairs if size not in (1, own)]:
        raise RuntimeError(f"size {list(shape)} is not expandable to size {list(self.shape)}.")
    dims = [*range(lead), *(dim for dim, (size, own) in pairs if size != own)]
    if not shape:
        return sum(self)
    return sum(self, dims, True).view(shape) if dims else self


@op(method=True)
def mean(input: Array, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None) -> Array:
    """Return the mean over `dim`, or of all elements.

    That is the sum divided by the count, so the mean of no elements is NaN.

    Args:
        dim: One dimension or several, which the result lacks.
        keepdim: Keep them with size one, so that the result broadcasts with `input`.
        dtype: The dtype to convert to first. Bools and integers need a floating one.

    Example:
        >>> x = torch.tensor([[1.0, 2.0], [3.0, 4.0]])
        >>> x.mean(), torch.mean(x, dim=1)
        (tensor(2.5000), tensor([1.5000, 3.5000]))
    """
    _refuse_integers("mean", input)
    return average(input, axes_of(input, dim), keepdim)


@op(method=True)
def nanmean(input: Array, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None) -> Array:
    """Return the mean over `dim` of the elements that are not NaN."""
    _refuse_integers("nanmean", input)
    axes = axes_of(input, dim)
    count = jnp.sum(input == input, axes, keepdims=keepdim).astype(input.dtype)
    return quotient(jnp.nansum(input, axes, keepdims=keepdim), count)


@op(method=True, autocast="float32")
def prod(input: Array, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None) -> Array:
    """Return the product over `dim`, or of all elements."""
    return _prod(input.astype(accumulator(input, dtype)), axes_of(input, dim), keepdim)


@functools.partial(jax.custom_jvp, nondiff_argnums=(1, 2))
def _prod(x: Array, axes: Axes, keepdim: bool) -> Array:
    return jnp.prod(x, axes, x.dtype, keepdims=keepdim)


@_prod.defjvp
def _prod_jvp(axes: Axes, keepdim: bool, arguments: Any, tangents: Any) -> tuple[Array, Array]:
    (x,) = arguments
    result, is_zero = _prod(x, axes, keepdim), x == 0
    # Dividing each factor out is much faster than JAX's own rule, which is kept for zeros.
    return result, lax.cond(
        jnp.any(is_zero),
        lambda t: jax.jvp(lambda x: jnp.prod(x, axes, keepdims=keepdim), (x,), (t,))[1],
        lambda t: result * jnp.sum(t / jnp.where(is_zero, 1, x), axes, keepdims=keepdim),
        tangents[0],
    )


@op(dtypes=FLOATING, method=True, autocast="cuda_float32")
def logsumexp(input: Array, dim: Dims, keepdim: bool = False) -> Array:
    """Return `log(sum(exp(input)))` over `dim`, with no overflow on the way."""
    axes = axes_of(input, dim)
    result = _logsumexp(input, axes)
    return result if keepdim else lax.squeeze(result, axes)


@functools.partial(jax.custom_jvp, nondiff_argnums=(1,))
def _logsumexp(x: Array, axes: Axes) -> Array:
    if 0 in x.shape:
        return jnp.log(jnp.sum(x, axes, keepdims=True))
    peak = jnp.max(x.real, axes, keepdims=True)
    peak = jnp.where(jnp.abs(peak) == math.inf, 0, peak)
    return jnp.log(jnp.sum(jnp.exp(x - peak), axes, keepdims=True)) + peak


@_logsumexp.defjvp
def _logsumexp_jvp(axes: Axes, arguments: Any, tangents: Any) -> tuple[Array, Array]:
    result = _logsumexp(arguments[0], axes)
    return result, jnp.sum(tangents[0] * jnp.exp(arguments[0] - result), axes, keepdims=True)


def _truth(reduce: Callable[..., Array], input: Array, dim: Dims, keepdim: bool) -> Array:
    # Unlike other reductions, these leave every dimension alone when given an empty list.
    result = reduce(input.astype(bool), () if dim == () else axes_of(input, dim), keepdims=keepdim)
    return result.astype("uint8") if input.dtype == "uint8" else result


@op(method=True, widen=False)
def any(input: Array, dim: Dims = None, keepdim: bool = False) -> Array:
    """Return whether any element over `dim` is nonzero."""
    return _truth(jnp.any, input, dim, keepdim)


@op(method=True, widen=False)
def all(input: Array, dim: Dims = None, keepdim: bool = False) -> Array:
    """Return whether every element over `dim` is nonzero."""
    return _truth(jnp.all, input, dim, keepdim)


@op(method=True, widen=False)
def count_nonzero(input: Array, dim: Dims = None) -> Array:
    """Return how many elements over `dim` are nonzero."""
    return jnp.sum(input.astype(bool), axes_of(input, dim), jnp.int64)


@op(dtypes=REAL, method=True, widen=False)
def hash_tensor(input: Array, dim: Dims = None, *, keepdim: bool = False, mode: int = 0) -> Array:
    """Return the exclusive or over `dim` of the elements' bits, once widened to 64."""
    if mode != 0:
        raise RuntimeError(f"Unknown hash_tensor mode: {mode}")
    wide = lax.stop_gradient(input).astype("float64" if is_inexact(input) else "int64")
    axes = nonempty_axes("hash_tensor", input, dim)
    result = lax.reduce_xor(lax.bitcast_convert_type(wide, "uint64"), axes)
    return lax.expand_dims(result, axes) if keepdim else result

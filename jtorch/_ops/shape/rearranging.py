"""Copies with the elements repeated, reordered or cut to a triangle or a diagonal."""

from collections.abc import Callable, Sequence
from operator import index
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtorch._core import dtypes
from jtorch._core.size import Shape, ShapeLike, SizeOrShape, as_shape, wrap_dim, wrap_dims
from jtorch._tensor import LIKE_INPUT, NUMERIC, Scalar, Tensor, composite, from_host, method, op
from jtorch._tensor.dispatch.layout_rules import (
    Statics,
    Strided,
    common_order,
    each_result,
    like_images,
)

__all__ = [
    "as_strided_scatter", "diag", "diag_embed", "diagflat", "diagonal_scatter", "flip", "fliplr",
    "flipud", "repeat_interleave", "roll", "rot90", "select_scatter", "slice_scatter", "tile",
    "trace", "tril", "triu",
]  # fmt: skip


@op(widen=False)
def _repeat(input: Array, repeats: tuple[int, ...]) -> Array:
    if len(repeats) < input.ndim:
        raise RuntimeError(
            "Number of dimensions of repeat dims can not be smaller than number of dimensions of "
            f"tensor, but got {list(repeats)} for shape {list(input.shape)}"
        )
    if min(repeats, default=0) < 0:
        raise RuntimeError(f"Trying to create tensor with negative dimension: {list(repeats)}")
    pairs = list(zip(repeats, (1,) * (len(repeats) - input.ndim) + input.shape))
    kept = range(2 * (len(pairs) - input.ndim) + 1, 2 * len(pairs), 2)
    spread = lax.broadcast_in_dim(input, [size for pair in pairs for size in pair], kept)
    return spread.reshape([times * size for times, size in pairs])


@method
def repeat(self: Tensor, *sizes: SizeOrShape, repeats: ShapeLike | None = None) -> Tensor:
    """Return the tensor laid end to end the given number of times along each dimension.

    The result is a copy, in which each size is multiplied by its count. `expand` gives a view,
    and `repeat_interleave` repeats each element in its place.

    Args:
        sizes: A count for each dimension. Extra counts add dimensions in front.

    Example:
        >>> torch.tensor([1, 2]).repeat(2, 2)
        tensor([[1, 2, 1, 2],
                [1, 2, 1, 2]])
    """
    return _repeat(self, as_shape(sizes if repeats is None else (repeats,)))


@composite(method=True)
def tile(input: Tensor, *sizes: SizeOrShape, dims: ShapeLike | None = None) -> Tensor:
    """Like `repeat`, but leading dimensions that get no count are left as they are."""
    repeats = as_shape(sizes if dims is None else (dims,))
    return _repeat(input, (1,) * (input.ndim - len(repeats)) + repeats)


@op(widen=False)
def _repeat_interleave(input: Array, repeats: int, dim: int) -> Array:
    before, size, after = input.shape[:dim], input.shape[dim], input.shape[dim + 1 :]
    spread = jnp.broadcast_to(jnp.expand_dims(input, dim + 1), (*before, size, repeats, *after))
    return spread.reshape(*before, size * repeats, *after)


@composite(method=True)
def repeat_interleave(
    input: Tensor,
    repeats: Tensor | int | None = None,
    dim: int | None = None,
    *,
    output_size: int | None = None,
) -> Tensor:
    """Repeat each position of a dimension, all equally or each by its own count.

    Given counts alone, return each one's index that many times.

    Args:
        repeats: One count, or a vector with a count for each position. A vector has to be read,
            which runs the queued work.
        dim: The dimension that grows. Without it, `input` is flattened first.
        output_size: The size that the result must have along `dim`.

    Example:
        >>> x = torch.tensor([1, 2, 3])
        >>> x.repeat_interleave(2)
        tensor([1, 1, 2, 2, 3, 3])
        >>> torch.repeat_interleave(x, torch.tensor([2, 0, 1]))
        tensor([1, 1, 3])
    """
    if repeats is None:
        places = from_host(np.arange(input.numel(), dtype=input.dtype.numpy), input.device)
        return repeat_interleave(places, input, output_size=output_size)
    if dim is None:
        input, dim = input.reshape(input.numel()), 0
    size, dim = input.size(dim), wrap_dim(dim, input.ndim)
    counts = repeats._host() if isinstance(repeats, Tensor) else np.asarray(index(repeats))
    if counts.dtype.kind != "i" or counts.ndim > 1 or counts.size not in (1, size):
        raise RuntimeError(
            f"repeats must be integers and have the same size as input along dim, but got "
            f"{counts.dtype}{list(counts.shape)} for a dimension of size {size}"
        )
    if (counts < 0).any():
        raise RuntimeError("repeats can not be negative")
    if counts.size == 1:
        result = _repeat_interleave(input, counts.item(), dim)
    else:
        result = input.index_select(dim, from_host(np.arange(size).repeat(counts), input.device))
    if output_size not in (None, result.shape[dim]):
        raise RuntimeError(
            f"Invalid output_size, expected {result.size(dim)} but got {output_size}"
        )
    return result


@op(widen=False, layout=LIKE_INPUT)
def _flip(input: Array, dims: tuple[int, ...]) -> Array:
    wrapped = wrap_dims(dims, input.ndim)
    return lax.rev(input, wrapped) if input.ndim else input


@composite(method=True)
def flip(input: Tensor, *order: SizeOrShape, dims: ShapeLike | None = None) -> Tensor:
    """Return a copy that is reversed along the given dimensions."""
    return _flip(input, as_shape(order if dims is None else (dims,)))


def _check_at_least(name: str, input: Any, rank: int) -> None:
    if input.ndim < rank:
        raise RuntimeError(
            f"{name}: input tensor must have at least {rank} dimensions, but has {input.ndim}"
        )


@composite(method=True)
def fliplr(input: Tensor) -> Tensor:
    """Return a copy with the columns reversed."""
    _check_at_least("fliplr", input, 2)
    return _flip(input, (1,))


@composite(method=True)
def flipud(input: Tensor) -> Tensor:
    """Return a copy with the rows reversed."""
    _check_at_least("flipud", input, 1)
    return _flip(input, (0,))


def _rolled_order(
    shape: Shape, operands: Sequence[Strided], statics: Statics
) -> Sequence[int] | None:
    return None if statics["dims"] in (None, ()) else like_images(shape, operands, statics)


@op(method=True, widen=False, layout=each_result(_rolled_order))
def roll(
    input: Array, shifts: int | Sequence[int], dims: int | Sequence[int] | None = None
) -> Array:
    """Shift elements along dimensions, wrapping round. Without `dims`, shift them as one row."""
    steps, axes = as_shape((shifts,)), () if dims is None else as_shape((dims,))
    if len(steps) != (len(axes) or 1):
        raise RuntimeError(
            f"shifts and dimensions must align. shifts: {len(steps)}, dims: {len(axes)}"
        )
    if axes and not input.ndim:
        raise IndexError(f"Dimension specified as {axes[0]} but tensor has no dimensions")
    rolled = input if axes else input.reshape(input.size)
    for step, axis in zip(steps, axes or (0,)):
        rolled = jnp.roll(rolled, step, wrap_dim(axis, rolled.ndim))
    return rolled.reshape(input.shape)


def _rotated_order(
    shape: Shape, operands: Sequence[Strided], statics: Statics
) -> Sequence[int] | None:
    order, (first, second) = (
        common_order(operands[0][0], operands),
        wrap_dims(statics["dims"], len(shape)),
    )
    if statics["k"] % 4 == 0:
        return None
    return (
        [{first: second, second: first}.get(dim, dim) for dim in order]
        if statics["k"] % 2
        else order
    )


@op(method=True, widen=False, layout=each_result(_rotated_order, always=True))
def rot90(input: Array, k: int = 1, dims: Sequence[int] = (0, 1)) -> Array:
    """Rotate by `k` quarter turns, from the first of two dimensions towards the second."""
    _check_at_least("rot90", input, 2)
    inside = {dim % input.ndim for dim in dims if -input.ndim <= dim < input.ndim}
    if len(dims) != 2 or len(inside) != 2:
        raise RuntimeError(
            f"rot90: expected two different rotation dims of {input.ndim}, but got {list(dims)}"
        )
    return jnp.rot90(input, k, (dims[0], dims[1]))


def diagonal_numbers(shape: Sequence[Any]) -> Array:
    """Return, for a matrix of the last two sizes, how far above the diagonal each element is."""
    return jnp.arange(shape[-1], dtype="int32") - jnp.arange(shape[-2], dtype="int32")[:, None]


def _above(input: Array, diagonal: Array) -> Array:
    """Return how far above a diagonal, which may lie far outside, each element is."""
    return diagonal_numbers(input.shape) - jnp.clip(diagonal, -(2**30), 2**30).astype("int32")


@op(method=True, inplace=True, widen=False)
def tril(input: Array, diagonal: Scalar = 0) -> Array:
    """Return the matrices with zeros above a diagonal.

    The element in row `i` and column `j` of the last two dimensions is kept if
    `j - i <= diagonal`.

    Args:
        diagonal: 0 is the main diagonal, 1 the one above it and -1 the one below.

    Example:
        >>> torch.tril(torch.ones(3, 3))
        tensor([[1., 0., 0.],
                [1., 1., 0.],
                [1., 1., 1.]])
    """
    _check_at_least("tril", input, 2)
    return jnp.where(_above(input, diagonal) <= 0, input, jnp.zeros((), input.dtype))


@op(method=True, inplace=True, widen=False)
def triu(input: Array, diagonal: Scalar = 0) -> Array:
    """Return the matrices with zeros below a diagonal."""
    _check_at_least("triu", input, 2)
    return jnp.where(_above(input, diagonal) >= 0, input, jnp.zeros((), input.dtype))


@op(method=True, widen=False)
def diag_embed(input: Array, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Array:
    """Return matrices that hold the last dimension on a diagonal, and zeros elsewhere."""
    if not input.ndim:
        raise IndexError("diag_embed: the input must have at least one dimension")
    places = wrap_dim(dim1, input.ndim + 1), wrap_dim(dim2, input.ndim + 1)
    if places[0] == places[1]:
        raise RuntimeError(f"diagonal dimensions cannot be identical {dim1}, {dim2}")
    row = jnp.pad(input, [(0, 0)] * (input.ndim - 1) + [(max(offset, 0), max(-offset, 0))])
    on_diagonal = diagonal_numbers(row.shape[-1:] * 2) == offset
    matrices = jnp.where(on_diagonal, row[..., None, :], jnp.zeros((), input.dtype))
    return jnp.moveaxis(matrices, (-2, -1), places)


@composite(method=True, out=True)
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    """Return the matrix with a vector on a diagonal, or a copy of a matrix's diagonal."""
    if input.ndim not in (1, 2):
        raise RuntimeError(f"diag(): Supports 1D or 2D tensors. Got {input.ndim}D")
    return diag_embed(input, diagonal) if input.ndim == 1 else input.diagonal(diagonal).clone()


@composite(method=True)
def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    """Return the matrix with all of a tensor's elements on a diagonal."""
    return diag_embed(input.reshape(input.numel()), offset)


@op(dtypes=NUMERIC, method=True, autocast="cpu_float32")
def trace(input: Array) -> Array:
    """Return the sum of a matrix's diagonal."""
    if input.ndim != 2:
        raise RuntimeError(f"trace: expected a matrix, but got tensor with dim {input.ndim}")
    total = dtypes.int64.numpy if input.dtype.kind in "iu" else input.dtype
    return jnp.where(diagonal_numbers(input.shape) == 0, input, 0).sum(dtype=total)


@method
def fill_diagonal_(self: Tensor, fill_value: Tensor | complex, wrap: bool = False) -> Tensor:
    """Fill the main diagonal. With `wrap`, it starts again below itself in a tall matrix."""
    if self.ndim < 2 or (self.ndim > 2 and len(set(self.shape)) > 1):
        raise RuntimeError(
            f"fill_diagonal_ needs a matrix or dimensions of equal length, not {list(self.shape)}"
        )
    for start in range(0, len(self), self.shape[1] + 1) if wrap else (0,):
        line = self[start:]
        while line.ndim > 1:
            line = line.diagonal()
        line.fill_(fill_value)
    return self


def _with_part(input: Tensor, src: Tensor, part: Callable[[Tensor], Tensor]) -> Tensor:
    """Return a copy of `input` in which the view `part` holds `src`."""
    result = input.clone()
    view = part(result)
    if view.shape != src.shape:
        raise RuntimeError(
            "expected src to have a size equal to the slice of self. "
            f"src size = {list(src.shape)}, slice size = {list(view.shape)}"
        )
    view.copy_(src)
    return result


@composite(method=True)
def select_scatter(input: Tensor, src: Tensor, dim: int, index: int) -> Tensor:
    """Return a copy that holds `src` at one position of a dimension."""
    return _with_part(input, src, lambda copy: copy.select(dim, index))


@composite(method=True)
def slice_scatter(
    input: Tensor,
    src: Tensor,
    dim: int = 0,
    start: int | None = None,
    end: int | None = None,
    step: int = 1,
) -> Tensor:
    """Return a copy that holds `src` in a slice of a dimension."""
    key = (*(slice(None),) * wrap_dim(dim, input.ndim), slice(start, end, step))
    return _with_part(input, src, lambda copy: copy[key])


@composite(method=True)
def diagonal_scatter(
    input: Tensor, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1
) -> Tensor:
    """Return a copy that holds `src` on a diagonal."""
    return _with_part(input, src, lambda copy: copy.diagonal(offset, dim1, dim2))


@composite(method=True)
def as_strided_scatter(
    input: Tensor,
    src: Tensor,
    size: ShapeLike,
    stride: ShapeLike,
    storage_offset: int | None = None,
) -> Tensor:
    """Return a copy that holds `src` in any strided window on its storage."""
    start = input.storage_offset()
    memory = input.as_strided((input.untyped_storage().nbytes() // input.itemsize,), (1,), 0)
    offset = start if storage_offset is None else storage_offset
    written = _with_part(memory, src, lambda copy: copy.as_strided(size, stride, offset))
    return written.as_strided(input.shape, input.stride(), start)

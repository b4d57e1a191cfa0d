"""Reading elements at positions that a tensor gives."""

import math
from collections.abc import Sequence
from typing import Any, Literal, overload

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtorch._core import dtypes
from jtorch._core.size import broadcast_shape, wrap_dim
from jtorch._ops.arguments import refuse_out_of_another_dtype
from jtorch._tensor import (
    Index,
    Tensor,
    check_indices,
    composite,
    deliver,
    from_host,
    op,
    rows_with_sparse_gradient,
)

__all__ = [
    "argwhere", "gather", "index_select", "masked_select", "nonzero", "nonzero_static", "take",
    "take_along_dim", "unravel_index",
]  # fmt: skip


def check_bounds(input: Tensor, dim: int, index: Tensor, error: type, wraps: bool = False) -> None:
    """Raise `error` unless every index lies inside a dimension. With `wraps`, they may be < 0."""
    size = (input._spec.shape or (1,))[dim]

    def failure(bad: Any) -> Exception:
        return error(f"index {bad} is out of bounds for dimension {dim} with size {size}")

    check_indices(index, -size if wraps else 0, size, failure)


def check_along(input: Tensor, dim: int, index: Tensor) -> None:
    """Check the indices of a gather or a scatter."""
    check_bounds(input, dim, index, RuntimeError)


def check_flat(input: Tensor, index: Tensor) -> None:
    """Check indices into a tensor taken as one row."""
    size = input._spec.numel

    def failure(bad: Any) -> Exception:
        return IndexError(
            f"out of range: tried to access index {bad} on a tensor of {size} elements."
        )

    check_indices(index, -size, size, failure)


def check_index_dtype(name: str, index: Array, error: type = RuntimeError) -> None:
    """Raise unless `index` has a dtype that indices may have."""
    if index.dtype not in ("int64", "int32"):
        raise error(f"{name}(): Expected dtype int32/int64 for index, but got {index.dtype}")


def flat_positions(name: str, input: Array, dim: int, index: Array) -> Array:
    """Return the places in the flattened input that a gather or a scatter along `dim` visits."""
    check_index_dtype(name, index)
    shape, index = input.shape or (1,), jnp.atleast_1d(index)
    if index.ndim != len(shape):
        raise RuntimeError(
            f"{name}(): Index tensor must have the same number of dimensions as input tensor, "
            f"but has {index.ndim} and not {input.ndim}"
        )
    offsets: Any = 0
    for at, (size, limit) in enumerate(zip(index.shape, shape)):
        if at == dim or size == 1 == limit:
            continue
        if size > limit:
            raise RuntimeError(
                f"{name}(): Size does not match at dimension {at}: expected index "
                f"{list(index.shape)} to be no larger than self {list(shape)} apart from "
                f"dimension {dim}"
            )
        line = [size if each == at else 1 for each in range(index.ndim)]
        offsets += lax.broadcasted_iota("int64", line, at) * math.prod(shape[at + 1 :])
    stride = math.prod(shape[dim + 1 :])
    return (index if stride == 1 else index.astype("int64") * stride) + offsets


def take_along(input: Array, dim: int, index: Array) -> Array:
    """Return the elements at `index` along `dim`, which the caller has wrapped."""
    if not index.size:
        return jnp.zeros(index.shape, input.dtype)
    places = flat_positions("gather", input, dim, index)
    return take_rows(input.reshape(input.size), 0, places).reshape(index.shape)


def take_rows(input: Array, dim: int, index: Array) -> Array:
    """Return the slices at `index` along `dim`, which may be empty."""
    if not input.size:
        return jnp.zeros((*input.shape[:dim], *index.shape, *input.shape[dim + 1 :]), input.dtype)
    return jnp.take(input, index, dim, mode="clip")


@op(widen=False, check=check_along)
def _gather(input: Array, dim: int, index: Index) -> Array:
    return take_along(input, wrap_dim(dim, input.ndim), index)


@composite(method=True)
def gather(
    input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False, out: Tensor | None = None
) -> Tensor:
    """Return, for each element of `index`, the input's element at that position along `dim`.

    The result has the shape of `index`. For a matrix and `dim=1`, `result[i, j]` is
    `input[i, index[i, j]]`. Nothing is broadcast.

    Args:
        dim: The dimension that `index` points into.
        index: Integers from 0, in as many dimensions as `input` has. Apart from `dim`, none may
            be larger than the input's.
        sparse_grad: Make the input's gradient a sparse tensor.

    Example:
        >>> scores = torch.tensor([[10, 11, 12], [20, 21, 22]])
        >>> torch.gather(scores, 1, torch.tensor([[2], [0]]))
        tensor([[12],
                [20]])
    """
    result = _gather(input, dim, index)
    if sparse_grad and result.requires_grad and input.ndim:
        grid = np.indices(index.shape or (1,)).reshape(input.ndim, index.numel())
        coordinates = from_host(grid, input.device)
        coordinates[dim] = index.flatten()
        result = rows_with_sparse_gradient(input, coordinates, None).view(index.shape)
    if out is None:
        return result
    refuse_out_of_another_dtype(result, out)
    return deliver(result, out)


@composite(method=True, out=True)
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    """Like `gather`, but other dimensions broadcast. Without `dim`, both are taken as rows."""
    if indices.dtype is not dtypes.int64:
        raise RuntimeError(
            f"take_along_dim(): dtype of indices should be Long, not {indices.dtype}"
        )
    if dim is None:
        return gather(input.flatten(), 0, indices.flatten())
    if input.ndim != indices.ndim:
        raise RuntimeError(
            "take_along_dim(): input and indices should have the same number of dimensions, "
            f"but got {input.ndim} and {indices.ndim}"
        )
    result = _take_along_dim(input, wrap_dim(dim, input.ndim), indices)
    check_bounds(input, dim, indices, RuntimeError, wraps=True)
    return result


@op(widen=False)
def _take_along_dim(input: Array, dim: int, index: Index) -> Array:
    if not input.ndim:
        return input
    shape = broadcast_shape(*((*x.shape[:dim], 1, *x.shape[dim + 1 :]) for x in (input, index)))
    if not input.size:
        return jnp.zeros((*shape[:dim], index.shape[dim], *shape[dim + 1 :]), input.dtype)
    # Only the positions broadcast, since the input might then be far larger than the result.
    lines = (*input.shape[:dim], 1, *input.shape[dim + 1 :])
    starts = flat_positions("take_along_dim", input, dim, jnp.zeros(lines, "int64"))
    steps = jnp.where(index < 0, index + input.shape[dim], index) * math.prod(
        input.shape[dim + 1 :]
    )
    return take_rows(input.reshape(input.size), 0, starts + steps)


def _check_selected(input: Tensor, dim: int, index: Tensor) -> None:
    # PyTorch's type depends on which of its loops meets the index.
    rows = input.ndim > 1 and dim % input.ndim == 0
    check_bounds(input, dim, index, IndexError if rows or input.ndim == 1 else RuntimeError)


@op(method=True, widen=False, check=_check_selected)
def index_select(input: Array, dim: int, index: Index) -> Array:
    """Return the positions of a dimension that a vector of indices lists."""
    dim = wrap_dim(dim, input.ndim)
    if index.ndim > 1:
        raise IndexError(f"index_select(): Index is supposed to be a vector, not {index.ndim}D")
    check_index_dtype("index_select", index)
    if not input.ndim and index.size != 1:
        raise RuntimeError(f"index_select(): Index to scalar can have only 1 value: {index.size}")
    return take_rows(input, dim, index.reshape(index.size)) if input.ndim else input


@op(method=True, widen=False, check=check_flat)
def take(input: Array, index: Index) -> Array:
    """Return the elements at `index`, counting through the input as if it were one row."""
    if index.dtype != "int64":
        raise RuntimeError(f"take(): Expected a long tensor for index, but got {index.dtype}")
    return take_rows(input.reshape(input.size), 0, jnp.where(index < 0, index + input.size, index))


@op(widen=False)
def _masked_select(input: Array, places: Index) -> Array:
    return take_rows(input.reshape(input.size), 0, places)


@composite(method=True, out=True)
def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    """Return a vector of the elements where `mask` is true. The two broadcast."""
    if mask.dtype is not dtypes.bool_:
        raise RuntimeError(f"masked_select: expected BoolTensor for mask, but got {mask.dtype}")
    shape = broadcast_shape(input.shape, mask.shape)
    places = np.flatnonzero(np.broadcast_to(mask._host(), shape))
    return _masked_select(input.expand(shape), from_host(places, mask.device))


@composite(method=True)
def argwhere(input: Tensor) -> Tensor:
    """Return a row with the indices of each element that is not zero."""
    columns = np.ascontiguousarray(np.argwhere(input._host()).T, np.int64)
    if len(columns) == 1:
        return from_host(columns.T, input.device)
    return from_host(columns, input.device).t()


@overload
def nonzero(input: Tensor, *, as_tuple: Literal[False] = False) -> Tensor: ...
@overload
def nonzero(input: Tensor, *, as_tuple: Literal[True]) -> tuple[Tensor, ...]: ...
@overload
def nonzero(input: Tensor, *, as_tuple: bool) -> Any: ...
@composite(method=True)
def nonzero(input: Tensor, *, as_tuple: bool = False, out: Tensor | None = None) -> Any:
    """Return the indices of the elements that are not zero: as rows, or a vector a dimension."""
    if not as_tuple:
        refuse_out_of_another_dtype(result := argwhere(input), out)
        return result if out is None else deliver(result, out)
    if out is not None:
        raise TypeError("nonzero does not support the out kwarg when as_tuple is True")
    found = np.nonzero(np.atleast_1d(input._host()))
    return tuple(from_host(np.ascontiguousarray(each), input.device) for each in found)


@op(method=True, widen=False)
def nonzero_static(input: Array, *, size: int, fill_value: int = -1) -> Array:
    """Like `nonzero`, but cut or filled to `size` rows, so that no value need be read."""
    if size < 0:
        raise RuntimeError(f"nonzero_static: 'size' must be an non-negative integer, not {size}")
    if not input.ndim or not input.size:
        return jnp.full((size, input.ndim), fill_value, "int64")
    return jnp.argwhere(input, size=size, fill_value=fill_value).astype("int64")


def unravel_index(indices: Tensor, shape: int | Sequence[int]) -> tuple[Tensor, ...]:
    """Return the index along each dimension of `shape` for positions in a flattened tensor."""
    sizes = tuple(shape) if isinstance(shape, Sequence) else (shape,)
    if indices.dtype.kind != "i" or not all(isinstance(size, int) for size in sizes):
        raise TypeError(f"expected integer indices and shape, but got {indices.dtype} and {shape}")
    if min(sizes, default=0) < 0:
        raise ValueError(f"'shape' cannot have negative values, but got {sizes}")
    flat = indices.long()
    return tuple(flat // math.prod(sizes[at + 1 :]) % size for at, size in enumerate(sizes))

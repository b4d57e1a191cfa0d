"""Joining tensors, and cutting them into nearly equal parts."""

import itertools
from collections.abc import Callable, Sequence
from operator import index
from typing import Any, overload

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtorch._core import dtypes
from jtorch._core.errors import warn_once
from jtorch._core.geometry import channels_last_order, looks_channels_last
from jtorch._core.size import Shape, SizeOrShape, as_shape, wrap_dim
from jtorch._tensor import Tensor, are_dense, composite, is_row_major, joined, op
from jtorch._tensor.dispatch.layout_rules import (
    Statics,
    Strided,
    each_result,
    with_unit_dim,
)

__all__ = [
    "atleast_1d", "atleast_2d", "atleast_3d", "block_diag", "cartesian_prod", "cat", "column_stack",
    "combinations", "concat", "concatenate", "dsplit", "dstack", "hsplit", "hstack", "meshgrid",
    "row_stack", "stack", "tensor_split", "vsplit", "vstack",
]  # fmt: skip


# A longer list is joined without tracing, if its tensors need no conversion.
_MAX_TRACED = 8


def _check_listed(tensors: Sequence[Tensor]) -> None:
    if isinstance(tensors, Tensor):
        raise TypeError("argument 'tensors' must be tuple of Tensors, not Tensor")


def _join(traced: Callable[..., Tensor], tensors: Sequence[Tensor], dim: int) -> Tensor:
    _check_listed(tensors)
    if len(tensors) <= _MAX_TRACED or not are_dense(tensors):
        return traced(tensors, dim)
    is_stack, specs = traced is _stack, {each._spec for each in tensors}
    if not is_stack and any(spec.shape in ((), (0,)) for spec in specs):
        return traced(tensors, dim)
    at = wrap_dim(dim, tensors[0].ndim + is_stack)
    others = {
        s.shape if is_stack else (s.shape[:at], s.shape[at + 1 :], len(s.shape)) for s in specs
    }
    is_uniform = len(others) == len({(spec.dtype, spec.device) for spec in specs}) == 1
    is_image = tensors[0].ndim > 2 and not is_row_major(tensors[0])  # It may decide the layout.
    if not is_uniform or is_image:
        return traced(tensors, dim)
    return joined(tensors, at, is_stack)


def _joined_order(
    shape: Shape, operands: Sequence[Strided], statics: Statics
) -> Sequence[int] | None:
    are_channels_last = all(looks_channels_last(*each) for each in operands)
    return channels_last_order(len(shape)) if are_channels_last else None


def _stacked_order(
    shape: Shape, operands: Sequence[Strided], statics: Statics
) -> Sequence[int] | None:
    """Return the order of a concatenation whose joined dimension is then split in two."""
    rank, at = len(shape) - 1, statics["dim"] % len(shape)
    if at == rank:
        return _joined_order(shape, [with_unit_dim(each, at) for each in operands], statics)
    if (joined := _joined_order(shape[1:], operands, statics)) is None:
        return None
    return [new for dim in joined for new in range(dim + (dim > at), dim + (dim >= at) + 1)]


@composite(out=True)
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Join tensors along an existing dimension. Those of shape `(0,)` are skipped.

    Along `dim`, the result's size is the sum of theirs. Mixed dtypes are promoted.

    Args:
        tensors: A list or tuple of tensors, whose sizes match in every other dimension.
        dim: The dimension along which they are joined.

    Example:
        >>> x = torch.tensor([[1, 2]])
        >>> torch.cat([x, x])
        tensor([[1, 2],
                [1, 2]])
        >>> torch.cat([x, x], dim=1)
        tensor([[1, 2, 1, 2]])
    """
    return _join(_cat, tensors, dim)


@op(widen=False, layout=each_result(_joined_order))
def _cat(tensors: Sequence[Array], dim: int) -> Array:
    if not tensors:
        raise ValueError("torch.cat(): expected a non-empty list of Tensors")
    for position, tensor in enumerate(tensors):
        if not tensor.ndim:
            raise RuntimeError(
                f"zero-dimensional tensor (at position {position}) cannot be concatenated"
            )
    parts = {position: each for position, each in enumerate(tensors) if each.shape != (0,)}
    if not parts:
        return tensors[0]
    first = next(iter(parts.values()))
    dim = wrap_dim(dim, first.ndim)
    for position, part in parts.items():
        if part.ndim != first.ndim:
            raise RuntimeError(
                f"Tensors must have same number of dimensions: got {first.ndim} and {part.ndim}"
            )
        for at, (expected, size) in enumerate(zip(first.shape, part.shape)):
            if at != dim and size != expected:
                raise RuntimeError(
                    f"Sizes of tensors must match except in dimension {dim}. Expected size "
                    f"{expected} but got size {size} for tensor number {position} in the list."
                )
    return lax.concatenate(list(parts.values()), dim)


@composite(out=True)
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Join tensors of one shape along a new dimension.

    Args:
        tensors: A list or tuple of tensors.
        dim: The new dimension's position in the result. Its size is `len(tensors)`.

    Example:
        >>> x, y = torch.tensor([1, 2, 3]), torch.tensor([4, 5, 6])
        >>> torch.stack([x, y])
        tensor([[1, 2, 3],
                [4, 5, 6]])
        >>> torch.stack([x, y], dim=1).shape
        torch.Size([3, 2])
    """
    return _join(_stack, tensors, dim)


@op(widen=False, layout=each_result(_stacked_order))
def _stack(tensors: Sequence[Array], dim: int) -> Array:
    if not tensors:
        raise RuntimeError("stack expects a non-empty TensorList")
    for position, tensor in enumerate(tensors):
        if tensor.shape != tensors[0].shape:
            raise RuntimeError(
                f"stack expects each tensor to be equal size, but got {list(tensors[0].shape)} at "
                f"entry 0 and {list(tensor.shape)} at entry {position}"
            )
    return jnp.stack(tensors, wrap_dim(dim, tensors[0].ndim + 1))


def _listed(tensors: Sequence[Any]) -> Sequence[Tensor]:
    """Return the tensors of a `*tensors` argument, given one by one or as one sequence."""
    return tensors[0] if len(tensors) == 1 and isinstance(tensors[0], list | tuple) else tensors


def _each(tensors: Sequence[Any], padded: Callable[[Tensor], Tensor]) -> Any:
    if len(tensors) == 1 and isinstance(tensors[0], Tensor):
        return padded(tensors[0])
    return tuple(map(padded, _listed(tensors)))


@overload
def atleast_1d(tensor: Tensor, /) -> Tensor: ...
@overload
def atleast_1d(*tensors: Tensor | Sequence[Tensor]) -> Any: ...
def atleast_1d(*tensors: Any) -> Any:
    """Return each tensor as a view with at least one dimension."""
    return _each(tensors, lambda each: each if each.ndim else each[None])


@overload
def atleast_2d(tensor: Tensor, /) -> Tensor: ...
@overload
def atleast_2d(*tensors: Tensor | Sequence[Tensor]) -> Any: ...
def atleast_2d(*tensors: Any) -> Any:
    """Return each tensor as a view with at least two dimensions. A vector becomes a row."""
    return _each(tensors, lambda each: each if each.ndim > 1 else atleast_1d(each)[None])


@overload
def atleast_3d(tensor: Tensor, /) -> Tensor: ...
@overload
def atleast_3d(*tensors: Tensor | Sequence[Tensor]) -> Any: ...
def atleast_3d(*tensors: Any) -> Any:
    """Return each tensor as a view with at least three dimensions. A matrix gains a last one."""
    return _each(tensors, lambda each: each if each.ndim > 2 else atleast_2d(each)[..., None])


def _some(name: str, tensors: Sequence[Tensor]) -> Sequence[Tensor]:
    _check_listed(tensors)
    if not len(tensors):
        raise RuntimeError(f"{name} expects a non-empty TensorList")
    return tensors


@composite(out=True)
def hstack(tensors: Sequence[Tensor]) -> Tensor:
    """Join vectors end to end, or other tensors along their second dimension."""
    parts = atleast_1d(_some("hstack", tensors))
    return cat(parts, 0 if parts[0].ndim == 1 else 1)


@composite(out=True)
def vstack(tensors: Sequence[Tensor]) -> Tensor:
    """Join tensors along their first dimension, taking vectors as rows."""
    return cat(atleast_2d(_some("vstack", tensors)), 0)


@composite(out=True)
def dstack(tensors: Sequence[Tensor]) -> Tensor:
    """Join tensors along their third dimension."""
    return cat(atleast_3d(_some("dstack", tensors)), 2)


@composite(out=True)
def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    """Join tensors along their second dimension, taking vectors as columns."""
    parts = _some("column_stack", tensors)
    return cat([each if each.ndim > 1 else each.reshape(each.numel(), 1) for each in parts], 1)


@op(widen=False)
def _block_diag(blocks: Sequence[Array]) -> Array:
    width, start, rows = sum(block.shape[1] for block in blocks), 0, []
    for block in blocks:
        rows.append(jnp.pad(block, ((0, 0), (start, width - start - block.shape[1]))))
        start += block.shape[1]
    return lax.concatenate(rows, 0) if rows else jnp.zeros((1, 0), "float32")


def block_diag(*tensors: Tensor) -> Tensor:
    """Return a matrix with the given ones along its diagonal, and zeros elsewhere."""
    for position, tensor in enumerate(tensors):
        if tensor.ndim > 2:
            raise RuntimeError(
                "torch.block_diag: Input tensors must have 2 or fewer dimensions. "
                f"Input {position} has {tensor.ndim} dimensions"
            )
    return _block_diag(atleast_2d(tensors))


def meshgrid(
    *tensors: Tensor | Sequence[Tensor], indexing: str | None = None
) -> tuple[Tensor, ...]:
    """Return views of vectors, each spread over the grid that they span together."""
    lines = _some("meshgrid", _listed(tensors))
    if indexing not in (None, "ij", "xy"):
        raise RuntimeError(f'torch.meshgrid: indexing must be one of "xy" or "ij", not {indexing}')
    if indexing is None:
        warn_once(
            'torch.meshgrid: it will be required to pass the indexing argument. "ij" is used.'
        )
    for line in lines:
        if line.ndim > 1:
            raise RuntimeError(f"torch.meshgrid: Expected 0D or 1D tensors, not {line.ndim}D")
        if line.dtype is not lines[0].dtype or line.device is not lines[0].device:
            raise RuntimeError("meshgrid expects all tensors to have the same dtype and device")
    dims = list(range(len(lines)))
    if indexing == "xy":
        dims[:2] = dims[1::-1]
    shape = [lines[at].numel() for at in dims]
    return tuple(
        line.view([size if at == dim else 1 for at, size in enumerate(shape)]).expand(shape)
        for line, dim in zip(lines, dims)
    )


def cartesian_prod(*tensors: Tensor) -> Tensor:
    """Return a row for every way to pick one element from each vector."""
    for tensor in tensors:
        if tensor.ndim != 1:
            raise RuntimeError(f"Expect a 1D vector, but got shape {list(tensor.shape)}")
    return tensors[0] if len(tensors) == 1 else stack(meshgrid(tensors), -1).flatten(0, -2)


def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    """Return a row for every way to choose `r` elements of a vector."""
    if input.ndim != 1 or r < 0:
        raise RuntimeError(f"Expect a 1D vector and r >= 0, but got {list(input.shape)} and {r}")
    if r == 0:
        return input.detach()[:0].clone()
    choose = itertools.combinations_with_replacement if with_replacement else itertools.combinations
    return input[np.fromiter(choose(range(len(input)), r), (np.int64, (r,)))]


@composite(method=True)
def tensor_split(
    input: Tensor, indices_or_sections: SizeOrShape | None = None, dim: int = 0, **named: Any
) -> tuple[Tensor, ...]:
    """Return views along a dimension: a number of nearly equal ones, or cut at given indices."""
    if not input.ndim:
        raise RuntimeError("tensor_split expected at least a 1-dimensional tensor, but got 0 dims")
    cuts, dim = _cuts(indices_or_sections, **named), wrap_dim(dim, input.ndim)
    if isinstance(cuts, int):
        if cuts <= 0:
            raise RuntimeError(f"number of sections must be larger than 0, got {cuts}")
        size, extra = divmod(input.shape[dim], cuts)
        return input.split([size + 1] * extra + [size] * (cuts - extra), dim)
    lead = (slice(None),) * dim
    return tuple(input[(*lead, slice(*ends))] for ends in itertools.pairwise((0, *cuts, None)))


def _cuts(
    given: Any, sections: Any = None, indices: Any = None, tensor_indices_or_sections: Any = None
) -> Any:
    """Return a count or a tuple of indices, under whichever name it was passed."""
    options = (given, sections, indices, tensor_indices_or_sections)
    cuts: Any = next((each for each in options if each is not None), None)
    if isinstance(cuts, Tensor):
        if cuts.dtype is not dtypes.int64 or cuts.ndim > 1:
            raise RuntimeError(
                "tensor_split expected a zero-dimensional or one-dimensional tensor of dtype long, "
                f"but got {cuts.dtype} with {cuts.ndim} dims"
            )
        cuts = cuts.tolist()
    return as_shape((cuts,)) if isinstance(cuts, Sequence) else index(cuts)


def _split_evenly(name: str, input: Tensor, cuts: Any, dim: int) -> tuple[Tensor, ...]:
    if input.ndim <= dim or (name == "vsplit" and input.ndim < 2):
        raise RuntimeError(f"torch.{name} requires more dimensions than {input.ndim}")
    if isinstance(cuts, int) and (cuts == 0 or input.shape[dim] % cuts):
        raise RuntimeError(
            f"torch.{name} attempted to split along dimension {dim}, but the size of the dimension "
            f"{input.shape[dim]} is not divisible by the split_size {cuts}!"
        )
    return tensor_split(input, cuts, dim)


@composite(method=True)
def hsplit(
    input: Tensor, indices_or_sections: SizeOrShape | None = None, **named: Any
) -> tuple[Tensor, ...]:
    """Return views that divide a vector, or the second dimension of any other tensor."""
    return _split_evenly("hsplit", input, _cuts(indices_or_sections, **named), int(input.ndim > 1))


@composite(method=True)
def vsplit(
    input: Tensor, indices_or_sections: SizeOrShape | None = None, **named: Any
) -> tuple[Tensor, ...]:
    """Return views that divide the first dimension."""
    return _split_evenly("vsplit", input, _cuts(indices_or_sections, **named), 0)


@composite(method=True)
def dsplit(
    input: Tensor, indices_or_sections: SizeOrShape | None = None, **named: Any
) -> tuple[Tensor, ...]:
    """Return views that divide the third dimension."""
    return _split_evenly("dsplit", input, _cuts(indices_or_sections, **named), 2)


concat = concatenate = cat
row_stack = vstack

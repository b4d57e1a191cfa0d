"""Making CSR and CSC tensors from their parts."""

from typing import Any

import numpy as np

from jtorch._core import dtypes, layouts
from jtorch._core.devices import DeviceLike
from jtorch._core.dtypes import DTypeLike
from jtorch._core.size import ShapeLike, as_shape
from jtorch._ops.creation.from_data import as_tensor
from jtorch._tensor import Tensor, from_host
from jtorch._tensor.variants.compressed import COMPRESSED, Pattern, assemble_compressed


def sparse_compressed_tensor(
    compressed_indices: Any,
    plain_indices: Any,
    values: Any,
    size: ShapeLike | None = None,
    *,
    dtype: DTypeLike | None = None,
    layout: layouts.layout | None = None,
    device: DeviceLike | None = None,
    pin_memory: bool = False,
    requires_grad: bool = False,
    check_invariants: bool | None = None,
) -> Tensor:
    """Return a tensor in the layout `sparse_csr` or `sparse_csc`.

    Indices are always checked against the size. With `check_invariants`, those of each row or
    column must also be sorted and distinct.
    """
    if layout not in COMPRESSED:
        raise NotImplementedError(f"The compressed layouts are {COMPRESSED}, not {layout}")
    if pin_memory:
        raise NotImplementedError("pin_memory=True is not supported for sparse tensors")
    values = as_tensor(values, dtype, device)
    pointers, plain = (
        as_tensor(each, None if hasattr(each, "dtype") else dtypes.int64, values.device).clone()
        for each in (compressed_indices, plain_indices)
    )
    _check_parts(pointers, plain, values)
    starts, others = pointers._host(), plain._host()
    step = 1 if layout is layouts.sparse_csr else -1
    least = starts.shape[-1] - 1, int(others.max(initial=-1)) + 1
    batch, dense = starts.shape[:-1], tuple(values.shape[plain.ndim :])
    size = (*batch, *least[::step], *dense) if size is None else as_shape(size)
    matrix = size[len(batch) :][:2][::step]
    if size != (*batch, *matrix[::step], *dense) or len(matrix) < 2 or matrix[0] != least[0]:
        raise RuntimeError(
            f"The size {list(size)} does not fit compressed indices of size {list(starts.shape)} "
            f"and values of size {list(values.shape)}"
        )
    if matrix[1] < least[1] or others.min(initial=0) < 0:
        raise RuntimeError(f"`0 <= plain_indices < {matrix[1]}` is not satisfied.")
    is_bounded = (starts[..., 0] == 0).all() and (starts[..., -1] == plain.shape[-1]).all()
    if not is_bounded or (starts[..., 1:] < starts[..., :-1]).any():
        raise RuntimeError(f"The compressed indices must rise from 0 to nnz, {plain.shape[-1]}")
    if check_invariants and not Pattern(layouts.sparse_csr, pointers, plain).expanded()[1]:
        raise RuntimeError("The plain indices of each row or column must be sorted and distinct")
    entries = values.flatten(0, plain.ndim - 1)
    made = assemble_compressed(Pattern(layout, pointers, plain), entries, size)
    return made.requires_grad_() if requires_grad else made


def _check_parts(pointers: Tensor, plain: Tensor, values: Tensor) -> None:
    if pointers.dtype is not plain.dtype or plain.dtype not in (dtypes.int32, dtypes.int64):
        raise RuntimeError(
            f"The indices must both be int32 or both int64, not {pointers.dtype} and {plain.dtype}"
        )
    is_alike = pointers.ndim == plain.ndim > 0 and pointers.shape[:-1] == plain.shape[:-1]
    if not (is_alike and pointers.shape[-1] and values.shape[: plain.ndim] == plain.shape):
        raise RuntimeError(
            "Expected compressed indices of size (*batch, n + 1), plain ones of (*batch, nnz) and "
            f"values of (*batch, nnz, *dense), but got {list(pointers.shape)}, {list(plain.shape)} "
            f"and {list(values.shape)}"
        )


def sparse_csr_tensor(
    crow_indices: Any, col_indices: Any, values: Any, size: ShapeLike | None = None, **options: Any
) -> Tensor:
    """Return the matrix whose row `i` has the entries from `crow_indices[i]` to the next start.

    The keywords are those of `sparse_compressed_tensor`.

    Example:
        >>> torch.sparse_csr_tensor([0, 2, 3], [0, 2, 1], [1.0, 2.0, 3.0]).to_dense()
        tensor([[1., 0., 2.],
                [0., 3., 0.]])
    """
    return _in_layout(layouts.sparse_csr, crow_indices, col_indices, values, size, **options)


def sparse_csc_tensor(
    ccol_indices: Any, row_indices: Any, values: Any, size: ShapeLike | None = None, **options: Any
) -> Tensor:
    """Like `sparse_csr_tensor`, with the entries listed column by column."""
    return _in_layout(layouts.sparse_csc, ccol_indices, row_indices, values, size, **options)


def _in_layout(own: layouts.layout, *parts: Any, layout: Any = None, **options: Any) -> Tensor:
    if layout not in (None, own):
        raise RuntimeError(f"layout must be {own} but got {layout}")
    return sparse_compressed_tensor(*parts, layout=own, **options)


def _convert_indices_from_coo_to_csr(
    input: Tensor, size: int, *, out_int32: bool = False
) -> Tensor:
    """Return where each of `size` rows starts among sorted row indices, and then their count."""
    starts = input._host().searchsorted(np.arange(size + 1))
    return from_host(starts.astype(np.int32 if out_int32 else np.int64), input.device)


def _convert_indices_from_csr_to_coo(
    crow_indices: Tensor, col_indices: Tensor, *, out_int32: bool = False, transpose: bool = False
) -> Tensor:
    """Return a column of coordinates for each entry of a CSR matrix."""
    layout = layouts.sparse_csc if transpose else layouts.sparse_csr
    coordinates, _ = Pattern(layout, crow_indices, col_indices).expanded()
    return coordinates.to(dtypes.int32 if out_int32 else dtypes.int64)

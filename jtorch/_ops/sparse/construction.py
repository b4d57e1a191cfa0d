"""Making sparse tensors, and what dense ones answer when asked about sparsity."""

import math
from typing import Any

import numpy as np

from jtorch._core import dtypes, layouts
from jtorch._core.devices import DeviceLike
from jtorch._core.dtypes import DTypeLike
from jtorch._core.size import ShapeLike, as_shape
from jtorch._ops.creation.factories import zeros
from jtorch._ops.creation.from_data import as_tensor
from jtorch._tensor import Tensor, check_indices, from_host, method
from jtorch._tensor.variants.compressed import COMPRESSED, CompressedTensor, compressed
from jtorch._tensor.variants.sparse import SparseTensor, assemble, keys_of, sampled


def sparse_coo_tensor(
    indices: Any = None,
    values: Any = None,
    size: ShapeLike | None = None,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    pin_memory: bool = False,
    requires_grad: bool = False,
    check_invariants: bool | None = None,
    is_coalesced: bool | None = None,
    options: Any = None,
) -> Tensor:
    """Return the tensor with `values` at the coordinates that are the columns of `indices`.

    Given only a size, it has no entries. Coordinates are always checked against the size.
    """
    if pin_memory:
        raise NotImplementedError("sparse_coo_tensor: pin_memory=True is not supported")
    if options is not None:
        dtype, device, requires_grad = options.dtype(), options.device(), options.requires_grad()
    if values is None:
        size = as_shape(indices if size is None else size)
        indices, values = zeros(len(size), 0), zeros(0, dtype=dtype, device=device)
    values = as_tensor(values, dtype, device)
    values = values if values.ndim else values[None]
    indices = as_tensor(indices, dtypes.int64, values.device)
    if indices.ndim != 2 or indices.shape[1] != len(values):
        raise RuntimeError(
            "sparse_coo_tensor: indices must be sparse_dim x nnz, and values must have nnz rows, "
            f"but their sizes are {list(indices.shape)} and {list(values.shape)}"
        )
    if size is None:
        size = (*(indices._host().max(1, initial=-1) + 1).tolist(), *values.shape[1:])
    size = as_shape(size)
    _check_fit(indices, values, size)
    if is_coalesced and check_invariants and (np.diff(keys_of(indices, size)) <= 0).any():
        raise RuntimeError("cannot set is_coalesced to true if indices are unsorted or repeat")
    made = assemble(indices, values, size, bool(is_coalesced))
    return made.requires_grad_() if requires_grad else made


def legacy_sparse(dtype: Any, device: Any, *arguments: Any, size: Any = None) -> Tensor:
    """Build what calling a class such as `sparse.FloatTensor` gives: from parts, or from sizes."""
    if not (arguments and isinstance(arguments[0], Tensor)):
        shape = as_shape(size or arguments or (0,))
        return sparse_coo_tensor(size=shape, dtype=dtype, device=device)
    indices, values, size = (*arguments, size)[:3]
    if values.dtype is not dtype or values.device.type != device.type:
        raise RuntimeError(
            f"expected values of {dtype} on {device.type}, not {values.dtype} on {values.device}"
        )
    return sparse_coo_tensor(indices, values, size)


def _check_fit(indices: Tensor, values: Tensor, size: tuple[int, ...]) -> None:
    rank = len(indices)
    if len(size) < rank or size[rank:] != values.shape[1:] or min(size, default=0) < 0:
        raise RuntimeError(
            f"sparse_coo_tensor: the size {list(size)} does not fit {rank} sparse dimensions and "
            f"values of size {list(values.shape)}"
        )
    for dim in range(rank):

        def outside(index: Any, dim: int = dim) -> Exception:
            return RuntimeError(
                f"size is inconsistent with indices: for dim {dim}, size is {size[dim]} but found "
                f"index {index}"
            )

        check_indices(indices[dim], 0, size[dim], outside)


@method
def to_sparse(
    self: Tensor,
    sparse_dim: int | None = None,
    *,
    layout: layouts.layout | None = None,
    blocksize: Any = None,
    dense_dim: int | None = None,
) -> Tensor:
    """Return a sparse copy, whose first `sparse_dim` dimensions, by default all, are sparse."""
    if layout not in (None, layouts.sparse_coo, *COMPRESSED) or blocksize is not None:
        raise NotImplementedError("to_sparse: the sparse layouts are COO, CSR and CSC")
    if dense_dim is not None:
        sparse_dim = self.ndim - dense_dim
    if isinstance(self, SparseTensor):
        if sparse_dim not in (None, self.ndim - self.dense_dim()):
            raise RuntimeError("to_sparse: a sparse tensor's sparse_dim cannot be changed")
        if self.layout is (layout or layouts.sparse_coo):
            return self
        if layout is None or layout is layouts.sparse_coo:
            coordinates, entries, is_coalesced = self._parts()
            return assemble(coordinates, entries.clone(), self.shape, is_coalesced)
        index = self._pattern.plain.dtype if isinstance(self, CompressedTensor) else dtypes.int64
        return compressed(self, layout, index)
    if layout in COMPRESSED:
        return to_sparse(to_sparse(self, sparse_dim), layout=layout)
    rank = self.ndim if sparse_dim is None else sparse_dim
    if not min(1, self.ndim) <= rank <= self.ndim:
        raise RuntimeError(f"to_sparse: sparse_dim must be in [1, {self.ndim}], but it is {rank}")
    used = (self != 0)._host().reshape(*self.shape[:rank], math.prod(self.shape[rank:])).any(-1)
    coordinates = from_host(np.ascontiguousarray(np.argwhere(used).T), self.device)
    return assemble(coordinates, sampled(self, coordinates), self.shape, True)


@method
def to_sparse_coo(self: Tensor) -> Tensor:
    """Return this tensor in the COO layout."""
    return to_sparse(self)


@method
def to_sparse_csr(self: Tensor, dense_dim: int | None = None) -> Tensor:
    """Return this matrix, or batch of them, compressed by rows."""
    return to_sparse(self, layout=layouts.sparse_csr, dense_dim=dense_dim)


@method
def to_sparse_csc(self: Tensor, dense_dim: int | None = None) -> Tensor:
    """Return this matrix, or batch of them, compressed by columns."""
    return to_sparse(self, layout=layouts.sparse_csc, dense_dim=dense_dim)


@method
def to_dense(
    self: Tensor, dtype: DTypeLike | None = None, *, masked_grad: bool | None = None
) -> Tensor:
    """Return this tensor, which is dense already."""
    return self.to(dtype=dtype)


@method
def sparse_mask(self: Tensor, mask: Any) -> Tensor:
    """Return the sparse tensor with this one's elements at the coordinates of `mask`."""
    if not isinstance(mask, SparseTensor) or mask.shape != self.shape:
        raise RuntimeError(f"sparse_mask: the mask must be sparse and of size {list(self.shape)}")
    if isinstance(mask, CompressedTensor):
        return mask._with_entries(sampled(self, mask._coordinates))
    coordinates, coalesced = mask._coordinates, mask._coalesced
    return assemble(coordinates, sampled(self, coordinates), self.shape, coalesced)


@method
def sparse_dim(self: Tensor) -> int:
    """Return the number of sparse dimensions."""
    return 0


@method
def dense_dim(self: Tensor) -> int:
    """Return the number of dimensions that are not sparse."""
    return self.ndim - self.sparse_dim()


def _attach_refusal(name: str, kind: str) -> None:
    def refuse(self: Tensor) -> Any:
        """Only sparse tensors have this."""
        raise RuntimeError(f"{name} expected sparse {kind} tensor layout but got {self.layout}")

    refuse.__name__ = name
    method(refuse)


for _name in ("coalesce", "is_coalesced", "indices", "values", "_indices", "_values", "_nnz"):
    _attach_refusal(_name, "coordinate")
for _name in ("crow_indices", "col_indices", "ccol_indices", "row_indices"):
    _attach_refusal(_name, "compressed")

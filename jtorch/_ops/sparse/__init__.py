"""Sparse tensors, in the layouts COO, CSR and CSC."""

from jtorch._ops.sparse import forms  # noqa: F401
from jtorch._ops.sparse.compression import (
    _convert_indices_from_coo_to_csr,
    _convert_indices_from_csr_to_coo,
    sparse_compressed_tensor,
    sparse_csc_tensor,
    sparse_csr_tensor,
)
from jtorch._ops.sparse.construction import sparse_coo_tensor
from jtorch._ops.sparse.products import matrix_product as spmm

__all__ = [
    "_convert_indices_from_coo_to_csr", "_convert_indices_from_csr_to_coo",
    "sparse_compressed_tensor", "sparse_coo_tensor", "sparse_csc_tensor", "sparse_csr_tensor",
    "spmm",
]  # fmt: skip

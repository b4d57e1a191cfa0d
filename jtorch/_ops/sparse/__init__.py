"""Sparse tensors in coordinate (COO) format."""

from jtorch._ops.sparse.construction import sparse_coo_tensor
from jtorch._ops.sparse.forms import matrix_product as spmm

__all__ = ["sparse_coo_tensor", "spmm"]

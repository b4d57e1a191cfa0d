"""Sparse tensors in coordinate (COO) format."""

from jtorch._ops.sparse import forms as forms
from jtorch._ops.sparse.conversion import sparse_coo_tensor

__all__ = ["sparse_coo_tensor"]

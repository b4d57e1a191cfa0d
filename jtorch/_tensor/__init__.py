"""Tensors, their storage and their tape, and the declaration that makes ops on them."""

from jtorch._tensor import conversion, copying, gradients, indexing, reading, writes  # noqa: F401
from jtorch._tensor.dispatch.declaration import alias, attribute, composite, method, op
from jtorch._tensor.dispatch.layout_rules import ELEMENTWISE, LIKE_IMAGES, LIKE_INPUT
from jtorch._tensor.dispatch.operands import (
    ANY,
    FLOATING,
    INTEGRAL,
    NUMERIC,
    REAL,
    REAL_FLOATING,
    SAME,
    SAME_FLOATING,
    SAME_REAL_FLOATING,
    Dtypes,
    Exact,
    Index,
    Operand,
    Scalar,
)
from jtorch._tensor.storage.untyped import UntypedStorage
from jtorch._tensor.tensor import Tensor, from_host

__all__ = [
    "ANY",
    "ELEMENTWISE",
    "FLOATING",
    "INTEGRAL",
    "LIKE_IMAGES",
    "LIKE_INPUT",
    "NUMERIC",
    "REAL",
    "REAL_FLOATING",
    "SAME",
    "SAME_FLOATING",
    "SAME_REAL_FLOATING",
    "Dtypes",
    "Exact",
    "Index",
    "Operand",
    "Scalar",
    "Tensor",
    "UntypedStorage",
    "alias",
    "attribute",
    "composite",
    "from_host",
    "method",
    "op",
]

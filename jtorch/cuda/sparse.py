"""The legacy classes of sparse tensors on a GPU."""

from jtorch._core.layouts import sparse_coo
from jtorch._ops.creation.legacy_types import legacy_types
from jtorch._ops.sparse.construction import legacy_sparse

(
    BFloat16Tensor, BoolTensor, ByteTensor, CharTensor, DoubleTensor,
    FloatTensor, HalfTensor, IntTensor, LongTensor, ShortTensor,
) = legacy_types(__name__, "cuda", sparse_coo, legacy_sparse)  # fmt: skip

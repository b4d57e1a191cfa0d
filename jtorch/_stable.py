"""The private objects that pickles name.

Users' files hold these names, so neither they nor the arguments that they take may change. The
objects themselves may be defined anywhere.
"""

from typing import Any

from jtorch._core.hooks import RemovableHandle
from jtorch._core.naming import publish
from jtorch._core.options import Chosen as ChosenOptions
from jtorch._core.options import _holding as rebuild_options
from jtorch._tensor.methods.subclassing import _rebuild as rebuild_tensor
from jtorch._tensor.variants.compressed import _restored as rebuild_compressed_tensor
from jtorch._tensor.variants.quantized import _restored as rebuild_quantized_tensor
from jtorch._tensor.variants.sparse import _restored as rebuild_sparse_tensor

__all__ = [
    "ChosenOptions",
    "TensorHookHandle",
    "rebuild_compressed_tensor",
    "rebuild_options",
    "rebuild_quantized_tensor",
    "rebuild_sparse_tensor",
    "rebuild_tensor",
]


class TensorHookHandle(RemovableHandle):
    """The handle of a tensor's or an optimizer's hook, as version 0.1.0 pickled it.

    Those hooks are not pickled with their owners, so it has nothing to remove.
    """

    def __setstate__(self, state: Any) -> None:
        super().__setstate__((None, state["id"]) if isinstance(state, dict) else state)


publish(__name__)

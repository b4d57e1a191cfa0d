"""The private objects that pickles name.

Users' files hold these names, so neither they nor the arguments that they take may change. The
objects themselves may be defined anywhere.
"""

from jtorch._core.naming import publish
from jtorch._core.options import Chosen as ChosenOptions
from jtorch._core.options import _holding as rebuild_options
from jtorch._tensor.autograd.node import RemovableHook as TensorHookHandle
from jtorch._tensor.copying import _rebuild as rebuild_tensor
from jtorch._tensor.variants.sparse import _restored as rebuild_sparse_tensor

__all__ = [
    "ChosenOptions",
    "TensorHookHandle",
    "rebuild_options",
    "rebuild_sparse_tensor",
    "rebuild_tensor",
]

publish(__name__)

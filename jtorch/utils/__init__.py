"""Data loading, activation checkpointing and other utilities."""

from typing import TYPE_CHECKING, Any

from jtorch._core.lazy import submodule
from jtorch._tensor import swap_tensors as swap_tensors

if TYPE_CHECKING:
    from jtorch.utils import checkpoint as checkpoint
    from jtorch.utils import data as data
    from jtorch.utils import deterministic as deterministic
    from jtorch.utils import dlpack as dlpack
    from jtorch.utils import flop_counter as flop_counter
    from jtorch.utils import hooks as hooks
    from jtorch.utils import model_zoo as model_zoo
    from jtorch.utils import tensorboard as tensorboard
    from jtorch.utils import weak as weak
else:

    def __getattr__(name: str) -> Any:
        return submodule(__name__, name)

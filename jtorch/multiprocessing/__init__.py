"""Python's `multiprocessing`, with a `spawn` function. Tensors that it sends become shared."""

from multiprocessing import *
from typing import TYPE_CHECKING, Any

from jtorch._core.lazy import submodule as _submodule
from jtorch.multiprocessing.reductions import *
from jtorch.multiprocessing.reductions import init_reductions
from jtorch.multiprocessing.spawn import *

init_reductions()


if TYPE_CHECKING:
    from jtorch.multiprocessing import reductions as reductions
else:

    def __getattr__(name: str) -> Any:
        return _submodule(__name__, name)

"""Python's `multiprocessing`, with `spawn` as the default start method and a `spawn` function.

A child that is forked after JAX has run hangs at its first computation.
"""

import multiprocessing as _standard
from typing import Any

from jtorch._core.lazy import submodule as _submodule
from jtorch.multiprocessing._contexts import *
from jtorch.multiprocessing._contexts import get_context
from jtorch.multiprocessing.spawn import *


def __getattr__(name: str) -> Any:
    if name in _standard.__all__:
        return getattr(get_context(), name)
    return _submodule(__name__, name)

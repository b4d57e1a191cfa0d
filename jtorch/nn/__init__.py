"""Layers, losses and the tools to build models from them."""

from typing import TYPE_CHECKING, Any

from jtorch._core.lazy import submodule as _submodule
from jtorch.nn import functional as functional
from jtorch.nn import init as init
from jtorch.nn import modules as modules
from jtorch.nn import parameter as parameter
from jtorch.nn import utils as utils
from jtorch.nn.modules import *
from jtorch.nn.parameter import Buffer as Buffer
from jtorch.nn.parameter import Parameter as Parameter
from jtorch.nn.parameter import UninitializedBuffer as UninitializedBuffer
from jtorch.nn.parameter import UninitializedParameter as UninitializedParameter

# Names whose module is imported on first use.
_LAZY_NAMES = {"DataParallel": "parallel", "SyncBatchNorm": "parallel"}


if TYPE_CHECKING:
    from jtorch.nn import attention as attention
    from jtorch.nn import common_types as common_types
    from jtorch.nn import grad as grad
    from jtorch.nn import parallel as parallel
    from jtorch.nn.parallel import DataParallel as DataParallel
    from jtorch.nn.parallel import SyncBatchNorm as SyncBatchNorm
else:

    def __getattr__(name: str) -> Any:
        if name in _LAZY_NAMES:
            return getattr(_submodule(__name__, _LAZY_NAMES[name]), name)
        return _submodule(__name__, name)

"""Layers, losses and the tools to build models from them."""

from typing import Any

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
_HOMES = {"DataParallel": "parallel", "SyncBatchNorm": "parallel"}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(_submodule(__name__, _HOMES[name]), name)
    return _submodule(__name__, name)

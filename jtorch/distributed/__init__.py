"""Training on several processes and machines, on JAX's distributed runtime."""

from typing import TYPE_CHECKING, Any

from jtorch._core.lazy import submodule as _submodule
from jtorch._core.naming import publish as _publish
from jtorch.distributed._buckets import GradBucket as GradBucket
from jtorch.distributed._collectives import *
from jtorch.distributed._groups import *
from jtorch.distributed._messages import *
from jtorch.distributed._objects import *
from jtorch.distributed._programs import ReduceOp as ReduceOp
from jtorch.distributed._runtime import DistBackendError as DistBackendError
from jtorch.distributed._runtime import DistError as DistError
from jtorch.distributed._runtime import DistNetworkError as DistNetworkError
from jtorch.distributed._runtime import DistStoreError as DistStoreError
from jtorch.distributed._work import Work as Work
from jtorch.distributed.device_mesh import DeviceMesh as DeviceMesh
from jtorch.distributed.device_mesh import init_device_mesh as init_device_mesh

reduce_op = ReduceOp


if TYPE_CHECKING:
    from jtorch.distributed import algorithms as algorithms
    from jtorch.distributed import checkpoint as checkpoint
    from jtorch.distributed import device_mesh as device_mesh
    from jtorch.distributed import fsdp as fsdp
    from jtorch.distributed import launch as launch
    from jtorch.distributed import nn as nn
    from jtorch.distributed import run as run
    from jtorch.distributed import tensor as tensor
else:

    def __getattr__(name: str) -> Any:
        return _submodule(__name__, name)


_publish(__name__)

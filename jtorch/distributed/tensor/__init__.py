"""Tensors that are spread over the ranks of a device mesh."""

from jtorch._core.naming import publish as _publish
from jtorch.distributed.device_mesh import DeviceMesh as DeviceMesh
from jtorch.distributed.device_mesh import init_device_mesh as init_device_mesh
from jtorch.distributed.tensor import _forms as _forms
from jtorch.distributed.tensor import _reductions as _reductions
from jtorch.distributed.tensor._creation import *
from jtorch.distributed.tensor._dtensor import DTensor as DTensor
from jtorch.distributed.tensor.placement_types import Partial as Partial
from jtorch.distributed.tensor.placement_types import Placement as Placement
from jtorch.distributed.tensor.placement_types import Replicate as Replicate
from jtorch.distributed.tensor.placement_types import Shard as Shard

_publish(__name__)

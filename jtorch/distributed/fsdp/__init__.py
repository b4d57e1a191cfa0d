"""Fully sharded data parallelism: each rank keeps a part of every parameter."""

from jtorch._core.naming import publish as _publish
from jtorch.distributed.fsdp._fully_shard import fully_shard as fully_shard
from jtorch.distributed.fsdp._module import FSDPModule as FSDPModule
from jtorch.distributed.fsdp._module import UnshardHandle as UnshardHandle
from jtorch.distributed.fsdp._module import (
    register_fsdp_forward_method as register_fsdp_forward_method,
)
from jtorch.distributed.fsdp._policies import CPUOffloadPolicy as CPUOffloadPolicy
from jtorch.distributed.fsdp._policies import MixedPrecisionPolicy as MixedPrecisionPolicy
from jtorch.distributed.fsdp._policies import OffloadPolicy as OffloadPolicy

_publish(__name__)

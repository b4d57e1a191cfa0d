"""Data parallelism, over processes or over this process's devices."""

from typing import TYPE_CHECKING

from jtorch.nn.parallel.data_parallel import DataParallel as DataParallel
from jtorch.nn.parallel.data_parallel import data_parallel as data_parallel
from jtorch.nn.parallel.distributed import DistributedDataParallel as DistributedDataParallel
from jtorch.nn.parallel.parallel_apply import parallel_apply as parallel_apply
from jtorch.nn.parallel.replicate import replicate as replicate
from jtorch.nn.parallel.scatter_gather import gather as gather
from jtorch.nn.parallel.scatter_gather import scatter as scatter
from jtorch.nn.parallel.sync_batchnorm import SyncBatchNorm as SyncBatchNorm

if TYPE_CHECKING:  # Pyright does not see the submodules that an import binds.
    from jtorch.nn.parallel import distributed as distributed
    from jtorch.nn.parallel import scatter_gather as scatter_gather

"""Additions to data parallelism: uneven inputs, communication hooks and recomputation."""

from jtorch.distributed.algorithms import ddp_comm_hooks as ddp_comm_hooks
from jtorch.distributed.algorithms.join import Join as Join
from jtorch.distributed.algorithms.join import Joinable as Joinable
from jtorch.distributed.algorithms.join import JoinHook as JoinHook

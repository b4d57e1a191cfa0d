"""Settings of PyTorch's older FSDP, in which packages hold their options for `fully_shard` too."""

import dataclasses
import enum

StateDictType = enum.Enum("StateDictType", "FULL_STATE_DICT LOCAL_STATE_DICT SHARDED_STATE_DICT")


@dataclasses.dataclass
class ShardedStateDictConfig:
    """How to get a model's sharded state."""

    offload_to_cpu: bool = False


@dataclasses.dataclass
class ShardedOptimStateDictConfig:
    """How to get an optimizer's sharded state."""

    offload_to_cpu: bool = True


@dataclasses.dataclass
class FullStateDictConfig:
    """How to get a model's whole state."""

    offload_to_cpu: bool = False
    rank0_only: bool = False


@dataclasses.dataclass
class FullOptimStateDictConfig:
    """How to get an optimizer's whole state."""

    offload_to_cpu: bool = True
    rank0_only: bool = False

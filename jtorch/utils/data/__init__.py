"""Datasets, samplers and the DataLoader."""

from typing import TYPE_CHECKING

from jtorch.utils.data._utils.collate import default_collate, default_convert
from jtorch.utils.data._utils.worker import get_worker_info
from jtorch.utils.data.dataloader import DataLoader
from jtorch.utils.data.dataset import (
    ChainDataset,
    ConcatDataset,
    Dataset,
    IterableDataset,
    StackDataset,
    Subset,
    TensorDataset,
    random_split,
)
from jtorch.utils.data.distributed import DistributedSampler
from jtorch.utils.data.sampler import (
    BatchSampler,
    RandomSampler,
    Sampler,
    SequentialSampler,
    SubsetRandomSampler,
    WeightedRandomSampler,
)

if TYPE_CHECKING:  # Pyright does not see the submodules that an import binds.
    from jtorch.utils.data import dataloader as dataloader
    from jtorch.utils.data import dataset as dataset
    from jtorch.utils.data import distributed as distributed
    from jtorch.utils.data import sampler as sampler


__all__ = [
    "BatchSampler",
    "ChainDataset",
    "ConcatDataset",
    "DataLoader",
    "Dataset",
    "DistributedSampler",
    "IterableDataset",
    "RandomSampler",
    "Sampler",
    "SequentialSampler",
    "StackDataset",
    "Subset",
    "SubsetRandomSampler",
    "TensorDataset",
    "WeightedRandomSampler",
    "default_collate",
    "default_convert",
    "get_worker_info",
    "random_split",
]

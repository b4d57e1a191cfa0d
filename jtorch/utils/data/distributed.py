"""Sharing a dataset out among the processes of a distributed run."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any, TypeVar

import jtorch
from jtorch.utils.data.sampler import Sampler, count_groups, permutation

T_co = TypeVar("T_co", covariant=True)


class DistributedSampler(Sampler[T_co]):
    """This rank's share of the indices. Call `set_epoch` before each epoch for a new shuffle.

    All ranks get as many: the first indices are repeated, or with `drop_last` the last are cut.
    """

    def __init__(
        self: DistributedSampler[int],
        dataset: Any,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = True,
        seed: int = 0,
        drop_last: bool = False,
    ) -> None:
        if num_replicas is None:
            num_replicas = jtorch.distributed.get_world_size()
        if rank is None:
            rank = jtorch.distributed.get_rank()
        if not 0 <= rank < num_replicas:
            raise ValueError(
                f"Invalid rank {rank}, rank should be in the interval [0, {num_replicas - 1}]"
            )
        self.dataset = dataset
        self.num_replicas = num_replicas
        self.rank = rank
        self.shuffle = shuffle
        self.seed = seed
        self.drop_last = drop_last
        self.epoch = 0
        self.num_samples = count_groups(len(dataset), num_replicas, drop_last)
        self.total_size = self.num_samples * num_replicas

    def set_epoch(self, epoch: int) -> None:
        """Choose the shuffle. Every rank must give the same number."""
        self.epoch = epoch

    def __iter__(self) -> Iterator[Any]:
        size = len(self.dataset)
        if self.shuffle:
            order = permutation(size, jtorch.Generator().manual_seed(self.seed + self.epoch))
        else:
            order = list(range(size))
        endless = itertools.cycle(order)
        return itertools.islice(endless, self.rank, self.total_size, self.num_replicas)

    def __len__(self) -> int:
        return self.num_samples

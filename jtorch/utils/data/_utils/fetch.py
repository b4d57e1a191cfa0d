"""From the keys of a batch to the batch."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from jtorch._tensor import Tensor, from_host, host_memory, is_dense
from jtorch.utils.data._utils.collate import (
    collate_tensor_fn,
    default_collate,
    default_collate_fn_map,
)
from jtorch.utils.data.dataset import Subset, TensorDataset, get_samples

Fetcher = Callable[[Any], Any]


@dataclasses.dataclass
class FetchConfig:
    """All that a process needs to make batches."""

    dataset: Any
    batched: bool
    collate_fn: Callable[[Any], Any]
    drop_last: bool
    is_stream: bool

    def fetcher(self) -> Fetcher:
        """Start an epoch: return a function from keys to their batch.

        For an iterable dataset only the number of keys matters, and StopIteration ends it.
        """
        dataset, collate_fn = self.dataset, self.collate_fn
        if self.is_stream:
            return self._stream_fetcher()
        if not self.batched:
            return lambda key: collate_fn(dataset[key])
        stacks_tensors = default_collate_fn_map.get(Tensor) is collate_tensor_fn
        if collate_fn is default_collate and stacks_tensors and _is_rows_of_tensors(dataset):
            return lambda keys: _gather(dataset, keys)
        return lambda keys: collate_fn(get_samples(dataset, keys))

    def _stream_fetcher(self) -> Fetcher:
        stream = iter(self.dataset)
        if not self.batched:
            return lambda _: self.collate_fn(next(stream))
        # `chain` asks a finished stream for no more, in case it would start again.
        samples = itertools.chain(_Stream(stream))

        def fetch(keys: list[None]) -> Any:
            batch = list(itertools.islice(samples, len(keys)))
            if not batch or (self.drop_last and len(batch) < len(keys)):
                raise StopIteration
            return self.collate_fn(batch)

        return fetch


@dataclasses.dataclass
class _Stream:
    """Hands over an iterator without calling its `__iter__`, which may rewind it or be missing."""

    iterator: Any

    def __iter__(self) -> Any:
        return self.iterator


def _reads_as(dataset: Any, kind: type) -> bool:
    """Say whether `dataset` finds its samples just as `kind` does."""
    return isinstance(dataset, kind) and all(
        getattr(type(dataset), name, None) is getattr(kind, name, None)
        for name in ("__getitem__", "__getitems__")
    )


def _is_rows_of_tensors(dataset: Any) -> bool:
    while _reads_as(dataset, Subset):
        dataset = dataset.dataset
    return _reads_as(dataset, TensorDataset) and all(
        type(tensor) is Tensor for tensor in dataset.tensors
    )


def _gather(dataset: Any, keys: Any) -> Any:
    """Make a batch of a TensorDataset, or a Subset of one, with one lookup per tensor."""
    source, rows = dataset, keys
    while isinstance(source, Subset):
        indices: Any = source.indices
        if isinstance(indices, Tensor):
            indices = indices._host()
        source, rows = source.dataset, [indices[row] for row in rows]
    rows = np.array(rows)
    if rows.ndim != 1 or rows.dtype.kind != "i":
        return default_collate(get_samples(dataset, keys))
    return [_take(tensor, rows) for tensor in source.tensors]


def _take(tensor: Tensor, rows: np.ndarray) -> Tensor:
    if not tensor.is_cpu or tensor.requires_grad or not is_dense(tensor):
        return tensor[from_host(rows.astype(np.int64))]
    table = host_memory.host_view(tensor)
    # `take` is the faster, but would first copy the whole of a strided table.
    is_contiguous = table.flags.c_contiguous
    return from_host(table.take(rows, 0) if is_contiguous else np.ascontiguousarray(table[rows]))

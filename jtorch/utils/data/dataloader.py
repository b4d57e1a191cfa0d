"""The DataLoader and its two iterators."""

from __future__ import annotations

import collections
import inspect
import itertools
import multiprocessing
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, Protocol, TypeVar

import jtorch
from jtorch.utils.data._utils.collate import default_collate, default_convert
from jtorch.utils.data._utils.fetch import FetchConfig
from jtorch.utils.data._utils.pin_memory import pin_memory
from jtorch.utils.data._utils.pool import Pool, Worker
from jtorch.utils.data._utils.worker import ControlMessage, ExceptionWrapper, Job, get_worker_info
from jtorch.utils.data.dataset import Dataset, IterableDataset
from jtorch.utils.data.sampler import (
    BatchSampler,
    RandomSampler,
    Sampler,
    SequentialSampler,
    count_groups,
    draw_seed,
)

__all__ = ["DataLoader", "Dataset", "default_collate", "default_convert", "get_worker_info"]

T_co = TypeVar("T_co", covariant=True)
_T = TypeVar("_T")
_collate_fn_t = Callable[[list[_T]], Any]
_worker_init_fn_t = Callable[[int], None]

_FEW_WORKERS = 8  # So many harm no machine, and hide the wait for a disk or a network.
# The samplers are built from these, so a later change would be lost.
_FIXED = ("batch_size", "batch_sampler", "sampler", "drop_last", "dataset", "persistent_workers")


class _Indexable(Protocol[T_co]):
    """A Dataset, a list, a tensor or anything else that has samples by key."""

    def __getitem__(self, key: Any, /) -> T_co: ...


class _DatasetKind:
    """Whether samples are looked up by key, or come from a stream."""

    Map, Iterable = 0, 1


class _InfiniteConstantSampler(Sampler[None]):
    """Stands in for the keys of an iterable dataset, which has none."""

    def __iter__(self) -> Iterator[None]:
        return itertools.repeat(None)


class DataLoader(Generic[T_co]):
    """An iterable of batches from `dataset`.

    Args:
        dataset: An `IterableDataset`, or anything with `__getitem__`.
        batch_size: Samples per batch; None yields them one by one.
        shuffle: Visit the samples in a new random order each epoch.
        sampler: An iterable of keys, in place of `shuffle`.
        batch_sampler: An iterable of lists of keys, in place of the three above and `drop_last`.
        num_workers: Processes that load batches ahead; 0 loads them in this one.
        collate_fn: Makes a batch from a list of samples.
        pin_memory: Put the batch's tensors in pinned memory, if there is a GPU.
        drop_last: Drop a short final batch.
        timeout: Seconds to wait for a worker's batch; 0 waits without limit.
        worker_init_fn: Called with its id in each worker, once that is seeded.
        multiprocessing_context: How workers start, by default as `multiprocessing` does.
        generator: The source of the shuffle and of the workers' seeds.
        prefetch_factor: Batches that each worker loads ahead, by default 2.
        persistent_workers: Keep the workers, and their copy of the dataset, between epochs.
        pin_memory_device: Only "cuda" devices pin memory.
        in_order: False yields whichever batch is ready first.

    Example:
        >>> from jtorch.utils.data import DataLoader, TensorDataset
        >>> dataset = TensorDataset(torch.zeros(5, 3), torch.arange(5))
        >>> for inputs, labels in DataLoader(dataset, batch_size=2):
        ...     print(inputs.shape, labels)
        torch.Size([2, 3]) tensor([0, 1])
        torch.Size([2, 3]) tensor([2, 3])
        torch.Size([1, 3]) tensor([4])
    """

    __initialized = False
    multiprocessing_context: Any = None  # PyTorch's pickles have it under another name.

    def __init__(
        self,
        dataset: _Indexable[T_co],
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[list[Any]] | None = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], None] | None = None,
        multiprocessing_context: Any = None,
        generator: jtorch.Generator | None = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        pin_memory_device: str = "",
        in_order: bool = True,
    ) -> None:
        self.dataset: Any = dataset
        self.num_workers = num_workers
        self.pin_memory = pin_memory
        self.pin_memory_device = pin_memory_device
        self.timeout = timeout
        self.worker_init_fn = worker_init_fn
        self.multiprocessing_context = multiprocessing_context
        self.generator = generator
        self.prefetch_factor = 2 if prefetch_factor is None and num_workers else prefetch_factor
        self.persistent_workers = persistent_workers
        self.in_order = in_order
        self._check_worker_options()
        if pin_memory_device and jtorch.device(pin_memory_device).type != "cuda":
            raise NotImplementedError(f"DataLoader cannot pin memory for {pin_memory_device!r}.")

        has_order = bool(shuffle) or sampler is not None
        if isinstance(dataset, IterableDataset):
            _refuse_for_streams(
                shuffle=shuffle or None, sampler=sampler, batch_sampler=batch_sampler
            )
            sampler = _InfiniteConstantSampler()
        elif sampler is None:
            sized: Any = dataset
            sampler = (
                RandomSampler(sized, generator=generator) if shuffle else SequentialSampler(sized)
            )
        elif shuffle:
            raise ValueError("sampler option is mutually exclusive with shuffle")

        if batch_sampler is not None:
            if batch_size != 1 or has_order or drop_last:
                raise ValueError(
                    "batch_sampler option is mutually exclusive with batch_size, shuffle, sampler, "
                    "and drop_last"
                )
            batch_size = None
        elif batch_size is not None:
            batch_sampler = BatchSampler(sampler, batch_size, drop_last)
        elif drop_last:
            raise ValueError(
                "batch_size=None forms no batches: it is mutually exclusive with drop_last"
            )

        self.batch_size = batch_size
        self.drop_last = drop_last
        self.sampler = sampler
        self.batch_sampler = batch_sampler
        if collate_fn is None:
            collate_fn = default_collate if self._auto_collation else default_convert
        self.collate_fn = collate_fn
        self._iterator: _BaseDataLoaderIter | None = None
        self.__initialized = True

    def _check_worker_options(self) -> None:
        for name in ("num_workers", "timeout", "prefetch_factor"):
            if (getattr(self, name) or 0) < 0:
                raise ValueError(f"{name} option should be non-negative, got {getattr(self, name)}")
        context = self.multiprocessing_context
        if self.num_workers == 0:
            given = {
                "prefetch_factor": self.prefetch_factor is not None,
                "persistent_workers": self.persistent_workers,
                "multiprocessing_context": context is not None,
            }
            for name in filter(given.get, given):
                raise ValueError(f"{name} option needs num_workers > 0")
        if self.num_workers > max(cores := os.cpu_count() or 1, _FEW_WORKERS):
            warnings.warn(
                f"This DataLoader will start {self.num_workers} workers on {cores} cores. Such "
                "excessive worker creation might get DataLoader running slow or even freeze.",
                stacklevel=3,
            )
        if context is not None:
            self.multiprocessing_context = _as_context(context)

    def __setattr__(self, name: str, value: Any) -> None:
        if self.__initialized and name in _FIXED:
            raise ValueError(
                f"{name} attribute should not be set after {type(self).__name__} is initialized"
            )
        super().__setattr__(name, value)

    @property
    def _dataset_kind(self) -> int:
        return (
            _DatasetKind.Iterable if isinstance(self.dataset, IterableDataset) else _DatasetKind.Map
        )

    @property
    def _auto_collation(self) -> bool:
        return self.batch_sampler is not None

    @property
    def _index_sampler(self) -> Any:
        return self.batch_sampler if self._auto_collation else self.sampler

    def _get_iterator(self) -> _BaseDataLoaderIter:
        if self.num_workers == 0:
            return _SingleProcessDataLoaderIter(self)
        return _MultiProcessingDataLoaderIter(self)

    def __iter__(self) -> _BaseDataLoaderIter:
        if not (self.persistent_workers and self.num_workers):
            return self._get_iterator()
        kept = self._iterator
        if isinstance(kept, _MultiProcessingDataLoaderIter) and kept._pool.is_open:
            kept._start_epoch()
        else:
            kept = self._iterator = self._get_iterator()
        return kept

    def __len__(self) -> int:
        if not isinstance(self.dataset, IterableDataset):
            return len(self._index_sampler)
        return count_groups(len(self.dataset), self.batch_size or 1, self.drop_last)  # type: ignore[arg-type]


def _as_context(context: Any) -> Any:
    if isinstance(context, str | None):
        return multiprocessing.get_context(context)
    if inspect.ismodule(context) and hasattr(context, "get_context"):
        return context.get_context()
    if not isinstance(context, multiprocessing.context.BaseContext):
        raise TypeError(
            f"multiprocessing_context should be a context or a start method, got {context!r}"
        )
    return context


def _refuse_for_streams(**options: Any) -> None:
    for name, value in options.items():
        if value is not None:
            raise ValueError(
                f"DataLoader with IterableDataset: expected unspecified {name} option, "
                f"but got {name}={value}"
            )


class _BaseDataLoaderIter(Iterator[Any]):
    def __init__(self, loader: DataLoader[Any]) -> None:
        self._index_sampler = loader._index_sampler
        self._sampler_iter = iter(self._index_sampler)
        # Drawn without workers too, so that their number does not change the shuffle.
        self._base_seed = draw_seed(loader.generator)
        self._fetch_config = FetchConfig(
            loader.dataset,
            loader._auto_collation,
            loader.collate_fn,
            loader.drop_last,
            loader._dataset_kind == _DatasetKind.Iterable,
        )
        self._pin_memory = loader.pin_memory and jtorch.cuda.is_available()
        if loader.pin_memory and not self._pin_memory:
            warnings.warn(
                "'pin_memory' argument is set as true but no accelerator is found, "
                "so batches are not pinned.",
                stacklevel=5,
            )

    def _next_data(self) -> Any:
        raise NotImplementedError

    def __next__(self) -> Any:
        batch = self._next_data()
        return pin_memory(batch) if self._pin_memory else batch

    def __len__(self) -> int:
        return len(self._index_sampler)


class _SingleProcessDataLoaderIter(_BaseDataLoaderIter):
    def __init__(self, loader: DataLoader[Any]) -> None:
        super().__init__(loader)
        if loader.timeout:
            raise AssertionError("timeout option needs num_workers > 0")
        self._fetch = self._fetch_config.fetcher()

    def _next_data(self) -> Any:
        return self._fetch(next(self._sampler_iter))


class _MultiProcessingDataLoaderIter(_BaseDataLoaderIter):
    """Deals tasks out in turn. A worker answers in order, so no batch needs to be held back."""

    def __init__(self, loader: DataLoader[Any]) -> None:
        super().__init__(loader)
        if loader.prefetch_factor == 0:
            raise AssertionError("prefetch_factor must be greater than 0")
        self._prefetch_factor = loader.prefetch_factor or 2
        self._persistent_workers = loader.persistent_workers
        self._in_order = loader.in_order
        init_fn, dtype = loader.worker_init_fn, jtorch.get_default_dtype()
        job = Job(self._fetch_config, init_fn, loader.num_workers, self._base_seed, dtype)
        self._pool = Pool(job, _as_context(loader.multiprocessing_context), loader.timeout)
        self._start_epoch()

    def _start_epoch(self) -> None:
        self._sampler_iter = iter(self._index_sampler)
        self._turns: collections.deque[Worker] = collections.deque()
        with self._pool.all_or_nothing():
            self._pool.start_epoch()
            for worker in self._pool.workers * self._prefetch_factor:
                self._assign(worker)

    def _assign(self, worker: Worker) -> None:
        for keys in itertools.islice(self._sampler_iter, 1):
            self._pool.send(worker, keys)
            self._turns.append(worker)

    def _next_reply(self) -> Any:
        while self._turns:
            awaited = [self._turns[0]] if self._in_order else list(dict.fromkeys(self._turns))
            worker, reply = self._pool.receive(awaited)
            self._turns.remove(worker)
            if reply is not ControlMessage.EXHAUSTED:
                self._assign(worker)
                return reply
            self._turns = collections.deque(w for w in self._turns if w is not worker)
        return ControlMessage.EXHAUSTED

    def _next_data(self) -> Any:
        with self._pool.all_or_nothing():
            reply = self._next_reply()
        if isinstance(reply, ExceptionWrapper):
            raise reply.error(self._pool.codec)
        if reply is not ControlMessage.EXHAUSTED:
            return self._fetch_config.collate_fn(reply) if self._pool.collate_here else reply
        if not self._persistent_workers:
            self._shutdown_workers()
        raise StopIteration

    def _shutdown_workers(self) -> None:
        self._pool.close()

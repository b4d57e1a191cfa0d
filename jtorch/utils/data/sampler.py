"""Orders in which to visit a dataset. Each draws from its generator exactly as PyTorch's does."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Any, Generic, TypeVar

import jtorch

T_co = TypeVar("T_co", covariant=True)

_DRAWS_AT_ONCE = 32


def _device_of(generator: jtorch.Generator | None) -> Any:
    """Return where to draw. The default device may be one that the generator cannot serve."""
    return "cpu" if generator is None else generator.device


def draw_seed(generator: jtorch.Generator | None = None) -> int:
    """Return a non-negative 63-bit seed taken from `generator`, or from the default one."""
    seed = jtorch.empty((), dtype=jtorch.int64, device=_device_of(generator))
    return int(seed.random_(generator=generator).item())


def permutation(count: int, generator: jtorch.Generator | None) -> list[int]:
    """Return `range(count)` in a random order."""
    return jtorch.randperm(count, generator=generator, device=_device_of(generator)).tolist()


def _require_positive(name: str, value: Any) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or value <= 0:
        raise ValueError(f"{name} should be a positive integer value, but got {name}={value}")


def _require_bool(name: str, value: Any, error: type[Exception] = ValueError) -> None:
    if not isinstance(value, bool):
        raise error(f"{name} should be a boolean value, but got {name}={value}")


class Sampler(Generic[T_co]):
    """An iterable of dataset keys. Define `__iter__` and, for `len(loader)`, `__len__`."""

    def __iter__(self) -> Iterator[T_co]:
        raise NotImplementedError(f"{type(self).__name__} should implement __iter__.")


class SequentialSampler(Sampler[int]):
    """Every index, in order."""

    def __init__(self, data_source: Sized) -> None:
        self.data_source = data_source

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self.data_source)))

    def __len__(self) -> int:
        return len(self.data_source)


class RandomSampler(Sampler[int]):
    """`num_samples` random indices: independent draws, or else one shuffle after another."""

    def __init__(
        self,
        data_source: Sized,
        replacement: bool = False,
        num_samples: int | None = None,
        generator: jtorch.Generator | None = None,
    ) -> None:
        self.data_source = data_source
        self.replacement = replacement
        self._num_samples = num_samples
        self.generator = generator
        _require_bool("replacement", replacement, TypeError)
        _require_positive("num_samples", self.num_samples)

    @property
    def num_samples(self) -> int:
        """The length of an epoch, which by default follows the dataset's."""
        return len(self.data_source) if self._num_samples is None else self._num_samples

    def __iter__(self) -> Iterator[int]:
        size, wanted, generator = len(self.data_source), self.num_samples, self.generator
        if generator is None:
            generator = jtorch.Generator().manual_seed(draw_seed())
        if self.replacement:
            where = _device_of(generator)
            for start in range(0, wanted, _DRAWS_AT_ONCE):
                shape = (min(_DRAWS_AT_ONCE, wanted - start),)
                yield from jtorch.randint(size, shape, generator=generator, device=where).tolist()
            return
        passes, rest = divmod(wanted, size)
        for _ in range(passes):
            yield from permutation(size, generator)
        # PyTorch shuffles once more even if it needs no more, and a shared generator shows that.
        if rest or self.generator is not None:
            yield from permutation(size, generator)[:rest]

    def __len__(self) -> int:
        return self.num_samples


class SubsetRandomSampler(Sampler[int]):
    """The given indices, shuffled."""

    def __init__(self, indices: Sequence[int], generator: jtorch.Generator | None = None) -> None:
        self.indices = indices
        self.generator = generator

    def __iter__(self) -> Iterator[int]:
        for position in permutation(len(self.indices), self.generator):
            yield self.indices[position]

    def __len__(self) -> int:
        return len(self.indices)


class WeightedRandomSampler(Sampler[int]):
    """`num_samples` indices, each drawn in proportion to its weight."""

    def __init__(
        self,
        weights: Sequence[float],
        num_samples: int,
        replacement: bool = True,
        generator: jtorch.Generator | None = None,
    ) -> None:
        _require_positive("num_samples", num_samples)
        _require_bool("replacement", replacement)
        self.weights = jtorch.as_tensor(weights, dtype=jtorch.float64)
        if self.weights.ndim != 1:
            raise ValueError(
                f"weights should be a 1d sequence, but have shape {tuple(self.weights.shape)}"
            )
        self.num_samples = num_samples
        self.replacement = replacement
        self.generator = generator

    def __iter__(self) -> Iterator[int]:
        yield from jtorch.multinomial(
            self.weights, self.num_samples, self.replacement, generator=self.generator
        ).tolist()

    def __len__(self) -> int:
        return self.num_samples


class BatchSampler(Sampler[list[int]]):
    """The keys of `sampler` in lists of `batch_size`; `drop_last` drops a short final list."""

    def __init__(self, sampler: Iterable[Any], batch_size: int, drop_last: bool) -> None:
        _require_positive("batch_size", batch_size)
        _require_bool("drop_last", drop_last)
        self.sampler = sampler
        self.batch_size = batch_size
        self.drop_last = drop_last

    def __iter__(self) -> Iterator[list[int]]:
        keys = iter(self.sampler)
        while batch := list(itertools.islice(keys, self.batch_size)):
            if self.drop_last and len(batch) < self.batch_size:
                return
            yield batch

    def __len__(self) -> int:
        return count_groups(len(self.sampler), self.batch_size, self.drop_last)  # type: ignore[arg-type]


def count_groups(items: int, size: int, drop_last: bool) -> int:
    """Return how many groups of `size` the items make, with or without a short last one."""
    return items // size if drop_last else -(-items // size)

"""What stands in a state for a tensor that no process holds whole."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from jtorch._core.dtypes import dtype
from jtorch._core.size import Shape
from jtorch._tensor import Tensor, from_storage
from jtorch.checkpoint._chunks import Region
from jtorch.serialization._locations import Locator


@dataclasses.dataclass(frozen=True)
class ShardedTensor:
    """A tensor that is being saved, of which each writer has `rows` rows. `keys` lead to it."""

    keys: tuple[Any, ...]
    shape: Shape
    dtype: dtype
    location: str
    rows: int


@dataclasses.dataclass(frozen=True)
class StoredTensor:
    """A tensor that is still on disk. `fetch` returns the elements of a region."""

    shape: Shape
    dtype: dtype
    fetch: Callable[[Region], np.ndarray]

    def read(self, region: Region | None = None, locator: Locator | None = None) -> Tensor:
        """Return a region, by default all, on the CPU or where `locator` puts it."""
        parts = tuple([slice(0, size) for size in self.shape]) if region is None else region
        shape = [part.stop - part.start for part in parts]
        nbytes = math.prod(shape) * self.dtype.itemsize

        def elements() -> np.ndarray:
            found = self.fetch(parts) if nbytes else np.empty(0, np.uint8)
            return np.ascontiguousarray(found).view(self.dtype.numpy)

        storage = (locator or Locator(None)).place(elements, nbytes, "cpu")
        return from_storage(storage, self.dtype, shape)

"""Masks that are kept as a function of positions, and a list of the blocks in which it is true."""

import functools
import inspect
import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

import jtorch
from jtorch._core.devices import DeviceLike
from jtorch._ops.blocks import block_size, in_blocks
from jtorch._tensor import Exact, Scalar, Tensor, is_placeholder, op
from jtorch.nn.attention._mods import Mod, captured

MaskMod = Callable[[Tensor, Tensor, Tensor, Tensor], Any]
# A run of queries, and the run of keys outside which they see none.
Band = tuple[int, int, int, int]

DEFAULT_BLOCK_SIZE = 128
# Each band is compiled by itself, so more would save less work than they cost.
_BANDS = 8


def noop_mask(batch: Tensor, head: Tensor, token_q: Tensor, token_kv: Tensor) -> Tensor:
    """Allow every position."""
    return batch.new_ones((), dtype=jtorch.bool)


def _sliced_mask(*indices: Tensor) -> Tensor:
    raise RuntimeError(
        "Cannot use mask_mod from a sliced BlockMask, whose positions have moved. Assign the slice "
        "a mask_mod that adds the offsets."
    )


class BlockMask:
    """Says which keys each query sees. Make one with `create_block_mask` or `from_kv_blocks`.

    Attributes:
        kv_num_blocks, kv_indices: for each row of blocks, the count and the columns of those in
            which `mask_mod` decides.
        full_kv_num_blocks, full_kv_indices: likewise, those in which every key is seen.
        seq_lengths: the numbers of queries and of keys.
    """

    def __init__(
        self,
        seq_lengths: tuple[int, int],
        kv_num_blocks: Tensor,
        kv_indices: Tensor,
        full_kv_num_blocks: Tensor | None = None,
        full_kv_indices: Tensor | None = None,
        *,
        BLOCK_SIZE: tuple[int, int] = (DEFAULT_BLOCK_SIZE, DEFAULT_BLOCK_SIZE),
        mask_mod: MaskMod = noop_mask,
    ) -> None:
        if kv_indices.ndim < 2 or (full_kv_num_blocks is None) != (full_kv_indices is None):
            raise RuntimeError(
                "BlockMask must have at least 2 dimensions, and both or neither of "
                "full_kv_num_blocks and full_kv_indices"
            )
        self.seq_lengths, self.BLOCK_SIZE, self.mask_mod = seq_lengths, BLOCK_SIZE, mask_mod
        self.kv_num_blocks, self.kv_indices = kv_num_blocks, kv_indices
        self.full_kv_num_blocks, self.full_kv_indices = full_kv_num_blocks, full_kv_indices
        self._source: MaskMod | None = None  # The function that the blocks were found from.

    @classmethod
    def from_kv_blocks(
        cls,
        kv_num_blocks: Tensor,
        kv_indices: Tensor,
        full_kv_num_blocks: Tensor | None = None,
        full_kv_indices: Tensor | None = None,
        BLOCK_SIZE: int | tuple[int, int] = DEFAULT_BLOCK_SIZE,
        mask_mod: MaskMod | None = None,
        seq_lengths: tuple[int, int] | None = None,
        compute_q_blocks: bool = True,
    ) -> "BlockMask":
        """Return the mask with these blocks. Those by column are found when they are read."""
        size = _pair(BLOCK_SIZE)
        lengths = seq_lengths or (kv_indices.shape[-2] * size[0], kv_indices.shape[-1] * size[1])
        lists = kv_num_blocks, kv_indices, full_kv_num_blocks, full_kv_indices
        return cls(lengths, *lists, BLOCK_SIZE=size, mask_mod=mask_mod or noop_mask)

    @property
    def shape(self) -> tuple[int, ...]:
        """The size of the dense mask: batch, heads, queries and keys."""
        return (*self.kv_indices.shape[:-2], *self.seq_lengths)

    def _grid(self, is_full: bool) -> Tensor:
        """Say which blocks are full, or which are partial."""
        counts, columns = self._lists()[2 * is_full :][:2]
        width = max(self.kv_indices.shape[-1], -(-self.seq_lengths[1] // self.BLOCK_SIZE[1]))
        grid = self.kv_indices.new_zeros(*self.kv_indices.shape[:-1], width + 1, dtype=jtorch.bool)
        if columns is not None:
            is_listed = jtorch.arange(columns.shape[-1], device=columns.device) < counts[..., None]
            grid = grid.scatter(-1, columns.where(is_listed, width).long(), True)
        return grid[..., :width]

    def _lists(self) -> list[Any]:
        return [self.kv_num_blocks, self.kv_indices, self.full_kv_num_blocks, self.full_kv_indices]

    q_num_blocks = property(lambda self: _listed(self._grid(False).mT)[0])
    q_indices = property(lambda self: _listed(self._grid(False).mT)[1])
    full_q_num_blocks = property(lambda self: _listed(self._grid(True).mT)[0])
    full_q_indices = property(lambda self: _listed(self._grid(True).mT)[1])

    def to_dense(self) -> Tensor:
        """Return 1 for each block in which anything is seen, and 0 for the others."""
        return (self._grid(False) | self._grid(True)).int()

    def numel(self) -> int:
        """Return the number of elements of the dense mask."""
        return math.prod(self.shape)

    def sparsity(self) -> float:
        """Return the percentage of the dense mask that lies in no block."""
        return 100 * (1 - int(self.to_dense().sum()) * math.prod(self.BLOCK_SIZE) / self.numel())

    def _with_lists(self, lists: Sequence[Any], lengths: Any, mask_mod: MaskMod) -> "BlockMask":
        return BlockMask(lengths, *lists, BLOCK_SIZE=self.BLOCK_SIZE, mask_mod=mask_mod)

    def to(self, device: DeviceLike) -> "BlockMask":
        """Return this mask on a device. The tensors that `mask_mod` closes over do not move."""
        lists = [None if each is None else each.to(device) for each in self._lists()]
        return self._with_lists(lists, self.seq_lengths, self.mask_mod)

    def __getitem__(self, index: Any) -> "BlockMask":
        """Select batches, heads and rows of blocks. The result needs a new `mask_mod`."""
        items = index if isinstance(index, tuple) else (index,)
        items = tuple([slice(i, i + 1 or None) if isinstance(i, int) else i for i in items])
        lists = [None if each is None else each[items] for each in self._lists()]
        return self._with_lists(lists, self.seq_lengths, _sliced_mask)

    def _adjust(self, new_q_len: int, new_kv_len: int) -> "BlockMask":
        """Return the mask of the first queries and keys."""
        lengths = new_q_len, new_kv_len
        rows, columns = (-(-length // size) for length, size in zip(lengths, self.BLOCK_SIZE))
        grids = (self._grid(is_full)[..., :rows, :columns] for is_full in (False, True))
        return self._with_lists(
            [x for grid in grids for x in _listed(grid)], lengths, self.mask_mod
        )

    def _function(self) -> MaskMod:
        """Return the function that says all that the blocks and `mask_mod` say together."""
        if self._source is self.mask_mod:
            return self.mask_mod
        partial, full = (self._grid(x)[(None,) * (4 - len(self.shape))] for x in (False, True))

        def is_seen(batch: Tensor, head: Tensor, query: Tensor, key: Tensor) -> Tensor:
            lead = [index if size > 1 else 0 for index, size in zip((batch, head), full.shape)]
            block = (*lead, query // self.BLOCK_SIZE[0], key // self.BLOCK_SIZE[1])
            return full[block] | partial[block] & self.mask_mod(batch, head, query, key)

        return is_seen

    def _bands(self) -> tuple[Band, ...]:
        """Cut the queries into runs, each without the keys at either end that it does not see."""
        versions = [each is not None and (id(each), each._version) for each in self._lists()]
        if vars(self).get("_banded") != (key := (versions, self.seq_lengths, self.BLOCK_SIZE)):
            self._found_bands, self._banded = self._find_bands(), key
        return self._found_bands

    def _find_bands(self) -> tuple[Band, ...]:
        (queries, keys), (height, width) = self.seq_lengths, self.BLOCK_SIZE
        if not (queries and keys) or self.kv_indices.is_meta or is_placeholder(self.kv_indices):
            return ((0, queries, 0, keys),)
        dense = self.to_dense()
        seen = dense.reshape(-1, *dense.shape[-2:]).any(0)._host()
        # Coarse steps let masks that differ a little share a program.
        down, across = (-(-n // (size * _BANDS)) for n, size in ((queries, height), (keys, width)))

        def span(row: int) -> tuple[int, int]:
            steps = np.flatnonzero(seen[row : row + down].any(0)) // across
            first, last = (steps[0], steps[-1]) if steps.size else (0, 0)
            return int(first) * across * width, min((int(last) + 1) * across * width, keys)

        bands = []
        for keys_seen, group in itertools.groupby(range(0, -(-queries // height), down), span):
            rows = list(group)
            bands.append((rows[0] * height, min((rows[-1] + down) * height, queries), *keys_seen))
        return tuple(bands)

    def __repr__(self) -> str:
        return f"BlockMask(shape={self.shape}, sparsity={self.sparsity():.2f}%)"


def _pair(size: int | tuple[int, int]) -> tuple[int, int]:
    return (size, size) if isinstance(size, int) else (size[0], size[1])


def _listed(grid: Tensor) -> tuple[Tensor, Tensor]:
    """Return how many blocks each row has, and its columns with those first."""
    return grid.sum(-1).int(), grid.int().argsort(dim=-1, descending=True, stable=True).int()


@op(symbolic=False, differentiable=False)
def _block_counts(
    batches: Exact,
    tensors: Sequence[Exact],
    numbers: Sequence[Scalar],
    mod: Mod,
    sizes: tuple[int, int, int],
    size: tuple[int, int],
    limit: int | None,
) -> tuple[Array, Array]:
    """Return how many positions of each block are seen, and whether the checks passed."""
    heads, *lengths = sizes
    queries, keys = (
        jnp.arange(-(-n // step) * step).reshape(-1, step) for n, step in zip(lengths, size)
    )

    def count(indices: Any) -> tuple[Array, Array]:
        *lead, query = indices
        clamped = [jnp.minimum(index, n - 1) for index, n in zip((query, keys), lengths)]
        is_seen, passed = mod([*lead, *clamped], tensors, numbers)
        is_seen &= (query < lengths[0]) & (keys < lengths[1])
        return is_seen.sum((3, 5), dtype="int32"), passed.all((3, 4, 5))

    indices = [
        batches.reshape(-1, 1, 1, 1, 1, 1),
        jnp.arange(heads).reshape(1, -1, 1, 1, 1, 1),
        queries[None, None, :, :, None, None],
    ]
    return in_blocks(count, indices, 3, limit and limit // (size[0] * keys.size))


def _counts(
    mask_mod: MaskMod, sizes: Sequence[int | None], size: tuple[int, int], device: DeviceLike | None
) -> Tensor:
    shape = [1 if each is None else each for each in sizes]
    batches = jtorch.arange(
        shape[0], device=device or ("cuda" if jtorch.cuda.is_available() else "cpu")
    )
    closure = captured(mask_mod, None, shape, jtorch.int64, batches.device)
    limit = block_size(math.prod(shape), batches.device)
    given = closure.tensors, closure.numbers, closure.mod
    counts, passed = _block_counts(batches, *given, tuple(shape[1:]), size, limit)
    closure.verify(passed)
    return counts


def create_block_mask(
    mask_mod: MaskMod,
    B: int | None,
    H: int | None,
    Q_LEN: int,
    KV_LEN: int,
    device: DeviceLike | None = None,
    BLOCK_SIZE: int | tuple[int, int] = DEFAULT_BLOCK_SIZE,
    _compile: bool = False,
) -> BlockMask:
    """Return the mask in which query `q` sees key `kv` if `mask_mod(b, h, q, kv)`.

    `B` or `H` is None if the mask is the same for all batches or heads. The device is by default
    the GPU, if there is one. The dense mask is never held whole.
    """
    size = _pair(BLOCK_SIZE)
    counts = _counts(mask_mod, (B, H, Q_LEN, KV_LEN), size, device)
    is_full = counts == math.prod(size)
    lists = *_listed((counts > 0) & ~is_full), *_listed(is_full)
    made = BlockMask((Q_LEN, KV_LEN), *lists, BLOCK_SIZE=size, mask_mod=mask_mod)
    made._source = mask_mod
    return made


def create_mask(
    mod_fn: Callable[..., Any],
    B: int | None,
    H: int | None,
    Q_LEN: int,
    KV_LEN: int,
    device: DeviceLike | None = None,
) -> Tensor:
    """Return the dense mask of a `mask_mod`, or where a `score_mod` is not minus infinity."""
    parameters = inspect.signature(mod_fn).parameters.values()
    takes_score = sum(each.default is each.empty for each in parameters) == 5

    def is_finite(*indices: Tensor) -> Tensor:
        return ~mod_fn(jtorch.zeros((), device=indices[0].device), *indices).isneginf()

    return _counts(is_finite if takes_score else mod_fn, (B, H, Q_LEN, KV_LEN), (1, 1), device) > 0


def _combined(how: Callable[[Any, Any], Tensor], start: bool, mods: Sequence[MaskMod]) -> MaskMod:
    if not all(map(callable, mods)):
        raise RuntimeError(f"All inputs should be callable mask_mods: {mods}")

    def combined(batch: Tensor, head: Tensor, query: Tensor, key: Tensor) -> Tensor:
        results = (each(batch, head, query, key) for each in mods)
        return functools.reduce(how, results, batch.new_full((), start, dtype=jtorch.bool))

    return combined


def and_masks(*mask_mods: MaskMod) -> MaskMod:
    """Return the function that allows what all of these allow."""
    return _combined(operator.and_, True, mask_mods)


def or_masks(*mask_mods: MaskMod) -> MaskMod:
    """Return the function that allows what any of these allows."""
    return _combined(operator.or_, False, mask_mods)

"""Batches of sequences of unequal length: padded, or packed with no padding."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

import jtorch
from jtorch import Tensor


class _PackedFields(NamedTuple):
    data: Tensor
    batch_sizes: Tensor
    sorted_indices: Tensor | None
    unsorted_indices: Tensor | None


class PackedSequence(_PackedFields):
    """Sequences, longest first, stored one time step after another.

    `batch_sizes[t]` counts the sequences that reach step `t`, and always stays on the CPU. The
    indices map between the caller's order and the sorted one; None means that they are the same.
    """

    def __new__(
        cls,
        data: Any,
        batch_sizes: Any = None,
        sorted_indices: Tensor | None = None,
        unsorted_indices: Tensor | None = None,
    ) -> Self:
        if batch_sizes is None:
            # Code that rebuilds tuples as `type(x)(items)` passes all the fields as one.
            return cls(*data)
        if isinstance(batch_sizes, Tensor) and batch_sizes.device.type != "cpu":
            raise ValueError(f"batch_sizes should always be on CPU, got {batch_sizes.device}")
        if unsorted_indices is None:
            unsorted_indices = invert_permutation(sorted_indices)
        return super().__new__(cls, data, batch_sizes, sorted_indices, unsorted_indices)

    def _map(self, data: Tensor, move: Callable[[Tensor], Tensor]) -> Self:
        indices = (None if order is None else move(order) for order in self[2:])
        return type(self)(data, self.batch_sizes, *indices)

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """Move or cast the data, as `Tensor.to` does."""
        data = self.data.to(*args, **kwargs)
        return self if data is self.data else self._map(data, lambda order: order.to(data.device))

    def pin_memory(self) -> Self:
        """Pin the data and the indices."""
        return self._map(self.data.pin_memory(), lambda order: order.pin_memory())

    def is_pinned(self) -> bool:
        """Say whether the data is pinned."""
        return self.data.is_pinned()

    @property
    def is_cuda(self) -> bool:
        """Whether the data is on a GPU."""
        return self.data.is_cuda

    def cuda(self, *args: Any, **kwargs: Any) -> Self:
        """Move the data to a GPU."""
        return self.to(self.data.cuda(*args, **kwargs).device)

    def cpu(self) -> Self:
        """Move the data to the CPU."""
        return self.to("cpu")

    double = functools.partialmethod(to, jtorch.float64)
    float = functools.partialmethod(to, jtorch.float32)
    half = functools.partialmethod(to, jtorch.float16)
    long = functools.partialmethod(to, jtorch.int64)
    int = functools.partialmethod(to, jtorch.int32)
    short = functools.partialmethod(to, jtorch.int16)
    char = functools.partialmethod(to, jtorch.int8)
    byte = functools.partialmethod(to, jtorch.uint8)


def invert_permutation(permutation: Tensor | None) -> Tensor | None:
    """Return the indices that undo `permutation`."""
    return None if permutation is None else permutation.argsort()


class _Grid:
    """Says where the rows of a packed sequence lie in its padded `(steps, batch)` form."""

    def __init__(self, is_filled: np.ndarray, device: Any) -> None:
        self.is_filled = is_filled
        self.cells = jtorch.tensor(np.flatnonzero(is_filled), device=device)

    @classmethod
    def of(cls, sequence: PackedSequence, steps: int = 0) -> _Grid:
        """Return the grid of `sequence`, in its sorted order, with at least `steps` steps."""
        sizes = sequence.batch_sizes.tolist()
        sizes += [0] * (steps - len(sizes))
        return cls(np.arange(sizes[0]) < np.array(sizes)[:, None], sequence.data.device)

    def pack(self, padded: Tensor) -> Tensor:
        return padded[: len(self.is_filled)].flatten(0, 1).index_select(0, self.cells)

    def pad(self, data: Tensor, value: float = 0) -> Tensor:
        blank = data.new_full((self.is_filled.size, *data.shape[1:]), value)
        return blank.index_copy(0, self.cells, data).unflatten(0, self.is_filled.shape)


def pack_padded_sequence(
    input: Tensor,
    lengths: Tensor | Sequence[int],
    batch_first: bool = False,
    enforce_sorted: bool = True,
) -> PackedSequence:
    """Pack a padded batch. Unless `enforce_sorted` is False, `lengths` must be descending."""
    if isinstance(lengths, Tensor) and (lengths.device.type != "cpu" or lengths.dim() != 1):
        raise RuntimeError(
            "'lengths' argument should be a 1D CPU int64 tensor, "
            f"but got {lengths.dim()}D {lengths.device} {lengths.dtype} tensor"
        )
    sizes = np.array(_as_ints(lengths), np.int64)
    padded = input.transpose(0, 1) if batch_first else input
    if not padded.numel():
        raise RuntimeError("Cannot pack empty tensors.")
    if len(sizes) != padded.shape[1]:
        raise RuntimeError(
            f"Expected `len(lengths)` to be equal to batch_size {padded.shape[1]}, got {len(sizes)}"
        )
    if not 0 < sizes.min() <= sizes.max() <= len(padded):
        raise RuntimeError(
            "Length of all samples has to be greater than 0 and at most the padded length "
            f"{len(padded)}, but lengths run from {sizes.min()} to {sizes.max()}"
        )
    order = np.argsort(-sizes, kind="stable")
    indices = []
    if not enforce_sorted:
        indices = [jtorch.tensor(way, device=input.device) for way in (order, np.argsort(order))]
        padded = padded.index_select(1, indices[0])
    elif (sizes != sizes[order]).any():
        raise RuntimeError(
            "`lengths` array must be sorted in decreasing order when `enforce_sorted` is True. "
            "Pass enforce_sorted=False to have it sorted."
        )
    grid = _Grid(np.arange(sizes.max())[:, None] < sizes[order], input.device)
    batch_sizes = jtorch.tensor(grid.is_filled.sum(1), device="cpu")
    return PackedSequence(grid.pack(padded), batch_sizes, *indices)


def pad_packed_sequence(
    sequence: PackedSequence,
    batch_first: bool = False,
    padding_value: float = 0.0,
    total_length: int | None = None,
) -> tuple[Tensor, Tensor]:
    """Return the padded batch, in its original order, and the lengths of its sequences."""
    if total_length is not None and total_length < len(sequence.batch_sizes):
        raise ValueError(
            "Expected total_length to be at least the length of the longest sequence, "
            f"but got {total_length} and {len(sequence.batch_sizes)}"
        )
    grid = _Grid.of(sequence, total_length or 0)
    padded, lengths = grid.pad(sequence.data, padding_value), grid.is_filled.sum(0)
    padded = padded.transpose(0, 1) if batch_first else padded
    if (order := sequence.unsorted_indices) is not None:
        padded, lengths = padded.index_select(int(not batch_first), order), lengths[order.tolist()]
    return padded, jtorch.tensor(lengths, device="cpu")


def pad_sequence(
    sequences: Iterable[Tensor],
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: str = "right",
) -> Tensor:
    """Stack tensors that differ in their first axis, padding each to the longest."""
    if padding_side not in ("left", "right"):
        raise RuntimeError(f"Expected padding_side to be left or right, but got {padding_side}")
    if not isinstance(sequences, Iterable):
        raise RuntimeError(f"Expected iterable for input sequences, but got {type(sequences)}")
    if not (items := list(sequences)):
        raise RuntimeError("pad_sequence: received an empty list of sequences")
    steps = max(map(len, items))
    sizes = (len(items), steps) if batch_first else (steps, len(items))
    padded = items[0].new_full((*sizes, *items[0].shape[1:]), padding_value)
    rows = padded if batch_first else padded.transpose(0, 1)
    for row, item in enumerate(items):
        start = steps - len(item) if padding_side == "left" else 0
        rows[row, start : start + len(item)] = item
    return padded


def unpad_sequence(
    padded_sequences: Tensor, lengths: Tensor | Sequence[int], batch_first: bool = False
) -> list[Tensor]:
    """Split a batch that is padded on the right into its sequences."""
    rows = padded_sequences if batch_first else padded_sequences.transpose(0, 1)
    return [row[:length].clone() for row, length in zip(rows, _as_ints(lengths))]


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    """Pack tensors that differ in their first axis."""
    lengths = [len(sequence) for sequence in sequences]
    return pack_padded_sequence(pad_sequence(sequences), lengths, enforce_sorted=enforce_sorted)


def unpack_sequence(packed_sequences: PackedSequence) -> list[Tensor]:
    """Return the sequences of a packed batch, in their original order."""
    return unpad_sequence(*pad_packed_sequence(packed_sequences))


def _as_ints(lengths: Tensor | Sequence[int]) -> list[int]:
    return [int(n) for n in (lengths.tolist() if isinstance(lengths, Tensor) else lengths)]

"""Lookup tables."""

from __future__ import annotations

from typing import Any, Self

import jtorch
from jtorch import Tensor
from jtorch._core.devices import DeviceLike
from jtorch._core.dtypes import DTypeLike
from jtorch.nn import functional as F
from jtorch.nn import init
from jtorch.nn.modules.module import Module
from jtorch.nn.modules.utils import _changed_settings
from jtorch.nn.parameter import (
    Parameter,
)

__all__ = ["Embedding", "EmbeddingBag"]


class _Table(Module):
    """The settings and the weight that both kinds of embedding have."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None,
        max_norm: float | None,
        norm_type: float,
        scale_grad_by_freq: bool,
        sparse: bool,
        weight: Tensor | None,
        freeze: bool,
        device: DeviceLike | None,
        dtype: DTypeLike | None,
    ) -> None:
        super().__init__()
        if padding_idx is not None and padding_idx != 0:
            if not -num_embeddings <= padding_idx < num_embeddings:
                raise AssertionError(
                    f"padding_idx must be within {num_embeddings} rows, got {padding_idx}"
                )
            padding_idx %= num_embeddings
        self.num_embeddings, self.embedding_dim = shape = num_embeddings, embedding_dim
        self.padding_idx, self.max_norm, self.norm_type = padding_idx, max_norm, norm_type
        self.scale_grad_by_freq, self.sparse = scale_grad_by_freq, sparse
        if weight is None:
            self.weight = Parameter(jtorch.empty(shape, device=device, dtype=dtype), not freeze)
            self.reset_parameters()
        elif weight.shape == shape:
            self.weight = Parameter(weight, not freeze)
        else:
            raise AssertionError(
                f"Shape of weight {tuple(weight.shape)} does not match the table's, {shape}"
            )

    def reset_parameters(self) -> None:
        """Draw new rows from the standard normal, and zero the padding row."""
        init.normal_(self.weight)
        self._fill_padding_idx_with_zero()

    def _fill_padding_idx_with_zero(self) -> None:
        if self.padding_idx is not None:
            self.weight.detach()[self.padding_idx] = 0

    @classmethod
    def _from_rows(cls, embeddings: Tensor, freeze: bool, **settings: Any) -> Self:
        if embeddings.dim() != 2:
            raise AssertionError(
                f"Embeddings parameter is expected to be 2-dimensional, got {embeddings.shape}"
            )
        settings["num_embeddings"], settings["embedding_dim"] = embeddings.shape
        settings["_weight"] = embeddings
        return cls(**settings).requires_grad_(not freeze)


class Embedding(_Table):
    """Maps each index to a learned row. The row `padding_idx` gets no gradient.

    Shape:
        Integers of any shape `(...)`, from 0 to `num_embeddings - 1`, give `(..., embedding_dim)`.

    Args:
        num_embeddings: The number of rows, such as the size of a vocabulary.
        embedding_dim: The size of each row.
        padding_idx: A row that starts as zeros and is not trained.
        max_norm: Rows that are looked up are first scaled down, in place, to at most this norm.
        norm_type: The order of that norm.
        scale_grad_by_freq: Divide each row's gradient by how often the batch names it.
        sparse: Make the weight's gradient a sparse tensor.
        device: Where the weight lives.
        dtype: The weight's dtype.

    Attributes:
        weight: `(num_embeddings, embedding_dim)`, at first standard normal.

    Example:
        >>> table = nn.Embedding(100, 3, padding_idx=0)
        >>> vectors = table(torch.tensor([[7, 42, 0]]))
        >>> vectors.shape, vectors[0, 2].tolist()
        (torch.Size([1, 3, 3]), [0.0, 0.0, 0.0])
    """

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        settings = padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse
        super().__init__(num_embeddings, embedding_dim, *settings, _weight, _freeze, device, dtype)

    @classmethod
    def from_pretrained(
        cls,
        embeddings: Tensor,
        freeze: bool = True,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
    ) -> Self:
        """Make a table that shares the rows of `embeddings`, and by default does not train them."""
        return cls._from_rows(
            embeddings,
            freeze,
            _freeze=freeze,
            padding_idx=padding_idx,
            max_norm=max_norm,
            norm_type=norm_type,
            scale_grad_by_freq=scale_grad_by_freq,
            sparse=sparse,
        )

    def forward(self, input: Tensor) -> Tensor:
        return F.embedding(
            input,
            self.weight,
            self.padding_idx,
            self.max_norm,
            self.norm_type,
            self.scale_grad_by_freq,
            self.sparse,
        )

    def extra_repr(self) -> str:
        return f"{self.num_embeddings}, {self.embedding_dim}" + _changed_settings(
            self,
            padding_idx=None,
            max_norm=None,
            norm_type=2,
            scale_grad_by_freq=False,
            sparse=False,
        )


class EmbeddingBag(_Table):
    """Looks up bags of indices, and reduces each bag's rows by "sum", "mean" or "max"."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: str = "mean",
        sparse: bool = False,
        _weight: Tensor | None = None,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        settings = padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse
        super().__init__(num_embeddings, embedding_dim, *settings, _weight, False, device, dtype)
        self.mode, self.include_last_offset = mode, include_last_offset

    @classmethod
    def from_pretrained(
        cls,
        embeddings: Tensor,
        freeze: bool = True,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: str = "mean",
        sparse: bool = False,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
    ) -> Self:
        """Make a table that shares the rows of `embeddings`, and by default does not train them."""
        return cls._from_rows(
            embeddings,
            freeze,
            max_norm=max_norm,
            norm_type=norm_type,
            scale_grad_by_freq=scale_grad_by_freq,
            mode=mode,
            sparse=sparse,
            include_last_offset=include_last_offset,
            padding_idx=padding_idx,
        )

    def forward(
        self, input: Tensor, offsets: Tensor | None = None, per_sample_weights: Tensor | None = None
    ) -> Tensor:
        """Reduce each row of a 2D `input`, or each run of a 1D one that starts at `offsets`."""
        return F.embedding_bag(
            input,
            self.weight,
            offsets,
            self.max_norm,
            self.norm_type,
            self.scale_grad_by_freq,
            self.mode,
            self.sparse,
            per_sample_weights,
            self.include_last_offset,
            self.padding_idx,
        )

    def extra_repr(self) -> str:
        return (
            f"{self.num_embeddings}, {self.embedding_dim}"
            + _changed_settings(self, max_norm=None, norm_type=2, scale_grad_by_freq=False)
            + f", mode={self.mode!r}"
            + _changed_settings(self, padding_idx=None)
        )

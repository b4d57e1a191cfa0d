"""How `linear_cross_entropy` saves memory."""

import re
from dataclasses import dataclass
from typing import Any

__all__ = ["LinearCrossEntropyOptions"]


@dataclass(frozen=True)
class LinearCrossEntropyOptions:
    """Asks for the logits to be computed a chunk of rows at a time, and again for the gradient.

    A chunk has `batch_chunk_size` rows. Otherwise "aspect_ratio:N" makes its logits about N times
    smaller than the input, and "auto" takes N as 2. Sums are always taken in float32 or the
    input's wider dtype, which meets every `acc_policy`, and the graph can always be retained.
    """

    allow_retain_graph: bool = False
    batch_chunk_size: int | None = None
    chunking_method: str | None = "auto"
    acc_policy: str = "auto"
    acc_dtype: Any = None

    def __post_init__(self) -> None:
        if self.batch_chunk_size is not None and self.batch_chunk_size <= 0:
            raise ValueError(f"batch_chunk_size must be positive, got {self.batch_chunk_size}")
        if not re.fullmatch(r"auto|aspect_ratio(:[1-9]\d*)?", self.chunking_method or "auto"):
            raise ValueError(f"invalid chunking_method: {self.chunking_method!r}")
        if self.acc_policy not in ("auto", "accurate", "balanced", "compact"):
            raise ValueError(f"invalid acc_policy: {self.acc_policy!r}")

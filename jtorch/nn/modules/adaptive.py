"""A softmax over very many classes that spends less on the rare ones."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import jtorch
from jtorch import Tensor
from jtorch._core.devices import DeviceLike
from jtorch._core.dtypes import DTypeLike
from jtorch.nn import functional as F
from jtorch.nn.modules.container import ModuleList, Sequential
from jtorch.nn.modules.linear import Linear
from jtorch.nn.modules.module import Module


class ASMoutput(NamedTuple):
    """The log-probability of each target, and their negated mean."""

    output: Tensor
    loss: Tensor


class AdaptiveLogSoftmaxWithLoss(Module):
    """A two-level softmax over classes that are sorted from frequent to rare.

    The head scores the classes before the first cutoff, and one cluster for each later range.
    Each cluster's features are `div_value` times fewer than those of the one before it.
    """

    def __init__(
        self,
        in_features: int,
        n_classes: int,
        cutoffs: Sequence[int],
        div_value: float = 4.0,
        head_bias: bool = False,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__()
        self.cutoffs = [*cutoffs, n_classes]
        if not cutoffs or any(
            a >= b or a != int(a) for a, b in itertools.pairwise([0, *self.cutoffs])
        ):
            raise ValueError(
                f"cutoffs must be increasing integers in [1, {n_classes - 1}], got {cutoffs}"
            )
        self.in_features, self.n_classes = in_features, n_classes
        self.div_value, self.head_bias = div_value, head_bias
        self.shortlist_size, self.n_clusters = cutoffs[0], len(cutoffs)
        self.head_size = self.shortlist_size + self.n_clusters
        self.head = Linear(in_features, self.head_size, head_bias, device, dtype)
        self.tail = ModuleList()
        for rank, (start, stop) in enumerate(itertools.pairwise(self.cutoffs), 1):
            width = int(in_features // div_value**rank)
            sizes = (in_features, width), (width, stop - start)
            self.tail.append(Sequential(*(Linear(*size, False, device, dtype) for size in sizes)))

    def reset_parameters(self) -> None:
        """Draw new initial values."""
        for layer in (self.head, *itertools.chain(*self.tail)):
            layer.reset_parameters()

    def forward(self, input_: Tensor, target_: Tensor) -> ASMoutput:
        if target_.dim() > 1 or input_.shape[:-1] != target_.shape:
            raise RuntimeError(
                f"Expected one target for each input row, got {target_.shape} and {input_.shape}"
            )
        input, target = input_.reshape(-1, self.in_features), target_.reshape(-1)
        if ((target < 0) | (target >= self.n_classes)).any():
            raise RuntimeError(
                f"Target values should be in [0, {self.n_classes - 1}], "
                f"but values in range [{int(target.min())}, {int(target.max())}] were found."
            )
        head_target, output = target, input.new_zeros(target.shape)
        for cluster, (start, stop) in enumerate(itertools.pairwise(self.cutoffs)):
            is_inside = (start <= target) & (target < stop)
            head_target = head_target.masked_fill(is_inside, self.shortlist_size + cluster)
            if len(rows := is_inside.nonzero()[:, 0]):
                logits = self.tail[cluster](input[rows])
                within = F.cross_entropy(logits, target[rows] - start, reduction="none")
                output = output.index_put((rows,), -within)
        output = output - F.cross_entropy(self.head(input), head_target, reduction="none")
        return ASMoutput(output.reshape(target_.shape), -output.mean())

    def log_prob(self, input: Tensor) -> Tensor:
        """Return the log-probabilities of all classes."""
        head = self.head(input).log_softmax(-1)
        clusters = [
            head[..., index, None] + tail(input).log_softmax(-1)
            for index, tail in enumerate(self.tail, self.shortlist_size)
        ]
        return jtorch.cat([head[..., : self.shortlist_size], *clusters], -1)

    def predict(self, input: Tensor) -> Tensor:
        """Return the likeliest class of each row."""
        best = self.head(input).argmax(-1)
        # No class is likelier than its cluster, so only rows that chose a cluster need the tail.
        if (is_rare := best >= self.shortlist_size).any():
            best[is_rare] = self.log_prob(input[is_rare]).argmax(-1)
        return best


__all__ = ["AdaptiveLogSoftmaxWithLoss"]

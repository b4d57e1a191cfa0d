"""Batch normalisation."""

from __future__ import annotations

from typing import Any

import jtorch
from jtorch import Tensor
from jtorch._core.devices import DeviceLike
from jtorch._core.dtypes import DTypeLike
from jtorch.nn import functional as F
from jtorch.nn.modules.lazy import LazyModuleMixin
from jtorch.nn.modules.normalization import _Affine


class _NormBase(_Affine):
    """A per-channel scale and shift, and running statistics."""

    _version = 2
    _ranks: tuple[int, ...]

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.affine, self.track_running_stats = affine, track_running_stats
        self._add_affine((num_features,), affine, bias, device, dtype)
        for name, shape, kind in (
            ("running_mean", (num_features,), dtype),
            ("running_var", (num_features,), dtype),
            ("num_batches_tracked", (), jtorch.int64),
        ):
            buffer = jtorch.zeros(shape, device=device, dtype=kind) if track_running_stats else None
            self.register_buffer(name, buffer)
        self.reset_parameters()

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Old pickles always tracked statistics, and did not count batches.
        super().__setstate__({"track_running_stats": True} | state)
        if "num_batches_tracked" not in self._buffers:
            self._buffers["num_batches_tracked"] = None

    def reset_running_stats(self) -> None:
        """Forget the batches seen so far."""
        if self.track_running_stats:
            self.running_mean.zero_()
            self.running_var.fill_(1)
            if self.num_batches_tracked is not None:
                self.num_batches_tracked.zero_()

    def reset_parameters(self) -> None:
        """Forget the batches seen so far, and make the scale and shift the identity."""
        self.reset_running_stats()
        super().reset_parameters()

    def _check_input_dim(self, input: Tensor) -> None:
        if input.dim() not in self._ranks:
            ranks = " or ".join(f"{rank}D" for rank in self._ranks)
            raise ValueError(
                f"{type(self).__name__}: expected {ranks} input (got {input.dim()}D input)"
            )

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Any],
        prefix: str,
        local_metadata: dict[str, Any],
        *args: Any,
        **kwargs: Any,
    ) -> None:
        count = self._buffers.get("num_batches_tracked")
        if local_metadata.get("version", 1) < 2 and count is not None:
            default = jtorch.zeros_like(count, device="cpu") if count.is_meta else count
            state_dict.setdefault(prefix + "num_batches_tracked", default)
        super()._load_from_state_dict(state_dict, prefix, local_metadata, *args, **kwargs)

    def extra_repr(self) -> str:
        return (
            f"{self.num_features}, eps={self.eps}, momentum={self.momentum}, affine={self.affine}, "
            f"bias={self.bias is not None}, track_running_stats={self.track_running_stats}"
        )


class _BatchNorm(_NormBase):
    def _statistics(self) -> tuple[Tensor | None, Tensor | None, bool, Any]:
        """Count a batch; return the running mean and variance, `training` and `momentum` for it."""
        mean, momentum = self.running_mean, self.momentum
        if not self.training:
            return mean, self.running_var, mean is None, momentum or 0.0
        if not self.track_running_stats:
            return None, None, True, momentum or 0.0
        if (count := self.num_batches_tracked) is not None:
            count.add_(1)
            if momentum is None:
                # Reading the count would split the step's program, and fail in a trace.
                return mean, self.running_var, True, count.double().reciprocal()
        return mean, self.running_var, True, momentum or 0.0

    def forward(self, input: Tensor) -> Tensor:
        self._check_input_dim(input)
        mean, variance, training, momentum = self._statistics()
        return F.batch_norm(
            input, mean, variance, self.weight, self.bias, training, momentum, self.eps
        )


class BatchNorm1d(_BatchNorm):
    """Normalises each channel of `(batch, channels)` or `(batch, channels, length)` inputs.

    Training uses the batch's statistics, and evaluation their running average. `momentum` is
    the weight of the newest batch in that average; None weighs all batches alike.
    """

    _ranks = (2, 3)


class BatchNorm2d(_BatchNorm):
    """Normalises each channel of a batch of images, over the batch and both spatial axes.

    It computes `(x - mean) / sqrt(variance + eps) * weight + bias`. In training, the mean and
    the biased variance are the batch's, and each running statistic moves to
    `(1 - momentum) * running + momentum * observed`, with the unbiased variance. After `eval()`,
    the running statistics are used instead.

    Shape:
        `(batch, num_features, height, width)`, which the output keeps.

    Args:
        num_features: The number of channels.
        eps: Keeps the divisor from zero.
        momentum: The weight of the newest batch. None weights all batches equally.
        affine: Whether to learn `weight` and `bias`, which start as ones and zeros.
        track_running_stats: False keeps no statistics, and always uses the batch's.
        device: Where the parameters and statistics live.
        dtype: Their dtype.
        bias: False learns only `weight`.

    Example:
        >>> norm = nn.BatchNorm2d(1)
        >>> norm(torch.tensor([[[[10.0, 20.0, 45.0]]]])).detach()
        tensor([[[[-1.0190, -0.3397,  1.3587]]]])
        >>> norm.running_mean
        tensor([2.5000])
    """

    _ranks = (4,)


class BatchNorm3d(_BatchNorm):
    """Like BatchNorm1d, for `(batch, channels, depth, height, width)` inputs."""

    _ranks = (5,)


class _LazyNormBase(LazyModuleMixin, _NormBase):
    _per_channel = ("weight", "bias", "running_mean", "running_var")

    def __init__(
        self,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(0, eps, momentum, affine, track_running_stats, device, dtype, bias=bias)
        self._defer(*self._per_channel)

    def reset_parameters(self) -> None:
        if self.num_features:
            super().reset_parameters()

    def _channel_axis(self, input: Tensor) -> int:
        return 1

    def initialize_parameters(self, input: Tensor) -> None:
        self._check_input_dim(input)
        self.num_features = input.shape[self._channel_axis(input)]
        self._materialize(**dict.fromkeys(self._per_channel, (self.num_features,)))


class LazyBatchNorm1d(_LazyNormBase, _BatchNorm):
    """A BatchNorm1d that takes `num_features` from its first input."""

    cls_to_become, _ranks = BatchNorm1d, BatchNorm1d._ranks


class LazyBatchNorm2d(_LazyNormBase, _BatchNorm):
    """A BatchNorm2d that takes `num_features` from its first input."""

    cls_to_become, _ranks = BatchNorm2d, BatchNorm2d._ranks


class LazyBatchNorm3d(_LazyNormBase, _BatchNorm):
    """A BatchNorm3d that takes `num_features` from its first input."""

    cls_to_become, _ranks = BatchNorm3d, BatchNorm3d._ranks


__all__ = [
    "BatchNorm1d",
    "BatchNorm2d",
    "BatchNorm3d",
    "LazyBatchNorm1d",
    "LazyBatchNorm2d",
    "LazyBatchNorm3d",
]

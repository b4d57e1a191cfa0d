"""Norms that keep no running statistics."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from jtorch import Tensor
from jtorch._core.devices import DeviceLike
from jtorch._core.dtypes import DTypeLike
from jtorch.nn import functional as F
from jtorch.nn import init
from jtorch.nn.modules.module import Module
from jtorch.nn.modules.utils import _per_axis
from jtorch.nn.parameter import (
    _empty_parameter,
)

__all__ = ["CrossMapLRN2d", "GroupNorm", "LayerNorm", "LocalResponseNorm", "RMSNorm"]


class _Affine(Module):
    """A norm that may end with a learned scale and shift."""

    def _add_affine(
        self, shape: tuple[int, ...], affine: bool, bias: bool, device: Any, dtype: Any
    ) -> None:
        for name, is_wanted in (("weight", affine), ("bias", affine and bias)):
            self.register_parameter(
                name, _empty_parameter(shape, device, dtype) if is_wanted else None
            )

    def reset_parameters(self) -> None:
        """Make the scale and shift the identity."""
        if self.weight is not None:
            init.ones_(self.weight)
        if self.bias is not None:
            init.zeros_(self.bias)


class LayerNorm(_Affine):
    """Normalises over the last axes, whose sizes are `normalized_shape`.

    It computes `(x - mean) / sqrt(variance + eps) * weight + bias`, with each sample's own mean
    and biased variance, in training and evaluation alike.

    Shape:
        `(..., *normalized_shape)`, which the output keeps.

    Args:
        normalized_shape: The size of the last axis, or the sizes of the last few.
        eps: Keeps the divisor from zero.
        elementwise_affine: Whether to learn `weight` and `bias`, which have `normalized_shape`
            and start as ones and zeros.
        bias: False learns only `weight`.
        device: Where the parameters live.
        dtype: The parameters' dtype.

    Example:
        >>> nn.LayerNorm(3)(torch.tensor([[1.0, 2.0, 6.0], [10.0, 20.0, 60.0]])).detach()
        tensor([[-0.9258, -0.4629,  1.3887],
                [-0.9258, -0.4629,  1.3887]])
    """

    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__()
        self.normalized_shape = _per_axis(normalized_shape, 1)
        self.eps, self.elementwise_affine = eps, elementwise_affine
        self._add_affine(self.normalized_shape, elementwise_affine, bias, device, dtype)
        self.reset_parameters()

    def forward(self, input: Tensor) -> Tensor:
        return F.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        return (
            f"{self.normalized_shape}, eps={self.eps}, "
            f"elementwise_affine={self.elementwise_affine}, bias={self.bias is not None}"
        )


class GroupNorm(_Affine):
    """Splits each sample's channels into `num_groups` groups, and normalises each group."""

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__()
        if num_channels % num_groups:
            raise ValueError(
                f"num_channels ({num_channels}) must be divisible by num_groups ({num_groups})"
            )
        self.num_groups, self.num_channels = num_groups, num_channels
        self.eps, self.affine = eps, affine
        self._add_affine((num_channels,), affine, bias, device, dtype)
        self.reset_parameters()

    def forward(self, input: Tensor) -> Tensor:
        return F.group_norm(input, self.num_groups, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        return (
            f"{self.num_groups}, {self.num_channels}, eps={self.eps}, "
            f"affine={self.affine}, bias={self.bias is not None}"
        )


class RMSNorm(Module):
    """Divides by the root mean square over the last axes. `eps` defaults to the dtype's."""

    _settings_format = (
        "{self.normalized_shape}, eps={self.eps}, elementwise_affine={self.elementwise_affine}"
    )

    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        eps: float | None = None,
        elementwise_affine: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__()
        self.normalized_shape = shape = _per_axis(normalized_shape, 1)
        self.eps, self.elementwise_affine = eps, elementwise_affine
        self.register_parameter(
            "weight", _empty_parameter(shape, device, dtype) if elementwise_affine else None
        )
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Set the scale to one."""
        if self.weight is not None:
            init.ones_(self.weight)

    def forward(self, x: Tensor) -> Tensor:
        return F.rms_norm(x, self.normalized_shape, self.weight, self.eps)


class LocalResponseNorm(Module):
    """Divides by `(k + alpha * mean(x**2)) ** beta`, the mean taken over `size` nearby channels."""

    _settings_format = "{self.size}, alpha={self.alpha}, beta={self.beta}, k={self.k}"

    def __init__(self, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0) -> None:
        super().__init__()
        self.size, self.alpha, self.beta, self.k = size, alpha, beta, k

    def forward(self, input: Tensor) -> Tensor:
        return F.local_response_norm(input, self.size, self.alpha, self.beta, self.k)


class CrossMapLRN2d(LocalResponseNorm):
    """An older LocalResponseNorm for batches of images. The first channel is in every window."""

    def forward(self, input: Tensor) -> Tensor:
        if input.ndim != 4:
            raise ValueError(f"CrossMapLRN2d: Expected input to be 4D, got {input.ndim}D instead.")
        reach, squares = (self.size - 1) // 2, input.square()
        sums = F.pad(squares, (0, 0, 0, 0, reach, reach)).unfold(1, 2 * reach + 1, 1).sum(-1)
        sums[:, reach + 1 :] += squares[:, :1]
        return input * (self.k + sums * (self.alpha / self.size)) ** -self.beta

"""Layers that cut images into sliding patches, and add patches back together."""

from __future__ import annotations

from jtorch import Tensor
from jtorch.nn import functional as F
from jtorch.nn.common_types import _size_any_t
from jtorch.nn.modules.module import Module

__all__ = ["Fold", "Unfold"]


class _Patches(Module):
    _settings_format = (
        "kernel_size={self.kernel_size}, dilation={self.dilation}, "
        "padding={self.padding}, stride={self.stride}"
    )

    def __init__(
        self,
        kernel_size: _size_any_t,
        dilation: _size_any_t = 1,
        padding: _size_any_t = 0,
        stride: _size_any_t = 1,
    ) -> None:
        super().__init__()
        self.kernel_size, self.dilation = kernel_size, dilation
        self.padding, self.stride = padding, stride


class Unfold(_Patches):
    """Makes each sliding patch of an image a column."""

    def forward(self, input: Tensor) -> Tensor:
        return F.unfold(input, self.kernel_size, self.dilation, self.padding, self.stride)


class Fold(_Patches):
    """Adds columns of patches into an image of `output_size`: the transpose of Unfold."""

    _settings_format = "output_size={self.output_size}, " + _Patches._settings_format

    def __init__(
        self,
        output_size: _size_any_t,
        kernel_size: _size_any_t,
        dilation: _size_any_t = 1,
        padding: _size_any_t = 0,
        stride: _size_any_t = 1,
    ) -> None:
        super().__init__(kernel_size, dilation, padding, stride)
        self.output_size = output_size

    def forward(self, input: Tensor) -> Tensor:
        return F.fold(
            input, self.output_size, self.kernel_size, self.dilation, self.padding, self.stride
        )

"""Layers that pad the last one, two or three axes.

`padding` is one width for all sides, or the two sides of each axis from the last one back.
"""

from __future__ import annotations

from jtorch import Tensor
from jtorch.nn import functional as F
from jtorch.nn.common_types import _size_any_t
from jtorch.nn.modules.module import Module
from jtorch.nn.modules.utils import _per_axis

__all__ = [
    "CircularPad1d",
    "CircularPad2d",
    "CircularPad3d",
    "ConstantPad1d",
    "ConstantPad2d",
    "ConstantPad3d",
    "ReflectionPad1d",
    "ReflectionPad2d",
    "ReflectionPad3d",
    "ReplicationPad1d",
    "ReplicationPad2d",
    "ReplicationPad3d",
    "ZeroPad1d",
    "ZeroPad2d",
    "ZeroPad3d",
]


class _PadNd(Module):
    _settings_format = "{self.padding}"
    _axes: int
    _mode: str

    def __init__(self, padding: _size_any_t) -> None:
        super().__init__()
        self.padding = _per_axis(padding, 2 * self._axes)

    def forward(self, input: Tensor) -> Tensor:
        return F.pad(input, self.padding, self._mode)


class _ConstantPadNd(_PadNd):
    _settings_format = "padding={self.padding}, value={self.value}"

    def __init__(self, padding: _size_any_t, value: float) -> None:
        super().__init__(padding)
        self.value = value

    def forward(self, input: Tensor) -> Tensor:
        return F.pad(input, self.padding, "constant", self.value)


class _ZeroPadNd(_ConstantPadNd):
    _settings_format = _PadNd._settings_format

    def __init__(self, padding: _size_any_t) -> None:
        super().__init__(padding, 0.0)


class ConstantPad1d(_ConstantPadNd):
    """Pads a sequence with `value`."""

    _axes = 1


class ConstantPad2d(_ConstantPadNd):
    """Pads an image with `value`."""

    _axes = 2


class ConstantPad3d(_ConstantPadNd):
    """Pads a volume with `value`."""

    _axes = 3


class ZeroPad1d(_ZeroPadNd, ConstantPad1d):
    """Pads a sequence with zeros."""


class ZeroPad2d(_ZeroPadNd, ConstantPad2d):
    """Pads an image with zeros."""


class ZeroPad3d(_ZeroPadNd, ConstantPad3d):
    """Pads a volume with zeros."""


class ReflectionPad1d(_PadNd):
    """Pads a sequence with its mirror image, not repeating the edge."""

    _axes, _mode = 1, "reflect"


class ReflectionPad2d(_PadNd):
    """Pads an image with its mirror image, not repeating the edge."""

    _axes, _mode = 2, "reflect"


class ReflectionPad3d(_PadNd):
    """Pads a volume with its mirror image, not repeating the edge."""

    _axes, _mode = 3, "reflect"


class ReplicationPad1d(_PadNd):
    """Pads a sequence by repeating its edge."""

    _axes, _mode = 1, "replicate"


class ReplicationPad2d(_PadNd):
    """Pads an image by repeating its edge."""

    _axes, _mode = 2, "replicate"


class ReplicationPad3d(_PadNd):
    """Pads a volume by repeating its edge."""

    _axes, _mode = 3, "replicate"


class CircularPad1d(_PadNd):
    """Pads a sequence by wrapping round."""

    _axes, _mode = 1, "circular"


class CircularPad2d(_PadNd):
    """Pads an image by wrapping round."""

    _axes, _mode = 2, "circular"


class CircularPad3d(_PadNd):
    """Pads a volume by wrapping round."""

    _axes, _mode = 3, "circular"

"""Pooling over one, two and three spatial axes. A stride defaults to the kernel's size."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from jtorch import Tensor
from jtorch.nn import functional as F
from jtorch.nn.common_types import _ratio_any_t, _size_any_opt_t, _size_any_t
from jtorch.nn.modules.module import Module
from jtorch.nn.modules.utils import _per_axis

__all__ = [
    "AdaptiveAvgPool1d",
    "AdaptiveAvgPool2d",
    "AdaptiveAvgPool3d",
    "AdaptiveMaxPool1d",
    "AdaptiveMaxPool2d",
    "AdaptiveMaxPool3d",
    "AvgPool1d",
    "AvgPool2d",
    "AvgPool3d",
    "FractionalMaxPool2d",
    "FractionalMaxPool3d",
    "LPPool1d",
    "LPPool2d",
    "LPPool3d",
    "MaxPool1d",
    "MaxPool2d",
    "MaxPool3d",
    "MaxUnpool1d",
    "MaxUnpool2d",
    "MaxUnpool3d",
]


class _Pool(Module):
    """A layer that calls the functional named `_function`, over `_axes` spatial axes."""

    _function: str
    _axes: int


class _WindowPool(_Pool):
    _settings_format = (
        "kernel_size={self.kernel_size}, stride={self.stride}, padding={self.padding}"
    )

    def __init__(
        self, kernel_size: _size_any_t, stride: _size_any_t | None, padding: _size_any_t
    ) -> None:
        super().__init__()
        self.kernel_size, self.padding = kernel_size, padding
        self.stride = kernel_size if stride is None else stride

    def _spell_out_sizes(self) -> None:
        for name in ("kernel_size", "stride", "padding"):
            setattr(self, name, _per_axis(getattr(self, name), self._axes))


class _MaxPoolNd(_WindowPool):
    _settings_format = (
        _WindowPool._settings_format + ", dilation={self.dilation}, ceil_mode={self.ceil_mode}"
    )

    def __init__(
        self,
        kernel_size: _size_any_t,
        stride: _size_any_t | None = None,
        padding: _size_any_t = 0,
        dilation: _size_any_t = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__(kernel_size, stride, padding)
        self.dilation, self.return_indices, self.ceil_mode = dilation, return_indices, ceil_mode

    def forward(self, input: Tensor) -> Any:
        window = self.kernel_size, self.stride, self.padding, self.dilation
        return getattr(F, self._function)(input, *window, self.ceil_mode, self.return_indices)


class _MaxUnpoolNd(_WindowPool):
    def __init__(
        self, kernel_size: _size_any_t, stride: _size_any_t | None = None, padding: _size_any_t = 0
    ) -> None:
        super().__init__(kernel_size, stride, padding)
        self._spell_out_sizes()

    def forward(
        self, input: Tensor, indices: Tensor, output_size: Sequence[int] | None = None
    ) -> Tensor:
        window = self.kernel_size, self.stride, self.padding
        return getattr(F, self._function)(input, indices, *window, output_size)


class _AvgPoolNd(_WindowPool):
    # Old pickles lack these.
    padding: _size_any_t = 0
    divisor_override: int | None = None
    ceil_mode, count_include_pad = False, True

    def __init__(
        self,
        kernel_size: _size_any_t,
        stride: _size_any_t | None = None,
        padding: _size_any_t = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding)
        self.ceil_mode, self.count_include_pad = ceil_mode, count_include_pad
        self.divisor_override = divisor_override

    def forward(self, input: Tensor) -> Tensor:
        window = self.kernel_size, self.stride, self.padding, self.ceil_mode
        pool = getattr(F, self._function)
        return pool(input, *window, self.count_include_pad, self.divisor_override)


class _LPPoolNd(_Pool):
    _settings_format = (
        "norm_type={self.norm_type}, kernel_size={self.kernel_size}, "
        "stride={self.stride}, ceil_mode={self.ceil_mode}"
    )

    def __init__(
        self,
        norm_type: float,
        kernel_size: _size_any_t,
        stride: _size_any_t | None = None,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__()
        self.norm_type, self.kernel_size = norm_type, kernel_size
        self.stride, self.ceil_mode = stride, ceil_mode

    def forward(self, input: Tensor) -> Tensor:
        window = self.kernel_size, self.stride, self.ceil_mode
        return getattr(F, self._function)(input, float(self.norm_type), *window)


class _AdaptiveAvgPoolNd(_Pool):
    _settings_format = "output_size={self.output_size}"

    def __init__(self, output_size: _size_any_opt_t) -> None:
        super().__init__()
        self.output_size = output_size

    def forward(self, input: Tensor) -> Tensor:
        return getattr(F, self._function)(input, self.output_size)


class _AdaptiveMaxPoolNd(_Pool):
    _settings_format = _AdaptiveAvgPoolNd._settings_format

    def __init__(self, output_size: _size_any_opt_t, return_indices: bool = False) -> None:
        super().__init__()
        self.output_size, self.return_indices = output_size, return_indices

    def forward(self, input: Tensor) -> Any:
        return getattr(F, self._function)(input, self.output_size, self.return_indices)


class _FractionalMaxPoolNd(_Pool):
    def __init__(
        self,
        kernel_size: _size_any_t,
        output_size: _size_any_t | None = None,
        output_ratio: _ratio_any_t | None = None,
        return_indices: bool = False,
        _random_samples: Tensor | None = None,
    ) -> None:
        super().__init__()
        if (output_size is None) == (output_ratio is None):
            raise ValueError(f"{type(self).__name__} needs one of output_size and output_ratio")
        self.kernel_size, self.return_indices = _per_axis(kernel_size, self._axes), return_indices
        self.output_size = None if output_size is None else _per_axis(output_size, self._axes)
        self.output_ratio = None if output_ratio is None else _per_axis(output_ratio, self._axes)
        if not all(0 < ratio < 1 for ratio in self.output_ratio or ()):
            raise ValueError(f"output_ratio must be between 0 and 1 (got {output_ratio})")
        self.register_buffer("_random_samples", _random_samples)

    def forward(self, input: Tensor) -> Any:
        sizes = self.kernel_size, self.output_size, self.output_ratio
        return getattr(F, self._function)(input, *sizes, self.return_indices, self._random_samples)


class AvgPool1d(_AvgPoolNd):
    """Takes the mean of each window of a sequence."""

    _axes = 1

    def __init__(
        self,
        kernel_size: _size_any_t,
        stride: _size_any_t | None = None,
        padding: _size_any_t = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode, count_include_pad)
        self._spell_out_sizes()

    def forward(self, input: Tensor) -> Tensor:
        window = self.kernel_size, self.stride, self.padding, self.ceil_mode
        return F.avg_pool1d(input, *window, self.count_include_pad)


class AvgPool2d(_AvgPoolNd):
    """Takes the mean of each window of an image."""

    _axes, _function = 2, "avg_pool2d"


class AvgPool3d(_AvgPoolNd):
    """Takes the mean of each window of a volume."""

    _axes, _function = 3, "avg_pool3d"


class MaxPool1d(_MaxPoolNd):
    """Takes the largest value of each window of a sequence."""

    _axes, _function = 1, "max_pool1d"


class MaxPool2d(_MaxPoolNd):
    """Takes the largest value of each window of an image."""

    _axes, _function = 2, "max_pool2d"


class MaxPool3d(_MaxPoolNd):
    """Takes the largest value of each window of a volume."""

    _axes, _function = 3, "max_pool3d"


class MaxUnpool1d(_MaxUnpoolNd):
    """Puts pooled maxima back at their indices in a sequence of zeros."""

    _axes, _function = 1, "max_unpool1d"


class MaxUnpool2d(_MaxUnpoolNd):
    """Puts pooled maxima back at their indices in an image of zeros."""

    _axes, _function = 2, "max_unpool2d"


class MaxUnpool3d(_MaxUnpoolNd):
    """Puts pooled maxima back at their indices in a volume of zeros."""

    _axes, _function = 3, "max_unpool3d"


class LPPool1d(_LPPoolNd):
    """Takes the `norm_type`-norm of each window of a sequence."""

    _axes, _function = 1, "lp_pool1d"


class LPPool2d(_LPPoolNd):
    """Takes the `norm_type`-norm of each window of an image."""

    _axes, _function = 2, "lp_pool2d"


class LPPool3d(_LPPoolNd):
    """Takes the `norm_type`-norm of each window of a volume."""

    _axes, _function = 3, "lp_pool3d"


class AdaptiveAvgPool1d(_AdaptiveAvgPoolNd):
    """Averages a sequence down to `output_size`, whatever its own size."""

    _axes, _function = 1, "adaptive_avg_pool1d"


class AdaptiveAvgPool2d(_AdaptiveAvgPoolNd):
    """Averages an image down to `output_size`, whatever its own size."""

    _axes, _function = 2, "adaptive_avg_pool2d"


class AdaptiveAvgPool3d(_AdaptiveAvgPoolNd):
    """Averages a volume down to `output_size`, whatever its own size."""

    _axes, _function = 3, "adaptive_avg_pool3d"


class AdaptiveMaxPool1d(_AdaptiveMaxPoolNd):
    """Max-pools a sequence down to `output_size`, whatever its own size."""

    _axes, _function = 1, "adaptive_max_pool1d"


class AdaptiveMaxPool2d(_AdaptiveMaxPoolNd):
    """Max-pools an image down to `output_size`, whatever its own size."""

    _axes, _function = 2, "adaptive_max_pool2d"


class AdaptiveMaxPool3d(_AdaptiveMaxPoolNd):
    """Max-pools a volume down to `output_size`, whatever its own size."""

    _axes, _function = 3, "adaptive_max_pool3d"


class FractionalMaxPool2d(_FractionalMaxPoolNd):
    """Max-pools an image over randomly spaced windows."""

    _axes, _function = 2, "fractional_max_pool2d"


class FractionalMaxPool3d(_FractionalMaxPoolNd):
    """Max-pools a volume over randomly spaced windows."""

    _axes, _function = 3, "fractional_max_pool3d"

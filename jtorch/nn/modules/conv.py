"""Convolutions over one, two and three spatial axes, and their transposes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from jtorch import Tensor
from jtorch._core.devices import DeviceLike
from jtorch._core.dtypes import DTypeLike
from jtorch.nn import functional as F
from jtorch.nn.common_types import _size_any_t
from jtorch.nn.modules.lazy import LazyModuleMixin
from jtorch.nn.modules.linear import _reset_by_fan_in
from jtorch.nn.modules.module import Module
from jtorch.nn.modules.utils import _changed_settings, _per_axis, _reverse_repeat_tuple
from jtorch.nn.parameter import (
    _empty_parameter,
)

_PADDING_MODES = ("zeros", "reflect", "replicate", "circular")


class _ConvNd(Module):
    """The settings and weights of any convolution. Sizes are tuples with one entry an axis."""

    _axes: int
    padding_mode = "zeros"  # Old pickles lack it.

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: tuple[int, ...],
        stride: tuple[int, ...],
        padding: Any,
        dilation: tuple[int, ...],
        transposed: bool,
        output_padding: tuple[int, ...],
        groups: int,
        bias: bool,
        padding_mode: str,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__()
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size, self.stride, self.dilation = kernel_size, stride, dilation
        self.padding, self.padding_mode = padding, padding_mode
        self.transposed, self.output_padding = transposed, output_padding
        self._check_settings()
        self._reversed_padding_repeated_twice = self._edge_padding()
        self.weight = _empty_parameter(self._weight_shape(), device, dtype)
        self.register_parameter(
            "bias", _empty_parameter((out_channels,), device, dtype) if bias else None
        )
        self.reset_parameters()

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        vars(self).setdefault("_reversed_padding_repeated_twice", self._edge_padding())

    def _check_settings(self) -> None:
        if self.groups <= 0:
            raise ValueError(f"groups must be a positive integer, got {self.groups}")
        for name in ("in_channels", "out_channels"):
            if (channels := getattr(self, name)) % self.groups:
                raise ValueError(
                    f"{name} must be divisible by groups, got {channels} and {self.groups}"
                )
        if isinstance(self.padding, str) and self.padding not in ("same", "valid"):
            raise ValueError(f"Invalid padding string {self.padding!r}: use 'same' or 'valid'")
        if self.padding == "same" and set(self.stride) != {1}:
            raise ValueError(
                f"padding='same' is not supported for strided convolutions, got {self.stride}"
            )
        if self.padding_mode not in _PADDING_MODES:
            raise ValueError(
                f"padding_mode must be one of {_PADDING_MODES}, but got {self.padding_mode!r}"
            )

    def _edge_padding(self) -> Sequence[int]:
        """Return the padding as `F.pad` takes it: both sides of each axis, the last axis first."""
        if not isinstance(self.padding, str):
            return _reverse_repeat_tuple(self.padding, 2)
        spans = [step * (size - 1) for step, size in zip(self.dilation, self.kernel_size)]
        sides = [side for span in reversed(spans) for side in (span // 2, span - span // 2)]
        return sides if self.padding == "same" else [0] * len(sides)

    def _weight_shape(self) -> tuple[int, ...]:
        if self.transposed:
            return self.in_channels, self.out_channels // self.groups, *self.kernel_size
        return self.out_channels, self.in_channels // self.groups, *self.kernel_size

    def reset_parameters(self) -> None:
        """Draw new initial values."""
        _reset_by_fan_in(self.weight, self.bias)

    def extra_repr(self) -> str:
        zeros, ones = (0,) * len(self.kernel_size), (1,) * len(self.kernel_size)
        return (
            f"{self.in_channels}, {self.out_channels}, kernel_size={self.kernel_size}"
            + f", stride={self.stride}"
            + _changed_settings(self, padding=zeros, dilation=ones, output_padding=zeros, groups=1)
            + (", bias=False" if self.bias is None else "")
            + _changed_settings(self, padding_mode="zeros")
        )


class _ConvForwardNd(_ConvNd):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: _size_any_t,
        stride: _size_any_t = 1,
        padding: _size_any_t | str = 0,
        dilation: _size_any_t = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        axes = self._axes
        super().__init__(
            in_channels,
            out_channels,
            _per_axis(kernel_size, axes),
            _per_axis(stride, axes),
            padding if isinstance(padding, str) else _per_axis(padding, axes),
            _per_axis(dilation, axes),
            False,
            (0,) * axes,
            groups,
            bias,
            padding_mode,
            device,
            dtype,
        )

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        padding = self.padding
        if self.padding_mode != "zeros":
            input = F.pad(input, self._reversed_padding_repeated_twice, self.padding_mode)
            padding = 0
        convolve = getattr(F, self._function)
        return convolve(input, weight, bias, self.stride, padding, self.dilation, self.groups)

    def forward(self, input: Tensor) -> Tensor:
        return self._conv_forward(input, self.weight, self.bias)


class Conv1d(_ConvForwardNd):
    """Convolves `(batch, channels, length)` inputs; the batch axis is optional.

    It is Conv2d with one spatial axis, and has the same arguments and initial values.

    Shape:
        `(batch, in_channels, length)` becomes `(batch, out_channels, new_length)`, where
        `new_length = (length + 2 * padding - dilation * (kernel_size - 1) - 1) // stride + 1`.

    Attributes:
        weight: `(out_channels, in_channels // groups, kernel_size)`.
        bias: `(out_channels,)`, or None.

    Example:
        >>> layer = nn.Conv1d(4, 16, kernel_size=5, stride=2)
        >>> layer(torch.ones(8, 4, 21)).shape
        torch.Size([8, 16, 9])
    """

    _axes, _function = 1, "conv1d"


class Conv2d(_ConvForwardNd):
    """Convolves `(batch, channels, height, width)` inputs; the batch axis is optional.

    Each output is a bias plus the sum, over a window and the input channels of its group, of the
    input times the filter. The filter is not flipped. Each of `kernel_size`, `stride`, `padding`
    and `dilation` is one integer, or a pair for height and width.

    Shape:
        `(batch, in_channels, height, width)` gets `out_channels` channels, and each spatial size
        `n` becomes `(n + 2 * padding - dilation * (kernel_size - 1) - 1) // stride + 1`.

    Args:
        in_channels: The input's channels.
        out_channels: The number of filters.
        kernel_size: The size of a filter.
        stride: The distance between windows.
        padding: What is added on both sides. `"valid"` adds nothing, and `"same"` keeps the
            size, for a stride of 1.
        dilation: The distance between the elements of a window.
        groups: Splits the channels into this many separate convolutions, so it must divide both
            counts. `in_channels` makes the layer depthwise.
        bias: Whether to learn a bias.
        padding_mode: `"zeros"`, `"reflect"`, `"replicate"` or `"circular"`.
        device: Where the parameters live.
        dtype: The parameters' dtype.

    Attributes:
        weight: `(out_channels, in_channels // groups, *kernel_size)`, at first uniform within
            `1 / sqrt(weight[0].numel())` of zero.
        bias: `(out_channels,)`, drawn likewise, or None.

    Example:
        >>> layer = nn.Conv2d(3, 16, kernel_size=3, stride=2, padding=1)
        >>> layer(torch.ones(2, 3, 8, 8)).shape
        torch.Size([2, 16, 4, 4])
    """

    _axes, _function = 2, "conv2d"


class Conv3d(_ConvForwardNd):
    """Convolves `(batch, channels, depth, height, width)` inputs; the batch axis is optional."""

    _axes, _function = 3, "conv3d"


class _ConvTransposeNd(_ConvNd):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: _size_any_t,
        stride: _size_any_t = 1,
        padding: _size_any_t = 0,
        output_padding: _size_any_t = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: _size_any_t = 1,
        padding_mode: str = "zeros",
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        if padding_mode != "zeros":
            raise ValueError(f'Only "zeros" padding mode is supported for {type(self).__name__}')
        axes = self._axes
        super().__init__(
            in_channels,
            out_channels,
            _per_axis(kernel_size, axes),
            _per_axis(stride, axes),
            _per_axis(padding, axes),
            _per_axis(dilation, axes),
            True,
            _per_axis(output_padding, axes),
            groups,
            bias,
            padding_mode,
            device,
            dtype,
        )

    def _output_padding(
        self,
        input: Tensor,
        output_size: Sequence[int] | None,
        stride: Sequence[int],
        padding: Sequence[int],
        kernel_size: Sequence[int],
        num_spatial_dims: int,
        dilation: Sequence[int] | None = None,
    ) -> tuple[int, ...]:
        """Return the output padding that makes the result's spatial size `output_size`."""
        if output_size is None:
            return self.output_padding
        axes = num_spatial_dims
        if len(output_size) not in (axes, input.dim()):
            raise ValueError(
                f"output_size must have {axes} or {input.dim()} elements, got {output_size}"
            )
        geometry = zip(input.shape[-axes:], stride, padding, kernel_size, dilation or (1,) * axes)
        smallest = [
            (n - 1) * step - 2 * pad + gap * (k - 1) + 1 for n, step, pad, k, gap in geometry
        ]
        extra = tuple(wanted - least for wanted, least in zip(output_size[-axes:], smallest))
        if not all(0 <= more < step for more, step in zip(extra, stride)):
            largest = [least + step - 1 for least, step in zip(smallest, stride)]
            raise ValueError(
                f"requested an output size of {output_size}, but valid sizes range from "
                f"{smallest} to {largest} (for an input of {input.shape})"
            )
        return extra

    def forward(self, input: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        """Apply the layer. `output_size` picks among the sizes that a stride leaves open."""
        stride, padding, dilation = self.stride, self.padding, self.dilation
        extra = self._output_padding(
            input, output_size, stride, padding, self.kernel_size, self._axes, dilation
        )
        convolve = getattr(F, self._function)
        return convolve(
            input, self.weight, self.bias, stride, padding, extra, self.groups, dilation
        )


class ConvTranspose1d(_ConvTransposeNd):
    """The gradient of Conv1d as a layer; a stride enlarges the input."""

    _axes, _function = 1, "conv_transpose1d"


class ConvTranspose2d(_ConvTransposeNd):
    """The gradient of Conv2d as a layer; a stride enlarges the input.

    Each input element adds a copy of the filter, scaled by its value, to the output. The
    arguments that are not listed here are those of Conv2d.

    Shape:
        `(batch, in_channels, height, width)` gets `out_channels` channels, and each spatial size
        `n` becomes
        `(n - 1) * stride - 2 * padding + dilation * (kernel_size - 1) + output_padding + 1`.

    Args:
        stride: The distance between the copies in the output.
        padding: What is cut from both sides of the output.
        output_padding: What is added to its far side. A strided Conv2d maps several sizes to
            one, and this chooses among them.
        padding_mode: Only `"zeros"`.

    Attributes:
        weight: `(in_channels, out_channels // groups, *kernel_size)`.
        bias: `(out_channels,)`, or None.

    Example:
        >>> double = nn.ConvTranspose2d(8, 3, kernel_size=4, stride=2, padding=1)
        >>> double(torch.ones(2, 8, 5, 5)).shape
        torch.Size([2, 3, 10, 10])
    """

    _axes, _function = 2, "conv_transpose2d"


class ConvTranspose3d(_ConvTransposeNd):
    """The gradient of Conv3d as a layer; a stride enlarges the input."""

    _axes, _function = 3, "conv_transpose3d"


class _LazyConvXdMixin(LazyModuleMixin, _ConvNd):
    """Takes the arguments of its convolution, less `in_channels`."""

    def __init__(
        self, out_channels: int, kernel_size: _size_any_t, *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(0, out_channels, kernel_size, *args, **kwargs)
        self._defer("weight", "bias")

    def reset_parameters(self) -> None:
        if self.in_channels:
            super().reset_parameters()

    def initialize_parameters(self, input: Tensor, *args: Any, **kwargs: Any) -> None:
        if input.dim() - self._axes not in (1, 2):
            raise RuntimeError(
                f"Expected {self._axes + 1}D (unbatched) or {self._axes + 2}D (batched) input to "
                f"{type(self).__name__}, but got input of size: {input.shape}"
            )
        self.in_channels = input.shape[-self._axes - 1]
        self._check_settings()
        self._materialize(weight=self._weight_shape(), bias=(self.out_channels,))


class LazyConv1d(_LazyConvXdMixin, Conv1d):
    """A Conv1d that takes `in_channels` from its first input."""

    cls_to_become = Conv1d


class LazyConv2d(_LazyConvXdMixin, Conv2d):
    """A Conv2d that takes `in_channels` from its first input."""

    cls_to_become = Conv2d


class LazyConv3d(_LazyConvXdMixin, Conv3d):
    """A Conv3d that takes `in_channels` from its first input."""

    cls_to_become = Conv3d


class LazyConvTranspose1d(_LazyConvXdMixin, ConvTranspose1d):
    """A ConvTranspose1d that takes `in_channels` from its first input."""

    cls_to_become = ConvTranspose1d


class LazyConvTranspose2d(_LazyConvXdMixin, ConvTranspose2d):
    """A ConvTranspose2d that takes `in_channels` from its first input."""

    cls_to_become = ConvTranspose2d


class LazyConvTranspose3d(_LazyConvXdMixin, ConvTranspose3d):
    """A ConvTranspose3d that takes `in_channels` from its first input."""

    cls_to_become = ConvTranspose3d


__all__ = [
    "Conv1d",
    "Conv2d",
    "Conv3d",
    "ConvTranspose1d",
    "ConvTranspose2d",
    "ConvTranspose3d",
    "LazyConv1d",
    "LazyConv2d",
    "LazyConv3d",
    "LazyConvTranspose1d",
    "LazyConvTranspose2d",
    "LazyConvTranspose3d",
]

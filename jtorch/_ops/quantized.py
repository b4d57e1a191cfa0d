"""Making quantized tensors, and what other tensors answer when asked about quantization."""

import math
from typing import Any

import numpy as np

from jtorch._core import dtypes
from jtorch._core.quantization import BY_INTEGER, QuantizedDtype
from jtorch._core.size import wrap_dim
from jtorch._tensor import Tensor, method
from jtorch._tensor.variants.quantized import QuantizedTensor, along

__all__ = [
    "_make_per_channel_quantized_tensor", "_make_per_tensor_quantized_tensor", "dequantize",
    "int_repr", "quantize_per_channel", "quantize_per_tensor",
]  # fmt: skip


def _make_per_tensor_quantized_tensor(input: Tensor, scale: float, zero_point: int) -> Tensor:
    """Return the quantized tensor with these integers."""
    _check_integers(input)
    return QuantizedTensor(input.clone(), float(scale), int(zero_point), None)


def _make_per_channel_quantized_tensor(
    input: Tensor, scale: Tensor, zero_point: Tensor, axis: int
) -> Tensor:
    """Return the quantized tensor with these integers, and a scale and zero point per channel."""
    _check_integers(input)
    axis = _channel_axis(input, scale, zero_point, axis)
    is_float = zero_point.is_floating_point()
    kinds = (dtypes.float32,) * 2 if is_float else (dtypes.float64, dtypes.int64)
    pair = [
        x.detach().to(input.device, kind, copy=True) for x, kind in zip((scale, zero_point), kinds)
    ]
    return QuantizedTensor(input.clone(), pair[0], pair[1], axis)


def _check_integers(input: Tensor) -> None:
    if input.dtype not in BY_INTEGER:
        raise RuntimeError(f"Quantized tensors hold one of {[*BY_INTEGER]}, not {input.dtype}")


def _channel_axis(input: Tensor, scales: Tensor, zero_points: Tensor, axis: int) -> int:
    axis = wrap_dim(axis, input.ndim)
    if not scales.shape == zero_points.shape == input.shape[axis : axis + 1]:
        raise RuntimeError(
            f"Expected a scale and a zero point for each channel along dimension {axis} of "
            f"{list(input.shape)}, but got {list(scales.shape)} and {list(zero_points.shape)}"
        )
    return axis


def _integers(input: Tensor, inverse: Any, zero_point: Any, dtype: Any) -> Tensor:
    if input.dtype is not dtypes.float32 or not isinstance(dtype, QuantizedDtype):
        raise RuntimeError(f"Expected float32 and a quantized dtype, got {input.dtype} and {dtype}")
    steps, limits = input.detach() * inverse, np.iinfo(dtype.integer.numpy)
    if isinstance(zero_point, Tensor) and zero_point.is_floating_point():
        steps, zero_point = steps + zero_point, 0
    return (steps.round().double() + zero_point).clamp(limits.min, limits.max).to(dtype.integer)


def quantize_per_tensor(
    input: Tensor, scale: float, zero_point: int, dtype: dtypes.dtype
) -> Tensor:
    """Return `round(input / scale) + zero_point`, clamped to `qint8`, `quint8` or `qint32`."""
    inverse = float(1 / np.float32(float(scale))) if scale else math.inf
    integers = _integers(input, inverse, int(zero_point), dtype)
    return _make_per_tensor_quantized_tensor(integers, scale, zero_point)


def quantize_per_channel(
    input: Tensor, scales: Tensor, zero_points: Tensor, axis: int, dtype: dtypes.dtype
) -> Tensor:
    """Like `quantize_per_tensor`, with a scale and a zero point for each slice along `axis`."""
    axis = _channel_axis(input, scales, zero_points, axis)
    inverse, shift = (
        along(x, axis, input.ndim) for x in (scales.float().reciprocal(), zero_points)
    )
    integers = _integers(input, inverse, shift, dtype)
    return _make_per_channel_quantized_tensor(integers, scales, zero_points, axis)


@method
def dequantize(self: Tensor) -> Tensor:
    """Return the numbers that a quantized tensor stands for, or any other tensor in float32."""
    return self.dequantize() if self.is_quantized else self.float()


@method
def int_repr(self: Tensor) -> Tensor:
    """Return the integers of a quantized tensor."""
    if not self.is_quantized:
        raise NotImplementedError(f"int_repr needs a quantized tensor, not one of {self.dtype}")
    return self.int_repr()

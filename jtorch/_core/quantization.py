"""The dtypes and schemes of quantized tensors."""

from typing import NoReturn

from jtorch._core import dtypes
from jtorch._core.layouts import _Constant

__all__ = [
    "per_channel_affine", "per_channel_affine_float_qparams", "per_channel_symmetric",
    "per_tensor_affine", "per_tensor_symmetric", "qint8", "qint32", "qscheme", "quint8",
]  # fmt: skip


class QuantizedDtype(dtypes.dtype):
    """Integers that stand for real numbers. No op computes with them."""

    __module__ = "jtorch"

    def __init__(self, integer: dtypes.dtype, title: str) -> None:
        self.integer, self.itemsize = integer, integer.itemsize
        self.name, self.title, self.kind = title.lower(), title, "q"
        self.is_floating_point = self.is_complex = self.is_inexact = False

    def __getattr__(self, name: str) -> NoReturn:
        if name not in ("numpy", "is_signed"):
            raise AttributeError(f"'dtype' object has no attribute '{name}'")
        raise NotImplementedError(
            f"A tensor of {self} comes only from a file, quantize_per_tensor or "
            "quantize_per_channel. To compute with one, call dequantize()."
        )


class qscheme(_Constant):
    """Whether a quantized tensor has one scale and zero point, or a pair for each channel."""

    __module__ = "jtorch"


qint8 = QuantizedDtype(dtypes.int8, "QInt8")
quint8 = QuantizedDtype(dtypes.uint8, "QUInt8")
qint32 = QuantizedDtype(dtypes.int32, "QInt32")
BY_INTEGER = {each.integer: each for each in (qint8, quint8, qint32)}

per_tensor_affine = qscheme("per_tensor_affine")
per_tensor_symmetric = qscheme("per_tensor_symmetric")
per_channel_affine = qscheme("per_channel_affine")
per_channel_symmetric = qscheme("per_channel_symmetric")
per_channel_affine_float_qparams = qscheme("per_channel_affine_float_qparams")

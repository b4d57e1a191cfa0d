"""Element types."""

from typing import Any

import ml_dtypes
import numpy as np

__all__ = [
    "bfloat16",
    "complex64",
    "complex128",
    "dtype",
    "float8_e4m3fn",
    "float8_e4m3fnuz",
    "float8_e5m2",
    "float8_e5m2fnuz",
    "float8_e8m0fnu",
    "float16",
    "float32",
    "float64",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]

BY_NUMPY: dict[np.dtype, "dtype"] = {}


class dtype:
    """The element type of a tensor. Each is a singleton, such as `jtorch.float32`.

    ======================= ===== ==========================================================
    Dtype                   Bytes Holds
    ======================= ===== ==========================================================
    `bool`                  1     True or False; the result of comparisons, and masks
    `uint8`                 1     0 to 255, as in images
    `int8`                  1     -128 to 127
    `int16`, `short`        2     Integers below `2**15` in size
    `int32`, `int`          4     Integers below `2**31` in size
    `int64`, `long`         8     Integers below `2**63` in size; the default, and indices
    `float16`, `half`       2     About 3 digits, up to 65504
    `bfloat16`              2     About 2 digits, with the range of float32
    `float32`, `float`      4     About 7 digits, up to 3.4e38; the default for floats
    `float64`, `double`     8     About 16 digits, up to 1.8e308
    `complex64`, `cfloat`   8     Two float32 parts
    `complex128`, `cdouble` 16    Two float64 parts
    ======================= ===== ==========================================================

    An op on mixed dtypes gives one that holds both kinds, in the order bool, integer, float,
    complex. A Python number never widens a tensor of its own kind.

    Example:
        >>> torch.float is torch.float32, torch.long is torch.int64
        (True, True)
        >>> [each.itemsize for each in (torch.bool, torch.uint8, torch.bfloat16, torch.float64)]
        [1, 1, 2, 8]
        >>> half = torch.ones(2, dtype=torch.float16)
        >>> (half * 0.5).dtype, (half + torch.ones(2, dtype=torch.int32)).dtype
        (torch.float16, torch.float16)
    """

    __module__ = "jtorch"

    def __init__(self, scalar: Any, kind: str, title: str) -> None:
        self.numpy = np.dtype(scalar)
        self.name: str = self.numpy.name
        self.itemsize: int = self.numpy.itemsize
        self.kind = kind  # "b"ool, "i"nteger, "f"loating or "c"omplex
        self.title = title  # as in FloatTensor
        self.is_floating_point = kind == "f"
        self.is_complex = kind == "c"
        self.is_inexact = kind in "fc"
        self.is_signed = kind != "b" and self.numpy.kind != "u" and "e8m0" not in self.name
        BY_NUMPY[self.numpy] = self

    def to_real(self) -> "dtype":
        """Return the dtype of a complex number's parts, or this dtype if it is real."""
        return {complex64: float32, complex128: float64}.get(self, self)

    def to_complex(self) -> "dtype":
        """Return the smallest complex dtype that holds this one."""
        return complex128 if self in (float64, complex128) else complex64

    def __repr__(self) -> str:
        return f"torch.{self.name}"

    def __reduce__(self) -> str:
        return self.name


# What users may pass as a dtype. Python's number types stand for the widest dtypes.
DTypeLike = dtype | type[complex]

bool_ = dtype(np.bool_, "b", "Bool")
uint8 = dtype(np.uint8, "i", "Byte")
uint16 = dtype(np.uint16, "i", "UInt16")
uint32 = dtype(np.uint32, "i", "UInt32")
uint64 = dtype(np.uint64, "i", "UInt64")
int8 = dtype(np.int8, "i", "Char")
int16 = dtype(np.int16, "i", "Short")
int32 = dtype(np.int32, "i", "Int")
int64 = dtype(np.int64, "i", "Long")
float8_e4m3fn = dtype(ml_dtypes.float8_e4m3fn, "f", "Float8_e4m3fn")
float8_e4m3fnuz = dtype(ml_dtypes.float8_e4m3fnuz, "f", "Float8_e4m3fnuz")
float8_e5m2 = dtype(ml_dtypes.float8_e5m2, "f", "Float8_e5m2")
float8_e5m2fnuz = dtype(ml_dtypes.float8_e5m2fnuz, "f", "Float8_e5m2fnuz")
float8_e8m0fnu = dtype(ml_dtypes.float8_e8m0fnu, "f", "Float8_e8m0fnu")
float16 = dtype(np.float16, "f", "Half")
bfloat16 = dtype(ml_dtypes.bfloat16, "f", "BFloat16")
float32 = dtype(np.float32, "f", "Float")
float64 = dtype(np.float64, "f", "Double")
complex64 = dtype(np.complex64, "c", "ComplexFloat")
complex128 = dtype(np.complex128, "c", "ComplexDouble")

# The dtype that holds each kind of Python number without loss.
BY_PYTHON: dict[Any, dtype] = {bool: bool_, int: int64, float: float64, complex: complex128}


def from_numpy_dtype(numpy: Any) -> dtype:
    """Return the dtype that matches a NumPy or JAX one."""
    found = BY_NUMPY.get(numpy) or BY_NUMPY.get(np.dtype(numpy))
    if found is None:
        raise TypeError(
            f"can't convert np.ndarray of type {numpy}. Tensors hold booleans, integers, "
            "floating and complex numbers, in the machine's byte order."
        )
    return found


def as_dtype(value: Any) -> dtype:
    """Return a `dtype=` argument as a dtype. Python's number types stand for the widest ones."""
    if isinstance(value, dtype):
        return value
    if isinstance(value, type) and value in BY_PYTHON:
        return BY_PYTHON[value]
    raise TypeError(f"argument 'dtype' must be torch.dtype, not {value!r}")

"""DLPack capsules on NumPy memory, also for the floating types that NumPy cannot export."""

import ctypes
from typing import Any

import numpy as np

# DLPack's codes for the types that travel disguised as unsigned integers.
_TYPE_CODES = {
    "bfloat16": 4, "float8_e4m3fn": 10, "float8_e4m3fnuz": 11, "float8_e5m2": 12,
    "float8_e5m2fnuz": 13, "float8_e8m0fnu": 14,
}  # fmt: skip
# Where each kind of capsule keeps that code.
_CODE_OFFSETS = {b"dltensor": 20, b"dltensor_versioned": 52}

_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def capsule_of(array: np.ndarray, requests: dict[str, Any]) -> Any:
    """Return a capsule that shares an array's memory."""
    code = _TYPE_CODES.get(array.dtype.name)
    if code is None:
        return array.__dlpack__(**requests)
    capsule = array.view(f"uint{8 * array.itemsize}").__dlpack__(**requests)
    name = _name_of(capsule)
    ctypes.c_uint8.from_address(_pointer_of(capsule, name) + _CODE_OFFSETS[name]).value = code
    return capsule

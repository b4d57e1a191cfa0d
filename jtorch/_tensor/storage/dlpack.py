"""DLPack capsules on NumPy memory, also for the floating types that NumPy cannot export."""

import ctypes
from typing import Any

import numpy as np

# DLPack's codes for the types that travel disguised as unsigned integers.
_TYPE_CODES = {
    "bfloat16": 4, "float8_e4m3fn": 10, "float8_e4m3fnuz": 11, "float8_e5m2": 12,
    "float8_e5m2fnuz": 13, "float8_e8m0fnu": 14,
}  # fmt: skip
_UNSIGNED = 1
# Where each kind of capsule keeps its tensor's header.
_HEADER_OFFSETS = {b"dltensor": 0, b"dltensor_versioned": 32}


class Header(ctypes.Structure):
    """The first fields of DLPack's `DLTensor`."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("type_code", ctypes.c_uint8),
    )


_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def header_of(capsule: Any) -> Header:
    """Return the header in a capsule's memory."""
    if type(capsule).__name__ != "PyCapsule":
        raise TypeError(f"expected an array or a DLPack capsule, not {type(capsule).__name__}")
    if (name := _name_of(capsule)) not in _HEADER_OFFSETS:
        raise RuntimeError("from_dlpack received an invalid capsule. Each can be consumed once.")
    return Header.from_address(_pointer_of(capsule, name) + _HEADER_OFFSETS[name])


class Producer:
    """Offers a bare capsule as an array would."""

    def __init__(self, capsule: Any) -> None:
        self.capsule, header = capsule, header_of(capsule)
        self.device = header.device_type, header.device_id

    def __dlpack__(self, **requests: Any) -> Any:
        return self.capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device

    @property
    def __array_interface__(self) -> dict[str, Any]:
        # An old capsule cannot say that it is writable, so NumPy assumes that it is not.
        is_old = _name_of(self.capsule) == b"dltensor"
        self.array = array = np.from_dlpack(self)
        is_read_only = not (is_old or array.flags.writeable)
        return {**array.__array_interface__, "data": (array.ctypes.data, is_read_only)}


def array_of(capsule: Any) -> np.ndarray:
    """Consume a capsule on the CPU, and return an array that shares its memory."""
    header = header_of(capsule)
    name = next((name for name, code in _TYPE_CODES.items() if code == header.type_code), None)
    if name is not None:
        header.type_code = _UNSIGNED
    array = np.asarray(Producer(capsule))
    return array if name is None else array.view(name)


def capsule_of(array: np.ndarray, requests: dict[str, Any]) -> Any:
    """Return a capsule that shares an array's memory."""
    code = _TYPE_CODES.get(array.dtype.name)
    if code is None:
        return array.__dlpack__(**requests)
    capsule = array.view(f"uint{8 * array.itemsize}").__dlpack__(**requests)
    header_of(capsule).type_code = code
    return capsule

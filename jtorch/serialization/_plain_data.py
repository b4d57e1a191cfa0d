"""The standard and NumPy types that load by default, and the only ways a file may call them.

A file gets the real classes as values, but a call goes through `CONSTRUCTORS`. Left alone,
`bytearray(10**12)` or `set(range(10**12))` would fill memory, `_codecs.encode` would import a
codec, and NumPy's pickle hooks would accept pointers.
"""

import argparse
import codecs
import collections
import copy
import datetime
import math
import pathlib
import re
import types
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np

from jtorch.serialization._allow_list import added_globals
from jtorch.serialization._bounded import RefusedError
from jtorch.serialization._errors import brief
from jtorch.serialization._rebuild import checked_numel

_NONE = type(None)
_BYTES = bytes, bytearray
_NUMBER = int, float
_BOUND = int, _NONE
_ZONE = datetime.timezone, _NONE
_DTYPE_CODE = re.compile(r"[biufcSU]\d{1,6}|[Mm]8")
_OPAQUE_CODE = re.compile(r"[OV]\d{1,9}")
_SMALL_FLOATS = {
    name: getattr(ml_dtypes, name)
    for name in dir(ml_dtypes)
    if name.startswith(("bfloat16", "float8_"))
}


def taking(function: Callable[..., Any], *kinds: Any) -> Callable[..., Any]:
    """Return `function`, restricted to leading arguments of the given types."""

    def checked(*args: Any) -> Any:
        if len(args) > len(kinds) or not all(map(isinstance, args, kinds)):
            given = ", ".join(type(arg).__name__ for arg in args[:8])
            raise TypeError(f"{function.__name__} cannot be made from ({given})")
        return function(*args)

    return checked


def _latin1(text: str, encoding: str = "latin1") -> bytes:
    if encoding not in ("latin1", "latin-1"):
        raise ValueError(f"bytes are never pickled as {encoding!r}")
    return text.encode("latin1")


def _bytearray(data: bytes | str = b"", encoding: str = "latin1") -> bytearray:
    return bytearray(_latin1(data, encoding) if isinstance(data, str) else data)


def _dtype(code: Any, align: int = False, copied: int = True) -> np.dtype:
    code = code.decode() if isinstance(code, bytes) else code
    if type(code) is str and _OPAQUE_CODE.fullmatch(code):
        if (kind := type(np.dtype(code))) not in added_globals().values():
            raise RefusedError(
                "load: NumPy arrays of objects or records do not load with weights_only=True. If "
                f"you trust the file, allow numpy.dtypes.{kind.__name__} with safe_globals."
            )
    elif not (_DTYPE_CODE.fullmatch(code) if type(code) is str else code in _SMALL_FLOATS.values()):
        raise RefusedError(
            f"load: NumPy arrays of dtype {brief(code)} do not load with weights_only=True. "
            "If you trust the file, pass weights_only=False."
        )
    # A copy, or the state that follows would alter the shared dtype. `copy=True` may not make one.
    return np.dtype(code).newbyteorder("=")


def set_dtype_state(dtype: np.dtype, state: Any) -> None:
    """Apply the byte order, unit and fields, and ignore the sizes and flags that a file claims."""
    order: Any = _text(state[1])
    if order not in ("<", ">", "|", "="):
        raise ValueError("a NumPy dtype has an unknown byte order")
    model = dtype
    if dtype.kind in "Mm":
        unit, count, *_ = state[8][1]
        if _text(unit) != "generic":
            model = np.dtype(f"{dtype.kind}8[{int(count)}{_text(unit)}]")
    elif dtype.type is np.void:
        model = _record_dtype(dtype.itemsize, *state[2:5])
    model = model if order == "|" else model.newbyteorder(order)
    if model.itemsize != dtype.itemsize:
        raise ValueError("a NumPy dtype has two sizes")
    dtype.__setstate__(model.__reduce__()[2])  # type: ignore[attr-defined]


def _text(value: Any) -> str:
    if not isinstance(value, (str, bytes)):
        raise TypeError(f"expected text, got a {type(value).__name__}")
    return value.decode() if isinstance(value, bytes) else value


def _record_dtype(itemsize: int, subarray: Any, names: Any, fields: Any) -> np.dtype:
    if names is None:
        made = np.dtype(subarray or f"V{itemsize}")
    else:
        formats, offsets = ([fields[name][part] for name in names] for part in (0, 1))
        layout: Any = {"names": names, "formats": formats, "offsets": offsets, "itemsize": itemsize}
        made = np.dtype(layout)
    if made.hasobject:  # An array may hold this dtype already, and its bytes would become pointers.
        raise RefusedError("load: NumPy records that hold objects need weights_only=False.")
    return copy.deepcopy(made)  # The file cannot reach the copy's parts to make a cycle of them.


def _contents(data: Any, dtype: Any, shape: Any) -> bytes:
    data = _latin1(data) if type(data) is str else data  # From Python 2.
    if not isinstance(data, _BYTES) or not isinstance(dtype, np.dtype) or dtype.hasobject:
        raise TypeError("a NumPy array needs a dtype and bytes")
    if checked_numel(shape) * dtype.itemsize != len(data) or (
        not dtype.itemsize and math.prod(shape) > 1
    ):
        raise ValueError(f"{len(data)} bytes cannot fill a NumPy array of shape {shape}")
    return bytes(data)


def _empty_array(cls: type, shape: tuple[int, ...], code: Any) -> np.ndarray:
    if cls is not np.ndarray:
        raise TypeError("subclasses of ndarray are not plain data")
    return np.empty(0, np.uint8)


def set_array_state(array: np.ndarray, state: Any) -> None:
    """Fill an array that `_empty_array` made."""
    _, shape, dtype, is_fortran, data = state
    holds_objects = isinstance(dtype, np.dtype) and dtype.hasobject and type(data) is list
    if not holds_objects or len(data) != checked_numel(shape):
        data = _contents(data, dtype, shape)
    checked: Any = 1, shape, dtype, is_fortran is True, data
    array.__setstate__(checked)


def _array(data: Any, dtype: np.dtype, shape: Any, order: Any, axes: Any = None) -> np.ndarray:
    flat = np.frombuffer(_contents(data, dtype, shape), dtype).copy()
    if axes is not None:
        return flat.reshape(shape).transpose(axes)
    return flat.reshape(shape, order=order)


def _scalar(dtype: np.dtype, data: Any) -> Any:
    data = _contents(data, dtype, ())
    return np.frombuffer(data, dtype)[0] if data else dtype.type()


def _path(native: type, pure: type) -> Callable[..., Any]:
    """A path of another operating system can only be a pure one."""
    cls = native if isinstance(pathlib.Path(), native) else pure
    return taking(cls, *[str] * 256)


_SIGNATURES: dict[type, tuple[Any, ...]] = {
    argparse.Namespace: (),
    bytes: (),
    collections.Counter: (dict,),
    collections.OrderedDict: (list,),
    collections.defaultdict: ((type, _NONE),),
    collections.deque: ((list, tuple), _BOUND),
    complex: (_NUMBER, _NUMBER),
    datetime.date: (bytes,),
    datetime.datetime: (bytes, _ZONE),
    datetime.time: (bytes, _ZONE),
    datetime.timedelta: (int, int, int),
    datetime.timezone: (datetime.timedelta, str),
    frozenset: (list,),
    range: (int, int, int),
    set: (list,),
    slice: (_BOUND, _BOUND, _BOUND),
    types.SimpleNamespace: (),
}

#: What a call of each listed object does instead.
CONSTRUCTORS: dict[Any, Callable[..., Any]] = {
    **{cls: taking(cls, *kinds) for cls, kinds in _SIGNATURES.items()},
    bytearray: taking(_bytearray, (bytes, str), str),
    codecs.encode: taking(_latin1, str, str),
    pathlib.PosixPath: _path(pathlib.PosixPath, pathlib.PurePosixPath),
    pathlib.WindowsPath: _path(pathlib.WindowsPath, pathlib.PureWindowsPath),
    pathlib.PurePosixPath: _path(pathlib.PurePosixPath, pathlib.PurePosixPath),
    pathlib.PureWindowsPath: _path(pathlib.PureWindowsPath, pathlib.PureWindowsPath),
    np.dtype: taking(_dtype, (str, bytes, type), int, int),
    _empty_array: taking(_empty_array, type, tuple, (bytes, str)),
    _array: taking(_array, _BYTES, np.dtype, tuple, str, (tuple, _NONE)),
    _scalar: taking(_scalar, np.dtype, (bytes, str)),
}
_VALUES = bool, dict, float, int, list, object, str, tuple, np.ndarray

#: The globals that a file may name. Those without a constructor are only values.
GLOBALS: dict[str, Any] = {
    **{
        f"{cls.__module__.partition('.')[0]}.{cls.__name__}": cls
        for cls in (*CONSTRUCTORS, *_VALUES)
        if isinstance(cls, type)
    },
    **{f"ml_dtypes.{name}": cls for name, cls in _SMALL_FLOATS.items()},
    "builtins.Ellipsis": ...,
    "_codecs.encode": codecs.encode,
    "numpy._core.multiarray._reconstruct": _empty_array,
    "numpy._core.multiarray.scalar": _scalar,
    "numpy._core.numeric._frombuffer": _array,
}

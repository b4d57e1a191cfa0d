"""Tensors from Python data, NumPy arrays and buffers."""

import itertools
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np

from jtorch._core import dtypes, geometry
from jtorch._core.devices import CPU, DeviceLike
from jtorch._core.dtypes import DTypeLike
from jtorch._core.errors import warn_once
from jtorch._core.options import Chosen, TensorOptions
from jtorch._core.promotion import number_dtype, promote_types
from jtorch._core.settings import get_default_dtype, local
from jtorch._ops.creation.factory_options import factory, target
from jtorch._tensor import (
    Tensor,
    TypedStorage,
    UntypedStorage,
    checked_number,
    from_host,
    from_storage,
    host_memory,
)

__all__ = ["as_tensor", "asarray", "from_file", "from_numpy", "frombuffer", "tensor"]

_NUMBERS = frozenset(dtypes.BY_PYTHON)
_LISTS = frozenset((list, tuple))
_ARRAYS = (np.ndarray, jax.Array)
_MAX_DIMENSIONS = 64


@factory
def tensor(data: Any, **options: Any) -> Tensor:
    """Return a tensor with a copy of `data`: a number, nested sequences, an array or a tensor.

    The copy has no history. To share memory instead, use `as_tensor` or `from_numpy`.

    Args:
        data: The values. Sequences at one depth must be equally long.
        dtype: By default that of an array or a tensor. Python's bools give bool, its integers
            int64 and its floats the default dtype. The other keywords are those of `zeros`.

    Example:
        >>> torch.tensor([[1, 2], [3, 4]])
        tensor([[1, 2],
                [3, 4]])
        >>> torch.tensor(0.5, requires_grad=True)
        tensor(0.5000, requires_grad=True)
    """
    if isinstance(data, Tensor):
        wanted = target(data.dtype, None if local.default_device else data.device, **options)
        return wanted.finish(data.detach().to(wanted.device, wanted.dtype, copy=True))
    if data.__class__ not in _LISTS and data.__class__ not in _NUMBERS:
        if isinstance(data, UntypedStorage | TypedStorage):
            wanted = target(getattr(data, "dtype", get_default_dtype()), **options)
            return tensor(_elements_of(data, wanted.dtype), **options)
        data = _entries(data) if _is_sequence(data) else data
        if isinstance(data, _ARRAYS):
            strides = getattr(data, "strides", None)
            steps = zip(data.shape, strides or ())
            array = np.array(data, order="K" if all(by for n, by in steps if n > 1) else "C")
            return target(dtypes.from_numpy_dtype(array.dtype), **options).holding(array, strides)
    if isinstance(data, str | bytes):
        raise TypeError(f"tensor(): invalid data type '{type(data).__name__}'")
    shape, elements, natural = _flatten(data)
    wanted = target(natural, **options)
    if elements.__class__ is np.ndarray:
        return wanted.holding(elements.reshape(shape))
    array = host_memory.quiet_context().run(_pack, elements, natural, wanted.dtype)
    return wanted.finish(
        from_host(array if len(shape) == 1 else array.reshape(shape), wanted.device)
    )


def _elements_of(storage: UntypedStorage | TypedStorage, dtype: dtypes.dtype) -> Tensor:
    """Return a storage's bytes, read as a dtype."""
    if (own := getattr(storage, "dtype", dtype)) is not dtype:
        raise RuntimeError(f"Expected a Storage of type {dtype} or an UntypedStorage, not {own}")
    return from_storage(storage.untyped(), dtype, (storage.nbytes() // dtype.itemsize,))


def _flatten(data: Any) -> tuple[list[int], Any, dtypes.dtype]:
    """Return the shape of nested data, its elements and their dtype.

    It takes a whole level at a time, so that lists of plain numbers need no loop in Python.
    """
    shape: list[int] = []
    level = [data]
    if data.__class__ in _LISTS:
        shape, level = [len(data)], data
    kinds = set(map(type, level))
    while not kinds <= _NUMBERS:
        if kinds == {np.ndarray} and len({(each.shape, each.dtype) for each in level}) == 1:
            element = dtypes.from_numpy_dtype(level[0].dtype)
            return [*shape, *level[0].shape], np.array(level, order="C"), element
        if not kinds <= _LISTS:
            nested = set(map(_is_sequence, level))
            if True not in nested:
                numbers, elements = zip(*map(_as_number, level))
                return shape, numbers, _widest(set(elements))
            if False in nested:
                raise TypeError(f"dim {len(shape)} of the data mixes numbers with sequences")
            level = [*map(_entries, level)]
        length = len(level[0])
        if len(level) > 1 and len(set(map(len, level))) > 1:
            other = next(len(each) for each in level if len(each) != length)
            raise ValueError(
                f"expected sequence of length {length} at dim {len(shape)} (got {other})"
            )
        shape.append(length)
        if len(shape) > _MAX_DIMENSIONS:
            raise ValueError(f"too many dimensions '{type(data).__name__}'")
        level = [*itertools.chain.from_iterable(level)]
        kinds = set(map(type, level))
    return shape, level, _widest(set(map(number_dtype, kinds)))


def _is_sequence(item: Any) -> bool:
    if isinstance(item, _ARRAYS):
        return item.ndim > 0
    if isinstance(item, Tensor | Mapping | str | bytes | np.generic):
        return False
    return hasattr(item, "__len__") and hasattr(item, "__getitem__")


def _entries(sequence: Any) -> Any:
    """Return a sequence as an array or a list. Iterating a DataFrame would give its labels."""
    if not hasattr(sequence, "__array__"):
        return list(sequence)
    array = sequence if isinstance(sequence, np.ndarray) else np.asarray(sequence, order="C")
    return array.tolist() if array.dtype == object and array is not sequence else array


def _as_number(item: Any) -> tuple[Any, dtypes.dtype]:
    """Return an element as a Python number, with the dtype that it has on its own."""
    if isinstance(item, Tensor):
        if item._spec.numel != 1:
            raise ValueError(
                "only one element tensors can be converted to Python scalars. Use stack() to join "
                "larger ones."
            )
        return item.item(), item.dtype
    if isinstance(item, str):
        raise ValueError("too many dimensions 'str': tensors hold numbers, not text")
    if isinstance(item, (*_ARRAYS, np.generic)):
        return item.item(), dtypes.from_numpy_dtype(item.dtype)
    for kind in dtypes.BY_PYTHON:
        if isinstance(item, kind):
            return kind(item), number_dtype(kind)
    raise RuntimeError(f"Could not infer dtype of {type(item).__name__}")


def _widest(found: set[dtypes.dtype]) -> dtypes.dtype:
    widest = found.pop() if found else get_default_dtype()
    for each in found:
        widest = promote_types(widest, each)
    return widest


def _pack(numbers: Any, natural: dtypes.dtype, wanted: dtypes.dtype) -> np.ndarray:
    if natural.is_complex and wanted.kind in "if":
        raise TypeError(f"must be real number, not complex, to be stored as {wanted}")
    if wanted.kind != "i":
        # NumPy's extra floats, such as bfloat16, take no integer of over 64 bits.
        is_extra = wanted.is_floating_point and wanted.numpy.kind != "f"
        return np.array(np.array(numbers, float) if is_extra else numbers, wanted.numpy)
    try:
        return np.array(numbers, wanted.numpy)
    except (OverflowError, ValueError):
        if not natural.is_inexact and not all(-(2**63) <= number < 2**63 for number in numbers):
            raise ValueError(
                "Overflow when unpacking long long: an integer exceeds 64 bits"
            ) from None
    # Negative numbers wrap round in an unsigned dtype.
    return np.array([checked_number(number, wanted) for number in numbers]).astype(wanted.numpy)


def as_tensor(
    data: Any,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    *,
    options: TensorOptions | None = None,
) -> Tensor:
    """Return `data` as a tensor, sharing its memory and history where possible.

    Args:
        data: A tensor or a NumPy array, which is copied only to change its dtype or device, or
            anything else that `tensor` takes.
        dtype: By default that of the data.
        device: By default that of the data, unless a default device has been set.
        options: Gives whichever of those two is not passed.

    Example:
        >>> x = torch.as_tensor([1, 2], dtype=torch.float32)
        >>> x, torch.as_tensor(x) is x
        (tensor([1., 2.]), True)
    """
    if isinstance(data, np.ndarray):
        data = from_numpy(data)
    if not isinstance(data, Tensor):
        return tensor(data, dtype=dtype, device=device, options=options)
    if options is not None:
        return data.to(device=device, dtype=dtype, options=options)
    return data.to(device=local.default_device if device is None else device, dtype=dtype)


def asarray(
    obj: Any,
    *,
    dtype: dtypes.dtype | None = None,
    device: DeviceLike | None = None,
    copy: bool | None = None,
    requires_grad: bool | None = None,
    options: TensorOptions | None = None,
) -> Tensor:
    """Return a tensor on the memory of a tensor, array or buffer, or a copy of other data.

    A buffer's bytes are read as `dtype`. `copy` demands a copy, or forbids one.
    """
    if options is not None:
        chosen = Chosen(dtype, device, None, requires_grad).over(options)
        dtype, device, requires_grad = chosen.dtype, chosen.device, chosen.requires_grad
    if isinstance(obj, Tensor):
        source = obj
    elif isinstance(obj, np.ndarray):
        source = from_numpy(obj)
    elif isinstance(obj, UntypedStorage):
        source = _elements_of(obj, dtype or get_default_dtype())
    elif type(obj).__name__ == "PyCapsule":
        source = from_numpy(host_memory.array_of(obj))
    elif isinstance(obj, np.generic) and copy is False:
        raise RuntimeError("can't alias NumPy scalars. Leave out copy=False, or pass an array.")
    elif not isinstance(obj, (np.generic, jax.Array)) and _is_buffer(obj):
        source = frombuffer(obj, dtype=dtype or get_default_dtype())
    elif copy is False:
        raise ValueError("can't alias arbitrary sequence into a tensor: copy=False needs an array")
    else:
        return tensor(obj, dtype=dtype, device=device, requires_grad=requires_grad)
    result = as_tensor(source, dtype, device)
    if result is not source and copy is False:
        raise ValueError(
            f"can't alias tensor of {source.dtype} on {source.device} into {result.dtype} on "
            f"{result.device}"
        )
    result = result.clone() if copy and result is source else result
    if requires_grad is None or requires_grad == result.requires_grad:
        return result
    return result.requires_grad_(requires_grad) if result.is_leaf else result.detach()


def _is_buffer(obj: Any) -> bool:
    try:
        memoryview(obj)
    except TypeError:
        return False
    return True


def from_numpy(array: np.ndarray, /) -> Tensor:
    """Return a tensor on the same memory as a NumPy array.

    A write to either changes both. The tensor is on the CPU and has the array's shape and dtype,
    so NumPy's usual floats give float64. An array with a negative stride must be copied first.

    Example:
        >>> array = np.array([1.0, 2.0])
        >>> x = torch.from_numpy(array)
        >>> array[0] = 5
        >>> x
        tensor([5., 2.], dtype=torch.float64)
    """
    if not isinstance(array, np.ndarray):
        raise TypeError(f"expected np.ndarray (got {type(array).__name__})")
    if not array.flags.writeable:
        warn_once("The given NumPy array is not writable, so the tensor is non-writable too.")
    if array.flags.c_contiguous and not geometry.looks_channels_last(array.shape, array.strides):
        return host_memory.tensor_sharing(array.view(np.ndarray))
    element, size = dtypes.from_numpy_dtype(array.dtype), array.itemsize
    pairs = zip(array.shape, array.strides)
    steps = [step if n > 1 or (step > 0 and step % size == 0) else 0 for n, step in pairs]
    if any(step < 0 or step % size for step in steps):
        raise ValueError(
            f"The strides {array.strides} of the given NumPy array are negative, or not multiples "
            "of its element size, which tensors do not support. Pass array.copy()."
        )
    strides = tuple(step // size for step in steps)
    length = geometry.span(array.shape, strides)
    storage = host_memory.sharing(np.lib.stride_tricks.as_strided(array, (length,), (size,)))
    return from_storage(storage, element, array.shape, strides)


def frombuffer(
    buffer: Any, *, dtype: DTypeLike, count: int = -1, offset: int = 0, requires_grad: bool = False
) -> Tensor:
    """Return `count` elements on the memory of a buffer, from byte `offset`."""
    if not _is_buffer(buffer):
        raise ValueError(f"{type(buffer).__name__} does not implement Python buffer protocol.")
    array = np.frombuffer(buffer, dtypes.as_dtype(dtype).numpy, count, offset)
    if not array.size:
        raise ValueError(f"both the buffer past offset {offset} and count ({count}) must not be 0")
    if isinstance(buffer, bytes):
        warn_once("The given buffer is not writable. Writes to the tensor will not reach it.")
    # Nothing can write to `bytes`, so they need none of the care that shared memory takes.
    made = from_host(array) if isinstance(buffer, bytes) else from_numpy(array)
    return made.requires_grad_(requires_grad)


@factory
def from_file(filename: Any, shared: bool | None = None, size: int = 0, **options: Any) -> Tensor:
    """Return the first `size` elements of a file. Writes reach the file only if it is `shared`."""
    wanted = target(get_default_dtype(), CPU, **options)
    if wanted.device is not CPU:
        raise NotImplementedError(f"from_file maps a file on the CPU only, not on {wanted.device}")
    storage = UntypedStorage.from_file(filename, bool(shared), size * wanted.dtype.itemsize)
    return wanted.finish(from_storage(storage, wanted.dtype, (size,)))

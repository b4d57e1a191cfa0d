"""Turning samples into batches, on the host and with no call to XLA."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import jtorch
from jtorch._core.pytree import DESCEND, Path
from jtorch._tensor import Tensor, from_host, host_memory
from jtorch.utils.data._utils.shared_memory import SHARED_BYTES, empty_batch
from jtorch.utils.data._utils.structure import describe, merge_samples

CollateFnMap = dict[Any, Callable[..., Any]]

default_collate_err_msg_format = (
    "default_collate: batch must contain tensors, numpy arrays, numbers, dicts or lists; found {}"
)
_TEXT_OR_OBJECT = "SUTO"
np_str_obj_array_pattern = re.compile("[SaUO]")  # For a dtype's `str`, in other collate functions.


def _require_equal_shapes(batch: Sequence[Any]) -> None:
    shapes = [sample.shape for sample in batch]
    for entry, shape in enumerate(shapes):
        if shape != shapes[0]:
            raise RuntimeError(
                f"stack expects each tensor to be equal size, but got {list(shapes[0])} at entry 0 "
                f"and {list(shape)} at entry {entry}"
            )


def _stack(arrays: Sequence[np.ndarray]) -> Tensor:
    """Stack arrays of one dtype."""
    first = arrays[0]
    if first.nbytes * len(arrays) >= SHARED_BYTES:
        _require_equal_shapes(arrays)
        return from_host(
            np.stack(arrays, out=empty_batch((len(arrays), *first.shape), first.dtype))
        )
    try:
        return from_host(np.array(arrays, first.dtype))
    except ValueError:
        _require_equal_shapes(arrays)
        raise


def collate_tensor_fn(batch: Sequence[Any], *, collate_fn_map: CollateFnMap | None = None) -> Any:
    """Stack tensors along a new first dimension."""
    arrays = host_memory.arrays_to_stack(batch) if isinstance(batch[0], Tensor) else None
    if arrays is None:
        return jtorch.stack(list(batch))
    return _stack(arrays) if isinstance(arrays, list) else from_host(arrays)


def collate_numpy_array_fn(
    batch: Sequence[Any], *, collate_fn_map: CollateFnMap | None = None
) -> Any:
    """Stack NumPy arrays into a tensor."""
    dtype = batch[0].dtype
    if dtype.kind in _TEXT_OR_OBJECT:
        raise TypeError(default_collate_err_msg_format.format(dtype))
    if dtype.kind in "biufc" and dtype.isnative and _all_have(batch, dtype):
        return _stack(batch)
    return jtorch.stack([jtorch.as_tensor(sample) for sample in batch])


def _all_have(batch: Sequence[Any], dtype: np.dtype) -> bool:
    return {getattr(sample, "dtype", None) for sample in batch} == {dtype}


def collate_numpy_scalar_fn(
    batch: Sequence[Any], *, collate_fn_map: CollateFnMap | None = None
) -> Any:
    """Gather NumPy scalars into a tensor of their dtype."""
    if len(set(map(type, batch))) == 1:
        return from_host(np.array(batch))
    return jtorch.as_tensor(batch, device="cpu")


def collate_float_fn(batch: Sequence[Any], *, collate_fn_map: CollateFnMap | None = None) -> Any:
    """Gather Python floats into a float64 tensor."""
    # `float` refuses None, which NumPy would turn into NaN.
    return from_host(np.fromiter(map(float, batch), np.float64, len(batch)))


def collate_int_fn(batch: Sequence[Any], *, collate_fn_map: CollateFnMap | None = None) -> Any:
    """Gather Python integers into an int64 tensor, or booleans into a bool one."""
    array = np.array(batch)
    return from_host(array) if array.dtype.kind in "bi" else jtorch.tensor(batch, device="cpu")


def collate_str_fn(batch: Sequence[Any], *, collate_fn_map: CollateFnMap | None = None) -> Any:
    """Leave strings as they are."""
    return batch


# How `default_collate` merges each type of leaf. Add to it to teach it another.
default_collate_fn_map: CollateFnMap = {
    Tensor: collate_tensor_fn,
    np.ndarray: collate_numpy_array_fn,
    (np.bool_, np.number, np.object_): collate_numpy_scalar_fn,
    float: collate_float_fn,
    int: collate_int_fn,
    str: collate_str_fn,
    bytes: collate_str_fn,
}


def collate(batch: Sequence[Any], *, collate_fn_map: CollateFnMap | None = None) -> Any:
    """Merge nested samples field by field, with the function that the map gives for each type."""
    functions = collate_fn_map or {}

    def merge(samples: Sequence[Any], path: Path | None) -> Any:
        first = samples[0]
        function = functions.get(type(first))
        if function is None:
            for kind in functions:
                if isinstance(first, kind):
                    function = functions[kind]
                    break
            else:
                return DESCEND
        try:
            return function(samples, collate_fn_map=collate_fn_map)
        except (RuntimeError, TypeError, ValueError) as error:
            if path and len(error.args) == 1:
                error.args = (f"{error.args[0]} (in {describe(path)})",)
            raise

    return merge_samples(batch, merge, _refuse)


def _refuse(samples: Sequence[Any], path: Path | None) -> Any:
    message = default_collate_err_msg_format.format(type(samples[0]))
    raise TypeError(f"{message} in {describe(path)}. Pass a collate_fn that handles it.")


def default_collate(batch: Sequence[Any]) -> Any:
    """Merge a list of samples into one batch, whose tensors have a new first dimension.

    Namedtuples, mappings, lists, dataclasses and registered pytrees keep their type at any depth.
    Plain tuples become lists, and strings are gathered as they are.
    """
    return collate(batch, collate_fn_map=default_collate_fn_map)


def default_convert(data: Any) -> Any:
    """Return one sample with its NumPy arrays and scalars turned into tensors."""

    def convert(nodes: Sequence[Any], path: Path | None) -> Any:
        (value,) = nodes
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind not in _TEXT_OR_OBJECT:
            return jtorch.as_tensor(value, device="cpu")
        return value if isinstance(value, Tensor) else DESCEND

    return merge_samples((data,), convert)

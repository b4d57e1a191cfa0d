"""The interface for packages that move a tensor's bytes: collation, files and other processes."""

from collections.abc import Sequence

import numpy as np

from jtorch._core.devices import CPU
from jtorch._engine.numpy_backend.runner import quiet_context
from jtorch._engine.strided_views import host_window
from jtorch._engine.value import HostArray, spec_of_array
from jtorch._tensor.base import Tensor, view_on
from jtorch._tensor.storage.cell import Exported
from jtorch._tensor.storage.dlpack import Producer, array_of
from jtorch._tensor.storage.mapped_files import SharedFile, nameless_file, unlink
from jtorch._tensor.storage.unchecked import UncheckedStorage
from jtorch._tensor.storage.untyped import UntypedStorage

__all__ = [
    "Producer", "SharedFile", "UncheckedStorage", "array_of", "arrays_to_stack", "contents_of",
    "file_of", "host_view", "is_exported", "mapping", "nameless_file", "quiet_context", "sharing",
    "storage_of", "tensor_sharing", "unlink",
]  # fmt: skip

_ROW_BYTES = 1 << 12  # For larger tensors, the copy costs more than finding each one.


def storage_of(tensor: Tensor) -> UntypedStorage:
    """Return a tensor's storage. Unlike `untyped_storage()`, this is offered to no subclass."""
    return tensor._storage


def sharing(memory: np.ndarray) -> UntypedStorage:
    """Return a new storage on a contiguous array that others may read and write."""
    return UntypedStorage._holding(Exported(memory))


def tensor_sharing(memory: np.ndarray) -> Tensor:
    """Return a tensor on a contiguous array that others may read and write."""
    return view_on(sharing(memory), spec_of_array(memory.shape, memory.dtype, CPU), None, 0)


def mapping(file: SharedFile, nbytes: int) -> UntypedStorage:
    """Return a new storage on the first bytes of a file that other processes may map too."""
    return UntypedStorage(device=CPU)._map(file, nbytes)


def file_of(storage: UntypedStorage) -> SharedFile | None:
    """Return the file through which other processes can map a storage, if it has one."""
    return storage._file


def is_exported(storage: UntypedStorage) -> bool:
    """Return whether NumPy, C code or another process may write to a storage at any moment."""
    return isinstance(storage._value, Exported)


def contents_of(storage: UntypedStorage) -> np.ndarray:
    """Return a storage's elements in the shape that it holds them. They must not be written to."""
    return storage._host().reshape(storage._value.spec.shape)


def host_view(tensor: Tensor) -> np.ndarray:
    """Like `_host`, but with the tensor's strides, so that an `unfold` or `expand` stays small."""
    if tensor._strides is None:
        return tensor._host()
    return host_window(tensor._storage._host(), tensor._spec, tensor._strides, tensor._offset)


def arrays_to_stack(tensors: Sequence[Tensor]) -> np.ndarray | list[HostArray] | None:
    """Return the elements of CPU tensors, in one new array if a single lookup finds them all.

    Return None unless all are plain, dense tensors of one spec that do not require grad.
    """
    # Per tensor, calls and properties would cost more than the copy.
    plain, spec, storage = Tensor._plain_class, tensors[0]._spec, tensors[0]._storage
    if spec.device is not CPU:
        return None
    are_rows = len(tensors) > 1 and 0 < spec.nbytes <= _ROW_BYTES
    for each in tensors:
        if type(each) is not plain or each._spec is not spec or each._dispatches:
            return None
        if each._edge if each._base is None else each._history():
            return None
        are_rows = are_rows and each._storage is storage and each._strides is None
    if are_rows and storage._value.spec.dtype is spec.dtype:
        return _stacked_rows(tensors)
    return [
        value.host
        if (value := each._storage._value).spec is each._whole_spec and value.host is not None
        else each._host()
        for each in tensors
    ]


def _stacked_rows(rows: Sequence[Tensor]) -> np.ndarray:
    """Stack contiguous views of one tensor, as `table[index]` gives."""
    first = rows[0]._host()  # Also leaves the storage contiguous, so that no batch copies it.
    flat = rows[0]._storage._host()
    shape, strides = (len(flat) - first.size + 1, first.size), flat.strides * 2
    from_each_offset = np.ndarray(shape, flat.dtype, flat.view(np.uint8), 0, strides)
    found = from_each_offset[[row._offset for row in rows]]
    return np.ascontiguousarray(found).reshape(len(rows), *first.shape)

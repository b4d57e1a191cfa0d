"""Pickling datasets and batches: code by value where a worker cannot import it, arrays apart."""

from __future__ import annotations

import io
import marshal
import mmap
import os
import pickle
import sys
import threading
import types
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from jtorch._tensor import Tensor, UntypedStorage, from_host
from jtorch.utils.data._utils.shared_memory import SHARED_BYTES

_LOCK, _REENTRANT_LOCK = type(threading.Lock()), type(threading.RLock())

# Classes that went to a worker by value. A batch names them, since unpickling them again here
# would overwrite the methods of the originals.
_classes_by_token: weakref.WeakValueDictionary[int, type] = weakref.WeakValueDictionary()
_tokens_by_class: dict[type, int] = {}
# The descriptors of the job's shared storages, while a worker unpickles it.
_storage_files: list[int] = []


class _Pickler(cloudpickle.Pickler):
    """Sends a tensor as its values, and large buffers apart from the pickle."""

    def __init__(self, apart: bool = True) -> None:
        self.file = io.BytesIO()
        buffers: list[memoryview] = []
        self.buffers = buffers

        def stays_inside(buffer: pickle.PickleBuffer) -> bool:
            if not apart or buffer.raw().nbytes < SHARED_BYTES:
                return True
            buffers.append(buffer.raw())
            return False

        super().__init__(self.file, pickle.HIGHEST_PROTOCOL, stays_inside)

    def reducer_override(self, obj: Any) -> Any:
        if type(obj) is Tensor and not (obj.is_meta or obj.is_sparse):
            values = obj._host()
            data = pickle.PickleBuffer(np.ascontiguousarray(values).reshape(-1).view(np.uint8).data)
            state = (data, values.dtype, values.shape, obj.requires_grad)
            return _rebuild_tensor, state
        if isinstance(obj, type) and obj in _tokens_by_class:
            return _original_class, (_tokens_by_class[obj],)
        return super().reducer_override(obj)

    def finish(self) -> tuple[bytes, list[memoryview]]:
        """Return the pickle and its buffers. A long pickle goes as the last buffer instead."""
        if self.file.tell() < SHARED_BYTES:
            return self.file.getvalue(), self.buffers
        return b"", [*self.buffers, memoryview(self.file.getvalue())]


def _rebuild_tensor(data: Any, dtype: np.dtype, shape: Any, requires_grad: bool) -> Tensor:
    tensor = from_host(np.frombuffer(data, dtype).reshape(shape))
    return tensor.requires_grad_() if requires_grad else tensor


def _original_class(token: int) -> type:
    return _classes_by_token[token]


class _JobPickler(_Pickler):
    """Also sends what a forked worker would have inherited: local code, open files and locks."""

    def __init__(self) -> None:
        super().__init__()
        self.classes: dict[int, type] = {}
        self.storage_files: list[int] = []
        self.seen_modules = {"__main__"}
        self.copied_modules: list[types.ModuleType] = []

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, type | types.FunctionType):
            self._copy_if_unimportable(obj.__module__)
        elif isinstance(obj, types.ModuleType):
            self._copy_if_unimportable(obj.__name__)
        elif type(obj) is Tensor and not obj.is_sparse and obj._storage._file is not None:
            return NotImplemented  # By way of its storage, so that it stays shared.
        elif type(obj) is UntypedStorage and obj._file is not None:
            self.storage_files.append(obj._file)
            return _map_storage, (len(self.storage_files) - 1, obj.nbytes())
        elif isinstance(obj, types.CodeType):
            return marshal.loads, (marshal.dumps(obj),)  # Keeps the file name, for tracebacks.
        elif isinstance(obj, np.ndarray) and (reduced := _reduce_mapped_array(obj)):
            return reduced
        elif isinstance(obj, io.BufferedReader) and isinstance(obj.name, str) and not obj.closed:
            return _reopen, (obj.name, obj.tell())
        elif type(obj) in (_LOCK, _REENTRANT_LOCK):
            return _new_lock, (type(obj) is _REENTRANT_LOCK,)
        reduced = super().reducer_override(obj)
        if isinstance(obj, type) and reduced is not NotImplemented:
            self.classes[id(obj)] = obj
        return reduced

    def _copy_if_unimportable(self, name: str) -> None:
        if name in self.seen_modules or name not in sys.modules:
            return
        self.seen_modules.add(name)
        if not _is_importable(name) and name not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            self.copied_modules.append(sys.modules[name])


def _is_importable(name: str) -> bool:
    """Say whether a new process would find the package of this module, and the same one."""
    root = name.partition(".")[0]
    loaded_from = getattr(sys.modules.get(root), "__file__", None)
    if root in sys.stdlib_module_names and loaded_from is None:
        return True
    for finder in sys.meta_path:
        if spec := finder.find_spec(root, None):
            return not (spec.has_location and loaded_from) or spec.origin == loaded_from
    return False


def _reduce_mapped_array(array: np.ndarray) -> Any:
    """Send a view of a `numpy.memmap` as its place in the file, which may be larger than memory."""
    root: Any = array
    while isinstance(root.base, np.ndarray):
        root = root.base
    is_mapped = isinstance(root, np.memmap) and isinstance(root.base, mmap.mmap)
    if not is_mapped or root.mode == "c" or not root.filename or not os.path.exists(root.filename):
        return None
    mapping = (root.filename, np.uint8, "r" if root.mode == "r" else "r+", root.offset, root.nbytes)
    view = (array.ctypes.data - root.ctypes.data, array.strides)
    return _remap, (mapping, array.shape, array.dtype, *view)


def _remap(mapping: Any, shape: Any, dtype: np.dtype, offset: int, strides: Any) -> np.ndarray:
    return np.ndarray(shape, dtype, np.memmap(*mapping), offset, strides)


def _map_storage(position: int, nbytes: int) -> UntypedStorage:
    return UntypedStorage()._map(_storage_files[position], nbytes)


def _reopen(name: str, position: int) -> io.BufferedReader:
    file = open(name, "rb")  # noqa: SIM115 (the dataset owns it)
    file.seek(position)
    return file


def _new_lock(reentrant: bool) -> Any:
    return threading.RLock() if reentrant else threading.Lock()


def dump_small(value: Any) -> bytes:
    """Pickle something whole, such as the keys of a batch."""
    pickler = _Pickler(apart=False)
    pickler.dump(value)
    return pickler.file.getvalue()


def dump_batch(batch: Any) -> tuple[bytes, list[memoryview]]:
    """Pickle a worker's reply. Return the pickle and its large buffers."""
    pickler = _Pickler()
    pickler.dump(batch)
    return pickler.finish()


class PickledJob(NamedTuple):
    """A pickle, its large buffers, its shared storages' descriptors and its by-value classes."""

    data: bytes
    buffers: list[memoryview]
    storage_files: list[int]
    classes: list[type]


def dump_job(job: Any) -> PickledJob:
    """Pickle what workers start from."""
    pickler = _JobPickler()
    try:
        pickler.dump(job)
        pickler.dump(dict(pickler.classes))
    except Exception as error:
        error.add_note(
            "DataLoader workers get the dataset, collate_fn and worker_init_fn by pickling. Open "
            "handles on first use inside the worker, or set num_workers=0."
        )
        raise
    finally:
        for module in pickler.copied_modules:
            cloudpickle.unregister_pickle_by_value(module)
    _classes_by_token.update(pickler.classes)
    return PickledJob(*pickler.finish(), pickler.storage_files, list(pickler.classes.values()))


def _unpickler(data: bytes, buffers: Sequence[Any]) -> pickle.Unpickler:
    return pickle.Unpickler(io.BytesIO(data or buffers[-1]), buffers=buffers)


def load(data: bytes, buffers: Sequence[Any] = ()) -> Any:
    """Undo `dump_small` or `dump_batch`."""
    return _unpickler(data, buffers).load()


def load_job(data: bytes, buffers: Sequence[Any], storage_files: list[int]) -> Any:
    """Undo `dump_job`, in a worker."""
    _storage_files[:] = storage_files
    unpickler = _unpickler(data, buffers)
    job = unpickler.load()
    for token, kind in unpickler.load().items():
        _classes_by_token[token], _tokens_by_class[kind] = kind, token
    return job

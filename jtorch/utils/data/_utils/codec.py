"""Pickling keys and batches: a tensor as its values and strides, with large arrays apart."""

from __future__ import annotations

import io
import pickle
import types
from collections.abc import Sequence
from multiprocessing.reduction import ForkingPickler
from typing import Any

import cloudpickle
import numpy as np

from jtorch._core import geometry
from jtorch._core.devices import META
from jtorch._tensor import Tensor, UntypedStorage, from_host, from_storage, is_dense, place_of
from jtorch._tensor.host_memory import contents_of, file_of, storage_of
from jtorch.utils.data._utils.shared_memory import SHARED_BYTES

# To keep a tensor's strides, its gaps are sent too, unless they make it this many times as large.
_MAX_SPREAD = 8


def all_classes() -> dict[int, type]:
    """Return every class by its id, which a forked process shares."""
    found: dict[int, type] = {}
    unvisited: list[type] = [object]
    while unvisited:
        kind = unvisited.pop()
        if id(kind) not in found:
            found[id(kind)] = kind
            unvisited += type.__subclasses__(kind)
    return found


class Codec:
    """Pickles messages between two processes that both have `classes`, under the same keys.

    Those go by their key, so that a local or a notebook's class comes back as itself.
    """

    def __init__(self, classes: dict[int, type]) -> None:
        self.classes = classes
        self.keys = {id(kind): key for key, kind in classes.items()}
        self.reducers = {
            **ForkingPickler(io.BytesIO()).dispatch_table,
            **cloudpickle.Pickler.dispatch_table,
        }

    def dumps(self, value: Any, apart: bool = False) -> tuple[bytes, list[memoryview]]:
        """Return a pickle and, if they are to go `apart`, its large buffers."""
        pickler = Pickler(self, apart)
        pickler.dump(value)
        data = pickler.file.getvalue()
        if apart and len(data) >= SHARED_BYTES:
            return b"", [*pickler.buffers, memoryview(data)]
        return data, pickler.buffers

    def loads(self, data: bytes, buffers: Sequence[Any] = ()) -> Any:
        """Undo `dumps`."""
        unpickler = _Unpickler(io.BytesIO(data or buffers[-1]), buffers=buffers)
        unpickler.classes = self.classes
        return unpickler.load()


class Pickler(cloudpickle.Pickler):
    """Unlike `multiprocessing`'s, it leaves a tensor that is not in shared memory where it is."""

    def __init__(self, codec: Codec, apart: bool) -> None:
        self.file = io.BytesIO()
        self.dispatch_table, self._class_keys = codec.reducers, codec.keys
        self._storages: set[int] = set()
        buffers: list[memoryview] = []
        self.buffers = buffers

        def stays_inside(buffer: pickle.PickleBuffer) -> bool:
            if not apart or buffer.raw().nbytes < SHARED_BYTES:
                return True
            buffers.append(buffer.raw())
            return False

        super().__init__(self.file, pickle.HIGHEST_PROTOCOL, stays_inside)

    def reducer_override(self, obj: Any) -> Any:
        kind = type(obj)
        if kind is Tensor:
            return self._reduce_tensor(obj)
        if kind is UntypedStorage and file_of(obj) is None and obj.device is not META:
            self._storages.add(id(obj))
            return _rebuild_storage, _contents(contents_of(obj), obj.device)
        if (key := self._class_keys.get(id(obj))) is not None:
            return _class_by_key, (key,)
        if kind is types.FunctionType and obj.__module__ == __name__:
            return NotImplemented  # Spares cloudpickle's slow search for it.
        return super().reducer_override(obj)

    def _reduce_tensor(self, tensor: Tensor) -> Any:
        """Send the storage, so that views stay views, or else just the part that is needed."""
        if not is_dense(tensor) or tensor.is_meta:
            return tensor.__reduce_ex__(pickle.HIGHEST_PROTOCOL)
        storage, (spec, strides, offset) = storage_of(tensor), place_of(tensor)
        state = tensor.__getstate__() if vars(tensor) else None
        is_small_part = 2 * spec.nbytes < storage.nbytes()
        if is_small_part and file_of(storage) is None and id(storage) not in self._storages:
            if strides is None:
                contents = _contents(tensor._host(), spec.device)
                return _rebuild_tensor, (tensor.requires_grad, *contents), state
            part, span = tensor.detach(), geometry.span(spec.shape, strides)
            if span * spec.dtype.itemsize > max(SHARED_BYTES, _MAX_SPREAD * spec.nbytes):
                part, span = part.clone(), spec.numel
            values = part.as_strided((span,), (1,))._host()
            storage, strides, offset = storage.from_host(values, spec.device), part.stride(), 0
        place = spec.dtype, spec.shape, strides, offset
        return _rebuild_view, (tensor.requires_grad, storage, *place), state


def _contents(values: np.ndarray, device: Any) -> tuple[Any, ...]:
    # As bytes, because NumPy would keep an array of bfloat16 inside the pickle.
    data = pickle.PickleBuffer(values.ravel().view(np.uint8))  # type: ignore[arg-type, unused-ignore]
    return data, values.dtype, values.shape, device


class _Unpickler(pickle.Unpickler):
    classes: dict[int, type]

    def find_class(self, module: str, name: str) -> Any:
        if name == _class_by_key.__name__ and module == __name__:
            return self.classes.__getitem__
        return super().find_class(module, name)


def _class_by_key(key: int) -> type:
    raise pickle.UnpicklingError("Only the Codec of the same DataLoader knows this class.")


def _rebuild_storage(data: Any, dtype: Any, shape: Any, device: Any) -> UntypedStorage:
    return UntypedStorage.from_host(np.frombuffer(data, dtype).reshape(shape), device)


def _rebuild_tensor(requires_grad: bool, data: Any, dtype: Any, shape: Any, device: Any) -> Tensor:
    tensor = from_host(np.frombuffer(data, dtype).reshape(shape), device)
    return tensor.requires_grad_() if requires_grad else tensor


def _rebuild_view(requires_grad: bool, storage: UntypedStorage, *place: Any) -> Tensor:
    tensor = from_storage(storage, *place)
    return tensor.requires_grad_() if requires_grad else tensor

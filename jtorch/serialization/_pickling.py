"""Pickles an object the way PyTorch would, setting its storages aside."""

import dataclasses
import io
import pickle
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import Any, cast

import jtorch
from jtorch._tensor import Tensor, TypedStorage, UntypedStorage, is_dense
from jtorch._tensor.host_memory import UncheckedStorage, is_exported
from jtorch.distributed.tensor import DTensor
from jtorch.nn.parameter import Parameter
from jtorch.serialization import _rebuild
from jtorch.serialization._locations import location_tag
from jtorch.serialization._renaming import with_torch_names
from jtorch.serialization._source import bytes_of
from jtorch.serialization._storages import STORAGE_CLASSES, StorageBytes, StorageView


@dataclasses.dataclass(slots=True)
class Record:
    """A storage to be written. `dtype` is None if the pickle treats it as plain bytes."""

    key: str
    storage: UntypedStorage
    dtype: jtorch.dtype | None
    count: int
    location: str | None = None  # By default the storage's.


class Pickled:
    """An object's pickle, in `data`, and the storages that it refers to, in `records`.

    `reduce` may give the reduction of objects other than tensors, or NotImplemented.
    """

    def __init__(
        self,
        obj: Any,
        pickle_module: Any = pickle,
        protocol: int = pickle.DEFAULT_PROTOCOL,
        legacy: bool = False,
        reduce: Callable[[Any], Any] | None = None,
    ) -> None:
        self.records: dict[int, Record] = {}
        reduce_tensor, record_for = self._reduce_tensor, self._record_for
        no_view = (None,) * legacy
        inherited = getattr(pickle_module.Pickler, "reducer_override", None)

        class Pickler(pickle_module.Pickler):
            def persistent_id(self, obj: Any) -> Any:
                if type(obj) not in _STORAGES:
                    return None
                if isinstance(obj, TypedStorage):
                    obj = record_for(obj.untyped(), obj.dtype)
                elif type(obj) is not Record:
                    obj = record_for(obj, None)
                cls = STORAGE_CLASSES.get(obj.dtype, UntypedStorage)
                location = obj.location or location_tag(obj.storage)
                return "storage", cls, obj.key, location, obj.count, *no_view

            def reducer_override(self, obj: Any) -> Any:
                if isinstance(obj, DTensor):
                    return reduce_tensor(obj._to_pickle())
                if isinstance(obj, Tensor) and not _has_own_reduction(obj):
                    return reduce_tensor(obj)
                if type(obj) is OrderedDict and not obj and not vars(obj):
                    return OrderedDict, ()  # Every tensor has one, and its own reduction is slow.
                if type(obj) is jtorch.Size:
                    return jtorch.Size, (tuple(obj),)
                if type(obj) is jtorch.layout:
                    return _rebuild._get_layout, (str(obj),)
                if type(obj).__module__ == "jtorch.return_types":
                    return type(obj), (tuple(obj), {})
                if reduce and (reduction := reduce(obj)) is not NotImplemented:
                    return reduction
                return inherited(self, obj) if inherited else NotImplemented

        buffer = io.BytesIO()
        Pickler(buffer, protocol=protocol).dump(obj)
        self.data = with_torch_names(buffer.getvalue(), protocol)

    def contents(self) -> Iterator[StorageBytes]:
        """Yield each key with its bytes, fetching one storage at a time from its device."""
        for record in self.records.values():
            data = bytes_of(record.storage._host())
            yield StorageBytes(record.key, data, is_exported(record.storage))

    def _record_for(self, storage: UntypedStorage, dtype: jtorch.dtype | None) -> Record:
        record = self.records.get(id(storage))
        if record is None:
            count = storage.nbytes()
            if dtype is not None and dtype in STORAGE_CLASSES and count % dtype.itemsize == 0:
                count //= dtype.itemsize
            else:
                dtype = None
            record = Record(str(len(self.records)), storage, dtype, count)
            self.records[id(storage)] = record
        return record

    def _reduce_tensor(self, tensor: Tensor) -> tuple[Any, ...]:
        cls, state = type(tensor), tensor.__getstate__()
        if not is_dense(
            tensor
        ):  # In PyTorch, sparse and quantized ones have no class of their own.
            cls = Parameter if isinstance(tensor, Parameter) else Tensor
        if cls is Parameter:
            args: tuple[Any, ...] = tensor.detach(), tensor.requires_grad, OrderedDict()
            if state:
                return _rebuild._rebuild_parameter_with_state, (*args, state)
            return _rebuild._rebuild_parameter, args
        function, values = self._reduce_values(tensor)
        if state or cls is not Tensor:
            return _rebuild._rebuild_from_type_v2, (function, cls, values, state or {})
        return function, values

    def _reduce_values(self, tensor: Tensor) -> tuple[Any, tuple[Any, ...]]:
        dtype, size = tensor.dtype, tuple(tensor.shape)
        if tensor.is_quantized:
            integers, *numbers, axis = cast(Any, tensor)._parts()
            scheme = (jtorch.per_tensor_affine, *numbers)
            scheme = scheme if axis is None else (jtorch.per_channel_affine, *numbers, axis)
            record = self._record_for(integers.untyped_storage(), dtype)
            place = integers.storage_offset(), size, integers.stride()
            return _rebuild._rebuild_qtensor, (record, *place, scheme, False, OrderedDict())
        if not is_dense(tensor):
            parts = *cast(Any, tensor)._stored_parts().values(), tensor.shape
            flags = [tensor.is_coalesced()] if tensor.is_sparse else []
            return _rebuild._rebuild_sparse_tensor, (tensor.layout, (*parts, *flags))
        if tensor.device.type == "meta":
            description = dtype, size, tensor.stride(), tensor.requires_grad
            return _rebuild._rebuild_meta_tensor_no_storage, description
        record = self._record_for(tensor.untyped_storage(), dtype)
        view = tensor.storage_offset(), size, tensor.stride()
        args: tuple[Any, ...] = record, *view, tensor.requires_grad, OrderedDict()
        if record.dtype is dtype:
            return _rebuild._rebuild_tensor_v2, args
        return _rebuild._rebuild_tensor_v3, (*args, dtype)


_STORAGES = {Record, StorageView, TypedStorage, UncheckedStorage, UntypedStorage}


def _has_own_reduction(tensor: Tensor) -> bool:
    return type(tensor).__reduce_ex__ is not Tensor.__reduce_ex__ and is_dense(tensor)

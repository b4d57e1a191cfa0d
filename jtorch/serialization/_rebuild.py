"""The functions that PyTorch's pickles call to make tensors. Their arguments are untrusted."""

import dataclasses
from functools import partial
from typing import Any

import numpy as np

import jtorch
from jtorch import return_types
from jtorch._core import geometry
from jtorch._core.dtypes import BY_NUMPY
from jtorch._core.quantization import QuantizedDtype
from jtorch._ops import quantized
from jtorch._tensor import Tensor, TypedStorage, UntypedStorage, from_storage, is_dense
from jtorch.nn.parameter import Parameter
from jtorch.serialization._budget import ENTRY, charge
from jtorch.serialization._errors import DamagedFileError, brief
from jtorch.serialization._locations import Locator
from jtorch.serialization._storages import StorageView

_MAX_DIMENSIONS = 64
_MAX_INDEX = 2**63 - 1


def _damaged(problem: str) -> DamagedFileError:
    return DamagedFileError(f"load: the file is damaged: {problem}.")


def _require(value: Any, kind: type) -> None:
    if not isinstance(value, kind):
        raise _damaged(f"it has a {type(value).__name__} where a {kind.__name__} belongs")


def _charge_copy(tensor: Tensor, itemsize: int) -> None:
    """A tensor that is about to be copied may be a huge expansion, or have been copied before."""
    if not is_dense(tensor):
        raise _damaged("it has a sparse or quantized tensor where a dense one belongs")
    if tensor.device.type != "meta":
        charge(tensor.numel() * itemsize)


def _check_extents(values: Any) -> None:
    if isinstance(values, (tuple, list)) and len(values) <= _MAX_DIMENSIONS:
        for value in values:
            if type(value) is not int or not 0 <= value <= _MAX_INDEX:
                break
        else:
            return
    raise _damaged(f"{brief(values)} is not a valid size, stride or offset")


def checked_numel(size: Any) -> int:
    """Return the number of elements of a shape that came from a file."""
    _check_extents(size)
    numel = 1
    for length in size:
        numel *= length or 1
    if numel > _MAX_INDEX:
        raise _damaged(f"the size {tuple(size)} overflows")
    return 0 if 0 in size else numel


def _span(size: Any, stride: Any) -> int:
    """Return how many elements of its storage a view reaches over."""
    numel = checked_numel(size)
    _check_extents(stride)
    if len(size) != len(stride):
        raise _damaged(f"the size {tuple(size)} does not go with the stride {tuple(stride)}")
    return geometry.span(size, stride) if numel else 0


def tensor_from_array(array: np.ndarray, locator: Locator, location: str = "cpu") -> Tensor:
    """Return a tensor that takes over a NumPy array, on the device that `locator` chooses."""
    dtype = BY_NUMPY.get(array.dtype.newbyteorder("="))
    if dtype is None:
        raise NotImplementedError(f"load: jtorch has no dtype for an array of {array.dtype}.")
    flat = np.ascontiguousarray(array, dtype.numpy).reshape(-1)
    storage = locator.place(lambda: flat, flat.nbytes, location)
    return from_storage(storage, dtype, array.shape)


def set_attributes(target: Any, state: Any) -> None:
    """Add pickled attributes to `target`, none of which may hide a method or a property."""
    for part in state if type(state) is tuple else (state,):  # A pair is (__dict__, __slots__).
        if part is None:
            continue
        _require(part, dict)
        charge(ENTRY * len(part))
        for name, value in part.items():
            _require(name, str)
            if name.startswith("__") and name.endswith("__"):
                raise _damaged(f"it sets {name!r} on a {type(target).__name__}")
            for cls in type(target).__mro__:
                if name in vars(cls) and (cls is Tensor or hasattr(vars(cls)[name], "__get__")):
                    raise _damaged(f"it replaces {name!r} of a {type(target).__name__}")
            vars(target)[name] = value


def _finish(tensor: Tensor, requires_grad: Any, hooks: Any = None) -> Tensor:
    if hooks is not None and (not isinstance(hooks, dict) or hooks):
        raise _damaged("it attaches backward hooks to a tensor")
    if requires_grad is not False:
        _require(requires_grad, int)
        if requires_grad:
            if not tensor.dtype.is_inexact:
                raise _damaged(f"a tensor of {tensor.dtype} requires gradients")
            tensor.requires_grad = True
    return tensor


def _rebuild_tensor(storage: Any, offset: Any, size: Any, stride: Any) -> Tensor:
    return _rebuild_tensor_v2(storage, offset, size, stride, False, None)


def _rebuild_tensor_v2(
    storage: Any,
    offset: Any,
    size: Any,
    stride: Any,
    requires_grad: Any,
    hooks: Any,
    metadata: Any = None,
) -> Tensor:
    if type(storage) is StorageView:
        _check_extents((offset,))
        storage, offset = storage.whole, storage.part.start + offset
    dtype = storage.dtype if type(storage) is TypedStorage else jtorch.uint8
    return _rebuild_tensor_v3(storage, offset, size, stride, requires_grad, hooks, dtype, metadata)


def _rebuild_tensor_v3(
    storage: Any,
    offset: Any,
    size: Any,
    stride: Any,
    requires_grad: Any,
    hooks: Any,
    dtype: Any,
    metadata: Any = None,
) -> Tensor:
    _require(dtype, jtorch.dtype)
    if isinstance(dtype, QuantizedDtype):
        raise _damaged(f"a tensor of {dtype} has no scale")
    _check_extents((offset,))
    if type(storage) is TypedStorage:
        storage = storage.untyped()
    _require(storage, UntypedStorage)
    span, available = _span(size, stride), storage.nbytes() // dtype.itemsize
    if span and offset + span > available:
        raise _damaged(
            f"a view of size {tuple(size)}, stride {tuple(stride)} and offset {offset} lies "
            f"outside its storage of {available} elements"
        )
    if metadata is not None and span:
        # PyTorch saves a lazy conjugate or negation as the original values and a flag.
        _require(metadata, dict)
        flat = from_storage(storage, dtype, (span,), (1,), offset)
        _charge_copy(flat, dtype.itemsize)
        flat = flat.conj() if metadata.get("conj") is True else flat
        flat = flat.neg() if metadata.get("neg") is True else flat
        storage, offset = flat.untyped_storage(), flat.storage_offset()
    tensor = from_storage(storage, dtype, tuple(size), tuple(stride), offset)
    return _finish(tensor, requires_grad, hooks)


def _rebuild_meta_tensor_no_storage(
    dtype: Any, size: Any, stride: Any, requires_grad: Any
) -> Tensor:
    _require(dtype, jtorch.dtype)
    storage = UntypedStorage.on_meta(_span(size, stride) * dtype.itemsize)
    return _rebuild_tensor_v3(storage, 0, size, stride, requires_grad, None, dtype)


def _get_layout(name: Any) -> Any:
    _require(name, str)
    if name not in ("torch.strided", "torch.sparse_coo", "torch.sparse_csr", "torch.sparse_csc"):
        raise NotImplementedError(
            f"load: jtorch has no layout {name!r}. Convert with to_sparse_coo() before saving."
        )
    return getattr(jtorch, name.removeprefix("torch."))


def _rebuild_sparse_tensor(layout: Any, data: Any) -> Tensor:
    _require(data, tuple)
    count = 2 if layout is jtorch.sparse_coo else 3
    parts, (size, *flags) = data[:count], data[count:]
    for part in parts:
        _require(part, Tensor)
        _charge_copy(part, part.dtype.itemsize)
    checked_numel(size)
    is_coo = layout is jtorch.sparse_coo and parts[0].dtype is jtorch.int64
    if not (is_coo or layout is jtorch.sparse_csr or layout is jtorch.sparse_csc):
        raise _damaged("a sparse tensor has the wrong layout or type of indices")
    coalesced = any(flag is True for flag in flags)  # Older files do not say.
    try:
        if is_coo:
            return jtorch.sparse_coo_tensor(parts[0], parts[1], size, is_coalesced=coalesced)
        return jtorch.sparse_compressed_tensor(parts[0], parts[1], parts[2], size, layout=layout)
    except (IndexError, RuntimeError) as error:
        raise _damaged(str(error)) from None


def _rebuild_qtensor(
    storage: Any, offset: Any, size: Any, stride: Any, scheme: Any, requires_grad: Any, hooks: Any
) -> Tensor:
    integers = _rebuild_tensor_v2(storage, offset, size, stride, requires_grad, hooks)
    _charge_copy(integers, integers.dtype.itemsize)
    try:
        match scheme:
            case (jtorch.per_tensor_affine, float(scale), int(zero_point)):
                return quantized._make_per_tensor_quantized_tensor(integers, scale, zero_point)
            case (jtorch.qscheme(), Tensor() as scales, Tensor() as zero_points, int(axis)):
                for part in (scales, zero_points):
                    _charge_copy(part, jtorch.float64.itemsize)
                make = quantized._make_per_channel_quantized_tensor
                return make(integers, scales, zero_points, axis)
    except (IndexError, RuntimeError) as error:
        raise _damaged(str(error)) from None
    raise _damaged(f"{brief(scheme)} does not say how a tensor is quantized")


def _rebuild_parameter(data: Any, requires_grad: Any = True, hooks: Any = None) -> Tensor:
    _require(data, Tensor)
    return _finish(Parameter(data, requires_grad=False), requires_grad, hooks)


def _rebuild_parameter_with_state(data: Any, requires_grad: Any, hooks: Any, state: Any) -> Tensor:
    parameter = _rebuild_parameter(data, requires_grad, hooks)
    set_attributes(parameter, state)
    return parameter


def _rebuild_from_type_v2(function: Any, cls: Any, args: Any, state: Any) -> Tensor:
    _require(args, tuple)
    _require(cls, type)
    is_builder = isinstance(function, DeviceTensorBuilder) or any(function is f for f in _PLAIN)
    if not is_builder or not issubclass(cls, Tensor):
        raise _damaged("a tensor with attributes is not built from a tensor")
    tensor = function(*args)
    if cls is not Tensor:
        tensor = Tensor._make_subclass(cls, tensor, tensor.requires_grad)
    if getattr(cls, "__setstate__", None) in (None, Parameter.__setstate__):
        set_attributes(tensor, state)
    else:
        cls.__setstate__(tensor, state)
    return tensor


def _rebuild_return_type(name: str, values: Any, hidden_fields: Any = None) -> Any:
    _require(values, tuple)
    charge(ENTRY * len(values))
    return getattr(return_types, name)._make(values)


@dataclasses.dataclass(frozen=True)
class DeviceTensorBuilder:
    """Rebuilds a tensor of a device without storages, such as XLA, saved as a CPU copy."""

    locator: Locator

    def __call__(self, data: Any, dtype: Any, device: Any, requires_grad: Any) -> Tensor:
        _require(dtype, jtorch.dtype)
        _require(device, str)
        if isinstance(data, np.ndarray):
            charge(data.size * dtype.itemsize)
        else:
            _require(data, Tensor)
            _charge_copy(data, dtype.itemsize)
            if data.device.type == "meta":
                return _finish(data.to(dtype), requires_grad)
            data = data._host()
        tensor = tensor_from_array(np.array(data, dtype.numpy), self.locator, device)
        return _finish(tensor, requires_grad)


_PLAIN = (
    _rebuild_tensor,
    _rebuild_tensor_v2,
    _rebuild_tensor_v3,
    _rebuild_meta_tensor_no_storage,
    _rebuild_sparse_tensor,
    _rebuild_qtensor,
)
#: Each function under the name that PyTorch gives it.
BUILDERS: dict[str, Any] = {
    **{f"torch._utils.{function.__name__}": function for function in _PLAIN},
    "torch._utils._rebuild_parameter": _rebuild_parameter,
    "torch._utils._rebuild_parameter_with_state": _rebuild_parameter_with_state,
    "torch._tensor._rebuild_from_type_v2": _rebuild_from_type_v2,
    "torch.serialization._get_layout": _get_layout,
    **{
        f"torch.return_types.{name}": partial(_rebuild_return_type, name)
        for name in dir(return_types)
    },
}
DEVICE_BUILDERS = (
    "torch._utils._rebuild_device_tensor_from_cpu_tensor",
    "torch._utils._rebuild_device_tensor_from_numpy",
)

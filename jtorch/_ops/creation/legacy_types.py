"""Calling `Tensor` itself, and the classes such as `FloatTensor` that name a dtype and a device."""

import contextlib
import operator
from collections.abc import Callable
from typing import Any, overload

import numpy as np

from jtorch._core import devices, dtypes, layouts
from jtorch._core.errors import warn_once
from jtorch._core.settings import get_default_dtype, local, set_default_dtype
from jtorch._core.size import Size
from jtorch._ops.creation.factories import empty
from jtorch._ops.creation.from_data import from_numpy, tensor
from jtorch._tensor import Tensor, TypedStorage, UntypedStorage, method, resolve_device
from jtorch._tensor.dispatch.registry import ops

__all__ = [
    "BFloat16Tensor", "BoolTensor", "ByteTensor", "CharTensor", "DoubleTensor", "FloatTensor",
    "HalfTensor", "IntTensor", "LongTensor", "ShortTensor", "set_default_tensor_type", "typename",
]  # fmt: skip

_BY_TITLE = {each.title: each for each in dtypes.BY_NUMPY.values()}
# Where calling `Tensor` puts its result. As in PyTorch, only the default tensor type moves it.
_home = devices.CPU


def _construct(
    dtype: dtypes.dtype, where: devices.device, *arguments: Any, size: Any = None
) -> Tensor:
    """Return a tensor from nothing, sizes, data, a storage or a tensor of the same type."""
    first = arguments[0] if len(arguments) == 1 else None
    if isinstance(first, Tensor | UntypedStorage | TypedStorage):
        if first.device.type != where.type or getattr(first, "dtype", dtype) is not dtype:
            raise TypeError(
                f"expected {dtype} on {where.type}, but got {getattr(first, 'dtype', 'bytes')} on "
                f"{first.device}. Convert it with .to()."
            )
        if isinstance(first, Tensor):
            return first.as_subclass(Tensor)
        return empty(0, dtype=dtype, device=first.device).set_(first)
    if isinstance(first, float):
        raise TypeError("new(): data must be a sequence (got float). Use tensor() for a number.")
    if first is None or isinstance(first, int | np.integer | Size):
        shape = (
            size if size is not None else first if isinstance(first, Size) else arguments or (0,)
        )
        return empty(tuple(map(operator.index, shape)), dtype=dtype, device=where)
    if isinstance(first, np.ndarray) and first.dtype == dtype.numpy and where is devices.CPU:
        with contextlib.suppress(ValueError):  # Tensors cannot have negative strides.
            return from_numpy(first if first.flags.writeable else first.copy())
    return tensor(first, dtype=dtype, device=where)


def _within(kind: devices.device, device: Any) -> devices.device:
    """Return the device that was asked for, which must be of the same type as `kind`."""
    where = resolve_device(kind if device is None else device)
    if where.type != kind.type:
        raise RuntimeError(
            f"legacy constructor expects device type: {kind.type} but device type: {where.type} "
            "was passed"
        )
    return where


def _refuse_device(device: Any) -> None:
    if device is not None:
        raise RuntimeError("A legacy constructor takes a tensor or a device, not both. Use to().")


def _new_tensor(cls: type, *arguments: Any, device: Any = None, size: Any = None) -> Tensor:
    """Return an unspecified tensor of the given sizes, a copy of data, or an alias of a tensor.

    A NumPy array of the same dtype is shared.
    """
    if len(arguments) == 1 and isinstance(arguments[0], Tensor):
        _refuse_device(device)
        return Tensor.as_subclass(arguments[0], cls)
    made = _construct(get_default_dtype(), _within(_home, device), *arguments, size=size)
    return made if cls is Tensor else Tensor._make_subclass(cls, made)


ops.construct_tensor = _new_tensor  # What `Tensor.__new__` calls.


@method
def new(self: Tensor, *arguments: Any, device: Any = None, size: Any = None) -> Tensor:
    """Like calling `Tensor`, but with this tensor's dtype and device."""
    if arguments and isinstance(arguments[0], Tensor):
        _refuse_device(device)
    return _construct(self.dtype, _within(self.device, device), *arguments, size=size)


class tensortype(type):
    """The class of `FloatTensor` and the like, which make tensors and answer `isinstance`."""

    dtype: dtypes.dtype
    layout: layouts.layout
    _device: devices.device
    _build: Callable[..., Tensor]

    def __new__(cls, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> Any:
        if bases:
            raise TypeError(f"type {bases[0]} is not an acceptable base type. Subclass Tensor.")
        return super().__new__(cls, name, bases, members)

    def __call__(cls, *arguments: Any, device: Any = None, **named: Any) -> Any:
        return cls._build(cls.dtype, _within(cls._device, device), *arguments, **named)

    def __instancecheck__(cls, instance: Any) -> bool:
        if not isinstance(instance, Tensor) or instance.dtype is not cls.dtype:
            return False
        return instance.layout is cls.layout and instance.device.type == cls._device.type

    def __repr__(cls) -> str:
        return f"<class '{typename(cls)}'>"


def legacy_types(
    module: str, device: str, layout: layouts.layout = layouts.strided, build: Any = _construct
) -> tuple[Any, ...]:
    """Return a module's classes from `BFloat16Tensor` to `ShortTensor`, in alphabetical order.

    Calling one calls `build(dtype, device, *arguments)`.
    """
    shared = {
        "__module__": module,
        "layout": layout,
        "is_cuda": device == "cuda",
        "is_sparse": layout is not layouts.strided,
        "_device": devices.device(device),
        "_build": staticmethod(build),
    }
    titles = ("BFloat16", "Bool", "Byte", "Char", "Double", "Float", "Half", "Int", "Long", "Short")
    return tuple(
        tensortype(f"{title}Tensor", (), {**shared, "dtype": _BY_TITLE[title]}) for title in titles
    )


(
    BFloat16Tensor, BoolTensor, ByteTensor, CharTensor, DoubleTensor,
    FloatTensor, HalfTensor, IntTensor, LongTensor, ShortTensor,
) = legacy_types("jtorch", "cpu")  # fmt: skip


def _type_name(device: devices.device, layout: layouts.layout, dtype: dtypes.dtype) -> str:
    place = "" if device.type == "cpu" else f"{device.type}."
    return f"torch.{place}{'' if layout is layouts.strided else 'sparse.'}{dtype.title}Tensor"


def typename(obj: Any, /) -> str:
    """Return the legacy type of a tensor, or the qualified name of anything else's class."""
    if isinstance(obj, Tensor | tensortype):
        where = obj.device if isinstance(obj, Tensor) else obj._device
        return _type_name(where, obj.layout, obj.dtype)
    named = obj if hasattr(obj, "__qualname__") else type(obj)
    module = getattr(named, "__module__", None)
    return named.__qualname__ if module in (None, "builtins") else f"{module}.{named.__qualname__}"


def _parse_type(wanted: Any) -> tuple[str, bool, dtypes.dtype]:
    """Return the type of device, whether it is sparse, and the dtype of a legacy class or name."""
    if wanted is Tensor or wanted == "torch.Tensor":
        return "cpu", False, get_default_dtype()
    name = typename(wanted) if isinstance(wanted, tensortype) else wanted
    if not isinstance(name, str):
        raise TypeError(f"dtype must be a type, str, or dtype object, not {wanted!r}")
    *path, last = name.split(".")
    dtype = _BY_TITLE.get(last.removesuffix("Tensor")) if last.endswith("Tensor") else None
    known = ("torch", "torch.cuda", "torch.sparse", "torch.cuda.sparse")
    if dtype is None or ".".join(path) not in known:
        raise ValueError(f"invalid type: '{name}'")
    return "cuda" if "cuda" in path else "cpu", "sparse" in path, dtype


@overload
def _type(self: Tensor, dtype: None = None, non_blocking: bool = False) -> str: ...
@overload
def _type(self: Tensor, dtype: dtypes.dtype | str | type, non_blocking: bool = False) -> Tensor: ...
def _type(self: Tensor, dtype: Any = None, non_blocking: bool = False) -> Any:
    """Return the name of this tensor's legacy type, or convert it to a dtype or legacy type.

    Args:
        dtype: A dtype, a class such as `FloatTensor`, or its name. Those last two also choose
            the type of device.
        non_blocking: Has no effect: any transfer may overlap other work.

    Example:
        >>> x = torch.ones(2)
        >>> x.type(), x.type(torch.int64)
        ('torch.FloatTensor', tensor([1, 1]))
    """
    if dtype is None:
        return typename(self)
    if isinstance(dtype, dtypes.dtype):
        return self.to(dtype)
    kind, sparse, dtype = _parse_type(dtype)
    converted = self.to(self.device if self.device.type == kind else kind, dtype)
    if sparse == self.is_sparse:
        return converted
    return converted.to_sparse() if sparse else converted.to_dense()


method(_type, "type")


def set_default_tensor_type(t: Any, /) -> None:
    """Set the default dtype, and this thread's default device, from a legacy class or its name."""
    global _home
    kind, sparse, dtype = _parse_type(t)
    if sparse:
        raise TypeError(f"only dense types are supported as the default type, not {t}")
    warn_once("set_default_tensor_type is deprecated. Use set_default_dtype, set_default_device.")
    set_default_dtype(dtype)
    _home = devices.device(kind)
    local.default_device = None if kind == "cpu" else _home

"""The unpickler behind `weights_only=True`."""

import argparse
import collections
import enum
import functools
import io
import itertools
import types
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

import jtorch
from jtorch._tensor import Tensor
from jtorch.nn.parameter import Parameter
from jtorch.serialization import _plain_data
from jtorch.serialization._allow_list import added_globals, is_forbidden
from jtorch.serialization._bounded import BoundedUnpickler, RefusedError
from jtorch.serialization._budget import ENTRY, Budget
from jtorch.serialization._errors import DamagedFileError
from jtorch.serialization._names import STORAGE_TYPES, is_inside, modern_name
from jtorch.serialization._plain_data import taking
from jtorch.serialization._rebuild import BUILDERS, DEVICE_BUILDERS, set_attributes

MAX_DEPTH = 1000
_MAX_CHAINED = 10_000

_MUTABLE = {
    *(dict, list, set),
    *(collections.Counter, collections.OrderedDict, collections.defaultdict, collections.deque),
}
_NAMESPACES = argparse.Namespace, types.SimpleNamespace
_WITH_ATTRIBUTES = {collections.OrderedDict, *_NAMESPACES}
_NESTING = dict, list, tuple, set, frozenset, collections.deque, *_NAMESPACES
# CPython frees these recursively, so a long enough chain of them overflows the C stack.
_CHAINING = {collections.defaultdict, collections.deque}
_NEW_INSTANCE = object()  # Stands for the function by which protocol 1 calls `__new__`.
_UNSUPPORTED = {
    **dict.fromkeys(
        ("torch.QUInt4x2Storage", "torch.QUInt2x4Storage", "torch.quint4x2", "torch.quint2x4"),
        "quantized dtypes under 8 bits",
    ),
    "torch.ScriptObject": "PyTorch's packed weights, such as those of a quantized LSTM",
    "torch._utils._rebuild_nested_tensor": "nested tensors",
    "torch._utils._rebuild_wrapper_subclass": "wrapper subclasses of Tensor, such as DTensor",
    **{
        f"torch.{name}": f"the dtype {name}"
        for name in ("complex32", "float4_e2m1fn_x2", "bits8", "bits16")
    },
}


def _size(lengths: tuple[Any, ...] = ()) -> jtorch.Size:
    if not all(type(length) is int for length in lengths):  # A tensor would be read as one.
        raise TypeError("a Size holds integers")
    return jtorch.Size(lengths)


def _device(kind: str, index: int | None = None) -> jtorch.device:
    try:
        return jtorch.device(kind, index)
    except RuntimeError as error:
        raise ValueError(str(error)) from None


def _version(text: str) -> str:
    return text


@functools.cache
def default_globals() -> Mapping[str, Any]:
    """Return every global that a file may name without the user's leave."""
    descriptors = {
        f"torch.{name}": obj
        for name, obj in vars(jtorch).items()
        if isinstance(obj, (jtorch.dtype, jtorch.memory_format, jtorch.qscheme))
        or (isinstance(obj, type) and name.endswith("Tensor"))
    }
    return {
        **_plain_data.GLOBALS,
        **descriptors,
        **STORAGE_TYPES,
        **BUILDERS,
        **dict.fromkeys(DEVICE_BUILDERS),  # Each load supplies its own.
        "copyreg._reconstructor": _NEW_INSTANCE,
        "torch.Size": jtorch.Size,
        "torch.device": jtorch.device,
        "torch.nn.parameter.Parameter": Parameter,
        "torch.torch_version.TorchVersion": _version,
    }


_CONSTRUCTORS: dict[int, Callable[..., Any]] = {
    id(obj): constructor
    for obj, constructor in {
        **_plain_data.CONSTRUCTORS,
        jtorch.Size: taking(_size, tuple),
        jtorch.device: taking(_device, str, (int, type(None))),
        Parameter: BUILDERS["torch._utils._rebuild_parameter"],
        _version: taking(_version, str),
    }.items()
}


def find_added(added: Mapping[str, Any], full_name: str) -> Any:
    """Return the user's entry for a global, or None."""
    if full_name in added or not is_inside(full_name, "torch"):
        return added.get(full_name)
    # PyTorch defines some public classes in modules that jtorch does not have.
    module, _, name = full_name.rpartition(".")
    for candidate, obj in added.items():
        owner, _, last = candidate.rpartition(".")
        if last == name and f"{module}.".startswith(f"{owner}."):
            return obj
    return None


class SafeUnpickler(BoundedUnpickler):
    """Builds tensors and plain data, and runs no code that the user has not listed.

    `builders` are further functions that check their own arguments.
    """

    def __init__(
        self,
        pickled: bytes,
        budget: Budget,
        persistent_load: Callable[[Any], Any],
        builders: Mapping[str, Any],
        **options: Any,
    ) -> None:
        super().__init__(io.BytesIO(pickled), budget, **options)
        self._persistent_load = persistent_load
        self._globals = {**default_globals(), **builders}
        self._builders = {id(function) for function in (BUILDERS | dict(builders)).values()}
        self._added = added_globals()
        self._added_ids = {id(obj) for obj in self._added.values()}
        # NumPy objects that may still be given a state, which is safe only once.
        self._blank: dict[int, Any] = {}
        self._chained = 0

    def load(self) -> Any:
        result = super().load()
        _check_depth(result)
        return result

    def persistent_load(self, pid: Any) -> Any:
        try:
            return self._persistent_load(pid)
        except Exception as error:
            self.foreign_error = error  # It may come from the user's map_location.
            raise

    def find_class(self, module: str, name: str) -> Any:
        full_name = modern_name(module, name)
        if full_name in self._globals:
            return self._globals[full_name]
        if (obj := find_added(self._added, full_name)) is not None:
            return obj
        if full_name in _UNSUPPORTED:
            raise NotImplementedError(f"load: jtorch does not have {_UNSUPPORTED[full_name]}.")
        shown = repr(full_name)[1:-1]
        advice = (
            "It can run commands, so it cannot be allowed: do not trust this file."
            if is_forbidden(full_name)
            else "If you trust that class or function, allow it with "
            "torch.serialization.add_safe_globals or safe_globals. If you trust the whole file, "
            "pass weights_only=False, which lets it run any code."
        )
        raise RefusedError(
            f"Weights only load failed: GLOBAL {shown} was not an allowed global with "
            f"weights_only=True. {advice}"
        )

    def call(self, function: Any, args: tuple[Any, ...]) -> Any:
        identity = id(function)
        if identity in self._builders:
            return function(*args)
        if identity in _CONSTRUCTORS:
            return self._construct(function, args)
        if function is _NEW_INSTANCE and len(args) == 3 and args[1] is object:
            return self.create(args[0], (), {})
        if identity in self._added_ids:
            return function(*args)
        raise _refusal(f"calls {_label(function)}")

    def _construct(self, function: Any, args: tuple[Any, ...]) -> Any:
        if args:
            self._spend_on_copies(args)
            if function is set or function is frozenset:
                self.check_keys(_listed(args[0]))
            elif function is collections.OrderedDict:
                self.check_keys(_listed(pair)[0] for pair in _listed(args[0]))
            elif function is collections.deque:
                self._count_links(_listed(args[0]))
        obj = _CONSTRUCTORS[id(function)](*args)
        if function is np.dtype or function is _plain_data._empty_array:
            self._blank[id(obj)] = obj
        return obj

    def create(self, cls: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if id(cls) in _CONSTRUCTORS and type(kwargs) is dict and not kwargs:
            return self._construct(cls, args)
        if id(cls) in self._added_ids and isinstance(cls, type) and id(cls) not in _CONSTRUCTORS:
            return cls.__new__(cls, *args, **kwargs)
        raise _refusal(f"instantiates {_label(cls)}")

    def set_state(self, target: Any, state: Any) -> None:
        self._spend_on_copies((state, *state) if type(state) is tuple else (state,))
        cls = type(target)
        if self._blank.pop(id(target), None) is target:
            if cls is np.ndarray:
                _plain_data.set_array_state(target, _listed(state))
            else:
                _plain_data.set_dtype_state(target, _listed(state))
        elif cls in _WITH_ATTRIBUTES:
            set_attributes(target, state)
        elif cls is Parameter and type(state) is tuple and len(state) == 3:  # Before PyTorch 0.4.
            Parameter.__setstate__(target, (state[0] is True and target.dtype.is_inexact,))
        elif self._is_of_added_class(target) and not isinstance(target, (np.ndarray, np.dtype)):
            _set_instance_state(target, state)
        else:
            raise _refusal(f"alters {_label(target)}")

    def container(self, target: Any, items: list[Any]) -> Any:
        cls = type(target)
        if cls in _CHAINING:
            self._count_links(items)
        if (cls in _MUTABLE and id(target) not in self._added_ids) or (
            self._is_of_added_class(target) and not isinstance(target, Tensor)
        ):
            return target
        raise _refusal(f"adds items to {_label(target)}")

    def _is_of_added_class(self, target: Any) -> bool:
        is_shared = isinstance(target, (type, enum.Enum)) or id(target) in self._added_ids
        return id(type(target)) in self._added_ids and not is_shared

    def _spend_on_copies(self, values: Iterable[Any]) -> None:
        """A pickle can have the same large value copied again for a few bytes a time."""
        for value in values:
            if isinstance(value, (str, bytes, bytearray)):
                self.spend(len(value), is_copy=True)
            elif isinstance(value, (tuple, list, dict)):
                self.spend(ENTRY * len(value))
            elif type(value) is int:
                self.spend(value.bit_length() // 8)

    def _count_links(self, items: Iterable[Any]) -> None:
        self._chained += not _CHAINING.isdisjoint(map(type, items))
        if self._chained > _MAX_CHAINED:
            raise DamagedFileError("load: the file has too many nested deques or defaultdicts.")


def _listed(value: Any) -> Any:
    if type(value) not in (list, tuple):
        raise TypeError(f"expected a list, got a {type(value).__name__}")
    return value


def _label(obj: Any) -> str:
    if isinstance(obj, (type, types.FunctionType)):
        return obj.__name__
    return f"an object of type {type(obj).__name__}"


def _refusal(action: str) -> RefusedError:
    return RefusedError(
        f"Weights only load failed: the file {action}, which weights_only=True does not allow."
    )


def _set_instance_state(target: Any, state: Any) -> None:
    if hasattr(type(target), "__setstate__"):
        type(target).__setstate__(target, state)
        return
    attributes, slots = state if type(state) is tuple else (state, None)
    if attributes:
        vars(target).update(attributes)
    for name, value in (slots or {}).items():
        if name in ("__class__", "__dict__"):
            raise _refusal(f"replaces the {name} of {_label(target)}")
        setattr(target, name, value)


def _children(obj: Any) -> Iterable[Any]:
    if isinstance(obj, _NAMESPACES):
        return vars(obj).values()
    return dict.values(obj) if isinstance(obj, dict) else obj


def _check_depth(root: Any) -> None:
    """Refuse nesting that Python could neither have pickled nor go on to print or compare."""
    level: Iterable[Any] = [root]
    seen: set[int] = set()
    for _ in range(MAX_DEPTH + 1):
        found = {id(obj): obj for obj in level if isinstance(obj, _NESTING) and id(obj) not in seen}
        if not found:
            return
        seen.update(found)
        level = itertools.chain.from_iterable(map(_children, found.values()))
    raise DamagedFileError(f"load: the file is nested more than {MAX_DEPTH} levels deep.")

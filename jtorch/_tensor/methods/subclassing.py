"""What subclasses of Tensor build on: making instances, `__torch_function__`, and copying."""

from __future__ import annotations

import copy
import functools
import weakref
from collections.abc import Callable, Sequence
from types import MemberDescriptorType
from typing import Any, TypeVar

from jtorch._core import geometry
from jtorch._core.pytree import map_leaves
from jtorch._tensor import views
from jtorch._tensor.autograd.node import AccumulateGrad
from jtorch._tensor.base import Tensor, TensorBase, from_storage, view_on, wrap
from jtorch._tensor.dispatch.hook import disable_torch_function, overridable_methods
from jtorch._tensor.storage.untyped import UntypedStorage

_Subclass = TypeVar("_Subclass", bound="Tensor")

# A view is pickled without the rest of its storage if that is over this size, and over this many
# times its own. Otherwise sending each row of a dataset would send the dataset each time.
_LARGE_BYTES = 1 << 16
_LARGER_BY = 8


@overridable_methods
class SubclassMethods(TensorBase):
    """Pickling and `copy` keep a tensor's class, its attributes and what it shares."""

    __slots__ = ()

    @staticmethod
    def _make_subclass(cls: type[_Subclass], data: Tensor, require_grad: bool = False) -> Any:
        """Return a leaf of class `cls` that shares the memory of `data`."""
        if data._dispatches:
            return data.detach().requires_grad_(require_grad)
        made = view_on(data._storage, data._spec, data._strides, data._offset, cls)
        if require_grad:
            made.requires_grad = True
        return made

    def as_subclass(self: Tensor, cls: type[_Subclass]) -> _Subclass:
        """Return a view of the whole tensor that is an instance of `cls`."""
        if not (isinstance(cls, type) and issubclass(cls, Tensor)):
            raise TypeError(f"cls must be a subclass of Tensor, not {cls!r}")
        alias = views.view_of(self, geometry.identity)
        made = SubclassMethods._make_subclass(cls, self)
        made._edge, made._base, made._base_edge = alias._edge, alias._base, alias._base_edge
        return made

    @classmethod
    def __torch_function__(
        cls, func: Callable[..., Any], types: Sequence[type], args: Any = (), kwargs: Any = None
    ) -> Any:
        """Run `func` as on plain tensors, and give its results this class."""
        if not all(issubclass(cls, other) for other in types):
            return NotImplemented

        def as_this_class(leaf: Any) -> Any:
            is_other = isinstance(leaf, Tensor) and not (isinstance(leaf, cls) or leaf._dispatches)
            return leaf.as_subclass(cls) if is_other else leaf

        with disable_torch_function():
            result = func(*args, **kwargs or {})
            items = result if isinstance(result, tuple | list) else [result]
            has_tensors = any(isinstance(each, Tensor) for each in items)
            return map_leaves(as_this_class, result) if has_tensors else result

    def __getstate__(self) -> Any:
        own = [name for name in _slots_of(self.__class__.__mro__) if hasattr(self, name)]
        state = dict(vars(self)) or None
        return (state, {name: getattr(self, name) for name in own}) if own else state

    def __reduce_ex__(self: Tensor, protocol: Any) -> tuple[Any, ...]:
        source, storage = self, self._storage
        is_sliver = storage.nbytes() > max(_LARGE_BYTES, _LARGER_BY * self._spec.nbytes)
        if is_sliver and storage._file is None:
            source = wrap(self._read())
        arguments = type(self), source._storage, _place(source), self.requires_grad
        return _rebuild, arguments, self.__getstate__()

    def __copy__(self: Tensor) -> Any:
        made = self._make_subclass(type(self), self, self.requires_grad)
        return _with_state(made, self.__getstate__())

    def __deepcopy__(self: Tensor, memo: dict[int, Any]) -> Any:
        if not self.is_leaf:
            raise RuntimeError(
                "Only Tensors created explicitly by the user (graph leaves) support the deepcopy "
                "protocol. Use clone() to copy a tensor with its history, or detach() it first."
            )
        storage = copy.deepcopy(self._storage, memo)
        made = memo[id(self)] = _rebuild(type(self), storage, _place(self), self.requires_grad)
        made._grad = copy.deepcopy(self._grad, memo)
        return _with_state(made, copy.deepcopy(self.__getstate__(), memo))


def _rebuild(
    cls: type[Tensor], storage: UntypedStorage, place: tuple[Any, ...], requires_grad: bool
) -> Tensor:
    return SubclassMethods._make_subclass(cls, from_storage(storage, *place), requires_grad)


def _place(tensor: Tensor) -> tuple[Any, ...]:
    return tensor._spec.dtype, tensor._spec.shape, tensor._strides, tensor._offset


def _with_state(made: Any, state: Any) -> Any:
    if state and hasattr(made, "__setstate__"):
        made.__setstate__(state)
    elif state:
        set_state(made, state)
    return made


def set_state(tensor: Tensor, state: Any) -> None:
    """Give a tensor the attributes, and the slots if there are any, from `__getstate__`."""
    attributes, slots = state if isinstance(state, tuple) else (state, {})
    vars(tensor).update(attributes or {})
    for name, value in slots.items():
        setattr(tensor, name, value)


@functools.lru_cache(256)
def _slots_of(classes: tuple[type, ...]) -> list[str]:
    """Return the slots that subclasses of Tensor have added."""
    members = (item for base in classes if base is not TensorBase for item in vars(base).items())
    return [name for name, member in members if isinstance(member, MemberDescriptorType)]


def swap_tensors(t1: Tensor, t2: Tensor) -> None:
    """Exchange the contents, history, attributes and class of two tensors."""
    t1._version_offset, t2._version_offset = (getattr(t, "_version_offset", 0) for t in (t1, t2))
    for name in ("__class__", *(slot for slot in TensorBase.__slots__ if slot != "__weakref__")):
        first, second = getattr(t1, name, None), getattr(t2, name, None)
        setattr(t1, name, second)
        setattr(t2, name, first)
    for tensor in (t1, t2):
        if tensor._edge is not None and isinstance(tensor._edge[0], AccumulateGrad):
            tensor._edge[0].leaf = weakref.ref(tensor)

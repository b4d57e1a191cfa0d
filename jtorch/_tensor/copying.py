"""Pickling and `copy`, which keep a tensor's class, its attributes and what it shares."""

import copy
from typing import Any

from jtorch._tensor.dispatch.declaration import method
from jtorch._tensor.tensor import Tensor, wrap

# A view is pickled without the rest of its storage if that is over this size, and over this many
# times its own. Otherwise sending each row of a dataset would send the dataset each time.
_LARGE_BYTES = 1 << 16
_LARGER_BY = 8


def _rebuild(cls: type, storage: Any, place: tuple[Any, ...], requires_grad: bool) -> Tensor:
    return Tensor._make_subclass(cls, Tensor._from_storage(storage, *place), requires_grad)


def _place(tensor: Tensor) -> tuple[Any, ...]:
    return tensor._spec.dtype, tensor._spec.shape, tensor._strides, tensor._offset


def _with_state(made: Tensor, state: Any) -> Tensor:
    if state and hasattr(made, "__setstate__"):
        made.__setstate__(state)
    elif state:
        vars(made).update(state)
    return made


@method
def __getstate__(self: Tensor) -> Any:
    return {name: value for name, value in vars(self).items() if name != "_paused_edge"} or None


@method
def __reduce_ex__(self: Tensor, protocol: Any) -> tuple[Any, ...]:
    source, storage = self, self._storage
    is_sliver = storage.nbytes() > max(_LARGE_BYTES, _LARGER_BY * self._spec.nbytes)
    if is_sliver and storage._file is None:
        source = wrap(self._read())
    arguments = type(self), source._storage, _place(source), self.requires_grad
    return _rebuild, arguments, self.__getstate__()


@method
def __copy__(self: Tensor) -> Tensor:
    made = Tensor._make_subclass(type(self), self, self.requires_grad)
    return _with_state(made, self.__getstate__())


@method
def __deepcopy__(self: Tensor, memo: dict[int, Any]) -> Tensor:
    if not self.is_leaf:
        raise RuntimeError(
            "Only Tensors created explicitly by the user (graph leaves) support the deepcopy "
            "protocol. Use clone() to copy a tensor with its history, or detach() it first."
        )
    storage = copy.deepcopy(self._storage, memo)
    made = memo[id(self)] = _rebuild(type(self), storage, _place(self), self.requires_grad)
    made._grad = copy.deepcopy(self._grad, memo)
    return _with_state(made, copy.deepcopy(self.__getstate__(), memo))

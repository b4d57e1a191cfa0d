"""Subscripts and iteration."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from jtorch._tensor import views
from jtorch._tensor.base import Tensor, TensorBase
from jtorch._tensor.dispatch.hook import overridable_methods
from jtorch._tensor.indexing import get_item, set_item
from jtorch._tensor.splits import pieces


@overridable_methods
class SubscriptMethods(TensorBase):
    """A tensor as a sequence of its rows."""

    __slots__ = ()

    def __getitem__(self: Tensor, index: Any) -> Tensor:
        if index.__class__ is int and self._spec.shape:
            return views.row(self, index)
        return get_item(self, index)

    def __setitem__(self: Tensor, index: Any, value: Any) -> None:
        set_item(self, index, value)

    def __delitem__(self, index: Any) -> None:
        raise TypeError("Tensor does not support deleting items")

    def __iter__(self: Tensor) -> Iterator[Tensor]:
        if not self._spec.shape:
            raise TypeError("iteration over a 0-d tensor")
        if self.__class__ is not self._plain_class:
            return iter(self.unbind(0))
        count = self._spec.shape[0]
        if self.requires_grad:
            return iter(pieces(self, 0, [1] * count, drop=True))
        return (views.row(self, index) for index in range(count))

    def __reversed__(self: Tensor) -> Tensor:
        return self.flip(0) if self.ndim else self

"""A view of a complex tensor's conjugates.

It is an ordinary view of a stand-in, whose storage and history follow those of the original in both
directions. So no other view, and no op, needs to know of conjugation.
"""

from typing import Any

import numpy as np
from jax import Array, lax

from jtorch._core import geometry
from jtorch._core.settings import local
from jtorch._engine import queue
from jtorch._engine.value import Value
from jtorch._tensor.autograd.node import Edge
from jtorch._tensor.dispatch.declaration import op
from jtorch._tensor.storage.untyped import UntypedStorage, storage_of
from jtorch._tensor.tensor import Tensor, window, wrap
from jtorch._tensor.views import view_of


@op()
def _conj(input: Array) -> Array:
    return lax.conj(input)


def conjugated(tensor: Tensor) -> Tensor:
    """Return the conjugates of a complex tensor, in memory of their own."""
    return _conj(tensor)


def conjugate_view(tensor: Tensor) -> Tensor:
    """Return the conjugates of a dense complex tensor. Writes to either reach the other."""
    storage = _Conjugates(view_of(tensor, geometry.identity))
    return view_of(window(storage, tensor._spec, None, 0, _StandIn), geometry.identity)


def is_conjugate_view(tensor: Tensor) -> bool:
    """Return whether a tensor shows the conjugates of what its memory holds."""
    storage = tensor._storage
    if not (isinstance(storage, _Conjugates) and tensor.dtype.is_complex):
        return False
    return not is_conjugate_view(storage.source)


class _Conjugates(UntypedStorage):
    """The conjugates of the elements of `source`, computed again whenever those have changed."""

    def __init__(self, source: Tensor) -> None:
        self.source = source
        self._seen: Value | None = None

    @property
    def _value(self) -> Value:
        origin = self.source._storage
        if origin._value is not self._seen or origin._shared is not None:
            self._held = _conj(wrap(self.source._read()))._read()
            self._seen = origin._value
        return self._held

    @_value.setter
    def _value(self, value: Value) -> None:
        self._held = value

    @property
    def _version(self) -> int:
        return self.source._storage._version

    @_version.setter
    def _version(self, version: int) -> None:
        """Every write ends by counting itself, which is when it is passed on."""
        written = window(storage_of(self._held), self.source._spec, None, 0)
        self._seen = None
        self.source._write(_conj(written)._read())

    def _share(self) -> np.ndarray:
        """Others get a copy, since no memory holds the conjugates."""
        self._exported = np.array(queue.to_host(self._value))
        return self._exported


class _StandIn(Tensor):
    """The base of a conjugate view."""

    _storage: _Conjugates
    _seen: Edge | None = None
    _own: Edge | None = None

    @property
    def _edge(self) -> Edge | None:
        source = self._storage.source
        if source._history() is not self._seen:
            was_enabled, local.grad_enabled = local.grad_enabled, True
            try:
                self._own, self._seen = _conj(source)._edge, source._edge
            finally:
                local.grad_enabled = was_enabled
        return self._own

    @_edge.setter
    def _edge(self, edge: Any) -> None:
        if edge is not None:
            self._storage.source._assign(_conj(wrap(self._read(), edge)))

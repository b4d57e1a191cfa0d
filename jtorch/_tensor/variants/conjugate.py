"""The storage behind a conjugate view, which shows the conjugates of another storage's elements.

Its views are ordinary ones, so no op and no other view needs to know of conjugation.
"""

import functools
from collections.abc import Hashable

import numpy as np
from jax import lax

from jtorch._core.devices import device
from jtorch._core.dtypes import dtype
from jtorch._core.size import Shape
from jtorch._engine.engine import engine
from jtorch._engine.kernel import Definition, Kernel
from jtorch._engine.value import Spec, Value, spec_of
from jtorch._tensor.autograd.node import Grads, Mask, Node
from jtorch._tensor.storage.cell import Cell, Seen
from jtorch._tensor.storage.untyped import UntypedStorage


class ConjugateStorage(UntypedStorage):
    """Reads and writes `source` through a conjugation. It holds no elements of its own."""

    def __init__(self, source: UntypedStorage, dtype: dtype) -> None:
        self.source, self.dtype = source, dtype
        spec = self.whole_spec()
        # No tensor has this spec, so each read comes to `_read`.
        self._value, self._version = Value(Spec(spec.shape, dtype, spec.device)), 0

    def whole_spec(self) -> Spec:
        """Return the spec of all the complex elements."""
        count = self.source.nbytes() // self.dtype.itemsize
        return spec_of((count,), self.dtype, self.source.device)

    def _origin(self) -> Cell:
        return self.source

    def _read(
        self, spec: Spec, strides: Shape | None, offset: int, own: bool, is_owner: bool = False
    ) -> Value:
        if spec.dtype is self.dtype:
            return _conjugated(self.source._read(spec, strides, offset, True))
        return self.clone()._read(spec, strides, offset, own)  # The real or the imaginary parts.

    def _write(self, value: Value, strides: Shape | None, offset: int, seen: Seen = None) -> None:
        if value.spec.dtype is not self.dtype:
            changed = self.clone()
            changed._write(value, strides, offset)
            value, strides, offset = changed._read(self.whole_spec(), None, 0, True), None, 0
        self.source._write(_conjugated(value), strides, offset)

    def _snapshot(self) -> Value:
        return self._read(self.whole_spec(), None, 0, True)

    def _host(self) -> np.ndarray:
        return np.ascontiguousarray(engine.to_host(self._snapshot()))

    def _export(self, is_addressed: bool = False) -> np.ndarray:
        """Others get a copy, since no memory holds the conjugates."""
        self._copy = np.array(self._host())
        return self._copy


def _conjugated(value: Value) -> Value:
    return engine.record(_kernel(value.spec), [value])[0]


@functools.lru_cache(1024)
def _kernel(spec: Spec) -> Kernel:
    kernel = _definition(spec.family, spec.device).kernel([spec])
    kernel.moves_data = True
    return kernel


@functools.cache
def _definition(family: Hashable, where: device) -> Definition:
    return Definition("conj", lambda array: [lax.conj(array)], where)


class ConjugateNode(Node):
    """A conjugate view."""

    def name(self) -> str:
        return "ConjBackward0"

    def propagate(self, grads: Grads, wanted: Mask, keep: bool) -> Grads:
        return [grads[0].conj_physical()]

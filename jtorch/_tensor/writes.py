"""Writing into a tensor, as autograd sees it."""

import math
from collections.abc import Sequence
from typing import Any

import ml_dtypes
import numpy as np

from jtorch._core import geometry
from jtorch._core.dtypes import dtype
from jtorch._core.promotion import can_cast
from jtorch._core.settings import local
from jtorch._core.size import as_shape, broadcast_shape
from jtorch._engine.capture import captures
from jtorch._engine.value import spec_of
from jtorch._tensor import views
from jtorch._tensor.autograd.node import AccumulateGrad, Edge, Node
from jtorch._tensor.capturing import value_to_write
from jtorch._tensor.dispatch.declaration import method
from jtorch._tensor.tensor import Tensor, window


@method
def _assign(self: Tensor, source: Tensor, is_result: bool = True) -> Tensor:
    """Write a tensor of the same spec into this one.

    `is_result` says that the source is a fresh result, whose history can simply be taken over.
    """
    if not local.grad_enabled:
        self._write(value_to_write(self, source) if captures else source._read())
        return self
    before, after = self._history(), source._history()
    base = self if self._base is None else self._base
    if before is not None and base._edge and isinstance(base._edge[0], AccumulateGrad):
        raise RuntimeError(
            f"{'a' if base is self else 'a view of a'} leaf Variable that requires grad is being "
            "used in an in-place operation. Write to it under no_grad()."
        )
    self._write(value_to_write(self, source) if captures else source._read())
    if after is not None and is_result and base is self:
        replace_edge(self, after)
    elif before is not None or after is not None:
        node = WriteNode(base._edge, after, views.place_of(base), views.place_of(self))
        replace_edge(base, (node, 0))
    return self


def replace_edge(tensor: Tensor, edge: Edge) -> None:
    """Give a tensor a new history. If it retains its gradient, it goes on doing so."""
    if tensor._edge is not None:
        node, index = tensor._edge
        if node.hooks is not None and index in node.hooks.retained:
            edge[0].ensure_hooks().retained[edge[1]] = node.hooks.retained.pop(index)
    tensor._edge = edge


@method
def _update(self: Tensor, result: Tensor) -> Tensor:
    """Finish an in-place op by writing its result into this tensor."""
    spec, result = self._spec, result.to_dense() if result.is_sparse else result
    if result._spec is not spec:
        if result._spec.shape != spec.shape:
            raise RuntimeError(
                f"output with shape {list(spec.shape)} doesn't match the broadcast shape "
                f"{list(result.shape)}"
            )
        result = _fit(result, self)
    return self if result is self else _assign(self, result)


def _fit(result: Tensor, target: Tensor) -> Tensor:
    if not can_cast(result.dtype, target.dtype):
        raise RuntimeError(
            f"result type {result.dtype.title} can't be cast to the desired output type "
            f"{target.dtype.title}"
        )
    if result.device is not target.device:
        raise RuntimeError(
            "Expected all tensors to be on the same device, but found at least two devices, "
            f"{result.device} and {target.device}!"
        )
    return result.to(target.dtype)


@method
def _deliver(result: Any, out: Any) -> Any:
    """Write an op's result, or each of its results, into `out=`."""
    if not isinstance(result, Tensor):
        if isinstance(out, Tensor) or len(out) != len(result):
            raise TypeError(f"out= must be a tuple of {len(result)} tensors")
        written = [_deliver(*pair) for pair in zip(result, out)]
        return result._make(written) if hasattr(result, "_make") else tuple(written)
    if not isinstance(out, Tensor):
        raise TypeError(f"out= must be a Tensor, not {type(out).__name__}")
    if local.grad_enabled and (result.requires_grad or out.requires_grad):
        raise RuntimeError(
            "functions with out=... arguments don't support automatic differentiation, but one of "
            "the arguments requires grad."
        )
    result = _fit(result, out)
    if out._spec.shape != result._spec.shape:
        out.resize_(result._spec.shape)
    return _assign(out, result)


@method
def copy_(self: Tensor, src: Any, non_blocking: bool = False) -> Tensor:
    """Write `src`, broadcast and converted as needed, into this tensor."""
    if not isinstance(src, Tensor):
        return self.fill_(src)
    spec = self._spec
    if src.is_sparse:
        raise RuntimeError("copy_() between dense and sparse Tensors is not implemented!")
    if src._spec is not spec:
        if broadcast_shape(spec.shape, src._spec.shape) != spec.shape:
            raise RuntimeError(
                f"output with shape {list(spec.shape)} doesn't match the broadcast shape "
                f"{list(broadcast_shape(spec.shape, src._spec.shape))}"
            )
        src = views.view_of(src.to(spec.device, spec.dtype), geometry.expand, spec.shape)
    return _assign(self, src, is_result=False)


@method
def fill_(self: Tensor, value: Any) -> Tensor:
    """Set every element to `value`, a number or a tensor with no dimensions."""
    target = self
    if self._strides is not None and 0 in self._strides:
        once = [(0, 1 if stride == 0 else None, None) for stride in self._strides]
        target = views.view_of(self, geometry.subscript, tuple(once))
    if not isinstance(value, Tensor):
        _assign(target, views.filled(target._spec, checked_number(value, self.dtype)))
    elif value.ndim:
        raise RuntimeError(
            f"fill_ only supports 0-dimension value tensor but got tensor with {value.ndim} "
            "dimensions."
        )
    else:
        copy_(target, value)
    return self


@method
def zero_(self: Tensor) -> Tensor:
    """Set every element to zero."""
    return fill_(self, 0)


@method
def resize_(self: Tensor, *sizes: Any) -> Tensor:
    """Take a new contiguous shape, keeping the storage's contents and growing it if need be."""
    shape = as_shape(sizes)
    if self.requires_grad:
        raise RuntimeError("cannot resize variables that require grad")
    if min(shape, default=0) < 0:
        raise RuntimeError(f"Trying to create tensor with negative dimension: {list(shape)}")
    spec, storage = spec_of(shape, self.dtype, self.device), self._storage
    held = storage.nbytes() // spec.dtype.itemsize
    if spec.numel and self._offset + spec.numel > held:
        if storage._shared is not None and not storage._reclaim():
            raise RuntimeError("Trying to resize storage that is not resizable")
        grown = views.filled(spec_of((self._offset + spec.numel,), spec.dtype, spec.device), 0)
        grown[:held] = Tensor._from_storage(storage, spec.dtype, (held,))
        storage._assign(grown._storage)
    self._rebind(window(storage, spec, None, self._offset))
    return self


def checked_number(value: Any, target: dtype) -> Any:
    """Return a Python number for filling a tensor, or raise if its dtype cannot hold it."""
    number = value.item() if isinstance(value, np.generic | np.ndarray) else value
    if not isinstance(number, int | float | complex):
        raise TypeError(f"expected a number, not {type(value).__name__}")
    if target.kind in "bc":
        return number
    if target.kind == "i":
        limits = np.iinfo(target.numpy)
        fits = (limits.min or -limits.max) <= number.real <= limits.max
    else:
        fits = not float(ml_dtypes.finfo(target.numpy).max) < abs(number) < math.inf
    if not fits or number.imag:
        raise RuntimeError(f"value cannot be converted to type {target.name} without overflow")
    return number.real


class WriteNode(Node):
    """A base of which one window was replaced by a source."""

    def __init__(
        self, before: Edge | None, source: Edge | None, base: views.Place, view: views.Place
    ) -> None:
        super().__init__([before, source], [base[0]])
        self.base, self.view = base, view

    def name(self) -> str:
        return "CopyBackwards" if self.base == self.view else "CopySlices"

    def propagate(self, grads: list[Any], wanted: tuple[bool, ...], keep: bool) -> Sequence[Any]:
        if self.base == self.view:
            return ([views.filled(self.base[0], 0)] if wanted[0] else []) + grads * wanted[1]
        storage = views.copy_of(views.spread_in_storage(grads[0], self.base, self.view))
        written = views.cut(storage, self.view)
        results = [views.copy_of(written)] if wanted[1] else []
        if wanted[0]:
            written.zero_()
            results.insert(0, views.cut(storage, self.base))
        return results

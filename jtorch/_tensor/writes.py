"""Writing into a tensor, as autograd sees it. Every in-place op and every `out=` ends here."""

import contextlib
import functools
import math
import operator
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import ml_dtypes
import numpy as np

from jtorch._core.devices import CPU
from jtorch._core.dtypes import BY_PYTHON, dtype
from jtorch._core.promotion import can_cast
from jtorch._core.settings import local
from jtorch._engine.capture import captures
from jtorch._tensor import views
from jtorch._tensor.autograd.node import AccumulateGrad, Edge, Grads, Mask, Node
from jtorch._tensor.base import OpaqueView, Tensor
from jtorch._tensor.placeholders import value_to_write
from jtorch._tensor.storage.cell import (
    MAX_CONFLICTS,
    Cell,
    Exported,
    Seen,
    WriteConflict,
    commit_all,
    exclusive,
    reads_of,
    written,
)
from jtorch._tensor.storage.untyped import UntypedStorage

_PLAIN_STORAGE = {UntypedStorage}
_STORAGE, _VALUE = operator.attrgetter("_storage"), operator.attrgetter("_value")
_SPEC, _WHOLE_SPEC = operator.attrgetter("spec"), operator.attrgetter("_whole_spec")


def update(target: Tensor, compute: Callable[[], Tensor]) -> Tensor:
    """Carry out an in-place op: write into `target` what `compute` makes from it.

    No write of another thread or process is lost in between.
    """
    storage, conflicts, memory = target._storage, 0, None
    while True:
        try:
            stamp = storage._version + storage._exports
            if storage._value.spec is target._whole_spec or storage._reclaim():
                return target._update(compute(), stamp)
            view = target._spec, target._strides, target._offset
            with exclusive(storage), reads_of(storage, *view) as reads:
                result = compute()
                return target._update(result, reads[0] if reads else None)
        except WriteConflict:
            conflicts += 1
            # A quicker writer could win for ever. On exported memory, ops take turns.
            if conflicts >= MAX_CONFLICTS and memory is None and target._spec.device is CPU:
                memory = storage._export()


def are_separate(tensors: Sequence[Tensor]) -> bool:
    """Return whether each tensor has a plain storage to itself, which no one else can see."""
    cells = [*map(_STORAGE, tensors)]
    return _are_distinct(cells) and all(map(Cell._reclaim, cells))


def _are_distinct(cells: Sequence[Cell]) -> bool:
    return len(set(cells)) == len(cells) and _PLAIN_STORAGE.issuperset(map(type, cells))


def update_all(targets: Sequence[Tensor], compute: Callable[[], Sequence[Tensor]]) -> None:
    """Like `update`, for an op with a result of the same spec for each of several tensors.

    If they `are_separate`, the writes happen in one step, which no signal handler can split.
    """
    cells = [*map(_STORAGE, targets)]
    while not (local.grad_enabled or captures) and _are_distinct(cells):
        olds = [*map(_VALUE, cells)]
        are_whole = [*map(_SPEC, olds)] == [*map(_WHOLE_SPEC, targets)]
        if not are_whole and Exported in map(type, olds):
            if all(map(Cell._reclaim, cells)):
                continue
            break
        news = [result._read() for result in compute()]
        if not are_whole:
            pairs = zip(olds, news, targets)
            news = [written(old, new, t._strides, t._offset) for old, new, t in pairs]
        if commit_all(cells, olds, news, targets[0]._spec.device):
            return
        cells = [*map(_STORAGE, targets)]
    cell = targets[0]._storage
    with contextlib.nullcontext() if cell._reclaim() else exclusive(cell):
        for target, result in zip(targets, compute()):
            target._assign(result)


def update_untracked(
    targets: Sequence[Tensor], compute: Callable[[], Sequence[Tensor]]
) -> Sequence[Tensor]:
    """Like `update_all`, but autograd does not see the writes, as with running statistics.

    Any results beyond those for the targets are returned, with their history.
    """
    recording = local.grad_enabled
    others: list[Tensor] = []

    def results_to_write() -> Sequence[Tensor]:
        local.grad_enabled = recording
        results = compute()
        local.grad_enabled, others[:] = False, results[len(targets) :]
        return results[: len(targets)]

    try:
        local.grad_enabled = False
        update_all(targets, results_to_write)
    finally:
        local.grad_enabled = recording
    return others


def overwrite(target: Tensor, source: Tensor) -> None:
    """Give a tensor the elements of another with the same spec, unseen by autograd."""
    target._write(source._read())


def assign(target: Tensor, source: Tensor, is_result: bool = True, seen: Seen = None) -> Tensor:
    """Write a dense tensor into another with the same spec, and put the write on the tape.

    `is_result` says that the source is a fresh result, whose history can simply be taken over.
    """
    before = after = None
    is_view = target._base is not None or source._base is not None
    if (is_view or target._edge or source._edge) and local.grad_enabled:
        before, after = target._history(), source._history()
        base = target._base
        if before or after or (base is not None and base._edge):
            if base is not None and not views.shares_storage(target, base):
                target._base = None  # One of them has been given other `data`.
            _check_writable(target, before, after)
    target._write(value_to_write(target, source) if captures else source._read(), seen)
    if after is not None and is_result and target._base is None:
        views.replace_edge(target, after)
    elif before is not None or after is not None:
        base = target if target._base is None else target._base
        edge, place = views.edge_as_seen_by(target, base)
        after = WriteNode(edge, after, place, views.place_of(target)), 0
        views.replace_edge(base, views.edge_as_seen_from(target, base, after, place))
    return target


def _check_writable(target: Tensor, before: Edge | None, after: Edge | None) -> None:
    base = target if target._base is None else target._base
    seen = None if base is target else target._base_edge
    if isinstance(seen, OpaqueView) and (before or after or base._edge):
        raise RuntimeError(
            f"A view was created {seen.origin} and is being modified inplace with grad mode "
            "enabled, so the gradient cannot be known. clone() it first, or write under no_grad()."
        )
    if before is not None and base._edge and isinstance(base._edge[0], AccumulateGrad):
        raise RuntimeError(
            f"{'a' if base is target else 'a view of a'} leaf Variable that requires grad is being "
            "used in an in-place operation. Write to it under no_grad()."
        )


def fitted(result: Tensor, target: Tensor) -> Tensor:
    """Return a result in the dtype of the tensor that it is written to, or raise."""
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


def deliver(result: Any, out: Any) -> Any:
    """Write an op's result, or each of its results, into `out=`."""
    if not isinstance(result, Tensor):
        if isinstance(out, Tensor) or len(out) != len(result):
            raise TypeError(f"out= must be a tuple of {len(result)} tensors")
        results = [deliver(*pair) for pair in zip(result, out)]
        return result._make(results) if hasattr(result, "_make") else tuple(results)
    if not isinstance(out, Tensor):
        raise TypeError(f"out= must be a Tensor, not {type(out).__name__}")
    if local.grad_enabled and (result.requires_grad or out.requires_grad):
        raise RuntimeError(
            "functions with out=... arguments don't support automatic differentiation, but one of "
            "the arguments requires grad."
        )
    result = fitted(result, out)
    if out._spec.shape != result._spec.shape:
        if out._spec.numel:
            warnings.warn(
                f"An output with one or more elements was resized from {list(out.shape)} to "
                f"{list(result.shape)}. Pass one of the right shape, or an empty one.",
                stacklevel=4,
            )
        out.resize_(result._spec.shape)
    return out._assign(result)


def checked_number(value: Any, target: dtype) -> Any:
    """Return a Python number for filling a tensor, or raise if its dtype cannot hold it."""
    number = value
    if value.__class__ not in BY_PYTHON:
        number = value.item() if isinstance(value, np.generic | np.ndarray) else value
        if not isinstance(number, int | float | complex):
            raise TypeError(f"expected a number, not {type(value).__name__}")
    if target.kind in "bc":
        return number
    least, most = _limits(target)
    if not least and isinstance(number, int):
        least = -most  # Negative integers wrap round in an unsigned dtype.
    fits = least <= number.real <= most if target.kind == "i" else not most < abs(number) < math.inf
    if not fits or number.imag:
        raise RuntimeError(f"value cannot be converted to type {target.name} without overflow")
    return number.real


@functools.cache
def _limits(target: dtype) -> tuple[float, float]:
    """Return the least and the greatest number of a real dtype."""
    if target.kind == "i":
        limits = np.iinfo(target.numpy)
        return limits.min, limits.max
    most = float(ml_dtypes.finfo(target.numpy).max)
    return -most, most


class WriteNode(Node):
    """A base of which one window was replaced by a source."""

    def __init__(
        self, before: Edge | None, source: Edge | None, base: views.Place, view: views.Place
    ) -> None:
        super().__init__([before, source], [base[0]])
        self.base, self.view = base, view

    def name(self) -> str:
        return "CopyBackwards" if self.base == self.view else "CopySlices"

    def propagate(self, grads: Grads, wanted: Mask, keep: bool) -> Grads:
        if self.base == self.view:
            return ([views.filled(self.base[0], 0)] if wanted[0] else []) + [*grads] * wanted[1]
        storage = views.copy_of(views.spread_in_storage(grads[0], self.base, self.view))
        part = views.cut(storage, self.view)
        results = [views.copy_of(part)] if wanted[1] else []
        if wanted[0]:
            part.zero_()
            results.insert(0, views.cut(storage, self.base))
        return results

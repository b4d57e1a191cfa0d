"""The mutable cell at the heart of a storage, and the one path by which it is written."""

import contextlib
import functools
import operator
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from jtorch._core import dtypes
from jtorch._core.devices import CPU, META, device
from jtorch._core.size import Shape
from jtorch._engine import liveness, policy, strided_views
from jtorch._engine.atomic import assign_all
from jtorch._engine.capture import capture_of, captures
from jtorch._engine.engine import engine
from jtorch._engine.numpy_backend.runner import is_writable
from jtorch._engine.platform import jax_fork
from jtorch._engine.value import OFFSET, HostArray, Spec, Value, spec_of_array
from jtorch._tensor.storage import mapped_files

# Copying this much costs less than the bookkeeping that would avoid it.
_SMALL_BYTES = 1 << 16
_TINY_ELEMENTS = 256
# How often to start again because another writer came between.
MAX_CONFLICTS = 16


# What an in-place op saw of its target: the count of writes and exports, or exported elements.
Seen = int | Value | None


class WriteConflict(Exception):
    """Another thread wrote to a cell after an in-place op had read it. The op must start again."""


class Exported(Value):
    """What a cell holds while NumPy, C code or another process can see its memory.

    Its spec is no tensor's, so no tensor takes it for an immutable value.
    """

    __slots__ = ("is_addressed", "is_being_written", "memory")

    def __init__(
        self, memory: np.ndarray, is_addressed: bool = False, is_being_written: bool = False
    ) -> None:
        self.spec = _exported_spec(memory.shape, memory.dtype)
        self.host = self.array = self.recorder = None
        self.memory = memory
        self.is_addressed = is_addressed  # Whether `data_ptr` was called since the last write.
        self.is_being_written = is_being_written  # If so, only `_write_in_place` sees the memory.


class _Watch(threading.local):
    """The view of exported memory that this thread is updating, and what it has read there."""

    view: tuple["Cell", Spec, Shape | None, int] | None = None

    def __init__(self) -> None:
        self.reads: list[Value] = []


_watch = _Watch()


@functools.lru_cache(1024)
def _exported_spec(shape: Shape, element: np.dtype) -> Spec:
    return Spec(shape, dtypes.from_numpy_dtype(element), CPU)


class Cell:
    """Holds an immutable value, which a write replaces.

    Reads and writes name a view of the value's elements, taken in row-major order, by its spec,
    its strides (None if it is contiguous) and its offset.
    """

    __slots__ = ("__dict__", "__weakref__", "_value", "_version")
    _value: Value
    _version: int  # The number of writes so far.

    _exports = 0  # How often its memory has become visible, and so open to uncounted writes.
    _file: mapped_files.SharedFile | None = None  # Through it, other processes map the memory.
    # The last computed value, if an undo could not restore it because of a later write.
    _fallback: Value | None = None

    def _origin(self) -> "Cell":
        """Return the cell that really holds the elements. A conjugate view's is another."""
        return self

    # Writing

    def _swap(
        self, old: Value, new: Value, writes: int = 1, provided: Iterable[bool] = (True,)
    ) -> bool:
        """Hold `new` if the cell still holds `old`, and return whether it did."""
        done = False
        # One line with no call in it, so no signal handler or thread comes between.
        if self._value is old and True in provided: self._value, self._version, done = new, self._version + writes, True  # noqa: E501, E701  # fmt: skip
        return done

    def _commit(self, old: Value, new: Value, writes: int = 1) -> bool:
        """Like `_swap`, and have the write undone if the work queued before it fails."""
        version = self._version
        if not self._swap(old, new, writes):
            return False
        if captures and (capture := capture_of(new)) is not None:
            if capture is not old.recorder:
                capture.overwritten.append((weakref.ref(self), old))
        elif engine.is_busy(where := old.spec.device):
            undo = functools.partial(_undo_write, weakref.ref(self), version, writes)
            engine.record_write(where, (old,), undo)
        if new.error is not None and capture_of(new) is None:
            self._swap(new, old, -writes)
            new.raise_if_failed()
        return True

    def _write(self, value: Value, strides: Shape | None, offset: int, seen: Seen = None) -> None:
        """Replace a view's elements. Raise WriteConflict if what was `seen` is out of date."""
        while True:
            old = self._value
            if isinstance(seen, Value):
                if old.__class__ is not Exported or old.is_being_written:
                    raise WriteConflict
                is_done = self._write_memory(old, value, strides, offset, seen)
            elif seen is not None and seen != self._version + self._exports:
                raise WriteConflict
            elif old.__class__ is Exported:
                if self._reclaim():
                    continue
                if seen is not None:
                    raise WriteConflict
                is_done = self._write_memory(old, value, strides, offset)
            elif engine.is_threaded and engine.settle_foreign(old):
                is_done = False
            elif strides is None and value.spec.nbytes == old.spec.nbytes:
                is_done = self._commit(old, value)
            elif (
                policy.writes_at_call(engine.mode, old, value)
                and (value.spec.dtype is old.spec.dtype or old.spec.dtype.kind != "b")
                and not engine.is_busy(old.spec.device)
                and liveness.is_first_dead([old], other_uses=2)  # This cell, and this frame.
                and is_writable(old)
            ):
                chain = [old, *liveness.with_bases(old.host)]
                is_done = self._write_in_place(chain, value, strides, offset)
                del chain
            elif value.host is not None and old.spec.device is CPU and engine.finish_filling():
                is_done = False
            else:
                is_done = self._commit(old, written(old, value, strides, offset))
            if is_done:
                break
        if engine.mode.flushes_each_call:
            del old
            engine.flush()

    def _write_in_place(
        self, chain: list[Any], value: Value, strides: Shape | None, offset: int
    ) -> bool:
        """Write into the memory of a dead value, unless a reader has come by it meanwhile.

        The `chain` is that value, its host array and the array's bases.
        """
        source, new, done = value.computed_host(), Value(chain[0].spec, chain[1]), False
        window = strided_views.host_window(new.host, value.spec, strides, offset)
        # NumPy may let other threads run as it copies. They then find this, and wait for the lock.
        marker = Exported(new.host, is_being_written=True)
        is_dead = liveness.watch(chain, other_uses=5)  # Cell, caller, new value, window and marker.
        with _writing_lock:
            # One line with no call in it, so no signal handler comes between.
            if self._value is chain[0] and True in is_dead: self._value, self._version, window[...], done = marker, self._version + 1, source, True; self._value = new if self._value is marker else self._value  # noqa: E501, E701, E702  # fmt: skip
        return done

    def _write_memory(
        self,
        old: Exported,
        value: Value,
        strides: Shape | None,
        offset: int,
        before: Value | None = None,
    ) -> bool:
        """Write to exported memory: given the elements `before` an op, only those that it changed.

        Others may be writing to the rest, as beside `index_add_`.
        """
        engine.flush()  # This write cannot be undone, so what came before it must have succeeded.
        source, memory = engine.to_host(value), old.memory
        if not memory.flags.writeable:
            raise RuntimeError(
                "This tensor shares memory with a read-only NumPy array. clone() it first."
            )
        if not self._swap(old, Exported(memory)):  # The new marker stops a `_reclaim` under way.
            return False
        window = strided_views.host_window(memory, value.spec, strides, offset)
        changed = None if before is None else _differ(source, before.computed_host())
        if changed is None or changed.all():
            window[...] = source
        else:
            np.copyto(window, source, where=changed)
        return True

    def _attempts(self) -> Iterator[int | None]:
        """Yield the version before each try at moving the contents. The last try takes any."""
        for _ in range(MAX_CONFLICTS):
            yield self._version
        yield None

    def _replace(self, value: Value, version: int | None = None) -> bool:
        """Hold a value of any size, unless `version` has passed. Any old memory is let go."""
        while True:
            old = self._value
            if version not in (None, self._version):
                return False
            if self._commit(old, value):
                return True

    # Reading

    def _read(
        self, spec: Spec, strides: Shape | None, offset: int, own: bool, is_owner: bool = False
    ) -> Value:
        """Return a view's elements.

        Without `own`, the result may keep a larger array alive, or be `borrowed` from NumPy.
        `is_owner` says that the reader is not a view of another tensor.
        """
        base = self._value
        if base.__class__ is Exported:
            if self._reclaim():
                return self._read(spec, strides, offset, own, is_owner)
            view = strided_views.host_window(base.memory, spec, strides, offset)
            if _watch.view is not None and _watch.view == (self, spec, strides, offset):
                _watch.reads.append(value := Value(spec, view.copy()))
                return value
            if own or spec.nbytes <= _SMALL_BYTES:
                return Value(spec, view.copy())
            value = Value(spec, view)
            value.borrowed = True
            return value
        if base.spec is spec and strides is None:
            return base
        whole, host = base.spec, base.host
        is_part, is_retyped = spec.nbytes < whole.nbytes, spec.dtype is not whole.dtype
        # The owner gives the value its own shape, so that its next read is free. So does a tiny
        # view, such as a sample in a replay buffer.
        may_adopt = is_owner or (spec.numel <= _TINY_ELEMENTS and host is not None)
        adopts = may_adopt and not is_part and strides is None
        if host is None and (base.array is None or spec.device is not CPU):
            is_cut_now = False
        elif adopts or is_retyped:
            is_cut_now = base.array is None
        else:
            is_cut_now = policy.slices_on_host(engine.mode, base, spec, strides)
        if is_cut_now:
            if host is None or is_retyped or not host.flags.c_contiguous:
                host = _viewable(base, spec, is_part)
            view = strided_views.host_window(host, spec, strides, offset)
            is_copied = is_part and (own or spec.nbytes <= _SMALL_BYTES)
            value = Value(spec, view.copy() if is_copied else view)
        else:
            source = strided_views.reinterpret(base, spec.dtype) if is_retyped else base
            kernel = strided_views.read_kernel(source.spec, spec, strides, own and is_part)
            (value,) = engine.record(kernel, (source, Value(OFFSET, offset)))
        if adopts and spec.dtype.kind != "b":
            (self._commit if value.is_pending() else self._swap)(base, value, 0)
        return value

    def _snapshot(self) -> Value:
        """Return all the contents as a value."""
        self._reclaim()
        value = self._value
        return value_from_host(value.memory.copy(), CPU) if value.__class__ is Exported else value

    def _host(self) -> np.ndarray:
        """Return the contents as a flat NumPy array, which must not be written to."""
        value = self._value
        array = value.memory if value.__class__ is Exported else engine.to_host(value)
        return np.ascontiguousarray(array).reshape(-1)

    # Memory that others can see

    def _export(self, is_addressed: bool = False) -> np.ndarray:
        """Keep the contents in an array that others may read and write, and return it."""
        while True:
            old = self._value
            provided: Iterable[bool] = (True,)
            if old.__class__ is Exported:
                memory, is_addressed = old.memory, is_addressed or old.is_addressed
            else:
                engine.to_host(old)
                if not is_writable(old):
                    memory = np.array(old.computed_host(), order="C")
                elif liveness.is_first_dead([old], other_uses=2):  # This cell, and this frame.
                    memory, provided = old.host, liveness.watch([old], other_uses=3)
                else:  # A clone or the tape has the value, which moves out. The address stays.
                    memory = old.host
                    old.host = memory.copy()
            if self._swap(old, Exported(memory, is_addressed), 0, provided):
                self._exports += 1
                return memory

    def _export_as(self, memory: np.ndarray, version: int | None = None) -> bool:
        """Make a contiguous array that others can see the contents, unless `version` has passed."""
        while True:
            old = self._value
            if version not in (None, self._version):
                return False
            if self._swap(old, Exported(memory), 0):
                return True

    def _reclaim(self, even_if_addressed: bool = False) -> bool:
        """Go back to holding a value if no one else can see the memory. Return whether it does."""
        old = self._value
        if old.__class__ is not Exported:
            return True
        if old.is_being_written:
            with _writing_lock:
                pass
            if self._value is not old:
                return self._reclaim(even_if_addressed)
        if (old.is_addressed and not even_if_addressed) or not liveness.owns_memory(old, "memory"):
            return False
        return self._swap(old, value_from_host(old.memory, CPU), 0)


def written(old: Value, value: Value, strides: Shape | None, offset: int) -> Value:
    """Return what a cell that holds `old` holds after a write to a view."""
    if strides is None and value.spec.nbytes == old.spec.nbytes:
        return value
    return strided_views.write(old, value, strides, offset) if value.spec.numel else old


def _differ(new: HostArray, old: HostArray) -> np.ndarray:
    """Compare bits, so that NaN equals itself and the zeros differ."""
    size = new.dtype.itemsize
    bits = f"u{size}" if size <= 8 else f"V{size}"
    return np.asarray(np.asarray(new).view(bits) != np.asarray(old).view(bits))


def _viewable(base: Value, spec: Spec, is_part: bool) -> HostArray:
    """Return a value's host array, first rearranged for good if each view would have to be."""
    host = base.computed_host()
    # Bytes in a file may lie at any address, and NumPy would then copy them in every op.
    if (is_part and not host.flags.c_contiguous) or (
        base.spec.dtype is not spec.dtype
        and np.asarray(host).ctypes.data % spec.dtype.numpy.alignment
    ):
        host = base.host = np.array(host, order="C")
    return host


def _undo_write(
    reference: "weakref.ref[Cell]", version: int, writes: int, replaced: Sequence[Value]
) -> None:
    if (cell := reference()) is not None:
        _restore(cell, version, writes, replaced[0])


def _undo_writes(cells: Sequence[Cell], versions: Sequence[int], replaced: Sequence[Value]) -> None:
    for cell, version, old in zip(cells, versions, replaced):
        _restore(cell, version, 1, old)


def _restore(cell: Cell, version: int, writes: int, old: Value) -> None:
    """Undo the write that found a cell at `version`, unless it has been written to since."""
    present = cell._value
    if cell._version != version + writes:
        if old.error is None and cell._version > version:
            cell._fallback = old
    elif present.__class__ is not Exported:
        fallback = vars(cell).pop("_fallback", None)
        cell._swap(present, fallback if old.error is not None and fallback else old, -writes)


_VERSION = operator.attrgetter("_version")


def commit_all(
    cells: Sequence[Cell], olds: Sequence[Value], news: Sequence[Value], where: device
) -> bool:
    """Do `_commit` for several distinct cells at once, or for none if any has changed."""
    versions = [*map(_VERSION, cells)]
    later = map((1).__add__, versions)
    if not assign_all(cells, "_value", olds, _value=news, _version=later):
        return False
    undo = functools.partial(_undo_writes, cells, versions)
    if engine.is_busy(where):
        engine.record_write(where, olds, undo)
    if news[0].error is not None:
        undo(olds)
        news[0].raise_if_failed()
    return True


exported_lock, _writing_lock = threading.RLock(), threading.RLock()
for _lock in (exported_lock, _writing_lock):
    jax_fork.at_fork(after_in_child=_lock._at_fork_reinit)  # type: ignore[attr-defined]


@contextlib.contextmanager
def exclusive(cell: Cell) -> Iterator[None]:
    """Keep the in-place ops of other threads and processes out of exported memory for a moment."""
    engine.flush()  # The lock is then held for one op, and not for all that leads up to it.
    with exported_lock, mapped_files.locked(cell._file):
        yield


@contextlib.contextmanager
def reads_of(cell: Cell, spec: Spec, strides: Shape | None, offset: int) -> Iterator[list[Value]]:
    """Collect what this thread reads from one view of exported memory."""
    outer = _watch.view, _watch.reads
    try:
        _watch.view, _watch.reads = (cell, spec, strides, offset), []
        yield _watch.reads
    finally:
        _watch.view, _watch.reads = outer


def value_from_host(array: HostArray, where: device) -> Value:
    """Return a value that takes over a NumPy array."""
    return Value(spec_of_array(array.shape, array.dtype, where), None if where is META else array)

"""Giving the job to a worker that is not forked, and so inherits nothing."""

from __future__ import annotations

import ast
import inspect
import io
import marshal
import mmap
import os
import pickle
import sys
import types
from collections.abc import Sequence
from typing import Any

import numpy as np

from jtorch.utils.data._utils.channel import PASSES_FILES
from jtorch.utils.data._utils.codec import Codec, Pickler


class PickledAtStart:
    """An argument for a `Process` that pickles `job` while that starts, and arrives as None.

    Only then may locks and shared values be pickled. The pickle is sent afterwards, because
    `Process.start` would wait for the worker to import everything, or for ever if it died.
    """

    data: bytes
    buffers: list[memoryview]
    classes: dict[int, type]  # Those that went by value.

    def __init__(self, job: Any) -> None:
        self._job = job

    def __reduce__(self) -> Any:
        pickler = _JobPickler()
        try:
            pickler.dump(self._job)
            pickler.dump(dict(pickler.classes))
        except Exception as error:
            error.add_note(
                "DataLoader workers that are not forked get the dataset, collate_fn and "
                "worker_init_fn by pickling. Open handles on first use inside the worker, or set "
                "num_workers=0."
            )
            raise
        self.data, self.buffers = pickler.file.getvalue(), pickler.buffers
        self.classes = pickler.classes
        return type(None), ()


def load_job(data: bytes, buffers: Sequence[Any]) -> tuple[Any, Codec]:
    """Return the job, and the codec for the messages that follow."""
    unpickler = pickle.Unpickler(io.BytesIO(data), buffers=buffers)
    return unpickler.load(), Codec(unpickler.load())


class _JobPickler(Pickler):
    """Sends code by value unless the worker can import it, from a module or from the script."""

    def __init__(self) -> None:
        super().__init__(Codec({}), PASSES_FILES)
        self.classes: dict[int, type] = {}
        self._from_script = _script_definitions()

    def reducer_override(self, obj: Any) -> Any:
        if id(obj) in self._from_script:
            return NotImplemented
        if isinstance(obj, types.CodeType):
            return marshal.loads, (marshal.dumps(obj),)  # Keeps the file name, for tracebacks.
        if isinstance(obj, np.ndarray) and (reduced := _reduce_mapped_array(obj)):
            return reduced
        reduced = super().reducer_override(obj)
        if isinstance(obj, type) and reduced is not NotImplemented:
            self.classes[id(obj)] = obj
        return reduced


def _script_definitions() -> set[int]:
    """Return the ids of the classes and functions that a worker gets by running the script."""
    main = sys.modules["__main__"]
    spec = getattr(main, "__spec__", None)
    if spec is not None and spec.name.endswith("__main__"):  # A package's is not run again.
        return set()
    try:
        statements = ast.parse(inspect.getsource(main)).body
    except (OSError, SyntaxError, TypeError):  # A notebook or a prompt.
        return set()
    guarded = {
        node.id if isinstance(node, ast.Name) else getattr(node, "name", None)
        for each in statements
        if isinstance(each, ast.If) and "__name__" in ast.unparse(each.test)
        for node in ast.walk(each)
        if not isinstance(getattr(node, "ctx", None), ast.Load)
    }
    return {
        id(value)
        for name, value in vars(main).items()
        if isinstance(value, type | types.FunctionType)
        and (value.__module__, value.__qualname__) == ("__main__", name)
        and name not in guarded
    }


def _reduce_mapped_array(array: np.ndarray) -> Any:
    """Send a view of a `numpy.memmap` as its place in the file, which may be larger than memory."""
    root: Any = array
    while isinstance(root.base, np.ndarray):
        root = root.base
    is_mapped = isinstance(root, np.memmap) and isinstance(root.base, mmap.mmap)
    if not is_mapped or root.mode == "c" or not root.filename or not os.path.exists(root.filename):
        return None
    mapping = (root.filename, np.uint8, "r" if root.mode == "r" else "r+", root.offset, root.nbytes)
    view = (array.ctypes.data - root.ctypes.data, array.strides)
    return _remap, (mapping, array.shape, array.dtype, *view)


def _remap(mapping: Any, shape: Any, dtype: np.dtype, offset: int, strides: Any) -> np.ndarray:
    return np.ndarray(shape, dtype, np.memmap(*mapping), offset, strides)

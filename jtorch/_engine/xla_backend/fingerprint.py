"""Describes a graph in text that means the same in every process, without tracing it."""

import dataclasses
import enum
import functools
import hashlib
import sys
import time
import types
from pathlib import Path

from jtorch._core.devices import device
from jtorch._core.dtypes import dtype
from jtorch._core.settings import Settings
from jtorch._engine.graph import Graph
from jtorch._engine.value import OFFSET, Spec

_PLAIN = (bool, bytes, complex, device, dtype, float, int, str, types.NoneType)
_IMPORTED_AT = time.time_ns()


class _Opaque(Exception):
    """An object's meaning depends on more than jtorch's own source."""


def fingerprint(graph: Graph) -> str | None:
    """Return all that decides a graph's program, or None if it holds code of the user's."""
    distinct = {kernel: at for at, kernel in enumerate(dict.fromkeys(graph.kernels))}
    recipes = [(kernel.recipe, kernel.sized, kernel.inputs) for kernel in distinct]
    nodes = [*map(distinct.get, graph.kernels)], graph.wiring, graph.outputs, graph.constants
    try:
        return f"{_source_digest()} {_described(recipes)} {nodes}"
    except (_Opaque, OSError):
        return None


def _described(item: object) -> str:
    if type(item) in _PLAIN or (type(item) is type and item.__module__ == "builtins"):
        return repr(item)
    if isinstance(item, tuple | list):
        return f"({', '.join(map(_described, item))})"
    if isinstance(item, Spec):
        return "offset" if item is OFFSET else f"{item} on {item.device}"
    if isinstance(item, Settings):
        return _described([getattr(item, field.name) for field in dataclasses.fields(item)])
    if isinstance(item, enum.Enum) and _is_ours(type(item).__module__):
        return repr(item)
    if isinstance(item, types.FunctionType) and _is_ours(item.__globals__.get("__name__", "")):
        captured = [cell.cell_contents for cell in item.__closure__ or ()]
        code = item.__code__
        if item not in captured and code.co_filename.startswith(_package()):
            place = code.co_filename, code.co_firstlineno, code.co_code
            return _described([place, captured, item.__defaults__])
    raise _Opaque


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == "jtorch"


def _package() -> str:
    return str(sys.modules["jtorch"].__path__[0])


@functools.cache
def _source_digest() -> str:
    """Identify jtorch's source as Python does for its bytecode: by each file's size and time."""
    files = [(str(path), path.stat()) for path in sorted(Path(_package()).rglob("*.py"))]
    # A file that has changed since the import is not the code that runs.
    if not files or any(status.st_ctime_ns > _IMPORTED_AT for _, status in files):
        raise _Opaque
    stamps = [(name, status.st_size, status.st_ctime_ns) for name, status in files]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()

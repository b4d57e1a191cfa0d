"""Says what a checkpoint holds, without reading its tensors or running its code."""

import dataclasses
import io
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jtorch
from jtorch.serialization import _directories
from jtorch.serialization._allow_list import added_globals
from jtorch.serialization._budget import Budget
from jtorch.serialization._errors import brief
from jtorch.serialization._formats import detect_format
from jtorch.serialization._legacy import LegacyArchive
from jtorch.serialization._outline import Call, Global, OutlineUnpickler
from jtorch.serialization._rebuild import checked_numel
from jtorch.serialization._safe import default_globals, find_added
from jtorch.serialization._safetensors import read_header
from jtorch.serialization._source import FileLike, Source, is_path, open_source
from jtorch.serialization._storages import Archive, StorageId
from jtorch.serialization._zip import ZipArchive

_MAX_DEPTH = 32
_MAX_TEXT = 200
_MAX_KEY_COLUMN = 72
_MODULE_PARTS = "_parameters", "_buffers", "_modules"
_SEQUENCES = list, tuple, set, frozenset


@dataclasses.dataclass(frozen=True)
class TensorSummary:
    """What a file says about one tensor."""

    shape: tuple[int, ...]
    dtype: str
    device: str
    nbytes: int


@dataclasses.dataclass
class Contents:
    """A checkpoint's format, its tree of inert objects and the globals that it may not load."""

    format: str
    root: Any
    unlisted: list[str] = dataclasses.field(default_factory=list)


def outline_pickle(format: str, archive: Archive, also_listed: Any = ()) -> Contents:
    """Return the contents of an archive."""
    budget = Budget(archive.size, len(archive.pickled))
    unpickler = OutlineUnpickler(io.BytesIO(archive.pickled), budget)
    root, added = unpickler.load(), added_globals()
    named = unpickler.globals.difference(default_globals(), also_listed)
    return Contents(format, root, sorted(n for n in named if find_added(added, n) is None))


def _outline_file(source: Source) -> Contents:
    match detect_format(source):
        case "zip":
            return outline_pickle("PyTorch zip", ZipArchive(source))
        case "legacy":
            return outline_pickle("PyTorch legacy", LegacyArchive(source))
        case "safetensors":
            tensors = {
                name: TensorSummary(entry.shape, entry.dtype.name, "cpu", entry.nbytes)
                for name, entry in read_header(source).items()
            }
            return Contents("safetensors", tensors)


def _outline(f: Any) -> tuple[Contents, int]:
    if is_path(f) and os.path.isdir(f):
        return _directories.outline(Path(f)), _directories.size_on_disk(Path(f))
    with open_source(f) as source:
        return _outline_file(source), source.size


def get_unsafe_globals_in_checkpoint(f: FileLike) -> list[str]:
    """Return the globals that the checkpoint names and `weights_only=True` would refuse."""
    return _outline(f)[0].unlisted


def describe(f: FileLike) -> str:
    """Return a table of a checkpoint's keys, shapes, dtypes, saved devices and sizes."""
    contents, size = _outline(f)
    leaves = list(_leaves(contents.root, (), set()))
    tensors = [leaf for _, leaf in leaves if isinstance(leaf, TensorSummary)]
    elements = sum(math.prod(tensor.shape) for tensor in tensors)
    lines = [
        f"{contents.format}, {_bytes(size)}; tensors: {len(tensors):,}; elements: {elements:,}",
        "",
        *_table(leaves),
    ]
    if contents.unlisted:
        lines += ["", "Loading needs safe_globals or weights_only=False, for:"]
        lines += [f"  {_text(name)}" for name in contents.unlisted]
    return "\n".join(lines)


def _table(leaves: list[tuple[tuple[Any, ...], Any]]) -> Iterator[str]:
    rows = [["key", "shape", "dtype", "device", "size"]]
    for path, leaf in leaves:
        cells = [leaf]
        if isinstance(leaf, TensorSummary):
            cells = [str(list(leaf.shape)), leaf.dtype, leaf.device, _bytes(leaf.nbytes)]
        rows.append([_text(cell) for cell in (".".join(path) or "(root)", *cells)])
    widths = [max(len(row[i]) for row in rows if len(row) == 5) for i in range(5)]
    widths[0] = max(len(row[0]) for row in rows if len(row[0]) <= _MAX_KEY_COLUMN)
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _text(text: str) -> str:
    """Text from a file must not be able to drive the terminal."""
    text = text if len(text) <= _MAX_TEXT else text[:_MAX_TEXT] + "..."
    return text if text.isprintable() else repr(text)[1:-1]


def _bytes(count: int) -> str:
    for unit, power in (("TB", 12), ("GB", 9), ("MB", 6), ("kB", 3)):
        if count >= 10**power:
            return f"{count / 10**power:.1f} {unit}"
    return f"{count} B"


def _label(value: Any) -> str:
    return f"<{value.name}>" if isinstance(value, (Call, Global)) else brief(value)


def _is_atom(value: Any) -> bool:
    return value is None or isinstance(value, (int, float, str, bytes))


def _leaves(node: Any, path: tuple[str, ...], seen: set[int]) -> Iterator[tuple[Any, Any]]:
    """Yield the path of each leaf, with its `TensorSummary` or a short text."""
    if tensor := _tensor(node):
        yield path, tensor
    elif id(node) in seen or len(path) == _MAX_DEPTH:
        yield path, "<shown above>" if id(node) in seen else "<nested deeper>"
    elif children := _children(node):
        seen.add(id(node))
        for key, child in children:
            yield from _leaves(child, (*path, key if type(key) is str else _label(key)), seen)
    else:
        yield path, _label(node)


def _children(node: Any) -> list[tuple[Any, Any]]:
    if isinstance(node, dict):
        return list(node.items())
    if isinstance(node, _SEQUENCES):
        return [] if all(map(_is_atom, node)) else list(enumerate(node))
    match node:
        case Call(Global("collections.OrderedDict"), (list(pairs),)):  # From Python 2.
            return [(p[0], p[1]) for p in pairs if isinstance(p, (list, tuple)) and len(p) == 2]
        case Call(state={"_modules": _} as state):  # A Module, shown by its state_dict's keys.
            parts = (state.get(part) for part in _MODULE_PARTS)
            found = (part.items if isinstance(part, Call) else part for part in parts)
            pairs = [pair for part in found if isinstance(part, dict) for pair in part.items()]
            return [(name, value) for name, value in pairs if value is not None]
        case Call(items=items, elements=elements) if items or elements:
            return [*items.items(), *enumerate(elements)]
        case Call(Global(name), state=dict(state)) if name != "collections.OrderedDict":
            return list(state.items())
        case Call(args=args) if any(map(_tensor, args)):
            return list(enumerate(args))
    return []


def _tensor(node: Any, depth: int = 0) -> TensorSummary | None:
    """Return the summary of a tensor, or None if `node` is anything else."""
    if isinstance(node, TensorSummary):
        return node
    if isinstance(node, StorageId):
        return _dense(node, (node.count,), node.dtype.name if node.dtype else "uint8")
    if not isinstance(node, Call) or not node.name.startswith("torch.") or depth > 4:
        return None
    match node.name.rpartition(".")[2], node.args:
        case "_rebuild_tensor" | "_rebuild_tensor_v2", (StorageId() as stored, _, size, *_):
            return _dense(stored, size, stored.dtype.name if stored.dtype else "uint8")
        case "_rebuild_tensor_v3", (StorageId() as stored, _, size, _, _, _, Global(dtype), *_):
            return _dense(stored, size, dtype.removeprefix("torch."))
        case "_rebuild_meta_tensor_no_storage", (Global(dtype), size, *_):
            checked_numel(size)
            return TensorSummary(tuple(size), dtype.removeprefix("torch."), "meta", 0)
        case "_rebuild_parameter" | "_rebuild_parameter_with_state" | "Parameter", (data, *_):
            return _tensor(data, depth + 1)
        case "_rebuild_from_type_v2", (function, _, tuple(args), _):
            return _tensor(Call(function, args), depth + 1)
        case "_rebuild_device_tensor_from_cpu_tensor", (data, _, str(device), _):
            copy = _tensor(data, depth + 1)
            return copy and dataclasses.replace(copy, device=device)
        case "_rebuild_qtensor", (
            StorageId(dtype=jtorch.dtype() as integer) as stored,
            _,
            size,
            *_,
        ):
            return _dense(stored, size, f"q{integer.name}")
        case "_rebuild_sparse_tensor", (
            (_, (*parts, Call(args=(size,)))) | (_, (*parts, Call(args=(size,)), _))
        ) if 2 <= len(parts) <= 3:
            found = [each for part in parts if (each := _tensor(part, depth + 1))]
            if len(found) == len(parts):
                checked_numel(size)
                entries, nbytes = found[-1], sum(each.nbytes for each in found)
                return TensorSummary(tuple(size), f"sparse {entries.dtype}", entries.device, nbytes)
    return None


def _dense(stored: StorageId, size: Any, dtype: str) -> TensorSummary:
    known = default_globals().get(f"torch.{dtype}")
    nbytes = checked_numel(size) * (known.itemsize if isinstance(known, jtorch.dtype) else 1)
    return TensorSummary(tuple(size), dtype, stored.location, nbytes)

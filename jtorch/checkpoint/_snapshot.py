"""Takes a snapshot of an object, and writes it as a checkpoint directory."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from jtorch._tensor import Tensor, is_dense
from jtorch.checkpoint import _layout, _orbax
from jtorch.checkpoint._extras import reduce_extra
from jtorch.serialization._checksums import crc32
from jtorch.serialization._pickling import Pickled
from jtorch.serialization._source import bytes_of

_PROTOCOL = 5


class Snapshot:
    """An object's structure and values, which later writes to the object do not change."""

    def __init__(self, obj: Any) -> None:
        pickled = Pickled(obj, protocol=_PROTOCOL, reduce=reduce_extra)
        self._structure = pickled.data
        self._names: dict[str, str] = {}
        self._arrays: dict[str, np.ndarray] = {}
        wholes: dict[int, tuple[str, Tensor]] = {}
        for path, tensor in _whole_tensors(obj, (), set()):
            wholes.setdefault(id(tensor.untyped_storage()), (path, tensor))
        # While these clones live, the engine leaves their memory alone.
        self._storages = [record.storage.cpu().clone() for record in pickled.records.values()]
        for (identity, record), storage in zip(pickled.records.items(), self._storages):
            key, data = record.key, bytes_of(storage._host())
            if not data.size:  # Orbax refuses empty arrays, and there is nothing to keep.
                continue
            # Where it can, an array has its tensor's name and shape, for readers with only Orbax.
            path, whole = wholes.get(identity, ("", None))
            if whole is not None and "float8" not in whole.dtype.name:
                data = data.view(whole.dtype.numpy).reshape(tuple(whole.shape))
            name = re.sub(r"[^A-Za-z0-9_.]|^\.", "_", path)[:200]
            if not name or name in self._arrays:
                name = f"{name}-{key}"
            self._names[key] = name
            self._arrays[name] = data

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_storages": []}

    def write(self, directory: Path, metric: float | None = None) -> None:
        """Make this the checkpoint in `directory`."""
        checksums = {
            key: (name, crc32(bytes_of(self._arrays[name]).data))
            for key, name in self._names.items()
        }
        manifest = _layout.Manifest("", crc32(self._structure), checksums, metric)
        with _layout.committing(directory, manifest) as folder:
            (folder / _layout.STRUCTURE).write_bytes(self._structure)
            if self._arrays:
                _orbax.write_arrays(folder / _layout.ARRAYS, self._arrays)


def _whole_tensors(
    node: Any, path: tuple[str, ...], seen: set[int]
) -> Iterator[tuple[str, Tensor]]:
    """Yield the dotted path of each tensor that is exactly its storage."""
    if isinstance(node, Tensor):
        is_packed = is_dense(node) and node.is_contiguous()
        if is_packed and node.numel() * node.dtype.itemsize == node.untyped_storage().nbytes():
            yield ".".join(path), node
    elif isinstance(node, (dict, list, tuple)) and id(node) not in seen:
        seen.add(id(node))
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            if isinstance(child, (Tensor, dict, list, tuple)):
                yield from _whole_tensors(child, (*path, str(key)), seen)

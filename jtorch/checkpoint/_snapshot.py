"""Takes a snapshot of an object, and writes it as a checkpoint directory."""

import functools
import math
import re
from collections import OrderedDict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from jtorch._core import geometry
from jtorch._core.dtypes import dtype
from jtorch._tensor import Tensor, UntypedStorage, is_dense
from jtorch.checkpoint import _layout, _orbax
from jtorch.checkpoint._chunks import Blank
from jtorch.checkpoint._extras import reduce_extra
from jtorch.checkpoint._io_thread import call_orbax
from jtorch.checkpoint._stored import ShardedTensor
from jtorch.serialization._checksums import crc32
from jtorch.serialization._pickling import Pickled, Record
from jtorch.serialization._rebuild import _rebuild_tensor_v3
from jtorch.serialization._source import bytes_of

_PROTOCOL = 5
_ORBAX_FILES = {
    "_checkpoint_metadata",
    "_metadata",
    "_sharding",
    "array_metadatas",
    "manifest.ocdbt",
}

# Fills the arrays of sharded tensors, given their paths by their keys, and returns their CRCs.
ShardWriter = Callable[[dict[Any, Path]], dict[Any, int]]


class Snapshot:
    """An object's structure and values, which later writes to the object do not change."""

    def __init__(self, obj: Any) -> None:
        self._sharded: dict[str, ShardedTensor] = {}
        pickled = Pickled(obj, protocol=_PROTOCOL, reduce=self._reduce)
        self._structure = pickled.data
        self._names: dict[str, str] = {}
        self._taken: set[str] = set()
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
            self._arrays[self._name(key, path)] = data
        for key, each in self._sharded.items():
            self._name(key, ".".join(map(str, each.keys)))

    def _name(self, key: str, path: str) -> str:
        """Name a storage's array. Among sharded ones it is a folder, whose name may ignore case."""
        name = re.sub(r"[^A-Za-z0-9_.]|^\.", "_", path)[:200]
        fold: Any = str.lower if self._sharded else str
        if not name or fold(name) in self._taken or name.lower() in _ORBAX_FILES:
            name = f"{name}-{key}"
        self._taken.add(fold(name))
        self._names[key] = name
        return name

    def _reduce(self, obj: Any) -> Any:
        """Pickle a sharded tensor as an ordinary one, whose storage others will write."""
        if not isinstance(obj, ShardedTensor):
            return reduce_extra(obj)
        self._sharded[key := f"s{len(self._sharded)}"] = obj
        storage = UntypedStorage.on_meta(_nbytes(obj))
        record = Record(key, storage, None, storage.nbytes(), obj.location)
        strides = geometry.contiguous_strides(obj.shape)
        return _rebuild_tensor_v3, (record, 0, obj.shape, strides, False, OrderedDict(), obj.dtype)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_storages": []}

    def write(
        self, directory: Path, metric: float | None = None, write_shards: ShardWriter | None = None
    ) -> None:
        """Make this the checkpoint in `directory`."""
        names, sharded = self._names, self._sharded
        checksums = {
            key: (name, crc32(bytes_of(self._arrays[name]).data))
            for key, name in names.items()
            if key not in sharded
        }
        sizes = {key: _nbytes(each) for key, each in sharded.items()}
        manifest = _layout.Manifest("", crc32(self._structure), checksums, metric, sizes)
        blanks = {names[k]: Blank(t.shape, storable(t.dtype), t.rows) for k, t in sharded.items()}
        with _layout.committing(directory, manifest) as folder:
            (folder / _layout.STRUCTURE).write_bytes(self._structure)
            arrays = folder / _layout.ARRAYS
            if names:
                call_orbax(functools.partial(_orbax.write_arrays, arrays, self._arrays | blanks))
            if sharded and write_shards:
                crcs = write_shards({each.keys: arrays / names[k] for k, each in sharded.items()})
                checksums |= {key: (names[key], crcs[each.keys]) for key, each in sharded.items()}


def storable(kind: dtype) -> np.dtype:
    """Return the type in which Orbax holds a tensor's elements. It lacks some 8-bit floats."""
    return np.dtype(np.uint8) if "float8" in kind.name else kind.numpy


def _nbytes(tensor: ShardedTensor) -> int:
    return math.prod(tensor.shape) * tensor.dtype.itemsize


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

"""Reads the folders of PyTorch's distributed checkpoints, without running any of their code.

`.metadata` is a pickle that lists each entry's chunks, with their places in the `.distcp` files.
It is read as inert data. Each chunk is what `save` would write for one tensor or object.
"""

import functools
import io
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jtorch._core.dtypes import dtype
from jtorch._core.size import Shape
from jtorch._tensor import Tensor
from jtorch.checkpoint._chunks import Region
from jtorch.checkpoint._layout import size_on_disk
from jtorch.checkpoint._stored import StoredTensor
from jtorch.serialization._budget import Budget, check_expansion
from jtorch.serialization._errors import DamagedFileError, brief
from jtorch.serialization._load import load
from jtorch.serialization._outline import Call, Global, OutlineUnpickler
from jtorch.serialization._rebuild import checked_numel
from jtorch.serialization._safe import MAX_DEPTH, default_globals

METADATA = ".metadata"


class _Record(NamedTuple):
    """Some bytes of a `.distcp` file."""

    path: Path
    offset: int
    length: int

    def load(self, weights_only: bool) -> Any:
        with open(self.path, "rb") as file:
            file.seek(self.offset)
            data = io.BytesIO(file.read(self.length))
        return load(data, "cpu", weights_only=weights_only)


class _Chunk(NamedTuple):
    starts: Shape
    shape: Shape
    record: _Record


def is_distcp(directory: Path) -> bool:
    """Return whether PyTorch has finished saving to a directory."""
    return (directory / METADATA).is_file()


def open_distcp(directory: Path, weights_only: bool, values: bool = True) -> dict[str, Any]:
    """Return the nested state, with a StoredTensor for each tensor.

    Without `values`, each other entry is an Ellipsis.
    """
    pickled, size = (directory / METADATA).read_bytes(), size_on_disk(directory)
    root = OutlineUnpickler(io.BytesIO(pickled), Budget(len(pickled), len(pickled))).load()
    metadata = _fields(root, "Metadata")
    records = _records(directory, metadata.get("storage_data"))
    paths = _expect(metadata.get("planner_data") or {}, dict)
    state: dict[Any, Any] = {}
    claimed = 0
    for name, entry in _expect(metadata.get("state_dict_metadata"), dict).items():
        value: Any = ...
        if not _expect(entry, Call).name.endswith(".BytesStorageMetadata"):
            value = _tensor(name, _fields(entry, "TensorStorageMetadata"), records)
            claimed += math.prod(value.shape) * value.dtype.itemsize
        elif values:
            claimed += (record := _record(records, name, None)).length
            check_expansion(claimed, size)
            value = record.load(weights_only)
        check_expansion(claimed, size)
        _put(state, paths.get(name, (name,)), value)
    return {key: _with_lists(each, len(pickled)) for key, each in state.items()}


def _damaged(problem: str) -> DamagedFileError:
    return DamagedFileError(f"checkpoint: PyTorch's distributed checkpoint is damaged: {problem}.")


def _expect(value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        raise _damaged(f"{METADATA} has a {type(value).__name__} where a {kind.__name__} belongs")
    return value


def _fields(value: Any, kind: str) -> dict[str, Any]:
    if not _expect(value, Call).name.endswith(f".{kind}"):
        raise _damaged(f"{METADATA} has a {brief(value.name)} where a {kind} belongs")
    return _expect(value.state, dict)


def _size(value: Any) -> Shape:
    sizes = value.args[0] if isinstance(value, Call) and value.args else value
    checked_numel(sizes)
    return tuple(sizes)


def _records(directory: Path, listed: Any) -> dict[tuple[str, Shape | None], _Record]:
    """Return where each chunk is, by its entry's name and its first element."""
    records = {}
    for index, place in _expect(listed, dict).items():
        index, place = _fields(index, "MetadataIndex"), _fields(place, "_StorageInfo")
        name = _expect(place.get("relative_path"), str)
        if place.get("transform_descriptors") or name.endswith(".safetensors"):
            raise NotImplementedError(
                "checkpoint: jtorch reads PyTorch's distributed checkpoints only as written by "
                "default, with no extensions or other serialization_format."
            )
        offset, length = _size((place.get("offset"), place.get("length")))
        path = directory / name
        if Path(name).name != name or not path.is_file():
            raise _damaged(f"the file {brief(name)} is missing")
        if offset + length > path.stat().st_size:
            raise _damaged(f"the file {brief(name)} is truncated")
        starts = None if index.get("offset") is None else _size(index["offset"])
        records[_expect(index.get("fqn"), str), starts] = _Record(path, offset, length)
    return records


def _record(records: dict[Any, _Record], name: Any, starts: Shape | None) -> _Record:
    if (name, starts) not in records:
        raise _damaged(f"no file has {brief(name)}")
    return records[name, starts]


def _dtype(properties: Any) -> dtype:
    match properties:
        case (Global(name), *_) | {"dtype": Global(name)}:
            if isinstance(kind := default_globals().get(name), dtype):
                return kind
            raise NotImplementedError(f"checkpoint: jtorch does not have the dtype {brief(name)}.")
    raise _damaged("a tensor has no dtype")


def _tensor(name: Any, fields: dict[str, Any], records: dict[Any, _Record]) -> StoredTensor:
    shape, properties = _size(fields.get("size")), _expect(fields.get("properties"), Call).state
    kind = _dtype(properties)
    chunks = []
    for each in _expect(fields.get("chunks"), list):
        chunk = _fields(each, "ChunkStorageMetadata")
        starts, sizes = _size(chunk.get("offsets")), _size(chunk.get("sizes"))
        if not len(starts) == len(sizes) == len(shape):
            raise _damaged(f"a chunk of {brief(name)} has other dimensions than the whole")
        if math.prod(sizes):
            chunks.append(_Chunk(starts, sizes, _record(records, name, starts)))
    if sum(math.prod(chunk.shape) for chunk in chunks) != math.prod(shape):
        raise _damaged(f"the chunks of {brief(name)} do not make up the whole")
    return StoredTensor(shape, kind, functools.partial(_assembled, name, kind, chunks))


def _assembled(name: str, kind: dtype, chunks: list[_Chunk], region: Region) -> np.ndarray:
    """Return a region of a tensor, from only the chunks that overlap it."""
    found = np.empty([part.stop - part.start for part in region], kind.numpy)
    is_filled = np.zeros(found.shape, bool)
    for starts, shape, record in chunks:
        overlap = [
            (max(start, part.start), min(start + size, part.stop))
            for start, size, part in zip(starts, shape, region)
        ]
        if all(low < high for low, high in overlap):
            chunk = record.load(weights_only=True)
            if not isinstance(chunk, Tensor) or (chunk.shape, chunk.dtype) != (shape, kind):
                raise _damaged(f"a chunk of {brief(name)} is not what {METADATA} says")
            target = _shifted(overlap, [part.start for part in region])
            found[target], is_filled[target] = chunk._host()[_shifted(overlap, starts)], True
    if not is_filled.all():
        raise _damaged(f"the chunks of {brief(name)} do not make up the whole")
    return found


def _shifted(bounds: list[tuple[int, int]], origin: Any) -> Region:
    return tuple([slice(low - start, high - start) for (low, high), start in zip(bounds, origin)])


class _Branch(dict[Any, Any]):
    """A level of the nesting that PyTorch has flattened. Integer keys make it a list."""


def _put(state: dict[Any, Any], path: Any, value: Any) -> None:
    is_valid = type(path) is tuple and 0 < len(path) < MAX_DEPTH // 10
    if not is_valid or not all(type(key) is str or (type(key) is int and key >= 0) for key in path):
        raise _damaged(f"{brief(path)} is not a path to an entry")
    for key in path[:-1]:
        state = _expect(state.setdefault(key, _Branch()), _Branch)
    state[path[-1]] = value


def _with_lists(node: Any, most_gaps: int) -> Any:
    if not isinstance(node, _Branch):
        return node
    items = {key: _with_lists(each, most_gaps // len(node)) for key, each in node.items()}
    if all(type(key) is int for key in items) and max(items) < len(items) + most_gaps:
        return [*map(items.get, range(max(items) + 1))]
    return items

"""Reads a directory that `jtorch.checkpoint`, its manager, plain Orbax or PyTorch wrote."""

import contextlib
import math
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jtorch._core.pytree import map_leaves
from jtorch._tensor import Tensor, UntypedStorage
from jtorch.checkpoint import _chunks, _distcp, _io_thread, _layout, _orbax, _steps
from jtorch.checkpoint._extras import BUILDERS
from jtorch.checkpoint._snapshot import storable
from jtorch.checkpoint._stored import StoredTensor
from jtorch.serialization._budget import check_expansion
from jtorch.serialization._checksums import crc32, verify_crc
from jtorch.serialization._describe import Contents, TensorSummary, outline_pickle
from jtorch.serialization._errors import DamagedFileError
from jtorch.serialization._locations import Locator
from jtorch.serialization._rebuild import tensor_from_array
from jtorch.serialization._source import bytes_of
from jtorch.serialization._storages import Archive
from jtorch.serialization._unpickling import trusted_module, unpickle

Reader = Callable[[Path], Any]


class _DirectoryArchive(Archive):
    """One of our checkpoints, read into memory and checked. Without `values`, only its pickle.

    With `leaves_shards`, tensors that were saved in shards stay on disk.
    """

    def __init__(
        self, directory: Path, values: bool, limited: bool, leaves_shards: bool = False
    ) -> None:
        manifest = _layout.read_manifest(directory)
        self._folder = directory / manifest.data
        structure = self._folder / _layout.STRUCTURE
        if not structure.is_file():
            raise DamagedFileError(f"checkpoint: {structure} is missing.")
        self.pickled = structure.read_bytes()
        verify_crc(crc32(self.pickled), manifest.structure_crc32, str(structure))
        self.size = _layout.size_on_disk(self._folder)
        self._storages: dict[str, np.ndarray] = {}
        self._manifest = manifest
        self.left_on_disk = manifest.sharded if leaves_shards else {}
        wanted = {
            key: each for key, each in manifest.arrays.items() if key not in self.left_on_disk
        }
        if values and wanted:
            if self.left_on_disk:
                arrays = self._read_chunked({name for name, _ in wanted.values()})
            else:
                arrays = _orbax.read_tree(self._folder / _layout.ARRAYS, values, limited)
            for key, (name, crc) in wanted.items():
                array = arrays.pop(name, None) if isinstance(arrays, dict) else None
                if not isinstance(array, np.ndarray):
                    raise DamagedFileError(f"checkpoint: {self._folder} lacks the array {name!r}.")
                data = self._storages[key] = bytes_of(array)
                verify_crc(crc32(data.data), crc, f"array {name!r} of {self._folder}")

    def _path_of(self, name: str) -> Path:
        if not re.fullmatch(r"[\w-][\w.-]*", name):
            raise DamagedFileError(f"checkpoint: {self._folder} lacks the array {name!r}.")
        return self._folder / _layout.ARRAYS / name

    def _read_chunked(self, names: set[str]) -> dict[str, np.ndarray]:
        arrays, total = {}, 0
        for name in names:
            arrays[name] = _chunks.read(self._path_of(name), (), self.size)
            check_expansion(total := total + arrays[name].nbytes, self.size)
        return arrays

    def stored(self, key: str, outline: Tensor) -> StoredTensor:
        """Return the tensor that a storage which was left on disk holds."""
        path = self._path_of(self._manifest.arrays[key][0])
        blank = _chunks.Blank(tuple(outline.shape), storable(outline.dtype), 0)
        size = self.size

        def fetch(region: _chunks.Region) -> np.ndarray:
            return _io_thread.perform(partial(_chunks.read, path, region, size, blank))

        return StoredTensor(blank.shape, outline.dtype, fetch)

    def read(self, key: str, nbytes: int) -> np.ndarray:
        data = self._storages.pop(key, np.empty(0, np.uint8))
        if data.nbytes != nbytes:
            raise DamagedFileError(f"checkpoint: {self._folder} lacks the storage {key!r}.")
        return data


def _latest(directory: Path) -> Path:
    """Return the last step of a manager's directory, and any other directory as it is."""
    if _layout.has_manifest(directory) or (directory / _orbax.TREE_MARKER).is_file():
        return directory
    if (step := _steps.latest(directory)) is not None:
        return _steps.step_path(directory, step)
    steps = {
        int(path.name): path
        for path in directory.glob("*")
        if path.name.isdecimal() and _orbax_items(path)
    }
    return steps[max(steps)] if steps else directory


def _orbax_items(directory: Path) -> list[Path]:
    """Return the trees of an Orbax checkpoint, which has one, or several in named folders."""
    if (directory / _orbax.TREE_MARKER).is_file():
        return [directory]
    return sorted(marker.parent for marker in directory.glob(f"*/{_orbax.TREE_MARKER}"))


def _read_plain(directory: Path, values: bool, limited: bool) -> Any:
    if not directory.is_dir():
        raise FileNotFoundError(f"checkpoint: there is no directory {directory}.")
    items = _orbax_items(directory)
    if not items:
        raise FileNotFoundError(
            f"checkpoint: {directory} holds no checkpoint, or only one whose save did not finish."
        )
    trees = {item.name: _orbax.read_tree(item, values, limited) for item in items}
    return trees if len(trees) > 1 else trees[items[0].name]


def _current(directory: Path) -> tuple[Path, bytes | None]:
    """Return the checkpoint to read, and its manifest, which no two saves have in common."""
    latest = _latest(directory)
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        return latest, (latest / _layout.MANIFEST).read_bytes()
    return latest, None


def _fetch(directory: Path, read_ours: Reader, read_plain: Reader) -> Any:
    """Return an archive or a plain tree. If another process replaces it meanwhile, start again."""
    while True:
        latest, manifest = before = _current(directory)
        try:
            return read_plain(latest) if manifest is None else read_ours(latest)
        except (DamagedFileError, OSError):
            if _current(directory) == before:
                raise


def _is_pytorchs(directory: Path) -> bool:
    return _distcp.is_distcp(directory) and not _layout.has_manifest(directory)


def _with_each_stored(function: Callable[[StoredTensor], Any], state: Any) -> Any:
    return map_leaves(
        lambda leaf: function(leaf) if isinstance(leaf, StoredTensor) else leaf, state
    )


def open_directory(directory: Path) -> Any:
    """Return the object in `directory` on the CPU, with a StoredTensor for each sharded tensor."""
    return read_directory(directory, Locator("cpu"), trusted_module(None, None), True)


def read_directory(
    directory: Path, locator: Locator, pickle_module: Any, leaves_shards: bool = False
) -> Any:
    """Return the object in `directory`; the arrays of plain Orbax come back as tensors."""
    limited = pickle_module is None
    if _is_pytorchs(directory):
        state = _distcp.open_distcp(directory, limited)
        return state if leaves_shards else _with_each_stored(lambda t: t.read(None, locator), state)
    ours = partial(
        _DirectoryArchive, values=locator.reads_data, limited=limited, leaves_shards=leaves_shards
    )
    plain = partial(_read_plain, values=True, limited=limited)
    found = _io_thread.perform(partial(_fetch, directory, ours, plain))
    if isinstance(found, _DirectoryArchive):
        return _unpickled(found, locator, pickle_module)

    def convert(leaf: Any) -> Any:
        return tensor_from_array(leaf, locator) if isinstance(leaf, np.ndarray) else leaf

    return jax.tree.map(convert, found)


def _unpickled(archive: _DirectoryArchive, locator: Locator, pickle_module: Any) -> Any:
    archive.stand_ins = {k: UntypedStorage.on_meta(n) for k, n in archive.left_on_disk.items()}
    keys = {id(storage): key for key, storage in archive.stand_ins.items()}
    state = unpickle(archive, locator, pickle_module, BUILDERS)

    def left(leaf: Any) -> Any:
        key = keys.get(id(leaf.untyped_storage())) if type(leaf) is Tensor else None
        return leaf if key is None else archive.stored(key, leaf)

    return map_leaves(left, state) if keys else state


def _summary(tensor: StoredTensor) -> TensorSummary:
    nbytes = math.prod(tensor.shape) * tensor.dtype.itemsize
    return TensorSummary(tensor.shape, tensor.dtype.name, "cpu", nbytes)


def outline_directory(directory: Path) -> Contents:
    """Return what `directory` holds, without reading any array."""
    if _is_pytorchs(directory):
        state = _distcp.open_distcp(directory, weights_only=True, values=False)
        return Contents("PyTorch distributed", _with_each_stored(_summary, state))
    readers = (
        partial(read, values=False, limited=True) for read in (_DirectoryArchive, _read_plain)
    )
    found = _io_thread.perform(partial(_fetch, directory.resolve(), *readers))
    if isinstance(found, _DirectoryArchive):
        return outline_pickle("jtorch.checkpoint", found, BUILDERS)

    def summarise(leaf: Any) -> Any:
        if not isinstance(leaf, jax.ShapeDtypeStruct):
            return "(not an array)"
        return TensorSummary(leaf.shape, leaf.dtype.name, "cpu", leaf.size * leaf.dtype.itemsize)

    return Contents("Orbax", jax.tree.map(summarise, found))

"""Reads a directory that `jtorch.checkpoint`, its manager or plain Orbax wrote."""

import contextlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jtorch.checkpoint import _io_thread, _layout, _orbax, _steps
from jtorch.checkpoint._extras import BUILDERS
from jtorch.serialization._checksums import crc32, verify_crc
from jtorch.serialization._describe import Contents, TensorSummary, outline_pickle
from jtorch.serialization._errors import DamagedFileError
from jtorch.serialization._locations import Locator
from jtorch.serialization._rebuild import tensor_from_array
from jtorch.serialization._source import bytes_of
from jtorch.serialization._storages import Archive
from jtorch.serialization._unpickling import unpickle

Reader = Callable[[Path], Any]


class _DirectoryArchive(Archive):
    """One of our checkpoints, read into memory and checked. Without `values`, only its pickle."""

    def __init__(self, directory: Path, values: bool, limited: bool) -> None:
        manifest = _layout.read_manifest(directory)
        self._folder = directory / manifest.data
        structure = self._folder / _layout.STRUCTURE
        if not structure.is_file():
            raise DamagedFileError(f"checkpoint: {structure} is missing.")
        self.pickled = structure.read_bytes()
        verify_crc(crc32(self.pickled), manifest.structure_crc32, str(structure))
        self.size = _layout.size_on_disk(self._folder)
        self._storages: dict[str, np.ndarray] = {}
        if values and manifest.arrays:
            arrays = _orbax.read_tree(self._folder / _layout.ARRAYS, values, limited)
            for key, (name, crc) in manifest.arrays.items():
                array = arrays.pop(name, None) if isinstance(arrays, dict) else None
                if not isinstance(array, np.ndarray):
                    raise DamagedFileError(f"checkpoint: {self._folder} lacks the array {name!r}.")
                data = self._storages[key] = bytes_of(array)
                verify_crc(crc32(data.data), crc, f"array {name!r} of {self._folder}")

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


def read_directory(directory: Path, locator: Locator, pickle_module: Any) -> Any:
    """Return the object in `directory`; the arrays of plain Orbax come back as tensors."""
    limited = pickle_module is None
    ours = partial(_DirectoryArchive, values=locator.reads_data, limited=limited)
    plain = partial(_read_plain, values=True, limited=limited)
    found = _io_thread.perform(partial(_fetch, directory, ours, plain))
    if isinstance(found, _DirectoryArchive):
        return unpickle(found, locator, pickle_module, BUILDERS)

    def convert(leaf: Any) -> Any:
        return tensor_from_array(leaf, locator) if isinstance(leaf, np.ndarray) else leaf

    return jax.tree.map(convert, found)


def outline_directory(directory: Path) -> Contents:
    """Return what `directory` holds, without reading any array."""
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

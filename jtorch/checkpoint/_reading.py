"""Reads a directory that `jtorch.checkpoint`, its manager or plain Orbax wrote."""

import functools
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jtorch.checkpoint import _layout, _orbax
from jtorch.checkpoint._extras import BUILDERS
from jtorch.serialization._describe import Contents, TensorSummary, outline_pickle
from jtorch.serialization._errors import DamagedFileError
from jtorch.serialization._locations import Locator
from jtorch.serialization._rebuild import tensor_from_array
from jtorch.serialization._source import bytes_of
from jtorch.serialization._unpickling import unpickle
from jtorch.serialization._zip import verify_crc


class _DirectoryArchive:
    big_endian = False

    def __init__(self, directory: Path) -> None:
        self._manifest = _layout.read_manifest(directory)
        self._folder = directory / self._manifest.data
        structure = self._folder / _layout.STRUCTURE
        if not structure.is_file():
            raise DamagedFileError(f"checkpoint: {structure} is missing.")
        self.pickled = structure.read_bytes()
        verify_crc(zlib.crc32(self.pickled), self._manifest.structure_crc32, str(structure))

    @functools.cached_property
    def _arrays(self) -> dict[str, np.ndarray]:
        return _orbax.read_tree(self._folder / _layout.ARRAYS)

    def read(self, key: str, nbytes: int) -> np.ndarray:
        if not nbytes:
            return np.empty(0, np.uint8)
        name, crc = self._manifest.arrays.get(key, (key, 0))
        array = self._arrays.pop(name, None)
        if not isinstance(array, np.ndarray) or array.nbytes != nbytes:
            raise DamagedFileError(f"checkpoint: {self._folder} lacks the array {name!r}.")
        data = bytes_of(array)
        verify_crc(zlib.crc32(data.data), crc, f"array {name!r} of {self._folder}")
        return data


def _latest(directory: Path) -> Path:
    """Return the last step of a manager's directory, and any other directory as it is."""
    if not directory.is_dir():
        raise FileNotFoundError(f"checkpoint: there is no directory {directory}.")
    if _layout.has_manifest(directory) or (directory / _orbax.TREE_MARKER).is_file():
        return directory
    steps = _layout.finished_steps(directory) or {
        int(path.name): path
        for path in directory.iterdir()
        if path.name.isdecimal() and _orbax_items(path)
    }
    return steps[max(steps)] if steps else directory


def _orbax_items(directory: Path) -> list[Path]:
    """Return the trees of an Orbax checkpoint, which has one, or several in named folders."""
    if (directory / _orbax.TREE_MARKER).is_file():
        return [directory]
    return sorted(marker.parent for marker in directory.glob(f"*/{_orbax.TREE_MARKER}"))


def _read_plain(directory: Path, convert: Callable[[Any], Any], values: bool) -> Any:
    items = _orbax_items(directory)
    if not items:
        raise FileNotFoundError(
            f"checkpoint: {directory} holds no checkpoint, or only one whose save did not finish."
        )
    trees = {item.name: jax.tree.map(convert, _orbax.read_tree(item, values)) for item in items}
    return trees if len(trees) > 1 else trees[items[0].name]


def read_directory(directory: Path, locator: Locator, pickle_module: Any) -> Any:
    """Return the object in `directory`; the arrays of plain Orbax come back as tensors."""
    directory = _latest(directory.resolve())
    if _layout.has_manifest(directory):
        return unpickle(_DirectoryArchive(directory), locator, pickle_module, BUILDERS)

    def convert(leaf: Any) -> Any:
        return tensor_from_array(leaf, locator) if isinstance(leaf, np.ndarray) else leaf

    return _read_plain(directory, convert, values=True)


def outline_directory(directory: Path) -> Contents:
    """Return what `directory` holds, without reading any array."""
    directory = _latest(directory.resolve())
    if _layout.has_manifest(directory):
        return outline_pickle("jtorch.checkpoint", _DirectoryArchive(directory).pickled, BUILDERS)

    def summarise(leaf: Any) -> Any:
        if not isinstance(leaf, jax.ShapeDtypeStruct):
            return "(not an array)"
        return TensorSummary(leaf.shape, leaf.dtype.name, "cpu", leaf.size * leaf.dtype.itemsize)

    return Contents("Orbax", _read_plain(directory, summarise, values=False))

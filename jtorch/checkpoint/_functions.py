"""`save`, `async_save` and `load`."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from jtorch.checkpoint import _background, _layout
from jtorch.checkpoint._background import PendingSave
from jtorch.checkpoint._restore import outline_directory, read_directory
from jtorch.checkpoint._snapshot import Snapshot
from jtorch.serialization import _directories
from jtorch.serialization._locations import Locator, MapLocation
from jtorch.serialization._unpickling import trusted_module


def local_directory(directory: str | os.PathLike[str]) -> Path:
    """Return an absolute path, which a later change of working directory does not move."""
    if "://" in os.fspath(directory):
        raise NotImplementedError(f"checkpoint: {directory} is a URL; only local paths work.")
    return Path(directory).resolve()


def save(obj: Any, directory: str | os.PathLike[str]) -> None:
    """Write `obj` as a checkpoint directory. One that is there stays until the new one is whole."""
    _start(obj, directory, block=True)


def async_save(obj: Any, directory: str | os.PathLike[str]) -> PendingSave:
    """Take a snapshot of `obj` in host memory and return, while another thread saves that.

    A failure is raised by the result's `result()`, or else by the next save or `wait()`.
    """
    return _start(obj, directory, block=False)


def _start(obj: Any, directory: str | os.PathLike[str], block: bool) -> PendingSave:
    path = local_directory(directory)
    _layout.check_target(path)
    return _background.start(lambda: partial(Snapshot(obj).write, path), str(path), block)


def load(
    directory: str | os.PathLike[str],
    map_location: MapLocation = None,
    *,
    weights_only: bool | None = None,
) -> Any:
    """Read a checkpoint directory: ours, Orbax's or PyTorch's, or the last step of a manager's.

    `map_location` and `weights_only` are those of `jtorch.load`.
    """
    locator = Locator(map_location)
    return read_directory(local_directory(directory), locator, trusted_module(weights_only, None))


_directories.load, _directories.outline = load, outline_directory
_directories.size_on_disk = _layout.size_on_disk

"""`load`."""

import codecs
import os
from typing import Any

from jtorch.serialization import _directories
from jtorch.serialization._formats import detect_format
from jtorch.serialization._legacy import LegacyArchive
from jtorch.serialization._locations import Locator, MapLocation
from jtorch.serialization._safetensors import read_safetensors
from jtorch.serialization._source import FileLike, is_path, open_source
from jtorch.serialization._unpickling import trusted_module, unpickle
from jtorch.serialization._zip import ZipArchive

# `zipfile` and `pickle` would import these halfway through a load, where a signal handler that
# loads too would find them half made.
for _encoding in ("cp437", "latin1", "ascii"):
    codecs.lookup(_encoding)


def load(
    f: FileLike,
    map_location: MapLocation = None,
    pickle_module: Any = None,
    *,
    weights_only: bool | None = None,
    mmap: bool | None = None,
    **pickle_load_args: Any,
) -> Any:
    """Read what `save`, PyTorch, safetensors, `jtorch.checkpoint` or Orbax wrote.

    Args:
        f: A path, or a binary file that can seek. The format is told from the contents.
        map_location: Where tensors go instead of the device that they were saved from: a device,
            a dict from saved locations to devices, or a function of `(storage, location)`.
        pickle_module: Supplies the unpickler, and so turns `weights_only` off.
        weights_only: Unless False, only tensors, plain data and what `add_safe_globals` allows
            are loaded. False lets the file run any code.
        mmap: Map the file instead of reading it. Writes to the tensors never reach the file.
        pickle_load_args: Options of the unpickler, such as `encoding="latin1"`.

    Example:
        >>> torch.save({"weight": torch.ones(2), "step": 7}, "state.pt")
        >>> torch.load("state.pt", map_location="cpu")
        {'weight': tensor([1., 1.]), 'step': 7}
    """
    trusted = trusted_module(weights_only, pickle_module)
    locator = Locator(map_location)
    source_or_path: Any = f
    if is_path(f) and os.path.isdir(source_or_path):
        if mmap or pickle_module or pickle_load_args:
            raise NotImplementedError("load: a directory takes only map_location and weights_only.")
        return _directories.load(source_or_path, map_location, weights_only=weights_only)

    with open_source(f, memory_map=bool(mmap)) as source:
        match detect_format(source):
            case "safetensors":
                return read_safetensors(source, locator)
            case "zip":
                with ZipArchive(source) as zipped:
                    result = unpickle(zipped, locator, trusted, **pickle_load_args)
                end = zipped.size
            case "legacy":
                legacy = LegacyArchive(source)
                result = unpickle(legacy, locator, trusted, **pickle_load_args)
                end = legacy.end
        source.seek(end)  # Another object may follow.
        return result

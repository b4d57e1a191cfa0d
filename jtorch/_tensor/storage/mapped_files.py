"""Files mapped into memory, through which processes share a storage."""

import mmap
import os
import tempfile
from typing import Any

import numpy as np


def map_path(path: Any, shared: bool, nbytes: int) -> np.ndarray:
    """Return the first bytes of a file. If it is `shared`, it is writable and grows to fit."""
    if not nbytes:
        return np.zeros(0, np.uint8)
    try:
        with open(path, "ab+" if shared else "rb") as file:
            held = os.fstat(file.fileno()).st_size
            if held < nbytes and not shared:
                raise RuntimeError(
                    f"file <{path}> size <{held}> is smaller than the required mapping size "
                    f"<{nbytes}>"
                )
            if held < nbytes:
                file.truncate(nbytes)
            return map_file(file.fileno(), nbytes, shared)
    except OSError as error:
        raise RuntimeError(f"unable to open file <{path}>: {error.strerror}") from error


def map_file(descriptor: int, nbytes: int, writable: bool = True) -> np.ndarray:
    """Return the first bytes of an open file."""
    access = mmap.ACCESS_WRITE if writable else mmap.ACCESS_READ
    return np.frombuffer(mmap.mmap(descriptor, nbytes, access=access), np.uint8)


def nameless_file(contents: np.ndarray) -> int:
    """Return the descriptor of a file that lasts as long as some process has it open."""
    with tempfile.TemporaryFile() as file:
        file.write(contents.data)
        return os.dup(file.fileno())

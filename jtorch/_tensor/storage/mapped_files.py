"""Files mapped into memory, through which processes share a storage."""

import contextlib
import mmap
import os
import sys
import tempfile
import weakref
from collections.abc import Iterator
from multiprocessing import util
from typing import Any

import numpy as np

# After a queue has sent its last message, and before `multiprocessing` removes its folder.
_UNLINK_PRIORITY = -50


class SharedFile:
    """An open file that other processes can map. It takes over the descriptor and the name."""

    # Whether new ones get a name. A process can then find one after its sender has exited.
    are_named = sys.platform == "win32"

    def __init__(self, descriptor: int, name: str | None = None) -> None:
        self.descriptor, self.name = descriptor, name
        _allow_more_files(descriptor)
        # A queue may still be sending it while the exit hooks run.
        weakref.finalize(self, os.close, descriptor).atexit = False
        if name is not None:
            util.Finalize(self, unlink, (name,), exitpriority=_UNLINK_PRIORITY)

    @classmethod
    def holding(cls, contents: np.ndarray) -> "SharedFile":
        """Return a new file with a copy of some bytes."""
        if cls.are_named:
            made = cls(*tempfile.mkstemp(dir=util.get_temp_dir()))
        else:
            made = cls(nameless_file())
        # Written, not mapped: a full disk is then an error and not a crash.
        with open(made.descriptor, "wb", closefd=False) as file:
            file.write(contents.data)
        return made


def unlink(name: str) -> None:
    """Remove a name, unless its folder has already gone."""
    with contextlib.suppress(OSError):
        os.unlink(name)


def _allow_more_files(descriptor: int) -> None:
    """Raise the soft limit on open files as it nears. It is often 1024, and a storage takes two."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < soft < 2 * descriptor:
            wanted = 2 * soft if hard == resource.RLIM_INFINITY else min(2 * soft, hard)
            with contextlib.suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def open_path(path: Any, shared: bool, nbytes: int) -> SharedFile:
    """Open a file to map its first bytes. If it is `shared`, it is writable and grows to fit."""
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
            return SharedFile(os.dup(file.fileno()))
    except OSError as error:
        raise RuntimeError(f"unable to open file <{path}>: {error.strerror}") from error


def map_file(file: SharedFile, nbytes: int, writable: bool = True) -> np.ndarray:
    """Return the first bytes of a file."""
    access = mmap.ACCESS_WRITE if writable else mmap.ACCESS_READ
    return np.frombuffer(mmap.mmap(file.descriptor, nbytes, access=access), np.uint8)


def nameless_file() -> int:
    """Return the descriptor of an empty file that lasts as long as some process has it open."""
    with contextlib.suppress(AttributeError, OSError):  # Not every Python or kernel has it.
        return os.memfd_create("jtorch")  # Not held to the size of /dev/shm.
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())


@contextlib.contextmanager
def locked(file: SharedFile | None) -> Iterator[None]:
    """Hold a file's lock against other processes, if there is a file and the system has locks."""
    if file is None or not hasattr(os, "lockf"):
        yield
        return
    import fcntl

    try:
        fcntl.lockf(file.descriptor, fcntl.LOCK_EX)
        yield
    finally:
        fcntl.lockf(file.descriptor, fcntl.LOCK_UN)

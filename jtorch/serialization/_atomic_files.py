"""Writes files so that a failure at any moment leaves the previous contents whole."""

import contextlib
import errno
import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from typing import IO

from jtorch._core.descriptors import open_files

_BUFFER = 1 << 20


def sync(path: str | os.PathLike[str]) -> None:
    """Force a file's contents, or a directory's entries, to the disk."""
    if os.name != "posix":  # Windows can sync neither directories nor read-only handles.
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some network mounts cannot.
            raise
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Yield a file that takes the place of `path` once the block has ended without an error.

    Symbolic links are followed. A pipe or a device cannot be replaced and is written directly.
    A file that this process holds open for writing, as a temporary one, is copied into at the end.
    """
    target = os.path.realpath(path)
    try:
        previous = os.stat(path)
    except FileNotFoundError:
        previous = None
    if previous and not os.path.isfile(target):
        with open(path, "wb") as file:
            yield file
        return
    folder, name = os.path.split(target)
    if not os.path.isdir(folder):
        raise RuntimeError(f"save: Parent directory {folder} does not exist.")
    if previous and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))

    draft = os.path.join(folder, f".{name[:48]}.{secrets.token_hex(6)}.tmp")
    try:
        with open(draft, "xb", buffering=_BUFFER) as file:
            if previous:
                _copy_permissions(previous, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if previous and _is_open_for_writing(previous):
            shutil.copyfile(draft, target)
            sync(target)
            os.unlink(draft)
        else:
            os.replace(draft, target)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise
    with contextlib.suppress(PermissionError):  # A directory may be writable but not readable.
        sync(folder)


def _is_open_for_writing(file: os.stat_result) -> bool:
    return any(each.is_writable and os.path.samestat(each.status, file) for each in open_files())


def _copy_permissions(previous: os.stat_result, path: str) -> None:
    if os.name == "posix":
        # Anyone may keep a group that they belong to; only root may keep another's ownership.
        with contextlib.suppress(OSError):
            os.chown(path, -1, previous.st_gid)
            os.chown(path, previous.st_uid, -1)
    with contextlib.suppress(PermissionError):  # FAT and some mounts have no modes.
        os.chmod(path, stat.S_IMODE(previous.st_mode))

"""Lists the files that this process holds open."""

import contextlib
import os
from typing import NamedTuple

FOLDER = "/proc/self/fd" if os.path.isdir("/proc/self/fd") else "/dev/fd"


class OpenFile(NamedTuple):
    """One descriptor."""

    descriptor: int
    status: os.stat_result
    is_writable: bool


def open_files() -> list[OpenFile]:
    """Return every descriptor, or none on a system that cannot list them."""
    found: list[OpenFile] = []
    if os.name == "posix" and os.path.isdir(FOLDER):
        import fcntl

        for descriptor in map(int, os.listdir(FOLDER)):
            with contextlib.suppress(OSError):  # That of the listing is closed by now.
                access = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE
                found.append(OpenFile(descriptor, os.fstat(descriptor), access != os.O_RDONLY))
    return found

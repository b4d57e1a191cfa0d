"""Gives a forked worker its own position in each file that is open for reading.

It would otherwise share one with every other worker, and read what they had sought.
"""

import contextlib
import os
import stat
import sys

_DESCRIPTORS = "/proc/self/fd"


def positions() -> dict[int, int]:
    """Return the position in each regular file that is open for reading only, by descriptor."""
    found: dict[int, int] = {}
    if sys.platform == "linux" and os.path.isdir(_DESCRIPTORS):
        import fcntl

        for descriptor in map(int, os.listdir(_DESCRIPTORS)):
            with contextlib.suppress(OSError):
                only_reads = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
                if only_reads and stat.S_ISREG(os.fstat(descriptor).st_mode):
                    found[descriptor] = os.lseek(descriptor, 0, os.SEEK_CUR)
    return found


def reopen(at_fork: dict[int, int]) -> None:
    """Open those files again, at the positions that they had: the parent may have moved on."""
    for descriptor, position in positions().items():
        with contextlib.suppress(OSError), open(f"{_DESCRIPTORS}/{descriptor}", "rb", 0) as file:
            file.seek(at_fork.get(descriptor, position))
            os.dup2(file.fileno(), descriptor, os.get_inheritable(descriptor))

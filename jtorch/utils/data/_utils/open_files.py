"""Gives a forked worker its own position in each file that is open for reading.

It would otherwise share one with every other worker, and read what they had sought.
"""

import contextlib
import os
import stat
import sys

from jtorch._core.descriptors import FOLDER, open_files


def positions() -> dict[int, int]:
    """Return the position in each regular file that is open for reading only, by descriptor."""
    found: dict[int, int] = {}
    if sys.platform == "linux":  # Elsewhere, opening a descriptor's path only duplicates it.
        for descriptor, status, is_writable in open_files():
            if stat.S_ISREG(status.st_mode) and not is_writable:
                with contextlib.suppress(OSError):
                    found[descriptor] = os.lseek(descriptor, 0, os.SEEK_CUR)
    return found


def reopen(at_fork: dict[int, int]) -> None:
    """Open those files again, at the positions that they had: the parent may have moved on."""
    for descriptor, position in positions().items():
        with contextlib.suppress(OSError), open(f"{FOLDER}/{descriptor}", "rb", 0) as file:
            file.seek(at_fork.get(descriptor, position))
            os.dup2(file.fileno(), descriptor, os.get_inheritable(descriptor))

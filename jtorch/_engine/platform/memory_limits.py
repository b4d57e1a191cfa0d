"""Tells whether the system could refuse an allocation, before work that must not fail begins."""

import contextlib
import mmap
import os
import sys
from pathlib import Path

if sys.platform != "win32":
    import resource

    _LIMITS = (resource.RLIMIT_AS, resource.RLIMIT_DATA)

# Less than this is taken from memory that the process already has.
_SMALL_BYTES = 1 << 20


def _always_granted() -> int:
    """Return the largest request that the system grants without counting what is in use."""
    if sys.platform == "win32":
        return 0
    with contextlib.suppress(OSError):
        if Path("/proc/sys/vm/overcommit_memory").read_text().strip() == "2":
            return 0
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2


_ALWAYS_GRANTED = _always_granted()


def may_refuse(nbytes: int) -> bool:
    """Return whether a request could fail, now or a moment from now."""
    if nbytes < _SMALL_BYTES:
        return False
    return nbytes > _ALWAYS_GRANTED or any(
        resource.getrlimit(limit)[0] != resource.RLIM_INFINITY for limit in _LIMITS
    )


def has_room(nbytes: int) -> bool:
    """Return whether a request would be granted now. No page is touched."""
    try:
        mmap.mmap(-1, nbytes, access=mmap.ACCESS_COPY).close()
    except (OSError, OverflowError):
        return False
    return True

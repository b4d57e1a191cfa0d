"""Has glibc keep freed memory, which it would otherwise fault in again on every step.

XLA allocates a program's scratch memory on each call, and NumPy each temporary. By default, large
blocks go back to the system at once, which costs about a third of a heavy step.
"""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_LEAST, _MOST = 64 << 20, 1 << 30
_MOST_BEFORE_2_35 = 32 << 20  # Older versions of glibc refuse a higher threshold.

_USERS_OWN = "malloc" in os.environ.get("GLIBC_TUNABLES", "") or any(
    name.startswith("MALLOC_") for name in os.environ
)


class _Allocator:
    def __init__(self) -> None:
        tunable = platform.libc_ver()[0] == "glibc" and not _USERS_OWN
        self.mallopt = ctypes.CDLL(None).mallopt if tunable else None
        self.block = 0

    def keep(self, nbytes: int) -> None:
        """Reuse blocks up to about this size, and hold up to twice as much free memory."""
        block = min(max(nbytes + (nbytes >> 2), _LEAST), _MOST)
        if self.mallopt is not None and block > self.block:
            self.block = block
            # Setting the trim threshold freezes this one, which would otherwise adapt.
            if any(self.mallopt(_M_MMAP_THRESHOLD, size) for size in (block, _MOST_BEFORE_2_35)):
                self.mallopt(_M_ARENA_MAX, 1)  # Other threads' arenas cannot hold large blocks.
                self.mallopt(_M_TRIM_THRESHOLD, min(2 * block, 2**31 - 1))


keep = _Allocator().keep

"""Times the parts of a script, and prints them at exit in the form that scripts.py reads."""

import atexit
import contextlib
import time

_totals = {}


@contextlib.contextmanager
def timed(part):
    """Add a block's time to a part's. The block must read its results, or they may stay queued."""
    total = _totals.setdefault(part, [0, 0])
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    total[0] += time.perf_counter() - wall
    total[1] += time.process_time() - cpu


@atexit.register
def _report():
    for part, (wall, cpu) in _totals.items():
        print(f"timed {part}: {wall:.6f} s, CPU {cpu:.6f} s")

"""How much of a GPU's memory is in use. Asking runs the work that is recorded for it."""

import collections
from typing import Any

from jtorch._engine.engine import engine
from jtorch._engine.platform import jax_devices
from jtorch.cuda._devices import get_device_properties, gpu, is_available

__all__ = [
    "empty_cache", "max_memory_allocated", "max_memory_cached", "max_memory_reserved",
    "mem_get_info", "memory_allocated", "memory_cached", "memory_reserved", "memory_stats",
    "memory_summary", "reset_max_memory_allocated", "reset_max_memory_cached",
    "reset_peak_memory_stats",
]  # fmt: skip


class _Peak:
    """A peak that can be reset, although that of XLA's allocator cannot.

    It is exact whenever the allocator's has risen since the reset. Otherwise it is the most that
    has been seen by asking, which is a lower bound.
    """

    def __init__(self) -> None:
        self.value = self.allocator = 0

    def update(self, current: int, allocator: int) -> int:
        self.value = max(self.value, current, allocator if allocator > self.allocator else 0)
        self.allocator = allocator
        return self.value


_peaks: dict[Any, _Peak] = collections.defaultdict(_Peak)
# XLA's names for each current amount and its peak.
_AMOUNTS = {
    "allocated_bytes": ("bytes_in_use", "peak_bytes_in_use"),
    "reserved_bytes": ("pool_bytes", "peak_pool_bytes"),
}


def memory_stats(device: Any = None) -> dict[str, int]:
    """Return the current and peak bytes, allocated and reserved. It is empty with no GPU."""
    if not is_available():
        return {}
    where = gpu(device)
    engine.flush_all_threads()
    known = jax_devices.jax_device(where).memory_stats()
    known = known or {"bytes_in_use": sum(array.nbytes for array in engine.arrays_on(where))}
    stats = {}
    for name, (current, peak) in _AMOUNTS.items():
        stats[f"{name}.all.current"] = amount = known.get(current, known["bytes_in_use"])
        stats[f"{name}.all.peak"] = _peaks[where, name].update(amount, known.get(peak, 0))
    return stats


def memory_allocated(device: Any = None) -> int:
    """Return the bytes that arrays occupy on a GPU."""
    return memory_stats(device).get("allocated_bytes.all.current", 0)


def max_memory_allocated(device: Any = None) -> int:
    """Return the most bytes that arrays have occupied. After a reset it may be a lower bound."""
    return memory_stats(device).get("allocated_bytes.all.peak", 0)


def memory_reserved(device: Any = None) -> int:
    """Return the bytes that XLA has taken from a GPU."""
    return memory_stats(device).get("reserved_bytes.all.current", 0)


def max_memory_reserved(device: Any = None) -> int:
    """Return the most bytes that XLA has taken from a GPU."""
    return memory_stats(device).get("reserved_bytes.all.peak", 0)


def reset_peak_memory_stats(device: Any = None) -> None:
    """Start the peaks again from the current amounts."""
    where, stats = gpu(device), memory_stats(device)
    for name in _AMOUNTS:
        _peaks[where, name].value = stats[f"{name}.all.current"]


reset_max_memory_allocated = reset_max_memory_cached = reset_peak_memory_stats
memory_cached, max_memory_cached = memory_reserved, max_memory_reserved


def mem_get_info(device: Any = None) -> tuple[int, int]:
    """Return how many more bytes this process may allocate on a GPU, and how many in all."""
    total = get_device_properties(device).total_memory
    return total - memory_allocated(device), total


def memory_summary(device: Any = None, abbreviated: bool = False) -> str:
    """Return `memory_stats` as a table. It is always short."""
    stats = memory_stats(device)
    return "\n".join(f"{name:<28}{amount / 2**20:>12.1f} MiB" for name, amount in stats.items())


def empty_cache() -> None:
    """Free the arrays that only recorded work holds. XLA keeps their memory for reuse."""
    engine.flush()

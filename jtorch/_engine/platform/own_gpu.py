"""The one GPU that a rank opens when it shares its machine with others.

Left alone, JAX opens them all, so every rank would keep a CUDA context in every GPU's memory.
"""

import contextlib
import ctypes
import os
from collections.abc import Iterator
from typing import NamedTuple

import jax

_VISIBLE = "jax_cuda_visible_devices"


class OwnGpu(NamedTuple):
    """The number of a rank's GPU, and how many the machine has."""

    number: int
    total: int


def chosen(virtual_gpus: int) -> OwnGpu | None:
    """Return this process's GPU, or None if it is to have all that JAX finds."""
    local_rank = os.environ.get("LOCAL_RANK", "")
    ranks = os.environ.get("LOCAL_WORLD_SIZE") or os.environ.get("WORLD_SIZE") or "1"
    if not local_rank.isdecimal() or ranks == "1" or os.environ.get("JTORCH_ALL_GPUS") == "1":
        return None
    if jax.config.read(_VISIBLE) != "all":  # The user has told JAX.
        return None
    total = virtual_gpus or _installed()
    return OwnGpu(int(local_rank) % total, total) if total > 1 else None


def _installed() -> int:
    """Ask NVIDIA's driver how many GPUs are visible, which opens none of them."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return 0
    count = ctypes.c_int()
    has_failed = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    return 0 if has_failed else count.value


@contextlib.contextmanager
def only(gpu: OwnGpu | None) -> Iterator[None]:
    """Have the backends that start in a block open one GPU, or with None what they would."""
    before = jax.config.read(_VISIBLE)
    jax.config.update(_VISIBLE, before if gpu is None else str(gpu.number))
    try:
        yield
    finally:
        jax.config.update(_VISIBLE, before)

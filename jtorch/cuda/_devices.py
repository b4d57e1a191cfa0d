"""Which GPUs there are, and which of them is current."""

import operator
import os
from typing import Any, NamedTuple

from jtorch._core import devices
from jtorch._core.settings import local
from jtorch._engine.engine import engine
from jtorch._engine.platform import jax_devices

__all__ = [
    "current_device", "device", "device_count", "device_of", "get_device_capability",
    "get_device_name", "get_device_properties", "init", "is_available", "is_bf16_supported",
    "is_initialized", "is_tf32_supported", "set_device", "synchronize",
]  # fmt: skip


def gpu(where: Any = None) -> Any:
    """Return the device of a GPU that exists, given its index or name. None is the current one."""
    where = where.idx if isinstance(where, device) else where
    named = devices.device("cuda" if where is None else where)
    if named.type != "cuda":
        raise ValueError(f"Expected a cuda device, but got: {named}")
    return jax_devices.resolve(named)


def device_count() -> int:
    """Return the number of GPUs."""
    return len(jax_devices.gpus())


def is_available() -> bool:
    """Return whether there is a GPU, which is any accelerator that JAX finds.

    Example:
        >>> device = "cuda" if torch.cuda.is_available() else "cpu"
        >>> torch.ones(2, device=device).sum().item()
        2.0
    """
    return device_count() > 0


def init() -> None:
    """Start JAX's GPU backend now, or raise if there is no GPU."""
    gpu()


def is_initialized() -> bool:
    """Return whether GPUs have been looked for and found."""
    return bool(jax_devices.gpus.cache_info().currsize) and is_available()


def current_device() -> int:
    """Return the index that `cuda` stands for in this thread."""
    return gpu().index


def _index(where: Any) -> int:
    """Return the index of a GPU, or a negative one that is passed to choose none."""
    if hasattr(where, "__index__") and operator.index(where) < 0:
        return -1
    return gpu(where).index


def set_device(device: Any) -> None:
    """Make a GPU the current one in this thread. A negative index changes nothing."""
    if (index := _index(device)) >= 0:
        local.cuda_index = index


class device:
    """Makes a GPU the current one inside a block. None or a negative index changes nothing."""

    def __init__(self, device: Any) -> None:
        self.idx = -1 if device is None else _index(device)
        self._outer: list[int] = []

    def __enter__(self) -> None:
        self._outer.append(local.cuda_index)
        set_device(self.idx)

    def __exit__(self, *exception: object) -> None:
        local.cuda_index = self._outer.pop()


class device_of(device):
    """Makes the GPU of a tensor or a storage the current one inside a block, if it has one."""

    def __init__(self, obj: Any) -> None:
        super().__init__(obj.device if obj.is_cuda else None)


def synchronize(device: Any = None) -> None:
    """Wait until a GPU has finished all the work so far, and raise any error that it met."""
    engine.synchronize(gpu(device))


class DeviceProperties(NamedTuple):
    """What JAX knows of a GPU. `total_memory` is the most that it may take, in bytes."""

    name: str
    major: int
    minor: int
    total_memory: int
    multi_processor_count: int
    # JAX does not know these. Libraries take 0 to mean so.
    memory_clock_rate: int = 0
    memory_bus_width: int = 0
    L2_cache_size: int = 0


def get_device_properties(device: Any = None) -> DeviceProperties:
    """Describe a GPU. One that is not NVIDIA's has compute capability 0.0."""
    target = jax_devices.gpus()[gpu(device).index]
    if jax_devices.VIRTUAL_GPUS:
        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        return DeviceProperties("Virtual GPU on the CPU", 0, 0, memory, os.cpu_count() or 1)
    major, _, minor = getattr(target, "compute_capability", "").partition(".")
    capability = (int(major), int(minor)) if minor.isdigit() else (0, 0)
    memory, cores = (
        (target.memory_stats() or {}).get("bytes_limit", 0),
        getattr(target, "core_count", 1),
    )
    return DeviceProperties(target.device_kind, *capability, memory, cores)


def get_device_name(device: Any = None) -> str:
    """Return the model of a GPU."""
    return get_device_properties(device).name


def get_device_capability(device: Any = None) -> tuple[int, int]:
    """Return the major and minor compute capability of a GPU."""
    properties = get_device_properties(device)
    return properties.major, properties.minor


def is_tf32_supported() -> bool:
    """Return whether the current GPU has TF32 arithmetic."""
    return is_available() and get_device_capability() >= (8, 0)


def is_bf16_supported(including_emulation: bool = True) -> bool:
    """Return whether the current GPU computes in bfloat16, which XLA emulates where it must."""
    return is_available() and (including_emulation or get_device_capability() >= (8, 0))

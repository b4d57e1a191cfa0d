"""The GPU functions under names that do not say `cuda`."""

from jtorch import cuda
from jtorch._core.devices import device as _device
from jtorch.cuda import current_stream as current_stream
from jtorch.cuda import device_count as device_count
from jtorch.cuda import empty_cache as empty_cache
from jtorch.cuda import is_available as is_available
from jtorch.cuda import max_memory_allocated as max_memory_allocated
from jtorch.cuda import max_memory_reserved as max_memory_reserved
from jtorch.cuda import memory_allocated as memory_allocated
from jtorch.cuda import memory_reserved as memory_reserved
from jtorch.cuda import memory_stats as memory_stats
from jtorch.cuda import reset_peak_memory_stats as reset_peak_memory_stats
from jtorch.cuda import set_stream as set_stream
from jtorch.cuda import synchronize as synchronize

current_device_index = current_device_idx = cuda.current_device
set_device_index = set_device_idx = cuda.set_device
device_index = cuda.device
get_memory_info = cuda.mem_get_info


def current_accelerator(check_available: bool = False) -> _device | None:
    """Return the `cuda` device if there is a GPU, which is always checked, or else None."""
    return _device("cuda") if is_available() else None

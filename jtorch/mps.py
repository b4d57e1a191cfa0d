"""Apple GPUs, which scripts look for and do not find: JAX's accelerators are all `cuda`."""

from jtorch._core.absent_device import device_count as device_count
from jtorch._core.absent_device import empty_cache as empty_cache
from jtorch._core.absent_device import is_available as is_available
from jtorch._core.absent_device import manual_seed as manual_seed
from jtorch._core.absent_device import manual_seed_all as manual_seed_all

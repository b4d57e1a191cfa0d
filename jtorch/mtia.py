"""Meta's accelerators, which scripts look for and do not find."""

from jtorch._core.absent_device import device_count as device_count
from jtorch._core.absent_device import is_available as is_available

"""OpenMP, which scripts look for and do not find."""

from jtorch._core.absent_device import is_available as is_available

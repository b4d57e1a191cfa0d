"""Intel's neural network library, which scripts look for and do not find."""

from jtorch._core.absent_device import is_available as is_available

enabled = True  # A permission, which scripts withdraw. There is nothing for it to allow.

"""Intel's neural network library, which scripts look for and do not find."""

from jtorch._core.absent import is_available as is_available

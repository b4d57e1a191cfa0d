"""Signal processing."""

from jtorch.signal import windows as windows

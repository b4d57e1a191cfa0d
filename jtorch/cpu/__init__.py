"""The CPU, for code that treats every type of device alike."""

from typing import TYPE_CHECKING, Any

from jtorch._core.devices import CPU
from jtorch._core.lazy import submodule as _submodule
from jtorch._engine.engine import engine as _engine


def is_available() -> bool:
    """Return True."""
    return True


def device_count() -> int:
    """Return 1: all the cores are one device."""
    return 1


def current_device() -> str:
    """Return the name of the one device."""
    return "cpu"


def set_device(device: Any) -> None:
    """Do nothing, as there is only one device to choose."""


def synchronize(device: Any = None) -> None:
    """Wait until the CPU has finished all the work so far."""
    _engine.synchronize(CPU)


if TYPE_CHECKING:
    from jtorch.cpu import amp as amp
else:

    def __getattr__(name: str) -> Any:
        return _submodule(__name__, name)

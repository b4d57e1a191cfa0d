"""Apple's GPU library, which scripts look for and do not find."""

from jtorch._core.absent_device import is_available as is_available

is_built = is_available


def is_macos_or_newer(major: int, minor: int) -> bool:
    """Return False, as for any machine without that library."""
    return False

"""Exception types of our own."""


class OutOfMemoryError(RuntimeError):
    """A device could not allocate an array."""

    __module__ = "jtorch"


def check_memory(error: Exception) -> None:
    """Raise OutOfMemoryError if that is what an error from XLA means."""
    if "RESOURCE_EXHAUSTED" in str(error) or "Out of memory" in str(error):
        raise OutOfMemoryError(f"The device is out of memory. {error}") from None

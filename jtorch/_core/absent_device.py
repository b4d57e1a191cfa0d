"""The functions of a type of device that is never present."""

__all__ = ["device_count", "empty_cache", "is_available", "manual_seed", "manual_seed_all"]


def is_available() -> bool:
    """Return False."""
    return False


def device_count() -> int:
    """Return 0."""
    return 0


def empty_cache() -> None:
    """Free the memory of no devices."""


def manual_seed(seed: int) -> None:
    """Seed no devices."""


manual_seed_all = manual_seed

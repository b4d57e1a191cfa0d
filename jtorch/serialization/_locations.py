"""`map_location`: decides the device of each storage and puts it there."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

import jtorch
from jtorch import cuda
from jtorch._tensor import UntypedStorage
from jtorch._tensor.host_memory import UncheckedStorage

MapLocation: TypeAlias = (
    Callable[[UntypedStorage, str], UntypedStorage | None]
    | Mapping[Any, Any]
    | jtorch.device
    | str
    | None
)
_SUPPORTED = "jtorch has 'cpu', 'cuda' and 'meta'"


class Locator:
    """Applies one `map_location`, of which only the entries that are used must be valid."""

    def __init__(self, map_location: MapLocation) -> None:
        self._function = None
        self._everything = None
        self._renamed: dict[str, Any] = {}
        self._devices: dict[str, jtorch.device] = {}
        if isinstance(map_location, (str, jtorch.device)):
            self._everything = _checked_target(map_location)
        elif isinstance(map_location, Mapping):
            self._renamed = {str(saved): target for saved, target in map_location.items()}
        elif callable(map_location):
            self._function = map_location
        elif map_location is not None:
            raise TypeError(
                "load: map_location must be a string, a device, a dict or a function, "
                f"got {map_location!r}."
            )

    @property
    def reads_data(self) -> bool:
        """Whether any storage may go to a device that holds values."""
        return not (self._everything or "").startswith("meta")

    def place(
        self,
        read: Callable[[], np.ndarray],
        nbytes: int,
        saved: str,
        check: Callable[[], None] | None = None,
    ) -> UntypedStorage:
        """Return a storage of what `read` gives, which is not called for the meta device.

        `check` is called before those bytes are first used.
        """
        device = self._device("cpu" if self._function else saved)
        if device.type == "meta":
            return UntypedStorage.on_meta(nbytes)
        if check:
            storage = UncheckedStorage(read(), check).to(device=device)
        else:
            storage = UntypedStorage.from_host(read(), device)
        if self._function is None:
            return storage
        moved = self._function(storage, saved)
        if moved is None:
            return default_restore_location(storage, saved)
        if not isinstance(moved, UntypedStorage) or moved.nbytes() != nbytes:
            raise TypeError(
                f"load: map_location must return None or a storage of {nbytes} bytes, "
                f"got a {type(moved).__name__}."
            )
        return moved

    def _device(self, saved: str) -> jtorch.device:
        if saved not in self._devices:
            target = self._everything or self._renamed.get(saved)
            location = saved if target is None else _checked_target(target)
            self._devices[saved] = _available_device(location)
        return self._devices[saved]


def location_tag(storage: UntypedStorage) -> str:
    """Return the location under which a storage is saved, such as `cpu` or `cuda:0`."""
    return str(storage.device)


def default_restore_location(storage: UntypedStorage, location: str) -> UntypedStorage:
    """Return `storage` on the device that a saved location names."""
    return storage.to(device=_available_device(location))


def _parse(location: str) -> jtorch.device | None:
    try:
        device = jtorch.device(location)
    except (RuntimeError, ValueError):
        return None
    return device if device.type in ("cpu", "cuda", "meta") else None


def _checked_target(target: Any) -> str:
    if not isinstance(target, (str, jtorch.device)) or _parse(str(target)) is None:
        raise ValueError(f"load: map_location {str(target)!r} is not supported: {_SUPPORTED}.")
    return str(target)


def _available_device(location: str) -> jtorch.device:
    device = _parse(location)
    if device is None:
        raise RuntimeError(
            f"load: don't know how to restore data location {location!r}: {_SUPPORTED}. "
            "Pass map_location='cpu' to load it on the CPU."
        )
    if device.type != "cuda":
        return jtorch.device(device.type)
    count = cuda.device_count()
    if (device.index or 0) >= count:
        raise RuntimeError(
            f"load: Attempting to deserialize object on CUDA device {location!r}, but "
            f"cuda.device_count() is {count}. Pass map_location='cpu', or a device that exists."
        )
    return jtorch.device("cuda", cuda.current_device()) if device.index is None else device

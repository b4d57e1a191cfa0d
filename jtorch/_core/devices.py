"""Names of the places where tensors live."""

import operator
import re
from typing import Any

from jtorch._core.settings import local

# Scripts name devices that they then find absent, so more can be named than used.
_TYPES = (
    *("cpu", "cuda", "meta", "mps", "xpu", "xla", "hpu", "hip", "ipu", "lazy", "ve", "fpga"),
    *("vulkan", "opengl", "opencl", "mkldnn", "ideep", "maia", "mtia", "privateuseone"),
)
_SPELLING = re.compile(r"([a-zA-Z_]+)(?::(0|[1-9][0-9]*))?")
_known: dict[Any, "device"] = {}


class device:
    """A device type with an optional index. As a context manager it sets the default device.

    `cuda:N` is JAX's Nth accelerator, and `cuda` the current one. Tensors on `meta` have shapes
    but no data. Naming a device does not check that it exists.

    Args:
        type: A name such as `"cpu"`, `"cuda"` or `"cuda:1"`, a device, or the index of a GPU.
        index: Which device of that type, if the name does not say.

    Example:
        >>> torch.device("cuda", 1)
        device(type='cuda', index=1)
        >>> with torch.device("meta"):
        ...     torch.zeros(2).device
        device(type='meta')
    """

    __module__ = "jtorch"
    __slots__ = ("index", "type")
    type: str
    index: int | None

    def __new__(cls, type: "DeviceLike", index: int | None = None) -> "device":
        if isinstance(type, device) and index is None:
            return type
        if isinstance(type, str) and (found := _known.get((type, index))):
            return found
        parsed = _parse(type, index)
        made = object.__new__(cls)
        object.__setattr__(made, "type", parsed[0])
        object.__setattr__(made, "index", parsed[1])
        # One object per device lets them be compared and hashed by identity.
        return _known.setdefault((type, index), _known.setdefault(parsed, made))

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"attribute '{name}' of 'torch.device' objects is not writable")

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        index = "" if self.index is None else f", index={self.index}"
        return f"device(type='{self.type}'{index})"

    def __reduce__(self) -> tuple[Any, ...]:
        return device, (self.type,) if self.index is None else (self.type, self.index)

    def __enter__(self) -> "device":
        vars(local).setdefault("outer_devices", []).append(local.default_device)
        local.default_device = self
        return self

    def __exit__(self, *exception: object) -> None:
        local.default_device = vars(local)["outer_devices"].pop()


def _parse(name: Any, index: int | None) -> tuple[str, int | None]:
    if not isinstance(name, str):
        if index is not None or isinstance(name, bool) or not hasattr(name, "__index__"):
            raise TypeError(f"device() takes a string, a device or an index, not {name!r}")
        name, index = "cuda", name
    spelling = _SPELLING.fullmatch(name)
    if spelling is None:
        raise RuntimeError(f"Invalid device string: '{name}'")
    kind, written = spelling.groups()
    if kind not in _TYPES:
        raise RuntimeError(
            f"Expected one of {', '.join(_TYPES)} device type at start of device string: {name}"
        )
    if index is None:
        return kind, None if written is None else int(written)
    if written is not None:
        raise RuntimeError(
            f"type (string) must not include an index because index was passed explicitly: {name}"
        )
    if index < 0:
        raise RuntimeError(f"Device index must not be negative, but got {index}")
    return kind, operator.index(index)


# What users may pass as a device. A number is the index of a GPU.
DeviceLike = device | str | int

CPU = device("cpu")
META = device("meta")

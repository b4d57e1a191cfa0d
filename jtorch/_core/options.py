"""TensorOptions: all that a factory can be told about a tensor, apart from its shape."""

from typing import Any, NamedTuple

from jtorch._core import devices, dtypes, layouts
from jtorch._core.settings import get_default_dtype, local

_READ: Any = object()

# Options print as PyTorch's do, which spells them in C++.
_SPELLINGS = {
    True: "true",
    False: "false",
    dtypes.bool_: "bool",
    dtypes.uint8: "unsigned char",
    dtypes.int8: "signed char",
    dtypes.int16: "short int",
    dtypes.int32: "int",
    dtypes.int64: "long int",
    dtypes.float32: "float",
    dtypes.float64: "double",
    dtypes.complex64: "c10::complex<float>",
    dtypes.complex128: "c10::complex<double>",
    layouts.strided: "Strided",
    layouts.sparse_coo: "Sparse",
    layouts.sparse_csr: "SparseCsr",
    layouts.sparse_csc: "SparseCsc",
    layouts.sparse_bsr: "SparseBsr",
    layouts.sparse_bsc: "SparseBsc",
    layouts.contiguous_format: "Contiguous",
    layouts.preserve_format: "Preserve",
    layouts.channels_last: "ChannelsLast",
    layouts.channels_last_3d: "ChannelsLast3d",
    None: "(nullopt)",
}
_TYPES = {
    "layout": layouts.layout,
    "requires_grad": bool,
    "pinned_memory": bool,
    "memory_format": layouts.memory_format,
}


class Chosen(NamedTuple):
    """The options that have been set. The others are None."""

    dtype: Any = None
    device: Any = None
    layout: Any = None
    requires_grad: Any = None
    pinned_memory: Any = None
    memory_format: Any = None

    def over(self, options: "TensorOptions") -> "Chosen":
        """Return these choices, with the gaps filled from `options`."""
        if not isinstance(options, TensorOptions):
            raise TypeError(f"options must be a TensorOptions, not {type(options).__name__}")
        pairs = zip(self, options._chosen)
        return Chosen(*(theirs if ours is None else ours for ours, theirs in pairs))


class TensorOptions:
    """An immutable choice of dtype, device, layout, gradient, pinning and memory format.

    Each of those is a method. With an argument it returns a changed copy, in which None unsets
    the option. Without one it returns the option, or its default.
    """

    __module__ = "jtorch"
    __slots__ = ("_chosen",)
    _chosen: Chosen

    def __new__(cls, *choices: Any) -> "TensorOptions":
        """Take any of a dtype, a device or its name, a layout and a memory format."""
        made = _holding(Chosen())
        for choice in choices:
            named = isinstance(choice, dtypes.dtype | layouts.layout | layouts.memory_format)
            made = made._option(type(choice).__name__ if named else "device", choice)
        return made

    def dtype(self, dtype: Any = _READ, /) -> Any:
        """Read or change the dtype."""
        return self._option("dtype", dtype, get_default_dtype())

    def device(self, device: Any = _READ, index: int | None = None, /) -> Any:
        """Read or change the device, which need not exist until a tensor is made."""
        device = device if index is None else devices.device(device, index)
        return self._option("device", device, local.default_device or devices.CPU)

    def layout(self, layout: Any = _READ, /) -> Any:
        """Read or change the layout."""
        return self._option("layout", layout, layouts.strided)

    def requires_grad(self, requires_grad: bool | None = _READ, /) -> Any:
        """Read or change whether tensors record gradients."""
        return self._option("requires_grad", requires_grad, False)

    def pinned_memory(self, pinned_memory: bool | None = _READ, /) -> Any:
        """Read or change whether tensors are pinned."""
        return self._option("pinned_memory", pinned_memory, False)

    def memory_format(self, memory_format: Any = _READ, /) -> Any:
        """Read or change the memory format, which has no default."""
        return self._option("memory_format", memory_format)

    def backend(self) -> str:
        """Return the name for the layout and type of device, such as `CPU` or `SparseCUDA`."""
        kind = self.device().type
        prefix = "" if self.layout() is layouts.strided else "Sparse"
        return prefix + ("Meta" if kind == "meta" else kind.upper())

    def type_equal(self, other: "TensorOptions") -> bool:
        """Return whether the backend and the dtype are the same. A device's index is ignored."""
        return self.backend() == other.backend() and self.dtype() is other.dtype()

    def _option(self, name: str, value: Any, default: Any = None) -> Any:
        if value is _READ:
            found = getattr(self._chosen, name)
            return default if found is None else found
        if value is not None and name not in _TYPES:
            value = dtypes.as_dtype(value) if name == "dtype" else devices.device(value)
        elif value is not None and not isinstance(value, _TYPES[name]):
            raise TypeError(f"{name} must be a {_TYPES[name].__name__}, not {value!r}")
        return _holding(self._chosen._replace(**{name: value}))

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"TensorOptions is immutable. Its methods return copies: .{name}(...)")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorOptions) and self._chosen == other._chosen

    def __hash__(self) -> int:
        return hash(self._chosen)

    def __reduce__(self) -> tuple[Any, ...]:
        return _holding, (self._chosen,)

    def __repr__(self) -> str:
        parts = []
        for name, chosen in self._chosen._asdict().items():
            value = getattr(self, name)()
            plain = f"c10::{value.title}" if name == "dtype" else value
            mark = " (default)" if chosen is not value else ""
            parts.append(f"{name}={_SPELLINGS.get(value, plain)}{mark}")
        return f"TensorOptions({', '.join(parts)})"


def _holding(chosen: Chosen) -> TensorOptions:
    made = object.__new__(TensorOptions)
    object.__setattr__(made, "_chosen", chosen)
    return made

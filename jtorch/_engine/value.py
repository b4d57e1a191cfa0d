"""Values: immutable arrays that may not have been computed yet."""

import functools
import math
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

from jtorch._core import dtypes
from jtorch._core.devices import CPU, device
from jtorch._core.dtypes import dtype
from jtorch._core.errors import reraise_out_of_memory
from jtorch._core.size import Shape, Size
from jtorch._engine.tables import InternTable

if TYPE_CHECKING:
    from jtorch._engine.recorder import Recorder

# A NumPy array or scalar, and a JAX array or tracer.
HostArray = Any
JaxArray = Any


class Spec:
    """The shape, dtype and device of a value. Specs are interned, and compared by identity.

    The spec of a Python number also has that number's type, since numbers promote differently
    from tensors, and reach a program packed together.
    """

    __slots__ = ("device", "dtype", "family", "nbytes", "number", "numel", "shape", "size")

    def __init__(
        self, shape: Shape, dtype: dtype, device: device, number: type | None = None
    ) -> None:
        self.shape = shape
        self.size = tuple.__new__(Size, shape)
        self.dtype = dtype
        self.device = device
        self.number = number
        self.numel = math.prod(shape)
        self.nbytes = self.numel * dtype.itemsize
        # All that an op's definition depends on, apart from the sizes.
        self.family = number or (len(shape), dtype, device)

    def __repr__(self) -> str:
        if self.number is not None:
            return self.number.__name__
        return f"{self.dtype.name}[{', '.join(map(str, self.shape))}]"


_specs: InternTable[Spec] = InternTable(4096)

NUMBER_SPECS = {kind: Spec((), each, CPU, kind) for kind, each in dtypes.BY_PYTHON.items()}
# The spec of a view's position in its storage. Its value holds a Python int.
OFFSET = Spec((), dtypes.int64, CPU, int)


def spec_of(shape: Shape, dtype: dtype, device: device) -> Spec:
    """Return the one Spec with these fields."""
    key = (shape, dtype, device)
    return _specs.get(key) or _specs.add(key, Spec(tuple(shape), dtype, device))


@functools.lru_cache(1024)
def spec_of_array(shape: Shape, element: np.dtype, device: device) -> Spec:
    """Like `spec_of`, given a NumPy dtype."""
    return spec_of(shape, dtypes.from_numpy_dtype(element), device)


class Value:
    """An array that never changes. It is pending until it has `host` data, an `array` or both."""

    __slots__ = ("__dict__", "array", "host", "recorder", "spec")

    # Whether user code has seen `array`, which must then never be donated.
    exported = False
    # Whether `host` is memory that NumPy code may write to, so that the value must be used at once.
    borrowed = False
    # Whether XLA has been handed `host` before.
    uploaded = False
    # A GPU, and a copy of the elements in host memory that it can read directly.
    page_locked: tuple[device, JaxArray] | None = None
    # The least and greatest element, for checking indices.
    bounds: tuple[int, int] | None = None
    # What it has in place of `array`, if a padded program made it: the same, with padding.
    padded: JaxArray = None
    # Why the value will never be computed.
    error: RuntimeError | None = None

    def __init__(
        self,
        spec: Spec,
        host: HostArray = None,
        array: JaxArray = None,
        recorder: "Recorder | None" = None,
    ) -> None:
        self.spec = spec
        self.host = host
        self.array = array
        self.recorder = recorder  # The one that holds the call which computes this value.

    def is_pending(self) -> bool:
        """Return whether the value has no data yet."""
        return self.host is None and self.array is None and self.padded is None

    def computed_host(self) -> HostArray:
        """Return a value that is no longer pending as a NumPy array or scalar."""
        host = self.host  # Another thread may drop it in favour of `array`.
        if host is None:
            self.raise_if_failed()
            download = np.asarray if self.spec.device is CPU else _download
            try:
                if (array := self.array) is not None:
                    host = self.host = download(array)
                else:
                    host = self.host = download(self.padded)[*map(slice, self.spec.shape)]
            except Exception as error:
                reraise_out_of_memory(error, self.spec.device)
                raise
        return host

    def raise_if_failed(self) -> None:
        """Raise the reason why the value will never be computed, if there is one."""
        if self.error is not None:
            raise type(self.error)(*self.error.args)  # A copy, which gathers no old tracebacks.

    def __repr__(self) -> str:
        return f"<{'pending' if self.is_pending() else 'computed'} {self.spec}>"


def _download(array: JaxArray) -> np.ndarray:
    with jax.transfer_guard_device_to_host("allow"):
        return np.asarray(array)


def number_value(number: complex) -> Value:
    """Return a Python number as a kernel's input."""
    spec = NUMBER_SPECS[number.__class__]
    return Value(spec, spec.dtype.numpy.type(number))

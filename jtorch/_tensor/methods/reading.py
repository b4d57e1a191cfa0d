"""A tensor's values as Python numbers, NumPy arrays and DLPack capsules."""

from __future__ import annotations

from typing import Any

import numpy as np

from jtorch._core import dtypes
from jtorch._core.devices import CPU, META
from jtorch._core.settings import local
from jtorch._engine import strided_views
from jtorch._engine.engine import engine
from jtorch._engine.platform import jax_devices
from jtorch._tensor.base import Tensor, TensorBase, from_host
from jtorch._tensor.dispatch.hook import overridable_methods
from jtorch._tensor.printing import represent
from jtorch._tensor.storage import dlpack

_NUMPY_FLOATS = (dtypes.float16, dtypes.float32, dtypes.float64)
_DLPACK_CPU = 1


@overridable_methods
class ReadingMethods(TensorBase):
    """Each of these flushes the queue if the tensor is pending."""

    __slots__ = ()
    __array_priority__ = 1000

    def item(self) -> int | float:
        """Return the only element as a Python number.

        The result is a `bool`, `int`, `float` or `complex`, by dtype, and has no history.
        Reading runs the queued work, so a step fuses best if it reads only at its end.

        Example:
            >>> torch.tensor([[2.5]]).item(), torch.arange(4).sum().item()
            (2.5, 6)
        """
        if (count := self._spec.numel) != 1:
            raise RuntimeError(f"a Tensor with {count} elements cannot be converted to Scalar")
        return self._number()

    def tolist(self) -> Any:
        """Return the elements as nested lists of Python numbers.

        A tensor with no dimensions gives a number. The tensor may be on any device.

        Example:
            >>> torch.arange(4).view(2, 2).tolist()
            [[0, 1], [2, 3]]
        """
        return self._host().tolist()

    def is_nonzero(self) -> bool:
        """Return whether a tensor's only element is not zero."""
        return bool(self)

    def numpy(self: Tensor, *, force: bool = False) -> np.ndarray:
        """Return a NumPy array on the same memory, so that a write to either changes both.

        The tensor must be on the CPU, must not require grad, and must have a dtype of NumPy's.

        Args:
            force: Detach the tensor and move it to the CPU first, which may copy it.

        Example:
            >>> x = torch.zeros(2)
            >>> x.numpy()[0] = 5
            >>> x
            tensor([5., 0.])
        """
        if force:
            return self.detach().cpu().numpy()
        spec = self._spec
        if spec.device is not CPU:
            raise TypeError(
                f"can't convert {self.device} device type tensor to numpy. Use Tensor.cpu() to "
                "copy the tensor to host memory first."
            )
        if self.requires_grad and local.grad_enabled:
            raise RuntimeError(
                "Can't call numpy() on Tensor that requires grad. Use tensor.detach().numpy() "
                "instead."
            )
        if spec.dtype not in _NUMPY_FLOATS and spec.dtype.is_floating_point:
            raise TypeError(f"Got unsupported ScalarType {self.dtype.title}. Call .float() first.")
        return _exported(self)

    def __array__(self: Tensor, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.numpy(), dtype, copy=copy)

    def __array_wrap__(
        self, array: np.ndarray, context: Any = None, scalar: bool = False
    ) -> Tensor:
        """Make the result of a NumPy function of tensors a tensor, with bytes for booleans."""
        return from_host(np.array(array, np.uint8 if array.dtype == bool else None, order="C"))

    def __dlpack_device__(self: Tensor) -> tuple[int, int]:
        if self._spec.device is CPU or jax_devices.VIRTUAL_GPUS:
            # A virtual GPU's memory is the CPU's, under another number.
            return _DLPACK_CPU, self.get_device() + 1
        return engine.to_array(self._read()).__dlpack_device__()

    def __dlpack__(self: Tensor, **requests: Any) -> Any:
        if self.requires_grad:
            raise BufferError("Can't export tensors that require gradient, use tensor.detach()")
        if self._spec.device is CPU:
            return dlpack.capsule_of(_exported(self), requests)
        # Clones and the tape share the array, and must not see what the consumer writes.
        capsule = jax_devices.copied(engine.to_array(self._read())).__dlpack__(**requests)
        dlpack.header_of(capsule).device_id = self.__dlpack_device__()[1]
        return capsule

    def __bool__(self) -> bool:
        if self._spec.numel != 1:
            count = "more than one value" if self._spec.numel else "no values"
            raise RuntimeError(f"Boolean value of Tensor with {count} is ambiguous")
        return bool(self._number())

    def __int__(self) -> int:
        return int(self._real_number())

    def __float__(self) -> float:
        return float(self._real_number())

    def __complex__(self) -> complex:
        return complex(self._number())

    def __index__(self) -> int:
        if self._spec.numel != 1 or self._spec.dtype.is_inexact:
            raise TypeError("only integer tensors of a single element can be converted to an index")
        return int(self._number())

    def _real_number(self) -> Any:
        number = self._number()
        if number.imag:
            raise RuntimeError(f"{number} cannot be converted to a real number without overflow")
        return number.real

    def _number(self) -> Any:
        spec = self._spec
        if spec.numel != 1:
            raise ValueError("only one element tensors can be converted to Python scalars")
        if spec.device is META:
            raise RuntimeError("Tensor.item() cannot be called on meta tensors")
        value = self._storage._value
        if (
            (host := value.host) is not None
            and value.spec.dtype is spec.dtype
            and spec.device is CPU
        ):
            return host.item(self._offset)  # Its argument counts in row-major order too.
        return engine.to_host(self._read()).item()

    def __format__(self: Tensor, format_spec: str) -> str:
        if self.ndim == 0 and not self.is_meta:
            return format(self.item(), format_spec)
        return object.__format__(self, format_spec)

    def __repr__(self: Tensor) -> str:
        return represent(self)


def _exported(tensor: Tensor) -> np.ndarray:
    strides, offset = tensor._strides, tensor._offset
    return strided_views.host_window(tensor._storage._export(), tensor._spec, strides, offset)

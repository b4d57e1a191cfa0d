"""What Python and NumPy can ask of a tensor: its metadata and its values."""

from typing import Any

import numpy as np

from jtorch._core import dtypes
from jtorch._core.devices import CPU, META
from jtorch._core.settings import local
from jtorch._core.size import wrap_dim
from jtorch._engine import queue, strided_views
from jtorch._tensor.dispatch.declaration import alias, attribute, composite, method
from jtorch._tensor.storage.untyped import UntypedStorage
from jtorch._tensor.tensor import Tensor
from jtorch._tensor.views import strides_of


def _along(sizes: tuple[int, ...], dim: int | None) -> Any:
    if dim is None:
        return sizes
    if not sizes:
        raise IndexError(f"Dimension specified as {dim} but tensor has no dimensions")
    return sizes[wrap_dim(dim, len(sizes))]


@method
def size(self: Tensor, dim: int | None = None) -> Any:
    """Return the shape, or the size of one dimension."""
    shape = self._spec.shape
    if dim is not None and -len(shape) <= dim < len(shape):
        return shape[dim]
    return _along(self._spec.size, dim)


@method
def stride(self: Tensor, dim: int | None = None) -> Any:
    """Return the distance in elements between neighbours, along each dimension or along one."""
    return _along(strides_of(self), dim)


@method
def storage_offset(self: Tensor) -> int:
    """Return the position of the first element in the storage."""
    return self._offset


@method
def dim(self: Tensor) -> int:
    """Return the number of dimensions."""
    return len(self._spec.shape)


@composite(method=True)
def numel(input: Tensor) -> int:
    """Return the number of elements."""
    return input._spec.numel


@method
def element_size(self: Tensor) -> int:
    """Return the size of one element in bytes."""
    return self._spec.dtype.itemsize


alias(dim, "ndimension")
alias(numel, "nelement")
Tensor.itemsize = property(element_size)  # type: ignore[assignment]


@attribute
def nbytes(self: Tensor) -> int:
    """The size of all the elements in bytes."""
    return self._spec.nbytes


@composite(method=True)
def is_floating_point(input: Tensor) -> bool:
    """Return whether the dtype is a real floating one."""
    return input._spec.dtype.is_floating_point


@composite(method=True)
def is_complex(input: Tensor) -> bool:
    """Return whether the dtype is complex."""
    return input._spec.dtype.is_complex


@attribute
def is_cpu(self: Tensor) -> bool:
    """Whether the tensor lives on the CPU."""
    return self._spec.device is CPU


@attribute
def is_cuda(self: Tensor) -> bool:
    """Whether the tensor lives on a GPU."""
    return self._spec.device.type == "cuda"


@attribute
def is_meta(self: Tensor) -> bool:
    """Whether the tensor has a shape but no data."""
    return self._spec.device is META


@composite(method=True)
def get_device(input: Tensor) -> int:
    """Return the index of the tensor's GPU, or -1."""
    index = input._spec.device.index
    return -1 if index is None else index


@method
def untyped_storage(self: Tensor) -> UntypedStorage:
    """Return the memory that this tensor shares with its views."""
    return self._storage


@method
def data_ptr(self: Tensor) -> int:
    """Return the address of the first element. It stays valid until the next write."""
    start = self._storage.data_ptr()
    return start and start + self._offset * self._spec.dtype.itemsize


@method
def item(self: Tensor) -> Any:
    """Return the only element as a Python number."""
    spec = self._spec
    if spec.numel != 1:
        raise RuntimeError(f"a Tensor with {spec.numel} elements cannot be converted to Scalar")
    if spec.device is META:
        raise RuntimeError("Tensor.item() cannot be called on meta tensors")
    return queue.to_host(self._read()).item()


@method
def tolist(self: Tensor) -> Any:
    """Return the elements as nested lists of Python numbers."""
    return self._host().tolist()


@method
def numpy(self: Tensor, *, force: bool = False) -> np.ndarray:
    """Return a NumPy array on the same memory. `force` detaches and moves to the CPU first."""
    if force:
        return self.detach().cpu().numpy()
    spec = self._spec
    if spec.device is not CPU:
        raise TypeError(
            f"can't convert {self.device} device type tensor to numpy. Use Tensor.cpu() to copy "
            "the tensor to host memory first."
        )
    if self.requires_grad and local.grad_enabled:
        raise RuntimeError(
            "Can't call numpy() on Tensor that requires grad. Use tensor.detach().numpy() instead."
        )
    if spec.dtype not in _NUMPY_FLOATS and spec.dtype.is_floating_point:
        raise TypeError(f"Got unsupported ScalarType {self.dtype.title}. Call .float() first.")
    return strided_views.host_window(self._storage._share(), spec, self._strides, self._offset)


_NUMPY_FLOATS = (dtypes.float16, dtypes.float32, dtypes.float64)


@method
def __array__(self: Tensor, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
    return np.array(self.numpy(), dtype, copy=copy)


def _number(tensor: Tensor) -> Any:
    if tensor._spec.numel != 1:
        raise ValueError("only one element tensors can be converted to Python scalars")
    return tensor.item()


@method
def __bool__(self: Tensor) -> bool:
    if self._spec.numel != 1:
        count = "more than one value" if self._spec.numel else "no values"
        raise RuntimeError(f"Boolean value of Tensor with {count} is ambiguous")
    return bool(self.item())


@method
def __int__(self: Tensor) -> int:
    return int(_number(self))


@method
def __float__(self: Tensor) -> float:
    return float(_number(self))


@method
def __complex__(self: Tensor) -> complex:
    return complex(_number(self))


@method
def __index__(self: Tensor) -> int:
    if self._spec.numel != 1 or self._spec.dtype.is_inexact:
        raise TypeError("only integer tensors of a single element can be converted to an index")
    return int(self.item())


@method
def __format__(self: Tensor, format_spec: str) -> str:
    if self.ndim == 0 and not self.is_meta:
        return format(self.item(), format_spec)
    return object.__format__(self, format_spec)


@method
def __dlpack_device__(self: Tensor) -> tuple[int, int]:
    return _exported(self.detach()).__dlpack_device__()


@method
def __dlpack__(self: Tensor, **requests: Any) -> Any:
    if self.requires_grad:
        raise BufferError("Can't export tensors that require gradient, use tensor.detach()")
    return _exported(self).__dlpack__(**requests)


def _exported(tensor: Tensor) -> Any:
    """Return the memory itself where NumPy can hold it, or else the present values."""
    is_exotic = tensor.dtype.is_floating_point and tensor.dtype not in _NUMPY_FLOATS
    return tensor.numpy() if tensor.is_cpu and not is_exotic else queue.to_array(tensor._read())

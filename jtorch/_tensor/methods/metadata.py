"""What a tensor is, apart from its values."""

from __future__ import annotations

from typing import overload

from jtorch._core import devices, dtypes, geometry, layouts
from jtorch._core.devices import CPU, META
from jtorch._core.options import TensorOptions
from jtorch._core.size import Shape, Size, wrap_dim
from jtorch._tensor.base import Tensor, TensorBase
from jtorch._tensor.dispatch.hook import overridable_methods
from jtorch._tensor.views import strides_of


@overridable_methods
class MetadataMethods(TensorBase):
    """Shape, dtype, device and strides."""

    __slots__ = ()

    layout = layouts.strided
    is_sparse = is_sparse_csr = is_quantized = is_nested = is_mkldnn = False
    is_ipu = is_maia = is_mps = is_mtia = is_vulkan = is_xla = is_xpu = False

    @property
    def shape(self) -> Size:
        """The size of each dimension, as a `Size`, which is a tuple of integers.

        Reading it never runs queued work.

        Example:
            >>> x = torch.zeros(2, 3, 4)
            >>> x.shape
            torch.Size([2, 3, 4])
            >>> batch, *rest = x.shape
            >>> batch, rest
            (2, [3, 4])
        """
        return self._spec.size

    @property
    def dtype(self) -> dtypes.dtype:
        """The type of the elements. `to` converts to another.

        Example:
            >>> torch.tensor([1, 2]).dtype, torch.tensor([1.0, 2.0]).dtype
            (torch.int64, torch.float32)
        """
        return self._spec.dtype

    @property
    def device(self) -> devices.device:
        """Where the elements live. `to` copies them to another device.

        Example:
            >>> x = torch.ones(2)
            >>> torch.zeros(3, device=x.device).device
            device(type='cpu')
        """
        return self._spec.device

    @property
    def ndim(self) -> int:
        """The number of dimensions, which is `len(shape)`.

        Example:
            >>> torch.zeros(2, 3).ndim, torch.tensor(5).ndim
            (2, 0)
        """
        return len(self._spec.shape)

    @property
    def itemsize(self) -> int:
        """The size of one element in bytes."""
        return self._spec.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The size of all the elements in bytes."""
        return self._spec.nbytes

    @property
    def is_cpu(self) -> bool:
        """Whether the tensor lives on the CPU."""
        return self._spec.device is CPU

    @property
    def is_cuda(self) -> bool:
        """Whether the tensor lives on a GPU."""
        return self._spec.device.type == "cuda"

    @property
    def is_meta(self) -> bool:
        """Whether the tensor has a shape but no data."""
        return self._spec.device is META

    @overload
    def size(self, dim: None = None) -> Size: ...
    @overload
    def size(self, dim: int) -> int: ...
    def size(self, dim: int | None = None) -> Size | int:
        """Return the shape, or the size of one dimension.

        Args:
            dim: The dimension. A negative one counts from the end.

        Example:
            >>> x = torch.zeros(2, 3, 4)
            >>> x.size(), x.size(0), x.size(-1)
            (torch.Size([2, 3, 4]), 2, 4)
        """
        shape = self._spec.shape
        if dim is None:
            return self._spec.size
        return shape[dim] if -len(shape) <= dim < len(shape) else _along(shape, dim)

    @overload
    def stride(self, dim: None = None) -> Shape: ...
    @overload
    def stride(self, dim: int) -> int: ...
    def stride(self: Tensor, dim: int | None = None) -> Shape | int:
        """Return the distance in elements between neighbours, along each dimension or along one."""
        return strides_of(self) if dim is None else _along(strides_of(self), dim)

    def storage_offset(self) -> int:
        """Return the position of the first element in the storage."""
        return self._offset

    def dim(self) -> int:
        """Return the number of dimensions, as `ndim` does.

        Example:
            >>> torch.zeros(2, 3).dim()
            2
        """
        return len(self._spec.shape)

    ndimension = dim

    def dim_order(
        self: Tensor, *, ambiguity_check: bool | list[layouts.memory_format] = False
    ) -> tuple[int, ...]:
        """Return the dimensions from the outermost in memory to the innermost.

        With `ambiguity_check`, raise if a dimension of size 1 could lie elsewhere too. Given a list
        of memory formats, raise only if the tensor has more than one of those.
        """
        if isinstance(ambiguity_check, list):
            is_ambiguous = sum(self.is_contiguous(memory_format=f) for f in ambiguity_check) > 1
        elif isinstance(ambiguity_check, bool):
            is_ambiguous = ambiguity_check and self.ndim > 1 and 1 in self._spec.shape
        else:
            raise TypeError(f"ambiguity_check must be a bool or a list, not {ambiguity_check!r}")
        if is_ambiguous:
            raise RuntimeError(f"A tensor of size {list(self.shape)} has no unique dim order")
        return tuple(geometry.memory_order(strides_of(self)))

    def numel(self) -> int:
        """Return the number of elements, which is the product of the sizes.

        Example:
            >>> torch.zeros(2, 3).numel(), torch.tensor(5).numel()
            (6, 1)
        """
        return self._spec.numel

    nelement = numel

    def element_size(self) -> int:
        """Return the size of one element in bytes."""
        return self._spec.dtype.itemsize

    def is_floating_point(self) -> bool:
        """Return whether the dtype is a real floating one."""
        return self._spec.dtype.is_floating_point

    def is_complex(self) -> bool:
        """Return whether the dtype is complex."""
        return self._spec.dtype.is_complex

    def is_signed(self) -> bool:
        """Return whether the dtype holds negative numbers."""
        return self._spec.dtype.is_signed

    def is_same_size(self, other: Tensor) -> bool:
        """Return whether two tensors have one shape."""
        return self.shape == other.shape

    def get_device(self) -> int:
        """Return the index of the tensor's GPU, or -1."""
        index = self._spec.device.index
        return -1 if index is None else index

    def options(self) -> TensorOptions:
        """Return this tensor's dtype, device and layout, as factories take them."""
        return TensorOptions(self.dtype, self.device, self.layout)

    def to_string(self) -> str:
        """Return the backend and the dtype in one word, such as `CUDALongType`."""
        return f"{self.options().backend()}{self.dtype.title}Type"

    def __len__(self) -> int:
        if not self._spec.shape:
            raise TypeError("len() of a 0-d tensor")
        return self._spec.shape[0]


def _along(sizes: Shape, dim: int) -> int:
    if not sizes:
        raise IndexError(f"Dimension specified as {dim} but tensor has no dimensions")
    return sizes[wrap_dim(dim, len(sizes))]

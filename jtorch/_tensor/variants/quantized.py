"""The quantized tensor: integers `q` that stand for `(q - zero_point) * scale`.

It exists so that such weights can be loaded, inspected, dequantized and saved. No op takes one.
"""

import copy
from typing import Any, NoReturn

from jtorch._core import dtypes, quantization
from jtorch._engine.value import Spec, Value, spec_of
from jtorch._tensor import views
from jtorch._tensor.dispatch.hook import ordinary
from jtorch._tensor.storage.untyped import UntypedStorage
from jtorch._tensor.tensor import Tensor


class QuantizedTensor(Tensor):
    """With an `axis`, the scale and the zero point are vectors along it, and otherwise numbers."""

    is_quantized = _dispatches = True
    __torch_function__: Any = ordinary

    def __new__(cls, integers: Tensor, scale: Any, zero_point: Any, axis: int | None) -> Any:
        made, where = object.__new__(cls), integers.device
        made._spec = spec_of(integers._spec.shape, quantization.BY_INTEGER[integers.dtype], where)
        made._storage = UntypedStorage._holding(Value(Spec((0,), integers.dtype, where)))
        made._strides, made._offset = integers._strides, integers._offset
        made._whole_spec = made._edge = made._grad = made._base = None
        vars(made._storage)["parts"] = integers, scale, zero_point, axis
        return made

    def _parts(self) -> tuple[Tensor, Any, Any, int | None]:
        """Return the integers, the scale, the zero point and the axis."""
        return vars(self._storage)["parts"]

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(
            "This operation is not implemented for quantized tensors. Call dequantize() first."
        )

    _read_view = _write = _assign = _update = _rebind = _dispatch_op = _refuse
    untyped_storage = data_ptr = numpy = copy_ = __setitem__ = _refuse

    def _with_integers(self, integers: Tensor) -> Tensor:
        _, scale, zero_point, axis = self._parts()
        if axis is not None:
            scale, zero_point = scale.to(integers.device), zero_point.to(integers.device)
        return QuantizedTensor(integers, scale, zero_point, axis)

    def _dispatch_view(self, rule: Any, arguments: tuple[Any, ...]) -> Any:
        view = views.view_of(self._parts_if(False, "A view")[0], rule, *arguments)
        return self._refuse() if view is None else self._with_integers(view)

    def __getitem__(self, index: Any) -> Any:
        return self._with_integers(self._parts_if(False, "Indexing")[0][index])

    def _parts_if(self, is_per_channel: bool, what: str) -> tuple[Tensor, Any, Any, Any]:
        if (self._parts()[3] is not None) != is_per_channel:
            needed = "per channel" if is_per_channel else "per tensor"
            raise RuntimeError(f"{what} needs a tensor quantized {needed}, not {self.qscheme()}")
        return self._parts()

    def qscheme(self) -> quantization.qscheme:
        """Return how the tensor is quantized."""
        _, _, zero_point, axis = self._parts()
        if axis is None:
            return quantization.per_tensor_affine
        if zero_point.is_floating_point():
            return quantization.per_channel_affine_float_qparams
        return quantization.per_channel_affine

    def q_scale(self) -> float:
        """Return the one scale."""
        return self._parts_if(False, "q_scale")[1]

    def q_zero_point(self) -> int:
        """Return the integer that stands for zero."""
        return self._parts_if(False, "q_zero_point")[2]

    def q_per_channel_scales(self) -> Tensor:
        """Return each channel's scale."""
        return self._parts_if(True, "q_per_channel_scales")[1]

    def q_per_channel_zero_points(self) -> Tensor:
        """Return each channel's zero point."""
        return self._parts_if(True, "q_per_channel_zero_points")[2]

    def q_per_channel_axis(self) -> int:
        """Return the dimension of the channels."""
        return self._parts_if(True, "q_per_channel_axis")[3]

    def int_repr(self) -> Tensor:
        """Return a copy of the integers."""
        return self._parts()[0].clone()

    def dequantize(self) -> Tensor:
        """Return the numbers that the integers stand for, in float32."""
        integers, scale, zero_point, axis = self._parts()
        if axis is not None:
            scale, zero_point = (along(each, axis, self.ndim) for each in (scale, zero_point))
        return ((integers.to(dtypes.float32) - zero_point) * scale).to(dtypes.float32)

    def item(self) -> Any:
        """Return the only element as a Python number."""
        return self.dequantize().item()

    def detach(self) -> Tensor:
        """Return a tensor on the same integers."""
        return QuantizedTensor(*self._parts())

    def clone(self, **options: Any) -> Tensor:
        """Return a copy."""
        return self._with_integers(self._parts()[0].clone(**options))

    def contiguous(self, *args: Any, **kwargs: Any) -> Any:
        """Return this tensor with its integers in order."""
        return self._with_integers(self._parts()[0].contiguous(*args, **kwargs))

    def to(self, *args: Any, **kwargs: Any) -> Tensor:
        """Return this tensor on another device."""
        if any(isinstance(each, dtypes.dtype | Tensor) for each in (*args, *kwargs.values())):
            self._refuse()
        moved = self._parts()[0].to(*args, **kwargs)
        return self if moved is self._parts()[0] else self._with_integers(moved)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _restored, self._parts()

    def __deepcopy__(self, memo: dict[int, Any]) -> Tensor:
        return QuantizedTensor(*copy.deepcopy(self._parts(), memo))


def _restored(integers: Tensor, scale: Any, zero_point: Any, axis: int | None) -> Tensor:
    return QuantizedTensor(integers, scale, zero_point, axis)


def along(vector: Tensor, axis: int, rank: int) -> Tensor:
    """Return a vector as a tensor that broadcasts along one axis."""
    return vector.reshape(len(vector), *[1] * (rank - axis - 1))

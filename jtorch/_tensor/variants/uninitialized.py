"""The tensor of a lazy module, which has a dtype and a device but no shape yet."""

from typing import Any

from jtorch._tensor.tensor import Tensor

_TOO_EARLY = (
    "Attempted to use an uninitialized parameter or buffer. Its lazy module learns its shapes "
    "from the first input, so run a batch through it or load a state dict first."
)


class UninitializedTensor(Tensor):
    """Every op on it raises, until it is given another class."""

    @classmethod
    def _like(cls, data: Tensor, requires_grad: bool) -> Any:
        blank = Tensor._make_subclass(cls, data, requires_grad)
        blank._rebind(data)
        return blank

    def _refuse(self, *args: Any, **kwargs: Any) -> Any:
        raise ValueError(_TOO_EARLY)

    _read_view = _write = numel = nelement = _refuse

    @property
    def shape(self) -> Any:
        raise RuntimeError(_TOO_EARLY)

    def _rebind(self, other: Tensor) -> None:
        super()._rebind(other)
        self._whole_spec = None  # No value is this tensor, so every op comes to `_read_view`.

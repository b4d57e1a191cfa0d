"""The wrapper tensor: a spec and a place on the tape, around a tensor of another shape."""

from typing import Any, NoReturn, Self

from jtorch._core.size import Shape
from jtorch._engine.value import Spec, Value, spec_of
from jtorch._tensor.base import view_on
from jtorch._tensor.storage.cell import Seen
from jtorch._tensor.storage.untyped import UntypedStorage
from jtorch._tensor.tensor import Tensor


class WrapperTensor(Tensor):
    """Its elements are in `_local_tensor`, to which a subclass's `__torch_function__` sends calls.

    A call that does not come through that hook raises.
    """

    _dispatches = True
    _local_tensor: Tensor  # It has no history.

    @classmethod
    def _around(cls, local: Tensor, shape: Shape) -> Self:
        dtype, where = local._spec.dtype, local._spec.device
        nothing = UntypedStorage._holding(Value(Spec((0,), dtype, where)))
        made: Any = view_on(nothing, spec_of(shape, dtype, where), None, 0, cls)
        made._whole_spec, made._local_tensor = None, local
        return made

    def _refuse(self, *args: Any, what: str = "This operation", **kwargs: Any) -> NoReturn:
        raise NotImplementedError(f"{what} is not implemented for {type(self).__name__}.")

    _read_view = _write = _dispatch_view = _refuse

    def _dispatch_op(self, function: Any, arguments: dict[str, Any]) -> Any:
        self._refuse(what=function.__name__.strip("_"))

    @property
    def _version(self) -> int:
        return self._local_tensor._version

    def _rebind(self, other: Any) -> None:
        if type(other) is not type(self):
            raise RuntimeError(f"A {type(self).__name__} cannot take on the data of another type.")
        self._spec = other._spec
        vars(self).update(vars(other.detach()))

    def _assign(self, source: Tensor, is_result: bool = True, seen: Seen = None) -> Tensor:
        return self.copy_(source)

    def _update(self, result: Tensor, seen: Seen = None) -> Tensor:
        return self.copy_(result)

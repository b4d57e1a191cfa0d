"""The name that tensors with gradients used to have."""

from typing import Any

from jtorch._tensor import Tensor
from jtorch._tensor.tape import backward


class _AnyTensor(type):
    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, Tensor)


class _ExecutionEngine:
    queue_callback = staticmethod(backward.after_backward)


class Variable(metaclass=_AnyTensor):
    """Returns a leaf tensor on the same memory as `data`. Every tensor counts as an instance."""

    _execution_engine = _ExecutionEngine()

    def __new__(cls, data: Tensor, requires_grad: bool = False) -> Any:
        if not isinstance(data, Tensor):
            raise TypeError(f"Variable data has to be a tensor, but got {type(data).__name__}")
        return data.detach().requires_grad_(requires_grad)

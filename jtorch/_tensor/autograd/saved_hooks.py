"""What a node holds in place of its saved values, under `saved_tensors_hooks`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from jtorch._core.settings import local
from jtorch._engine.value import Value
from jtorch._tensor.base import Tensor, wrap


class Packed(Sequence[Any]):
    """A list of values or tensors, of which the hooks in force keep those at `needed`."""

    def __init__(self, saved: Sequence[Any], needed: Iterable[int]) -> None:
        pack, self.unpack = local.saved_hooks
        self.numbers = [None if _is_array(each) else each for each in saved]
        self.packed = {}
        for position in needed:
            each = saved[position]
            if _is_array(each):
                tensor = wrap(each) if isinstance(each, Value) else each
                self.packed[position] = type(each), tensor._spec, _unrecorded(pack, tensor)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, position: Any) -> Any:
        if position not in self.packed:
            return self.numbers[position]
        kind, spec, packed = self.packed[position]
        tensor = _unrecorded(self.unpack, packed)
        if not isinstance(tensor, Tensor):
            raise TypeError(f"unpack_hook must return a Tensor, not {type(tensor).__name__}")
        if tensor._spec is not spec:
            raise RuntimeError(
                f"unpack_hook returned {tensor.dtype}{list(tensor.shape)} on {tensor.device}, but "
                f"{spec.dtype}{list(spec.shape)} on {spec.device} was saved"
            )
        return tensor._read() if kind is Value else tensor.detach()


def _is_array(each: Value | Tensor | None) -> bool:
    return isinstance(each, Tensor) or (each is not None and each.spec.number is None)


def _unrecorded(hook: Callable[[Any], Any], argument: Any) -> Any:
    outer, local.grad_enabled = local.grad_enabled, False
    try:
        return hook(argument)
    finally:
        local.grad_enabled = outer

"""The Tensor class. `base.py` has its fields, and each mixin in `methods/` one topic's methods."""

from typing import Any, Self

from jtorch._core.devices import DeviceLike
from jtorch._core.size import ShapeLike
from jtorch._tensor.base import TensorBase
from jtorch._tensor.dispatch.registry import ops
from jtorch._tensor.methods.converting import CastMethods, ConversionMethods
from jtorch._tensor.methods.generated import Operators, OpMethods
from jtorch._tensor.methods.gradients import GradientMethods
from jtorch._tensor.methods.memory import MemoryMethods
from jtorch._tensor.methods.metadata import MetadataMethods
from jtorch._tensor.methods.reading import ReadingMethods
from jtorch._tensor.methods.subclassing import SubclassMethods
from jtorch._tensor.methods.subscripts import SubscriptMethods
from jtorch._tensor.methods.writing import WritingMethods


class Tensor(
    MetadataMethods,
    GradientMethods,
    SubscriptMethods,
    ConversionMethods,
    CastMethods,
    ReadingMethods,
    WritingMethods,
    MemoryMethods,
    SubclassMethods,
    Operators,
    OpMethods,
):
    """An array of one dtype on one device, which may record gradients."""

    __module__ = "jtorch"
    __slots__ = ()
    __hash__ = object.__hash__

    def __new__(
        cls, *arguments: Any, device: DeviceLike | None = None, size: ShapeLike | None = None
    ) -> Self:
        """Return an unspecified tensor of some sizes, a copy of data, or an alias of a tensor."""
        return ops.construct_tensor(cls, *arguments, device=device, size=size)


TensorBase._plain_class = Tensor

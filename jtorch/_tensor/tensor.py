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
    """An array of one dtype on one device, which may record gradients.

    A tensor is a view of a storage. Indexing, `view`, `transpose` and the like give other views
    of the same one, so a write through any of them is seen by all. A method whose name ends in
    `_` writes in place. Work is queued, and runs when a value is read, as by `item` or `print`.

    Make one with `tensor`, or with a factory such as `zeros`, `arange` or `randn`.

    Example:
        >>> x = torch.tensor([[1.0, 2.0], [3.0, 4.0]])
        >>> x[0].mul_(10)
        tensor([10., 20.])
        >>> x + 1
        tensor([[11., 21.],
                [ 4.,  5.]])
    """

    __module__ = "jtorch"
    __slots__ = ()
    __hash__ = object.__hash__

    def __new__(
        cls, *arguments: Any, device: DeviceLike | None = None, size: ShapeLike | None = None
    ) -> Self:
        """Return an unspecified tensor of some sizes, a copy of data, or an alias of a tensor."""
        return ops.construct_tensor(cls, *arguments, device=device, size=size)


TensorBase._plain_class = Tensor

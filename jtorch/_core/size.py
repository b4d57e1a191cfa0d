"""Shapes and dimension arguments."""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex, overload

Shape = tuple[int, ...]
# What users may pass as a shape, and as an item of `*sizes`.
ShapeLike = Sequence[SupportsIndex]
SizeOrShape = SupportsIndex | ShapeLike


class Size(tuple[int, ...]):
    """The shape of a tensor."""

    __module__ = "jtorch"
    __slots__ = ()

    def __new__(cls, sizes: Iterable[SupportsIndex] = ()) -> "Size":
        return tuple.__new__(cls, map(operator.index, sizes))

    def numel(self) -> int:
        """Return the number of elements in a tensor of this shape."""
        return math.prod(self)

    @overload
    def __getitem__(self, key: SupportsIndex) -> int: ...
    @overload
    def __getitem__(self, key: slice) -> "Size": ...
    def __getitem__(self, key: Any) -> Any:
        found = tuple.__getitem__(self, key)
        return tuple.__new__(Size, found) if key.__class__ is slice else found

    def __add__(self, other: tuple[Any, ...]) -> "Size":
        return Size((*self, *other)) if isinstance(other, tuple) else NotImplemented

    def __radd__(self, other: tuple[Any, ...]) -> tuple[Any, ...]:
        if not isinstance(other, tuple):
            return NotImplemented
        joined = (*other, *self)
        return Size(joined) if all(isinstance(size, int) for size in other) else joined

    def __mul__(self, times: Any) -> "Size":
        return Size(tuple(self) * times)

    __rmul__ = __mul__

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"


def as_shape(sizes: Sequence[Any]) -> Shape:
    """Return the integers of a `*sizes` argument, given one by one or as one sequence."""
    if len(sizes) == 1 and isinstance(sizes[0], (tuple, list, range)):
        sizes = sizes[0]
    return tuple(map(operator.index, sizes))


def wrap_dim(dim: int, ndim: int) -> int:
    """Return `dim` counted from the front. A scalar counts as having one dimension."""
    limit = ndim or 1
    try:
        position = operator.index(dim)
    except TypeError:
        raise TypeError(f"argument 'dim' must be int, not {type(dim).__name__}") from None
    if not -limit <= position < limit:
        raise IndexError(
            f"Dimension out of range (expected to be in range of [{-limit}, {limit - 1}], "
            f"but got {dim})"
        )
    return position % limit


def wrap_dims(dims: int | Sequence[int], ndim: int) -> tuple[int, ...]:
    """Return distinct dimensions counted from the front."""
    listed = dims if isinstance(dims, Sequence) else (dims,)
    wrapped = tuple(wrap_dim(dim, ndim) for dim in listed)
    if len(set(wrapped)) < len(wrapped):
        repeated = next(dim for dim in wrapped if wrapped.count(dim) > 1)
        raise RuntimeError(f"dim {repeated} appears multiple times in the list of dims")
    return wrapped


def broadcast_shape(*shapes: Sequence[int]) -> Shape:
    """Return the shape that all of `shapes` broadcast to."""
    result = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for dim, size in enumerate(shape, len(result) - len(shape)):
            if result[dim] == 1:
                result[dim] = size
            elif size != 1 and size != result[dim]:
                raise RuntimeError(
                    f"The size of tensor a ({result[dim]}) must match the size of tensor b "
                    f"({size}) at non-singleton dimension {dim}"
                )
    return tuple(result)

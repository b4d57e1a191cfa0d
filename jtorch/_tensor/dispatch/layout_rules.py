"""Rules for the strides of an op's results, which the `layout=` option of `@op` names.

Strides decide whether a later `view` works, so they follow PyTorch's. They cost no copy in a
program, where XLA chooses the real layout.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from jtorch._core import geometry
from jtorch._core.size import Shape

# Dimensions from the outermost in memory to the innermost.
Order = tuple[int, ...]
# The shape and strides of a tensor operand. The strides of a contiguous one are None.
Strided = tuple[Shape, Shape | None]


class Layout(NamedTuple):
    """How an op orders the dimensions of its results in memory."""

    # Takes the results' shapes, the tensor operands in order, and the call's static arguments by
    # name. Returns each result's order, or None for row-major. Answers are cached.
    orders: Callable[[Sequence[Shape], Sequence[Strided], dict[str, Any]], Sequence[Order | None]]
    # Whether to ask even when every operand is contiguous.
    always: bool = False


def _like_first_operand(
    shapes: Sequence[Shape], operands: Sequence[Strided], statics: dict[str, Any]
) -> list[Order | None]:
    for shape, strides in operands:
        order = _transposition(shape, strides)
        if order is not None:
            return [order if order and shape == result else None for result in shapes]
    return [None] * len(shapes)


@functools.lru_cache(1024)
def _transposition(shape: Shape, strides: Shape | None) -> Order | None:
    """Return the dimensions in memory order: none if that is row-major, and None if any fits."""
    steps = strides or geometry.contiguous_strides(shape)
    moving = [dim for dim, size in enumerate(shape) if size > 1 and steps[dim]]
    if len(moving) < 2:
        return None
    ordered = sorted(moving, key=lambda dim: -steps[dim])
    moved = dict(zip(moving, ordered))
    return () if ordered == moving else tuple(moved.get(dim, dim) for dim in range(len(shape)))


# A transposed operand gives a transposed result.
ELEMENTWISE = Layout(_like_first_operand)

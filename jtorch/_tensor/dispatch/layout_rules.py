"""Rules for the strides of an op's results, which the `layout=` option of `@op` names.

Strides decide whether a later `view` works, so they follow those of PyTorch on the CPU. They cost
no copy in a program, where XLA chooses the real layout. A rule that serves one op lies beside it.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from jtorch._core import geometry
from jtorch._core.geometry import channels_last_order, looks_channels_last
from jtorch._core.size import Shape

# Dimensions from the outermost in memory to the innermost.
Order = tuple[int, ...]
# The shape and strides of a tensor operand. The strides of a contiguous one are None.
Strided = tuple[Shape, Shape | None]
Statics = dict[str, Any]


class Layout(NamedTuple):
    """How an op orders the dimensions of its results in memory."""

    # Takes the results' shapes, the tensor operands in order, and the call's static arguments by
    # name. Returns each result's order, or None for row-major. Answers are cached.
    orders: Callable[[Sequence[Shape], Sequence[Strided], Statics], Sequence[Order | None]]
    # Whether to ask even when every operand is contiguous.
    always: bool = False


def each_result(
    rule: Callable[[Shape, Sequence[Strided], Statics], Sequence[int] | None], always: bool = False
) -> Layout:
    """Return the layout that asks `rule(shape, operands, statics)` for each result's order."""

    def orders(shapes: Sequence[Shape], operands: Sequence[Strided], statics: Statics) -> Any:
        return [needed(shape, rule(shape, operands, statics)) for shape in shapes]

    return Layout(orders, always)


def needed(shape: Shape, order: Sequence[int] | None) -> Order | None:
    """Return an order for a shape, or None if it is as good as row-major."""
    if order is None or len(order) != len(shape) or 0 in shape:
        return None
    strides = geometry.kept_strides(shape, geometry.packed_strides(shape, order))
    return None if strides is None else tuple(order)


def strides_in(operand: Strided) -> Shape:
    """Return an operand's strides, even if it is contiguous."""
    return operand[1] or geometry.contiguous_strides(operand[0])


def is_packed(operand: Strided) -> bool:
    """Return whether an operand is contiguous, as channels-last images of one channel are."""
    return geometry.is_contiguous(operand[0], strides_in(operand))


def common_order(shape: Shape, operands: Sequence[Strided]) -> list[int]:
    """Return the order in which an elementwise op walks operands that broadcast to `shape`.

    The first operand that moves along two dimensions ranks them. That is only a partial order, so
    the way of sorting matters.
    """
    rank, rows = len(shape), []
    for operand in operands:
        sizes = operand[0]
        if len(sizes) <= rank:
            own = zip(sizes, strides_in(operand), shape[rank - len(sizes) :])
            rows.append([0] * (rank - len(sizes)) + [0 if n == 1 != m else by for n, by, m in own])

    def is_outside(first: int, second: int) -> bool | None:
        for steps in (row for row in rows if row[first] and row[second]):
            if steps[first] != steps[second] or shape[first] > shape[second]:
                return steps[first] >= steps[second]
        return None

    order = [*range(rank)]
    for start in reversed(range(rank)):
        at = start
        for inner in range(start + 1, rank):
            verdict = is_outside(order[inner], order[at])
            if verdict:
                order[at], order[inner], at = order[inner], order[at], inner
            elif verdict is not None:
                break
    return order


def elementwise_order(shape: Shape, operands: Sequence[Strided]) -> list[int] | None:
    """Return the `common_order`, or None if the operands are all contiguous and of that shape."""
    are_alike = all(each[0] == shape and is_packed(each) for each in operands)
    return None if are_alike else common_order(shape, operands)


def with_unit_dim(operand: Strided, dim: int) -> Strided:
    """Return an operand as `unsqueeze` leaves it."""
    return geometry.unsqueeze(operand[0], strides_in(operand), dim)[:2]


def column_major_order(rank: int) -> Order | None:
    """Return the order of a batch of matrices that are stored by columns."""
    return (*range(rank - 2), rank - 1, rank - 2) if rank > 1 else None


def following(*positions: int) -> Layout:
    """Return the layout of an elementwise op that consults only these tensor operands, in turn."""
    return each_result(
        lambda shape, operands, _: elementwise_order(
            shape, [operands[at] for at in positions if at < len(operands)]
        )
    )


def by_columns(*positions: int) -> Layout:
    """Return the layout of a LAPACK routine, which stores the results at `positions` by columns."""

    def orders(shapes: Sequence[Shape], operands: Sequence[Strided], statics: Statics) -> Any:
        return [
            needed(shape, column_major_order(len(shape))) if at in positions else None
            for at, shape in enumerate(shapes)
        ]

    return Layout(orders, always=True)


def like_images(shape: Shape, operands: Sequence[Strided], statics: Statics) -> Order | None:
    """Return channels-last if the first operand looks so."""
    return channels_last_order(len(shape)) if looks_channels_last(*operands[0]) else None


def indexed_order(shape: Shape, operands: Sequence[Strided], statics: Statics) -> list[int]:
    """Return the order of a tensor indexed by others along `dims`: its own, then the indices'."""
    input, *indices = operands
    dims = statics["dims"]
    kept = [pair for dim, pair in enumerate(zip(input[0], strides_in(input))) if dim not in dims]
    at = dims[0] if dims[-1] - dims[0] < len(dims) else 0
    spread = [*kept[:at], *[(1, 0)] * (len(shape) - len(kept)), *kept[at:]]
    after = len(kept) - at
    aligned = [(each[0] + (1,) * after, strides_in(each) + (0,) * after) for each in indices]
    return common_order(
        shape, [(tuple(n for n, _ in spread), tuple(by for _, by in spread)), *aligned]
    )


# A transposed operand gives a transposed result.
ELEMENTWISE = each_result(lambda shape, operands, _: elementwise_order(shape, operands))
# The same, for an op of two operands that takes a number as a tensor with no dimensions.
BINARY = each_result(
    lambda shape, operands, _: elementwise_order(shape, [*operands, ((), None)][:2])
)
# The result is laid out as a clone of the first operand would be.
LIKE_INPUT = each_result(lambda shape, operands, _: common_order(shape, operands[:1]))
# A channels-last input gives a channels-last result, and any other a contiguous one.
LIKE_IMAGES = each_result(like_images)

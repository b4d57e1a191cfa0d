"""Views as arithmetic on sizes and strides.

A rule takes a shape, its strides and the view's arguments. It returns the view's shape, its
strides and how far its first element lies past the parent's.
"""

import math
from collections.abc import Sequence

from jtorch._core.size import Shape, wrap_dim, wrap_dims

Geometry = tuple[Shape, Shape, int]


def contiguous_strides(shape: Sequence[int]) -> Shape:
    """Return the strides of a row-major array."""
    strides, step = [], 1
    for size in reversed(shape):
        strides.append(step)
        step *= size or 1
    return tuple(reversed(strides))


def is_contiguous(shape: Shape, strides: Shape) -> bool:
    """Return whether the elements lie in row-major order with no gaps."""
    step = 1
    for size, stride in zip(reversed(shape), reversed(strides)):
        if size != 1 and stride != step:
            return 0 in shape
        step *= size
    return True


def channels_last_order(rank: int) -> Shape:
    """Return the order that has dimension 1 innermost."""
    return (0, *range(2, rank), 1)


def looks_channels_last(shape: Shape, strides: Shape | None) -> bool:
    """Return whether a batch of images or volumes lies with its channels innermost, or gaps."""
    if strides is None or len(shape) not in (4, 5) or not strides[1] or 0 in shape:
        return False
    reach = 0
    for dim in reversed(channels_last_order(len(shape))):
        if strides[dim] < reach or (dim == 0 and reach == strides[1]):
            return False
        reach = strides[dim] * shape[dim]
    return True


def kept_strides(shape: Shape, strides: Shape) -> Shape | None:
    """Return the strides that a tensor must remember, or None if row-major ones would do as well.

    Images of one channel or one pixel are contiguous in either format, but pass theirs on.
    """
    is_plain = is_contiguous(shape, strides) and not looks_channels_last(shape, strides)
    return None if is_plain else strides


def packed_strides(shape: Shape, order: Sequence[int]) -> Shape:
    """Return the strides of a dense array whose dimensions lie in memory in `order`."""
    steps = dict(zip(order, contiguous_strides([shape[dim] for dim in order])))
    return tuple([steps[dim] for dim in range(len(shape))])


def span(shape: Shape, strides: Shape) -> int:
    """Return the number of storage elements from the view's first to its last."""
    return 0 if 0 in shape else 1 + sum((n - 1) * stride for n, stride in zip(shape, strides))


def memory_order(strides: Shape) -> list[int]:
    """Return the dimensions from the outermost in memory to the innermost."""
    return sorted(range(len(strides)), key=lambda dim: -strides[dim])


def is_dense(shape: Shape, strides: Shape) -> bool:
    """Return whether some order of the dimensions is contiguous."""
    return is_contiguous(*permute(shape, strides, memory_order(strides))[:2])


def may_overlap(shape: Shape, strides: Shape) -> bool:
    """Return False if no two elements of the view share a place."""
    reach = 0
    for stride, size in sorted(zip(strides, shape)):
        if size > 1 and stride <= reach:
            return True
        reach += (size - 1) * stride
    return False


def repeated_dims(shape: Shape, strides: Shape) -> list[int]:
    """Return the dimensions along which `expand` has repeated an element."""
    return [
        dim for dim, (size, stride) in enumerate(zip(shape, strides)) if size > 1 and not stride
    ]


def infer_shape(shape: Shape, numel: int) -> Shape:
    """Return `shape` with its -1 replaced, checking that it has `numel` elements."""
    if min(shape, default=0) < -1:
        raise RuntimeError(f"invalid shape dimension {min(shape)} in shape {list(shape)}")
    if shape.count(-1) > 1:
        raise RuntimeError(f"only one dimension can be inferred, but got shape {list(shape)}")
    known = abs(math.prod(shape))
    if -1 in shape and known == numel == 0:
        raise RuntimeError(
            f"cannot reshape tensor of 0 elements into shape {list(shape)} because the "
            "unspecified dimension size -1 can be any value and is ambiguous"
        )
    if -1 in shape and known and numel % known == 0:
        return tuple(numel // known if size == -1 else size for size in shape)
    if -1 in shape or known != numel:
        raise RuntimeError(f"shape '{list(shape)}' is invalid for input of size {numel}")
    return shape


def reshape(shape: Shape, strides: Shape, wanted: Shape) -> Geometry | None:
    """Regroup the dimensions, or return None if that takes a copy."""
    wanted = infer_shape(wanted, math.prod(shape))
    if is_contiguous(shape, strides):
        return wanted, contiguous_strides(wanted), 0
    old = [(size, stride) for size, stride in zip(shape, strides) if size != 1]
    # `left` evenly spaced elements, `step` apart, remain in the run that is being divided up.
    result, left, step = [], 1, 1
    for size in reversed(wanted):
        while left % size:
            outer, stride = old.pop()
            if left == 1:
                step = stride
            elif stride != left * step:
                return None
            left *= outer
        result.append(step)
        left, step = left // size, step * size
    return wanted, tuple(reversed(result)), 0


def identity(shape: Shape, strides: Shape) -> Geometry:
    """Keep everything."""
    return shape, strides, 0


def permute(shape: Shape, strides: Shape, dims: Sequence[int]) -> Geometry:
    """Reorder the dimensions."""
    if len(dims) != len(shape):
        raise RuntimeError(
            f"permute: the tensor has {len(shape)} dimensions, but {len(dims)} were ordered: "
            f"{list(dims)}"
        )
    dims = wrap_dims(dims, len(shape))
    return tuple([shape[dim] for dim in dims]), tuple([strides[dim] for dim in dims]), 0


def transpose(shape: Shape, strides: Shape, first: int, second: int) -> Geometry:
    """Swap two dimensions."""
    first, second = wrap_dim(first, len(shape)), wrap_dim(second, len(shape))
    if first == second:
        return shape, strides, 0
    sizes, steps = list(shape), list(strides)
    sizes[first], sizes[second] = sizes[second], sizes[first]
    steps[first], steps[second] = steps[second], steps[first]
    return tuple(sizes), tuple(steps), 0


def expand(shape: Shape, strides: Shape, wanted: Shape) -> Geometry:
    """Repeat dimensions of size one, and add leading ones."""
    added = len(wanted) - len(shape)
    if added < 0:
        raise RuntimeError(
            f"expand: the number of sizes provided ({len(wanted)}) must be greater or equal to "
            f"the number of dimensions in the tensor ({len(shape)})"
        )
    sizes, steps = [], []
    for dim, want in enumerate(wanted):
        size, stride = (1, 0) if dim < added else (shape[dim - added], strides[dim - added])
        want = size if want == -1 and dim >= added else want
        if want < 0 or size not in (1, want):
            raise RuntimeError(
                f"The expanded size of the tensor ({want}) must match the existing size ({size}) "
                f"at non-singleton dimension {dim}.  Target sizes: {list(wanted)}.  "
                f"Tensor sizes: {list(shape)}"
            )
        sizes.append(want)
        steps.append(stride if size == want else 0)
    return tuple(sizes), tuple(steps), 0


def unsqueeze(shape: Shape, strides: Shape, dim: int) -> Geometry:
    """Insert a dimension of size one."""
    dim = wrap_dim(dim, len(shape) + 1)
    stride = shape[dim] * strides[dim] if dim < len(shape) else 1
    return (*shape[:dim], 1, *shape[dim:]), (*strides[:dim], stride, *strides[dim:]), 0


def squeeze(shape: Shape, strides: Shape, dims: Sequence[int] | None) -> Geometry:
    """Drop those of `dims`, or of all dimensions, that have size one."""
    chosen = range(len(shape)) if dims is None else wrap_dims(dims, len(shape))
    kept = [dim for dim, size in enumerate(shape) if size != 1 or dim not in chosen]
    return tuple([shape[dim] for dim in kept]), tuple([strides[dim] for dim in kept]), 0


def subscript(shape: Shape, strides: Shape, items: Sequence[object]) -> Geometry:
    """Apply an index of integers, None, one Ellipsis and slices given as (start, stop, step)."""
    skipped = len(shape) - len(items) + items.count(None) + items.count(...)
    if skipped < 0:
        raise IndexError(f"too many indices for tensor of dimension {len(shape)}")
    sizes: list[int] = []
    steps: list[int] = []
    dim = offset = 0
    for item in items:
        if isinstance(item, tuple):
            if item[2] is not None and item[2] <= 0:
                raise ValueError(f"step must be greater than zero, but got {item[2]}")
            kept = range(*slice(*item).indices(shape[dim]))
            sizes.append(len(kept))
            steps.append(strides[dim] * kept.step)
            offset += strides[dim] * kept.start
            dim += 1
        elif isinstance(item, int):
            if not -shape[dim] <= item < shape[dim]:
                raise IndexError(
                    f"index {item} is out of bounds for dimension {dim} with size {shape[dim]}"
                )
            offset += strides[dim] * (item % shape[dim])
            dim += 1
        elif item is None:
            sizes.append(1)
            steps.append(shape[dim] * strides[dim] if dim < len(shape) else 1)
        else:
            sizes += shape[dim : dim + skipped]
            steps += strides[dim : dim + skipped]
            dim, skipped = dim + skipped, 0
    return (*sizes, *shape[dim:]), (*steps, *strides[dim:]), offset


def diagonal(shape: Shape, strides: Shape, offset: int, dim1: int, dim2: int) -> Geometry:
    """Replace two dimensions by their diagonal, which goes last."""
    dim1, dim2 = wrap_dim(dim1, len(shape)), wrap_dim(dim2, len(shape))
    if dim1 == dim2:
        raise RuntimeError(f"diagonal dimensions cannot be identical {dim1}, {dim2}")
    row, column = max(-offset, 0), max(offset, 0)
    length = max(min(shape[dim1] - row, shape[dim2] - column), 0)
    others = [dim for dim in range(len(shape)) if dim not in (dim1, dim2)]
    return (
        (*(shape[dim] for dim in others), length),
        (*(strides[dim] for dim in others), strides[dim1] + strides[dim2]),
        row * strides[dim1] + column * strides[dim2] if length else 0,
    )


def unfold(shape: Shape, strides: Shape, dim: int, size: int, step: int) -> Geometry:
    """Slide a window along one dimension. The window goes last."""
    dim = wrap_dim(dim, len(shape))
    length = shape[dim] if shape else 1
    if not 0 <= size <= length:
        raise RuntimeError(
            f"maximum size for tensor at dimension {dim} is {length} but size is {size}"
        )
    if step <= 0:
        raise RuntimeError(f"step is {step} but must be > 0")
    if not shape:
        return (size,), (1,), 0
    return (
        (*shape[:dim], (length - size) // step + 1, *shape[dim + 1 :], size),
        (*strides[:dim], strides[dim] * step, *strides[dim + 1 :], strides[dim]),
        0,
    )


def check_addressable(shape: Sequence[int], itemsize: int) -> None:
    """Raise if the bytes or the strides of a contiguous tensor cannot be counted in 64 bits."""
    if math.prod(shape) * itemsize >= 2**63:
        raise RuntimeError(f"Storage size calculation overflowed with sizes={list(shape)}")
    if math.prod(size or 1 for size in shape[1:]) >= 2**63:
        raise RuntimeError(f"Stride calculation overflowed with sizes={list(shape)}")

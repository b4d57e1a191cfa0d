"""Views: other windows on a tensor's memory. None of them computes anything."""

from collections.abc import Sequence
from operator import index
from typing import Any, overload

from jtorch._core import dtypes, geometry
from jtorch._core.size import ShapeLike, SizeOrShape, as_shape, broadcast_shape, wrap_dim, wrap_dims
from jtorch._tensor import (
    Tensor,
    alias,
    attribute,
    composite,
    method,
    offset_of,
    pieces,
    rebind,
    reshaped_copy,
    signed_like,
    strided_view,
    strides_of,
    view_of,
)

__all__ = [
    "as_strided", "broadcast_tensors", "broadcast_to", "chunk", "diagonal", "flatten",
    "imag", "moveaxis", "movedim", "narrow", "permute", "ravel", "real", "reshape", "select",
    "split", "split_with_sizes", "squeeze", "swapaxes", "swapdims", "t", "transpose", "unbind",
    "unflatten", "unsafe_chunk", "unsafe_split", "unsafe_split_with_sizes", "unsqueeze",
    "view_as_complex", "view_as_real",
]  # fmt: skip

_ALL = (None, None, None)


@overload
def view(self: Tensor, *sizes: SizeOrShape, size: ShapeLike | None = None) -> Tensor: ...
@overload
def view(self: Tensor, dtype: dtypes.dtype) -> Tensor: ...
@method
def view(self: Tensor, *sizes: Any, size: Any = None, dtype: Any = None) -> Tensor:
    """Return a view with another shape, or one that reads the same bytes as another dtype.

    The elements keep their row-major order, and nothing is copied. If the strides do not allow
    that, as often after `transpose`, it raises: `reshape` copies instead.

    Args:
        sizes: The new shape, as integers or as one sequence. One size may be -1, and is then
            worked out from the number of elements.
        dtype: The dtype to read the bytes as. The last dimension grows or shrinks to fit.

    Example:
        >>> torch.arange(6).view(2, -1)
        tensor([[0, 1, 2],
                [3, 4, 5]])
        >>> torch.tensor([1.0]).view(torch.int32)
        tensor([1065353216], dtype=torch.int32)
    """
    if dtype is not None or (sizes and isinstance(sizes[0], dtypes.dtype)):
        return _view_as_dtype(self, dtype or sizes[0])
    found = view_of(self, geometry.reshape, as_shape(sizes if size is None else (size,)))
    if found is None:
        raise RuntimeError(
            "view size is not compatible with input tensor's size and stride (sizes "
            f"{list(self.shape)}, strides {list(self.stride())}). Use .reshape(...) instead."
        )
    return found


def _view_as_dtype(input: Tensor, dtype: dtypes.dtype) -> Tensor:
    before, after = input.dtype.itemsize, dtype.itemsize
    shape, strides, offset = input._spec.shape, strides_of(input), offset_of(input)
    if before != after:
        if not shape or (strides[-1] != 1 and shape[-1] != 1):
            raise RuntimeError(
                f"the last dimension must have stride 1 to view {input.dtype} as {dtype}"
            )
        counts = (shape[-1], offset, *strides[:-1])
        if any(count * before % after for count in counts):
            raise RuntimeError(
                f"the last size, offset and strides {counts} must be divisible by "
                f"{after // before} to view {input.dtype} as {dtype}"
            )
        last, offset, *outer = (count * before // after for count in counts)
        shape, strides = (*shape[:-1], last), (*outer, 1)
    return strided_view(input.detach(), dtype, shape, strides, offset)


@composite(method=True)
def reshape(input: Tensor, *sizes: SizeOrShape, shape: ShapeLike | None = None) -> Tensor:
    """Return the elements in another shape: a view if the layout allows, or else a copy.

    The elements keep their row-major order.

    Args:
        sizes: The new shape, as integers or as one sequence. One size may be -1, and is then
            worked out from the number of elements.

    Example:
        >>> torch.arange(6).reshape(-1, 3)
        tensor([[0, 1, 2],
                [3, 4, 5]])
    """
    wanted = as_shape(sizes if shape is None else (shape,))
    found = view_of(input, geometry.reshape, wanted)
    return reshaped_copy(input, wanted) if found is None else found


@method
def view_as(self: Tensor, other: Tensor) -> Tensor:
    """Return a view with the shape of another tensor."""
    return view(self, other._spec.shape)


@method
def reshape_as(self: Tensor, other: Tensor) -> Tensor:
    """Return the elements in the shape of another tensor."""
    return reshape(self, other._spec.shape)


@composite(method=True)
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """Merge the dimensions from `start_dim` to `end_dim`.

    The result is a view if the layout allows, as with `reshape`.

    Args:
        start_dim: The first dimension to merge. Pass 1 to keep a batch dimension.
        end_dim: The last one, which is included.

    Example:
        >>> images = torch.zeros(8, 3, 4, 4)
        >>> torch.flatten(images, 1).shape, images.flatten().shape
        (torch.Size([8, 48]), torch.Size([384]))
    """
    shape = input._spec.size
    start, end = wrap_dim(start_dim, len(shape)), wrap_dim(end_dim, len(shape))
    if start > end:
        raise RuntimeError("flatten() has invalid args: start_dim cannot come after end_dim")
    if start == end and shape:
        return input
    return reshape(input, *shape[:start], shape[start : end + 1].numel(), *shape[end + 1 :])


@composite(method=True)
def ravel(input: Tensor) -> Tensor:
    """Return the elements as one contiguous dimension."""
    return view(input.contiguous(), input.numel())


@composite(method=True)
def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    """Split one dimension into several."""
    if not len(sizes):
        raise RuntimeError("unflatten: sizes must be non-empty")
    shape, at = input._spec.shape, wrap_dim(dim, input.ndim)
    parts = geometry.infer_shape(as_shape(sizes), input.size(at))
    return view(input, *shape[:at], *parts, *shape[at + 1 :])


@composite(method=True)
def permute(input: Tensor, *order: SizeOrShape, dims: ShapeLike | None = None) -> Tensor:
    """Return a view with the dimensions reordered.

    Args:
        order: Each dimension once, as integers or as one sequence. Dimension `i` of the result
            is dimension `order[i]` of `input`.

    Example:
        >>> torch.zeros(8, 32, 24, 3).permute(0, 3, 1, 2).shape
        torch.Size([8, 3, 32, 24])
    """
    return view_of(input, geometry.permute, as_shape(order if dims is None else (dims,)))


@composite(method=True)
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """Return a view with two dimensions swapped.

    No memory moves, so the result is usually not contiguous.

    Args:
        dim0: One dimension. A negative one counts from the end.
        dim1: The other.

    Example:
        >>> torch.zeros(2, 3, 4).transpose(-2, -1).shape
        torch.Size([2, 4, 3])
    """
    return view_of(input, geometry.transpose, index(dim0), index(dim1))


@composite(method=True)
def t(input: Tensor) -> Tensor:
    """Return the transpose of a tensor with at most two dimensions.

    The result is a view: `(rows, columns)` becomes `(columns, rows)`, and a vector stays as it is.

    Example:
        >>> torch.tensor([[1, 2, 3]]).t()
        tensor([[1],
                [2],
                [3]])
    """
    if input.ndim > 2:
        raise RuntimeError(f"t() expects a tensor with <= 2 dimensions, but self is {input.ndim}D")
    return view_of(input, geometry.transpose, 0, -1)


@attribute
def T(self: Tensor) -> Tensor:
    """A view with the dimensions reversed.

    For a matrix, that is its transpose. For a batch of matrices, use `mT`.

    Example:
        >>> torch.tensor([[1, 2], [3, 4]]).T
        tensor([[1, 3],
                [2, 4]])
    """
    return view_of(self, geometry.permute, tuple(reversed(range(self.ndim))))


@attribute
def mT(self: Tensor) -> Tensor:
    """A view with the last two dimensions swapped."""
    if self.ndim == 1:
        raise RuntimeError("tensor.mT is only supported on matrices or batches of matrices.")
    return view_of(self, geometry.transpose, -2 if self.ndim else 0, -1)


@composite(method=True)
def movedim(input: Tensor, source: int | Sequence[int], destination: int | Sequence[int]) -> Tensor:
    """Return a view with some dimensions moved to new places."""
    moved, places = wrap_dims(source, input.ndim), wrap_dims(destination, input.ndim)
    if len(moved) != len(places):
        raise RuntimeError(
            f"movedim: source {source} should contain the same number of dims as destination "
            f"{destination}"
        )
    placed, others = dict(zip(places, moved)), (d for d in range(input.ndim) if d not in moved)
    return permute(input, [placed[d] if d in placed else next(others) for d in range(input.ndim)])


@composite(method=True)
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """Return a view with a dimension of size one inserted.

    Args:
        dim: The new dimension's position in the result, so -1 puts it last.

    Example:
        >>> x = torch.zeros(3)
        >>> x.unsqueeze(0).shape, x.unsqueeze(-1).shape
        (torch.Size([1, 3]), torch.Size([3, 1]))
    """
    return view_of(input, geometry.unsqueeze, index(dim))


@composite(method=True)
def squeeze(input: Tensor, dim: int | Sequence[int] | None = None, *more: int) -> Tensor:
    """Return a view without those of the given dimensions, or of all, that have size one.

    Args:
        dim: One dimension or several. Any whose size is not one stays. Without `dim`, a batch
            of one loses its batch dimension too.

    Example:
        >>> x = torch.zeros(1, 3, 1)
        >>> x.squeeze().shape, x.squeeze(-1).shape
        (torch.Size([3]), torch.Size([1, 3]))
    """
    return view_of(input, geometry.squeeze, None if dim is None else as_shape((dim, *more)))


@method
def expand(self: Tensor, *sizes: SizeOrShape, size: ShapeLike | None = None) -> Tensor:
    """Return a view that repeats dimensions of size one. A size of -1 keeps a dimension.

    It takes no memory, since the repeats are one element. So `clone` it before writing to it.

    Args:
        sizes: The new shape, as integers or as one sequence. Extra dimensions go in front.

    Example:
        >>> torch.tensor([[1], [2]]).expand(-1, 3)
        tensor([[1, 1, 1],
                [2, 2, 2]])
    """
    return view_of(self, geometry.expand, as_shape(sizes if size is None else (size,)))


@method
def expand_as(self: Tensor, other: Tensor) -> Tensor:
    """Return a view expanded to the shape of another tensor.

    Args:
        other: The tensor whose shape is passed to `expand`.

    Example:
        >>> torch.tensor([1, 2]).expand_as(torch.zeros(2, 2))
        tensor([[1, 2],
                [1, 2]])
    """
    return view_of(self, geometry.expand, other._spec.shape)


@composite(method=True)
def broadcast_to(input: Tensor, size: Sequence[int]) -> Tensor:
    """Return a view expanded to `size`."""
    return expand(input, size)


def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    """Return views of the tensors, all expanded to one shape."""
    shape = broadcast_shape(*(tensor._spec.shape for tensor in tensors))
    return tuple(view_of(tensor, geometry.expand, shape) for tensor in tensors)


def _existing_dim(name: str, input: Tensor, dim: int, error: type = RuntimeError) -> int:
    if not input._spec.shape:
        raise error(f"{name}() cannot be applied to a 0-dim tensor.")
    return wrap_dim(dim, input.ndim)


@composite(method=True)
def select(input: Tensor, dim: int, index: int) -> Tensor:
    """Return the view at one position of a dimension, without that dimension."""
    lead = (_ALL,) * _existing_dim("select", input, dim, IndexError)
    return view_of(input, geometry.subscript, (*lead, index.__index__()))


@composite(method=True)
def narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    """Return the view of `length` positions of a dimension, from `start`."""
    if isinstance(start, Tensor) and (start.ndim or start.dtype.kind != "i"):
        raise RuntimeError("narrow(): start must be an 0-dim integral Tensor.")
    dim, start, length = _existing_dim("narrow", input, dim), index(start), index(length)
    size = input._spec.shape[dim]
    if length < 0:
        raise RuntimeError(f"narrow(): length must be non-negative, not {length}.")
    if not -size <= start <= size:
        raise IndexError(
            f"start out of range (expected to be in range of [{-size}, {size}], but got {start})"
        )
    start += size if start < 0 else 0
    if start + length > size:
        raise RuntimeError(f"start ({start}) + length ({length}) exceeds dimension size ({size}).")
    return view_of(input, geometry.subscript, (*(_ALL,) * dim, (start, start + length, None)))


@composite(method=True)
def split_with_sizes(input: Tensor, split_sizes: ShapeLike, dim: int = 0) -> tuple[Tensor, ...]:
    """Return consecutive views of the given sizes along a dimension."""
    dim, sizes = _existing_dim("split", input, dim), as_shape(split_sizes)
    if min(sizes, default=0) < 0 or sum(sizes) != input._spec.shape[dim]:
        raise RuntimeError(
            "split_with_sizes expects non-negative split_sizes that sum exactly to "
            f"{input.size(dim)} (input tensor's size at dimension {dim}), but got {list(sizes)}"
        )
    return pieces(input, dim, sizes)


@composite(method=True)
def split(
    tensor: Tensor,
    split_size_or_sections: SizeOrShape | None = None,
    dim: int = 0,
    *,
    split_size: SizeOrShape | None = None,
) -> tuple[Tensor, ...]:
    """Return consecutive views along a dimension, of one size or of listed sizes.

    To ask for a number of pieces instead, use `chunk`.

    Args:
        split_size_or_sections: The size of each piece, of which the last may be smaller, or a
            list of sizes that add up to the dimension's.
        dim: The dimension to cut.

    Example:
        >>> torch.arange(5).split(2)
        (tensor([0, 1]), tensor([2, 3]), tensor([4]))
        >>> torch.arange(5).split([1, 4])
        (tensor([0]), tensor([1, 2, 3, 4]))
    """
    size: Any = split_size_or_sections if split_size is None else split_size
    if isinstance(size, (list, tuple)):
        return split_with_sizes(tensor, size, dim)
    dim, size = _existing_dim("split", tensor, dim), index(size)
    total = tensor._spec.shape[dim]
    if size < 0 or (size == 0 and total):
        raise RuntimeError(f"split expects a positive split_size for {total} elements, not {size}")
    return pieces(tensor, dim, [min(size, total - at) for at in range(0, total, size or 1)] or [0])


@composite(method=True)
def chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    """Return at most `chunks` consecutive views along a dimension, equal but for the last."""
    dim = _existing_dim("chunk", input, dim)
    if chunks <= 0:
        raise RuntimeError(f"chunk expects `chunks` to be greater than 0, got: {chunks}")
    total = input._spec.shape[dim]
    return split(input, -(-total // chunks), dim) if total else pieces(input, dim, [0] * chunks)


@composite(method=True)
def unbind(input: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    """Return the view at every position of a dimension."""
    dim = _existing_dim("unbind", input, dim, IndexError)
    return pieces(input, dim, [1] * input._spec.shape[dim], drop=True)


@composite(method=True)
def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """Return a view of the diagonal of two dimensions, as the last dimension."""
    return view_of(input, geometry.diagonal, index(offset), index(dim1), index(dim2))


@method
def unfold(self: Tensor, dimension: int, size: int, step: int) -> Tensor:
    """Return a view of every window of `size` along a dimension, `step` apart."""
    return view_of(self, geometry.unfold, index(dimension), index(size), index(step))


@composite(method=True)
def as_strided(
    input: Tensor, size: ShapeLike, stride: ShapeLike, storage_offset: int | None = None
) -> Tensor:
    """Return any view of the tensor's storage."""
    offset = offset_of(input) if storage_offset is None else index(storage_offset)
    return strided_view(input, input.dtype, as_shape(size), as_shape(stride), offset)


def view_as_real(input: Tensor) -> Tensor:
    """Return a view of a complex tensor with its two parts as a last dimension."""
    if not input.is_complex():
        raise RuntimeError("view_as_real is only supported for complex tensors")
    strides = (*(2 * stride for stride in strides_of(input)), 1)
    return strided_view(
        input, input.dtype.to_real(), (*input.shape, 2), strides, 2 * offset_of(input)
    )


def view_as_complex(input: Tensor) -> Tensor:
    """Return a complex view of a tensor whose last dimension holds the two parts."""
    if input.dtype not in (dtypes.float32, dtypes.float64):
        raise RuntimeError(f"view_as_complex needs float32 or float64, not {input.dtype}")
    if input.shape[-1:] != (2,):
        raise RuntimeError("Tensor must have a last dimension of size 2")
    return squeeze(_complex_pairs(input), -1)


def _complex_pairs(input: Tensor) -> Tensor:
    pairs = _view_as_dtype(input, input.dtype.to_complex())
    return strided_view(input, pairs.dtype, pairs.shape, pairs.stride(), offset_of(pairs))


def real(input: Tensor) -> Tensor:
    """Return a view of the real parts."""
    return view_as_real(input)[..., 0] if input.is_complex() else input


def imag(input: Tensor) -> Tensor:
    """Return a view of the imaginary parts."""
    if not input.is_complex():
        raise RuntimeError("imag is not implemented for tensors with non-complex dtypes.")
    return view_as_real(input)[..., 1]


def _declare_rebinding(make_view: Any) -> None:
    """Add the method by which a tensor becomes one of its views, and nothing is written."""

    def in_place(self: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        was_leaf, found = self.is_leaf, make_view(self, *args, **kwargs)
        if was_leaf and found.requires_grad:
            raise RuntimeError(
                "a leaf Variable that requires grad is being used in an in-place operation."
            )
        rebind(self, found)
        return self

    in_place.__name__ = f"{make_view.__name__}_"
    in_place.__doc__ = f"Become the view that `{make_view.__name__}` gives."
    method(signed_like(in_place, make_view, in_place=True))


for _part in (real, imag):
    attribute(_part, writable=True)
for _view in (as_strided, squeeze, t, transpose, unsqueeze):
    _declare_rebinding(_view)

unsafe_chunk = alias(chunk, "unsafe_chunk")
unsafe_split = alias(split, "unsafe_split")
unsafe_split_with_sizes = alias(split_with_sizes, "unsafe_split_with_sizes")
moveaxis = alias(movedim, "moveaxis")
swapaxes = alias(transpose, "swapaxes")
swapdims = alias(transpose, "swapdims")

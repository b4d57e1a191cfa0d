"""Factories: tensors of a shape, or like another tensor, and evenly spaced numbers."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from jtorch._core import dtypes, geometry
from jtorch._core.devices import CPU
from jtorch._core.promotion import can_cast, number_dtype
from jtorch._core.settings import get_default_dtype, uninitialized_value
from jtorch._core.size import ShapeLike, SizeOrShape, as_shape
from jtorch._ops.creation.factory_options import Target, factory, target, target_like
from jtorch._ops.creation.from_data import tensor
from jtorch._tensor import (
    Spec,
    Tensor,
    checked_number,
    filled,
    from_host,
    from_storage,
    is_cheap_to_read,
    method,
)

__all__ = [
    "arange", "empty", "empty_like", "empty_permuted", "empty_strided", "eye", "fill",
    "full", "full_like", "linspace", "logspace", "ones", "ones_like", "scalar_tensor",
    "tril_indices", "triu_indices", "zeros", "zeros_like",
]  # fmt: skip


def _number(value: Any) -> Any:
    """Return a number, or a tensor or an array that holds one, as a plain Python number."""
    if value.__class__ in dtypes.BY_PYTHON:
        return value
    if isinstance(value, Tensor | np.generic | np.ndarray):
        return value.item()
    for kind in dtypes.BY_PYTHON:
        if isinstance(value, kind):
            return kind(value)
    raise TypeError(f"expected a number, not {type(value).__name__}")


def shape_argument(sizes: Sequence[Any], size: Any) -> tuple[int, ...]:
    """Return the shape that a factory was given as `*sizes` or as `size=`."""
    if bool(sizes) == (size is not None):
        raise TypeError("give the size once: as integers, as a sequence, or as size=")
    return as_shape(sizes or (size,))


def _filled(wanted: Target, shape: tuple[int, ...], value: Any) -> Tensor:
    if isinstance(value, Tensor) and not value.ndim and not is_cheap_to_read(value):
        # Reading the number would split the fused program.
        return _blank(wanted.spec(shape)).copy_(value.detach())
    return filled(wanted.spec(shape), checked_number(_number(value), wanted.dtype))


def _blank(spec: Spec) -> Tensor:
    if (value := uninitialized_value(spec.dtype)) or spec.device is not CPU:
        return filled(spec, value)
    try:
        # The system does not back these pages until they are written.
        return from_host(np.zeros(spec.shape, spec.dtype.numpy))
    except ValueError:
        geometry.check_addressable(spec.shape, spec.dtype.itemsize)
        raise


@factory
def full(size: ShapeLike, fill_value: Tensor | complex, **options: Any) -> Tensor:
    """Return a tensor that holds one number throughout.

    Args:
        size: The shape, as a sequence.
        fill_value: The number. Unless `dtype` is given, a bool gives bool, an integer int64 and
            a float the default dtype. The keywords are those of `zeros`.

    Example:
        >>> torch.full((2, 2), 7)
        tensor([[7, 7],
                [7, 7]])
    """
    if isinstance(fill_value, Tensor):
        kind = {"b": bool, "i": int, "f": float, "c": complex}[fill_value.dtype.kind]
    else:
        kind = type(_number(fill_value))
    wanted = target(number_dtype(kind), **options)
    return wanted.finish(_filled(wanted, as_shape(size), fill_value))


@factory
def scalar_tensor(s: Tensor | complex, **options: Any) -> Tensor:
    """Return a number as a tensor with no dimensions, by default of the default dtype."""
    wanted = target(get_default_dtype(), **options)
    return wanted.finish(_filled(wanted, (), s))


@factory
def zeros(*sizes: SizeOrShape, size: ShapeLike | None = None, **options: Any) -> Tensor:
    """Return a tensor of zeros.

    Args:
        sizes: The shape, as integers or as one sequence. It may be given as `size=` instead.
        dtype: The type of the elements. It defaults to `get_default_dtype()`, at first float32.
        device: Where the tensor lives. It defaults to `get_default_device()`, at first the CPU.
        layout: `strided`, or `sparse_coo` for a sparse tensor.
        requires_grad: Record operations on the tensor for autograd.
        pin_memory: Use CPU memory that a GPU can read directly.
        memory_format: The order of the dimensions in memory.
        options: TensorOptions, which give whichever of the settings above are not passed.

    Example:
        >>> torch.zeros(2, 3)
        tensor([[0., 0., 0.],
                [0., 0., 0.]])
        >>> torch.zeros((2,), dtype=torch.long)
        tensor([0, 0])
    """
    wanted = target(get_default_dtype(), **options)
    return wanted.finish(filled(wanted.spec(shape_argument(sizes, size)), 0))


@factory
def ones(*sizes: SizeOrShape, size: ShapeLike | None = None, **options: Any) -> Tensor:
    """Return a tensor of ones.

    Args:
        sizes: The shape, as integers or as one sequence. The keywords are those of `zeros`.

    Example:
        >>> torch.ones(2, 3)
        tensor([[1., 1., 1.],
                [1., 1., 1.]])
    """
    wanted = target(get_default_dtype(), **options)
    return wanted.finish(filled(wanted.spec(shape_argument(sizes, size)), 1))


@factory
def empty(*sizes: SizeOrShape, size: ShapeLike | None = None, **options: Any) -> Tensor:
    """Return a tensor whose contents are unspecified.

    Write to every element before reading it.

    Args:
        sizes: The shape, as integers or as one sequence. The keywords are those of `zeros`.

    Example:
        >>> torch.empty(2, 2).fill_(3)
        tensor([[3., 3.],
                [3., 3.]])
    """
    wanted = target(get_default_dtype(), **options)
    return wanted.finish(_blank(wanted.spec(shape_argument(sizes, size))))


def _blank_strided(wanted: Target, size: Any, stride: Any) -> Tensor:
    shape, strides = wanted.spec(as_shape(size)).shape, as_shape(stride)
    flat = _blank(wanted.spec((max(geometry.span(shape, strides), 0),)))
    return wanted.finish(from_storage(flat.untyped_storage(), wanted.dtype, shape, strides))


@factory
def empty_strided(size: ShapeLike, stride: ShapeLike, **options: Any) -> Tensor:
    """Return a tensor with the given strides, whose contents are unspecified."""
    return _blank_strided(target(get_default_dtype(), **options), size, stride)


@factory
def empty_permuted(size: Sequence[int], physical_layout: Sequence[int], **options: Any) -> Tensor:
    """Return an unspecified tensor whose dimensions lie in memory in the order given."""
    if sorted(physical_layout) != list(range(len(size))):
        raise RuntimeError(
            f"physical_layout must list each of the {len(size)} dimensions once, counting from 0, "
            f"but got {list(physical_layout)}"
        )
    packed = geometry.contiguous_strides([size[dim] for dim in physical_layout])
    return empty_strided(
        size, [step for _, step in sorted(zip(physical_layout, packed))], **options
    )


@factory
def full_like(input: Tensor, fill_value: Tensor | complex, **options: Any) -> Tensor:
    """Return a tensor like `input` that holds one number throughout."""
    wanted = target_like(input, options)
    return wanted.finish(_filled(wanted, input._spec.shape, fill_value), input)


@factory
def zeros_like(input: Tensor, **options: Any) -> Tensor:
    """Return a tensor of zeros like `input`.

    It has the shape of `input` and, unless keywords of `zeros` say otherwise, its dtype, device
    and memory format. It has no history.

    Example:
        >>> torch.zeros_like(torch.tensor([[1, 2, 3]]))
        tensor([[0, 0, 0]])
    """
    wanted = target_like(input, options)
    return wanted.finish(filled(wanted.spec(input._spec.shape), 0), input)


@factory
def ones_like(input: Tensor, **options: Any) -> Tensor:
    """Return a tensor of ones like `input`.

    It has the shape of `input` and, unless keywords of `zeros` say otherwise, its dtype, device
    and memory format. It has no history.

    Example:
        >>> torch.ones_like(torch.zeros(3), dtype=torch.bool)
        tensor([True, True, True])
    """
    return full_like(input, 1, **options)


@factory
def empty_like(input: Tensor, **options: Any) -> Tensor:
    """Return a tensor like `input` whose contents are unspecified."""
    wanted = target_like(input, options)
    return wanted.finish(_blank(wanted.spec(input._spec.shape)), input)


def fill(input: Tensor, value: Tensor | complex) -> Tensor:
    """Return a copy of `input` with every element set to `value`."""
    return input.clone().fill_(value)


@method
@factory
def new_tensor(self: Tensor, data: Any, **options: Any) -> Tensor:
    """Return a copy of `data`, by default with this tensor's dtype and device."""
    wanted = target(self.dtype, self.device, **options)
    return wanted.finish(tensor(data, dtype=wanted.dtype, device=wanted.device))


@method
@factory
def new_full(self: Tensor, size: ShapeLike, fill_value: Tensor | complex, **options: Any) -> Tensor:
    """Return a tensor of one number, by default with this one's dtype and device."""
    wanted = target_like(self, options)
    return wanted.finish(_filled(wanted, as_shape(size), fill_value))


@method
@factory
def new_zeros(
    self: Tensor, *sizes: SizeOrShape, size: ShapeLike | None = None, **options: Any
) -> Tensor:
    """Return zeros, by default with this tensor's dtype and device.

    Args:
        sizes: The shape, as integers or as one sequence. The keywords are those of `zeros`.

    Example:
        >>> torch.ones(5, dtype=torch.float64).new_zeros(1, 2)
        tensor([[0., 0.]], dtype=torch.float64)
    """
    return new_full(self, shape_argument(sizes, size), 0, **options)


@method
@factory
def new_ones(
    self: Tensor, *sizes: SizeOrShape, size: ShapeLike | None = None, **options: Any
) -> Tensor:
    """Return ones, by default with this tensor's dtype and device."""
    return new_full(self, shape_argument(sizes, size), 1, **options)


@method
@factory
def new_empty(
    self: Tensor, *sizes: SizeOrShape, size: ShapeLike | None = None, **options: Any
) -> Tensor:
    """Return an unspecified tensor, by default with this one's dtype and device."""
    wanted = target_like(self, options)
    return wanted.finish(_blank(wanted.spec(shape_argument(sizes, size))))


@method
@factory
def new_empty_strided(self: Tensor, size: ShapeLike, stride: ShapeLike, **options: Any) -> Tensor:
    """Return an unspecified tensor with the given strides, and this one's dtype and device."""
    return _blank_strided(target_like(self, options), size, stride)


@factory
def eye(n: int, m: int | None = None, **options: Any) -> Tensor:
    """Return a matrix of `n` rows and `m` columns, with ones on its diagonal.

    Args:
        n: The number of rows.
        m: The number of columns, by default `n`. The keywords are those of `zeros`.

    Example:
        >>> torch.eye(2, 3)
        tensor([[1., 0., 0.],
                [0., 1., 0.]])
    """
    wanted = target(get_default_dtype(), **options)
    n, m = operator.index(n), operator.index(n if m is None else m)
    if min(n, m) < 0:
        raise RuntimeError(
            f"{'n' if n < 0 else 'm'} must be greater or equal to 0, got {min(n, m)}"
        )
    return wanted.holding(np.eye(n, m, dtype=wanted.dtype.numpy))


@factory
def arange(
    start: Tensor | float = 0,
    end: Tensor | float | None = None,
    step: Tensor | float = 1,
    **options: Any,
) -> Tensor:
    """Return the numbers from `start` up to, but not including, `end`, `step` apart.

    The result is a vector of `ceil((end - start) / step)` numbers: int64 if all three are
    integers, or else of the default dtype. With a fractional step, rounding may add an element
    at the end, which `linspace` avoids. The keywords are those of `zeros`.

    Args:
        start: The first number. Given alone, it is `end`, and the first number is 0.
        end: The bound.
        step: The difference between neighbours, which may be negative.

    Example:
        >>> torch.arange(4)
        tensor([0, 1, 2, 3])
        >>> torch.arange(1, 0, -0.25)
        tensor([1.0000, 0.7500, 0.5000, 0.2500])
    """
    start, end, step = map(_number, (0, start, step) if end is None else (start, end, step))
    whole = isinstance(start + end + step, int)
    wanted = target(dtypes.int64 if whole else get_default_dtype(), **options)
    if wanted.dtype.kind in "bc" or isinstance(start + end + step, complex):
        raise NotImplementedError(f"\"arange\" not implemented for '{wanted.dtype.title}'")
    if wanted.dtype is dtypes.int64 and not whole and math.isfinite(start + end + step):
        if step and not int(step):
            raise ValueError(f"step must be nonzero, but {step} is 0 as an int64")
        start, end, step = int(start), int(end), int(step)
    if not step or math.isnan(step):
        raise RuntimeError("step must be nonzero")
    if not (math.isfinite(start) and math.isfinite(end)):
        raise RuntimeError(f"unsupported range: {start} -> {end}")
    if (end - start) * step < 0:
        raise RuntimeError(
            f"upper bound and lower bound inconsistent with step sign: {start} -> {end} by {step}"
        )
    count = -((start - end) // step) if whole else (end - start) / step
    if count >= 2**63:
        raise RuntimeError(f"invalid size, possible overflow: {start} -> {end} by {step}")
    values = np.arange(math.ceil(count), dtype=np.int64)
    if wanted.dtype.kind == "i":
        start, step = int(start), int(step)
    return wanted.counting(values if whole and (start, step) == (0, 1) else values * step + start)


def _spaced(name: str, start: Any, end: Any, steps: int, options: Any) -> tuple[Target, Any, Any]:
    """Check the arguments of `linspace` or `logspace`. Return the target and both ends."""
    if any(isinstance(each, Tensor) and each.ndim for each in (start, end)):
        raise RuntimeError(f"{name} only supports 0-dimensional start and end tensors")
    if operator.index(steps) < 0:
        raise RuntimeError(f"number of steps must be non-negative, but got {steps}")
    start, end = _number(start), _number(end)
    natural = number_dtype(complex if isinstance(start + end, complex) else float)
    wanted = target(natural, **options)
    if natural.is_complex and not can_cast(natural, wanted.dtype):
        raise RuntimeError(
            f"{name}(): inferred dtype {natural} can't be safely cast to {wanted.dtype}"
        )
    if wanted.dtype.kind == "b" and steps > 1:
        raise NotImplementedError(f"\"{name}\" not implemented for 'Bool'")
    return wanted, start, end


@np.errstate(all="ignore")
def _from_both_ends(start: Any, end: Any, steps: int, precision: Any) -> np.ndarray:
    """Step inwards from each end, so that both are exact, by a step rounded to `precision`."""
    if steps < 2:
        return np.full(steps, start)
    start, end = precision(start), precision(end)
    step = ((end - start) / precision(steps - 1)).item()
    places, half = np.arange(steps), steps // 2
    return np.concatenate(
        [start.item() + step * places[:half], end.item() - step * places[::-1][half:]]
    )


@factory
def linspace(start: Tensor | complex, end: Tensor | complex, steps: int, **options: Any) -> Tensor:
    """Return `steps` evenly spaced numbers from `start` to `end`, both included.

    Element `i` is `start + i * (end - start) / (steps - 1)`. The keywords are those of `zeros`.

    Args:
        start: The first number.
        end: The last number, unless `steps` is 1.
        steps: The length of the result.

    Example:
        >>> torch.linspace(0, 1, 5)
        tensor([0.0000, 0.2500, 0.5000, 0.7500, 1.0000])
    """
    wanted, start, end = _spaced("linspace", start, end, steps, options)
    if wanted.dtype.is_inexact:
        return wanted.counting(_from_both_ends(start, end, steps, wanted.dtype.numpy.type))
    ends = [int(checked_number(each, wanted.dtype)) for each in (start, end)]
    return wanted.counting(_from_both_ends(ends[0], ends[1], steps, np.float64))


@factory
def logspace(
    start: Tensor | complex, end: Tensor | complex, steps: int, base: float = 10.0, **options: Any
) -> Tensor:
    """Return `base` to the power of `steps` evenly spaced numbers from `start` to `end`."""
    wanted, start, end = _spaced("logspace", start, end, steps, options)
    if not wanted.dtype.is_inexact and steps > 1:
        start, end = int(start), int(end)
    precision = np.complex128 if wanted.dtype.is_complex else np.float64
    with np.errstate(all="ignore"):
        return wanted.counting(precision(base) ** _from_both_ends(start, end, steps, precision))


def _triangle(indices: Any, row: int, col: int, offset: int, options: Any) -> Tensor:
    if min(row, col) < 0:
        raise RuntimeError(f"row and col must be non-negative, got {row} and {col}")
    return target(dtypes.int64, **options).holding(np.stack(indices(row, offset, col)))


@factory
def tril_indices(row: int, col: int, offset: int = 0, **options: Any) -> Tensor:
    """Return the rows, then the columns, of a matrix's elements on and below a diagonal."""
    return _triangle(np.tril_indices, row, col, offset, options)


@factory
def triu_indices(row: int, col: int, offset: int = 0, **options: Any) -> Tensor:
    """Return the rows, then the columns, of a matrix's elements on and above a diagonal."""
    return _triangle(np.triu_indices, row, col, offset, options)

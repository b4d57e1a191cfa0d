"""Uniform, normal and integer random numbers.

On the CPU they are PyTorch's, drawn at the call. On a GPU they are ops on a key.
"""

import functools
import math
import operator
import warnings
from collections.abc import Callable
from typing import Any, SupportsIndex, overload

import jax.numpy as jnp
import ml_dtypes
import numpy as np
from jax import Array, lax

from jtorch._core import dtypes, geometry
from jtorch._core.devices import CPU, META
from jtorch._core.settings import get_default_dtype
from jtorch._core.size import ShapeLike, SizeOrShape, as_shape, broadcast_shape
from jtorch._ops.creation.factories import empty_like, shape_argument
from jtorch._ops.creation.factory_options import factory, target, target_like
from jtorch._ops.random import keys
from jtorch._ops.random.generators import Generator, stream_for
from jtorch._ops.random.keys import next_key
from jtorch._tensor import (
    Exact,
    Operand,
    Scalar,
    Spec,
    Tensor,
    filled,
    from_host,
    from_storage,
    is_row_major,
    method,
    op,
    place_of,
    require,
    spec_of,
    view_of,
)

__all__ = [
    "Generator", "normal", "rand", "rand_like", "randint", "randint_like", "randn", "randn_like",
    "randperm",
]  # fmt: skip


def _shaped(spec: Spec, flat: np.ndarray) -> Tensor:
    return from_host(flat if len(spec.shape) == 1 else flat.reshape(spec.shape), spec.device)


def _from_key(sample: Any, spec: Spec, generator: Generator | None, *arguments: Any) -> Tensor:
    like = filled(spec, 0)
    if spec.device is META:  # Models are built there to be loaded quickly, so nothing is traced.
        return like
    return sample(like, next_key(spec.device, generator), *arguments)


def _from_parts(spec: Spec, draw: Callable[..., Tensor], *arguments: Any) -> Tensor:
    """Draw the real and imaginary parts of complex numbers."""
    parts = draw(spec_of((*spec.shape, 2), spec.dtype.to_real(), spec.device), *arguments)
    return from_storage(parts.untyped_storage(), spec.dtype, spec.shape)


def require_floating(name: str, dtype: dtypes.dtype) -> None:
    """Raise unless a sampler of real numbers can fill this dtype."""
    if dtype.kind != "f" or dtype.itemsize < 2:
        raise NotImplementedError(f"\"{name}\" not implemented for '{dtype.title}'")


def fill_with(tensor: Tensor, draw: Callable[..., Tensor], *arguments: Any) -> Tensor:
    """Write `draw(spec, *arguments)` into a tensor, in the order of its memory."""
    spec, strides, _ = place_of(tensor)
    if strides is None:
        return tensor._assign(draw(spec, *arguments))
    order = tuple(geometry.memory_order(strides))
    packed = view_of(tensor, geometry.permute, order)
    packed._assign(draw(packed._spec, *arguments))
    return tensor


def draw_uniform(spec: Spec, generator: Generator | None, low: float = 0, high: float = 1) -> Any:
    """Return a tensor of numbers in [low, high)."""
    if spec.dtype.is_complex:
        return _from_parts(spec, draw_uniform, generator, low, high)
    require_floating("uniform", spec.dtype)
    if not keys.draws_on_host(spec.device):
        return _from_key(_uniform, spec, generator, low, high)
    stream = stream_for(CPU, generator)
    return _shaped(spec, stream.uniform(spec.numel, spec.dtype.numpy, low, high))


@op(widen=False, differentiable=False)
def _uniform(like: Exact, key: Scalar, low: Scalar, high: Scalar) -> Array:
    unit = keys.uniform(key, like.shape, jnp.promote_types(like.dtype, "float32"))
    drawn = (unit * (high - low) + low).astype(like.dtype)
    return jnp.where(drawn == high, low, drawn)


def draw_normal(
    spec: Spec, generator: Generator | None, mean: float = 0, std: float = 1, blocks: bool = True
) -> Tensor:
    """Return a tensor of normal numbers. PyTorch draws `blocks` only for contiguous tensors."""
    if spec.dtype.is_complex:
        return _from_parts(spec, draw_normal, generator, mean, std / math.sqrt(2), blocks)
    require_floating("normal", spec.dtype)
    if not keys.draws_on_host(spec.device):
        return _from_key(_normal, spec, generator, mean, std)
    stream = stream_for(CPU, generator)
    if blocks:
        return _shaped(spec, stream.normal(spec.numel, spec.dtype.numpy, mean, std))
    return _shaped(spec, (stream.normal_in_turn(spec.numel) * std + mean).astype(spec.dtype.numpy))


@op(widen=False, differentiable=False)
def _normal(like: Exact, key: Scalar, mean: Scalar, std: Scalar) -> Array:
    unit = keys.normal(key, like.shape, jnp.promote_types(like.dtype, "float32"))
    return (unit * std + mean).astype(like.dtype)


@functools.cache
def _whole_numbers(dtype: dtypes.dtype) -> tuple[int, int]:
    """Return the ends of the range in which a dtype holds every integer."""
    if dtype.kind == "b":
        return 0, 1
    if dtype.kind == "i":
        limits = np.iinfo(dtype.numpy)
        return limits.min, limits.max
    require_floating("random", dtype)
    limit = 2 ** (ml_dtypes.finfo(dtype.numpy).nmant + 1)
    return -limit, limit


def _draw_integers(
    spec: Spec, generator: Generator | None, low: int, high: int, wide: bool | None = None
) -> Tensor:
    least, most = _whole_numbers(spec.dtype)
    if low >= high:
        raise RuntimeError(
            f"random_ expects 'from' to be less than 'to', but got from={low} >= to={high}"
        )
    for name, bound in (("from", low), ("to - 1", high - 1)):
        if not least <= bound <= most:
            raise RuntimeError(
                f"{name} is out of bounds for {spec.dtype.name}, which holds every integer only "
                f"from {least} to {most}: got {bound}"
            )
    if not keys.draws_on_host(spec.device):
        signed = [(number + 2**63) % 2**64 - 2**63 for number in (low, high - low)]
        return _from_key(_integers, spec, generator, *signed)
    drawn = stream_for(CPU, generator).integers(spec.numel, low, high - low, wide)
    return _shaped(spec, drawn.astype(spec.dtype.numpy, copy=False))


@op(widen=False, differentiable=False)
def _integers(like: Exact, key: Scalar, low: Scalar, span: Scalar) -> Array:
    bits = keys.wide_bits(key, like.shape)
    # A span of 2**64 arrives as zero.
    bits = jnp.where(span == 0, bits, bits % span.astype("uint64"))
    return (bits.astype("int64") + low).astype(like.dtype)


@method
def uniform_(
    self: Tensor,
    low: Tensor | float = 0,
    to: Tensor | float = 1,
    *,
    generator: Generator | None = None,
    **named: Any,
) -> Tensor:
    """Fill this tensor with numbers from `low`, which may be named `from`, up to `to`.

    Args:
        low: The lower bound, which may be drawn.
        to: The upper bound, which is never drawn.
        generator: The source of the numbers, by default the device's.

    Example:
        >>> torch.empty(3).uniform_(-1, 1, generator=torch.Generator().manual_seed(0))
        tensor([-0.0075,  0.5364, -0.8230])
    """
    low, high = float(_lower_bound(low, named)), float(to)
    if not low <= high:
        raise RuntimeError(
            f"uniform_ expects to return a [from, to) range, but found from={low:g} > to={high:g}"
        )
    if self.dtype.is_inexact:
        limit = float(ml_dtypes.finfo(self.dtype.numpy).max)
        if max(-low, high, high - low) > limit:
            raise RuntimeError(
                f"uniform_: the range from {low:g} to {high:g} is out of bounds for {self.dtype}"
            )
    return fill_with(self, draw_uniform, generator, low, high)


def _lower_bound(positional: Any, named: dict[str, Any]) -> Any:
    """Return the argument that PyTorch calls `from`, which no Python signature can."""
    if unknown := named.keys() - {"from"}:
        raise TypeError(f"got an unexpected keyword argument '{unknown.pop()}'")
    return named.get("from", positional)


def _checked_std(std: Any) -> float:
    if not std >= 0:
        raise RuntimeError(f"normal expects std >= 0.0, but found std {std:g}")
    return float(std)


@method
def normal_(
    self: Tensor,
    mean: Tensor | float = 0,
    std: Tensor | float = 1,
    *,
    generator: Generator | None = None,
) -> Tensor:
    """Fill this tensor with normal numbers.

    Args:
        mean: Their mean.
        std: Their standard deviation, which cannot be negative.
        generator: The source of the numbers, by default the device's.

    Example:
        >>> torch.empty(3).normal_(10, 0.1, generator=torch.Generator().manual_seed(0))
        tensor([10.1541,  9.9707,  9.7821])
    """
    _, strides, _ = place_of(self)
    blocks = strides is None
    return fill_with(self, draw_normal, generator, float(mean), _checked_std(std), blocks)


@method
def random_(self: Tensor, *bounds: Any, generator: Generator | None = None, **named: Any) -> Tensor:
    """Fill this tensor with integers: below `to`, from `from` up to `to`, or any from 0 up."""
    if "to" in named:
        bounds = (*bounds, named.pop("to"))
    if len(bounds) > 2:
        raise TypeError(f"random_() takes at most two bounds, but got {bounds}")
    low = operator.index(_lower_bound(bounds[0] if len(bounds) == 2 else 0, named))
    high = bounds[-1] if bounds else None
    high = _whole_numbers(self.dtype)[1] + 1 if high is None else operator.index(high)
    wide = None if bounds or named else self.dtype.itemsize == 8
    least, most = _whole_numbers(self.dtype)
    if self.is_floating_point() and low < high and not least <= low <= high - 1 <= most:
        return fill_with(self, _draw_rounded_integers, generator, low, high)
    return fill_with(self, _draw_integers, generator, low, high, wide)


def _draw_rounded_integers(spec: Spec, generator: Generator | None, low: int, high: int) -> Tensor:
    """Draw from a range in which a floating dtype lacks some integers, and stay inside it."""
    limits, inner = ml_dtypes.finfo(spec.dtype.numpy), []
    for name, bound, sign in (("from", low, -1), ("to - 1", high - 1, 1)):
        problem = f"{name} is out of bounds for {spec.dtype.name}"
        if abs(bound) > float(limits.max):
            raise RuntimeError(f"{problem}: got {bound}")
        if lost_bits := max((abs(bound) - 1).bit_length() - limits.nmant - 1, 0):
            warnings.warn(f"{problem}, which rounds integers as large as {bound}", stacklevel=5)
        inner.append(sign * (sign * bound >> lost_bits << lost_bits))
    if inner[0] > inner[1]:
        raise RuntimeError(f"random_: {spec.dtype.name} has no integer from {low} up to {high}")
    wide = spec_of(spec.shape, dtypes.int64, spec.device)
    return _draw_integers(wide, generator, inner[0], inner[1] + 1).to(spec.dtype)


@factory
def rand(
    *sizes: SizeOrShape,
    size: ShapeLike | None = None,
    generator: Generator | None = None,
    **options: Any,
) -> Tensor:
    """Return a tensor of numbers that are uniform in [0, 1).

    Args:
        sizes: The shape, as integers or as one sequence.
        generator: The source of the numbers, by default the device's, which `manual_seed` seeds.
            The other keywords are those of `zeros`.

    Example:
        >>> torch.rand(3, generator=torch.Generator().manual_seed(0))
        tensor([0.4963, 0.7682, 0.0885])
    """
    wanted = target(get_default_dtype(), **options)
    spec = wanted.spec(shape_argument(sizes, size))
    return wanted.finish(draw_uniform(spec, generator))


@factory
def randn(
    *sizes: SizeOrShape,
    size: ShapeLike | None = None,
    generator: Generator | None = None,
    **options: Any,
) -> Tensor:
    """Return a tensor of standard normal numbers.

    Their mean is 0 and their variance 1. For others, use `mean + std * randn(...)`.

    Args:
        sizes: The shape, as integers or as one sequence.
        generator: The source of the numbers, by default the device's, which `manual_seed` seeds.
            The other keywords are those of `zeros`.

    Example:
        >>> torch.randn(3, generator=torch.Generator().manual_seed(0))
        tensor([ 1.5410, -0.2934, -2.1788])
    """
    wanted = target(get_default_dtype(), **options)
    spec = wanted.spec(shape_argument(sizes, size))
    return wanted.finish(draw_normal(spec, generator))


def _bounds(name: str, given: tuple[Any, ...], low: Any, high: Any) -> tuple[int, int]:
    bounds = [each for each in (low, *given, high) if each is not None]
    if len(bounds) not in (1, 2):
        raise TypeError(f"{name}() takes `high`, or `low` and `high`, but got {bounds}")
    return operator.index(bounds[0]) if len(bounds) == 2 else 0, operator.index(bounds[-1])


@overload
def randint(
    high: SupportsIndex, size: ShapeLike, *, generator: Generator | None = None, **options: Any
) -> Tensor: ...
@overload
def randint(
    low: SupportsIndex,
    high: SupportsIndex,
    size: ShapeLike,
    *,
    generator: Generator | None = None,
    **options: Any,
) -> Tensor: ...
@factory  # type: ignore[misc]  # It sorts out the positional arguments itself.
def randint(
    *arguments: Any,
    low: int | None = None,
    high: int | None = None,
    size: ShapeLike | None = None,
    generator: Generator | None = None,
    **options: Any,
) -> Tensor:
    """Return integers in [low, high): `randint(high, size)` or `randint(low, high, size)`.

    Args:
        low: The least value, by default 0.
        high: One more than the greatest value.
        size: The shape, as a tuple or a list.
        generator: The source of the numbers, by default the device's. The other keywords are
            those of `zeros`, but the dtype defaults to int64.

    Example:
        >>> torch.randint(1, 7, (2, 3), generator=torch.Generator().manual_seed(0))
        tensor([[3, 4, 6],
                [1, 2, 4]])
    """
    if size is None and arguments:
        size, arguments = arguments[-1], arguments[:-1]
    if not isinstance(size, tuple | list):
        raise TypeError(f"randint(): argument 'size' must be tuple of ints, not {size!r}")
    wanted = target(dtypes.int64, **options)
    bounds = _bounds("randint", arguments, low, high)
    return wanted.finish(_draw_integers(wanted.spec(as_shape(size)), generator, *bounds))


@factory
def randperm(n: int, *, generator: Generator | None = None, **options: Any) -> Tensor:
    """Return the integers below `n` in random order.

    Args:
        n: The length of the result.
        generator: The source of the order, by default the device's. The other keywords are those
            of `zeros`, but the dtype defaults to int64.

    Example:
        >>> torch.randperm(5, generator=torch.Generator().manual_seed(0))
        tensor([4, 0, 1, 3, 2])
    """
    n, wanted = operator.index(n), target(dtypes.int64, **options)
    if n < 0:
        raise RuntimeError(f"n must be non-negative, got {n}")
    if n - 1 > _whole_numbers(wanted.dtype)[1]:
        raise RuntimeError(f"n cannot be greater than {wanted.dtype} can count, but got {n}")
    if not keys.draws_on_host(wanted.device):
        return wanted.finish(_from_key(_permutation, wanted.spec((n,)), generator))
    order = stream_for(CPU, generator).permutation(n)
    return wanted.finish(from_host(order.astype(wanted.dtype.numpy, copy=False)))


@op(widen=False, differentiable=False)
def _permutation(like: Exact, key: Scalar) -> Array:
    return jnp.argsort(keys.wide_bits(key, like.shape)).astype(like.dtype)


def _drawn_like(
    input: Tensor, options: dict[str, Any], fill: Any, draw: Any, generator: Generator | None
) -> Tensor:
    wanted = target_like(input, options)
    if wanted.memory_format is None and not input.is_sparse and is_row_major(input):
        return wanted.finish(draw(wanted.spec(input._spec.shape), generator))
    made = empty_like(input, **options)  # The numbers are drawn in the order of its memory.
    fill(made.detach(), generator=generator)
    return made


@factory
def rand_like(input: Tensor, *, generator: Generator | None = None, **options: Any) -> Tensor:
    """Return a tensor like `input` of numbers that are uniform in [0, 1)."""
    return _drawn_like(input, options, uniform_, draw_uniform, generator)


@factory
def randn_like(input: Tensor, *, generator: Generator | None = None, **options: Any) -> Tensor:
    """Return a tensor like `input` of standard normal numbers."""
    return _drawn_like(input, options, normal_, draw_normal, generator)


@factory
def randint_like(
    input: Tensor,
    *bounds: SupportsIndex,
    low: int | None = None,
    high: int | None = None,
    generator: Generator | None = None,
    **options: Any,
) -> Tensor:
    """Return a tensor like `input` of integers below `high`, or from `low` up to `high`."""
    made = empty_like(input, **options)
    fill_with(made.detach(), _draw_integers, generator, *_bounds("randint_like", bounds, low, high))
    return made


@factory
def normal(
    mean: Tensor | float,
    std: Tensor | float = 1.0,
    size: ShapeLike | None = None,
    *,
    generator: Generator | None = None,
    **options: Any,
) -> Tensor:
    """Return normal numbers. `mean` and `std` are tensors that broadcast, or numbers."""
    tensors = [each for each in (mean, std) if isinstance(each, Tensor)]
    if size is not None:
        wanted = target(get_default_dtype(), **options)
        spec = wanted.spec(as_shape(size))
        return wanted.finish(draw_normal(spec, generator, float(mean), _checked_std(std)))
    if not tensors or options.keys() - {"out"}:
        raise TypeError("normal() takes a tensor as mean or std, or else two numbers and a size")
    if not isinstance(std, Tensor):
        _checked_std(std)
    elif std.dtype.is_complex:
        raise RuntimeError("normal expects standard deviation to be non-complex")
    else:
        require(std >= 0, lambda: RuntimeError("normal expects all elements of std >= 0.0"))
    shape = broadcast_shape(*(each.shape for each in tensors))
    noise = draw_normal(spec_of(shape, tensors[0].dtype, tensors[0].device), generator)
    return _scale_and_shift(noise, std, mean, **options)


@op()
def _scale_and_shift(noise: Array, std: Operand, mean: Operand) -> Array:
    return lax.stop_gradient(noise * std + mean)

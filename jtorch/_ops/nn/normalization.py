"""Normalisation layers."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtorch._core.dtypes import from_numpy_dtype
from jtorch._core.settings import get_default_dtype
from jtorch._core.size import Shape
from jtorch._ops.nn.layer_helpers import FLOATS, INEXACT, NUMBERS, accumulator
from jtorch._ops.numerics import is_inexact
from jtorch._tensor import (
    LIKE_IMAGES,
    LIKE_INPUT,
    Exact,
    Scalar,
    Tensor,
    op,
    update_untracked,
)
from jtorch._tensor.dispatch.layout_rules import (
    Statics,
    Strided,
    each_result,
    is_packed,
    like_images,
)

__all__ = [
    "batch_norm", "group_norm", "instance_norm", "layer_norm", "local_response_norm", "rms_norm",
]  # fmt: skip

Axes = tuple[int, ...]


def _mean(x: Array, axes: Axes, groups: int | None) -> Array:
    """Average over some axes and then, if there are groups, within each along the last axis."""
    if axes and axes == tuple(range(x.ndim - 1)):
        return x.mean(axes)
    mean = x.mean(axes, keepdims=True)
    if groups is None:
        return mean
    grouped = mean.reshape(*mean.shape[:-1], groups, mean.shape[-1] // groups)
    return jnp.broadcast_to(grouped.mean(-1, keepdims=True), grouped.shape).reshape(mean.shape)


def _moments(x: Array, axes: Axes, groups: int | None = None) -> tuple[Array, Array]:
    mean = _mean(x, axes, groups)
    return mean, _mean(jnp.square(x - mean), axes, groups)


@functools.partial(jax.custom_jvp, nondiff_argnums=(3, 4, 5))
def _standardize(
    x: Array, gain: Array, shift: Array, axes: Axes, eps: float, groups: int | None = None
) -> Array:
    """Give `x` the deviation `gain` and the mean `shift`, which are constant along `axes`."""
    mean, variance = _moments(x, axes, groups)
    return (x - mean) * (gain * lax.rsqrt(variance + eps)) + shift


@_standardize.defjvp
def _standardize_jvp(axes: Axes, eps: float, groups: Any, primals: Any, tangents: Any) -> Any:
    # Arranged so that the transpose takes two sums, which serve all three gradients.
    (x, gain, shift), (dx, dgain, dshift) = primals, tangents
    mean, variance = _moments(x, axes, groups)
    centred, inverse_deviation = x - mean, lax.rsqrt(variance + eps)
    scale = gain * inverse_deviation
    spread = inverse_deviation * _mean(dx * centred, axes, groups)
    stretch = inverse_deviation * (dgain - scale * spread)
    offset = dshift - scale * _mean(dx, axes, groups)
    return centred * scale + shift, dx * scale + centred * stretch + offset


def _parameter(name: str, role: str, given: Array, shape: Any, x: Array) -> Array:
    """Check a weight, bias or statistic. Float32 ones may go with a narrower input."""
    if given.shape != tuple(shape):
        raise RuntimeError(
            f"{name}: Expected {role} to be of shape {list(shape)}, to match the input, but got "
            f"{role} of shape {list(given.shape)}"
        )
    if accumulator(given) != x.dtype:
        titles = [from_numpy_dtype(each.dtype).title for each in (x, given)]
        raise RuntimeError(
            f"{name}: mixed dtype: expected scalar type {titles[0]} but found {titles[1]} for "
            f"the {role}. Convert the input or the layer with .to(dtype)."
        )
    return given.astype(x.dtype)


def _rescale(name: str, x: Array, weight: Any, bias: Any, shape: Any) -> Array:
    if weight is not None:
        x = x * _parameter(name, "weight", weight, shape, x)
    return x if bias is None else x + _parameter(name, "bias", bias, shape, x)


def _trailing_axes(name: str, x: Array, normalized_shape: Any) -> Axes:
    if not isinstance(normalized_shape, tuple):
        raise TypeError(f"{name}(): argument 'normalized_shape' must be tuple of ints")
    if not normalized_shape:
        raise RuntimeError(f"{name}: Expected normalized_shape to be at least 1-dimensional")
    if x.shape[-len(normalized_shape) :] != normalized_shape:
        error = (
            ValueError if name == "rms_norm" and x.ndim < len(normalized_shape) else RuntimeError
        )
        raise error(
            f"{name}: Given normalized_shape={list(normalized_shape)}, expected input with shape "
            f"[*, {', '.join(map(str, normalized_shape))}], but got input of size {list(x.shape)}"
        )
    return tuple(range(x.ndim - len(normalized_shape), x.ndim))


@op(dtypes=FLOATS, autocast="cuda_float32")
def layer_norm(
    input: Array,
    normalized_shape: Sequence[int],
    weight: Exact | None = None,
    bias: Exact | None = None,
    eps: float = 1e-5,
) -> Array:
    """Standardise over the trailing `normalized_shape`, then scale and shift."""
    axes = _trailing_axes("layer_norm", input, normalized_shape)
    unit = _standardize(input, *_identity(input), axes, eps)
    return _rescale("layer_norm", unit, weight, bias, normalized_shape)


def _identity(x: Array) -> tuple[Array, Array]:
    # Adding -0.0 changes nothing, so both backends drop it.
    return jnp.ones((), x.dtype), jnp.full((), -0.0, x.dtype)


@op(dtypes=INEXACT, autocast="cuda_float32", layout=LIKE_IMAGES)
def rms_norm(
    input: Array,
    normalized_shape: Sequence[int],
    weight: Exact | None = None,
    eps: float | None = None,
) -> Array:
    """Divide by the root mean square over the trailing `normalized_shape`, then scale."""
    axes = _trailing_axes("rms_norm", input, normalized_shape)
    eps = float(jnp.finfo(input.dtype).eps) if eps is None else eps
    unit = input * lax.rsqrt(jnp.square(input).mean(axes, keepdims=True) + eps)
    return _rescale("rms_norm", unit, weight, None, normalized_shape)


@op(dtypes=FLOATS, autocast="cuda_float32", layout=LIKE_IMAGES)
def group_norm(
    input: Array,
    num_groups: int,
    weight: Exact | None = None,
    bias: Exact | None = None,
    eps: float = 1e-5,
) -> Array:
    """Standardise each group of channels in each sample, then scale and shift each channel."""
    if input.ndim < 2:
        raise RuntimeError(
            f"Expected at least 2 dimensions for input tensor but received {input.ndim}"
        )
    if num_groups <= 0 or input.shape[1] % num_groups != 0:
        raise RuntimeError(
            "Expected number of channels in input to be divisible by num_groups, but got input "
            f"of shape {list(input.shape)} and num_groups={num_groups}"
        )
    x = jnp.moveaxis(input, 1, -1)
    gain, shift = _gain_and_shift("group_norm", weight, bias, x)
    result = _standardize(x, gain, shift, tuple(range(1, x.ndim - 1)), eps, num_groups)
    return jnp.moveaxis(result, -1, 1)


def _gain_and_shift(name: str, weight: Any, bias: Any, x: Array) -> list[Any]:
    return [
        default if given is None else _parameter(name, role, given, x.shape[-1:], x)
        for role, given, default in zip(("weight", "bias"), (weight, bias), _identity(x))
    ]


def _blend(old: Array, seen: Array, momentum: Array) -> Array:
    """Move a running statistic towards the mean of those seen in a batch."""
    wide = old.astype(seen.dtype)
    return (wide + momentum * (seen.reshape(-1, old.size).mean(0) - wide)).astype(old.dtype)


def _normalized_order(
    shape: Shape, operands: Sequence[Strided], statics: Statics
) -> Sequence[int] | None:
    is_plain = statics["name"] != "batch_norm" or is_packed(operands[0])
    return None if is_plain else like_images(shape, operands, statics)


@op(dtypes=FLOATS, widen=False, layout=each_result(_normalized_order))
def _batch_norm(
    input: Array,
    running: Sequence[Exact],
    weight: Exact | None,
    bias: Exact | None,
    momentum: Scalar | None,
    eps: float,
    name: str,
) -> list[Array]:
    """Normalise by the running statistics or, given a momentum, by the input's and update them."""
    if eps < 0 or (eps == 0 and momentum is not None and name == "batch_norm"):
        raise ValueError(f"{name} eps must be positive, but got {eps}")
    if input.size == 0:
        return [input]
    if input.ndim < 2:
        raise RuntimeError(f"{name}: expected at least 2 dimensions, but got {input.ndim}")
    # Channels go last, as in a convolution, so that the transposes between layers cancel.
    x = jnp.moveaxis(input, 1, -1).astype(accumulator(input))
    gain, shift = _gain_and_shift(name, weight, bias, x)
    statistics = [each.astype(x.dtype) for each in running] if name == "instance_norm" else running
    roles = zip(("running_mean", "running_var"), statistics)
    known = [_parameter(name, role, given, x.shape[-1:], x) for role, given in roles]
    if momentum is None:
        if not known:
            raise RuntimeError(f"{name}: running_mean and running_var must be defined in eval mode")
        result = (x - known[0]) * (gain * lax.rsqrt(known[1] + eps)) + shift
        return [jnp.moveaxis(result.astype(input.dtype), -1, 1)]
    axes = tuple(range(name == "instance_norm", x.ndim - 1))
    count = math.prod(x.shape[axis] for axis in axes)
    if count == 1:
        rule = "value per channel" if name == "batch_norm" else "spatial element"
        raise ValueError(
            f"Expected more than 1 {rule} when training, got input size {list(input.shape)}"
        )
    result = jnp.moveaxis(_standardize(x, gain, shift, axes, eps).astype(input.dtype), -1, 1)
    mean, variance = _moments(lax.stop_gradient(x), axes)
    total = jnp.asarray(count, x.dtype)
    seen = mean, variance * (total / (total - 1))
    return [*(_blend(old, new, momentum) for old, new in zip(running, seen)), result]


def _normalize_channels(
    input: Tensor, mean: Any, variance: Any, weight: Any, bias: Any, momentum: Any, *options: Any
) -> Tensor:
    if (mean is None) != (variance is None):
        raise ValueError("running_mean and running_var must either both be None or neither be None")
    running = () if mean is None else (mean, variance)
    arguments = input, running, weight, bias, momentum, *options
    if running and momentum is not None and input._spec.numel:
        return update_untracked(running, lambda: _batch_norm(*arguments))[0]
    return _batch_norm(*arguments)[0]


def _as_momentum(momentum: Any) -> Any:
    return momentum if isinstance(momentum, Tensor) else float(momentum)


def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Standardise each channel over the batch. Training also updates the running statistics."""
    arguments = weight, bias, _as_momentum(momentum) if training else None, eps, "batch_norm"
    return _normalize_channels(input, running_mean, running_var, *arguments)


def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Standardise each channel of each sample, and update any running statistics."""
    arguments = weight, bias, float(momentum) if use_input_stats else None, eps, "instance_norm"
    return _normalize_channels(input, running_mean, running_var, *arguments)


@op(dtypes=NUMBERS, layout=LIKE_INPUT)
def local_response_norm(
    input: Array, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0
) -> Array:
    """Divide by `(k + alpha * mean square of the nearest size channels) ** beta`."""
    if input.ndim < 3:
        raise ValueError(f"Expected 3D or higher dimensionality input, but got {input.ndim}D")
    if input.size == 0:
        return input
    widths = [(0, 0), (size // 2, (size - 1) // 2), *[(0, 0)] * (input.ndim - 2)]
    squares = jnp.pad(jnp.square(input), widths)
    taps = (squares[:, start : start + input.shape[1]] for start in range(size))
    energy = lax.div(functools.reduce(jnp.add, taps), jnp.asarray(size, input.dtype))
    energy = energy if is_inexact(input) else energy.astype(get_default_dtype().numpy)
    return input * (k + alpha * energy) ** -beta

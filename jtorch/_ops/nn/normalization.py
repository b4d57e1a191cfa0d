"""Normalisation layers."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtorch._core.dtypes import from_numpy_dtype
from jtorch._ops.nn.common import FLOATS, INEXACT, accumulator
from jtorch._tensor import Exact, Scalar, Tensor, op

__all__ = [
    "batch_norm", "group_norm", "instance_norm", "layer_norm", "local_response_norm", "rms_norm",
]  # fmt: skip

Axes = tuple[int, ...]


def _moments(x: Array, axes: Axes) -> tuple[Array, Array]:
    mean = x.mean(axes, keepdims=True)
    return mean, jnp.square(x - mean).mean(axes, keepdims=True)


def _standardized(x: Array, axes: Axes, eps: float) -> tuple[Array, Array]:
    mean, variance = _moments(x, axes)
    inverse_deviation = lax.rsqrt(variance + eps)
    return (x - mean) * inverse_deviation, inverse_deviation


@functools.partial(jax.custom_jvp, nondiff_argnums=(3, 4))
def _standardize(x: Array, gain: Any, shift: Any, axes: Axes, eps: float) -> Array:
    """Give `x` the deviation `gain` and the mean `shift`, which are constant along `axes`."""
    return _standardized(x, axes, eps)[0] * gain + shift


@_standardize.defjvp
def _standardize_jvp(axes: Axes, eps: float, primals: Any, tangents: Any) -> Any:
    # Grouped so that the transpose takes two sums, which serve all three gradients.
    (x, gain, shift), (dx, dgain, dshift) = primals, tangents
    unit, inverse_deviation = _standardized(x, axes, eps)
    scale = gain * inverse_deviation
    stretch = dgain - scale * (dx * unit).mean(axes, keepdims=True)
    offset = dshift - scale * dx.mean(axes, keepdims=True)
    return unit * gain + shift, dx * scale + unit * stretch + offset


def _parameter(name: str, role: str, given: Array | None, shape: Any, x: Array) -> Array | None:
    """Check a weight, bias or statistic. Float32 ones may go with a narrower input."""
    if given is None:
        return None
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
    return jnp.ones((), x.dtype), jnp.zeros((), x.dtype)


@op(dtypes=INEXACT, autocast="cuda_float32")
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


@op(dtypes=FLOATS, autocast="cuda_float32")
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
    batch, channels, *spatial = input.shape
    if num_groups <= 0 or channels % num_groups != 0:
        raise RuntimeError(
            "Expected number of channels in input to be divisible by num_groups, but got input "
            f"of shape {list(input.shape)} and num_groups={num_groups}"
        )
    x = jnp.moveaxis(input, 1, -1)
    grouped = x.reshape(batch, math.prod(spatial), num_groups, channels // num_groups)
    unit = _standardize(grouped, *_identity(x), (1, 3), eps).reshape(x.shape)
    return jnp.moveaxis(_rescale("group_norm", unit, weight, bias, (channels,)), -1, 1)


def _normalize_channels(
    name: str, input: Array, parameters: Sequence[Any], momentum: Any, eps: float
) -> Any:
    """Return the result by running statistics or, given a momentum, with their new values."""
    if input.ndim < 2:
        raise RuntimeError(f"{name}: expected at least 2 dimensions, but got {input.ndim}")
    # Channels go last, as in a convolution, so that the transposes between layers cancel.
    x = jnp.moveaxis(input, 1, -1).astype(accumulator(input))
    roles = ("running_mean", "running_var", "weight", "bias")
    mean, variance, gain, shift = (
        _parameter(name, role, given, x.shape[-1:], x) for role, given in zip(roles, parameters)
    )
    gain, shift = (b if a is None else a for a, b in zip((gain, shift), _identity(x)))
    if momentum is None:
        if mean is None or variance is None:
            raise RuntimeError(f"{name}: running_mean and running_var must be defined in eval mode")
        result = (x - mean) * (gain * lax.rsqrt(variance + eps)) + shift
        return jnp.moveaxis(result.astype(input.dtype), -1, 1)
    axes = tuple(range(name == "instance_norm", x.ndim - 1))
    count = math.prod(x.shape[axis] for axis in axes)
    if count == 1:
        rule = "value per channel" if name == "batch_norm" else "spatial element"
        raise ValueError(
            f"Expected more than 1 {rule} when training, got input size {list(input.shape)}"
        )
    result = jnp.moveaxis(_standardize(x, gain, shift, axes, eps).astype(input.dtype), -1, 1)
    if (mean is None) != (variance is None):
        raise ValueError(f"{name}: running_mean and running_var must both be None, or neither")
    if mean is None or variance is None or x.size == 0:
        return (result,)
    means, variances = _moments(lax.stop_gradient(x), axes)
    total = jnp.asarray(count, x.dtype)
    seen = [each.reshape(-1, x.shape[-1]).mean(0) for each in (means, variances)]
    return (
        result,
        (mean + momentum * (seen[0] - mean)).astype(parameters[0].dtype),
        (variance + momentum * (seen[1] * (total / (total - 1)) - variance)).astype(
            parameters[1].dtype
        ),
    )


@op(dtypes=FLOATS, widen=False)
def _batch_norm(
    input: Array,
    mean: Exact | None,
    variance: Exact | None,
    weight: Exact | None,
    bias: Exact | None,
    momentum: Scalar | None,
    eps: float,
    name: str,
) -> Any:
    if eps < 0 or (eps == 0 and momentum is not None and name == "batch_norm"):
        raise ValueError(f"{name} eps must be positive, but got {eps}")
    return _normalize_channels(name, input, (mean, variance, weight, bias), momentum, eps)


def _keep_statistics(results: Sequence[Tensor], mean: Any, variance: Any) -> Tensor:
    if len(results) > 1:
        mean._write(results[1]._read())
        variance._write(results[2]._read())
    return results[0]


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
    rate = float(momentum) if training else None
    result = _batch_norm(input, running_mean, running_var, weight, bias, rate, eps, "batch_norm")
    return _keep_statistics(result, running_mean, running_var) if training else result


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
    rate = float(momentum) if use_input_stats else None
    result = _batch_norm(input, running_mean, running_var, weight, bias, rate, eps, "instance_norm")
    return _keep_statistics(result, running_mean, running_var) if use_input_stats else result


@op(dtypes=FLOATS._replace(kinds="if", to_float=True))
def local_response_norm(
    input: Array, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0
) -> Array:
    """Divide by `(k + alpha * mean square of the nearest size channels) ** beta`."""
    if input.ndim < 3:
        raise ValueError(
            f"Expected 3D or higher dimensionality input (got {input.ndim} dimensions)"
        )
    widths = [(0, 0), (size // 2, (size - 1) // 2), *[(0, 0)] * (input.ndim - 2)]
    squares = jnp.pad(jnp.square(input), widths)
    energy = sum(squares[:, start : start + input.shape[1]] for start in range(size))
    return input * (k + energy * (alpha / size)) ** -beta

"""Activation functions. At a kink, each takes the side that PyTorch takes."""

import math

import jax.numpy as jnp
from jax import Array, lax

from jtorch._core.size import wrap_dim
from jtorch._ops.nn.layer_helpers import FLOATS, NUMBERS, along, clipped, maybe_in_place, with_slope
from jtorch._ops.numerics import derivative, magnitude
from jtorch._tensor import (
    ELEMENTWISE,
    FLOATING,
    LIKE_INPUT,
    NUMERIC,
    SAME_REAL_FLOATING,
    Tensor,
    composite,
    in_place,
    op,
)

__all__ = [
    "celu", "celu_", "elu", "elu_", "gelu", "glu", "hardshrink", "hardsigmoid", "hardswish",
    "hardtanh", "hardtanh_", "leaky_relu", "leaky_relu_", "logsigmoid", "mish", "prelu", "relu",
    "relu6", "relu_", "selu", "selu_", "silu", "softplus", "softshrink", "softsign", "tanhshrink",
    "threshold", "threshold_",
]  # fmt: skip

SELU_ALPHA = 1.6732632423543772
SELU_SCALE = 1.0507009873554805
_GELU_CUBIC = 0.044715
_GELU_GAIN = math.sqrt(2 / math.pi)


# Testing the result, which the next layer keeps anyway, frees the input.
@derivative(lambda tangent, result, _: jnp.where(result <= 0, 0, tangent))
def rectify(x: Array) -> Array:
    """Return `max(x, 0)` for an array."""
    return jnp.maximum(x, 0)


@op(dtypes=NUMBERS, widen=False, layout=ELEMENTWISE)
def _relu(input: Array) -> Array:
    return rectify(input)


@composite(method=True, inplace=True)
def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """Return `max(input, 0)`.

    The gradient is 1 for positive elements and 0 for the rest.

    Args:
        inplace: Write the result into `input`.

    Example:
        >>> F.relu(torch.tensor([-1.0, 0.0, 2.0]))
        tensor([0., 0., 2.])
    """
    return maybe_in_place(True, _relu, input) if inplace else _relu(input)


@op(dtypes=NUMBERS, widen=False, layout=ELEMENTWISE)
def _hardtanh(input: Array, low: float, high: float) -> Array:
    if jnp.issubdtype(input.dtype, jnp.integer):
        limits = jnp.iinfo(input.dtype)
        if limits.min == 0 and low < 0:
            raise RuntimeError("cannot do hardtanh on an unsigned type with negative limits")
        low, high = int(max(low, limits.min)), int(min(high, limits.max))

    def inside(tangent: Array, result: Array, _: Array) -> Array:
        return jnp.where((result <= low) | (result >= high), 0, tangent)

    return derivative(inside)(lambda x: clipped(x, low, high))(input)


def hardtanh(
    input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False
) -> Tensor:
    """Limit `input` to the range from `min_val` to `max_val`."""
    if min_val > max_val:
        raise ValueError(f"min_val cannot be greater than max_val, but got {min_val} > {max_val}")
    return maybe_in_place(inplace, _hardtanh, input, min_val, max_val)


def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    """Limit `input` to the range from 0 to 6."""
    return maybe_in_place(inplace, _hardtanh, input, 0, 6)


@op(dtypes=NUMBERS, widen=False, layout=ELEMENTWISE)
def _threshold(input: Array, limit: float, value: float) -> Array:
    return jnp.where(input <= limit, jnp.asarray(value).astype(input.dtype), input)


def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """Put `value` wherever `input` is at most `threshold`."""
    return maybe_in_place(inplace, _threshold, input, threshold, value)


@op(dtypes=FLOATS, layout=ELEMENTWISE)
def _leaky_relu(input: Array, slope: float) -> Array:
    def leaky(x: Array) -> Array:
        return jnp.maximum(x, x * slope) if 0 < slope <= 1 else jnp.where(x > 0, x, x * slope)

    def steepness(x: Array, result: Array) -> Array:
        is_positive = (result if slope >= 0 else x) > 0
        return jnp.where(is_positive, jnp.ones((), x.dtype), slope)

    return with_slope(leaky, steepness)(input)


def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    """Multiply the negative elements by `negative_slope`."""
    return maybe_in_place(inplace, _leaky_relu, input, negative_slope)


@op(dtypes=SAME_REAL_FLOATING, method=True, autocast="lower", layout=ELEMENTWISE)
def prelu(input: Array, weight: Array) -> Array:
    """Multiply the negative elements by a learnt slope: one in all, or one for each channel."""
    if weight.ndim > 1:
        raise RuntimeError(
            f"prelu: Expected `weight` to be a scalar or 1D tensor, but got: ndim = {weight.ndim}"
        )
    channels = input.shape[1] if input.ndim > 1 else 1
    if weight.size not in (1, channels):
        raise RuntimeError(
            "prelu: Mismatch of parameter numbers and input channel size. Found parameter "
            f"numbers = {weight.size} and channel size = {channels}."
        )
    slope = weight.reshape(()) if weight.size == 1 else along(weight, 1, input.ndim)
    return jnp.where(input > 0, input, input * slope)


@op(dtypes=FLOATS, layout=ELEMENTWISE)
def _elu(input: Array, alpha: float, scale: float, rate: float) -> Array:
    def exponent(x: Array) -> Array:
        # An overflow in the unselected branch would still turn a gradient into NaN.
        return jnp.where(x > 0, 0, x) * rate

    return with_slope(
        lambda x: jnp.where(x > 0, x, alpha * jnp.expm1(exponent(x))) * scale,
        lambda x, _: jnp.where(x > 0, scale, alpha * scale * rate * jnp.exp(exponent(x))),
    )(input)


def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """Return `input` where it is positive, and `alpha * (exp(input) - 1)` elsewhere."""
    return maybe_in_place(inplace, _elu, input, alpha, 1.0, 1.0)


def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """Return `input` where it is positive, and `alpha * (exp(input / alpha) - 1)` elsewhere."""
    if alpha == 0:
        raise RuntimeError("ZeroDivisionError: alpha cannot be 0 for CELU")
    return maybe_in_place(inplace, _elu, input, alpha, 1.0, 1 / alpha)


def selu(input: Tensor, inplace: bool = False) -> Tensor:
    """Apply the scaled ELU that keeps a mean of 0 and a variance of 1."""
    return maybe_in_place(inplace, _elu, input, SELU_ALPHA, SELU_SCALE, 1.0)


def _normal_cdf(x: Array) -> Array:
    return 0.5 + 0.5 * lax.erf(x * math.sqrt(0.5))


def _gelu_slope(x: Array, _: Array) -> Array:
    return _normal_cdf(x) + x * jnp.exp(-0.5 * x * x) * (1 / math.sqrt(2 * math.pi))


def _tanh_cdf(x: Array) -> Array:
    return 0.5 + 0.5 * jnp.tanh(x * (_GELU_GAIN + _GELU_GAIN * _GELU_CUBIC * x * x))


def _tanh_gelu_slope(x: Array, _: Array) -> Array:
    gate = _tanh_cdf(x)
    return gate + gate * (1 - gate) * x * (2 * _GELU_GAIN + 6 * _GELU_GAIN * _GELU_CUBIC * x * x)


@op(dtypes=FLOATS, layout=ELEMENTWISE)
def gelu(input: Array, approximate: str = "none") -> Array:
    """Return `input` times the normal distribution function, or its `"tanh"` approximation."""
    if approximate == "none":
        return with_slope(lambda x: x * _normal_cdf(x), _gelu_slope)(input)
    if approximate == "tanh":
        return with_slope(lambda x: x * _tanh_cdf(x), _tanh_gelu_slope)(input)
    raise RuntimeError(f"approximate argument must be either none or tanh, not {approximate!r}")


@op(dtypes=FLOATING, layout=ELEMENTWISE)
def _silu(input: Array) -> Array:
    return with_slope(
        lambda x: x * lax.logistic(x), lambda x, result: result + lax.logistic(x) * (1 - result)
    )(input)


def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """Return `input * sigmoid(input)`."""
    return maybe_in_place(inplace, _silu, input)


def log_one_plus_exp(x: Array) -> Array:
    """Return `log(1 + exp(x))` for an array, without overflow."""
    return with_slope(
        lambda x: jnp.maximum(x, 0) + jnp.log1p(jnp.exp(-jnp.abs(x))), lambda x, _: lax.logistic(x)
    )(x)


@op(dtypes=FLOATS, autocast="cuda_float32", layout=ELEMENTWISE)
def softplus(input: Array, beta: float = 1.0, threshold: float = 20.0) -> Array:
    """Return `log(1 + exp(beta * input)) / beta`, or `input` past `threshold`."""
    scaled = input * beta
    return jnp.where(scaled > threshold, input, log_one_plus_exp(scaled) / beta)


@op(dtypes=FLOATS)
def logsigmoid(input: Array) -> Array:
    """Return `log(sigmoid(input))`."""
    return -log_one_plus_exp(-input)


@op(dtypes=FLOATS, layout=ELEMENTWISE)
def _mish(input: Array) -> Array:
    return input * jnp.tanh(log_one_plus_exp(input))


def mish(input: Tensor, inplace: bool = False) -> Tensor:
    """Return `input * tanh(softplus(input))`."""
    return maybe_in_place(inplace, _mish, input)


@derivative(lambda tangent, _, x: jnp.where(jnp.abs(x) >= 3, 0, tangent) / 6)
def _ramp(x: Array) -> Array:
    return (clipped(x, -3, 3) + 3) / 6


@op(dtypes=FLOATS, layout=ELEMENTWISE)
def _hardsigmoid(input: Array) -> Array:
    return _ramp(input)


def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    """Return `input / 6 + 1 / 2`, limited to the range from 0 to 1."""
    return maybe_in_place(inplace, _hardsigmoid, input)


@op(dtypes=FLOATS, layout=ELEMENTWISE)
def _hardswish(input: Array) -> Array:
    return with_slope(
        lambda x: x * _ramp(x), lambda x, _: _ramp(x) + jnp.where(jnp.abs(x) >= 3, 0, x) / 6
    )(input)


def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    """Return `input * hardsigmoid(input)`."""
    return maybe_in_place(inplace, _hardswish, input)


@op(dtypes=FLOATS, method=True, widen=False, layout=ELEMENTWISE)
def hardshrink(input: Array, lambd: float = 0.5) -> Array:
    """Zero the elements that are within `lambd` of zero."""
    return jnp.where(jnp.abs(input) <= lambd, 0, input)


@op(dtypes=FLOATS, layout=ELEMENTWISE)
def softshrink(input: Array, lambd: float = 0.5) -> Array:
    """Move each element towards zero by `lambd`, stopping there."""
    if not 0 <= lambd <= float(jnp.finfo(input.dtype).max):
        raise RuntimeError(f"softshrink: lambda must be finite and at least 0, but found {lambd}")
    return jnp.where(jnp.abs(input) <= lambd, 0, input - jnp.sign(input) * lambd)


@op(dtypes=FLOATING, layout=ELEMENTWISE)
def softsign(input: Array) -> Array:
    """Return `input / (1 + abs(input))`."""
    return input / (1 + magnitude(input))


@op(dtypes=NUMERIC._replace(to_float=True), layout=ELEMENTWISE)
def tanhshrink(input: Array) -> Array:
    """Return `input - tanh(input)`."""
    return input - jnp.tanh(input)


@op(dtypes=FLOATS, layout=LIKE_INPUT)
def glu(input: Array, dim: int = -1) -> Array:
    """Return the first half of `input` along `dim`, times the sigmoid of the second half."""
    if not input.ndim:
        raise RuntimeError("glu does not support scalars because halving size must be even")
    dim = wrap_dim(dim, input.ndim)
    if input.shape[dim] % 2 != 0:
        raise RuntimeError(
            f"Halving dimension must be even, but dimension {dim} is size {input.shape[dim]}"
        )
    values, gates = jnp.split(input, 2, dim)
    return values * lax.logistic(gates)


celu_ = in_place(celu)
elu_ = in_place(elu)
hardtanh_ = in_place(hardtanh)
leaky_relu_ = in_place(leaky_relu)
relu_ = in_place(relu)
selu_ = in_place(selu)
threshold_ = in_place(threshold)

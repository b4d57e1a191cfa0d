"""Random numbers of other distributions than the uniform and the normal."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtorch._core import dtypes
from jtorch._core.devices import CPU
from jtorch._ops.no_derivative import without_derivative
from jtorch._ops.random import keys
from jtorch._ops.random.basic_samplers import draw_normal, draw_uniform, fill_with, require_floating
from jtorch._ops.random.generators import Generator, stream_for
from jtorch._ops.random.keys import next_key
from jtorch._ops.reduction.searching import insertion_points
from jtorch._tensor import (
    Exact,
    Operand,
    Scalar,
    Spec,
    Tensor,
    composite,
    convert,
    deliver,
    from_host,
    method,
    op,
    require,
    spec_of,
)

__all__ = [
    "_sample_dirichlet",
    "_standard_gamma",
    "bernoulli",
    "binomial",
    "multinomial",
    "poisson",
]


def _noise_spec(spec: Spec) -> Spec:
    """Return the spec of the numbers that a sample is made from. PyTorch's CPU ones are float64."""
    double = spec.device is CPU or spec.dtype is dtypes.float64
    return spec_of(spec.shape, dtypes.float64 if double else dtypes.float32, spec.device)


def _by_inversion(spec: Spec, generator: Generator | None, quantile: Any, *parameters: Any) -> Any:
    return quantile(draw_uniform(_noise_spec(spec), generator), *parameters, spec.dtype)


def _above_zero(unit: Array) -> Array:
    return jnp.maximum(unit, jnp.finfo(unit.dtype).eps / 4)


@op()
def _exponential(unit: Exact, rate: Scalar, result: dtypes.dtype) -> Array:
    return convert(-jnp.log1p(-_above_zero(unit)) / rate, result)


@op()
def _cauchy(unit: Exact, median: Scalar, sigma: Scalar, result: dtypes.dtype) -> Array:
    return convert(median + sigma * jnp.tan(math.pi * (unit - 0.5)), result)


@op()
def _geometric(unit: Exact, log_failure: Scalar, result: dtypes.dtype) -> Array:
    return convert(jnp.ceil(jnp.log(_above_zero(unit)) / log_failure), result)


@op()
def _bernoulli(unit: Exact, p: Operand, result: dtypes.dtype) -> Array:
    return (unit < p).astype(result.numpy)


@op()
def _bernoulli_of_number(unit: Exact, p: Scalar, result: dtypes.dtype) -> Array:
    return (unit < p).astype(result.numpy)


@method
def exponential_(self: Tensor, lambd: float = 1, *, generator: Generator | None = None) -> Tensor:
    """Fill this tensor with exponential numbers of rate `lambd`."""
    if not lambd > 0:
        raise RuntimeError(f"exponential_ expects lambda > 0.0, but found lambda={lambd:g}")
    require_floating("exponential", self.dtype)
    return fill_with(self, _by_inversion, generator, _exponential, float(lambd))


@method
def cauchy_(
    self: Tensor, median: float = 0, sigma: float = 1, *, generator: Generator | None = None
) -> Tensor:
    """Fill this tensor with Cauchy numbers."""
    if not sigma > 0:
        raise RuntimeError(f"cauchy_ expects sigma > 0.0, but found sigma={sigma:g}")
    require_floating("cauchy", self.dtype)
    return fill_with(self, _by_inversion, generator, _cauchy, float(median), float(sigma))


@method
def geometric_(self: Tensor, p: float, *, generator: Generator | None = None) -> Tensor:
    """Fill this tensor with counts of the trials up to a first success, of chance `p`."""
    if not 0 < p < 1:
        raise RuntimeError(f"geometric_ expects p to be in (0, 1), but got p={p:g}")
    if self.dtype.kind in "bc":
        require_floating("geometric", self.dtype)
    return fill_with(self, _by_inversion, generator, _geometric, math.log1p(-p))


@method
def log_normal_(
    self: Tensor, mean: float = 1, std: float = 2, *, generator: Generator | None = None
) -> Tensor:
    """Fill this tensor with numbers whose logarithm is normal, with `mean` and `std`."""
    if not std > 0:
        raise RuntimeError(f"log_normal_ expects std > 0.0, but found std={std:g}")
    require_floating("log_normal", self.dtype)

    def draw(spec: Spec) -> Tensor:
        noise = draw_normal(_noise_spec(spec), generator, float(mean), float(std), blocks=False)
        return noise.exp().to(spec.dtype)

    return fill_with(self, draw)


@op()
def _is_within(input: Array, low: float, high: float) -> Array:
    return jnp.all((input >= low) & (input <= high))


def _require_within(input: Tensor, low: float, high: float, message: str) -> None:
    require(_is_within(input, low, high), lambda: RuntimeError(message))


def _draw_bernoulli(p: Tensor, generator: Generator | None, result: dtypes.dtype) -> Tensor:
    require_floating("bernoulli", p.dtype)
    _require_within(p, 0, 1, "bernoulli expects all elements of p to be in [0, 1]")
    precision = dtypes.float64 if p.dtype is dtypes.float64 else dtypes.float32
    return _bernoulli(
        draw_uniform(spec_of(p._spec.shape, precision, p.device), generator), p, result
    )


@method
def bernoulli_(self: Tensor, p: Any = 0.5, *, generator: Generator | None = None) -> Tensor:
    """Fill this tensor with ones, each by chance `p`, and zeros. `p` may be a tensor."""
    if isinstance(p, Tensor):
        chances = p.to(self.device).expand(self.shape)
        return self._assign(_draw_bernoulli(chances, generator, self.dtype))
    if not 0 <= p <= 1:
        raise RuntimeError(f"bernoulli_ expects p to be in [0, 1], but got p={p:g}")
    return fill_with(self, _by_inversion, generator, _bernoulli_of_number, float(p))


@composite(method=True)
def bernoulli(
    input: Tensor,
    p: float | None = None,
    *,
    generator: Generator | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """Return ones and zeros. The chances of a one are the elements of `input`, or else `p`."""
    dtype = getattr(out, "dtype", input.dtype)
    if p is None:
        result = _draw_bernoulli(input, generator, dtype)
    else:
        result = bernoulli_(input.new_empty(input.shape, dtype=dtype), p, generator=generator)
    return result if out is None else deliver(result, out)


@composite(method=True)
def multinomial(
    input: Tensor,
    num_samples: int,
    replacement: bool = False,
    *,
    generator: Generator | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """Return, for each row of weights, the indices of `num_samples` draws.

    An index is drawn with a chance in proportion to its weight. Weights need not add up to 1, but
    must be finite, not negative and not all zero. Shapes `(n,)` and `(rows, n)` give int64
    results of shapes `(num_samples,)` and `(rows, num_samples)`.

    Args:
        num_samples: The number of draws from each row.
        replacement: Let an index be drawn more than once.
        generator: The source of the draws, by default the device's.

    Example:
        >>> weights = torch.tensor([[0.0, 5.0, 0.0], [0.0, 0.0, 0.2]])
        >>> torch.multinomial(weights, 2, replacement=True)
        tensor([[1, 1],
                [2, 2]])
    """
    if out is not None and out.dtype is not dtypes.int64:
        raise RuntimeError(f"multinomial expects Long tensor out, got: {out.dtype.title}")
    if input.ndim not in (1, 2):
        raise RuntimeError(f"prob_dist must be 1 or 2 dim, but has shape {list(input.shape)}")
    if not input.dtype.is_floating_point:
        raise RuntimeError(
            f"multinomial only supports floating-point dtypes for input, got: {input.dtype.title}"
        )
    if num_samples <= 0:
        raise RuntimeError(f"cannot sample n_sample <= 0 samples, but got {num_samples}")
    *rows, categories = input.shape
    if not categories or (num_samples > categories and not replacement):
        raise RuntimeError(
            "cannot sample n_sample > prob_dist.size(-1) samples without replacement: "
            f"{num_samples} from {categories}"
        )
    if categories > 2**24:
        raise RuntimeError(f"number of categories cannot exceed 2^24, but is {categories}")
    searches = replacement and num_samples > 1
    shape = (*rows, num_samples if searches else categories)
    unit = draw_uniform(_noise_spec(spec_of(shape, input.dtype, input.device)), generator)
    drawn, valid = _search(input, unit) if searches else _race(input, unit, num_samples)
    require(valid, _invalid_weights)
    return drawn if out is None else deliver(drawn, out)


def _invalid_weights() -> Exception:
    return RuntimeError(
        "invalid multinomial distribution: the probability tensor contains either `inf`, `nan` or "
        "element < 0, or has a row whose sum of probabilities <= 0"
    )


def _are_valid(weights: Array) -> Array:
    return jnp.all((weights >= 0) & (weights < math.inf)) & jnp.all(jnp.any(weights > 0, -1))


@op(differentiable=False)
def _race(weights: Array, unit: Exact, count: int) -> tuple[Array, Array]:
    """Give each category an exponential waiting time, and take the first to arrive."""
    speeds = weights / (-jnp.log1p(-_above_zero(unit))).astype(weights.dtype)
    first = jnp.argmax(speeds, -1, keepdims=True) if count == 1 else lax.top_k(speeds, count)[1]
    return first.astype("int64"), _are_valid(weights)


@op(differentiable=False)
def _search(weights: Array, unit: Exact) -> tuple[Array, Array]:
    """Find where each uniform number falls among the running sums."""
    sums = jnp.cumsum(weights.astype(unit.dtype), -1)
    # A parallel sum may wobble at a weight of zero, which must never be drawn.
    sums = lax.cummax(jnp.where(weights > 0, sums, 0), weights.ndim - 1)
    return insertion_points(sums, _above_zero(unit) * sums[..., -1:], False), _are_valid(weights)


def _by_rejection(name: str, generator: Generator | None, *parameters: Tensor) -> Tensor:
    """Return float64 samples by NumPy's sampler of that name on the CPU, or from a key on a GPU."""
    for each in parameters:
        require_floating(name, each.dtype)
    where = parameters[0].device
    if not all(keys.draws_on_host(each.device) for each in parameters):
        return _rejection_sample(parameters, next_key(where, generator), name)
    sample = getattr(np.random.Generator(stream_for(CPU, generator).bits), name)
    arrays = [each._host().astype(np.float64) for each in parameters]
    if name == "binomial":
        arrays[0] = arrays[0].astype(np.int64)
    return from_host(np.array(sample(*arrays), np.float64))


@op(symbolic=False, differentiable=False)
def _rejection_sample(parameters: list[Exact], key: Scalar, name: str) -> Array:
    arrays = [each.astype("float64") for each in parameters]
    if name == "gamma":
        return _marsaglia_tsang(key, *arrays)
    dtype = "int64" if name == "poisson" else "float64"
    return getattr(jax.random, name)(jax.random.key(key), *arrays, dtype=dtype).astype("float64")


def _marsaglia_tsang(key: Array, concentration: Array) -> Array:
    """Draw gamma numbers in rounds over the whole array, which compiles far faster than JAX's."""
    shape, dtype = concentration.shape, concentration.dtype
    # The method needs a concentration of at least one. A power of a uniform number lowers it again.
    scale = concentration + (concentration < 1) - 1 / 3
    lowering = (1 - keys.uniform(key, shape, dtype)) ** (1 / concentration)

    def attempt(state: tuple[Array, Array]) -> tuple[Array, Array]:
        key = state[0] + 0x2545F4914F6CDD1D
        normal, unit = keys.normal(key, shape, dtype), keys.uniform(key, shape, dtype, stream=2)
        cube = (1 + normal * lax.rsqrt(9 * scale)) ** 3
        rejected = jnp.log(unit) >= normal**2 / 2 + scale * (1 - cube + jnp.log(cube))
        return key, jnp.where((state[1] > 0) | rejected, state[1], jnp.maximum(cube, 0))

    start = key.astype("int64"), jnp.zeros_like(concentration)
    _, cubes = lax.while_loop(lambda state: jnp.any(state[1] == 0), attempt, start)
    return scale * cubes * jnp.where(concentration < 1, lowering, 1)


@op()
def _as_sample_of(parameter: Array, sample: Exact) -> Array:
    """Return a sample in its parameter's dtype, with a gradient of zero."""
    return sample.astype(parameter.dtype)


def poisson(input: Tensor, generator: Generator | None = None) -> Tensor:
    """Return Poisson counts, whose rates are the elements of `input`."""
    _require_within(input, 0, 2.0**62, "invalid Poisson rate, expected rate to be non-negative")
    return _as_sample_of(input, _by_rejection("poisson", generator, input))


def binomial(count: Tensor, prob: Tensor, generator: Generator | None = None) -> Tensor:
    """Return the number of successes in `count` trials, each of chance `prob`."""
    if not count.dtype.is_floating_point or not prob.dtype.is_floating_point:
        raise ValueError(
            f"binomial only supports floating-point dtypes, got {count.dtype} and {prob.dtype}"
        )
    parameters = count.detach().clamp(min=0), prob.detach().clamp(0, 1)
    sample = _by_rejection("binomial", generator, *parameters).to(count.dtype)
    return without_derivative("binomial", sample, count, prob)


@jax.custom_jvp
def _reparameterized(concentration: Array, sample: Array) -> Array:
    return sample


@_reparameterized.defjvp
def _(primals: Any, tangents: Any) -> tuple[Array, Array]:
    # How a sample moves with the concentration while its quantile stays fixed.
    slope = lax.random_gamma_grad(*map(lax.stop_gradient, primals))
    return primals[1], slope * tangents[0]


@op(widen=False)
def _gamma(concentration: Array, sample: Exact, normalize: bool) -> Array:
    limits = jnp.finfo(concentration.dtype)
    sample = jnp.maximum(sample, jnp.finfo("float64").tiny)
    sample = _reparameterized(concentration.astype("float64"), sample)
    if normalize:
        sample = sample / sample.sum(-1, keepdims=True)
        sample = jnp.minimum(sample, 1 - float(limits.epsneg))
    return jnp.maximum(sample, float(limits.tiny)).astype(concentration.dtype)


def _draw_gamma(input: Tensor, generator: Generator | None, normalize: bool) -> Tensor:
    _require_within(input, 0, math.inf, "a gamma concentration must be non-negative")
    return _gamma(input, _by_rejection("gamma", generator, input), normalize)


def _standard_gamma(input: Tensor, generator: Generator | None = None) -> Tensor:
    """Return gamma numbers of rate one, differentiable in their concentrations."""
    return _draw_gamma(input, generator, False)


def _sample_dirichlet(input: Tensor, generator: Generator | None = None) -> Tensor:
    """Return Dirichlet rows, differentiable in their concentrations."""
    return _draw_gamma(input, generator, True)

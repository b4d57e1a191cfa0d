"""Distributions of real numbers that are placed by a location and stretched by a scale."""

from __future__ import annotations

import math

import jax.numpy as jnp
from jax import Array

import jtorch
from jtorch._tensor import FLOATING, Operand, Tensor, op, overridable
from jtorch.distributions import constraints
from jtorch.distributions._gamma import Chi2
from jtorch.distributions.distribution import ExponentialFamily, Family, Shape
from jtorch.distributions.utils import _defined_where, _log_beta

Parameter = Tensor | float

LOG_2_PI = math.log(2 * math.pi)


class _LocationScale(Family):
    """`loc + scale * z`. A subclass describes the standard variable `z`."""

    arg_constraints = {"loc": constraints.real, "scale": constraints.positive}
    support = constraints.real
    has_rsample = True
    loc: Tensor
    scale: Tensor

    def __init__(self, loc: Parameter, scale: Parameter, validate_args: bool | None = None) -> None:
        self._set_up_scalars(validate_args, loc=loc, scale=scale)

    mean = property(lambda self: self.loc)
    mode = property(lambda self: self.loc)

    def _standardised(self, value: Tensor) -> Tensor:
        return (self._checked_sample(value) - self.loc) / self.scale

    def _placed(self, standard: Tensor) -> Tensor:
        return self.loc + standard * self.scale


@overridable
@op(dtypes=FLOATING)
def _normal_log_prob(value: Operand, loc: Array, scale: Array) -> Array:
    return -0.5 * (jnp.square((value - loc) / scale) + LOG_2_PI) - jnp.log(scale)


class Normal(_LocationScale, ExponentialFamily):
    """The Gaussian with mean `loc` and standard deviation `scale`."""

    stddev = property(lambda self: self.scale)
    variance = property(lambda self: self.scale.square())

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        return self._placed(self._normal_noise(self.loc, sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        return _normal_log_prob(self._checked_sample(value), self.loc, self.scale)

    def cdf(self, value: Tensor) -> Tensor:
        return 0.5 * (self._standardised(value) * -math.sqrt(0.5)).erfc()

    def icdf(self, value: Tensor) -> Tensor:
        return self._placed(math.sqrt(2) * (2 * value - 1).erfinv())

    def entropy(self) -> Tensor:
        return self.scale.log() + 0.5 * (1 + LOG_2_PI)


class Laplace(_LocationScale):
    """Exponential tails on both sides of `loc`."""

    stddev = property(lambda self: math.sqrt(2) * self.scale)
    variance = property(lambda self: 2 * self.scale.square())

    def _from_centred_uniform(self, uniform: Tensor) -> Tensor:
        return self._placed(-uniform.sign() * (-uniform.abs()).log1p())

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        uniform = self.loc.new_empty(self._extended_shape(sample_shape))
        return self._from_centred_uniform(uniform.uniform_(jtorch.finfo(uniform.dtype).eps - 1, 1))

    def log_prob(self, value: Tensor) -> Tensor:
        return -self._standardised(value).abs() - (2 * self.scale).log()

    def cdf(self, value: Tensor) -> Tensor:
        standard = self._standardised(value)
        return 0.5 - 0.5 * standard.sign() * (-standard.abs()).expm1()

    def icdf(self, value: Tensor) -> Tensor:
        return self._from_centred_uniform(2 * value - 1)

    def entropy(self) -> Tensor:
        return 1 + (2 * self.scale).log()


class Cauchy(_LocationScale):
    """The ratio of two Gaussians, with median `loc` and half width `scale`."""

    mean = property(lambda self: jtorch.full_like(self.loc, math.nan))
    variance = property(lambda self: jtorch.full_like(self.loc, math.inf))

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        return self._placed(self.loc.new_empty(self._extended_shape(sample_shape)).cauchy_())

    def log_prob(self, value: Tensor) -> Tensor:
        return -self._standardised(value).square().log1p() - (math.pi * self.scale).log()

    def cdf(self, value: Tensor) -> Tensor:
        return self._standardised(value).atan() / math.pi + 0.5

    def icdf(self, value: Tensor) -> Tensor:
        return self._placed((math.pi * (value - 0.5)).tan())

    def entropy(self) -> Tensor:
        return (4 * math.pi * self.scale).log()


class StudentT(_LocationScale):
    """Student's t with `df` degrees of freedom."""

    arg_constraints = {"df": constraints.positive, **_LocationScale.arg_constraints}
    df: Tensor

    def __init__(
        self,
        df: Parameter,
        loc: Parameter = 0.0,
        scale: Parameter = 1.0,
        validate_args: bool | None = None,
    ) -> None:
        self._set_up_scalars(validate_args, df=df, loc=loc, scale=scale)

    mean = property(lambda self: _defined_where(self.df > 1, self.loc, math.nan))

    @property
    def variance(self) -> Tensor:
        df = self.df.masked_fill(self.df <= 2, 3)
        finite = _defined_where(self.df > 2, self.scale.square() * df / (df - 2), math.inf)
        return _defined_where(self.df > 1, finite, math.nan)

    def _log_normalizer(self) -> Tensor:
        half = self.df.new_full((), 0.5)
        return self.scale.log() + 0.5 * self.df.log() + _log_beta(0.5 * self.df, half)

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        normal = self._normal_noise(self.df, sample_shape)
        chi2 = Chi2(self.df, validate_args=False).rsample(sample_shape)
        return self._placed(normal * (chi2 / self.df).rsqrt())

    def log_prob(self, value: Tensor) -> Tensor:
        spread = (self._standardised(value).square() / self.df).log1p()
        return -0.5 * (self.df + 1) * spread - self._log_normalizer()

    def entropy(self) -> Tensor:
        power = 0.5 * (self.df + 1)
        return self._log_normalizer() + power * (power.digamma() - (0.5 * self.df).digamma())


class GeneralizedPareto(_LocationScale):
    """The excess over a threshold `loc`. Its tail is heavy if `concentration` is positive."""

    arg_constraints = {**_LocationScale.arg_constraints, "concentration": constraints.real}
    concentration: Tensor

    def __init__(
        self,
        loc: Parameter,
        scale: Parameter,
        concentration: Parameter,
        validate_args: bool | None = None,
    ) -> None:
        self._set_up_scalars(validate_args, loc=loc, scale=scale, concentration=concentration)

    @constraints.dependent_property(is_discrete=False, event_dim=0)
    def support(self) -> constraints.Constraint:
        end = self.loc - self.scale / self.concentration
        return constraints.interval(self.loc, _defined_where(self.concentration < 0, end, math.inf))

    @property
    def mean(self) -> Tensor:
        exists = self.concentration < 1
        tail = self.concentration.masked_fill(~exists, 0)
        return _defined_where(exists, self._placed(1 / (1 - tail)), math.nan)

    @property
    def variance(self) -> Tensor:
        exists = self.concentration < 0.5
        tail = self.concentration.masked_fill(~exists, 0)
        return _defined_where(exists, (self.scale / (1 - tail)).square() / (1 - 2 * tail), math.nan)

    def _bend(self, function: str, standard: Tensor) -> Tensor:
        """Return `function(concentration * standard) / concentration`, or its limit at 0."""
        is_flat = self.concentration.abs() <= 1e-8
        tail = self.concentration.masked_fill(is_flat, 1)
        return jtorch.where(is_flat, standard, getattr(tail * standard, function)() / tail)

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        return self.icdf(self._uniform_noise(self.loc, sample_shape))

    def log_survival_function(self, value: Tensor) -> Tensor:
        """Return the logarithm of the probability of exceeding `value`."""
        return -self._bend("log1p", self._standardised(value))

    def log_cdf(self, value: Tensor) -> Tensor:
        """Return the logarithm of `cdf(value)`."""
        return self.cdf(value).log()

    def log_prob(self, value: Tensor) -> Tensor:
        return (1 + self.concentration) * self.log_survival_function(value) - self.scale.log()

    def cdf(self, value: Tensor) -> Tensor:
        return -self.log_survival_function(value).expm1()

    def icdf(self, value: Tensor) -> Tensor:
        return self._placed(self._bend("expm1", -(-value).log1p()))

    def entropy(self) -> Tensor:
        return self.scale.log() + self.concentration + 1


class Uniform(Family):
    """Equally likely values from `low` up to, but not including, `high`."""

    has_rsample = True
    low: Tensor
    high: Tensor

    def __init__(self, low: Parameter, high: Parameter, validate_args: bool | None = None) -> None:
        self._set_up_scalars(validate_args, low=low, high=high)

    @property
    def arg_constraints(self) -> dict[str, constraints.Constraint]:
        return {"low": constraints.less_than(self.high), "high": constraints.greater_than(self.low)}

    @constraints.dependent_property(is_discrete=False, event_dim=0)
    def support(self) -> constraints.Constraint:
        return constraints.interval(self.low, self.high)

    mean = property(lambda self: (self.low + self.high) / 2)
    mode = property(lambda self: self.high * math.nan)
    variance = property(lambda self: (self.high - self.low).square() / 12)

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        return self.icdf(self._uniform_noise(self.low, sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        inside = (self._checked_sample(value) >= self.low) & (value < self.high)
        return inside.to(self.low.dtype).log() - self.entropy()

    def cdf(self, value: Tensor) -> Tensor:
        return ((self._checked_sample(value) - self.low) / (self.high - self.low)).clamp(0, 1)

    def icdf(self, value: Tensor) -> Tensor:
        return self.low + value * (self.high - self.low)

    def entropy(self) -> Tensor:
        return (self.high - self.low).log()


class VonMises(Family):
    """Angles about the direction `loc`. Samples lie in [-pi, pi), and `variance` is circular."""

    arg_constraints = {"loc": constraints.real, "concentration": constraints.positive}
    support = constraints.real
    loc: Tensor
    concentration: Tensor

    def __init__(
        self, loc: Parameter, concentration: Parameter, validate_args: bool | None = None
    ) -> None:
        self._set_up_scalars(validate_args, loc=loc, concentration=concentration)

    mean = property(lambda self: self.loc)
    mode = property(lambda self: self.loc)

    @property
    def variance(self) -> Tensor:
        return 1 - jtorch.special.i1e(self.concentration) / jtorch.special.i0e(self.concentration)

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        # Best and Fisher's rejection from a wrapped Cauchy (1979), which accepts at least 65%.
        kappa = self.concentration.detach().double()
        radius = (1 + (1 + 4 * kappa.square()).sqrt()) / (2 * kappa)
        angle = kappa.new_full(self._extended_shape(sample_shape), math.nan)
        pending = radius.isfinite().expand(angle.shape)
        while pending.any():
            turn = math.pi * (2 * self._uniform_noise(kappa, sample_shape) - 1)
            cosine = (1 + radius * turn.cos()) / (radius + turn.cos())
            excess = kappa * (radius - cosine)
            rejected = self._uniform_noise(kappa, sample_shape) > excess * (1 - excess).exp()
            angle = jtorch.where(pending, turn.sign() * cosine.clamp(-1, 1).acos(), angle)
            pending = pending & rejected
        wrapped = (angle + self.loc.detach() + math.pi) % (2 * math.pi) - math.pi
        return wrapped.to(self.loc.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        closeness = (self._checked_sample(value) - self.loc).cos() - 1
        scaled_bessel = jtorch.special.i0e(self.concentration)
        return self.concentration * closeness - scaled_bessel.log() - LOG_2_PI

"""The gamma distribution, and those made from gamma variables."""

from __future__ import annotations

import math

import jtorch
from jtorch._tensor import Tensor
from jtorch.distributions import constraints
from jtorch.distributions.distribution import Distribution, ExponentialFamily, Family, Shape
from jtorch.distributions.utils import _defined_where, _log_beta

Parameter = Tensor | float


def _clamped(sample: Tensor, below_one: bool = False) -> Tensor:
    """Move a sample that rounded onto the edge of its support inside, keeping its gradient."""
    limits = jtorch.finfo(sample.dtype)
    fixed = sample.detach()
    inside = fixed.clamp(limits.tiny, 1 - limits.eps / 2 if below_one else limits.max)
    return inside + (sample - fixed) if sample.requires_grad else inside


class Exponential(Family, ExponentialFamily):
    """The wait for an event that happens at `rate`."""

    arg_constraints = {"rate": constraints.positive}
    support = constraints.nonnegative
    has_rsample = True
    rate: Tensor

    def __init__(self, rate: Parameter, validate_args: bool | None = None) -> None:
        self._set_up_scalars(validate_args, rate=rate)

    mean = stddev = property(lambda self: self.rate.reciprocal())
    mode = property(lambda self: jtorch.zeros_like(self.rate))
    variance = property(lambda self: self.mean.square())

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        return self.rate.new_empty(self._extended_shape(sample_shape)).exponential_() / self.rate

    def log_prob(self, value: Tensor) -> Tensor:
        return self.rate.log() - self.rate * self._checked_sample(value)

    def cdf(self, value: Tensor) -> Tensor:
        return -(-self.rate * self._checked_sample(value)).expm1()

    def icdf(self, value: Tensor) -> Tensor:
        return -(-value).log1p() / self.rate

    def entropy(self) -> Tensor:
        return 1 - self.rate.log()


class Gamma(Family, ExponentialFamily):
    """The gamma distribution with shape `concentration` and inverse scale `rate`."""

    arg_constraints = {"concentration": constraints.positive, "rate": constraints.positive}
    support = constraints.nonnegative
    has_rsample = True
    _batched = ("concentration", "rate")
    concentration: Tensor
    rate: Tensor

    def __init__(
        self, concentration: Parameter, rate: Parameter, validate_args: bool | None = None
    ) -> None:
        self._set_up_scalars(validate_args, concentration=concentration, rate=rate)

    mean = property(lambda self: self.concentration / self.rate)
    mode = property(lambda self: ((self.concentration - 1) / self.rate).clamp(min=0))
    variance = property(lambda self: self.concentration / self.rate.square())

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        shape = self._extended_shape(sample_shape)
        return _clamped(jtorch._standard_gamma(self.concentration.expand(shape)) / self.rate)

    def log_prob(self, value: Tensor) -> Tensor:
        value = self._checked_sample(
            jtorch.as_tensor(value, dtype=self.rate.dtype, device=self.rate.device)
        )
        shape = self.concentration
        normalizer = shape.lgamma() - shape * self.rate.log()
        return jtorch.xlogy(shape - 1, value) - self.rate * value - normalizer

    def cdf(self, value: Tensor) -> Tensor:
        return jtorch.special.gammainc(self.concentration, self.rate * self._checked_sample(value))

    def entropy(self) -> Tensor:
        shape = self.concentration
        return shape + shape.lgamma() + (1 - shape) * shape.digamma() - self.rate.log()


class Chi2(Gamma):
    """The sum of `df` squared Gaussians."""

    arg_constraints = {"df": constraints.positive}

    def __init__(self, df: Parameter, validate_args: bool | None = None) -> None:
        super().__init__(0.5 * df, 0.5, validate_args)

    df = property(lambda self: 2 * self.concentration)


class FisherSnedecor(Family):
    """The F distribution: the ratio of two chi-squared variables, each over its `df`."""

    arg_constraints = {"df1": constraints.positive, "df2": constraints.positive}
    support = constraints.positive
    has_rsample = True
    df1: Tensor
    df2: Tensor

    def __init__(self, df1: Parameter, df2: Parameter, validate_args: bool | None = None) -> None:
        self._set_up_scalars(validate_args, df1=df1, df2=df2)

    @property
    def mean(self) -> Tensor:
        df2 = _defined_where(self.df2 > 2, self.df2, math.nan)
        return df2 / (df2 - 2)

    @property
    def mode(self) -> Tensor:
        peak = (self.df1 - 2) / self.df1 * self.df2 / (self.df2 + 2)
        return _defined_where(self.df1 > 2, peak, math.nan)

    @property
    def variance(self) -> Tensor:
        df2 = _defined_where(self.df2 > 4, self.df2, math.nan)
        return 2 * self.mean.square() * (self.df1 + df2 - 2) / (self.df1 * (df2 - 4))

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        above, below = (
            Gamma(df / 2, df, validate_args=False).rsample(sample_shape)
            for df in (self.df1, self.df2)
        )
        return _clamped(above / below)

    def log_prob(self, value: Tensor) -> Tensor:
        half1, half2 = self.df1 / 2, self.df2 / 2
        scaled = self._checked_sample(value) * self.df1 / self.df2
        kernel = half1 * scaled.log() - (half1 + half2) * scaled.log1p()
        return kernel - value.log() - _log_beta(half1, half2)


class Dirichlet(Family, ExponentialFamily):
    """Probability vectors, with the last dimension of `concentration` as their pseudo-counts."""

    arg_constraints = {"concentration": constraints.independent(constraints.positive, 1)}
    support = constraints.simplex
    has_rsample = True

    def __init__(self, concentration: Tensor, validate_args: bool | None = None) -> None:
        if concentration.ndim < 1:
            raise ValueError("`concentration` parameter must be at least one-dimensional.")
        self.concentration = concentration
        shape = concentration.shape
        Distribution.__init__(self, shape[:-1], shape[-1:], validate_args)

    _total = property(lambda self: self.concentration.sum(-1, keepdim=True))
    mean = property(lambda self: self.concentration / self._total)
    variance = property(lambda self: self.mean * (1 - self.mean) / (self._total + 1))

    @property
    def mode(self) -> Tensor:
        excess = (self.concentration - 1).clamp(min=0)
        at_corner = (self.concentration < 1).all(-1, keepdim=True)
        is_first = jtorch.arange(excess.shape[-1], device=excess.device) == 0
        excess = jtorch.where(at_corner, is_first.to(excess.dtype), excess)
        return excess / excess.sum(-1, keepdim=True)

    def _log_beta(self) -> Tensor:
        return self.concentration.lgamma().sum(-1) - self.concentration.sum(-1).lgamma()

    def _mean_log(self) -> Tensor:
        return self.concentration.digamma() - self._total.digamma()

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        # Gamma(a) is Gamma(a + 1) * U ** (1 / a). In logarithms a small `a` cannot underflow.
        concentration = self.concentration.expand(self._extended_shape(sample_shape))
        boosted = jtorch._standard_gamma(concentration + 1).log()
        shrink = (-self._uniform_noise(concentration, sample_shape)).log1p() / concentration
        return _clamped((boosted + shrink).softmax(-1), below_one=True)

    def log_prob(self, value: Tensor) -> Tensor:
        return (
            jtorch.xlogy(self.concentration - 1, self._checked_sample(value)).sum(-1)
            - self._log_beta()
        )

    def entropy(self) -> Tensor:
        return self._log_beta() - ((self.concentration - 1) * self._mean_log()).sum(-1)


class Beta(Family, ExponentialFamily):
    """A probability, with pseudo-counts `concentration1` for 1 and `concentration0` for 0."""

    arg_constraints = {
        "concentration1": constraints.positive,
        "concentration0": constraints.positive,
    }
    support = constraints.unit_interval
    has_rsample = True
    concentration1: Tensor
    concentration0: Tensor

    def __init__(
        self,
        concentration1: Parameter,
        concentration0: Parameter,
        validate_args: bool | None = None,
    ) -> None:
        self._set_up_scalars(
            validate_args, concentration1=concentration1, concentration0=concentration0
        )

    @property
    def _dirichlet(self) -> Dirichlet:
        pair = jtorch.stack([self.concentration1, self.concentration0], -1)
        return Dirichlet(pair, validate_args=False)

    mean = property(lambda self: self._dirichlet.mean[..., 0])
    mode = property(lambda self: self._dirichlet.mode[..., 0])
    variance = property(lambda self: self._dirichlet.variance[..., 0])

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        return self._dirichlet.rsample(sample_shape).select(-1, 0)

    def log_prob(self, value: Tensor) -> Tensor:
        return self._dirichlet.log_prob(jtorch.stack([self._checked_sample(value), 1 - value], -1))

    def entropy(self) -> Tensor:
        return self._dirichlet.entropy()

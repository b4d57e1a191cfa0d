"""Named distributions that are a transform of a simpler one."""

from __future__ import annotations

import math
from typing import Any

import jtorch
from jtorch._tensor import Tensor
from jtorch.distributions import constraints
from jtorch.distributions._combinators import TransformedDistribution
from jtorch.distributions._gamma import Exponential, Gamma, Parameter
from jtorch.distributions._location_scale import Cauchy, Normal, Uniform
from jtorch.distributions.transforms import (
    AbsTransform,
    AffineTransform,
    ExpTransform,
    PowerTransform,
    StickBreakingTransform,
    Transform,
)
from jtorch.distributions.utils import _defined_where, _log_beta, euler_constant

# Each base is made unchecked, so that a parameter or a value is checked once, under its own name.


def of_base(name: str) -> Any:
    """Return a property that reads the base distribution's attribute."""
    return property(lambda self: getattr(self.base_dist, name), doc=f"The base's `{name}`.")


class LogNormal(TransformedDistribution):
    """A variable whose logarithm is `Normal(loc, scale)`."""

    arg_constraints = Normal.arg_constraints
    support = constraints.positive
    has_rsample = True
    loc, scale = of_base("loc"), of_base("scale")

    def __init__(self, loc: Parameter, scale: Parameter, validate_args: bool | None = None) -> None:
        super().__init__(Normal(loc, scale, validate_args=False), ExpTransform(), validate_args)

    mean = property(lambda self: (self.loc + self.scale.square() / 2).exp())
    mode = property(lambda self: (self.loc - self.scale.square()).exp())
    variance = property(lambda self: self.scale.square().expm1() * self.mean.square())

    def entropy(self) -> Tensor:
        return self.base_dist.entropy() + self.loc


class LogisticNormal(TransformedDistribution):
    """Probability vectors made by stick breaking from `Normal(loc, scale)`, one element longer."""

    arg_constraints = Normal.arg_constraints
    support = constraints.simplex
    has_rsample = True

    def __init__(self, loc: Parameter, scale: Parameter, validate_args: bool | None = None) -> None:
        base = Normal(loc, scale, validate_args=False)
        super().__init__(
            base.expand(base.batch_shape or (1,)), StickBreakingTransform(), validate_args
        )

    loc = property(lambda self: self.base_dist.base_dist.loc)
    scale = property(lambda self: self.base_dist.base_dist.scale)


class _Folded(TransformedDistribution):
    """The magnitude of a variable that is symmetric about 0."""

    arg_constraints = {"scale": constraints.positive}
    support = constraints.nonnegative
    has_rsample = True
    _unfolded: Any
    scale = of_base("scale")

    def __init__(self, scale: Parameter, validate_args: bool | None = None) -> None:
        base = self._unfolded(0, scale, validate_args=False)
        super().__init__(base, AbsTransform(), validate_args)

    mode = property(lambda self: jtorch.zeros_like(self.scale))

    def log_prob(self, value: Tensor) -> Tensor:
        doubled = self.base_dist.log_prob(self._checked_sample(value)) + math.log(2)
        return _defined_where(value >= 0, doubled, -math.inf)

    def cdf(self, value: Tensor) -> Tensor:
        return 2 * self.base_dist.cdf(self._checked_sample(value)) - 1

    def icdf(self, value: Tensor) -> Tensor:
        return self.base_dist.icdf((value + 1) / 2)

    def entropy(self) -> Tensor:
        return self.base_dist.entropy() - math.log(2)


class HalfNormal(_Folded):
    """The magnitude of `Normal(0, scale)`."""

    _unfolded = Normal
    mean = property(lambda self: self.scale * math.sqrt(2 / math.pi))
    variance = property(lambda self: self.scale.square() * (1 - 2 / math.pi))


class HalfCauchy(_Folded):
    """The magnitude of `Cauchy(0, scale)`."""

    _unfolded = Cauchy
    mean = variance = of_base("variance")


class InverseGamma(TransformedDistribution):
    """The reciprocal of `Gamma(concentration, rate)`."""

    arg_constraints = Gamma.arg_constraints
    support = constraints.positive
    has_rsample = True
    concentration, rate = of_base("concentration"), of_base("rate")

    def __init__(
        self, concentration: Parameter, rate: Parameter, validate_args: bool | None = None
    ) -> None:
        base = Gamma(concentration, rate, validate_args=False)
        super().__init__(base, PowerTransform(base.rate.new_full((), -1)), validate_args)

    mode = property(lambda self: self.rate / (self.concentration + 1))

    @property
    def mean(self) -> Tensor:
        return _defined_where(
            self.concentration > 1, self.rate / (self.concentration - 1), math.inf
        )

    @property
    def variance(self) -> Tensor:
        shape = self.concentration
        return _defined_where(shape > 2, (self.rate / (shape - 1)).square() / (shape - 2), math.inf)

    def entropy(self) -> Tensor:
        mean_log = self.rate.log() - self.concentration.digamma()
        return self.base_dist.entropy() + 2 * mean_log


class Gumbel(TransformedDistribution):
    """The limit of the largest of many samples, with mode `loc`."""

    arg_constraints = Normal.arg_constraints
    support = constraints.real
    has_rsample = True
    loc: Tensor
    scale: Tensor

    def __init__(self, loc: Parameter, scale: Parameter, validate_args: bool | None = None) -> None:
        self._store_parameters(loc=loc, scale=scale)
        limits, like = jtorch.finfo(self.loc.dtype), self.loc
        low, high = jtorch.full_like(like, limits.tiny), jtorch.full_like(like, 1 - limits.eps)
        log = ExpTransform().inv
        steps: list[Transform] = [
            log,
            AffineTransform(0, -1),
            log,
            AffineTransform(self.loc, -self.scale),
        ]
        super().__init__(Uniform(low, high, validate_args=False), steps, validate_args)

    mean = property(lambda self: self.loc + euler_constant * self.scale)
    mode = property(lambda self: self.loc)
    variance = property(lambda self: (math.pi * self.scale).square() / 6)

    def log_prob(self, value: Tensor) -> Tensor:
        below = (self.loc - self._checked_sample(value)) / self.scale
        return below - below.exp() - self.scale.log()

    def cdf(self, value: Tensor) -> Tensor:
        return (-((self.loc - self._checked_sample(value)) / self.scale).exp()).exp()

    def entropy(self) -> Tensor:
        return self.scale.log() + (1 + euler_constant)


class Pareto(TransformedDistribution):
    """A power law from `scale` upwards, with tail index `alpha`."""

    arg_constraints = {"alpha": constraints.positive, "scale": constraints.positive}
    has_rsample = True
    scale: Tensor
    alpha: Tensor

    def __init__(
        self, scale: Parameter, alpha: Parameter, validate_args: bool | None = None
    ) -> None:
        self._store_parameters(scale=scale, alpha=alpha)
        steps: list[Transform] = [ExpTransform(), AffineTransform(0, self.scale)]
        super().__init__(Exponential(self.alpha, validate_args=False), steps, validate_args)

    @constraints.dependent_property(is_discrete=False, event_dim=0)
    def support(self) -> constraints.Constraint:
        return constraints.greater_than_eq(self.scale)

    mode = property(lambda self: self.scale)

    @property
    def mean(self) -> Tensor:
        alpha = self.alpha.clamp(min=1)
        return self.scale * alpha / (alpha - 1)

    @property
    def variance(self) -> Tensor:
        alpha = self.alpha.clamp(min=2)
        return (self.scale / (alpha - 1)).square() * alpha / (alpha - 2)

    def entropy(self) -> Tensor:
        return (self.scale / self.alpha).log() + 1 + 1 / self.alpha


class Weibull(TransformedDistribution):
    """A lifetime whose failure rate grows as the power `concentration - 1` of age."""

    arg_constraints = {"scale": constraints.positive, "concentration": constraints.positive}
    support = constraints.positive
    has_rsample = True
    scale: Tensor
    concentration: Tensor

    def __init__(
        self, scale: Parameter, concentration: Parameter, validate_args: bool | None = None
    ) -> None:
        self._store_parameters(scale=scale, concentration=concentration)
        steps: list[Transform] = [
            PowerTransform(1 / self.concentration),
            AffineTransform(0, self.scale),
        ]
        base = Exponential(jtorch.ones_like(self.scale), validate_args=False)
        super().__init__(base, steps, validate_args)

    def _moment(self, order: int) -> Tensor:
        return self.scale**order * (1 + order / self.concentration).lgamma().exp()

    mean = property(lambda self: self._moment(1))
    variance = property(lambda self: self._moment(2) - self._moment(1).square())

    @property
    def mode(self) -> Tensor:
        return self.scale * (1 - 1 / self.concentration) ** (1 / self.concentration)

    def entropy(self) -> Tensor:
        spread = (self.scale / self.concentration).log()
        return euler_constant * (1 - 1 / self.concentration) + spread + 1


class Kumaraswamy(TransformedDistribution):
    """Like Beta, but with a distribution function in closed form."""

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
        self._store_parameters(concentration1=concentration1, concentration0=concentration0)
        steps: list[Transform] = [
            PowerTransform(1 / self.concentration0),
            AffineTransform(1.0, -1.0),
            PowerTransform(1 / self.concentration1),
        ]
        base = Uniform(jtorch.zeros_like(self.concentration0), 1, validate_args=False)
        super().__init__(base, steps, validate_args)

    def _moment(self, order: int) -> Tensor:
        a, b = self.concentration1, self.concentration0
        return b * _log_beta(1 + order / a, b).exp()

    mean = property(lambda self: self._moment(1))
    variance = property(lambda self: self._moment(2) - self._moment(1).square())

    @property
    def mode(self) -> Tensor:
        a, b = self.concentration1, self.concentration0
        return _defined_where((a >= 1) & (b >= 1), ((a - 1) / (a * b - 1)) ** (1 / a), math.nan)

    def log_prob(self, value: Tensor) -> Tensor:
        a, b = self.concentration1, self.concentration0
        rising = jtorch.xlogy(a - 1, self._checked_sample(value))
        return (a * b).log() + rising + jtorch.special.xlog1py(b - 1, -(value**a))

    def entropy(self) -> Tensor:
        a, b = self.concentration1, self.concentration0
        harmonic = (b + 1).digamma() + euler_constant
        return 1 - 1 / b + (1 - 1 / a) * harmonic - (a * b).log()

"""Distributions of trials that succeed or fail, and of counts."""

from __future__ import annotations

import math

import jtorch
from jtorch._tensor import Tensor
from jtorch.distributions import constraints
from jtorch.distributions._gamma import Gamma, Parameter
from jtorch.distributions.distribution import ExponentialFamily, Family, Shape, one_of
from jtorch.distributions.utils import (
    broadcast_all,
    clamp_probs,
    lazy_property,
    logits_to_probs,
    probs_to_logits,
)
from jtorch.nn.functional import binary_cross_entropy_with_logits, logsigmoid


class Trial(Family):
    """Has a chance of success that is given either as `probs` or as log-odds, `logits`."""

    arg_constraints = {"probs": constraints.unit_interval, "logits": constraints.real}
    _batched = ("_param",)

    def __init__(
        self,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        validate_args: bool | None = None,
    ) -> None:
        self._set_up_trial(validate_args, probs, logits)

    def _set_up_trial(
        self,
        validate_args: bool | None,
        probs: Parameter | None,
        logits: Parameter | None,
        total_count: Parameter | None = None,
    ) -> None:
        ((name, chance),) = one_of(probs=probs, logits=logits).items()
        (chance,) = broadcast_all(chance)
        counts = {}
        if total_count is not None:
            counts["total_count"] = jtorch.as_tensor(
                total_count, dtype=chance.dtype, device=chance.device
            )
        self._set_up_scalars(validate_args, **counts, **{name: chance})
        self._param = getattr(self, name)

    @lazy_property
    def probs(self) -> Tensor:
        """The chance of success."""
        return logits_to_probs(self.logits, is_binary=True)

    @lazy_property
    def logits(self) -> Tensor:
        """The log-odds of success."""
        return probs_to_logits(self.probs, is_binary=True)

    param_shape = property(lambda self: self._batch_shape)

    def _log_sequence(self, successes: Tensor, failures: Tensor) -> Tensor:
        """Return the log-probability of one sequence with these outcomes."""
        return successes * logsigmoid(self.logits) + failures * logsigmoid(-self.logits)

    def _trial_entropy(self) -> Tensor:
        return binary_cross_entropy_with_logits(self.logits, self.probs, reduction="none")

    def _count_to(self, largest: int, expand: bool) -> Tensor:
        values = jtorch.arange(largest + 1, dtype=self._param.dtype, device=self._param.device)
        return self._over_batch(values, expand)


class Bernoulli(Trial, ExponentialFamily):
    """1 with probability `probs`, or else 0."""

    support = constraints.boolean
    has_enumerate_support = True

    mean = property(lambda self: self.probs)
    variance = property(lambda self: self.probs * (1 - self.probs))

    @property
    def mode(self) -> Tensor:
        return (self.probs > 0.5).to(self.probs.dtype).masked_fill(self.probs == 0.5, math.nan)

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        return jtorch.bernoulli(self.probs.detach().expand(self._extended_shape(sample_shape)))

    def log_prob(self, value: Tensor) -> Tensor:
        logits, value = broadcast_all(self.logits, self._checked_sample(value))
        return -binary_cross_entropy_with_logits(logits, value, reduction="none")

    def entropy(self) -> Tensor:
        return self._trial_entropy()

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._count_to(1, expand)


class Geometric(Trial):
    """The number of failures before the first success."""

    support = constraints.nonnegative_integer

    def _validate_parameters(self) -> None:
        super()._validate_parameters()
        if "probs" in vars(self):
            self._require_constraint(
                constraints.positive, self.probs, "parameter probs", "be positive:"
            )

    mean = property(lambda self: 1 / self.probs - 1)
    mode = property(lambda self: jtorch.zeros_like(self.probs))
    variance = property(lambda self: self.mean / self.probs)

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        probs = self.probs.detach()
        uniform = probs.new_empty(self._extended_shape(sample_shape))
        uniform.uniform_(jtorch.finfo(probs.dtype).tiny, 1)
        return (uniform.log() / (-probs).log1p()).floor()

    def log_prob(self, value: Tensor) -> Tensor:
        # With no failures their chance does not count, even if it is zero.
        failing = jtorch.where(self._checked_sample(value) == 0, 0, self.probs)
        return value * (-failing).log1p() + self.probs.log()

    def entropy(self) -> Tensor:
        return self._trial_entropy() / self.probs


class Binomial(Trial):
    """The number of successes in `total_count` trials."""

    arg_constraints = {"total_count": constraints.nonnegative_integer, **Trial.arg_constraints}
    has_enumerate_support = True
    total_count: Tensor

    def __init__(
        self,
        total_count: Parameter = 1,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        validate_args: bool | None = None,
    ) -> None:
        self._set_up_trial(validate_args, probs, logits, total_count)

    @constraints.dependent_property(is_discrete=True, event_dim=0)
    def support(self) -> constraints.Constraint:
        return constraints.integer_interval(0, self.total_count)

    mean = property(lambda self: self.total_count * self.probs)
    variance = property(lambda self: self.mean * (1 - self.probs))

    @property
    def mode(self) -> Tensor:
        return ((self.total_count + 1) * self.probs).floor().minimum(self.total_count)

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        shape = self._extended_shape(sample_shape)
        count, probs = self.total_count.detach(), self.probs.detach()
        return jtorch.binomial(count.expand(shape), probs.expand(shape))

    def log_prob(self, value: Tensor) -> Tensor:
        failures = self.total_count - self._checked_sample(value)
        orders = (self.total_count + 1).lgamma() - (value + 1).lgamma() - (failures + 1).lgamma()
        return orders + self._log_sequence(value, failures)

    def entropy(self) -> Tensor:
        log_probs = self.log_prob(self.enumerate_support(expand=False))
        return -(log_probs.exp() * log_probs).sum(0)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        largest = int(self.total_count.max())
        if self.total_count.min() != largest:
            raise NotImplementedError("Inhomogeneous total count: the values cannot be listed.")
        return self._count_to(largest, expand)


class NegativeBinomial(Trial):
    """The number of successes before `total_count` failures."""

    arg_constraints = {
        "total_count": constraints.greater_than_eq(0),
        "probs": constraints.half_open_interval(0.0, 1.0),
        "logits": constraints.real,
    }
    support = constraints.nonnegative_integer
    total_count: Tensor

    def __init__(
        self,
        total_count: Parameter,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        validate_args: bool | None = None,
    ) -> None:
        self._set_up_trial(validate_args, probs, logits, total_count)

    mean = property(lambda self: self.total_count * self.logits.exp())
    mode = property(lambda self: ((self.total_count - 1) * self.logits.exp()).floor().clamp(min=0))
    variance = property(lambda self: self.mean / (-self.logits).sigmoid())

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        rates = Gamma(self.total_count, (-self.logits).exp(), validate_args=False)
        return jtorch.poisson(rates.sample(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        # With no trials at all the result is certain; any count gives it one ordering.
        no_trials = self.total_count + self._checked_sample(value) == 0
        count = jtorch.where(no_trials, 1, self.total_count)
        orders = (count + value).lgamma() - (value + 1).lgamma() - count.lgamma()
        return orders + self._log_sequence(value, self.total_count)


class Poisson(Family, ExponentialFamily):
    """The number of independent events, when `rate` are expected."""

    arg_constraints = {"rate": constraints.nonnegative}
    support = constraints.nonnegative_integer
    rate: Tensor

    def __init__(self, rate: Parameter, validate_args: bool | None = None) -> None:
        self._set_up_scalars(validate_args, rate=rate)

    mean = variance = property(lambda self: self.rate)
    mode = property(lambda self: self.rate.floor())

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        return jtorch.poisson(self.rate.detach().expand(self._extended_shape(sample_shape)))

    def log_prob(self, value: Tensor) -> Tensor:
        rate, value = broadcast_all(self.rate, self._checked_sample(value))
        return jtorch.xlogy(value, rate) - rate - (value + 1).lgamma()


class ContinuousBernoulli(Trial, ExponentialFamily):
    """A density on [0, 1] proportional to `exp(logits * x)`.

    Its formulas are 0 / 0 at even odds, so series stand in for them where `probs` is within `lims`.
    """

    support = constraints.unit_interval
    has_rsample = True

    def __init__(
        self,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        lims: tuple[float, float] = (0.499, 0.501),
        validate_args: bool | None = None,
    ) -> None:
        self._set_up_trial(validate_args, probs, logits)
        self._lims = lims
        if probs is not None:
            self.probs = clamp_probs(self.probs)

    def _near_even(self, width: float = 0) -> tuple[Tensor, Tensor]:
        """Return where to use a series, and logits that are safe in the closed form."""
        within = (self.probs > self._lims[0]) & (self.probs <= self._lims[1])
        near = within | (self.logits.abs() <= width)
        return near, self.logits.masked_fill(near, 1)

    def _series(self, *coefficients: float) -> Tensor:
        square, total = self.logits.square(), jtorch.zeros_like(self.logits)
        for coefficient in reversed(coefficients):
            total = total * square + coefficient
        return total

    # The moments lose digits to cancellation far outside the usual `lims`, hence the width.
    def _peak_and_mass(self) -> tuple[Tensor, Tensor]:
        """Return where the density is about its highest, and minus its logarithm there."""
        near, logits = self._near_even(0.25)
        exact = (-(-logits.abs()).expm1() / logits.abs()).log()
        even = self._series(0, 1 / 24, -1 / 2880, 1 / 181440, -1 / 9676800)
        peak = (logits > 0).to(logits.dtype).masked_fill(near, 0.5)
        return peak, jtorch.where(near, even, exact)

    def _log_partition(self) -> Tensor:
        peak, mass = self._peak_and_mass()
        return self.logits * peak + mass

    @property
    def mean(self) -> Tensor:
        near, logits = self._near_even(0.25)
        odd = self.logits * self._series(1 / 12, -1 / 720, 1 / 30240, -1 / 1209600)
        return 0.5 + jtorch.where(near, odd, 0.5 / (logits / 2).tanh() - 1 / logits)

    @property
    def variance(self) -> Tensor:
        near, logits = self._near_even(0.25)
        exact = logits.pow(-2) - (2 * (logits / 2).sinh()).pow(-2)
        return jtorch.where(near, self._series(1 / 12, -1 / 240, 1 / 6048, -1 / 172800), exact)

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        return self.icdf(self._uniform_noise(self._param, sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        peak, mass = self._peak_and_mass()  # Apart, so that a huge logit does not swallow the mass.
        return self.logits * (self._checked_sample(value) - peak) - mass

    def cdf(self, value: Tensor) -> Tensor:
        value = self._checked_sample(value).clamp(0, 1)
        near, logits = self._near_even()
        falling = -logits.abs()  # No exponent is positive, so nothing overflows.
        exact = (
            (logits.clamp(min=0) * (value - 1)).exp() * (falling * value).expm1() / falling.expm1()
        )
        bend = self.logits * value * (1 - value) * (self.logits * (1 - 2 * value) / 12 - 0.5)
        return jtorch.where(near, value + bend, exact)

    def icdf(self, value: Tensor) -> Tensor:
        near, logits = self._near_even()
        rises, falling = logits > 0, -logits.abs()
        from_peak = (jtorch.where(rises, 1 - value, value) * falling.expm1()).log1p() / falling
        exact = jtorch.where(rises, 1 - from_peak, from_peak).clamp(0, 1)
        bend = self.logits * value * (1 - value) * (self.logits * (1 - 2 * value) / 6 + 0.5)
        return jtorch.where(near, value + bend, exact)

    def entropy(self) -> Tensor:
        return self._log_partition() - self.logits * self.mean

"""Differentiable stand-ins for discrete choices, which they approach as `temperature` falls."""

from __future__ import annotations

import math

from jtorch._tensor import Tensor
from jtorch.distributions import constraints
from jtorch.distributions._categorical import Choice
from jtorch.distributions._combinators import TransformedDistribution
from jtorch.distributions._counts import Trial
from jtorch.distributions._gamma import Parameter
from jtorch.distributions._transformed import of_base
from jtorch.distributions.distribution import Shape
from jtorch.distributions.transforms import ExpTransform, SigmoidTransform
from jtorch.distributions.utils import clamp_probs, probs_to_logits
from jtorch.nn.functional import logsigmoid


def _log(temperature: Parameter) -> Parameter:
    return temperature.log() if isinstance(temperature, Tensor) else math.log(temperature)


class LogitRelaxedBernoulli(Trial):
    """The log-odds of a RelaxedBernoulli, whose density is better behaved."""

    support = constraints.real
    has_rsample = True

    def __init__(
        self,
        temperature: Parameter,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        validate_args: bool | None = None,
    ) -> None:
        self.temperature = temperature
        super().__init__(probs, logits, validate_args)

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        noise = probs_to_logits(self._uniform_noise(self._param, sample_shape), is_binary=True)
        return (self.logits + noise) / self.temperature

    def log_prob(self, value: Tensor) -> Tensor:
        noise = self._checked_sample(value) * self.temperature - self.logits
        return logsigmoid(noise) + logsigmoid(-noise) + _log(self.temperature)


class ExpRelaxedCategorical(Choice):
    """The logarithm of a RelaxedOneHotCategorical, whose density is better behaved."""

    support = constraints.real_vector
    has_rsample = True

    def __init__(
        self,
        temperature: Parameter,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        self.temperature = temperature
        super().__init__(probs, logits, validate_args)

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        gumbel = -(-clamp_probs(self._uniform_noise(self._param, sample_shape)).log()).log()
        return ((self.logits + gumbel) / self.temperature).log_softmax(-1)

    def log_prob(self, value: Tensor) -> Tensor:
        scores = (self.logits - self._checked_sample(value) * self.temperature).log_softmax(-1)
        count = self._num_events
        return scores.sum(-1) + math.lgamma(count) + (count - 1) * _log(self.temperature)


class _Relaxed(TransformedDistribution):
    has_rsample = True
    temperature, probs, logits = of_base("temperature"), of_base("probs"), of_base("logits")

    def _validate_parameters(self) -> None:
        """Leave it to the base, which knows which parameter was given."""


class RelaxedBernoulli(_Relaxed):
    """A value in (0, 1) that is mostly near one end or the other."""

    arg_constraints = Trial.arg_constraints
    support = constraints.unit_interval

    def __init__(
        self,
        temperature: Parameter,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        validate_args: bool | None = None,
    ) -> None:
        base = LogitRelaxedBernoulli(temperature, probs, logits, validate_args)
        super().__init__(base, SigmoidTransform(), validate_args)


class RelaxedOneHotCategorical(_Relaxed):
    """A probability vector that is mostly near one-hot: the Gumbel softmax."""

    arg_constraints = Choice.arg_constraints
    support = constraints.simplex

    def __init__(
        self,
        temperature: Parameter,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        base = ExpRelaxedCategorical(temperature, probs, logits, validate_args)
        super().__init__(base, ExpTransform(), validate_args)

"""Distributions over a set of classes."""

from __future__ import annotations

import functools
import math

import jax.numpy as jnp
from jax import Array

import jtorch
from jtorch._ops.indexing.gathering import flat_positions, take_rows
from jtorch._tensor import FLOATING, Index, Tensor, check_indices, op, overridable
from jtorch.distributions import constraints
from jtorch.distributions._counts import Binomial
from jtorch.distributions.distribution import Distribution, Family, Shape, one_of
from jtorch.distributions.utils import lazy_property, logits_to_probs, probs_to_logits

# An agent uses these on a few numbers at every step, so each is one op.


@overridable
@op(dtypes=FLOATING)
def _normalised(weights: Array) -> Array:
    return weights / weights.sum(-1, keepdims=True)


def _no_such_class(count: int, index: object) -> RuntimeError:
    return RuntimeError(f"index {index} is out of bounds for {count} classes")


def _check_classes(logits: Tensor, classes: Tensor) -> None:
    count = logits.shape[-1]
    check_indices(classes, 0, count, functools.partial(_no_such_class, count))


@overridable
@op(widen=False, check=_check_classes)
def _logits_at(logits: Array, classes: Index) -> Array:
    *batch, _ = logits.shape
    first = jnp.zeros((*batch, 1), classes.dtype)
    starts = flat_positions("log_prob", logits, len(batch), first).reshape(batch)
    return take_rows(logits.reshape(logits.size), 0, starts + classes)


@overridable
@op()
def _entropy(probs: Array, logits: Array, least: float) -> Array:
    # An impossible class adds nothing, where 0 * -inf would be NaN.
    return -(probs * jnp.where(logits < least, least, logits)).sum(-1)


class Choice(Family):
    """Has a weight for each class, along the last dimension of either `probs` or `logits`."""

    arg_constraints = {"probs": constraints.simplex, "logits": constraints.real_vector}
    _batched = ("_param",)
    _has_vector_values = True

    def __init__(
        self,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        ((name, weights),) = one_of(probs=probs, logits=logits).items()
        if weights.ndim < 1:
            raise ValueError(f"`{name}` parameter must be at least one-dimensional.")
        if name == "probs":
            self._param = _normalised(weights)
        else:
            self._param = (weights if weights.is_floating_point() else weights * 1.0).log_softmax(
                -1
            )
        setattr(self, name, self._param)
        self._num_events = weights.shape[-1]
        event_shape = weights.shape[-1:] if self._has_vector_values else ()
        Distribution.__init__(self, weights.shape[:-1], event_shape, validate_args)

    @lazy_property
    def probs(self) -> Tensor:
        """The probability of each class."""
        return logits_to_probs(self.logits)

    @lazy_property
    def logits(self) -> Tensor:
        """The log-probability of each class."""
        return probs_to_logits(self.probs)

    param_shape = property(lambda self: self._param.shape)

    def _validate_parameters(self) -> None:
        if "probs" not in vars(self) or self.arg_constraints is not Choice.arg_constraints:
            super()._validate_parameters()
            return
        # They were just normalised, and a long sum may round by more than Simplex allows.
        rule = f"satisfy the constraint {constraints.simplex}, so"
        self._require_constraint(constraints.nonnegative, self.probs, "parameter probs", rule)

    def _draw_classes(self, sample_shape: Shape) -> Tensor:
        if not sample_shape and len(self._batch_shape) < 2:
            return jtorch.multinomial(self.probs, 1).squeeze(-1)
        rows = self.probs.detach().reshape(-1, self._num_events)
        draws = jtorch.multinomial(rows, math.prod(sample_shape), replacement=True)
        return draws.T.reshape((*sample_shape, *self._batch_shape))

    def _log_prob_of_classes(self, classes: Tensor) -> Tensor:
        return _logits_at(self.logits, classes.long())

    def _entropy_of_classes(self) -> Tensor:
        return _entropy(self.probs, self.logits, jtorch.finfo(self.logits.dtype).min)

    def _classes(self) -> Tensor:
        return jtorch.arange(self._num_events, device=self._param.device)

    def _one_hot(self, classes: Tensor) -> Tensor:
        return (classes.unsqueeze(-1) == self._classes()).to(self._param.dtype)


class Categorical(Choice):
    """The index of one class. The weights need not be normalised."""

    has_enumerate_support = True
    _has_vector_values = False

    @constraints.dependent_property(is_discrete=True, event_dim=0)
    def support(self) -> constraints.Constraint:
        return constraints.integer_interval(0, self._num_events - 1)

    mean = variance = property(lambda self: self._param.new_full(self._batch_shape, math.nan))
    mode = property(lambda self: self.probs.argmax(-1))

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        return self._draw_classes(sample_shape)

    def log_prob(self, value: Tensor) -> Tensor:
        return self._log_prob_of_classes(self._checked_sample(value))

    def entropy(self) -> Tensor:
        return self._entropy_of_classes()

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._over_batch(self._classes(), expand)


class OneHotCategorical(Choice):
    """One class, as a vector with a single 1."""

    support = constraints.one_hot
    has_enumerate_support = True

    mean = property(lambda self: self.probs)
    mode = property(lambda self: self._one_hot(self.probs.argmax(-1)))
    variance = property(lambda self: self.probs * (1 - self.probs))

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        return self._one_hot(self._draw_classes(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        return self._log_prob_of_classes(self._checked_sample(value).argmax(-1))

    def entropy(self) -> Tensor:
        return self._entropy_of_classes()

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._over_batch(self._one_hot(self._classes()), expand)


class OneHotCategoricalStraightThrough(OneHotCategorical):
    """A OneHotCategorical whose `rsample` has the gradient of `probs`."""

    has_rsample = True

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        return self.sample(sample_shape) + (self.probs - self.probs.detach())


class Multinomial(Choice):
    """How often each class comes up in `total_count` draws. `log_prob` takes any total."""

    def __init__(
        self,
        total_count: int = 1,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        if not isinstance(total_count, int):
            raise NotImplementedError("inhomogeneous total_count is not supported: pass an int.")
        self.total_count = total_count
        super().__init__(probs, logits, validate_args)

    @constraints.dependent_property(is_discrete=True, event_dim=1)
    def support(self) -> constraints.Constraint:
        return constraints.multinomial(self.total_count)

    mean = property(lambda self: self.total_count * self.probs)
    variance = property(lambda self: self.mean * (1 - self.probs))

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        draws = self._draw_classes((self.total_count, *sample_shape)).movedim(0, -1)
        counts = draws.new_zeros(self._extended_shape(sample_shape))
        return counts.scatter_add(-1, draws, jtorch.ones_like(draws)).to(self._param.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        impossible_and_absent = (self._checked_sample(value) == 0) & (self.logits == -math.inf)
        logits = jtorch.where(impossible_and_absent, 0, self.logits)
        orders = (value.sum(-1) + 1).lgamma() - (value + 1).lgamma().sum(-1)
        return orders + (logits * value).sum(-1)

    def entropy(self) -> Tensor:
        each_class = Binomial(self.total_count, self.probs, validate_args=False)
        counts = each_class._count_to(self.total_count, expand=False)
        repeats = (each_class.log_prob(counts).exp() * (counts + 1).lgamma()).sum((0, -1))
        in_order = self.total_count * self._entropy_of_classes()
        return in_order + repeats - math.lgamma(self.total_count + 1)

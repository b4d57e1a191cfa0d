"""The Kullback-Leibler divergence between pairs of distributions."""

from __future__ import annotations

import functools
import itertools
import math
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import jax.numpy as jnp
from jax import Array

import jtorch
from jtorch._tensor import FLOATING, Tensor, op, overridable
from jtorch.distributions._categorical import Categorical, OneHotCategorical
from jtorch.distributions._combinators import Independent, TransformedDistribution
from jtorch.distributions._counts import (
    Bernoulli,
    Binomial,
    ContinuousBernoulli,
    Geometric,
    Poisson,
)
from jtorch.distributions._gamma import Beta, Dirichlet, Exponential, Gamma
from jtorch.distributions._location_scale import LOG_2_PI, Cauchy, Laplace, Normal, Uniform
from jtorch.distributions._multivariate import (
    LowRankMultivariateNormal,
    MultivariateNormal,
    Wishart,
)
from jtorch.distributions._transformed import Gumbel, HalfNormal, Pareto
from jtorch.distributions.distribution import Distribution, ExponentialFamily
from jtorch.distributions.utils import _diagonal, _log_beta, _sum_rightmost, euler_constant
from jtorch.nn.functional import logsigmoid

Rule = Callable[[Any, Any], Tensor]
R = TypeVar("R", bound=Rule)

_KL_REGISTRY: dict[tuple[type, type], Rule] = {}


def register_kl(type_p: type, type_q: type) -> Callable[[R], R]:
    """Return a decorator that makes `rule(p, q)` the divergence for these types and subclasses."""
    for kind in (type_p, type_q):
        if not isinstance(kind, type):  # A mixin will do.
            raise TypeError(f"Expected a Distribution subclass but got {kind}")
    return _rule((type_p,), (type_q,))


def _rule(types_p: tuple[type, ...], types_q: tuple[type, ...] = ()) -> Callable[[R], R]:
    """Register for every pair of the types or, with no `types_q`, for each type with itself."""

    def register(rule: R) -> R:
        pairs = itertools.product(types_p, types_q) if types_q else zip(types_p, types_p)
        _KL_REGISTRY.update(dict.fromkeys(pairs, rule))
        _find_rule.cache_clear()
        return rule

    return register


@functools.lru_cache(maxsize=1024)
def _find_rule(type_p: type, type_q: type) -> Rule | None:
    matches = [
        pair for pair in itertools.product(type_p.__mro__, type_q.__mro__) if pair in _KL_REGISTRY
    ]
    if not matches:
        return None
    closest_p = matches[0]
    closest_q = min(matches, key=lambda pair: type_q.__mro__.index(pair[1]))
    if _KL_REGISTRY[closest_p] is not _KL_REGISTRY[closest_q]:
        warnings.warn(
            f"Ambiguous kl_divergence({type_p.__name__}, {type_q.__name__}). "
            f"Please register_kl({closest_p[0].__name__}, {closest_q[1].__name__})",
            RuntimeWarning,
            stacklevel=3,
        )
    return _KL_REGISTRY[closest_p]


def _no_rule(p: Distribution, q: Distribution) -> NotImplementedError:
    return NotImplementedError(
        f"No KL(p || q) is implemented for p type {type(p).__name__} and q type "
        f"{type(q).__name__} with these parameters. Add one with register_kl."
    )


def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    """Return the mean under `p` of `log p - log q`, for each pair in the broadcast batch."""
    rule = _find_rule(type(p), type(q))  # type: ignore[arg-type]
    if rule is None:
        raise _no_rule(p, q)
    return rule(p, q)


def _infinite_where(condition: Any, divergence: Tensor) -> Tensor:
    return divergence if condition is False else jtorch.where(condition, math.inf, divergence)


# Two of a kind.


@overridable
@op(dtypes=FLOATING)
def _normal_divergence(p_loc: Array, p_scale: Array, q_loc: Array, q_scale: Array) -> Array:
    ratio = p_scale / q_scale
    return 0.5 * (jnp.square(ratio) + jnp.square((p_loc - q_loc) / q_scale) - 1) - jnp.log(ratio)


@_rule((Normal,))
def _normal(p: Normal, q: Normal) -> Tensor:
    return _normal_divergence(p.loc, p.scale, q.loc, q.scale)


@_rule((HalfNormal,))
def _half_normal(p: HalfNormal, q: HalfNormal) -> Tensor:
    return _normal(p.base_dist, q.base_dist)


@_rule((Cauchy,))
def _cauchy(p: Cauchy, q: Cauchy) -> Tensor:
    distance = (p.scale - q.scale).square() + (p.loc - q.loc).square()
    return (distance / (4 * p.scale * q.scale)).log1p()


@_rule((Gamma,))
def _gamma(p: Gamma, q: Gamma) -> Tensor:
    a, b, ratio = p.concentration, q.concentration, q.rate / p.rate
    return (a - b) * a.digamma() + (b.lgamma() - a.lgamma()) - b * ratio.log() + a * (ratio - 1)


@_rule((Dirichlet,))
def _dirichlet(p: Dirichlet, q: Dirichlet) -> Tensor:
    weighted = ((p.concentration - q.concentration) * p._mean_log()).sum(-1)
    return weighted + (q._log_beta() - p._log_beta())


@_rule((Beta,))
def _beta(p: Beta, q: Beta) -> Tensor:
    return _dirichlet(p._dirichlet, q._dirichlet)


def _outcome(p_probs: Tensor, p_logs: Tensor, q_probs: Tensor, q_logs: Tensor) -> Tensor:
    """Return one outcome's term: nothing if `p` excludes it, else infinite if `q` does."""
    excluded = (p_probs == 0) | (q_probs == 0)
    term = p_probs * (p_logs - q_logs).masked_fill(excluded, 0)
    return _infinite_where((q_probs == 0) & (p_probs != 0), term)


@_rule((Categorical, OneHotCategorical))
def _categorical(p: Any, q: Any) -> Tensor:
    return _outcome(p.probs, p.logits, q.probs, q.logits).sum(-1)


@_rule((Bernoulli,))
def _trial(p: Any, q: Any) -> Tensor:
    success = _outcome(p.probs, logsigmoid(p.logits), q.probs, logsigmoid(q.logits))
    return success + _outcome(
        1 - p.probs, logsigmoid(-p.logits), 1 - q.probs, logsigmoid(-q.logits)
    )


@_rule((Geometric,))
def _geometric(p: Geometric, q: Geometric) -> Tensor:
    return _trial(p, q) / p.probs


@_rule((Binomial,))
def _binomial(p: Binomial, q: Binomial) -> Tensor:
    if (p.total_count < q.total_count).any():
        raise NotImplementedError("KL between Binomials needs q.total_count <= p.total_count.")
    return _infinite_where(p.total_count > q.total_count, p.total_count * _trial(p, q))


@_rule((Poisson,))
def _poisson(p: Poisson, q: Poisson) -> Tensor:
    return p.rate * (p.rate.log() - q.rate.log()) + (q.rate - p.rate)


@_rule((Bernoulli,), (Poisson,))
def _bernoulli_poisson(p: Bernoulli, q: Poisson) -> Tensor:
    return q.rate - p.probs * q.rate.log() - p.entropy()


_GAUSSIANS = (MultivariateNormal, LowRankMultivariateNormal)


@_rule(_GAUSSIANS, _GAUSSIANS)
def _gaussian(p: Any, q: Any) -> Tensor:
    if p.event_shape != q.event_shape:
        raise ValueError(
            "KL-divergence between Gaussians with different event shapes cannot be computed: "
            f"{tuple(p.event_shape)} and {tuple(q.event_shape)}."
        )
    if isinstance(p, LowRankMultivariateNormal):
        trace = q._trace_with(p._factor) + (p._diag * _precision_diagonal(q)).sum(-1)
    else:
        trace = q._trace_with(p._unbroadcasted_scale_tril)
    volume = q._log_det() - p._log_det()
    return 0.5 * (volume + trace + q._distance(p.loc - q.loc) - p.event_shape[0])


def _precision_diagonal(gaussian: Any) -> Tensor:
    if isinstance(gaussian, LowRankMultivariateNormal):
        return 1 / gaussian._diag - gaussian._whitened_projection().square().sum(-2)
    return _diagonal(gaussian.precision_matrix)


@_rule((Wishart,))
def _wishart(p: Wishart, q: Wishart) -> Tensor:
    trace = p.df * q._trace_with(p._unbroadcasted_scale_tril)
    return -p.entropy() - q._log_density(p._mean_log_det(), trace)


@_rule((Independent,))
def _independent(p: Independent[Any], q: Independent[Any]) -> Tensor:
    if p.reinterpreted_batch_ndims != q.reinterpreted_batch_ndims:
        raise _no_rule(p, q)
    return _sum_rightmost(kl_divergence(p.base_dist, q.base_dist), p.reinterpreted_batch_ndims)


@_rule((TransformedDistribution,))
def _transformed(p: TransformedDistribution, q: TransformedDistribution) -> Tensor:
    if p.transforms != q.transforms or p.event_shape != q.event_shape:
        raise _no_rule(p, q)
    return kl_divergence(p.base_dist, q.base_dist)


@_rule((ExponentialFamily,))
def _exponential_family(p: ExponentialFamily, q: ExponentialFamily) -> Tensor:
    if type(p) is not type(q):
        raise _no_rule(p, q)
    return p._mean_log_density(p) - p._mean_log_density(q)


# Scalars of different kinds. The log-density of `q` is linear in a few functions of the value, so
# a table of their means under each `p` gives every pair.

_ON_LINE = (Gumbel, Laplace, Normal)
_ON_RAY = (Exponential, Gamma, Pareto)
_BOUNDED = (Beta, ContinuousBernoulli, Uniform)

Means = dict[type, Callable[..., Tensor]]


def _mean_log_between(low: Tensor, high: Tensor) -> Tensor:
    return (jtorch.xlogy(high, high) - jtorch.xlogy(low, low)) / (high - low) - 1


def _normal_mean_distance(p: Normal, point: Tensor) -> Tensor:
    z = (p.loc - point) / (p.scale * math.sqrt(2))
    return math.sqrt(2) * p.scale * (z * z.erf() + (-z.square()).exp() / math.sqrt(math.pi))


def _uniform_log_decay(p: Uniform, rate: Tensor) -> Tensor:
    span = rate * (p.high - p.low)
    return (-(-span).expm1() / span).log() - rate * p.low


# The mean of log(x).
_MEAN_LOG: Means = {
    Beta: lambda p: p._dirichlet._mean_log()[..., 0],
    Exponential: lambda p: -p.rate.log() - euler_constant,
    Gamma: lambda p: p.concentration.digamma() - p.rate.log(),
    Pareto: lambda p: p.scale.log() + 1 / p.alpha,
    Uniform: lambda p: _mean_log_between(p.low, p.high),
}
# The mean of |x - point|.
_MEAN_DISTANCE: Means = {
    Laplace: lambda p, point: (gap := (p.loc - point).abs()) + p.scale * (-gap / p.scale).exp(),
    Normal: _normal_mean_distance,
}
# The logarithm of the mean of exp(-rate * x).
_LOG_DECAY: Means = {
    Exponential: lambda p, rate: -(rate / p.rate).log1p(),
    Gamma: lambda p, rate: -p.concentration * (rate / p.rate).log1p(),
    Gumbel: lambda p, rate: (1 + rate * p.scale).lgamma() - rate * p.loc,
    Normal: lambda p, rate: (rate * p.scale).square() / 2 - rate * p.loc,
    Uniform: _uniform_log_decay,
}


def _mean(table: Means, p: Distribution, *arguments: Tensor) -> Tensor:
    return next(table[kind] for kind in type(p).__mro__ if kind in table)(p, *arguments)


def _cross_entropy(types_p: Any, type_q: type) -> Callable[[Rule], Rule]:
    """Register the divergence that follows from `rule(p, q)`, the mean under `p` of `-log q`."""

    def register(rule: Rule) -> Rule:
        def divergence(p: Any, q: Any) -> Tensor:
            result = rule(p, q) - p.entropy()
            (low, high), (q_low, q_high) = _bounds(p), _bounds(q)
            return _infinite_where(high > q_high, _infinite_where(low < q_low, result))

        for type_p in types_p:
            _KL_REGISTRY.setdefault((type_p, type_q), divergence)
        return rule

    return register


def _bounds(distribution: Distribution) -> tuple[Any, Any]:
    support = distribution.support
    return getattr(support, "lower_bound", -math.inf), getattr(support, "upper_bound", math.inf)


@_rule(_ON_LINE, _ON_RAY + _BOUNDED)
@_rule(_ON_RAY, _BOUNDED)
@_rule((Beta, ContinuousBernoulli, Exponential, Gamma), (Pareto,))
@_rule((Poisson,), (Bernoulli, Binomial))
def _beyond_support(p: Distribution, q: Distribution) -> Tensor:
    shape = jtorch.broadcast_shapes(p.batch_shape, q.batch_shape)
    return p.mean.new_full(shape, math.inf)


@_cross_entropy(_ON_LINE + _ON_RAY + _BOUNDED, Normal)
def _to_normal(p: Any, q: Normal) -> Tensor:
    return ((p.variance + (p.mean - q.loc).square()) / q.variance + LOG_2_PI) / 2 + q.scale.log()


@_cross_entropy(_MEAN_DISTANCE, Laplace)
def _to_laplace(p: Any, q: Laplace) -> Tensor:
    return _mean(_MEAN_DISTANCE, p, q.loc) / q.scale + (2 * q.scale).log()


@_cross_entropy(_LOG_DECAY, Gumbel)
def _to_gumbel(p: Any, q: Gumbel) -> Tensor:
    decay = (_mean(_LOG_DECAY, p, 1 / q.scale) + q.loc / q.scale).exp()
    return decay + (p.mean - q.loc) / q.scale + q.scale.log()


@_cross_entropy(_ON_RAY + _BOUNDED, Exponential)
def _to_exponential(p: Any, q: Exponential) -> Tensor:
    return q.rate * p.mean - q.rate.log()


@_cross_entropy(_MEAN_LOG, Gamma)
def _to_gamma(p: Any, q: Gamma) -> Tensor:
    shape = q.concentration
    return (
        q.rate * p.mean - (shape - 1) * _mean(_MEAN_LOG, p) + shape.lgamma() - shape * q.rate.log()
    )


@_cross_entropy((Pareto, Uniform), Pareto)
def _to_pareto(p: Any, q: Pareto) -> Tensor:
    return (q.alpha + 1) * _mean(_MEAN_LOG, p) - q.alpha.log() - q.alpha * q.scale.log()


@_cross_entropy((Uniform,), Beta)
def _to_beta(p: Uniform, q: Beta) -> Tensor:
    ones = (q.concentration1 - 1) * _mean_log_between(p.low, p.high)
    zeros = (q.concentration0 - 1) * _mean_log_between(1 - p.high, 1 - p.low)
    return _log_beta(q.concentration1, q.concentration0) - ones - zeros


@_cross_entropy(_BOUNDED, ContinuousBernoulli)
def _to_continuous_bernoulli(p: Any, q: ContinuousBernoulli) -> Tensor:
    return q._log_partition() - q.logits * p.mean


@_cross_entropy(_BOUNDED, Uniform)
def _to_uniform(p: Any, q: Uniform) -> Tensor:
    return q.entropy()

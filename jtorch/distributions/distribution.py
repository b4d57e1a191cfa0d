"""The base classes of distributions."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any, Self

import jtorch
from jtorch._tensor import Tensor, require
from jtorch.distributions import constraints
from jtorch.distributions.utils import _sum_rightmost, broadcast_all, lazy_property

Shape = Sequence[int]


class Distribution:
    """A batch of probability distributions.

    A sample has the shape `sample_shape + batch_shape + event_shape`. Parameters and values are
    checked unless `validate_args` is False.
    """

    has_rsample: Any = False
    has_enumerate_support: Any = False
    _validate_args = __debug__

    def __init__(
        self, batch_shape: Shape = (), event_shape: Shape = (), validate_args: bool | None = None
    ) -> None:
        self._batch_shape = jtorch.Size(batch_shape)
        self._event_shape = jtorch.Size(event_shape)
        if validate_args is not None:
            self._validate_args = validate_args
        if self._validate_args:
            self._validate_parameters()

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        """Turn checking on or off wherever `validate_args` is not given."""
        if value not in (True, False):
            raise ValueError(f"set_default_validate_args takes True or False, not {value!r}.")
        Distribution._validate_args = value

    @property
    def batch_shape(self) -> jtorch.Size:
        """The shape of the batch of distributions."""
        return self._batch_shape

    @property
    def event_shape(self) -> jtorch.Size:
        """The shape of one value."""
        return self._event_shape

    def _lacks(self, name: str) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not implement {name}.")

    arg_constraints: Any = property(
        lambda self: self._lacks("arg_constraints"), doc="The constraint on each parameter."
    )
    support: Any = property(lambda self: self._lacks("support"), doc="The set that values lie in.")
    mean: Any = property(lambda self: self._lacks("mean"), doc="The expected value.")
    mode: Any = property(lambda self: self._lacks("mode"), doc="The likeliest value.")
    variance: Any = property(lambda self: self._lacks("variance"), doc="Each element's variance.")
    stddev: Any = property(lambda self: self.variance.sqrt(), doc="The root of the variance.")

    def expand(self, batch_shape: Shape, _instance: Any = None) -> Self:
        """Return this distribution broadcast to `batch_shape`, sharing its parameters."""
        return self._lacks("expand")

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        """Draw values that carry no gradient."""
        with jtorch.no_grad():
            return self.rsample(sample_shape)

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        """Draw values that are differentiable in the parameters."""
        return self._lacks("rsample")

    def sample_n(self, n: int) -> Tensor:
        """Return `sample((n,))`."""
        return self.sample((n,))

    def log_prob(self, value: Tensor) -> Tensor:
        """Return the logarithm of the density, or of the mass, at `value`."""
        return self._lacks("log_prob")

    def cdf(self, value: Tensor) -> Tensor:
        """Return the probability of a value of at most `value`."""
        return self._lacks("cdf")

    def icdf(self, value: Tensor) -> Tensor:
        """Return the quantile at probability `value`."""
        return self._lacks("icdf")

    def enumerate_support(self, expand: bool = True) -> Tensor:
        """Return every possible value along dimension 0; `expand` repeats them over the batch."""
        return self._lacks("enumerate_support")

    def entropy(self) -> Tensor:
        """Return the entropy, in nats."""
        return self._lacks("entropy")

    def perplexity(self) -> Tensor:
        """Return the exponential of the entropy."""
        return self.entropy().exp()

    def _extended_shape(self, sample_shape: Shape = ()) -> jtorch.Size:
        return jtorch.Size((*sample_shape, *self._batch_shape, *self._event_shape))

    def _declared(self, name: str) -> Any:
        try:
            return getattr(self, name)
        except NotImplementedError:
            warnings.warn(
                f"{type(self)} does not define `{name}`, so it cannot be validated. "
                "Define it, or pass validate_args=False.",
                stacklevel=4,
            )
            return None

    def _validate_parameters(self) -> None:
        for name, constraint in (self._declared("arg_constraints") or {}).items():
            is_lazy = isinstance(getattr(type(self), name, None), lazy_property)
            if constraints.is_dependent(constraint) or (is_lazy and name not in vars(self)):
                continue
            self._require_constraint(
                constraint, getattr(self, name), f"parameter {name}", "satisfy the constraint"
            )

    def _validate_sample(self, value: Tensor) -> None:
        if not isinstance(value, Tensor):
            raise ValueError(f"The value argument must be a Tensor, not {type(value).__name__}.")
        shape, event, expected = value.shape, self._event_shape, self._extended_shape()
        if event and shape[-len(event) :] != event:
            raise ValueError(
                f"The right-most size of value must match event_shape: {shape} vs {event}."
            )
        if any(a != b and 1 not in (a, b) for a, b in zip(reversed(shape), reversed(expected))):
            raise ValueError(
                f"Value is not broadcastable with batch_shape+event_shape: {shape} vs {expected}."
            )
        support = self._declared("support")
        if support is not None:
            self._require_constraint(support, value, "value argument", "be within the support")

    def _require_constraint(self, constraint: Any, value: Any, what: str, rule: str) -> None:
        value = value if isinstance(value, Tensor) else jtorch.as_tensor(value)
        if constraints._evidently_holds(constraint, value):
            return
        value, name = value.detach().clone(), type(self).__name__
        require(
            constraint.check(value),
            lambda: ValueError(
                f"Expected {what} (Tensor of shape {tuple(value.shape)}) of distribution {name} "
                f"to {rule} {constraint}, but found invalid values:\n{value}"
            ),
        )

    def _checked_sample(self, value: Tensor) -> Tensor:
        if self._validate_args:
            self._validate_sample(value)
        return value

    def _get_checked_instance(self, cls: type[Distribution], _instance: Any = None) -> Any:
        if _instance is not None:
            return _instance
        if type(self).__init__ is not cls.__init__:
            raise NotImplementedError(
                f"Subclass {type(self).__name__} of {cls.__name__} that defines a custom __init__ "
                "method must also define a custom .expand() method."
            )
        return self.__new__(type(self))

    def _described(self) -> list[str]:
        given = {name: vars(self)[name] for name in self.arg_constraints if name in vars(self)}
        return [
            f"{name}: {value if value.numel() == 1 else value.shape}"
            for name, value in given.items()
        ]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(self._described())})"


class Family(Distribution):
    """What the built-in distributions share: storing their parameters, and expanding them."""

    # The attributes that carry the batch shape, besides those that `arg_constraints` names.
    _batched: tuple[str, ...] = ()

    def _store_parameters(self, **parameters: Any) -> jtorch.Size:
        """Broadcast the parameters, keep them as attributes, and return their shape."""
        values = broadcast_all(*parameters.values())
        vars(self).update(zip(parameters, values))
        return values[0].shape

    def _set_up_scalars(self, validate_args: bool | None, **parameters: Any) -> None:
        """Initialise a distribution of scalars."""
        Distribution.__init__(self, self._store_parameters(**parameters), (), validate_args)

    def expand(self, batch_shape: Shape, _instance: Any = None) -> Self:
        built_in = next(c for c in type(self).__mro__ if c.__module__.startswith(str(__package__)))
        new = self._get_checked_instance(built_in, _instance)
        new._batch_shape = batch_shape = jtorch.Size(batch_shape)
        batched = {*self.arg_constraints, *self._batched}
        for name, value in vars(self).items():
            if name in vars(new):
                continue
            if name in batched:
                own = value.batch_shape if isinstance(value, Distribution) else value.shape
                value = value.expand(batch_shape + own[len(self._batch_shape) :])
            vars(new)[name] = value
        return new

    def _uniform_noise(self, like: Tensor, sample_shape: Shape) -> Tensor:
        shape = self._extended_shape(sample_shape)
        return jtorch.rand(shape, dtype=like.dtype, device=like.device)

    def _normal_noise(self, like: Tensor, sample_shape: Shape) -> Tensor:
        shape = self._extended_shape(sample_shape)
        return jtorch.randn(shape, dtype=like.dtype, device=like.device)

    def _over_batch(self, values: Tensor, expand: bool) -> Tensor:
        """Shape a list of values as `enumerate_support` returns them."""
        values = values.reshape(len(values), *[1] * len(self._batch_shape), *self._event_shape)
        return values.expand(self._extended_shape((len(values),))) if expand else values


def one_of(**options: Any) -> dict[str, Any]:
    """Return the only option that was given."""
    given = {name: value for name, value in options.items() if value is not None}
    if len(given) != 1:
        names = " or ".join(f"`{name}`" for name in options)
        if len(options) == 2:
            raise ValueError(f"Either {names} must be specified, but not both.")
        raise ValueError(f"Exactly one of {names} may be specified.")
    return given


class ExponentialFamily(Distribution):
    """Densities of the form `exp(sum(natural_params * statistics(x)) - log_normalizer + k(x))`.

    A subclass that defines `_natural_params`, `_log_normalizer` and `_mean_carrier_measure` (the
    mean of `k`) gets its entropy and KL divergence by differentiation.
    """

    _natural_params: Any = property(lambda self: self._lacks("_natural_params"))
    _mean_carrier_measure: Any = property(lambda self: self._lacks("_mean_carrier_measure"))

    def _log_normalizer(self, *natural_params: Tensor) -> Tensor:
        return self._lacks("_log_normalizer")

    def _mean_log_density(self, other: ExponentialFamily) -> Tensor:
        """Return the mean here of `other.log_prob`, less its carrier measure."""
        with jtorch.enable_grad():
            own = [
                natural.clone() if natural.requires_grad else natural.detach().requires_grad_()
                for natural in self._natural_params
            ]
            total = self._log_normalizer(*own).sum()
            statistics = jtorch.autograd.grad(total, own, create_graph=True)
        result = -other._log_normalizer(*other._natural_params)
        for natural, statistic in zip(other._natural_params, statistics):
            event_dims = statistic.ndim - len(self._batch_shape)
            result = result + _sum_rightmost(natural * statistic, event_dims)
        return result

    def entropy(self) -> Tensor:
        return -self._mean_log_density(self) - self._mean_carrier_measure

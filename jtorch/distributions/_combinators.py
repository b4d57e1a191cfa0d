"""Distributions that are made from other distributions."""

from __future__ import annotations

from typing import Any, Generic, TypeVar

import jtorch
from jtorch._tensor import Tensor
from jtorch.distributions import constraints
from jtorch.distributions._categorical import Categorical
from jtorch.distributions._transform import ComposeTransform, Transform, _widened
from jtorch.distributions.distribution import Distribution, Family, Shape
from jtorch.distributions.utils import _sum_rightmost

D = TypeVar("D", bound=Distribution)


class Independent(Family, Generic[D]):
    """Counts the last `reinterpreted_batch_ndims` batch dimensions as part of one value."""

    arg_constraints: Any = {}
    _batched = ("base_dist",)

    def __init__(
        self,
        base_distribution: D,
        reinterpreted_batch_ndims: int,
        validate_args: bool | None = None,
    ) -> None:
        batch = base_distribution.batch_shape
        kept = len(batch) - reinterpreted_batch_ndims
        if not 0 <= kept <= len(batch):
            raise ValueError(
                "Expected reinterpreted_batch_ndims <= len(base_distribution.batch_shape), "
                f"actual {reinterpreted_batch_ndims} vs {len(batch)}"
            )
        self.base_dist = base_distribution
        self.reinterpreted_batch_ndims = reinterpreted_batch_ndims
        super().__init__(batch[:kept], batch[kept:] + base_distribution.event_shape, validate_args)

    @constraints.dependent_property
    def support(self) -> constraints.Constraint:
        return _widened(self.base_dist.support, self.reinterpreted_batch_ndims)

    has_rsample = property(lambda self: self.base_dist.has_rsample)
    has_enumerate_support = property(
        lambda self: not self.reinterpreted_batch_ndims and self.base_dist.has_enumerate_support
    )
    mean = property(lambda self: self.base_dist.mean)
    mode = property(lambda self: self.base_dist.mode)
    variance = property(lambda self: self.base_dist.variance)

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        return self.base_dist.sample(jtorch.Size(sample_shape))

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        return self.base_dist.rsample(jtorch.Size(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        return _sum_rightmost(self.base_dist.log_prob(value), self.reinterpreted_batch_ndims)

    def entropy(self) -> Tensor:
        return _sum_rightmost(self.base_dist.entropy(), self.reinterpreted_batch_ndims)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        if self.reinterpreted_batch_ndims:
            raise NotImplementedError("Enumeration over cartesian product is not implemented")
        return self.base_dist.enumerate_support(expand=expand)

    def _described(self) -> list[str]:
        return [repr(self.base_dist), str(self.reinterpreted_batch_ndims)]


class TransformedDistribution(Family):
    """The distribution of samples of `base_distribution` after each of `transforms` in turn."""

    arg_constraints: Any = {}
    _batched = ("base_dist",)

    def __init__(
        self,
        base_distribution: Distribution,
        transforms: Transform | list[Transform],
        validate_args: bool | None = None,
    ) -> None:
        self.transforms = [transforms] if isinstance(transforms, Transform) else transforms
        if not isinstance(self.transforms, list) or not all(
            isinstance(transform, Transform) for transform in self.transforms
        ):
            raise ValueError(
                f"transforms must be a Transform or a list of Transforms, but was {transforms}"
            )
        whole, base = ComposeTransform(self.transforms), base_distribution
        takes, gives = whole.domain.event_dim, whole.codomain.event_dim
        base_shape, base_dims = base.batch_shape + base.event_shape, len(base.event_shape)
        if len(base_shape) < takes:
            raise ValueError(
                f"base_distribution needs to have shape with size at least {takes}, "
                f"but got {base_shape}."
            )
        shape = whole.forward_shape(base_shape)
        # The transforms' own parameters may broadcast, and each element needs its own sample.
        needed = whole.inverse_shape(shape)
        if tuple(needed) != tuple(base_shape):
            base = base.expand(needed[: len(needed) - base_dims])
        self.base_dist: Any = Independent(base, takes - base_dims) if takes > base_dims else base
        batch_dims = len(shape) - gives - max(base_dims - takes, 0)
        super().__init__(shape[:batch_dims], shape[batch_dims:], validate_args)

    @constraints.dependent_property(is_discrete=False)
    def support(self) -> constraints.Constraint:
        if not self.transforms:
            return self.base_dist.support
        codomain = self.transforms[-1].codomain
        return _widened(codomain, len(self._event_shape) - codomain.event_dim)

    has_rsample = property(lambda self: self.base_dist.has_rsample)

    def _apply_transforms(self, value: Tensor) -> Tensor:
        for transform in self.transforms:
            value = transform(value)
        return value

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        with jtorch.no_grad():
            return self._apply_transforms(self.base_dist.sample(jtorch.Size(sample_shape)))

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        return self._apply_transforms(self.base_dist.rsample(jtorch.Size(sample_shape)))

    def log_prob(self, value: Tensor) -> Tensor:
        value, dims = self._checked_sample(value), len(self._event_shape)
        stretches = []
        for transform in reversed(self.transforms):
            source = transform.inv(value)
            outer_dims = dims - transform.codomain.event_dim
            stretch = transform.log_abs_det_jacobian(source, value)
            stretches.append(_sum_rightmost(stretch, outer_dims))
            value, dims = source, outer_dims + transform.domain.event_dim
        outer_dims = dims - len(self.base_dist.event_shape)
        result = _sum_rightmost(self.base_dist.log_prob(value), outer_dims)
        for stretch in stretches:
            result = result - stretch
        return result

    def _oriented(self, probability: Tensor) -> Tensor:
        """Swap the tails wherever the transforms reverse the order of values."""
        sign = ComposeTransform(self.transforms).sign
        if isinstance(sign, int):
            return probability if sign == 1 else 1 - probability
        return jtorch.where(sign < 0, 1 - probability, probability)

    def cdf(self, value: Tensor) -> Tensor:
        for transform in reversed(self.transforms):
            value = transform.inv(value)
        return self._oriented(self.base_dist.cdf(value))

    def icdf(self, value: Tensor) -> Tensor:
        return self._apply_transforms(self.base_dist.icdf(self._oriented(value)))


class MixtureSameFamily(Family):
    """Picks among the components along the last batch dimension of `component_distribution`."""

    arg_constraints: Any = {}
    _batched = ("mixture_distribution", "component_distribution")

    def __init__(
        self,
        mixture_distribution: Categorical,
        component_distribution: Distribution,
        validate_args: bool | None = None,
    ) -> None:
        mixture, components = mixture_distribution, component_distribution
        if not isinstance(mixture, Categorical) or not isinstance(components, Distribution):
            raise ValueError(
                "MixtureSameFamily takes a Categorical and a Distribution, not "
                f"{type(mixture).__name__} and {type(components).__name__}."
            )
        weights, batch = mixture.param_shape, components.batch_shape
        pairs = zip(reversed(weights), reversed(batch))
        counts_differ = not batch or weights[-1] != batch[-1]
        if counts_differ or any(a != b and 1 not in (a, b) for a, b in pairs):
            raise ValueError(
                f"`mixture_distribution` has weights of shape {tuple(weights)}, which is not "
                f"compatible with `component_distribution.batch_shape` {tuple(batch)}."
            )
        self.mixture_distribution = mixture
        self.component_distribution = components
        self._component_dim = -1 - len(components.event_shape)
        batch_shape = jtorch.broadcast_shapes(weights, batch)[:-1]
        super().__init__(batch_shape, components.event_shape, validate_args)

    def expand(self, batch_shape: Shape, _instance: Any = None) -> Any:
        new = self._get_checked_instance(MixtureSameFamily, _instance)
        new.mixture_distribution = self.mixture_distribution.expand(batch_shape)
        new.component_distribution = self._components_over(batch_shape)
        return super().expand(batch_shape, new)

    def _components_over(self, batch_shape: Shape) -> Distribution:
        components = self.component_distribution
        shape = jtorch.Size((*batch_shape, components.batch_shape[-1]))
        return components if components.batch_shape == shape else components.expand(shape)

    @constraints.dependent_property
    def support(self) -> constraints.Constraint:
        return constraints.MixtureSameFamilyConstraint(self.component_distribution.support)

    def _average(self, of_components: Tensor) -> Tensor:
        weights = self.mixture_distribution.probs
        weights = weights.reshape(*weights.shape, *[1] * len(self._event_shape))
        return (weights * of_components).sum(self._component_dim)

    mean = property(lambda self: self._average(self.component_distribution.mean))

    @property
    def variance(self) -> Tensor:
        components = self.component_distribution
        offsets = components.mean - self.mean.unsqueeze(self._component_dim)
        return self._average(components.variance + offsets.square())

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        with jtorch.no_grad():
            chosen = self.mixture_distribution.expand(self._batch_shape).sample(sample_shape)
            candidates = self._components_over(self._batch_shape).sample(jtorch.Size(sample_shape))
            index = chosen.reshape(*chosen.shape, *[1] * -self._component_dim)
            index = index.expand(*chosen.shape, 1, *self._event_shape)
            return candidates.gather(self._component_dim, index).squeeze(self._component_dim)

    def log_prob(self, value: Tensor) -> Tensor:
        value = self._checked_sample(value).unsqueeze(self._component_dim)
        weights = self.mixture_distribution.logits.log_softmax(-1)
        return (self.component_distribution.log_prob(value) + weights).logsumexp(-1)

    def cdf(self, value: Tensor) -> Tensor:
        return self._average(self.component_distribution.cdf(value.unsqueeze(self._component_dim)))

    def _described(self) -> list[str]:
        return [repr(self.mixture_distribution), repr(self.component_distribution)]

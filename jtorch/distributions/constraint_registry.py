"""From a constraint to a transform onto it, so that parameters can be optimised freely.

`biject_to(constraint)` is one-to-one and has a Jacobian, as sampling methods need.
`transform_to(constraint)` need not be, and is often better conditioned.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from jtorch._tensor import Tensor
from jtorch.distributions import constraints, transforms
from jtorch.distributions.transforms import AffineTransform, ComposeTransform, Transform

Factory = Callable[[Any], Transform]


class ConstraintRegistry:
    """Looks up a transform by the type of a constraint."""

    def __init__(self) -> None:
        self._registry: dict[type, Factory] = {}

    def register(self, constraint: Any, factory: Factory | None = None) -> Any:
        """Use `factory(constraint)` for this type of constraint. Also works as a decorator."""
        if factory is None:
            return functools.partial(self.register, constraint)
        kind = constraint if isinstance(constraint, type) else type(constraint)
        if not issubclass(kind, constraints.Constraint):
            raise TypeError(f"Expected a Constraint subclass or instance, but got {constraint}")
        self._registry[kind] = factory
        return factory

    def __call__(self, constraint: constraints.Constraint) -> Transform:
        if type(constraint) not in self._registry:
            raise NotImplementedError(f"Cannot transform {type(constraint).__name__} constraints")
        return self._registry[type(constraint)](constraint)


def _onto_ray(bound: Any, direction: int) -> Transform:
    return ComposeTransform([transforms.ExpTransform(), AffineTransform(bound, direction)])


def _onto_interval(constraint: Any) -> Transform:
    low, high = constraint.lower_bound, constraint.upper_bound
    if not isinstance(low, Tensor) and not isinstance(high, Tensor) and (low, high) == (0, 1):
        return transforms.SigmoidTransform()
    return ComposeTransform([transforms.SigmoidTransform(), AffineTransform(low, high - low)])


def _registry(special: dict[Any, type[Transform]]) -> ConstraintRegistry:
    onto = ConstraintRegistry()
    factories: dict[Any, Factory] = {
        constraints.real: lambda _: transforms.identity_transform,
        constraints.greater_than: lambda c: _onto_ray(c.lower_bound, 1),
        constraints.greater_than_eq: lambda c: _onto_ray(c.lower_bound, 1),
        constraints.less_than: lambda c: _onto_ray(c.upper_bound, -1),
        constraints.interval: _onto_interval,
        constraints.half_open_interval: _onto_interval,
        constraints.corr_cholesky: lambda _: transforms.CorrCholeskyTransform(),
        constraints.independent: lambda c: transforms.IndependentTransform(
            onto(c.base_constraint), c.reinterpreted_batch_ndims
        ),
        constraints.cat: lambda c: transforms.CatTransform(map(onto, c.cseq), c.dim, c.lengths),
        constraints.stack: lambda c: transforms.StackTransform(map(onto, c.cseq), c.dim),
    }
    for constraint, kind in special.items():
        factories[constraint] = lambda _, kind=kind: kind()  # type: ignore[misc]
    for constraint, factory in factories.items():
        onto.register(constraint, factory)
    return onto


biject_to = _registry({constraints.simplex: transforms.StickBreakingTransform})
transform_to = _registry(
    {
        constraints.simplex: transforms.SoftmaxTransform,
        constraints.lower_cholesky: transforms.LowerCholeskyTransform,
        constraints.positive_definite: transforms.PositiveDefiniteTransform,
        constraints.positive_semidefinite: transforms.PositiveDefiniteTransform,
    }
)

"""Sets that parameters and samples must lie in."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

import jtorch
from jtorch._tensor import Tensor, is_cheap_to_read, is_placeholder
from jtorch.distributions.utils import _diagonal

__all__ = [
    "Constraint", "MixtureSameFamilyConstraint", "boolean", "cat", "corr_cholesky", "dependent",
    "dependent_property", "greater_than", "greater_than_eq", "half_open_interval", "independent",
    "integer_interval", "interval", "is_dependent", "less_than", "lower_cholesky",
    "lower_triangular", "multinomial", "nonnegative", "nonnegative_integer", "one_hot", "positive",
    "positive_definite", "positive_integer", "positive_semidefinite", "real", "real_vector",
    "simplex", "square", "stack", "symmetric", "unit_interval",
]  # fmt: skip


class Constraint:
    """A set of values, each of which spans the last `event_dim` dimensions of a tensor."""

    is_discrete: Any = False
    event_dim: Any = 0

    def check(self, value: Tensor) -> Tensor:
        """Return, for each value in the batch, whether it is in the set."""
        raise NotImplementedError

    def _arguments(self) -> str:
        return ""

    def __repr__(self) -> str:
        return f"{type(self).__name__.lstrip('_')}({self._arguments()})"


class _Dependent(Constraint):
    """Stands for a set that depends on the parameters of an instance."""

    def __init__(self, *, is_discrete: Any = NotImplemented, event_dim: Any = NotImplemented):
        self._is_discrete = is_discrete
        self._event_dim = event_dim

    def _known(self, name: str) -> Any:
        value = getattr(self, f"_{name}")
        if value is NotImplemented:
            raise NotImplementedError(f".{name} cannot be determined statically")
        return value

    is_discrete = property(lambda self: self._known("is_discrete"))
    event_dim = property(lambda self: self._known("event_dim"))

    def __call__(self, *arguments: Any, **known: Any) -> Any:
        known = {"is_discrete": self._is_discrete, "event_dim": self._event_dim, **known}
        return type(self)(*arguments, **known)

    def check(self, value: Tensor) -> Tensor:
        raise ValueError("Cannot determine validity of dependent constraint")


class _DependentProperty(property, _Dependent):
    """A property on instances, and a dependent constraint on the class."""

    def __init__(self, fn: Callable[[Any], Any] | None = None, **known: Any) -> None:
        property.__init__(self, fn)
        _Dependent.__init__(self, **known)


def is_dependent(constraint: Any) -> bool:
    """Say whether `constraint` is only a placeholder."""
    return isinstance(constraint, _Dependent)


def _all_rightmost(result: Tensor, dims: int) -> Tensor:
    return result.flatten(-dims).all(-1) if dims else result


class _IndependentConstraint(Constraint):
    """`base_constraint`, held by every element along some further dimensions."""

    def __init__(self, base_constraint: Constraint, reinterpreted_batch_ndims: int) -> None:
        self.base_constraint = base_constraint
        self.reinterpreted_batch_ndims = reinterpreted_batch_ndims

    is_discrete = property(lambda self: self.base_constraint.is_discrete)
    event_dim = property(
        lambda self: self.base_constraint.event_dim + self.reinterpreted_batch_ndims
    )

    def check(self, value: Tensor) -> Tensor:
        if value.ndim < self.event_dim:
            raise ValueError(f"Expected value.dim() >= {self.event_dim} but got {value.ndim}")
        return _all_rightmost(self.base_constraint.check(value), self.reinterpreted_batch_ndims)

    def _arguments(self) -> str:
        return f"{self.base_constraint}, {self.reinterpreted_batch_ndims}"


class MixtureSameFamilyConstraint(Constraint):
    """Values that every component of a mixture supports."""

    def __init__(self, base_constraint: Constraint) -> None:
        self.base_constraint = base_constraint

    is_discrete = property(lambda self: self.base_constraint.is_discrete)
    event_dim = property(lambda self: self.base_constraint.event_dim)

    def check(self, value: Tensor) -> Tensor:
        if value.ndim < self.event_dim:
            raise ValueError(f"Expected value.dim() >= {self.event_dim} but got {value.ndim}")
        return self.base_constraint.check(value.unsqueeze(-1 - self.event_dim)).all(-1)

    def _arguments(self) -> str:
        return repr(self.base_constraint)


class _Real(Constraint):
    def check(self, value: Tensor) -> Tensor:
        return value == value


class _Boolean(Constraint):
    is_discrete = True

    def check(self, value: Tensor) -> Tensor:
        return (value == 0) | (value == 1)


class _Bounded(Constraint):
    """Numbers, or integers if discrete, that compare with each bound as `_tests` says."""

    _tests: dict[str, Callable[[Any, Any], Any]]
    lower_bound: Any
    upper_bound: Any

    def __init__(self, *bounds: Any, **named_bounds: Any) -> None:
        given = dict(zip(self._tests, bounds), **named_bounds)
        if given.keys() != self._tests.keys() or len(bounds) + len(named_bounds) != len(given):
            raise TypeError(f"{type(self).__name__} takes {' and '.join(self._tests)}.")
        vars(self).update(given)

    def _bounds(self) -> list[Any]:
        return [getattr(self, name) for name in self._tests]

    def check(self, value: Tensor) -> Tensor:
        valid, *others = [test(value, b) for test, b in zip(self._tests.values(), self._bounds())]
        if self.is_discrete:
            others.append(value % 1 == 0)
        for other in others:
            valid = valid & other
        return valid

    def _arguments(self) -> str:
        return ", ".join(f"{name}={getattr(self, name)}" for name in self._tests)


class _GreaterThan(_Bounded):
    _tests = {"lower_bound": operator.gt}


class _GreaterThanEq(_Bounded):
    _tests = {"lower_bound": operator.ge}


class _LessThan(_Bounded):
    _tests = {"upper_bound": operator.lt}


class _Interval(_Bounded):
    _tests = {"lower_bound": operator.ge, "upper_bound": operator.le}


class _HalfOpenInterval(_Bounded):
    _tests = {"lower_bound": operator.ge, "upper_bound": operator.lt}


class _IntegerInterval(_Bounded):
    is_discrete = True
    _tests = _Interval._tests


class _IntegerGreaterThan(_Bounded):
    is_discrete = True
    _tests = _GreaterThanEq._tests


class _OneHot(Constraint):
    is_discrete = True
    event_dim = 1

    def check(self, value: Tensor) -> Tensor:
        return boolean.check(value).all(-1) & (value.sum(-1) == 1)


class _Simplex(Constraint):
    event_dim = 1

    def check(self, value: Tensor) -> Tensor:
        return (value >= 0).all(-1) & (abs(value.sum(-1) - 1) < 1e-6)


class _Multinomial(Constraint):
    """Vectors of counts that sum to at most `upper_bound`."""

    is_discrete = True
    event_dim = 1

    def __init__(self, upper_bound: Any) -> None:
        self.upper_bound = upper_bound

    def check(self, value: Tensor) -> Tensor:
        return (value >= 0).all(-1) & (value.sum(-1) <= self.upper_bound)


class _LowerTriangular(Constraint):
    event_dim = 2

    def check(self, value: Tensor) -> Tensor:
        return _all_rightmost(value.tril() == value, 2)


class _LowerCholesky(Constraint):
    event_dim = 2

    def check(self, value: Tensor) -> Tensor:
        return lower_triangular.check(value) & (_diagonal(value) > 0).all(-1)


class _CorrCholesky(Constraint):
    event_dim = 2

    def check(self, value: Tensor) -> Tensor:
        tolerance = 10 * value.shape[-1] * jtorch.finfo(value.dtype).eps
        row_norms = value.detach().square().sum(-1).sqrt()
        return lower_cholesky.check(value) & ((row_norms - 1).abs() <= tolerance).all(-1)


class _Square(Constraint):
    event_dim = 2

    def _check_square(self, value: Tensor) -> Tensor:
        return value.new_ones(value.shape[:-2], dtype=jtorch.bool)

    def check(self, value: Tensor) -> Tensor:
        if value.shape[-1] != value.shape[-2]:
            return value.new_zeros(value.shape[:-2], dtype=jtorch.bool)
        return self._check_square(value.detach())


class _Symmetric(_Square):
    def _check_square(self, value: Tensor) -> Tensor:
        return _all_rightmost(jtorch.isclose(value, value.mT, atol=1e-6), 2)


class _PositiveSemidefinite(_Symmetric):
    def _check_square(self, value: Tensor) -> Tensor:
        return super()._check_square(value) & (jtorch.linalg.eigvalsh(value) >= 0).all(-1)


class _PositiveDefinite(_Symmetric):
    def _check_square(self, value: Tensor) -> Tensor:
        return super()._check_square(value) & (jtorch.linalg.cholesky_ex(value).info == 0)


class _Stack(Constraint):
    """One constraint for each slice along `dim`."""

    def __init__(self, cseq: Iterable[Constraint], dim: int = 0) -> None:
        self.cseq = list(cseq)
        self.dim = dim

    is_discrete = property(lambda self: any(part.is_discrete for part in self.cseq))

    @property
    def event_dim(self) -> int:
        dims = max(part.event_dim for part in self.cseq)
        return dims + 1 if self.dim + dims < 0 else dims

    def check(self, value: Tensor) -> Tensor:
        slices = value.unbind(self.dim)
        return jtorch.stack([part.check(v) for part, v in zip(self.cseq, slices)], self.dim)


class _Cat(Constraint):
    """One constraint for each stretch of `lengths` along `dim`."""

    def __init__(
        self, cseq: Iterable[Constraint], dim: int = 0, lengths: Iterable[int] | None = None
    ) -> None:
        self.cseq = list(cseq)
        self.dim = dim
        self.lengths = [1] * len(self.cseq) if lengths is None else list(lengths)
        if len(self.lengths) != len(self.cseq):
            raise AssertionError(f"cat: {len(self.lengths)} lengths for {len(self.cseq)} parts.")

    is_discrete = property(lambda self: any(part.is_discrete for part in self.cseq))
    event_dim = property(lambda self: max(part.event_dim for part in self.cseq))

    def check(self, value: Tensor) -> Tensor:
        pieces = value.split(self.lengths, self.dim)
        return jtorch.cat([part.check(v) for part, v in zip(self.cseq, pieces)], self.dim)


_NUMBERS = {int, float}


@functools.lru_cache(256)
def _takes_arrays(kind: type) -> bool:
    return kind.__module__ == __name__ and issubclass(kind, _Real | _Boolean | _Bounded | _Simplex)


def _evidently_holds(constraint: Any, value: Tensor) -> bool:
    """Return True if NumPy can tell that all of `value` is valid.

    That records no op, so values that are already computed are checked without a flush.
    """
    while type(constraint) is _IndependentConstraint and value.ndim >= constraint.event_dim:
        constraint = constraint.base_constraint
    if not _takes_arrays(constraint.__class__):
        return False
    if isinstance(constraint, _Bounded) and not _NUMBERS.issuperset(
        map(type, constraint._bounds())
    ):
        return False
    base = value._base
    if base is not None and base.dtype is value.dtype and not constraint.event_dim:
        # A broadcast is not computed yet, but what it repeats may be.
        value = base if base.numel() <= value.numel() else value
    if is_placeholder(value) or not (value.is_cpu or is_cheap_to_read(value)):
        return False
    host = value._host()
    if constraint.event_dim or (constraint.is_discrete and host.dtype.kind not in "biu"):
        with np.errstate(invalid="ignore"):
            return bool(constraint.check(host).all())
    return np.count_nonzero(constraint.check(host)) == host.size


dependent = _Dependent()
dependent_property = _DependentProperty
independent = _IndependentConstraint
greater_than = _GreaterThan
greater_than_eq = _GreaterThanEq
less_than = _LessThan
interval = _Interval
half_open_interval = _HalfOpenInterval
integer_interval = _IntegerInterval
multinomial = _Multinomial
cat = _Cat
stack = _Stack

real = _Real()
real_vector = independent(real, 1)
positive = greater_than(0.0)
nonnegative = greater_than_eq(0.0)
unit_interval = interval(0.0, 1.0)
boolean = _Boolean()
nonnegative_integer = _IntegerGreaterThan(0)
positive_integer = _IntegerGreaterThan(1)
one_hot = _OneHot()
simplex = _Simplex()
square = _Square()
symmetric = _Symmetric()
lower_triangular = _LowerTriangular()
lower_cholesky = _LowerCholesky()
corr_cholesky = _CorrCholesky()
positive_semidefinite = _PositiveSemidefinite()
positive_definite = _PositiveDefinite()

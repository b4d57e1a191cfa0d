"""The Transform base class, and transforms that are made from others."""

from __future__ import annotations

import copy
import functools
import math
import weakref
from collections.abc import Iterable, Sequence
from typing import Any, Self

import jtorch
from jtorch._tensor import Tensor
from jtorch.distributions import constraints
from jtorch.distributions.utils import _sum_rightmost

Shape = Sequence[int]


class Transform:
    """An invertible function. Define `_call`, `_inverse`, `domain` and `codomain`.

    With `cache_size=1` it remembers its last input and output, so inverting that one is exact.
    """

    bijective: Any = False
    domain: Any
    codomain: Any
    # The attributes by which two transforms of a class are equal; None compares by identity.
    _settings: tuple[str, ...] | None = None

    def __init__(self, cache_size: int = 0) -> None:
        if cache_size not in (0, 1):
            raise ValueError(f"cache_size must be 0 or 1, not {cache_size}")
        self._cache_size = cache_size
        self._cached_x_y: tuple[Any, Any] = (None, None)
        self._inv: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_inv": None}

    @property
    def event_dim(self) -> int:
        """The number of dimensions that are transformed together."""
        if self.domain.event_dim != self.codomain.event_dim:
            raise ValueError("Please use either .domain.event_dim or .codomain.event_dim")
        return self.domain.event_dim

    @property
    def sign(self) -> Any:
        """The sign of the slope, for a monotone transform."""
        raise NotImplementedError(f"{type(self).__name__} does not implement sign.")

    def _inverted(self) -> Transform:
        return _InverseTransform(self)

    @property
    def inv(self) -> Transform:
        """The inverse transform."""
        inverse = self._inv and self._inv()
        if inverse is None:
            inverse = self._inverted()
            self._inv = weakref.ref(inverse)
        return inverse

    def with_cache(self, cache_size: int = 1) -> Self:
        """Return this transform with the given `cache_size`."""
        if cache_size == self._cache_size:
            return self
        new = copy.copy(self)
        Transform.__init__(new, cache_size)
        return new

    def __call__(self, x: Tensor) -> Tensor:
        if x is self._cached_x_y[0]:
            return self._cached_x_y[1]
        y = self._call(x)
        if self._cache_size:
            self._cached_x_y = x, y
        return y

    def _inv_call(self, y: Tensor) -> Tensor:
        if y is self._cached_x_y[1]:
            return self._cached_x_y[0]
        x = self._inverse(y)
        if self._cache_size:
            self._cached_x_y = x, y
        return x

    def _call(self, x: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} does not implement _call.")

    def _inverse(self, y: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} does not implement _inverse.")

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        """Return `log |det dy/dx|` at an input and its output."""
        raise NotImplementedError(f"{type(self).__name__} has no log_abs_det_jacobian.")

    def forward_shape(self, shape: Shape) -> Shape:
        """Return the shape of the output for an input of `shape`."""
        return shape

    def inverse_shape(self, shape: Shape) -> Shape:
        """Return the shape of the input for an output of `shape`."""
        return shape

    def __eq__(self, other: object) -> bool:
        if self is other or self._settings is None or type(other) is not type(self):
            return self is other
        return all(_same(getattr(self, name), getattr(other, name)) for name in self._settings)

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


def _same(first: Any, second: Any) -> bool:
    equal = first == second
    return bool(equal.all() if isinstance(equal, Tensor) else equal)


def _widened(constraint: constraints.Constraint, dims: int) -> constraints.Constraint:
    return constraints.independent(constraint, dims) if dims > 0 else constraint


class _InverseTransform(Transform):
    _settings = ("_original",)

    def __init__(self, transform: Transform) -> None:
        super().__init__(transform._cache_size)
        self._original = transform

    domain = property(lambda self: self._original.codomain)
    codomain = property(lambda self: self._original.domain)
    bijective = property(lambda self: self._original.bijective)
    sign = property(lambda self: self._original.sign)
    inv = property(lambda self: self._original)

    def with_cache(self, cache_size: int = 1) -> Any:
        return self._original.with_cache(cache_size).inv

    def __call__(self, x: Tensor) -> Tensor:
        return self._original._inv_call(x)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return -self._original.log_abs_det_jacobian(y, x)

    def forward_shape(self, shape: Shape) -> Shape:
        return self._original.inverse_shape(shape)

    def inverse_shape(self, shape: Shape) -> Shape:
        return self._original.forward_shape(shape)

    def __repr__(self) -> str:
        return f"_InverseTransform({self._original!r})"


class ComposeTransform(Transform):
    """Each of `parts` in turn."""

    _settings = ("parts",)

    def __init__(self, parts: list[Transform], cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.parts = [part.with_cache(cache_size) for part in parts] if cache_size else parts

    def _event_dims(self) -> tuple[int, int]:
        """Return the fewest dimensions in and out for which every part has enough."""
        takes = gives = 0
        for part in self.parts:
            lacking = max(part.domain.event_dim - gives, 0)
            takes += lacking
            gives += lacking + part.codomain.event_dim - part.domain.event_dim
        return takes, gives

    @property
    def domain(self) -> constraints.Constraint:
        first = self.parts[0].domain if self.parts else constraints.real
        return _widened(first, self._event_dims()[0] - first.event_dim)

    @property
    def codomain(self) -> constraints.Constraint:
        last = self.parts[-1].codomain if self.parts else constraints.real
        return _widened(last, self._event_dims()[1] - last.event_dim)

    bijective = property(lambda self: all(part.bijective for part in self.parts))
    sign = property(lambda self: math.prod(part.sign for part in self.parts))

    def _inverted(self) -> Transform:
        inverse = ComposeTransform([part.inv for part in reversed(self.parts)])
        inverse._inv = weakref.ref(self)
        return inverse

    def with_cache(self, cache_size: int = 1) -> Any:
        return self if cache_size == self._cache_size else ComposeTransform(self.parts, cache_size)

    def __call__(self, x: Tensor) -> Tensor:
        return functools.reduce(lambda value, part: part(value), self.parts, x)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        if not self.parts:
            return jtorch.zeros_like(x)
        dims, terms = self._event_dims()[0], []
        for position, part in enumerate(self.parts, 1):
            output = y if position == len(self.parts) else part(x)
            outer_dims = dims - part.domain.event_dim
            terms.append(_sum_rightmost(part.log_abs_det_jacobian(x, output), outer_dims))
            x, dims = output, outer_dims + part.codomain.event_dim
        return sum(terms[1:], terms[0])

    def forward_shape(self, shape: Shape) -> Shape:
        return functools.reduce(lambda size, part: part.forward_shape(size), self.parts, shape)

    def inverse_shape(self, shape: Shape) -> Shape:
        return self.inv.forward_shape(shape)

    def __repr__(self) -> str:
        return f"ComposeTransform({', '.join(map(repr, self.parts))})"


identity_transform = ComposeTransform([])


class IndependentTransform(Transform):
    """`base_transform`, with `reinterpreted_batch_ndims` more dimensions as one value."""

    _settings = ("base_transform", "reinterpreted_batch_ndims")

    def __init__(
        self, base_transform: Transform, reinterpreted_batch_ndims: int, cache_size: int = 0
    ) -> None:
        super().__init__(cache_size)
        self.base_transform = base_transform.with_cache(cache_size)
        self.reinterpreted_batch_ndims = reinterpreted_batch_ndims

    @property
    def domain(self) -> constraints.Constraint:
        return constraints.independent(self.base_transform.domain, self.reinterpreted_batch_ndims)

    @property
    def codomain(self) -> constraints.Constraint:
        return constraints.independent(self.base_transform.codomain, self.reinterpreted_batch_ndims)

    bijective = property(lambda self: self.base_transform.bijective)
    sign = property(lambda self: self.base_transform.sign)

    def _call(self, x: Tensor) -> Tensor:
        require_dims(x.shape, self.domain.event_dim)
        return self.base_transform(x)

    def _inverse(self, y: Tensor) -> Tensor:
        require_dims(y.shape, self.codomain.event_dim)
        return self.base_transform.inv(y)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        each = self.base_transform.log_abs_det_jacobian(x, y)
        return _sum_rightmost(each, self.reinterpreted_batch_ndims)

    def forward_shape(self, shape: Shape) -> Shape:
        return self.base_transform.forward_shape(shape)

    def inverse_shape(self, shape: Shape) -> Shape:
        return self.base_transform.inverse_shape(shape)

    def __repr__(self) -> str:
        return f"IndependentTransform({self.base_transform!r}, {self.reinterpreted_batch_ndims})"


def require_dims(shape: Shape, dims: int) -> None:
    """Raise unless `shape` has at least `dims` dimensions."""
    if len(shape) < dims:
        raise ValueError(f"Too few dimensions on input: shape {tuple(shape)} needs {dims}.")


class _Piecewise(Transform):
    """A transform for each piece of a tensor along `dim`."""

    def __init__(self, tseq: Iterable[Transform], dim: int = 0, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.transforms = [part.with_cache(cache_size) if cache_size else part for part in tseq]
        self.dim = dim

    bijective = property(lambda self: all(part.bijective for part in self.transforms))

    def _split(self, value: Tensor) -> Sequence[Tensor]:
        return value.unbind(self.dim)

    def _join(self, pieces: list[Tensor]) -> Tensor:
        return jtorch.stack(pieces, self.dim)

    def _pair(self, *values: Tensor) -> Iterable[Any]:
        return zip(self.transforms, *map(self._split, values), strict=True)

    def _call(self, x: Tensor) -> Tensor:
        return self._join([part(piece) for part, piece in self._pair(x)])

    def _inverse(self, y: Tensor) -> Tensor:
        return self._join([part.inv(piece) for part, piece in self._pair(y)])


class StackTransform(_Piecewise):
    """Applies `tseq[i]` to slice `i` along `dim`."""

    _settings = ("transforms", "dim")

    domain = property(lambda self: constraints.stack([t.domain for t in self.transforms], self.dim))
    codomain = property(
        lambda self: constraints.stack([t.codomain for t in self.transforms], self.dim)
    )

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return self._join([part.log_abs_det_jacobian(a, b) for part, a, b in self._pair(x, y)])


class CatTransform(_Piecewise):
    """Applies `tseq[i]` to the `i`th stretch of `lengths` along `dim`."""

    _settings = ("transforms", "dim", "lengths")

    def __init__(
        self,
        tseq: Iterable[Transform],
        dim: int = 0,
        lengths: Iterable[int] | None = None,
        cache_size: int = 0,
    ) -> None:
        super().__init__(tseq, dim, cache_size)
        self.lengths = [1] * len(self.transforms) if lengths is None else list(lengths)
        self.length = sum(self.lengths)
        self.domain, self.codomain = (
            constraints.cat([getattr(part, side) for part in self.transforms], dim, self.lengths)
            for side in ("domain", "codomain")
        )

    def _split(self, value: Tensor) -> Sequence[Tensor]:
        return value.split(self.lengths, self.dim)

    def _join(self, pieces: list[Tensor]) -> Tensor:
        return jtorch.cat(pieces, self.dim)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        terms = [
            _sum_rightmost(part.log_abs_det_jacobian(a, b), self.event_dim - part.event_dim)
            for part, a, b in self._pair(x, y)
        ]
        dim = self.dim % x.ndim - x.ndim + self.event_dim
        return jtorch.cat(terms, dim) if dim < 0 else sum(terms[1:], terms[0])

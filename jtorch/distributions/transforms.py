"""Invertible functions for building distributions and for constraining parameters."""

from __future__ import annotations

import math
from typing import Any

import jtorch
from jtorch._core.naming import publish as _publish
from jtorch._tensor import Tensor
from jtorch.distributions import constraints
from jtorch.distributions._transform import (
    CatTransform,
    ComposeTransform,
    IndependentTransform,
    Shape,
    StackTransform,
    Transform,
    _InverseTransform,  # noqa: F401
    _widened,
    identity_transform,
    require_dims,
)
from jtorch.distributions.utils import (
    _diagonal,
    _identity,
    _sum_rightmost,
    _tril_size,
    broadcast_all,
    tril_matrix_to_vec,
    vec_to_tril_matrix,
)
from jtorch.nn.functional import logsigmoid, pad, softplus

__all__ = [
    "AbsTransform",
    "AffineTransform",
    "CatTransform",
    "ComposeTransform",
    "CorrCholeskyTransform",
    "CumulativeDistributionTransform",
    "ExpTransform",
    "IndependentTransform",
    "LowerCholeskyTransform",
    "PositiveDefiniteTransform",
    "PowerTransform",
    "ReshapeTransform",
    "SigmoidTransform",
    "SoftmaxTransform",
    "SoftplusTransform",
    "StackTransform",
    "StickBreakingTransform",
    "TanhTransform",
    "Transform",
    "identity_transform",
]


class _Increasing(Transform):
    """An elementwise, rising bijection from the real line."""

    domain: Any = constraints.real
    bijective = True
    sign: Any = 1
    _settings: Any = ()


class ExpTransform(_Increasing):
    """`y = exp(x)`."""

    codomain = constraints.positive

    def _call(self, x: Tensor) -> Tensor:
        return x.exp()

    def _inverse(self, y: Tensor) -> Tensor:
        return y.log()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return x


def _inside_unit_interval(value: Tensor) -> Tensor:
    limits = jtorch.finfo(value.dtype)
    return value.clamp(limits.tiny, 1 - limits.eps)


def _clipped_sigmoid(x: Tensor) -> Tensor:
    return _inside_unit_interval(x.sigmoid())


class SigmoidTransform(_Increasing):
    """`y = 1 / (1 + exp(-x))`, kept off 0 and 1."""

    codomain = constraints.unit_interval

    def _call(self, x: Tensor) -> Tensor:
        return _clipped_sigmoid(x)

    def _inverse(self, y: Tensor) -> Tensor:
        y = _inside_unit_interval(y)
        return y.log() - (-y).log1p()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return logsigmoid(x) + logsigmoid(-x)


class SoftplusTransform(_Increasing):
    """`y = log(1 + exp(x))`."""

    codomain = constraints.positive

    def _call(self, x: Tensor) -> Tensor:
        return softplus(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return y + (-(-y).expm1()).log()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return logsigmoid(x)


def _log_tanh_slope(x: Tensor) -> Tensor:
    """Return `log(1 - tanh(x) ** 2)`, which as written would be -inf once tanh saturates."""
    return logsigmoid(2 * x) + logsigmoid(-2 * x) + math.log(4)


class TanhTransform(_Increasing):
    """`y = tanh(x)`. Use `cache_size=1`, since a saturated output cannot be inverted."""

    codomain = constraints.interval(-1.0, 1.0)

    def _call(self, x: Tensor) -> Tensor:
        return x.tanh()

    def _inverse(self, y: Tensor) -> Tensor:
        return y.atanh()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return _log_tanh_slope(x)


class CumulativeDistributionTransform(_Increasing):
    """`y = distribution.cdf(x)`."""

    codomain = constraints.unit_interval
    _settings = ("distribution",)

    def __init__(self, distribution: Any, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.distribution = distribution

    domain = property(lambda self: self.distribution.support)

    def _call(self, x: Tensor) -> Tensor:
        return self.distribution.cdf(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return self.distribution.icdf(y)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return self.distribution.log_prob(x)


class AbsTransform(Transform):
    """`y = |x|`."""

    domain = constraints.real
    codomain = constraints.positive
    _settings = ()

    def _call(self, x: Tensor) -> Tensor:
        return x.abs()

    def _inverse(self, y: Tensor) -> Tensor:
        return y


class _Broadcasting(Transform):
    """An elementwise bijection whose settings broadcast against its input."""

    bijective = True
    _settings: tuple[str, ...]

    def forward_shape(self, shape: Shape) -> Shape:
        shapes = [getattr(getattr(self, name), "shape", ()) for name in self._settings]
        return jtorch.broadcast_shapes(shape, *shapes)

    def inverse_shape(self, shape: Shape) -> Shape:
        return self.forward_shape(shape)


class PowerTransform(_Broadcasting):
    """`y = x ** exponent`."""

    domain = codomain = constraints.positive
    _settings = ("exponent",)

    def __init__(self, exponent: Tensor | float, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        (self.exponent,) = broadcast_all(exponent)

    sign = property(lambda self: self.exponent.sign())

    def _call(self, x: Tensor) -> Tensor:
        return x**self.exponent

    def _inverse(self, y: Tensor) -> Tensor:
        return y ** (1 / self.exponent)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return (self.exponent * y / x).abs().log()


class AffineTransform(_Broadcasting):
    """`y = loc + scale * x`, with the last `event_dim` dimensions as one value."""

    _settings = ("loc", "scale", "event_dim")

    def __init__(
        self, loc: Tensor | float, scale: Tensor | float, event_dim: int = 0, cache_size: int = 0
    ) -> None:
        super().__init__(cache_size)
        self.loc = loc
        self.scale = scale
        self.domain = self.codomain = _widened(constraints.real, event_dim)

    @property
    def sign(self) -> Any:
        scale = self.scale
        return scale.sign() if isinstance(scale, Tensor) else int(scale > 0) - int(scale < 0)

    def _call(self, x: Tensor) -> Tensor:
        return self.loc + self.scale * x

    def _inverse(self, y: Tensor) -> Tensor:
        return (y - self.loc) / self.scale

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        if isinstance(self.scale, Tensor):
            each = self.scale.abs().log().expand(self.forward_shape(x.shape))
        else:
            each = jtorch.full_like(x, math.log(abs(self.scale)))
        return _sum_rightmost(each, self.event_dim)


class ReshapeTransform(Transform):
    """Reshapes the last dimensions from `in_shape` to `out_shape`."""

    bijective = True
    _settings = ("in_shape", "out_shape")

    def __init__(self, in_shape: Shape, out_shape: Shape, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.in_shape, self.out_shape = jtorch.Size(in_shape), jtorch.Size(out_shape)
        if math.prod(in_shape) != math.prod(out_shape):
            raise ValueError(
                f"in_shape, out_shape have different numbers of elements: {in_shape}, {out_shape}"
            )
        self.domain = constraints.independent(constraints.real, len(in_shape))
        self.codomain = constraints.independent(constraints.real, len(out_shape))

    def _call(self, x: Tensor) -> Tensor:
        return x.reshape(self.forward_shape(x.shape))

    def _inverse(self, y: Tensor) -> Tensor:
        return y.reshape(self.inverse_shape(y.shape))

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return x.new_zeros(_replace_end(x.shape, self.in_shape, ()))

    def forward_shape(self, shape: Shape) -> Shape:
        return _replace_end(shape, self.in_shape, self.out_shape)

    def inverse_shape(self, shape: Shape) -> Shape:
        return _replace_end(shape, self.out_shape, self.in_shape)


def _replace_end(shape: Shape, old: Shape, new: Shape) -> Shape:
    require_dims(shape, len(old))
    kept = len(shape) - len(old)
    if tuple(shape[kept:]) != tuple(old):
        raise ValueError(f"Shape mismatch: expected {tuple(shape)} to end in {tuple(old)}")
    return jtorch.Size((*shape[:kept], *new))


def _last(shape: Shape) -> int:
    require_dims(shape, 1)
    return shape[-1]


class SoftmaxTransform(Transform):
    """`y = softmax(x)`, which forgets a constant added to `x`."""

    domain = constraints.real_vector
    codomain = constraints.simplex
    _settings = ()

    def _call(self, x: Tensor) -> Tensor:
        return x.softmax(-1)

    def _inverse(self, y: Tensor) -> Tensor:
        return y.log()

    def forward_shape(self, shape: Shape) -> Shape:
        require_dims(shape, 1)
        return shape

    inverse_shape = forward_shape


class StickBreakingTransform(Transform):
    """From n reals to n + 1 probabilities: each takes its share of what the others left."""

    domain = constraints.real_vector
    codomain = constraints.simplex
    bijective = True
    _settings = ()

    @staticmethod
    def _offset(like: Tensor) -> Tensor:
        """Return the shift by which zeros map to equal probabilities."""
        return jtorch.arange(like.shape[-1], 0, -1, dtype=like.dtype, device=like.device).log()

    def _call(self, x: Tensor) -> Tensor:
        shares = _clipped_sigmoid(x - self._offset(x))
        return pad(shares, (0, 1), value=1) * pad((1 - shares).cumprod(-1), (1, 0), value=1)

    def _inverse(self, y: Tensor) -> Tensor:
        taken, left = y[..., :-1], y[..., 1:].flip(-1).cumsum(-1).flip(-1)
        return taken.log() - left.clamp(min=jtorch.finfo(y.dtype).tiny).log() + self._offset(taken)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return (logsigmoid(self._offset(x) - x) + y[..., :-1].log()).sum(-1)

    def forward_shape(self, shape: Shape) -> Shape:
        return jtorch.Size((*shape[:-1], _last(shape) + 1))

    def inverse_shape(self, shape: Shape) -> Shape:
        return jtorch.Size((*shape[:-1], _last(shape) - 1))


class CorrCholeskyTransform(Transform):
    """From n (n - 1) / 2 reals to the Cholesky factor of an n by n correlation matrix.

    Along each row, an entry takes the share `tanh(x)` of the length that those before it left.
    """

    domain = constraints.real_vector
    codomain = constraints.corr_cholesky
    bijective = True
    _settings = ()

    @staticmethod
    def _left_before(y: Tensor) -> Tensor:
        return 1 - pad(y.square().cumsum(-1)[..., :-1], (1, 0))

    def _call(self, x: Tensor) -> Tensor:
        limit = 1 - jtorch.finfo(x.dtype).eps
        shares = vec_to_tril_matrix(x.tanh().clamp(-limit, limit), diag=-1)
        left = (1 - shares.square()).sqrt().cumprod(-1)
        return (shares + _identity(shares)) * pad(left[..., :-1], (1, 0), value=1)

    def _inverse(self, y: Tensor) -> Tensor:
        left = tril_matrix_to_vec(self._left_before(y), diag=-1)
        return (tril_matrix_to_vec(y, diag=-1) / left.sqrt()).atanh()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        left = tril_matrix_to_vec(self._left_before(y), diag=-1)
        return (0.5 * left.log() + _log_tanh_slope(x)).sum(-1)

    def forward_shape(self, shape: Shape) -> Shape:
        size = _tril_size(_last(shape), diag=-1)
        return jtorch.Size((*shape[:-1], size, size))

    def inverse_shape(self, shape: Shape) -> Shape:
        size = _last(shape)
        return _replace_end(shape, (size, size), (size * (size - 1) // 2,))


class LowerCholeskyTransform(Transform):
    """Keeps the lower triangle, and exponentiates the diagonal."""

    domain = constraints.independent(constraints.real, 2)
    codomain: Any = constraints.lower_cholesky
    _settings = ()

    def _call(self, x: Tensor) -> Tensor:
        return x.tril(-1) + _diagonal(x).exp().diag_embed()

    def _inverse(self, y: Tensor) -> Tensor:
        return y.tril(-1) + _diagonal(y).log().diag_embed()


class PositiveDefiniteTransform(Transform):
    """The matrix whose Cholesky factor is `LowerCholeskyTransform()(x)`."""

    domain = LowerCholeskyTransform.domain
    codomain = constraints.positive_definite
    _settings = ()

    def _call(self, x: Tensor) -> Tensor:
        lower = LowerCholeskyTransform()(x)
        return lower @ lower.mT

    def _inverse(self, y: Tensor) -> Tensor:
        return LowerCholeskyTransform().inv(jtorch.linalg.cholesky(y))


_publish(__name__)

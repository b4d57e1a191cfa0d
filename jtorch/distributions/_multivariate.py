"""Gaussian vectors, and distributions of covariance and correlation matrices."""

from __future__ import annotations

import math
from typing import Any

import jtorch
from jtorch._tensor import Tensor
from jtorch.distributions import constraints
from jtorch.distributions._gamma import Chi2, Parameter
from jtorch.distributions._location_scale import LOG_2_PI
from jtorch.distributions.distribution import Distribution, ExponentialFamily, Family, Shape, one_of
from jtorch.distributions.utils import (
    _defined_where,
    _diagonal,
    _identity,
    broadcast_all,
    lazy_property,
)


def _solve_lower(lower: Tensor, right: Tensor) -> Tensor:
    return jtorch.linalg.solve_triangular(lower, right, upper=False)


def _log_det(lower: Tensor) -> Tensor:
    """Return the log-determinant of `lower @ lower.mT`."""
    return 2 * _diagonal(lower).log().sum(-1)


def _times(matrix: Tensor, vectors: Tensor) -> Tensor:
    return jtorch.einsum("...ij,...j->...i", matrix, vectors)


def _mahalanobis(lower: Tensor, vectors: Tensor) -> Tensor:
    """Return the squared length of `inverse(lower) @ vector` for each vector."""
    # Leading dimensions become columns, so that each matrix is solved once and never repeated.
    extra = max(vectors.ndim + 1 - lower.ndim, 0)
    leading = vectors.shape[:extra]
    columns = vectors.reshape(math.prod(leading), *vectors.shape[extra:]).movedim(0, -1)
    lengths = _solve_lower(lower, columns).square().sum(-2)
    return lengths.movedim(-1, 0).reshape((*leading, *lengths.shape[:-1]))


def _batch_shape(name: str, matrix: Tensor, *others: Shape) -> jtorch.Size:
    if matrix.ndim < 2:
        raise ValueError(f"{name} must be at least two-dimensional, not {tuple(matrix.shape)}.")
    return jtorch.broadcast_shapes(matrix.shape[:-2], *others)


class _Covariance(Family):
    """Has a covariance, which it derives from a Cholesky factor that is not broadcast."""

    has_rsample = True
    _unbroadcasted_scale_tril: Any
    _forms = {
        "covariance_matrix": constraints.positive_definite,
        "precision_matrix": constraints.positive_definite,
        "scale_tril": constraints.lower_cholesky,
    }

    def _factorise(self, name: str, matrix: Tensor) -> None:
        if name == "covariance_matrix":
            matrix = jtorch.linalg.cholesky(matrix)
        elif name == "precision_matrix":
            # Reversing both axes yields precision = upper @ upper.mT, with no explicit inverse.
            upper = jtorch.linalg.cholesky(matrix.flip(-2, -1)).flip(-2, -1)
            matrix = _solve_lower(upper.mT, _identity(matrix))
        self._unbroadcasted_scale_tril = matrix

    def _for_batch(self, matrix: Tensor) -> Tensor:
        return matrix.expand(*self._batch_shape, -1, -1)

    @lazy_property
    def scale_tril(self) -> Tensor:
        """The lower Cholesky factor of the covariance."""
        return self._for_batch(self._unbroadcasted_scale_tril)

    @lazy_property
    def covariance_matrix(self) -> Tensor:
        """The covariance."""
        lower = self._unbroadcasted_scale_tril
        return self._for_batch(lower @ lower.mT)

    @lazy_property
    def precision_matrix(self) -> Tensor:
        """The inverse of the covariance."""
        lower = self._unbroadcasted_scale_tril
        inverse = _solve_lower(lower, _identity(lower))
        return self._for_batch(inverse.mT @ inverse)

    def _log_det(self) -> Tensor:
        return _log_det(self._unbroadcasted_scale_tril)

    def _trace_with(self, factor: Tensor) -> Tensor:
        """Return the trace of `precision_matrix @ factor @ factor.mT`."""
        return _solve_lower(self._unbroadcasted_scale_tril, factor).square().sum((-2, -1))


class _Gaussian(_Covariance):
    support = constraints.real_vector
    loc: Tensor

    mean = mode = property(lambda self: self.loc)

    def _distance(self, offsets: Tensor) -> Tensor:
        return _mahalanobis(self._unbroadcasted_scale_tril, offsets)

    def log_prob(self, value: Tensor) -> Tensor:
        distance = self._distance(self._checked_sample(value) - self.loc)
        return -0.5 * (distance + self._log_det() + self._event_shape[0] * LOG_2_PI)

    def entropy(self) -> Tensor:
        entropy = 0.5 * (self._log_det() + self._event_shape[0] * (1 + LOG_2_PI))
        return entropy.expand(self._batch_shape)


class MultivariateNormal(_Gaussian):
    """A Gaussian vector. Give its covariance, its precision or, the cheapest, `scale_tril`."""

    arg_constraints = {"loc": constraints.real_vector, **_Covariance._forms}

    def __init__(
        self,
        loc: Tensor,
        covariance_matrix: Tensor | None = None,
        precision_matrix: Tensor | None = None,
        scale_tril: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        if loc.ndim < 1:
            raise ValueError("loc must be at least one-dimensional.")
        ((name, matrix),) = one_of(
            covariance_matrix=covariance_matrix,
            precision_matrix=precision_matrix,
            scale_tril=scale_tril,
        ).items()
        batch = _batch_shape(name, matrix, loc.shape[:-1])
        self.loc = loc.expand(*batch, -1)
        setattr(self, name, matrix.expand(*batch, -1, -1))
        super().__init__(batch, loc.shape[-1:], validate_args)
        self._factorise(name, matrix)

    @property
    def variance(self) -> Tensor:
        return self._unbroadcasted_scale_tril.square().sum(-1).expand(self._extended_shape())

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        noise = self._normal_noise(self.loc, sample_shape)
        return self.loc + _times(self._unbroadcasted_scale_tril, noise)


class LowRankMultivariateNormal(_Gaussian):
    """A Gaussian vector with covariance `cov_factor @ cov_factor.mT + diag(cov_diag)`.

    Only a matrix of the factor's rank is ever factorised (by the Woodbury identity).
    """

    arg_constraints = {
        "loc": constraints.real_vector,
        "cov_factor": constraints.independent(constraints.real, 2),
        "cov_diag": constraints.independent(constraints.positive, 1),
    }
    _batched = tuple(_Covariance._forms)

    def __init__(
        self, loc: Tensor, cov_factor: Tensor, cov_diag: Tensor, validate_args: bool | None = None
    ) -> None:
        event = loc.shape[-1:]
        if not event or cov_factor.shape[-2:-1] != event or cov_diag.shape[-1:] != event:
            raise ValueError(
                "loc, cov_factor and cov_diag must have the shapes (..., n), (..., n, rank) and "
                f"(..., n), not {tuple(loc.shape)}, {tuple(cov_factor.shape)} and "
                f"{tuple(cov_diag.shape)}."
            )
        try:
            batch = _batch_shape("cov_factor", cov_factor, loc.shape[:-1], cov_diag.shape[:-1])
        except RuntimeError as error:
            raise ValueError(f"Incompatible batch shapes: {error}") from None
        self.loc, self.cov_diag = loc.expand(*batch, -1), cov_diag.expand(*batch, -1)
        self.cov_factor = cov_factor.expand(*batch, -1, -1)
        super().__init__(batch, event, validate_args)
        self._factor, self._diag = cov_factor, cov_diag
        self._projection = cov_factor.mT / cov_diag.unsqueeze(-2)
        capacitance = self._projection @ cov_factor + _identity(cov_factor)
        self._capacitance_tril = jtorch.linalg.cholesky(capacitance)

    @lazy_property
    def _unbroadcasted_scale_tril(self) -> Tensor:
        # Scaled so that no eigenvalue is below 1, which keeps the factorisation stable.
        root = self._diag.sqrt().unsqueeze(-1)
        scaled = self._factor / root
        return root * jtorch.linalg.cholesky(scaled @ scaled.mT + _identity(scaled.mT))

    @property
    def variance(self) -> Tensor:
        return (self._factor.square().sum(-1) + self._diag).expand(self._extended_shape())

    def _log_det(self) -> Tensor:
        return _log_det(self._capacitance_tril) + self._diag.log().sum(-1)

    def _distance(self, offsets: Tensor) -> Tensor:
        explained = _mahalanobis(self._capacitance_tril, _times(self._projection, offsets))
        return (offsets.square() / self._diag).sum(-1) - explained

    def _whitened_projection(self) -> Tensor:
        """Return `a`, where the precision is `diag(1 / cov_diag) - a.mT @ a`."""
        return _solve_lower(self._capacitance_tril, self._projection)

    def _trace_with(self, factor: Tensor) -> Tensor:
        explained = (self._whitened_projection() @ factor).square().sum((-2, -1))
        return (factor.square().sum(-1) / self._diag).sum(-1) - explained

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        shape = (*sample_shape, *self._batch_shape, self._factor.shape[-1])
        shared = jtorch.randn(shape, dtype=self.loc.dtype, device=self.loc.device)
        own = self._normal_noise(self.loc, sample_shape)
        return self.loc + _times(self._factor, shared) + self._diag.sqrt() * own


def _bartlett(like: Tensor, degrees: Tensor, sample_shape: Shape) -> Tensor:
    """Return lower triangles of Gaussians whose diagonals are chi variables with `degrees`."""
    diagonal = Chi2(degrees, validate_args=False).rsample(sample_shape).sqrt()
    shape = (*diagonal.shape, diagonal.shape[-1])
    below = jtorch.randn(shape, dtype=like.dtype, device=like.device).tril(-1)
    return below + diagonal.diag_embed()


class Wishart(_Covariance, ExponentialFamily):
    """The scatter matrix of `df` Gaussian vectors with the given covariance."""

    support = constraints.positive_definite

    def __init__(
        self,
        df: Parameter,
        covariance_matrix: Tensor | None = None,
        precision_matrix: Tensor | None = None,
        scale_tril: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        ((name, matrix),) = one_of(
            covariance_matrix=covariance_matrix,
            precision_matrix=precision_matrix,
            scale_tril=scale_tril,
        ).items()
        df = jtorch.as_tensor(df, dtype=matrix.dtype, device=matrix.device)
        batch = _batch_shape(name, matrix, df.shape)
        self.df = df.expand(batch)
        setattr(self, name, matrix.expand(*batch, -1, -1))
        super().__init__(batch, matrix.shape[-2:], validate_args)
        self._factorise(name, matrix)

    @property
    def arg_constraints(self) -> dict[str, constraints.Constraint]:
        return {**self._forms, "df": constraints.greater_than(self._event_shape[-1] - 1)}

    mean = property(lambda self: self.df[..., None, None] * self.covariance_matrix)

    @property
    def mode(self) -> Tensor:
        excess = self.df - self._event_shape[-1] - 1
        return (
            _defined_where(excess > 0, excess, math.nan)[..., None, None] * self.covariance_matrix
        )

    @property
    def variance(self) -> Tensor:
        variances = _diagonal(self.covariance_matrix)
        products = variances.unsqueeze(-1) * variances.unsqueeze(-2)
        return self.df[..., None, None] * (self.covariance_matrix.square() + products)

    def _degrees(self) -> Tensor:
        steps = jtorch.arange(self._event_shape[-1], dtype=self.df.dtype, device=self.df.device)
        return self.df.unsqueeze(-1) - steps

    def _log_partition(self) -> Tensor:
        size = self._event_shape[-1]
        log_gamma = (self._degrees() / 2).lgamma().sum(-1) + size * (size - 1) / 4 * math.log(
            math.pi
        )
        return self.df / 2 * (size * math.log(2) + self._log_det()) + log_gamma

    def _log_density(self, log_det: Tensor, trace: Tensor) -> Tensor:
        return ((self.df - self._event_shape[-1] - 1) * log_det - trace) / 2 - self._log_partition()

    def _mean_log_det(self) -> Tensor:
        return ((self._degrees() / 2).digamma() + math.log(2)).sum(-1) + self._log_det()

    def rsample(self, sample_shape: Shape = (), max_try_correction: int | None = None) -> Tensor:
        """Draw matrices. Those that round to singular are redrawn, by default up to 10 times."""

        def draw() -> Tensor:
            factor = self._unbroadcasted_scale_tril @ _bartlett(
                self.df, self._degrees(), sample_shape
            )
            return factor @ factor.mT

        sample = draw()
        for _ in range(10 if max_try_correction is None else max_try_correction):
            is_regular = self.support.check(sample)
            if is_regular.all():
                break
            sample = jtorch.where(is_regular[..., None, None], sample, draw())
        return sample

    def log_prob(self, value: Tensor) -> Tensor:
        trace = (self.precision_matrix * self._checked_sample(value)).sum((-2, -1))
        return self._log_density(jtorch.linalg.slogdet(value).logabsdet, trace)

    def entropy(self) -> Tensor:
        return -self._log_density(self._mean_log_det(), self.df * self._event_shape[-1])


class LKJCholesky(Family):
    """Cholesky factors of correlation matrices, uniform over those if `concentration` is 1."""

    arg_constraints = {"concentration": constraints.positive}
    support = constraints.corr_cholesky

    def __init__(
        self, dim: int, concentration: Parameter = 1.0, validate_args: bool | None = None
    ) -> None:
        if dim < 2:
            raise ValueError(
                f"Expected dim to be an integer greater than or equal to 2, not {dim}."
            )
        self.dim = dim
        (self.concentration,) = broadcast_all(concentration)
        Distribution.__init__(self, self.concentration.shape, (dim, dim), validate_args)

    def _degrees(self) -> Tensor:
        """Return the degrees of freedom of each row's diagonal entry, before it is normalised."""
        like = self.concentration
        rows_below = jtorch.arange(self.dim - 1, -1, -1, dtype=like.dtype, device=like.device)
        return 2 * like.unsqueeze(-1) + rows_below

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        rows = _bartlett(self.concentration, self._degrees().detach(), sample_shape)
        return rows / rows.square().sum(-1, keepdim=True).sqrt()

    def log_prob(self, value: Tensor) -> Tensor:
        degrees = self._degrees()
        # Row i is a point in the unit ball of i dimensions, whose density integrates to these.
        volumes = ((degrees / 2).lgamma() - (degrees[..., :1] / 2).lgamma()).sum(-1)
        log_partition = volumes + self.dim * (self.dim - 1) / 4 * math.log(math.pi)
        kernel = (degrees - 2) * _diagonal(self._checked_sample(value)).log()
        return kernel[..., 1:].sum(-1) - log_partition

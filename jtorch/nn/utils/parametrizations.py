"""Ready-made parametrizations: weight norm, spectral norm and orthogonality."""

from __future__ import annotations

import functools
from typing import Any

import jtorch
from jtorch import Tensor
from jtorch.nn import functional as F
from jtorch.nn.modules.module import Module
from jtorch.nn.utils.parametrize import register_parametrization
from jtorch.nn.utils.spectral_norm import (
    as_matrix,
    check_iterations,
    output_axis,
    power_iteration,
    random_directions,
    singular_value,
)
from jtorch.nn.utils.weight_norm import norm_of_slices, rescale

__all__ = ["orthogonal", "spectral_norm", "weight_norm"]

_WARM_UP_ITERATIONS = 15


def _tensor_of(module: Module, name: str) -> Tensor:
    if not isinstance(tensor := getattr(module, name, None), Tensor):
        raise ValueError(f"{type(module).__name__} has no parameter or buffer {name!r}")
    return tensor


class _WeightNorm(Module):
    def __init__(self, dim: int | None = 0) -> None:
        super().__init__()
        self.dim = -1 if dim is None else dim

    def forward(self, weight_g: Tensor, weight_v: Tensor) -> Tensor:
        return rescale(weight_v, weight_g, self.dim)

    def right_inverse(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        return norm_of_slices(weight, self.dim), weight


def _rename_hook_keys(name: str, state_dict: dict[str, Any], prefix: str, *_: Any) -> None:
    for index, suffix in enumerate(("_g", "_v")):
        if (key := prefix + name + suffix) in state_dict:
            state_dict[f"{prefix}parametrizations.{name}.original{index}"] = state_dict.pop(key)


def weight_norm(module: Module, name: str = "weight", dim: int | None = 0) -> Any:
    """Train the weight `name` as a magnitude and a direction, for each slice along `dim`.

    The module also loads state that was saved with `nn.utils.weight_norm`.
    """
    register_parametrization(module, name, _WeightNorm(dim), unsafe=True)
    module._register_load_state_dict_pre_hook(functools.partial(_rename_hook_keys, name))
    return module


class _SpectralNorm(Module):
    def __init__(
        self, weight: Tensor, n_power_iterations: int = 1, dim: int = 0, eps: float = 1e-12
    ) -> None:
        super().__init__()
        self.dim, self.eps = dim, eps
        self.n_power_iterations = check_iterations(n_power_iterations)
        if weight.dim() > 1:
            matrix = as_matrix(weight, dim)
            for name, vector in zip(("_u", "_v"), random_directions(matrix, eps)):
                self.register_buffer(name, vector)
            power_iteration(matrix, self._u, self._v, _WARM_UP_ITERATIONS, eps)

    def forward(self, weight: Tensor) -> Tensor:
        if weight.dim() == 1:
            return F.normalize(weight, dim=0, eps=self.eps)
        estimate = as_matrix(weight, self.dim), self._u, self._v
        if self.training:
            power_iteration(*estimate, self.n_power_iterations, self.eps)
        return weight / singular_value(*estimate)

    def right_inverse(self, value: Tensor) -> Tensor:
        return value


def spectral_norm(
    module: Module,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> Any:
    """Divide the weight `name` by its largest singular value, re-estimated as it trains."""
    norm = _SpectralNorm(
        _tensor_of(module, name), n_power_iterations, output_axis(module, dim), eps
    )
    return register_parametrization(module, name, norm)


class _Orthogonal(Module):
    """Maps a tall matrix's lower triangle to orthonormal columns, turned by `base`."""

    def __init__(self, weight: Tensor, orthogonal_map: str, use_trivialization: bool) -> None:
        super().__init__()
        self.shape, self.orthogonal_map = weight.shape, orthogonal_map
        self.use_trivialization = use_trivialization
        self.register_buffer("base", None)

    def _upright(self, matrix: Tensor) -> Tensor:
        """Transpose if the weight is wide. Doing so twice changes nothing."""
        return matrix.mT if self.shape[-2] < self.shape[-1] else matrix

    def forward(self, X: Tensor) -> Tensor:
        tall = self._upright(X)
        rows, columns = tall.shape[-2:]
        if self.orthogonal_map == "householder":
            vectors, signs = tall.tril(-1), tall.diagonal(0, -2, -1).detach().trunc()
            q = jtorch.linalg.householder_product(vectors, 2 / (1 + vectors.square().sum(-2)))
            q = q * signs.unsqueeze(-2)
        else:
            lower = F.pad(tall.tril(), (0, rows - columns))
            q = _SKEW_MAPS[self.orthogonal_map](lower - lower.mH)[..., :columns]
        return self._upright(q if self.base is None else self.base @ q)

    def right_inverse(self, Q: Tensor) -> Tensor:
        if Q.shape != self.shape:
            raise ValueError(f"Expected a matrix of shape {self.shape}, got {Q.shape}")
        tall = self._upright(Q)
        *batch, rows, columns = tall.shape
        if self.use_trivialization:
            # Minus the identity maps to the identity, which leaves all the work to `base`.
            filler = tall.new_empty((*batch, rows, rows - columns)).normal_()
            q, r = jtorch.linalg.qr(jtorch.cat([tall, filler], -1))
            self.base = q * r.diagonal(0, -2, -1).sgn().unsqueeze(-2)
            return Q.new_zeros(Q.shape) - _identity(*Q.shape[-2:], like=Q)
        if self.orthogonal_map != "householder":
            raise NotImplementedError(
                f"Assigning to the {self.orthogonal_map} map needs use_trivialization=True"
            )
        vectors, scales = jtorch.geqrf(tall)
        # LAPACK skips a reflection that has nothing to zero; `forward` always reflects.
        signs = vectors.diagonal(0, -2, -1).sign() * jtorch.where(scales == 0, -1, 1)
        vectors.diagonal(0, -2, -1).copy_(signs)
        return self._upright(vectors)


def _identity(*sizes: int, like: Tensor) -> Tensor:
    return jtorch.eye(*sizes, dtype=like.dtype, device=like.device)


def _cayley(skew: Tensor) -> Tensor:
    identity = _identity(skew.shape[-1], like=skew)
    return jtorch.linalg.solve(identity - skew / 2, identity + skew / 2)


_SKEW_MAPS = {"matrix_exp": lambda skew: jtorch.linalg.matrix_exp(skew), "cayley": _cayley}


def orthogonal(
    module: Module,
    name: str = "weight",
    orthogonal_map: str | None = None,
    *,
    use_trivialization: bool = True,
) -> Any:
    """Keep the matrix `name`, or each of a batch, orthogonal or unitary while it trains.

    `orthogonal_map` is "matrix_exp", "cayley" or "householder". The default is "householder" for
    a real matrix that is not square. `use_trivialization` stores a square base to start from.
    """
    weight = _tensor_of(module, name)
    if weight.dim() < 2:
        raise ValueError(f"Expected a matrix or batch of matrices, got shape {weight.shape}")
    maps = [*_SKEW_MAPS] if weight.is_complex() else [*_SKEW_MAPS, "householder"]
    if orthogonal_map is None:
        is_square = weight.shape[-2] == weight.shape[-1]
        orthogonal_map = "matrix_exp" if is_square or weight.is_complex() else "householder"
    if orthogonal_map not in maps:
        raise ValueError(f"orthogonal_map has to be one of {maps}, got {orthogonal_map!r}")
    parametrization = _Orthogonal(weight, orthogonal_map, use_trivialization)
    return register_parametrization(module, name, parametrization, unsafe=True)

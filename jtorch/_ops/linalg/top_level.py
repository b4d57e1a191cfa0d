"""The matrix ops under their names outside `linalg`, which are methods too."""

from jtorch import return_types
from jtorch._core.layouts import contiguous_format
from jtorch._ops.creation.factories import zeros
from jtorch._ops.linalg import (
    least_squares,
    matrix_functions,
    orthogonal,
    solving,
    spectral,
    triangular,
)
from jtorch._ops.linalg.matrix_helpers import check_matrix
from jtorch._ops.linalg.orthogonal import geqrf, ormqr
from jtorch._ops.linalg.solving import cholesky_inverse, cholesky_solve, logdet
from jtorch._ops.linalg.triangular import lu_unpack
from jtorch._ops.random.basic_samplers import randn
from jtorch._tensor import Tensor, composite, method

__all__ = [
    "chain_matmul", "cholesky", "cholesky_inverse", "cholesky_solve", "det", "geqrf", "inverse",
    "logdet", "lu", "lu_solve", "lu_unpack", "matrix_exp", "matrix_power", "orgqr", "ormqr",
    "pca_lowrank", "pinverse", "qr", "slogdet", "svd", "svd_lowrank", "triangular_solve", "vander",
]  # fmt: skip

_everywhere = composite(method=True, out=True)

for _function in (cholesky_inverse, cholesky_solve, geqrf, logdet, ormqr):
    method(_function)


@_everywhere
def cholesky(input: Tensor, upper: bool = False) -> Tensor:
    """Return the Cholesky factor of a positive-definite matrix."""
    return triangular.cholesky(input, upper=upper)


@_everywhere
def det(input: Tensor) -> Tensor:
    """Return the determinant of a square matrix."""
    return solving.det(input)


@_everywhere
def slogdet(input: Tensor) -> "return_types.slogdet":
    """Return the determinant's sign, and the logarithm of its magnitude."""
    return return_types.slogdet(*solving.slogdet(input))


@_everywhere
def inverse(input: Tensor) -> Tensor:
    """Return the inverse of a square matrix."""
    return solving.inv(input)


@_everywhere
def pinverse(input: Tensor, rcond: float = 1e-15) -> Tensor:
    """Return the pseudoinverse, dropping singular values below `rcond` times the largest."""
    return least_squares.pinv(input, rcond)


@_everywhere
def matrix_power(input: Tensor, n: int) -> Tensor:
    """Return a square matrix multiplied by itself `n` times, or its inverse if `n` is negative."""
    return matrix_functions.matrix_power(input, n)


@_everywhere
def matrix_exp(input: Tensor) -> Tensor:
    """Return the exponential of a square matrix."""
    return matrix_functions.matrix_exp(input)


@_everywhere
def lu(A: Tensor, pivot: bool = True, get_infos: bool = False) -> tuple[Tensor, ...]:
    """Return the packed LU factors and their pivots, and with `get_infos` the first zero pivot."""
    return tuple(triangular.lu_factor_ex(A, pivot=pivot))[: 3 if get_infos else 2]


@_everywhere
def lu_solve(input: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
    """Solve `A @ X = input`, given `lu(A)`."""
    return solving.lu_solve(LU_data, LU_pivots, input)


@_everywhere
def triangular_solve(
    input: Tensor,
    A: Tensor,
    upper: bool = True,
    transpose: bool = False,
    unitriangular: bool = False,
) -> "return_types.triangular_solve":
    """Solve `A @ X = input` for a triangular `A`. Also return a broadcast copy of `A`."""
    check_matrix("triangular_solve", A)
    X = solving.solve_triangular(
        A.mT if transpose else A, input, upper=upper != transpose, unitriangular=unitriangular
    )
    return return_types.triangular_solve(
        X, A.expand(*X.shape[:-2], *A.shape[-2:]).mT.clone(memory_format=contiguous_format).mT
    )


@_everywhere
def qr(input: Tensor, some: bool = True) -> "return_types.qr":
    """Return the QR factorisation: reduced with `some`, or else complete."""
    return return_types.qr(*orthogonal.qr(input, "reduced" if some else "complete"))


@_everywhere
def orgqr(input: Tensor, input2: Tensor) -> Tensor:
    """Return the `Q` that `geqrf` packed."""
    return orthogonal.householder_product(input, input2)


@_everywhere
def svd(input: Tensor, some: bool = True, compute_uv: bool = True) -> "return_types.svd":
    """Return `U`, `S` and `V` with `input = U @ diag(S) @ V.mH`, reduced with `some`.

    Without `compute_uv`, `U` and `V` are zeros.
    """
    if compute_uv:
        U, S, Vh = spectral.svd(input, not some)
        return return_types.svd(U, S, Vh.mH)
    S, (*batch, rows, columns) = spectral.svdvals(input), input.shape
    U, V = (zeros(*batch, n, n, dtype=input.dtype, device=input.device) for n in (rows, columns))
    return return_types.svd(U, S, V)


def svd_lowrank(
    A: Tensor, q: int | None = 6, niter: int | None = 2, M: Tensor | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """Estimate the leading `q` singular triplets `U`, `S`, `V` of `A - M` by random projection."""
    matrix = A if M is None else A - M
    is_wide = matrix.shape[-2] < matrix.shape[-1]
    tall = matrix.mH if is_wide else matrix
    probe = randn(tall.shape[-1], 6 if q is None else q, dtype=A.dtype, device=A.device)
    basis = orthogonal.qr(tall @ probe).Q
    for _ in range(2 if niter is None else niter):
        basis = orthogonal.qr(tall @ orthogonal.qr(tall.mH @ basis).Q).Q
    U, S, V = svd(basis.mH @ tall)
    return (V, S, basis @ U) if is_wide else (basis @ U, S, V)


def pca_lowrank(
    A: Tensor, q: int | None = None, center: bool = True, niter: int = 2
) -> tuple[Tensor, Tensor, Tensor]:
    """Estimate the `q` principal components of the rows of `A`, as `svd_lowrank` gives them."""
    most = min(A.shape[-2:])
    if niter < 0 or (q is not None and not 0 <= q <= most):
        raise ValueError(f"pca_lowrank needs 0 <= q <= {most} and niter >= 0, got {q} and {niter}")
    mean = A.mean(-2, keepdim=True) if center else None
    return svd_lowrank(A, min(6, most) if q is None else q, niter, mean)


@composite(out=True)
def chain_matmul(*matrices: Tensor) -> Tensor:
    """Multiply matrices in the cheapest order."""
    return matrices[0].clone() if len(matrices) == 1 else matrix_functions.multi_dot(matrices)


def vander(x: Tensor, N: int | None = None, increasing: bool = False) -> Tensor:
    """Return a row of `N` powers for each element of a vector, by default the highest first."""
    count = x.numel() if N is None else N
    if x.ndim != 1 or count < 0:
        raise RuntimeError(f"vander needs a vector and N >= 0, but got {list(x.shape)} and {count}")
    numbers = x.long() if x.dtype.kind == "b" else x
    powers = matrix_functions.vander(numbers, N=max(count, 1))[:, :count]
    return powers if increasing else powers.flip(1)

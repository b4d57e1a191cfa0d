"""Linear algebra on matrices and batches of them."""

from jtorch._ops.linalg.least_squares import lstsq as lstsq
from jtorch._ops.linalg.least_squares import matrix_rank as matrix_rank
from jtorch._ops.linalg.least_squares import pinv as pinv
from jtorch._ops.linalg.matrix_functions import cond as cond
from jtorch._ops.linalg.matrix_functions import diagonal as diagonal
from jtorch._ops.linalg.matrix_functions import matrix_exp as matrix_exp
from jtorch._ops.linalg.matrix_functions import matrix_norm as matrix_norm
from jtorch._ops.linalg.matrix_functions import matrix_power as matrix_power
from jtorch._ops.linalg.matrix_functions import multi_dot as multi_dot
from jtorch._ops.linalg.matrix_functions import norm as norm
from jtorch._ops.linalg.matrix_functions import vander as vander
from jtorch._ops.linalg.matrix_functions import vecdot as vecdot
from jtorch._ops.linalg.matrix_helpers import LinAlgError as LinAlgError
from jtorch._ops.linalg.orthogonal import householder_product as householder_product
from jtorch._ops.linalg.orthogonal import qr as qr
from jtorch._ops.linalg.products import linalg_cross
from jtorch._ops.linalg.products import matmul as matmul
from jtorch._ops.linalg.solving import det as det
from jtorch._ops.linalg.solving import inv as inv
from jtorch._ops.linalg.solving import inv_ex as inv_ex
from jtorch._ops.linalg.solving import lu_solve as lu_solve
from jtorch._ops.linalg.solving import slogdet as slogdet
from jtorch._ops.linalg.solving import solve as solve
from jtorch._ops.linalg.solving import solve_ex as solve_ex
from jtorch._ops.linalg.solving import solve_triangular as solve_triangular
from jtorch._ops.linalg.solving import tensorinv as tensorinv
from jtorch._ops.linalg.solving import tensorsolve as tensorsolve
from jtorch._ops.linalg.spectral import eig as eig
from jtorch._ops.linalg.spectral import eigh as eigh
from jtorch._ops.linalg.spectral import eigvals as eigvals
from jtorch._ops.linalg.spectral import eigvalsh as eigvalsh
from jtorch._ops.linalg.spectral import svd as svd
from jtorch._ops.linalg.spectral import svdvals as svdvals
from jtorch._ops.linalg.triangular import cholesky as cholesky
from jtorch._ops.linalg.triangular import cholesky_ex as cholesky_ex
from jtorch._ops.linalg.triangular import ldl_factor as ldl_factor
from jtorch._ops.linalg.triangular import ldl_factor_ex as ldl_factor_ex
from jtorch._ops.linalg.triangular import ldl_solve as ldl_solve
from jtorch._ops.linalg.triangular import lu as lu
from jtorch._ops.linalg.triangular import lu_factor as lu_factor
from jtorch._ops.linalg.triangular import lu_factor_ex as lu_factor_ex
from jtorch._ops.reduction.norms import vector_norm as vector_norm
from jtorch._tensor import export_overridable as _export_overridable

cross = linalg_cross

_export_overridable(__name__)

"""Factorisations, triangular solves and Fourier transforms.

As in XLA, a matrix that cannot be decomposed gives NaNs, and leaves the rest of its batch alone.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jtorch._engine.flat_jaxpr import Equation
from jtorch._engine.numpy_backend.rules import helper, invocation, rule

# The shape and dtype of each result.
Types = Sequence[tuple[tuple[int, ...], Any]]

# What a turn of a Python loop costs, in elements added.
_TURN = 30_000
_LAPACK_DTYPES = ("float32", "float64", "complex64", "complex128")


def _looped_work(equation: Equation) -> tuple[Any, Any]:
    shape = equation.inputs[0].shape
    return _TURN * math.prod(shape[:-2]), math.prod(shape) * shape[-1]


def _batched_work(equation: Equation) -> tuple[Any, Any]:
    # NumPy decomposes in double precision, which XLA need not.
    shape = equation.inputs[0].shape
    return math.prod(shape) * shape[-1], 10 * math.prod(shape) * shape[-1]


def _call(equation: Equation, function: Any, arrays: Sequence[str], *params: Any) -> str | None:
    """Return source for a helper that takes the results' types and returns a list."""
    if equation.inputs[0].dtype.name not in _LAPACK_DTYPES:
        return None
    types = [(each.shape, each.dtype) for each in equation.outputs]
    call = invocation(function, arrays, types, *params)
    return call if len(types) > 1 else f"{call}[0]"


@functools.cache
def _routine(name: str, dtype: np.dtype) -> Any:
    from scipy import linalg  # Importing it takes longer than most scripts spend here.

    find = linalg.get_blas_funcs if name == "trsm" else linalg.get_lapack_funcs
    return find(name, dtype=dtype)


def _one_by_one(function: Callable[..., Any], types: Types, *matrices: Any) -> list[Any]:
    results = [np.empty(*each) for each in types]
    for at in np.ndindex(matrices[0].shape[:-2]):
        try:
            parts = function(*(each[at] for each in matrices))
        except np.linalg.LinAlgError:
            parts = [np.nan] * len(results)
        for result, part in zip(results, parts):
            result[at] = part
    return results


def _all_at_once(function: Callable[[Any], Any], types: Types, matrices: Any) -> list[Any]:
    def of_finite(x: Any) -> Any:
        if not np.isfinite(x).all():
            raise np.linalg.LinAlgError  # LAPACK's iterations may never end.
        return function(x)

    try:
        return [
            part.astype(dtype, copy=False) for part, (_, dtype) in zip(of_finite(matrices), types)
        ]
    except np.linalg.LinAlgError:
        return _one_by_one(of_finite, types, matrices)


@rule("cholesky", weight=0, work=_batched_work)
def _cholesky(equation: Equation, x: str) -> str | None:
    return _call(equation, cholesky, [x])


@helper
def cholesky(x: Any, types: Types) -> list[Any]:
    (factor,) = _all_at_once(lambda each: [np.linalg.cholesky(each)], types, x)
    return [np.tril(factor)]


@rule("qr", weight=0, work=_batched_work)
def _qr(equation: Equation, x: str) -> str | None:
    mode = "complete" if equation.params["full_matrices"] else "reduced"
    return None if equation.params["pivoting"] else _call(equation, qr, [x], mode)


@rule("geqrf", weight=0, work=_batched_work)
def _geqrf(equation: Equation, x: str) -> str | None:
    return _call(equation, qr, [x], "raw")


@helper
def qr(x: Any, types: Types, mode: Any) -> list[Any]:
    first, second = np.linalg.qr(x, mode)
    return [first.mT if mode == "raw" else first, second]


@rule("svd", weight=0, work=_batched_work)
def _svd(equation: Equation, x: str) -> str | None:
    if equation.params["subset_by_index"] is not None:
        return None
    return _call(equation, svd, [x], equation.params["full_matrices"])


@helper
def svd(x: Any, types: Types, full_matrices: bool) -> list[Any]:
    def decompose(matrices: Any) -> list[Any]:
        if len(types) == 1:
            return [np.linalg.svdvals(matrices)]
        left, values, right = np.linalg.svd(matrices, full_matrices)
        return [values, left, right]

    return _all_at_once(decompose, types, x)


@rule("eigh", weight=0, work=_batched_work)
def _eigh(equation: Equation, x: str) -> str | None:
    if equation.params["subset_by_index"] is not None:
        return None
    return _call(equation, eigh, [x], "L" if equation.params["lower"] else "U")


@helper
def eigh(x: Any, types: Types, triangle: Any) -> list[Any]:
    return _all_at_once(lambda each: np.linalg.eigh(each, triangle)[::-1], types, x)


@rule("eig", weight=0, work=_batched_work)
def _eig(equation: Equation, x: str) -> str | None:
    return None if equation.params["compute_left_eigenvectors"] else _call(equation, eig, [x])


@helper
def eig(x: Any, types: Types) -> list[Any]:
    return _all_at_once(np.linalg.eig, types, x)


@rule("lu", weight=0, work=_looped_work)
def _lu(equation: Equation, x: str) -> str | None:
    return _call(equation, lu, [x])


@helper
def lu(x: Any, types: Types) -> list[Any]:
    if x.size:
        factor, pivots = _one_by_one(_routine("getrf", x.dtype), types[:2], x)
    else:
        factor, pivots = x, np.empty(*types[1])
    return [factor, pivots, order_after_swaps(pivots, x.shape[-2])]


@rule("lu_pivots_to_permutation", weight=300)
def _permutation(equation: Equation, pivots: str) -> str:
    return invocation(order_after_swaps, [pivots], equation.params["permutation_size"])


@helper
def order_after_swaps(pivots: Any, size: int) -> Any:
    orders = []
    for swaps in pivots.reshape(math.prod(pivots.shape[:-1]), pivots.shape[-1]).tolist():
        order = list(range(size))
        for row, other in enumerate(swaps):
            order[row], order[other] = order[other], order[row]
        orders.append(order)
    return np.array(orders, np.int32).reshape(*pivots.shape[:-1], size)


@rule("triangular_solve", weight=0, work=_looped_work)
def _triangular_solve(equation: Equation, a: str, b: str) -> str | None:
    params = equation.params
    flags = not params["left_side"], params["lower"], params["transpose_a"], params["unit_diagonal"]
    return _call(equation, substitute, [f"{a}.conj()" if params["conjugate_a"] else a, b], flags)


@helper
def substitute(a: Any, b: Any, types: Types, flags: tuple[bool, ...]) -> list[Any]:
    if not b.size:
        return [b]
    solve = _routine("trsm", a.dtype)
    return _one_by_one(lambda triangle, side: [solve(1, triangle, side, *flags)], types, a, b)


@rule("fft", weight=12)
def _fft(equation: Equation, x: str) -> str:
    return invocation(fourier, [x], equation.params["fft_type"], equation.params["fft_lengths"])


@helper
def fourier(x: Any, kind: str, lengths: tuple[int, ...]) -> Any:
    return getattr(np.fft, f"{kind.lower()}n")(x, lengths, range(-len(lengths), 0))

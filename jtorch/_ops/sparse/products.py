"""Matrix products in which a factor is sparse."""

from typing import Any

import numpy as np

from jtorch._core import layouts
from jtorch._core.settings import local
from jtorch._ops.shape import joining
from jtorch._ops.sparse.forms import Form, form, matches
from jtorch._tensor import Tensor, from_host, is_dense, tape
from jtorch._tensor.variants.compressed import COMPRESSED, compressed
from jtorch._tensor.variants.sparse import assemble, picked

_REDUCTIONS = {"amax": "amax", "max": "amax", "amin": "amin", "min": "amin"}


def _whole_product(left: Any, right: Any) -> Tensor:
    """Multiply as the dense functions do, which give a CSR or CSC leaf a dense gradient."""
    if is_dense(left) == is_dense(right) or not local.grad_enabled:
        return matrix_product(left, right)

    def factor(each: Tensor) -> Tensor:
        if not (each.layout in COMPRESSED and each.is_leaf and each.requires_grad):
            return each
        step = tape.CopyNode([each._history()], [each._spec])
        return tape.copy_with_history(each.detach().to_dense(), (step, 0))

    return matrix_product(factor(left), factor(right))


@form("mm", "matmul", "mv")
def _product(dense: Form, out_dtype: Any = None, **operands: Any) -> Tensor:
    left, right = operands.values()
    if out_dtype is not None:
        raise NotImplementedError("mm: out_dtype is not supported for sparse tensors")
    if dense.__name__ == "matmul" and left.ndim == 3 and not is_dense(left):
        return _bmm(
            dense, left, right.expand(len(left), -1, -1) if right.ndim == 2 else right, None
        )
    if right.ndim == 1 and is_dense(right) and dense.__name__ != "mm":
        return _whole_product(left, right[:, None])[:, 0]
    return _whole_product(left, right)


@form("addmm")
def _addmm(dense: Form, input: Any, mat1: Any, mat2: Any, beta: Any, alpha: Any) -> Tensor:
    return scaled_sum(input, _whole_product(mat1, mat2), beta, alpha)


def scaled_sum(input: Tensor, product: Tensor, beta: Any, alpha: Any) -> Tensor:
    """Return `beta * input + alpha * product`. None stands for 1."""
    if alpha is not None:
        product = product * alpha
    if beta is not None and not beta:
        return product.to_dense() if is_dense(input) else product
    input = input.expand(product.shape) if is_dense(input) else input
    return (input if beta is None else input * beta) + product


@form("linear")
def _linear(dense: Form, input: Any, weight: Any, bias: Any) -> Tensor:
    if is_dense(input):
        rows = _whole_product(weight, input.reshape(-1, input.shape[-1]).t()).t()
        product = rows.reshape(*input.shape[:-1], len(weight))
    else:
        product = _whole_product(input, weight.t())
    return product if bias is None else product + bias


@form("bmm")
def _bmm(dense: Form, input: Any, mat2: Any, out_dtype: Any) -> Tensor:
    is_batch = (input.ndim, mat2.ndim) == (3, 3) and len(input) == len(mat2)
    if out_dtype or not (is_batch and is_dense(mat2)):
        raise RuntimeError("bmm: expected equally large batches of sparse and of dense matrices")
    return joining.stack([matrix_product(input[at], mat2[at]) for at in range(len(mat2))])


def _check_factors(left: Tensor, right: Tensor) -> None:
    if left.ndim != 2 or right.ndim != 2 or left.shape[1] != right.shape[0]:
        raise RuntimeError(
            f"mm: matrices of sizes {list(left.shape)} and {list(right.shape)} cannot be multiplied"
        )
    if left.dtype is not right.dtype:
        raise RuntimeError(f"mm: expected the same dtype, but got {left.dtype} and {right.dtype}")
    if any(not is_dense(each) and each.dense_dim() for each in (left, right)):
        raise RuntimeError("mm: both dimensions of a sparse matrix must be sparse")


def matrix_product(left: Any, right: Any) -> Tensor:
    """Return the product of two matrices, which is sparse if both of them are."""
    _check_factors(left, right)
    if is_dense(left) and is_dense(right):
        return left @ right
    if is_dense(left):
        coordinates, entries, _ = right._parts()
        return _times_dense(coordinates[1], coordinates[0], entries, right.shape[1], left.t()).t()
    coordinates, entries, _ = left._parts()
    if is_dense(right):
        return _times_dense(coordinates[0], coordinates[1], entries, len(left), right)
    others, factors, _ = right._parts(merged=True)
    ours, theirs = matches(coordinates._host()[1], others._host()[0])
    places = joining.stack([picked(coordinates[0], 0, ours), picked(others[1], 0, theirs)])
    terms = picked(entries, 0, ours) * picked(factors, 0, theirs)
    product = assemble(places, terms, (left.shape[0], right.shape[1]), False).coalesce()
    return product if left.is_sparse else compressed(product, layouts.sparse_csr)


def _times_dense(
    rows: Tensor, columns: Tensor, entries: Tensor, count: int, dense: Tensor
) -> Tensor:
    terms = entries[:, None] * dense.index_select(0, columns)
    return terms.new_zeros(count, dense.shape[1]).index_add(0, rows, terms)


def reduced_product(left: Any, right: Tensor, reduce: str) -> Tensor:
    """Return a product in which each row's terms are reduced another way. Empty rows give 0."""
    if reduce not in ("sum", "mean", *_REDUCTIONS):
        raise RuntimeError(f"reduce must be sum, mean, amax or amin, but got {reduce!r}")
    if left.layout is not layouts.sparse_csr or not is_dense(right):
        raise RuntimeError(f"sparse.mm: reduce needs CSR times dense, not {left.layout}")
    if reduce in ("sum", "mean"):
        total = matrix_product(left, right)
        return (
            total if reduce == "sum" else total / left.crow_indices().diff().clamp(min=1)[:, None]
        )
    _check_factors(left, right)
    (rows, columns), entries, _ = left._parts()
    terms = entries[:, None] * right.index_select(0, columns)
    blank, how = terms.new_zeros(len(left), right.shape[1]), _REDUCTIONS[reduce]
    best = blank.index_reduce(0, rows, terms.detach(), how, include_self=False)
    # Of equal terms the first gets the gradient. One past the last stands for an empty row.
    is_best = (terms == best.index_select(0, rows)) | terms.isnan()
    places = from_host(np.arange(len(terms))[:, None], left.device).where(is_best, len(terms))
    first = places.new_full(blank.shape, len(terms)).index_reduce(0, rows, places, "amin")
    return joining.cat([terms, blank[:1]]).gather(0, first)


def sampled_product(pattern: Any, left: Tensor, right: Tensor, beta: Any, alpha: Any) -> Tensor:
    """Return `beta * pattern + alpha * (left @ right)`, at the entries of `pattern` only."""
    _check_factors(left, right)
    if pattern.layout is not layouts.sparse_csr or pattern.shape != (len(left), right.shape[1]):
        raise RuntimeError(
            f"sampled_addmm: expected a CSR input of size {[len(left), right.shape[1]]}, but got "
            f"{pattern.layout} of size {list(pattern.shape)}"
        )
    (rows, columns), entries, _ = pattern._parts()
    dots = (left.index_select(0, rows) * right.t().index_select(0, columns)).sum(1)
    return pattern._with_entries(scaled_sum(entries, dots, beta, alpha))

"""Table look-ups."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtorch._core import dtypes
from jtorch._core.settings import local
from jtorch._ops.blocks import block_size, in_blocks
from jtorch._ops.creation.factories import arange
from jtorch._ops.indexing.gathering import take_rows
from jtorch._ops.nn.layer_helpers import FLOATS
from jtorch._ops.numerics import derivative
from jtorch._ops.reduction.norms import p_norm
from jtorch._ops.shape.joining import cat
from jtorch._tensor import (
    Exact,
    Scalar,
    Tensor,
    check_indices,
    op,
    require,
    rows_with_sparse_gradient,
    update_untracked,
)

__all__ = ["embedding", "embedding_bag", "one_hot"]

_LEAST_FEATURES = 8


def _check_lookup(name: str, indices: Array, weight: Array) -> None:
    if indices.dtype not in ("int64", "int32"):
        raise RuntimeError(
            f"{name}: Expected tensor for argument 'indices' to have one of the following scalar "
            f"types: Long, Int; but got {dtypes.from_numpy_dtype(indices.dtype).title} instead"
        )
    if weight.ndim != 2:
        raise RuntimeError(f"{name}: 'weight' must be 2-D, but got size {list(weight.shape)}")


def _check_rows(indices: Tensor, weight: Tensor, error: type[Exception] = IndexError) -> None:
    rows = weight._spec.shape[0]

    def out_of_range(index: Any) -> Exception:
        return error(
            f"embedding: index out of range in self: {index} is not among a table's {rows} rows. "
            "Check that num_embeddings covers the whole vocabulary."
        )

    check_indices(indices, 0, rows, out_of_range)


@derivative(lambda tangent, _, x, factor: tangent * factor)
def _scale_gradient(x: Array, factor: Array) -> Array:
    return x


def _rows(indices: Array, weight: Array, padding_idx: int | None, by_frequency: bool) -> Array:
    rows = take_rows(weight, 0, indices)
    if by_frequency:
        counts = jnp.zeros(weight.shape[0], "int32").at[indices].add(1)
        rows = _scale_gradient(rows, (1 / counts[indices][..., None]).astype(rows.dtype))
    if padding_idx is not None:
        rows = jnp.where((indices == padding_idx)[..., None], lax.stop_gradient(rows), rows)
    return rows


@op(widen=False)
def _embedding(indices: Exact, weight: Array, padding_idx: int | None, by_frequency: bool) -> Array:
    _check_lookup("embedding", indices, weight)
    return _rows(indices, weight, padding_idx, by_frequency)


@op(dtypes=FLOATS, differentiable=False)
def _renormalize(
    weight: Array, indices: Exact, max_norm: float, norm_type: float, whole: bool
) -> Array:
    _check_lookup("embedding", indices, weight)

    def limited(rows: Array) -> Array:
        norms = p_norm(rows, norm_type, (-1,), True)
        return jnp.where(norms > max_norm, rows * max_norm / (norms + 1e-7), rows)

    if not whole:
        return weight.at[indices].set(limited(take_rows(weight, 0, indices)))
    is_named = jnp.zeros(weight.shape[0], bool).at[indices].set(True)
    return jnp.where(is_named[:, None], limited(weight), weight)


def _limit_norms(weight: Tensor, indices: Tensor, max_norm: float, norm_type: float) -> None:
    names_rows_often = indices.numel() > len(weight)

    def limited() -> list[Tensor]:
        result = _renormalize(weight, indices, max_norm, norm_type, names_rows_often)
        _check_rows(indices, weight)
        return [result]

    update_untracked([weight], limited)


def _padding_row(padding_idx: int, weight: Tensor) -> int:
    rows = weight.shape[0]
    if not -rows <= padding_idx < rows:
        raise AssertionError(f"Padding_idx must be within num_embeddings, but got {padding_idx}")
    return padding_idx % rows


def _excerpt(
    input: Tensor, weight: Tensor, padding_idx: int | None, by_frequency: bool
) -> tuple[Tensor, Tensor, int | None]:
    """Restate a look-up on a table of just the rows it uses, so that the gradient is sparse."""
    if by_frequency:
        raise RuntimeError("embedding: scale_grad_by_freq is not supported with sparse gradients")
    _check_rows(input, weight)
    rows = input.reshape(-1)
    places = arange(len(rows), device=rows.device).view(input.shape)
    if padding_idx is None:
        return places, rows_with_sparse_gradient(weight, rows, None), None
    rows = cat([rows.new_full((1,), padding_idx), rows])
    places = (places + 1) * (input != padding_idx)
    return places, rows_with_sparse_gradient(weight, rows, padding_idx), 0


def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    """Return the rows of `weight` that `input` names. `max_norm` first shortens them in place."""
    if padding_idx is not None:
        padding_idx = _padding_row(padding_idx, weight)
    if max_norm is not None:
        _limit_norms(weight, input, max_norm, norm_type)
    if sparse:
        input, weight, padding_idx = _excerpt(input, weight, padding_idx, scale_grad_by_freq)
    rows = _embedding(input, weight, padding_idx, scale_grad_by_freq)
    _check_rows(input, weight)
    return rows


def _bag_of_each(indices: Array, offsets: Array | None, includes_end: bool) -> tuple[Array, int]:
    """Return the bag that each index falls in, and the number of bags."""
    if indices.ndim == 2:
        if offsets is not None:
            raise ValueError("if input is 2D, then offsets has to be None: each row is one bag")
        return lax.broadcasted_iota("int32", indices.shape, 0).ravel(), indices.shape[0]
    if indices.ndim != 1:
        raise ValueError(f"input has to be 1D or 2D Tensor, but got {indices.ndim} dimensions")
    if offsets is None or offsets.ndim != 1:
        raise ValueError("offsets has to be a 1D Tensor when input is 1D")
    starts = jnp.zeros(indices.shape, "int32").at[offsets].add(1, mode="drop")
    return jnp.cumsum(starts, dtype="int32") - 1, offsets.shape[0] - includes_end


def _bag_maxima(rows: Array, bags: Array, count: int) -> Array:
    """Return each bag's maxima, whose gradient goes to the first row that attains them."""
    length = rows.shape[0]
    if length == 0:
        return jnp.zeros((count, rows.shape[1]), rows.dtype)
    plain = lax.stop_gradient(rows)
    peaks = jnp.take(jax.ops.segment_max(plain, bags, count), bags, 0, mode="clip")
    order = lax.broadcasted_iota("int32", rows.shape, 0)
    attains = (plain == peaks) | (plain != plain)
    first = jax.ops.segment_min(jnp.where(attains, order, length), bags, count)
    return jnp.where(first < length, jnp.take_along_axis(rows, first, 0, mode="clip"), 0)


def _reduce_bags(
    rows: Array,
    indices: Array,
    bags: Array,
    count: int,
    shares: Array | None,
    mode: str,
    padding_idx: int | None,
) -> Array:
    if padding_idx is not None:
        bags = jnp.where(indices.ravel() == padding_idx, count, bags)
    if mode == "max":
        return _bag_maxima(rows, bags, count)

    def add_up(terms: Array) -> Array:
        if indices.ndim == 1:
            return jax.ops.segment_sum(terms, bags, count)
        terms = terms if padding_idx is None else jnp.where((bags < count)[:, None], terms, 0)
        return terms.reshape(*indices.shape, terms.shape[1]).sum(1)

    sums = add_up(rows if shares is None else rows * shares.reshape(indices.size, 1))
    if mode == "sum":
        return sums
    return sums / jnp.maximum(add_up(jnp.ones((indices.size, 1), sums.dtype)), 1)


@op(dtypes=FLOATS._replace(mixes=False))
def _embedding_bag(
    indices: Exact,
    weight: Array,
    offsets: Exact | None,
    shares: Array | None,
    mode: str,
    includes_end: bool,
    padding_idx: int | None,
    by_frequency: bool,
    block: int | None,
) -> Array:
    _check_lookup("embedding_bag", indices, weight)
    bags, count = _bag_of_each(indices, offsets, includes_end)

    def reduce(table: Array) -> Array:
        rows = _rows(indices.ravel(), table, None, by_frequency)
        return _reduce_bags(rows, indices, bags, count, shares, mode, padding_idx)

    if block is None:
        return reduce(weight)
    # Blocks of features, unlike blocks of indices, have separate results and separate gradients.
    features = max(block // int(indices.size), _LEAST_FEATURES)
    return in_blocks(lambda columns: reduce(columns.T).T, weight.T, 1, features).T


@op()
def _are_bag_offsets(offsets: Exact, length: Scalar) -> Array:
    return (offsets[:1] == 0).all() & (jnp.diff(offsets) >= 0).all() & (offsets <= length).all()


def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Tensor:
    """Return the sum, mean or maximum of each bag of rows: a row of `input`, or a run of it."""
    if mode not in ("sum", "mean", "max"):
        raise ValueError(f"mode has to be one of sum, mean or max, not {mode!r}")
    if mode == "max" and (scale_grad_by_freq or sparse):
        raise ValueError("max mode does not support sparse gradients or scaling by the frequency")
    if weight.ndim != 2:
        raise ValueError(f"weight has to be a 2D Tensor, but got {weight.ndim} dimensions")
    if per_sample_weights is not None and per_sample_weights.shape != input.shape:
        raise ValueError(
            f"embedding_bag: per_sample_weights ({per_sample_weights.shape}) must have the same "
            f"shape as the input ({input.shape})"
        )
    if per_sample_weights is not None and mode != "sum":
        raise NotImplementedError(f"per_sample_weights needs mode='sum', but got {mode!r}")
    if padding_idx is not None:
        padding_idx = _padding_row(padding_idx, weight)
    if max_norm is not None:
        _limit_norms(weight, input, max_norm, norm_type)
    if sparse and weight.requires_grad and local.grad_enabled:
        input, weight, padding_idx = _excerpt(input, weight, padding_idx, scale_grad_by_freq)
    # Cutting up the table copies it, which saves nothing unless more rows are read than it has.
    read = input.numel() * weight.shape[1] if input.numel() > weight.shape[0] else 0
    block = block_size(read, weight.device)
    options = mode, include_last_offset, padding_idx, scale_grad_by_freq, block
    result = _embedding_bag(input, weight, offsets, per_sample_weights, *options)
    _check_rows(input, weight, RuntimeError)
    if offsets is not None:
        message = f"embedding_bag: offsets must rise from 0 to at most {input.numel()}"
        require(_are_bag_offsets(offsets, input.numel()), lambda: RuntimeError(message))
    return result


@op()
def _one_hot(tensor: Exact, classes: int) -> Array:
    return (tensor[..., None] == lax.iota("int64", classes)).astype("int64")


def one_hot(tensor: Tensor, num_classes: int = -1) -> Tensor:
    """Return a 1 at each element's class, among zeros. By default, the greatest class is last."""
    if tensor.dtype is not dtypes.int64:
        raise RuntimeError(
            f"one_hot is only applicable to index tensor of type LongTensor, not {tensor.dtype}"
        )
    if num_classes == -1:
        if not tensor.numel():
            raise RuntimeError("Can not infer total number of classes from empty tensor.")
        num_classes = int(tensor._host().max()) + 1

    def bad_class(index: Any) -> Exception:
        return RuntimeError(
            f"one_hot: Class values must be non-negative and smaller than num_classes "
            f"({num_classes}), but got {index}"
        )

    check_indices(tensor, 0, num_classes, bad_class)
    return _one_hot(tensor, num_classes)

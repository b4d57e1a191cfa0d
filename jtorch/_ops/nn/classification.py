"""Losses over classes and probabilities."""

import warnings
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jtorch._core.dtypes import from_numpy_dtype
from jtorch._core.settings import local
from jtorch._ops.nn.activation import log_one_plus_exp
from jtorch._ops.nn.layer_helpers import FLOATS, along, positions
from jtorch._ops.nn.loss_reduction import choose, reduced
from jtorch._ops.nn.softmax import below_peak, log_probabilities
from jtorch._ops.numerics import derivative
from jtorch._tensor import LIKE_INPUT, SAME_REAL_FLOATING, Exact, Tensor, check_indices, op, require
from jtorch._tensor.dispatch.layout_rules import following

__all__ = [
    "binary_cross_entropy", "binary_cross_entropy_with_logits", "cross_entropy", "kl_div",
    "multilabel_soft_margin_loss", "nll_loss", "soft_margin_loss",
]  # fmt: skip

_LOG_FLOOR = -100.0
_LEAST_VARIANCE = 1e-12


def pick(x: Array, classes: Array) -> Array:
    """Return one element of each row of `x`."""
    index = classes[..., None]
    return jnp.take_along_axis(x, index, -1, mode="clip", wrap_negative_indices=False).squeeze(-1)


def _picked_by_mask(tangent: Array, classes: Array) -> Array:
    """Return what `pick` does, in a way whose transpose fuses, as a scatter would not."""
    return jnp.where(positions(tangent, -1) == classes[..., None], tangent, 0).sum(-1)


@jax.custom_jvp
def _surprise(logits: Array, classes: Array) -> Array:
    """Return minus the log-softmax of each row at its class."""
    peak = logits.max(-1, initial=-jnp.inf)
    return jnp.log(jnp.exp(below_peak(logits, -1)).sum(-1)) + (peak - pick(logits, classes))


@_surprise.defjvp
def _surprise_jvp(primals: Any, tangents: Any) -> Any:
    (logits, classes), (tangent, _) = primals, tangents
    weights = jnp.exp(below_peak(logits, -1))
    change = (weights * tangent).sum(-1) / weights.sum(-1) + -_picked_by_mask(tangent, classes)
    return _surprise(logits, classes), change


@jax.custom_jvp
def _negated_pick(x: Array, classes: Array) -> Array:
    return -pick(x, classes)


_negated_pick.defjvps(lambda tangent, _, x, classes: -_picked_by_mask(tangent, classes), None)


def _class_axis(name: str, input: Array, weight: Array | None, smoothing: float) -> int:
    if not input.ndim:
        raise (ValueError if name == "nll_loss" else IndexError)(
            f"{name}: Expected 1 or more dimensions (got 0)"
        )
    if not 0 <= smoothing <= 1:
        raise RuntimeError(f"label_smoothing must be between 0.0 and 1.0. Got: {smoothing}")
    axis = min(1, input.ndim - 1)
    if weight is not None and weight.shape != (input.shape[axis],):
        raise RuntimeError(
            f"{name}: weight tensor should be defined either for all {input.shape[axis]} classes "
            f"or no classes but got weight tensor of shape: {list(weight.shape)}"
        )
    return axis


def _check_targets(name: str, input: Array, target: Array, shape: tuple[int, ...]) -> None:
    if input.ndim > 1 and target.shape[:1] != input.shape[:1]:
        raise ValueError(
            f"{name}: Expected input batch_size ({input.shape[0]}) to match target batch_size "
            f"({target.shape[0] if target.ndim else 0})."
        )
    if target.shape != shape and (input.ndim, target.shape) != (1, (1,)):
        raise (ValueError if input.ndim == target.ndim == 1 else RuntimeError)(
            f"{name}: Expected target size {list(shape)}, got {list(target.shape)}. Give one "
            "class for each sample, or probabilities of the input's shape."
        )
    if target.dtype not in ("int64", "uint8"):
        raise RuntimeError(
            f"{name}: expected scalar type Long but found {from_numpy_dtype(target.dtype).title}. "
            "Convert the target with .long()."
        )


def _bad_target(index: Any) -> Exception:
    return IndexError(f"Target {index} is out of bounds. Check the number of classes.")


def _check_classes(input: Tensor, target: Tensor, ignore_index: int) -> None:
    shape = input._spec.shape
    check_indices(target, 0, shape[len(shape) > 1], _bad_target, ignore_index)


def _class_loss(
    name: str,
    input: Array,
    target: Array,
    weight: Any,
    ignored: int,
    reduction: str,
    smoothing: float,
) -> Array:
    x = jnp.moveaxis(input, _class_axis(name, input, weight, smoothing), -1)
    _check_targets(name, input, target, x.shape[:-1])
    target = target.reshape(x.shape[:-1]).astype("int64")
    counts = target != ignored
    losses = (_negated_pick if name == "nll_loss" else _surprise)(x, target)
    shares = counts.astype(x.dtype)
    if weight is not None:
        shares = shares * jnp.take(weight, target, mode="clip")
        losses = losses * shares
    if smoothing:
        logs = log_probabilities(x, x.ndim - 1)
        spread = (logs if weight is None else logs * weight).mean(-1)
        losses = (1 - smoothing) * losses - smoothing * spread
    return reduced(jnp.where(counts, losses, 0), reduction, shares.sum())


@op(dtypes=SAME_REAL_FLOATING, autocast="float32", check=_check_classes)
def _nll_loss(
    input: Array, target: Exact, weight: Array | None, ignore_index: int, reduction: str
) -> Array:
    return _class_loss("nll_loss", input, target, weight, ignore_index, reduction, 0.0)


def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return minus the log-probability that `input` holds for each target class."""
    return _nll_loss(input, target, weight, ignore_index, choose(size_average, reduce, reduction))


@op(dtypes=SAME_REAL_FLOATING, autocast="float32", check=_check_classes)
def _cross_entropy(
    input: Array,
    target: Exact,
    weight: Array | None,
    ignore_index: int,
    reduction: str,
    smoothing: float,
) -> Array:
    return _class_loss("cross_entropy", input, target, weight, ignore_index, reduction, smoothing)


@op(dtypes=FLOATS, autocast="float32")
def _soft_cross_entropy(
    input: Array, target: Array, weight: Array | None, reduction: str, smoothing: float
) -> Array:
    axis = _class_axis("cross_entropy", input, weight, smoothing)
    if smoothing:
        target = target * (1 - smoothing) + smoothing / jnp.asarray(input.shape[axis], input.dtype)
    if weight is not None:
        target = target * along(weight, axis, input.ndim)
    return reduced(-(log_probabilities(input, axis) * target).sum(axis), reduction)


def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """Return the cross entropy of logits against classes, or against class probabilities.

    A sample of class `c` has the loss `-weight[c] * log_softmax(input)[c]`. Probabilities weight
    that loss for each class, and add them up.

    Args:
        input: Logits of shape `(classes,)`, `(batch, classes)` or `(batch, classes, ...)`.
        target: Int64 classes, shaped like `input` without its class dimension, or probabilities
            shaped like `input`.
        weight: A factor for each class.
        size_average: Deprecated, as is `reduce`. Use `reduction`.
        ignore_index: A class in `target` whose samples have no loss and are not counted.
        reduction: `"mean"`, `"sum"`, or `"none"` for the loss of each sample. With classes, the
            mean divides by the total weight of the samples counted.
        label_smoothing: The share of each target that is spread evenly over all classes.

    Example:
        >>> logits = torch.tensor([[2.0, 0.0], [0.0, 0.0]])
        >>> F.cross_entropy(logits, torch.tensor([0, 1]), reduction="none")
        tensor([0.1269, 0.6931])
    """
    reduction = choose(size_average, reduce, reduction)
    if not have_one_shape(input, target):
        return _cross_entropy(input, target, weight, ignore_index, reduction, label_smoothing)
    if not target.dtype.is_floating_point:
        raise RuntimeError(
            f"Expected floating point type for target with class probabilities, got {target.dtype}"
        )
    if ignore_index >= 0:
        raise RuntimeError("ignore_index is not supported for floating point target")
    return _soft_cross_entropy(input, target, weight, reduction, label_smoothing)


def have_one_shape(input: Tensor, target: Tensor) -> bool:
    """Return whether a loss's two arguments, which must be tensors, are of the same shape."""
    try:
        return input._spec.shape == target._spec.shape
    except AttributeError:
        kinds = f"{type(input).__name__} and {type(target).__name__}"
        raise TypeError(f"a loss's input and target must be Tensor, not {kinds}") from None


def _check_same_size(input: Array, target: Array) -> None:
    if input.shape != target.shape:
        raise ValueError(
            f"Target size ({list(target.shape)}) must be the same as input size "
            f"({list(input.shape)})"
        )


def _weighted(losses: Array, weight: Array | None) -> Array:
    return losses if weight is None else losses * jnp.broadcast_to(weight, losses.shape)


@derivative(
    lambda dp, _, p, target: dp * ((p - target) / jnp.maximum(p * (1 - p), _LEAST_VARIANCE)),
    lambda dtarget, _, p, target: dtarget * (jnp.log1p(-p) - jnp.log(p)),
)
def _binary_entropy(chance: Array, target: Array) -> Array:
    hit, miss = (jnp.maximum(log, _LOG_FLOOR) for log in (jnp.log(chance), jnp.log1p(-chance)))
    return (target - 1) * miss - target * hit


@op(dtypes=SAME_REAL_FLOATING, autocast="cpu_float32", layout=LIKE_INPUT)
def _binary_cross_entropy(input: Array, target: Array, weight: Exact | None, reduction: str) -> Any:
    _check_same_size(input, target)
    losses = _weighted(_binary_entropy(input, target), weight).astype(input.dtype)
    valid = ((input >= 0) & (input <= 1) & (target >= 0) & (target <= 1)).all()
    return reduced(losses, reduction), valid


def binary_cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return the cross entropy of probabilities. Each logarithm is at least -100."""
    if input.device.type == "cuda" and "cuda" in dict(local.autocast):
        raise RuntimeError(
            "binary_cross_entropy is unsafe to autocast. Use binary_cross_entropy_with_logits."
        )
    reduction = choose(size_average, reduce, reduction)
    loss, valid = _binary_cross_entropy(input, target, weight, reduction)
    require(valid, _not_probabilities)
    return loss


def _not_probabilities() -> Exception:
    return RuntimeError(
        "binary_cross_entropy: all elements of input and target should be between 0 and 1. "
        "For logits, use binary_cross_entropy_with_logits."
    )


def _logistic_loss(logits: Array, target: Array, pos_weight: Array | None = None) -> Array:
    penalty = log_one_plus_exp(-logits)
    if pos_weight is not None:
        penalty = _weighted(penalty, 1 + (pos_weight - 1) * target)
    return (1 - target) * logits + penalty


@op(dtypes=FLOATS, autocast="float32", layout=following(1, 0))
def _binary_cross_entropy_with_logits(
    input: Array, target: Array, weight: Array | None, pos_weight: Array | None, reduction: str
) -> Array:
    _check_same_size(input, target)
    return reduced(_weighted(_logistic_loss(input, target, pos_weight), weight), reduction)


def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    """Return the binary cross entropy of `sigmoid(input)`, without overflow."""
    reduction = choose(size_average, reduce, reduction)
    return _binary_cross_entropy_with_logits(input, target, weight, pos_weight, reduction)


@op(dtypes=FLOATS)
def _multilabel_soft_margin_loss(
    input: Array, target: Array, weight: Array | None, reduction: str
) -> Array:
    losses = _logistic_loss(input, target)
    return reduced((losses if weight is None else losses * weight).mean(input.ndim - 1), reduction)


def multilabel_soft_margin_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return the binary cross entropy of logits, averaged over each sample's classes."""
    reduction = choose(size_average, reduce, reduction)
    return _multilabel_soft_margin_loss(input, target, weight, reduction)


@op(dtypes=FLOATS, autocast="float32", layout=LIKE_INPUT)
def _soft_margin_loss(input: Array, target: Array, reduction: str) -> Array:
    return reduced(log_one_plus_exp(-input * jnp.broadcast_to(target, input.shape)), reduction)


def soft_margin_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return `log(1 + exp(-target * input))`, for targets of 1 or -1."""
    return _soft_margin_loss(input, target, choose(size_average, reduce, reduction))


@op(dtypes=FLOATS, autocast="float32", layout=following(1, 0))
def _kl_div(input: Array, target: Array, reduction: str, log_target: bool) -> Array:
    if log_target:
        losses = jnp.exp(target) * (target - input)
    else:
        losses = jax.scipy.special.xlogy(target, target) - target * input
    if reduction == "batchmean":
        return losses.sum() / (input.shape[0] if input.ndim else 1)
    return reduced(losses, reduction)


def kl_div(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    log_target: bool = False,
) -> Tensor:
    """Return `target * (log(target) - input)`. The divergence proper is the `"batchmean"`."""
    reduction = choose(size_average, reduce, reduction)
    if reduction == "mean":
        warnings.warn(
            "reduction: 'mean' divides by the support size as well as the batch size. "
            "Use 'batchmean' for the KL divergence.",
            stacklevel=2,
        )
    return _kl_div(input, target, reduction, log_target)

"""How a loss is reduced."""

import warnings

from jax import Array


def choose(size_average: bool | None, reduce: bool | None, reduction: str) -> str:
    """Return the reduction, which the two deprecated flags override."""
    if size_average is None and reduce is None:
        return reduction
    if reduce is None or reduce:
        reduction = "mean" if size_average is None or size_average else "sum"
    else:
        reduction = "none"
    warnings.warn(
        f"size_average and reduce args will be deprecated, please use reduction='{reduction}'.",
        stacklevel=3,
    )
    return reduction


def check_reduction(reduction: str) -> None:
    """Raise unless the name is that of a reduction."""
    if reduction not in ("none", "mean", "sum"):
        raise ValueError(f"{reduction} is not a valid value for reduction. Use none, mean or sum.")


def reduced(losses: Array, reduction: str, total_weight: Array | None = None) -> Array:
    """Return the losses, their sum, or their mean, which may be a weighted one."""
    check_reduction(reduction)
    if reduction == "mean":
        return losses.mean() if total_weight is None else losses.sum() / total_weight
    return losses.sum(dtype=losses.dtype) if reduction == "sum" else losses

"""Connectionist temporal classification."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtorch._ops.nn.layer_helpers import FLOATS, positions
from jtorch._ops.nn.loss_reduction import reduced
from jtorch._tensor import Index, Tensor, check_indices, from_host, op

__all__ = ["ctc_loss"]

# Stands for the logarithm of zero, whose gradient would be NaN.
_IMPOSSIBLE = -1e30


def _shift(x: Array, places: int, fill: Any) -> Array:
    return lax.pad(x, jnp.asarray(fill, x.dtype), [(0, 0, 0), (places, -places, 0)])


def _log_likelihood(
    log_probs: Array, labels: Array, running: Array, lengths: Array, blank: int
) -> Array:
    """Sum over all alignments. The states are the labels, with a blank around each."""
    states = lax.pad(labels, jnp.asarray(blank, labels.dtype), [(0, 0, 0), (1, 1, 1)])
    if not labels.shape[1]:
        states = states[:, :1]
    may_skip = states != _shift(states, 2, blank)
    emissions = jnp.take_along_axis(log_probs, states[None], 2, mode="clip")

    def step(alpha: Array, inputs: tuple[Array, Array]) -> tuple[Array, None]:
        emitted, is_running = inputs
        skipped = jnp.where(may_skip, _shift(alpha, 2, _IMPOSSIBLE), _IMPOSSIBLE)
        arrived = jax.nn.logsumexp(jnp.stack([alpha, _shift(alpha, 1, _IMPOSSIBLE), skipped]), 0)
        return jnp.where(is_running, jnp.maximum(arrived + emitted, _IMPOSSIBLE), alpha), None

    order = positions(states, 1)
    start = jnp.where(order == 0, jnp.zeros(states.shape, log_probs.dtype), _IMPOSSIBLE)
    alpha, _ = lax.scan(step, start, (emissions, running))
    is_final = (order + 1) // 2 == lengths[:, None]
    return jax.nn.logsumexp(jnp.where(is_final, alpha, _IMPOSSIBLE), 1)


@op(dtypes=FLOATS, autocast="float32")
def _ctc_loss(
    log_probs: Array,
    labels: Index,
    steps: Index,
    lengths: Index,
    blank: int,
    reduction: str,
    zero_infinity: bool,
) -> Array:
    x = log_probs if log_probs.ndim == 3 else log_probs[:, None]
    running = positions(x, 0) < steps[:, None]
    losses = -_log_likelihood(x, labels, running, lengths, blank)
    # PyTorch's gradient has the probabilities added, a term that log_softmax then removes.
    mass = jnp.exp(jnp.where(running, x, -jnp.inf)).sum((0, 2))
    losses += mass - lax.stop_gradient(mass)
    losses = jnp.where(losses > -_IMPOSSIBLE / 2, 0 if zero_infinity else jnp.inf, losses)
    if reduction == "mean":
        losses /= jnp.maximum(lengths, 1).astype(losses.dtype)
    return reduced(losses.reshape(log_probs.shape[1:-1]), reduction)


@op()
def _padded_labels(targets: Index, starts: Index, lengths: Index, width: int) -> Array:
    """Return one row of labels for each sample, with zeros after its end."""
    places = jnp.arange(width)
    labels = jnp.take(targets.ravel(), starts[:, None] + places, mode="clip")
    return jnp.where(places < lengths[:, None], labels.astype("int64"), 0)


def _lengths(name: str, given: Any, batch: int, limit: int) -> np.ndarray:
    lengths = np.array(given._host() if isinstance(given, Tensor) else given).reshape(-1)
    if lengths.dtype.kind not in "iu" or len(lengths) != batch:
        raise RuntimeError(
            f"ctc_loss: {name} must be integral and of size batch_size ({batch}), but got "
            f"{len(lengths)} of {lengths.dtype}"
        )
    if lengths.min() < 0 or lengths.max() > limit:
        raise RuntimeError(
            f"ctc_loss: Expected {name} to have value at least 0 and at most {limit}, but got "
            f"{lengths.tolist()}"
        )
    return lengths.astype("int64")


def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Tensor | Sequence[int],
    target_lengths: Tensor | Sequence[int],
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    """Return minus the log-probability of each target, summed over its alignments in time.

    `log_probs` is `(time, [batch,] classes)`. The targets are padded rows, or joined end to end.
    """
    if log_probs.ndim not in (2, 3) or not log_probs.numel() or targets.ndim not in (1, 2):
        raise RuntimeError(
            "ctc_loss: expected non-empty 2D or 3D log_probs and 1D or 2D targets, but got "
            f"{list(log_probs.shape)} and {list(targets.shape)}"
        )
    batch, classes = log_probs.shape[1] if log_probs.ndim == 3 else 1, log_probs.shape[-1]
    if not 0 <= blank < classes:
        raise RuntimeError(f"ctc_loss: blank must be in label range, but got {blank} of {classes}")
    steps = _lengths("input_lengths", input_lengths, batch, log_probs.shape[0])
    lengths = _lengths("target_lengths", target_lengths, batch, targets.shape[-1])
    if targets.shape[0] != (batch if targets.ndim == 2 else lengths.sum()):
        raise RuntimeError(
            f"ctc_loss: targets of size {list(targets.shape)} do not match the target_lengths "
            f"{lengths.tolist()}"
        )
    starts = (
        np.arange(batch) * targets.shape[1] if targets.ndim == 2 else lengths.cumsum() - lengths
    )
    width = targets.shape[1] if targets.ndim == 2 else int(lengths.max())
    counts = from_host(lengths)
    labels = _padded_labels(targets, from_host(starts), counts, width)
    check_indices(
        labels, 0, classes, lambda label: RuntimeError(f"ctc_loss: no class {label} in {classes}")
    )
    return _ctc_loss(log_probs, labels, from_host(steps), counts, blank, reduction, zero_infinity)

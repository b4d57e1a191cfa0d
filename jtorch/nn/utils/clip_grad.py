"""Gradient clipping. On one device it is a single op, which reads no value.

`foreach` chooses between implementations in PyTorch; here there is only the fused one.
"""

import math
import operator
import types
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import jax.numpy as jnp
from jax import Array

import jtorch
from jtorch._tensor import Exact, Scalar, Tensor, op, overridable, update_untracked
from jtorch.distributed.tensor._dtensor import DTensor, assembled, local_of
from jtorch.distributed.tensor._reductions import over_shards

__all__ = ["clip_grad_norm_", "clip_grad_value_", "clip_grads_with_norm_", "get_total_norm"]

_DEVICE = operator.attrgetter("_spec.device")


def _norm(tensors: Sequence[Array], order: float) -> Array:
    # Squares overflow 16-bit floats early, so only the result is narrowed.
    wide = map(_widened, tensors)
    sizes = [x if order == 2 and not jnp.iscomplexobj(x) else jnp.abs(x) for x in wide]
    norm: Any
    if math.isinf(order):
        extreme = jnp.max if order > 0 else jnp.min
        norm = extreme(jnp.stack([extreme(size, initial=max(0.0, -order)) for size in sizes]))
    elif order == 0:
        norm = sum(jnp.any(size != 0) for size in sizes)
    else:
        power = int(order) if order.is_integer() else order
        norm = sum(jnp.sum(size**power) for size in sizes) ** (1 / order)
    return jnp.asarray(norm, jnp.finfo(jnp.result_type(*tensors)).dtype)


def _widened(array: Array) -> Array:
    return array.astype(jnp.promote_types(array.dtype, "float32"))


def _scaled(grads: Sequence[Array], max_norm: Array, total_norm: Array) -> list[Array]:
    factor = jnp.minimum(max_norm / (_widened(total_norm) + 1e-6), 1)
    return [(grad * factor).astype(grad.dtype) for grad in grads]


@overridable
@op(differentiable=False)
def _total_norm(tensors: Sequence[Exact], order: float) -> Array:
    return _norm(tensors, order)


@op(differentiable=False)
def _scale_down(grads: Sequence[Exact], max_norm: Scalar, total_norm: Exact) -> list[Array]:
    return _scaled(grads, max_norm, total_norm)


@op(differentiable=False)
def _clip_by_norm(grads: Sequence[Exact], max_norm: Scalar, order: float) -> list[Array]:
    """Return the scaled gradients, followed by their old norm."""
    total_norm = _norm(grads, order)
    return [*_scaled(grads, max_norm, total_norm), total_norm]


@op(differentiable=False)
def _clamp_all(grads: Sequence[Exact], limit: Scalar) -> list[Array]:
    return [jnp.clip(grad, -limit, limit) for grad in grads]


def _by_device(tensors: Iterable[Tensor]) -> Iterable[list[Tensor]]:
    groups = defaultdict(list)
    for tensor in tensors:
        groups[tensor.device].append(tensor)
    return groups.values()


def _norms(tensors: Sequence[Tensor], order: float) -> list[Tensor]:
    """Return the norm of each set of tensors that have a device and a sharding in common."""
    groups = defaultdict(list)
    for position, tensor in enumerate(tensors):
        sharding = tensor._sharding if isinstance(tensor, DTensor) else None
        # Order 0 counts tensors, and several shards of one must not count twice.
        groups[tensor.device, sharding, sharding and not order and position + 1].append(tensor)
    norms = []
    for group in groups.values():
        norm = _total_norm([*map(local_of, group)], order)
        if isinstance(group[0], DTensor):
            norm = _total_norm([over_shards(norm, group[0])], order)
        norms.append(norm)
    return norms


def _grads_of(parameters: Tensor | Iterable[Tensor]) -> list[Tensor]:
    listed = [parameters] if isinstance(parameters, Tensor) else list(parameters)
    if not listed and isinstance(parameters, types.GeneratorType):
        message = "`parameters` is an empty generator, no gradient clipping will occur."
        warnings.warn(message, stacklevel=3)
    return [grad for parameter in listed if (grad := parameter.grad) is not None]


def _apply(clip: Callable[..., list[Tensor]], grads: list[Tensor], *args: Any) -> Sequence[Tensor]:
    """Replace gradients with the first results of an op, and return the others."""
    return update_untracked(grads, lambda: clip(grads, *args))


def get_total_norm(
    tensors: Tensor | Iterable[Tensor],
    norm_type: float | str = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """Return the norm of `tensors`, as if they were joined into one vector."""
    order = float(norm_type)
    tensors = [tensors] if isinstance(tensors, Tensor) else list(tensors)
    if not (norms := _norms(tensors, order)):
        return jtorch.tensor(0.0)
    total = norms[0]
    if len(norms) > 1:
        total = _total_norm([norm.to(total.device) for norm in norms], order or 1.0)
    if error_if_nonfinite and not math.isfinite(total):
        raise RuntimeError(
            f"The total norm of order {order} for gradients from `parameters` is non-finite, so "
            "it cannot be clipped. Pass error_if_nonfinite=False to scale by it anyway."
        )
    first = next((each for each in tensors if isinstance(each, DTensor)), None)
    return total if first is None else assembled(total, first._sharding.replicated(), ())


def _clip(grads: list[Tensor], max_norm: float, total_norm: Tensor) -> None:
    for group in _by_device(map(local_of, grads)):
        _apply(_scale_down, group, float(max_norm), local_of(total_norm).to(group[0].device))


def clip_grads_with_norm_(
    parameters: Tensor | Iterable[Tensor],
    max_norm: float,
    total_norm: Tensor,
    foreach: bool | None = None,
) -> None:
    """Scale the gradients by `max_norm / total_norm`, if that is less than one."""
    _clip(_grads_of(parameters), max_norm, total_norm)


def clip_grad_norm_(
    parameters: Tensor | Iterable[Tensor],
    max_norm: float,
    norm_type: float | str = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """Scale the gradients together to a norm of at most `max_norm`, and return their old norm.

    All the gradients count as one vector, and each is multiplied in place by
    `min(1, max_norm / (norm + 1e-6))`. Call it between `backward` and the optimizer's `step`.
    If they are DTensors, every rank calls it, and the norm is that of all the shards.

    Args:
        parameters: The tensors whose `.grad` is scaled. Those with none are skipped.
        max_norm: The limit.
        norm_type: The order of the norm, which may be `inf`.
        error_if_nonfinite: Raise if the norm is NaN or infinite. That reads it, which runs the
            queued work.
        foreach: Has no effect.

    Example:
        >>> weight = torch.zeros(2, requires_grad=True)
        >>> weight.grad = torch.tensor([3.0, 4.0])
        >>> nn.utils.clip_grad_norm_([weight], max_norm=1.0), weight.grad
        (tensor(5.), tensor([0.6000, 0.8000]))
    """
    grads = _grads_of(parameters)
    is_local = len(set(map(_DEVICE, grads))) == 1 and DTensor not in map(type, grads)
    if is_local and not error_if_nonfinite:
        return _apply(_clip_by_norm, grads, float(max_norm), float(norm_type))[0]
    total_norm = get_total_norm(grads, norm_type, error_if_nonfinite)
    _clip(grads, max_norm, total_norm)
    return total_norm


def clip_grad_value_(
    parameters: Tensor | Iterable[Tensor], clip_value: float, foreach: bool | None = None
) -> None:
    """Clamp every entry of the gradients to `[-clip_value, clip_value]`."""
    for group in _by_device(map(local_of, _grads_of(parameters))):
        _apply(_clamp_all, group, float(clip_value))


# PyTorch still accepts this spelling, and older scripts use it.
clip_grad_norm = clip_grad_norm_

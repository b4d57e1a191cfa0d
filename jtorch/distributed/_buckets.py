"""Sends many tensors as a few flat ones. Packing and unpacking fuse with the work around them."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

import jtorch
from jtorch._engine.platform import jax_compat
from jtorch._tensor import Spec, Tensor, from_host, op, overwrite, place_of
from jtorch.distributed import _programs
from jtorch.distributed._communicator import Communicator


def divided(x: Array, divisor: float) -> Array:
    """Return `x / divisor`, which keeps an integer dtype if that is one."""
    return x if divisor == 1 else x / divisor


@op(widen=False, symbolic=False, differentiable=False)
def _pack(tensors: Sequence[Array], flags: Sequence[bool], divisor: int) -> Array:
    """Join tensors, and then some flags."""
    parts = [divided(each, divisor).ravel() for each in tensors]
    # Alone, joining is a few block copies. Fused with what makes the parts, it branches on each
    # element and takes longer than the whole backward pass.
    return jnp.concatenate(jax_compat.fence([*parts, jnp.array(flags, tensors[0].dtype)]))


@op(widen=False, symbolic=False, differentiable=False)
def _unpack(flat: Array, shapes: Sequence[Any], divisor: int) -> Any:
    parts = jnp.split(flat, np.cumsum([math.prod(shape) for shape in shapes]))
    return tuple(divided(part, divisor).reshape(shape) for part, shape in zip(parts, shapes))


def bucketed(tensors: Sequence[Tensor], capacity: float) -> list[list[Tensor]]:
    """Group tensors by dtype and device. A bucket closes once it has `capacity` bytes."""
    buckets: list[list[Tensor]] = []
    filling: dict[Any, tuple[list[Tensor], float]] = {}
    for tensor in tensors:
        spec = tensor._spec
        bucket, room = filling.get((spec.dtype, spec.device), ([], 0))
        if room <= 0:
            bucket, room = [], capacity
            buckets.append(bucket)
        bucket.append(tensor)
        filling[spec.dtype, spec.device] = bucket, room - spec.nbytes
    return buckets


def _parts(flat: Tensor, bucket: Sequence[Tensor], divisor: int = 1) -> Sequence[Tensor]:
    shapes = tuple([tensor._spec.shape for tensor in bucket])
    return _unpack(flat.to(bucket[0].device), shapes, divisor)


class Broadcast:
    """Gives a bucket of tensors the first rank's values."""

    def __init__(self, tensors: Sequence[Tensor]) -> None:
        self.tensors, self.flat = tensors, _pack(tensors, (), 1)

    def run(self, name: str, comm: Communicator) -> None:
        """Run the collective."""
        self.flat = comm.run(name, _programs.broadcast, self.flat, 0)

    def store(self) -> None:
        """Write the result."""
        for tensor, part in zip(self.tensors, _parts(self.flat, self.tensors)):
            overwrite(tensor, part)


class Average:
    """Averages the gradients of a bucket of parameters. Those that no rank used stay as they are.

    Whether each was used travels behind the gradients, and is read only if one was not used here.
    """

    def __init__(self, parameters: Sequence[Tensor], used: set[int], ranks: int) -> None:
        self.parameters = parameters
        self.used = tuple([id(parameter) in used for parameter in parameters])
        # Dividing afterwards is free, as it fuses with the optimizer, but float16 could overflow.
        before, self.divisor = (ranks, 1) if parameters[0].dtype is jtorch.float16 else (1, ranks)
        self.flat = _pack([*map(_dense_grad, parameters)], self.used, before)
        for parameter, is_used in zip(parameters, self.used):
            grad = parameter._grad
            if is_used and grad is not None and not grad.is_sparse and not any(place_of(grad)[1:]):
                # Once nothing refers to the local gradient, XLA writes it straight to the bucket.
                overwrite(grad, from_host(_zeros(grad._spec), grad.device))

    def run(self, name: str, comm: Communicator) -> None:
        """Run the collective."""
        self.flat = comm.run(name, _programs.all_reduce, self.flat, _programs.ReduceOp.SUM)
        if not all(self.used):
            self.used = tuple(self.flat._host()[-len(self.used) :] != 0)

    def store(self) -> None:
        """Write the result."""
        parts = _parts(self.flat, self.parameters, self.divisor)
        for parameter, is_used, part in zip(self.parameters, self.used, parts):
            if is_used and (parameter._grad is None or parameter._grad.is_sparse):
                parameter._grad = part
            elif is_used and parameter._grad is not None:
                overwrite(parameter._grad, part)


@functools.lru_cache(1024)
def _zeros(spec: Spec) -> np.ndarray:
    """Return zeros that take no memory."""
    return np.broadcast_to(spec.dtype.numpy.type(0), spec.shape)


def _dense_grad(parameter: Tensor) -> Tensor:
    grad = parameter._grad
    if grad is None:
        return jtorch.zeros_like(parameter)
    return grad.to_dense() if grad.is_sparse else grad

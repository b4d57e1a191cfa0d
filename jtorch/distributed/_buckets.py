"""Sends many tensors as a few flat ones. Packing and unpacking fuse with the work around them."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

import jtorch
from jtorch._engine.platform import jax_compat
from jtorch._tensor import Spec, Tensor, from_host, op, overwrite, place_of
from jtorch.distributed import _programs
from jtorch.distributed._communicator import Communicator
from jtorch.distributed._work import Work
from jtorch.futures import Future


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


class _Transfer:
    """A bucket on its way. Packing and unpacking are only recorded, and `start` flushes."""

    flat: Tensor
    _work: Work | None = None

    def wait(self) -> None:
        """Wait for the collective."""
        if self._work is not None:
            (self.flat,), self._work = self._work.result(), None


class Broadcast(_Transfer):
    """Gives a bucket of tensors one rank's values."""

    def __init__(self, tensors: Sequence[Tensor], source: int) -> None:
        self.tensors, self.source, self.flat = tensors, source, _pack(tensors, (), 1)

    def start(self, name: str, comm: Communicator) -> None:
        """Start the collective."""
        self._work = comm.begin(name, _programs.broadcast, self.flat, self.source)

    def store(self) -> None:
        """Write the result."""
        self.wait()
        for tensor, part in zip(self.tensors, _parts(self.flat, self.tensors)):
            overwrite(tensor, part)


class Average(_Transfer):
    """Averages the gradients of a bucket of parameters. Those that no rank used stay as they are.

    Whether each was used travels behind the gradients, and is read only if one was not used here.
    A rank that `is_joined` has run out of inputs: it sends zeros, and keeps nothing.
    """

    def __init__(
        self, parameters: Sequence[Tensor], used: set[int], is_joined: bool, ranks: int
    ) -> None:
        self.parameters, self.is_joined = parameters, is_joined
        self.used = tuple([id(each) in used and not is_joined for each in parameters])
        # Dividing afterwards is free, as it fuses with the optimizer, but float16 could overflow.
        before, self.divisor = (ranks, 1) if parameters[0].dtype is jtorch.float16 else (1, ranks)
        self.flat = self._packed([_dense_grad(each, is_joined) for each in parameters], before)

    def _packed(self, grads: list[Tensor], divisor: int) -> Tensor:
        return _pack(grads, self.used, divisor)

    def drop_local_grads(self) -> None:
        """Once nothing refers to a local gradient, XLA writes it straight to the bucket."""
        for parameter, is_used in zip(self.parameters, self.used):
            grad = parameter._grad
            if is_used and grad is not None and not grad.is_sparse and not any(place_of(grad)[1:]):
                overwrite(grad, from_host(_zeros(grad._spec), grad.device))

    def start(self, name: str, comm: Communicator) -> None:
        """Start the collective."""
        self._work = comm.begin(name, _programs.all_reduce, self.flat, _programs.ReduceOp.SUM)
        del self.flat

    def wait(self) -> None:
        if self._work is not None:
            super().wait()
            if not all(self.used):
                self.used = tuple(self.flat._host()[-len(self.used) :] != 0)

    def store(self) -> None:
        """Write the result."""
        parts = () if self.is_joined else _parts(self.flat, self.parameters, self.divisor)
        for parameter, is_used, part in zip(self.parameters, self.used, parts):
            if is_used and (parameter._grad is None or parameter._grad.is_sparse):
                parameter._grad = part
            elif is_used and parameter._grad is not None:
                overwrite(parameter._grad, part)


class GradBucket:
    """The gradients of some parameters in one flat tensor, as a communication hook gets them."""

    def __init__(
        self, parameters: Sequence[Tensor], flat: Tensor, index: int, is_last: bool
    ) -> None:
        self._parameters, self._flat, self._index, self._is_last = parameters, flat, index, is_last

    def index(self) -> int:
        """Return the bucket's position among those of a backward pass."""
        return self._index

    def is_last(self) -> bool:
        """Return whether no bucket follows."""
        return self._is_last

    def buffer(self) -> Tensor:
        """Return this rank's gradients, which have not been divided by the number of ranks."""
        return self._flat

    def set_buffer(self, buffer: Tensor) -> None:
        """Replace the flat tensor."""
        self._flat = buffer

    def parameters(self) -> list[Tensor]:
        """Return the parameters."""
        return list(self._parameters)

    def gradients(self) -> list[Tensor]:
        """Return a view of the flat tensor for each parameter."""
        parts = self._flat.split([each.numel() for each in self._parameters])
        return [part.view(each.shape) for part, each in zip(parts, self._parameters)]


class Hooked(Average):
    """Gives a bucket's gradients to a communication hook, whose result takes their place."""

    def __init__(
        self,
        parameters: Sequence[Tensor],
        used: set[int],
        is_joined: bool,
        hook: Callable[[GradBucket], Any],
        place: tuple[int, bool],
    ) -> None:
        super().__init__(parameters, used, is_joined, 1)
        self.hook, self.place = hook, place

    def _packed(self, grads: list[Tensor], divisor: int) -> Tensor:
        return _pack(grads, (), divisor)

    def start(self, name: str, comm: Communicator) -> None:
        flags = from_host(np.array(self.used))
        self._work = comm.begin(name, _programs.all_reduce, flags, _programs.ReduceOp.MAX)
        self._future = self.hook(GradBucket(self.parameters, self.flat, *self.place))
        if not isinstance(self._future, Future):
            raise TypeError(f"A communication hook must return a Future, not {self._future!r}.")

    def wait(self) -> None:
        if self._work is None:
            return
        self.used, self._work = tuple(self._work.result()[0].tolist()), None
        result = self._future.wait()
        result = result[0] if isinstance(result, list | tuple) and len(result) == 1 else result
        if not isinstance(result, Tensor) or result.numel() != self.flat.numel():
            raise RuntimeError(
                f"A communication hook's future must give a tensor of {self.flat.numel()} "
                f"elements, not {getattr(result, 'shape', type(result))}."
            )
        self.flat = result.reshape(-1).to(self.flat.dtype)


@functools.lru_cache(1024)
def _zeros(spec: Spec) -> np.ndarray:
    """Return zeros that take no memory."""
    return np.broadcast_to(spec.dtype.numpy.type(0), spec.shape)


def _dense_grad(parameter: Tensor, is_joined: bool) -> Tensor:
    grad = parameter._grad
    if grad is None or is_joined:
        return jtorch.zeros_like(parameter)
    return grad.to_dense() if grad.is_sparse else grad

"""Whole Jacobians: a product with the Jacobian, mapped over a basis."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
from jax import Array

from jtorch._core.pytree import rebuilt
from jtorch._core.settings import local
from jtorch._ops.random.keys import keys_from
from jtorch._tensor import Exact, Tensor, filled, op
from jtorch.func._batching import check_randomness, refuse_randomness, vmap
from jtorch.func._derivatives import Argnums, Call, call_on

Linear = Callable[[Sequence[Any]], list[Tensor]]


@op(symbolic=False, differentiable=False)
def _basis(like: Exact) -> Array:
    return jnp.eye(like.size, dtype=like.dtype).reshape(like.size, *like.shape)


def _images(
    linear: Linear, sources: list[Tensor], at: int, out_dims: int, chunk_size: int | None = None
) -> list[Tensor]:
    """Return the images under a linear map of the unit vectors of one of its arguments, stacked."""

    def image(vector: Tensor) -> list[Tensor]:
        return linear([vector if position == at else None for position in range(len(sources))])

    source = sources[at]
    if not source.ndim:
        return image(filled(source._spec, 1))
    return vmap(image, 0, out_dims, "same", chunk_size=chunk_size)(_basis(source))


def _assembled(call: Call, rows: Sequence[Sequence[Tensor]]) -> Any:
    """Nest the blocks, one for each output and input, first as the outputs are."""
    blocks = [
        rebuilt(call.primals, [b.reshape((*y.shape, *x.shape)) for b, x in zip(row, call.inputs)])
        for row, y in zip(rows, call.outputs)
    ]
    jacobian = rebuilt(call.result, blocks)
    return call.with_aux(jacobian) if call.has_aux else jacobian


def _require_real(call: Call) -> None:
    for what, tensors in (("inputs", call.inputs), ("outputs", call.outputs)):
        if any(each.dtype.is_complex for each in tensors):
            raise RuntimeError(f"{call.name}: Expected all {what} to be real, but one is complex")


def jacrev(
    func: Callable[..., Any],
    argnums: Argnums = 0,
    *,
    has_aux: bool = False,
    chunk_size: int | None = None,
) -> Callable[..., Any]:
    """Return a function that gives the Jacobian of `func` row by row, `chunk_size` at a time."""
    if chunk_size is not None and chunk_size <= 0:
        raise ValueError(f"jacrev: `chunk_size` should be greater than 0, but is {chunk_size}")

    @functools.wraps(func, updated=())
    def jacobian(*args: Any) -> Any:
        call = call_on("jacrev", func, args, {}, argnums, has_aux)
        _require_real(call)
        count = len(call.outputs)
        rows = [_images(call.pull_back, call.outputs, at, 0, chunk_size) for at in range(count)]
        return _assembled(call, rows)

    return jacobian


def jacfwd(
    func: Callable[..., Any],
    argnums: Argnums = 0,
    has_aux: bool = False,
    *,
    randomness: str = "error",
) -> Callable[..., Any]:
    """Return a function that gives the Jacobian of `func` column by column."""
    check_randomness(randomness)
    if randomness == "different":
        raise NotImplementedError("jacfwd: all columns come from one call. Use randomness='same'.")

    @functools.wraps(func, updated=())
    def jacobian(*args: Any) -> Any:
        with keys_from(refuse_randomness if randomness == "error" else local.key_source):
            call = call_on("jacfwd", func, args, {}, argnums, has_aux)
        _require_real(call)
        linear = call.linear_map()
        columns = [_images(linear, call.inputs, at, -1) for at in range(len(call.inputs))]
        return _assembled(call, list(zip(*columns)))

    return jacobian


def hessian(func: Callable[..., Any], argnums: Argnums = 0) -> Callable[..., Any]:
    """Return a function that gives the second derivatives of `func` by the `argnums`."""
    return jacrev(jacrev(func, argnums), argnums)

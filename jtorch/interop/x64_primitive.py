"""A JAX primitive that calls a function with 64-bit types on, whatever its caller has set.

A context round the call is not enough: JAX lowers, differentiates and batches after the call has
returned. Each rule here wraps the transformed function in turn, so that only the caller's own types
ever cross the boundary. A derivative repeats the forward pass, which XLA merges with the first.
"""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp

from jtorch._core.settings import settings
from jtorch._engine.kernel import Mask
from jtorch._engine.platform import jax_compat
from jtorch._engine.platform.jax_compat import Primitive, ad, batching, mlir
from jtorch._engine.symbolic_trace import Function, tracing
from jtorch._engine.xla_backend.passes.rewrite import Scope, rewrite

_x64_call = Primitive("jtorch")
_x64_call.multiple_results = True


def call_with_x64(function: Function, *arrays: Any) -> list[Any]:
    """Return `function(*arrays)`. Its traces and programs are cached by the function's identity."""
    call = functools.partial(_x64_call.bind, function=function)
    meshes = (jax.typeof(array).sharding.mesh for array in arrays)
    if mesh := next((mesh for mesh in meshes if mesh.explicit_axes), None):
        # Ops do not name their results' shardings, so XLA must choose them.
        whole = jax.NamedSharding(mesh, jax.sharding.PartitionSpec())
        with jax.sharding.use_abstract_mesh(mesh):
            return jax.sharding.auto_axes(call, axes=mesh.explicit_axes, out_sharding=whole)(
                *arrays
            )
    return call(*arrays)


@functools.lru_cache(256)
def _jitted(function: Function) -> Any:
    return jax.jit(function)


@functools.lru_cache(256)
def _rewritten(function: Function, platform: str, is_alone: bool) -> Any:
    """Return the function that XLA runs. Only a program on its own can have compiler options."""

    def rewritten(*arrays: Any) -> list[Any]:
        closed = _jitted(function).trace(*arrays).jaxpr
        return rewrite(closed, platform, arrays, scope=Scope.FOREIGN)

    options = jax_compat.compiler_options(platform) if is_alone else None
    return jax.jit(rewritten, compiler_options=options)


@_x64_call.def_impl
def _run(*arrays: Any, function: Function) -> Any:
    placed = (next(iter(x.devices())).platform for x in arrays if isinstance(x, jax.Array))
    with tracing(settings()):
        return _rewritten(function, next(placed, jax.default_backend()), True)(*arrays)


@_x64_call.def_abstract_eval
def _result_types(*types: Any, function: Function) -> Any:
    with tracing(settings()):
        return _jitted(function).trace(*types).jaxpr.out_avals


def _lower(context: Any, *operands: Any, function: Function) -> Any:
    platforms = context.module_context.platforms
    rewritten = _rewritten(function, "cpu" if "cpu" in platforms else platforms[0], False)
    with tracing(settings()):
        return mlir.lower_fun(rewritten, multiple_results=True)(context, *operands)


def _merge(mask: Mask, chosen: Sequence[Any], others: Sequence[Any]) -> list[Any]:
    """Return `others`, with the items of `chosen` in turn where the mask is set."""
    remaining = iter(chosen)
    return [next(remaining) if is_set else other for is_set, other in zip(mask, others)]


def _restricted(function: Function, arrays: Sequence[Any], varies: Mask, kept: Mask) -> Function:
    """Return the `kept` results as a function of the arguments that vary."""
    return lambda *given: [*itertools.compress(function(*_merge(varies, given, arrays)), kept)]


@functools.lru_cache(256)
def _tangent(function: Function, varies: Mask, kept: Mask) -> Function:
    """Return the derivative: it takes the function's arguments, then the tangents of some."""

    def tangent(*arrays: Any) -> Any:
        primals, tangents = arrays[: len(varies)], arrays[len(varies) :]
        restricted = _restricted(function, primals, varies, kept)
        return jax.jvp(restricted, (*itertools.compress(primals, varies),), tangents)[1]

    return tangent


def _differentiate(primals: Any, tangents: Any, *, function: Function) -> Any:
    results = _x64_call.bind(*primals, function=function)
    varies = tuple([not isinstance(each, ad.Zero) for each in tangents])
    kept = tuple([jnp.issubdtype(each.dtype, jnp.inexact) for each in results])
    given = itertools.compress(tangents, varies)
    found = _x64_call.bind(*primals, *given, function=_tangent(function, varies, kept))
    return results, _merge(kept, found, [ad.Zero(jax.typeof(y).to_tangent_aval()) for y in results])


@functools.lru_cache(256)
def _transposed(function: Function, linear: tuple[Any, ...], present: Mask) -> Function:
    """Return the map from the other arguments, then cotangents, to those of the `linear` types."""
    is_linear = tuple([each is not None for each in linear])

    def transpose(*arrays: Any) -> Any:
        count = is_linear.count(False)
        point = _merge(tuple([not each for each in is_linear]), arrays[:count], linear)
        restricted = _restricted(function, point, is_linear, present)
        types = itertools.compress(linear, is_linear)
        return jax.linear_transpose(restricted, *types)(list(arrays[count:]))

    return transpose


def _transpose(cotangents: Any, *arguments: Any, function: Function) -> Any:
    linear = tuple([each.aval if ad.is_undefined_primal(each) else None for each in arguments])
    present = tuple([not isinstance(each, ad.Zero) for each in cotangents])
    known = [each for each in arguments if not ad.is_undefined_primal(each)]
    given = itertools.compress(cotangents, present)
    found = _x64_call.bind(*known, *given, function=_transposed(function, linear, present))
    return _merge(tuple([each is not None for each in linear]), found, [None] * len(linear))


@functools.lru_cache(256)
def _mapped(function: Function, axes: tuple[int | None, ...]) -> Function:
    return jax.vmap(function, axes)


def _batch(arrays: Any, axes: Any, *, function: Function) -> Any:
    results = _x64_call.bind(*arrays, function=_mapped(function, tuple(axes)))
    return results, [0] * len(results)


mlir.register_lowering(_x64_call, _lower)
ad.primitive_jvps[_x64_call] = _differentiate
ad.primitive_transposes[_x64_call] = _transpose
batching.primitive_batchers[_x64_call] = _batch

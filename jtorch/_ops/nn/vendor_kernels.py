"""Runs a function and its gradient by a vendor's kernel, which has no other derivative.

Forward mode, higher derivatives and `vmap` use the function's plain formula instead.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax import Array

from jtorch._engine.platform.jax_compat import Primitive, ad, batching, jaxpr_as_fun, mlir

Function = Callable[..., Any]

# To every transform it is its `formula`, and it runs as its `kernel`, which is a jaxpr.
_call = Primitive("vendor_call")
_call.multiple_results = True


@functools.partial(jax.custom_jvp, nondiff_argnums=(0, 1))
def call_kernel(formula: Function, kernel: Function, *arrays: Array) -> Array:
    """Return the one result of two equal functions of floating arrays."""
    return _bind(formula, kernel, arrays)[0]


def _bind(formula: Function, kernel: Function, arrays: Sequence[Array], of: Any = None) -> Any:
    traced = jax.make_jaxpr(_listed(kernel))(*arrays)
    return _call.bind(*arrays, formula=_listed(formula), kernel=traced, tangent_of=of)


def _listed(function: Function) -> Function:
    return lambda *arrays: jax.tree.leaves(function(*arrays))


@call_kernel.defjvp
def _call_kernel_jvp(formula: Function, kernel: Function, primals: Any, tangents: Any) -> Any:
    def tangent(*arrays: Array) -> Any:
        return jax.jvp(formula, arrays[: len(primals)], arrays[len(primals) :])[1]

    # The gradient makes this same call, so XLA runs it once.
    (result,) = _bind(formula, lambda *arrays: jax.vjp(kernel, *arrays)[0], primals)
    return result, _bind(tangent, tangent, [*primals, *tangents], (formula, kernel))[0]


def _transpose(cotangents: Any, *arguments: Any, tangent_of: Any, **_: Any) -> list[Any]:
    def gradient(function: Function) -> Function:
        return lambda grad, *primals: jax.vjp(function, *primals)[1](grad)

    (formula, kernel), count = map(gradient, tangent_of), len(arguments) // 2
    grads = _bind(formula, kernel, [ad.instantiate_zeros(cotangents[0]), *arguments[:count]])
    wanted = map(ad.is_undefined_primal, arguments[count:])
    return [None] * count + [grad if is_wanted else None for grad, is_wanted in zip(grads, wanted)]


def _run(*arrays: Array, kernel: Any, **_: Any) -> Any:
    return jaxpr_as_fun(kernel)(*arrays)


def _result_types(*types: Any, kernel: Any, **_: Any) -> Any:
    return kernel.out_avals


def _differentiate(primals: Any, tangents: Any, *, formula: Function, **_: Any) -> Any:
    return jax.jvp(formula, tuple(primals), tuple(map(ad.instantiate_zeros, tangents)))


def _batch(arrays: Any, axes: Any, *, formula: Function, **_: Any) -> Any:
    results = jax.vmap(formula, tuple(axes))(*arrays)
    return results, [0] * len(results)


_call.def_impl(_run)
_call.def_abstract_eval(_result_types)
mlir.register_lowering(_call, mlir.lower_fun(_run, multiple_results=True))
ad.primitive_jvps[_call] = _differentiate
ad.primitive_transposes[_call] = _transpose
batching.primitive_batchers[_call] = _batch

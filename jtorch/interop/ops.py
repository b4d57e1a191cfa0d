"""JAX functions as ops on tensors."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import jtorch
from jtorch._core import dtypes
from jtorch._tensor import Exact, Index, Tensor, check_indices, op
from jtorch.interop.arrays import from_jax

_WIDE = (dtypes.float64, dtypes.complex128, dtypes.uint64)


def from_jax_function(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a pure JAX function as a differentiable op that fuses with the ops around it.

    Tensors, arrays and JAX keys may be nested anywhere in its arguments. Other values must be
    hashable, and each new one is a new trace, as is each new shape. Unless JAX has 64-bit types on
    or a tensor is of 64-bit floats, int64 tensors arrive as int32, and must fit in it.
    """

    def source(
        tensors: Sequence[Exact], arrays: Sequence[Index], fixed: Any, wide: bool, nesting: Any
    ) -> Any:
        def narrowed(array: Any) -> Any:
            return array.astype("int32") if array.dtype == "int64" and not wide else array

        given: dict[type, Any] = {Tensor: map(narrowed, tensors), jax.Array: map(narrowed, arrays)}
        leaves = [_restored(kind, leaf, given) for kind, leaf in fixed]
        with jax.enable_x64(wide):
            args, kwargs = nesting.unflatten(leaves)
            return jax.tree.map(jnp.asarray, function(*args, **kwargs))

    source.__name__ = name = _name_of(function)
    declared = op(symbolic=False, widen=False)(source)

    @functools.wraps(function, updated=())
    def on_tensors(*args: Any, **kwargs: Any) -> Any:
        leaves, nesting = jax.tree.flatten((args, kwargs))
        tensors, arrays = [], []
        fixed: list[tuple[type, Any]] = []
        for leaf in leaves:
            if isinstance(leaf, Tensor):
                tensors.append(leaf)
                fixed.append((Tensor, None))
            elif isinstance(leaf, jax.Array | np.ndarray):
                is_key = jnp.issubdtype(leaf.dtype, jax.dtypes.prng_key)
                data = jax.random.key_data(leaf) if is_key else leaf
                arrays.append(
                    from_jax(data) if isinstance(data, jax.Array) else jtorch.tensor(data)
                )
                fixed.append((jax.Array, jax.random.key_impl(leaf) if is_key else None))
            else:
                fixed.append((type(leaf), leaf))  # 1, 1.0 and True are equal, but not alike.
        operands = tensors + arrays
        wide = jax.enable_x64.value or any(each.dtype in _WIDE for each in operands)
        for each in operands:
            if each.dtype is dtypes.int64 and not wide:
                check_indices(each, -(2**31), 2**31, functools.partial(_too_wide, name))
        return declared(tensors, arrays, _hashable(name, fixed), wide, nesting)

    return on_tensors


def _name_of(function: Any) -> str:
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() else "jax_function"


def _restored(kind: type, leaf: Any, given: dict[type, Any]) -> Any:
    if kind not in given:
        return leaf
    return (
        next(given[kind])
        if leaf is None
        else jax.random.wrap_key_data(next(given[kind]), impl=leaf)
    )


def _hashable(name: str, fixed: list[tuple[type, Any]]) -> tuple[Any, ...]:
    for kind, _ in fixed:
        if kind.__hash__ is None and kind is not jax.Array:
            raise TypeError(
                f"{name}: an argument must be an array or hashable, not {kind.__name__}"
            )
    return tuple(fixed)


def _too_wide(name: str, value: Any) -> OverflowError:
    return OverflowError(
        f"{name}: the value {value} does not fit in int32. Turn on jax_enable_x64."
    )

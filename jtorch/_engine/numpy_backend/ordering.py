"""Primitives that sort, or compare as sorting does."""

from typing import Any

import numpy as np

from jtorch._engine.flat_jaxpr import Equation
from jtorch._engine.numpy_backend.rules import helper, invocation, is_narrow, rule

# Below this many elements, NumPy's own stable sort is quicker than packing the keys.
_SMALL = 256
_COMPARISONS = {"eq_to": "==", "le_to": "<=", "lt_to": "<"}


@helper
def total_order(x: Any) -> Any:
    """Return integers that compare as `x` does, with negative NaNs first and positive ones last."""
    if "float" not in x.dtype.name:
        return x
    bits = x.view(f"i{x.itemsize}")
    return bits ^ (bits >> (8 * x.itemsize - 1) & np.iinfo(bits.dtype).max)


@rule(*_COMPARISONS, elementwise=True, weight=4)
def _compare(equation: Equation, x: str, y: str) -> str:
    return f"total_order({x}) {_COMPARISONS[equation.name]} total_order({y})"


def _least(keys: Any, count: int) -> Any:
    """Return the positions of the `count` least integers of each row, earlier ones first."""
    if keys.size >= _SMALL and 0 < count < keys.shape[-1] // 8:
        chosen = np.flatnonzero(keys <= np.partition(keys, count - 1)[..., count - 1, None])
        if len(chosen) * keys.shape[-1] == count * keys.size:  # No tie crosses the cut.
            chosen = chosen.reshape(*keys.shape[:-1], count)
            order = keys.take(chosen).argsort(kind="stable")
            return np.take_along_axis(chosen, order, -1) % keys.shape[-1]
    if keys.itemsize > 4 or keys.dtype == np.uint32 or keys.size < _SMALL:
        return keys.argsort(kind="stable")[..., :count]
    # With its position in its low bits, every key is distinct, so a fast unstable sort will do.
    packed = keys.astype(np.int64, order="C")
    packed <<= 32
    packed |= np.arange(keys.shape[-1])
    if count < keys.shape[-1] // 2:
        packed.partition(count)
        packed = packed[..., :count].copy()
    packed.sort()
    return packed[..., :count] & 0xFFFFFFFF


@rule("sort", weight=-200)
def _sort(equation: Equation, *arrays: str) -> str:
    params = equation.params["dimension"], equation.params["num_keys"]
    call = invocation(sort, [f"[{', '.join(arrays)}]"], *params)
    return call if len(arrays) > 1 else f"{call}[0]"


@helper
def sort(arrays: list[Any], axis: int, key_count: int) -> list[Any]:
    if len(arrays) == 1 and arrays[0].dtype.kind in "iu":
        return [np.sort(arrays[0], axis)]
    arrays = [array.swapaxes(axis, -1) for array in arrays]
    parts = []
    for key in arrays[:key_count]:
        parts += [key.real, key.imag] if key.dtype.kind == "c" else [key]
    if len(parts) == 1 and arrays[0].size < 4 * _SMALL and not is_narrow(arrays[0].dtype):
        return _in_order(arrays, arrays[0].argsort(kind="stable"), axis)
    keys = []
    for key in parts:
        if "float" in key.dtype.name:  # All NaNs are equal, and so are both zeros.
            key = key.astype(np.float32) if is_narrow(key.dtype) else key
            key = total_order(np.where(key != key, np.nan, key + 0))
        keys.append(key)
    order = np.lexsort(keys[::-1]) if len(keys) > 1 else _least(keys[0], keys[0].shape[-1])
    return _in_order(arrays, order, axis)


def _in_order(arrays: list[Any], order: Any, axis: int) -> list[Any]:
    if order.size:
        order = order + np.arange(0, order.size, order.shape[-1]).reshape(*order.shape[:-1], 1)
    return [array.take(order).swapaxes(axis, -1) for array in arrays]


@rule("top_k", weight=-5)
def _top_k(equation: Equation, x: str) -> str:
    return invocation(top_k, (x,), equation.params["k"], equation.params["axis"])


@helper
def top_k(x: Any, k: int, axis: int) -> list[Any]:
    x = x.swapaxes(axis, -1)
    order = _least(~total_order(x), k)
    found = np.take_along_axis(x, order, -1), order.astype(np.int32)
    return [each.swapaxes(axis, -1) for each in found]

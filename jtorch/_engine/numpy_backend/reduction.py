"""Primitives that combine elements along axes."""

import functools
import math
from typing import Any

import numpy as np

from jtorch._engine.flat_jaxpr import Equation
from jtorch._engine.numpy_backend.rules import by_size, helper, invocation, is_narrow, rule, source
from jtorch._engine.numpy_backend.sliding_windows import identity

COMBINERS = {
    "reduce_sum": "add",
    "reduce_prod": "multiply",
    "reduce_max": "maximum",
    "reduce_min": "minimum",
    "reduce_and": "bitwise_and",
    "reduce_or": "bitwise_or",
    "reduce_xor": "bitwise_xor",
}
_RUNNING = {
    "cumsum": "add",
    "cumprod": "multiply",
    "cummax": "maximum",
    "cummin": "minimum",
    "cumlogsumexp": "logaddexp",
}
# The most terms to add one after another. Rounding errors grow with the length of such a run.
_BLOCK = 512
# Along a row, BLAS keeps at least eight such runs side by side.
_ROW = 8 * _BLOCK
# Below this many elements, NumPy's own reductions are the quickest.
_SMALL = 2048
# Up to these lengths, NumPy spends longer starting on a row than going through it.
_SHORT_ROW, _MEDIUM_ROW = 24, 1024


def _first_axis(equation: Equation) -> int:
    return 0 if 0 in equation.inputs[0].shape else min(equation.params["axes"])


@rule("reduce_prod", weight=3, allocates=True, parallel_axes=_first_axis)
@rule(*COMBINERS, allocates=True, parallel_axes=_first_axis)
def _reduce(equation: Equation, x: str) -> str:
    (operand,), (result,), axes = equation.inputs, equation.outputs, equation.params["axes"]
    name, dtype = COMBINERS[equation.name], result.dtype
    keeps = len(result.shape) == len(operand.shape)
    is_extreme = name in ("maximum", "minimum")
    if is_extreme and 0 in operand.shape:
        return f"np.full{source((result.shape, identity(name, dtype), dtype))}"
    if is_narrow(dtype):
        call = f"{name}_.reduce({x}, {source(axes)}, float32_, None, {keeps})"
        return f"{call}.astype({source(dtype)})"
    call = f"{name}_.reduce({x}, {source(axes)}, {source(dtype)}, None, {keeps})"
    if name == "add" and dtype.kind in "fc":
        return by_size(operand.shape, _SMALL, call, invocation(total, (x,), axes, keeps))
    if is_extreme and result.shape and axes == (len(operand.shape) - 1,):
        large = invocation(row_extremes, (x, f"{name}_")) + "[..., None]" * keeps
        return by_size(operand.shape[:-1], 64, call, large)
    return call


@helper
def row_extremes(x: Any, ufunc: np.ufunc) -> Any:
    """Reduce the last axis by `np.maximum` or `np.minimum`."""
    width = x.shape[-1]
    if width > _MEDIUM_ROW or not x.flags.c_contiguous:
        return ufunc.reduce(x, -1)
    rows = x.reshape(-1, width)
    if width <= _SHORT_ROW:
        return ufunc.reduce(rows.T.copy()).reshape(x.shape[:-1])
    places = rows.argmax(1) if ufunc is np.maximum else rows.argmin(1)
    places += np.arange(0, x.size, width)
    return x.take(places).reshape(x.shape[:-1])


@functools.cache
def _ones(dtype: np.dtype) -> Any:
    return np.ones(_ROW, dtype)


@helper
def total(x: Any, axes: tuple[int, ...], keeps_axes: bool = False) -> Any:
    """Sum floats. NumPy is slow over short rows, and accurate only along contiguous ones."""
    if x.size < _SMALL or not axes or x.dtype.kind not in "fc":
        return x.sum(axes, x.dtype, keepdims=keeps_axes)
    if axes == (x.ndim - 1,) != (0,) and x.shape[-1] <= _ROW and x.flags.c_contiguous:
        sums = x.reshape(-1, x.shape[-1]).dot(_ones(x.dtype)[: x.shape[-1]])
        return sums.reshape(x.shape[:-1] + (1,) * keeps_axes)
    if x.flags.c_contiguous and _has_short_columns(x.shape, axes):
        return _column_sums(x, axes, keeps_axes)
    if keeps_axes:
        return total(x, axes).reshape([1 if dim in axes else n for dim, n in enumerate(x.shape)])
    kept = [dim for dim in range(x.ndim) if dim not in axes]
    shape = [x.shape[dim] for dim in kept]
    count = x.size // math.prod(shape)
    innermost = min(range(x.ndim), key=lambda dim: (x.shape[dim] == 1, abs(x.strides[dim])))
    if innermost in axes:
        is_short = kept and count <= _ROW
        width = count if is_short else math.gcd(count, _ROW)
        suits_blas = is_short or (width >= 64 and x.size > 16 * _ROW)
        if not suits_blas or not x.flags.c_contiguous or axes[0] != len(kept):
            return np.add.reduce(x, axes)
        sums = x.reshape(-1, width) @ _ones(x.dtype)[:width]
        return sums.reshape(shape) if is_short else np.add.reduce(sums.reshape(*shape, -1), -1)
    rows = x.transpose(*axes, *kept).reshape(count, -1)
    whole = count - count % _BLOCK
    result = _ones(x.dtype)[: count - whole] @ rows[whole:]
    if whole:
        blocks = _ones(x.dtype)[:_BLOCK] @ rows[:whole].reshape(-1, _BLOCK, rows.shape[1])
        result += total(blocks, (0,))
    return result.reshape(shape)


def _has_short_columns(shape: tuple[int, ...], axes: tuple[int, ...]) -> bool:
    longest = max([shape[dim] for dim in axes])
    return 1 < longest <= _BLOCK and max(shape[axes[-1] + 1 :], default=1) > 1


def _column_sums(x: Any, axes: tuple[int, ...], keeps_axes: bool) -> Any:
    """Sum one axis at a time, from the outermost, whose rows are the longest."""
    shape = list(x.shape)
    for dim in axes:
        length, shape[dim] = shape[dim], 1
        if length > 1:
            x = _ones(x.dtype)[:length] @ x.reshape(math.prod(shape[:dim]), length, -1)
    sums = x.reshape(shape)
    return sums if keeps_axes else sums.squeeze(axes)


@rule(*_RUNNING, weight=10, allocates=True)
def _running(equation: Equation, x: str) -> str:
    params, dtype = equation.params, equation.outputs[0].dtype
    wide = np.dtype("float64") if "float" in dtype.name else dtype  # A long run would drift.
    flip = f"np.flip({{}}, {params['axis']})" if params["reverse"] else "{}"
    arguments = f"{flip.format(x)}, {params['axis']}, {source(wide)}"
    running = f"np.{_RUNNING[equation.name]}.accumulate({arguments})"
    return f"{flip.format(running)}.astype({source(dtype)}, copy=False)"


@rule("argmax", "argmin", allocates=True, parallel_axes=_first_axis)
def _position(equation: Equation, x: str) -> str:
    (axis,) = equation.params["axes"]
    found, dtype = f"{x}.{equation.name}({axis})", equation.outputs[0].dtype
    return found if dtype == np.intp else f"{found}.astype({source(dtype)})"

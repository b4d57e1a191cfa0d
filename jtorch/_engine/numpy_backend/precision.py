"""Primitives that work on the exponent and the mantissa of a float."""

from typing import Any

import ml_dtypes
import numpy as np

from jtorch._engine.flat_jaxpr import Equation
from jtorch._engine.numpy_backend.rules import helper, invocation, rule

HALF_WORD = np.array(16, np.uint32)
# From this many elements, integer vector code converts bfloat16 faster than its own casts do.
_LEAST_BY_BITS = 1 << 13


@helper
def widened(x: Any) -> Any:
    """Return floats as float32. A bfloat16 is the high half of one."""
    if x.size < _LEAST_BY_BITS or x.dtype != ml_dtypes.bfloat16:
        return x.astype(np.float32)
    bits = x.view(np.uint16).astype(np.uint32)
    bits <<= HALF_WORD
    return bits.view(np.float32)


@helper
def narrowed(x: Any) -> Any:
    """Round float32 to bfloat16, ties to even."""
    if x.size < _LEAST_BY_BITS or np.isnan(x).any():
        return x.astype(ml_dtypes.bfloat16)
    bits = x.view(np.uint32)
    sums = bits >> HALF_WORD
    sums &= 1
    sums += 0x7FFF
    sums += bits
    sums >>= HALF_WORD
    return sums.astype(np.uint16).view(ml_dtypes.bfloat16)


@rule("reduce_precision", elementwise=True, weight=8)
def _reduce_precision(equation: Equation, x: str) -> str:
    params = equation.params
    return invocation(rounded, (x,), params["exponent_bits"], params["mantissa_bits"])


@helper
def rounded(x: Any, exponent_bits: int, mantissa_bits: int) -> Any:
    """Round to nearest, ties to even. A narrower exponent overflows, and has no denormals."""
    held, result = ml_dtypes.finfo(x.dtype), x
    if (dropped := held.nmant - mantissa_bits) > 0:
        bits = x.view(f"u{x.itemsize}")
        bits = bits + ((bits >> dropped & 1) + ((1 << dropped - 1) - 1))
        result = np.where(x != x, x, (bits >> dropped << dropped).view(x.dtype))
    if exponent_bits < held.nexp:
        limit, size = 2 ** (exponent_bits - 1), abs(result.astype(np.float64))
        scale = np.select([size >= 2.0**limit, size < 2.0 ** (2 - limit)], [np.inf, 0], 1)
        result = result * scale.astype(x.dtype)
    return result


@rule("call_hi_primitive", weight=8)
def _frexp(equation: Equation, x: str, *others: str) -> str | None:
    """From JAX 0.12, `frexp` is one primitive, which shares its name with unrelated ones."""
    is_frexp = any(type(each).__name__ == "Frexp" for each in equation.params.values())
    return invocation(frexp, (x,)) if is_frexp else None


@helper
def frexp(x: Any) -> list[Any]:
    mantissa, exponent = np.frexp(x)
    return [mantissa.astype(x.dtype, copy=False), exponent]

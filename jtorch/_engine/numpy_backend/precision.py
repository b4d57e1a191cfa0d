"""Rounding to a narrower floating format, without leaving the wider one."""

from typing import Any

import ml_dtypes
import numpy as np

from jtorch._engine.flat_jaxpr import Equation
from jtorch._engine.numpy_backend.rules import helper, invocation, rule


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

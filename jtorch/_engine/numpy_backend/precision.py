"""Primitives that work on the exponent and the mantissa of a float."""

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


@rule("call_hi_primitive", weight=8)
def _frexp(equation: Equation, x: str, *others: str) -> str | None:
    """From JAX 0.12, `frexp` is one primitive, which shares its name with unrelated ones."""
    is_frexp = any(type(each).__name__ == "Frexp" for each in equation.params.values())
    return invocation(frexp, (x,)) if is_frexp else None


@helper
def frexp(x: Any) -> list[Any]:
    mantissa, exponent = np.frexp(x)
    return [mantissa.astype(x.dtype, copy=False), exponent]

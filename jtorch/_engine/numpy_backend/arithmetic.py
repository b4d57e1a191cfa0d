"""Elementwise primitives."""

import functools
import importlib
from typing import Any

import numpy as np

from jtorch._engine.flat_jaxpr import Equation
from jtorch._engine.numpy_backend.rules import helper, rule, source
from jtorch._engine.platform import jax_compat

_CHEAP = {
    "add": "{} + {}",
    "add_any": "{} + {}",
    "sub": "{} - {}",
    "mul": "{} * {}",
    "neg": "-{}",
    "abs": "abs({})",
    "square": "{0} * {0}",
    "one_minus_square": "(1 - {0}) * (1 + {0})",
    "and": "{} & {}",
    "or": "{} | {}",
    "xor": "{} ^ {}",
    "not": "~{}",
    "eq": "{} == {}",
    "ne": "{} != {}",
    "lt": "{} < {}",
    "le": "{} <= {}",
    "gt": "{} > {}",
    "ge": "{} >= {}",
    "max": "np.maximum({}, {})",
    "min": "np.minimum({}, {})",
    "clamp": "np.minimum(np.maximum({1}, {0}), {2})",
    "sign": "np.sign({})",
    "floor": "np.floor({})",
    "ceil": "np.ceil({})",
    "is_finite": "np.isfinite({})",
    "real": "{}.real",
    "imag": "{}.imag",
    "conj": "np.conj({})",
    "fma": "{} * {} + {}",
    "shift_left": "np.left_shift({}, {})",
    "nextafter": "np.nextafter({}, {})",
    "complex": "from_parts({}, {})",
    "sqrt": "np.sqrt({})",
    "rsqrt": "np.reciprocal(np.sqrt({}))",
}
_TRANSCENDENTAL = {
    **{name: f"np.{name}({{}})" for name in ("exp", "exp2", "expm1", "log", "log2", "log1p")},
    **{name: f"np.{name}({{}})" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "cbrt")},
    **{f"a{name}": f"np.arc{name}({{}})" for name in ("sin", "cos", "tan")},
    **{f"a{name}": f"np.arc{name}({{}})" for name in ("sinh", "cosh", "tanh")},
    "atan2": "np.arctan2({}, {})",
    "logistic": "logistic({})",
}
# NumPy has vector code for these, and XLA has not.
_SCALAR_IN_XLA = {"tan", "atan2", "cbrt"}
_SCALAR_IN_XLA |= {"asin", "acos", "atan"} if jax_compat.CALLS_FOR_EACH_ANGLE else set()
_SCIPY = {
    "erfc": "erfc",
    "erf_inv": "erfinv",
    "lgamma": "gammaln",
    "igamma": "gammainc",
    "igammac": "gammaincc",
    "zeta": "zeta",
    "bessel_i0e": "i0e",
    "bessel_i1e": "i1e",
    "regularized_incomplete_beta": "betainc",
}
# A minimax fit of erf(x) as tanh(x * P(x * x)), highest power first. In float32 its relative
# error is under 3e-7.
_ERF_FIT = np.array([
    1.4185211e-7, -5.668474e-6, 8.7637316e-5, -6.1978464e-4, -1.9183084e-4, 0.102769054, 1.1283792
], np.float32)  # fmt: skip
_ERF_IS_ONE = 4.1
_LEAST_FOR_ERF_FIT = 1024
_IN_CACHE = 1 << 15


@rule(*_CHEAP, elementwise=True)
def _cheap(equation: Equation, *arguments: str) -> str:
    return _CHEAP[equation.name].format(*arguments)


@rule(*_SCALAR_IN_XLA, elementwise=True, weight=-20)
@rule(*_TRANSCENDENTAL, elementwise=True, weight=2)
def _transcendental(equation: Equation, *arguments: str) -> str:
    return _TRANSCENDENTAL[equation.name].format(*arguments)


@rule(*_SCIPY, elementwise=True, weight=30)
def _from_scipy(equation: Equation, *arguments: str) -> str:
    return f"special({_SCIPY[equation.name]!r}, {', '.join(arguments)})"


@helper
def special(name: str, *arrays: Any) -> Any:
    """Apply one of SciPy's special functions, which is imported only now because that is slow."""
    function = getattr(importlib.import_module("scipy.special"), name)
    return function(*arrays).astype(arrays[-1].dtype, copy=False)


@rule("erf", elementwise=True, weight=5)
def _erf(equation: Equation, x: str) -> str:
    return f"erf({x})"


@helper
def erf(x: Any) -> Any:
    """SciPy's has no vector code, and would take a quarter of a BERT's time."""
    if x.dtype != np.float32 or x.size < _LEAST_FOR_ERF_FIT:
        return special("erf", x)
    result = x.clip(-_ERF_IS_ONE, _ERF_IS_ONE, order="C")
    flat = result.reshape(-1)
    for start in range(0, len(flat), _IN_CACHE):
        block = flat[start : start + _IN_CACHE]
        square = block * block
        series = square * _ERF_FIT[0]
        for coefficient in _ERF_FIT[1:-1]:
            series += coefficient
            series *= square
        series += _ERF_FIT[-1]
        series *= block
        np.tanh(series, out=block)
    return result


@helper
def logistic(x: Any) -> Any:
    return np.reciprocal(np.exp(-x) + x.dtype.type(1))


@rule("div", elementwise=True)
def _divide(equation: Equation, x: str, y: str) -> str:
    if equation.outputs[0].dtype.kind in "iu":
        return f"({x} - np.fmod({x}, {y})) // {y}"  # XLA rounds towards zero.
    return f"{x} / {y}"


@rule("rem", elementwise=True, weight=10)
def _remainder(equation: Equation, x: str, y: str) -> str:
    return f"np.fmod({x}, {y})"


@rule("pow", elementwise=True, weight=2)
def _power(equation: Equation, x: str, y: str) -> str:
    return f"np.power({x}, {y}).astype({source(equation.outputs[0].dtype)}, copy=False)"


@rule("integer_pow", elementwise=True)
def _integer_power(equation: Equation, x: str) -> str:
    exponent = equation.params["y"]
    if 0 < abs(exponent) <= 4:  # Multiplying is many times faster than np.power.
        product = " * ".join([x] * abs(exponent))
        return product if exponent > 0 else f"np.reciprocal({product})"
    return f"np.power({x}, {source(equation.outputs[0].dtype)}({source(exponent)}))"


@rule("select_n", elementwise=True, weight=3)
def _select(equation: Equation, which: str, *cases: str) -> str:
    if equation.inputs[0].dtype == bool:
        return f"np.where({which}, {cases[-1]}, {cases[0]})"
    return f"np.choose({which}, ({', '.join(cases)},))"


@rule("convert_element_type", elementwise=True)
def _convert(equation: Equation, x: str) -> str:
    before, after = equation.inputs[0].dtype, equation.outputs[0].dtype
    if before.kind == "c" and after.kind not in "cb":
        x += ".real"
    if after.kind == "f" and not equation.inputs[0].shape:
        return f"{source(after)}({x})"
    return f"{x}.astype({source(after)})"


@rule("dim_as_value")
def _size(equation: Equation) -> str:
    return f"{source(equation.outputs[0].dtype)}({source(equation.params['dim'])})"


@helper
def from_parts(real: Any, imaginary: Any) -> Any:
    result = np.empty(np.broadcast(real, imaginary).shape, np.promote_types(real.dtype, "F"))
    result.real, result.imag = real, imaginary
    return result


@rule("round", elementwise=True)
def _round(equation: Equation, x: str) -> str:
    if equation.params["rounding_method"].name == "TO_NEAREST_EVEN":
        return f"np.rint({x})"
    return f"np.where(abs({x} - np.trunc({x})) == 0.5, np.trunc({x}) + np.sign({x}), np.rint({x}))"


@rule("shift_right_logical", "shift_right_arithmetic", elementwise=True)
def _shift_right(equation: Equation, x: str, y: str) -> str:
    dtype = equation.outputs[0].dtype
    shifted = np.dtype(f"{'u' if equation.name.endswith('logical') else 'i'}{dtype.itemsize}")
    if shifted == dtype:
        return f"np.right_shift({x}, {y})"
    views = [f"{each}.view({source(shifted)})" for each in (x, y)]
    return f"np.right_shift({', '.join(views)}).view({source(dtype)})"


@rule("digamma", elementwise=True, weight=30)
def _digamma(equation: Equation, x: str) -> str:
    nan = f"{source(equation.outputs[0].dtype)}('nan')"
    return f"np.where({x} == 0, {nan}, special('psi', {x}))"


@rule("polynomial", elementwise=True, weight=4)
def _polynomial(equation: Equation, x: str, *coefficients: str) -> str | None:
    if len(coefficients) < 2:
        return None
    return functools.reduce(lambda inner, lower: f"({inner} * {x} + {lower})", coefficients[::-1])

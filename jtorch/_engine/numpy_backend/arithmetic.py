"""Elementwise primitives."""

import functools
import importlib
from typing import Any

import numpy as np

from jtorch._engine.flat_jaxpr import Equation
from jtorch._engine.numpy_backend.rules import applied, helper, is_narrow, rule, source
from jtorch._engine.platform import jax_compat

# On NumPy's scalars, an operator is several times faster than its ufunc.
_OPERATORS = {
    "add": ("add", "{} + {}"),
    "add_any": ("add", "{} + {}"),
    "sub": ("subtract", "{} - {}"),
    "mul": ("multiply", "{} * {}"),
    "neg": ("negative", "-{}"),
    "abs": ("absolute", "abs({})"),
    "and": ("bitwise_and", "{} & {}"),
    "or": ("bitwise_or", "{} | {}"),
    "xor": ("bitwise_xor", "{} ^ {}"),
    "not": ("invert", "~{}"),
    "eq": ("equal", "{} == {}"),
    "ne": ("not_equal", "{} != {}"),
    "lt": ("less", "{} < {}"),
    "le": ("less_equal", "{} <= {}"),
    "gt": ("greater", "{} > {}"),
    "ge": ("greater_equal", "{} >= {}"),
}
_CHEAP = {
    **{name: name for name in ("ceil", "floor", "nextafter", "sign", "sqrt")},
    "conj": "conjugate",
    "is_finite": "isfinite",
    "shift_left": "left_shift",
}
_TRANSCENDENTAL = {
    **{name: name for name in ("exp", "exp2", "expm1", "log", "log2", "log1p")},
    **{name: name for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "cbrt")},
    **{f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")},
}
_UFUNCS = _CHEAP | _TRANSCENDENTAL
_FORMULAS = {
    "one_minus_square": "(1 - {0}) * (1 + {0})",
    "fma": "{} * {} + {}",
    "complex": "from_parts({}, {})",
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
_BY_BITS = {("bfloat16", "float32"): "widened", ("float32", "bfloat16"): "narrowed"}
# A minimax fit of erf(x) as tanh(x * P(x * x)), highest power first. In float32 its relative
# error is under 3e-7. Past 4.1, where the result is 1, the polynomial only grows.
_ERF_FIT = [np.array(each, np.float32) for each in (
    1.4185211e-7, -5.668474e-6, 8.7637316e-5, -6.1978464e-4, -1.9183084e-4, 0.102769054, 1.1283792
)]  # fmt: skip


@rule(*_OPERATORS, elementwise=True, takes_out=True)
def _operator(equation: Equation, *arguments: str, out: str | None) -> str:
    ufunc, expression = _OPERATORS[equation.name]
    return applied(f"{ufunc}_", arguments, out) if out else expression.format(*arguments)


@rule(*_SCALAR_IN_XLA, elementwise=True, takes_out=True, weight=-20)
@rule(*_TRANSCENDENTAL, elementwise=True, takes_out=True, weight=2)
@rule(*_CHEAP, elementwise=True, takes_out=True)
def _ufunc(equation: Equation, *arguments: str, out: str | None) -> str:
    return applied(f"{_UFUNCS[equation.name]}_", arguments, out)


@rule(*_FORMULAS, elementwise=True, allocates=True)
def _formula(equation: Equation, *arguments: str) -> str:
    return _FORMULAS[equation.name].format(*arguments)


@rule("real", "imag", elementwise=True)
def _part(equation: Equation, x: str) -> str:
    return f"{x}.{equation.name}"


@rule("square", elementwise=True, takes_out=True)
def _square(equation: Equation, x: str, out: str | None) -> str:
    return applied("multiply_", (x, x), out) if out else f"{x} * {x}"


@rule("rsqrt", elementwise=True, takes_out=True, weight=2)
def _inverse_root(equation: Equation, x: str, out: str | None) -> str:
    return applied("reciprocal_", [applied("sqrt_", [x], out)], out)


@rule(*_SCIPY, elementwise=True, allocates=True, weight=30)
def _from_scipy(equation: Equation, *arguments: str) -> str:
    return f"special({_SCIPY[equation.name]!r}, {', '.join(arguments)})"


@helper
def special(name: str, *arrays: Any) -> Any:
    """Apply one of SciPy's special functions, which is imported only now because that is slow."""
    function = getattr(importlib.import_module("scipy.special"), name)
    return function(*arrays).astype(arrays[-1].dtype, copy=False)


@rule("erf", elementwise=True, takes_out=True, weight=8)
def _erf(equation: Equation, x: str, out: str | None) -> str:
    (result,) = equation.outputs
    if result.dtype != np.float32:
        return f"special('erf', {x})"
    return applied("erf", [x], out) if result.shape else f"erf({x}[None])[0]"


@helper
def erf(x: Any, out: Any = None) -> Any:
    """SciPy's has no vector code, and would take a quarter of a BERT's time."""
    square = x * x
    series = square * _ERF_FIT[0]
    for coefficient in _ERF_FIT[1:-1]:
        series += coefficient
        series *= square
    series += _ERF_FIT[-1]
    series *= x
    return np.tanh(series, series if out is None else out)


@rule("logistic", elementwise=True, takes_out=True, weight=5)
def _logistic(equation: Equation, x: str, out: str | None) -> str:
    (result,) = equation.outputs
    if result.shape:
        return applied("logistic", [x], out)
    return f"reciprocal_(exp_(-{x}) + {source(result.dtype)}(1))"


@functools.cache
def _one(dtype: np.dtype) -> Any:
    return np.ones((), dtype)


@helper
def logistic(x: Any, out: Any = None) -> Any:
    one, x = _one(x.dtype), np.negative(x, out)
    np.exp(x, x)
    x += one
    return np.divide(one, x, x)


@rule("div", elementwise=True, takes_out=True)
def _divide(equation: Equation, x: str, y: str, out: str | None) -> str:
    if equation.outputs[0].dtype.kind in "iu":
        return f"({x} - fmod_({x}, {y})) // {y}"  # XLA rounds towards zero.
    return applied("divide_", (x, y), out) if out else f"{x} / {y}"


@rule("rem", elementwise=True, takes_out=True, weight=10)
def _remainder(equation: Equation, x: str, y: str, out: str | None) -> str:
    return applied("fmod_", (x, y), out)


@rule("pow", elementwise=True, allocates=True, weight=2)
def _power(equation: Equation, x: str, y: str) -> str:
    if equation.inputs[0].dtype == equation.inputs[1].dtype:
        return f"power_({x}, {y})"
    return f"power_({x}, {y}).astype({source(equation.outputs[0].dtype)}, copy=False)"


@rule("integer_pow", elementwise=True, takes_out=True)
def _integer_power(equation: Equation, x: str, out: str | None) -> str:
    exponent = equation.params["y"]
    if exponent == 1:
        return f"{x}.copy()"
    if exponent == 2:
        return _square(equation, x, out)
    if 0 < abs(exponent) <= 4:  # Multiplying is many times faster than np.power.
        product = " * ".join([x] * abs(exponent))
        return product if exponent > 0 else applied("reciprocal_", [product], out)
    return f"power_({x}, {source(equation.outputs[0].dtype)}({source(exponent)}))"


@rule("convert_element_type", elementwise=True, takes_out=True)
def _convert(equation: Equation, x: str, out: str | None) -> str:
    before, after = equation.inputs[0].dtype, equation.outputs[0].dtype
    if before.kind == "c" and after.kind not in "cb":
        x += ".real"
    if is_narrow(after) and before.itemsize >= 4 and before != np.float32:
        x = f"{x}.astype(np.float32)"  # XLA and PyTorch both round twice.
    if after.kind == "f" and not equation.inputs[0].shape:
        return f"{source(after)}({x})"
    if (before.name, after.name) in _BY_BITS:
        return f"{_BY_BITS[before.name, after.name]}({x})"
    return applied("converted", (x, source(after)), out) if out else f"{x}.astype({source(after)})"


@helper
def converted(x: Any, dtype: Any, out: Any) -> Any:
    if out is None:
        return x.astype(dtype)
    np.copyto(out, x, "unsafe")
    return out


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


@rule("shift_right_logical", "shift_right_arithmetic", elementwise=True, takes_out=True)
def _shift_right(equation: Equation, x: str, y: str, out: str | None) -> str:
    dtype = equation.outputs[0].dtype
    shifted = np.dtype(f"{'u' if equation.name.endswith('logical') else 'i'}{dtype.itemsize}")
    if shifted == dtype:
        return applied("right_shift_", (x, y), out) if out else f"{x} >> {y}"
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

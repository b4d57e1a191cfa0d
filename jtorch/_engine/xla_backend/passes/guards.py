"""Makes XLA round each operation by itself, as NumPy does.

XLA contracts a product and a sum into a multiply-add. It recomputes the product in each of its
users, so one array could have two values, and `z - z.max()` could be positive. It also applies
identities that hold only for real numbers, such as `log(exp(x)) = x`. Each of these rewrites must
see how an operand was made. So wherever one could fire, the operand is hidden behind a guard.
"""

import collections
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtorch._engine.flat_jaxpr import Equation, FlatJaxpr, Variable
from jtorch._engine.platform import jax_compat
from jtorch._engine.xla_backend.passes.editing import (
    COMPARISONS,
    ELEMENTWISE,
    Lowering,
    call,
    followed_by,
    is_move,
    lowers,
    reduced_length,
)

# The forms of an array: what XLA can see of how it was made. They are bits, as `Flag` is slow.
CONSTANT, BROADCAST, MASK, PRODUCT, QUOTIENT, ROOT, EXPONENTIAL = (1 << bit for bit in range(7))
_POWER = QUOTIENT | ROOT | EXPONENTIAL
_ANY = PRODUCT | _POWER

# For a primitive: the form of its result, and the forms that each operand must not show.
# An elementwise one that is not listed may expand to anything, and any other may add.
_RULES: dict[str, tuple[int, tuple[int, ...]]] = {
    **dict.fromkeys(["add", "add_any", "sub"], (0, (CONSTANT | PRODUCT,) * 2)),
    # `x * mask` would become a choice, and so `nan * False` 0.
    "mul": (PRODUCT, (CONSTANT | MASK,) * 2),
    "square": (PRODUCT, (EXPONENTIAL | ROOT,)),
    "div": (QUOTIENT, (CONSTANT | MASK | QUOTIENT, CONSTANT | _POWER)),
    "sqrt": (ROOT, (PRODUCT,)),
    "rsqrt": (ROOT | QUOTIENT, (PRODUCT | QUOTIENT,)),
    "exp": (EXPONENTIAL, (0,)),
    "log": (0, (_POWER,)),
    "logistic": (QUOTIENT, (0,)),
    # `abs(x) >= 0` would become true, though it is not for NaN.
    **dict.fromkeys(COMPARISONS, (0, (CONSTANT,) * 2)),
    **dict.fromkeys(["ceil", "erf", "floor", "is_finite", "round", "sign", "tanh"], (0, (0,))),
    **dict.fromkeys(["argmax", "argmin", "reduce_max", "reduce_min"], (0, (0,))),
    **dict.fromkeys(["conv_general_dilated", "dot_general"], (0, (0, 0))),
}
# XLA or LLVM may see through these, as it does through a move.
_TRANSPARENT = {"abs", "clamp", "complex", "conj", "convert_element_type", "imag", "max", "min"}
_TRANSPARENT |= {"neg", "real"}
# A loop of one turn is inlined, and a short running product unrolled.
_MAY_MULTIPLY = {"cond", "cumprod", "reduce_prod", "scan", "scatter-mul", "while"}
# A longer sum is taken in another order anyway, so it may be contracted as a matrix product is.
_SHORT_SUM = 8
_INEXACT = {
    *map(np.dtype, ("bfloat16", "float16", "float32", "float64", "complex64", "complex128"))
}


def guard_operands(jaxpr: FlatJaxpr) -> None:
    """Guard each array whose form a user would exploit, where that array is made."""
    shown, made = _forms(jaxpr)
    unwanted: dict[Variable, int] = collections.defaultdict(int)
    equations: list[Equation] = []
    for equation in reversed(jaxpr.equations):
        guarded = [x for x in equation.outputs if made.get(x, 0) & unwanted[x]]
        inherited = 0
        for output in equation.outputs:
            # A guard on a constant would be folded away, so its literals are hidden instead.
            is_open = _is_transparent(equation) and output not in guarded
            inherited |= unwanted[output] if is_open else unwanted[output] & CONSTANT
        for operand, forms in zip(equation.inputs, _exploited(equation, shown)):
            unwanted[operand] |= (forms | inherited) & _shown(operand, shown)
        equations += reversed(followed_by(equation, guarded, "guard", guard))
    jaxpr.replace(_hide_literals(equations[::-1], unwanted))


def _forms(jaxpr: FlatJaxpr) -> tuple[dict[Variable, int], dict[Variable, int]]:
    """Return the forms that each result shows, and those among them that it does not inherit."""
    shown: dict[Variable, int] = {}
    made: dict[Variable, int] = {}
    for equation in jaxpr.equations:
        some, every = 0, CONSTANT if equation.inputs else 0
        for operand in equation.inputs:
            some, every = some | _shown(operand, shown), every & _shown(operand, shown)
        inherited = every | (some & ~CONSTANT) if _is_transparent(equation) else every
        if equation.name == "broadcast_in_dim":
            inherited |= BROADCAST
        for output in equation.outputs:
            if _is_inexact(output):
                made[output] = _form(equation, shown)
            shown[output] = made[output] | inherited if output in made else every
    return shown, made


def _shown(operand: Variable, shown: dict[Variable, int]) -> int:
    return shown.get(operand, 0) if operand.constant is None else CONSTANT


def _is_inexact(variable: Variable) -> bool:
    return variable.dtype in _INEXACT


def _is_transparent(equation: Equation) -> bool:
    return equation.name in _TRANSPARENT or is_move(equation)


def _name(equation: Equation) -> str:
    """Return the primitive that XLA will make of an equation."""
    if equation.name == "dot_general":
        (contracted, _), _ = equation.params["dimension_numbers"]
        if all(equation.inputs[0].shape[dim] == 1 for dim in contracted):
            return "mul"
    return equation.name


def _form(equation: Equation, shown: dict[Variable, int]) -> int:
    name = _name(equation)
    if name == "convert_element_type" and equation.inputs[0].dtype == bool:
        return MASK
    if _is_transparent(equation):
        return 0
    if name == "div" and _shown(equation.inputs[1], shown) & CONSTANT:
        return QUOTIENT | PRODUCT  # LLVM multiplies by the reciprocal of a power of two.
    if name == "reduce_sum" and _shown(equation.inputs[0], shown) & BROADCAST:
        return PRODUCT
    if name in _RULES:
        return _RULES[name][0]
    return _ANY if name in ELEMENTWISE else PRODUCT * (name in _MAY_MULTIPLY)


def _exploited(equation: Equation, shown: dict[Variable, int]) -> list[int]:
    """Return, for each operand, the forms on which a rewrite of this equation could fire."""
    name, inputs = _name(equation), equation.inputs
    if _is_transparent(equation) or not any(map(_is_inexact, inputs)):
        return [0] * len(inputs)
    if name == "reduce_sum" and reduced_length(equation) > _SHORT_SUM:
        return [0]
    if name not in _RULES:
        return [_ANY if name in ELEMENTWISE else PRODUCT] * len(inputs)
    forms = [*_RULES[name][1]]
    if name == "mul":  # Two exponentials, or two roots, would merge.
        forms[0] |= _shown(inputs[1], shown) & (EXPONENTIAL | ROOT)
    return forms


def _hide_literals(equations: list[Equation], unwanted: dict[Variable, int]) -> list[Equation]:
    """Put constants behind a barrier. XLA would merge them, invert them and drop `+ 0`."""
    hidden: dict[Any, Variable] = {}
    edited = []
    for equation in equations:
        inputs = list(equation.inputs)
        for at, x in enumerate(inputs):
            if x.constant is not None and unwanted[x] & CONSTANT:
                key = x if x.shape else (x.dtype, x.constant.tobytes())
                if key not in hidden:
                    hidden[key] = x.like()
                    edited.append(call("guard", lax.optimization_barrier, [x], hidden[key]))
                inputs[at] = hidden[key]
        edited.append(equation._replace(inputs=inputs))
    return edited


@jax.jit  # It is then traced and lowered once for each type.
def guard(x: Array) -> Array:
    """Return an array unchanged, in a way that XLA cannot see through but still fuses."""
    if x.dtype.kind == "c":
        return lax.complex(guard(lax.real(x)), guard(lax.imag(x)))
    return lax.select(lax.ne(x, x), lax.full_like(x, math.nan), x)


@lowers("div", "rsqrt")
def divide_exactly(equation: Equation) -> Lowering | None:
    """Keep XLA's CPU backend from multiplying by a reciprocal, or estimating that of a root."""
    (result,) = equation.outputs
    if not _is_inexact(result):
        return None
    if equation.name == "rsqrt":
        return lambda x: lax.div(np.ones((), x.dtype), guard(lax.sqrt(x)))
    if not jax_compat.INVERTS_REPEATED_DIVISORS:
        return None
    return lambda x, y: lax.div(x, lax.optimization_barrier(jnp.broadcast_to(y, _shape(x, y))))


def _shape(*arrays: Any) -> tuple[int, ...]:
    return lax.broadcast_shapes(*map(np.shape, arrays))

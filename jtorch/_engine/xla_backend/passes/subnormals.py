"""Keeps subnormal numbers where flushing them to zero would give inf, NaN or another branch.

Before JAX 0.12 all of XLA's arithmetic on the CPU flushes them, and later a few functions still do.
Emulating an operation costs some twenty others. So that is done only on the backward slices of
operations that amplify a tiny difference, such as `log`, and of some results.
"""

import enum
import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jtorch._engine.flat_jaxpr import Equation, FlatJaxpr, Variable
from jtorch._engine.platform import jax_compat
from jtorch._engine.xla_backend.passes import gradual_underflow
from jtorch._engine.xla_backend.passes.editing import COMPARISONS, ELEMENTWISE, call, is_move
from jtorch._engine.xla_backend.passes.gradual_underflow import (
    EMULATIONS,
    HOMOGENEOUS,
    LINEAR_AT_ZERO,
    ROUGH_EMULATIONS,
    STEPS,
)


class Origin(enum.IntEnum):
    """Where an array comes from, in order of how likely it is to hold subnormals."""

    NUMBER = 0  # A normal literal, or a number that the launch has checked. Adding one hides them.
    NORMAL = 1  # An integer, a zero, or a function that never gives one.
    ACTIVATION = 2  # From a matrix product or the like, which is too costly to follow.
    COMPUTED = 3  # Arithmetic on the program's inputs.
    INPUT = 4
    EXPONENTIAL = 5  # An exponential, or a multiple of one. It underflows for ordinary data.


_TINY = {np.dtype(each): jnp.finfo(each).tiny for each in ("bfloat16", "float32", "float64")}
_SUMS = {"add", "add_any", "sub"}
_PRODUCTS = {"div", "integer_pow", "mul", "pow", "square"}
# These change only the sign bit, if anything.
_SIGN_CHANGES = {"abs", "neg"}
# How many operations on the inputs are emulated ahead of one that could give each of these.
_BEFORE_INFINITY, _BEFORE_BRANCH = 3, 1
# A program that has no more than this to emulate, and no matrix product, is emulated throughout.
_MAX_EQUATIONS, _MAX_ELEMENTS = 8, 1 << 16


def keep_where_amplified(jaxpr: FlatJaxpr) -> None:
    """Replace the equations through which a subnormal could reach an amplifier."""
    chosen = _whole(jaxpr) or _slices(jaxpr)
    equations = []
    for at, equation in enumerate(jaxpr.equations):
        equations += _emulated(jaxpr, equation, chosen[at]) if at in chosen else [equation]
    jaxpr.replace(equations)


class _Origins(dict[Variable, Origin]):
    def __init__(self, jaxpr: FlatJaxpr) -> None:
        self.producers: dict[Variable, Equation] = {}
        for x in jaxpr.inputs:
            is_checked = x in jaxpr.numbers and jax_compat.FLUSHES_SUBNORMALS
            self[x] = Origin.NUMBER if is_checked else Origin.INPUT
            if x.dtype not in _TINY:
                self[x] = Origin.NUMBER if x in jaxpr.numbers else Origin.NORMAL
        for equation in jaxpr.equations:
            origin = self._of(equation)
            for output in equation.outputs:
                self[output] = origin if output.dtype in _TINY else min(origin, Origin.NORMAL)
                self.producers[output] = equation

    def __missing__(self, literal: Variable) -> Origin:
        sizes = abs(literal.constant) if literal.dtype in _TINY else np.ones(())
        if ((sizes > 0) & (sizes < _TINY[np.dtype("float32")])).any():  # It may yet be narrowed.
            return Origin.INPUT
        return Origin.NUMBER if not literal.shape and literal.constant != 0 else Origin.NORMAL

    def _of(self, equation: Equation) -> Origin:
        name, inputs = equation.name, equation.inputs
        origins = [self[x] for x in inputs]
        most = max(origins, default=Origin.NORMAL)
        is_activation = Origin.ACTIVATION in origins
        if name == "exp":
            return Origin.EXPONENTIAL
        if name == "logistic":
            return Origin.COMPUTED
        if _keeps_bits(equation) or name in ("convert_element_type", "reduce_max", "reduce_min"):
            return most
        if most is Origin.NUMBER and inputs:
            return most
        if Origin.NUMBER in origins and (name in _SUMS or name == "max"):
            return Origin.ACTIVATION if is_activation else Origin.NORMAL
        if name in _PRODUCTS:
            if origins[0] is Origin.EXPONENTIAL or (name == "mul" and most is Origin.EXPONENTIAL):
                return Origin.EXPONENTIAL
            return Origin.ACTIVATION if is_activation else Origin.COMPUTED
        if name in ("cumsum", "reduce_sum"):
            if name == "reduce_sum" and self._is_softmax_denominator(equation):
                return Origin.NORMAL
            return Origin.ACTIVATION if most is Origin.COMPUTED else most
        if name in HOMOGENEOUS or name in LINEAR_AT_ZERO or name == "sqrt":
            has_epsilon = any(not x.shape and self[x] is Origin.INPUT for x in inputs)
            if is_activation and name in _SUMS and not has_epsilon:
                return Origin.ACTIVATION
            return min(most, Origin.COMPUTED)
        return Origin.NORMAL if name in ELEMENTWISE and not is_activation else Origin.ACTIVATION

    def _is_softmax_denominator(self, total: Equation) -> bool:
        """Return whether this sums `exp(y - y.max(axes))` over those axes, and so is at least 1."""
        exponential = self._source(total.inputs[0], "exp")
        difference = exponential and self._source(exponential.inputs[0], "sub")
        peak = difference and self._source(difference.inputs[1], "reduce_max")
        return peak is not None and set(peak.params["axes"]) <= set(total.params["axes"])

    def _source(self, x: Variable, name: str, depth: int = 6) -> Equation | None:
        """Return the equation of this name of whose result `x` is a copy, in part."""
        producer = self.producers.get(x)
        if producer is None or producer.name == name:
            return producer
        if not depth or not (is_move(producer) or producer.name == "max"):
            return None
        return next(filter(None, (self._source(y, name, depth - 1) for y in producer.inputs)), None)


def _keeps_bits(equation: Equation) -> bool:
    if equation.name == "convert_element_type":
        return equation.inputs[0].dtype == equation.outputs[0].dtype
    return equation.name in _SIGN_CHANGES or is_move(equation)


def _whole(jaxpr: FlatJaxpr) -> dict[int, bool]:
    """Return every equation that flushes, as `_slices` would, if that is cheap."""
    chosen, elements = {}, 0
    for at, equation in enumerate(jaxpr.equations):
        if _flushes(equation):
            chosen[at] = True
            elements += max(math.prod(x.shape) for x in (*equation.inputs, *equation.outputs))
        is_heavy = equation.name in ("conv_general_dilated", "dot_general")
        if is_heavy or len(chosen) > _MAX_EQUATIONS or elements > _MAX_ELEMENTS:
            return {}
    return chosen


def _slices(jaxpr: FlatJaxpr) -> dict[int, bool]:
    """Return the positions of the equations to emulate, and whether their results matter too."""
    chosen, origins = {}, _Origins(jaxpr)
    # The arrays whose subnormals matter, each with the operations that its slice may yet take in.
    # A later program may take the logarithm of a softmax.
    wanted = {x: 1 for x in jaxpr.outputs if origins[x] is Origin.EXPONENTIAL}
    for at, equation in reversed([*enumerate(jaxpr.equations)]):
        depths = [wanted[x] for x in equation.outputs if x in wanted]
        operands, depth = _amplified(equation, origins)
        if depths:
            is_free = _keeps_bits(equation) or equation.name == "convert_element_type"
            operands, depth = equation.inputs, max(depth, max(depths) - (not is_free))
        least = Origin.COMPUTED if depth else Origin.INPUT
        operands = [x for x in operands if origins[x] >= least]
        if equation.name not in ("exp", "logistic"):
            wanted.update({x: max(depth, wanted.get(x, 0)) for x in operands})
        can_underflow = bool(depths) and equation.name not in HOMOGENEOUS
        # Where nothing else flushes, any array can hold a subnormal.
        is_last_to_flush = equation.name == "log" and not jax_compat.FLUSHES_SUBNORMALS
        is_exposed = is_last_to_flush and origins[equation.inputs[0]] is Origin.ACTIVATION
        if (operands or can_underflow or is_exposed) and _flushes(equation):
            chosen[at] = bool(depths)
    return chosen


def _amplified(equation: Equation, origins: _Origins) -> tuple[list[Variable], int]:
    """Return the operands whose subnormals an equation amplifies, and how far to follow them."""
    name, inputs, outputs, params, *_ = equation
    if name in ("log", "rsqrt") or (name == "integer_pow" and params["y"] < 0):
        return inputs, _BEFORE_INFINITY
    if name == "div":
        return inputs[1:], _BEFORE_INFINITY
    if name in COMPARISONS:
        is_far = any(x.constant is not None and origins[x] is Origin.NUMBER for x in inputs)
        return [] if is_far or inputs[0] is inputs[1] else inputs, _BEFORE_BRANCH
    if name == "convert_element_type" and outputs[0].dtype == bool:
        return inputs, _BEFORE_BRANCH
    return inputs[:1] if name in ("pow", "sqrt") or name in STEPS else [], 0


def _flushes(equation: Equation) -> bool:
    """Return whether XLA's own form of an equation would lose subnormals that ours keeps."""
    name, inputs, outputs, params, *_ = equation
    if (name not in EMULATIONS and name != "convert_element_type") or _keeps_bits(equation):
        return False
    if any(x.dtype not in _TINY for x in inputs) or params.get("y") == 0:
        return False
    if outputs[0].dtype not in _TINY and outputs[0].dtype != bool:
        return False
    # The CPU's own instructions for bfloat16 always flush.
    is_narrow = "bfloat16" in (inputs[0].dtype, outputs[0].dtype)
    return jax_compat.FLUSHES_SUBNORMALS or is_narrow or name in ("exp", "log")


def _emulated(jaxpr: FlatJaxpr, equation: Equation, is_wanted: bool) -> list[Equation]:
    """Return an emulation as equations, so that the later passes apply to it."""
    rule = (EMULATIONS if is_wanted else ROUGH_EMULATIONS).get(equation.name)
    if equation.name == "integer_pow":
        rule = functools.partial(EMULATIONS["integer_pow"], y=equation.params["y"])
    (result,) = equation.outputs
    function = functools.partial(gradual_underflow.emulate, rule, equation.bind, result.dtype)
    types: list[Any] = [jax.ShapeDtypeStruct(x.shape, x.dtype) for x in equation.inputs]
    equations, outputs = jaxpr.inlined(jax.make_jaxpr(function)(*types), equation.inputs)
    return [*equations, call("copy", lambda x: x, outputs, result)]

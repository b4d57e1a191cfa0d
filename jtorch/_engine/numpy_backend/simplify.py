"""Rewrites a jaxpr to take few NumPy calls, on arrays no larger than they need be.

A variable is held in a shape that broadcasts to its own, or as a scalar, for as long as only
elementwise primitives use it. No rewrite changes a bit of a result.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from jtorch._engine.flat_jaxpr import Equation, FlatJaxpr, Variable
from jtorch._engine.numpy_backend.reduction import COMBINERS
from jtorch._engine.numpy_backend.rules import NAMESPACE, RULES, is_one, without_ones
from jtorch._engine.numpy_backend.selection import is_zero

Shape = tuple[Any, ...]

# A second operand that leaves the first as it is. Adding 0.0 would turn -0.0 into it.
_NEUTRAL = {"add": -0.0, "div": 1.0, "max": -math.inf, "min": math.inf, "mul": 1.0, "sub": 0.0}
_COMMUTATIVE = {"add", "max", "min", "mul"}


class Simplified(FlatJaxpr):
    """A jaxpr's equations as the host runs them.

    An elementwise equation broadcasts its inputs, and `broadcast` does so for any other. A
    reduction's result may keep its axes. `params["bodies"]` holds those of a loop or a branch.
    """

    def __init__(self, jaxpr: FlatJaxpr) -> None:
        rules = (RULES.get(equation.name) for equation in jaxpr.equations)
        self.inputs, self.primitives = jaxpr.inputs, sum(r.primitives if r else 1 for r in rules)
        self.equations = []
        self._held: dict[Variable, Variable] = {}
        self._producers: dict[Variable, Equation] = {}
        self._first: dict[Any, Variable] = {}
        for equation in jaxpr.equations:
            self._take(equation)
        self.outputs = [*map(self._whole, jaxpr.outputs)]
        self.replace(self.equations)
        self._drop_unused_axes()

    def _take(self, equation: Equation) -> None:
        name, found = equation.name, RULES.get(equation.name)
        if name in _REWRITES and (held := _REWRITES[name](self, equation, *equation.inputs)):
            self._held[equation.outputs[0]] = held
        elif found and found.elementwise:
            self._held[equation.outputs[0]] = self._elementwise(equation)
        else:
            equation = equation._replace(inputs=[*map(self._whole, equation.inputs)])
            if found and found.bodies:
                given = [equation.params[key] for key in found.bodies]
                closed = [x for each in given for x in (each if type(each) is tuple else [each])]
                bodies = [Simplified(FlatJaxpr(each)) for each in closed]
                self.primitives += sum(body.primitives for body in bodies)
                equation = equation._replace(params=equation.params | {"bodies": bodies})
            self.equations.append(equation)

    def _hold(self, variable: Variable) -> Variable:
        if variable.constant is None or variable.shape:
            return self._held.get(variable, variable)
        return self._first.setdefault((variable.dtype, variable.constant.tobytes()), variable)

    def _whole(self, variable: Variable) -> Variable:
        held = self._hold(variable)
        if held.shape == variable.shape:
            return held
        name = "broadcast" if without_ones(variable.shape) else "reshape"
        return self._made(name, [held], variable.shape, held.dtype)

    def _made(
        self, name: str, inputs: Sequence[Variable], shape: Shape, dtype: np.dtype, **params: Any
    ) -> Variable:
        """Return the result of an equation, which is added unless there is one like it."""
        key = (name, shape, dtype, *inputs, *params.items())
        if (result := self._first.get(key)) is None:
            result = self._first[key] = Variable(shape, dtype)
            self._producers[result] = Equation(name, list(inputs), [result], params)
            self.equations.append(self._producers[result])
        return result

    def _source(self, variable: Variable, name: str) -> Variable | None:
        """Return the input from which the named primitive made a variable, if it did."""
        producer = self._producers.get(variable)
        return producer.inputs[0] if producer and producer.name == name else None

    def _reshaped(self, held: Variable, shape: Shape) -> Variable:
        held = self._source(held, "reshape") or held
        if not held.shape or held.shape == shape:
            return held
        return self._made("reshape", [held], shape, held.dtype)

    def _broadcast(self, equation: Equation, x: Variable) -> Variable:
        held = self._hold(x)
        placed = dict(zip(equation.params["broadcast_dimensions"], held.shape))
        rank = len(equation.outputs[0].shape)
        return self._reshaped(held, tuple([placed.get(dim, 1) for dim in range(rank)]))

    def _reshape(self, equation: Equation, x: Variable) -> Variable | None:
        held, shape = self._hold(x), equation.outputs[0].shape
        if equation.name == "reshape" and equation.params["dimensions"] is not None:
            return None
        if not held.shape or held.shape == x.shape or without_ones(shape) != without_ones(x.shape):
            return self._reshaped(self._whole(x) if held.shape else held, shape)
        sizes = (own for own, size in zip(held.shape, x.shape) if not is_one(size))
        return self._reshaped(held, tuple([1 if is_one(size) else next(sizes) for size in shape]))

    def _transpose(self, equation: Equation, x: Variable) -> Variable:
        held, order = self._hold(x), tuple(equation.params["permutation"])
        if inner := self._source(held, "transpose"):
            before = self._producers[held].params["permutation"]
            held, order = inner, tuple([before[dim] for dim in order])
        if not held.shape or list(order) == sorted(order):
            return held
        shape = tuple([held.shape[dim] for dim in order])
        return self._made("transpose", [held], shape, held.dtype, permutation=order)

    def _iota(self, equation: Equation) -> Variable:
        (result,), axis = equation.outputs, equation.params["dimension"]
        if is_one(result.shape[axis]):
            return self._hold(Variable((), result.dtype, result.dtype.type(0)))
        line = self._made("iota", [], (result.shape[axis],), result.dtype)
        shape = tuple([size if dim == axis else 1 for dim, size in enumerate(result.shape)])
        return self._reshaped(line, shape)

    def _reduce(self, equation: Equation, x: Variable) -> Variable | None:
        (result,), axes = equation.outputs, tuple(sorted(equation.params["axes"]))
        if all(is_one(x.shape[dim]) for dim in axes):
            return self._reshape(equation, x)
        shape = tuple([1 if dim in axes else size for dim, size in enumerate(x.shape)])
        if not without_ones(shape):
            shape, axes = (), tuple(range(len(x.shape)))
        reduced = self._made(equation.name, [self._whole(x)], shape, result.dtype, axes=axes)
        return self._reshaped(reduced, result.shape)

    def _drop_unused_axes(self) -> None:
        """Have a reduction drop its axes itself, if nothing uses it with them."""
        users, dropped = self.users(), set()
        for at, equation in enumerate(self.equations):
            x = equation.inputs[0] if equation.name == "reshape" else None
            if x in self._producers and (reduction := self._producers[x]).name in COMBINERS:
                axes = reduction.params["axes"]
                shape = tuple([size for dim, size in enumerate(x.shape) if dim not in axes])
                if len(users[x]) == 1 and shape == equation.outputs[0].shape:
                    self.equations[at] = reduction._replace(outputs=equation.outputs)
                    dropped.add(x)
        if dropped:
            self.replace(self.equations)

    def _elementwise(self, equation: Equation) -> Variable:
        name, inputs = equation.name, [*map(self._hold, equation.inputs)]
        name, dtype = "add" if name == "add_any" else name, equation.outputs[0].dtype
        if all(each.constant is not None and not each.shape for each in inputs):
            return self._hold(_folded(equation._replace(inputs=inputs)))
        if name in _NEUTRAL and dtype.kind != "c":
            sides = [inputs, inputs[::-1]] if name in _COMMUTATIVE else [inputs]
            for x, y in sides:
                if _is_neutral(name, y):
                    return x
                if name == "add" and (subtrahend := self._source(y, "neg")):
                    name, inputs = "sub", [x, subtrahend]
                    break
        size = self._producers.get(inputs[0]) if name == "convert_element_type" else None
        if size and size.name == "dim_as_value" and dtype.kind == "f":
            return self._made(size.name, [], (), dtype, **size.params)
        shapes = [each.shape for each in inputs if each.shape]
        shape = tuple([(without_ones(sizes) or [1])[0] for sizes in zip(*shapes)])
        if name == "select_n" and len(inputs) == 3 and is_zero(inputs[1]):
            mask, _, values = inputs
            places = self._marked_places(mask) if mask.shape == shape else None
            if places and values.shape in ((), places.shape):
                return self._made("one_hot", [places, values], shape, dtype)
        return self._made(name, inputs, shape, dtype, **equation.params)

    def _marked_places(self, mask: Variable) -> Variable | None:
        """Return the column of indices that a mask compares with each position in a row."""
        if not (mask.shape and self._source(mask, "eq")):
            return None
        pair = self._producers[mask].inputs
        for row, places in (pair, pair[::-1]):
            if places.shape == (*mask.shape[:-1], 1) and not without_ones(row.shape[:-1]):
                row = self._source(row, "convert_element_type") or row
                line = self._producers.get(self._source(row, "reshape") or row)
                is_counting = line is not None and line.name == "iota"
                if is_counting and {row.dtype.name, places.dtype.name} <= {"int32", "int64"}:
                    return places
        return None

    def _size(self, equation: Equation) -> Variable:
        return self._made(equation.name, [], (), equation.outputs[0].dtype, **equation.params)


# Each returns how the result is held, or None to leave the equation as it is.
_REWRITES: dict[str, Any] = {
    "broadcast_in_dim": Simplified._broadcast,
    "dim_as_value": Simplified._size,
    "iota": Simplified._iota,
    "reshape": Simplified._reshape,
    "squeeze": Simplified._reshape,
    "transpose": Simplified._transpose,
    **dict.fromkeys(COMBINERS, Simplified._reduce),
}


def _is_neutral(name: str, operand: Variable) -> bool:
    if operand.constant is None or operand.shape:
        return False
    value, neutral = float(operand.constant), _NEUTRAL[name]
    has_sign = math.copysign(1, value) == math.copysign(1, neutral)
    return value == neutral and (has_sign or operand.dtype.kind in "iu")


def _folded(equation: Equation) -> Variable:
    """Return the result of an elementwise equation on constant scalars."""
    result, found = Variable((), equation.outputs[0].dtype), RULES[equation.name]
    names = {f"c{at}": each.constant for at, each in enumerate(equation.inputs)}
    options = {"out": None} if found.takes_out else {}
    expression = found.emit(equation._replace(outputs=[result]), *names, **options)
    with np.errstate(all="ignore"):
        result.constant = np.asarray(eval(str(expression), NAMESPACE, names))[()]
    return result

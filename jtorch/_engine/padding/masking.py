"""Evaluates a jaxpr with symbolic sizes on padded arrays, by one rule for each primitive.

A primitive that has no rule, and is not known to be elementwise, is `Unpaddable`.
"""

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.export import is_symbolic_dim as is_symbolic

from jtorch._engine.flat_jaxpr import Equation, FlatJaxpr, Variable
from jtorch._engine.numpy_backend.rules import source
from jtorch._engine.padding import extents
from jtorch._engine.padding.extents import Extent, Position, Unpaddable, Varying, capacities
from jtorch._engine.platform import jax_compat
from jtorch._engine.value import JaxArray
from jtorch._engine.xla_backend.passes.editing import ELEMENTWISE

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Tests set this, to have NaN written into all padding after every primitive.
poisons = False

# What the source of a symbolic size can name, for Python's integers and for JAX's.
ON_INTEGERS = {"floordiv": operator.floordiv, "mod": operator.mod}
_ON_ARRAYS = {**ON_INTEGERS, "max": jnp.maximum, "min": jnp.minimum}


class Held(NamedTuple):
    """A padded array, and what is known of its arrangement."""

    array: JaxArray
    # Axes that a reshape has merged from these factors without closing up their padding. A linear
    # layer merges the batch with the length and splits them again, and so need move nothing.
    merged: Mapping[int, tuple[Extent, ...]] = {}
    # Axes along which it is constant, and so fits any arrangement.
    uniform: frozenset[int] = frozenset()
    is_iota: bool = False

    def moved(self, array: JaxArray, axes: Mapping[int, int]) -> "Held":
        """Return another array, in which some axes of this one have new places."""
        merged = {axes[axis]: each for axis, each in self.merged.items() if axis in axes}
        return Held(array, merged, frozenset(axes[axis] for axis in self.uniform if axis in axes))


class Sizes:
    """The real value and the capacity of every symbolic size in a trace."""

    def __init__(self, symbols: Mapping[str, Varying], given: Mapping[str, int]) -> None:
        self.real = {name: each.size for name, each in symbols.items()}
        self.full = {name: each.capacity for name, each in symbols.items()}
        # By its source, the capacity of each size so far. Whoever launches must check them.
        self.capacities = dict(given)

    def position(self, dim: Any) -> Position:
        """Return the value of a symbolic expression."""
        return dim if isinstance(dim, int) else eval(source(dim), dict(_ON_ARRAYS), self.real)

    def extent(self, dim: Any) -> Extent:
        """Return the extent of an axis of this length."""
        if isinstance(dim, int | np.integer):
            return int(dim)
        if (name := source(dim)) not in self.capacities:
            self.capacities[name] = max(eval(name, dict(ON_INTEGERS), self.full), 1)
        return Varying(name, self.capacities[name], self.position(dim))

    def of(self, variable: Variable) -> list[Extent]:
        """Return a variable's extents."""
        return [*map(self.extent, variable.shape)]

    def at_capacity(self, parameter: Any) -> Any:
        """Return a primitive's parameter, with capacities in place of its symbolic sizes."""
        if type(parameter) in (tuple, list):
            return tuple(map(self.at_capacity, parameter))
        return capacities([self.extent(parameter)])[0] if is_symbolic(parameter) else parameter

    def bind(self, equation: Equation, *arrays: JaxArray, **changes: Any) -> Any:
        """Apply an equation's primitive to padded arrays."""
        params = {k: self.at_capacity(v) for k, v in equation.params.items() if k not in changes}
        return equation._replace(params=params | changes).bind(*arrays)


Rule = Callable[..., Any]
# Each takes the sizes, the equation and its operands. With the flag, those are `Held`, and
# otherwise arrays with no merged axes. A result may come out with any capacity that suffices.
RULES: dict[str, tuple[Rule, bool]] = {}


def rule(*names: str, sees_merges: bool = False) -> Callable[[_Function], _Function]:
    """Declare the decorated function as the padded form of the named primitives."""

    def register(function: _Function) -> _Function:
        RULES.update(dict.fromkeys(names, (function, sees_merges)))
        return function

    return register


def evaluate(jaxpr: FlatJaxpr, sizes: Sizes, arrays: Sequence[JaxArray]) -> list[JaxArray]:
    """Return a jaxpr's results for padded inputs. An input that it never reads may be None."""
    known = {
        variable: Held(extents.fit(array, capacities(sizes.of(variable))))
        for variable, array in zip(jaxpr.inputs, arrays)
        if array is not None
    }

    def read(variable: Variable) -> Held:
        if variable.constant is None and variable not in known:
            raise Unpaddable("With symbolic sizes, the function reads more of its inputs.")
        return known.get(variable) or Held(variable.constant)

    for equation in jaxpr.equations:
        results = _apply(sizes, equation, [*map(read, equation.inputs)])
        for variable, result in zip(equation.outputs, results):
            held, shape = result if isinstance(result, Held) else Held(result), sizes.of(variable)
            held = held._replace(array=extents.fit(held.array, capacities(shape)))
            if poisons and jnp.issubdtype(variable.dtype, jnp.inexact):
                axes = set(range(len(shape))) - held.uniform
                held = held._replace(array=masked(held, shape, axes, np.nan))
            known[variable] = held
    return [closed_up(read(each), sizes.of(each)) for each in jaxpr.outputs]


def _apply(sizes: Sizes, equation: Equation, operands: list[Held]) -> Sequence[Any]:
    shapes = [each.shape for each in (*equation.inputs, *equation.outputs)]
    is_fixed = not any(is_symbolic(dim) for shape in shapes for dim in shape)
    if equation.name in RULES and (not is_fixed or _holds_sizes(equation)):
        function, sees_merges = RULES[equation.name]
        pairs = zip(operands, equation.inputs)
        arrays = operands if sees_merges else [closed_up(x, sizes.of(v)) for x, v in pairs]
        results = function(sizes, equation, *arrays)
    elif is_fixed and not _holds_sizes(equation):
        results = (equation.lowering or equation.bind)(*(each.array for each in operands))
    else:
        raise Unpaddable(f"{equation.name} has no padded form.")
    return results if type(results) in (list, tuple) else [results]


def _holds_sizes(equation: Equation) -> bool:
    def search(item: Any) -> bool:
        return any(map(search, item)) if type(item) in (tuple, list) else is_symbolic(item)

    return equation.name in ("scan", "while", "cond") or search([*equation.params.values()])


# Merged axes


def _expanded(shape: Sequence[Extent], merged: Mapping[int, Sequence[Extent]]) -> list[Extent]:
    return [part for axis, extent in enumerate(shape) for part in merged.get(axis, [extent])]


def _arranged(x: Held, shape: Sequence[Extent], merged: Mapping[int, Any]) -> JaxArray:
    """Return an array with just these axes merged."""
    matters = [axis for axis, n in enumerate(shape) if n != 1 and axis not in x.uniform]
    before, after = ({a: m[a] for a in matters if a in m} for m in (x.merged, merged))
    if before == after:
        return x.array
    old, new = _expanded(shape, before), _expanded(shape, after)
    return extents.reshaped(x.array, old, new).reshape(capacities(shape))


def closed_up(x: Held, shape: Sequence[Extent]) -> JaxArray:
    """Return an array with its padding only at the ends of its axes."""
    return _arranged(x, shape, {})


def masked(x: Held, shape: Sequence[Extent], axes: Iterable[int], fill: Any = 0) -> JaxArray:
    """Fill the padding of some axes, which may be merged ones."""
    array = x.array
    for axis in axes:
        factors = x.merged.get(axis, [shape[axis]])
        if (mask := extents.is_real(factors, range(len(factors)))) is not None:
            mask = lax.broadcast_in_dim(mask.reshape(-1), array.shape, [axis])
            array = lax.select(mask, array, lax.full_like(array, fill))
    return array


@rule(*ELEMENTWISE, "reduce_precision", "fence", sees_merges=True)
def _elementwise(sizes: Sizes, equation: Equation, *operands: Held) -> Any:
    if equation.name == "optimization_barrier":
        arrays = lax.optimization_barrier([each.array for each in operands])
        return [each._replace(array=array) for each, array in zip(operands, arrays)]
    if equation.name == "fence":
        return [each._replace(array=jax_compat.fence(each.array)) for each in operands]
    merged = {axis: factors for each in operands for axis, factors in each.merged.items()}
    shapes = [*map(sizes.of, equation.inputs)]
    result = equation.bind(*(_arranged(x, shape, merged) for x, shape in zip(operands, shapes)))
    uniform = frozenset(range(len(equation.outputs[0].shape)))
    for x, shape in zip(operands, shapes):
        uniform -= {axis for axis, extent in enumerate(shape) if extent != 1} - x.uniform
    return Held(result, merged, uniform)


@rule("reshape", sees_merges=True)
def _reshape(sizes: Sizes, equation: Equation, x: Held) -> Any:
    if equation.params["dimensions"] is not None:
        raise Unpaddable("A reshape that also transposes has no padded form.")
    (operand,), (result,) = equation.inputs, equation.outputs
    before, after = _expanded(sizes.of(operand), x.merged), sizes.of(result)
    if x.is_iota:  # Dropout hashes these, so its masks do not depend on the padding.
        return extents.flat_positions(after).astype(operand.dtype)
    for axis in range(len(after)):
        factors = before[axis : len(before) - len(after) + axis + 1]
        has_gaps = any(isinstance(each, Varying) for each in factors[1:])
        fits = math.prod(capacities(factors)) == capacities(after)[axis]
        if has_gaps and fits and _expanded(after, {axis: factors}) == before:
            return Held(x.array.reshape(capacities(after)), {axis: tuple(factors)})
    return extents.reshaped(x.array, before, after)


@rule("broadcast_in_dim", sees_merges=True)
def _broadcast(sizes: Sizes, equation: Equation, x: Held) -> Held:
    dims = zip(equation.params["broadcast_dimensions"], equation.inputs[0].shape)
    kept = {axis: place for axis, (place, dim) in enumerate(dims) if dim != 1}
    result = x.moved(sizes.bind(equation, x.array), kept)
    return result._replace(uniform=result.uniform | {*range(result.array.ndim)} - {*kept.values()})


@rule("transpose", sees_merges=True)
def _transpose(sizes: Sizes, equation: Equation, x: Held) -> Held:
    places = {axis: place for place, axis in enumerate(equation.params["permutation"])}
    return x.moved(equation.bind(x.array), places)


@rule("iota")
def _iota(sizes: Sizes, equation: Equation) -> Held:
    return Held(sizes.bind(equation), is_iota=len(equation.outputs[0].shape) == 1)


@rule("dim_as_value")
def _size(sizes: Sizes, equation: Equation) -> JaxArray:
    return jnp.asarray(sizes.position(equation.params["dim"]), equation.outputs[0].dtype)


def identity_of(name: str, dtype: np.dtype) -> Any:
    """Return the element that does not change the reduction which a primitive is named after."""
    if name.endswith(("max", "logsumexp", "top_k", "min")):
        is_least = not name.endswith("min")
        if dtype.kind == "b":
            return not is_least
        if dtype.kind in "iu":
            return np.iinfo(dtype).min if is_least else np.iinfo(dtype).max
        if name == "top_k":  # It puts negative NaNs below -inf, and this one below them all.
            return np.full(dtype.itemsize, 255, np.uint8).view(dtype)[0]
        return np.array(-np.inf if is_least else np.inf).astype(dtype)
    if name.endswith("and"):
        return ~np.zeros((), dtype)
    return 1 if name.endswith("prod") else 0


@rule("reduce_sum", "reduce_prod", "reduce_max", "reduce_min", sees_merges=True)
@rule("reduce_and", "reduce_or", "reduce_xor", sees_merges=True)
def _reduce(sizes: Sizes, equation: Equation, x: Held) -> Held:
    (operand,), axes = equation.inputs, equation.params["axes"]
    array = masked(x, sizes.of(operand), axes, identity_of(equation.name, operand.dtype))
    kept = [axis for axis in range(len(operand.shape)) if axis not in axes]
    return x.moved(equation.bind(array), {axis: place for place, axis in enumerate(kept)})


@rule("dot_general", sees_merges=True)
def _dot(sizes: Sizes, equation: Equation, x: Held, y: Held) -> Held:
    (x_inner, y_inner), (x_batch, y_batch) = equation.params["dimension_numbers"]
    shapes, pairs = [*map(sizes.of, equation.inputs)], zip(x_inner + x_batch, y_inner + y_batch)
    theirs = dict(y.merged)
    for ours, other in pairs:
        theirs.pop(other, None)
        if ours in x.merged:
            theirs[other] = x.merged[ours]
    y = Held(_arranged(y, shapes[1], theirs), theirs)
    result = equation.bind(masked(x, shapes[0], x_inner), masked(y, shapes[1], y_inner))
    x_kept = [*x_batch, *(a for a in range(len(shapes[0])) if a not in x_inner + x_batch)]
    y_free = [axis for axis in range(len(shapes[1])) if axis not in y_inner + y_batch]
    factors = [*map(x.merged.get, x_kept), *map(y.merged.get, y_free)]
    return Held(result, {place: each for place, each in enumerate(factors) if each})

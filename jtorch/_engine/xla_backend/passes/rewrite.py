"""Evaluates a jaxpr again, choosing layouts, merging products and bounding fusions on the way."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtorch._engine.platform import jax_compat
from jtorch._engine.xla_backend.passes import convolutions, cumulative, products, reductions, sines
from jtorch._engine.xla_backend.passes.flatten import Line, Wire, flatten
from jtorch._engine.xla_backend.passes.fusions import ELEMENTWISE, Fusions

_LOOPS = {"scan": ("jaxpr",), "while": ("cond_jaxpr", "body_jaxpr")}
_OVER_ROWS = (((0,), (0,)), ((), ()))

# Products over fewer rows than this are merged with those that they are added to.
_FEW_ROWS = 256


class ChannelsLast(NamedTuple):
    """An array that is held with its axis 1 last, as convolutions make and take it."""

    array: Array


class Products(NamedTuple):
    """A sum of products over rows that has not been taken yet, such as a weight's gradient."""

    lefts: list[Array]
    rights: list[Array]
    params: dict[str, Any]


def rewrite(closed: Any, on_cpu: bool, *arrays: Any) -> list[Array]:
    """Return the results of a jaxpr."""
    lines, outputs = flatten(closed, [*map(Wire, arrays)])
    rewriter, fusions = _Rewriter(on_cpu), Fusions()
    for line in lines:
        for wire, held in zip(line.outputs, rewriter.evaluate(line)):
            wire.held = held
        for wire in fusions.to_store(line) if on_cpu else ():
            if not isinstance(wire.held, Products):
                wire.held = jax.tree.map(jax_compat.fence, wire.held)
    return [_plain(wire) for wire in outputs]


def _plain(wire: Wire) -> Any:
    held = wire.held
    if isinstance(held, Products):
        operands = jnp.concatenate(held.lefts), jnp.concatenate(held.rights)
        wire.held = lax.dot_general_p.bind(*operands, **held.params)
    return jnp.moveaxis(held.array, -1, 1) if isinstance(held, ChannelsLast) else wire.held


def _channels_last(wire: Wire) -> Any:
    if isinstance(wire.held, ChannelsLast):
        return wire.held.array
    return jnp.moveaxis(array, 1, -1) if jnp.ndim(array := _plain(wire)) else array


def _bind(equation: Any, arrays: Sequence[Any], **changes: Any) -> list[Any]:
    primitive = equation.primitive
    with equation.ctx.manager:
        results = primitive.bind(*arrays, **primitive.get_bind_params(equation.params | changes))
    return results if primitive.multiple_results else [results]


def _faster_form(line: Line) -> Array | None:
    """Return a line's result by other primitives, if XLA runs its own slowly on the CPU."""
    equation, inputs, _ = line
    name, params = equation.primitive.name, equation.params
    if name in ("sin", "cos") and jax_compat.CALLS_FOR_EACH_ANGLE:
        angles = equation.invars[0].aval
        if angles.dtype == "float32" and angles.size >= sines.MIN_SIZE:
            return sines.sine(name, _plain(inputs[0]))
    if name in cumulative.COMBINERS and equation.invars[0].aval.size >= cumulative.MIN_SIZE:
        return cumulative.accumulate(name, _plain(inputs[0]), params["axis"], params["reverse"])
    if name == "dot_general" and products.is_outer(equation):
        return jax_compat.fence(
            _bind(equation, [jax_compat.fence(_plain(wire)) for wire in inputs])[0]
        )
    if name == "dot_general" and products.is_tiny(equation):
        return products.unrolled(_plain(inputs[0]), _plain(inputs[1]), params["dimension_numbers"])
    return None


class _Rewriter:
    def __init__(self, on_cpu: bool) -> None:
        self.on_cpu = on_cpu

    def evaluate(self, line: Line) -> Sequence[Any]:
        """Return what stands for each of a line's results."""
        equation, inputs, _ = line
        name = equation.primitive.name
        if self.on_cpu and (faster := _faster_form(line)) is not None:
            return [faster]
        if found := self._keep_channels_last(line) or self._put_off_products(line):
            return found
        arrays = [_plain(wire) for wire in inputs]
        if name in _LOOPS:
            bodies = {key: self._rewritten(equation.params[key]) for key in _LOOPS[name]}
            return _bind(equation, arrays, **bodies)
        if name in reductions.COMBINERS:
            return [self._reduce(equation, arrays[0], equation.params["axes"])]
        if name == "conv_general_dilated" and self.on_cpu and all(each.size for each in arrays):
            params, shape = equation.params, equation.outvars[0].aval.shape
            if convolutions.is_spread_out(params) and all(shape):
                return [convolutions.lower_spread_out(arrays[0], arrays[1], params)]
        return _bind(equation, arrays)

    def _rewritten(self, closed: Any) -> Any:
        types = [
            jax.ShapeDtypeStruct(a.shape, a.dtype, weak_type=a.weak_type) for a in closed.in_avals
        ]
        return jax.make_jaxpr(functools.partial(rewrite, closed, self.on_cpu))(*types)

    def _reduce(self, equation: Any, x: Array, axes: Sequence[int]) -> Array:
        if (
            self.on_cpu
            and jax_compat.REDUCES_IN_LOOPS
            and jnp.issubdtype(x.dtype, jnp.inexact)
            and x.size
        ):
            return reductions.reduce(equation.primitive.name, x, axes)
        return _bind(equation, [x], axes=tuple(sorted(axes)))[0]

    def _keep_channels_last(self, line: Line) -> Sequence[Any] | None:
        """Carry a convolution's layout through to the next, so that no transpose is ever run."""
        equation, inputs, _ = line
        name, params = equation.primitive.name, equation.params
        ranks = {len(atom.aval.shape) for atom in equation.invars} - {0}
        if len(ranks) != 1 or (rank := ranks.pop()) < 3:
            return None
        to_first, to_last = (0, rank - 1, *range(1, rank - 1)), (0, *range(2, rank), 1)
        if not any(isinstance(wire.held, ChannelsLast) for wire in inputs):
            begins = name == "transpose" and tuple(params["permutation"]) == to_first
            return [ChannelsLast(_plain(inputs[0]))] if begins else None
        if name == "transpose" and tuple(params["permutation"]) == to_last:
            return [inputs[0].held.array]
        if name in ELEMENTWISE or name == "concatenate":
            moved = {"dimension": to_first[params["dimension"]]} if name == "concatenate" else {}
            results = _bind(equation, [*map(_channels_last, inputs)], **moved)
            return [ChannelsLast(each) if each.ndim else each for each in results]
        if name in reductions.COMBINERS and set(range(2, rank)) <= set(params["axes"]):
            axes = [to_first[axis] for axis in params["axes"]]
            return [self._reduce(equation, inputs[0].held.array, axes)]
        return None

    def _put_off_products(self, line: Line) -> Sequence[Any] | None:
        """Turn the many small products that a loop adds to one gradient into one large product."""
        equation, inputs, _ = line
        name, held = equation.primitive.name, [wire.held for wire in inputs]
        if name == "dot_general":
            shapes = [atom.aval.shape for atom in equation.invars]
            is_small = len(shapes[0]) == len(shapes[1]) == 2 and shapes[0][0] < _FEW_ROWS
            if is_small and equation.params["dimension_numbers"] == _OVER_ROWS:
                return [Products([_plain(inputs[0])], [_plain(inputs[1])], equation.params)]
        if not held or not all(isinstance(each, Products) for each in held):
            return None
        if any(len(wire.users) > 1 for wire in inputs):
            return None
        if name == "transpose" and tuple(equation.params["permutation"]) == (1, 0):
            return [Products(held[0].rights, held[0].lefts, held[0].params)]
        if name in ("add", "add_any") and len({*map(_product_type, held)}) == 1:
            first, second = held
            return [
                Products(first.lefts + second.lefts, first.rights + second.rights, first.params)
            ]
        return None


def _product_type(terms: Products) -> tuple[Any, ...]:
    operands = terms.lefts[0], terms.rights[0]
    return *((each.shape[1], each.dtype) for each in operands), *terms.params.items()

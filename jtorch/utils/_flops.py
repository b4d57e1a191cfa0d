"""The matrix products and convolutions within each op, and what they cost."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from jtorch._core.size import broadcast_shape
from jtorch.utils._aten_calls import operator_for


class Product(NamedTuple):
    """One product, with the operands that each of its two factors is computed from.

    The gradient of either factor costs as much again.
    """

    operator: str
    multiplications: int
    left: list[Any]
    right: list[Any]


class Operand:
    """The spec of one argument of a call. In the backward pass its gradient may be wanted."""

    def __init__(self, spec: Any, is_wanted: bool = False) -> None:
        self.shape, self.numel, self.dtype = spec.shape, spec.numel, spec.dtype
        self.device, self.is_wanted = spec.device, is_wanted


_Products = Iterator[Product]


def _affine(input: Operand, weight: Operand, bias: Any, *sources: Operand) -> Product:
    size = input.numel * math.prod(weight.shape[:-1])
    return Product("mm" if bias is None else "addmm", size, [input, *sources], [weight])


def _linear(input: Operand, weight: Operand, bias: Any) -> _Products:
    yield _affine(input, weight, bias)


def _matrices(name: str, left: Operand, right: Operand) -> _Products:
    if min(len(left.shape), len(right.shape)) > 1:
        count = math.prod(broadcast_shape(left.shape[:-2], right.shape[:-2])) * right.shape[-1]
        yield Product(name, count * math.prod(left.shape[-2:]), [left], [right])


def _matmul(input: Operand, other: Operand) -> _Products:
    name = operator_for("matmul", {"input": input, "other": other}).overloadpacket.__name__
    return _matrices(name, input, other)


def _einsum(operands: list[Operand], terms: Any, output: Any) -> _Products:
    """Count from left to right. A label that only one factor has is summed beforehand."""
    sizes = [
        {n: size for n, size in zip(term, x.shape) if size != 1} for term, x in zip(terms, operands)
    ]
    held = sizes[0]
    for at in range(1, len(operands)):
        later, shared = set(output).union(*terms[at + 1 :]), held.keys() & sizes[at].keys()
        both = held | sizes[at]
        held = {label: size for label, size in both.items() if label in later}
        if shared - later:
            count = math.prod(size for label, size in both.items() if label in later | shared)
            yield Product("bmm", count, operands[:at], [operands[at]])


def _convolution(input: Operand, weight: Operand, options: Any, result: Any, **_: Any) -> _Products:
    places = result.numel if options[-1] is None else input.numel  # The latter if it is transposed.
    yield Product("convolution", places * math.prod(weight.shape[1:]), [input], [weight])


def _attention(query: Operand, key: Operand, value: Operand, **_: Any) -> _Products:
    scores = math.prod(query.shape[:-1]) * key.shape[-2]
    yield Product("bmm", scores * query.shape[-1], [query], [key])
    yield Product("bmm", scores * value.shape[-1], [query, key], [value])


def _multi_head(
    inputs: list[Operand], in_weights: list[Operand], in_bias: Any, out_weight: Operand,
    out_bias: Any, **_: Any,
) -> _Products:  # fmt: skip
    sources, weights = inputs * (3 // len(inputs)), in_weights * (3 // len(in_weights))
    query, key, value = ([*pair] for pair in zip(sources, weights))
    for source, weight in (query, key, value):
        product = _affine(source, weight, in_bias)
        yield product._replace(multiplications=source.numel * out_weight.shape[1])
    mixing = sources[0].numel * sources[1].shape[0]
    yield Product("bmm", mixing, query, key)
    yield Product("bmm", mixing, query + key, value)
    yield _affine(sources[0], out_weight, out_bias, *query, *key, *value)


def _cell(input: Operand, state: list[Operand], weights: list[Operand], **_: Any) -> _Products:
    bias = weights[2] if len(weights) > 2 else None
    yield _affine(input, weights[0], bias)
    yield _affine(state[0], weights[1], bias)


def _layer(input: Operand, state: Any, weights: Any, projection: Any, **_: Any) -> _Products:
    from_inputs, first_step = _cell(input, state, weights)
    steps, everything = input.shape[0], [input, *state, *weights]
    later = first_step.multiplications * (steps - 1)
    yield from (
        from_inputs,
        first_step,
        first_step._replace(multiplications=later, left=everything),
    )
    if projection is not None:
        yield Product(
            "mm", math.prod(input.shape[:-1]) * projection.numel, everything, [projection]
        )


# By the name of an op, a function of its arguments.
PRODUCTS: dict[str, Callable[..., _Products]] = {
    "linear": _linear,
    "matmul": _matmul,
    "mm": lambda input, mat2, **_: _matrices("mm", input, mat2),
    "bmm": lambda input, mat2, **_: _matrices("bmm", input, mat2),
    "addmm": lambda mat1, mat2, **_: _matrices("addmm", mat1, mat2),
    "baddbmm": lambda batch1, batch2, **_: _matrices("baddbmm", batch1, batch2),
    "einsum": _einsum,
    "convolution": _convolution,
    "scaled_dot_product_attention": _attention,
    "flex_attention": _attention,
    "multi_head_attention": _multi_head,
    "recurrent_cell": _cell,
    "recurrent_results": _layer,
}

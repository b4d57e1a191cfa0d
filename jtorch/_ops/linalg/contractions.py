"""Sums of products over named dimensions."""

import functools
import re
import string
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
from jax import Array

from jtorch._core.size import Shape, wrap_dims
from jtorch._tensor import Tensor, composite, op
from jtorch._tensor.dispatch.layout_rules import (
    Statics,
    Strided,
    common_order,
    each_result,
    strides_in,
)

__all__ = ["einsum", "inner", "tensordot"]

# One integer for each dimension: a letter's code, or a count from the end of an ellipsis.
Labels = tuple[int, ...]

_LETTERS = string.ascii_uppercase + string.ascii_lowercase


def _product_order(
    shape: Shape, operands: Sequence[Strided], statics: Statics
) -> Sequence[int] | None:
    """Return the order in which a batched matrix product of two operands leaves the result."""
    terms, output = statics["terms"], statics["output"]
    if len(terms) != 2:
        return None
    left, right = (
        {label: by for label, size, by in zip(term, each[0], strides_in(each)) if size > 1}
        for term, each in zip(terms, operands)
    )
    sums_one_side = not left.keys() ^ right.keys() <= set(output)
    if left.keys() & right.keys() <= set(output):
        aligned = [(shape, tuple(each.get(label, 0) for label in output)) for each in (left, right)]
        return None if sums_one_side else common_order(shape, aligned)
    batch, rows, columns = (
        [dim for dim, label in enumerate(output) if label in labels]
        for labels in (
            left.keys() & right.keys(),
            left.keys() - right.keys(),
            set(output) - left.keys(),
        )
    )
    is_swapped = rows and columns and columns[-1] < rows[0] and not sums_one_side
    return batch + (columns + rows if is_swapped else rows + columns)


def contracted(operands: Sequence[Array], terms: Sequence[Labels], output: Labels) -> Array:
    """Return the sums of products of labelled arrays, whose dimensions of size 1 broadcast."""
    sizes: dict[int, Any] = {}
    for position, (operand, term) in enumerate(zip(operands, terms)):
        for label, size in zip(term, operand.shape):
            if size != operand.shape[term.index(label)]:
                raise RuntimeError(
                    f"einsum(): a subscript is repeated for operand {position} but the sizes "
                    f"don't match, {size} != {operand.shape[term.index(label)]}"
                )
            if size != 1 and sizes.setdefault(label, size) != size:
                raise RuntimeError(
                    f"einsum(): operand {position} has a dimension of size {size} which does not "
                    f"broadcast with previously seen size {sizes[label]}"
                )
    used = sum(terms, ())
    if operands[0].dtype.kind in "biu" and any(
        used.count(n) == 1 for n in set(sizes) - set(output)
    ):
        operands = [each.astype("int64") for each in operands]  # A plain sum widens, as `sum` does.
    number = {label: at for at, label in enumerate(dict.fromkeys(used))}
    arguments: list[Any] = []
    for operand, term in zip(operands, terms):
        spread = [at for at, label in enumerate(term) if operand.shape[at] != sizes.get(label, 1)]
        kept = [number[label] for at, label in enumerate(term) if at not in spread]
        arguments += [operand.squeeze(spread), kept]
    wanted = [number[label] for label in output]
    return jnp.einsum(*arguments, wanted, preferred_element_type=operands[0].dtype)


@op(widen=False, autocast="lower", layout=each_result(_product_order, always=True))
def _einsum(operands: Sequence[Array], terms: tuple[Labels, ...], output: Labels) -> Array:
    return contracted(operands, terms, output)


def labelled_product(operands: Sequence[Tensor], terms: Any, output: Any) -> Tensor:
    """Return the einsum of tensors whose dimensions have integers for labels."""
    return _einsum(operands, terms, output)


def _labels(term: str, spanned: int) -> Labels:
    if not re.fullmatch(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*", term):
        raise RuntimeError(
            f"einsum(): invalid subscripts '{term}': use letters in [a-zA-Z] and at most one "
            "ellipsis"
        )
    before, dots, after = term.partition("...")
    return (*map(ord, before), *range(-spanned if dots else 0, 0), *map(ord, after))


@functools.lru_cache(1024)
def _parse(equation: str, ranks: tuple[int, ...]) -> tuple[tuple[Labels, ...], Labels]:
    """Return the labels of each operand and of the output."""
    left, arrow, right = equation.replace(" ", "").partition("->")
    texts = left.split(",")
    if len(texts) != len(ranks):
        amount = "more" if len(ranks) > len(texts) else "fewer"
        raise RuntimeError(f"einsum(): {amount} operands were provided than in '{equation}'")
    terms = tuple(_labels(text, n - len(text.replace(".", ""))) for text, n in zip(texts, ranks))
    for position, (term, rank) in enumerate(zip(terms, ranks)):
        if len(term) != rank:
            raise RuntimeError(
                f"einsum(): the number of subscripts in the equation ({len(term)}) does not match "
                f"the number of dimensions ({rank}) for operand {position}"
            )
    used = sum(terms, ())
    if not arrow:
        return terms, tuple(sorted({each for each in used if each < 0 or used.count(each) == 1}))
    output = _labels(right, -min((0, *used)))
    for label in output:
        if label not in used or output.count(label) > 1:
            fault = "appears more than once" if label in used else "is in no input operand"
            raise RuntimeError(f"einsum(): output subscript {chr(label)} {fault}")
    return terms, output


def _spell(sublist: Sequence[Any]) -> str:
    for each in sublist:
        if each is not ... and not 0 <= each < len(_LETTERS):
            raise ValueError(f"einsum(): subscript {each} is not within the valid range [0, 52)")
    return "".join("..." if each is ... else _LETTERS[each] for each in sublist)


def _rearranged(operand: Tensor, term: Labels, output: Labels) -> Tensor:
    """Return an einsum of one operand, which is a view unless it sums."""
    labels = list(term)
    while repeated := [label for label in labels if labels.count(label) > 1]:
        first = labels.index(repeated[0])
        second = labels.index(repeated[0], first + 1)
        if operand.shape[first] != operand.shape[second]:
            raise RuntimeError(
                f"einsum(): subscript {chr(repeated[0])} is repeated for operand 0 but the sizes "
                f"don't match, {operand.shape[second]} != {operand.shape[first]}"
            )
        operand = operand.diagonal(0, first, second)
        labels = [*labels[:first], *labels[first + 1 : second], *labels[second + 1 :], repeated[0]]
    if summed := [at for at, label in enumerate(labels) if label not in output]:
        operand, labels = operand.sum(summed), [label for label in labels if label in output]
    return operand.permute([labels.index(label) for label in output])


def einsum(*args: Any) -> Tensor:
    """Return a sum of products written in Einstein's notation, such as `"ij,jk->ik"`.

    The equation has a letter for each dimension of each operand, then after `->` for each of the
    result's. Operands are multiplied where their letters match, and letters that the result lacks
    are summed over. A letter repeated in one operand takes its diagonal, and `...` stands for any
    number of dimensions. Without `->`, the result has the letters that occur once, sorted.

    Args:
        args: The equation, then the operands. The operands may instead alternate with lists of
            integers that label their dimensions.

    Example:
        >>> queries, keys = torch.ones(8, 5, 16), torch.ones(8, 7, 16)
        >>> torch.einsum("bqd,bkd->bqk", queries, keys).shape
        torch.Size([8, 5, 7])
        >>> torch.einsum("ii", torch.tensor([[1, 2], [3, 4]]))
        tensor(5)
    """
    if len(args) < 2:
        raise ValueError("einsum(): must specify the equation string and at least one operand")
    equation, *operands = args
    if isinstance(equation, Tensor):
        operands = list(args[:-1:2])
        equation = ",".join(map(_spell, args[1::2]))
        equation += f"->{_spell(args[-1])}" if len(args) % 2 else ""
    elif len(operands) == 1 and isinstance(operands[0], list | tuple):
        operands = list(operands[0])
    terms, output = _parse(equation, tuple([operand.ndim for operand in operands]))
    if len(operands) == 1:
        return _rearranged(operands[0], terms[0], output)
    return _einsum(operands, terms, output)


@composite(out=True)
def tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Tensor:
    """Contract the last `dims` dimensions of `a` with the first of `b`, or two lists of them."""
    if isinstance(dims, Tensor):
        dims = dims.item() if dims.numel() == 1 else dims.tolist()
    if isinstance(dims, int):
        if not 0 <= dims <= min(a.ndim, b.ndim):
            raise RuntimeError(f"tensordot expects 0 <= dims <= {min(a.ndim, b.ndim)}, got {dims}")
        dims = range(-dims, 0), range(dims)
    left, right = wrap_dims(dims[0], a.ndim), wrap_dims(dims[1], b.ndim)
    if len(left) != len(right):
        raise RuntimeError("tensordot: both dimension lists should have same length")
    if a.dtype is not b.dtype:
        raise RuntimeError(f"both inputs should have same dtype, but got {a.dtype} and {b.dtype}")
    for ours, theirs in zip(left, right):
        if a.shape[ours] != b.shape[theirs] and 1 not in (a.shape[ours], b.shape[theirs]):
            raise RuntimeError(
                f"contracted dimensions need to match, but first has size {a.shape[ours]} in dim "
                f"{ours} and second has size {b.shape[theirs]} in dim {theirs}"
            )
    shared = dict(zip(right, left))
    terms = tuple(range(a.ndim)), tuple(shared.get(at, a.ndim + at) for at in range(b.ndim))
    output = tuple(at for at in sum(terms, ()) if at not in left)
    return _einsum([a, b], terms, output).contiguous()


@composite(method=True, out=True)
def inner(input: Tensor, other: Tensor) -> Tensor:
    """Return the dot products over the last dimension of both tensors."""
    if not input.ndim or not other.ndim:
        return input * other
    if input.shape[-1] != other.shape[-1]:
        raise RuntimeError(
            "inner() the last dimension must match on both input tensors but got shapes "
            f"{list(input.shape)} and {list(other.shape)}"
        )
    return tensordot(input, other, ([-1], [-1]))

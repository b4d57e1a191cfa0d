"""Ops on large views that repeat their elements, as those of `expand` and `unfold` do.

Reading such a view would take far more memory than it covers. So dispatch offers the call to a form
here, which reads that memory itself: a block at a time, or only at the positions wanted. A form
returns None to decline. It learns the result's shape and dtype, or the error, from meta tensors.
"""

import functools
import inspect
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from jtorch._core import dtypes, geometry
from jtorch._core.settings import local
from jtorch._core.size import Shape, wrap_dim, wrap_dims
from jtorch._ops.blocks import block_size, elements_per_block, in_blocks
from jtorch._ops.creation.factories import arange, empty
from jtorch._ops.indexing.gathering import take_rows
from jtorch._ops.linalg.contractions import contracted, labelled_product
from jtorch._tensor import Exact, Index, Tensor, convert, is_dense, op, tape
from jtorch._tensor.dispatch.registry import REPEATED_FORMS
from jtorch._tensor.tape import SplitNode

Form = Callable[..., Any]

_LEAST_REPEATS = 4
# A gradient goes past a view to its base, so the view cannot have one. Only huge views pay that.
_LEAST_BYPASSED = 1 << 27
_VIEW_NODES = (tape.ViewNode, SplitNode, tape.StridedNode)

_BY_STAGES = "sum nansum mean prod any all logsumexp linalg_vector_norm"
_EXTREMA = "amax amin max min"
_OTHER_REDUCTIONS = "nanmean count_nonzero argmax argmin aminmax var std median kthvalue mode"


def _form(*names: str) -> Callable[[Form], Form]:
    def register(function: Form) -> Form:
        REPEATED_FORMS.update(dict.fromkeys(" ".join(names).split(), function))
        return function

    return register


def _is_tracked(tensor: Tensor) -> bool:
    return local.grad_enabled and tensor.requires_grad


def _span(tensor: Tensor) -> int:
    return geometry.span(tensor.shape, tensor.stride())


def _repeats(tensor: Tensor) -> bool:
    """Return whether a tensor is a view that is better read through `_memory`."""
    if not is_dense(tensor) or tensor.is_meta:
        return False
    count = tensor.numel()
    if not block_size(count, tensor.device) or count < _LEAST_REPEATS * _span(tensor):
        return False
    return not _is_tracked(tensor) or (
        count >= _LEAST_BYPASSED and _way_to_base(tensor) is not None
    )


def _way_to_base(view: Tensor) -> list[Any] | None:
    """Return the nodes between a view and its base, unless one may do more than move a gradient."""
    base, node, nodes = view._base, view.grad_fn, []
    if (
        base is None
        or base.dtype is not view.dtype
        or geometry.may_overlap(base.shape, base.stride())
    ):
        return None
    edge = base._history()
    while edge is None or node is not edge[0]:
        if not isinstance(node, _VIEW_NODES) or node.hooks is not None:
            return None
        nodes.append(node)
        node = node.next_functions[0][0]
    return nodes


def _memory(view: Tensor) -> Tensor:
    """Return a vector of the storage from a view's first element to its last."""
    source: Any = view.detach()
    if _is_tracked(view):
        source = view._base
        for node in _way_to_base(view) or ():
            node.is_bypassed = True
    return source.as_strided((_span(view),), (1,), view.storage_offset())


def compacted(tensor: Tensor, kept: Sequence[int] = ()) -> Tensor:
    """Return a large view with its expanded dimensions, except those `kept`, back at size 1."""
    if not _repeats(tensor):
        return tensor
    steps = tensor.stride()
    sizes = tuple(n if steps[dim] or dim in kept else 1 for dim, n in enumerate(tensor.shape))
    return tensor if sizes == tensor.shape else _memory(tensor).as_strided(sizes, steps)


def _on_meta(function: Form, arguments: dict[str, Any]) -> Any:
    def on_meta(each: Any) -> Any:
        if isinstance(each, list):
            return [*map(on_meta, each)]
        return (
            empty(each.shape, dtype=each.dtype, device="meta") if isinstance(each, Tensor) else each
        )

    return function(**{name: on_meta(each) for name, each in arguments.items()})


class _Window(NamedTuple):
    """An operand's place in its memory. Its leading dimensions are those cut into blocks."""

    shape: Shape
    strides: Shape

    def starts(self, rank: int) -> Array:
        """Return the position of the first element at each place of the leading dimensions."""
        return _positions(self.shape[:rank], self.strides[:rank])

    def read(self, memory: Array, starts: Array) -> Array:
        """Return the elements of the other dimensions, from each of some starts."""
        rank = starts.ndim
        sizes, steps = self.shape[rank:], self.strides[rank:]
        moving = [dim for dim in geometry.memory_order(steps) if sizes[dim] > 1 and steps[dim]]
        outer, run = list(moving), 1
        while outer and steps[outer[-1]] == run:
            run *= sizes[outer.pop()]
        offsets = _positions([sizes[dim] for dim in outer], [steps[dim] for dim in outer])
        positions = starts.reshape(-1, 1) + offsets.ravel()
        numbers = lax.GatherDimensionNumbers((1,), (), (0,))
        runs = lax.gather(memory, positions.reshape(-1, 1), numbers, (run,), mode="clip")
        block = runs.reshape(*starts.shape, *(sizes[dim] for dim in moving))
        block = block.transpose(*range(rank), *(rank + moving.index(dim) for dim in sorted(moving)))
        dims = [*range(rank), *(rank + dim for dim in sorted(moving))]
        return lax.broadcast_in_dim(block, starts.shape + sizes, dims)


def _positions(shape: Sequence[int], strides: Sequence[int]) -> Array:
    shape = [size if step else 1 for size, step in zip(shape, strides)]
    terms = [lax.broadcasted_iota("int64", shape, dim) * step for dim, step in enumerate(strides)]
    return sum(terms, jnp.zeros(shape, "int64"))


@op(symbolic=False)
def _in_blocks(
    memories: Sequence[Exact],
    windows: Sequence[Any],
    rank: int,
    limit: int,
    element: dtypes.dtype,
    source: Callable[..., Any],
    options: Sequence[Any],
) -> Any:
    places = [_Window(*each) for each in windows]

    def compute(operands: Any) -> Any:
        blocks = [place.read(x.ravel(), at) for place, (x, at) in zip(places, operands)]
        return source([convert(block, element) for block in blocks], *options)

    operands = [(x[(None,) * rank], place.starts(rank)) for x, place in zip(memories, places)]
    return in_blocks(compute, operands, rank, limit)


def _by_blocks(
    operands: Sequence[tuple[Tensor, Sequence[int | None]]], rank: int, *computation: Any
) -> Any:
    """Compute in blocks of `rank` dimensions, which lead each operand's listed dimensions."""
    memories, windows = [], []
    for tensor, dims in operands:
        tensor = tensor if (repeats := _repeats(tensor)) else tensor.contiguous()
        memories.append(_memory(tensor) if repeats else tensor.view(-1))
        pairs = [(1, 0) if dim is None else (tensor.shape[dim], tensor.stride(dim)) for dim in dims]
        windows.append(tuple(zip(*pairs)))
    viewed = [window for (tensor, _), window in zip(operands, windows) if _repeats(tensor)]
    # Each block adds to a gradient as large as the memory, so a smaller block would save nothing.
    block = max(elements_per_block(memories[0].device), *map(len, memories))
    limit = block // max(math.prod(shape[rank:]) for shape, _ in viewed)
    return _in_blocks(memories, windows, rank, limit, *computation)


def _reduce_block(blocks: Sequence[Array], source: Form, options: Sequence[Any]) -> Any:
    return source(blocks[0], **dict(options))


@_form(_BY_STAGES, _EXTREMA, _OTHER_REDUCTIONS)
def _reduction(function: Form, **arguments: Any) -> Any:
    (name, input), dim = next(iter(arguments.items())), arguments["dim"]
    if not _repeats(input) or (dim in ((), []) and function.__name__ in ("any", "all")):
        return None
    expected = _on_meta(function, arguments)
    reduced = sorted(wrap_dims(() if dim is None else dim, input.ndim)) or [*range(input.ndim)]
    kept = [each for each in range(input.ndim) if each not in reduced]
    if len(reduced) > 1 and block_size(math.prod(input.shape[at] for at in reduced), input.device):
        return _in_two_stages(function, arguments, max(reduced, key=input.size))
    if not kept:
        return None
    parts = expected if isinstance(expected, tuple) else (expected,)
    element = arguments.get("dtype") or (input if input.dtype.is_inexact else parts[0]).dtype
    element = element if element.is_inexact or arguments.get("dtype") else input.dtype
    element = dtypes.float32 if element.is_floating_point and element.itemsize < 4 else element
    options = {key: each for key, each in arguments.items() if key not in (name, "dim")}
    options["dim"] = len(kept) if len(reduced) == 1 else tuple(range(len(kept), input.ndim))
    source = inspect.unwrap(function), tuple(options.items())
    found = _by_blocks([(input, kept + reduced)], len(kept), element, _reduce_block, source)
    shape = [input.shape[each] for each in kept]
    results = [
        each.to(part.dtype)
        .view(each.shape[: len(kept)])
        .expand(shape)
        .contiguous()
        .view(part.shape)
        for each, part in zip(found if isinstance(found, tuple) else (found,), parts)
    ]
    return getattr(expected, "_make", tuple)(results) if parts is expected else results[0]


def _in_two_stages(function: Form, arguments: dict[str, Any], first: int) -> Tensor | None:
    """Reduce one dimension, and then that result, where the same op can finish the job."""
    (name, input), kind = next(iter(arguments.items())), function.__name__.strip("_")
    # Stages would share a gradient unevenly among equal extremes.
    if kind in _EXTREMA.split() and not _is_tracked(input):
        partial = getattr(input, f"a{kind[-3:]}")(first, True)
    elif kind in _BY_STAGES.split() and arguments.get("ord") != 0:
        partial = function(**{**arguments, "dim": first, "keepdim": True})
    else:
        return None
    return function(**{**arguments, name: partial})


def _product(expected: Tensor, operands: Sequence[Tensor], terms: Any, output: Any) -> Any:
    """Return an einsum in blocks of those of the result's dimensions that the views have."""
    compact = [
        compacted(each, [dim for dim, label in enumerate(term) if label not in output])
        for each, term in zip(operands, terms)
    ]
    if any(map(operator.is_not, compact, operands)):
        return labelled_product(compact, terms, output).expand(expected.shape).contiguous()
    viewed = {label for each, term in zip(operands, terms) if _repeats(each) for label in term}
    leading = [label for label in output if label in viewed]
    if not leading or any(len(set(term)) < len(term) for term in terms):
        return None
    moved = [(*leading, *(label for label in term if label not in leading)) for term in terms]
    made = (*leading, *(label for label in output if label not in leading))
    listed = [
        (each, [term.index(label) if label in term else None for label in labels])
        for each, term, labels in zip(operands, terms, moved)
    ]
    found = _by_blocks(listed, len(leading), expected.dtype, contracted, (moved, made))
    return found.permute([*map(made.index, output)]).expand(expected.shape).contiguous()


def _computes_as_given(operands: Sequence[Tensor]) -> bool:
    """Meta tensors would not show what autocast does, nor a mismatch of devices."""
    return not local.autocast and len({each.device for each in operands}) == 1


@_form("einsum")
def _einsum(function: Form, **arguments: Any) -> Any:
    if not _computes_as_given(arguments["operands"]):
        return None
    return _product(_on_meta(function, arguments), *arguments.values())


@_form("matmul mm bmm mv linear")
def _matrix_product(function: Form, **arguments: Any) -> Any:
    (left, right, *_), bias = arguments.values(), arguments.get("bias")
    if not _computes_as_given([left, right]) or arguments.get("out_dtype"):
        return None
    expected = _on_meta(function, arguments)
    right = right.t() if "weight" in arguments else right
    row, depth, column = 0, 1, 2
    terms = [
        (*range(2 - each.ndim, 0), *last) if each.ndim > 1 else (depth,)
        for each, last in ((left, (row, depth)), (right, (depth, column)))
    ]
    output = sorted({*terms[0], *terms[1]} - {depth})
    product = _product(expected, [left, right], terms, output)
    return product if product is None or bias is None else product + bias


@op()
def _at_positions(memory: Exact, coordinates: Sequence[Index], strides: Sequence[int]) -> Array:
    terms = [each.astype("int64") * step for each, step in zip(coordinates, strides)]
    return take_rows(memory, 0, functools.reduce(jnp.add, terms))


def _picked(input: Tensor, shape: Shape, given: dict[int, Tensor], axes: dict[int, int]) -> Tensor:
    """Return a view's elements at `given` indices, and along the others' `axes` of the result."""
    coordinates = [
        given[dim]
        if dim in given
        else arange(shape[axes[dim]], device=input.device).view(
            -1, *[1] * (len(shape) - 1 - axes[dim])
        )
        for dim in range(input.ndim)
    ]
    return _at_positions(_memory(input), coordinates, input.stride())


@_form("gather values_at")
def _gather(function: Form, **arguments: Any) -> Any:
    input, dim, index = arguments.values()
    if not _repeats(input) or index.device != input.device or not index.numel():
        return None
    shape, dim = _on_meta(function, arguments).shape, wrap_dim(dim, input.ndim)
    index = index if index.ndim == input.ndim else index.unsqueeze(dim)
    return _picked(input, index.shape, {dim: index}, dict(enumerate(range(input.ndim)))).view(shape)


@_form("take_along_dim")
def _take_along_dim(function: Form, input: Tensor, dim: int, index: Tensor) -> Any:
    if not _repeats(input):
        return None
    shape = _on_meta(function, {"input": input, "dim": dim, "index": index}).shape
    input = input.expand(*shape[:dim], -1, *shape[dim + 1 :])
    return input.gather(dim, index.where(index >= 0, index + input.shape[dim]).expand(shape))


@_form("index")
def _index(function: Form, input: Tensor, indices: Sequence[Any], dims: Sequence[int]) -> Any:
    if not _repeats(input):
        return None
    shape = _on_meta(function, {"input": input, "indices": indices, "dims": dims}).shape
    kept = [dim for dim in range(input.ndim) if dim not in dims]
    at = dims[0] if dims[-1] - dims[0] < len(dims) else 0
    axes = {dim: n if n < at else n + len(shape) - len(kept) for n, dim in enumerate(kept)}
    after = (..., *[None] * (len(kept) - at))
    given = {dim: (indices[dim] % input.shape[dim])[after] for dim in dims}
    return _picked(input, shape, given, axes)


@_form("index_select")
def _index_select(function: Form, input: Tensor, dim: int, index: Tensor) -> Any:
    if not _repeats(input):
        return None
    shape = _on_meta(function, {"input": input, "dim": dim, "index": index}).shape
    dim = wrap_dim(dim, input.ndim)
    given = {dim: index.view(-1, *[1] * (input.ndim - 1 - dim))}
    return _picked(input, shape, given, dict(enumerate(range(input.ndim))))

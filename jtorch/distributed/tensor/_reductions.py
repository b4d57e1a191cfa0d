"""Sums, extrema and norms of a DTensor. Each rank reduces its shard, and then their results."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jtorch
from jtorch import Tensor
from jtorch._core.size import wrap_dim
from jtorch._tensor import NUMPY_KEYWORDS, deliver
from jtorch.distributed.tensor._dtensor import (
    DTensor,
    Function,
    assembled,
    local_of,
    on_whole_copies,
    stacked,
)
from jtorch.distributed.tensor._forms import elementwise, form_of
from jtorch.distributed.tensor._sharding import Sharding, shard_size

Dims = int | Sequence[int] | None
# Takes a tensor, `dim` and `keepdim`.
Reduction = Callable[..., Tensor]


def _reduced(
    input: DTensor, dim: Dims, keepdim: bool, within: Reduction, across: Reduction
) -> DTensor:
    """Apply `within` to each shard, and `across` to the results of those that are not empty."""
    shape, (mesh, split) = input._spec.shape, input._sharding
    dims = _listed(dim, len(shape))
    local = input.to_local()
    if input.numel() and not all(local.shape[each] for each in dims):
        # An extremum of nothing would raise. This rank's result is not used, but keeps its history.
        local = local.sum(dims, keepdim=True).to(local.dtype)
    local = within(local, dim=dims, keepdim=True)
    for axis, each in input._sharding.splits():
        if each in dims and shape[each]:
            filled = shard_size(shape[each], shard_size(shape[each], mesh.size(axis)))
            local = across(stacked(local, mesh, axis)[:filled], dim=0, keepdim=False)
    kept = [each for each in range(len(shape)) if keepdim or each not in dims]
    sharding = Sharding(
        mesh, tuple([None if d in dims or d is None else kept.index(d) for d in split])
    )
    whole = tuple([1 if each in dims else shape[each] for each in kept])
    return assembled(local.reshape(sharding.local_shape(whole)), sharding, whole)


def _listed(dim: Dims, ndim: int) -> tuple[int, ...]:
    dims = [dim] if isinstance(dim, int) else dim or range(ndim)
    return tuple([wrap_dim(each, ndim) for each in dims])


def _reduction_form(names: str) -> Callable[[Function], Function]:
    """Declare a reduction of a sharded tensor. It returns None for arguments that it lacks."""

    def declare(reduction: Function) -> Function:
        @form_of(names)
        def form(func: Function, *args: Any, out: Any = None, **kwargs: Any) -> Any:
            for alias, name in NUMPY_KEYWORDS.items():
                if alias in kwargs and name not in kwargs:
                    kwargs[name] = kwargs.pop(alias)
            input = args[0] if args else None
            is_sharded = isinstance(input, DTensor) and not input._sharding.is_replicated
            result = reduction(func, *args, **kwargs) if is_sharded else None
            if result is None:
                result = on_whole_copies(func, *args, **kwargs)
            return result if out is None else deliver(result, out)

        return reduction

    return declare


@_reduction_form("all amax amin any")
def _alike(func: Function, input: DTensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return _reduced(input, dim, keepdim, func, func)


@form_of("max min")
def _extremum(func: Function, *args: Any, **kwargs: Any) -> Any:
    others = [*args[1:], *kwargs.values()]
    if args and not others:
        return getattr(args[0], f"a{func.__name__}")()
    is_pair = "other" in kwargs or any(isinstance(each, Tensor) for each in args[1:])
    return (elementwise if is_pair else on_whole_copies)(func, *args, **kwargs)


@_reduction_form("sum mean")
def _sum(
    func: Function, input: DTensor, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor | None:
    result = func(input._local_tensor.new_ones(()), dtype=dtype).dtype
    add = functools.partial(jtorch.sum, dtype=_widened(result))
    cast: Any = input.to(dtype)
    total: Tensor = _reduced(cast, dim, keepdim, add, add)
    if func.__name__ == "mean":
        total = total / math.prod(input.shape[each] for each in _listed(dim, input.ndim))
    return total.to(result)


def _widened(dtype: jtorch.dtype) -> jtorch.dtype:
    """Partial results in 16 bits would be rounded twice, and could overflow."""
    return jtorch.promote_types(dtype, jtorch.float32) if dtype.is_floating_point else dtype


@_reduction_form("vector_norm")
def _vector_norm(
    func: Any,
    x: DTensor,
    ord: float = 2,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: Any = None,
) -> Tensor:
    norm = functools.partial(jtorch.linalg.vector_norm, ord=ord)
    result = norm(x._local_tensor.new_ones(1), dtype=dtype).dtype
    wide: Any = x.to(_widened(dtype or x.dtype))
    return _reduced(wide, dim, keepdim, norm, norm if ord else jtorch.sum).to(result)


@_reduction_form("norm")
def _norm(
    func: Function,
    input: DTensor,
    p: Any = None,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    ord: Any = None,
    dtype: Any = None,
) -> Tensor | None:
    order = p if ord is None else ord
    is_matrix_norm = func is jtorch.linalg.norm and len(_listed(dim, input.ndim)) > 1
    if order in (None, "fro"):
        order = 2
    elif isinstance(order, str) or is_matrix_norm:
        return None
    return _vector_norm(func, input, order, dim, keepdim, dtype=dtype)


def over_shards(local: Tensor, like: DTensor) -> Tensor:
    """Return, as a vector, a number from each of the ranks that hold different parts of `like`."""
    mesh = like.device_mesh
    for axis, _ in like._sharding.splits():
        local = stacked(local.to(mesh.device_type), mesh, axis).to(local.device)
    return local.reshape(-1)


@form_of("_unscale_in_place")
def _unscaled(func: Function, grads: list[Tensor], factor: float) -> Tensor:
    """GradScaler must skip a step on every rank if any shard has overflowed."""
    finite = func([*map(local_of, grads)], factor)
    kinds = {grad._sharding: grad for grad in grads if isinstance(grad, DTensor)}
    for grad in kinds.values():
        finite = over_shards(finite, grad).all()
    return finite

"""The functions that work on a DTensor shard by shard: elementwise ops, conversions and fills."""

from collections.abc import Callable
from typing import Any

import jtorch
from jtorch import Tensor, _ops
from jtorch._core.pytree import instances_in
from jtorch._core.size import Shape, as_shape, broadcast_shape
from jtorch.distributed.tensor._dtensor import (
    FORMS,
    DTensor,
    Function,
    assembled,
    call_on_shards,
    check_not_mixed,
    is_in_place,
    local_of,
    local_under,
    on_whole_copies,
)
from jtorch.distributed.tensor._sharding import Sharding

_ELEMENTWISE = """
    abs acos acosh add addcdiv addcmul angle asin asinh atan atan2 atanh bitwise_and
    bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift bitwise_xor ceil clamp clamp_max
    clamp_min conj_physical copy copysign cos cosh deg2rad digamma div elu eq erf erfc erfinv exp
    exp2 expm1 fill float_power floor floor_divide fmax fmin fmod frac frexp ge gelu gt hardtanh
    heaviside hypot isclose isfinite isinf isnan isneginf isposinf ldexp le leaky_relu lerp lgamma
    log log10 log1p log2 logaddexp logaddexp2 logical_and logical_not logical_or logical_xor logit
    lt masked_fill maximum minimum mul nan_to_num ne neg nextafter positive pow rad2deg reciprocal
    relu remainder round rsqrt rsub sgn sigmoid sign signbit silu sin sinc sinh softplus softshrink
    sqrt square sub tan tanh true_divide trunc where xlogy zero
"""
_OPERATORS = "and div eq floordiv lshift mod ne or pow rshift sub truediv xor"


def form_of(names: str) -> Callable[[Function], Function]:
    """Declare how DTensor carries out some functions."""

    def declare(form: Function) -> Function:
        FORMS.update(dict.fromkeys(names.split(), form))
        return form

    return declare


@form_of("""
    __len__ backward detach_ dim dim_order element_size get_device grad is_complex
    is_floating_point is_same_size is_signed kaiming_uniform_ constant_ numel register_hook
    register_post_accumulate_grad_hook requires_grad_ result_type retain_grad size stride
""")
@form_of(" ".join(name for name in vars(_ops) if name.startswith("_foreach_")))
def _unchanged(func: Any, *args: Any, **kwargs: Any) -> Any:
    """These read no elements, or are written in terms of others."""
    return func.__wrapped__(*args, **kwargs)


@form_of("data_ptr is_contiguous is_pinned is_shared record_stream storage_offset")
def _of_the_shard(func: Function, *args: Any, **kwargs: Any) -> Any:
    return func(*map(local_of, args), **kwargs)


@form_of("detach")
def _detach(func: Function, input: DTensor) -> Tensor:
    return input.detach()


@form_of(" ".join(f"{name} {name}_" for name in _ELEMENTWISE.split()))
@form_of(" ".join(f"__{name}__ __r{name}__ __i{name}__" for name in _OPERATORS.split()))
def elementwise(func: Function, *args: Any, **kwargs: Any) -> Any:
    """Give the operands one sharding, and apply the function to their shards."""
    tensors = [each for each in (*args, *kwargs.values()) if isinstance(each, Tensor)]
    if func.__name__ == "where" and len(args) + len(kwargs) == 1:
        return on_whole_copies(func, *args, **kwargs)
    check_not_mixed(func, tensors)
    shape = tuple(broadcast_shape(*(each._spec.shape for each in tensors)))
    target = args[0] if is_in_place(func.__name__) else kwargs.get("out")
    if isinstance(target, Tensor) and target.shape != shape:
        raise RuntimeError(
            f"output with shape {list(target.shape)} doesn't match the broadcast shape "
            f"{list(shape)}"
        )
    distributed = [each for each in tensors if isinstance(each, DTensor)]
    if isinstance(target, DTensor):
        sharding = target._sharding
    elif target is not None:
        sharding = distributed[0]._sharding.replicated()
    else:
        sharding = _result_sharding(distributed, shape)

    def unwrap(operand: Tensor) -> Tensor:
        if operand is target and not isinstance(operand, DTensor):
            return operand
        own, extra = operand._spec.shape, len(shape) - operand.ndim
        dims, broadcast = list(sharding.dims), []
        for axis, dim in sharding.splits():
            is_split = dim >= extra and own[dim - extra] == shape[dim]
            dims[axis] = dim - extra if is_split else None
            broadcast += [] if is_split else [axis]
        return local_under(operand, Sharding(sharding.mesh, tuple(dims)), broadcast)

    return call_on_shards(func, args, kwargs, unwrap, lambda r: assembled(r, sharding, shape))


@form_of("__setitem__")
def _assign(func: Function, input: Tensor, index: Any, value: Any) -> None:
    """A number can be written anywhere, as to an embedding's padding row."""
    is_fill = isinstance(value, int | float) and not instances_in(index, DTensor)
    if not (isinstance(input, DTensor) and is_fill):
        on_whole_copies(func, input, index, value)
        return
    chosen = input._local_tensor.new_zeros(input.shape, dtype=jtorch.bool)
    chosen[index] = True
    input.masked_fill_(input._like(input._sharding.cut(chosen)), value)


def _result_sharding(operands: list[DTensor], shape: Shape) -> Sharding:
    """Along each dimension of the mesh, follow the first operand that is split."""
    dims: list[int | None] = [None] * operands[0].device_mesh.ndim
    for operand in operands:
        for axis, own in operand._sharding.splits():
            dim = own + len(shape) - operand.ndim
            is_free = axis < len(dims) and dims[axis] is None and dim not in dims
            if is_free and operand.shape[own] == shape[dim]:
                dims[axis] = dim
    return Sharding(operands[0].device_mesh, tuple(dims))


@form_of("""
    bfloat16 bool byte cdouble cfloat char clone contiguous cpu cuda double empty_like float
    full_like half int long ones_like pin_memory share_memory_ short to type type_as zeros_like
""")
def _converted(func: Function, input: Tensor, *args: Any, **kwargs: Any) -> Any:
    """Any other tensor among the arguments gives only a dtype and a device."""
    args, kwargs = [*map(local_of, args)], {key: local_of(each) for key, each in kwargs.items()}  # type: ignore[assignment]
    if not isinstance(input, DTensor):
        return func(input, *args, **kwargs)
    result = func(local := input.to_local(), *args, **kwargs)
    if result is local or not isinstance(result, Tensor):
        return input if result is local else result
    return _made(result, input._sharding, input._spec.shape)


def _made(local: Tensor, sharding: Sharding, shape: Shape) -> Tensor:
    """Return a DTensor, which is a leaf if a factory has made its shard one that requires grad."""
    if local.is_leaf and local.requires_grad:
        return assembled(local.detach(), sharding, shape).requires_grad_()
    return assembled(local, sharding, shape)


@form_of("new_empty new_full new_ones new_tensor new_zeros")
def _new(func: Function, input: DTensor, *args: Any, **kwargs: Any) -> Tensor:
    """A tensor of the same shape has the same sharding, and any other is replicated."""
    sharding = input._sharding.replicated()
    if func.__name__ != "new_tensor":
        count = 1 if func.__name__ == "new_full" else len(args)
        sizes, args = (kwargs.pop("size"),) if "size" in kwargs else args[:count], args[count:]
        if (shape := as_shape(sizes)) == input.shape:
            sharding = input._sharding
        local = func(input._local_tensor, sharding.local_shape(shape), *args, **kwargs)
        return _made(local, sharding, shape)
    local = func(input._local_tensor, *args, **kwargs)
    return _made(local, sharding, local._spec.shape)


def drawn(whole: Tensor, sharding: Sharding) -> Tensor:
    """Return this rank's shard of some random numbers. Copies agree even if the seeds do not."""
    copies = [axis for axis, dim in enumerate(sharding.dims) if dim is None]
    return sharding.from_first_ranks(sharding.cut(whole), copies)


@form_of("""
    bernoulli_ cauchy_ exponential_ geometric_ log_normal_ normal_ random_ uniform_ rand_like
    randint_like randn_like
""")
def _sampled(func: Any, *args: Any, **kwargs: Any) -> Any:
    """Each rank draws the whole, so that a seed gives the same tensor on any number of ranks."""
    if func.__module__ == "jtorch.nn.init":
        return _unchanged(func, *args, **kwargs)
    input, *others = args or [kwargs.pop("input")]
    if not isinstance(input, DTensor) or any(isinstance(each, Tensor) for each in others):
        return on_whole_copies(func, input, *others, **kwargs)
    whole = func(input._local_tensor.new_empty(input.shape), *others, **kwargs)
    result = input._like(drawn(whole, input._sharding))
    if is_in_place(func.__name__):
        return input.copy_(result)
    return result.requires_grad_(whole.requires_grad)


@form_of("equal allclose")
def _compared(func: Function, input: Tensor, other: Tensor, *args: Any, **kwargs: Any) -> bool:
    if func.__name__ == "equal":
        return input.shape == other.shape and bool((input == other).all())
    return bool(jtorch.isclose(input, other, *args, **kwargs).all())

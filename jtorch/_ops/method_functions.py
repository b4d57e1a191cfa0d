"""The methods of Tensor that are top-level functions as well, such as `numel(x)` and `sqrt_(x)`."""

import inspect
from collections.abc import Callable
from typing import Any, TypeGuard

from jtorch._tensor import (
    DeferredSignature,
    Tensor,
    TypedStorage,
    UntypedStorage,
    is_dense,
    is_overridable,
)

_NAMES = """
    abs_ acos_ acosh_ arccos_ arccosh_ arcsin_ arcsinh_ arctan_ arctanh_ asin_ asinh_ atan_ atanh_
    ceil_ clamp_ clamp_max_ clamp_min_ clip_ clone conj_physical_ cos_ cosh_ deg2rad_ detach detach_
    erf_ erfc_ exp_ exp2_ expm1_ fill_ fix_ floor_ frac_ gcd_ get_device i0_ index_put_ is_complex
    is_floating_point is_nonzero is_same_size is_signed lcm_ ldexp_ log_ log10_ log1p_ log2_ logit_
    nan_to_num_ neg_ negative_ numel rad2deg_ reciprocal_ resize_as_ round_ rsqrt_ sigmoid_ sin_
    sinc_ sinh_ sqrt_ square_ tan_ tanh_ trunc_ xlogy_ zero_ addmv_ is_inference
"""

__all__ = ["is_storage", "is_tensor", *_NAMES.split()]


def is_tensor(obj: object, /) -> TypeGuard[Tensor]:
    """Return whether `obj` is a tensor."""
    return isinstance(obj, Tensor)


def is_storage(obj: Any, /) -> bool:
    """Return whether `obj` is a storage."""
    return isinstance(obj, UntypedStorage | TypedStorage)


def _function_of_method(name: str) -> Callable[..., Any]:
    def function(input: Tensor, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(input, Tensor):
            raise TypeError(
                f"{name}(): argument 'input' must be Tensor, not {type(input).__name__}"
            )
        method = getattr(Tensor if is_dense(input) else type(input), name)
        # Handlers have been offered this call already.
        return (method.__wrapped__ if is_overridable(method) else method)(input, *args, **kwargs)

    def signature() -> inspect.Signature:
        found = inspect.signature(getattr(Tensor, name), eval_str=True)
        first, *rest = found.parameters.values()
        return found.replace(parameters=[first.replace(name="input", annotation=Tensor), *rest])

    function.__name__ = function.__qualname__ = name
    function.__doc__ = getattr(Tensor, name).__doc__
    function.__signature__ = DeferredSignature(signature)  # type: ignore[attr-defined]
    return function


globals().update({name: _function_of_method(name) for name in _NAMES.split()})

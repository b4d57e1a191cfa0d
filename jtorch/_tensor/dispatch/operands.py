"""What an op's annotations and its `dtypes=` rule mean."""

import enum
import functools
import inspect
import types
import typing
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple

from jax import Array

from jtorch._core import promotion
from jtorch._core.devices import CPU, META, device
from jtorch._core.dtypes import dtype
from jtorch._core.settings import get_default_dtype
from jtorch._engine.value import Spec


class Role(enum.Enum):
    """How an argument reaches an op's function."""

    STATIC = "is fixed when the op is traced"
    ARRAY = "must be Tensor"
    OPERAND = "must be Tensor or Number"
    EXACT = "must be a Tensor"
    INDEX = "must be a Tensor of indices"
    SCALAR = "must be Number"


# Plain `Array` is a tensor, converted to the op's dtype. The others are:
Operand = Annotated[Array, Role.OPERAND]  # a tensor or a Python number, converted likewise
Exact = Annotated[Array, Role.EXACT]  # a tensor that keeps its dtype, such as a mask
Index = Annotated[Array, Role.INDEX]  # the same, and it may be on the CPU when the op is not
Scalar = Annotated[Any, Role.SCALAR]  # a number that may change without a compile, weakly typed

PROMOTED = (Role.ARRAY, Role.OPERAND)


class Parameter(NamedTuple):
    """One parameter of an op."""

    declared: inspect.Parameter
    role: Role
    is_list: bool
    is_optional: bool


def parameters_of(function: Callable[..., Any]) -> list[Parameter]:
    """Return the parameters of an op's function, with the roles that their annotations give."""
    declared = inspect.signature(function, eval_str=True).parameters.values()
    return [Parameter(each, *_classify(each.annotation)) for each in declared]


@functools.cache
def _classify(hint: Any) -> tuple[Role, bool, bool]:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint is Array:
        return Role.ARRAY, False, False
    if origin is Annotated and isinstance(arguments[1], Role):
        return arguments[1], False, False
    if origin in (typing.Union, types.UnionType) and arguments[1:] == (type(None),):
        role, is_list, _ = _classify(arguments[0])
        return role, is_list, True
    if origin in (list, Sequence):
        role, _, is_optional = _classify(arguments[0])
        return role, role is not Role.STATIC, is_optional
    return Role.STATIC, False, False


class Dtypes(NamedTuple):
    """The dtypes that an op accepts, and the one it computes in."""

    kinds: str = "bifc"  # booleans, integers, floats, complex numbers
    mixes: bool = True  # whether tensors of different dtypes are promoted or refused
    to_float: bool = False  # whether booleans and integers become the default float

    def resolve(self, name: str, operands: Sequence[tuple[int, dtype]]) -> dtype:
        """Return the dtype for operands that are each a promotion tier and a dtype."""
        tensors = dict.fromkeys(each for tier, each in operands if tier != promotion.NUMBER)
        if not self.mixes and len(tensors) > 1:
            listed = " and ".join(each.title for each in tensors)
            raise RuntimeError(
                f"{name}: expected all tensors to have the same dtype, but got {listed}. "
                "Convert them with .to(dtype)."
            )
        common = promotion.common_dtype(operands)
        if common.kind not in self.kinds:
            raise NotImplementedError(f"\"{name}\" not implemented for '{common.title}'")
        return get_default_dtype() if self.to_float and not common.is_inexact else common


ANY = Dtypes()
NUMERIC = Dtypes("ifc")
REAL = Dtypes("bif")
INTEGRAL = Dtypes("bi")
FLOATING = Dtypes(to_float=True)
REAL_FLOATING = Dtypes("bif", to_float=True)
SAME = Dtypes(mixes=False)
SAME_FLOATING = Dtypes("fc", mixes=False)
SAME_REAL_FLOATING = Dtypes("f", mixes=False)


def common_device(name: str, tensors: Sequence[tuple[Role, Spec]]) -> device:
    """Return where an op runs: with its first tensor that is not on the CPU."""
    where = next((spec.device for _, spec in tensors if spec.device is not CPU), CPU)
    for role, spec in tensors:
        travels = spec.device is CPU and (role is Role.INDEX or not spec.shape)
        if spec.device is not where and not travels:
            hint = " Meta tensors hold no data." if META in (where, spec.device) else ""
            raise RuntimeError(
                f"{name}: Expected all tensors to be on the same device, but found at least two "
                f"devices, {where} and {spec.device}!{hint}"
            )
    return where

"""PyTorch's rules for the dtype of a result."""

from collections.abc import Iterable

from jtorch._core import dtypes
from jtorch._core.dtypes import dtype
from jtorch._core.settings import get_default_dtype

_RANK = {"b": 0, "i": 1, "f": 2, "c": 3}
_STORAGE_ONLY = ("float8", "uint16", "uint32", "uint64")

# An operand changes the result only from a higher tier, or with a higher kind of number.
DIMENSIONED, ZERO_DIM, NUMBER = range(3)


def promote_types(type1: dtype, type2: dtype) -> dtype:
    """Return the smallest dtype that is at least as wide as both, in kind and in size."""
    if type1 is type2:
        return type1
    low, high = sorted((type1, type2), key=lambda d: (_RANK[d.kind], d.itemsize))
    for limited, other in ((low, high), (high, low)):
        if limited.name.startswith(_STORAGE_ONLY) and (limited.is_inexact or other.kind != "f"):
            raise RuntimeError(
                f"Promotion for {limited} is not supported, attempted to promote "
                f"{type1.title} and {type2.title}. Convert one of them first."
            )
    if high.is_complex:
        return dtypes.complex128 if low is dtypes.float64 else high
    if low.kind == high.kind and low.itemsize == high.itemsize:
        return dtypes.float32 if low.is_floating_point else dtypes.int16
    return high


def can_cast(from_: dtype, to: dtype) -> bool:
    """Return whether a result of dtype `from_` may be written into a tensor of dtype `to`."""
    return _RANK[from_.kind] <= _RANK[to.kind]


def number_dtype(kind: type) -> dtype:
    """Return the dtype that a type of Python number has on its own."""
    if kind is float:
        return get_default_dtype()
    return get_default_dtype().to_complex() if kind is complex else dtypes.BY_PYTHON[kind]


def common_dtype(operands: Iterable[tuple[int, dtype]]) -> dtype:
    """Return the dtype in which operands, each a tier and a dtype, are combined."""
    tiers: dict[int, dtype] = {}
    for tier, each in operands:
        tiers[tier] = promote_types(tiers.get(tier, each), each)
    result, *weaker = (tiers[tier] for tier in sorted(tiers))
    for each in weaker:
        if _RANK[each.kind] > _RANK[result.kind]:
            result = result.to_complex() if result.is_floating_point else each
    return result

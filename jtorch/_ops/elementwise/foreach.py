"""The `_foreach_` functions, with which optimizers outside PyTorch apply an op to lists.

Each is a plain loop: the queue fuses its calls anyway.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from jtorch._tensor import Tensor, update

_WITH_BOTH_FORMS = """
    abs acos add addcdiv addcmul asin atan ceil clamp_max clamp_min cos cosh div erf erfc exp expm1
    floor frac lerp lgamma log log10 log1p log2 maximum minimum mul neg pow reciprocal round rsqrt
    sigmoid sign sin sinh sqrt sub tan tanh trunc
"""
_WITH_ONE_FORM = "clone copy_ max norm zero_"

# The methods that take their arguments differently, or go by another name.
_ADAPTED: dict[str, Callable[..., Tensor]] = {
    "addcdiv": lambda x, a, b, value=1: x.addcdiv(a, b, value=value),
    "addcmul": lambda x, a, b, value=1: x.addcmul(a, b, value=value),
    "maximum": lambda x, other: x.clamp_min(other),
    "minimum": lambda x, other: x.clamp_max(other),
    "norm": lambda x, ord=2, dtype=None: x.norm(ord, dtype=dtype),
    "pow": lambda x, exponent: x**exponent,
}


def _over_lists(name: str, method: str, in_place: bool) -> Callable[..., Any]:
    def foreach(*arguments: Any, **options: Any) -> Any:
        if name.startswith("_foreach_addc") and isinstance(arguments[-1], Tensor):
            arguments = (*arguments[:-1], arguments[-1].tolist())  # A factor for each tensor.
        given = [*arguments, *options.values()]
        lengths = {len(each) for each in given if isinstance(each, Sequence)}
        if len(lengths) != 1 or 0 in lengths:
            raise RuntimeError(
                f"{name}: Tensor lists must have the same number of tensors, and at least one, "
                f"but their lengths are {sorted(lengths)}"
            )
        apply, results = _ADAPTED.get(method) or getattr(Tensor, method), []
        for position in range(lengths.pop()):
            row = [each[position] if isinstance(each, Sequence) else each for each in given]
            keywords = dict(zip(options, row[len(arguments) :]))
            call = functools.partial(apply, *row[: len(arguments)], **keywords)
            results.append(update(row[0], call) if in_place else call())
        return arguments[0] if name.endswith("_") else tuple(results)

    foreach.__name__ = foreach.__qualname__ = name
    foreach.__doc__ = f"Apply `{name.removeprefix('_foreach_')}` to each tensor of a list."
    return foreach


__all__ = []
for _methods, _suffixes in ((_WITH_BOTH_FORMS, ("", "_")), (_WITH_ONE_FORM, ("",))):
    for _method in _methods.split():
        for _suffix in _suffixes:
            __all__.append(f"_foreach_{_method}{_suffix}")
            globals()[__all__[-1]] = _over_lists(__all__[-1], _method, in_place=bool(_suffix))

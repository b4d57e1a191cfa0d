"""How a primitive's NumPy translation is declared."""

import enum
import functools
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from jtorch._core.dtypes import BY_NUMPY
from jtorch._engine.flat_jaxpr import Equation

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Rule(NamedTuple):
    """A primitive's translation."""

    # Takes the equation and its inputs' names. Returns a Python expression, which is a sequence
    # if there are several results, or None if this use of the primitive is not covered.
    emit: Callable[..., str | None]
    # Whether it works element by element, so that its inputs need not be broadcast first.
    elementwise: bool = False
    # The time that XLA saves on each element, as a multiple of an addition's. A view is free, and
    # a primitive that XLA runs more slowly than NumPy does has a negative weight.
    weight: float = 1.0
    # How many simple primitives it counts as, for its time to set up in Python and to compile.
    primitives: int = 1
    # Takes the equation. Returns the further elements that it moves, and the operations inside its
    # matrix products.
    work: Callable[[Equation], tuple[Any, Any]] | None = None
    # Whether the result is the first input, changed in place. The expression then gives a C
    # function that makes the change.
    in_place: bool = False
    # The parameters that hold jaxprs. `emit` gets a function for each, before the inputs.
    bodies: tuple[str, ...] = ()
    # Whether the result is new memory, which a later primitive may reuse.
    allocates: bool = False
    # Whether `emit` also takes `out`: the name of an array that the expression may fill and
    # return, or None. For an elementwise primitive, that array may be an input.
    takes_out: bool = False
    # Takes the equation. Returns how many leading axes the expression treats alike and apart,
    # whatever their sizes. Those of an elementwise primitive all are.
    parallel_axes: Callable[[Equation], int] | None = None


RULES: dict[str, Rule] = {}
# What emitted expressions can name. Looking a name up in `np` takes a fifth of a tiny call's time,
# so dtypes and ufuncs are here too, as `float32_` and `exp_`.
NAMESPACE: dict[str, Any] = {
    "np": np,
    "partial": functools.partial,
    "floordiv": operator.floordiv,
    "mod": operator.mod,
    **{f"{dtype.name}_": dtype.type for dtype in BY_NUMPY},
    **{f"{name}_": each for name, each in vars(np).items() if isinstance(each, np.ufunc)},
}


def rule(*names: str, **options: Any) -> Callable[[_Function], _Function]:
    """Declare the decorated function as the translation of the named primitives. See `Rule`."""

    def register(emit: _Function) -> _Function:
        RULES.update(dict.fromkeys(names, Rule(emit, **options)))
        return emit

    return register


def helper(function: _Function) -> _Function:
    """Let emitted expressions call the decorated function by its name."""
    NAMESPACE[function.__name__] = function
    return function


def source(value: Any) -> str:
    """Return Python source for a primitive's parameter, which may hold symbolic sizes."""
    if value is None or (isinstance(value, str | int) and not isinstance(value, enum.Enum)):
        return repr(value)
    if isinstance(value, tuple | list):
        return "(" + "".join(f"{source(item)}, " for item in value) + ")"
    if isinstance(value, np.dtype):
        return _dtype_source(value)
    if isinstance(value, np.generic):
        return source(value.item())
    if isinstance(value, float):
        return f"float('{value}')"
    if isinstance(value, enum.Enum):
        return repr(value.name)
    text = str(value).replace("^", "**")
    return text if text.isidentifier() else f"({text})"


@functools.cache
def _dtype_source(dtype: np.dtype) -> str:
    return f"{dtype.name}_" if dtype in BY_NUMPY else f"np.dtype({dtype.name!r}).type"


def invocation(function: Callable[..., Any], arrays: Sequence[str], *parameters: Any) -> str:
    """Return source that calls a helper on some named arrays, then on parameters."""
    return f"{function.__name__}({', '.join([*arrays, *map(source, parameters)])})"


def applied(function: str, arguments: Sequence[str], out: str | None) -> str:
    """Return source that calls a ufunc, or a helper that takes `out` as they do."""
    return f"{function}({', '.join([*arguments, f'out={out}'] if out else arguments)})"


def size_source(shape: Iterable[Any]) -> str:
    """Return source for the number of elements in a shape, which is digits if that is known."""
    known, symbolic = 1, []
    for size in shape:
        if isinstance(size, int):
            known *= size
        else:
            symbolic.append(source(size))
    return "*".join(symbolic if symbolic and known == 1 else [str(known), *symbolic])


def by_size(shape: Iterable[Any], limit: int, small: str, large: str) -> str:
    """Return source that gives `small` if a shape has under `limit` elements, or else `large`."""
    size = size_source(shape)
    if size.isdigit():
        return small if int(size) < limit else large
    return f"({small} if {size} < {limit} else {large})"


def is_one(size: Any) -> bool:
    """Return whether a size is 1. A symbolic one never is, and would be slow to compare."""
    return isinstance(size, int) and size == 1


def without_ones(shape: Iterable[Any]) -> list[Any]:
    """Return the sizes of a shape other than 1."""
    return [size for size in shape if not is_one(size)]


@functools.cache
def is_narrow(dtype: np.dtype) -> bool:
    """Return whether NumPy must widen a floating dtype to compute with it quickly or accurately."""
    return dtype.itemsize < 4 and "float" in dtype.name

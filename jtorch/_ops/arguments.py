"""Checks of arguments that an op's annotations cannot express."""

from typing import Any

from jtorch._tensor import Tensor


def refuse_two_numbers(input: Any, other: Any) -> None:
    """Raise unless one operand of a binary op is a tensor."""
    if not (isinstance(input, Tensor) or isinstance(other, Tensor)):
        raise TypeError(f"expected at least one Tensor, but got {input!r} and {other!r}")


def refuse_out_of_another_dtype(result: Any, out: Any) -> None:
    """Raise if `out=` would have to convert a result."""
    pairs = zip(result, out) if isinstance(out, tuple | list) else [(result, out)]
    for made, target in pairs:
        if isinstance(target, Tensor) and target.dtype is not made.dtype:
            raise RuntimeError(
                f"Expected out tensor to have dtype {made.dtype}, but got {target.dtype} instead"
            )

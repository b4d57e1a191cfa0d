"""Comparisons and inputs for tests."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

import jtorch
from jtorch import Tensor
from jtorch._core import dtypes
from jtorch._tensor import is_dense
from jtorch.distributed.tensor._dtensor import whole_of

__all__ = ["assert_close", "make_tensor"]

# Relative and absolute. Other dtypes must be equal.
_TOLERANCES = {
    dtypes.float16: (1e-3, 1e-5),
    dtypes.bfloat16: (1.6e-2, 1e-5),
    dtypes.float32: (1.3e-6, 1e-5),
    dtypes.float64: (1e-7, 1e-7),
}
_NUMBERS = (int, float, complex, np.number, np.bool_)


def assert_close(
    actual: Any,
    expected: Any,
    *,
    allow_subclasses: bool = True,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    check_device: bool = True,
    check_dtype: bool = True,
    check_layout: bool = True,
    check_stride: bool = False,
    msg: str | Callable[[str], str] | None = None,
) -> None:
    """Raise AssertionError unless `abs(actual - expected) <= atol + rtol * abs(expected)`.

    It takes tensors, arrays, numbers, and sequences and mappings of them. The default tolerances
    depend on the dtype. `msg` replaces the message, or is a function of it.
    """
    __tracebackhide__ = True
    if (rtol is None) != (atol is None):
        raise ValueError("Both 'rtol' and 'atol' must be either specified or omitted")
    checked = {"layout": check_layout, "device": check_device, "dtype": check_dtype}
    attributes = ["shape", *(name for name, wanted in checked.items() if wanted)]
    for path, have, want in _leaves(actual, expected, ""):
        if have is None and want is None:
            continue
        first, second = _as_tensors(have, want, allow_subclasses)
        problem = _unequal_attribute(first, second, attributes + ["stride"] * check_stride)
        problem = problem or _unequal_values(first, second, rtol, atol, equal_nan)
        if problem:
            problem += _location(path)
            raise AssertionError(msg(problem) if callable(msg) else msg or problem)


def _location(path: str) -> str:
    return path and f"\n\nThe failure occurred for item {path}"


def _leaves(actual: Any, expected: Any, path: str) -> Iterator[tuple[str, Any, Any]]:
    keys: Any
    if isinstance(actual, Mapping) and isinstance(expected, Mapping):
        if actual.keys() != expected.keys():
            raise AssertionError(
                "The keys of the mappings do not match:\nMissing keys in the actual mapping: "
                f"{[key for key in expected if key not in actual]}\nAdditional keys in the actual "
                f"mapping: {[key for key in actual if key not in expected]}{_location(path)}"
            )
        keys = actual
    elif all(
        isinstance(each, Sequence) and not isinstance(each, str) for each in (actual, expected)
    ):
        if len(actual) != len(expected):
            raise AssertionError(
                f"The length of the sequences mismatch: {len(actual)} != {len(expected)}"
                + _location(path)
            )
        keys = range(len(actual))
    else:
        yield path, actual, expected
        return
    for key in keys:
        yield from _leaves(actual[key], expected[key], f"{path}[{key!r}]")


def _as_tensors(actual: Any, expected: Any, allow_subclasses: bool) -> list[Tensor]:
    pair, kinds = (actual, expected), (type(actual), type(expected))
    if all(isinstance(each, _NUMBERS) for each in pair):
        return [jtorch.tensor(np.array(each), device="cpu") for each in pair]
    related = issubclass(*kinds) or issubclass(*kinds[::-1])
    if related and (allow_subclasses or kinds[0] is kinds[1]):
        if isinstance(actual, Tensor):
            return [each.detach() for each in pair]
        if hasattr(actual, "__array__"):
            return [jtorch.tensor(np.array(each), device="cpu") for each in pair]
    if actual is None or expected is None:
        raise AssertionError(f"None mismatch: {actual} is not {expected}")
    raise TypeError(
        f"No comparison pair was able to handle inputs of type {kinds[0]} and {kinds[1]}."
    )


def _unequal_attribute(actual: Tensor, expected: Tensor, names: Sequence[str]) -> str | None:
    for name in names:
        found = [
            each.stride() if name == "stride" else getattr(each, name)
            for each in (actual, expected)
        ]
        if found[0] != found[1]:
            name += "()" * (name == "stride")
            return f"The values for attribute '{name}' do not match: {found[0]} != {found[1]}."
    return None


def _values(tensor: Tensor) -> np.ndarray:
    tensor = whole_of(tensor)
    array = (tensor if is_dense(tensor) else tensor.to_dense())._host()
    return array.astype(np.float64) if tensor.dtype.is_floating_point else array


@np.errstate(all="ignore")
def _unequal_values(
    actual: Tensor, expected: Tensor, rtol: Any, atol: Any, equal_nan: bool
) -> str | None:
    if actual.is_meta or expected.is_meta:
        return None
    if rtol is None:
        defaults = [_TOLERANCES.get(each.dtype.to_real(), (0, 0)) for each in (actual, expected)]
        rtol, atol = map(max, *defaults)
    have, want = _values(actual), _values(expected)
    is_exact = not rtol and not atol
    if is_exact and not (actual.dtype.is_inexact or expected.dtype.is_inexact):
        wrong = have != want
    else:
        wrong = ~np.isclose(have, want, rtol, atol, equal_nan)
    if not wrong.any():
        return None
    absolute = np.where(wrong, abs(have.astype(complex) - want), 0)
    relative = np.where(wrong, absolute / abs(want.astype(complex)), 0)
    lines = [
        f"{'Tensor-likes' if have.ndim else 'Scalars'} are not {'equal' if is_exact else 'close'}!",
        "",
    ]
    if have.ndim:
        lines.append(f"Mismatched elements: {wrong.sum()} / {wrong.size} ({wrong.mean():.1%})")
    else:
        lines.append(f"Expected {want.item()} but got {have.item()}.")
    for name, differences, allowed in (("absolute", absolute, atol), ("relative", relative, rtol)):
        index = tuple(map(int, np.unravel_index(differences.argmax(), differences.shape)))
        line = f"{name} difference: {differences[index]}"
        line = f"Greatest {line} at index {index}" if have.ndim else line.capitalize()
        lines.append(line if is_exact else f"{line} (up to {allowed} allowed)")
    return "\n".join(lines)


def make_tensor(
    *shape: Any,
    dtype: dtypes.dtype,
    device: Any,
    low: float | None = None,
    high: float | None = None,
    requires_grad: bool = False,
    noncontiguous: bool = False,
    exclude_zero: bool = False,
    memory_format: Any = None,
) -> Tensor:
    """Return a tensor of random values in [low, high), by default between -9 and 9."""
    if noncontiguous and memory_format is not None:
        raise ValueError("`noncontiguous` and `memory_format` are mutually exclusive")
    if requires_grad and not dtype.is_inexact:
        raise ValueError(f"`requires_grad=True` is not supported for {dtype}")
    low = -9 if low is None else low
    high = (9 if dtype.is_inexact else 10) if high is None else high
    if not low < high:
        raise ValueError(f"`low` must be less than `high`, but got {low} >= {high}")
    made = jtorch.empty(*shape or [()], dtype=dtype, device=device)
    if dtype.is_inexact:
        limit = jtorch.finfo(dtype).max / 2
        made.uniform_(max(low, -limit), min(high, limit))
    else:
        limits = jtorch.iinfo(dtypes.uint8 if dtype.kind == "b" else dtype)
        top = 2 if dtype.kind == "b" else limits.max + 1
        made.random_(math.ceil(max(low, limits.min)), math.ceil(min(high, top)))
    if exclude_zero:
        made.masked_fill_(made == 0, jtorch.finfo(dtype).tiny if dtype.is_inexact else 1)
    if noncontiguous and made.numel() > 1:
        made = jtorch.stack([made, made], -1)[..., 0].detach()
    return made.to(memory_format=memory_format).requires_grad_(requires_grad)

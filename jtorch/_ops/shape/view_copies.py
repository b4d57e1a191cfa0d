"""For each view, a function that returns the same elements in memory of their own."""

from collections.abc import Callable
from typing import Any

from jtorch._core import layouts
from jtorch._core.size import wrap_dim
from jtorch._ops import method_functions
from jtorch._ops.shape import view_functions
from jtorch._tensor import Tensor, composite, method, signed_like

__all__ = [
    "alias_copy", "as_strided_copy", "detach_copy", "diagonal_copy", "expand_copy", "narrow_copy",
    "permute_copy", "select_copy", "slice_copy", "split_copy", "split_with_sizes_copy",
    "squeeze_copy", "t_copy", "transpose_copy", "unbind_copy", "unfold_copy", "unsqueeze_copy",
    "view_as_complex_copy", "view_as_real_copy", "view_copy",
]  # fmt: skip


def _copying(make_view: Callable[..., Any]) -> Callable[..., Any]:
    def copy(input: Tensor, *args: Any, **kwargs: Any) -> Any:
        found = make_view(input, *args, **kwargs)
        if isinstance(found, Tensor):
            return found.clone(memory_format=layouts.contiguous_format)
        return tuple(each.clone(memory_format=layouts.contiguous_format) for each in found)

    name = make_view.__name__.strip("_")
    copy.__name__ = copy.__qualname__ = f"{name}_copy"
    copy.__doc__ = f"Like `{name}`, but return a contiguous copy in place of a view."
    return composite(out=True)(signed_like(copy, make_view))


def _alias(input: Tensor) -> Tensor:
    return input


def _narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    if dim >= input.ndim > 0:  # Unlike `narrow`, whose error is an IndexError.
        raise RuntimeError(f"narrow_copy: dim {dim} is out of range for {input.ndim} dimensions")
    return view_functions.narrow(input, dim, start, length)


def _view(input: Tensor, *size: Any, **options: Any) -> Tensor:
    return input.contiguous().view(*size, **options)


def _slice(
    input: Tensor, dim: int = 0, start: Any = None, end: Any = None, step: int = 1
) -> Tensor:
    return input[(*(slice(None),) * wrap_dim(dim, input.ndim), slice(start, end, step))]


alias_copy = _copying(_alias)
as_strided_copy = _copying(view_functions.as_strided)
detach_copy = _copying(method_functions.detach)  # type: ignore[attr-defined]
diagonal_copy = _copying(view_functions.diagonal)
expand_copy = _copying(view_functions.expand)
narrow_copy = method(_copying(_narrow))
permute_copy = _copying(view_functions.permute)
select_copy = _copying(view_functions.select)
slice_copy = _copying(_slice)
split_copy = _copying(view_functions.split)
split_with_sizes_copy = _copying(view_functions.split_with_sizes)
squeeze_copy = _copying(view_functions.squeeze)
t_copy = _copying(view_functions.t)
transpose_copy = _copying(view_functions.transpose)
unbind_copy = _copying(view_functions.unbind)
unfold_copy = _copying(view_functions.unfold)
unsqueeze_copy = _copying(view_functions.unsqueeze)
view_as_complex_copy = _copying(view_functions.view_as_complex)
view_as_real_copy = _copying(view_functions.view_as_real)
view_copy = _copying(_view)

"""A tensor as text, character for character as PyTorch prints it."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from jtorch._core import dtypes
from jtorch._core.devices import CPU, META
from jtorch._core.settings import get_default_dtype
from jtorch._tensor.base import Tensor
from jtorch._tensor.placeholders import is_placeholder


@dataclasses.dataclass
class PrintOptions:
    """The arguments of `set_printoptions`."""

    precision: int = 4
    threshold: float = 1000
    edgeitems: int = 3
    linewidth: int = 80
    sci_mode: bool | None = None


_PROFILES = {
    "default": PrintOptions(),
    "short": PrintOptions(precision=2, edgeitems=2),
    "full": PrintOptions(threshold=float("inf")),
}
_options = PrintOptions()


def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    profile: str | None = None,
    sci_mode: bool | None = None,
) -> None:
    """Set how tensors print.

    Args:
        precision: the digits after the point.
        threshold: the number of elements above which only the edges are shown.
        edgeitems: how many items each edge has.
        linewidth: where lines wrap.
        profile: `default`, `short` or `full`, which the other arguments override.
        sci_mode: whether to use exponents. None lets each tensor's values decide.
    """
    if profile is not None and profile not in _PROFILES:
        raise ValueError(f"profile must be one of {list(_PROFILES)}, not {profile!r}")
    chosen = dict(vars(_options if profile is None else _PROFILES[profile]))
    given = zip(list(chosen), (precision, threshold, edgeitems, linewidth))
    chosen.update({name: value for name, value in given if value is not None}, sci_mode=sci_mode)
    vars(_options).update(chosen)


def _cells(values: np.ndarray) -> tuple[list[str], int]:
    """Return flat values in one notation, and the width that their column counts as."""
    if values.dtype.kind in "biu":
        texts = [str(value) for value in values.tolist()]
        width = max(map(len, texts), default=1)
        return [text.rjust(width) for text in texts], width
    if values.dtype.kind == "c":
        (reals, first), (imaginaries, second) = _cells(values.real), _cells(values.imag)
        signed = (part if part[0] == "-" else f"+{part}" for part in map(str.lstrip, imaginaries))
        return [f"{real}{part}j" for real, part in zip(reals, signed)], first + second + 1
    values = values.astype(np.float64)
    # Zeros, infinities and NaN have no say in the notation or the width.
    counts = np.isfinite(values) & (values != 0)
    sizes, scientific = abs(values[counts]), _options.sci_mode and counts.any()
    if _options.sci_mode is None and sizes.size:
        least, most = float(sizes.min()), float(sizes.max())
        scientific = most / least > 1000 or most > 1e8 or least < 1e-4
    if scientific:
        notation = f".{_options.precision}e"
    else:
        notation = f".{_options.precision}f" if (sizes % 1).any() else "#.0f"
    texts = [format(value, notation) for value in values.tolist()]
    width = max((len(text) for text, counted in zip(texts, counts) if counted), default=1)
    return [text.rjust(width) for text in texts], width


def _nest(cells: np.ndarray, cut: list[bool], indent: int, width: int) -> str:
    """Return an array of texts in brackets, with dots in the middle of the `cut` dimensions."""
    if cells.ndim == 1:
        items, dots = cells.tolist(), " ..." if _options.edgeitems else "..."
    else:
        items, dots = [_nest(part, cut[1:], indent + 1, width) for part in cells], "..."
    if cut[0]:
        items.insert(_options.edgeitems, dots)
    if cells.ndim == 1:
        across = max(1, (_options.linewidth - indent) // (width + 2))
        items = [", ".join(items[at : at + across]) for at in range(0, len(items), across)]
    separator = "," + "\n" * max(1, cells.ndim - 1) + " " * (indent + 1)
    return f"[{separator.join(items)}]"


def _has_no_values(tensor: Tensor) -> bool:
    return tensor.device is META or is_placeholder(tensor)


def _elements(tensor: Tensor, indent: int) -> str:
    if _has_no_values(tensor):
        return "..."
    if not tensor.numel():
        return "[]"
    values, edge = tensor._host(), _options.edgeitems
    cut = [values.size > _options.threshold and size > 2 * edge for size in values.shape]
    if any(cut):
        kept = [
            np.r_[:edge, n - edge : n] if c else np.arange(n) for n, c in zip(values.shape, cut)
        ]
        values = values[np.ix_(*kept)]
    texts, width = _cells(values.ravel())
    if not values.ndim:
        return texts[0]
    return _nest(np.array(texts, object).reshape(values.shape), cut, indent, width)


def _sparse_parts(tensor: Any, indent: int) -> str:
    parts = []
    for name, part in tensor._stored_parts().items():
        opening = f"{name}=tensor("
        size = "" if part.numel() and not part.is_meta else f", size={tuple(part.shape)}"
        parts.append(f"{opening}{_elements(part, indent + len(opening))}{size})")
    return (",\n" + " " * indent).join(parts)


def _remarks(tensor: Tensor) -> Iterator[str]:
    """Yield what the elements do not show."""
    default = get_default_dtype()
    is_blank = not tensor._dispatches and (_has_no_values(tensor) or not tensor.numel())
    if tensor.device is not CPU:
        yield f"device='{tensor.device}'"
    if tensor._dispatches or _has_no_values(tensor) or (is_blank and tensor.ndim != 1):
        yield f"size={tuple(tensor.shape)}"
    if tensor._dispatches:
        yield f"nnz={tensor._nnz()}"
    evident = [] if is_blank else [default.to_complex(), dtypes.int64, dtypes.bool_]
    if tensor.dtype not in (default, *evident):
        yield f"dtype={tensor.dtype}"
    if tensor._dispatches:
        yield f"layout={tensor.layout}"
    if tensor.grad_fn is not None:
        yield f"grad_fn=<{tensor.grad_fn.name()}>"
    elif tensor.requires_grad:
        yield "requires_grad=True"


def _quantization(tensor: Any) -> Iterator[str]:
    yield from [f"device='{tensor.device}'"] * (tensor.device is not CPU)
    yield from (f"size={tuple(tensor.shape)}", f"dtype={tensor.dtype}")
    yield f"quantization_scheme={tensor.qscheme()}"
    parts = zip(("scale", "zero_point", "axis"), tensor._parts()[1:])
    yield from (f"{name}={part!r}" for name, part in parts if part is not None)


def represent(tensor: Tensor) -> str:
    """Return what `repr` gives for a tensor."""
    if tensor.is_quantized:
        text = f"tensor({_elements(tensor.dequantize(), len('tensor('))}"
        return _with_remarks(text, _quantization(tensor), len("tensor("), False)
    text = (
        "tensor("
        if type(tensor) is Tensor._plain_class or tensor._dispatches
        else f"{type(tensor).__name__}("
    )
    indent = len(text)
    text += (_sparse_parts if tensor._dispatches else _elements)(tensor, indent)
    return _with_remarks(text, _remarks(tensor), indent, tensor.is_sparse)


def _with_remarks(text: str, remarks: Iterable[str], indent: int, force_newline: bool) -> str:
    column = len(text.rpartition("\n")[2]) + 2
    for remark in remarks:
        column += len(remark) + 2
        if force_newline or column > _options.linewidth:
            text += ",\n" + " " * indent + remark
            column, force_newline = indent + len(remark), False
        else:
            text += ", " + remark
    return text + ")"

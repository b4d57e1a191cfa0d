"""How a module prints, as text and in a notebook."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from html import escape
from typing import TYPE_CHECKING

from jtorch import Tensor
from jtorch.nn.parameter import is_lazy

if TYPE_CHECKING:
    from jtorch.nn.modules.module import Module

_OPEN_LEVELS = 2
# Opacity in place of colours, so that it suits light and dark themes.
_FAINT = '<span style="opacity:.65;white-space:nowrap">{}</span>'


def as_text(name: str, settings: str, children: Iterable[tuple[str, str]]) -> str:
    """Lay out a module from its `extra_repr` and the labels and texts of its children."""
    lines = settings.split("\n") if settings else []
    nested = [f"({label}): {text}".replace("\n", "\n  ") for label, text in children]
    if len(lines) <= 1 and not nested:
        return f"{name}({settings})"
    return "\n  ".join([f"{name}(", *lines, *nested]) + "\n)"


def merge_repeats(texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Label texts by position, giving each run of equal ones a single entry."""
    start = 0
    for text, run in itertools.groupby(texts):
        count = len(list(run))
        if count == 1:
            yield str(start), text
        else:
            yield f"{start}-{start + count - 1}", f"{count} x {text}"
        start += count


def as_html(module: Module) -> str:
    """Return a tree of `<details>` elements. It reads no tensor's values and needs no script."""
    tree = _node(module, "", [])
    return f'<div style="font-family:monospace;line-height:1.5;text-align:left">{tree}</div>'


def _node(module: Module, label: str, ancestors: list[Module]) -> str:
    title = f"{escape(label)}<b>{escape(module._get_name())}</b>({escape(module.extra_repr())})"
    if any(module is ancestor for ancestor in ancestors):
        return f"<div>{title} {_FAINT.format('shown above')}</div>"
    rows = [
        _tensor_row(name, tensor, is_buffer)
        for is_buffer, store in ((False, module._parameters), (True, module._buffers))
        for name, tensor in store.items()
        if tensor is not None
    ]
    rows += [
        _node(child, f"{name}: ", [*ancestors, module])
        for name, child in module._modules.items()
        if child is not None
    ]
    if not rows:
        return f'<div style="margin-left:1.1em">{title}</div>'
    return (
        f"<details{' open' if len(ancestors) < _OPEN_LEVELS and module._modules else ''}>"
        f'<summary style="cursor:pointer;display:list-item">{title} {_totals(module)}</summary>'
        f'<div style="margin-left:1.5em">{"".join(rows)}</div></details>'
    )


def _totals(module: Module) -> str:
    parameters = [parameter for parameter in module.parameters() if not is_lazy(parameter)]
    total = sum(parameter.numel() for parameter in parameters)
    frozen = sum(parameter.numel() for parameter in parameters if not parameter.requires_grad)
    text = f"{total:,} parameter{'s' * (total != 1)}" + (f", {frozen:,} frozen" if frozen else "")
    return _FAINT.format(text) if total else ""


def _tensor_row(name: str, tensor: Tensor, is_buffer: bool) -> str:
    shape = "uninitialized" if is_lazy(tensor) else str(list(tensor.shape))
    role = ", buffer" if is_buffer else "" if tensor.requires_grad else ", frozen"
    facts = f"{str(tensor.dtype).removeprefix('torch.')}, {tensor.device}{role}"
    return f'<div style="margin-left:1.1em">{escape(name)}: {shape} {_FAINT.format(facts)}</div>'

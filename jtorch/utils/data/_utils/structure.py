"""Which samples are containers, for collation, conversion and pinning alike."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from jtorch._core import containers
from jtorch._core.containers import Mismatch, NodeDef
from jtorch._core.pytree import Path, Visitor, merge


def describe(path: Path | None) -> str:
    """Return a field as it would be written in Python, such as `sample.box['corner']`."""
    return f"sample{path or ''}"


def merge_samples(samples: Sequence[Any], visit: Visitor, at_leaf: Visitor | None = None) -> Any:
    """Merge samples as `pytree.merge` does. By default a lone sample's leaves stay as they are."""
    try:
        return merge(samples, at_leaf or _keep, visit, _opens)
    except Mismatch as mismatch:
        raise _explained(mismatch) from None


def is_custom_pytree(kind: type) -> bool:
    """Say whether only its registration tells how to take `kind` apart."""
    if kind in containers.BUILT_IN_TYPES or issubclass(kind, tuple | Mapping | list):
        return False
    return containers.standard(kind) is not None


def _keep(leaves: Sequence[Any], path: Path | None) -> Any:
    return leaves[0]


def _opens(kind: type) -> NodeDef | None:
    """Open every sequence too. As in PyTorch, a tuple with no names becomes a list."""
    if issubclass(kind, tuple):
        return containers.NAMEDTUPLE if hasattr(kind, "_fields") else containers.LIST
    if kind is not dict and issubclass(kind, Mapping):
        return containers.MAPPING
    if node := containers.standard(kind):
        return node
    if issubclass(kind, Sequence):
        return None if issubclass(kind, str | bytes) else containers.SEQUENCE
    return containers.with_records(kind)


def _explained(mismatch: Mismatch) -> BaseException:
    field = describe(mismatch.path)
    if isinstance(missing := mismatch.__cause__, KeyError):
        missing.add_note(f"Not every {field} of the batch has the keys {mismatch.first}.")
        return missing
    if mismatch.what == "length":
        return RuntimeError(
            f"each element in list of batch should be of equal size, but {field} has {mismatch}."
        )
    return RuntimeError(
        f"{field} is {mismatch.first} at entry 0 but {mismatch.other} at entry {mismatch.entry}: "
        "the static parts of a pytree must be equal throughout a batch."
    )

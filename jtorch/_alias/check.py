"""Finds the `torch` names that source files use and jtorch lacks, without running the files."""

import ast
import functools
import importlib
import json
import sys
import tokenize
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from jtorch._alias import table
from jtorch._alias.absent import AbsentDtype
from jtorch._alias.notebooks import parse_cell
from jtorch._alias.shims import Unsupported
from jtorch._alias.uses import Aliases, uses_in
from jtorch._core.extras import MissingExtraError

_UNREADABLE = (OSError, SyntaxError, ValueError, KeyError, TypeError, RecursionError)


class Finding(NamedTuple):
    """A name that would fail, or a file that could not be read."""

    place: str
    line: int
    problem: str

    def __str__(self) -> str:
        return f"{self.place}:{self.line}: {self.problem}"


def check(paths: Iterable[Path]) -> Iterator[Finding]:
    """Yield the findings in scripts, notebooks and folders. `install_as_torch` must have run."""
    for path in paths:
        for file in _files(path) if path.is_dir() else [path]:
            aliases: Aliases = {}
            try:
                parts = _parts(file)
            except _UNREADABLE as error:
                yield _unreadable(str(file), error)
                continue
            for place, parse in parts.items():
                try:
                    found = {(line, _problem(name)) for line, name in uses_in(parse(), aliases)}
                except _UNREADABLE as error:
                    yield _unreadable(place, error)
                else:
                    yield from sorted(Finding(place, line, text) for line, text in found if text)


def _unreadable(place: str, error: Exception) -> Finding:
    reason = error.msg if isinstance(error, SyntaxError) else error
    return Finding(place, getattr(error, "lineno", 1) or 1, f"unreadable: {reason}")


def _files(folder: Path) -> Iterator[Path]:
    """Yield the sources under a folder, leaving out hidden folders and virtual environments."""
    for entry in sorted(folder.iterdir()):
        if not entry.is_dir():
            yield from [entry] * (entry.suffix in (".py", ".ipynb"))
        elif not (entry.name[0] == "." or entry.is_symlink() or (entry / "pyvenv.cfg").exists()):
            yield from _files(entry)


def _parts(file: Path) -> dict[str, Callable[[], ast.Module]]:
    """Return a function that parses a script, or one for each cell of a notebook, by its place."""
    if file.suffix != ".ipynb":
        with tokenize.open(file) as source:
            return {str(file): functools.partial(ast.parse, source.read(), file)}
    return {
        f"{file}:cell {number}": functools.partial(parse_cell, "".join(cell["source"]))
        for number, cell in enumerate(json.loads(file.read_bytes())["cells"], 1)
        if cell["cell_type"] == "code"
    }


@functools.cache
def _problem(name: str) -> str:
    """Return what is wrong with a dotted name, or an empty string."""
    parts = name.split(".")[1:]
    found: Any = sys.modules["jtorch"]
    for count, part in enumerate(parts, 1):
        if not isinstance(found, ModuleType | type):
            break
        try:
            found = _member(found, part)
        except MissingExtraError as error:
            return _describe(parts, "is not installed", str(error))
        except (AttributeError, ImportError):
            return _describe(parts, "is missing", table.reason_for(".".join(parts[:count])))
        if isinstance(found, Unsupported | AbsentDtype):
            return _describe(parts, "can only be imported", table.reason_for(".".join(parts)))
    return ""


def _member(owner: Any, name: str) -> Any:
    if isinstance(owner, ModuleType) and not hasattr(owner, name):
        return importlib.import_module(f"{owner.__name__}.{name}")
    return getattr(owner, name)


def _describe(parts: list[str], state: str, reason: str | None) -> str:
    return f"torch.{'.'.join(parts)} {state}" + (f": {reason}" if reason else "")

"""Finds the `torch` names that source files use and jtorch lacks, without running the files."""

import ast
import functools
import importlib
import json
import sys
import tokenize
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from jtorch._alias import table
from jtorch._alias.shims import Unsupported

_PACKAGES = ("torch", "jtorch")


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
            try:
                trees = _parse(file)
            except (OSError, SyntaxError, ValueError, KeyError, TypeError, RecursionError) as error:
                yield Finding(str(file), getattr(error, "lineno", 1) or 1, f"unreadable: {error}")
                continue
            aliases: dict[str, str] = {}
            for place, tree in trees.items():
                found = {(line, _problem(name)) for line, name in _uses(tree, aliases)}
                yield from sorted(Finding(place, line, text) for line, text in found if text)


def _files(folder: Path) -> Iterator[Path]:
    """Yield the sources under a folder, leaving out hidden folders and virtual environments."""
    for entry in sorted(folder.iterdir()):
        if not entry.is_dir():
            yield from [entry] * (entry.suffix in (".py", ".ipynb"))
        elif not (entry.name[0] == "." or entry.is_symlink() or (entry / "pyvenv.cfg").exists()):
            yield from _files(entry)


def _parse(file: Path) -> dict[str, ast.Module]:
    if file.suffix != ".ipynb":
        with tokenize.open(file) as source:
            return {str(file): ast.parse(source.read(), file)}
    trees = {}
    for number, cell in enumerate(json.loads(file.read_bytes())["cells"], 1):
        text = "".join(cell["source"])
        if cell["cell_type"] == "code" and not text.startswith(("%%bash", "%%sh", "%%html")):
            lines = map(_without_magic, text.splitlines())
            trees[f"{file}:cell {number}"] = ast.parse("\n".join(lines), f"cell {number}")
    return trees


def _without_magic(line: str) -> str:
    indent = line[: len(line) - len(line.lstrip())]
    return f"{indent}pass" if line.lstrip().startswith(("%", "!")) else line


def _uses(tree: ast.Module, aliases: dict[str, str]) -> Iterator[tuple[int, str]]:
    """Yield each dotted `torch` name with its line. `aliases` gains the tree's imports."""
    nodes = list(ast.walk(tree))
    for node in nodes:
        if isinstance(node, ast.Import):
            for each in node.names:
                if (root := each.name.partition(".")[0]) in _PACKAGES:
                    aliases[each.asname or root] = each.name if each.asname else root
                    yield each.lineno, each.name
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            for each in node.names if node.module.partition(".")[0] in _PACKAGES else ():
                name = aliases[each.asname or each.name] = f"{node.module}.{each.name}"
                yield each.lineno, name.removesuffix(".*")
    inner = {node.value for node in nodes if isinstance(node, ast.Attribute)}
    for node in nodes:
        if isinstance(node, ast.Attribute) and node not in inner:
            # An assignment may add a new attribute.
            end = node if isinstance(node.ctx, ast.Load) else node.value
            parts: list[str] = []
            while isinstance(end, ast.Attribute):
                parts.insert(0, end.attr)
                end = end.value
            if parts and isinstance(end, ast.Name) and end.id in aliases:
                yield node.lineno, ".".join([aliases[end.id], *parts])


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
        except (AttributeError, ImportError):
            return _describe(parts, "is missing", table.reason_for(".".join(parts[:count])))
        if isinstance(found, Unsupported):
            return _describe(parts, "can only be imported", table.reason_for(".".join(parts)))
    return ""


def _member(owner: Any, name: str) -> Any:
    if isinstance(owner, ModuleType) and not hasattr(owner, name):
        return importlib.import_module(f"{owner.__name__}.{name}")
    return getattr(owner, name)


def _describe(parts: list[str], state: str, reason: str | None) -> str:
    return f"torch.{'.'.join(parts)} {state}" + (f": {reason}" if reason else "")

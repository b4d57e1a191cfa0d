"""The examples in docstrings run, and the most used names have one."""

import ast
import doctest
import pkgutil
import pydoc
from pathlib import Path

import numpy as np
import pytest

import jtorch

PACKAGE = Path(jtorch.__file__).parent
NAMES = Path(__file__).with_name("documented_names.txt").read_text().partition("\n")[2].split()


def examples():
    """Yield each docstring of the source that has an example. Generated methods repeat these."""
    for path in sorted(PACKAGE.rglob("*.py")):
        source = path.read_text("utf-8")
        if ">>> " not in source or path.name == "generated.py":
            continue
        for node in ast.walk(ast.parse(source)):
            is_definition = isinstance(node, ast.FunctionDef | ast.ClassDef)
            if is_definition and ">>> " in (text := ast.get_docstring(node) or ""):
                name, line = f"{path.stem}.{node.name}", node.body[0].lineno - 1
                yield doctest.DocTestParser().get_doctest(text, {}, name, str(path), line)


@pytest.mark.parametrize("example", [*examples()], ids=lambda example: example.name)
def test_an_example_prints_what_it_shows(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example.globs |= {"torch": jtorch, "nn": jtorch.nn, "F": jtorch.nn.functional, "np": np}
    report = []
    with jtorch.random.fork_rng():
        results = doctest.DocTestRunner(verbose=False).run(example, out=report.append)
    assert results.attempted and not results.failed, "".join(report)


def test_help_shows_an_example_for_each_of_the_most_used_names():
    found = {name: pkgutil.resolve_name(f"jtorch.{name}") for name in NAMES}
    assert len(found) == 150
    assert not [name for name, each in found.items() if ">>> " not in (each.__doc__ or "")]
    assert ">>> x.sum()" in pydoc.render_doc(jtorch.ones(1).sum)

"""What mypy tells users: it flags each planted mistake, and nothing in valid programs."""

import inspect
import pkgutil
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import jtorch
from jtorch._alias import table
from tests.helpers import ROOT

HERE = Path(__file__).parent


def public_names(module):
    """Yield the dotted path of each public name below a module, those served on first use too."""
    names = {*dir(module), *vars(module).get("_LAZY_NAMES", ())}
    names |= {found.name for found in pkgutil.iter_modules(vars(module).get("__path__", []))}
    names |= set(table.COMPILER_HINTS.get(module.__name__.partition(".")[2], ()))
    for name in sorted(name for name in names if not name.startswith("_")):
        path, value = f"{module.__name__}.{name}", getattr(module, name, None)
        if not inspect.ismodule(value):
            yield path
        elif value.__name__ == path:
            yield from public_names(value)


def ported(folder, parent):
    """Return a copy of a folder of programs, in which those for PyTorch import jtorch instead."""
    (copy := parent / folder.name).mkdir()
    for path in folder.glob("*.py"):
        text = re.sub(r"(?m)^import torch$", "import jtorch as torch", path.read_text("utf-8"))
        text = re.sub(r"(?m)^(import|from) torch\b", r"\1 jtorch", text)
        (copy / path.name).write_text(text, "utf-8")
    return copy


def test_mypy_flags_every_mistake_and_nothing_else(tmp_path):
    pytest.importorskip("mypy")
    names = [*public_names(jtorch), *public_names(jtorch.jit)]
    names += [f"jtorch.Tensor.{name}" for name in dir(jtorch.Tensor) if name != "__weakref__"]
    assert {"jtorch.nn.utils.prune.l1_unstructured", "jtorch.jit.script"} < set(names)
    (tmp_path / "names.py").write_text("\n".join(["import jtorch", *names]))
    programs = [HERE / "valid.py", HERE / "mistakes.py", tmp_path / "names.py"]
    programs += [ported(ROOT / name, tmp_path) for name in ("examples", "benchmarks/workloads")]
    command = [sys.executable, "-m", "mypy", "--config-file", HERE / "mypy.ini", *programs]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_valid_program_runs_and_its_values_have_the_declared_types(monkeypatch):
    checked = []

    def assert_type(value, expected):
        kind = getattr(expected, "__origin__", expected)
        assert isinstance(value, kind), f"{value!r} is no {expected}"
        checked.append(value)

    monkeypatch.setattr("typing.assert_type", assert_type)
    with jtorch.random.fork_rng():
        runpy.run_path(str(HERE / "valid.py"))
    assert len(checked) > 50

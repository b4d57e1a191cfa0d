import ast
import re
import sys
import tomllib
import typing

import jtorch
from tests.helpers import ROOT, python


def test_importing_jtorch_loads_no_library_but_jax():
    script = """
import sys, jax
before = set(sys.modules)
import jtorch, jtorch.nn, jtorch.optim, jtorch.serialization, jtorch.utils.data
print(*{name.partition(".")[0] for name in set(sys.modules) - before if name[0] != "_"})
"""
    printed = python("-c", script, cwd=ROOT).stdout
    assert set(printed.split()) - sys.stdlib_module_names - {"jax", "zlib_ng"} == {"jtorch"}


def test_the_annotations_of_public_classes_can_be_resolved():
    packages = jtorch, jtorch.nn, jtorch.optim, jtorch.distributions, jtorch.utils.data
    classes = [each for p in packages for each in vars(p).values() if isinstance(each, type)]
    hints = {each: typing.get_type_hints(each) for each in classes}
    assert hints[jtorch.nn.Linear]["training"] is bool


def test_the_declared_dependencies_are_those_that_the_package_imports():
    imported = set()
    for file in ROOT.glob("jtorch/**/*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    declared = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"]}
    importable = {name.removesuffix("-checkpoint").replace("-", "_") for name in declared}
    assert (
        imported - sys.stdlib_module_names - {"jtorch", "IPython", "PIL", "tensorboardX"}
        == importable
    )
